"""The language of conjectures. Python's parser reads the text; only what is listed here passes, and nothing is run."""

import ast
import warnings
from collections.abc import Collection
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple

from verify.errors import InputError, quoted, suggestion
from verify.exact import rational
from verify.search.evaluation import MAX_TERMS, Evaluation, Node, number, summed, variables_in
from verify.search.intervals import MAX_BITS, Undefined, size_of

MAX_LENGTH, MAX_DEPTH = 4000, 150

_SPELLINGS = {"^": "**", "≤": "<=", "≥": ">=", "≠": "!=", "−": "-", "×": "*", "·": "*", "D∞": "Dinf", "\n": " "}
_OPERATORS = {ast.Add: "add", ast.Mult: "multiply", ast.Pow: "power", ast.Mod: "modulo"}
_RELATIONS = {ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=", ast.Eq: "==", ast.NotEq: "!="}
_CONSTANTS = {"e": Node("exp", (number(1),)), "pi": Node("pi")}
_UNARY = ("abs", "ceil", "exp", "factorial", "floor", "ln", "log10", "log2", "sqrt")
_FUNCTIONS = dict.fromkeys(_UNARY, (1, 1)) | {"log": (1, 2), "min": (2, 99), "max": (2, 99)}
_FUNCTIONS |= dict.fromkeys(("binomial", "comb", "gcd", "implies"), (2, 2)) | {"lambertw": (1, 2), "sum": (1, 4)}
_ALIASES = {"Sum": "sum", "LambertW": "lambertw", "W": "lambertw"}
_SUM_FORMS = "write a sum as sum(k**2 for k in range(1, n + 1)), with no step and no if, or as sum(k**2, k, 1, n)"
_LOGICAL = ("<", "<=", "==", "!=", "and", "or", "not", "flag", "undefined")


def is_statement(node: Node) -> bool:
    return node.op in _LOGICAL


def statement(text: str, names: Collection[str], flags: Collection[str] = ()) -> Node:
    """Something true or false of the numbers `names` and the conditions `flags`.

    >>> statement("x^2 >= 0", ["x"]).op
    '<='
    """
    if not is_statement(node := _parsed(text, names, flags)):
        raise InputError("this is a number, not a statement; compare it with something, or ask for its maximum")
    return node


def quantity(text: str, names: Collection[str], flags: Collection[str] = ()) -> Node:
    if is_statement(node := _parsed(text, names, flags)):
        raise InputError("this is a statement, and only a number has a maximum")
    return node


def _parsed(text: str, names: Collection[str], flags: Collection[str]) -> Node:
    if not isinstance(text, str):
        raise InputError(f"expected an expression as text, not {quoted(text)}")
    if len(text) > MAX_LENGTH:
        raise InputError(f"an expression may have {MAX_LENGTH:,} characters at most")
    for spelling, meant in (_SPELLINGS | ({"γ": "gamma"} if "γ" not in names else {})).items():
        text = text.replace(spelling, meant)
    if "#" in text or not (text := text.strip()):
        raise InputError("it cannot hold a #" if text else "it is empty")
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(text, mode="eval")
    except SyntaxError as error:
        hint = "; write == for equality" if " = " in text else "; write products with *" * ("decimal" in error.msg)
        hint = hint or "; % is the remainder here, so write 5% as 0.05" * ("%" in text)
        raise InputError(f"column {error.offset or len(text)}: cannot be read{hint}") from None
    except (RecursionError, MemoryError, ValueError):
        raise InputError("it cannot be read, or is nested too deeply") from None
    return _Reader(text, names, flags).read(tree.body, 0)


class _Reader:
    def __init__(self, text: str, names: Collection[str], flags: Collection[str]) -> None:
        self._text, self._names, self._flags = text, names, flags
        self._indices: list[str] = []  # of the sums that enclose the place being read
        self._constants = Evaluation({})

    def _source(self, tree: ast.expr) -> str:
        return ast.get_source_segment(self._text, tree) or ""

    def read(self, tree: ast.expr, depth: int, logical: bool | None = None) -> Node:
        if depth > MAX_DEPTH:
            raise InputError(f"it is nested more than {MAX_DEPTH} deep")
        node = self._node(tree, depth + 1)
        if logical is not None and is_statement(node) != logical:
            wanted = "a statement" if logical else "a number"
            raise InputError(f"{quoted(self._source(tree))} stands where {wanted} is needed")
        return node if is_statement(node) or variables_in(node) else self._folded(node, tree)

    def _folded(self, node: Node, tree: ast.expr) -> Node:
        try:
            low, high = self._constants.value(node)
        except Undefined:
            raise InputError(f"{quoted(self._source(tree))} is undefined") from None
        if self._constants.terms > MAX_TERMS:
            raise InputError(f"{quoted(self._source(tree))} has too many terms")
        if low == high and isinstance(low, float):
            raise InputError(f"{quoted(self._source(tree))} divides by zero")
        if max(size_of(low), size_of(high)) >= MAX_BITS:
            raise InputError(f"{quoted(self._source(tree))} has too many digits")
        return number(Fraction(low)) if low == high else node

    def _node(self, tree: ast.expr, depth: int) -> Node:
        match tree:
            case ast.Constant(literal) if type(literal) in (int, float):
                return number(rational(self._source(tree).replace("_", "")))
            case ast.Name(name):
                return self._name(name)
            case ast.UnaryOp(ast.Not(), operand):
                return Node("not", (self.read(operand, depth, True),))
            case ast.UnaryOp(ast.USub() | ast.UAdd() as sign, operand):
                value = self.read(operand, depth, False)
                return Node("negate", (value,)) if isinstance(sign, ast.USub) else value
            case ast.BoolOp(op, values):
                return Node(type(op).__name__.lower(), tuple(self.read(value, depth, True) for value in values))
            case ast.BinOp(left, op, right) if isinstance(op, (*_OPERATORS, ast.Sub, ast.Div, ast.FloorDiv)):
                return _operation(op, self.read(left, depth, False), self.read(right, depth, False))
            case ast.Compare(left, ops, rest) if all(type(op) in _RELATIONS for op in ops):
                sides = pairwise(self.read(side, depth, False) for side in (left, *rest))
                links = tuple(compared(a, _RELATIONS[type(op)], b) for op, (a, b) in zip(ops, sides, strict=True))
                return links[0] if len(links) == 1 else Node("and", links)
            case ast.Call(ast.Name(name), arguments, []):
                return self._call(_ALIASES.get(name, name), arguments, depth)
        raise InputError(f"{quoted(self._source(tree))} is not part of the language")

    def _name(self, name: str) -> Node:
        if name in self._indices:
            return Node("index", leaf=(name, self._indices.count(name)))
        if name in self._names or name in self._flags:
            return Node("name" if name in self._names else "flag", leaf=name)
        if name in _CONSTANTS:
            return _CONSTANTS[name]
        known = list(dict.fromkeys([*self._names, *self._flags, *self._indices, *_CONSTANTS]))
        raise InputError(f"unknown name {quoted(name)}{suggestion(name, known)}; the names are {', '.join(known)}")

    def _call(self, name: str, arguments: list[ast.expr], depth: int) -> Node:
        if name not in _FUNCTIONS:
            known = ", ".join(sorted(_FUNCTIONS))
            raise InputError(f"unknown function {quoted(name)}{suggestion(name, _FUNCTIONS)}; there are {known}")
        if name == "sum":
            return self._sum(*_loops(arguments), depth)
        least, most = _FUNCTIONS[name]
        if not least <= len(arguments) <= most:
            raise InputError(f"{name} takes {least if least == most else f'{least} to {most}'}, not {len(arguments)}")
        first, *rest = (self.read(argument, depth, name == "implies") for argument in arguments)
        if name == "implies":
            return implied(first, rest[0])
        if name == "lambertw":
            if rest not in ([], [number(0)], [number(-1)]):
                raise InputError("the real branches of lambertw are 0 and -1")
            return Node("lower_lambertw" if rest == [number(-1)] else name, (first,))
        if name == "sqrt":
            return Node("power", (first, number(Fraction(1, 2))))
        if name in ("log2", "log10") or (name == "log" and rest):
            return Node("log_base", (first, rest[0] if rest else number(int(name[3:]))))
        return Node("log" if name == "ln" else name, (first, *rest))

    def _sum(self, term: ast.expr, loops: list["_Loop"], depth: int) -> Node:
        if not loops:
            return self.read(term, depth, False)
        name, start, end, inclusive = loops[0]
        first, last = number(0) if start is None else self.read(start, depth, False), self.read(end, depth, False)
        self._indices.append(name)
        index, inner = self._name(name), self._sum(term, loops[1:], depth + 1)
        self._indices.pop()
        return summed(inner, index, first, last if inclusive else Node("add", (last, number(-1))))


class _Loop(NamedTuple):
    name: str
    start: ast.expr | None
    end: ast.expr
    inclusive: bool


def _loops(arguments: list[ast.expr]) -> tuple[ast.expr, list[_Loop]]:
    """The term of a sum, and its indices from the outermost in."""
    match arguments:
        case [term, ast.Name(name), start, end] | [term, ast.Tuple([ast.Name(name), start, end])]:
            return term, [_Loop(name, start, end, True)]
        case [ast.GeneratorExp(term, clauses) | ast.ListComp(term, clauses)]:
            return term, [_range_loop(clause) for clause in clauses]
    raise InputError(_SUM_FORMS)


def _range_loop(clause: ast.comprehension) -> _Loop:
    match clause:
        case ast.comprehension(ast.Name(name), ast.Call(ast.Name("range"), [*start, end], []), [], 0) if len(start) < 2:
            return _Loop(name, start[0] if start else None, end, False)
    raise InputError(_SUM_FORMS)


def _operation(op: ast.operator, left: Node, right: Node) -> Node:
    if isinstance(op, ast.Sub):
        return Node("add", (left, Node("negate", (right,))))
    if isinstance(op, ast.Div | ast.FloorDiv):
        ratio = Node("multiply", (left, Node("reciprocal", (right,))))
        return ratio if isinstance(op, ast.Div) else Node("floor", (ratio,))
    return Node(_OPERATORS[type(op)], (left, right))


def compared(left: Node, relation: str, right: Node) -> Node:
    return Node(relation.replace(">", "<"), (right, left) if ">" in relation else (left, right))


def implied(hypothesis: Node | None, conclusion: Node) -> Node:
    return conclusion if hypothesis is None else Node("or", (Node("not", (hypothesis,)), conclusion))
