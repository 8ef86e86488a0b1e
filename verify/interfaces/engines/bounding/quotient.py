"""Bounds for a symmetric table whose writes all read right, from a small linear programme over orbits of entries.

A symmetry takes a candidate to one that is just as near. The mean of a candidate's images changes all entries of an
orbit by the same fraction, and still hits every core. So one variable for each orbit is enough for a lower bound. If a
ring of 8 writes is a core, and the symmetries turn it into itself, the programme has the one cut 8h >= 1 in place of
eight unknowns.

Cores are found as short walks between two states of one label. The programme's duals give a proof for
`checker.interfaces.orbits`, and its whole solutions give symmetric placements.
"""

from fractions import Fraction
from math import ceil, lcm
from typing import Any

import highspy
import numpy as np

from verify.interfaces import bulk_kernel
from verify.interfaces.engines.bounding.symmetry import Block, Symmetry, orbits
from verify.interfaces.engines.bounds import Bounds
from verify.interfaces.engines.placing.packing import in_order
from verify.runtime.highs import solver
from verify.runtime.jit import compiled

_MAX_ORBITS = 600
_ROUNDS, _CORES = 150, 8  # of separation; for one round
_MAX_NODES = 500  # of one search for a whole solution
_SLACK, _STEP = 1e-4, 1e-7


def bound(bounds: Bounds, blocks: list[Block]) -> None:
    """Improve both bounds, unless the orbits are too many."""
    bulk = bounds.problem.bulk
    generators = [generator for block in blocks for generator in block.shuffles(range(block.size))]
    moves = bulk.charged[bulk.target[bulk.charged] != bulk.charged // bulk.width].astype(np.int64)
    if len(moves) and (orbit := orbits(bulk, moves, generators)).max() < _MAX_ORBITS:
        quotient = _Quotient(bounds, generators, moves, orbit)
        quotient.prove()
        quotient.place()


class _Quotient:
    def __init__(self, bounds: Bounds, generators: list[Symmetry], moves: Any, orbit: Any) -> None:
        self._bounds, self._generators, self._moves, self._orbit = bounds, generators, moves, orbit
        problem = self._problem = bounds.problem
        self._ends = np.ascontiguousarray(problem.bulk.effects(moves)[:, :2], np.int64)
        _, firsts, sizes = np.unique(orbit, return_index=True, return_counts=True)
        self._sources = list(dict.fromkeys(self._ends[firsts, 0].tolist()))
        self._masses = [problem.weight(int(moves[k])) * int(size) for k, size in zip(firsts, sizes, strict=True)]
        # An orbit spreads evenly over its columns, and two orbits have the same columns or none in common.
        self._columns = [tuple(np.unique(moves[orbit == o] % problem.width).tolist()) for o in range(len(sizes))]
        self._groups, self._cores = sorted(set(self._columns)), list[Any]()
        self._highs = highs = solver(mip_max_nodes=_MAX_NODES)
        highs.addCol(1.0, 0.0, highspy.kHighsInf, 0, [], [])
        for _ in self._groups:
            highs.addRow(0.0, highspy.kHighsInf, 1, [0], [1.0])
        for mass, columns in zip(self._masses, self._columns, strict=True):
            share = min(mass, 10**6 * bounds.upper) / (len(columns) * bounds.upper)
            highs.addCol(0.0, 0.0, 1.0, 1, [self._groups.index(columns)], [-share])

    def _solved(self) -> Any:
        """A point that no core cuts off, or None."""
        for _ in range(_ROUNDS):
            self._highs.run()
            if self._highs.getInfo().primal_solution_status != 2:
                return None
            if not self._separate(h := np.array(self._highs.getSolution().col_value[1:])):
                return h
        return None

    def _separate(self, h: Any) -> int:
        bulk, lengths, found = self._problem.bulk, np.maximum(h, 0)[self._orbit] + _STEP, 0
        for _ in range(len(self._sources)):
            self._sources.append(source := self._sources.pop(0))
            distance, via = np.ones(bulk.n), np.full(bulk.n, -1)
            compiled(bulk_kernel).spread(self._ends, lengths, source, distance, via)
            near = np.flatnonzero(distance < 1)
            near = near[np.lexsort((distance[near], bulk.reads[near]))]
            totals = np.where(np.diff(bulk.reads[near]) == 0, distance[near[:-1]] + distance[near[1:]], 1)
            if len(totals) and totals.min() < 1 - _SLACK:
                walk: set[int] = set()
                for x in near[totals.argmin() :][:2]:
                    while x != source:
                        walk ^= {int(via[x])}
                        x = self._ends[via[x]].sum() - x
                self._cores.append(core := np.array(sorted(walk)))
                members, counts = np.unique(self._orbit[core], return_counts=True)
                self._highs.addRow(1.0, highspy.kHighsInf, len(members), members + 1, counts.astype(float))
                if (found := found + 1) == _CORES:
                    break
        return found

    def prove(self) -> None:
        """The duals are rounded, and then scaled until they hold exactly."""
        self._solved()
        self._highs.run()
        duals = [
            max(Fraction(dual).limit_denominator(10**6), Fraction(0)) for dual in self._highs.getSolution().row_dual
        ]
        multipliers = {c: dual / len(group) for group, dual in zip(self._groups, duals, strict=False) for c in group}
        used = [(core, weight) for core, weight in zip(self._cores, duals[len(self._groups) :], strict=True) if weight]
        demands = [Fraction(0)] * len(self._masses)
        for o, weight in ((o, weight) for core, weight in used for o in self._orbit[core]):
            demands[o] += weight
        supplies = [multipliers[columns[0]] * mass for columns, mass in zip(self._columns, self._masses, strict=True)]
        if not (factor := min((supply / d for supply, d in zip(supplies, demands, strict=True) if d), default=0)):
            return
        weights, columns = (
            [factor * w for _, w in used],
            [multipliers.get(c, Fraction(0)) for c in range(self._problem.width)],
        )
        scale = lcm(*(number.denominator for number in (*weights, *columns)))
        proof = {
            "kind": "orbits",
            "symmetries": [{"variables": g.variables.tolist(), "states": g.states.tolist()} for g in self._generators],
            "facts": [{"core": self._moves[core].tolist()} for core, _ in used],
            "weights": [int(weight * scale) for weight in weights],
            "columns": [int(multiplier * scale) for multiplier in columns],
        }
        self._bounds.prove(ceil(Fraction(sum(weights)) / sum(columns)), proof)

    def place(self) -> None:
        count, bulk = len(self._masses), self._problem.bulk
        # A write and its undo are one edge, which is cut only if both are changed.
        edges = self._ends.min(1) * bulk.n + self._ends.max(1)
        order = np.argsort(edges)
        pairs = np.flatnonzero(np.diff(edges[order]) == 0)
        for pair in np.unique(np.sort(self._orbit[order[np.stack([pairs, pairs + 1], 1)]], 1), axis=0):
            if pair[0] != pair[1]:
                self._highs.addRow(0.0, 0.0, 2, pair + 1, [1.0, -1.0])
        self._highs.changeColsIntegrality(count, np.arange(1, count + 1, dtype=np.int32), np.ones(count, np.uint8))
        if not self._bounds.settled and (h := self._solved()) is not None:
            kept = np.setdiff1d(bulk.charged, self._moves[h[self._orbit] > 0.5], assume_unique=True)
            self._bounds.offer(in_order(self._problem, kept))
