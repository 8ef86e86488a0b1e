"""The results of `checkpoint` and `joint`."""

from dataclasses import asdict, dataclass
from fractions import Fraction
from typing import Any

from verify.costs import laws
from verify.costs.derivation import DerivationStep
from verify.costs.numerics.formulas import Law
from verify.costs.policies import Segments, kept_step, spans
from verify.costs.results import charts
from verify.costs.results.forecasts import Optimum, Option
from verify.costs.wording import amount, chance, finite, given
from verify.rendering.report import Block, Grid


@dataclass(frozen=True)
class Rule:
    """A rule of thumb: its `interval`, and what a check every `rounded` steps costs. `excess` is over the best.

    `failures` is the kind that the rule was made for, "silent" or "fail-stop".
    """

    name: str
    interval: float
    rounded: int
    expected_cost: float
    excess: float
    failures: str


@dataclass(frozen=True)
class Envelope:
    """Bounds that hold however errors depend on each other, if each call's chance to err stays within `hazard`."""

    hazard: tuple[Fraction, Fraction]
    expected_cost: tuple[float, float]
    failure_probability: tuple[float, float] | None  # None if some errors escape the segment check


@dataclass(frozen=True, repr=False, kw_only=True)
class _Segmented(Optimum):
    envelope: Envelope | None

    @property
    def segments(self) -> tuple[Segments, ...]:
        """The cut, in the order of the chain."""
        return self.policy.segments if self.policy else ()

    @property
    def segment_count(self) -> int | None:
        return self.policy.segment_count if self.policy else None

    def _details(self) -> dict[str, Any]:
        bounds = self.envelope and {
            "hazard": list(map(str, self.envelope.hazard)),
            "expected_cost": list(map(finite, self.envelope.expected_cost)),
            "failure_probability": self.envelope.failure_probability,
        }
        segments = [run._asdict() for run in self.segments]
        return {"segment_count": self.segment_count, "segments": segments, "envelope": bounds}

    def _explanation(self, limit: int | None) -> list[Block]:
        blocks = placed(self.segments, limit) if not self._chain.is_even else []
        if bounds := self.envelope:
            hazard, cost = " and ".join(map(given, bounds.hazard)), " and ".join(map(amount, bounds.expected_cost))
            text = f"If errors are dependent, but each has a chance between {hazard} whatever came before"
            risk = bounds.failure_probability and " and ".join(map(chance, bounds.failure_probability))
            blocks.append(
                f"{text}, this policy costs between {cost}"
                + (f", and fails with a chance between {risk}." if risk else ".")
            )
        return blocks

    @property
    def _standing(self) -> str:
        return {"exact": "optimum" if self._chosen else "as given", "bounded": "best found"}.get(self.status, "safest")

    def _cost_panel(self, checks: range, marks: list[charts.Mark]) -> charts.Panel:
        chain, policy = self._chain, self._option.policy
        if not chain.is_even:
            return charts.placement_panel(chain.error, [span.stop for span in spans(policy.segments)])
        best, height = chain.steps / policy.segment_count, self._option.expected_cost / chain.steps
        lengths = charts.around(best, 1, max(chain.steps, 2))
        curves = {}
        for t in checks:
            step = kept_step(chain, t)
            name = f"t = {t}" if len(checks) > 1 else "T(k) / n"
            curves[name] = [(float(k), float(laws.JOINT_COST(step, k=k) / chain.steps)) for k in lengths]
        optimum = charts.Mark(self._standing, best, height)
        return charts.Panel(
            "steps in a segment, k", "cost of a step", curves, [optimum, *marks], log_x=True, top=2 * height
        )


def placed(segments: tuple[Segments, ...], limit: int | None) -> list[Block]:
    ends = [str(span.stop) for span in spans(segments)]
    shown = ends if limit is None or len(ends) <= 5 * limit else [*ends[: 5 * limit], "... (--all lists them)"]
    return [f"Check after step{'s' * (len(ends) > 1)} {', '.join(shown)}."] if ends else []


