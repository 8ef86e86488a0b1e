"""The best instances that we know for the open problems of "How Far Must a Test Explore?", arXiv 2611.11899."""

from fractions import Fraction
from functools import cache

import verify
from verify.claims import Check, claim

from .interfaces import source
from .interfaces.tools.tables import distance, failing, kinds, locally_exact, mass, samples

SOURCE = f"ours, for {source('section 6')}"


@claim("records/one-start-ratio", source=SOURCE, twins={"9/8": {"ratio": Fraction(9, 8)}})
def one_start_ratio(check: Check, ratio: Fraction = Fraction(341, 305)) -> None:
    """With m = 2 and one start state, both distances can be 341/305 times γ. So the K of Theorem 1(a) is above 1."""
    names = ["one-start-record", "padded:of=one-start-record"]
    for name in check.instances("an interface of 6 states at mean 8/13, and the same padded to 8", names):
        table = verify.read_interface(name)
        measure = samples(table, Fraction(8, 13))
        check.equal("the greatest start mass", max(table.start), 1)
        for kind, added in kinds(table):
            check.at_least(f"{kind} over γ", distance(table, measure, added) / mass(measure, failing(table)), ratio)


@cache
def _certified(name: str) -> tuple[verify.Interface, verify.Distance]:
    """One certificate covers the distance and the depth."""
    table = verify.read_interface(name)
    return table, verify.distance(table, added_states=True, recheck="always")


@cache
def _is_exact(name: str, depth: int) -> bool:
    table, _ = _certified(name)
    return all(locally_exact(table, x, depth) for x, weight in enumerate(table.start) if weight)


def _is_exact_and_far(check: Check, name: str, depth: int, bound: Fraction) -> None:
    table, result = _certified(name)
    for _ in check.instances(f"an interface of {len(table.states):,} states with m = {len(table.variables)}", [name]):
        check.that("the checker accepts the certificate", result.checked)
        check.that("the certificate covers the depth", (result.exact_depth or 0) >= depth)
        check.that("each start is locally exact", _is_exact(name, depth))
        check.at_least("D∞", result.lower, bound, within=(0, 1))


@claim("records/a-2", source=SOURCE, twins={"at depth 3": {"depth": 3}, "3/5": {"bound": Fraction(3, 5)}})
def depth_two(check: Check, depth: int = 2, bound: Fraction = Fraction(1, 2)) -> None:
    """a₂ ≥ 1/2: start states that are locally exact to depth 2 can be at distance 1/2."""
    _is_exact_and_far(check, "exact-to-depth-2", depth, bound)


@claim("records/a-3", source=SOURCE, twins={"at depth 4": {"depth": 4}, "1/5": {"bound": Fraction(1, 5)}})
def depth_three(check: Check, depth: int = 3, bound: Fraction = Fraction(1, 6)) -> None:
    """a₃ ≥ 1/6: start states that are locally exact to depth 3 can be at distance 1/6."""
    _is_exact_and_far(check, "exact-to-depth-3", depth, bound)


@claim("records/a-4", source=SOURCE, twins={"at depth 5": {"depth": 5}, "1/8": {"bound": Fraction(1, 8)}})
def depth_four(check: Check, depth: int = 4, bound: Fraction = Fraction(1, 9)) -> None:
    """a₄ ≥ 1/9: start states that are locally exact to depth 4 can be at distance 1/9."""
    _is_exact_and_far(check, "exact-to-depth-4", depth, bound)


@claim("records/a-5", source=SOURCE, twins={"at depth 6": {"depth": 6}, "1/11": {"bound": Fraction(1, 11)}})
def depth_five(check: Check, depth: int = 5, bound: Fraction = Fraction(1, 12)) -> None:
    """a₅ ≥ 1/12: start states that are locally exact to depth 5 can be at distance 1/12."""
    _is_exact_and_far(check, "exact-to-depth-5", depth, bound)
