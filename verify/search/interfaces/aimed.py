"""Local search that keeps the hypotheses, starts from given tables, and takes tables of any size.

It climbs as `local` does, with three differences. Each table is repaired before it is judged (`repair`). A distance
that the kernel does not settle at once goes to branch and cut. And since both cost much more on some tables than on
others, a climb ends when it has spent a counted effort.

Under `exact_depth >= d`, a climber also starts from a random walk with start states along it, and repair puts a ball
round each. If the walk comes back to a label at another state, the balls fit into no one cube, and the distance is
positive although no start state shows a fault.
"""

from collections.abc import Iterator, Sequence

from verify.search.interfaces.batches import SMALL_STATES, SMALL_VARIABLES, Batch, Row
from verify.search.interfaces.judging import Judge
from verify.search.interfaces.laws import instance_count
from verify.search.interfaces.local import LocalSearch
from verify.search.interfaces.repair import Kept, Repair

_EFFORT = 1_500_000  # about microseconds, for one shard
_ENTRY_EFFORT = 1500  # for a distance, for each entry of its table
_TRIES = 4  # at a table that can be repaired


class AimedSearch(LocalSearch):
    """A `given` table keeps its start weights if they are free to differ, and lie on at most `support` states."""

    def __init__(
        self,
        judge: Judge,
        n: int,
        marked: int,
        weighted: bool,
        seed: int,
        number: int,
        given: Sequence[Row],
        support: int,
    ) -> None:
        super().__init__(judge, n, marked, weighted, seed, number)
        self._given = [row for row in given if len(row) <= n * (2 + 2 * judge.m)]
        self._support, self._kept, self._spent = support, Kept.of(judge, n), 0
        self.climbers, self.mutants = (4, 4) if judge.m <= SMALL_VARIABLES and n <= SMALL_STATES else (1, 3)

    def _is_spent(self) -> bool:
        return self._spent > _EFFORT

    def _solve(self, batch: Batch) -> None:
        m, n = self._m, self._n
        self._spent += batch.solve_by_engine(self._judge.distances, min(_ENTRY_EFFORT * 3 * m * n, _EFFORT))
        measure = n**3 // 8 if self._judge.runs.mean else 0
        laws = sum(instance_count(law.formula, m, n) for law in batch.laws) // 50
        self._spent += batch.count * (100 + m * n + measure + laws)

    def _repaired(self, proposals: Iterator[Row]) -> Row:
        """The first that can be repaired. If none can, the climb may still get there from the last."""
        for _ in range(_TRIES):
            repair = Repair(self._m, next(proposals), self._random)
            is_met = repair.meet(self._kept)
            self._spent += repair.effort
            if is_met or self._is_spent():
                break
        return tuple(repair.cells)

    def _mutant(self, row: Row) -> Row:
        mutant = super()._mutant
        return self._repaired(mutant(row) for _ in range(_TRIES))

    def _starts(self, seeds: list[Row]) -> Iterator[Row]:
        rng, usual = self._random, super()._starts(seeds)

        def proposal() -> Row:
            if self._given and rng.random() < 0.75:
                return self._fitted(rng.choice(self._given))
            if self._kept.depth and self._marked < self._n and rng.random() < 0.75:
                return self._walk()
            return next(usual)

        while True:
            yield self._repaired(proposal() for _ in range(_TRIES))

    def _fitted(self, row: Row) -> Row:
        n = len(row) // (2 + 2 * self._m)
        support = sum(map(bool, row[n : 2 * n]))
        if not self._weighted or support > self._support:
            return self._grown(row, self._marked)
        return row if n == self._n else self._grown(row, support)

    def _walk(self) -> Row:
        """It flips some variables by turns, or at random. Every other state on it is a start, if there is room."""
        rng, m, n = self._random, self._m, self._n
        gap = 2 if 2 * self._marked <= n + 1 else 1
        turns, is_regular = rng.sample(range(m), rng.randint(min(2, m), m)), rng.random() < 0.5
        cells = [*[0] * (2 * n), *list(range(n)) * (2 * m)]
        for x in range(gap * (self._marked - 1)):
            i = turns[x % len(turns)] if is_regular else rng.choice(turns)
            cells[x + 1] = cells[x] ^ 1 << i
            write = 2 * i + (cells[x + 1] >> i & 1)
            cells[(2 + write) * n + x], cells[(2 + (write ^ 1)) * n + x + 1] = x + 1, x
        cells[n : n + gap * (self._marked - 1) + 1 : gap] = [1] * self._marked
        return tuple(cells)
