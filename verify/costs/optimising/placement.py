"""The cheapest cut of a chain whose steps differ.

A segment's cost is a sum over its steps times a convex increasing function of another such sum. It therefore obeys
the quadrangle inequality: once a later start is better than an earlier one, it stays so. That gives the dynamic
programme in n log n. With a fallible check, segments are kept to where that function is convex.

Costs are intervals of 256 bits. Two that overlap, and so agree to some 60 digits, count as tied.
"""

from collections import deque
from collections.abc import Callable
from fractions import Fraction
from itertools import accumulate, pairwise
from operator import mul
from typing import Any, NamedTuple

from flint import arb, ctx

from verify.costs import laws
from verify.costs.chain import Chain
from verify.costs.numerics.quantities import Quantity, first, number, quantity, within
from verify.costs.policies import Policy, Segments, forecast, kept_step, of_lengths

_BITS = 256
_ROUNDS = 12


class Placed(NamedTuple):
    """`lower` is None if the cut is the cheapest, and else bounds the cost of the cheapest."""

    segments: tuple[Segments, ...]
    lower: Quantity | None


def best_placement(chain: Chain, checks: int, budget: Fraction | None) -> Placed | None:
    """The cheapest cut if that is within the budget. If not, failure gets a price, which also gives a lower bound."""

    def meets(ends: list[int]) -> bool:
        return within(forecast(chain, Policy("joint", checks=checks, segments=_segments(ends))).failure, budget)

    safe = list(range(chain.steps + 1))
    if not meets(safe):
        return None
    with ctx.workprec(_BITS):
        costs = _Costs(chain, checks)
        cheap = costs.cheapest(arb(0))
        if budget is None or meets(cheap):
            return Placed(_segments(cheap), None)
        lower, allowed = costs.totals(cheap)[0], -number(1 - budget, _BITS).log()
        for _ in range(_ROUNDS):
            (safe_cost, safe_risk), (cheap_cost, cheap_risk) = costs.totals(safe), costs.totals(cheap)
            price = ((safe_cost - cheap_cost) / (cheap_risk - safe_risk)).mid()
            if not price > 0:
                break
            ends = costs.cheapest(price)
            cost, risk = costs.totals(ends)
            lower = max(lower, cost + price * (risk - allowed), key=arb.lower)
            if not cost + price * risk < safe_cost + price * safe_risk:
                break
            safe, cheap = (ends, cheap) if meets(ends) else (safe, ends)
        digits, exponent = lower.lower().man_exp()
    return Placed(_segments(safe), quantity(int(digits)) * quantity(2) ** int(exponent))


def _segments(ends: list[int]) -> tuple[Segments, ...]:
    return of_lengths(b - a for a, b in pairwise(ends))


class _Costs:
    def __init__(self, chain: Chain, checks: int) -> None:
        steps = {error: kept_step(chain, checks, error) for error in chain.error_counts}
        g, v, h = ([quantity(steps[error][name]).at(_BITS) for error in chain.error] for name in "gvh")
        self._work = list(accumulate(g, initial=arb(0)))
        self._looks = list(accumulate((1 - x for x in v), mul, initial=arb(1)))
        self._pure = list(accumulate((1 - y / (1 - x) for x, y in zip(v, h, strict=True)), mul, initial=arb(1)))
        self._values = {name: quantity(value).at(_BITS) for name, value in chain.symbols.items()}
        miss = chain.segment_false_accept
        self._least_looks = number(miss / (1 - chain.segment_false_reject - miss), _BITS)

    def _segment(self, i: int, j: int, risky: bool) -> tuple[Any, Any]:
        """The cost of steps i to j, and minus the logarithm of the chance that they are right."""
        values = self._values
        values["W"], values["L"] = self._work[j] - self._work[i], self._looks[j] / self._looks[i]
        cost = laws.SEGMENT_COST.evaluate(values, _BITS)
        if not risky:
            return cost, 0
        values["P"] = self._pure[j] / self._pure[i]
        return cost, -(1 - laws.SEGMENT_WRONG.evaluate(values, _BITS)).log()

    def totals(self, ends: list[int]) -> tuple[Any, Any]:
        parts = [self._segment(i, j, True) for i, j in pairwise(ends)]
        return sum(cost for cost, _ in parts), sum(risk for _, risk in parts)

    def cheapest(self, price: Any) -> list[int]:
        """The ends of the segments that minimise cost plus priced risk."""
        n, best, origin = len(self._work) - 1, [arb(0)], [0]

        def through(i: int, j: int) -> Any:
            cost, risk = self._segment(i, j, price > 0)
            return best[i] + cost + price * risk

        def beats(new: int, old: int) -> Callable[[int], bool]:
            return lambda j: self._looks[j] < self._least_looks * self._looks[old] or through(new, j) < through(old, j)

        starts = deque([(0, 1)])  # each start that may yet be the best, and the first end for which it is
        for j in range(1, n + 1):
            while len(starts) > 1 and starts[1][1] <= j:
                starts.popleft()
            origin.append(starts[0][0])
            best.append(through(origin[j], j))
            while j < n and starts and beats(j, starts[-1][0])(max(starts[-1][1], j + 1)):
                starts.pop()
            since = first(beats(j, starts[-1][0]), max(starts[-1][1], j + 1) + 1, n) if starts else j + 1
            if since is not None:
                starts.append((j, since))
        ends = [n]
        while ends[-1]:
            ends.append(origin[ends[-1]])
        return ends[::-1]
