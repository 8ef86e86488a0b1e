"""Loads and stores for a given sequence of computes, by a greedy rule of eviction.

Before each compute, its operands are loaded. If they do not fit, values are evicted until they do, and an evicted value
that memory lacks is stored first. A value is dropped after its last use. The rule chooses the victims:

- `belady` evicts what is read again last. This is Belady's rule for paging.
- `lru` evicts what was used longest ago.
- `write-aware` is `belady`, but counts the wait of a value that memory holds already double, as it needs no store.
  It also spares a victim whose room turns out not to be needed.

No rule is optimal: a store costs extra, and sizes make the choice a knapsack. `optimal_eviction` searches for the best.

In this example the sources 0, 1 and 2 are read in turn, twice over, with room for two of them beside a result:

>>> from verify.pebbling.rules import Rules
>>> game = Game([[], [], [], [0], [1], [2], [0], [1], [2]], Rules(context=3, inputs="stream"))
>>> [evicted(game, [0, 3, 1, 4, 2, 5, 6, 7, 8], rule).transfers for rule in ("belady", "lru")]
[2, 4]
"""

from collections.abc import Sequence
from heapq import heappop, heappush
from math import inf
from typing import NamedTuple

from verify.pebbling.board import Board
from verify.pebbling.game import Game

RULES = ("belady", "lru", "write-aware")
_NEVER = -1


class GaveUp(NamedTuple):
    """At this node, memory could not take what had to leave the context, or the transfers passed their limit."""

    node: int


def evicted(game: Game, sequence: Sequence[int], rule: str, most_transfers: float = inf) -> Board | GaveUp:
    """The board after making the nodes in this order, streamed sources included. Each step must fit by itself."""
    evictor = _Evictor(game, rule)
    board = evictor.board
    for time, (v, later) in enumerate(zip(sequence, _next_uses(game, sequence), strict=True)):
        if not evictor.make(time, v, later) or board.transfers > most_transfers:
            return GaveUp(v)
    for v in sorted(board.red.keys() - board.blue.keys()):
        board.store(v)
    return board


def _next_uses(game: Game, sequence: Sequence[int]) -> list[list[int]]:
    """For each step, when its node and each operand are read next, unless they are computed again before.

    An output that belongs in memory is read after the last step.
    """
    uses = [_NEVER] * len(game.parents)
    for v in game.stored_sinks:
        uses[v] = 4 * len(sequence)  # far enough off to be the first choice
    later = []
    for time in reversed(range(len(sequence))):
        v = sequence[time]
        row, uses[v] = [uses[v]], _NEVER
        for u in game.parents[v]:
            row.append(uses[u])
            uses[u] = time
        later.append(row)
    return later[::-1]


class _Evictor:
    def __init__(self, game: Game, rule: str) -> None:
        self._game, self._sizes, self._rule = game, game.sizes, rule
        self._emitted, self._streamed = game.sinks - game.stored_sinks, game.rules.inputs == "stream"
        self.board = Board(game)
        # The red values by rank, the first to go on top: those with no blue copy, and those with one. Some are stale.
        self._heaps: tuple[list[tuple[int, int]], ...] = [], []
        self._ranks = [0] * len(game.parents)

    def make(self, time: int, v: int, later: list[int]) -> bool:
        """Make v, whose row of `_next_uses` is `later`. False if memory is too small for that."""
        board, rules, sizes, parents = self.board, self._game.rules, self._sizes, self._game.parents[v]
        red, blue = board.red, board.blue
        missing, lacking = [], board.in_context + sizes[v] - rules.context
        for u in parents:
            if u not in red:
                missing.append(u)
                lacking += sizes[u]
        over = self._operand_to_slide_over(v, later) if rules.sliding and parents else None
        if over is not None:
            lacking -= min(sizes[over], sizes[v])
        if lacking > 0 and not self._make_room(time, lacking, parents, missing):
            return False
        for u in missing:
            board.load(u)
        if over is not None:
            if board.in_context + sizes[v] <= rules.context:
                over = None
            elif later[1 + parents.index(over)] != _NEVER and not self._save(over):
                return False
        if self._streamed and not parents:
            board.input(v)
        else:
            board.compute(v, over)
        if v in self._emitted:
            board.emit(v)
        for u, use in zip((v, *parents), later):  # noqa: B905 (a keyword makes the call slow)
            if use != _NEVER:
                self._ranks[u] = rank = 2 * time + (u == v) if self._rule == "lru" else -use
                heappush(self._heaps[u in blue], (rank, u))
                continue
            if u in red:
                board.evict(u)
            if u in blue:
                board.delete(u)
        return True

    def _operand_to_slide_over(self, v: int, later: list[int]) -> int | None:
        """One that is not read again is free to slide over. Another is taken only if v could not fit otherwise."""
        game, sizes, parents = self._game, self._sizes, self._game.parents[v]
        uses = dict(zip(parents, later[1:], strict=True))
        over = max((u for u in parents if uses[u] == _NEVER), key=sizes.__getitem__, default=None)
        lacking = game.size(parents) + sizes[v] - game.rules.context
        if lacking <= (0 if over is None else sizes[over]):
            return over
        return max((u for u in parents if sizes[u] >= lacking), key=lambda u: (u in self.board.blue, uses[u]))

    def _make_room(self, time: int, lacking: int, parents: Sequence[int], missing: list[int]) -> bool:
        """Evict that much. A missing operand that has to be loaded on the way is taken off its list."""
        board, sizes, victims, spared = self.board, self._sizes, [], set(parents)
        while lacking > 0:
            victims.append(u := self._next_victim(time, spared))
            spared.add(u)
            lacking -= sizes[u]
        for u in victims[::-1] if lacking and self._rule == "write-aware" else ():
            if lacking + sizes[u] <= 0:
                lacking += sizes[u]
                victims.remove(u)
                self._rank_again(u)
        for u in victims:
            while not self._save(u):  # a load may free the room of its blue copy
                room = self._game.rules.context - board.in_context
                if (fitting := next((w for w in missing if sizes[w] <= room), None)) is None:
                    return False
                missing.remove(fitting)
                board.load(fitting)
            board.evict(u)
        return True

    def _next_victim(self, time: int, spared: set[int]) -> int:
        """The spared values lose their place in the heaps. Operands get a new one after the step."""
        red, blue, ranks, (dirty, clean) = self.board.red, self.board.blue, self._ranks, self._heaps
        for heap in self._heaps:
            while heap:
                rank, u = heap[0]
                if u in red and ranks[u] == rank and (u in blue) == (heap is clean) and u not in spared:
                    break
                heappop(heap)
        if not (clean and dirty):
            return heappop(clean or dirty)[1]
        of_clean = 2 * clean[0][0] + time if self._rule == "write-aware" else clean[0][0]  # twice the wait from now
        return heappop(clean if of_clean <= dirty[0][0] else dirty)[1]

    def _rank_again(self, v: int) -> None:
        heappush(self._heaps[v in self.board.blue], (self._ranks[v], v))

    def _save(self, v: int) -> bool:
        """See that v is blue. Where memory is full, the copies of red values go, first those that will stay red."""
        board, most = self.board, self._game.usable_memory - self._sizes[v]
        if v in board.blue:
            return True
        if board.in_memory > most:
            copies = sorted((u for u in board.red if u in board.blue), key=lambda u: (-self._ranks[u], u))
            if board.in_memory - self._game.size(copies) > most:
                return False
            for u in copies:
                if board.in_memory > most:
                    board.delete(u)
                    self._rank_again(u)
        board.store(v)
        return True
