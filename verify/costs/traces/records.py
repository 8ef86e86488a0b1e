"""What the readers of JSON share: a record with its fields named, and the counts in a nested record of usage."""

import json
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from decimal import Decimal
from typing import Any, NamedTuple

from verify.costs.traces.vocabulary import count_named

Values = dict[str, Any]  # by field


class Record(NamedTuple):
    values: Values
    trace: object = None
    id: object = None
    parent: object = None
    time: object = None


def leaves(usage: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """The values of nested mappings under dotted names, but for those that are null.

    >>> dict(leaves({"input": 5, "details": {"audio": None, "text": 5}}))
    {'input': 5, 'details.text': 5}
    """
    for key, value in usage.items():
        if isinstance(value, dict) and prefix.count(".") < 6:
            yield from leaves(value, f"{prefix}{key}.")
        elif value is not None and not isinstance(value, list | dict):
            yield prefix + key, value


def is_amount(value: object) -> bool:
    """Whether a value is a whole number above 0, as a count that matters is."""
    text = str(value).removesuffix(".0")
    return text.isdigit() and bool(text.strip("0"))


def add_counts(values: Values, usage: Mapping[str, Any], skipped: Collection[str] = ()) -> None:
    """Take from a record of usage the counts that `values` lacks."""
    for name, value in leaves(usage):
        if name not in skipped and (field := count_named(name, True)):
            if field != "unread":
                if not values.get(field):
                    values[field] = value
            elif is_amount(value):
                values.setdefault("unread", []).append(name)


def mapping_in(value: object) -> dict[str, Any]:
    """A mapping, which an export may have written as JSON in a string. Anything else gives an empty one."""
    if isinstance(value, str) and value.startswith("{"):
        with suppress(ValueError, RecursionError, ArithmeticError):
            value = json.loads(value, parse_float=Decimal)
    return value if isinstance(value, dict) else {}


def first_of(item: Mapping[str, Any], *keys: str) -> Any:
    return next((item[key] for key in keys if item.get(key)), None)


def stated(**values: object) -> Values:
    return {field: value for field, value in values.items() if value is not None and value != ""}
