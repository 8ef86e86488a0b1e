"""The steps of a chain once their local checks have accepted them, and what any cut into segments then costs.

>>> from verify.costs.chain import Chain
>>> chain = Chain.of(4, "1/2", segment_check_cost=1)
>>> float(KeptSteps(chain, 0, 0).cost({chain.content(0, 2): 2}))  # two segments, each tried 4 times at 2 + 1 calls
24.0
"""

from collections.abc import Mapping
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple, TypeAlias

from verify.costs import laws
from verify.costs.chain import Chain, Content
from verify.costs.numerics.quantities import Quantity, combined, compare, logarithm, number, power, quantity

# How many segments have each content. A lower bound may count part of a segment.
Cut: TypeAlias = Mapping[Content, int | Fraction]


class Step(NamedTuple):
    """A kept step, in numbers of one precision."""

    cost: Any
    clean: Any  # the chance that it has no visible error
    right: Any  # the chance that it then has no hidden one either


class KeptSteps:
    """The steps under `fewest` local checks each, if `most` is the same number.

    Otherwise they are a relaxation of every number of checks from `fewest` to `most`, where None is no limit: each
    figure of a step is at its best in that range. No real cut is then cheaper or safer than the same cut here.
    """

    def __init__(self, chain: Chain, fewest: int, most: int | None) -> None:
        # Without errors, or without false accepts, a further check catches nothing. The fewest are best in every way.
        self.is_relaxed = fewest != most and chain.can_err and bool(chain.false_accept or not fewest)
        self.chain, self.fewest, self.most = chain, fewest, most
        self._symbols: dict[int, dict[str, Any]] = {}
        self._steps: dict[tuple[int, int], Step] = {}
        self._segments: dict[tuple[Content, int], tuple[Any, Any]] = {}

    @property
    def has_visible_errors(self) -> bool:
        chain = self.chain
        checks = self.most if self.is_relaxed else self.fewest
        slips = checks == 0 or (checks is not None and chain.false_accept)
        return chain.can_err and bool(slips or chain.missed > chain.segment_missed)

    def symbols(self, bits: int) -> dict[str, Any]:
        if bits not in self._symbols:
            self._symbols[bits] = {name: quantity(value).at(bits) for name, value in self.chain.symbols.items()}
        return self._symbols[bits]

    def step(self, rate: int, bits: int) -> Step:
        """A step with the rate of this index. Like `segment`, it needs flint's precision to be `bits`."""
        if (rate, bits) not in self._steps:
            chain, one = self.chain, number(1, bits)
            known = self.symbols(bits) | {"eps": number(chain.rates[rate], bits), "t": number(self.fewest, bits)}
            known["s"] = laws.ACCEPTED.evaluate(known, bits)
            stops_early = chain.short_circuit and self.fewest
            known["checks"] = laws.CHECKS_RUN.evaluate(known, bits) if stops_early else known["t"]
            # More checks raise the cost, and the odds of the errors that they cannot see.
            cost = laws.STEP_COST.evaluate(known, bits) if self.fewest else one
            missed = laws.MISSED_ODDS.evaluate(known, bits) if chain.missed > chain.segment_missed else 0
            hidden = laws.HIDDEN_ODDS.evaluate(known, bits) if chain.segment_missed else 0
            clean = one / (1 + missed + self._slipped(known, bits))
            self._steps[rate, bits] = Step(cost, clean, one / (1 + hidden))
        return self._steps[rate, bits]

    def _slipped(self, known: dict[str, Any], bits: int) -> Any:
        """The reciprocal of these odds is convex in the checks, so they are least at one end of a range."""
        if not self.is_relaxed:
            return laws.SLIPPED_ODDS.evaluate(known, bits)
        if self.most is None:
            return 0
        low, high = (laws.SLIPPED_ODDS.evaluate(known | {"t": number(t, bits)}, bits) for t in (self.fewest, self.most))
        return low.min(high) if bits else min(low, high)

    def segment(self, content: Content, bits: int) -> tuple[Any, Any]:
        """The cost of a segment until it is accepted, and the odds that it then has a visible error."""
        if (content, bits) not in self._segments:
            work, clean = number(0, bits), number(1, bits)
            for rate, count in content:
                step, times = self.step(rate, bits), number(count, bits)
                work += times * step.cost
                clean *= power(step.clean, times)
            known = self.symbols(bits) | {"W": work, "L": clean}
            odds = laws.SEGMENT_ODDS.evaluate(known, bits) if self.chain.segment_false_accept else number(0, bits)
            self._segments[content, bits] = laws.SEGMENT_COST.evaluate(known, bits), odds
        return self._segments[content, bits]

    @cached_property
    def _whole(self) -> Content:
        return self.chain.content(0, self.chain.steps)

    @cached_property
    def work(self) -> Quantity:
        """The cost of keeping each step once."""
        return Quantity(lambda bits: sum(count * self.step(rate, bits).cost for rate, count in self._whole))

    @cached_property
    def least_cost(self) -> Quantity:
        """No cut costs less than a single segment in which nothing goes wrong."""
        return laws.SEGMENT_COST(self.chain.symbols, W=self.work, L=1)

    def cost(self, cut: Cut) -> Quantity:
        def compute(bits: int) -> Any:
            costs = (number(count, bits) * self.segment(content, bits)[0] for content, count in cut.items())
            return sum(costs, number(0, bits))

        return Quantity(compute)

    def visible_survival(self, cut: Cut) -> Quantity:
        """The chance that no accepted segment has a visible error."""

        def compute(bits: int) -> Any:
            chance = number(1, bits)
            for content, count in cut.items() if self.chain.segment_false_accept else ():
                chance /= power(1 + self.segment(content, bits)[1], number(count, bits))
            return chance

        return Quantity(compute)

    def _unchecked(self, figure: str) -> Quantity:
        """The product of one of a step's two chances over the chain."""

        def compute(bits: int) -> Any:
            chance = number(1, bits)
            for rate, count in self._whole:
                chance *= power(getattr(self.step(rate, bits), figure), number(count, bits))
            return chance

        return Quantity(compute)

    @cached_property
    def hidden_survival(self) -> Quantity:
        """The chance that there is no hidden error, if there is no visible one. It is the same for all cuts."""
        return self._unchecked("right") if self.chain.segment_missed else quantity(1)

    def survival(self, cut: Cut | None) -> Quantity:
        """The chance that the result is right. With None, no segment is checked."""
        return self.hidden_survival * (self._unchecked("clean") if cut is None else self.visible_survival(cut))

    def failure(self, cut: Cut | None) -> Quantity:
        """The chance that the result is wrong, which is an exact 0 where it cannot be."""
        chain = self.chain
        passed_on = self.has_visible_errors and (cut is None or chain.segment_false_accept)
        return 1 - self.survival(cut) if passed_on or (chain.can_err and chain.segment_missed) else quantity(0)

    def compare(self, one: Cut, other: Cut, price: Fraction | int = 0) -> int:
        """The sign of the difference in cost plus `price` times risk, which is minus the logarithm of the survival.

        Segments that both cuts have are left out first, so that a mere change of order is seen to be a tie.
        """
        left, right = surplus(one, other), surplus(other, one)
        costs = self.cost(left), self.cost(right)
        by_cost = compare(*costs)
        if not price:
            return by_cost
        chances = self.visible_survival(right), self.visible_survival(left)
        by_risk = compare(*chances)
        if by_cost * by_risk >= 0:
            return by_cost or by_risk
        return compare(costs[0] + combined(logarithm, chances[0] / chances[1]) * price, costs[1])


def surplus(one: Cut, other: Cut) -> Cut:
    """The segments that one cut has more of."""
    return {content: more for content, count in one.items() if (more := count - other.get(content, 0)) > 0}
