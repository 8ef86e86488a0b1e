"""The result of `plan`."""

from dataclasses import dataclass
from typing import Any

from verify.costs.chain import ZERO
from verify.costs.numerics.formulas import Law
from verify.costs.optimising.drift import Drift
from verify.costs.results import charts
from verify.costs.results.forecasts import Forecast, Option
from verify.costs.results.rollback import placed
from verify.costs.wording import amount, chance, given
from verify.exact import spelled
from verify.reading.arguments import require_path
from verify.reading.files import FileName, json_text, write_file
from verify.rendering.report import Block, Cell, Grid

_NAMES = {
    "whole": "one call",
    "none": "no checks",
    "vote": "voting",
    "local": "local checks",
    "rollback": "rollback",
    "joint": "joint",
    "infeasible": "none meets the budget",
}


@dataclass(frozen=True, repr=False, kw_only=True)
class Plan(Forecast):
    """What `plan` returns: the cheapest policy within the budget, beside the best of each other kind.

    Attributes
    ----------
    status : str
        "exact", "bounded" if a cheaper policy may exist, or "infeasible". `reason` explains the last two.
    policy, expected_cost, failure_probability
        The policy, its cost in model calls and its chance of a wrong result. They are None if none meets the budget.
    options : tuple of Option
        The best setting of each kind of policy, simplest first.
    drift : tuple of Drift
        How far each input may move before another kind wins. It is empty if it was not sought.
    estimates : tuple of str
        What was taken from a trace, in words.

    Examples
    --------
    >>> from verify.costs import plan
    >>> [option.policy.kind for option in plan(10, "5%", failure="1%", check_cost=1, drift=False).options]
    ['none', 'whole', 'vote', 'local']
    """

    options: tuple[Option, ...]
    drift: tuple[Drift, ...]
    estimates: tuple[str, ...]

    def save(self, path: FileName) -> None:
        """Write the forecast as JSON, for `validate`."""
        require_path("path", path)
        write_file(path, json_text(self.to_json(), indent=1))

    @property
    def _kinds(self) -> list[str]:
        return [option.policy.kind for option in self.options]

    def _details(self) -> dict[str, Any]:
        drift = [vars(d) | {key: spelled(getattr(d, key)) for key in ("value", "low", "high")} for d in self.drift]
        return {
            "options": [option.to_json() for option in self.options],
            "drift": drift,
            "estimates": list(self.estimates),
        }

    def _laws(self) -> list[Law]:
        return []

    def _records(self) -> list[dict[str, Cell]]:
        return [
            {
                "policy": option.policy.kind,
                "setting": str(option.policy),
                "expected_cost": option.expected_cost,
                "failure_probability": option.failure_probability,
                "verdict": self._verdict(option),
            }
            for option in self.options
        ]

    def _verdict(self, option: Option) -> str:
        verdict = "cheapest" if option.policy == self.policy else "meets it" if option.meets_budget else "over budget"
        return verdict + " (bound)" * (option.status == "bounded")

    def _opening(self) -> list[Block]:
        if self.policy:
            return super()._opening()
        found = "meets" if self.status == "infeasible" else "was found that meets"
        return [f"No policy {found} a failure budget of {given(self._budget or ZERO)}."]

    def _explanation(self, limit: int | None) -> list[Block]:
        n = self._chain.steps
        rows = [
            [
                _NAMES[o.policy.kind],
                "" if o.policy.kind in ("whole", "none") else str(o.policy),
                amount(o.expected_cost),
                amount(o.expected_cost / n, 4),
                "≤ " * o._is_enough_only + chance(o.failure_probability),
                self._verdict(o),
            ]
            for o in self.options
        ]
        blocks: list[Block] = [Grid(["policy", "setting", "cost", "a step", "failure", "budget"], rows)]
        why = [f"{_NAMES[o.policy.kind].capitalize()}: {o.reason}." for o in self.options[2:] if o.reason]
        flags = {"--check-cost": self._chain.check_cost, "--segment-check-cost": self._chain.segment_check_cost}
        if missing := [flag for flag, cost in flags.items() if cost is None]:
            why.append(f"More policies are compared with {' and '.join(missing)}.")
        blocks += [" ".join(why)] * bool(why)
        if self.policy and not self._chain.is_even:
            blocks += placed(self.policy.segments, limit)
        if self.drift:
            rows = [
                [d.input.replace("_", " "), given(d.value), _edge(given(d.low), d.below), _edge(given(d.high), d.above)]
                for d in self.drift
            ]
            blocks.append("The same kind of policy, tuned anew, is cheapest at each value tried, one input at a time:")
            blocks.append(Grid(["input", "now", "down to", "up to"], rows))
        return [*blocks, *self.estimates]

    def _panels(self) -> list[charts.Panel]:
        risks = [o.failure_probability for o in self.options] + [float(self._budget or 0)]
        zero = max(min((risk for risk in risks if risk), default=1) / 30, 1e-300)
        marks = [
            charts.Mark(
                _NAMES[o.policy.kind]
                + " (cheapest)" * (o.policy == self.policy)
                + " (never fails)" * (not o.failure_probability),
                o.expected_cost / self._chain.steps,
                o.failure_probability or zero,
            )
            for o in sorted(self.options, key=lambda o: o.policy != self.policy)
        ]
        wide = max(mark.x for mark in marks) > 10 * min(mark.x for mark in marks) > 0
        return [charts.Panel("cost of a step", "chance of failure", {}, marks, log_x=wide, log_y=True, level=risks[-1])]


def _edge(value: str, beyond: str | None) -> str:
    return f"{value}, then {_NAMES[beyond]}" if beyond else value if value == "0" else f"{value} at least"
