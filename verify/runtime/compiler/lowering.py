"""From a kernel's source to LLVM, whose integers of every width hold a mask with no loop over words.

A *kernel* is a module of plain Python that runs as it is for small jobs, and compiled for large ones. This module walks
the syntax tree of each function, and writes one LLVM instruction or so for each node. With masks of 256 bits,
`count(a & ~b)` becomes a `xor`, an `and` and a `ctpop` on the type `i256`.

A kernel keeps to a small part of Python, and anything else is a TypeError. Its values are *numbers* of one word, which
truth values are too; *masks*, which never mix with numbers; *columns* of either, whose bounds it minds itself; and
*records* of columns and numbers. A variable keeps its kind, and `and` and `or` give a truth value. It may import
functions that keep to the same part, and pass a function as an argument: the callee is then compiled for that one.
A word has 64 bits or 128, and a mask no fewer.
numba could compile the same source, but takes several times longer at it than most searches last.
"""

import ast
import sys
from collections.abc import Callable, Sequence
from itertools import pairwise
from pathlib import Path
from types import FunctionType
from typing import Any, NamedTuple, TypeAlias

from llvmlite import ir


class Entries(NamedTuple):
    """The kind of a column: `bits` is 0 for masks."""

    bits: int


Record: TypeAlias = tuple[tuple[str, Any], ...]  # the name and the kind of each field, which takes one word
Kind: TypeAlias = str | Entries | Record | Callable[..., Any]  # each function is a kind, whose value says nothing
NUMBER, MASK = "number", "mask"
MOST_RESULTS = 8

_NATIVE = ir.IntType(64)  # what a caller from outside passes, whatever the word
_FEW_BLOCKS = 3  # those of a function with no branch
_BUILT_IN = ("min", "max", "count", "lowest", "highest", "scrambled")
_BITWISE = {ast.BitAnd: "and_", ast.BitOr: "or_", ast.BitXor: "xor", ast.Add: "add"}
_ARITHMETIC = _BITWISE | {ast.Sub: "sub", ast.Mult: "mul", ast.LShift: "shl", ast.RShift: "ashr"}
_COMPARISONS = {ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">="}


class Value(NamedTuple):
    kind: Kind
    code: Any


def origins(names: dict[str, Any]) -> list[tuple[bytes, dict[str, int]]]:
    """All that a module's machine code may depend on: its source and constants, and those behind its functions."""
    modules = [names]
    for module in modules:
        for value in module.values():
            ours = isinstance(value, FunctionType) and value.__module__.partition(".")[0] not in sys.stdlib_module_names
            if ours and not any(value.__globals__ is known for known in modules):
                modules.append(value.__globals__)
    return [
        (Path(module["__file__"]).read_bytes(), {name: n for name, n in module.items() if isinstance(n, int)})
        for module in modules
    ]


def _alignment(address: Any) -> int | None:
    """Wider integers lie in arrays that are aligned to 8 bytes only."""
    return 8 if getattr(address.type.pointee, "width", 0) > 64 else None


class Lowering:
    """An LLVM module with the functions that are asked for. Each writes its results to a last argument."""

    def __init__(self, width: int, word: int) -> None:
        self.module, self.mask, self.word = ir.Module(), ir.IntType(width), ir.IntType(word)
        self._trees: dict[str, ast.Module] = {}
        self._done: dict[tuple[FunctionType, tuple[Kind, ...]], tuple[Any, list[Kind]]] = {}

    def _source(self, plain: FunctionType) -> ast.FunctionDef:
        if (file := plain.__globals__["__file__"]) not in self._trees:
            self._trees[file] = ast.parse(Path(file).read_bytes())
        return next(n for n in self._trees[file].body if isinstance(n, ast.FunctionDef) and n.name == plain.__name__)

    def type_of(self, kind: Kind) -> Any:
        if isinstance(kind, Entries):
            return (ir.IntType(kind.bits) if kind.bits else self.mask).as_pointer()
        return self.mask if kind == MASK else self.word.as_pointer() if isinstance(kind, tuple) else self.word

    def function(self, plain: FunctionType, kinds: Sequence[Kind], public: bool = False) -> tuple[Any, list[Kind]]:
        """The function for arguments of these kinds, and the kinds of its results."""
        if (key := (plain, tuple(kinds))) not in self._done:
            name = plain.__name__
            types = [_NATIVE if public and kind == NUMBER else self.type_of(kind) for kind in kinds]
            signature = ir.FunctionType(ir.VoidType(), [*types, self.mask.as_pointer()])
            function = ir.Function(self.module, signature, name if public else self.module.get_unique_name(f"_{name}"))
            function.linkage = "" if public else "internal"
            function.attributes.add("nounwind")
            for argument, kind in zip(function.args, kinds, strict=False):
                if type(kind) is tuple:  # so that a record's field is read once, whatever is stored meanwhile
                    argument.add_attribute("noalias")
            self._done[key] = function, _Body(self, function, self._source(plain), plain.__globals__, kinds).results
        return self._done[key]


