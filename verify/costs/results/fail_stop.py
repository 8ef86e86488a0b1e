"""The result of `checkpoint` with `mtbf`."""

from dataclasses import asdict, dataclass
from fractions import Fraction
from typing import TYPE_CHECKING, Any

from verify.costs import laws
from verify.costs.crashes import Job
from verify.costs.numerics.formulas import Law
from verify.costs.policies import Policy, Segments
from verify.costs.results import charts
from verify.costs.results.simulated import Simulation
from verify.costs.wording import amount, finite, given
from verify.exact import spelled
from verify.reading.files import FileName
from verify.rechecking import Checkable
from verify.rendering.report import FORMAT, Block, Cell, Grid

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Formula:
    """An approximate `interval`, with its exact `slowdown` and the `excess` of that over the best.

    For a job of whole steps, these and `expected_cost` are of a checkpoint every `rounded` steps.
    """

    name: str
    interval: float
    rounded: int | None
    expected_cost: float | None
    slowdown: float
    excess: float
    failures: str = "fail-stop"


@dataclass(frozen=True, repr=False, kw_only=True)
class FailStop(Checkable):
    """What `checkpoint` returns with `mtbf`: the best checkpoints against crashes that stop the job at once.

    Times are in the unit of `mtbf`. One past the range of a float is infinite.

    Attributes
    ----------
    status : str
        Always "exact".
    real_interval : float
        The best amount of work between two checkpoints, for a job without end.
    slowdown : float
        The expected time for a unit of work: of the cut if there is one, else at the given or the best interval.
    policy, segments, segment_count, expected_cost
        With `steps`: the cut into whole steps, and its expected time. Without, they are None or empty.
    rules : tuple of Formula
        Young's and Daly's intervals, each with its exact `slowdown`. `omitted` says why, if they do not apply.
    simulation : Simulation or None
        The times of runs on random crashes, if they were asked for.

    Examples
    --------
    >>> from verify.costs import checkpoint
    >>> result = checkpoint(mtbf=600, check_cost=1800)
    >>> round(result.real_interval, 1), [round(rule.interval) for rule in result.rules]
    (588.8, [1470, 600])
    """

    real_interval: float
    slowdown: float
    policy: Policy | None
    expected_cost: float | None
    rules: tuple[Formula, ...]
    omitted: tuple[str, ...]
    simulation: Simulation | None
    _job: Job

    @property
    def status(self) -> str:
        return "exact"

    @property
    def segments(self) -> tuple[Segments, ...]:
        return self.policy.segments if self.policy else ()

    @property
    def segment_count(self) -> int | None:
        return self.policy.segment_count if self.policy else None

    @property
    def assumptions(self) -> list[str]:
        job = self._job
        restart = f"takes {given(job.restart_cost)}" if job.restart_cost else "is free"
        lines = [
            "Failures are fail-stop: the job stops at once, and loses its work since the last checkpoint.",
            f"They come at random (a Poisson process), {given(job.mtbf)} apart on average.",
            f"A checkpoint takes {given(job.check_cost)}, and a restart {restart}. A failure may strike in either.",
        ]
        ends = "A step takes one unit of time. Every segment ends in a checkpoint, the last one too."
        return [*lines, ends if job.steps else "The job has no end; --steps gives it one."]

    def to_json(self) -> dict[str, Any]:
        rules = [{key: finite(v) if isinstance(v, float) else v for key, v in asdict(r).items()} for r in self.rules]
        return {
            "format": FORMAT,
            "status": self.status,
            "unsettled": None,
            "real_interval": self.real_interval,
            "slowdown": finite(self.slowdown),
            "segment_count": self.segment_count,
            "segments": [run._asdict() for run in self.segments],
            "envelope": None,
            "rules": rules,
            "derivation": [],
            "policy": self.policy and self.policy.to_json(),
            "expected_cost": finite(self.expected_cost),
            "failure_probability": 0.0,
            "lower": None,
            "reason": None,
            "simulation": self.simulation and asdict(self.simulation),
            "laws": [law.to_json() for law in self._laws()],
            "inputs": self._job.to_json(),
            "assumptions": self.assumptions,
            "omitted": list(self.omitted),
            "notes": list(self.notes),
            "checked": self.checked,
        }

    def certificate(self) -> dict[str, Any]:
        """What `verify.check` needs to confirm the interval, the cut and their times. It takes no proof."""
        interval = None if self._job.interval is None else spelled(self._job.interval)
        problem = {"question": "cost-fail-stop", "inputs": self._job.to_json(), "interval": interval}
        return self.to_json() | {"problem": problem, "proof": {}}

    @property
    def _check_effort(self) -> int:
        return 20_000

    def plot(self, path: FileName | None = None) -> "Figure":
        """Draw the slowdown against the interval, with the answer and the formulas. Returns the figure."""
        job = self._job
        work = float(
            job.interval or (Fraction(job.steps, self.segment_count or 1) if job.steps else self.real_interval)
        )
        centre = self.real_interval or work or float(job.mtbf) / 12
        lengths = [Fraction(centre) * share for share in charts.around(1, 0, 12)]
        curve = {"E(w) / w": [(float(w), float(job.slowdown(w))) for w in lengths]}
        marks = [charts.Mark("as given" if job.interval else "optimum", work, self.slowdown)] if work else []
        marks += [charts.Mark(rule.name, rule.rounded or rule.interval, rule.slowdown) for rule in self.rules]
        top = 1.5 * max((mark.y for mark in marks), default=self.slowdown)
        panel = charts.Panel("work between checkpoints, w", "time for a unit of work", curve, marks, True, top=top)
        return charts.draw(
            path, f"A crash every {given(job.mtbf)} on average, and checkpoints of {given(job.check_cost)}", [panel]
        )

    def _laws(self) -> list[Law]:
        return [laws.SEGMENT_TIME.without(*["R"] * (not self._job.restart_cost)), laws.FAIL_STOP_INTERVAL]

    def _formulas(self) -> list[str]:
        return [law.latex for law in self._laws()]

    def _summary(self) -> dict[str, Cell]:
        row: dict[str, Cell] = {"status": self.status, "real_interval": self.real_interval, "slowdown": self.slowdown}
        return row | ({"policy": str(self.policy), "expected_cost": self.expected_cost} if self.policy else {})

    def _curves(self) -> dict[str, Fraction | float]:
        return {"real interval": self.real_interval}

    def _headline(self) -> str:
        job, slowdown = self._job, f"{amount(self.slowdown)} times the work"
        standing = "as given" if job.interval else "the exact optimum"
        if self.expected_cost is not None:
            return f"{self.policy}: an expected time of {amount(self.expected_cost)} ({slowdown}); {standing}"
        work = job.interval or self.real_interval
        when = f"after every {amount(work)} of work" if work else "all the time"
        return f"A checkpoint {when}: an expected time of {slowdown}; {standing}"

    def _blocks(self, limit: int | None) -> list[Block]:
        time, best = self._laws()
        blocks: list[Block] = [
            self._headline(),
            f"Work w and its checkpoint take {time.text} on average.",
            f"E(w) / w is least at {best.text} = {amount(self.real_interval)}.",
        ]
        if self.rules:
            headers = ["formula", "for failures", "interval", "rounded", "slowdown", "against the best"]
            rows = [
                [r.name, r.failures, amount(r.interval), f"{r.rounded or 0:,}", amount(r.slowdown), _excess(r.excess)]
                for r in self.rules
            ]
            for row in () if self.policy else (headers, *rows):
                del row[3]
            blocks.append(Grid(headers, rows))
            blocks.append(
                "Both formulas are approximations, Young's for C far below T. The times beside them are exact."
            )
        if self.simulation and self.expected_cost is not None:
            blocks += self.simulation._blocks(self.expected_cost, None)
        return [*blocks, *self.omitted, "This assumes:", Grid([], [["-", line] for line in self.assumptions])]


def _excess(share: float) -> str:
    return f"{share:+.2%}" if share < 100 else f"{amount(1 + share)} times"
