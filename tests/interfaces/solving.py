"""Bounds for an engine that runs alone. Each proof that it hands over goes through the checker."""

from verify.checker.interfaces.claims import check_lower_bound
from verify.checker.interfaces.cuts import Question
from verify.checker.interfaces.table import Table
from verify.interfaces.engines.bounds import Bounds, Lower
from verify.interfaces.engines.placing.packing import greedy
from verify.interfaces.model import numbered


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