class _Body:
    def __init__(
        self, lowering: Lowering, function: Any, source: ast.FunctionDef, names: dict[str, Any], kinds: Sequence[Kind]
    ) -> None:
        self._lowering, self._function, self._name, self._globals = lowering, function, source.name, names
        self._word = lowering.word
        self._head, self._at = (ir.IRBuilder(function.append_basic_block()) for _ in range(2))
        self._variables: dict[str, Value] = {}
        self._loops: list[tuple[Any, Any]] = []  # where `continue` and `break` lead
        self.results: list[Kind] = []
        first = self._at.block
        for parameter, kind, argument in zip(source.args.args, kinds, function.args[:-1], strict=True):
            code = self._at.sext(argument, self._word) if kind == NUMBER else argument
            self._assign(ast.Name(parameter.arg), Value(kind, code))
        self._run(source.body)
        self._at.ret_void()
        self._head.branch(first)

    def _refusal(self, node: ast.AST) -> TypeError:
        return TypeError(f"{self._name}: a kernel cannot have {ast.unparse(node)}")

    def _blocks(self, count: int) -> list[Any]:
        return [self._function.append_basic_block() for _ in range(count)]

    def _jump(self, target: Any, then: Any = None) -> None:
        self._at.branch(target)
        self._at.position_at_end(then or self._blocks(1)[0])

    def _run(self, statements: list[ast.stmt]) -> None:
        for node in statements:
            match node:
                case ast.Expr(ast.Constant()):
                    pass
                case ast.Expr(call):
                    self._values(call)
                case ast.Assign([target], value):
                    targets = target.elts if isinstance(target, ast.Tuple) else [target]
                    for place, result in zip(targets, self._values(value), strict=True):
                        self._assign(place, result)
                case ast.AugAssign(target, op, value):
                    self._assign(target, self._value(ast.BinOp(target, op, value)))
                case ast.If(test, body, otherwise):
                    yes, no, end = self._blocks(3)
                    self._branch(test, yes, no)
                    self._run(body)
                    self._jump(end, no)
                    self._run(otherwise)
                    self._jump(end, end)
                case ast.While(test, body, []):
                    self._loop(test, body)
                case ast.For(ast.Name(name), ast.Call(ast.Name("range"), [stop]), body, []):
                    turn, last = f"turn{node.lineno}_", f"last{node.lineno}_"
                    self._assign(ast.Name(last), self._value(stop))
                    self._run(ast.parse(f"{turn} = 0").body)
                    step = ast.parse(f"{name}, {turn} = {turn}, {turn} + 1").body
                    self._loop(ast.parse(f"{turn} < {last}", mode="eval").body, step + body)
                case ast.Continue() | ast.Break():
                    self._jump(self._loops[-1][isinstance(node, ast.Break)])
                case ast.Return(value):
                    self._return(value or ast.Tuple([]))
                case _:
                    raise self._refusal(node)

    def _loop(self, test: ast.expr, body: list[ast.stmt]) -> None:
        top, inside, end = self._blocks(3)
        self._jump(top, top)
        self._branch(test, inside, end)
        self._loops.append((top, end))
        self._run(body)
        self._loops.pop()
        self._jump(top, end)

    def _return(self, node: ast.expr) -> None:
        values, at = self._values(node), self._at
        if self.results not in ([], kinds := [value.kind for value in values]) or len(kinds) > MOST_RESULTS:
            raise self._refusal(node)
        self.results = kinds
        for k, value in enumerate(values):
            at.store(
                at.zext(value.code, self._lowering.mask), at.gep(self._function.args[-1], [self._word(k)]), align=8
            )
        at.ret_void()
        at.position_at_end(self._blocks(1)[0])

    def _branch(self, test: ast.expr, yes: Any, no: Any) -> None:
        """Go one way or the other, and carry on writing at `yes`."""
        match test:
            case ast.BoolOp(op, [*firsts, last]):
                for part, onward in zip(firsts, self._blocks(len(firsts)), strict=True):
                    self._branch(part, *((onward, no) if isinstance(op, ast.And) else (yes, onward)))
                    self._at.position_at_end(onward)
                self._branch(last, yes, no)
            case ast.UnaryOp(ast.Not(), part):
                self._branch(part, no, yes)
            case ast.Call(ast.Name("bool"), [part]):
                self._branch(part, yes, no)
            case ast.Compare(left, [op], [right]) if type(op) in _COMPARISONS:
                kind, one, other = self._pair(left, right)
                compare = self._at.icmp_unsigned if kind == MASK else self._at.icmp_signed
                self._at.cbranch(compare(_COMPARISONS[type(op)], one, other), yes, no)
            case ast.Compare(left, [_, _, *_] as ops, rest):
                links = zip(ops, pairwise([left, *rest]), strict=True)
                self._branch(ast.BoolOp(ast.And(), [ast.Compare(a, [op], [b]) for op, (a, b) in links]), yes, no)
            case ast.Compare():
                raise self._refusal(test)
            case _:
                code = self._value(test).code
                self._at.cbranch(self._at.icmp_unsigned("!=", code, code.type(0)), yes, no)
        self._at.position_at_end(yes)

    def _assign(self, target: ast.expr, value: Value) -> None:
        if isinstance(target, ast.Name):
            if target.id not in self._variables:
                self._variables[target.id] = Value(value.kind, self._head.alloca(value.code.type))
            kind, address = self._variables[target.id]
        else:
            kind, address = self._cell(target)
        if kind != value.kind:
            raise self._refusal(target)
        code = value.code if isinstance(target, ast.Name) else self._at.trunc(value.code, address.type.pointee)
        self._at.store(code, address, align=_alignment(address))

    def _cell(self, node: ast.expr) -> Value:
        if isinstance(node, ast.Subscript):
            column, index = self._value(node.value), self._value(node.slice)
            if isinstance(column.kind, Entries) and index.kind == NUMBER:
                return Value(NUMBER if column.kind.bits else MASK, self._at.gep(column.code, [index.code]))
        raise self._refusal(node)

    def _pair(self, left: ast.expr, right: ast.expr) -> tuple[Kind, Any, Any]:
        one, other = self._value(left), self._value(right)
        if one.kind != other.kind or one.kind not in (NUMBER, MASK):
            raise self._refusal(ast.Tuple([left, right]))
        return one.kind, one.code, other.code

    def _values(self, node: ast.expr) -> list[Value]:
        at = self._at
        match node:
            case ast.Tuple(parts):
                return list(map(self._value, parts))
            case ast.IfExp(test, if_so, if_not):
                (yes, no, end), arms = self._blocks(3), []
                self._branch(test, yes, no)
                for arm, then in ((if_so, no), (if_not, end)):
                    arms.append((self._values(arm), at.block))
                    self._jump(end, then)
                merged = []
                for one, other in zip(arms[0][0], arms[1][0], strict=True):
                    if one.kind != other.kind:
                        raise self._refusal(node)
                    merged.append(Value(one.kind, phi := at.phi(one.code.type)))
                    phi.add_incoming(one.code, arms[0][1])
                    phi.add_incoming(other.code, arms[1][1])
                return merged
            case ast.BoolOp() | ast.Compare() | ast.UnaryOp(ast.Not()) | ast.Call(ast.Name("bool")):
                return self._values(ast.IfExp(node, ast.Constant(1), ast.Constant(0)))
            case ast.Call(ast.Name(name) as callee, arguments, []) if name not in _BUILT_IN:
                if not isinstance(plain := self._value(callee).kind, FunctionType):
                    raise self._refusal(node)
                given = list(map(self._value, arguments))
                function, kinds = self._lowering.function(plain, [value.kind for value in given])
                results = self._head.bitcast(
                    self._head.alloca(ir.ArrayType(self._lowering.mask, len(kinds))), function.args[-1].type
                )
                # Each caller that took in a large function that was passed to it would optimise it again.
                apart = ("noinline",) * (name in self._variables and len(function.blocks) > _FEW_BLOCKS)
                at.call(function, [*(value.code for value in given), results], attrs=apart)
                codes = (at.load(at.gep(results, [self._word(k)]), align=8) for k in range(len(kinds)))
                return [Value(k, at.trunc(c, self._lowering.type_of(k))) for k, c in zip(kinds, codes, strict=True)]
        return [self._plain(node)]

    def _value(self, node: ast.expr) -> Value:
        (value,) = self._values(node)
        return value

    def _plain(self, node: ast.expr) -> Value:
        at = self._at
        match node:
            case ast.Constant(int(number)):
                return Value(NUMBER, self._word(int(number)))
            case ast.Name(name) if name in self._variables:
                return Value(self._variables[name].kind, at.load(self._variables[name].code))
            case ast.Name(name) if isinstance(self._globals.get(name), int):
                return Value(NUMBER, self._word(int(self._globals[name])))
            case ast.Name(name) if isinstance(self._globals.get(name), FunctionType):
                return Value(self._globals[name], self._word(0))
            case ast.Attribute(holder, name):
                record: Any = self._value(holder)
                place = [field for field, _ in record.kind].index(name)
                kind, word = record.kind[place][1], at.load(at.gep(record.code, [self._word(place)]), align=8)
                return Value(kind, word if kind == NUMBER else at.inttoptr(word, self._lowering.type_of(kind)))
            case ast.Subscript():
                kind, address = self._cell(node)
                code = at.load(address, align=_alignment(address))
                return Value(kind, code if kind == MASK else at.sext(code, self._word))
            case ast.UnaryOp(ast.Invert() | ast.USub() as op, operand):
                kind, code = self._value(operand)
                return Value(kind, at.neg(code) if isinstance(op, ast.USub) else at.not_(code))
            case ast.BinOp(left, op, right):
                kind, one, other = self._pair(left, right)
                if instruction := (_BITWISE if kind == MASK else _ARITHMETIC).get(type(op)):
                    return Value(kind, getattr(at, instruction)(one, other))
            case ast.Call(ast.Name("min" | "max" as name), [left, right]):
                kind, one, other = self._pair(left, right)
                if kind == NUMBER:
                    return Value(kind, at.select(at.icmp_signed("<" if name == "min" else ">", one, other), one, other))
            case ast.Call(ast.Name("count" | "lowest" as name), [operand]):
                code = self._value(operand).code
                bits = at.ctpop(code) if name == "count" else at.cttz(code, ir.IntType(1)(0))
                return Value(NUMBER, at.trunc(bits, self._word))
            case ast.Call(ast.Name("highest"), [operand]):
                code = self._value(operand).code
                return Value(
                    NUMBER,
                    at.sub(self._word(code.type.width - 1), at.trunc(at.ctlz(code, ir.IntType(1)(0)), self._word)),
                )
            case ast.Call(ast.Name("scrambled"), [left, right]):
                state = _NATIVE(0)
                for mask in self._pair(left, right)[1:]:
                    for shift in range(0, mask.type.width, 64):
                        word = at.trunc(at.lshr(mask, mask.type(shift)), _NATIVE)
                        state = at.mul(at.xor(state, word), _NATIVE(0x9E3779B97F4A7C15))
                        state = at.xor(state, at.lshr(state, _NATIVE(32)))
                return Value(NUMBER, at.sext(state, self._word))
        raise self._refusal(node)
