"""Running the distance engines in their own process, and making a result of what they have reported."""

from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from functools import partial
from itertools import islice
from typing import Any, NamedTuple, TypeVar

from verify.errors import InputError, Interrupted, counted, located
from verify.exact import Number, whole
from verify.interfaces.completions import Completion
from verify.interfaces.coverage import Coverage
from verify.interfaces.distances import Distance
from verify.interfaces.engines.bounds import Lower, Upper
from verify.interfaces.engines.encoding import can_encode
from verify.interfaces.live.description import Description
from verify.interfaces.measure import Runs, Sampling
from verify.interfaces.model import Interface, Start, require_whole_cubes
from verify.interfaces.notation import column_names
from verify.interfaces.objective import Objective
from verify.interfaces.problem import Placement, renumbered
from verify.interfaces.reading import Model, open_model, runs_for, started, tabulated
from verify.interfaces.tasks import ENGINES, Finished, Measured, distance_task
from verify.reading.arguments import require_choice, require_flags, require_function
from verify.runtime import anytime, ram
from verify.runtime.pool import worker_count
from verify.runtime.team import TeamCrew

# The effort of the first process before others join: about what starting one takes. Unless they were asked for, they
# wait some seconds longer, so that a question of that length gives the same record each time.
_ALONE, _ALONE_UNASKED = 200_000, 2_500_000
_WRITING = 1.4e-6  # seconds for each entry of a table, to make its report and its certificate

Progress = Callable[[Fraction, Fraction], None]
Answer = TypeVar("Answer", bound=Distance)


class Instance(NamedTuple):
    interface: Interface
    runs: Runs
    coverage: Coverage | None


class _Findings:
    """The best of each thing that the solver has reported."""

    def __init__(self, objective: Objective, progress: Progress | None) -> None:
        self._objective, self._progress = objective, progress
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
            if self.upper and (report.weight, len(report.changed)) >= (self.upper.weight, len(self.upper.changed)):
                return
            self.upper = report
        elif report.weight > self.lower.weight:
            self.lower = report
        else:
            return
        if self._progress and self.upper:
            self._progress(*self.bounds())

    def bounds(self) -> tuple[Fraction, Fraction]:
        if self.measured is None or self.upper is None:
            return Fraction(0), Fraction(1)
        unit = self._objective.unit(self.measured.measure.scale)
        return Fraction(self.lower.weight, unit), Fraction(self.upper.weight, unit)


