"""Simulated annealing on placements.

A move picks a changed entry, and swaps two states, or two whole faces of cubes, so that the entry is kept. If x's write
should lead to y, for example, y trades places with whatever sits beside x. A move that lowers the energy is taken, and
one that raises it is taken with a chance that falls as the run cools. The energy is the weight by which columns exceed
the best so far, plus a little for all changed weight.

It works in floats, and `Bounds` scores exactly what it proposes.
"""

import random
from collections.abc import Iterator
from itertools import count

import numpy as np

from verify.interfaces.engines import anneal_kernel
from verify.interfaces.engines.bounds import Bounds
from verify.interfaces.problem import Placement, Problem, renumbered
from verify.runtime.jit import compiled

_MAX_POSITIONS = 1 << 23
# The penalty on changed weight, the first temperature for each variable, and the last temperature. A state
# is held in place by its 2m writes, so it takes more heat to free it as m grows. No one setting suits all tables.
_SCHEDULES = (
    (0.1, 0.2, 0.1),
    (0.3, 0.4, 0.15),
    (0.03, 0.14, 0.08),
    (0.1, 0.35, 0.1),
    (0.1, 0.08, 0.03),
    (0.3, 0.7, 0.15),
)
_FIRST_MOVES = 300_000
_SMALL, _SHORT_MOVES = 400, (10_000, 10_000, 20_000, 20_000, 40_000, 80_000)  # entries; the first runs on fewer
_COOL_MOVES, _COOL_SCHEDULES = 20_000, ((0.01, 0.3, 0.03), (0.03, 1.0, 0.05), (0.003, 0.1, 0.01))
_KEPT_WEIGHT = 1000  # of an entry that must be kept, in those of the heaviest state


def runs(bounds: Bounds, seed: int) -> Iterator[int]:
    """Anneal from the best placement, again and again and ever longer. Yields the effort of each run."""
    problem = bounds.problem
    if problem.domains.bits > 20:
        return
    annealer, rng = _Annealer(problem), random.Random(seed)
    for moves, schedule in _plan(bounds):
        if (proposal := annealer.improve(bounds.placement, schedule, moves, rng)) is None:
            return
        if bounds.offer(proposal):
            bounds.tidy()
        yield moves * annealer.cost // 12 + 2 * len(problem.bulk.charged)


def _plan(bounds: Bounds) -> Iterator[tuple[int, tuple[float, float, float]]]:
    """The moves and the schedule of each run. With many values moves are dear, so short cool runs come in between."""
    problem = bounds.problem
    if problem.n * problem.width < _SMALL:  # a few thousand moves are often enough
        for moves, (penalty, hot, cold) in zip(_SHORT_MOVES, _SCHEDULES, strict=True):
            yield moves, (penalty, hot * len(problem.setters) / 2, cold)
    for run in count():
        before = None
        while not problem.domains.are_bits and before != bounds.upper:
            before = bounds.upper
            yield from ((_COOL_MOVES, schedule) for schedule in _COOL_SCHEDULES)
        penalty, hot, cold = _SCHEDULES[run % len(_SCHEDULES)]
        moves = _FIRST_MOVES * (2 + run) * problem.m // len(problem.setters)
        yield moves, (penalty, hot * len(problem.setters) / 2, cold)


class _Annealer:
    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        charged = problem.bulk.charged.astype(np.int64)
        x, y, i, a = problem.bulk.effects(charged).T
        bulk, domains = problem.bulk, problem.domains
        listed = a < bulk.sizes[i]  # an unlisted reading is changed whatever is done
        self._lost = charged[~listed].tolist()
        charged, x, y, i, a = (array[listed] for array in (charged, x, y, i, a))
        self._cells = np.stack([x, y, ~bulk.masks[i], a << bulk.shifts[i], charged % problem.budgets, i], 1)
        self._is_kept = np.isin(charged % problem.width, list(problem.kept))
        self._fields = np.stack([bulk.shifts, np.diff(domains.shifts), bulk.sizes], 1)
        self.cost = (len(problem.setters) // 2 + 2) * len(problem.setters) // (2 * problem.m)  # of a move
        cells = np.repeat(np.arange(len(charged)), 2)
        states, distinct = np.stack([x, y], 1).ravel(), np.stack([np.full(len(x), True), x != y], 1).ravel()
        order = np.argsort(states[distinct], kind="stable")
        self._first = np.searchsorted(states[distinct][order], np.arange(problem.n + 1))
        self._touching = cells[distinct][order]

    def improve(
        self, placement: Placement, schedule: tuple[float, float, float], moves: int, rng: random.Random
    ) -> Placement | None:
        """The best placement of one run, or None if the cubes are too large to lay out."""
        problem, bits = self._problem, self._problem.domains.bits
        start = renumbered(placement, bits)
        cubes = problem.cubes or min(problem.n, 2 * (max(start) >> bits) + 10)
        if cubes << bits > _MAX_POSITIONS:
            return None
        entries = [entry for entry in problem.changed(placement) if problem.weight(entry)]
        if not (entries := [entry for entry in entries if entry % problem.width not in problem.kept]):
            return None
        totals = problem.column_weights(entries)
        # Temperatures are in units of a changed entry's weight. Drawing it serves weights of any spread.
        unit = max(problem.weight(rng.choice(entries)), max(totals) >> 20)
        weights = np.array([min(weight, 2 * max(totals)) / unit for weight in problem.weights])
        weights = np.where(self._is_kept, _KEPT_WEIGHT * weights.max(), weights[self._cells[:, 0]])
        fixed = np.array([min(total, 2 * max(totals)) / unit for total in problem.column_weights(self._lost)])
        position, best = np.array(start, dtype=np.int64), np.array(start, dtype=np.int64)
        occupant = np.full(cubes << bits, -1, dtype=np.int64)
        occupant[position] = np.arange(problem.n)
        flips, listed, slot = np.zeros((3, len(weights)), np.int64)
        moved, changed = np.zeros(2 << anneal_kernel.FACE_BITS, np.int64), np.zeros(len(weights), bool)
        state = position, occupant, best, anneal_kernel.Scratch(moved, flips, changed, listed, slot)
        seed = rng.randrange(1, anneal_kernel.MODULUS)
        table = self._fields, fixed, self._cells, weights, self._first, self._touching
        compiled(anneal_kernel).anneal(*table, *state, anneal_kernel.Schedule(*schedule), moves, seed)
        return list(best.tolist())
