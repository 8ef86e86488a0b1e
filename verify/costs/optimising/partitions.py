"""The cheapest cut of a chain whose steps are all alike, in time that grows with the logarithm of its length.

Let f(k) be the cost of a segment of k steps. If the segment check never accepts an error, f is convex. Then for any
number of segments the most even cut is the cheapest, and the best number is next to n / k*, where k* is the length
with the least cost per step, f(k) / k. The case of a perfect check is in section D of "Harnessing LLMs as Agents: What
Does It Cost?" (arXiv 2610.02488).

If the check may accept an error, a long segment is nearly always wrong, and passes after about 1 / f_a attempts however
long it is. So f is convex up to some length and concave after it. Call a segment past that length *long*. Among cuts
with no long segment an even one is still the cheapest, and it is the safest too. A cut with a long segment of m steps
costs at least f(m), plus the other steps at the least cost per step. That bound is concave in m, so it is least for the
shortest or the longest m. Nearly always it shows that no cut beats the best even one. If not, it is returned.

For 97 steps at 1% with a check that costs 3, k* is 16. So 6 and 7 segments are compared:

>>> from verify.costs.chain import Chain
>>> chain = Chain.of(97, "1%", segment_check_cost=3)
>>> best_partition(KeptSteps(chain, 0, 0), None)
((Segments(length=17, count=1), Segments(length=16, count=5)), None)
"""

from collections import defaultdict
from fractions import Fraction
from functools import cmp_to_key

from verify.costs.chain import Content
from verify.costs.numerics.quantities import Quantity, first, within
from verify.costs.policies import Segments, cut_of, even_segments
from verify.costs.steps import Cut, KeptSteps


def _cut(*runs: tuple[int, int | Fraction]) -> Cut:
    """From pairs of a length and a count."""
    cut: dict[Content, int | Fraction] = defaultdict(int)
    for length, count in runs:
        cut[((0, length),)] += count
    return dict(cut)


def _convex_until(steps: KeptSteps) -> int:
    """The longest segment that is not long."""
    chain = steps.chain
    if not chain.segment_false_accept:
        return chain.steps
    overhead = (chain.segment_check_cost or 0) + chain.transfer_price + chain.restart_cost
    cost, odds = steps.work / chain.steps, Quantity(lambda bits: 1 / steps.step(0, bits).clean - 1)

    def bends_down(k: int) -> bool:
        # By its second derivative, f is convex while this is negative. That settles it where f is too straight to tell.
        if (odds * (cost * (k + 1) + overhead) - cost * 2).at(128) < 0:
            return False
        return steps.compare(_cut((k - 1, 1), (k + 1, 1)), _cut((k, 2))) < 0

    return first(bends_down, 2, chain.steps - 1) or chain.steps


def best_interval(steps: KeptSteps, longest: int | None) -> int:
    """The length with the least cost per step, where the cost of a segment is convex."""

    def rises(k: int) -> bool:
        return steps.compare(_cut((k + 1, k)), _cut((k, k + 1))) > 0

    return first(rises, 1, longest and longest - 1) or longest or 1


def best_partition(steps: KeptSteps, budget: Fraction | None) -> tuple[tuple[Segments, ...], Quantity | None]:
    """The cheapest even cut within the budget, and a lower bound if an uneven cut may be cheaper.

    A check after every step must meet the budget. In a tie, the fewest segments win.
    """
    chain, n = steps.chain, steps.chain.steps

    def meets(cut: Cut) -> bool:
        return within(steps.failure(cut), budget)

    def even(count: int) -> Cut:
        return cut_of(chain, even_segments(n, count))

    # A segment's risk is convex in its length and 0 at 0, so more segments never fail more often.
    fewest = first(lambda count: meets(even(count)), 1, n) or n
    convex = _convex_until(steps)
    interval = best_interval(steps, convex)
    fewest_short = max(fewest, -(-n // convex))
    counts = sorted({fewest, max(fewest_short, n // interval), max(fewest_short, -(-n // interval))})
    by_cost = cmp_to_key(steps.compare)
    best = min(counts, key=lambda count: by_cost(even(count)))

    too_long = first(lambda k: not meets(_cut((k, 1), (1, n - k))), convex + 1, n) if budget is not None else None
    longest = n if too_long is None else too_long - 1
    if longest > convex:
        leanest = min((interval, longest), key=lambda k: by_cost(_cut((k, Fraction(1, k)))))
        bound = min((_cut((m, 1), (leanest, Fraction(n - m, leanest))) for m in (convex + 1, longest)), key=by_cost)
        if steps.compare(bound, even(best)) < 0:
            return even_segments(n, best), steps.cost(bound)
    return even_segments(n, best), None
