"""Typed access to untrusted JSON. Whatever has the wrong shape is rejected."""

import json
import re
from fractions import Fraction
from typing import Any, TypeVar

T = TypeVar("T")

# `check --verified` puts this in place of a long list of labels, and keeps the verdict only if Lean verifies the claim.
# No file can hold it.
LEFT_TO_LEAN = object()


class Rejected(Exception):
    """The certificate is false or malformed; the message says where."""


def require(condition: object, reason: str) -> None:
    if not condition:
        raise Rejected(reason)


def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """For parsing JSON. Of a key that is given twice, a reader might see the one that is not checked."""
    if len(found := dict(pairs)) < len(pairs):
        raise ValueError("an object has the same key twice")
    return found


def typed(value: Any, kind: type[T], what: str) -> T:
    if type(value) is not kind:
        raise Rejected(f"{what} is missing or is no {kind.__name__}")
    return value


def field(mapping: Any, key: str, kind: type[T]) -> T:
    return typed(typed(mapping, dict, f"the holder of {key!r}").get(key), kind, repr(key))


def integers(values: Any, low: int, high: int | None, what: str) -> list[int]:
    """A list of integers from `low` up to, but not including, `high`."""
    for value in typed(values, list, what):
        if type(value) is not int or value < low or (high is not None and value >= high):
            raise Rejected(f"{what} holds something other than integers in its range")
    return list(values)


def fraction(text: Any, what: str) -> Fraction:
    """A number that is zero or more, written as "3" or "3/8"."""
    match = re.fullmatch(r"([0-9]{1,1000000})(?:/([1-9][0-9]{0,1000000}))?", typed(text, str, what))
    if not match:
        raise Rejected(f"{what} is not a fraction")
    return Fraction(int(match[1]), int(match[2] or 1))


def same_items(claimed: Any, expected: list[Any], what: str) -> None:
    """Require two lists of JSON values to be equal but for their order."""

    def canonical(items: list[Any]) -> list[str]:
        return sorted(json.dumps(item, sort_keys=True, default=repr) for item in items)

    require(canonical(typed(claimed, list, what)) == canonical(expected), f"{what} are not the true ones")


def short(value: Fraction) -> str:
    """A number for a message."""
    parts = str(value).split("/")
    return "/".join(part if len(part) <= 30 else f"{part[:12]}..." for part in parts)
