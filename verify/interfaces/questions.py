"""The questions about an interface, each as one call."""

from collections.abc import Callable
from fractions import Fraction
from typing import TypeVar

from verify.errors import InputError, Interrupted, counted, located
from verify.exact import Number, whole
from verify.interfaces.coverage import Coverage
from verify.interfaces.distances import Completion, Distance
from verify.interfaces.engines.bounds import Lower, Upper
from verify.interfaces.engines.encoding import can_encode
from verify.interfaces.live.description import Description
from verify.interfaces.measure import Runs, Sampling
from verify.interfaces.model import Interface, Start
from verify.interfaces.problem import Placement, Problem, renumbered
from verify.interfaces.reading import Model, open_model, runs_for, started, tabulated
from verify.interfaces.tasks import ENGINES, Finished, Measured, distance_task
from verify.reading.arguments import require_choice, require_flags, require_function
from verify.reading.notes import reads_files
from verify.rechecking import rechecks
from verify.runtime import anytime, ram

Progress = Callable[[Fraction, Fraction], None]
Answer = TypeVar("Answer", bound=Distance)


@reads_files
@rechecks
def distance(
    model: Model,
    *,
    start: Start | None = None,
    run_mean: Number | None = None,
    run_length: Number | None = None,
    refusals: str = "fail",
    observed: bool = False,
    added_states: bool | None = None,
    engine: str = "auto",
    timeout: Number | None = None,
    max_memory: Number | None = None,
    seed: int = 0,
    progress: Progress | None = None,
    encoding: str | None = None,
    recheck: str = "auto",
) -> Distance:
    """The distance of an interface from the nearest lawful record: exact, or bounds if stopped early.

    Parameters
    ----------
    model : Interface, Subject, dict, str or path
        Whatever `read_interface` takes.
    start : str, list of str or dict, optional
        The states where runs start, or their weights, in place of the model's own.
    run_mean : number, optional
        Samples are the ends of runs of random writes, of geometric length with this mean. The default is 0 for a
        table, and twice the number of variables for a `Subject`.
    run_length : int, optional
        In place of `run_mean`: each run has exactly this many writes.
    refusals : {"fail", "ignore"}
        With "ignore", a live object's write that raises is one that changes nothing.
    observed : bool
        Whether states count as one if no sequence of writes and reads tells them apart.
    added_states : bool, optional
        Whether the record may have more states (D∞) or not (D). By default, only if 2^m does not divide their number.
    engine : {"auto", "tuned", "sat", "z3"}
        The solver. The last two are second opinions on small tables.
    timeout : number, optional
        Seconds after which the answer is the bounds so far.
    max_memory : int or str, optional
        The solver's RAM, in bytes or as "4G". By default, half of the machine's.
    seed : int
        Of the search. An exact value does not depend on it.
    progress : callable, optional
        Called with the lower and the upper bound whenever one improves.
    encoding : str, optional
        Of the files that are read, such as "cp1251". By default it is detected.
    recheck : {"auto", "always", "never"}
        Whether the checker is run on the answer. "auto" runs it where that is quick. The result's `checked` tells.

    Returns
    -------
    Distance
        Its `value` is the distance if that is known exactly, and its `placement` attains the `upper` bound.

    Raises
    ------
    InputError
        If a file or an argument is bad.
    Interrupted
        On Ctrl-C. Its `result` holds the answer so far.

    Examples
    --------
    >>> distance("twist").value
    Fraction(1, 4)
    >>> distance("twist", start="00z0", run_mean=1, added_states=True).value
    Fraction(25, 204)
    """
    deadline = anytime.Deadline.after(timeout)
    return _solve(
        Distance,
        *_sampled(model, start, run_mean, run_length, refusals, observed, deadline),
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
    refusals: str = "fail",
    observed: bool = False,
    added_states: bool | None = None,
    engine: str = "auto",
    timeout: Number | None = None,
    max_memory: Number | None = None,
    seed: int = 0,
    progress: Progress | None = None,
    encoding: str | None = None,
    recheck: str = "auto",
) -> Completion:
    """The nearest lawful record, as a model.

    Parameters
    ----------
    model : Interface, Subject, dict, str or path
        Whatever `read_interface` takes.
    start, run_mean, run_length, refusals, observed
        As for `distance`.
    added_states, engine, timeout, max_memory, seed, progress, encoding, recheck
        As for `distance`.

    Returns
    -------
    Completion
        A `Distance` whose `model` is that record, or the nearest one found.

    Raises
    ------
    InputError
        If a file or an argument is bad.
    Interrupted
        On Ctrl-C. Its `result` holds the answer so far.

    Examples
    --------
    >>> import verify
    >>> verify.laws(complete("split-corner").model).holds
    True
    """
    deadline = anytime.Deadline.after(timeout)
    return _solve(
        Completion,
        *_sampled(model, start, run_mean, run_length, refusals, observed, deadline),
        added_states,
        engine,
        deadline,
        ram.limit(max_memory),
        seed,
        progress,
    )


def _sampled(
    model: Model,
    start: Start | None,
    run_mean: Number | None,
    run_length: Number | None,
    refusals: str,
    observed: bool,
    deadline: anytime.Deadline,
) -> tuple[Interface, Runs, Coverage | None]:
    opened = open_model(model, refusals)
    runs = runs_for(opened, run_mean, run_length)
    interface = started(tabulated(opened, model, deadline), start, observed)
    return interface, runs, opened._coverage() if isinstance(opened, Description) else None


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
    require_flags(added_states=added_states)
    require_function("progress", progress, optional=True)
    m, n = len(interface.variables), len(interface.states)
    added = bool(n % (1 << m) if added_states is None else added_states)
    if n % (1 << m) and not added:
        cause = f"{counted(n, 'state')} cannot fill cubes of {1 << m:,}"
        raise InputError(f"the distance on the same states is undefined: {cause}; allow added states")
    require_choice("engine", engine, ENGINES)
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
