"""What the questions share: reading their common arguments, and the fields that their results have in common."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from fractions import Fraction
from typing import Any, TypeVar

from verify.costs.chain import Chain, rate
from verify.costs.crashes import Job
from verify.costs.optimising.tuned import Tuned
from verify.costs.policies import Policy, Segments, every, under_hazard
from verify.costs.results.fail_stop import FailStop
from verify.costs.results.forecasts import Option
from verify.costs.results.plans import Plan
from verify.costs.results.rollback import Checkpoint, Envelope, Joint
from verify.costs.results.stepwise import Retry, Vote
from verify.errors import InputError, Interrupted, located
from verify.exact import Number, count_of
from verify.reading.arguments import refuse
from verify.reading.notes import with_notes
from verify.runtime.anytime import Deadline

Answer = TypeVar("Answer", Checkpoint, Retry, Joint, Vote, Plan, FailStop)


def simulated(
    result: Answer, chain: Chain | Job, policy: Policy | None, simulate: bool | Number, seed: Number, deadline: Deadline
) -> Answer:
    """The result with a simulation of the policy, if there is one. `simulate` is False, True, or a number of runs."""
    runs = None if isinstance(simulate, bool) else count_of("simulate", simulate, 2, 10**7)
    start = count_of("seed", seed, 0, 1 << 64) or 0
    if simulate is False or simulate is None or policy is None:
        return result
    try:
        from verify.costs import simulation

        return replace(result, simulation=simulation.simulate(chain, policy, runs, start, deadline))
    except TimeoutError:
        return with_notes(result, ("The simulation is left out, as time ran out; fewer --runs take less.",))
    except KeyboardInterrupt:
        raise Interrupted(with_notes(result, ("The simulation is left out, as it was interrupted.",))) from None


def common_fields(chain: Chain, budget: Fraction | None, tuned: Tuned, chosen: bool) -> dict[str, Any]:
    return {"simulation": None, "_option": Option._of(tuned), "_chain": chain, "_budget": budget, "_chosen": chosen}


def certificate_fields(name: str, checks: int | None, cut: tuple[Segments, ...] | None, tuned: Tuned) -> dict[str, Any]:
    """What the certificate needs."""
    asked = {"question": f"cost-{name}", "checks": checks, "interval": cut[0].length if cut else None}
    return {"_asked": asked, "_evidence": tuned.evidence}


def require_costs(**costs: Number) -> None:
    """To a chain, a check whose cost is None is not on offer."""
    for name, cost in costs.items():
        if cost is None:
            refuse(name, "a number", cost)


def given_cut(chain: Chain, interval: Number | None) -> tuple[Segments, ...] | None:
    length = count_of("interval", interval, 1, chain.steps)
    return None if length is None else every(chain.steps, length)


def envelope(chain: Chain, tuned: Tuned, hazard: tuple[Number, Number] | None) -> Envelope | None:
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
