"""A whole schedule for a given sequence of computes, by a rule of eviction, for values of any size.

No rule is optimal: a store costs extra, and sizes make the choice a knapsack. `completion` searches for the best.
"""

from collections.abc import Iterator, Sequence
from heapq import heappop, heappush
from typing import NamedTuple

from verify.checker.pebbling.game import Game, Step
from verify.pebbling.engines.scheduling.moves import making

RULES = ("belady", "lru", "thrifty")
NEVER = -1


class NoRoom(NamedTuple):
    """Memory could not take what had to leave the context for the sake of this node."""

    node: int


def next_uses(game: Game, sequence: Sequence[int]) -> list[list[int]]:
    """For each step, when its node and each predecessor are read next, unless they are computed again before.

    An output that belongs in memory is read after the last step.
    """
    uses = [NEVER] * len(game.parents)
    for v in game.sinks if game.inputs == "memory" else ():
        uses[v] = 4 * len(sequence)  # far enough off to be the first choice
    later = []
    for time in reversed(range(len(sequence))):
        v = sequence[time]
        later.append([uses[u] for u in (v, *game.parents[v])])
        uses[v] = NEVER
        for u in game.parents[v]:
            uses[u] = time
    return later[::-1]


def evicted(game: Game, sequence: Sequence[int], rule: str) -> list[Step] | NoRoom:
    """The moves that make the nodes in this order, streamed sources included. The game must not be cramped.

    Until there is room, `belady` evicts what is read last, and `lru` what was used longest ago. `thrifty` is `belady`
    with twice the patience for a value that must be stored, and it spares those whose room is not needed after all.
    All drop a value after its last use.
    """
    board = _Board(game, rule)
    for time, (v, later) in enumerate(zip(sequence, next_uses(game, sequence), strict=True)):
        if not board.make(time, v, later):
            return NoRoom(v)
    return board.moves + [("store", v, None) for v in sorted(board.red - board.blue)]


class _Board:
    def __init__(self, game: Game, rule: str) -> None:
        self._game, self._sizes, self._rule = game, game.sizes, rule
        self.moves: list[Step] = []
        self.red: set[int] = set()
        self.blue = set(game.given if game.inputs == "memory" else ())
        self._red_room = game.context
        self._blue_room = (game.total_size if game.memory is None else game.memory) - game.size(self.blue)
        # The red values by rank, the first to go on top: those with no blue copy, and those with one. Some are stale.
        self._heaps: tuple[list[tuple[int, int]], ...] = [], []
        self._ranks = [0] * len(game.parents)

    def make(self, time: int, v: int, later: list[int]) -> bool:
        game, sizes, parents = self._game, self._sizes, self._game.parents[v]
        needed = game.size(u for u in parents if u not in self.red) + sizes[v]
        over, saved = None, 0
        if game.sliding and parents:
            # A spent predecessor is free to slide over. Another is taken only if the step could not fit otherwise.
            spent = [u for u, use in zip(parents, later[1:], strict=True) if use == NEVER]
            over = max(spent, key=sizes.__getitem__, default=None)
            lacking = game.size(parents) + sizes[v] - game.context
            if lacking > (0 if over is None else sizes[over]):
                uses = dict(zip(parents, later[1:], strict=True))
                over = max((u for u in parents if sizes[u] >= lacking), key=lambda u: (u in self.blue, uses[u]))
            saved = 0 if over is None else min(sizes[over], sizes[v])
        if not self._clear(time, needed - saved, parents):
            return False
        if self._red_room >= sizes[v]:
            over = None
        elif over is not None:
            if later[1 + parents.index(over)] != NEVER and not self._store(over):
                return False
            self.red.remove(over)
            self._red_room += sizes[over]
        self.moves.append((making(game, v)[0], v, over))
        self.red.add(v)
        self._red_room -= sizes[v]
        if v in game.sinks and game.inputs != "memory":
            self.moves.append(("emit", v, None))
        for u, use in zip((v, *parents), later, strict=True):
            if use == NEVER:
                self._evict(u)
                self._delete(u)
            else:
                self._ranks[u] = 2 * time + (u == v) if self._rule == "lru" else -use
                self._file(u)
        return True

    def _clear(self, time: int, needed: int, parents: Sequence[int]) -> bool:
        """Make that much room in context, and load the predecessors."""
        victims, sizes, lacking = [], self._sizes, needed - self._red_room
        candidates = self._candidates(time, parents)
        while lacking > 0:
            victims.append(next(candidates))
            lacking -= sizes[victims[-1]]
        for u in victims[::-1] if self._rule == "thrifty" else ():
            if lacking + sizes[u] <= 0:
                lacking += sizes[u]
                victims.remove(u)
                self._file(u)
        missing = [u for u in parents if u not in self.red]
        for u in victims:
            while not self._store(u):  # a load may free the room of its blue copy
                if (fitting := next((w for w in missing if sizes[w] <= self._red_room), None)) is None:
                    return False
                missing.remove(fitting)
                self._load(fitting)
            self._evict(u)
        for u in missing:
            self._load(u)
        return True

    def _candidates(self, time: int, parents: Sequence[int]) -> Iterator[int]:
        """The red values but the predecessors, which are filed again after the step, in the order of the rule."""
        seen = set(parents)
        while True:
            tops = []
            for clean, heap in enumerate(self._heaps):
                while heap and not (
                    (u := heap[0][1]) in self.red
                    and u not in seen
                    and self._ranks[u] == heap[0][0]
                    and (u in self.blue) == clean
                ):
                    heappop(heap)
                if heap:
                    rank = (heap[0][0] + time) * (1 + clean) if self._rule == "thrifty" else heap[0][0]
                    tops.append((rank, -clean))
            _, u = heappop(self._heaps[-min(tops)[1]])
            seen.add(u)
            yield u

    def _file(self, v: int) -> None:
        heappush(self._heaps[v in self.blue], (self._ranks[v], v))

    def _load(self, v: int) -> None:
        self.moves.append(("load", v, None))
        self.red.add(v)
        self._red_room -= self._sizes[v]

    def _store(self, v: int) -> bool:
        """See that v is blue. Where memory is full, the copies of red values go, first those that will stay red."""
        if v in self.blue:
            return True
        if self._blue_room < self._sizes[v]:
            copies = sorted(self.red & self.blue, key=lambda u: (-self._ranks[u], u))
            if self._blue_room + self._game.size(copies) < self._sizes[v]:
                return False
            for u in copies:
                if self._blue_room < self._sizes[v]:
                    self._delete(u)
                    self._file(u)
        self.moves.append(("store", v, None))
        self.blue.add(v)
        self._blue_room -= self._sizes[v]
        return True

    def _evict(self, v: int) -> None:
        if v in self.red:
            self.moves.append(("evict", v, None))
            self.red.remove(v)
            self._red_room += self._sizes[v]

    def _delete(self, v: int) -> None:
        if v in self.blue:
            self.moves.append(("delete", v, None))
            self.blue.remove(v)
            self._blue_room += self._sizes[v]
