"""Names as editors and spreadsheets change them on the way."""

import re
import unicodedata
from collections.abc import Collection, Iterable
from contextlib import suppress
from itertools import islice
from string import ascii_letters

from verify.errors import InputError, quoted
from verify.reading.notes import note

# No-break spaces, full-width digits, and what has no width.
_ALIKE = str.maketrans("\u00a0\u202f", "  ", "\u00ad\u200b\u2060\ufeff") | {0xFF10 + k: ord("0") + k for k in range(10)}
_WHOLE = re.compile(r"([0-9]++)(?:\.0)?")
_MAX_TYPED = 60  # characters; a longer name was pasted
CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")  # what a terminal obeys


def as_seen(name: str) -> str:
    r"""One form for the names that look the same on a screen.

    >>> as_seen("cafe\u0301\u00a0noir") == "caf\u00e9 noir"
    True
    """
    return name if name.isascii() else unicodedata.normalize("NFC", name.translate(_ALIKE))


def as_saved(name: str) -> str:
    """One form for those, and for the names that a spreadsheet takes for the same number.

    >>> as_saved("007"), as_saved("7.0"), as_saved("00"), as_saved("07a")
    ('7', '7', '0', '07a')
    """
    name = as_seen(name)
    return match[1].lstrip("0") or "0" if (match := _WHOLE.fullmatch(name)) else name


def likely_meant(name: str, known: Collection[object]) -> list[str]:
    """The known names that are one slip away: a letter is dropped, added, changed or swapped with the next.

    Short names and the members of a series are often that close on purpose, and do not count.

    >>> [likely_meant(name, {"parse", "fetch", "step1", "read_a"}) for name in ("prase", "fech", "step2", "read_b")]
    [['parse'], ['fetch'], [], []]
    """
    if not 3 < len(name) <= _MAX_TYPED:
        return []
    used = "".join(str(other)[:_MAX_TYPED] for other in islice(known, 200))
    letters = [letter for letter in list(dict.fromkeys(ascii_letters + used))[:150] if not letter.isdigit()]
    found = set()
    for k in range(len(name) + 1):
        start, rest = name[:k], name[k:]
        edits = [(0, letter) for letter in letters]  # how many characters go, and what comes for them
        edits += [(1, letter) for letter in ("", *letters)] + [(2, rest[1::-1])]
        for cut, new in edits:
            if (other := start + new + rest[cut:]) in known and other != name and len(other) > 3:
                changed = rest[:cut] + new
                in_word = start[-1:].isalpha() or rest[cut : cut + 1].isalpha()
                is_series = any(map(str.isdigit, changed)) or (start[-1:].islower() and changed.isupper())
                if in_word and not is_series:
                    found.add(other)
    return sorted(found)


def refuse_two_encodings(text: str, encoding: str) -> None:
    """A file that was edited on two systems can hold both `é` and `Ã©`, and one name would pass for two."""
    runs = dict.fromkeys(re.findall(r"[^\x00-\x7f]++", text))
    for run in runs:
        with suppress(UnicodeError):
            if (meant := run.encode(encoding).decode()) in runs:
                line = text.count("\n", 0, text.index(run)) + 1
                cause = f"is in UTF-8 here, and in {encoding} elsewhere; save the file in one encoding"
                raise InputError(f"line {line}: {quoted(meant)} {cause}")


class Index(dict[str, int]):
    """The places of some names. `find` also knows a name in another form, if that fits only one."""

    def __init__(self, names: Iterable[str]) -> None:
        super().__init__((name, place) for place, name in enumerate(names))
        self._forms: dict[str, list[str]] = {}

    def find(self, name: str, line: int = 0) -> int | None:
        if name in self:
            return self[name]
        if not self._forms:
            for known in self:
                self._forms.setdefault(as_saved(known), []).append(known)
        fitting = self._forms.get(as_saved(name), [])
        if len(fitting) > 1:
            raise InputError(f"{quoted(name)} may be {quoted(fitting[0])} or {quoted(fitting[1])}; write it in full")
        if fitting:
            note("taken for the name that differs only in zeros, spaces or accents", name, line=line)
        return self[fitting[0]] if fitting else None
