"""All policies side by side."""

from dataclasses import replace
from fractions import Fraction
from typing import Any

from verify.costs.chain import Chain, Errors, rate
from verify.costs.numerics.plurality import max_votes
from verify.costs.optimising import tuning
from verify.costs.optimising.drift import Drift, drifts
from verify.costs.policies import Policy, forecast
from verify.costs.questions.common import simulated
from verify.costs.results.forecasts import Option
from verify.costs.results.plans import Plan
from verify.costs.traces.accounts import trace
from verify.costs.traces.usage import Trace
from verify.costs.wording import chance
from verify.errors import InputError, Interrupted, located
from verify.exact import Number
from verify.reading.arguments import flag, require_path
from verify.reading.files import FileName
from verify.reading.notes import reads_files
from verify.runtime.anytime import Deadline

_QUICK_STEPS = 24  # with a rate for each of more steps, the drift takes seconds


@reads_files
def plan(
    steps: Number | None = None,
    error: Errors | None = None,
    *,
    failure: Number,
    check_cost: Number | None = None,
    false_accept: Number | None = None,
    false_reject: Number | None = None,
    segment_check_cost: Number | None = None,
    segment_false_accept: Number = 0,
    segment_false_reject: Number = 0,
    missed: Number = 0,
    segment_missed: Number | None = None,
    restart_cost: Number = 0,
    transfer_price: Number = 0,
    short_circuit: bool = False,
    alternatives: Number = 1,
    whole_cost: Number | None = None,
    whole_error: Number | None = None,
    from_trace: Trace | FileName | None = None,
    per_step: bool = False,
    drift: bool | None = None,
    simulate: bool | Number = False,
    seed: Number = 0,
    timeout: Number | None = None,
    encoding: str | None = None,
) -> Plan:
    """The best setting of each kind of policy, and the cheapest that meets a failure budget.

    The kinds are no checks, one call for the whole task, voting, local checks, rollback, and the last two together.
    Costs are in model calls. A number may be an int, a float, a Fraction, or text such as "5%" or "1/3".

    Parameters
    ----------
    steps : int, optional
        The length of the chain. It may be left out if `error` is a list or comes from a trace.
    error : number or list of numbers, optional
        The chance that a call is wrong, or one such chance for each step in order.
    failure : number
        The failure budget: the highest chance of a wrong result.
    check_cost : number, optional
        The cost of one check of a step. Without it, no policy has local checks.
    false_accept : number
        The chance that this check accepts a wrong result.
    false_reject : number
        The chance that it rejects a right one.
    segment_check_cost : number, optional
        The cost of the check at the end of a segment. Without it, no policy has segments.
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
    alternatives : int
        The number of wrong answers over which wrong votes spread evenly. One is the worst case.
    whole_cost : number, optional
        The cost of the whole task in one call. By default it is that of its steps.
    whole_error : number, optional
        The chance that this call is wrong. By default it is that of its steps, unchecked.
    from_trace : Trace or path, optional
        A recorded run, from which to estimate the steps and the rates that are not given.
    per_step : bool
        Whether to estimate an error rate for each step from that trace.
    drift : bool, optional
        Whether to find how far each input may move before another kind of policy wins. By default that is done unless
        more than 24 rates are listed.
    simulate : bool or int
        Also run the policy on random draws: 10,000 times for True, or so many times.
    seed : int
        The seed of those draws.
    timeout : number, optional
        Seconds after which the search for the drift stops. The plan itself is always finished.
    encoding : str, optional
        The encoding of the files that are read. By default it is detected.

    Returns
    -------
    Plan
        `policy` is the cheapest, and `options` holds the best of each kind.

    Raises
    ------
    InputError
        If an argument is of the wrong kind or out of range, or if the trace cannot be read or lacks what is needed.
    Interrupted
        On Ctrl-C during the search for the drift. Its `result` is the plan.

    Examples
    --------
    >>> result = plan(1020, "5%", failure="1%", check_cost=0.2, false_accept="1%", false_reject="5%", drift=False)
    >>> str(result.policy)
    '2 checks a step'
    """
    deadline = Deadline.after(timeout)
    with located("failure"):
        budget = rate(failure)
    rates: dict[str, Any] = {"steps": steps, "error": error, "false_accept": false_accept, "false_reject": false_reject}
    per_step, drift = flag("per_step", per_step), None if drift is None else flag("drift", drift)
    if from_trace is not None and not isinstance(from_trace, Trace):
        require_path("from_trace", from_trace)
    measured = from_trace if from_trace is None or isinstance(from_trace, Trace) else trace(from_trace)
    estimated = _estimated(rates, measured, per_step, check_cost is not None)
    rates |= estimated
    chain = Chain.of(
        rates["steps"],
        rates["error"],
        false_accept=rates["false_accept"],
        false_reject=rates["false_reject"],
        check_cost=check_cost,
        segment_check_cost=segment_check_cost,
        segment_false_accept=segment_false_accept,
        segment_false_reject=segment_false_reject,
        missed=missed,
        segment_missed=segment_missed,
        restart_cost=restart_cost,
        transfer_price=transfer_price,
        short_circuit=short_circuit,
        alternatives=alternatives,
        whole_cost=whole_cost,
        whole_error=whole_error,
    )
    options = tuning.all_policies(chain, budget)
    best = tuning.cheapest(options) or min(options, key=lambda option: float(option.failure))
    doubts = tuning.doubts(options, best if best.meets else None)
    doubt = min(doubts, key=lambda option: float(option.lower or 0), default=None)
    lower, reason = (doubt.lower, doubt.reason) if doubt else (None, None if best.meets else "no policy meets it")
    result = Plan(
        simulation=None,
        _option=Option._of(replace(best, lower=lower, reason=reason)),
        _chain=chain,
        _budget=budget,
        options=tuple(map(Option._of, options)),
        drift=(),
        estimates=_caveats(chain, best.policy, measured, estimated) if measured else (),
    )
    found: list[Drift] = []
    try:
        if len(chain.error) <= _QUICK_STEPS if drift is None else drift:
            for moved in drifts(chain, budget, best.policy.kind if best.meets else "infeasible", deadline):
                found.append(moved)
    except KeyboardInterrupt:
        raise Interrupted(replace(result, drift=tuple(found))) from None
    policy = best.policy if best.meets else None
    return simulated(replace(result, drift=tuple(found)), chain, policy, simulate, seed, deadline)


