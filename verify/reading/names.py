"""Names as editors and spreadsheets change them on the way."""

import re
import unicodedata
from collections.abc import Iterable

from verify.errors import InputError, quoted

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


class Index(dict[str, int]):
    """The places of some names. `find` also knows a name in another form, if that fits only one."""

    def __init__(self, names: Iterable[str]) -> None:
        super().__init__((name, place) for place, name in enumerate(names))
        self._forms: dict[str, list[str]] = {}

    def find(self, name: str) -> int | None:
        if name in self:
            return self[name]
        if not self._forms:
            for known in self:
                self._forms.setdefault(as_saved(known), []).append(known)
        fitting = self._forms.get(as_saved(name), [])
        if len(fitting) > 1:
            raise InputError(f"{quoted(name)} may be {quoted(fitting[0])} or {quoted(fitting[1])}; write it in full")
        return self[fitting[0]] if fitting else None
