"""Names as editors and spreadsheets change them on the way."""

import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress

from verify.errors import InputError, quoted
from verify.reading.notes import note

# No-break spaces, full-width digits, and what has no width.
_ALIKE = str.maketrans("\u00a0\u202f", "  ", "\u00ad\u200b\u2060\ufeff") | {0xFF10 + k: ord("0") + k for k in range(10)}
_WHOLE = re.compile(r"([0-9]++)(?:\.0)?")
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


def is_slip(name: str, other: str) -> bool:
    """Whether one name may be the other mistyped: a letter is added, changed or swapped with its neighbour.

    Short names and the members of a series are often that close on purpose.

    >>> is_slip("prase", "parse"), is_slip("fetch", "fech"), is_slip("step1", "step2"), is_slip("read_a", "read_b")
    (True, True, False, False)
    """
    if abs(len(name) - len(other)) > 1 or min(len(name), len(other)) < 4:
        return False
    if name[:2] != other[:2] and name[-2:] != other[-2:] and name[0] != other[0]:
        return False
    start = _common_start(name, other)
    end = _common_start(name[start:][::-1], other[start:][::-1])
    one, two = name[start : len(name) - end], other[start : len(other) - end]
    is_edit = max(len(one), len(two)) == 1 or (len(one) == 2 and one == two[::-1])
    before, after = name[start - 1 : start], name[len(name) - end :][:1]
    in_word = (before.isalpha() or after.isalpha()) and not (before.islower() and (one + two).isupper())
    return is_edit and in_word and not any(map(str.isdigit, one + two))


def _common_start(one: str, other: str) -> int:
    return next((k for k, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), min(len(one), len(other)))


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
