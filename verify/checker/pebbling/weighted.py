"""Lower bounds by a search backwards, with weights. Positions and labels are those of `backward`, but the steps differ.

Here a compute may need several values to leave, and the choice among them is a knapsack. If it lacks 5 units beside
values of sizes 2, 3 and 6, then either the 6 was loaded after it, or the 2 and the 3. Also, the room that a compute
leaves may be too small for two values to trade places. So each lemma is argued again. Take a game that reaches a
position. The lemmas 0 to 4 turn it into one that costs no more and ends with one of the steps of this module. The
fifth raises the heuristic.

A step may cost nothing, so it is not by its cost that a game, followed backwards, comes to its start. But no lemma adds
a compute or an arrival, and what is left before a step has fewer of those, or as many and fewer transfers. So each game
is a finite path of steps, and a cycle of free steps among the labels hides none.

0. *Values of size 0* may stay red from their first compute or arrival, or from the start if they are in memory, to
   their last use. A slide over one saves no room, so it may be a plain compute. So none is computed twice, and none is
   loaded after a compute. Nor is one in a minimal set below, as it makes no room.
1. *No dead pebbles.* Leaving out a pebble that is never used again, with the move that made it, only lowers the sizes
   held and the costs. So after the last compute, moves concern the values of the position alone, and a sink is emitted
   at once.
2. *Lazy transfers*, where memory could hold all values of the position together. No transfer after the last compute
   then waits for room in memory. So each store but that of the result can go before the compute, and so can each load
   for which the compute leaves room. The loads that stay form a minimal set: without any one of them, the compute would
   not fit. Every such set is tried, since the cheapest now may be the dearest in the end.
3. *Exchanges*, where memory could not. If no load follows the last compute, the stores go before it as in 2. Otherwise,
   of the stores after the last load, all go before it but a minimal set of those that need the room of its blue copy.
   That load and these stores are one step.
4. *Forced steps.* Let v be an ancestor of nothing in the position, and let its compute fit with no transfer. If its
   predecessors are all red or of size 0, leave out all moves of v, and make it last. If v is only red, and the
   predecessors that are not are together no larger than v, they can stand in for it from its last compute on: wherever
   it is held, stored or loaded, they fit and cost no more. A source in memory that is an ancestor of nothing can be
   loaded last, provided that memory has room for the position and all its ancestors; else its red copy may be what
   frees memory for a while.
5. *Bounds of single nodes*, which a certificate lists as "tolls". A game that reaches a position has computed each of
   its nodes and their ancestors. Cut down to the first compute of one of them, w, it is a game that moves ancestors of
   w alone. So if labels show that every such game takes some number of transfers, these come on top of the loads and
   stores that all other values need.

A slide holds the predecessors before it, and the result in place of one of them after it. So it saves the smaller of
those two sizes, and it may pay to slide over a large predecessor and load it again, though a small one is not needed.
"""

from collections.abc import Callable, Iterator, Sequence
from copy import copy
from functools import partial
from math import inf

from .backward import BackwardSteps, Spare, StepBack, bits
from .game import Cost, Game


def total(weights: Sequence[int], mask: int) -> int:
    amount = 0
    while mask:
        amount += weights[v := mask.bit_length() - 1]
        mask ^= 1 << v
    return amount


def covers(size: Callable[[int], int], pool: int, lacking: int) -> Iterator[int]:
    """The minimal subsets of the pool whose size is at least what is lacking."""
    nodes = sorted(bits(pool), key=size) if lacking > 0 else []
    stack = [(0, len(nodes), lacking, size(pool))]
    while stack:  # the largest come first, so the one that fills the lack is the smallest of its set
        chosen, k, lacking, left = stack.pop()
        if lacking <= 0:
            yield chosen
        elif lacking <= left:
            v, amount = nodes[k - 1], size(nodes[k - 1])
            stack += [(chosen, k - 1, lacking, left - amount), (chosen | v, k - 1, lacking - amount, left - amount)]


