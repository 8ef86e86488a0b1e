"""The linear programme of `snapshots`, solved by HiGHS, and its duals as a proof in integers.

Its variables are *events*: a value is red at a moment, or is stored, or is loaded or computed again in some period.
The *spine* is the heaviest path of the DAG, and its first computes cut time into those periods. A move might as well
wait for the last period that a path allows it, so only such periods get variables.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any, TypeAlias

import highspy

from verify.pebbling.game import Game, Prices
from verify.runtime.highs import solver

Crossing: TypeAlias = tuple[int, tuple[int, ...]]  # a moment's node and a path, with ~u where the store of u counts
_Event: TypeAlias = tuple[str, int, int]  # its kind, its node, and its moment or period

PRECISION = 1 << 32
_INFINITY = highspy.kHighsInf


class Programme:
    """With no `prices`, nothing is computed twice and a transfer costs 1. `effort` is about in microseconds."""

    def __init__(self, game: Game, prices: Prices | None) -> None:
        self._game, self._recomputes, (self._call, self._transfer) = game, prices is not None, prices or (0, 1)
        self._spine = _heaviest_path(game)
        self.first, self.last = _periods(game, self._spine)
        self._given, self._in_memory = set(game.given), set(game.stored_sources)
        self._unit = self._transfer * game.rules.context or self._call * max(game.costs) or 1
        self._columns: dict[_Event, int] = {}
        self._rows_of: list[list[int]] = []  # the paths' rows in each column
        self._periods: defaultdict[tuple[str, int], list[tuple[int, int]]] = defaultdict(list)  # each with its column
        self._windows: defaultdict[tuple[str, int], list[tuple[int, int, int]]] = defaultdict(list)  # and its row
        self._paths: dict[Crossing, int] = {}
        self._moments: dict[int, int] = {}
        self._point: list[float] = []
        self.value, self.effort = 0.0, 0
        self._highs = solver(presolve="off")

    @property
    def rows(self) -> int:
        return len(self._paths) + len(self._moments)

    def is_on_spine(self, v: int) -> bool:
        return self.first[v] > self.last[v]

    def red(self, u: int, m: int) -> float:
        return self._point[column] if (column := self._columns.get(("red", u, m), -1)) >= 0 else 0.0

    def stored(self, u: int) -> float:
        if u in self._in_memory:
            return 1.0
        return self._point[column] if (column := self._columns.get(("store", u, 0), -1)) >= 0 else 0.0

    def loaded(self, u: int, start: int, end: int) -> float:
        return sum([self._point[column] for k, column in self._periods.get(("load", u), ()) if start <= k <= end])

    def remade(self, u: int, start: int, end: int) -> float:
        return sum([self._point[column] for k, column in self._periods.get(("compute", u), ()) if start <= k <= end])

    def crossings(self, m: int, path: list[int]) -> Iterator[Crossing]:
        """The path with the rarer of each node's store and load. In a tie, both are tried."""
        surplus = [
            1.0 if u in self._in_memory else self.stored(u) - self.loaded(u, self.first[m], self._end(v, path[-1]))
            for u, v in pairwise(path)
        ]
        for tie in (-1e-9, 1e-9):
            yield m, (*(~u if more < tie else u for u, more in zip(path, surplus, strict=False)), path[-1])

    def _end(self, reader: int, end: int) -> int:
        return self.last[end if self._recomputes else reader]

    def add(self, crossings: Iterable[Crossing]) -> int:
        """Add the inequalities of the paths that are new, and count them."""
        new = [crossing for crossing in dict.fromkeys(crossings) if crossing not in self._paths]
        for m in dict.fromkeys(m for m, _ in new if m not in self._moments):
            self._moments[m] = self.rows
            self._highs.addRow(-self._room(m) / self._game.rules.context, _INFINITY, 0, [], [])
        rows = [list(self._events(*crossing)) for crossing in new]
        for kind, u, _, end in (event for events in rows for event in events):
            if (kind, u, end) not in self._columns:
                self._add_column(kind, u, end)
        starts, entries = [], list[int]()
        for crossing, events in zip(new, rows, strict=True):
            row = self._paths[crossing] = self.rows
            starts.append(len(entries))
            for kind, u, start, end in events:
                if kind in ("red", "store"):
                    entries.append(self._columns[kind, u, end])
                else:
                    entries += [column for k, column in self._periods[kind, u] if start <= k <= end]
                    self._windows[kind, u].append((start, end, row))
            for column in entries[starts[-1] :]:
                self._rows_of[column].append(row)
        ones = [1.0] * len(entries)
        self._highs.addRows(len(new), [1.0] * len(new), [_INFINITY] * len(new), len(entries), starts, entries, ones)
        self.effort += 5 * len(entries)
        return len(new)

    def _room(self, m: int) -> int:
        """The context that is left beside what is red anyway."""
        game = self._game
        return game.rules.context - game.sizes[m] - (0 if game.rules.sliding else game.size(game.parents[m]))

    def _events(self, m: int, marked: tuple[int, ...]) -> Iterator[tuple[str, int, int, int]]:
        """Each with the first and the last period in which it counts."""
        path, start, memory = [max(u, ~u) for u in marked], self.first[m], self._game.rules.memory
        for mark, (u, v) in zip(marked, pairwise(path), strict=False):
            yield "red", u, m, m
            if memory is not None and self._game.sizes[u] > memory:
                continue
            if mark < 0:
                yield "store", u, 0, 0
            elif start <= (end := self._end(v, path[-1])):
                yield "load", u, start, end
        if self._recomputes and path[0] not in self._given:
            yield "compute", path[0], start, self.last[path[-1]]

    def _price(self, kind: str, u: int) -> int:
        return self._call * self._game.costs[u] if kind == "compute" else self._transfer * self._game.sizes[u]

    def _add_column(self, kind: str, u: int, k: int) -> None:
        column = self._columns[kind, u, k] = len(self._columns)
        self._rows_of.append(rows := [row for start, end, row in self._windows.get((kind, u), ()) if start <= k <= end])
        if kind == "red":
            share = self._game.sizes[u] / self._game.rules.context
            self._highs.addCol(0.0, 0.0, _INFINITY, 1, [self._moments[k]], [-share])
        else:
            self._periods[kind, u].append((k, column))
            price = min(self._price(kind, u) / self._unit, 1e6)
            self._highs.addCol(price, 0.0, _INFINITY, len(rows), rows, [1.0] * len(rows))
        self.effort += 20

    def solve(self) -> bool:
        highs = self._highs
        highs.run()
        self.effort += (highs.getInfoValue("simplex_iteration_count")[1] + 100) * (10 + self.rows // 100)
        self._point, self.value = highs.getSolution().col_value, highs.getObjectiveValue()
        return bool(highs.getModelStatus() == highspy.HighsModelStatus.kOptimal)

    def proof(self) -> tuple[int, dict[str, Any]]:
        """The least price of the extra moves, times PRECISION, and a certificate's part that shows it."""
        duals, context, scale = self._highs.getSolution().row_dual, self._game.rules.context, self._unit * PRECISION
        multipliers = {m: max(0, round(duals[row] * scale / context)) for m, row in self._moments.items()}
        amounts = [max(0, int(dual * scale)) for dual in duals]
        for (kind, u, k), rows in zip(self._columns, self._rows_of, strict=True):  # floats may overcharge a little
            most = multipliers[k] * self._game.sizes[u] if kind == "red" else self._price(kind, u) * PRECISION
            if (charged := sum([amounts[row] for row in rows])) > most:
                for row in rows:
                    amounts[row] = amounts[row] * most // charged
        paths = defaultdict(list)
        for (m, marked), row in self._paths.items():
            if amounts[row]:
                paths[m].append([amounts[row], *marked])
        self.effort += 3 * self.rows + 2 * len(self._columns)
        extra = sum(sum(path[0] for path in paths[m]) - multipliers[m] * self._room(m) for m in paths)
        return extra, {
            "kind": "snapshots",
            "call": self._call * PRECISION if self._recomputes else None,
            "transfer": self._transfer * PRECISION,
            "spine": self._spine,
            "moments": [{"node": m, "multiplier": multipliers[m], "paths": paths[m]} for m in paths],
        }


def _heaviest_path(game: Game) -> list[int]:
    """By the context that its steps take. It leaves the sources out."""
    weights, previous = [0] * len(game.parents), [-1] * len(game.parents)
    for v in game.order:
        if game.parents[v]:
            previous[v] = max(game.parents[v], key=weights.__getitem__)
            weights[v] = weights[previous[v]] + game.need(v) + 1
    path, v = [], max(range(len(weights)), key=weights.__getitem__)
    while game.parents[v]:
        path.append(v)
        v = previous[v]
    return path[::-1]


def _periods(game: Game, spine: list[int]) -> tuple[list[int], list[int]]:
    """For each node, the first period after its first compute, and the last period that can hold that compute."""
    number = {v: k for k, v in enumerate(spine)}
    first, last = [0] * len(game.parents), [0] * len(game.parents)
    for v in game.order:
        first[v] = number[v] + 1 if v in number else max((first[u] for u in game.parents[v]), default=0)
    for v in reversed(game.order):
        last[v] = number[v] if v in number else min((last[w] for w in game.children[v]), default=len(spine))
    return first, last
