"""`distance` with `worst_start`: running the search within the solver's limits, and its result."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, fields
from fractions import Fraction
from typing import Any

from verify.errors import InputError, Interrupted, counted
from verify.exact import brief, spelled
from verify.interfaces.distances import Distance
from verify.interfaces.measure import Measure, Runs
from verify.interfaces.objective import Objective
from verify.interfaces.problem import Placement
from verify.interfaces.solver import Instance, Progress, Solver
from verify.interfaces.worst_start import Search, Shares, measures_from
from verify.rendering.report import Block, Cell, shortened
from verify.runtime.anytime import Ending

MAX_MASSES = 1 << 20  # candidates times states
MAX_CASES = 200_000


@dataclass(frozen=True)
class _Cover:
    """Why no start on up to `support` of the `candidates` is worse than the upper bound."""

    candidates: Sequence[int]
    support: int
    measures: Sequence[Measure] = ()
    steps: Sequence[dict[str, Any]] = ({"weights": []},)
    records: Sequence[Placement] = ()


@dataclass(frozen=True, repr=False, kw_only=True)
class WorstStart(Distance):
    """The distance is at least `lower` from `start`, and at most `upper` from any. All else is about `start`."""

    _attained: Fraction = field(compare=False)  # by the placement
    _cover: _Cover = field(compare=False)

    def to_json(self) -> dict[str, Any]:
        return super().to_json() | {"start": {state: spelled(mass) for state, mass in self.start.items()}}

    def certificate(self) -> dict[str, Any]:
        certificate, interface, cover = self._plain_certificate(), self._sampling.interface, self._cover
        del certificate["problem"]["interface"]["start"]
        candidates = [interface.states[x] for x in cover.candidates]
        certificate["problem"] |= {"question": "worst-start", "candidates": candidates, "support": cover.support}
        measures = cover.measures if self._sampling.runs.mean and cover.records else ()
        certificate["proof"] |= {
            "attained": spelled(self._attained),
            "measures": [[spelled(weight) for weight in measure.weights] for measure in measures],
            "records": list(map(self._placement_json, cover.records)),
            "cases": list(cover.steps),
        }
        return certificate

    @property
    def _check_effort(self) -> int:
        cover, problem = self._cover, self._problem
        masses = len(cover.measures) * problem.n * (problem.width + (self._sampling.runs.length or 0) * problem.width)
        cases = sum(10 + len(step.get("weights", ())) * len(cover.candidates) // 8 for step in cover.steps)
        return super()._check_effort + masses + cases + 2 * len(cover.records) * problem.n * problem.width

    def _summary(self) -> dict[str, Cell]:
        return super()._summary() | {"starts": len(self.start)}

    def _headline(self, spell: Callable[[Fraction], str]) -> str:
        return f"From the worst start, {super()._headline(spell)}"

    def _changes(self, limit: int | None) -> list[Block]:
        cover, is_exact = self._cover, self.status == "exact"
        among = "the table's" if len(cover.candidates) == self._problem.n else "the given"
        among = f"up to {cover.support:,} of " * (cover.support < len(cover.candidates)) + among
        among += f" {counted(len(cover.candidates), 'state')}"
        lead = f"No start on {among} is worse than this one:" if is_exact else f"The worst start found on {among}:"
        rows = [[state, brief(mass)] for state, mass in self.start.items()]
        return [lead, *shortened(["start", "mass"], rows[:limit], len(rows)), *super()._changes(limit)]


class _StoppedError(Exception):
    """The distance from one start was not settled."""


class _Question:
    """One search, with the worst start so far."""

    def __init__(self, solver: Solver, instance: Instance, added_states: bool | None, cover: _Cover) -> None:
        self._solver, self._instance, self._added, self.cover = solver, instance, added_states, cover
        self.worst: Distance | None = None
        self.search: Search | None = None
        self.measures: list[Measure] = []
        self.ending = Ending.FINISHED

    def run(self, progress: Progress | None) -> None:
        table, cover = self._instance.interface, self.cover
        own = [x for x, mass in enumerate(table.start) if mass]
        start = {table.states[x]: table.start[x] for x in own}
        first = self._distance(start if len(own) <= cover.support else {table.states[own[0]]: 1})
        arguments = table.setters, cover.candidates, self._instance.runs
        self.ending = self._solver.run(_measures_task, arguments, self.measures.append)
        if self.ending is not Ending.FINISHED:
            return
        search = self.search = Search(first._problem, self.measures, cover.support, self._solve)
        search.offer(first.lower, first._positions)
        while search.lower < search.upper and search.cases < MAX_CASES:
            if self._solver.is_out_of_time:
                self.ending = Ending.TIMEOUT
                return
            before = search.lower, search.upper
            search.advance()
            if progress and before != (search.lower, search.upper):
                progress(search.lower, search.upper)

    def _solve(self, shares: Shares) -> tuple[Fraction, Placement]:
        states = self._instance.interface.states
        found = self._distance({states[self.cover.candidates[k]]: share for k, share in shares.items()})
        return found.lower, found._positions

    def _distance(self, start: dict[str, Any]) -> Distance:
        instance = self._instance._replace(interface=self._instance.interface.with_start(start))
        try:
            found = self._solver.solve(Distance, instance, self._added, Objective())
        except Interrupted as stop:
            found = stop.result
        if self.worst is None or found.lower > self.worst.lower:
            self.worst = found
        if found.status != "exact" or found._ending is Ending.INTERRUPTED:
            self.ending = found._ending
            raise _StoppedError
        return found


def _measures_task(
    setters: Sequence[Sequence[int]], starts: Sequence[int], runs: Runs, report: Callable[[Measure], None]
) -> None:
    for measure in measures_from(setters, starts, runs):
        report(measure)


def worst_distance(
    solver: Solver,
    instance: Instance,
    added_states: bool | None,
    among_starts: bool,
    support: int | None,
    progress: Progress | None,
) -> WorstStart:
    """The candidates are all states, or if `among_starts` the instance's own starts."""
    table = instance.interface
    candidates = [x for x, mass in enumerate(table.start) if mass or not among_starts]
    if len(candidates) * len(table.states) > MAX_MASSES:
        size = f"{counted(len(candidates), 'possible start')} times {counted(len(table.states), 'state')}"
        raise InputError(f"worst start: {size} is past the limit of {MAX_MASSES:,}; name fewer starts")
    support = min(support or len(candidates), len(candidates))
    question = _Question(solver, instance, added_states, cover := _Cover(candidates, support))
    try:
        with suppress(_StoppedError):
            question.run(progress)
    except KeyboardInterrupt:
        question.ending = Ending.INTERRUPTED
    if (worst := question.worst) is None:
        raise KeyboardInterrupt
    if search := question.search:
        cover = _Cover(candidates, support, question.measures, *search.proof())
    known = {each.name: getattr(worst, each.name) for each in fields(worst) if each.init}
    known |= {"upper": search.upper if search else Fraction(1), "_ending": question.ending}
    result = WorstStart(**known, _attained=worst.upper, _cover=cover)
    if question.ending is Ending.INTERRUPTED:
        raise Interrupted(result)
    return result
