"""Text fitted to a width. Lines break at spaces alone, so no name or number is ever cut."""

import re
import sys
from collections.abc import Sequence
from itertools import zip_longest

from rich.cells import cell_len

_INDENT = 2
_PROSE = 18  # in a narrower column, a sentence reads worse than in a record


def wrapped(text: str, width: int) -> list[str]:
    """The text in lines. A word that is too long has a line of its own, and is left for the terminal to fold.

    >>> wrapped("at most 1/1000000 of it", 7)
    ['at most', '1/1000000', 'of it']
    """
    if cell_len(text) <= width:
        return [text]
    lines, used = [""], 0
    for spaces, word in re.findall(r"( *+)([^ ]++)", text.rstrip(" ")):
        if used and used + len(spaces) + cell_len(word) > width:
            lines.append("")
            spaces, used = "", 0
        lines[-1] += spaces + word
        used += len(spaces) + cell_len(word)
    return lines


def table(
    headers: Sequence[str], rows: Sequence[Sequence[str]], width: int, overflow: bool = False
) -> tuple[list[str], list[str]]:
    """The lines of a table's head and of its body.

    If its columns cannot fit, each row is a record, with no head; or with `overflow`, one long line.
    """
    columns = list(zip_longest(headers, *rows, fillvalue=""))
    for gap, room in [(3, width), (3, sys.maxsize) if overflow else (2, width)]:
        if widths := _widths(columns, room - _INDENT - gap * (len(columns) - 1)):
            rule = " " * _INDENT + "─" * (sum(widths) + gap * (len(widths) - 1))
            head = [*_row(headers, widths, gap), rule] if headers else []
            return head, [line for row in rows for line in _row(row, widths, gap)]
    return [], _records(headers, rows, width)


def _widths(columns: Sequence[Sequence[str]], room: int) -> list[int] | None:
    full = [max(map(cell_len, column)) for column in columns]
    if sum(full) <= room:
        return full
    widths = [
        max(min(_PROSE, max(map(cell_len, cells), default=0)), *map(cell_len, " ".join((header, *cells)).split(" ")))
        for header, *cells in columns
    ]
    if sum(widths) > room:
        return None
    for _ in range(room - sum(widths)):
        widths[min((k for k, most in enumerate(full) if widths[k] < most), key=widths.__getitem__)] += 1
    return widths


def _row(cells: Sequence[str], widths: Sequence[int], gap: int) -> list[str]:
    def padded(part: str, width: int) -> str:
        return part + " " * (width - cell_len(part) + gap)

    lines = zip_longest(*map(wrapped, cells, widths), fillvalue="")
    return [" " * _INDENT + "".join(map(padded, parts, widths)) for parts in lines]


def _records(headers: Sequence[str], rows: Sequence[Sequence[str]], width: int) -> list[str]:
    """A row's first cell heads the others, each of which carries its column's name."""
    lines: list[str] = []
    for row in rows:
        lines += [""] * bool(lines and headers)
        for k, (header, cell) in enumerate(zip_longest(headers, row, fillvalue="")):
            if not cell:
                continue
            indent = _INDENT * (2 if k else 1)
            first, *rest = wrapped(f"{header}: {cell}" if header else cell, width - indent)
            rest = wrapped(" ".join(rest), width - indent - _INDENT) if rest else []
            for depth, part in [(indent, first), *((indent + _INDENT, part) for part in rest)]:
                lines.append(" " * min(depth, max(width - cell_len(part), 0)) + part)
    return lines
