"""Adding repeated computes to a sequence until it fits a room, and taking out those that it can do without.

Context and memory are taken as one store here. To lower the peak, take a value that waits at the fullest step, drop it,
and compute it again just before its next use. Its operands are then kept longer, or computed again too. The value is
chosen that frees the most overfull room for its cost. The reverse move keeps a value in place of computing it again.
A local search goes back and forth between the two.

Below, nodes 0 and 1 both wait while 3 and 4 are made. Node 1 is the cheaper one to make again:

>>> from verify.pebbling.game import Weights
>>> from verify.pebbling.rules import Rules
>>> weights = Weights(sizes=[1, 1, 1, 2, 1, 1], costs=[9, 2, 1, 1, 1, 1])
>>> game = Game([[], [], [0, 1], [2], [3], [0, 1, 4]], Rules(4, 0, "free"), weights)
>>> Repeats(game).fitted([0, 1, 2, 3, 4, 5], room=4)
[0, 1, 2, 3, 4, 1, 5]
"""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import accumulate
from math import inf
from random import Random

from verify.pebbling.engines.scheduling.liveness import room_by_step, without_waste
from verify.pebbling.game import Game

_DEPTHS = (0, 1, 40)  # how far back operands that are gone are computed again, before they are kept instead
_PATIENCE = 60  # moves in a row that leave no less overfull
_WORK = 1_500_000  # steps gone through in fitting one sequence
_MOST_AT_ONCE = 60  # computes that one move adds


class _Copies:
    """Each step makes a *copy* of its node, which lives until its last read. A source in memory is made at step -1."""

    def __init__(self, game: Game, sequence: Sequence[int]) -> None:
        self.made: list[list[int]] = [[] for _ in game.parents]
        self.events: list[list[int]] = [[] for _ in game.parents]  # the steps that make or read each node
        for v in game.stored_sources:
            self.made[v].append(-1)
            self.events[v].append(-1)
        for t, v in enumerate(sequence):
            self.made[v].append(t)
            self.events[v].append(t)
            for u in game.parents[v]:
                self.events[u].append(t)
        self._sequence = sequence

    def gap(self, v: int, t: int) -> tuple[int, int | None]:
        """The last step before t that makes or reads v, and the next that reads that copy, if any does."""
        events = self.events[v]
        k = bisect_left(events, t)
        return events[k - 1], events[k] if k < len(events) and self._sequence[events[k]] != v else None


