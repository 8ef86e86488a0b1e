"""What runs in the solver's process. Each task reports as it goes, and may be killed at any moment."""

from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from functools import partial
from typing import Any

from verify.interfaces.engines.bounds import Bounds
from verify.interfaces.engines.placing.packing import greedy
from verify.interfaces.engines.teamwork import Mate, Team
from verify.interfaces.law_checks import unlawful_states
from verify.interfaces.measure import Measure, Runs, measure_of, sample_measure
from verify.interfaces.model import Interface
from verify.interfaces.objective import Objective
from verify.interfaces.problem import Placement, Problem
from verify.runtime.post import Post

ENGINES = ("auto", "tuned", "sat", "z3")


@dataclass(frozen=True)
class Measured:
    """The sample measure, and the mass that it gives to the states where a law fails."""

    measure: Measure
    violation_rate: Fraction


@dataclass(frozen=True)
class Finished:
    """What the engines have spent in all."""

    effort: int


def measure_task(interface: Interface, runs: Runs, report: Callable[[Measured], None]) -> Measure:
    measure = sample_measure(interface, runs)
    report(Measured(measure, Fraction(sum(measure.weights[x] for x in unlawful_states(interface)), measure.scale)))
    return measure


def bare_measure_task(
    setters: list[list[int]], start: list[Fraction], runs: Runs, report: Callable[[Measure], None]
) -> None:
    report(measure_of(setters, start, runs))


def distance_task(
    interface: Interface,
    runs: Runs,
    added_states: bool,
    objective: Objective,
    known: Placement | None,
    engine: str,
    seed: int,
    alone: int | None,
    report: Callable[[Any], None],
) -> None:
    """`known` is a placement to beat. After the effort `alone`, further processes are asked for."""
    problem = objective.problem(interface, measure_task(interface, runs, report).weights, added_states)
    bounds = Bounds(problem, greedy(problem), report)
    if known:
        bounds.offer(known)
    if not bounds.settled:
        solve(bounds, engine, seed, None if alone is None else Team(Post(report), partial(mate_task, seed), alone))
    bounds.tidy()
    report(Finished(bounds.effort))


def mate_task(seed: int, problem: Problem, placement: Placement, number: int, post: Post) -> None:
    """What each further process does. It returns only if it is the one that makes the bounds meet."""
    from verify.interfaces.engines import tuned

    mate = Mate(post, number, problem, placement)
    mate.work(tuned.witnesses(mate.bounds, seed + number))
    mate.bounds.tidy()
    post.report(Finished(mate.bounds.effort))


def solve(bounds: Bounds, engine: str, seed: int, team: Team | None = None) -> None:
    """Run an engine. Each is imported only when it is chosen, as their libraries are slow to load."""
    if engine == "sat":
        from verify.interfaces.engines import sat

        bounds.effort += sum(sat.slices(bounds, seed))
        return
    optimum = None
    if engine == "z3":
        from verify.interfaces.engines import smt

        optimum = smt.minimise(bounds, seed)
    # Z3 leaves no proof that the checker can read, so its optimum is proved here like any other.
    from verify.interfaces.engines import tuned

    tuned.solve(bounds, seed, team)
    if optimum not in (None, bounds.upper):
        raise RuntimeError("Z3's optimum has been beaten: the engines disagree")
