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

Most steps reach the bound by the heuristic, and that can be told before they are made. Call a position's cost plus the
compulsory moves on the way to it its *total*. A step never lowers the total, and raises it by each of these moves that
was not counted as compulsory:

- the compute, if its node is an ancestor of the position, and so is computed earlier too;
- each load, but for that of a source that nothing earlier reads;
- a store for each loaded value that is neither blue already nor a source in memory.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache, partial
from itertools import combinations
from math import inf
from typing import Any

from ..reading import Rejected, require, typed
from .game import Cost, Game

Position = tuple[int, int]
Label = tuple[int, int, int, int]  # red, blue, and the cost to the end
StepBack = tuple[int, int, int, int, int]  # the nodes made (0 if none), red and blue before, and the cost
# A last compute, with all that the ways to undo it depend on besides the red values and their colours: its node; the
# node again if its blue copy stems from an earlier compute, or else 0; its predecessors that are not among the
# position's values; and by how many the values before it exceed the memory.
Compute = tuple[int, int, int, int]
Way = tuple[int, int, int]  # what is red before a compute, the part of it that is not blue, and the transfers
Spare = Callable[[int], float]  # for further calls, the further transfers that take a total to the bound

MAX_NODES = 20_000  # the masks of ancestors grow with its square
_CACHED_BITS = 1 << 26  # of the masks in one cache
CACHED_WAYS = 1 << 17
_LABEL = re.compile(r"([0-9a-f]+) ([0-9a-f]+) ([0-9]{1,40}) ([0-9]{1,40})")


def bits(mask: int) -> list[int]:
    found = []
    while mask:
        found.append(mask & -mask)
        mask &= mask - 1
    return found


def members(mask: int) -> list[int]:
    found = []
    while mask:
        found.append(v := mask.bit_length() - 1)
        mask ^= 1 << v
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
        self.bits, self.members, self.above = self.cached(bits), self.cached(members), self.cached(self._above)
        self.size: Callable[[int], int] = int.bit_count
        self._computes, self._ways = self.cached(self.computes), lru_cache(CACHED_WAYS)(self.ways)

    def fits(self, red: int) -> bool:
        return self.size(red) <= self.game.context

    def _above(self, nodes: int) -> int:
        """The ancestors of these nodes."""
        mask, nodes = 0, nodes & ~self.stored
        while nodes:
            mask |= self.ancestors[v := nodes.bit_length() - 1]
            nodes &= ~(mask | 1 << v)
        return mask

    def compulsory(self, red: int, blue: int) -> Cost:
        """What any game pays to reach the position: the computes, the stores, and a load of each source used."""
        used, stored = red | self.above(red | blue), self.stored
        calls = ((used | blue) & ~(stored | self.streamed)).bit_count()
        return calls, (blue & ~(stored | self.emitted) | used & stored).bit_count()

    def heuristic(self, red: int, blue: int) -> Cost:
        """The same, or more where more is known."""
        return self.compulsory(red, blue)

    def is_start(self, red: int, blue: int) -> bool:
        """Whether loads alone reach the position."""
        return not (red | blue) & ~self.stored

    def forced_loads(self, red: int, blue: int) -> int:
        """The red sources whose load is forced."""
        return (sources := red & blue & self.stored) and sources & ~self.above(red | blue)

    def forced(self, red: int, blue: int) -> StepBack | None:
        above = self.above(red | blue)
        for v in self.bits((red | blue) & ~above & (~self.stored | red & blue)):
            if v & self.stored:
                return 0, red ^ v, blue, 0, 1
            parents = self.parents[v.bit_length() - 1]
            small = (parents & ~red).bit_count() <= (0 if v & blue else 1)
            if small and self._excess(red, v, parents) <= 0 and self._in_turn(v, above | red | blue):
                stores = int(bool(v & blue & ~self.emitted))
                return v, (red | parents) & ~v, blue & ~v, int(not v & self.streamed), stores
        return None

    def _in_turn(self, v: int, unfinished: int) -> bool:
        """No later source of the stream is still to be undone."""
        return not v & self.streamed or unfinished & self.streamed < 2 * v

    def _excess(self, red: int, v: int, parents: int) -> int:
        """The slots that making v lacks. It may slide over a predecessor that is not needed afterwards."""
        return (red | v | parents).bit_count() - self.game.context - (self.game.sliding and parents & ~red > 0)

    def _last_made(self, values: int, repeats: bool = True) -> list[tuple[int, int]]:
        """Those of these values that can be the last to be made, each with its predecessors."""
        above = self.above(values)
        nodes = bits(values & ~self.stored & ~(above & self.streamed if repeats and self.game.recompute else above))
        return [(v, self.parents[v.bit_length() - 1]) for v in nodes if self._in_turn(v, above | values)]

    def _transfers(self, red: int, blue: int) -> Iterator[StepBack]:
        counted = ~self.emitted
        for v in self.bits(red & counted):
            if ((blue | v) & counted).bit_count() <= self.memory:
                yield 0, red ^ v, blue | v, 0, 1
        for v in self.bits(blue):
            if (red | v).bit_count() <= self.game.context:
                yield 0, red | v, blue ^ v, 0, int(bool(v & counted))

    def computes(self, values: int, repeats: bool = True) -> list[tuple[Compute, int, int, bool]]:
        """Each that can be the last, with the values before it, its calls, and whether it repeats an earlier one."""
        found, above = [], self.above(values)
        for v, parents in self._last_made(values, repeats):
            for older in (0, v) if v & above else (0,):
                before = (values | parents) & ~v | older
                overflow = (before & ~self.emitted).bit_count() - self.memory
                compute = v, older, parents & ~values, overflow if overflow > 0 else 0
                found.append((compute, before, 0 if v & self.streamed else 1, v & above > 0))
        return found

    def ways(self, compute: Compute, red: int, unstored: int, most: float) -> list[Way]:
        """The ways to undo a compute, with as few loads and stores as make room. `unstored` is red and not blue.

        Left out are those whose loads come to `most` or more, if each counts twice that has to be stored as well.
        """
        v, older, absent, overflow = compute
        parents, counted = self.parents[v.bit_length() - 1], ~self.emitted
        excess = max(0, self._excess(red, v, parents))
        if excess >= most or older & (unstored | ~red) or (not self.lazy and (excess or not v & red)):
            return []
        # If all predecessors are needed afterwards, one may be slid over and loaded again.
        loadable = red & ~(v if self.game.sliding and not parents & ~red else v | parents)
        paid, unstored = excess + bool(v & counted & ~(unstored | older)), unstored & ~v | absent
        found, twice = [], unstored & counted & ~self.stored
        for loads in _subsets(loadable, excess):
            if excess + (loads & twice).bit_count() < most:
                before, left = loadable ^ loads | parents, unstored & ~loads
                for stores in _subsets(before & ~(unstored | loads), overflow - (left & counted).bit_count()):
                    found.append((before, left | stores, paid + stores.bit_count()))
        return found

    def limits(self, red: int, blue: int, spare: Spare) -> tuple[float, float]:
        """The `most` for a first compute and for a repeat. Loads of unread sources count there, but not in a total."""
        unread = (sources := red & self.stored) and (sources & ~self.above(red | blue)).bit_count()
        return spare(0) + unread, spare(1) + unread if self.game.recompute else 0

    def choices(self, red: int, blue: int, spare: Spare = lambda calls: inf) -> Iterator[StepBack]:
        """The steps where none is forced. Computes that raise the total by all that it has to spare are left out."""
        if not self.lazy:
            yield from self._transfers(red, blue)
        limits = self.limits(red, blue, spare)
        for compute, values, calls, is_repeat in self._computes(red | blue):
            for before, unstored, transfers in self._ways(compute, red, red & ~blue, limits[is_repeat]):
                yield compute[0], before, values ^ unstored, calls, transfers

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


