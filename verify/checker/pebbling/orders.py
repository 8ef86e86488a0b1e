"""Lower bounds on the transfers of all schedules that make given computes in a given order.

With the computes fixed, a schedule is a path forwards through *states*: the number of computes done, the number of
streamed sources arrived, and the masks of red and of blue values. A proof lists *labels*: states, each with a number of
transfers. It must be closed. The start, and each step from a label, must lead to a listed state with no fewer transfers
than its label has, or to a state from which the heuristic shows that the bound will be reached. No label is an end. So,
step by step along any schedule, the bound is reached. Often the heuristic at the start is enough, and there are no
labels.

Only some steps are tried. Each lemma turns a schedule into one that costs no more:

1. A red value is dropped once it will not be read before it is computed again, and a blue one once it will not occur
   again at all. A blue copy from an earlier compute may stay until then, as it can save a store.
2. Let memory have room for all that is on the board. Then any transfers can as well be made after the next compute or
   arrival, since memory can still take all that was red. The exceptions are the loads of its operands, and the stores
   of a minimal set of values that leave to make room for it.
3. Otherwise moves are tried one by one. A store is still put off until its value leaves the context: the room that an
   earlier store would have held in memory is free at that time.
4. A streamed source that is read by the very step that it must precede, as are all later ones, gains nothing by coming
   early. Other sources may come at any time.

The heuristic counts the values that cannot stay in context. Say C = 3, a step takes 2 slots, and 2 other values wait
for a later use. Then 1 of those is out during the step: it was stored at some time, and it is loaded afterwards.
"""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from heapq import heappop, heappush
from itertools import accumulate, pairwise
from typing import Any

from ..reading import Rejected, require, typed
from .backward import bits
from .game import Game
from .weighted import covers, total

State = tuple[int, int, int, int]
Wait = tuple[int, int, int]  # a value is not used strictly between these two steps; and its size

_LABEL = re.compile(r"([0-9]{1,9}) ([0-9]{1,9}) ([0-9a-f]+) ([0-9a-f]+) ([0-9]{1,40})")


def _waiting(waits: Sequence[Wait], steps: int) -> list[int]:
    """The size that waits during each step."""
    change = [0] * (steps + 1)
    for after, before, size in waits:
        change[after + 1] += size
        change[before] -= size
    return list(accumulate(change))


def _least_out(waits: Sequence[Wait], excess: Sequence[int]) -> list[int]:
    """For each step, the least size of waits, or parts of them, that covers the excess of that step and all later ones.

    Going backwards, the excess that is still uncovered takes the waits that began first. Any other choice could be
    exchanged for those, as they cover all the earlier steps that it does.
    """
    ending: list[list[tuple[int, int]]] = [[] for _ in excess]
    for after, before, size in waits:
        if before - after > 1:
            ending[before - 1].append((after, size))
    least, candidates, out, began = [0] * (len(excess) + 1), list[tuple[int, int]](), 0, Counter[int]()
    for t in range(len(excess) - 1, -1, -1):
        out, least[t] = out - began[t], least[t + 1]
        for wait in ending[t]:
            heappush(candidates, wait)
        while (uncovered := excess[t] - out) > 0:
            after, size = heappop(candidates)
            if size > uncovered:
                heappush(candidates, (after, size - uncovered))
            taken = min(size, uncovered)
            out, least[t] = out + taken, least[t] + taken
            began[after] += taken
    return least


