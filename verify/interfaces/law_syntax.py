"""The language of laws. Python's parser reads the text; only what is listed here passes, and nothing is run.

Letters have fixed meanings: s, t and u are states, i, j and k are different variables, and a, b and c are values.
Each value belongs to one variable, which is worked out from where it stands.

>>> formula = parse("exists(a, set(s, i, a) == s)")
>>> formula.root.op, formula.free, formula.owners
('exists', ('s', 'i'), (('a', 'i'),))
"""

import ast
import warnings
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from verify.errors import InputError, quoted

STATES, VARIABLES, VALUES = ("s", "t", "u"), ("i", "j", "k"), ("a", "b", "c")
LETTERS = STATES + VARIABLES + VALUES
MAX_LENGTH, MAX_DEPTH = 2000, 50

_STATE, _VARIABLE, _VALUE, _STATEMENT = "a state", "a variable", "a value", "a statement"
_KINDS = dict.fromkeys(STATES, _STATE) | dict.fromkeys(VARIABLES, _VARIABLE) | dict.fromkeys(VALUES, _VALUE)
_KINDS |= {"get": _VALUE, "set": _STATE}
_FUNCTIONS = {"get": (_STATE, _VARIABLE), "set": (_STATE, _VARIABLE, _VALUE), "implies": (_STATEMENT, _STATEMENT)}
_USES = {
    "get": "get(s, i)",
    "set": "set(s, i, a)",
    "implies": "implies(STATEMENT, STATEMENT)",
    "exists": "exists(a, STATEMENT)",
    "forall": "forall(a, STATEMENT)",
}


class Node(NamedTuple):
    """`op` is a letter, "get", "set", "==", "not", "and" or "or"; or "exists" or "forall", of a letter and a body."""

    op: str
    parts: tuple["Node", ...] = ()

    @property
    def kind(self) -> str:
        return _KINDS.get(self.op, _STATEMENT)

    @property
    def is_state(self) -> bool:
        return self.kind == _STATE

    def walk(self) -> Iterator["Node"]:
        yield self
        for part in self.parts:
            yield from part.walk()

    def text(self) -> str:
        """A state or a value, as it is written."""
        return f"{self.op}({', '.join(part.text() for part in self.parts)})" if self.parts else self.op


class Formula(NamedTuple):
    """A statement that is to hold for all values of its `free` letters. `owners` gives each value its variable."""

    root: Node
    free: tuple[str, ...]
    bound: tuple[str, ...]
    owners: tuple[tuple[str, str], ...]


def parse(text: str) -> Formula:
    if len(text) > MAX_LENGTH:
        raise InputError(f"a law may have {MAX_LENGTH:,} characters at most")
    if not text or "#" in text:
        raise InputError("it cannot hold a #" if text else "the statement is empty")
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(text, mode="eval")
    except SyntaxError as error:
        place = f"column {error.offset or len(text)} of the statement"
        raise InputError(f"{place} cannot be read{_hint(text)}") from None
    except (RecursionError, MemoryError, ValueError):
        raise InputError("it cannot be read, or is nested too deeply") from None
    root = _read(text, tree.body, _STATEMENT, 0)
    free, bound = set(_free(root, ())), {node.parts[0].op for node in root.walk() if node.op in ("exists", "forall")}
    if both := free & bound:
        raise InputError(f"{min(both)} stands both inside its exists or forall and outside; use another letter")
    if "s" not in free and (others := free & set(STATES)):
        raise InputError(f"call the first state s, not {min(others)}: failures are counted by s")
    return Formula(root, _in_order(free), _in_order(bound), _owners(root))


def _in_order(letters: set[str]) -> tuple[str, ...]:
    return tuple(letter for letter in LETTERS if letter in letters)


def _hint(text: str) -> str:
    if any(word in text for word in (" implies ", "=>", "->")):
        return f"; write {_USES['implies']}"
    if quantifier := next((word for word in ("exists", "forall") if f"{word} " in text), None):
        return f"; write {_USES[quantifier]}"
    return "; write == for equality" * ("=" in text.replace("==", "").replace("!=", ""))