class Solver:
    """The options of one question. Its time runs from when this is made."""

    def __init__(
        self,
        engine: str,
        timeout: Number | None,
        max_memory: Number | None,
        workers: Number | None,
        seed: int,
        progress: Progress | None,
    ) -> None:
        # Unless a clock has a say in the answer anyway, it stays the same from run to run.
        self._workers = 1 if workers is None and timeout is None else worker_count(workers)
        self._alone = None if self._workers == 1 else _ALONE_UNASKED if workers is None else _ALONE
        self._deadline, self._max_memory = anytime.Deadline.after(timeout), ram.limit(max_memory)
        require_function("progress", progress, optional=True)
        require_choice("engine", engine, ENGINES)
        with located("seed"):
            self._engine, self._seed, self._progress = engine, whole(seed, 0, (1 << 64) - 1), progress

    @property
    def is_out_of_time(self) -> bool:
        return self._deadline.remaining() <= 0

    def run(
        self, task: Callable[..., object], arguments: tuple[Any, ...], receive: Callable[[Any], None]
    ) -> anytime.Ending:
        """Do further work for the question, within its limits."""
        return anytime.run(task, arguments, self._deadline, receive, lambda: True, max_memory=self._max_memory)

    def instance(
        self,
        model: Model,
        start: Start | None,
        run_mean: Number | None,
        run_length: Number | None,
        refusals: str,
        observed: bool,
    ) -> Instance:
        opened = open_model(model, refusals)
        runs = runs_for(opened, run_mean, run_length)
        interface = started(tabulated(opened, model, self._deadline), start, observed)
        return Instance(interface, runs, opened._coverage() if isinstance(opened, Description) else None)

    def solve(
        self,
        kind: type[Answer],
        instance: Instance,
        added_states: bool | None,
        objective: Objective,
        known: Placement | None = None,
    ) -> Answer:
        interface, runs, coverage = instance
        added, n = _distance_meant(interface, added_states), len(interface.states)
        if self._engine in ("sat", "z3") and not can_encode(n, len(interface.setters)):
            raise InputError(f"engine: {counted(n, 'state')} are too many for {self._engine}; leave the choice to auto")

        found = _Findings(objective, self._progress)
        arguments = interface, runs, added, objective, known, self._engine, self._seed, self._alone
        ending = anytime.run(
            distance_task,
            arguments,
            self._deadline.earlier(_WRITING * n * (len(interface.variables) + len(interface.setters))),
            found.receive,
            lambda: found.upper is not None,
            max_memory=self._max_memory,
            make_crew=partial(TeamCrew, self._workers),
        )
        measure, rate = (found.measured.measure, found.measured.violation_rate) if found.measured else (None, None)
        problem = objective.problem(interface, measure.weights if measure else [0] * n, added)
        best = found.upper or Upper(known or _any_placement(interface, added), [], 0)
        if measure and not found.upper:
            best = found.upper = Upper.of(problem, best.placement)
        if best.weight == problem.barrier or not (measure or problem.is_plain):
            best = Upper([], [], best.weight)
        sampling, positions = Sampling(interface, runs, measure), renumbered(best.placement, problem.domains.bits)
        (lower, upper), proof = found.bounds(), found.lower.proof
        result = kind(
            lower,
            upper,
            added,
            rate,
            sampling,
            positions,
            best.changed,
            proof,
            ending,
            found.effort,
            coverage,
            objective,
        )
        if ending is anytime.Ending.INTERRUPTED:
            raise Interrupted(result)
        return result

    def score(
        self, instance: Instance, placement: Placement, added_states: bool | None, objective: Objective
    ) -> Completion:
        """The score of one placement, beside the best."""
        interface, domains = instance.interface, instance.interface._domains
        placement = renumbered(placement, domains.bits)
        adds = ((max(placement) >> domains.bits) + 1) * domains.size > len(placement)
        if adds and added_states is not None and not added_states:
            raise InputError("against: that record has added states; allow them")
        added = adds or _distance_meant(interface, added_states)
        unweighted = objective.problem(interface, [0] * len(placement), added)
        changed = unweighted.changed(placement)
        if broken := unweighted.kept.intersection(entry % unweighted.width for entry in changed):
            raise InputError(
                f"against: that record changes the column {column_names(interface)[min(broken)]}, which is to be kept"
            )

        def beside(best: Completion) -> Completion:
            if (measure := best._sampling.measure) is None:
                raise InputError("against: time ran out before the sample measure was known, so nothing is scored")
            score = Fraction(max(best._solved.column_weights(changed)), objective.unit(measure.scale))
            return replace(
                best, lower=score, upper=score, _positions=placement, _changed=changed, _proof=None, best=best
            )

        try:
            return beside(self.solve(Completion, instance, added, objective, placement))
        except Interrupted as stop:
            raise Interrupted(beside(stop.result)) from None


def _distance_meant(interface: Interface, added_states: bool | None) -> bool:
    require_flags(added_states=added_states)
    if added_states is None:
        return len(interface.states) % interface._domains.size > 0
    if not added_states:
        require_whole_cubes(interface)
    return bool(added_states)


def _any_placement(interface: Interface, added_states: bool) -> Placement:
    domains, n = interface._domains, len(interface.states)
    if added_states:
        return [x << domains.bits | domains.listed(label) for x, label in enumerate(interface.reads)]
    return list(islice((cube << domains.bits | label for cube in range(n) for label in domains.labels()), n))
