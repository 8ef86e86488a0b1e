"""Expressions as trees, and their values where each name is known to lie in an interval.

A *box* gives an interval for each name. Interval arithmetic then encloses every value that the expression takes in the
box. So a statement is true on all of it, false on all of it, or left open. Cheap bounds on a distance often settle a
conjecture this way, and the exact solver is spared.

>>> below_two = Node("<", (Node("name", leaf="x"), number(2)))
>>> [Evaluation({"x": ends}).truth(below_two) for ends in [(0, 1), (1, 3), (2, 3)]]
[True, None, False]
"""

from collections.abc import Callable, Mapping
from fractions import Fraction
from typing import Any, NamedTuple

from verify.search.intervals import INF, Arithmetic, End, Interval, Undefined, size_of

_PRECISIONS = (64, 256, 2048)
MAX_TERMS = 50_000  # that one evaluation adds up. A long number counts as several, and the rest is only enclosed.
_TERM_BITS = 512


class Node(NamedTuple):
    """`op` is a method of `Arithmetic`, a relation, a connective, or "number", "name" or "flag", which have a `leaf`.

    The connective "undefined" is false wherever its part has a value, so refuting it finds such a point.

    A "sum" has the parts (term, first, last). Its `leaf` is also that of each "index" in the term that it binds.
    """

    op: str
    parts: tuple["Node", ...] = ()
    leaf: Any = None


def number(value: Fraction | int) -> Node:
    return Node("number", leaf=value.numerator if value.denominator == 1 else value)


def names_in(*nodes: Node | None) -> set[str]:
    found: set[str] = set()
    for node in filter(None, nodes):
        found |= {node.leaf} if node.op in ("name", "flag") else names_in(*node.parts)
    return found


def substituted(node: Node, meanings: Mapping[Node, Node]) -> Node:
    """Put expressions in place of names, or of indices that no sum inside binds."""
    if not node.parts:
        return meanings.get(node, node)
    if node.op == "sum":
        term, *limits = node.parts
        inside = {old: new for old, new in meanings.items() if old != Node("index", leaf=node.leaf)}
        return node._replace(parts=(substituted(term, inside), *(substituted(end, meanings) for end in limits)))
    return node._replace(parts=tuple(substituted(part, meanings) for part in node.parts))


def variables_in(node: Node) -> set[Node]:
    """The names, flags and indices on which its value depends."""
    if node.op in ("name", "flag", "index"):
        return {node}
    found = [variables_in(part) for part in node.parts]
    if node.op == "sum":
        found[0].discard(Node("index", leaf=node.leaf))
    return set().union(*found)


def summed(term: Node, variable: Node, first: Node, last: Node) -> Node:
    """The index is numbered by how deep sums nest in the term, so that its spelling makes no difference."""

    def depth(node: Node) -> int:
        return max([node.leaf + 1 if node.op == "sum" else 0, *map(depth, node.parts)])

    index = Node("index", leaf=depth(term))
    return Node("sum", (substituted(term, {variable: index}), first, last), index.leaf)


class Evaluation(Arithmetic):
    """A truth is None where the intervals leave it open. `and` and `or` stop at the first part that decides."""

    def __init__(self, box: Mapping[str, Interval], bits: int = 64) -> None:
        super().__init__(bits)
        self._box = box
        self._indices: dict[int, Interval] = {}
        self.terms = 0

    def value(self, node: Node) -> Interval:
        op, parts, leaf = node
        if op == "number":
            return leaf, leaf
        if op == "name":
            return self._box[leaf]
        if op == "index":
            return self._indices[leaf]
        if op == "sum":
            return self._sum(leaf, parts[0], *(self._whole(self.value(end), -INF) for end in parts[1:]))
        result: Interval = getattr(self, op)(*map(self.value, parts))
        return result

    def _term(self, index: int, term: Node, values: Interval) -> Interval:
        outer, self._indices = self._indices, self._indices | {index: values}
        try:
            return self.value(term)
        finally:
            self._indices = outer

    def _sum(self, index: int, term: Node, first: Interval, last: Interval) -> Interval:
        """Term by term if the limits are known. What is left lies within its count times the range of a term."""
        total: Interval = (0, 0)
        while first[0] == first[1] <= last[0] == last[1] and self.terms <= MAX_TERMS:
            total = self.add(total, self._term(index, term, first))
            first = (first[0] + 1,) * 2
            self.terms += 1 + max(map(size_of, total)) // _TERM_BITS
        if last[1] < first[0]:
            return total
        count = self.max(self.add(self.add(last, self.negate(first)), (1, 1)), (0, 0))
        try:
            each = self._term(index, term, (first[0], last[1]))
        except Undefined:
            if count[0] > 0:
                raise
            self.doubtful = True  # it has a value only where it is empty
            return total
        self.doubtful |= each == (-INF, INF)
        return self.add(total, self.multiply(count, each))

    def truth(self, node: Node) -> bool | None:
        op, parts, leaf = node
        if op == "flag":
            low, high = self._box[leaf]
            return bool(low) if low == high else None
        if op in ("and", "or"):
            return self._connected(parts, op == "or")
        if op in ("not", "undefined"):
            truth = self.truth(parts[0])
            return False if op == "undefined" else None if truth is None else not truth
        (low, high), (other_low, other_high) = map(self.value, parts)
        if op == "<":
            return True if high < other_low else False if low >= other_high else None
        if op == "<=":
            return True if high <= other_low else False if low > other_high else None
        apart = high < other_low or other_high < low
        return apart == (op == "!=") if apart or low == high == other_low == other_high else None

    def _connected(self, parts: tuple[Node, ...], deciding: bool) -> bool | None:
        so_far: bool | None = not deciding
        for part in parts:
            try:
                truth = self.truth(part)
            except Undefined:
                if so_far is not None:
                    raise
                self.doubtful, truth = True, deciding  # wherever the whole is defined, an earlier part decided
            if truth is deciding:
                return deciding
            so_far = None if truth is None else so_far
        return so_far


def box_at(point: Mapping[str, End]) -> dict[str, Interval]:
    return {name: (value, value) for name, value in point.items()}


def truth_at(node: Node, point: Mapping[str, End], spent: Callable[[int], object] = int) -> bool | None:
    """None if 600 digits do not tell. `spent` is told how many terms of sums were added. Raises Undefined."""
    for bits in _PRECISIONS:
        evaluation = Evaluation(box_at(point), bits)
        truth = evaluation.truth(node)
        spent(evaluation.terms)
        if truth is not None and not evaluation.doubtful:
            return truth
        if evaluation.terms > MAX_TERMS:
            break
    return None


def value_at(node: Node, point: Mapping[str, End]) -> Interval:
    """One point if the value is rational, else a narrow interval. Raises Undefined."""
    return Evaluation(box_at(point), _PRECISIONS[1]).value(node)
