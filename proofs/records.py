"""The best instances that we know for the open problems of "How Far Must a Test Explore?", arXiv 2611.11899."""

from fractions import Fraction

import verify
from verify.claims import Check, claim

from .interfaces import source
from .interfaces.tools.tables import distance, failing, kinds, locally_exact, mass, samples

SOURCE = f"ours, for {source('section 6')}"


@claim("records/one-start-ratio", source=SOURCE, twins={"9/8": {"ratio": Fraction(9, 8)}})
def one_start_ratio(check: Check, ratio: Fraction = Fraction(19, 17)) -> None:
    """With m = 2 and one start state, both distances can be 19/17 times γ. So the K of Theorem 1(a) is above 1."""
    names = ["one-start-record", "padded:of=one-start-record"]
    for name in check.instances("an interface of 6 states at mean 2/3, and the same padded to 8", names):
        table = verify.read_interface(name)
        measure = samples(table, Fraction(2, 3))
        check.equal("the greatest start mass", max(table.start), 1)
        for kind, added in kinds(table):
            check.at_least(f"{kind} over γ", distance(table, measure, added) / mass(measure, failing(table)), ratio)


def _is_exact_and_far(check: Check, name: str, depth: int, bound: Fraction) -> None:
    table = verify.read_interface(name)
    for _ in check.instances(f"an interface of {len(table.states)} states with m = {len(table.variables)}", [name]):
        starts = [x for x, weight in enumerate(table.start) if weight]
        check.that("each start is locally exact", all(locally_exact(table, x, depth) for x in starts))
        check.at_least("D∞", distance(table, table.start, True), bound)


@claim("records/a-2", source=SOURCE, twins={"at depth 3": {"depth": 3}, "3/5": {"bound": Fraction(3, 5)}})
def depth_two(check: Check, depth: int = 2, bound: Fraction = Fraction(1, 2)) -> None:
    """a₂ ≥ 1/2: start states that are locally exact to depth 2 can be at distance 1/2."""
    _is_exact_and_far(check, "exact-to-depth-2", depth, bound)


@claim("records/a-3", source=SOURCE, twins={"at depth 4": {"depth": 4}, "1/5": {"bound": Fraction(1, 5)}})
def depth_three(check: Check, depth: int = 3, bound: Fraction = Fraction(1, 6)) -> None:
    """a₃ ≥ 1/6: start states that are locally exact to depth 3 can be at distance 1/6."""
    _is_exact_and_far(check, "exact-to-depth-3", depth, bound)
