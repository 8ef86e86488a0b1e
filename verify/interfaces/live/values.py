"""Comparing and showing a user's values, which may be arrays, NaN, or other things where `==` and `hash` fail."""

import re
from collections import deque
from collections.abc import Hashable, Mapping
from contextlib import suppress
from dataclasses import fields, is_dataclass
from enum import Enum
from types import FunctionType
from typing import Any

from verify.errors import printable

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
    """A copy that can be hashed, of arrays, lists, sets, dictionaries and dataclasses at any depth.

    >>> frozen({"a": [float("nan")]}) == frozen({"a": [float("nan")]}), frozen((1, "a"))
    (True, (1, 'a'))
    """
    if type(value) in _PLAIN:
        return value
    if isinstance(value, float):
        return value if value == value else _NAN
    if isinstance(value, tuple):
        return tuple(map(frozen, value))
    if isinstance(value, list | bytearray | deque):
        return list, *map(frozen, value)
    if isinstance(value, set):
        return frozenset(value)
    if isinstance(value, Mapping):
        return dict, frozenset((key, frozen(item)) for key, item in value.items())
    if is_dataclass(value) and not isinstance(value, Hashable):
        return type(value).__qualname__, *(frozen(getattr(value, it.name, None)) for it in fields(value) if it.compare)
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
    """A value as a user would type it, on one line. This never raises.

    >>> import numpy as np
    >>> [spelled(value) for value in (re.I | re.M, int, {2, 1}, np.eye(2, dtype=int), np.float32(0.1))]
    ['RegexFlag.IGNORECASE | RegexFlag.MULTILINE', 'int', '{1, 2}', '[[1, 0], [0, 1]]', 'np.float32(0.1)']
    """
    try:
        return printable(_spelled(value))
    except Exception:
        return f"<{type(value).__name__}>"


def _spelled(value: Any) -> str:
    if isinstance(value, Enum) and value.name and all(map(str.isidentifier, names := value.name.split("|"))):
        return " | ".join(f"{type(value).__name__}.{name}" for name in names)
    if _is_array(value):  # its own text rounds, and leaves items out
        plain = value.tolist()
        if isinstance(plain, list) or (type(plain) in (bool, int, float, str) and str(plain) == str(value)):
            return _spelled(plain)
    if isinstance(value, str | bytes):
        return repr(value)
    if isinstance(value, set | frozenset) and value:
        return f"{{{', '.join(sorted(map(_spelled, value)))}}}"
    if isinstance(value, type | FunctionType):
        return value.__name__
    return _without_addresses(" ".join(repr(value).split()))
