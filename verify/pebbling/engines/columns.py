"""Masks of any fixed width as a numba type, and arrays of them.

LLVM has integers of every width. With these, one kernel runs on Python's integers and lists as it is written,
and compiled on registers, with no loop over words and no limit at 64 nodes. A column is a bare pointer there,
which also spares numba its reference counts; the kernel keeps within the bounds itself.
"""

import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import NativeValue, intrinsic, lower_cast, models, overload, register_model, typeof_impl, unbox
from numpy.typing import NDArray

from verify.pebbling.engines import bits

_WORD = ir.IntType(64)


class Column:
    """An array of integers of `width` bits: masks if `masks` is set, else signed numbers."""

    def __init__(self, width: int, masks: bool, values: "Sequence[int] | Column", size: int) -> None:
        self.masks = masks
        self.array: NDArray[Any] = np.zeros(size, f"V{width // 8}" if masks else f"i{width // 8}")
        if isinstance(values, Column):
            self.array[: len(values.array)] = values.array
        elif masks:
            data = b"".join(value.to_bytes(width // 8, "little") for value in values)
            self.array[: len(values)] = np.frombuffer(data, self.array.dtype)
        else:
            self.array[: len(values)] = values
        self.address = self.array.ctypes.data
        self.numba_type = _pointer(width, masks)

    def __getitem__(self, index: int) -> int:
        return int.from_bytes(self.array[index].tobytes(), "little") if self.masks else int(self.array[index])

    def __setitem__(self, index: int, number: int) -> None:
        self.array[index] = number


class _Mask(types.Type):
    def __init__(self, width: int) -> None:
        self.width = width
        super().__init__(f"mask{width}")

    def unify(self, context: Any, other: Any) -> Any:
        return self if isinstance(other, types.Integer) else None  # so that a variable may start as 0


class _Pointer(types.CPointer):
    pass


def _pointer(width: int, masks: bool) -> Any:
    return _Pointer(_Mask(width) if masks else types.Integer.from_bitwidth(width))


class _MaskModel(models.PrimitiveModel):
    def __init__(self, manager: Any, mask: _Mask) -> None:
        super().__init__(manager, mask, ir.IntType(mask.width))


def _unbox(pointer: Any, column: Any, c: Any) -> Any:
    address = c.pyapi.object_getattr_string(column, "address")
    value = c.builder.bitcast(c.pyapi.long_as_voidptr(address), c.context.get_value_type(pointer))
    c.pyapi.decref(address)
    return NativeValue(value)


def _resized(builder: Any, value: Any, to: Any) -> Any:
    return builder.trunc(value, to) if value.type.width > to.width else builder.zext(value, to)


def _scrambled(builder: Any, *masks: Any) -> Any:
    state = _WORD(0)
    for mask in masks:
        for shift in range(0, mask.type.width, 64):
            word = _resized(builder, builder.lshr(mask, mask.type(shift)), _WORD)
            state = builder.mul(builder.xor(state, word), _WORD(0x9E3779B97F4A7C15))
            state = builder.xor(state, builder.lshr(state, _WORD(32)))
    return state


def _teach(function: Callable[..., Any], arity: int, result: Any, emit: Callable[..., Any]) -> None:
    """Compile `function` on masks as `emit` says. With no `result` type, it gives a mask."""

    def typer(context: Any, masks: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return emit(builder, *(builder.extract_value(arguments[0], k) for k in range(arity)))

        return (result or masks[0])(masks), build

    native = intrinsic(typer)

    def unary(mask: Any) -> Any:
        return (lambda mask: native((mask,))) if isinstance(mask, _Mask) else None

    def binary(one: Any, other: Any) -> Any:
        return (lambda one, other: native((one, other))) if isinstance(one, _Mask) and one == other else None

    overload(function, strict=False)(unary if arity == 1 else binary)


register_model(_Mask)(_MaskModel)
register_model(_Pointer)(models.PointerModel)
typeof_impl.register(Column)(lambda column, context: column.numba_type)
unbox(_Pointer)(_unbox)
lower_cast(types.Integer, _Mask)(
    lambda context, builder, _, mask, value: _resized(builder, value, ir.IntType(mask.width))
)
for _functions, _name in (
    ((operator.and_, operator.iand), "and_"),
    ((operator.or_, operator.ior), "or_"),
    ((operator.xor, operator.ixor), "xor"),
    ((operator.add,), "add"),
):
    for _function in _functions:
        _teach(_function, 2, None, getattr(ir.IRBuilder, _name))
_teach(operator.invert, 1, None, ir.IRBuilder.not_)
_teach(operator.neg, 1, None, ir.IRBuilder.neg)
_teach(operator.eq, 2, types.boolean, lambda builder, one, other: builder.icmp_unsigned("==", one, other))
_teach(operator.gt, 2, types.boolean, lambda builder, one, other: builder.icmp_unsigned(">", one, other))
_teach(operator.not_, 1, types.boolean, lambda builder, mask: builder.icmp_unsigned("==", mask, mask.type(0)))
_teach(bool, 1, types.boolean, lambda builder, mask: builder.icmp_unsigned("!=", mask, mask.type(0)))
_teach(bits.count, 1, types.int64, lambda builder, mask: _resized(builder, builder.ctpop(mask), _WORD))
_teach(
    bits.lowest, 1, types.int64, lambda builder, mask: _resized(builder, builder.cttz(mask, ir.IntType(1)(0)), _WORD)
)
_teach(bits.scrambled, 2, types.int64, _scrambled)
