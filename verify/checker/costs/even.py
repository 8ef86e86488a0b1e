"""Where all steps are alike, a few rivals stand for all cuts.

A segment of k steps costs f(k), which is a linear function of k times a logistic one, plus a constant. Its second
derivative changes sign once at most, and so do its second differences: f is convex up to some length, and concave from
there on. Call a segment past that length long. A segment's risk is convex in k and 0 at 0, so evening out two segments
or splitting one never raises the chance of failure.

No long segment. The most even cut into N segments is then the cheapest and the safest. It costs n times the cost per
step at length n / N, which falls and then rises. So the best N is next to n / k, for the k with the least f(k) / k, or
it is the fewest that meets the budget.

A long segment, of m steps. The cut costs at least f(m), plus the other steps at the least cost per step of any segment
that the budget allows. That is concave in m, so only the shortest and the longest m need to be tried.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from fractions import Fraction

from .laws import Cut, Segment, Steps


def first(holds: Callable[[int], bool], low: int, high: int) -> int:
    """The first integer from `low` on for a condition that stays true once it is; `high` if none before it."""
    stride = 1
    while low < high:
        probe = min(low + stride - 1, (low + high) // 2)
        low, high, stride = (low, probe, stride) if holds(probe) else (probe + 1, high, 2 * stride)
    return high


def rivals(steps: Steps) -> Iterator[tuple[Cut, bool]]:
    """Cuts, of which one costs no more than any within the budget; and whether each is real, or only a bound."""
    chain, n = steps.chain, steps.chain.n

    def cut(*runs: tuple[int, int | Fraction]) -> Cut:
        return sum((Counter[Segment]({((0, length),): times}) for length, times in runs), Counter())

    def even(count: int) -> Cut:
        return cut((n // count + 1, n % count), (n // count, count - n % count))

    def is_leaner(k: int, other: int) -> bool:
        return steps.sign(cut((k, other)), cut((other, k))) < 0

    def bends_down(k: int) -> bool:
        a = chain.judge.quickest
        cost, odds, _ = steps.step(a, 0)
        # By its second derivative f is convex while this holds, even where it is too straight to tell.
        if (odds * (cost * a.of(k + 1) + a.of(chain.attempt + chain.r))).sign(cost + cost) == -1:
            return False
        return steps.sign(cut((k - 1, 1), (k + 1, 1)), cut((k, 2))) < 0

    convex = first(bends_down, 2, n) if chain.fa else n
    best = first(lambda k: not is_leaner(k + 1, k), 1, convex)
    fewest = max(first(lambda count: steps.meets(even(count)), 1, n), -(-n // convex))
    for count in {n // best, -(-n // best)}:
        yield even(max(count, fewest)), True
    longest = first(lambda k: not steps.meets(cut((k + 1, 1), (1, n - k - 1))), convex, n)
    if longest > convex:
        best = longest if is_leaner(longest, best) else best
        for m in (convex + 1, longest):
            yield cut((m, 1), (best, Fraction(n - m, best))), m == n
