"""From refutations to answers: the least counterexample, a point that meets the hypotheses, the greatest value.

`refutation` answers one question: is there a point at which this statement is false? The rest is bisection over it.
For the least counterexample, we ask again on the lower half of an integer's range. For the maximum of f, we ask
whether f <= c, for levels c between the best value found and the best bound proved.

Bisection alone would never end on an exact value. So the simplest fraction between the two bounds is tried last. For
x (1 - x) on [0, 1] that is 1/4: a point attains it and none is above it, so it is the maximum.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from typing import Literal

from verify.search.evaluation import Node, number, truth_at, value_at
from verify.search.expressions import compared, implied
from verify.search.formulas.domains import Box, Domain, Point, described
from verify.search.formulas.refutation import Refuter, probes, small_points
from verify.search.formulas.terms import is_special, without_definitions
from verify.search.intervals import INF, End, Undefined, simplest

_TOLERANCE = Fraction(1, 10**6)
_MAX_VALUE = 10**100


@dataclass(frozen=True)
class Finding:
    """`least` says that the first integer variable is no smaller at any counterexample, and so on for the others.

    A maximum lies between `value`, which `point` reaches, and `upper`.
    """

    verdict: Literal["holds", "refuted", "undecided"] = "undecided"
    reason: str | None = None
    point: Point | None = None
    least: bool = False
    searched: int = 0
    skipped: int = 0
    methods: tuple[str, ...] = ()
    value: End | None = None
    exact: bool = True  # else the value is a lower bound
    upper: End = INF


class Decision:
    """`report` gets each better finding, since the process may be killed before the last."""

    def __init__(self, box: Box, where: Node | None, effort: float, report: Callable[[Finding], None]) -> None:
        self._box, self._where, self._report = box, where, report
        self._refuter = Refuter(effort, lambda searched: self._found())
        self._known: dict[str, object] = {}

    def _found(self, **news: object) -> Finding:
        self._known |= news
        refuter = self._refuter
        counts = {"searched": refuter.searched, "skipped": refuter.skipped, "methods": tuple(refuter.methods)}
        self._report(finding := Finding(**(counts | self._known)))  # type: ignore[arg-type]
        return finding

    def _refute(self, statement: Node, box: Box | None = None) -> Point | None:
        return self._refuter.refute(implied(self._where, statement), box or self._box)

    def _gave_up(self) -> str | None:
        part = self._refuter.open_part
        return None if part is None else f"neither a proof nor a checked counterexample was found for {described(part)}"

    def _any_point(self, statement: Node) -> Point | None:
        if (point := self._refute(Node("undefined", (statement,)))) is None:
            certain = self._refuter.open_part is None
            self._found(reason=f"no point {'' if certain else 'that was tried '}meets the hypotheses and has a value")
        return point

    def decide(self, statement: Node) -> Finding:
        self._box, self._where, statement = without_definitions(self._box, self._where, statement)
        if (point := self._refute(statement)) is not None:
            self._found(verdict="refuted", point=point)
            return self._least(statement, point)
        if reason := self._gave_up():
            return self._found(reason=reason)
        counts = vars(self._found())
        self._known |= {key: counts[key] for key in ("searched", "skipped", "methods")}
        return self._found(verdict="undecided" if self._any_point(statement) is None else "holds")

    def _least(self, statement: Node, point: Point) -> Finding:
        box, integers = dict(self._box), [name for name, domain in self._box.items() if domain.whole]
        for name in integers:
            low = box[name].low
            if low == -INF:
                return self._found()
            while low < point[name]:
                last = Domain(low, point[name] - 1, True).middle()
                if (smaller := self._refute(statement, box | {name: Domain(low, last, True)})) is not None:
                    self._found(point=(point := smaller))
                elif self._refuter.open_part is not None:
                    return self._found()
                else:
                    low = last + 1
            box[name] = Domain(low, low, True)
        return self._found(least=bool(integers))

    def _reached(self, quantity: Node, point: Point, so_far: End) -> End:
        """Report the point if it is better. Returns the best value."""
        low, high = value_at(quantity, point)
        if low > so_far or "point" not in self._known:
            self._found(point=point, value=low, exact=low == high)
        return max(low, so_far)

    def maximize(self, quantity: Node) -> Finding:
        """Ask for points above a rising level, and then bisect. A simple level is tried as the exact maximum."""
        self._box, self._where, quantity = without_definitions(self._box, self._where, quantity)
        if (first := self._any_point(compared(quantity, "<=", quantity))) is None:
            return self._found()
        low: End = -INF  # attained
        high: End = INF  # proved
        threshold = low  # above which to ask next
        point: Point | None = first
        while True:
            if point is not None:
                threshold = max(threshold, low := self._reached(quantity, point, low))
            if low == high:
                return self._found(verdict="holds")
            if (
                isinstance(low, float)
                or threshold > _MAX_VALUE
                or (high != INF and high - threshold <= _TOLERANCE * max(high, -high))
            ):
                break
            level = Domain(threshold, high).middle()
            if (point := self._refute(compared(quantity, "<=", number(level)))) is not None:
                threshold = level
            elif self._refuter.open_part is not None or high - level < _TOLERANCE**3:
                break
            else:
                self._found(upper=(high := level))
        return self._last_step(quantity, low, high)

    def _last_step(self, quantity: Node, low: End, high: End) -> Finding:
        if isinstance(low, float) or isinstance(high, float):
            return self._found(reason="no upper bound was proved")
        guess = simplest(low, high)
        if guess > low and (point := self._refute(compared(quantity, "<", number(guess)))) is not None:
            low = self._reached(quantity, point, low)
        discrete = all(domain.whole or domain.is_point for domain in self._box.values())
        for _ in range(200 if discrete else 1):
            if low == high or (point := self._refute(compared(quantity, "<=", number(Fraction(low))))) is None:
                if low == high or self._refuter.open_part is None:
                    return self._found(verdict="holds", upper=low)
                break
            if (reached := self._reached(quantity, point, low)) == low:
                break
            low = reached
        return self._found(reason="the supremum may be irrational, or may not be attained")


def gap(box: Box, where: Node | None, statement: Node) -> Point | None:
    """A point that meets the hypotheses, and at which the statement has no value; if one is readily found."""
    from verify.search.formulas.smt import Encoding

    box, where, statement = without_definitions(box, where, statement)
    edges = small_points(box) if is_special(statement) else ()
    for point in [*probes(box), *edges, *Encoding(box, 1, False).gaps(where, statement)]:
        with suppress(Undefined):
            if all(box[name].holds(x) for name, x in point.items()) and (where is None or truth_at(where, point)):
                try:
                    truth_at(statement, point)
                except Undefined:
                    return point
    return None


def decision_task(
    box: Box, claim: Node, where: Node | None, maximize: bool, effort: int, report: Callable[[Finding], None]
) -> None:
    decision = Decision(box, where, effort, report)
    decision.maximize(claim) if maximize else decision.decide(claim)