@dataclass(frozen=True, repr=False, kw_only=True)
class Checkpoint(_Segmented):
    """What `checkpoint` returns: the best cut into checked segments.

    Attributes
    ----------
    status : str
        "exact", "bounded" if a cheaper policy may exist, or "infeasible". `reason` explains the last two.
    policy, expected_cost, failure_probability
        The policy, its cost in model calls and its chance of a wrong result. They are None if none meets the budget.
    segments, segment_count
        The cut, as runs of segments of one length in the order of the chain, and how many segments it has.
    envelope : Envelope or None
        The bounds under dependent errors, if `hazard` was given.
    real_interval : float or None
        The real length at which the law T(k) is least, if it has a least value.
    rules, derivation
        The rules of thumb with their exact costs, and the steps from the law to its minimum. Both are empty outside the
        paper's hypotheses, and `omitted` then says why.

    Examples
    --------
    >>> from verify.costs import checkpoint
    >>> checkpoint(96, "1%", 3).segments
    (Segments(length=16, count=6),)
    """

    real_interval: float | None
    rules: tuple[Rule, ...]
    derivation: tuple[DerivationStep, ...]

    def _details(self) -> dict[str, Any]:
        rules = [
            asdict(rule) | {key: finite(getattr(rule, key)) for key in ("interval", "expected_cost", "excess")}
            for rule in self.rules
        ]
        derivation = list(map(asdict, self.derivation))
        return {
            "real_interval": finite(self.real_interval),
            **super()._details(),
            "rules": rules,
            "derivation": derivation,
        }

    def _laws(self) -> list[Law]:
        return [(laws.CHECKPOINT_COST if self._chain.is_even else laws.SEGMENT_COST).without(*self._chain.absent)]

    def _formulas(self) -> list[str]:
        return [*super()._formulas(), *(step.latex for step in self.derivation)]

    @property
    def _exit_code(self) -> int:
        return super()._exit_code if all(step.holds for step in self.derivation) else 1

    def _explanation(self, limit: int | None) -> list[Block]:
        blocks: list[Block] = []
        if self._chain.is_even:
            least = "has no minimum" if self.real_interval is None else f"is least at k = {amount(self.real_interval)}"
            free = ", budget aside" * (self._budget is not None and self.real_interval is not None)
            blocks.append(f"The law {self._laws()[0].text} {least}{free}. It is exact only where k divides n.")
        if self.rules:
            rows = [
                [r.name, r.failures, amount(r.interval), f"{r.rounded:,}", amount(r.expected_cost), f"{r.excess:+.2%}"]
                for r in self.rules
            ]
            blocks.append(Grid(["rule", "for failures", "interval", "rounded", "cost", "against the best"], rows))
            blocks.append(
                "Both rules are approximations for small ε and c·ε, and Young-Daly's is for failures that stop the job"
                " at once (--mtbf plans for those). The costs beside them are exact."
            )
        for number, step in enumerate(self.derivation, 1):
            outcome = f"checked: {step.check}" if step.holds else f"FAILED: {step.check}"
            blocks += [f"{number}. {step.name.capitalize()}. {step.statement}", Grid([], [[step.formula], [outcome]])]
        return blocks + super()._explanation(limit)

    def _panels(self) -> list[charts.Panel]:
        marks = [charts.Mark(rule.name, rule.rounded, rule.expected_cost / self._chain.steps) for rule in self.rules]
        return [self._cost_panel(range(1), marks)]


@dataclass(frozen=True, repr=False, kw_only=True)
class Joint(_Segmented):
    """What `joint` returns: the best local checks and segments together.

    Attributes
    ----------
    status : str
        "exact", "bounded" if a cheaper policy may exist, or "infeasible". `reason` explains the last two.
    policy, expected_cost, failure_probability
        The policy, its cost in model calls and its chance of a wrong result. They are None if none meets the budget.
    checks : int or None
        The checks of each step.
    segments, segment_count
        The cut, as runs of segments of one length in the order of the chain, and how many segments it has.
    envelope : Envelope or None
        The bounds under dependent errors, if `hazard` was given.
    rollback_alone : Option
        The best policy with no local check, for comparison.

    Examples
    --------
    >>> from verify.costs import joint
    >>> result = joint(1020, "5%", 0.2, 2, false_accept="1%", false_reject="5%")
    >>> round(result.expected_cost), round(result.rollback_alone.expected_cost)
    (1435, 1845)
    """

    rollback_alone: Option

    @property
    def checks(self) -> int | None:
        return self.policy.checks if self.policy else None

    @property
    def _kinds(self) -> list[str]:
        return ["joint"]

    def _details(self) -> dict[str, Any]:
        return {"checks": self.checks, **super()._details(), "rollback_alone": self.rollback_alone.to_json()}

    def _laws(self) -> list[Law]:
        cost = laws.JOINT_COST if self._chain.is_even else laws.SEGMENT_COST
        shown = cost, laws.STEP_COST, laws.ACCEPTED, laws.VISIBLE_ERROR
        return [law.without(*self._chain.absent) for law in shown]

    def _explanation(self, limit: int | None) -> list[Block]:
        alone = self.rollback_alone
        costs = "costs at most" if alone.status == "bounded" else "costs"
        text = f"{costs} {self._price(alone)}, with {alone.policy}" if alone.meets_budget else "cannot meet the budget"
        return [f"Rollback alone {text}."] * (self.checks != 0) + super()._explanation(limit)

    def _panels(self) -> list[charts.Panel]:
        checks = self._option.policy.checks
        return [self._cost_panel(range(max(0, checks - 2), checks + 3), [])]
