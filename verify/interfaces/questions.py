"""The questions about an interface, each as one call."""

from collections.abc import Callable
from fractions import Fraction
from typing import TypeVar

from verify.errors import InputError, Interrupted, counted, located, quoted
from verify.exact import Number, whole
from verify.interfaces.coverage import Coverage
from verify.interfaces.distances import Completion, Distance
from verify.interfaces.engines.bounds import Lower, Upper
from verify.interfaces.engines.encoding import can_encode
from verify.interfaces.law_checks import Laws, unlawful_states
from verify.interfaces.live.description import Description
from verify.interfaces.live.exploration import explore
from verify.interfaces.live.laws import live_laws
from verify.interfaces.measure import Runs, Sampling
from verify.interfaces.model import Interface, Start
from verify.interfaces.problem import Placement, Problem, renumbered
from verify.interfaces.reading import Model, named, open_model, tabulated
from verify.interfaces.tasks import ENGINES, Finished, Measured, distance_task, measure_task
from verify.reading.notes import reads_files
from verify.rechecking import rechecks
from verify.runtime import anytime, ram

Progress = Callable[[Fraction, Fraction], None]
Answer = TypeVar("Answer", bound=Distance)


@reads_files
@rechecks
def laws(
    model: Model,
    *,
    start: Start | None = None,
    run_mean: Number | None = None,
    run_length: Number | None = None,
    timeout: Number | None = None,
    encoding: str | None = None,
    recheck: str = "auto",
) -> Laws:
    """Check the five laws at every state, and find the exact violation rate. Arguments are as for `distance`.

    >>> result = laws("split-corner", run_mean=1)
    >>> result.holds, result.violation_rate, result.failures[0].law
    (False, Fraction(1, 4), 'commutation')
    """
    deadline, opened = anytime.Deadline.after(timeout), open_model(model)
    runs = runs_for(opened, run_mean, run_length)
    if isinstance(opened, Description):
        with named(model):
            return live_laws(explore(opened, deadline), start, runs, deadline)
    interface = _started(opened, start)
    reports: list[Measured] = []
    ending = anytime.run(measure_task, (interface, runs), deadline, reports.append, lambda: bool(reports))
    measure, rate = (reports[0].measure, reports[0].violation_rate) if reports else (None, None)
    result = Laws(not rate and not unlawful_states(interface), rate, Sampling(interface, runs, measure), ending.cause)
    if ending is anytime.Ending.INTERRUPTED:
        raise Interrupted(result)
    return result


@reads_files
@rechecks
def distance(
    model: Model,
    *,
    start: Start | None = None,
    run_mean: Number | None = None,
    run_length: Number | None = None,
    added_states: bool | None = None,
    engine: str = "auto",
    timeout: Number | None = None,
    max_memory: Number | None = None,
    seed: int = 0,
    progress: Progress | None = None,
    encoding: str | None = None,
    recheck: str = "auto",
) -> Distance:
    """The distance of an interface from the nearest composable one: exact, or bounds if stopped early.

    `model` is whatever `read_interface` takes, and `start` replaces its start distribution. Samples are
    the ends of geometric runs of mean `run_mean` (by default 0, or 2m for a `Subject`), or of `run_length` writes.
    With `added_states` None, states are added only if 2^m does not divide their number.
    `max_memory` limits the solver's RAM, in bytes or as "4G"; by default to half of the machine's.
    `progress` is called with the lower and the upper bound whenever one improves.

    >>> distance("twist").value
    Fraction(1, 4)
    >>> distance("twist", start="00z0", run_mean=1, added_states=True).value
    Fraction(25, 204)

    Raises InputError on bad input, and on Ctrl-C `Interrupted`, whose `result` holds the bounds so far.
    """
    deadline = anytime.Deadline.after(timeout)
    return _solve(
        Distance,
        *_sampled(model, start, run_mean, run_length, deadline),
        added_states,
        engine,
        deadline,
        ram.limit(max_memory),
        seed,
        progress,
    )


