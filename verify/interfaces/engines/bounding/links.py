"""The graph of conditions, in which cores are sought.

Its vertices are the states. A write that moves is an edge: if it is kept, its ends are neighbours in one cube. A reader
or an idle write is a loop, which only fixes a bit. So if writing 1 to variable 0 leads from x to y, then x has the link
(that entry, y, 0, 0), since x must have bit 0 clear, and y has the link (that entry, x, 0, 1).
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping

import numpy as np

from verify.interfaces.problem import Problem

Link = tuple[int, int, int, int]  # a condition, the state at its other end, a variable, and this state's bit there
Links = Mapping[int, list[Link]]  # by state


class AllLinks(dict[int, list[Link]]):
    """Those of all charged entries, made as they are asked for. Of two equivalent ones, cores need only the first."""

    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        charged = np.flatnonzero([weight > 0 for weight in problem.weights])
        targets = np.array(problem.setters, np.int32).T[charged].ravel()
        entries = (charged[:, None] * problem.width + np.arange(problem.m, problem.width)).ravel()
        order = np.argsort(targets, kind="stable")
        self._arriving, self._first = entries[order], np.searchsorted(targets[order], np.arange(problem.n + 1))

    def __missing__(self, state: int) -> list[Link]:
        problem, own = self._problem, state * self._problem.width
        conditions = set(self._arriving[self._first[state] : self._first[state + 1]].tolist())
        ordered = sorted(conditions.union(range(own, own + problem.width) if problem.weights[state] else ()))
        ordered = [e for e in ordered if problem.equivalents(e)[0] == e]
        if problem.cubes is not None:
            # Cardinality cuts speak of labels, so every label must be tied to the entries around it.
            readers = range(own, own + problem.m)
            ordered += [*(() if problem.weights[state] else readers), *(~e for e in readers)]
        effects = zip(ordered, map(problem.effect, ordered), strict=True)
        links = self[state] = [(c, x, i, a) if y == state else (c, y, i, 1 - a) for c, (x, y, i, a) in effects]
        return links


def links_of(problem: Problem, entries: Iterable[int]) -> Links:
    """Those of the representatives of these entries alone."""
    links = defaultdict(list)
    for entry in sorted({problem.equivalents(entry)[0] for entry in entries}):
        x, y, i, a = problem.effect(entry)
        links[y].append((entry, x, i, a))
        if x != y:
            links[x].append((entry, y, i, 1 - a))
    return links
