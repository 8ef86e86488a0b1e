"""Proofs from lemmas, and by induction on an integer variable.

Z3 is asked for a counterexample that agrees with all `lemmas` on the terms of the statement. If there is none, the
statement holds. Otherwise we try induction: if it holds at the least n, then a least counterexample has a true
statement at n − 1, and Z3 is told that too.

For sum(1/k^2, k, 1, n) <= 2 − 1/n, write S and S' for the sums up to n and n − 1. The lemma is S = S' + 1/n^2, and the
hypothesis is S' <= 2 − 1/(n − 1). These leave no room for S > 2 − 1/n.

>>> from verify.search.expressions import statement
>>> proof(statement("sum(1/k^2, k, 1, n) <= 2 - 1/n", ["n"]), {"n": Domain(1, INF, True)})
'induction'
"""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import z3

from verify.search.evaluation import Evaluation, Node, names_in, number, substituted
from verify.search.expressions import is_statement
from verify.search.formulas.domains import Box, Domain
from verify.search.formulas.lemmas import is_repeated_product, lemmas
from verify.search.formulas.smt import _BITS, _MAX_FACTORS, Encoding, _real, _Term, _within
from verify.search.formulas.terms import (
    TRUE,
    finite_if,
    guarded,
    inside,
    is_whole,
    linear,
    minus,
    normal,
    offset,
    plus,
    total,
    written_out,
)
from verify.search.intervals import INF, Undefined

_EFFORT = 400_000  # Z3's own count of steps, for one question
_QUESTIONS = 60  # that one proof may ask
_SHORT = 12  # terms of a sum that is written out


def proof(goal: Node, box: Box) -> str | None:
    """The method by which the goal is true wherever it has a value in the box. None if none was found."""
    return _Prover().proof(goal, box, 2)


class _Prover:
    def __init__(self) -> None:
        self._questions = _QUESTIONS

    def proof(self, goal: Node, box: Box, depth: int) -> str | None:
        """`depth` is how many inductions may be nested."""
        fixed = {Node("name", leaf=name): number(Fraction(d.low)) for name, d in box.items() if d.is_point}
        goal = _unrolled(normal(substituted(goal, fixed)))
        if self._follows(goal, [], box):
            return "Z3"
        # The limits of sums are the likeliest variables, and the upper one most of all.
        sums = [part for part in inside(goal) if part.op == "sum"]
        places = [*(part.parts[2] for part in sums), *(part.parts[1] for part in sums), goal]
        names = dict.fromkeys(name for place in places for name in sorted(names_in(place)) if box[name].whole)
        return "induction" if depth and any(self._by_induction(goal, box, name, depth) for name in names) else None

    def _by_induction(self, goal: Node, box: Box, name: str, depth: int) -> bool:
        low, high = box[name][:2]
        if (low, high) == (-INF, INF):
            halves = Domain(0, INF, True), Domain(-INF, -1, True)
            return all(self._by_induction(goal, box | {name: half}, name, depth) for half in halves)
        start, rest = (low, Domain(low + 1, high, True)) if low > -INF else (high, Domain(low, high - 1, True))
        variable, later = Node("name", leaf=name), box | {name: rest}
        before = normal(substituted(goal, {variable: plus(variable, -1 if low > -INF else 1)}))
        if not self._follows(goal, [before], later):
            recurrences = self._recurrences(goal, variable, later) if low > -INF else []
            if not recurrences or not self._follows(goal, [before, *recurrences], later):
                return False
        return self.proof(goal, box | {name: Domain(start, start, True)}, depth - 1) is not None

    def _recurrences(self, goal: Node, variable: Node, box: Box) -> list[Node]:
        """For the sums whose terms depend on the variable. Each is guessed, and kept if its certificate is proved."""
        found = []
        for series in dict.fromkeys(inside(goal)):
            if series.op == "sum" and variable.leaf in names_in(series.parts[0]) and self._questions > 0:
                from verify.search.formulas.telescoping import INDEX, recurrences

                for certificate, recurrence in recurrences(series, variable):
                    if self._follows(certificate, [], box | {INDEX.leaf: Domain(-INF, INF, True)}):
                        found.append(recurrence)
                        break
        return found

    def _follows(self, goal: Node, given: Sequence[Node], box: Box) -> bool:
        """`given` is true wherever it has a value."""
        has_integers = any(box[name].whole for name in names_in(goal))
        tried = None
        for strong in (False, True):
            facts = [guarded(fact, box) for fact in (*given, *lemmas([goal, *given], box, strong))]
            for integers in (True, False)[not has_integers :] if facts != tried else ():
                if (verdict := self._verdict(goal, facts, box, integers)) == z3.unsat:
                    return True
                if verdict == z3.sat:
                    break
            tried = facts
        return False

    def _verdict(self, goal: Node, facts: list[Node], box: Box, integers: bool) -> Any:
        self._questions -= 1
        return _Unknowns(box, integers, goal).verdict(facts) if self._questions >= 0 else z3.unknown


