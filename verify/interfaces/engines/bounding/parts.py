"""Decomposition into independent parts: list the ways to mend each part, and choose among them by dynamic programming.

Some faults come in lumps that cannot be split between columns, as twisted cubes do. The relaxation splits them anyway,
so it stays a fraction below the optimum, and a tree then meets every way to share the lumps out. Here equal sums are
met only once.

Say each of three parts must put a weight of 2 into column A or into column B. The relaxation puts 3 into each. But the
possible sums are (6, 0), (4, 2), (2, 4) and (0, 6), so a cap of 3 is refuted, and the optimum is 4.

The first parts are the sets of states that a write and its undo connect. `pareto_sets` lists each part's resource
vectors, and `knapsack` looks for a choice within the cap. If there is none, that proves a lower bound. If there is one,
it may still make no placement, as cores between parts and columns with a multiplier of 0 were ignored. Then the parts
that clash are merged, or the column that overflows gets a multiplier, and the work is done again.
"""

from collections import defaultdict
from collections.abc import Generator, Iterator, Sequence
from functools import partial

import numpy as np

from verify.interfaces.engines.bounding.knapsack import Knapsack
from verify.interfaces.engines.bounding.links import links_of
from verify.interfaces.engines.bounding.pareto_sets import ParetoSet
from verify.interfaces.engines.bounding.separation import Separator
from verify.interfaces.engines.bounding.shared_parts import list_all
from verify.interfaces.engines.bounding.tree import Stuck
from verify.interfaces.engines.bounds import Bounds
from verify.interfaces.engines.placing.packing import in_order
from verify.interfaces.engines.teamwork import Team

_MULTIPLIERS_SUM = 120
_MAX_SHARE = 0.6  # of the changed entries in one part, past which the part is as hard as the whole


def slices(bounds: Bounds, duals: Sequence[float], team: Team | None = None) -> Iterator[int]:
    """Improve both bounds of a distance with added states, given the duals of its columns. Yields the effort."""
    parts = _Parts(bounds, duals, team or Team())
    try:
        while not bounds.settled:
            # The work grows steeply with the cap, so it rises by small steps. Long numbers would make them too many.
            yield from parts.decide(bounds.lower + max((bounds.cap - bounds.lower) // 8, bounds.lower // 200))
    except Stuck:
        return


class _Parts:
    def __init__(self, bounds: Bounds, duals: Sequence[float], team: Team) -> None:
        self._bounds, self._problem, self._team = bounds, bounds.problem, team
        self._multipliers = [round(_MULTIPLIERS_SUM * dual / sum(duals)) for dual in duals]
        self._sets: dict[tuple[int, ...], ParetoSet] = {}
        self._parent = list(range(self._problem.n))
        setters, firsts = self._problem.setters, self._problem.domains.firsts
        undos = [
            [setters[c] for c in range(firsts[i], firsts[i + 1]) if c != firsts[i] + a]
            for i, a in self._problem.domains.writes
        ]
        for x, weight in enumerate(self._problem.weights):
            for setter, others in zip(setters if weight else (), undos, strict=False):
                if x < (y := setter[x]) and any(other[y] == x for other in others):
                    self._parent[self._root(x)] = self._root(y)

    def _root(self, x: int) -> int:
        while (parent := self._parent[x]) != x:
            self._parent[x], x = self._parent[parent], parent
        return x

    def _counts(self, entry: int) -> bool:
        return bool(self._multipliers[entry % self._problem.width] and self._problem.weight(entry))

    def decide(self, cap: int) -> Iterator[int]:
        """Refute the cap, meet it, or learn why the parts' choices do not."""
        parts = yield from self._listed(cap)
        cap = min(cap, self._bounds.cap)
        if all(part.vectors for part in parts):
            knapsack = Knapsack(self._multipliers, [list(part.vectors) for part in parts], cap)
            for layer in knapsack.layers():
                yield len(layer) // 2
            if (chosen := knapsack.best()) is not None:
                ways = zip(parts, map(tuple, chosen), strict=True)
                yield self._join([entry for part, vector in ways for entry in part.vectors[vector]], cap)
                return
        proofs = [part.proof for part in parts]
        self._bounds.prove(cap + 1, {"kind": "parts", "prices": self._multipliers[:], "parts": proofs})

    def _listed(self, cap: int) -> Generator[int, None, list[ParetoSet]]:
        """The Pareto sets of the parts with a fault, each listed as far as the others leave room."""
        states, suspects = defaultdict(list), defaultdict(list)
        for x, weight in enumerate(self._problem.weights):
            if weight:
                states[self._root(x)].append(x)
        for entry in filter(self._counts, self._bounds.changed):
            suspects[self._root(entry // self._problem.width)].append(entry)
        sizes = [len(entries) for entries in suspects.values()]
        if not sizes or max(sizes) > _MAX_SHARE * sum(sizes):
            raise Stuck
        yield self._problem.n
        parts = []
        for root in sorted(suspects, key=lambda root: len(suspects[root])):
            if (key := tuple(states[root])) not in self._sets:
                self._sets[key] = ParetoSet(self._problem, key, self._multipliers, suspects[root])
                yield 2000 + self._sets[key].spent()
            parts.append(self._sets[key])
        # Cheap vectors come first, as they raise `least` and so leave less to spare.
        for share in (4, 1):
            limit = partial(self._limit, parts, cap, share)
            while short := [part for part in parts if part.limit < limit(part)]:
                yield from list_all(self._bounds, self._team, short, limit)
        return parts

    def _limit(self, parts: list[ParetoSet], cap: int, share: int, part: ParetoSet) -> int:
        return max(0, part.least + self._spare(parts, cap) // share)

    def _spare(self, parts: list[ParetoSet], cap: int) -> int:
        return min(cap, self._bounds.cap) * sum(self._multipliers) - sum(part.least for part in parts)

    def _join(self, representatives: list[int], cap: int) -> int:
        """Make a placement of the parts' choices, or merge parts, or give a column a multiplier. Returns the effort."""
        problem, bulk = self._problem, self._problem.bulk
        changed = [entry for first in representatives for entry in problem.equivalents(first)]
        counted = np.array([multiplier > 0 for multiplier in self._multipliers])[bulk.charged % problem.width]
        kept, rest = np.setdiff1d(bulk.charged[counted], changed), bulk.charged[~counted]
        placement = in_order(problem, np.concatenate([kept, bulk.ordered(rest, bulk.doubts(rest))]))
        lost = problem.changed(placement)
        totals = problem.column_weights(lost)
        if self._bounds.offer(placement):
            self._bounds.tidy()
        if max(totals) > cap and not self._merge(kept.tolist(), np.intersect1d(kept, lost).tolist()):
            if self._multipliers[column := totals.index(max(totals))]:
                raise Stuck
            self._multipliers[column] = _MULTIPLIERS_SUM // 30
            self._sets.clear()
        return 4 * len(bulk.charged)

    def _merge(self, kept: list[int], lost: list[int]) -> bool:
        """Merge the parts that have a core of kept entries in common. Whether there were any."""
        problem, merged = self._problem, False
        if not lost:
            return False
        separator = Separator(problem, links_of(problem, kept))
        separator.follow(lost)
        for core in separator.cores({}):
            first, *others = {self._root(first // problem.width) for first, _ in core.terms}
            for root in others:
                self._parent[root], merged = first, True
        return merged
