"""Tables as spreadsheets save them: their delimiters, their titles and their ways of writing numbers."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import chain, islice, product
from typing import IO, TypeAlias

from verify.errors import InputError, quoted
from verify.reading.files import unguarded
from verify.reading.footers import without_notes

Row: TypeAlias = tuple[int, list[str]]  # a CSV record: its line number and its cells

MAX_COLUMNS = 1000
MAX_LINE = 1 << 26  # characters, in a table that is read as a stream
REMARKS = ("note", "notes", "comment", "comments", "remark", "remarks", "description")
_DELIMITERS = ",;\t|"
_END = "\ue000"  # a last line of our own, which a quote that is never closed swallows
_RULE = re.compile(r"(?::?-++:?(?: |$))++|\+?-{3,}+(?:\+-{3,}+)*+\+?")
_DECIMAL = re.compile(r"[-+]?\d*+([.,])\d++(?:e[-+]?\d++)?\s?%?", re.IGNORECASE)
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([.,'\u2019\s])\d{3}(?:\1\d{3})*+(?:(?!\1)([.,])\d++)?")


def parse_csv(text: str, is_header: Callable[[list[str]], bool]) -> list[Row]:
    """The header and the rows under it, or nothing if no row is a header.

    The delimiter is the one under which a header appears. Titles above the header, a rule under it, notes under
    the table and empty rows are left out, and cells lose their outer spaces.
    """
    text, failure = without_notes(text), None
    for delimiter in _DELIMITERS:
        rows: list[Row] = []
        try:
            for row in _rows(text, delimiter):
                if rows or is_header(row[1]):
                    rows.append(row if rows else _header(row))
        except InputError as error:
            if rows:
                raise
            failure = failure or error
        if rows:
            return without_rule(rows)
    if failure:
        raise failure
    return []


def without_rule(rows: list[Row]) -> list[Row]:
    """Markdown and database shells draw a line of dashes under the header, which is the first row."""
    return [rows[0], *rows[2:]] if len(rows) > 1 and _is_rule(rows[1][1]) else rows


def _is_rule(cells: list[str]) -> bool:
    line = " ".join(filter(None, cells))
    return "--" in line and bool(_RULE.fullmatch(line))


def parse_bare_csv(text: str) -> list[Row]:
    """The rows of a table with no header, under the delimiter that parts the most lines.

    >>> parse_bare_csv("a;b;0,5")
    [(1, ['a', 'b', '0,5'])]
    """
    lines = re.sub(r'"[^"]*+"', "", text).split("\n")
    # On a tie the comma loses to the marks that names and numbers seldom hold.
    parted = {mark: sum(mark in line.strip(" ").rstrip(mark) for line in lines) for mark in ";\t,|"}
    if re.search(r",[ ]*+\t", text):
        parted["\t"] = 0
    return list(_rows(text, max(parted, key=parted.__getitem__)))


def _rows(text: str, delimiter: str) -> Iterator[Row]:
    reader = csv.reader(chain(io.StringIO(text), [_END]), delimiter=delimiter, skipinitialspace=True)
    line, last = 1, text.count("\n") + 1 + bool(text and text[-1] != "\n")
    try:
        for record in reader:
            if reader.line_num == last:
                if line < last:
                    raise InputError(f"line {line}: a quote is never closed")
            elif any(cells := _cells(record)):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"line {line}: not valid CSV: {error}") from None


def _cells(record: list[str]) -> list[str]:
    return [unguarded(cell.strip()) for cell in record]


def _header(row: Row) -> Row:
    if any(row[1][MAX_COLUMNS:]):
        raise InputError(f"line {row[0]}: a table may have {MAX_COLUMNS:,} columns at most")
    return row


def lines_of(file: IO[str], head: str) -> Iterator[str]:
    """The lines of a stream whose `head` has been read, none so long as to fill the memory."""
    lines = chain(io.StringIO(head + file.readline(MAX_LINE)), iter(partial(file.readline, MAX_LINE), ""))
    for number, line in enumerate(lines, 1):
        if len(line) >= MAX_LINE:
            raise InputError(f"line {number}: longer than {MAX_LINE >> 20} MiB")
        yield line


def stream_csv(lines: Iterable[str], is_header: Callable[[list[str]], bool]) -> Iterator[Row]:
    """Like `parse_csv`, a row at a time. The header must be among the first lines."""
    rest = iter(lines)
    head = list(islice(rest, 50))
    for skipped, delimiter in product(range(len(head)), _DELIMITERS):
        with suppress(csv.Error):
            if is_header(cells := _cells(next(csv.reader([head[skipped]], delimiter=delimiter), []))):
                _header((skipped + 1, cells))
                break
    else:
        return
    reader = csv.reader(chain(head[skipped:], rest), delimiter=delimiter, skipinitialspace=True, strict=True)
    limit, line = csv.field_size_limit(MAX_LINE), skipped
    try:
        for record in reader:
            if any(cells := _cells(record)) and not (line == skipped + 1 and _is_rule(cells)):
                yield line + 1, cells
            line = skipped + reader.line_num
    except csv.Error as error:
        raise InputError(f"line {line + 1}: not valid CSV: {error}") from None
    finally:
        csv.field_size_limit(limit)


class Notation:
    """How one table writes numbers. Whether 1,200 is over a thousand is told by its other numbers, or refused.

    >>> Notation(["2,5"]).plain("1.200"), Notation(["2.5"]).plain("1,200"), Notation(["2,5"]).plain("1,200")
    ('1200', '1200', '1.200')

    Semicolons between the cells suggest a decimal comma, and so cast doubt on a point.
    """

    def __init__(self, numbers: Iterable[str], semicolons: bool = False) -> None:
        marks = set(map(_decimal_mark, numbers)) - {""}
        self._mark, self._semicolons = marks.pop() if len(marks) == 1 else "", semicolons

    def plain(self, cell: str, whole: bool = False) -> str:
        """The cell with a decimal point and no groups of digits. `whole` says that it should be an integer."""
        if not (grouped := _GROUPED.fullmatch(cell)):
            return cell.replace(",", ".") if _DECIMAL.fullmatch(cell) or "/" in cell else cell
        if _is_doubtful(grouped):
            mark = self._mark or ("." if not self._semicolons and whole == (grouped[1] == ",") else "")
            if not mark:
                large, small = cell.replace(grouped[1], ""), cell.replace(",", ".")
                raise InputError(f"{quoted(cell)} may be {large} or {small}; write {large} or {small}0")
            if mark == grouped[1]:
                return cell.replace(",", ".")
        return cell.replace(grouped[1], "").replace(",", ".")


def has_semicolons(text: str, rows: list[Row]) -> bool:
    return text.count(";") >= len(rows)


def _is_doubtful(grouped: re.Match[str]) -> bool:
    return grouped[1] in ".," and not grouped[2] and grouped[0].count(grouped[1]) == 1


def _decimal_mark(cell: str) -> str:
    """The decimal mark that this number shows its table to have, if it shows one."""
    if grouped := _GROUPED.fullmatch(cell):
        return "" if _is_doubtful(grouped) else grouped[2] or {".": ",", ",": "."}.get(grouped[1], "")
    return decimal[1] if (decimal := _DECIMAL.fullmatch(cell)) else ""