@reads_files
@rechecks
def complete(
    model: Model,
    *,
    start: Start | None = None,
    run_mean: Number | None = None,
    run_length: Number | None = None,
    added_states: bool | None = None,
    engine: str = "auto",
    timeout: Number | None = None,
    max_memory: Number | None = None,
    seed: int = 0,
    progress: Progress | None = None,
    encoding: str | None = None,
    recheck: str = "auto",
) -> Completion:
    """Like `distance`, and the result's `model` is the nearest composable interface.

    >>> laws(complete("split-corner").model).holds
    True
    """
    deadline = anytime.Deadline.after(timeout)
    return _solve(
        Completion,
        *_sampled(model, start, run_mean, run_length, deadline),
        added_states,
        engine,
        deadline,
        ram.limit(max_memory),
        seed,
        progress,
    )


def runs_for(opened: Interface | Description, run_mean: Number | None, run_length: Number | None) -> Runs:
    """A live object's default mean is 2m, since 0 would speak of the fresh object alone."""
    if isinstance(opened, Description) and run_mean is None and run_length is None:
        run_mean = 2 * len(opened._variables)
    return Runs.of(run_mean, run_length)


def _sampled(
    model: Model, start: Start | None, run_mean: Number | None, run_length: Number | None, deadline: anytime.Deadline
) -> tuple[Interface, Runs, Coverage | None]:
    opened = open_model(model)
    runs = runs_for(opened, run_mean, run_length)
    interface = _started(tabulated(opened, model, deadline), start)
    return interface, runs, opened._coverage() if isinstance(opened, Description) else None


def _started(interface: Interface, start: Start | None) -> Interface:
    return interface if start is None else interface.with_start(start)


class _Findings:
    """The latest of each thing that the solver has reported."""

    def __init__(self, progress: Progress | None) -> None:
        self._progress = progress
        self.measured: Measured | None = None
        self.upper: Upper | None = None
        self.lower, self.effort = Lower(0, None), 0

    def receive(self, report: Measured | Upper | Lower | Finished) -> None:
        if isinstance(report, Finished):
            self.effort = report.effort
            return
        if isinstance(report, Measured):
            self.measured = report
        elif isinstance(report, Upper):
            self.upper = report
        else:
            self.lower = report
        if self._progress and self.upper:
            self._progress(*self.bounds())

    def bounds(self) -> tuple[Fraction, Fraction]:
        if self.measured is None or self.upper is None:
            return Fraction(0), Fraction(1)
        scale = self.measured.measure.scale
        return Fraction(self.lower.weight, scale), Fraction(self.upper.weight, scale)


def _solve(
    kind: type[Answer],
    interface: Interface,
    runs: Runs,
    coverage: Coverage | None,
    added_states: bool | None,
    engine: str,
    deadline: anytime.Deadline,
    max_memory: int,
    seed: int,
    progress: Progress | None,
) -> Answer:
    m, n = len(interface.variables), len(interface.states)
    added = bool(n % (1 << m) if added_states is None else added_states)
    if n % (1 << m) and not added:
        cause = f"{counted(n, 'state')} cannot fill cubes of {1 << m:,}"
        raise InputError(f"the distance on the same states is undefined: {cause}; allow added states")
    if engine not in ENGINES:
        raise InputError(f"engine: {quoted(engine)} is none of {', '.join(ENGINES)}")
    if engine in ("sat", "z3") and not can_encode(n, m):
        raise InputError(f"engine: {counted(n, 'state')} are too many for {engine}; leave the choice to auto")
    with located("seed"):
        arguments = interface, runs, added, engine, whole(seed, 0, (1 << 64) - 1)

    found = _Findings(progress)
    ending = anytime.run(
        distance_task, arguments, deadline, found.receive, lambda: found.upper is not None, max_memory=max_memory
    )
    measure, rate = (found.measured.measure, found.measured.violation_rate) if found.measured else (None, None)
    best = found.upper or Upper(_any_placement(interface, added), [], 0)
    if measure and not found.upper:
        best = found.upper = Upper.of(Problem.of(interface, measure.weights, added), best.placement)
    sampling, positions = Sampling(interface, runs, measure), renumbered(best.placement, m)
    result = kind(
        *found.bounds(),
        added,
        rate,
        sampling,
        positions,
        best.changed,
        found.lower.proof,
        ending,
        found.effort,
        coverage,
    )
    if ending is anytime.Ending.INTERRUPTED:
        raise Interrupted(result)
    return result


def _any_placement(interface: Interface, added_states: bool) -> Placement:
    m = len(interface.variables)
    return [x << m | label if added_states else x for x, label in enumerate(interface.reads)]
