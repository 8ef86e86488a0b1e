"""`checkpoint`: where to cut a chain, against silent errors or against crashes."""

from collections.abc import Mapping
from typing import Any, overload

from verify.costs import laws
from verify.costs.approximations import outside_the_rules, real_interval
from verify.costs.chain import Chain, Errors, budget_of
from verify.costs.crashes import Job
from verify.costs.derivation import derive
from verify.costs.optimising.checks import best_segments, checked
from verify.costs.optimising.tuned import Tuned, fixed
from verify.costs.policies import cut_of, every
from verify.costs.questions.common import certificate_fields, common_fields, envelope, given_cut, simulated
from verify.costs.questions.fail_stop import fail_stop
from verify.costs.results.fail_stop import FailStop
from verify.costs.results.rollback import Checkpoint, Rule
from verify.costs.steps import KeptSteps
from verify.errors import InputError, located
from verify.exact import Number, nonnegative
from verify.reading.arguments import flag, refuse
from verify.rechecking import rechecks
from verify.runtime.anytime import Deadline

_AS_SEGMENT_CHECK = {f"segment_{name}": name for name in ("check_cost", "false_accept", "false_reject")}


def _rules(chain: Chain, best: Tuned) -> tuple[Rule, ...]:
    rules, steps = [], KeptSteps(chain, 0, 0)
    for name, law in (("square root", laws.SQUARE_ROOT_RULE), ("Young-Daly", laws.YOUNG_DALY)):
        interval = float(law(chain.symbols, c=chain.symbols["c_s"]))
        rounded = max(1, round(min(interval, chain.steps)))
        cut = cut_of(chain, every(chain.steps, rounded))
        cost = steps.cost(cut)
        excess = float(cost / best.cost - 1) if steps.compare(cut, cut_of(chain, best.policy.segments)) else 0.0
        rules.append(Rule(name, interval, rounded, float(cost), excess, law.failures))
    return tuple(rules)


def _refuse_with_mtbf(optional: Mapping[str, object], amounts: Mapping[str, Number]) -> None:
    """The first are given unless they are None, and the second unless they are 0."""
    for name, value in {**optional, **amounts}.items():
        with located(name):
            if value is not None and (name in optional or nonnegative(value)):
                raise InputError("this is for silent errors, and mtbf is for failures that stop the job at once")


@overload
def checkpoint(
    steps: Number | None, error: Errors, check_cost: Number, *, mtbf: None = None, **options: Any
) -> Checkpoint: ...
@overload
def checkpoint(steps: Number | None = None, *, mtbf: Number, check_cost: Number, **options: Any) -> FailStop: ...
@rechecks  # type: ignore[misc]
def checkpoint(
    steps: Number | None = None,
    error: Errors | None = None,
    check_cost: Number | None = None,
    *,
    mtbf: Number | None = None,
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
) -> Checkpoint | FailStop:
    """The cheapest cut of a chain into segments that are checked, and redone if they are rejected.

    With `error`, failures are silent: a wrong step shows only at the next check, and costs are in model calls.
    With `mtbf`, they are fail-stop: the job stops at once, and costs are times in the unit of `mtbf`.
    A number may be an int, a float, a Fraction, or text such as "5%" or "1/3".

    Parameters
    ----------
    steps : int or None
        The length of the chain, up to 10^18. It may be None if `error` is a list. With `mtbf` a step takes one unit
        of time, and None stands for a job without end.
    error : number or list of numbers
        The chance that a call is wrong, or one such chance for each step in order.
    check_cost : number
        The cost of the check at the end of a segment. With `mtbf`, the time that it takes to write a checkpoint.
    mtbf : number, optional
        The mean time between failures, in place of `error`. Of the keywords below, it goes with `restart_cost`,
        `interval`, `simulate`, `seed`, `timeout` and `recheck`.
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
    FailStop
        With `mtbf`: the best `real_interval` between checkpoints and, with `steps`, the best cut and its expected time.

    Raises
    ------
    InputError
        If an argument is of the wrong kind or out of range.

    Examples
    --------
    >>> result = checkpoint(97, "1%", 3)
    >>> str(result.policy), round(result.expected_cost, 2)
    ('1 segment of 17 and 5 of 16', 135.3)
    >>> round(checkpoint(mtbf=600, check_cost=1800).real_interval)
    589
    """
    deadline = Deadline.after(timeout)
    if check_cost is None:
        refuse("check_cost", "a number", check_cost)
    derivation = flag("derivation", derivation)
    if mtbf is not None:
        job = Job.of(mtbf, check_cost, restart_cost, steps, interval)
        _refuse_with_mtbf(
            {"error": error, "failure": failure, "hazard": hazard, "derivation": derivation or None},
            {
                "false_accept": false_accept,
                "false_reject": false_reject,
                "missed": missed,
                "transfer_price": transfer_price,
            },
        )
        if job.steps is None and simulate not in (False, None):
            raise InputError("simulate: a job without end cannot be run; give its steps")
        answer = fail_stop(job)
        return simulated(answer, job, answer.policy, simulate, seed, deadline)
    if error is None:
        raise InputError("error: give the chance that a call errs, or mtbf for failures that stop the job at once")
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
    budget, cut = budget_of(failure), given_cut(chain, interval)
    tuned = fixed(chain, checked(0, cut), budget) if cut else best_segments(chain, 0, budget)
    if derivation and not chain.is_even:
        raise InputError("derivation: the law is derived for one error rate, not for a list")
    needed, omitted = outside_the_rules(chain), []
    if needed and (derivation or not cut):
        left_out = ["The square-root rule", "Young-Daly's formula", *["the derivation"] * derivation]
        omitted.append(f"{', '.join(left_out[:-1])} and {left_out[-1]} are left out: they assume {needed}.")
    result = Checkpoint(
        **common_fields(chain, budget, tuned, not cut),
        **certificate_fields("checkpoint", 0, cut, tuned),
        omitted=tuple(omitted),
        envelope=envelope(chain, tuned, hazard),
        real_interval=real_interval(chain),
        rules=() if needed or cut else _rules(chain, tuned),
        derivation=derive(chain) if derivation and not needed else (),
    )
    return simulated(result, chain, tuned.policy if tuned.meets else None, simulate, seed, deadline)
