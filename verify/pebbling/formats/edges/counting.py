"""Counting edge lists and tables."""

import csv
import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from itertools import islice

from verify.pebbling.formats.counting.census import Census, lines_in, pieces, unquoted
from verify.pebbling.formats.edges.headers import Columns, columns_of
from verify.pebbling.formats.edges.lists import NOTHING
from verify.reading.footers import is_footer, summary_label
from verify.reading.tables import find_header, likely_delimiter

_MARGIN, _BATCH = 60, 10_000  # lines
_QUOTED_OR_REMARK = re.compile(r'"([^"\n]*+)"|#(?<![^\s;]#).*+|%(?<!\S%)(?![^%\s]).*+|//(?<!\S//)(?!\S).*+|\{.*+')
_IN_LISTS = str.maketrans(";", ",", "[]{}'\"")
_PAIRS, _TABBED_PAIRS = re.compile(r"(?:\S++ \S++\n)*+"), re.compile(r"(?:\S[^\t\n]*+\t\S[^\t\n]*+\n)*+")
_RULE = re.compile(r"[-+:|,;\s]*+")


def count_edge_list(text: str, arrows: bool, tabs: bool) -> None:
    def cells(line: str) -> list[str]:
        return re.split("\t+", line.strip()) if tabs else re.findall(r"(?:(?!-?->)[^\s;→>-]|-(?!-?>))++", line)

    headers = ((k, columns_of(cells(line))) for k, line in enumerate(islice(lines_in(text), _MARGIN)))
    header, columns = next((found for found in headers if found[1]), (-1, None))
    census = Census()
    for piece in pieces(text, *_body(text, header + 1, cells), marks=("\n", ";")):
        if any(mark in piece for mark in ('"', "#", "%", "//", "{")):
            piece = unquoted(piece, _QUOTED_OR_REMARK)
        if arrows:
            piece = piece.replace("→", "->").replace("-->", "->")
            census.add(piece.replace("->", " ").replace(";", " ").split(), piece.count("->"))
        elif "->" not in piece and "→" not in piece:
            piece = piece if tabs else piece.replace(";", "\n")
            if columns in (None, Columns()) and (_TABBED_PAIRS if tabs else _PAIRS).fullmatch(piece):
                words = piece.replace("\n", "\t").split("\t") if tabs else piece.split()
                census.add(_names(map(str.strip, set(words))), len(words) // 2)
            else:
                rows = [line.split("\t" if tabs else None) for line in piece.split("\n")]
                _add_rows(census, rows, columns or Columns())


def count_table(text: str) -> None:
    head = list(islice(lines_in(text), _MARGIN))
    top = find_header(head, lambda cells: columns_of(cells) is not None)
    delimiter = top.delimiter if top else likely_delimiter("\n".join(head))

    def cells(line: str) -> list[str]:
        return [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])]

    with suppress(csv.Error):
        census, columns = Census(), (top and columns_of(cells(head[top.skipped]))) or Columns()
        lines = lines_in(text, *_body(text, top.skipped + 1 if top else 0, cells))
        rows = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
        while batch := list(islice(rows, _BATCH // 100 if columns.of_tasks else _BATCH)):
            _add_rows(census, batch, columns)


def _body(text: str, skipped: int, cells: Callable[[str], list[str]]) -> tuple[int, int]:
    """Where the rows begin and end: under the header and its rule, and above whatever may be a footer."""
    head = list(islice(lines_in(text), skipped + 1))
    start = sum(len(line) + 1 for line in head[: skipped + bool(_RULE.fullmatch(head[-1]))])
    end = len(text)
    for _ in range(_MARGIN):
        line = text[text.rfind("\n", 0, end) + 1 : end]
        if len(line) > 200 or (
            any(row := cells(line)) and not (is_footer([line]) or is_footer(row) or summary_label(row))
        ):
            break
        end = max(0, end - len(line) - 1)
    return start, end


def _add_rows(census: Census, rows: Sequence[Sequence[str]], columns: Columns) -> None:
    tails, heads = ([row[k].strip() if k < len(row) else "" for row in rows] for k in columns[:2])
    if not columns.of_tasks:
        names = _names({*tails, *heads})
        census.add(
            names, sum(map(all, zip(map(names.__contains__, tails), map(names.__contains__, heads), strict=True)))
        )
    elif (
        "(" in (cells := ",".join(tails)) or "\\" in cells or re.search(r"[,;'\"\[\]{}]", "".join(heads))
    ):  # a name may pass for a list
        census.add(_names(heads))
    else:
        needs = list(map(str.strip, cells.replace("' '", ",").translate(_IN_LISTS).split(",")))
        names = _names(set(needs))
        census.add(names | _names(heads), sum(map(names.__contains__, needs)))


def _names(cells: Iterable[str]) -> set[str]:
    """Those that are no lists, no comments and not empty."""
    return {cell for cell in cells if cell and cell[0] not in "[{#" and cell.casefold() not in NOTHING}