class WeightedBackwardSteps(BackwardSteps):
    def __init__(self, game: Game) -> None:
        super().__init__(game)
        self.size = self.cached(partial(total, game.sizes))
        self.cost = self.cached(lambda mask: total(game.costs, mask & ~self.stored & ~self.streamed))
        self._undoable, self._lack = self.cached(self._last_made), self.cached(self._excess)
        self._covers = self.cached(lambda pool, lacking: list(covers(self.size, pool, lacking)))
        self._loads, self._beyond = self.cached(self._waiting_loads), self.cached(self._beyond_stores)
        self.memory = game.total_size if game.memory is None else min(game.total_size, game.memory)
        self.end = 0, sum(1 << v for v in game.sinks) | (self.stored if self.memory == game.total_size else 0)
        self.sized = sum(1 << v for v, size in enumerate(game.sizes) if size)
        self._node_bounds: dict[int, int] = {}  # the transfers that computing a node takes, past a load of each source

    def until(self, v: int) -> "WeightedBackwardSteps":
        """The rules of the game that ends when v is computed, and in which calls are free."""
        rules = copy(self)
        rules.end = 1 << v & ~self.emitted, 1 << v & self.emitted | self.stored * (self.memory == self.game.total_size)
        rules.cost = self.cached(lambda mask: 0)
        return rules

    def add_node_bound(self, v: int, transfers: int) -> None:
        self._node_bounds[v] = transfers - self.size(self.ancestors[v] & self.stored)
        self._beyond.cache_clear()

    def is_lazy(self, values: int) -> bool:
        return self.memory == self.game.total_size or self.size(values & ~self.emitted) <= self.memory

    def compulsory(self, red: int, blue: int) -> Cost:
        above, stores = self.above(red | blue), blue & ~self.stored & ~self.emitted
        return self.cost(above | red | blue), self.size(stores) + self.size((red | above) & self.stored)

    def heuristic(self, red: int, blue: int) -> Cost:
        calls, transfers = self.compulsory(red, blue)
        if self._node_bounds:
            transfers += self._beyond(self.above(red | blue) | red | blue, blue & ~self.stored & ~self.emitted)
        return calls, transfers

    def _beyond_stores(self, made: int, stores: int) -> int:
        """What the bounds of the nodes that are made add to those stores."""
        extras = (t - self.size(stores & self.ancestors[v]) for v, t in self._node_bounds.items() if made >> v & 1)
        return max([0, *extras])

    def forced_loads(self, red: int, blue: int) -> int:
        above = self.above(red | blue)
        return (sources := red & self.stored & ~above) and sources * self.is_lazy(above | red | blue)

    def forced(self, red: int, blue: int) -> StepBack | None:
        above = self.above(red | blue)
        for v in self.bits((red | blue & ~self.stored) & ~above):
            if v & self.stored:
                if self.is_lazy(above | red | blue):
                    return 0, red ^ v, blue | v, 0, self.size(v)
                continue
            parents = self.parents[v.bit_length() - 1]
            small = self.size(parents & ~red) <= (0 if v & blue else self.size(v))
            if small and self._lack(red, v, parents) <= 0 and self._in_turn(v, above | red | blue):
                return v, (red | parents) & ~v, blue & ~v, self.cost(v), self.size(v & blue & ~self.emitted)
        return None

    def _excess(self, red: int, v: int, parents: int) -> int:
        """The room that making v lacks. It may slide over the largest predecessor that is not needed afterwards."""
        spent = max(map(self.size, self.bits(parents & ~red)), default=0) if self.game.sliding else 0
        return self.size(red | v | parents) - min(spent, self.size(v)) - self.game.context

    def _waiting_loads(self, red: int, v: int, lazy: bool) -> list[int]:
        """The sets of loads that may have to wait for the compute of v. One may be of the value that v slides over."""
        parents = self.parents[v.bit_length() - 1]
        pool, lacking = red & ~v & ~parents, self._lack(red, v, parents)
        if lacking <= 0 or not lazy:
            return [0] * (lacking <= 0)
        found = list(self._covers(pool, lacking))
        for over in bits(parents & red) if self.game.sliding else ():
            if (less := self._lack(red ^ over, v, parents)) < lacking:
                found += [loads | over for loads in self._covers(pool, less)]
        return found

    def choices(self, red: int, blue: int, spare: Spare = lambda calls: inf) -> Iterator[StepBack]:
        """Steps are left out as in `backward`. The loads that make room are together as large as the lack of it."""
        above, counted, size = self.above(red | blue), ~self.emitted, self.size
        lazy, loaded_before, unstored = self.is_lazy(red | blue), above | ~self.stored, ~blue & ~self.stored
        once, unread = spare(0), size(red & ~loaded_before)
        for v in () if lazy else self.bits(red & self.sized):
            if size(v & loaded_before) + size(v & unstored & counted) < once:
                for stores in self._covers(blue & counted & ~v, size((blue | v) & counted) - self.memory):
                    if self.fits(red | stores):
                        yield 0, (red | stores) ^ v, blue & ~stores | v, 0, size(stores | v)
        for v, parents in self._undoable(red | blue):
            cost = self.cost(v)
            most = once if not v & above else spare(cost) if v & self.sized else 0  # lemma 0 has no repeat of the rest
            if most <= 0 or self._lack(red, v, parents) - unread >= most:
                continue
            for loads in self._loads(red, v, lazy):
                if not loads or size(loads & loaded_before) + size(loads & unstored) < most:
                    # v's blue copy may stem from an earlier compute, which is of use only if v is an ancestor.
                    for older in (0, v) if v & red & blue & above else (0,):
                        paid = size(loads | v & blue & counted & ~older)
                        yield v, (red & ~loads | parents) & ~v, blue & ~v | older | loads, cost, paid
