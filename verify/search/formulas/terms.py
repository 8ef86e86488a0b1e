"""Algebra on expressions: building them, a normal form, and conditions under which they have a finite value.

The normal form writes each linear part in one way, so that comb(n - 1 + 1, k) and comb(n, k) are one term. It has a
value exactly where the expression has one.

>>> n = Node("name", leaf="n")
>>> normal(filled("(x - 1) + 1", x=n)) == n, offset(filled("2*(x + 1)", x=n), filled("x + x", x=n))
(True, 2)
"""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import cache, lru_cache

from verify.search.evaluation import Evaluation, Node, number, substituted, variables_in
from verify.search.expressions import _parsed, implied, is_statement
from verify.search.formulas.domains import Box, Domain
from verify.search.intervals import EVERYTHING, INF, Interval, Undefined, size_of

ZERO, ONE = number(0), number(1)
TRUE, FALSE = Node("<=", (ZERO, ZERO)), Node("<", (ZERO, ZERO))
BRANCH_POINT = Node("negate", (Node("exp", (number(-1),)),))
_SPECIAL = ("sum", "binomial", "comb", "factorial", "lambertw", "lower_lambertw")
_KEEPS_WHOLE = ("add", "multiply", "negate", "abs", "min", "max", "modulo", "binomial")
_MAX_BITS = 4096

_template = cache(_parsed)


def filled(text: str, /, **meanings: Node) -> Node:
    """An expression of the language, with other expressions in place of its names."""
    names = {Node("name", leaf=name): meaning for name, meaning in meanings.items()}
    return substituted(_template(text, tuple(meanings), ()), names)


def inside(*nodes: Node) -> Iterator[Node]:
    """All their parts, but for the terms of sums, which have no value by themselves."""
    for node in nodes:
        yield from inside(*node.parts[node.op == "sum" :])
        yield node


def is_special(node: Node) -> bool:
    return any(part.op in _SPECIAL for part in inside(node))


def plus(node: Node, step: int) -> Node:
    return normal(Node("add", (node, number(step))))


def minus(left: Node, right: Node) -> Node:
    return normal(Node("add", (left, Node("negate", (right,)))))


def _joined(op: str, nodes: Sequence[Node], empty: Node) -> Node:
    if len(nodes) < 2:
        return nodes[0] if nodes else empty
    half = len(nodes) // 2
    return Node(op, (_joined(op, nodes[:half], empty), _joined(op, nodes[half:], empty)))


def total(nodes: Sequence[Node]) -> Node:
    return _joined("add", nodes, ZERO)


def product_of(nodes: Sequence[Node]) -> Node:
    return _joined("multiply", nodes, ONE)


def factors(node: Node) -> list[Node]:
    return [factor for part in node.parts for factor in factors(part)] if node.op == "multiply" else [node]


def degree(node: Node, variable: Node) -> float:
    """A bound on its degree as a polynomial in the variable. Infinite if it is not plainly one."""
    if node == variable or variable not in variables_in(node):
        return node == variable
    degrees = [degree(part, variable) for part in node.parts]
    if node.op in ("add", "negate", "multiply"):
        return sum(degrees) if node.op == "multiply" else max(degrees)
    if node.op == "power" and node.parts[1].op == "number" and node.parts[1].leaf in range(1, _MAX_BITS):
        return degrees[0] * int(node.parts[1].leaf)
    return INF


def falling(node: Node, count: int) -> Node:
    return product_of([plus(node, -i) for i in range(count)])


def term_at(series: Node, place: Node) -> Node:
    return normal(substituted(series.parts[0], {Node("index", leaf=series.leaf): place}))


def written_out(series: Node, first: Node, count: int) -> list[Node]:
    return [term_at(series, plus(first, i)) for i in range(count)]


def linear(node: Node) -> dict[Node, Fraction] | None:
    """The coefficient of each name, of each index and of ONE. None if it is not linear."""
    op, parts, leaf = node
    if op in ("number", "name", "index"):
        return {ONE: Fraction(leaf)} if op == "number" else {node: Fraction(1)}
    if op not in ("add", "negate", "multiply") or (a := linear(parts[0])) is None:
        return None
    if (b := {ONE: Fraction(-1)} if op == "negate" else linear(parts[1])) is None:
        return None
    if op == "add":
        return {key: value for key in a | b if (value := a.get(key, Fraction(0)) + b.get(key, 0))}
    for factor, other in ((a, b), (b, a)):
        if factor.keys() <= {ONE}:
            return {key: value for key in other if (value := other[key] * factor.get(ONE, 0))}
    return None


@lru_cache(maxsize=1 << 14)
def normal(node: Node) -> Node:
    if not node.parts:
        return node
    node = node._replace(parts=tuple(map(normal, node.parts)))
    if (form := linear(node)) is not None:
        scaled = [(key, number(form[key])) for key in sorted(form, key=repr)]
        return total([c if key == ONE else key if c == ONE else Node("multiply", (c, key)) for key, c in scaled])
    if not is_statement(node) and all(part.op == "number" for part in node.parts):
        try:
            low, high = (evaluation := Evaluation({})).value(node)
        except Undefined:
            return node
        if low == high and abs(low) != INF and size_of(low) < _MAX_BITS and not evaluation.doubtful:
            return number(Fraction(low))
    return node


def offset(left: Node, right: Node) -> int | None:
    """left − right, if that is plainly one integer."""
    difference = ZERO if left == right else minus(left, right)
    return int(difference.leaf) if difference.op == "number" and difference.leaf % 1 == 0 else None


