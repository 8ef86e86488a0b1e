"""The user's prices for each model."""

from collections.abc import Mapping
from fnmatch import fnmatchcase
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from verify.errors import InputError, located, quoted, suggestion
from verify.exact import Number, nonnegative
from verify.files import FileName, parse_csv, parse_json, parse_toml, read_text, shown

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
        if text.lstrip().startswith("{"):
            return read_prices(parse_json(text))
        rows = (
            []
            if suffix == ".toml"
            else parse_csv(text, lambda cells: len(cells) > 1 and "model" in map(str.casefold, cells))
        )
        if not rows:
            return read_prices(parse_toml(text))
        table, header = {}, [cell.casefold() for cell in rows[0][1]]
        for line, cells in rows[1:]:
            given = {name: cell for name, cell in zip(header, cells, strict=False) if cell}
            with located(f"line {line}"):
                if (model := given.pop("model", "")) in table or any(cells[len(header) :]):
                    raise InputError("the model is repeated, or the row is longer than the header")
                table[model] = _price(model, {name: cell.replace(",", ".") for name, cell in given.items()})
        return table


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
    patterns = [name for name in prices if fnmatchcase(model, name)]
    return prices.get(model) or (prices[max(patterns, key=len)] if patterns else None)
