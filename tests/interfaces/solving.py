"""Bounds for an engine that runs alone. Each proof that it hands over goes through the checker."""

import json

import verify
from tests.interfaces import brute
from verify.checker.interfaces.claims import check_lower_bound
from verify.checker.interfaces.cuts import Question
from verify.checker.interfaces.table import Table
from verify.interfaces.engines import sat
from verify.interfaces.engines.bounding.branch_and_cut import BranchAndCut
from verify.interfaces.engines.bounds import Bounds, Lower
from verify.interfaces.engines.placing.packing import greedy
from verify.interfaces.measure import Runs, sample_measure
from verify.interfaces.model import numbered
from verify.interfaces.problem import Problem


def question(problem, cap):
    """The problem as the checker sees it."""
    sizes = list(problem.domains.sizes)
    places = map(problem.domains.places, problem.reads)
    readings = [tuple(a if a < size else -1 for a, size in zip(row, sizes, strict=True)) for row in places]
    table = Table(numbered(problem.m), numbered(problem.n), readings, problem.setters, sizes)
    return Question(table, problem.weights, problem.cubes is None, cap, problem.summed, problem.kept)


def bounds_of(problem, proved=None):
    """The lower bounds are also added to the list `proved`."""

    def report(bound):
        if isinstance(bound, Lower):
            check_lower_bound(question(problem, bound.weight - 1), bound.proof)
            if proved is not None:
                proved.append(bound)

    return Bounds(problem, greedy(problem), report)


def problem_of(model, added_states, run_mean=None, run_length=None):
    interface = verify.read_interface(model)
    return Problem.of(interface, sample_measure(interface, Runs.of(run_mean, run_length)).weights, added_states)


def by_tree(problem):
    bounds = bounds_of(problem)
    BranchAndCut(bounds, lambda effort: None).solve()
    assert bounds.settled
    return bounds.upper


def by_sat(problem):
    bounds = bounds_of(problem)
    list(sat.slices(bounds, 0))
    assert bounds.settled
    return bounds.upper


def met_sets(model, added_states):
    """For each candidate, the conditions that it meets."""
    width, index = (
        sum(1 + len(listed) for listed in brute.domains(model)),
        {name: x for x, name in enumerate(model["states"])},
    )
    for placement in brute.placements(model, added_states):
        changed = {index[x] * width + column for x, column in brute.changed(model, placement)}
        yield {~entry if entry in changed else entry for entry in range(len(index) * width)}


def certified(result):
    verdict = verify.check(json.loads(json.dumps(result.certificate())))
    return verdict.accepted and verdict.complete
