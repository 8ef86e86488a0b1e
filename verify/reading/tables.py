"""Tables as people and spreadsheets save them. Every reader of a table gets its rows here.

A table is, from top to bottom:

    Export of May          titles: any lines above the header
    node;size              the header: the first line that the reader knows as one
    ----;----              a rule, as Markdown and database shells draw it
    fetch;1200             the rows, in CSV
    Total;1200             a summary: a word such as Total or Average, and numbers
    Exported 2026-01-01    footers: the phrases of `footers.py`

The delimiter is the comma, semicolon, tab or bar under which the header appears. Empty rows and the spaces around a
cell mean nothing. Titles, the rule, the summary and footers are left out, each with a note that names its line.

Only the reader knows whether `Total` is one of its nodes, models or states. So it gives a `Judge`, which is asked about
each line before that is left out. A line that could be a row as well is refused.
"""

import csv
import io
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum
from functools import partial
from itertools import chain, islice
from typing import IO, TypeAlias

from verify.errors import InputError, counted, quoted
from verify.reading.files import unguarded
from verify.reading.footers import is_footer, summary_label
from verify.reading.notes import note

Row: TypeAlias = tuple[int, list[str]]  # a line's number and its cells

MAX_COLUMNS = 1000
MAX_LINE = 1 << 26  # characters, in a table that is read as a stream
REMARKS = ("note", "notes", "comment", "comments", "remark", "remarks", "description")
_MAX_TITLES, _MAX_FOOTERS = 50, 20  # the first holds for a stream
_DELIMITERS = ",;\t|"
_END = "\ue000"  # a last line of our own, which a quote that is never closed swallows
_RULE = re.compile(r"(?::?-++:?(?: |$))++|\+?-{3,}+(?:\+-{3,}+)*+\+?")


class IsRow(Enum):
    NO, MAYBE, YES = range(3)


# Asked about a line, and given the table without it: the header first, and of a stream only the last rows.
Judge: TypeAlias = Callable[[Row, Sequence[Row]], IsRow]
IsHeader: TypeAlias = Callable[[list[str]], bool]


def _never(row: Row, others: Sequence[Row]) -> IsRow:
    return IsRow.NO


@dataclass(frozen=True)
class _Top:
    titles: list[Row]
    delimiter: str
    skipped: int  # lines above the header


def parse_csv(text: str, is_header: IsHeader, judge: Judge = _never) -> list[Row]:
    r"""The header and the rows under it, or nothing if no line is a header.

    >>> parse_csv("May\nnode;size\nfetch;3\nTotal;3\n", lambda cells: "node" in cells)
    [(2, ['node', 'size']), (3, ['fetch', '3'])]
    """
    lines = io.StringIO(text).readlines()
    if (top := find_header(lines, is_header)) is None:
        return []
    rows = without_footers(without_rule(list(_rows(lines[top.skipped :], top.delimiter, top.skipped))), judge)
    leave_out_titles(top.titles, rows, judge)
    return rows


def stream_csv(lines: Iterable[str], is_header: IsHeader, judge: Judge = _never) -> Iterator[Row]:
    """Like `parse_csv`, a row at a time. The header must be among the first lines."""
    rest = iter(lines)
    head = list(islice(rest, _MAX_TITLES))
    if (top := find_header(head, is_header)) is None:
        return
    limit = csv.field_size_limit(MAX_LINE)
    try:
        rows = _rows(chain(head[top.skipped :], rest), top.delimiter, top.skipped, strict=True)
        header, *first = without_rule(list(islice(rows, 2)))
        leave_out_titles(top.titles, [header], judge)
        yield header
        last = deque(first)
        for row in rows:
            last.append(row)
            if len(last) > _MAX_FOOTERS:
                yield last.popleft()
        yield from without_footers([header, *last], judge)[1:]
    finally:
        csv.field_size_limit(limit)


def parse_bare_csv(text: str) -> list[Row]:
    """All rows of a table with no header, under the delimiter that parts the most lines.

    >>> parse_bare_csv("a;b;0,5")
    [(1, ['a', 'b', '0,5'])]
    """
    return list(_rows(io.StringIO(text), likely_delimiter(text)))


def likely_delimiter(text: str) -> str:
    lines = re.sub(r'"[^"]*+"', "", text).split("\n")
    # On a tie the comma loses to the marks that names and numbers seldom hold.
    parted = {mark: sum(mark in line.strip(" ").rstrip(mark) for line in lines) for mark in ";\t,|"}
    if re.search(r",[ ]*+\t", text):
        parted["\t"] = 0
    return max(parted, key=parted.__getitem__)


