"""The results of `retry` and `vote`."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from verify.costs import laws
from verify.costs.numerics.formulas import Law
from verify.costs.numerics.plurality import max_votes
from verify.costs.policies import Policy, forecast
from verify.costs.results import charts
from verify.costs.results.forecasts import Forecast, Optimum
from verify.costs.wording import amount, chance, finite
from verify.rendering.report import Block, Grid


def _against(
    result: Forecast, label: str, chosen: int, counts: list[int], policy: Callable[[int], Policy]
) -> list[charts.Panel]:
    n, option = result._chain.steps, result._option
    forecasts = {count: forecast(result._chain, policy(count)) for count in counts}
    costs = [(count, float(f.cost) / n) for count, f in forecasts.items()]
    risks = [(count, float(f.failure)) for count, f in forecasts.items()]
    name = ("fewest within the budget" if result._chosen else "as given") if result.policy else "safest"
    budget = float(result._budget or 0)
    return [
        charts.Panel(
            label,
            "cost of a step",
            {"": costs},
            [charts.Mark(name, chosen, option.expected_cost / n)],
            log_y=costs[-1][1] > 30 * costs[0][1],
        ),
        charts.Panel(
            label,
            "chance of failure",
            {"": risks},
            [charts.Mark("", chosen, option.failure_probability)],
            log_y=all(y for _, y in risks),
            level=budget,
        ),
    ]


@dataclass(frozen=True, repr=False, kw_only=True)
class Retry(Optimum):
    """What `retry` returns: the fewest checks within the budget.

    Attributes
    ----------
    status : str
        "exact", "bounded" if a cheaper policy may exist, or "infeasible". `reason` explains the last two.
    policy, expected_cost, failure_probability
        The policy, its cost in model calls and its chance of a wrong result. They are None if none meets the budget.
    checks : int or None
        The checks of each step.
    attempt : dict
        The chances a_t, b_t, s_t and q_t of the laws, at the worst step.
    exponent : float or None
        α, where the calls grow like n (n/δ)^α. It is None where that law does not apply.
    short_circuit_cost : float
        The cost if checking stops at the first rejection.

    Examples
    --------
    >>> from verify.costs import retry
    >>> retry(10, "50%", 1).expected_cost
    40.0
    """

    attempt: dict[str, float]
    exponent: float | None
    short_circuit_cost: float

    @property
    def checks(self) -> int | None:
        return self.policy.checks if self.policy else None

    def _details(self) -> dict[str, Any]:
        more = {
            "attempt": self.attempt,
            "exponent": finite(self.exponent),
            "short_circuit_cost": finite(self.short_circuit_cost),
        }
        return {"checks": self.checks, **more}

    def _laws(self) -> list[Law]:
        chain, shown = self._chain, [laws.RIGHT_ACCEPTED, laws.WRONG_ACCEPTED, laws.ACCEPTED, laws.RESIDUAL_ERROR]
        if chain.is_even and not chain.short_circuit:
            shown.append(laws.RETRY_COST)
        else:
            shown += [laws.STEP_COST, *[laws.CHECKS_RUN] * chain.short_circuit]
        shown += [laws.EXPONENT] * (self.exponent is not None)
        return [law.without(*self._chain.absent) for law in shown]

    def _explanation(self, limit: int | None) -> list[Block]:
        meanings = "right and accepted", "wrong and accepted", "accepted", "wrong, given that it is accepted"
        rows = [
            [name, f"{value:.6g}", text] for (name, value), text in zip(self.attempt.items(), meanings, strict=True)
        ]
        blocks: list[Block] = [
            "An attempt" + ("" if self._chain.is_even else " at the worst step") + " is:",
            Grid([], rows),
        ]
        notes = (
            [f"As n grows or δ shrinks, the calls grow like n (n/δ)^α, with α = {self.exponent:.4g}."]
            if self.exponent
            else []
        )
        if self.policy and self.policy.checks > 1 and not self._chain.short_circuit:
            notes.append(
                f"Stopping at the first rejection (--short-circuit) would cost {amount(self.short_circuit_cost)}."
            )
        return blocks + [" ".join(notes)] * bool(notes)

    def _panels(self) -> list[charts.Panel]:
        checks = self._option.policy.checks
        counts = sorted({checks, *range(0, max(6, checks * 3 // 2 + 1), 1 + checks // 40)})
        return _against(self, "checks of a step, t", checks, counts, lambda t: Policy("local", checks=t))


@dataclass(frozen=True, repr=False, kw_only=True)
class Vote(Forecast):
    """What `vote` returns: the fewest votes within the budget.

    Attributes
    ----------
    status : str
        "exact", "bounded" if a cheaper policy may exist, or "infeasible". `reason` explains the last two.
    policy, expected_cost, failure_probability
        The policy, its cost in model calls and its chance of a wrong result. They are None if none meets the budget.
    votes : int or None
        The samples of each step.
    step_error : float
        The chance that the vote on the worst step is wrong.
    order_bound : float or None
        A number of votes that is enough by Hoeffding's inequality, where that applies.

    Examples
    --------
    >>> from verify.costs import vote
    >>> round(vote(1, "10%", votes=3).step_error, 3)
    0.028
    """

    step_error: float
    order_bound: float | None

    @property
    def votes(self) -> int | None:
        return self.policy.votes if self.policy else None

    def _details(self) -> dict[str, Any]:
        return {"votes": self.votes, "step_error": self.step_error, "order_bound": finite(self.order_bound)}

    def _laws(self) -> list[Law]:
        exact = laws.VOTE_FAILURE if self._chain.is_even else laws.VOTE_ERROR
        return [exact, *[laws.VOTE_ORDER_BOUND, laws.VOTE_LEAD] * (self.order_bound is not None)]

    def _explanation(self, limit: int | None) -> list[Block]:
        worst = "A step" if self._chain.is_even else "The worst step"
        text = (
            f"{worst} is then wrong with chance {'at most ' * self._option._is_enough_only}{chance(self.step_error)}."
        )
        if self.order_bound is not None:
            text += f" The order bound {laws.VOTE_ORDER_BOUND.text} asks for {amount(self.order_bound, 4)} votes."
        return [text]

    def _panels(self) -> list[charts.Panel]:
        votes = self._option.policy.votes
        top = min(max(9, votes * 3 // 2), max_votes(self._chain.alternatives))
        counts = sorted({min(votes, top), *range(1, top + 1, 2 * (1 + top // 30))})
        return _against(self, "votes on a step, m", votes, counts, lambda m: Policy("vote", m))
