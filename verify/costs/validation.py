"""A forecast held against fresh runs."""

from collections.abc import Iterator, Mapping
from contextlib import nullcontext
from dataclasses import asdict, dataclass, replace
from fractions import Fraction
from statistics import fmean, stdev
from typing import Any

from flint import arb

from verify.costs.chain import ZERO, Chain
from verify.costs.numerics.tails import binomial_p_value
from verify.costs.policies import Policy, Segments, forecast
from verify.costs.results.plans import Plan
from verify.costs.traces.accounts import trace
from verify.costs.traces.estimates import Rate
from verify.costs.traces.usage import Trace
from verify.costs.wording import amount, chance
from verify.errors import Cause, InputError, counted, located
from verify.reading.arguments import require_path
from verify.reading.files import FileName
from verify.reading.notes import reads_files
from verify.rendering.report import FORMAT, Block, Cell, Result, shortened
from verify.saved_plans import NO_PLAN, opened_plan

LEVEL = 0.05  # for all the tests together
_FEWEST_RUNS = 10  # for a test of the mean cost, which is only approximate


@dataclass(frozen=True)
class Comparison:
    """A forecast, what `samples` observations gave, and the chance of so large a gap if the forecast is right."""

    name: str
    forecast: float
    observed: float
    samples: int
    p_value: float
    flagged: bool = False


@dataclass(frozen=True, repr=False)
class Validation(Result):
    """What `validate` returns: how a forecast stands up to fresh runs.

    Attributes
    ----------
    verdict : str
        "consistent", "flagged", or "undecided" if the trace allowed no test.
    comparisons : tuple of Comparison
        Each test, with the forecast, what was observed, and the p-value.
    untested : tuple of str
        What could not be tested, and why.

    Examples
    --------
    >>> Validation(comparisons=(), untested=("failures, for want of ground truth",)).verdict
    'undecided'
    """

    comparisons: tuple[Comparison, ...]
    untested: tuple[str, ...]

    @property
    def verdict(self) -> str:
        return (
            "flagged" if any(c.flagged for c in self.comparisons) else "consistent" if self.comparisons else "undecided"
        )

    @property
    def unsettled(self) -> Cause | None:
        return "reach" if self.verdict == "undecided" else None

    def to_json(self) -> dict[str, Any]:
        comparisons = list(map(asdict, self.comparisons))
        head = {"format": FORMAT, "verdict": self.verdict, "unsettled": self.unsettled}
        return head | {"comparisons": comparisons, "untested": list(self.untested), "notes": list(self.notes)}

    @property
    def _exit_code(self) -> int:
        return {"consistent": 0, "flagged": 1, "undecided": 3}[self.verdict]

    def _records(self) -> list[dict[str, Cell]]:
        return [asdict(c) | {"flagged": "yes" if c.flagged else "no"} for c in self.comparisons]

    def _blocks(self, limit: int | None) -> list[Block]:
        flagged = [c.name for c in self.comparisons if c.flagged]
        headline = {
            "flagged": f"The runs depart from the forecast: {', '.join(flagged[:5])}{', ...' * (len(flagged) > 5)}",
            "consistent": f"The runs are consistent with the forecast, in {counted(len(self.comparisons), 'test')}",
            "undecided": "The trace allows no test of the forecast",
        }[self.verdict]
        rows = [
            [
                c.name,
                *map(amount if "cost" in c.name else chance, (c.forecast, c.observed)),
                f"{c.samples:,}",
                f"{c.p_value:.2g}",
                "flagged" * c.flagged,
            ]
            for c in sorted(self.comparisons, key=lambda c: not c.flagged)
            if c.flagged or limit is None or not c.name.startswith("error at")
        ]
        table = shortened(["", "forecast", "observed", "samples", "p", ""], rows[:limit], len(rows)) if rows else []
        level = f"A right forecast is flagged at most about {LEVEL:.0%} of the time. A step is shown if it is flagged."
        return [headline, *table, *[level] * bool(rows), *(f"Not tested: {note}." for note in self.untested)]


@reads_files
def validate(
    forecast: Plan | Mapping[str, Any] | FileName, runs: Trace | FileName, *, encoding: str | None = None
) -> Validation:
    r"""Test a plan against the trace of runs that followed its policy.

    The rates, the failures and the mean cost are each tested where the trace allows. The tests share a level of 5%.

    Parameters
    ----------
    forecast : Plan, mapping or path
        A plan, its JSON, or the file that `Plan.save` wrote.
    runs : Trace or path
        The runs.
    encoding : str, optional
        The encoding of the files that are read. By default it is detected.

    Returns
    -------
    Validation
        `verdict` is "consistent", "flagged" or "undecided", and `comparisons` lists the tests.

    Raises
    ------
    InputError
        If an argument is of the wrong kind, a file cannot be read, or the plan has no policy.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> from verify.costs import plan
    >>> forecast = plan(1, "1%", failure="5%", drift=False)
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     file = pathlib.Path(folder, "runs.csv")
    ...     _ = file.write_text("kind,correct\n" + "model,false\n" * 5)
    ...     validate(forecast, file).verdict
    'flagged'
    """
    if not isinstance(forecast, Result | Mapping):
        require_path("forecast", forecast)
    if not isinstance(runs, Trace):
        require_path("runs", runs)
    with located("forecast") if isinstance(forecast, Result | Mapping) else nullcontext():
        chain, policy = read_plan(forecast)
    measured = runs if isinstance(runs, Trace) else trace(runs)
    found = [*_rates(chain, policy, measured), *_outcomes(chain, policy, measured)]
    comparisons = [item for item in found if isinstance(item, Comparison)]
    marked = tuple(replace(c, flagged=c.p_value * len(comparisons) < LEVEL) for c in comparisons)
    return Validation(marked, tuple(item for item in found if isinstance(item, str)))


