"""The kinds of a kernel's values, and how Python hands them over: as one row of words."""

import ctypes
import struct
from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import numpy as np


class Entries(NamedTuple):
    """The kind of a column: `bits` is 0 for masks."""

    bits: int


class Array(NamedTuple):
    """The kind of a NumPy array. `letter` is "i", "u", "b" or "f", as in its dtype."""

    letter: str
    bits: int
    dimensions: int


Record: TypeAlias = tuple[tuple[str, Any], ...]  # the name and the kind of each field
Kind: TypeAlias = str | Entries | Array | Record | Callable[..., Any]  # a function is a kind, whose value says nothing
NUMBER, FLOAT, MASK = "number", "float", "mask"
MOST_RESULTS = 8

_ARRAYS = {
    (dtype, dimensions): Array(dtype.kind, 8 * dtype.itemsize, dimensions)
    for dtype in map(np.dtype, ["i1", "i2", "i4", "i8", "u1", "u2", "u4", "?", "f8"])
    for dimensions in (1, 2, 3, 4)
}


class Value(NamedTuple):
    kind: Kind
    code: Any


def kind_of(value: Any) -> Kind:
    if isinstance(value, int):
        return NUMBER
    if isinstance(value, np.ndarray):
        if (kind := _ARRAYS.get((value.dtype, value.ndim))) is None:
            raise TypeError(f"a kernel cannot have an array of {value.dtype} with {value.ndim} dimensions")
        return kind
    if isinstance(value, tuple):
        return tuple((name, kind_of(field)) for name, field in value._asdict().items())  # type: ignore[attr-defined]
    return FLOAT if isinstance(value, float) else getattr(value, "kind", NUMBER)


def words_in(kind: Any) -> int:
    """An array is its address and its shape, and a record is its fields in turn."""
    if isinstance(kind, Array):
        return 1 + kind.dimensions
    return sum(words_in(field) for _, field in kind) if type(kind) is tuple else 1


def _address(array: Any) -> int:
    try:
        return ctypes.addressof(ctypes.c_char.from_buffer(array))  # the quickest way, if it is neither empty nor frozen
    except (TypeError, ValueError):
        if not array.flags.c_contiguous:
            raise TypeError("a kernel's arrays must be contiguous") from None
        return int(array.ctypes.data)


def words_of(values: tuple[Any, ...]) -> list[int]:
    words: list[int] = []
    for value in values:
        if isinstance(value, int):
            words.append(value)
        elif isinstance(value, np.ndarray):
            words.append(_address(value))
            words += value.shape
        elif isinstance(value, tuple):
            words += words_of(value)
        elif isinstance(value, float):
            words += struct.unpack("q", struct.pack("d", value))
        else:
            words.append(int(value) if isinstance(value, np.generic) else value.address)
    return words
