"""Local search for a counterexample, where there are too many tables to list. It can refute, but never settles a size.

This is hill climbing with restarts. A climber starts from a record, a gallery model or the best table of the last size.
At each step it tries some copies with one or two entries changed, and moves to the best of them. After some steps with
no gain, it starts afresh.

A table scores by how near it is to breaking the conjecture (`scores`). That only guides: each find is judged exactly.
"""

import random
from collections.abc import Iterator, Mapping
from functools import cache

from verify.interfaces.model import written
from verify.interfaces.reading import read_interface
from verify.search.goals import Goal, Status
from verify.search.interfaces.batches import Batch, Profile, Row, row_of
from verify.search.interfaces.judging import Judge
from verify.search.intervals import Interval
from verify.search.scores import clipped, score
from verify.search.shards import Find, Tally

_GALLERY = ("proposition-43", "split-corner", "loggers", "twist", "twist:m=3", "theorem-1b:m=3,k=0", "passive")
_STEPS = 60
_PATIENCE = 20  # steps with no gain, after which a climber starts afresh
_BUDGET = 5000  # placements tried for one distance; a table that needs more is passed over
_MAX_WEIGHT = 12
_CAPS = (1, 0.5, 0.8, 0.25)  # on γ, by turns: most tables fail the laws everywhere, and would draw every climb

Score = tuple[float, float, float]


@cache
def _gallery_rows(m: int) -> list[Row]:
    return [row_of(model) for model in map(read_interface, _GALLERY) if len(model.variables) == m]


def _score(goal: Goal, status: Status, find: Find, ranges: Mapping[str, Interval], cap: float) -> Score:
    """Among equals, a table that is further from a record is more promising."""
    rank, gain = score(goal, status, find.value, ranges)
    if status in (Status.OPEN, Status.SKIPPED):
        return rank, gain, 0
    if ranges["gamma"][0] > cap:
        return -1.5, -clipped(ranges["gamma"]), 0
    if status is Status.UNMET:
        return rank, gain, -clipped(ranges["gamma"])
    return rank, gain, max(clipped(ranges[name]) for name in ("D", "Dinf") if name in ranges)


class LocalSearch:
    """`marked` states have start weights, which are free to differ if they are `weighted`."""

    climbers, mutants = 8, 24

    def __init__(self, judge: Judge, n: int, marked: int, weighted: bool, seed: int, number: int) -> None:
        self._judge, self._m, self._n, self._marked, self._weighted = judge, judge.m, n, marked, weighted
        self._random, self._scores = random.Random(f"{seed} {n} {number}"), dict[Profile, Score]()
        self._cap = _CAPS[number % len(_CAPS)]

    def run(self, smaller: Find | None, gallery: bool) -> Tally:
        seeds = ([smaller.row] if smaller else []) + (_gallery_rows(self._m) if gallery else [])
        fitting = [row for row in seeds if len(row) <= self._n * (2 + 2 * self._m)]
        tally, fresh = Tally(complete=False), self._starts(fitting)
        climbers = [(next(fresh), (-3.0, 0.0, 0.0), 0) for _ in range(self.climbers)]
        for _ in range(_STEPS):
            rows = [
                self._mutant(row) if k or height[0] > -3 else row
                for row, height, _ in climbers
                for k in range(self.mutants)
            ]
            scores = self._judged(rows, tally)
            if (tally.find and not self._judge.goal.maximize) or self._is_spent():
                break
            for k, (row, height, idle) in enumerate(climbers):
                top = max(range(k * self.mutants, (k + 1) * self.mutants), key=scores.__getitem__)
                idle = 0 if scores[top] > height else idle + 1
                climbers[k] = (rows[top], scores[top], idle) if scores[top] >= height else (row, height, idle)
                if idle > _PATIENCE:
                    climbers[k] = next(fresh), (-3.0, 0.0, 0.0), 0
        return tally

    def _is_spent(self) -> bool:
        """Whether to stop before the last step."""
        return False

    def _solve(self, batch: Batch) -> None:
        batch.solve(self._judge.distances, range(batch.count), _BUDGET if batch.is_compiled else _BUDGET // 20)

    def _judged(self, rows: list[Row], tally: Tally) -> list[Score]:
        judge, scores = self._judge, []
        self._solve(batch := judge.batch(self._n, [number for row in rows for number in row], fast=True))
        for number, profile in enumerate(batch.profiles()):
            status, value = judge.exactly(batch, number, profile)
            tally.count(status)
            find = Find(rows[number], value)
            if status is Status.FOUND:
                tally.offer(find)
            if judge.goal.is_python or profile not in self._scores:
                self._scores[profile] = _score(judge.goal, status, find, judge.ranges(self._n, profile), self._cap)
            scores.append(self._scores[profile])
        return scores

    def _starts(self, seeds: list[Row]) -> Iterator[Row]:
        while True:
            row = self._random.choice(seeds) if seeds and self._random.random() < 0.4 else self._record()
            yield self._grown(row, self._marked)

    def _record(self) -> Row:
        """Whole cubes, or as much of one as fits."""
        m, size = self._m, self._n if self._n < 1 << self._m else self._random.randint(1, self._n >> self._m) << self._m
        setters = (y if (y := written(x, w >> 1, w & 1)) < size else x for w in range(2 * m) for x in range(size))
        return (*(x % (1 << m) for x in range(size)), *[0] * size, *setters)

    def _grown(self, row: Row, marked: int) -> Row:
        """With states doubled or put in front until the size is right, and with start weights of the kind asked for."""
        rng, old = self._random, len(row) // (2 + 2 * self._m)
        reads, weights, *setters = (list(row[k : k + old]) for k in range(0, len(row), old))
        for new in range(old, self._n):
            x, starts = rng.randrange(new), [y for y, weight in enumerate(weights) if weight]
            leads_in = bool(starts) and rng.random() < 0.4
            reads.append(reads[x])
            weights = [*[0] * new, 1] if leads_in else [*weights, 0]
            for setter in setters:
                setter.append(rng.choice(starts) if leads_in else new if setter[x] == x else setter[x])
        chosen = sorted(range(self._n), key=lambda x: (not weights[x], rng.random()))[:marked]
        start = [(x in chosen) * (min(weights[x], _MAX_WEIGHT) or 1 if self._weighted else 1) for x in range(self._n)]
        return (*reads, *start, *(y for setter in setters for y in setter))

    def _mutant(self, row: Row) -> Row:
        rng, m, n, cells = self._random, self._m, self._n, list(row)
        for _ in range(1 + (rng.random() < 0.4)):
            kind, x, y, write = rng.random(), rng.randrange(n), rng.randrange(n), rng.randrange(2 * m)
            if kind < 0.08:
                cells[x] ^= 1 << write // 2
            elif kind < 0.18:
                cells[n + x], cells[n + y] = cells[n + y], cells[n + x]
            elif kind < 0.28 and self._weighted and cells[n + x]:
                cells[n + x] = rng.randint(1, _MAX_WEIGHT)
            elif kind < 0.5:
                cells[(2 + write) * n + x] = y
            else:  # a write that reads right, and perhaps its way back
                wanted = written(cells[x], write >> 1, write & 1)
                y = cells[(2 + write) * n + x] = rng.choice([z for z in range(n) if cells[z] == wanted] or [y])
                if kind < 0.75:
                    cells[(2 + (write & ~1 | cells[x] >> write // 2 & 1)) * n + y] = x
        return tuple(cells)
