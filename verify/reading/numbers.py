"""The ways in which tables write numbers: with a decimal point or comma, and with groups of digits."""

import re
from collections.abc import Iterable, Sized

from verify.errors import InputError, quoted
from verify.reading.amounts import UNIT
from verify.reading.notes import note

_DECIMAL = re.compile(r"[-+]?\d*+([.,])\d++(?:e[-+]?\d++)?\s?%?", re.IGNORECASE)
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([.,'\u2019\s])\d{3}(?:\1\d{3})*+(?:(?!\1)([.,])\d++)?")
_WITH_UNIT = re.compile(rf"(.*\d)(\s?{UNIT})")


class Notation:
    """How one table writes numbers. Whether 1,200 is over a thousand is told by its other numbers, or refused.

    >>> Notation(["2,5"]).plain("1.200"), Notation(["2.5"]).plain("1,200"), Notation(["2,5"]).plain("1,200")
    ('1200', '1200', '1.200')

    Semicolons between the cells suggest a decimal comma, and so cast doubt on a point.
    """

    def __init__(self, numbers: Iterable[str], semicolons: bool = False) -> None:
        marks = set(map(_decimal_mark, numbers)) - {""}
        self._mark, self._semicolons = marks.pop() if len(marks) == 1 else "", semicolons

    def plain(self, cell: str, whole: bool = False, line: int = 0) -> str:
        """The cell with a decimal point and no groups of digits. `whole` says that it should be an integer."""
        if with_unit := _WITH_UNIT.fullmatch(cell):
            return self.plain(with_unit[1], whole and "," in cell, line) + with_unit[2]
        if not (grouped := _GROUPED.fullmatch(cell)):
            return cell.replace(",", ".") if _DECIMAL.fullmatch(cell) or "/" in cell else cell
        if _is_doubtful(grouped):
            mark = self._mark or ("." if not self._semicolons and whole == (grouped[1] == ",") else "")
            if not mark:
                large, small = cell.replace(grouped[1], ""), cell.replace(",", ".")
                raise InputError(f"{quoted(cell)} may be {large} or {small}; write {large} or {small}0")
            if not self._mark:
                role = "mark decimals" if mark == grouped[1] else "group digits"
                note(f"{quoted(grouped[1])} is taken to {role}", cell, line=line)
            if mark == grouped[1]:
                return cell.replace(",", ".")
        return cell.replace(grouped[1], "").replace(",", ".")


def has_semicolons(text: str, rows: Sized) -> bool:
    return text.count(";") >= len(rows)


def _is_doubtful(grouped: re.Match[str]) -> bool:
    return grouped[1] in ".," and not grouped[2] and grouped[0].count(grouped[1]) == 1


def _decimal_mark(cell: str) -> str:
    """The decimal mark that this number shows its table to have, if it shows one."""
    cell = with_unit[1] if (with_unit := _WITH_UNIT.fullmatch(cell)) else cell
    if grouped := _GROUPED.fullmatch(cell):
        return "" if _is_doubtful(grouped) else grouped[2] or {".": ",", ",": "."}.get(grouped[1], "")
    return decimal[1] if (decimal := _DECIMAL.fullmatch(cell)) else ""
