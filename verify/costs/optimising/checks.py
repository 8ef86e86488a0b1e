"""How many local checks each step should get.

*Retry alone.* More checks cost more, so the cheapest number is the fewest that meets the budget. The odds that a kept
step is wrong are a sum of two exponentials in the number t of checks: the errors that slip through fade, while those
that every check misses gain on the right results that are rejected. So the chance of failure falls and may then rise,
and the numbers that meet a budget form one range. Bisection finds its start.

*With segments.* More checks may now pay, since they make longer segments safe, and the cost need not have a single
minimum in t. So t is found by branch and bound. `KeptSteps` relaxes a whole range of t at once, and the cheapest cut of
that relaxation bounds the range from below. A range whose bound is below the best policy so far is split.

Here 0 checks cost 1,845.5 and 1 check 1,435.5, and the bound for 2 and more is 1,667.5:

>>> chain = Chain.of(1020, "5%", check_cost=0.2, false_accept="1%", false_reject="5%", segment_check_cost=2)
>>> best = best_joint(chain, None, 0)
>>> str(best.policy), [(part.fewest, part.most) for part in best.evidence]
('1 check a step, 20 segments of 51', [(0, 0), (1, 1), (2, None)])
"""

from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

from verify.costs.chain import ZERO, Chain
from verify.costs.numerics.quantities import Quantity, TooClose, compare, first, within
from verify.costs.optimising.cuts import BestCut, Evidence, best_cut
from verify.costs.optimising.tuned import Tuned, fixed
from verify.costs.policies import Policy, Segments, cut_of, forecast
from verify.costs.steps import KeptSteps
from verify.costs.wording import chance

MAX_RANGES = 256
_MANY_CHECKS = 64  # past the fewest that meet the budget


def checked(checks: int, segments: tuple[Segments, ...]) -> Policy:
    return Policy("local" if not segments else "joint" if checks else "rollback", checks=checks, segments=segments)


def fewest_checks(chain: Chain, budget: Fraction | None, least: int, segments: tuple[Segments, ...] = ()) -> Tuned:
    """The fewest checks from `least` on with which these segments meet the budget, or else the safest number."""
    cut = cut_of(chain, segments) if segments else None
    # If no two steps share a segment, each step's risk moves with t in the same way, so one step shows the trend.
    alone = all(length == 1 for length, _ in segments)
    sample = replace(chain, steps=1, error=(max(chain.error),)) if alone else chain
    sample_cut = cut_of(sample, (Segments(1, 1),)) if alone and segments else cut

    def meets(checks: int) -> bool:
        return within(KeptSteps(chain, checks, checks).failure(cut), budget)

    def stops(checks: int) -> bool:
        now, then = (KeptSteps(sample, t, t).survival(sample_cut) for t in (checks, checks + 1))
        return meets(checks) or then <= now

    cause = "the errors that every check misses remain, and further checks do not lower the risk"
    if chain.false_accept >= 1 - chain.false_reject:
        checks, cause = (
            least,
            "a check accepts a wrong step at least as often as a right one, so checking does not help",
        )
    elif not chain.can_err or (segments and not chain.segment_false_accept):
        checks = least
    elif not chain.false_accept:
        checks = least if least or stops(0) else 1
    elif chain.missed and chain.false_reject:
        checks = first(stops, least) or 0
    else:  # each further check helps, towards a limit that none reaches
        limit = forecast(replace(chain, false_accept=ZERO, false_reject=ZERO), checked(1, segments)).failure
        checks = first(meets, least) or 0 if budget is None or limit < budget else least
        remains = f"the errors that every check misses leave more than {chance(limit)}"
        cause = remains if chain.missed else "checks that may accept an error never reach 0"
    return fixed(chain, checked(checks, segments), budget, cause)


def best_segments(chain: Chain, checks: int, budget: Fraction | None) -> Tuned:
    """The cheapest cut for this number of checks."""
    steps, safest = KeptSteps(chain, checks, checks), (Segments(1, chain.steps),)
    if budget is not None and not within(steps.failure(cut_of(chain, safest)), budget):
        cause = "even a check after every step lets too many errors through"
        return fixed(chain, checked(checks, safest), budget, cause)
    found = best_cut(steps, budget)
    reason = found.reason if found.lower else None
    return replace(_tuned(steps, found), lower=found.lower, reason=reason, evidence=(found.evidence,))


def _tuned(steps: KeptSteps, found: BestCut) -> Tuned:
    cut = cut_of(steps.chain, found.segments)
    return Tuned(checked(steps.fewest, found.segments), steps.cost(cut), steps.failure(cut), True)


