"""Local search for an order with a lower peak. Each node is computed once.

Take a step at which much is alive, and a value that waits there. Either its readers are brought forward, with the
ancestors that they lack, or its own compute is put off, with the descendants that follow it. The other nodes keep their
order. Many steps may share the peak, so a move is judged by a high power of the room, summed over all steps.
Moves that are slightly worse are taken too, as in simulated annealing.

Below, two chains are begun side by side, and the search finishes one before the other:

>>> from verify.pebbling.rules import Rules
>>> game = Game([[], [], [0], [1], [2], [3]], Rules(context=3, memory=0, inputs="free"))
>>> search = PeakSearch(game, [0, 1, 2, 3, 4, 5])
>>> max(room_by_step(game, search.best)), search.improve(moves=50), max(room_by_step(game, search.best))
(3, True, 2)
"""

from collections.abc import Sequence
from itertools import pairwise
from random import Random

import numpy as np
from numpy.typing import NDArray

from verify.pebbling.engines.scheduling.liveness import room_by_step
from verify.pebbling.game import Game

_POWER = 8
_TURN_WORK = 20_000_000  # moves times nodes, where a move's overhead counts as a thousand nodes
_HEAT = 0.02  # the share by which a typical uphill move raises the sum of powers, on a hundred steps


class PeakSearch:
    """`best` is the sequence with the lowest peak so far. It holds the sources too, unless they start in memory."""

    def __init__(self, game: Game, sequence: Sequence[int], seed: int = 0) -> None:
        self._game, self._random, n = game, Random(seed), len(game.parents)
        self.best, self._peak = list(sequence), max(room_by_step(game, sequence), default=0)
        self._turns = 0
        stored = set(game.stored_sources)
        self._before = [[u for u in parents if u not in stored] for parents in game.parents]
        self._after = [list(readers) for readers in game.children]
        for u, v in pairwise(game.streamed_sources):
            self._before[v].append(u)
            self._after[u].append(v)
        self._sizes = np.array(game.sizes, dtype=float)
        self._users = np.array([w for v in range(n) for w in (v, *game.children[v])])
        self._first_user = np.cumsum([0, *(1 + len(readers) for readers in game.children[:-1])])
        self._outputs = np.array(sorted(game.stored_sinks), dtype=int)
        self._order = np.array(sequence, dtype=int)
        self._made, self._last, self._rooms = self._measured(self._order)

    def take_turn(self) -> bool:
        """Improve for a while. Each turn is longer than the last, up to a second or so."""
        self._turns, n = self._turns + 1, len(self._sizes)
        return self.improve(min(self._turns * min(2 * n, 1000), _TURN_WORK // (n + 1000)))

    def improve(self, moves: int) -> bool:
        """Try so many moves, and say whether `best` has changed."""
        random, before = self._random, self._peak
        for move in range(moves if self._peak and len(self._order) else 0):
            if (order := self._neighbour()) is None:
                continue
            made, last, rooms = self._measured(order)
            old, new = (((r / float(self._peak)) ** _POWER).sum() for r in (self._rooms, rooms))
            heat = _HEAT * min(1, 100 / len(order)) * (1 - move / moves) ** 2
            if new <= old * (1 + heat * random.expovariate(1)):
                self._order, self._made, self._last, self._rooms = order, made, last, rooms
                if rooms.max() < self._peak and (peak := max(room_by_step(self._game, order.tolist()))) < self._peak:
                    self.best, self._peak = order.tolist(), peak
        return self._peak < before

    def _measured(self, order: NDArray[np.int_]) -> tuple[NDArray[np.int_], NDArray[np.int_], NDArray[np.float64]]:
        """When each value is made and last read, and `room_by_step` in floats."""
        end, sizes = len(order), self._sizes
        made = np.zeros(len(sizes), dtype=int)
        made[order] = np.arange(end)
        last = np.maximum.reduceat(made[self._users], self._first_user)
        last[self._outputs] = end
        rooms = np.cumsum(np.bincount(made, sizes, end + 2) - np.bincount(last + 1, sizes, end + 2))[:end]
        if self._game.rules.sliding:
            largest = np.zeros(end + 1)
            np.maximum.at(largest, last, sizes * (np.diff(self._first_user, append=len(self._users)) > 1))
            rooms -= np.minimum(largest[:end], sizes[order])
        return made, last, rooms

    def _neighbour(self) -> NDArray[np.int_] | None:
        random, made, last, end = self._random, self._made, self._last, len(self._order)
        step = self._drawn((self._rooms / float(self._peak)) ** _POWER)
        v = self._drawn(np.sqrt(self._sizes) * ((made <= step) & (step <= last)))
        reach = int(end ** random.random()) - 1
        if random.random() < 0.5:
            place = max(0, step - reach) if random.random() < 0.7 else made[v] + 1
            readers = [w for w in self._after[v] if made[w] >= place]
            seeds = random.sample(readers, 1) if readers and random.random() < 0.3 else readers
            return self._moved(seeds, place, self._before)
        if self._order[made[v]] != v:  # it starts in memory
            return None
        place = min(end, step + 1 + reach) if random.random() < 0.7 else min(end, last[v])
        return self._moved([v, *(u for u in self._before[v] if len(self._after[u]) == 1)], place, self._after)

    def _drawn(self, weights: NDArray[np.float64]) -> int:
        totals = np.cumsum(weights)
        return int(totals.searchsorted(self._random.random() * totals[-1]))

    def _moved(self, seeds: list[int], place: int, links: list[list[int]]) -> NDArray[np.int_] | None:
        """The order with these nodes at that place, and with them all that they would otherwise pass."""
        forward, made = links is self._before, self._made.tolist()
        group = [v for v in seeds if (made[v] >= place) == forward]
        seen = set(group)
        for v in group:
            for u in links[v]:
                if u not in seen and (made[u] >= place) == forward:
                    seen.add(u)
                    group.append(u)
        if not group:
            return None
        side = np.where(np.arange(len(self._order)) < place, 0, 2).astype(np.int8)
        side[self._made[group]] = 1
        return self._order[side.argsort(kind="stable")]
