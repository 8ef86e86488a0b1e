"""Lower bounds by a search backwards from the end of a game, without weights.

A *position* is what the rest of a game needs: `red`, the values that must be in context now, and `blue`, those that
must be in memory. Both are bit masks. A sink that is still to be emitted counts as blue, but takes no slot. Going
backwards, undoing a compute needs its predecessors red; undoing a load turns a value from red to blue; undoing a store
turns it back.

A *label* is a position, with the calls and transfers from there to the end. A proof lists labels that are *closed*:
each step back from the end, or from a label, leads either to a listed label that is no dearer, or to a position whose
*heuristic* (what any game pays to get there) takes the total up to the claimed bound. No label is a start. So every
game, followed backwards, leaves the labels at some step, and costs at least the bound.

Take b = f(a), with a in memory. The end needs b blue. To get there any game must load a, compute b and store b, so the
heuristic is (1, 2), and the bound (1, 2) needs no label at all. For the false bound (1, 3) the end would have to be a
label. Its only step back leads to "a red", which is a start and so cannot be one, and the proof fails.

Not every move is a step. Each of three lemmas turns a game into one that costs no more:

1. *No dead pebbles.* A pebble that is never used again can be dropped, and the move that made it left out. So positions
   need hold nothing else, and what remains to be computed is exactly their nodes and those nodes' ancestors.
2. *Lazy transfers.* Before a compute that does not slide there is a free slot, through which any values can trade
   places. So a transfer can be put off until a compute needs its slot, and is then undone with it: as few loads as make
   room in context, and as few stores as make room in memory. A slide can fill the whole board, so where sliding meets a
   limited memory, transfers stay steps of their own.
3. *Forced steps.* Let v be an ancestor of nothing in the position, and let its compute fit with no transfer. If its
   predecessors are all red, undoing it now only frees pebbles. If one is not and v is only red, that one
   can stand in for v wherever the earlier game held v. Either way no other step need be tried. The same goes for
   the load of a source that is blue anyway and is an ancestor of nothing.
"""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import combinations
from typing import Any

from ..reading import Rejected, require, typed
from .game import Cost, Game

Position = tuple[int, int]
Label = tuple[int, int, int, int]  # red, blue, and the cost to the end
StepBack = tuple[int, int, int, int, int]  # the nodes made (0 if none), red and blue before, and the cost

MAX_NODES = 20_000  # the masks of ancestors grow with its square
_CACHED_BITS = 1 << 26  # of the masks in one cache
_LABEL = re.compile(r"([0-9a-f]+) ([0-9a-f]+) ([0-9]{1,40}) ([0-9]{1,40})")


def bits(mask: int) -> list[int]:
    found = []
    while mask:
        found.append(mask & -mask)
        mask &= mask - 1
    return found


@lru_cache(1 << 12)
def _subsets(mask: int, size: int) -> list[int]:
    return list(map(sum, combinations(bits(mask), size))) if size > 0 else [0]