def _estimated(rates: dict[str, Any], measured: Trace | None, per_step: bool, checked: bool) -> dict[str, Any]:
    """What the trace says of the inputs that were not given."""
    if measured is None:
        if rates["error"] is None or per_step:
            raise InputError(
                "per_step: it needs a trace"
                if per_step
                else "error: give an error rate, or a trace to estimate it from"
            )
        return {}
    found: dict[str, Any] = {}
    for name in ("error", "false_accept", "false_reject")[: 3 if checked else 1]:
        if rates[name] is None:
            if name not in measured.rates:
                lacking = "ground truth" if name == "error" else "verdict with ground truth"
                raise InputError(f"{name}: the trace has no {lacking} to estimate this from; give it")
            if (estimate := measured.rates[name].estimate) == 1:
                raise InputError(f"{name}: the trace puts this at 1; give it")
            found[name] = estimate
    if per_step:
        if rates["error"] is not None or len(measured.step_rates) != measured.steps:
            raise InputError("per_step: it needs ground truth at every step of the trace, and no other error rate")
        found["error"] = [rate.estimate for rate in measured.step_rates.values()]
    elif rates["steps"] is None and measured.steps and "error" in found:
        found["steps"] = measured.steps
    return found


def _caveats(chain: Chain, policy: Policy, measured: Trace, estimated: dict[str, Any]) -> tuple[str, ...]:
    taken = [f"{name.replace('_', ' ')} {measured.rates[name]}" for name in estimated if name in measured.rates]
    lines = [
        f"From the trace: {'; '.join([*taken, *[f'{chain.steps:,} steps'] * ('steps' in estimated)]) or 'nothing'}."
    ]
    highest = Fraction(999_999, 10**6)
    upper: dict[str, Any] = {
        name: min(Fraction(measured.rates[name].high), highest) for name in estimated if name in measured.rates
    }
    if "error" in upper:
        each = (
            tuple(min(Fraction(rate.high), highest) for rate in measured.step_rates.values())
            if isinstance(estimated["error"], list)
            else ()
        )
        upper["error"] = each or (upper["error"],)
    if upper and policy.votes <= max_votes(chain.alternatives):
        risk = chance(forecast(replace(chain, **upper), policy).failure)
        lines[0] += f" With each rate at the top of its interval, this policy fails with chance {risk}."
    if measured.uneven_steps and chain.is_even:
        lines.append("The trace's steps do not share one error rate; --per-step plans with each one's own.")
    return tuple(lines)
