"""For each kind of policy, the cheapest setting within a failure budget."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cache
from math import ceil

from verify.costs import laws
from verify.costs.chain import ZERO, Chain
from verify.costs.numerics.plurality import max_votes
from verify.costs.numerics.quantities import Quantity, first, quantity, within
from verify.costs.optimising.partitions import best_partition
from verify.costs.optimising.placement import Placed, best_placement
from verify.costs.policies import Policy, Segments, forecast, kept_step
from verify.costs.results.wording import chance
from verify.errors import counted

MAX_CHECKS = 64  # past the fewest that can meet the budget


@dataclass(frozen=True)
class Tuned:
    """A policy and its forecast. If no setting meets the budget, it is the safest, and `reason` says what fails.

    `lower` is set where a cheaper setting may exist, and bounds its cost.
    """

    policy: Policy
    cost: Quantity
    failure: Quantity
    meets: bool
    reason: str | None = None
    lower: Quantity | None = None

    @property
    def status(self) -> str:
        return "bounded" if self.lower is not None else "exact" if self.meets else "infeasible"


def fixed(chain: Chain, policy: Policy, budget: Fraction | None, reason: str | None = None) -> Tuned:
    cost, failure = forecast(chain, policy)
    meets = within(failure, budget)
    return Tuned(policy, cost, failure, meets, None if meets else reason or f"it fails with chance {chance(failure)}")


def _fewest_checks(chain: Chain, budget: Fraction | None, policy: Callable[[Chain, int], Policy], least: int) -> Tuned:
    """The odds that a kept step is wrong are a sum of two exponentials in t: they fall, and may then rise."""
    worst = replace(chain, steps=1, error=(max(chain.error),))

    @cache
    def step_failure(t: int) -> Quantity:
        return forecast(worst, policy(worst, t)).failure

    def stops(t: int) -> bool:
        return within(forecast(chain, policy(chain, t)).failure, budget) or step_failure(t + 1) >= step_failure(t)

    cuts = bool(policy(worst, 1).segments)
    persistent = chain.segment_missed or (chain.missed and (chain.segment_false_accept or not cuts))
    useless = chain.false_accept >= 1 - chain.false_reject
    if budget is not None and chain.false_accept and not useless and not (persistent and chain.false_reject):
        # Each further check helps, towards a limit that none reaches.
        limit = forecast(replace(chain, false_accept=ZERO, false_reject=ZERO), policy(chain, 1)).failure
        start = fixed(chain, policy(chain, least), budget)
        if not start.meets and (not budget or limit >= budget):
            cause = f"the errors that every check misses leave more than {chance(limit)}"
            return replace(start, reason=cause if persistent else "checks that may accept an error never reach 0")
    checks = first(stops, least) or 0
    if useless and not cuts:
        cause = "a check accepts a wrong step at least as often as a right one, so checking does not help"
    else:
        cause = "the errors that every check misses remain, and further checks do not lower the risk"
    return fixed(chain, policy(chain, checks), budget, cause)


def best_local(chain: Chain, budget: Fraction | None, least: int = 0) -> Tuned:
    return _fewest_checks(chain, budget, lambda _, t: Policy("local", checks=t), least)


def best_votes(chain: Chain, budget: Fraction, most: int | None = None) -> Tuned:
    """While the right answer is the likeliest, plurality is the best guess, so more votes never do worse."""

    def tried(votes: int, reason: str | None = None) -> Tuned:
        return fixed(chain, Policy("vote", votes), budget, reason)

    limit, lead = most or max_votes(chain.alternatives), laws.VOTE_LEAD(chain.symbols)
    if (single := tried(1)).meets:
        return single
    if not budget:
        return tried(1, "any number of votes can go wrong")
    if lead <= 0:
        cause = "a wrong answer is at least as likely as the right one"
        if chain.is_even or budget < Fraction(chain.alternatives, chain.alternatives + 1):
            return tried(1, cause)
        scanned = next((found for votes in range(2, 100) if (found := tried(votes)).meets), None)
        return scanned or replace(tried(1, f"{cause} at some step"), lower=quantity(100 * chain.steps))
    if votes := first(lambda votes: tried(votes).meets, 2, limit):
        return tried(votes)
    # Past the exact distribution's reach, the order bound still says what is enough.
    enough = ceil(float(order_bound(chain, budget) or 0) * (1 + 1e-12)) if lead > Fraction(1, 10**100) else 0
    lower, cause = (
        quantity((limit + 1) * chain.steps),
        f"it takes more than {counted(limit, 'vote')}, the most that are tried",
    )
    if not enough:
        return replace(tried(1, cause), lower=lower)
    return Tuned(Policy("vote", enough), quantity(enough * chain.steps), quantity(budget), True, cause, lower)


def order_bound(chain: Chain, budget: Fraction | None) -> Quantity | None:
    lead = laws.VOTE_LEAD(chain.symbols)
    return laws.VOTE_ORDER_BOUND(chain.symbols, gamma=lead, delta=budget) if budget and lead > 0 else None


def _cut(chain: Chain, checks: int, budget: Fraction | None) -> Placed | None:
    if not chain.is_even:
        return best_placement(chain, checks, budget)
    segments = best_partition(chain, kept_step(chain, checks), budget)
    return Placed(segments, None) if segments else None


def segmented(checks: int, segments: tuple[Segments, ...]) -> Policy:
    return Policy("joint" if checks else "rollback", checks=checks, segments=segments)


def best_segments(chain: Chain, checks: int, budget: Fraction | None) -> Tuned:
    if placed := _cut(chain, checks, budget):
        tuned = fixed(chain, segmented(checks, placed.segments), budget)
        cause = "the budget binds and the steps differ, so a slightly cheaper cut may exist"
        return tuned if placed.lower is None else replace(tuned, lower=placed.lower, reason=cause)
    safest = segmented(checks, (Segments(1, chain.steps),))
    return fixed(chain, safest, budget, "even a check after every step lets too many errors through")


def best_joint(chain: Chain, budget: Fraction | None, least: int, cut: tuple[Segments, ...] | None = None) -> Tuned:
    """Try each number of checks in turn, until its steps alone cost more than the best. `cut` fixes the segments."""

    def tried(checks: int) -> Tuned:
        return fixed(chain, segmented(checks, cut), budget) if cut else best_segments(chain, checks, budget)

    def floor(checks: int) -> Quantity:
        once = (chain.segment_check_cost or 0) + 2 * chain.transfer_price
        return forecast(chain, Policy("local", checks=checks)).cost + once

    safest = _fewest_checks(chain, budget, lambda c, t: segmented(t, (Segments(1, c.steps),)), least)
    if not safest.meets:
        return safest
    start = safest.policy.checks
    # Without errors, or without false accepts, a second check can catch nothing new.
    last = start + MAX_CHECKS if chain.false_accept and any(chain.error) else max(start, 1)
    best, doubts = tried(start), list[Tuned]()
    for checks in range(start + 1, last + 1):
        if best.meets and floor(checks) >= best.cost:
            break
        other = tried(checks)
        if other.meets and (not best.meets or other.cost < best.cost):
            best, other = other, best
        doubts.append(other)
    else:
        if last > start + 1 and not (best.meets and floor(last + 1) >= best.cost):
            cause = f"checks cost so little that more than {last} a step may be cheaper still"
            doubts.append(replace(best, lower=floor(last + 1), reason=cause))
    open_doubts = [
        (d.lower, d.reason) for d in (best, *doubts) if d.lower is not None and (not best.meets or d.lower < best.cost)
    ]
    lower, reason = min(open_doubts, key=lambda doubt: doubt[0], default=(None, best.reason))
    return replace(best, lower=lower, reason=reason)


def all_policies(chain: Chain, budget: Fraction, to_beat: bool = False) -> list[Tuned]:
    """Each kind that is on offer, simplest first. With `to_beat`, votes are tried only while they could be cheapest."""
    checked = [best_local(chain, budget, least=1)] if chain.check_cost is not None else []
    if chain.segment_check_cost is not None:
        checked.append(best_segments(chain, 0, budget))
        checked += [best_joint(chain, budget, least=1)] if chain.check_cost is not None else []
    rival = cheapest(checked) if to_beat else None
    most = int(min(float(rival.cost) / chain.steps + 1, max_votes(chain.alternatives))) if rival else None
    voting = best_votes(chain, budget, most)
    return [fixed(chain, Policy("none"), budget), fixed(chain, Policy("whole"), budget), voting, *checked]


def cheapest(options: list[Tuned]) -> Tuned | None:
    return min((option for option in options if option.meets), key=lambda option: option.cost, default=None)
