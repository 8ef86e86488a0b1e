"""Expressions as trees, and their values where each name is known to lie in an interval.

A *box* gives an interval for each name. Interval arithmetic then encloses every value that the expression takes in the
box. So a statement is true on all of it, false on all of it, or left open. Cheap bounds on a distance often settle a
conjecture this way, and the exact solver is spared.

>>> below_two = Node("<", (Node("name", leaf="x"), number(2)))
>>> [Evaluation({"x": ends}).truth(below_two) for ends in [(0, 1), (1, 3), (2, 3)]]
[True, None, False]
"""

from collections.abc import Mapping
from fractions import Fraction
from typing import Any, NamedTuple

from verify.search.intervals import Arithmetic, End, Interval, Undefined

_PRECISIONS = (64, 256, 2048)


class Node(NamedTuple):
    """`op` is a method of `Arithmetic`, a relation, a connective, or "number", "name" or "flag", which have a `leaf`.

    The connective "undefined" is false wherever its part has a value, so refuting it finds such a point.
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


class Evaluation(Arithmetic):
    """A truth is None where the intervals leave it open. `and` and `or` stop at the first part that decides."""

    def __init__(self, box: Mapping[str, Interval], bits: int = 64) -> None:
        super().__init__(bits)
        self._box = box

    def value(self, node: Node) -> Interval:
        op, parts, leaf = node
        if op == "number":
            return leaf, leaf
        if op == "name":
            return self._box[leaf]
        result: Interval = getattr(self, op)(*map(self.value, parts))
        return result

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


def truth_at(node: Node, point: Mapping[str, End]) -> bool | None:
    """None if 600 digits do not tell. Raises Undefined."""
    for bits in _PRECISIONS:
        evaluation = Evaluation(box_at(point), bits)
        if (truth := evaluation.truth(node)) is not None and not evaluation.doubtful:
            return truth
    return None


def value_at(node: Node, point: Mapping[str, End]) -> Interval:
    """One point if the value is rational, else a narrow interval. Raises Undefined."""
    return Evaluation(box_at(point), _PRECISIONS[1]).value(node)
