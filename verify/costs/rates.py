"""A file with the error rate of each step."""

import math
import re
from fractions import Fraction
from itertools import pairwise

from verify.costs.chain import MAX_LISTED_STEPS, rate
from verify.errors import InputError, located, quoted
from verify.exact import rational
from verify.reading.files import FileName, first_repeat, read_text, shown
from verify.reading.footers import refuse_summary, summary_label, without_notes
from verify.reading.tables import Row, parse_csv


def read_rates(path: FileName) -> list[str]:
    """The rates in a list, or in the column `error` of a table."""
    with located(shown(path)):
        text = without_notes(read_text(path))
        rows = parse_csv(text, lambda cells: "error" in map(_heading, cells))
        found = _column(rows) if rows else _listed(text)
        if not 0 < len(found) <= MAX_LISTED_STEPS:
            raise InputError(f"it must hold 1 to {MAX_LISTED_STEPS:,} rates, not {len(found):,}")
        rates, values = [], []
        for line, cell in found:
            with located(f"line {line}"):
                rates.append(cell.replace(",", "."))  # a rate is at most 1, so a comma is a decimal one
                values.append(rational(rates[-1]))
        unnamed = not rows or len(rows[0][1]) == 1
        if unnamed and len(found) > 3 and found[-1][0] > found[-2][0] and _ends_in_sum(values):
            cause = "is the sum of the rates above; remove a total, or number the steps under a header step,error"
            raise InputError(f"line {found[-1][0]}: {quoted(found[-1][1])} {cause}")
        for (line, _), value in zip(found, values, strict=True):
            with located(f"line {line}"):
                rate(value)
        return rates


def _heading(cell: str) -> str:
    return "error" if re.fullmatch(r"error[ _-]?rate", cell, re.IGNORECASE) else cell.casefold()


def _ends_in_sum(values: list[Fraction]) -> bool:
    """In floats, as a spreadsheet adds."""
    *others, last = (float(value) if abs(value) < MAX_LISTED_STEPS else math.nan for value in values)
    return last > max(others) and math.isclose(sum(others), last)


def _listed(text: str) -> list[tuple[int, str]]:
    found = []
    for line, row in enumerate(text.split("\n"), 1):
        for word in re.sub(r"\s%", "%", row.partition("#")[0]).replace(";", " ").split():
            word = word.strip(',"')
            is_one = re.fullmatch(r"0,[\de-]++|\d++,\d++%|\d,\d++e-\d++", word, re.IGNORECASE)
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
    steps = [cells[header.index("step")] if "step" in header else "" for _, cells in body]
    numbered = [bool(re.fullmatch("[0-9]{1,18}", step)) for step in steps]
    if len(body) > 1:
        line, last = body[-1]
        if summary_label(last) and all(numbered[:-1]) and not numbered[-1]:
            del body[-1], numbered[-1]
        else:
            refuse_summary(line, last)
            if not last[0] and header[0] != "error" and all(cells[0] for _, cells in body[:-1]):
                raise InputError(f"line {line}: a row with no {quoted(header[0])} may be a total; remove or name it")
    if all(numbered):  # the table may have been sorted by its rates
        body.sort(key=lambda row: int(row[1][header.index("step")]))
        for (_, above), (line, cells) in pairwise(body):
            if int(step := cells[header.index("step")]) == int(above[header.index("step")]):
                raise InputError(f"line {line}: step {step} is repeated")
    return [(line, cells[header.index("error")]) for line, cells in body]