class _Forward:
    """The steps and the heuristic for an order that some legal schedule has."""

    def __init__(self, game: Game, order: Sequence[int]) -> None:
        self.game, self.order, in_memory = game, order, game.inputs == "memory"
        self.stream = game.given if game.inputs == "stream" else []
        self._sources, self._results = (set(game.given), game.sinks) if in_memory else (set(), set())
        self._room = game.total_size if game.memory is None else game.memory
        self._size = lru_cache(1 << 18)(lambda mask: total(game.sizes, mask))
        self._uses: list[list[int]] = [[] for _ in game.parents]
        for t, v in enumerate(order):
            for u in [*game.parents[v], v]:
                self._uses[u].append(t)
        self._latest: dict[int, int] = {}  # the step by which each streamed source must have arrived
        self._in_time, latest = 0, len(order)  # the sources from this one on come just in time
        for k, v in reversed(list(enumerate(self.stream))):
            self._latest[v] = latest = min([latest, *self._uses[v][:1]])
            if self._uses[v][:1] != [latest]:
                self._in_time = max(self._in_time, k + 1)
        self._loads, self._stores = self._least_from_each_step()

    def _least_from_each_step(self) -> tuple[list[int], list[int]]:
        """The loads and the stores that the steps from each one on force, on a board that is empty until then."""
        game, steps, first_loads = self.game, len(self.order), [0] * (len(self.order) + 1)
        waits, unstored, lives = list[Wait](), list[Wait](), list[Wait]()
        for v, uses in enumerate(self._uses):
            times, size = [self._latest[v] - 1, *uses] if v in self._latest else uses, game.sizes[v]
            waits += (own := [(a, b, size) for a, b in pairwise(times) if self.order[b] != v])
            if v in self._sources and uses:
                first_loads[uses[0]] += size
            elif v not in game.sinks:
                unstored += own
                lives.append((times[0], times[-1], size))

        def excess(among: list[Wait]) -> list[int]:
            held = _waiting(among, steps)
            return [game.need(v) + held[t] - game.context for t, v in enumerate(self.order)]

        later_loads = list(accumulate(reversed(first_loads)))[::-1]
        loads = [again + first for again, first in zip(_least_out(waits, excess(waits)), later_loads, strict=True)]
        return loads, _least_out(lives, excess(unstored))

    @property
    def at_start(self) -> int:
        """The heuristic there. It needs no masks, which are slow on a large DAG."""
        return self._loads[0] + self._stores[0] + self.game.size(self._results - self._sources)

    @cached_property
    def masks(self) -> tuple[int, int, int]:
        """The sources in memory, the sinks that must end there, and the nodes that are computed more than once."""
        repeated = {v for v, times in Counter(self.order).items() if times > 1}
        stored, results, again = (sum(1 << v for v in nodes) for nodes in (self._sources, self._results, repeated))
        return stored, results, again

    def heuristic(self, t: int, red: int, blue: int) -> int:
        (stored, results, repeated), size = self.masks, self._size
        early = sum(size(v) for v in bits(red & stored) if self._uses[v.bit_length() - 1][:1] >= [t])
        loads = max(self._loads[t] - early, size(blue & ~(red | results | repeated)))
        return loads + max(self._stores[t] - size(blue & ~(stored | results)), 0) + size(results & ~blue)

    def _is_read(self, bit: int, t: int) -> bool:
        """Whether the value, as it is before step t, will be read or must end in memory."""
        v = bit.bit_length() - 1
        later = self._uses[v][(k := bisect_left(self._uses[v], t)) : k + 1]
        return self.order[later[0]] != v if later else v in self._results

    def steps(self, t: int, arrived: int, red: int, blue: int) -> Iterator[tuple[State, int]]:
        """Each state that can come next, and the transfers that lead to it."""
        size, lazy = self._size, self._size(red | blue) <= self._room
        must_arrive = arrived < len(self.stream) and self._latest[self.stream[arrived]] <= t
        if must_arrive or arrived < self._in_time:
            yield from self._make(self.stream[arrived], (t, arrived + 1, red, blue), lazy)
        if not must_arrive:
            yield from self._make(self.order[t], (t + 1, arrived, red, blue), lazy)
        if not lazy:
            for v in bits(red):
                if size(blue | v) <= self._room:
                    yield (t, arrived, red ^ v, blue | v), size(v & ~blue)
            for v in bits(blue):
                if v & red or not self._is_read(v, t):
                    yield (t, arrived, red, blue ^ v), 0
                elif size(red | v) <= self.game.context:
                    yield (t, arrived, red | v, blue), size(v)

    def _make(self, node: int, state: State, lazy: bool) -> Iterator[tuple[State, int]]:
        """The ways to make a node. `state` has the counts after it, and the pebbles before."""
        (t, arrived, red, blue), game, size = state, self.game, self._size
        v, operands = 1 << node, sum(1 << u for u in game.parents[node])
        if operands & ~red and not lazy:
            return
        dead = sum(u for u in bits(operands | v) if not self._is_read(u, t))
        gone = sum(u for u in bits(dead) if self._uses[u.bit_length() - 1][-1:] < [t])
        delivered = v & self.masks[1] & ~dead if self._room >= game.total_size else 0  # stored at once
        lacking, overs = size(red | operands) + size(v) - game.context, [0]
        if game.sliding and lacking > 0:  # over the largest dead operand, or a live one that saves more
            overs = [max(bits(operands & dead), key=size, default=0)]
            better = [u for u in bits(operands & ~dead) if min(size(u), size(v), lacking) > size(overs[0])]
            overs += [u for u in better if size(blue | u) <= self._room]
        for over in overs:
            for leaving in covers(size, red & ~operands if lazy else 0, lacking - min(size(over), size(v))):
                stores = (leaving | over & ~dead) & ~blue
                paid = size(stores) + size(operands & ~red) + size(delivered)
                red_after = (red | operands | v) & ~(leaving | over | dead | delivered)
                yield (t, arrived, red_after, (blue | stores | delivered) & ~gone), paid


def check_order_labels(game: Game, order: Sequence[int], labels: Any, bound: int) -> None:
    """Require a proof that every schedule with these computes, in this order, has at least that many transfers."""
    forward = _Forward(game, order)
    if forward.at_start >= bound:
        return
    known: dict[State, int] = {}
    for label in typed(labels, list, "the proof of the order's transfers"):
        if not (match := _LABEL.fullmatch(typed(label, str, "a label"))):
            raise Rejected("a label is malformed")
        t, arrived, red, blue = state = int(match[1]), int(match[2]), int(match[3], 16), int(match[4], 16)
        inside = t <= len(order) and arrived <= len(forward.stream) and not (red | blue) >> len(game.parents)
        require(inside and (t, arrived) != (len(order), len(forward.stream)), "a label is no middle state")
        known[state] = int(match[5])

    def cover(state: State, paid: int) -> None:
        if known.get(state, paid + 1) > paid and paid + forward.heuristic(state[0], *state[2:]) < bound:
            raise Rejected("the labels are not closed: the order may take fewer transfers")

    cover((0, 0, 0, forward.masks[0]), 0)
    for state, paid in known.items():
        for following, transfers in forward.steps(*state):
            cover(following, paid + transfers)
