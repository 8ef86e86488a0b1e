"""`joint`, which chooses the checks of steps and of segments together."""

from verify.costs.chain import Chain, Errors, budget_of
from verify.costs.optimising.checks import best_joint, best_segments, checked
from verify.costs.optimising.tuned import fixed
from verify.costs.questions.common import (
    certificate_fields,
    common_fields,
    envelope,
    given_cut,
    require_costs,
    simulated,
)
from verify.costs.results.forecasts import Option
from verify.costs.results.rollback import Joint
from verify.exact import Number, count_of
from verify.rechecking import rechecks
from verify.runtime.anytime import Deadline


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
    require_costs(check_cost=check_cost, segment_check_cost=segment_check_cost)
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
    budget, count, cut = budget_of(failure), count_of("checks", checks), given_cut(chain, interval)
    if count is None:
        tuned = best_joint(chain, budget, 0, cut or ())
    else:
        tuned = fixed(chain, checked(count, cut), budget) if cut else best_segments(chain, count, budget)
    result = Joint(
        **common_fields(chain, budget, tuned, count is None and cut is None),
        **certificate_fields("joint", count, cut, tuned),
        envelope=envelope(chain, tuned, hazard),
        rollback_alone=Option._of(best_segments(chain, 0, budget)),
    )
    return simulated(result, chain, tuned.policy if tuned.meets else None, simulate, seed, deadline)
