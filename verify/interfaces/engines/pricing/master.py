"""The master programme of branch and price, and the search for the pieces that it lacks.

It has a variable for each piece found so far. Each state lies in pieces of total 1, and the heaviest column of what
they do not keep is minimised. A piece's *shape* is the set of its labels. If no states are added, shapes must also add
up to whole cubes: further variables join two disjoint shapes into their union, and only the full shape may be left.

A piece that breaks a choice of the tree stays in the programme, and pays a fine. So there is always a point, and its
duals always make a proof. They are rounded to integers, and the bound is worked out from those as the checker does it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import highspy
import numpy as np

from verify.interfaces.engines.bounding.tree import Stuck
from verify.interfaces.engines.pricing import piece_kernel
from verify.interfaces.engines.pricing.piece_kernel import NONE, Graph, Survey
from verify.interfaces.problem import Problem
from verify.runtime.highs import solver
from verify.runtime.jit import compiled

MOST_PIECES = 20_000_000  # the checker goes through no more for one leaf
_PRECISION = 1 << 28  # the sum of the columns' multipliers
_NEW_PIECES = 150  # in one round
_POOL = 2500  # pieces, past which the dearer half is dropped
_NOISE = 1e-7
_INFINITY = highspy.kHighsInf


@dataclass(frozen=True)
class Round:
    """The `value` of the pieces so far, as a mass; and a `leaf` of a proof that some column weighs at least `bound`."""

    value: float
    bound: int
    leaf: dict[str, list[int]]


@cache
def _halves(labels: int) -> tuple[Any, Any]:
    """Each way to split a shape in two."""
    pairs = [(one, other) for one in range(1 << labels) for other in range(1, one) if not one & other]
    return np.array(pairs).T[0], np.array(pairs).T[1]


class Master:
    """Raises Stuck if the table has too many pieces, or the floats fail. `count` is the number of pieces."""

    def __init__(self, problem: Problem) -> None:
        self._problem, n, labels = problem, problem.n, 1 << problem.m
        self._labels, self.effort = labels, 0
        self._entries = np.arange(n * problem.width)
        self._x, self._y, self._i, self._a = problem.bulk.effects(self._entries).astype(np.int64).T
        self._masses = np.array([weight * n / problem.scale for weight in problem.weights])  # in those of a mean state
        self._link_nodes()
        _, self.count = self._survey(0 * self._entries, np.zeros(n, np.int64), np.zeros(1 << labels))
        if self.count > MOST_PIECES:
            raise Stuck

        self._highs = highs = solver(presolve="off")
        highs.setOptionValue("simplex_strategy", 4)  # primal: new pieces and fines leave the last point feasible
        self._shape_rows = problem.width + n - 1  # that of a shape is this plus its bit set
        sums = [n] * problem.width + [1] * n + ([0] * ((1 << labels) - 2) + [problem.cubes] if problem.cubes else [])
        highs.addRows(len(sums), sums, [_INFINITY] * problem.width + sums[problem.width :], 0, [], [], [])
        highs.addCol(1.0, -_INFINITY, _INFINITY, problem.width, range(problem.width), [1.0] * problem.width)
        if problem.cubes:
            one, other = _halves(labels)
            rows = np.stack([other, one, one | other], 1) + self._shape_rows
            self._add_columns(np.zeros(len(one)), 3 * np.arange(len(one)), rows.ravel(), np.tile([-1, -1, 1], len(one)))
        self._before = highs.getNumCol()  # the first piece
        self._pool = np.zeros((0, n), np.int8)  # for each piece and state: its label there, or -1
        self._choices, self._fines = np.zeros(0, np.int64), np.zeros(0)
        self._add(np.where(np.eye(labels, dtype=bool)[self._graph.labels], np.arange(n * labels)[:, None], -1))

    def _link_nodes(self) -> None:
        n, labels = self._problem.n, self._labels
        entries, label = np.divmod(np.arange(len(self._entries) * labels), labels)
        x, y, bit, a = self._x[entries], self._y[entries], 1 << self._i[entries], self._a[entries]
        pinned = (label & bit > 0) == a  # the label is that of y
        here, moves = pinned & (x == y), pinned & (x != y)
        self._own = (label * n + x)[here], entries[here]
        sources, targets = ((label ^ bit) * n + x)[moves], (label * n + y)[moves]
        order = np.argsort(starts := np.concatenate([sources, targets]), kind="stable")
        self._links, nodes = np.tile(entries[moves], 2)[order], np.arange(n * labels + 1)
        first, ends = np.searchsorted(starts[order], nodes), np.concatenate([targets, sources])[order]
        room = np.zeros_like(nodes), np.zeros_like(nodes), np.full(labels, -1), np.zeros((labels + 1, 4), np.int64)
        self._graph = Graph(nodes % n, nodes[:-1] // n, first, ends, *room)

    def _survey(self, gains: Any, prices: Any, bonus: Any) -> tuple[Survey, int]:
        nodes, labels = len(self._graph.labels), self._labels
        of_node = -np.tile(prices, labels)
        np.add.at(of_node, self._own[0], gains[self._own[1]])
        pieces = np.zeros((nodes, labels), np.int64)
        found = Survey(bonus.astype(np.int64), np.full(1 << labels, NONE), np.full(nodes, NONE), pieces)
        count = compiled(piece_kernel).survey(self._graph, of_node, gains[self._links], found, MOST_PIECES)
        self.effort += 500 + count // 15
        return found, count

    def _keeps(self, pool: Any, entries: Any) -> Any:
        """For each piece and entry, whether the one keeps the other."""
        source, i = pool[:, self._x[entries]], self._i[entries].astype(np.int8)
        written = source & ~(1 << i) | self._a[entries].astype(np.int8) << i
        return (source >= 0) & (pool[:, self._y[entries]] == written)

    def _fines_of(self, pool: Any) -> Any:
        entries = np.maximum(self._choices, ~self._choices)
        broken = (pool[:, self._x[entries]] >= 0) & (self._keeps(pool, entries) != (self._choices >= 0))
        return broken.sum(1) * float(self._problem.n)

    def _add_columns(self, costs: Any, starts: Any, rows: Any, values: Any) -> None:
        count = len(costs)
        self._highs.addCols(count, costs, np.zeros(count), np.full(count, _INFINITY), len(rows), starts, rows, values)

    def _add(self, pieces: Any) -> None:
        """Each row has the node at each label, or -1."""
        problem = self._problem
        pool, (piece, label) = np.full((len(pieces), problem.n), -1, np.int8), np.nonzero(pieces >= 0)
        pool[piece, pieces[piece, label] % problem.n] = label
        kept = self._masses @ self._keeps(pool, self._entries).reshape(len(pool), problem.n, problem.width)
        shapes = (pieces >= 0) @ (1 << np.arange(self._labels))
        blocks = [kept, pool >= 0] + [shapes[:, None] == np.arange(1, 1 << self._labels)] * bool(problem.cubes)
        columns, rows = np.nonzero(matrix := np.hstack(blocks))
        fines = self._fines_of(pool)
        self._add_columns(fines, np.searchsorted(columns, np.arange(len(pool))), rows, matrix[columns, rows])
        self._pool, self._fines = np.vstack([self._pool, pool]), np.append(self._fines, fines)

    def _drop_dear_pieces(self) -> None:
        costs = np.array(self._highs.getSolution().col_dual[self._before :])
        dear = (costs > max(np.median(costs), _NOISE)) & (np.arange(len(costs)) >= len(self._graph.labels))
        self._highs.deleteCols(dear.sum(), np.flatnonzero(dear) + self._before)
        self._pool, self._fines = self._pool[~dear], self._fines[~dear]

    def choose(self, choices: Sequence[int]) -> None:
        """Go to the case that keeps each entry e among these, and changes each ~e."""
        self._choices = np.array(choices, np.int64)
        fines = self._fines_of(self._pool)
        other = np.flatnonzero(fines != self._fines)
        self._highs.changeColsCost(len(other), other + self._before, fines[other])
        self._fines = fines

    def _solve(self) -> float:
        """The value of the pieces so far, as a mass."""
        highs = self._highs
        highs.run()
        self.effort += (highs.getInfoValue("simplex_iteration_count")[1] + 15) * (20 + highs.getNumCol() // 50)
        if highs.getModelStatus() != highspy.HighsModelStatus.kOptimal:
            highs.clearSolver()
            highs.run()
        if highs.getModelStatus() != highspy.HighsModelStatus.kOptimal:
            raise Stuck
        return float(highs.getObjectiveValue()) / self._problem.n

    def rounds(self) -> Iterator[Round]:
        """Solve, and add the pieces that would lower the value, until there are none."""
        problem, n = self._problem, self._problem.n
        entries = np.maximum(self._choices, ~self._choices)
        to_keep = np.bincount(self._x[entries[self._choices >= 0]], minlength=n)
        before, stalled = _INFINITY, 0
        while True:
            value, duals = self._solve(), np.array(self._highs.getSolution().row_dual) * _PRECISION
            multipliers = np.rint(duals[: problem.width]).clip(0).astype(np.int64).tolist()
            fine = sum(multipliers)
            costs = {w: [multiplier * w // problem.scale for multiplier in multipliers] for w in set(problem.weights)}
            gains = np.array([costs[weight] for weight in problem.weights]).ravel()
            total = int(gains.sum() + fine * to_keep.sum())
            gains[entries] += np.where(self._choices >= 0, fine, -fine)
            prices = fine * to_keep - np.rint(duals[problem.width :][:n] / n).astype(np.int64)
            bonus = duals[self._shape_rows :] / n if problem.cubes else np.zeros(1 << self._labels)
            found, _ = self._survey(gains, prices, bonus)
            least = total - int(prices.sum()) - self._surplus(found.of_shapes)
            yield Round(value, -(-least * problem.scale // fine), {"budgets": multipliers, "prices": prices.tolist()})

            best = np.argsort(-found.of_nodes, kind="stable")[:_NEW_PIECES]
            best = best[found.of_nodes[best] > problem.width * self._labels]  # more than rounding can explain
            before, stalled = value, (stalled + 1) * (value > before - _NOISE / n)
            if not len(best) or stalled > 100:
                return
            if len(self._pool) > len(self._graph.labels) + _POOL and not stalled:
                self._drop_dear_pieces()
            self._add(found.pieces[best])

    def _surplus(self, of_shapes: Any) -> int:
        """The most by which all pieces of a placement can be worth more than their states' prices."""
        if self._problem.cubes is None:
            return self._problem.n * max(0, int(of_shapes.max()))
        one, other = _halves(self._labels)
        for _ in range(self._labels - 1):
            np.maximum.at(of_shapes, one | other, of_shapes[one] + of_shapes[other])
        return self._problem.cubes * int(of_shapes[-1])

    def point(self) -> Any:
        """For each entry, how far the last solution keeps it."""
        shares = np.array(self._highs.getSolution().col_value[self._before :])
        used = shares > _NOISE
        return shares[used] @ self._keeps(self._pool[used], self._entries)
