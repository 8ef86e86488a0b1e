"""`retry` and `vote`, which guard each step by itself."""

from dataclasses import replace

from verify.costs import laws
from verify.costs.approximations import outside_the_growth_law
from verify.costs.chain import ZERO, Chain, Errors, budget_of
from verify.costs.numerics.plurality import max_votes
from verify.costs.optimising.checks import checked, fewest_checks
from verify.costs.optimising.tuned import fixed
from verify.costs.optimising.votes import best_votes, order_bound
from verify.costs.policies import Policy, forecast
from verify.costs.questions.common import certificate_fields, common_fields, require_costs, simulated
from verify.costs.results.stepwise import Retry, Vote
from verify.errors import InputError
from verify.exact import Number, count_of
from verify.rechecking import rechecks
from verify.runtime.anytime import Deadline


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
    require_costs(check_cost=check_cost)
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
        **common_fields(chain, budget, tuned, count is None),
        **certificate_fields("retry", count, None, tuned),
        omitted=(f"The growth law n (n/δ)^α is left out: it assumes {needed}.",) if is_missed else (),
        attempt={
            law.name: float(law(known))
            for law in (laws.RIGHT_ACCEPTED, laws.WRONG_ACCEPTED, laws.ACCEPTED, laws.RESIDUAL_ERROR)
        },
        exponent=None if needed else float(laws.EXPONENT(known)),
        short_circuit_cost=float(forecast(replace(chain, short_circuit=True), tuned.policy).cost),
    )
    return simulated(result, chain, tuned.policy if tuned.meets else None, simulate, seed, deadline)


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
        **common_fields(chain, budget, tuned, count is None),
        omitted=(needed,) if budget and bound is None else (),
        step_error=float(
            laws.VOTE_ERROR(chain.symbols, m=tuned.policy.votes) if reached else tuned.failure / chain.steps
        ),
        order_bound=None if bound is None else float(bound),
    )
    return simulated(result, chain, tuned.policy if tuned.meets else None, simulate, seed, deadline)
