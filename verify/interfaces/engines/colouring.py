"""Records for a symmetric table whose writes all read right, by annealing among the records that keep some symmetry.

Let each state keep the label that it reads. All that is left to choose is its cube, as in a colouring: the states of
one label need different cubes, and a write is changed if its ends have different ones. Now take a subgroup of the
table's symmetries, and give all states of an orbit the same cube. That is a far smaller colouring, in which one move
shifts a whole orbit, and the columns that the subgroup mixes stay level by themselves.

The whole group allows too few records, and a small one has too many to search. So subgroups are drawn at random. For
the twisted rectangle with 131,072 states, the best have about a thousand orbits.

It works in floats, and `Bounds` scores exactly what it proposes.
"""

import math
import random
from collections.abc import Iterator
from typing import Any

import numpy as np

from verify.interfaces.engines import colouring_kernel
from verify.interfaces.engines.bounding.symmetry import Block, Symmetry, orbit_numbers, random_subgroup
from verify.interfaces.engines.bounds import Bounds
from verify.runtime.jit import compiled

_MAX_NODES = 6000
_RUNS, _SWEEPS = (3, 12), 1000  # the fewest and most for a subgroup; for a run
_PROMISING = 1.04  # times the best record, within which a subgroup gets further runs
_HOT, _COLD = (1.0, 3.0, 6.0), 0.03  # in the mean weight of a node's edges
_SHARPNESS = (8.0, 30.0, 100.0)  # of the smooth maximum, where the best record so far has 1


def slices(bounds: Bounds, blocks: list[Block], seed: int) -> Iterator[int]:
    """Improve the upper bound, and yield the effort of each step."""
    problem, rng = bounds.problem, random.Random(seed)
    counts = np.unique(problem.bulk.reads, return_counts=True)[1]
    if problem.cubes not in (None, cubes := int(counts.max())):
        return
    masses = np.array([weight / problem.scale for weight in problem.weights])
    while bounds.upper / problem.scale > 1e-200:  # floats can tell it from 0
        generators = random_subgroup(blocks, rng)
        node = orbit_numbers(problem.n, [g.states for g in generators])
        yield problem.n * (1 + len(generators)) // 20
        if node.max() >= _MAX_NODES or not _keeps_labels_apart(problem.bulk.reads, node):
            continue
        colouring = _Colouring(bounds, generators, node, masses * (problem.scale / bounds.upper), cubes)
        for run in range(_RUNS[1]):
            if run >= _RUNS[0] and colouring.least > _PROMISING * colouring.in_units(bounds.upper):
                break
            yield colouring.anneal(rng)


def _keeps_labels_apart(reads: Any, node: Any) -> bool:
    """Whether no two states of an orbit have the same label."""
    return bool(np.diff(np.sort(reads * len(node) + node)).all())


class _Colouring:
    """A node for each orbit of states, and a budget for each orbit of setters. `least` is the best of its runs."""

    def __init__(self, bounds: Bounds, generators: list[Symmetry], node: Any, masses: Any, cubes: int) -> None:
        self._bounds, self._node, self._cubes, self._unit = bounds, node, cubes, bounds.upper
        self.least = math.inf
        bulk, writes = bounds.problem.bulk, 2 * bounds.problem.m
        _, firsts, sizes = np.unique(node, return_index=True, return_counts=True)
        count, lowest = len(firsts), np.full(len(firsts), bulk.reads.max())
        np.minimum.at(lowest, node, bulk.reads)
        budgets = orbit_numbers(writes, [g.writes for g in generators])
        columns = np.bincount(budgets).astype(float)

        x, y, budget = np.repeat(np.arange(count), writes), node[bulk.setters[firsts]].ravel(), np.tile(budgets, count)
        weight = np.minimum((masses[firsts] * sizes)[x] / columns[budget], 1000)  # one so heavy is kept anyway
        x, y, budget, weight = (array[(x != y) & (weight > 0)] for array in (x, y, budget, weight))
        keys = np.concatenate([(x * count + y) * writes + budget, (y * count + x) * writes + budget])
        edges, merged = np.unique(keys, return_inverse=True)
        self._ends = edges // writes // count
        self._graph = colouring_kernel.Graph(
            label=np.unique(lowest, return_inverse=True)[1],
            first=np.searchsorted(self._ends, np.arange(count + 1)),
            other=edges // writes % count,
            budget=edges % writes,
            weight=np.bincount(merged, np.tile(weight, 2)).astype(float),
            columns=columns,
        )

    def in_units(self, weight: int) -> float:
        return weight / self._unit

    def anneal(self, rng: random.Random) -> int:
        """One run from cubes that are dealt in order. Returns its effort."""
        graph, bounds, problem = self._graph, self._bounds, self._bounds.problem
        if not (nodes := len(np.unique(self._ends))):
            return len(graph.label)
        order = np.argsort(graph.label, kind="stable")
        cube, occupant = np.empty_like(order), np.full((graph.label.max() + 1, self._cubes), -1)
        cube[order] = np.arange(len(order)) - np.searchsorted(graph.label[order], graph.label[order])
        occupant[graph.label, cube] = np.arange(len(cube))
        changed = graph.weight * (cube[self._ends] != cube[graph.other])
        totals = np.bincount(graph.budget, changed, len(graph.columns)) / 2
        state = colouring_kernel.State(cube, occupant, totals, totals.copy(), cube.copy())
        heat = float(graph.weight @ graph.columns[graph.budget] / graph.columns.sum() / nodes)
        schedule = rng.choice(_HOT) * heat, _COLD * heat, rng.choice(_SHARPNESS)
        moves, seed = _SWEEPS * nodes, rng.randrange(1, colouring_kernel.MODULUS)
        heaviest = compiled(colouring_kernel).anneal(graph, state, *schedule, moves, seed)
        self.least = min(self.least, heaviest)
        if heaviest < self.in_units(bounds.upper) - 1e-9:
            bounds.offer((state.best[self._node] << problem.m | problem.bulk.reads).tolist())
        return moves // 10