class Repeats:
    """Its sequences hold the sources too, unless those start in memory. `work` counts the steps gone through."""

    def __init__(self, game: Game) -> None:
        self._game, self._given, self._random = game, set(game.given), Random(0)
        self._noise, self.work = 0.0, 0

    def cost(self, sequence: Sequence[int]) -> int:
        return sum([self._game.costs[v] for v in sequence if v not in self._given])

    def fitted(self, sequence: list[int], room: int, moves: int = _WORK, trim: bool = True) -> list[int] | None:
        """The sequence with so many repeats that it fits, or None if these moves fail or gain too slowly.

        With `trim` it has none that it can spare.
        """
        game, first, least, stalled, start = self._game, 0, inf, 0, self.work
        for _ in range(moves + 1):
            sequence = without_waste(game, sequence)
            excess = [max(0, held - room) for held in room_by_step(game, sequence)]
            self.work += len(sequence)
            if not any(excess):
                return self._trimmed(sequence, room) if trim else sequence
            least, stalled = (sum(excess), 0) if sum(excess) < least else (least, stalled + 1)
            first, spent = first or sum(excess), (self.work - start) / _WORK
            is_slow = spent > 1 or spent > 0.05 + 2 * (1 - least / first)
            if stalled > _PATIENCE or is_slow or not (move := self._best_repeat(sequence, excess)):
                return None
            sequence[move[0] : move[0]] = move[1]
        return None

    def varied(self, sequence: list[int], room: int) -> list[int] | None:
        """A neighbour that fits: a few repeats are taken out, and others are put in with some chance in the choice."""
        random, copies = self._random, _Copies(self._game, sequence)
        repeats = sorted(t for times in copies.made for t in times[1:])
        self.work += len(sequence)
        if not repeats:
            return None
        start, count = random.randrange(len(repeats)), random.choice([1, 2, 3, 5, 8])
        gone = set(repeats[start : start + count] if random.random() < 0.5 else random.choices(repeats, k=count))
        self._noise = random.choice([0.1, 0.4, 1])
        neighbour = self.fitted([v for t, v in enumerate(sequence) if t not in gone], room, 4 * count + 4)
        self._noise = 0
        return neighbour

    def _jitter(self) -> float:
        return self._random.lognormvariate(0, self._noise) if self._noise else 1

    def _best_repeat(self, sequence: list[int], excess: list[int]) -> tuple[int, list[int]] | None:
        """A step, and the computes to put in before it."""
        game, copies, area = self._game, _Copies(self._game, sequence), [0, *accumulate(excess)]
        peak = excess.index(most := max(excess))
        best, least = None, inf
        for v in dict.fromkeys(sequence[:peak]):
            since, until = copies.gap(v, peak)
            if until is None or until == peak or v in self._given:
                continue
            jitter, unread = self._jitter(), sequence[since] == v
            for depth in _DEPTHS:
                steps, kept, is_whole = self._remaking(copies, v, peak, until, depth)
                if (freed := min(most, game.sizes[v] - kept)) > 0:
                    cost = self.cost(steps) - game.costs[v] * unread
                    if (price := jitter * cost / (freed * (area[until] - area[since + 1]))) < least:
                        best, least = (until, steps), price
                if is_whole:
                    break
        return best

    def _remaking(self, copies: _Copies, goal: int, peak: int, t: int, depth: int) -> tuple[list[int], int, bool]:
        """The computes that make a value again before step t, the size that they keep over the peak, and whether more
        depth would change nothing."""
        game, steps, seen, kept, is_whole = self._game, [], {goal}, 0, True
        stack = [(goal, iter(game.parents[goal]))]
        while stack:
            for u in stack[-1][1]:
                if u in seen:
                    continue
                seen.add(u)
                since, until = copies.gap(u, t)
                if until is None and since < peak:
                    if u not in self._given and len(stack) <= depth and len(seen) < _MOST_AT_ONCE:
                        stack.append((u, iter(game.parents[u])))
                        break
                    kept, is_whole = kept + game.sizes[u], is_whole and u in self._given
            else:
                steps.append(stack.pop()[0])
        self.work += len(seen)
        return steps, kept, is_whole

    def _trimmed(self, sequence: list[int], room: int) -> list[int]:
        """Keep values in place of repeats wherever there is room, first those that save the most for their size."""
        import numpy as np

        game, sizes, limit = self._game, self._game.sizes, self.work + _WORK // 4
        while self.work < limit:
            copies, rooms = _Copies(game, sequence), room_by_step(game, sequence)
            spare = np.array([room - held for held in rooms], dtype=np.int64 if room < 2**63 else object)
            self.work += 4 * len(sequence)
            gone, touched, savings = set[int](), set[int](), self._savings(sequence, copies)
            for t in sorted(savings, key=lambda t: -self._jitter() * savings[t][0] / max(sizes[sequence[t]], 0.1)):
                v = sequence[t]
                waiting = spare[copies.gap(v, t)[0] + (not game.rules.sliding) : t]
                if t not in touched and waiting.min(initial=room) >= sizes[v]:
                    waiting -= sizes[v]
                    gone.add(t)
                    touched.update(savings[t][1])
            if not gone:
                break
            sequence = without_waste(game, [v for t, v in enumerate(sequence) if t not in gone])
        return sequence

    def _savings(self, sequence: list[int], copies: _Copies) -> dict[int, tuple[int, list[int]]]:
        """For each repeat, the cost of it and of the repeats that serve it alone, and the steps of the latter."""
        game, savings = self._game, dict[int, tuple[int, list[int]]]()
        for t in sorted(t for times in copies.made for t in times[1:]):
            cost, serving = game.costs[sequence[t]], []
            for u in game.parents[sequence[t]]:
                made = copies.made[u][bisect_right(copies.made[u], t) - 1]
                if made in savings and copies.gap(u, t)[0] == made and copies.gap(u, t + 1)[1] is None:
                    cost += savings[made][0]
                    serving += [made, *savings[made][1][:_MOST_AT_ONCE]]
            savings[t] = cost, serving
        return savings
