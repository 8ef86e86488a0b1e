"""Independent parts: list the loads that each can have, and add them up by dynamic programming.

Faults that come in whole lumps, as twists do, leave the relaxation a fraction below the optimum, and a tree then meets
each way to share them out. Here equal sums are met once. The work starts from little, and grows where the parts'
choices do not make a placement: parts that clash are merged, and a column that overflows gets a price.
"""

from collections import defaultdict
from collections.abc import Generator, Iterator, Sequence
from operator import mul

import numpy as np

from verify.checker.interfaces.parts import Sums
from verify.checker.reading import Rejected
from verify.interfaces.engines.bounding.fronts import Front
from verify.interfaces.engines.bounding.links import links_of
from verify.interfaces.engines.bounding.separation import Separator
from verify.interfaces.engines.bounding.tree import Stuck
from verify.interfaces.engines.ledger import Ledger
from verify.interfaces.engines.placing.packing import in_order

_TOTAL_PRICE = 120
_MAX_SHARE = 0.6  # of the changed entries in one part, past which the part is as hard as the whole


def slices(ledger: Ledger, duals: Sequence[float]) -> Iterator[int]:
    """Improve both bounds of a distance with added states, given the duals of its columns. Yields the effort."""
    parts = _Parts(ledger, duals)
    try:
        while not ledger.settled:
            # The work grows steeply with the cap, so it rises by small steps. Long numbers would make them too many.
            yield from parts.decide(ledger.lower + max((ledger.cap - ledger.lower) // 8, ledger.lower // 200))
    except Stuck:
        return


class _Parts:
    def __init__(self, ledger: Ledger, duals: Sequence[float]) -> None:
        self._ledger, self._problem = ledger, ledger.problem
        self._prices = [round(_TOTAL_PRICE * dual / sum(duals)) for dual in duals]
        self._fronts: dict[tuple[int, ...], Front] = {}
        self._parent = list(range(self._problem.n))
        for x, weight in enumerate(self._problem.weights):
            for column, setter in enumerate(self._problem.setters if weight else ()):
                if x < setter[x] and self._problem.setters[column ^ 1][setter[x]] == x:
                    self._parent[self._root(x)] = self._root(setter[x])

    def _root(self, x: int) -> int:
        while (parent := self._parent[x]) != x:
            self._parent[x], x = self._parent[parent], parent
        return x

    def _priced(self, entry: int) -> bool:
        return bool(self._prices[entry % self._problem.width] and self._problem.weight(entry))

    def decide(self, cap: int) -> Iterator[int]:
        """Refute the cap, meet it, or learn why the parts' choices do not."""
        fronts = yield from self._listed(cap)
        cap = min(cap, self._ledger.cap)
        if all(front.loads for front in fronts):
            rooms = []
            try:
                sums = Sums(self._prices, [list(front.loads) for front in fronts], cap)
                for layer in sums.rooms():
                    rooms.append(layer)
                    yield len(layer) // 2
            except Rejected:  # more sums than the checker would try
                raise Stuck from None
            if rooms[-1]:
                yield self._join(self._chosen(fronts, sums, rooms), cap)
                return
        parts = [front.proof for front in fronts]
        self._ledger.prove(cap + 1, {"kind": "parts", "prices": self._prices[:], "parts": parts})

    def _listed(self, cap: int) -> Generator[int, None, list[Front]]:
        """The fronts of the parts with a fault, each listed as far as the others leave room."""
        states, suspects = defaultdict(list), defaultdict(list)
        for x, weight in enumerate(self._problem.weights):
            if weight:
                states[self._root(x)].append(x)
        for entry in filter(self._priced, self._ledger.changed):
            suspects[self._root(entry // self._problem.width)].append(entry)
        sizes = [len(entries) for entries in suspects.values()]
        if not sizes or max(sizes) > _MAX_SHARE * sum(sizes):
            raise Stuck
        yield self._problem.n
        fronts = []
        for root in sorted(suspects, key=lambda root: len(suspects[root])):
            if (key := tuple(states[root])) not in self._fronts:
                self._fronts[key] = Front(self._problem, key, self._prices, suspects[root])
                yield 2000 + self._fronts[key].spent()
            fronts.append(self._fronts[key])
        # Near loads come first, as they raise `least` and so leave less to spare.
        for share in (4, 1):
            while short := [f for f in fronts if f.limit < max(0, f.least + self._spare(fronts, cap) // share)]:
                for front in short:
                    front.list_up_to(max(0, front.least + self._spare(fronts, cap) // share))
                    yield front.spent()
        return fronts

    def _spare(self, fronts: list[Front], cap: int) -> int:
        return min(cap, self._ledger.cap) * sum(self._prices) - sum(front.least for front in fronts)

    def _chosen(self, fronts: list[Front], sums: Sums, rooms: list[set[int]]) -> list[int]:
        """The changed leads of the sum whose heaviest column is lightest."""
        room, changed = max(rooms[-1], key=lambda room: (min(sums.unpacked(room)[:-1]), room)), []
        for front, extras, before in reversed(list(zip(fronts, sums.extras, rooms, strict=False))):
            options = zip(front.loads, extras, strict=True)
            load, extra = min(
                (o for o in options if room + o[1] in before), key=lambda o: sum(map(mul, self._prices, o[0]))
            )
            room += extra
            changed += front.loads[load]
        return changed

    def _join(self, leads: list[int], cap: int) -> int:
        """Make a placement of the parts' choices, or merge parts or price a column. Returns the effort."""
        problem, bulk = self._problem, self._problem.bulk
        changed = [entry for lead in leads for entry in problem.twins(lead)]
        priced = np.array([price > 0 for price in self._prices])[bulk.charged % problem.width]
        kept, rest = np.setdiff1d(bulk.charged[priced], changed), bulk.charged[~priced]
        placement = in_order(problem, np.concatenate([kept, bulk.ordered(rest, bulk.doubts(rest))]))
        lost = problem.changed(placement)
        loads = problem.loads(lost)
        if self._ledger.offer(placement):
            self._ledger.tidy()
        if max(loads) > cap and not self._merge(kept.tolist(), np.intersect1d(kept, lost).tolist()):
            if self._prices[column := loads.index(max(loads))]:
                raise Stuck
            self._prices[column] = _TOTAL_PRICE // 30
            self._fronts.clear()
        return 4 * len(bulk.charged)

    def _merge(self, kept: list[int], lost: list[int]) -> bool:
        """Merge the parts that have a core of kept entries in common. Whether there were any."""
        problem, merged = self._problem, False
        if not lost:
            return False
        separator = Separator(problem, links_of(problem, kept))
        separator.follow(lost)
        for core in separator.cores({}):
            first, *others = {self._root(lead // problem.width) for lead, _ in core.terms}
            for root in others:
                self._parent[root], merged = first, True
        return merged
