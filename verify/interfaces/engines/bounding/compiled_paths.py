"""A table's links as arrays, for the compiled search of `path_kernel`. Setting them up pays in a long search."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from verify.interfaces.engines.bounding import path_kernel
from verify.interfaces.engines.bounding.links import Links
from verify.interfaces.engines.bounding.path_kernel import NOISE, Graph, Limits, Packing, Room
from verify.interfaces.engines.bounding.paths import VIOLATION, Point
from verify.interfaces.problem import Core, Problem
from verify.runtime.jit import compiled

_FEWEST_ENTRIES, _MOST_NODES = 1000, 1 << 21  # a node is a state with an offset
_LONGEST = 64  # of a core
_CORES_PER_DEMAND = 12


def can_compile(problem: Problem) -> bool:
    """Whether the table is of bits, and neither too small to wait for the compiler nor too large to lay out."""
    is_of_size = problem.n * problem.width >= _FEWEST_ENTRIES and problem.n << problem.m <= _MOST_NODES
    return is_of_size and problem.domains.are_bits


class CompiledPaths:
    def __init__(self, problem: Problem, links: Links) -> None:
        rows, nodes = [links[x] for x in range(problem.n)], problem.n << problem.m
        table = np.array([link for row in rows for link in row], np.int64).reshape(-1, 4)
        table[:, 0] %= 2 * problem.n * problem.width
        self._graph = Graph(problem.m, np.cumsum([0, *map(len, rows)]), table)
        self._defaults = np.repeat([0.0, 1.0], problem.n * problem.width)  # ~e counts from the end
        reached, heap = np.zeros((2, 2 * nodes), np.int64)
        holder, trail = np.full(1 << problem.m, -1), np.zeros((nodes, 3), np.int64)
        pins, walk = (np.zeros((count, 2), np.int64) for count in (2 * problem.m, _LONGEST))
        self._room = Room(np.ones(nodes), trail, reached, np.zeros(len(heap)), heap, holder, pins, walk)
        self._packing, self._width, self.effort = Packing(trail[:0], np.zeros(0)), problem.width, 0

    def cores(self, sources: Sequence[int], lengths: Point, radius: float, each: int) -> list[Core]:
        """Up to `each` cores of length below 1 near each source, within so many writes of it. Long ones are missed."""
        table, rows = self._defaults.copy(), np.zeros((each * len(sources), 1 + _LONGEST), np.int64)
        table[list(lengths)] = list(lengths.values())
        limits = Limits(1 - VIOLATION, each), int(min(radius, _LONGEST))
        visited = compiled(path_kernel).search(
            self._graph, table, np.array(sources, np.int64), *limits, self._room, rows
        )
        return list(dict.fromkeys(self._read(rows[rows[:, 0] > 0], visited)))

    def pack(self, spare: Any, demands: Any) -> list[tuple[Core, float]]:
        """Weighted cores, each with one of the `demands`, that take no more from an entry than its `spare`.

        Their weights are taken off it. Those of the demands are used up as far as a greedy search can.
        """
        lengths = (spare <= NOISE).astype(float)
        lengths[demands] = 1.0
        rows = np.stack([demands, demands // self._width], 1)
        if len(self._packing.weights) < (size := _CORES_PER_DEMAND * (len(demands) + 1)):
            self._packing = Packing(np.zeros((2 * size, 1 + _LONGEST), np.int64), np.zeros(2 * size))
        cores, weights = packing = Packing(self._packing.cores[:size], self._packing.weights[:size])
        weights[:] = 0
        visited = compiled(path_kernel).pack(self._graph, lengths, spare, rows, Limits(0.5, 1), self._room, packing)
        count = np.count_nonzero(weights)
        return list(zip(self._read(cores[:count], visited), weights[:count].tolist(), strict=True))

    def _read(self, rows: Any, visited: int) -> list[Core]:
        self.effort = 200 + len(self._defaults) // 200 + visited // 5 + 10 * len(rows)
        sizes, places = rows[:, 0].tolist(), rows[:, 1 : 1 + rows[:, 0].max(initial=0)]
        conditions = np.where(2 * places < len(self._defaults), places, places - len(self._defaults)).tolist()
        return [tuple(sorted(set(row[:size]))) for size, row in zip(sizes, conditions, strict=True)]
