"""From a kernel's source to LLVM, whose integers of every width hold a mask with no loop over words.

A *kernel* is a module of plain Python that runs as it is for small jobs, and compiled for large ones. This module walks
the syntax tree of each function, and writes one LLVM instruction or so for each node. With masks of 256 bits,
`count(a & ~b)` becomes a `xor`, an `and` and a `ctpop` on the type `i256`.

A kernel keeps to a small part of Python, and anything else is a TypeError. Its values are:

- *numbers* of one word, which truth values are too. A word has 64 bits or 128. `//` and `%` need 64;
- *floats*, with `/`, `**`, and `exp`, `log`, `sqrt` and `inf` from `math`. A number that meets a float becomes one;
- *masks*, which are no narrower than a word, and never mix with numbers;
- *columns* of numbers or masks, and contiguous NumPy *arrays*, with `len`, `shape[k]`, `a[i, j]` and `for x in a`;
- *records*, which are named tuples of all these but masks.

A variable keeps its kind, and `and` and `or` give a truth value. A kernel allocates nothing, and does not recurse. It
may import functions that keep to the same part, and pass a function as an argument: the callee is then compiled for
that one. Nothing is checked while it runs. So it must itself keep indices from 0 to the length (or write a constant
such as -1), divisors from 0, and shifts and results within a word.
"""

import ast
import math
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from types import FunctionType
from typing import Any

from llvmlite import ir

from verify.runtime.compiler.arithmetic import BUILT_IN, COMPARISONS, DOUBLE, Arithmetic
from verify.runtime.compiler.kinds import FLOAT, MASK, MOST_RESULTS, NUMBER, Array, Entries, Kind, Value, words_in