class BackwardSteps:
    """The steps of a game that has no weights, and is not trivially infeasible."""

    def __init__(self, game: Game) -> None:
        n = len(game.parents)
        require(n <= MAX_NODES, "the DAG is too large for a proof by labels")
        self.game, self.memory = game, n if game.memory is None else min(n, game.memory)
        self.parents = [sum(1 << u for u in parents) for parents in game.parents]
        self.ancestors = list(self.parents)
        for v in game.order:
            for u in game.parents[v]:
                self.ancestors[v] |= self.ancestors[u]
        given, sinks = sum(1 << v for v in game.given), sum(1 << v for v in game.sinks)
        self.stored, self.streamed, self.emitted = (given, 0, 0) if game.inputs == "memory" else (0, given, sinks)
        self.lazy = not game.sliding or self.memory in (0, n)
        self.end = 0, sinks | (self.stored if self.memory == n else 0)  # with room for all, sources stay in memory
        self.cached = lru_cache(_CACHED_BITS // max(256, n))  # the same masks come up again and again
        self.bits, self.above = self.cached(bits), self.cached(self._above)

    def fits(self, red: int) -> bool:
        return red.bit_count() <= self.game.context

    def _above(self, nodes: int) -> int:
        """The ancestors of these nodes."""
        mask = 0
        for v in bits(nodes & ~self.stored):
            mask |= self.ancestors[v.bit_length() - 1]
        return mask

    def heuristic(self, red: int, blue: int) -> Cost:
        """What any game pays to reach the position: the computes, the stores, and a load of each source used."""
        used = red | self.above(red | blue)
        calls = ((used | blue) & ~self.stored & ~self.streamed).bit_count()
        return calls, (blue & ~self.stored & ~self.emitted).bit_count() + (used & self.stored).bit_count()

    def is_start(self, red: int, blue: int) -> bool:
        """Whether loads alone reach the position."""
        return not (red | blue) & ~self.stored

    def forced_loads(self, red: int, blue: int) -> int:
        """The red sources whose load is forced."""
        return (sources := red & blue & self.stored) and sources & ~self.above(red | blue)

    def forced(self, red: int, blue: int) -> StepBack | None:
        above = self.above(red | blue)
        for v in bits((red | blue) & ~above & (~self.stored | red & blue)):
            if v & self.stored:
                return 0, red ^ v, blue, 0, 1
            parents = self.parents[v.bit_length() - 1]
            if v & self.streamed and (above | red | blue) & self.streamed >= 2 * v:
                continue  # a later source is still to be undone
            if (parents & ~red).bit_count() <= (0 if v & blue else 1) and self._excess(red, v, parents) <= 0:
                stores = int(bool(v & blue & ~self.emitted))
                return v, (red | parents) & ~v, blue & ~v, int(not v & self.streamed), stores
        return None

    def _excess(self, red: int, v: int, parents: int) -> int:
        """The slots that making v lacks. It may slide over a predecessor that is not needed afterwards."""
        return (red | v | parents).bit_count() - self.game.context - bool(self.game.sliding and parents & ~red)

    def choices(self, red: int, blue: int) -> Iterator[StepBack]:
        above, counted = self.above(red | blue), ~self.emitted
        if not self.lazy:
            for v in bits(red & counted):
                if ((blue | v) & counted).bit_count() <= self.memory:
                    yield 0, red ^ v, blue | v, 0, 1
            for v in bits(blue):
                if (red | v).bit_count() <= self.game.context:
                    yield 0, red | v, blue ^ v, 0, int(bool(v & counted))
        for v in bits((red | blue if self.lazy else red) & ~self.stored):
            repeatable = self.game.recompute and not v & self.streamed
            if (v & above and not repeatable) or (v & self.streamed and (above | red | blue) & self.streamed >= 2 * v):
                continue
            parents = self.parents[v.bit_length() - 1]
            excess = self._excess(red, v, parents)
            if not self.lazy and excess > 0:
                continue
            # If all predecessors are needed afterwards, one may be slid over and loaded again.
            loadable = red & ~v & (-1 if self.game.sliding and not parents & ~red else ~parents)
            for loads in _subsets(loadable, excess):
                before = (red & ~loads | parents) & ~v
                for older in (
                    (0, v) if v & red & blue & above else (0,)
                ):  # v's blue copy may stem from an earlier compute
                    held, paid = blue & ~v | older | loads, loads.bit_count() + bool(v & blue & counted & ~older)
                    for stores in _subsets(held & before & ~loads, (held & counted).bit_count() - self.memory):
                        yield v, before, held & ~stores, int(not v & self.streamed), paid + stores.bit_count()

    def forced_step(self, red: int, blue: int) -> list[StepBack]:
        """All that is forced as one step, if anything is."""
        run, made, calls, transfers = [], 0, 0, 0
        while step := self.forced(red, blue):
            v, red, blue, c, t = step
            made, calls, transfers = made | v, calls + c, transfers + t
            run = [(made, red, blue, calls, transfers)]
        return run

    def steps(self, red: int, blue: int) -> Iterable[StepBack]:
        return self.forced_step(red, blue) or self.choices(red, blue)


def read_label(rules: BackwardSteps, label: Any) -> Label:
    if not (match := _LABEL.fullmatch(typed(label, str, "a label"))):
        raise Rejected("a label is malformed")
    red, blue = int(match[1], 16), int(match[2], 16)
    require(not (red | blue) >> len(rules.parents) and not rules.is_start(red, blue), "a label is no middle position")
    require(rules.fits(red), "a label overfills the context")
    return red, blue, int(match[3]), int(match[4])


def check_labels(game: Game, labels: list[Any], bound: list[Cost]) -> None:
    """Require a proof that each finished game costs at least some point of the bound."""
    rules = BackwardSteps(game)
    known: dict[Position, list[Cost]] = {}
    for label in labels:
        red, blue, calls, transfers = read_label(rules, label)
        known.setdefault((red, blue), []).append((calls, transfers))

    def cover(red: int, blue: int, calls: int, transfers: int) -> None:
        for c, t in known.get((red, blue), ()):
            if c <= calls and t <= transfers:
                return
        more_calls, more_transfers = rules.heuristic(red, blue)
        if not any(c <= calls + more_calls and t <= transfers + more_transfers for c, t in bound):
            raise Rejected("the labels are not closed: a cheaper game may exist")

    cover(*rules.end, 0, 0)
    for position, costs in known.items():
        for _, red, blue, calls, transfers in rules.steps(*position):
            for c, t in costs:
                cover(red, blue, c + calls, t + transfers)
