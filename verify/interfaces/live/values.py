"""Comparing a user's values, which may be arrays, NaN, or other things for which `==` and `hash` do not serve."""

import re
from collections.abc import Hashable, Iterable, Mapping
from contextlib import suppress
from dataclasses import is_dataclass
from enum import Enum
from os.path import commonprefix
from typing import Any

from verify.errors import printable

LONGEST, _BEFORE = 60, 20  # the characters that are shown of a value, and of what precedes a difference
_NAN = object()  # stands for every NaN, and equals itself
_PLAIN = frozenset({bool, int, str, bytes, type(None)})


def same_value(one: Any, other: Any) -> bool:
    """Equality, where NaN equals itself, and an array equals any array, list or tuple with the same items.

    >>> import numpy as np
    >>> same_value(np.array([1, np.nan]), (1, float("nan"))), same_value(np.zeros(2), 0), same_value([1], (1,))
    (True, False, False)
    """
    if one is other:
        return True
    if type(one) in _PLAIN and type(other) in _PLAIN:
        return bool(one == other)
    if _is_array(one) or _is_array(other):
        one, other = (side.tolist() if _is_array(side) else side for side in (one, other))
        return same_value(_as_lists(one), _as_lists(other))
    if any(isinstance(one, kind) and isinstance(other, kind) for kind in (list, tuple)):
        return len(one) == len(other) and all(map(same_value, one, other))
    with suppress(Exception):
        return bool(one == other or (one != one and other != other)) or _same_parts(one, other)
    return _same_parts(one, other)


def _same_parts(one: Any, other: Any) -> bool:
    """For holders whose own `==` stumbles over an array or a NaN inside."""
    if type(one) is not type(other):
        return False
    if type(one) is dict:
        return one.keys() == other.keys() and all(same_value(one[key], other[key]) for key in one)
    if is_dataclass(one):
        return all(
            same_value(getattr(one, name, None), getattr(other, name, None)) for name in one.__dataclass_fields__
        )
    return hasattr(one, "shape") and hasattr(one, "equals") and bool(one.equals(other))  # a data frame


def _is_array(value: object) -> bool:
    """A NumPy scalar is one too."""
    return hasattr(type(value), "tolist")


def _as_lists(value: Any) -> Any:
    return list(map(_as_lists, value)) if isinstance(value, list | tuple) else value


def frozen(value: Any) -> Any:
    """A copy that can be hashed, of arrays, lists, sets and dictionaries at any depth. Anything else is left as it is.

    >>> frozen({"a": [float("nan")]}) == frozen({"a": [float("nan")]}), frozen((1, "a"))
    (True, (1, 'a'))
    """
    if type(value) in _PLAIN:
        return value
    if isinstance(value, float):
        return value if value == value else _NAN
    if isinstance(value, tuple):
        return tuple(map(frozen, value))
    if isinstance(value, list | bytearray):
        return list, *map(frozen, value)
    if isinstance(value, set):
        return frozenset(value)
    if isinstance(value, Mapping):
        return dict, frozenset((key, frozen(item)) for key, item in value.items())
    return frozen(value.tolist()) if _is_array(value) else value


def has_nan(value: Any) -> bool:
    """Whether a value is a NaN, or holds one."""
    copy = frozen(value)
    return copy is _NAN or (isinstance(copy, tuple | frozenset) and any(map(has_nan, copy)))


def identity(reading: Any) -> Hashable:
    """What tells one unlisted reading from another, even if each comes from an object of its own."""
    copy = frozen(reading)
    with suppress(Exception):
        by_value = any("__eq__" in vars(kind) for kind in type(copy).__mro__[:-1])
        if by_value and " at 0x" not in repr(copy) and copy == copy:
            return hash(copy), copy
    return _without_addresses(repr(copy) + repr(getattr(copy, "__dict__", "")))


def _without_addresses(text: str) -> str:
    return re.sub(r" at 0x[0-9a-fA-F]+", "", text)


def spelled(value: object) -> str:
    """A value as a user would type it, on one line."""
    if isinstance(value, Enum) and str(value.name).isidentifier():
        return f"{type(value).__name__}.{value.name}"
    if isinstance(value, str | bytes):
        return printable(repr(value))
    if _is_array(value):  # its own text rounds, and leaves items out
        return spelled(value.tolist())  # type: ignore[attr-defined]
    return printable(_without_addresses(" ".join(repr(value).split())))


def cut_short(text: str, others: Iterable[str] = ()) -> str:
    """A part of the text that holds the first place where it differs from the most similar of the others.

    >>> cut_short("a" * 70 + "b", ["a" * 70 + "c"])
    '...aaaaaaaaaaaaaaaaaaaab'
    """
    if len(text) <= LONGEST:
        return text
    same = max((len(commonprefix([text, other])) for other in others if other != text), default=0)  # noqa: RUF071
    low = same - _BEFORE if same > LONGEST - _BEFORE else 0
    return "..." * bool(low) + text[low : low + LONGEST] + "..." * (len(text) > low + LONGEST)


def shown(value: object) -> str:
    """A value on one short line."""
    return cut_short(spelled(value))