def by_values(labels: Iterable[Label]) -> dict[int, list[Label]]:
    found = defaultdict(list)
    for label in labels:
        found[label[0] | label[1]].append(label)
    return found


class Labels:
    """A proof's labels, with the bound that they are to show. Here only a label of the very same position matches."""

    def __init__(self, rules: BackwardSteps, labels: Iterable[Label], bound: list[Cost]) -> None:
        self.rules, self.bound = rules, bound
        self._enough = rules.cached(lambda calls: min((t for c, t in bound if c <= calls), default=None))
        self._by_position: dict[Position, list[Cost]] = {}
        for red, blue, calls, transfers in labels:
            self._by_position.setdefault((red, blue), []).append((calls, transfers))

    def matches(self, made: int, red: int, blue: int, calls: int, transfers: int) -> bool:
        """Whether a label stands for a position with that cost to the end, after a step that undid those nodes."""
        for c, t in self._by_position.get((red, blue), ()):  # noqa: SIM110, as `any` takes twice as long
            if c <= calls and t <= transfers:
                return True
        return False

    def _spare(self, calls: int, transfers: int, more_calls: int) -> float:
        return inf if (enough := self._enough(calls + more_calls)) is None else enough - transfers

    def _require_bound(self, red: int, blue: int, calls: int, transfers: int) -> None:
        more_calls, more_transfers = self.rules.heuristic(red, blue)
        if more_transfers < self._spare(calls, transfers, more_calls):
            raise Rejected("the labels are not closed: a cheaper game may exist")

    def cover(self, steps: Iterable[StepBack], c: int, t: int) -> None:
        """Require that each of the steps, after that cost, is matched by a label or must reach the bound."""
        for made, red, blue, calls, transfers in steps:
            if not self.matches(made, red, blue, c + calls, t + transfers):
                self._require_bound(red, blue, c + calls, t + transfers)

    def spare(self, red: int, blue: int, c: int, t: int) -> Spare:
        calls, transfers = self.rules.compulsory(red, blue)
        return partial(self._spare, c + calls, t + transfers)

    def cover_steps(self, red: int, blue: int, c: int, t: int) -> None:
        rules = self.rules
        self.cover(rules.forced_step(red, blue) or rules.choices(red, blue, self.spare(red, blue, c, t)), c, t)

    def cover_alike(self, values: int, labels: list[Label]) -> None:
        """The same for some labels that all hold these values."""
        for label in labels:
            self.cover_steps(*label)

    def require_closed(self, labels: Iterable[Label]) -> None:
        """Require the end to be covered, and each step from these labels. That shows what they claim."""
        self.cover([(True, *self.rules.end, 0, 0)], 0, 0)
        for values, alike in by_values(labels).items():
            self.cover_alike(values, alike)


def check_labels(game: Game, texts: list[Any], bound: list[Cost]) -> None:
    """Require a proof that each finished game costs at least some point of the bound."""
    rules = BackwardSteps(game)
    labels = [read_label(rules, text) for text in texts]
    Labels(rules, labels, bound).require_closed(labels)
