"""Inputs on which a comparison in a Python build is a tie.

The build tells the *gap* of each comparison that it makes: the left side less the right. Nudging each quantity of the
input shows how the gap depends on it, and Newton's method then closes the gap. If `grams + 10 * km > 500` has a gap of
-70, which one more km makes -60, we try seven more. Search-based testing calls the gap the branch distance.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

from verify.ambiguity.inputs.boundaries.ground import Find, Ground
from verify.ambiguity.inputs.boundaries.quantities import CLOSED, Quantity, closing, moved
from verify.ambiguity.inputs.pool import Entry
from verify.ambiguity.table import Gaps, Table
from verify.ambiguity.values import Json, written

_EACH = 4  # inputs from which one comparison is followed
_ROUNDS = 8  # of Newton's method
_NUDGED = 16  # quantities of one input


@dataclass
class _Pursuit:
    comparison: tuple[int, str]
    value: Json
    origin: str
    stride: float = 1  # of a nudge; a gap such as `cents // 100 - 7` needs a longer one


class Follower:
    def __init__(self, ground: Ground, table: Table) -> None:
        self._ground, self._table = ground, table
        self._gaps: dict[str, Gaps] = {}  # by request; empty if it is no valid input

    def _measure(self, values: Sequence[Json]) -> list[Gaps]:
        requests = [written(value) for value in self._ground.clock.watch(values)]
        new = {request: value for request, value in zip(requests, values, strict=True) if request not in self._gaps}
        self._gaps |= {request: {} for request in new}
        valid = self._ground.valid(new.values())
        self._gaps |= zip(valid, self._table.gaps(valid), strict=True)
        return [self._gaps[request] for request in requests]

    def ties(self, starts: Sequence[Entry], budget: int) -> list[Find]:
        """Inputs on which a comparison of some Python build is a tie. `budget` limits the inputs that are measured."""
        measured = self._measure([each.value for each in starts])
        # Builds that share a comparison need it followed once.
        columns = {c: tuple(gaps.get(c) for gaps in measured) for c in dict.fromkeys(chain(*measured))}
        distinct, seen = {column: c for c, column in columns.items()}.values(), set(columns)
        reaching = {c: [each for each, gaps in zip(starts, measured, strict=True) if c in gaps] for c in distinct}
        waiting = [
            _Pursuit(comparison, entries[turn].value, entries[turn].origin)
            for turn in range(_EACH)
            for comparison, entries in reaching.items()
            if turn < len(entries)
        ]
        finds: list[Find] = []
        for _ in range(_ROUNDS):
            pursuits, aims = self._affordable(waiting, budget - len(self._gaps)), []
            slopes = self._slopes(pursuits)
            for each, own in self._ground.clock.watch(zip(pursuits, slopes, strict=True)):
                gap = self._gaps[written(each.value)][each.comparison]
                aims.append(moved(each.value, closing(gap, own, self._ground.rng)))
            waiting = []
            for each, own, aim, gaps in zip(pursuits, slopes, aims, self._measure(aims), strict=True):
                fresh = [comparison for comparison in gaps if comparison not in seen]  # behind the one just tied
                waiting += [_Pursuit(comparison, aim, each.origin) for comparison in fresh for _ in range(_EACH)]
                seen.update(fresh)
                gap, finest = abs(gaps.get(each.comparison, math.inf)), min(map(abs, own.values()), default=0)
                if own and (gap < CLOSED or (gap < finest and aim == each.value)):
                    finds += self._ground.find(aim, each.origin, own)
                elif each.comparison in gaps and aim != each.value:
                    waiting.append(_Pursuit(each.comparison, aim, each.origin, each.stride))
                elif own and aim != each.value:  # it was refused, or missed the comparison: try another way
                    waiting.append(each)
                elif each.stride < 1000:
                    waiting.append(_Pursuit(each.comparison, each.value, each.origin, 40 * each.stride))
        return list({written(find.value): find for find in finds}.values())

    def _affordable(self, pursuits: Sequence[_Pursuit], budget: int) -> list[_Pursuit]:
        """The first ones, as far as half the budget goes. Those that start alike share their nudges."""
        nudged = set[tuple[str, float]]()
        for number, each in enumerate(self._ground.clock.watch(pursuits)):
            start = written(each.value), each.stride
            budget -= 2 * (1 + (start not in nudged) * min(_NUDGED, len(self._ground.quantities(each.value))))
            nudged.add(start)
            if budget < 0:
                return list(pursuits[:number])
        return list(pursuits)

    def _slopes(self, pursuits: Sequence[_Pursuit]) -> list[dict[Quantity, float]]:
        """How each gap grows with the quantities of its input. A nudge that leads nowhere is made the other way."""
        starts = {(written(each.value), each.stride): each.value for each in pursuits}
        nudges = [(key, q, q.nudge(key[1])) for key in starts for q in self._ground.quantities(starts[key])[:_NUDGED]]
        effects: dict[tuple[str, float], list[tuple[Quantity, float, Gaps]]] = {key: [] for key in starts}
        for _ in range(2):
            nudges = [each for each in nudges if each[2]]
            measured = self._measure(
                [moved(starts[key], {q: move}) for key, q, move in self._ground.clock.watch(nudges)]
            )
            for (key, quantity, move), gaps in zip(nudges, measured, strict=True):
                effects[key].append((quantity, move, gaps))
            lost = (n for n, gaps in zip(nudges, measured, strict=True) if self._gaps[n[0][0]].keys() - gaps.keys())
            nudges = [(key, quantity, quantity.nearest(-move)) for key, quantity, move in lost]
        found = []
        for each in self._ground.clock.watch(pursuits):
            request = written(each.value)
            gap, known = self._gaps[request][each.comparison], effects[request, each.stride]
            rises = {q: (gaps[each.comparison] - gap) / move for q, move, gaps in known if each.comparison in gaps}
            found.append({quantity: float(f"{rise:.9g}") for quantity, rise in rises.items() if abs(rise) > CLOSED})
        return found
