"""What the results about one policy share."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from fractions import Fraction
from typing import TYPE_CHECKING, Any

from verify.costs.chain import Chain
from verify.costs.numerics.formulas import Law
from verify.costs.optimising.cuts import Evidence
from verify.costs.optimising.tuned import Tuned
from verify.costs.policies import Policy
from verify.costs.results import charts
from verify.costs.results.assumptions import assumptions
from verify.costs.results.simulated import Simulation
from verify.costs.wording import amount, at_least, chance, finite, given
from verify.errors import Cause
from verify.exact import spelled
from verify.reading.files import FileName
from verify.rechecking import Checkable
from verify.rendering.report import FORMAT, Block, Cell, Grid, Result

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Option:
    """A policy with its forecast, rounded to floats. If it does not meet the budget, `reason` says why.

    `status` is "exact" for the cheapest of its kind, "infeasible" if none of its kind meets the budget, and
    "bounded" if one may exist that costs as little as `lower`.
    """

    policy: Policy
    expected_cost: float
    failure_probability: float
    meets_budget: bool
    status: str
    reason: str | None
    lower: float | None

    @classmethod
    def _of(cls, tuned: Tuned) -> "Option":
        lower = None if tuned.lower is None else tuned.lower.rounded_down()
        return cls(
            tuned.policy, float(tuned.cost), float(tuned.failure), tuned.meets, tuned.status, tuned.reason, lower
        )

    @property
    def _is_enough_only(self) -> bool:
        """Whether the votes come from the order bound, so that the chance of failure is an upper bound."""
        return self.policy.kind == "vote" and self.meets_budget and self.status == "bounded"

    def to_json(self) -> dict[str, Any]:
        costs = {"expected_cost": finite(self.expected_cost), "lower": finite(self.lower)}
        return vars(self) | costs | {"policy": self.policy.to_json()}


@dataclass(frozen=True, repr=False, kw_only=True)
class Forecast(Result):
    """`policy`, `expected_cost` and `failure_probability` are None if the budget cannot be met.

    `omitted` says which formulas are left out, because the chain is outside their hypotheses.
    """

    simulation: Simulation | None = None
    omitted: tuple[str, ...] = ()
    _option: Option
    _chain: Chain
    _budget: Fraction | None
    _chosen: bool = field(default=True)  # False if the user set the policy

    @property
    def status(self) -> str:
        return self._option.status

    @property
    def reason(self) -> str | None:
        """Why the budget cannot be met, or why the answer is only a bound."""
        return self._option.reason

    @property
    def policy(self) -> Policy | None:
        return self._option.policy if self._option.meets_budget else None

    @property
    def expected_cost(self) -> float | None:
        return self._option.expected_cost if self.policy else None

    @property
    def failure_probability(self) -> float | None:
        return self._option.failure_probability if self.policy else None

    @property
    def assumptions(self) -> list[str]:
        return assumptions(self._chain, self._kinds)

    @property
    def unsettled(self) -> Cause | None:
        return "reach" if self.status == "bounded" else None

    def to_json(self) -> dict[str, Any]:
        return {
            "format": FORMAT,
            "status": self.status,
            "unsettled": self.unsettled,
            **self._details(),
            "policy": self.policy and self.policy.to_json(),
            "expected_cost": finite(self.expected_cost),
            "failure_probability": self.failure_probability,
            "lower": finite(self._option.lower),
            "reason": self.reason,
            "simulation": self.simulation and asdict(self.simulation),
            "laws": [law.to_json() for law in self._laws()],
            "inputs": self._inputs(),
            "assumptions": self.assumptions,
            "omitted": list(self.omitted),
            "notes": list(self.notes),
        }

    def _inputs(self) -> dict[str, Any]:
        return self._chain.to_json() | {"failure": None if self._budget is None else spelled(self._budget)}

    def plot(self, path: FileName | None = None) -> "Figure":
        """Draw the cost curve with the optimum marked. Returns the figure."""
        return charts.draw(
            path, f"{self._chain.steps:,} steps: {self.policy or 'the budget cannot be met'}", self._panels()
        )

    @property
    def _kinds(self) -> list[str]:
        return [self._option.policy.kind]

    @abstractmethod
    def _details(self) -> dict[str, Any]: ...

    @abstractmethod
    def _laws(self) -> list[Law]: ...

    @abstractmethod
    def _panels(self) -> list[charts.Panel]: ...

    @abstractmethod
    def _explanation(self, limit: int | None) -> list[Block]: ...

    def _formulas(self) -> list[str]:
        return [law.latex for law in self._laws()]

    @property
    def _exit_code(self) -> int:
        return 3 if self.status == "bounded" else 0

    def _summary(self) -> dict[str, Cell]:
        numbers = {"expected_cost": self.expected_cost, "failure_probability": self.failure_probability}
        return {"status": self.status, "policy": str(self.policy or ""), **numbers}

    def _curves(self) -> dict[str, Fraction | float]:
        return {} if self.expected_cost is None else {"expected cost": self.expected_cost}

    def _price(self, option: Option) -> str:
        cost = option.expected_cost
        return f"{amount(cost)} call{'s' * (cost != 1)} ({amount(cost / self._chain.steps, 4)} n)"

    def _opening(self) -> list[Block]:
        option, budget = self._option, "" if self._budget is None else given(self._budget)
        if not option.meets_budget:
            verdict = "cannot be met" if self.status == "infeasible" else "was not met"
            nearest = f"With {option.policy}, the chance of failure is {chance(option.failure_probability)}."
            return [f"A failure budget of {budget} {verdict}: {self.reason}.", nearest]
        standing = "as given" if not self._chosen else "the exact optimum" if self.status == "exact" else "bounds only"
        headline = f"{option.policy}: an expected cost of {self._price(option)}; {standing}"
        risk = (
            f"The result is wrong with chance {'at most ' * option._is_enough_only}{chance(option.failure_probability)}"
        )
        risk += f", within the budget of {budget}." if budget else "."
        if not budget and self._chosen and option.failure_probability:
            risk += " The cost alone was minimised; --failure sets a budget."
        if option.lower is not None:
            risk += f" The least cost is at least {at_least(option.lower)}: {self.reason}."
        return [headline[0].upper() + headline[1:], risk]

    def _blocks(self, limit: int | None) -> list[Block]:
        option = self._option
        simulated = self.simulation._blocks(option.expected_cost, option.failure_probability) if self.simulation else []
        listed = Grid([], [["-", line] for line in self.assumptions])
        return [*self._opening(), *self._explanation(limit), *self.omitted, *simulated, "This assumes:", listed]


@dataclass(frozen=True, repr=False, kw_only=True)
class Optimum(Forecast, Checkable):
    """A forecast that the checker can work out anew."""

    _asked: Mapping[str, str | int | None] = field(compare=False)  # the question, and the checks and interval if given
    _evidence: tuple[Evidence, ...] = field(compare=False)

    def to_json(self) -> dict[str, Any]:
        return super().to_json() | {"checked": self.checked}

    def certificate(self) -> dict[str, Any]:
        """What `verify.check` needs to confirm the policy's cost and chance of failure, and that it is the best."""
        proof = {"ranges": [part.to_json() for part in self._evidence]} if self._evidence else {}
        return self.to_json() | {"problem": {**self._asked, "inputs": self._inputs()}, "proof": proof}

    @property
    def _check_effort(self) -> int:
        """About how long the checker takes, counted from the certificate's size. It is within a factor of about 5."""
        chain = self._chain
        each_rate = 100 * len(chain.rates) + 10 * (chain.steps.bit_length() + self._option.policy.checks.bit_length())
        work = 2000 + 2 * each_rate
        for part in self._evidence:
            bisections = 30 * chain.steps.bit_length() ** 2 if chain.is_even else 0
            work += each_rate + (250 * len(part.starts) + 30 * part.effort if part.starts else bisections)
        return work * (1 + chain.input_bits**2 // 2_000_000)