def _read(text: str, tree: ast.expr, wanted: str | None, depth: int) -> Node:
    if depth > MAX_DEPTH:
        raise InputError(f"it is nested more than {MAX_DEPTH} deep")
    source = quoted(ast.get_source_segment(text, tree))

    def read(part: ast.expr, kind: str | None = _STATEMENT) -> Node:
        return _read(text, part, kind, depth + 1)

    match tree:
        case ast.Name(id=letter) if letter in LETTERS:
            node = Node(letter)
        case ast.Name() | ast.Constant():
            raise InputError(f"{source} is unknown: states are s, t, u, variables i, j, k, and values a, b, c")
        case ast.UnaryOp(op=ast.Not()):
            node = Node("not", (read(tree.operand),))
        case ast.BoolOp():
            node = Node("and" if isinstance(tree.op, ast.And) else "or", tuple(map(read, tree.values)))
        case ast.Compare() if all(isinstance(op, ast.Eq | ast.NotEq) for op in tree.ops):
            sides = [read(side, None) for side in (tree.left, *tree.comparators)]
            links = [_compared(op, *pair, source) for op, pair in zip(tree.ops, pairwise(sides), strict=True)]
            node = links[0] if len(links) == 1 else Node("and", tuple(links))
        case ast.Call(func=ast.Name(id=name), args=parts, keywords=[]) if name in _FUNCTIONS and len(parts) == len(
            _FUNCTIONS[name]
        ):
            node = Node(name, tuple(map(read, parts, _FUNCTIONS[name])))
            if name == "implies":
                node = Node("or", (Node("not", node.parts[:1]), node.parts[1]))
        case ast.Call(func=ast.Name(id="exists" | "forall" as name), args=[*letters, body], keywords=[]) if letters:
            node = read(body)
            for letter_tree in reversed(letters):
                node = _quantified(name, read(letter_tree, None), node)
        case ast.Call(func=ast.Name(id=name)) if name in _USES:
            raise InputError(f"{source} has the wrong arguments; write {_USES[name]}")
        case ast.Call(func=ast.Name(id=name)):
            raise InputError(f"the function {quoted(name)} is unknown; there are {', '.join(_USES)}")
        case _:
            raise InputError(f"{source} is not allowed: a law has ==, !=, and, or, not, {', '.join(_USES)}")
    if wanted not in (None, node.kind):
        raise InputError(f"{source} is {node.kind}, where {wanted} is needed")
    return node


def _compared(op: ast.cmpop, left: Node, right: Node, source: str) -> Node:
    if left.kind != right.kind:
        raise InputError(f"{source} compares {left.kind} with {right.kind}")
    if left.kind not in (_STATE, _VALUE):
        raise InputError(
            f"{source}: only states and values can be compared"
            + "; i, j and k always differ" * (left.kind == _VARIABLE)
        )
    node = Node("==", (left, right))
    return node if isinstance(op, ast.Eq) else Node("not", (node,))


def _quantified(quantifier: str, letter: Node, body: Node) -> Node:
    if letter.op not in STATES[1:] + VALUES:
        raise InputError(
            f"{quantifier} takes t, u, a, b or c before its statement; s, i, j and k always range over all"
        )
    if letter.op not in _free(body, ()):
        raise InputError(f"{quantifier} names {letter.op}, which its statement does not use")
    return Node(quantifier, (letter, body))


def _free(node: Node, bound: tuple[str, ...]) -> Iterator[str]:
    if node.op in ("exists", "forall"):
        if node.parts[0].op in bound:
            raise InputError(f"{node.parts[0].op} is named by two nested exists or forall; use another letter")
        bound += (node.parts[0].op,)
    if not node.parts and node.op not in bound:
        yield node.op
    for part in node.parts:
        yield from _free(part, bound)


def _owners(root: Node) -> tuple[tuple[str, str], ...]:
    """A value that is written to a variable, or compared with one of its values, is that variable's."""

    def letter(value: Node) -> str:
        return value.parts[1].op if value.op == "get" else value.op

    links = [
        node.parts[-2:] for node in root.walk() if node.op == "set" or (node.op == "==" and not node.parts[0].is_state)
    ]
    owners = {variable: variable for variable in VARIABLES}
    for _ in range(len(VALUES) + 1):
        for left, right in links:
            known = sorted({owners[name] for name in (letter(left), letter(right)) if name in owners})
            if len(known) > 1:
                raise InputError(f"{quoted(right.text())} is used as a value of both {known[0]} and {known[1]}")
            if known:
                owners[letter(left)] = owners[letter(right)] = known[0]
    for node in root.walk():
        if node.op in VALUES and node.op not in owners:
            raise InputError(f"{node.op} is a value of no variable; write it with set, or compare it with get")
    return tuple((value, owners[value]) for value in VALUES if value in owners)
