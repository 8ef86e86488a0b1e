"""A policy with its forecast, and how far it is known to be the best."""

from dataclasses import dataclass
from fractions import Fraction

from verify.costs.chain import Chain
from verify.costs.numerics.quantities import Quantity, within
from verify.costs.optimising.cuts import Evidence
from verify.costs.policies import Policy, forecast
from verify.costs.wording import chance


@dataclass(frozen=True)
class Tuned:
    """A policy and its forecast. If no setting meets the budget, it is the safest, and `reason` says what fails.

    `lower` is set where a cheaper setting may exist, and bounds its cost. `evidence` goes into the certificate.
    """

    policy: Policy
    cost: Quantity
    failure: Quantity
    meets: bool
    reason: str | None = None
    lower: Quantity | None = None
    evidence: tuple[Evidence, ...] = ()

    @property
    def status(self) -> str:
        return "bounded" if self.lower is not None else "exact" if self.meets else "infeasible"


def fixed(chain: Chain, policy: Policy, budget: Fraction | None, reason: str | None = None) -> Tuned:
    cost, failure = forecast(chain, policy)
    meets = within(failure, budget)
    return Tuned(policy, cost, failure, meets, None if meets else reason or f"it fails with chance {chance(failure)}")
