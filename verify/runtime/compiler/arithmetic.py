"""Operators and built-in functions as LLVM instructions. Each method gives None for kinds that it does not take."""

import ast
from functools import partial, reduce
from typing import Any

from llvmlite import ir

from verify.runtime.compiler.kinds import FLOAT, MASK, NUMBER, Value

DOUBLE = ir.DoubleType()
BUILT_IN = ("min", "max", "abs", "int", "float", "count", "lowest", "highest", "scrambled")
COMPARISONS = {ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">="}

_HASH = ir.IntType(64)
_BITWISE = {ast.BitAnd: "and_", ast.BitOr: "or_", ast.BitXor: "xor", ast.Add: "add"}
_INSTRUCTIONS: dict[Any, dict[Any, str]] = {
    MASK: _BITWISE,
    NUMBER: _BITWISE | {ast.Sub: "sub", ast.Mult: "mul", ast.LShift: "shl", ast.RShift: "ashr"},
    FLOAT: {ast.Add: "fadd", ast.Sub: "fsub", ast.Mult: "fmul", ast.Div: "fdiv"},
}


class Arithmetic:
    def __init__(self, at: Any, word: Any) -> None:
        self._at, self._word = at, word

    def as_float(self, value: Value) -> Value:
        return Value(FLOAT, self._at.sitofp(value.code, DOUBLE)) if value.kind == NUMBER else value

    def _alike(self, one: Value, other: Value, floats: bool = False) -> tuple[Any, Any, Any]:
        """Their common kind, or None, and their codes. A number that meets a float becomes one."""
        if floats or FLOAT in (one.kind, other.kind):
            one, other = self.as_float(one), self.as_float(other)
        return one.kind if one.kind == other.kind and one.kind in _INSTRUCTIONS else None, one.code, other.code

    def compare(self, sign: str, left: Value, right: Value) -> Any:
        (kind, one, other), at = self._alike(left, right), self._at
        of_floats = at.fcmp_unordered if sign == "!=" else at.fcmp_ordered
        return kind and {MASK: at.icmp_unsigned, NUMBER: at.icmp_signed, FLOAT: of_floats}[kind](sign, one, other)

    def unary(self, op: ast.unaryop, value: Value) -> Value | None:
        if value.kind == FLOAT:
            return Value(FLOAT, self._at.fneg(value.code)) if isinstance(op, ast.USub) else None
        if value.kind not in (NUMBER, MASK):
            return None
        return Value(value.kind, self._at.neg(value.code) if isinstance(op, ast.USub) else self._at.not_(value.code))

    def binary(self, op: ast.operator, left: Value, right: Value) -> Value | None:
        kind, one, other = self._alike(left, right, floats=isinstance(op, ast.Div))
        if instruction := _INSTRUCTIONS.get(kind, {}).get(type(op)):
            return Value(kind, getattr(self._at, instruction)(one, other))
        if kind == FLOAT and isinstance(op, ast.Pow):
            return self._intrinsic("pow", one, other)
        if kind == NUMBER and isinstance(op, ast.FloorDiv | ast.Mod) and self._word.width == 64:
            return Value(NUMBER, self._divided(one, other)[isinstance(op, ast.Mod)])
        return None

    def _divided(self, one: Any, other: Any) -> tuple[Any, Any]:
        """The processor rounds towards 0, and Python downwards."""
        at, zero = self._at, self._word(0)
        quotient, rest = at.sdiv(one, other), at.srem(one, other)
        is_high = at.and_(at.icmp_signed("!=", rest, zero), at.icmp_signed("<", at.xor(rest, other), zero))
        return at.sub(quotient, at.zext(is_high, self._word)), at.add(rest, at.select(is_high, other, zero))

    def _intrinsic(self, name: str, *codes: Any) -> Value:
        signature = ir.FunctionType(DOUBLE, [DOUBLE] * len(codes))
        function = self._at.module.declare_intrinsic(f"llvm.{name}", [DOUBLE], signature)
        return Value(FLOAT, self._at.call(function, codes))

    def call(self, name: str, values: list[Value]) -> Value | None:
        at, word = self._at, self._word
        if not all(value.kind in _INSTRUCTIONS for value in values):
            return None
        match name, values:
            case "min" | "max", [_, _, *_] if all(value.kind != MASK for value in values):
                return reduce(partial(self._extreme, "<" if name == "min" else ">"), values)
            case "abs", [Value(kind, _) as value] if kind != MASK:
                return self._extreme(">", value, Value(kind, (at.fneg if kind == FLOAT else at.neg)(value.code)))
            case "int", [Value(kind, code)] if kind != MASK and word.width == 64:
                return Value(NUMBER, at.fptosi(code, word) if kind == FLOAT else code)
            case "float", [value] if value.kind != MASK:
                return self.as_float(value)
            case "math.exp" | "math.log" | "math.sqrt", [value] if value.kind != MASK:
                return self._intrinsic(name.removeprefix("math."), self.as_float(value).code)
            case "count" | "lowest", [Value(kind, code)] if kind != FLOAT:
                bits = at.ctpop(code) if name == "count" else at.cttz(code, ir.IntType(1)(0))
                return Value(NUMBER, at.trunc(bits, word))
            case "highest", [Value(kind, code)] if kind != FLOAT:
                return Value(NUMBER, at.sub(word(code.type.width - 1), at.trunc(at.ctlz(code, ir.IntType(1)(0)), word)))
            case "scrambled", [one, other] if one.kind == other.kind != FLOAT:
                return Value(NUMBER, at.sext(self._scrambled(one.code, other.code), word))
        return None

    def _extreme(self, sign: str, left: Value, right: Value) -> Value:
        kind, one, other = self._alike(left, right)
        return Value(kind, self._at.select(self.compare(sign, Value(kind, other), Value(kind, one)), other, one))

    def _scrambled(self, *masks: Any) -> Any:
        at, state = self._at, _HASH(0)
        for mask in masks:
            for shift in range(0, mask.type.width, 64):
                word = at.trunc(at.lshr(mask, mask.type(shift)), _HASH)
                state = at.mul(at.xor(state, word), _HASH(0x9E3779B97F4A7C15))
                state = at.xor(state, at.lshr(state, _HASH(32)))
        return state
