"""The cheapest cut for given local checks, by whichever method suits the chain, and the evidence for it."""

from fractions import Fraction
from itertools import pairwise
from typing import Any, NamedTuple

from verify.costs.numerics.quantities import Quantity, TooClose
from verify.costs.optimising.constrained import best_placement
from verify.costs.optimising.partitions import best_partition
from verify.costs.policies import Segments, cut_of, of_lengths
from verify.costs.steps import KeptSteps
from verify.exact import spelled

MAX_UNEVEN_STEPS = 200  # with one error rate, the longest chain on which uneven cuts are searched


class Evidence(NamedTuple):
    """What the checker needs to bound all policies with `fewest` to `most` checks a step.

    `starts` are the shortest paths under `price`, where the bound rests on them. `effort` counts the blocks and the
    labels that the search took, which the checker goes through too.
    """

    fewest: int
    most: int | None
    price: Fraction = Fraction(0)
    starts: tuple[int, ...] = ()
    effort: int = 0

    def to_json(self) -> dict[str, Any]:
        paths = {"price": spelled(self.price), "starts": list(self.starts)} if self.starts else {}
        return {"fewest": self.fewest, "most": self.most, **paths}


class BestCut(NamedTuple):
    """`lower` is None if no cut is cheaper. Otherwise it bounds the cheapest, and `reason` says why there is a gap."""

    segments: tuple[Segments, ...]
    evidence: Evidence
    lower: Quantity | None = None
    reason: str | None = None


def best_cut(steps: KeptSteps, budget: Fraction | None, upper: Quantity | None = None) -> BestCut:
    """A check after every step must meet the budget. No effort is spent on cuts that cost more than `upper`."""
    n, plain = steps.chain.steps, Evidence(steps.fewest, steps.most)
    if not steps.has_visible_errors:
        return BestCut((Segments(n, 1),), plain)
    try:
        if not steps.chain.is_even:
            return _placed(steps, budget, upper)
        segments, lower = best_partition(steps, budget)
        even = BestCut(segments, plain, lower, "an uneven cut with a very long segment may be cheaper")
        if lower is None or n > MAX_UNEVEN_STEPS or steps.is_relaxed or (upper is not None and lower > upper):
            return even
        cost = steps.cost(cut_of(steps.chain, segments))
        found = _placed(steps, budget, cost if upper is None else min(cost, upper))
        if steps.compare(cut_of(steps.chain, found.segments), cut_of(steps.chain, segments)) < 0:
            return found
        return found._replace(segments=segments, lower=None if found.lower is cost else found.lower)
    except TooClose:
        return BestCut((Segments(1, n),), plain, steps.least_cost, "the costs of some cuts are too close to tell apart")


def _placed(steps: KeptSteps, budget: Fraction | None, upper: Quantity | None) -> BestCut:
    ends, lower, paths, labels = best_placement(steps, budget, upper)
    segments, evidence = of_lengths(end - start for start, end in pairwise(ends)), Evidence(steps.fewest, steps.most)
    if paths is None:
        return BestCut(segments, evidence, lower, "there are too many cuts with very long segments to try them all")
    evidence = evidence._replace(price=paths.price, starts=tuple(paths.starts[1:]), effort=paths.blocks_tried + labels)
    reason = "the budget binds on a long chain, so a slightly cheaper cut may exist"
    return BestCut(segments, evidence, lower, reason)
