"""The start distribution that makes the distance greatest, by branch and bound.

The mass that a record changes in a column is linear in the start weights. If some weights give a distance above v, then
every record has a column that is heavier than v. So we take a record, and split into a *case* for each column. A case
lists the columns that must all be heavy, and a matrix game finds the weights that make the lightest of them heaviest.
That bounds the case from above. The exact distance at those weights is a bound from below, and its nearest record gives
the next split. Where the weights are on too many states, we split on whether one of them is a start.

Say that with weights w and 1 - w on two states, the first record changes one column, by w. That suggests w = 1. There
another record changes a column by 1 - w. The one case left asks for the greatest min(w, 1 - w), which is 1/2.
"""

import heapq
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from itertools import count
from math import lcm
from typing import Any, TypeAlias

from verify.interfaces.matrix_games import solve_game
from verify.interfaces.measure import Measure, Runs, measure_of
from verify.interfaces.problem import Placement, Problem

Column: TypeAlias = tuple[int, ...]  # the weight of a column's changes, if runs start at each candidate alone
Shares: TypeAlias = dict[int, int]  # whole start weights, by the number of the candidate


def measures_from(setters: Sequence[Sequence[int]], starts: Iterable[int], runs: Runs) -> Iterator[Measure]:
    """The sample measure of each start alone. That of any mix of them is the same mix of these."""
    for x in starts:
        start = [Fraction(0)] * len(setters[0])
        start[x] = Fraction(1)
        yield measure_of(setters, start, runs)


class Masses:
    """What sets of states weigh under each of some measures, in units of 1 / `scale`."""

    def __init__(self, measures: Sequence[Measure]) -> None:
        self.scale = lcm(*(measure.scale for measure in measures))
        self._weights = [
            {x: weight * (self.scale // measure.scale) for x, weight in enumerate(measure.weights) if weight}
            for measure in measures
        ]

    def of(self, states: set[int]) -> Column:
        return tuple(sum(weights[x] for x in weights.keys() & states) for weights in self._weights)

    def changed_by(self, problem: Problem, placement: Placement) -> list[Column]:
        """For each column, the states at which the placement changes it."""
        states = [set[int]() for _ in range(problem.width)]
        for entry in problem.changed(placement):
            states[entry % problem.width].add(entry // problem.width)
        return list(map(self.of, states))


@dataclass
class _Case:
    """The weights that make all of `heavy` heavy. The `chosen` count as starts, and the `barred` have no weight."""

    heavy: tuple[Column, ...] = ()
    chosen: frozenset[int] = frozenset()
    barred: frozenset[int] = frozenset()
    step: dict[str, Any] = field(default_factory=lambda: {"weights": []})
    parts: Sequence["_Case"] = ()


class Search:
    """At every moment, `upper` bounds the distance from any start on up to `support` candidates, and `proof` shows it.

    `solve` gets start weights, and returns the distance there with a nearest record.
    """

    def __init__(
        self,
        problem: Problem,
        measures: Sequence[Measure],
        support: int,
        solve: Callable[[Shares], tuple[Fraction, Placement]],
    ) -> None:
        self._problem, self._masses, self._support, self._solve = problem, Masses(measures), support, solve
        self._candidates, self._numbers = range(len(measures)), count()
        self._records: list[tuple[Placement, dict[int, Column]]] = []  # with the columns that no other outweighs
        self._root, self.lower, self.cases = _Case(), Fraction(0), 1
        self._open = [(Fraction(-1), 0, {0: 1}, self._root)]  # a heap, with the greatest bound first

    @property
    def upper(self) -> Fraction:
        return -self._open[0][0]

    def offer(self, distance: Fraction, placement: Placement) -> None:
        """Take a distance that some start attains, and any record."""
        columns, kept = self._masses.changed_by(self._problem, placement), dict[int, Column]()
        for k in sorted(range(len(columns)), key=lambda k: -sum(columns[k])):
            if not any(all(map(int.__le__, columns[k], other)) for other in kept.values()):
                kept[k] = columns[k]
        self._records.append((placement, kept))
        self.lower = max(self.lower, distance)

    def advance(self) -> None:
        """Split the case with the greatest bound, unless its weights turn out to attain that."""
        _, _, shares, case = self._open[0]
        if len(shares) > self._support:
            k = max(shares.keys() - case.chosen, key=lambda k: (shares[k], -k))
            parts = [replace(case, chosen=case.chosen | {k}), replace(case, barred=case.barred | {k})]
            self._split(case, {"start": k}, parts)
            return
        score, number = min((self._score(number, shares), number) for number in range(len(self._records)))
        if score > self.lower:
            self.offer(*self._solve(shares))
            number = len(self._records) - 1
        if self.lower < self.upper:
            columns = self._records[number][1]
            parts = [replace(case, heavy=(*case.heavy, column)) for column in columns.values()]
            self._split(case, {"record": number, "columns": list(columns)}, parts)

    def _score(self, record: int, shares: Shares) -> Fraction:
        columns = self._records[record][1].values()
        heaviest = max(sum(column[k] * share for k, share in shares.items()) for column in columns)
        return Fraction(heaviest, self._masses.scale * sum(shares.values()))

    def _split(self, case: _Case, step: dict[str, Any], parts: list[_Case]) -> None:
        entries = [self._bounded(part) for part in parts]
        self.cases += len(parts)
        for entry in entries:  # before their case goes, so that Ctrl-C never leaves `upper` too low
            heapq.heappush(self._open, entry)
        case.step, case.parts = step, parts
        while self._open[0][3].parts:
            heapq.heappop(self._open)

    def _bounded(self, case: _Case) -> tuple[Fraction, int, Shares, _Case]:
        is_full = len(case.chosen) == self._support
        allowed = sorted(case.chosen) if is_full else [k for k in self._candidates if k not in case.barred]
        game = solve_game([[column[k] for k in allowed] for column in case.heavy])
        case.step = {"weights": list(game.rows)}
        shares = {k: share for k, share in zip(allowed, game.columns, strict=True) if share}
        return -game.value / self._masses.scale, -next(self._numbers) - 1, shares, case

    def proof(self) -> tuple[list[dict[str, Any]], list[Placement]]:
        """The cases depth first, and the records that they name."""
        steps, numbers, waiting = [], dict[int, int](), [self._root]
        while waiting:
            step = dict((case := waiting.pop()).step)
            if "record" in step:
                step["record"] = numbers.setdefault(step["record"], len(numbers))
            steps.append(step)
            waiting += reversed(case.parts)
        return steps, [self._records[number][0] for number in numbers]