def read_plan(saved: Plan | Mapping[str, Any] | FileName) -> tuple[Chain, Policy]:
    with opened_plan(saved) as plan:
        try:
            others = {name: value for name, value in plan.inputs.items() if name not in ("steps", "error", "failure")}
            chain = Chain.of(plan.steps, plan.inputs["error"], **others)
        except (KeyError, TypeError):
            raise InputError(NO_PLAN) from None
    return chain, Policy(plan.kind, plan.votes, plan.checks, tuple(map(Segments._make, plan.segments)))


def _binomial(name: str, expected: Fraction, seen: Rate) -> Comparison:
    return Comparison(
        name, float(expected), float(seen.estimate), seen.trials, binomial_p_value(seen.count, seen.trials, expected)
    )


def _rates(chain: Chain, policy: Policy, measured: Trace) -> Iterator[Comparison | str]:
    if "error" not in measured.rates or policy.kind == "whole":
        yield "the error rates, for want of ground truth at each step"
        return
    if chain.is_even:
        yield _binomial("error", chain.error[0], measured.rates["error"])
        for step, p_value in measured._step_p_values.items():
            seen, pooled = measured.step_rates[step], float(measured.rates["error"].estimate)
            yield Comparison(
                f"error at step {step} against the others", pooled, float(seen.estimate), seen.trials, p_value
            )
    elif len(measured.step_rates) == chain.steps:
        for expected, (step, seen) in zip(chain.error, measured.step_rates.items(), strict=True):
            yield _binomial(f"error at step {step}", expected, seen)
    else:
        yield f"the error rates, as the trace has ground truth at {len(measured.step_rates):,} of {chain.steps:,} steps"
    accepts = chain.missed + (1 - chain.missed) * chain.false_accept
    for name, expected in (("false_accept", accepts), ("false_reject", chain.false_reject)) if policy.checks else ():
        words = name.replace("_", " ")
        yield (
            _binomial(words, expected, measured.rates[name])
            if name in measured.rates
            else f"{words}s, for want of verdicts"
        )


def _outcomes(chain: Chain, policy: Policy, measured: Trace) -> Iterator[Comparison | str]:
    runs = [run for run in measured._runs if run.steps in (0, 1 if policy.kind == "whole" else chain.steps)]
    if len(runs) < len(measured._runs):
        yield f"{counted(len(measured._runs) - len(runs), 'chain')} with another number of steps than the plan"
    if not runs or policy.kind == "whole" or policy.votes > 1:
        yield "the cost and failure of whole runs"
        return
    expected = forecast(replace(chain, restart_cost=ZERO, transfer_price=ZERO), policy)
    judged = [run.failed for run in runs if run.failed is not None]
    risk = Fraction(float(expected.failure))
    yield _binomial("failure", risk, Rate(sum(judged), len(judged))) if judged else "failures, for want of ground truth"
    if policy.checks and policy.segments and not any(run.segment_checks for run in runs):
        yield "the cost, as no verifier row has the scope 'segment'"
    elif len(runs) < _FEWEST_RUNS:
        yield f"the cost, which needs {_FEWEST_RUNS} chains"
    else:
        segment = float(chain.segment_check_cost or 0)
        local = float(chain.check_cost or 0) if policy.checks else segment
        costs = [run.calls + local * run.checks + segment * run.segment_checks for run in runs]
        yield _mean("cost of calls and checks", float(expected.cost), costs)


def _mean(name: str, expected: float, costs: list[float]) -> Comparison | str:
    """Student's test."""
    mean, spread, freedom = fmean(costs), stdev(costs) / len(costs) ** 0.5, len(costs) - 1
    if not spread and abs(mean - expected) > 1e-9 * expected:
        return f"the cost, as all runs cost the same: {amount(mean)}, against a forecast of {amount(expected)}"
    score = (mean - expected) / spread if spread else 0.0
    freedom = min(freedom, 200)  # past this the distribution hardly changes, and the beta function gets slow
    p_value = (
        float(arb(freedom / (freedom + score**2)).beta_lower(freedom / 2, 0.5, regularized=True)) if score else 1.0
    )
    return Comparison(name, expected, mean, len(costs), min(1.0, max(0.0, p_value)))