_NATIVE = ir.IntType(64)
_FEW_BLOCKS = 3  # those of a function with no branch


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
        if isinstance(kind, Array):
            entry = DOUBLE if kind.letter == "f" else ir.IntType(kind.bits)
            return ir.LiteralStructType([entry.as_pointer(), *[self.word] * kind.dimensions])
        if isinstance(kind, tuple):
            return self.word.as_pointer()
        return self.mask if kind == MASK else DOUBLE if kind == FLOAT else self.word

    def unpacked(self, at: Any, words: Any, before: Sequence[Kind], kind: Kind) -> Any:
        """The value that follows those of some other kinds in a row of words."""
        address, wanted = at.gep(words, [self.word(sum(map(words_in, before)))]), self.type_of(kind)
        if type(kind) is tuple:
            return address
        first, *shape = (at.load(at.gep(address, [self.word(k)]), align=8) for k in range(words_in(kind)))
        if isinstance(kind, Array):
            array = wanted(ir.Undefined)
            for k, part in enumerate([at.inttoptr(first, wanted.elements[0]), *shape]):
                array = at.insert_value(array, part, k)
            return array
        if kind == FLOAT:
            return at.bitcast(at.trunc(first, _NATIVE), DOUBLE)
        return first if kind == NUMBER else at.inttoptr(first, wanted)

    def export(self, plain: FunctionType, kinds: Sequence[Kind]) -> None:
        """Let Python call it, with a row of words and room for the results.

        The call returns a bit for each result, which is set for a float, below a leading 1.
        """
        function, results = self.function(plain, kinds)
        signature = ir.FunctionType(_NATIVE, [self.word.as_pointer(), self.mask.as_pointer()])
        entry = ir.Function(self.module, signature, f"kernel_{plain.__name__}")
        at, (words, room) = ir.IRBuilder(entry.append_basic_block()), entry.args
        arguments = [self.unpacked(at, words, kinds[:k], kind) for k, kind in enumerate(kinds)]
        at.call(function, [*arguments, room], attrs=("noinline",))
        at.ret(_NATIVE(sum((kind == FLOAT) << k for k, kind in enumerate(results)) | 1 << len(results)))

    def function(self, plain: FunctionType, kinds: Sequence[Kind]) -> tuple[Any, list[Kind]]:
        """The function for arguments of these kinds, and the kinds of its results."""
        if (key := (plain, tuple(kinds))) not in self._done:
            signature = ir.FunctionType(ir.VoidType(), [*map(self.type_of, kinds), self.mask.as_pointer()])
            function = ir.Function(self.module, signature, self.module.get_unique_name(f"_{plain.__name__}"))
            function.linkage = "internal"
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
        self._arithmetic = Arithmetic(self._at, self._word)
        self._variables: dict[str, Value] = {}
        self._loops: list[tuple[Any, Any]] = []  # where `continue` and `break` lead
        self.results: list[Kind] = []
        first = self._at.block
        for parameter, kind, argument in zip(source.args.args, kinds, function.args[:-1], strict=True):
            self._assign(ast.Name(parameter.arg), Value(kind, argument))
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
                case ast.Expr(ast.Constant()) | ast.Pass():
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
                case ast.For(ast.Name(name), ast.Call(ast.Name("range"), limits, []), body, []):
                    self._count(name, f"{node.lineno}_", limits, body)
                case ast.For(ast.Name(name), array, body, []):
                    self._assign(ast.Name(held := f"array{node.lineno}_"), self._value(array))
                    step = ast.parse(f"{name} = {held}[{held}index]").body
                    self._count(f"{held}index", held, [_expression(f"len({held})")], step + body)
                case ast.Continue() | ast.Break():
                    self._jump(self._loops[-1][isinstance(node, ast.Break)])
                case ast.Return(value):
                    self._return(value or ast.Tuple([]))
                case _:
                    raise self._refusal(node)

    def _count(self, name: str, tag: str, limits: list[ast.expr], body: list[ast.stmt]) -> None:
        """A loop over a range, whose own variables end in the tag."""
        turn, last, step = (f"{word}{tag}" for word in ("turn", "last", "step"))
        given = [ast.Constant(0)] * (len(limits) == 1) + limits + [ast.Constant(1)] * (len(limits) < 3)
        for variable, limit in zip((turn, last, step), given, strict=True):
            self._assign(ast.Name(variable), self._number(limit))
        test = f"{turn} < {last}" + f" if {step} > 0 else {turn} > {last}" * (len(limits) == 3)
        self._loop(_expression(test), ast.parse(f"{name}, {turn} = {turn}, {turn} + {step}").body + body)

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
        for k, (kind, code) in enumerate(values):
            if kind not in (NUMBER, FLOAT, MASK):
                raise self._refusal(node)
            bits = at.zext(at.bitcast(code, _NATIVE) if kind == FLOAT else code, self._lowering.mask)
            at.store(bits, at.gep(self._function.args[-1], [self._word(k)]), align=8)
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
            case ast.Compare(left, [op], [right]) if type(op) in COMPARISONS:
                self._compare(test, COMPARISONS[type(op)], self._value(left), self._value(right), yes, no)
            case ast.Compare(left, [_, _, *_] as ops, rest):
                links = zip(ops, pairwise([left, *rest]), strict=True)
                self._branch(ast.BoolOp(ast.And(), [ast.Compare(a, [op], [b]) for op, (a, b) in links]), yes, no)
            case ast.Compare():
                raise self._refusal(test)
            case _:
                value = self._value(test)
                zero = Value(MASK, value.code.type(0)) if value.kind == MASK else Value(NUMBER, self._word(0))
                self._compare(test, "!=", value, zero, yes, no)
        self._at.position_at_end(yes)

    def _compare(self, test: ast.expr, sign: str, one: Value, other: Value, yes: Any, no: Any) -> None:
        if (truth := self._arithmetic.compare(sign, one, other)) is None:
            raise self._refusal(test)
        self._at.cbranch(truth, yes, no)

    def _assign(self, target: ast.expr, value: Value) -> None:
        if isinstance(target, ast.Name):
            if target.id not in self._variables:
                self._variables[target.id] = Value(value.kind, self._head.alloca(value.code.type))
            (kind, address), letter = self._variables[target.id], ""
        else:
            kind, address, letter = self._cell(target)
        given, code = self._arithmetic.as_float(value) if kind == FLOAT else value
        if kind != given:
            raise self._refusal(target)
        if letter == "b":
            code = self._at.zext(self._at.icmp_unsigned("!=", code, self._word(0)), self._word)
        code = self._at.trunc(code, address.type.pointee) if kind == NUMBER else code
        self._at.store(code, address, align=_alignment(address))

    def _cell(self, node: ast.expr) -> tuple[Kind, Any, str]:
        """The kind and the address of an entry, and the letter of its dtype."""
        at = self._at
        if isinstance(node, ast.Subscript):
            kind, holder = self._value(node.value)
            indices = node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
            if isinstance(kind, Entries) and len(indices) == 1:
                return NUMBER if kind.bits else MASK, at.gep(holder, [self._number(indices[0]).code]), "i"
            if isinstance(kind, Array) and len(indices) == kind.dimensions:
                place = self._word(0)
                for k, index in enumerate(indices, 1):
                    size, code = at.extract_value(holder, k), self._number(index).code
                    from_end = isinstance(index, ast.UnaryOp) and isinstance(index.operand, ast.Constant)
                    place = at.add(at.mul(place, size), at.add(size, code) if from_end else code)
                return (
                    FLOAT if kind.letter == "f" else NUMBER,
                    at.gep(at.extract_value(holder, 0), [place]),
                    kind.letter,
                )
        raise self._refusal(node)

    def _number(self, node: ast.expr) -> Value:
        if (value := self._value(node)).kind != NUMBER:
            raise self._refusal(node)
        return value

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
            case ast.Call(ast.Name(name) as callee, arguments, []) if name not in (*BUILT_IN, "len"):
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
                return list(map(self._result, kinds, codes))
        if (value := self._plain(node)) is None:
            raise self._refusal(node)
        return [value]

    def _value(self, node: ast.expr) -> Value:
        (value,) = self._values(node)
        return value

    def _result(self, kind: Kind, bits: Any) -> Value:
        if kind == FLOAT:
            return Value(kind, self._at.bitcast(self._at.trunc(bits, _NATIVE), DOUBLE))
        return Value(kind, self._at.trunc(bits, self._lowering.type_of(kind)))

    def _constant(self, value: Any) -> Value | None:
        if isinstance(value, FunctionType):
            return Value(value, self._word(0))
        if isinstance(value, float):
            return Value(FLOAT, DOUBLE(value))
        return Value(NUMBER, self._word(int(value))) if isinstance(value, int) else None

    def _size(self, array: ast.expr, axis: int) -> Value | None:
        kind, code = self._value(array)
        has_it = isinstance(kind, Array) and axis < kind.dimensions
        return Value(NUMBER, self._at.extract_value(code, 1 + axis)) if has_it else None

    def _plain(self, node: ast.expr) -> Value | None:
        at = self._at
        match node:
            case ast.Constant(value):
                return self._constant(value)
            case ast.Name(name) if name in self._variables:
                return Value(self._variables[name].kind, at.load(self._variables[name].code))
            case ast.Name(name):
                return self._constant(self._globals.get(name))
            case ast.Attribute(ast.Name("math"), name):
                return self._constant(getattr(math, name))
            case ast.Attribute(holder, name) if type((record := self._value(holder)).kind) is tuple:
                fields: Any = record.kind
                place, kinds = [field for field, _ in fields].index(name), [kind for _, kind in fields]
                return Value(kinds[place], self._lowering.unpacked(at, record.code, kinds[:place], kinds[place]))
            case ast.Call(ast.Name("len"), [array]):
                return self._size(array, 0)
            case ast.Subscript(ast.Attribute(array, "shape"), ast.Constant(int(axis))):
                return self._size(array, axis)
            case ast.Subscript():
                kind, address, letter = self._cell(node)
                code = at.load(address, align=_alignment(address))
                return Value(
                    kind, (at.sext if letter == "i" else at.zext)(code, self._word) if kind == NUMBER else code
                )
            case ast.UnaryOp(ast.Invert() | ast.USub() as op, operand):
                return self._arithmetic.unary(op, self._value(operand))
            case ast.BinOp(left, op, right):
                return self._arithmetic.binary(op, self._value(left), self._value(right))
            case ast.Call(callee, arguments, []):
                return self._arithmetic.call(ast.unparse(callee), list(map(self._value, arguments)))
        return None


def _expression(text: str) -> ast.expr:
    return ast.parse(text, mode="eval").body
