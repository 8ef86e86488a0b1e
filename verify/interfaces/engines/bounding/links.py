"""The graph of conditions, in which cores are sought.

Its vertices are the states. A write that moves is an edge: if it is kept, its ends are neighbours in one cube. A reader
or an idle write is a loop, which only pins a value. So if writing a to variable 0 leads from x to y, then y has the
link (that entry, x, 0, a). At x, a bit must have its other value, and the link is (that entry, y, 0, 1 - a). A variable
with more values may have any other there, and the link is (that entry, y, 0, ~a).
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping

import numpy as np

from verify.interfaces.bulk import charged_cells
from verify.interfaces.problem import Problem

Link = tuple[int, int, int, int]  # a condition, the state at its other end, a variable, and this state's value there
Links = Mapping[int, list[Link]]  # by state


class AllLinks(dict[int, list[Link]]):
    """Those of all charged entries, made as they are asked for. Of two equivalent ones, cores need only the first."""

    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        charged = charged_cells(problem.weights, problem.width, problem.kept).reshape(problem.n, -1)[:, problem.m :]
        targets = np.array(problem.setters, np.int32).T[charged]
        entries = (np.arange(problem.n)[:, None] * problem.width + np.arange(problem.m, problem.width))[charged]
        order = np.argsort(targets, kind="stable")
        self._arriving, self._first = entries[order], np.searchsorted(targets[order], np.arange(problem.n + 1))

    def __missing__(self, state: int) -> list[Link]:
        problem, own = self._problem, state * self._problem.width
        conditions = set(self._arriving[self._first[state] : self._first[state + 1]].tolist())
        ordered = sorted(conditions.union(filter(problem.weight, range(own, own + problem.width))))
        ordered = [e for e in ordered if problem.equivalents(e)[0] == e]
        if problem.cubes is not None and problem.domains.are_bits:
            # Cardinality cuts speak of labels, so every label must be tied to the entries around it.
            readers = range(own, own + problem.m)
            ordered += [*(e for e in readers if not problem.weight(e)), *(~e for e in readers)]
        effects = zip(ordered, map(problem.effect, ordered), strict=True)
        links = self[state] = [
            (c, x, i, a) if y == state else (c, y, i, _before(problem, i, a)) for c, (x, y, i, a) in effects
        ]
        return links


def links_of(problem: Problem, entries: Iterable[int]) -> Links:
    """Those of the representatives of these entries alone."""
    links = defaultdict(list)
    for entry in sorted({problem.equivalents(entry)[0] for entry in entries}):
        x, y, i, a = problem.effect(entry)
        links[y].append((entry, x, i, a))
        if x != y:
            links[x].append((entry, y, i, _before(problem, i, a)))
    return links


def _before(problem: Problem, i: int, a: int) -> int:
    return 1 - a if problem.domains.sizes[i] == 2 else ~a