def _unrolled(node: Node) -> Node:
    """With its short sums written out. Those inside them are left, so that it grows little."""
    if node.op != "sum":
        return node._replace(parts=tuple(map(_unrolled, node.parts)))
    _, first, last = node.parts
    if first.op == "number" and first.leaf % 1 == 0 and (span := offset(last, first)) is not None and span < _SHORT:
        return normal(total(written_out(node, first, span + 1)))
    return node


class _Unknowns(Encoding):
    """Each term that lemmas speak of is one unknown."""

    def __init__(self, box: Box, integers: bool, goal: Node) -> None:
        super().__init__(box, 1, integers)
        self._goal, self._gaps = goal, dict[Node, None]()
        self._kinds = ["sum", "binomial", "factorial", "lambertw", "lower_lambertw"]
        self._kinds += ["exp", "log"] * any(part.op.endswith("lambertw") for part in inside(goal))

    def verdict(self, facts: list[Node]) -> Any:
        """Whether the goal can be false while the facts are true."""
        truth, defined = self._statement(self._goal)
        conditions = [defined, z3.Not(truth), *(self._statement(fact)[0] for fact in facts)]
        for term in map(self._term, () if self._integers else list(self._gaps)):
            conditions.append(z3.Or(term.top <= -term.bottom, term.top == 0, term.top >= term.bottom))
        return self._check(z3.And(conditions), _EFFORT)[0]

    def _statement(self, node: Node) -> tuple[Any, Any]:
        """Over the reals, all that is kept of the integers is that two which differ do so by 1 at least."""
        if len(node.parts) == 2 and not is_statement(node.parts[0]):
            gap = minus(*node.parts)
            if gap.op != "number" and linear(gap) is not None and is_whole(gap, self._box):
                self._gaps[gap] = None
        return super()._statement(node)

    def _translated(self, node: Node) -> _Term:
        op, parts, _ = node
        if op == "comb":
            term = self._term(node._replace(op="binomial"))
            return term._replace(defined=z3.And(term.defined, *self._domain(node)))
        polynomial = op == "binomial" and self._constant(parts[1]) in range(_MAX_FACTORS)
        known = polynomial or self._constant(node) is not None
        if known or not (op in self._kinds or is_repeated_product(node, self._box)):
            return super()._translated(node)
        defined = z3.And(*(self._term(part).defined for part in parts[op == "sum" :]), *self._domain(node))
        if op == "log":
            defined = z3.And(defined, self._statement(Node("<", (number(0), parts[0])))[0])
        if op not in ("binomial", "factorial") and (pole := self._pole(node)) is not None:
            return _Term(z3.FreshReal(), _real(1), defined, pole)
        y = z3.FreshReal()
        self._constraints += [y >= 1] * (op == "factorial") + self._limits(node, y)
        if op == "exp" or (op == "power" and self._is_positive(parts[0])):
            self._constraints.append(y > 0)
        return _Term(y, _real(1), defined)

    def _pole(self, node: Node) -> Any:
        """None if it is nowhere infinite. A logarithm or W is infinite only where its argument is."""
        if node.op in ("log", "exp", "lambertw", "lower_lambertw"):
            return None if self._term(node.parts[0]).pole is None else self._unknown(True).pole
        if (condition := finite_if(node, self._box)) == TRUE:
            return None
        finite = self._statement(condition)[0]
        if self._check(z3.Not(finite), _EFFORT // 10)[0] == z3.unsat:
            return None
        self._constraints.append(z3.Implies(finite, (pole := self._unknown(True).pole) == 0))
        return pole

    def _limits(self, node: Node, y: Any) -> list[Any]:
        evaluation = Evaluation(self._ranges, _BITS)
        try:
            low, high = evaluation.value(node)
        except Undefined:
            return []
        return [] if evaluation.doubtful else _within(y, (low, high))
