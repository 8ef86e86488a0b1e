"""A file with the error rate of each step.

It is a table with a column `error`, and perhaps a column `step` that numbers the rows. Or it is a plain list: rates
parted by line ends, spaces, semicolons or commas, in which `#` starts a comment.
"""

import math
import re
from collections.abc import Sequence
from fractions import Fraction
from itertools import pairwise

from verify.costs.chain import MAX_LISTED_STEPS, rate
from verify.errors import InputError, located, quoted
from verify.exact import rational
from verify.reading.files import FileName, first_repeat, read_text, shown
from verify.reading.footers import is_footer
from verify.reading.notes import note
from verify.reading.tables import IsRow, Row, cell_at, note_unread_columns, parse_csv, without_footers


def read_rates(path: FileName) -> list[str]:
    """The rates in a list, or in the column `error` of a table."""
    with located(shown(path)):
        text = read_text(path)
        rows = parse_csv(text, lambda cells: "error" in map(_heading, cells), _judge)
        found = _column(rows) if rows else _listed(text)
        if not 0 < len(found) <= MAX_LISTED_STEPS:
            raise InputError(f"it must hold 1 to {MAX_LISTED_STEPS:,} rates, not {len(found):,}")
        rates, values = [], []
        for line, cell in found:
            with located(f"line {line}"):
                rates.append(cell.replace(",", "."))  # a rate is at most 1, so a comma is a decimal one
                values.append(rational(rates[-1]))
        unnamed = not rows or len(rows[0][1]) == 1
        if unnamed and len(found) > 2 and found[-1][0] > found[-2][0] and _ends_in_sum(values):
            line, cell = found[-1]
            if len(found) > 3:
                cause = "is the sum of the rates above; remove a total, or number the steps under a header step,error"
                raise InputError(f"line {line}: {quoted(cell)} {cause}")
            note("read as a rate, though it is the sum of the two above", cell, line=line)
        for (line, _), value in zip(found, values, strict=True):
            with located(f"line {line}"):
                rate(value)
        return rates


def _heading(cell: str) -> str:
    return "error" if re.fullmatch(r"error[ _-]?rate", cell, re.IGNORECASE) else cell.casefold()


def _judge(row: Row, others: Sequence[Row]) -> IsRow:
    """A step may be called `total` or `3 calls`, unless the steps are numbered."""
    (top, header), (line, cells) = others[0], row
    headings = list(map(_heading, header))
    if line < top or is_footer(cells) or len(headings) == 1:
        return IsRow.NO
    numbered = "step" in headings and all(_is_step(cell_at(above, headings.index("step"))) for _, above in others[1:])
    if len(others) == 1 or (numbered and _is_step(cell_at(cells, headings.index("step")))):
        return IsRow.YES
    return IsRow.NO if numbered else IsRow.MAYBE


def _is_step(cell: str) -> bool:
    return bool(re.fullmatch("[0-9]{1,18}", cell))


def _ends_in_sum(values: list[Fraction]) -> bool:
    """In floats, as a spreadsheet adds."""
    *others, last = (float(value) if abs(value) < MAX_LISTED_STEPS else math.nan for value in values)
    return last > max(others) and math.isclose(sum(others), last)


def _listed(text: str) -> list[tuple[int, str]]:
    found = []
    lines = [(line, [row.strip()]) for line, row in enumerate(text.split("\n"), 1) if row.strip()]
    for line, (row,) in without_footers(lines):
        for word in re.sub(r"\s%", "%", row.partition("#")[0]).replace(";", " ").split():
            word = word.strip(',"')
            is_one = re.fullmatch(r"0,[\de-]++|\d++,\d++%|\d,\d++e-\d++", word, re.IGNORECASE)
            if is_one and re.fullmatch(r"0,[01]|\d++,\d++%", word):
                note("read as one rate with a decimal comma, not as two", word, line=line)
            found += [(line, part) for part in ([word] if is_one else word.split(",")) if part]
    return found


def _column(rows: list[Row]) -> list[tuple[int, str]]:
    (top, header), *body = rows
    header = list(map(_heading, header))
    if twice := first_repeat(name for name in header if name in ("error", "step")):
        raise InputError(f"line {top}: column {quoted(twice)} is repeated")
    if header == ["error"]:  # a table of one column has no delimiter, so its decimal commas are not in quotes
        return [(line, ",".join(cells).rstrip(",")) for line, cells in body]
    for line, cells in body:
        if any(cells[len(header) :]):
            raise InputError(f"line {line}: the row is longer than the header; write decimals with a point")
        cells += [""] * (len(header) - len(cells))
    note_unread_columns(rows, [k for k, name in enumerate(header) if name in ("error", "step")])
    if len(body) > 1 and not body[-1][1][0] and header[0] != "error" and all(cells[0] for _, cells in body[:-1]):
        raise InputError(f"line {body[-1][0]}: a row with no {quoted(header[0])} may be a total; remove or name it")
    if "step" in header and all(_is_step(cells[header.index("step")]) for _, cells in body):
        body = _by_step(body, header.index("step"))
    return [(line, cells[header.index("error")]) for line, cells in body]


def _by_step(body: list[Row], column: int) -> list[Row]:
    """The table may have been sorted by its rates."""
    ordered = sorted(body, key=lambda row: int(row[1][column]))
    for (earlier, above), (line, cells) in pairwise(ordered):
        if (step := int(cells[column])) == int(above[column]):
            raise InputError(f"line {line}: step {step} is repeated")
        if line < earlier:
            note("the rows are put in the order of their steps", line=line)
        if step > int(above[column]) + 1:
            note("the numbers of the steps have a gap, which counts for no step", line=line)
    return ordered
