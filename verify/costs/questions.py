"""The questions about one kind of policy, each as one call."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from fractions import Fraction
from typing import Any, TypeVar

from verify.costs import laws
from verify.costs.approximations import outside_the_growth_law, outside_the_rules, real_interval
from verify.costs.chain import ZERO, Chain, Errors, budget_of, rate
from verify.costs.derivation import derive
from verify.costs.numerics.plurality import max_votes
from verify.costs.optimising.checks import best_joint, best_segments, checked, fewest_checks
from verify.costs.optimising.tuned import Tuned, fixed
from verify.costs.optimising.votes import best_votes, order_bound
from verify.costs.policies import Policy, Segments, cut_of, every, forecast, under_hazard
from verify.costs.results.forecasts import Option
from verify.costs.results.plans import Plan
from verify.costs.results.rollback import Checkpoint, Envelope, Joint, Rule
from verify.costs.results.stepwise import Retry, Vote
from verify.costs.steps import KeptSteps
from verify.errors import InputError, Interrupted, located
from verify.exact import Number, count_of
from verify.reading.arguments import flag, refuse
from verify.reading.notes import with_notes
from verify.rechecking import rechecks
from verify.runtime.anytime import Deadline

_AS_SEGMENT_CHECK = {f"segment_{name}": name for name in ("check_cost", "false_accept", "false_reject")}


Answer = TypeVar("Answer", Checkpoint, Retry, Joint, Vote, Plan)


def simulated(
    result: Answer, chain: Chain, tuned: Tuned, simulate: bool | Number, seed: Number, deadline: Deadline
) -> Answer:
    """The result with its simulation. `simulate` is False, True, or a number of runs."""
    runs = None if isinstance(simulate, bool) else count_of("simulate", simulate, 2, 10**7)
    start = count_of("seed", seed, 0, 1 << 64) or 0
    if simulate is False or simulate is None or not tuned.meets:
        return result
    try:
        from verify.costs import simulation

        return replace(result, simulation=simulation.simulate(chain, tuned.policy, runs, start, deadline))
    except TimeoutError:
        return with_notes(result, ("The simulation is left out, as time ran out; fewer --runs take less.",))
    except KeyboardInterrupt:
        raise Interrupted(with_notes(result, ("The simulation is left out, as it was interrupted.",))) from None


def _common(chain: Chain, budget: Fraction | None, tuned: Tuned, chosen: bool) -> dict[str, Any]:
    return {"simulation": None, "_option": Option._of(tuned), "_chain": chain, "_budget": budget, "_chosen": chosen}


def _asked(name: str, checks: int | None, cut: tuple[Segments, ...] | None, tuned: Tuned) -> dict[str, Any]:
    """What the certificate needs."""
    asked = {"question": f"cost-{name}", "checks": checks, "interval": cut[0].length if cut else None}
    return {"_asked": asked, "_evidence": tuned.evidence}


def _require_costs(**costs: Number) -> None:
    """To a chain, a check whose cost is None is not on offer."""
    for name, cost in costs.items():
        if cost is None:
            refuse(name, "a number", cost)


def _cut(chain: Chain, interval: Number | None) -> tuple[Segments, ...] | None:
    length = count_of("interval", interval, 1, chain.steps)
    return None if length is None else every(chain.steps, length)


def _envelope(chain: Chain, tuned: Tuned, hazard: tuple[Number, Number] | None) -> Envelope | None:
    if hazard is None:
        return None
    if isinstance(hazard, str | bytes | Mapping) or not isinstance(hazard, Iterable) or len(hazard := (*hazard,)) != 2:
        refuse("hazard", "a pair: the lowest and the highest chance of an error", hazard)
    with located("hazard"):
        low, high = map(rate, hazard)
        if not low <= min(chain.error) <= max(chain.error) <= high:
            raise InputError("give the lowest and the highest chance of an error, with the error rate between them")
    if not tuned.meets:
        return None
    best, worst = under_hazard(chain, tuned.policy, low, high)
    risks = None if chain.segment_missed else (float(best.failure), float(worst.failure))
    return Envelope((low, high), (float(best.cost), float(worst.cost)), risks)


def _rules(chain: Chain, best: Tuned) -> tuple[Rule, ...]:
    rules, steps = [], KeptSteps(chain, 0, 0)
    for name, law in (("square root", laws.SQUARE_ROOT_RULE), ("Young-Daly", laws.YOUNG_DALY)):
        interval = float(law(chain.symbols, c=chain.symbols["c_s"]))
        rounded = max(1, round(min(interval, chain.steps)))
        cut = cut_of(chain, every(chain.steps, rounded))
        cost = steps.cost(cut)
        excess = float(cost / best.cost - 1) if steps.compare(cut, cut_of(chain, best.policy.segments)) else 0.0
        rules.append(Rule(name, interval, rounded, float(cost), excess))
    return tuple(rules)


@rechecks
def checkpoint(
    steps: Number | None,
    error: Errors,
    check_cost: Number,
    *,
    false_accept: Number = 0,
    false_reject: Number = 0,
    missed: Number = 0,
    restart_cost: Number = 0,
    transfer_price: Number = 0,
    failure: Number | None = None,
    interval: Number | None = None,
    hazard: tuple[Number, Number] | None = None,
    derivation: bool = False,
    simulate: bool | Number = False,
    seed: Number = 0,
    timeout: Number | None = None,
    recheck: str = "auto",
) -> Checkpoint:
    """The cheapest cut of a chain into segments that are checked, and redone if they are rejected.

    Costs are in model calls. A number may be an int, a float, a Fraction, or text such as "5%" or "1/3".

    Parameters
    ----------
    steps : int or None
        The length of the chain, up to 10^18. It may be None if `error` is a list.
    error : number or list of numbers
        The chance that a call is wrong, or one such chance for each step in order.
    check_cost : number
        The cost of the check at the end of a segment.
    false_accept : number
        The chance that this check accepts a wrong result.
    false_reject : number
        The chance that it rejects a right one. The two must add up to less than 1.
    missed : number
        The share of errors that every check misses, however often it is repeated.
    restart_cost : number
        What each retry or rollback costs besides the work that is redone.
    transfer_price : number
        The cost of loading a checkpoint, which each attempt does, and of storing one.
    failure : number, optional
        The failure budget: the highest chance of a wrong result. Without it, only the cost counts.
    interval : int, optional
        Check after every so many steps, and do not seek the best cut.
    hazard : pair of numbers, optional
        Also bound the policy's cost and risk under dependent errors, if each call's chance to be wrong stays between
        these two whatever came before.
    derivation : bool
        Also derive the best interval from the law, step by step. This needs one error rate.
    simulate : bool or int
        Also run the policy on random draws: 10,000 times for True, or so many times.
    seed : int
        The seed of those draws.
    timeout : number, optional
        Seconds after which the simulation is given up.
    recheck : {"auto", "always", "never"}
        Whether the checker is run on the answer. "auto" runs it where that is quick. The result's `checked` tells.

    Returns
    -------
    Checkpoint
        The cut, its expected cost and its chance of failure. `status` is "exact", "bounded" or "infeasible".

    Raises
    ------
    InputError
        If an argument is of the wrong kind or out of range.

    Examples
    --------
    >>> result = checkpoint(97, "1%", 3)
    >>> str(result.policy), round(result.expected_cost, 2)
    ('1 segment of 17 and 5 of 16', 135.3)
    """
    deadline = Deadline.after(timeout)
    _require_costs(check_cost=check_cost)
    derivation = flag("derivation", derivation)
    check = dict(zip(_AS_SEGMENT_CHECK, (check_cost, false_accept, false_reject), strict=True))
    chain = Chain.of(
        steps,
        error,
        _AS_SEGMENT_CHECK,
        missed=missed,
        restart_cost=restart_cost,
        transfer_price=transfer_price,
        **check,
    )
    budget, cut = budget_of(failure), _cut(chain, interval)
    tuned = fixed(chain, checked(0, cut), budget) if cut else best_segments(chain, 0, budget)
    if derivation and not chain.is_even:
        raise InputError("derivation: the law is derived for one error rate, not for a list")
    needed, omitted = outside_the_rules(chain), []
    if needed and (derivation or not cut):
        left_out = ["The square-root rule", "Young-Daly's formula", *["the derivation"] * derivation]
        omitted.append(f"{', '.join(left_out[:-1])} and {left_out[-1]} are left out: they assume {needed}.")
    result = Checkpoint(
        **_common(chain, budget, tuned, not cut),
        **_asked("checkpoint", 0, cut, tuned),
        omitted=tuple(omitted),
        envelope=_envelope(chain, tuned, hazard),
        real_interval=real_interval(chain),
        rules=() if needed or cut else _rules(chain, tuned),
        derivation=derive(chain) if derivation and not needed else (),
    )
    return simulated(result, chain, tuned, simulate, seed, deadline)


@rechecks
def retry(
    steps: Number | None,
    error: Errors,
    check_cost: Number,
    *,
    false_accept: Number = 0,
    false_reject: Number = 0,
    missed: Number = 0,
    restart_cost: Number = 0,
    short_circuit: bool = False,
    failure: Number | None = None,
    checks: Number | None = None,
    simulate: bool | Number = False,
    seed: Number = 0,
    timeout: Number | None = None,
    recheck: str = "auto",
) -> Retry:
    """The fewest checks of each step that meet a failure budget, if a step is retried until all accept it.

    Costs are in model calls. A number may be an int, a float, a Fraction, or text such as "5%" or "1/3".

    Parameters
    ----------
    steps : int or None
        The length of the chain, up to 10^18. It may be None if `error` is a list.
    error : number or list of numbers
        The chance that a call is wrong, or one such chance for each step in order.
    check_cost : number
        The cost of one check of a step.
    false_accept : number
        The chance that this check accepts a wrong result.
    false_reject : number
        The chance that it rejects a right one.
    missed : number
        The share of errors that every check misses, however often it is repeated.
    restart_cost : number
        What each retry or rollback costs besides the work that is redone.
    short_circuit : bool
        Whether a step's checks stop at the first rejection.
    failure : number, optional
        The failure budget: the highest chance of a wrong result. For checks that accept no error, it is 0 by default.
    checks : int, optional
        Use this many checks of each step, and do not seek the best number.
    simulate : bool or int
        Also run the policy on random draws: 10,000 times for True, or so many times.
    seed : int
        The seed of those draws.
    timeout : number, optional
        Seconds after which the simulation is given up.
    recheck : {"auto", "always", "never"}
        Whether the checker is run on the answer. "auto" runs it where that is quick. The result's `checked` tells.

    Returns
    -------
    Retry
        The number of checks, their expected cost and their chance of failure. `status` is "exact" or "infeasible".

    Raises
    ------
    InputError
        If an argument is of the wrong kind or out of range, or if the checks can accept an error and neither `failure`
        nor `checks` is given.

    Examples
    --------
    >>> retry(1020, "5%", 0.2, false_accept="1%", false_reject="5%", failure="1%").checks
    2
    """
    deadline = Deadline.after(timeout)
    _require_costs(check_cost=check_cost)
    faults = {"false_accept": false_accept, "false_reject": false_reject, "missed": missed}
    chain = Chain.of(
        steps, error, None, check_cost=check_cost, restart_cost=restart_cost, short_circuit=short_circuit, **faults
    )
    budget, count = budget_of(failure), count_of("checks", checks)
    if budget is None and count is None:
        if chain.false_accept or chain.missed:
            raise InputError("failure: these checks can accept an error, so give a budget, or a number of checks")
        budget = ZERO
    tuned = fewest_checks(chain, budget, 0) if count is None else fixed(chain, checked(count, ()), budget)
    known = chain.symbols | {"t": tuned.policy.checks}
    needed = outside_the_growth_law(chain, budget if count is None else None)
    is_missed = needed and chain.false_accept and count is None
    result = Retry(
        **_common(chain, budget, tuned, count is None),
        **_asked("retry", count, None, tuned),
        omitted=(f"The growth law n (n/δ)^α is left out: it assumes {needed}.",) if is_missed else (),
        attempt={
            law.name: float(law(known))
            for law in (laws.RIGHT_ACCEPTED, laws.WRONG_ACCEPTED, laws.ACCEPTED, laws.RESIDUAL_ERROR)
        },
        exponent=None if needed else float(laws.EXPONENT(known)),
        short_circuit_cost=float(forecast(replace(chain, short_circuit=True), tuned.policy).cost),
    )
    return simulated(result, chain, tuned, simulate, seed, deadline)


@rechecks
def joint(
    steps: Number | None,
    error: Errors,
    check_cost: Number,
    segment_check_cost: Number,
    *,
    false_accept: Number = 0,
    false_reject: Number = 0,
    segment_false_accept: Number = 0,
    segment_false_reject: Number = 0,
    missed: Number = 0,
    segment_missed: Number | None = None,
    restart_cost: Number = 0,
    transfer_price: Number = 0,
    short_circuit: bool = False,
    failure: Number | None = None,
    checks: Number | None = None,
    interval: Number | None = None,
    hazard: tuple[Number, Number] | None = None,
    simulate: bool | Number = False,
    seed: Number = 0,
    timeout: Number | None = None,
    recheck: str = "auto",
) -> Joint:
    """The cheapest checks of each step and cut into checked segments, chosen together.

    Costs are in model calls. A number may be an int, a float, a Fraction, or text such as "5%" or "1/3".

    Parameters
    ----------
    steps : int or None
        The length of the chain, up to 10^18. It may be None if `error` is a list.
    error : number or list of numbers
        The chance that a call is wrong, or one such chance for each step in order.
    check_cost : number
        The cost of one check of a step.
    segment_check_cost : number
        The cost of the check at the end of a segment.
    false_accept : number
        The chance that this check accepts a wrong result.
    false_reject : number
        The chance that it rejects a right one.
    segment_false_accept : number
        The chance that the segment check accepts a wrong segment.
    segment_false_reject : number
        The chance that it rejects a right one. The two must add up to less than 1.
    missed : number
        The share of errors that every check misses, however often it is repeated.
    segment_missed : number, optional
        A smaller share, if the segment check sees some of those errors.
    restart_cost : number
        What each retry or rollback costs besides the work that is redone.
    transfer_price : number
        The cost of loading a checkpoint, which each attempt does, and of storing one.
    short_circuit : bool
        Whether a step's checks stop at the first rejection.
    failure : number, optional
        The failure budget: the highest chance of a wrong result. Without it, only the cost counts.
    checks : int, optional
        Use this many checks of each step, and do not seek the best number.
    interval : int, optional
        Check after every so many steps, and do not seek the best cut.
    hazard : pair of numbers, optional
        Also bound the policy's cost and risk under dependent errors, if each call's chance to be wrong stays between
        these two whatever came before.
    simulate : bool or int
        Also run the policy on random draws: 10,000 times for True, or so many times.
    seed : int
        The seed of those draws.
    timeout : number, optional
        Seconds after which the simulation is given up.
    recheck : {"auto", "always", "never"}
        Whether the checker is run on the answer. "auto" runs it where that is quick. The result's `checked` tells.

    Returns
    -------
    Joint
        The policy, its expected cost and its chance of failure. `status` is "exact", "bounded" or "infeasible".

    Raises
    ------
    InputError
        If an argument is of the wrong kind or out of range.

    Examples
    --------
    >>> str(joint(1020, "5%", 0.2, 2, false_accept="1%", false_reject="5%").policy)
    '1 check a step, 20 segments of 51'
    """
    deadline = Deadline.after(timeout)
    _require_costs(check_cost=check_cost, segment_check_cost=segment_check_cost)
    chain = Chain.of(
        steps,
        error,
        check_cost=check_cost,
        false_accept=false_accept,
        false_reject=false_reject,
        segment_check_cost=segment_check_cost,
        segment_false_accept=segment_false_accept,
        segment_false_reject=segment_false_reject,
        missed=missed,
        segment_missed=segment_missed,
        restart_cost=restart_cost,
        transfer_price=transfer_price,
        short_circuit=short_circuit,
    )
    budget, count, cut = budget_of(failure), count_of("checks", checks), _cut(chain, interval)
    if count is None:
        tuned = best_joint(chain, budget, 0, cut or ())
    else:
        tuned = fixed(chain, checked(count, cut), budget) if cut else best_segments(chain, count, budget)
    result = Joint(
        **_common(chain, budget, tuned, count is None and cut is None),
        **_asked("joint", count, cut, tuned),
        envelope=_envelope(chain, tuned, hazard),
        rollback_alone=Option._of(best_segments(chain, 0, budget)),
    )
    return simulated(result, chain, tuned, simulate, seed, deadline)


def vote(
    steps: Number | None,
    error: Errors,
    *,
    failure: Number | None = None,
    alternatives: Number = 1,
    votes: Number | None = None,
    simulate: bool | Number = False,
    seed: Number = 0,
    timeout: Number | None = None,
) -> Vote:
    """The fewest samples of each step that meet a failure budget, if the most frequent answer is kept.

    Costs are in model calls. A number may be an int, a float, a Fraction, or text such as "5%" or "1/3".

    Parameters
    ----------
    steps : int or None
        The length of the chain, up to 10^18. It may be None if `error` is a list.
    error : number or list of numbers
        The chance that a call is wrong, or one such chance for each step in order.
    failure : number, optional
        The failure budget: the highest chance of a wrong result.
    alternatives : int
        The number of wrong answers over which wrong votes spread evenly. One is the worst case.
    votes : int, optional
        Use this many samples of each step, and do not seek the fewest.
    simulate : bool or int
        Also run the policy on random draws: 10,000 times for True, or so many times.
    seed : int
        The seed of those draws.
    timeout : number, optional
        Seconds after which the simulation is given up.

    Returns
    -------
    Vote
        The number of votes, their cost and their chance of failure. `status` is "exact", "bounded" or "infeasible".

    Raises
    ------
    InputError
        If an argument is of the wrong kind or out of range, or if neither `failure` nor `votes` is given.

    Examples
    --------
    >>> vote(1020, "5%", failure="1%").votes
    11
    """
    deadline = Deadline.after(timeout)
    chain = Chain.of(steps, error, alternatives=alternatives)
    budget, count = budget_of(failure), count_of("votes", votes, 1, max_votes(chain.alternatives))
    if count is not None:
        tuned = fixed(chain, Policy("vote", count), budget)
    elif budget is not None:
        tuned = best_votes(chain, budget)
    else:
        raise InputError("failure: give a budget, or a number of votes")
    bound, reached = order_bound(chain, budget), tuned.policy.votes <= max_votes(chain.alternatives)
    needed = "The order bound is left out: it assumes that at each step the right answer is the likeliest."
    result = Vote(
        **_common(chain, budget, tuned, count is None),
        omitted=(needed,) if budget and bound is None else (),
        step_error=float(
            laws.VOTE_ERROR(chain.symbols, m=tuned.policy.votes) if reached else tuned.failure / chain.steps
        ),
        order_bound=None if bound is None else float(bound),
    )
    return simulated(result, chain, tuned, simulate, seed, deadline)
