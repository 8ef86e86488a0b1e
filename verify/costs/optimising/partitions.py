"""The cheapest cut of a chain whose steps are all alike.

Let f(k) be the cost of a segment of k steps. If the segment check never accepts an error, f is convex, so for any
number of segments the most even cut is the cheapest. If it may, f is a linear function times a logistic one: convex
up to one point, where about half of what passes is wrong, and concave after it. Cuts are then kept even.

The derivative of f(k) / k has the sign of k f' - f, whose own derivative is k f''. So the cost of a step falls,
rises and perhaps falls again, and the best count is next to the first minimum or at an end of its range.
"""

from fractions import Fraction
from functools import cache

from verify.costs import laws
from verify.costs.chain import Chain
from verify.costs.numerics.quantities import Operand, Quantity, first, quantity, within
from verify.costs.policies import Segments, even_forecast, even_segments


def _convex_until(chain: Chain, step: dict[str, Operand], longest: int) -> int:
    if not chain.segment_false_accept or not quantity(step["v"]) > 0:
        return longest
    concave = first(lambda k: laws.curvature()(step, k=k) <= 0, 1, longest)
    return longest if concave is None else max(1, concave - 1)


def best_interval(chain: Chain, step: dict[str, Operand], longest: int) -> list[int]:
    """The whole lengths at which the cost of a step may have a local minimum."""

    @cache
    def per_step(k: int) -> Quantity:
        return laws.EVEN_COST(step, k=k) / k

    end = _convex_until(chain, step, longest)
    return [first(lambda k: per_step(k + 1) > per_step(k), 1, end - 1) or end, end, end + 1]


def best_partition(chain: Chain, step: dict[str, Operand], budget: Fraction | None) -> tuple[Segments, ...] | None:
    """The cheapest cut within the budget, with the fewest segments in a tie; None if there is none."""
    n = chain.steps
    # Minus the logarithm of a segment's chance to be right is convex and 0 at 0, so more segments never fail more.
    fewest = first(lambda count: within(even_forecast(step, even_segments(n, count)).failure, budget), 1, n)
    if fewest is None:
        return None
    near = {count for k in best_interval(chain, step, -(-n // fewest)) for count in (n // k, -(-n // k))}
    cuts = [even_segments(n, count) for count in sorted({fewest, *near}) if count >= fewest]
    return min(cuts, key=lambda cut: even_forecast(step, cut).cost)


def real_interval(chain: Chain, step: dict[str, Operand]) -> float | None:
    """The first minimum of T over the real numbers, if it has one."""
    if not quantity(step["v"]) > 0:
        return None
    if not (chain.segment_check_cost or chain.transfer_price):
        return 0.0 if not chain.restart_cost or not chain.segment_false_reject else _root(step)
    if {"f_a", "r", "lam"} <= set(chain.absent):
        overhead = quantity(step["c_s"]) / step["g"]
        return float(laws.BEST_INTERVAL(c=overhead, beta=laws.RATE(eps=step["v"])))
    return _root(step)


def _root(step: dict[str, Operand]) -> float | None:
    scale = 1 << 60

    def past(j: int) -> bool:
        k = Fraction(j, scale)
        return laws.slope()(step, k=k) >= 0 or laws.curvature()(step, k=k) <= 0

    found = first(past, 1, scale << 200)
    return found / scale if found and laws.slope()(step, k=Fraction(found, scale)) >= 0 else None
