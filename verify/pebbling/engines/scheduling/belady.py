"""Loads and stores for a given sequence of computes: when the context is full, evict what is needed last.

The heuristics try many sequences, and where all sizes are 1 this is quicker than `evicting`.
"""

from collections.abc import Sequence
from heapq import heappop, heappush
from itertools import count

from verify.checker.pebbling.game import Game
from verify.pebbling.engines.scheduling.evicting import NEVER, next_uses
from verify.pebbling.engines.scheduling.moves import Action, making


def scheduled(game: Game, sequence: Sequence[int]) -> list[Action] | None:
    """The actions that make the nodes in this order, streamed sources included, or None if they do not fit."""
    board = _Board(game)
    if not all(map(board.make, count(), sequence, next_uses(game, sequence))):
        return None
    return board.actions + [("store", v) for v in sorted(board.red - board.blue)]


class _Board:
    def __init__(self, game: Game) -> None:
        self._game, self._uses = game, [NEVER] * len(game.parents)  # the next use of each red value
        self._memory = len(game.parents) if game.memory is None else game.memory
        self.actions: list[Action] = []
        self.red: set[int] = set()
        self.blue = set(game.given if game.inputs == "memory" else ())
        # The red values by their next use, latest first: those with a blue copy, and those without. Some are stale.
        self._clean: list[tuple[int, int]] = []
        self._dirty: list[tuple[int, int]] = []

    def make(self, time: int, v: int, later: list[int]) -> bool:
        game, red, parents = self._game, self.red, self._game.parents[v]
        for u in parents:
            if u not in red:
                if len(red) >= game.context and not self._evict(time):
                    return False
                self.actions.append(("load", u))
                red.add(u)
                self._uses[u] = time
        if len(red) >= game.context and not (game.sliding and NEVER in later[1:]) and not self._evict(time):
            if not (game.sliding and parents):
                return False
            _, _, over = max((u in self.blue, use, u) for u, use in zip(parents, later[1:], strict=True))
            if not self._spill(over):
                return False
        self.actions.append(making(game, v))
        red.add(v)
        for u, use in zip((v, *parents), later, strict=True):
            self._uses[u] = use
            if use == NEVER:
                red.discard(u)
                self.blue.discard(u)
            elif u in red:
                heappush(self._clean if u in self.blue else self._dirty, (-use, u))
        return True

    def _latest(self, heap: list[tuple[int, int]], time: int) -> tuple[int, int]:
        while heap:
            use, v = heap[0]
            if v in self.red and self._uses[v] == -use and (v in self.blue) == (heap is self._clean):
                return -use - time, v
            heappop(heap)
        return 0, NEVER

    def _evict(self, time: int) -> bool:
        (clean_wait, clean), (dirty_wait, dirty) = self._latest(self._clean, time), self._latest(self._dirty, time)
        if not clean_wait and not dirty_wait:
            return False
        return self._spill(clean if 2 * clean_wait >= dirty_wait else dirty)  # a dirty one costs twice as much

    def _spill(self, v: int) -> bool:
        if v not in self.blue:
            if len(self.blue) >= self._memory:
                if not (copies := self.red & self.blue):
                    return False
                use, copy = min((self._uses[u], u) for u in copies)
                self.blue.remove(copy)
                heappush(self._dirty, (-use, copy))
            self.actions.append(("store", v))
            self.blue.add(v)
        self.red.remove(v)
        return True
