"""Fitting a sequence of computes into fewer slots, by recomputation.

Context and memory are taken as one store here. When it is full, the value that is read again last is forgotten. When a
forgotten value is needed, it is computed again, and so are those of its operands that are gone too.

Below, node 1 is read by 2 and again by 5. With three slots it has to make way for node 4, and is computed again:

>>> from verify.pebbling.rules import Rules
>>> game = Game([[], [0], [1], [2], [2, 3], [1, 4]], Rules(context=3, memory=0, inputs="free"))
>>> with_recomputation(game, range(6), slots=3, ranked=game.parents.__getitem__, limit=20)
[0, 1, 2, 3, 4, 0, 1, 5]
"""

from collections.abc import Callable, Sequence
from heapq import heappop, heappush

from verify.pebbling.game import Game


def with_recomputation(
    game: Game, sequence: Sequence[int], slots: int, ranked: Callable[[int], list[int]], limit: int
) -> list[int] | None:
    """A sequence that fills at most `slots` with values of either colour, or None if it fails or passes the limit.

    `ranked` gives a node's predecessors in the order in which to make them.
    """
    held = _Held(game, sequence, slots)
    made: list[int] = []
    for time, goal in enumerate(sequence):
        stack = [(goal, ranked(goal)[::-1])]
        while stack:
            v, missing = stack[-1]
            while missing and missing[-1] in held.values:
                held.locks[missing.pop()] += 1
            if missing:
                stack.append((missing[-1], ranked(missing[-1])[::-1]))
                continue
            stack.pop()
            made.append(v)
            if len(made) > limit or not held.admit(v, time if not stack else None):
                return None
    return made


class _Held:
    def __init__(self, game: Game, sequence: Sequence[int], slots: int) -> None:
        n, never = len(game.parents), len(sequence)
        self._game = game
        self._uses = [[never] for _ in range(n)]  # the times at which the sequence reads each node, the next one last
        last = [-1] * n  # when its last descendant is made
        for time in reversed(range(never)):
            v = sequence[time]
            last[v] = max(last[v], time)
            for u in game.parents[v]:
                self._uses[u].append(time)
                last[u] = max(last[u], last[v])
        # What cannot be made again stays while anything may need it, and outputs stay in memory for good.
        self._kept = set(game.given) | game.stored_sinks
        self._expiring: dict[int, list[int]] = {}
        for v in game.given:
            self._expiring.setdefault(last[v], []).append(v)
        self.values = set(game.stored_sources)
        self._room = slots - game.size(self.values)
        self.locks = [0] * n
        self._latest: list[tuple[int, int]] = []

    def admit(self, v: int, time: int | None) -> bool:
        """Hold v, whose predecessors are locked. `time` is its place in the sequence, or None if it is a repeat."""
        parents, size = self._game.parents[v], self._game.sizes[v]
        if not self._game.rules.sliding and self._room < size and not self._forget(size):
            return False
        for u in parents:
            self.locks[u] -= 1
            if time is not None:
                self._uses[u].pop()
            heappush(self._latest, (-self._uses[u][-1], u))
        if self._room < size and not self._forget(size):
            return False
        self._room -= 0 if v in self.values else size
        self.values.add(v)
        heappush(self._latest, (-self._uses[v][-1], v))
        if time in self._expiring:
            self._room += self._game.size(self.values.intersection(self._expiring[time]))
            self.values.difference_update(self._expiring[time])
        return True

    def _forget(self, size: int) -> bool:
        while self._latest:
            use, v = heappop(self._latest)  # a locked value is pushed again when it is released
            if v in self.values and not self.locks[v] and v not in self._kept and self._uses[v][-1] == -use:
                self.values.remove(v)
                self._room += self._game.sizes[v]
                if self._room >= size:
                    return True
        return False
