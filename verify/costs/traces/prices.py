"""The user's prices for each model."""

import re
from collections.abc import Mapping
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, TypeAlias

from verify.costs.traces import litellm
from verify.costs.traces.tariffs import PRICES, Price
from verify.errors import InputError, located, quoted, suggestion
from verify.exact import Number, nonnegative
from verify.reading.files import FileName, first_repeat, parse_json, parse_toml, read_text, shown
from verify.reading.names import as_seen
from verify.reading.notes import note
from verify.reading.numbers import Notation, has_semicolons
from verify.reading.tables import REMARKS, Row, parse_csv

__all__ = ["PRICES", "Price", "Prices", "price_of", "read_prices"]

Prices: TypeAlias = Mapping[str, Mapping[str, Number]] | FileName


def read_prices(prices: Prices) -> dict[str, Price]:
    if isinstance(prices, Mapping):
        if litellm.is_its_table(prices):
            return litellm.read(prices)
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
    return "model" in names and not names.isdisjoint(PRICES)


def _from_rows(rows: list[Row], semicolons: bool) -> dict[str, Price]:
    (top, cells), *body = rows
    header = [re.sub(r"[\s-]+", "_", cell).casefold() for cell in cells]
    if twice := first_repeat(filter(None, header)):
        raise InputError(f"line {top}: column {quoted(twice)} is repeated")
    records = [
        {k: cell for k, cell in zip(header, cells, strict=False) if cell and k not in REMARKS} for _, cells in body
    ]
    in_dollars = _drop_currency(records) <= {"$"}
    notation = Notation((record.get(name, "") for record in records for name in PRICES), semicolons)
    table = {}
    for (line, cells), record in zip(body, records, strict=True):
        with located(f"line {line}"):
            if (model := record.pop("model", "")) in table or any(cells[len(header) :]):
                raise InputError("the model is repeated, or the row is longer than the header")
            if not model:
                note("a row that names no model prices the calls that name none")
            price = _price(model, {name: notation.plain(cell) for name, cell in record.items()})
            table[model] = price._replace(in_dollars=in_dollars)
    return table


def _drop_currency(records: list[dict[str, str]]) -> set[str]:
    """Spreadsheets save a price with its sign. Prices are added up, so all must have the same one."""
    prices = [(record, name) for record in records for name in PRICES if name in record]
    signs = {sign for record, name in prices for sign in "$€£¥" if sign in record[name]}
    if len(signs) > 1:
        raise InputError(f"the prices are in several currencies: {' and '.join(sorted(signs))}")
    for record, name in prices:
        record[name] = record[name].strip("".join(signs)).strip()
    return signs


def _price(model: str, given: Any) -> Price:
    if isinstance(given, Price):
        return given
    with located(f"the price of {quoted(model)}"):
        if not isinstance(given, Mapping):
            raise InputError("give its input and output prices by name")
        values = {}
        for name, value in given.items():
            if name not in PRICES:
                raise InputError(f"{quoted(name)} is none of {', '.join(PRICES)}{suggestion(str(name), PRICES)}")
            with located(name):
                values[name] = nonnegative(value)
        if ("input" in values) != ("output" in values) or not {"input", "call"} & set(values):
            raise InputError("give input and output, or the price of a call")
    return Price.of(values)


def price_of(model: str, prices: Mapping[str, Price], provider: str = "") -> Price | None:
    """The model's own, or else that of the longest pattern that fits, such as `gpt-*`.

    A name may have its provider in front, in the trace or among the prices, as in `groq/llama-3`.
    """
    for name in (f"{provider.casefold()}/{model}", model):
        if name in prices:
            return prices[name]
    seen = as_seen(model)
    names = (name for name in prices if as_seen(name) == seen or not set("*?[").isdisjoint(name))
    if patterns := [name for name in names if fnmatchcase(seen, as_seen(name))]:
        return prices[max(patterns, key=len)]
    return prices.get(model.partition("/")[2]) if "/" in model.rstrip("/") else None