def is_whole(node: Node, box: Box) -> bool:
    """Whether it is an integer wherever it is finite."""
    op, parts, leaf = node
    if op == "number":
        return bool(leaf % 1 == 0)
    if op == "name":
        return box[leaf].whole
    if op == "power":
        return is_whole(parts[0], box) and parts[1].op == "number" and parts[1].leaf >= 0 and is_whole(parts[1], box)
    if op in _KEEPS_WHOLE:
        return all(is_whole(part, box) for part in parts)
    return op in ("index", "floor", "ceil", "comb", "factorial", "gcd")


def range_of(node: Node, box: Box) -> Interval:
    try:
        return _evaluation(box).value(node)
    except Undefined:
        return EVERYTHING


def _evaluation(box: Box) -> Evaluation:
    return Evaluation({name: (domain.low, domain.high) for name, domain in box.items()})


def without_definitions(box: Box, where: Node | None, claim: Node) -> tuple[Box, Node | None, Node]:
    """No rational t meets a hypothesis such as t == lambertw(x). So the right side takes the place of t."""
    hypotheses = _conjuncts(where)
    for place, given in enumerate(hypotheses):
        for variable, meaning in (given.parts, given.parts[::-1]) if given.op == "==" else ():
            if variable.op != "name" or variable in variables_in(meaning) or (own := box[variable.leaf]).whole:
                continue
            if not own.is_point and any(part.op.endswith("lambertw") for part in inside(meaning)):
                hypotheses[place] = _lies_in(variable, own)
                where, claim = (substituted(x, {variable: meaning}) for x in (Node("and", tuple(hypotheses)), claim))
                return without_definitions({name: d for name, d in box.items() if name != variable.leaf}, where, claim)
    return box, where, claim


def _lies_in(node: Node, reals: Domain) -> Node:
    infinity = Node("reciprocal", (ZERO,))
    low = Node("negate", (infinity,)) if isinstance(reals.low, float) else number(reals.low)
    high = infinity if isinstance(reals.high, float) else number(reals.high)
    return filled(f"a {'<' if reals.open_low else '<='} x {'<' if reals.open_high else '<='} b", a=low, x=node, b=high)


def _conjuncts(node: Node | None) -> list[Node]:
    return [] if node is None else [x for part in node.parts for x in _conjuncts(part)] if node.op == "and" else [node]


def _connected(op: str, parts: Sequence[Node]) -> Node:
    neutral, deciding = (TRUE, FALSE) if op == "and" else (FALSE, TRUE)
    kept = tuple(dict.fromkeys(part for part in parts if part != neutral))
    return deciding if deciding in kept else Node(op, kept) if len(kept) > 1 else kept[0] if kept else neutral


def guarded(statement: Node, box: Box) -> Node:
    """From a statement that is true wherever it has a value, one that is true everywhere."""
    condition = finite_if(statement, box)
    return statement if condition == TRUE else implied(condition, statement)


def finite_if(node: Node, box: Box) -> Node:
    """A condition under which each part that is evaluated has a finite value. The condition always has a value."""
    op, parts, _ = node
    if op in ("and", "or") and len(parts) > 1:
        decides = parts[0] if op == "or" else Node("not", (parts[0],))
        later = _connected("or", [decides, finite_if(Node(op, parts[1:]), box)])
        return _connected("and", [finite_if(parts[0], box), later])
    conditions = [finite_if(part, box) for part in parts[op == "sum" :]]
    integers = {"sum": parts[1:], "binomial": parts[1:], "comb": parts, "factorial": parts, "gcd": parts}.get(op, ())
    if not all(is_whole(part, box) for part in integers):
        return FALSE
    return _connected("and", [*conditions, _each_term(node, box) if op == "sum" else _pruned(_needs(node, box), box)])


def _needs(node: Node, box: Box) -> Node:
    """Of finite arguments."""
    op, parts, _ = node
    if op == "power":
        text = "a != 0 or b >= 0" if is_whole(parts[1], box) else "a > 0 or (a == 0 and b > 0)"
    else:
        text = {
            "reciprocal": "a != 0",
            "modulo": "b != 0",
            "log": "a > 0",
            "log_base": "a > 0 and b > 0 and b != 1",
            "factorial": "a >= 0",
            "comb": "a >= 0 and b >= 0",
            "lambertw": "a >= -exp(-1)",
            "lower_lambertw": "a >= -exp(-1) and a < 0",
        }.get(op, "")
    return filled(text, **dict(zip("ab", parts, strict=False))) if text else TRUE


def _pruned(condition: Node, box: Box) -> Node:
    """Without the comparisons that intervals settle."""
    if condition.op in ("and", "or"):
        return _connected(condition.op, [_pruned(part, box) for part in condition.parts])
    try:
        truth = _evaluation(box).truth(condition)
    except Undefined:
        return FALSE
    return condition if truth is None else TRUE if truth else FALSE


def _each_term(series: Node, box: Box) -> Node:
    """A linear inequality holds all along a range if it does at both ends."""
    _, first, last = series.parts
    index = Node("name", leaf=f"#{len(box)}")
    low, high = range_of(first, box)[0], range_of(last, box)[1]

    def throughout(condition: Node) -> Node:
        op, parts, _ = condition
        if index not in variables_in(condition):
            return condition
        if op in ("and", "or"):
            return _connected(op, [throughout(part) for part in parts])
        if op == "!=":
            return _connected("or", [throughout(Node("<", sides)) for sides in (parts, parts[::-1])])
        if linear(gap := minus(*parts)) is None:
            return FALSE
        ends = (Node(op, (normal(substituted(gap, {index: end})), ZERO)) for end in (first, last))
        return _connected("and", [_pruned(end, box) for end in ends])

    if low > high:
        return TRUE
    each = finite_if(term_at(series, index), box | {index.leaf: Domain(low, high, True)})
    return _connected("or", [_pruned(Node("<", (last, first)), box), throughout(each)])