def best_joint(chain: Chain, budget: Fraction | None, least: int, segments: tuple[Segments, ...] = ()) -> Tuned:
    """The cheapest checks and cut together, with `least` checks or more. In a tie, the fewest checks win.

    `segments`, if there are any, fix the cut.
    """
    safest = fewest_checks(chain, budget, least, segments or (Segments(1, chain.steps),))
    return _BranchAndBound(chain, budget, safest, segments).run() if safest.meets else safest


class _Range(NamedTuple):
    """Some numbers of checks, and a bound on the cost of their policies. It is None if all are over the budget."""

    evidence: Evidence
    lower: Quantity | None
    can_split: bool = False
    reason: str | None = None


class _BranchAndBound:
    def __init__(self, chain: Chain, budget: Fraction | None, safest: Tuned, segments: tuple[Segments, ...]) -> None:
        self._chain, self._budget, self._segments = chain, budget, segments
        self._best, self._start = safest, safest.policy.checks
        self._safest_cut = cut_of(chain, safest.policy.segments)

    def run(self) -> Tuned:
        ranges = [_Range(Evidence(0, self._start - 1), None)] * (self._start > 0) + self._split(self._start, None)
        while len(ranges) < MAX_RANGES and (waiting := list(filter(self._is_worth_splitting, ranges))):
            chosen = min(waiting, key=lambda part: float(part.lower or 0))
            parts = self._split(chosen.evidence.fewest, chosen.evidence.most)
            ranges = [new for old in ranges for new in (parts if old is chosen else [old])]
        best = replace(self._best, evidence=tuple(part.evidence for part in ranges))
        doubts = [(part.lower, part.reason) for part in ranges if part.lower and _sign(part.lower, best.cost) < 0]
        lower, reason = min(doubts, key=lambda doubt: float(doubt[0]), default=(None, None))
        return replace(best, lower=lower, reason=reason)

    def _is_worth_splitting(self, part: _Range) -> bool:
        if not part.can_split or part.lower is None:
            return False
        fewest, most, best = part.evidence.fewest, part.evidence.most, self._best
        # Free checks may help for ever, by ever less. Such a range stays open, and the answer is a bound.
        is_endless = most is None and not self._chain.check_cost and fewest > self._start + _MANY_CHECKS
        if is_endless and float(best.cost / part.lower) < 1 + 1e-15:
            return False
        return _sign(part.lower, best.cost) < (fewest < best.policy.checks)

    def _split(self, fewest: int, most: int | None) -> list[_Range]:
        """One number of checks, which may give a better policy, and the ranges on each side of it."""
        if not KeptSteps(self._chain, fewest, most).is_relaxed:
            return [self._bounded(fewest, most)]
        middle = fewest + (fewest - self._start) // 2 if most is None else (fewest + most) // 2
        single = self._bounded(middle, middle)
        below = [self._bounded(fewest, middle - 1)] if middle > fewest else []
        return [*below, single, *([self._bounded(middle + 1, most)] if middle != most else [])]

    def _bounded(self, fewest: int, most: int | None) -> _Range:
        steps, plain, best = KeptSteps(self._chain, fewest, most), Evidence(fewest, most), self._best
        if fewest > self._start:
            if _sign(steps.least_cost, best.cost) > 0:
                return _Range(plain, steps.least_cost)
            # The numbers that meet the budget form one range, which begins at the start.
            if not self._meets(KeptSteps(self._chain, fewest, fewest) if steps.is_relaxed else steps):
                return _Range(plain, None)
        found = BestCut(self._segments, plain) if self._segments else best_cut(steps, self._budget, best.cost)
        tuned = _tuned(steps, found)
        if steps.is_relaxed:
            many = f"checks cost so little that {fewest:,} or more a step may be cheaper still"
            return _Range(found.evidence, found.lower or tuned.cost, True, many)
        if tuned.policy == best.policy:
            tuned = best
        elif _sign(tuned.cost, best.cost, if_too_close=1) < (fewest <= best.policy.checks):
            self._best = tuned
        reason = found.reason if found.lower else "the costs of some policies are too close to tell apart"
        return _Range(found.evidence, found.lower or tuned.cost, False, reason)

    def _meets(self, steps: KeptSteps) -> bool:
        return within(steps.failure(self._safest_cut), self._budget)


def _sign(one: Quantity, other: Quantity, if_too_close: int = -1) -> int:
    """By default, a bound that cannot be told from the best cost counts as below it, so nothing is claimed."""
    try:
        return compare(one, other)
    except TooClose:
        return if_too_close
