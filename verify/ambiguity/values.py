"""JSON values: their text, their parts, and which of two is simpler."""

import json
import math
from collections.abc import Iterator
from decimal import Decimal
from typing import Any, TypeAlias, TypeGuard

from verify.errors import InputError
from verify.reading.files import json_text

Json: TypeAlias = Any
Place: TypeAlias = tuple[str | int, ...]  # the keys and indices that lead to a part

ABSENT: Any = type("Absent", (), {"__repr__": lambda self: "ABSENT"})()
DECIMALS = 6  # a number with more is not simple, however small
MAX_DIGITS = 100_000  # of an integer in a user's file; each conversion takes time quadratic in them
_SORTED = json.JSONEncoder(sort_keys=True)


def parsed(text: str, max_digits: int | None = None) -> Json:
    """Parse JSON as builds do, with floats for decimals. Integers may have any length up to `max_digits`."""

    def integer(digits: str) -> int:
        if max_digits and len(digits.lstrip("-")) > max_digits:
            raise InputError(f"a number may have {max_digits:,} digits at most")
        return int(Decimal(digits))

    try:
        return json.loads(text)
    except json.JSONDecodeError:
        raise
    except ValueError:
        return json.loads(text, parse_int=integer)


def written(value: Json) -> str:
    """One line of ASCII, which is the form of a request."""
    try:
        return json.dumps(value)
    except ValueError:
        return json_text(value).rstrip()


def identity(value: Json) -> str:
    """A text that two values share exactly if they differ in the order of keys at most."""
    try:
        return _SORTED.encode(value)
    except ValueError:
        return written(value)


def readable(value: Json, width: int = 200) -> str:
    try:
        text = json.dumps(value, ensure_ascii=False)
    except ValueError:
        text = written(value)
    return text if len(text) <= width else text[: width - 3] + "..."


def strict(value: Json) -> Json:
    """The value with NaN and the infinities as text, since JSON has no such numbers.

    >>> strict({"a": [float("nan"), -math.inf, 1.5]})
    {'a': ['NaN', '-Infinity', 1.5]}
    """
    if isinstance(value, dict):
        return {key: strict(item) for key, item in value.items()}
    if isinstance(value, list):
        return [strict(item) for item in value]
    return json.dumps(value) if isinstance(value, float) and not math.isfinite(value) else value


def is_number(value: Json) -> TypeGuard[int | float]:
    return type(value) is int or type(value) is float


def is_finite(value: Json) -> TypeGuard[int | float]:
    """Whether it is a number with which floats can do arithmetic."""
    return is_number(value) and abs(value) < 1e300


def parts(value: Json, place: Place = ()) -> Iterator[tuple[Place, Json]]:
    """The value and everything inside it, outer before inner."""
    yield place, value
    if isinstance(value, dict | list):
        for step, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from parts(item, (*place, step))


def at(value: Json, place: Place) -> Json:
    """The part at a place, or ABSENT."""
    try:
        for step in place:
            value = ABSENT if type(value) is str else value[step]
    except (LookupError, TypeError):
        return ABSENT
    return value


def replaced(value: Json, place: Place, part: Json) -> Json:
    """A copy with another part at a place. ABSENT removes what is there.

    >>> replaced({"a": [1, 2]}, ("a", 0), ABSENT), replaced({"a": 1}, ("b",), 2)
    ({'a': [2]}, {'a': 1, 'b': 2})
    """
    if not place:
        return part
    copy: Json = value.copy()
    step: Json = place[0]
    if len(place) > 1:
        copy[step] = replaced(value[step], place[1:], part)
    elif part is not ABSENT:
        copy[step] = part
    elif isinstance(copy, list) or step in copy:
        del copy[step]
    return copy


def simplicity(value: Json) -> tuple[int, list[tuple[Any, ...]]]:
    """The order of witnesses: fewer parts and characters, then field by field nearer to 0, false or "a".

    >>> sorted([{"n": -1}, {"n": 10}, {}, {"n": 1}], key=simplicity)
    [{}, {'n': 1}, {'n': -1}, {'n': 10}]
    """
    size, ranks = 0, list[tuple[Any, ...]]()
    for _, part in parts(value):
        size += 1
        if isinstance(part, str):
            size += len(part)
            ranks.append((3, _letters(part)))
        elif isinstance(part, dict):
            size += sum(map(len, part))
            ranks.append((4, [_letters(key) for key in part]))
        elif is_number(part):
            ranks.append(
                (2, True, math.inf) if part != part else (2, round(part, DECIMALS) != part, abs(part), part < 0)
            )
        else:
            ranks.append((0,) if part is None else (1, part) if isinstance(part, bool) else (5, len(part)))
    return size, ranks


def _letters(text: str) -> str:
    return "".join(c if "a" <= c <= "z" else "{" + c for c in text)