def find_header(lines: list[str], is_header: IsHeader) -> _Top | None:
    for skipped, line in enumerate(lines):
        for delimiter in _DELIMITERS if line.strip() else "":
            if delimiter != "," and delimiter not in line and '"' not in line:
                continue
            cells = _record(lines[skipped : skipped + _MAX_TITLES] if '"' in line else [line], delimiter)
            if is_header(cells):
                if any(cells[MAX_COLUMNS:]):
                    raise InputError(f"line {skipped + 1}: a table may have {MAX_COLUMNS:,} columns at most")
                titles = ((number, _record([title], delimiter)) for number, title in enumerate(lines[:skipped], 1))
                return _Top([title for title in titles if any(title[1])], delimiter, skipped)
    return None


def _record(lines: list[str], delimiter: str) -> list[str]:
    with suppress(csv.Error):
        return _cells(next(csv.reader(lines, delimiter=delimiter, skipinitialspace=True), []))
    return [lines[0][:200]]


def _rows(lines: Iterable[str], delimiter: str, skipped: int = 0, strict: bool = False) -> Iterator[Row]:
    """The rows that are not empty. Unless `strict`, text may follow a closing quote, as where cells are padded."""
    reader = csv.reader(chain(lines, [_END]), delimiter=delimiter, skipinitialspace=True, strict=strict)
    line = skipped + 1
    try:
        for record in reader:
            following = skipped + reader.line_num + 1
            if following > line + 1:
                if record[-1].endswith(_END):
                    raise InputError(f"line {line}: a quote is never closed")
                if not strict and any(delimiter in cell and "\n" in cell for cell in record):
                    note("a quoted cell runs on over the next lines, which are no rows of their own", line=line)
            if record != [_END] and any(cells := _cells(record)):
                yield line, cells
            line = following
    except csv.Error as error:
        raise InputError(f"line {line}: not valid CSV: {error}") from None


def _cells(record: list[str]) -> list[str]:
    return [unguarded(cell.strip()) for cell in record]


def spelled_row(cells: Sequence[str]) -> str:
    return ", ".join(filter(None, cells))


def leave_out_titles(titles: Sequence[Row], rows: Sequence[Row], judge: Judge = _never) -> None:
    for line, cells in titles:
        if judge((line, cells), rows) is IsRow.YES:
            cause = f"stands above the header in line {rows[0][0]}, but looks like a row; put the header first"
            raise InputError(f"line {line}: {quoted(spelled_row(cells))} {cause}")
        note("left out as a title", spelled_row(cells), line=line)


def without_rule(rows: list[Row]) -> list[Row]:
    """The first row is the header."""
    drawn = " ".join(filter(None, rows[1][1])) if len(rows) > 1 else ""
    if "--" in drawn and _RULE.fullmatch(drawn):
        note("left out as a rule under the header", line=rows[1][0])
        return [rows[0], *rows[2:]]
    return rows


def without_footers(rows: list[Row], judge: Judge = _never) -> list[Row]:
    """The rows without the footers and summaries that end them. The first row always stays."""
    rows = list(rows)
    for _ in range(min(_MAX_FOOTERS, len(rows) - 1)):
        line, cells = last = rows.pop()
        label = "" if (footer := is_footer(cells)) else summary_label(cells)
        is_row = judge(last, rows) if footer or label else IsRow.YES
        if is_row is IsRow.YES:
            return [*rows, last]
        if is_row is IsRow.MAYBE and label:
            raise InputError(f"line {line}: {quoted(label)} may head a summary of the table; remove or rename the row")
        if is_row is IsRow.MAYBE:
            cause = "may be a footer or a row; remove a footer, or move the row up"
            raise InputError(f"line {line}: {quoted(spelled_row(cells))} {cause}")
        note(f"left out as a {'summary' if label else 'footer'}", spelled_row(cells), line=line)
    return rows


def cell_at(cells: Sequence[str], column: int) -> str:
    """A row may stop short of its last, empty cells."""
    return cells[column] if column < len(cells) else ""


def require_width(cells: Sequence[str], header: Sequence[str]) -> None:
    if any(cells[len(header) :]):  # such as 1,200 for 1200
        raise InputError(f"{counted(len(cells), 'cell')} under a header of {len(header)}")


def note_unread_columns(rows: Sequence[Row], read: Iterable[int]) -> None:
    """Name the columns that hold something and are not read, but for those that are headed as remarks."""
    (line, header), used = rows[0], set(read)
    for column, heading in enumerate(header):
        unread = column not in used and heading.casefold() not in REMARKS
        if unread and any(cell_at(cells, column) for _, cells in islice(rows, 1, None)):
            note("a column is not read", heading or f"column {column + 1}", line=line)


def lines_of(file: IO[str], head: str) -> Iterator[str]:
    """The lines of a stream whose `head` has been read, none so long as to fill the memory."""
    lines = chain(io.StringIO(head + file.readline(MAX_LINE)), iter(partial(file.readline, MAX_LINE), ""))
    for number, line in enumerate(lines, 1):
        if len(line) >= MAX_LINE:
            raise InputError(f"line {number}: longer than {MAX_LINE >> 20} MiB")
        yield line
