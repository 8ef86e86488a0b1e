"""The user's prices for each model."""

import re
from collections.abc import Mapping
from fnmatch import fnmatchcase
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from verify.errors import InputError, located, quoted, suggestion
from verify.exact import Number, nonnegative
from verify.reading.files import FileName, first_repeat, parse_json, parse_toml, read_text, shown
from verify.reading.names import as_seen
from verify.reading.notes import note
from verify.reading.numbers import Notation, has_semicolons
from verify.reading.tables import REMARKS, Row, parse_csv

Prices: TypeAlias = Mapping[str, Mapping[str, Number]] | FileName


class Price(NamedTuple):
    """Of a million tokens of each kind, and of a call."""

    input: Fraction
    output: Fraction
    cached: Fraction
    cache_write: Fraction
    call: Fraction


def read_prices(prices: Prices) -> dict[str, Price]:
    if isinstance(prices, Mapping):
        return {str(model): _price(str(model), given) for model, given in prices.items()}
    with located(shown(prices)):
        text, suffix = read_text(prices), Path(prices).suffix.lower()
        if suffix == ".json" or text.lstrip().startswith("{"):
            table = parse_json(text)
        elif suffix != ".toml" and (rows := parse_csv(text, _is_header)):
            table = _from_rows(rows, has_semicolons(text, rows))
        elif suffix == ".csv":
            raise InputError("it needs a header, such as model,input,output")
        else:
            table = parse_toml(text)
        if not isinstance(table, Mapping) or not table:
            raise InputError("it gives no model a price")
        return read_prices(table)


def _is_header(cells: list[str]) -> bool:
    names = set(map(str.casefold, cells))
    return "model" in names and not names.isdisjoint(Price._fields)


def _from_rows(rows: list[Row], semicolons: bool) -> dict[str, Price]:
    (top, cells), *body = rows
    header = [re.sub(r"[\s-]+", "_", cell).casefold() for cell in cells]
    if twice := first_repeat(filter(None, header)):
        raise InputError(f"line {top}: column {quoted(twice)} is repeated")
    records = [
        {k: cell for k, cell in zip(header, cells, strict=False) if cell and k not in REMARKS} for _, cells in body
    ]
    _drop_currency(records)
    notation = Notation((record.get(name, "") for record in records for name in Price._fields), semicolons)
    table = {}
    for (line, cells), record in zip(body, records, strict=True):
        with located(f"line {line}"):
            if (model := record.pop("model", "")) in table or any(cells[len(header) :]):
                raise InputError("the model is repeated, or the row is longer than the header")
            if not model:
                note("a row that names no model prices the calls that name none")
            table[model] = _price(model, {name: notation.plain(cell) for name, cell in record.items()})
    return table


def _drop_currency(records: list[dict[str, str]]) -> None:
    """Spreadsheets save a price with its sign. Prices are added up, so all must have the same one."""
    prices = [(record, name) for record in records for name in Price._fields if name in record]
    signs = {sign for record, name in prices for sign in "$€£¥" if sign in record[name]}
    if len(signs) > 1:
        raise InputError(f"the prices are in several currencies: {' and '.join(sorted(signs))}")
    for record, name in prices:
        record[name] = record[name].strip("".join(signs)).strip()


def _price(model: str, given: Any) -> Price:
    if isinstance(given, Price):
        return given
    with located(f"the price of {quoted(model)}"):
        if not isinstance(given, Mapping):
            raise InputError("give its input and output prices by name")
        values = {}
        for name, value in given.items():
            if name not in Price._fields:
                raise InputError(
                    f"{quoted(name)} is none of {', '.join(Price._fields)}{suggestion(str(name), Price._fields)}"
                )
            with located(name):
                values[name] = nonnegative(value)
        if ("input" in values) != ("output" in values) or not {"input", "call"} & set(values):
            raise InputError("give input and output, or the price of a call")
    fresh, zero = values.get("input", Fraction(0)), Fraction(0)
    return Price(**{"input": zero, "output": zero, "cached": fresh, "cache_write": fresh, "call": zero} | values)


def price_of(model: str, prices: Mapping[str, Price]) -> Price | None:
    """The model's own, or else that of the longest pattern that fits, such as `gpt-*`."""
    patterns = [name for name in prices if fnmatchcase(as_seen(model), as_seen(name))]
    return prices.get(model) or (prices[max(patterns, key=len)] if patterns else None)
