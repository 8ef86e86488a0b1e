"""Where the steps differ, the certificate gives the cheapest cut of every prefix, and that is checked.

A segment from place i to place j has the length c(i, j): its cost, plus a price times its risk. `starts` says where the
last segment of each prefix starts, which gives each place a distance D(j). If D(i) + c(i, j) >= D(j) for all i < j,
then adding up along any cut shows that none is shorter than D(n). Two arguments spare most of the n²/2 pairs.

Monge. Write c in terms of the work W of its steps and x = -log L, where L is their chance to show no error. Let
b = 1 - f_r - f_a and s = b L / (f_a + b L). By c's second derivatives, if a segment has

    (W + c_s + λ + r)(1 - 2 s) <= price f_a + 2 g / x, for the cost g and the x of every single step,

then c(i, j) + c(i', j') <= c(i, j') + c(i', j) for all i < i' < j < j' inside it. Call such a segment short. Then a
start before the one that j - 1 uses does no better at j than it did at j - 1, and a start after the one that j + 1 uses
does no better at j than it does at j + 1. By induction, only the starts between these need to be tried.

Blocks. For a block of starts and a block of ends, no segment is less likely to have an error than the shortest. With
that chance c is linear in W, and one comparison of a minimum with a maximum settles the block. If not, it is halved.
"""

from collections import Counter
from collections.abc import Iterator
from fractions import Fraction
from functools import reduce
from itertools import accumulate, pairwise
from operator import mul
from typing import Any

from ..reading import require
from .laws import Cut, Segment, Steps

_Label = tuple[Any, Any, tuple[int, ...]]  # a way to cut the rest of the chain: its cost, its risk, and its places


class Paths:
    """Rejects the certificate unless `starts` gives shortest paths."""

    def __init__(self, steps: Steps, starts: list[int], price: Fraction) -> None:
        chain, a = steps.chain, steps.chain.judge.quickest
        require(len(starts) == chain.n and all(i <= j for j, i in enumerate(starts)), "the starts are out of range")
        self._steps, self._chain, self._a, self._c = steps, chain, a, chain.constants(a)
        self._starts, self._price, self._weight = [0, *starts], price, a.of(price)
        self._each = [steps.step(a, chain.segment(i, i + 1)[0][0]) for i in range(chain.n)]
        self._work = list(accumulate((cost for cost, _, _ in self._each), initial=self._c.zero))
        self._tries = list(accumulate((self._c.one + odds for _, odds, _ in self._each), mul, initial=self._c.one))
        self._distance, self._gaps = [self._c.zero], dict[tuple[int, int], Counter[Segment]]()
        for j, i in enumerate(starts, 1):
            self._distance.append(self._distance[i] + self._length(i, j))
        self._settled_from = self._check_short_segments()
        self._unit = unit = max(x.exponent for x in (*self._distance[1:], *self._work[1:]))
        self._fixed = [(*d.ends(unit), *w.ends(unit)) for d, w in zip(self._distance, self._work, strict=True)]
        self._check_block(range(chain.n), range(1, chain.n + 1))

    def _odds(self, i: int, j: int) -> Any:
        return self._tries[j] / self._tries[i] - self._c.one

    def _risk(self, odds: Any) -> Any:
        return (self._c.leak * odds).log1p()

    def _priced(self, work: Any, odds: Any) -> Any:
        cost = self._chain.segment_cost(self._a, work, odds)
        return cost + self._weight * self._risk(odds) if self._price else cost

    def _length(self, i: int, j: int) -> Any:
        return self._priced(self._work[j] - self._work[i], self._odds(i, j))

    def _check(self, i: int, j: int) -> None:
        if i != (own := self._starts[j]):
            sign = (self._distance[i] + self._length(i, j)).sign(self._distance[j])
            if sign is None:
                gap = self._gap(i, own).copy()
                gap.update([self._chain.segment(i, j)])
                gap.subtract([self._chain.segment(own, j)])
                sign = self._steps.sign(+gap, -gap, self._price)
            require(sign >= 0, f"up to step {j:,}, a cut is cheaper than the one that the proof gives")

    def _gap(self, i: int, k: int) -> Counter[Segment]:
        """The segments on the path to i, less those on the path to k. Both are followed back until they meet."""
        gap, pair = Counter[Segment](), (i, k)
        while i != k and (i, k) not in self._gaps:
            end = max(i, k)
            gap[self._chain.segment(self._starts[end], end)] += 1 if i > k else -1
            i, k = (self._starts[i], k) if i > k else (i, self._starts[k])
        gap.update(self._gaps.get((i, k), ()))
        self._gaps[pair] = Counter({segment: times for segment, times in gap.items() if times})
        self._gaps[pair[::-1]] = Counter({segment: -times for segment, times in gap.items() if times})
        return self._gaps[pair]

    def _check_short_segments(self) -> list[int]:
        """Returns, for each end, the start from which the Monge argument has settled all."""
        chain, c, starts, n = self._chain, self._c, self._starts, self._chain.n
        tiny = self._a.of(Fraction(1, 1 << self._a.bits))  # a step's x is at most its odds, which may be 0
        flattest = reduce(lambda x, y: x.least(y), (cost / (odds + tiny) for cost, odds, _ in self._each))
        room, overhead = self._weight * c.fa + flattest + flattest, c.attempt + c.r

        def is_short(i: int, j: int) -> bool:
            work, earned = self._work[j] - self._work[i] + overhead, c.earned * self._tries[i] / self._tries[j]
            return bool((work * c.fa).sign(work * earned + room * (c.fa + earned)) == -1)

        short_from = [0]
        for j in range(1, n + 1):
            short_from.append(next((i for i in range(short_from[-1], j) if not chain.fa or is_short(i, j)), j))
        settled_from = list(range(n + 1))
        for j in range(1, n):
            if starts[j + 1] >= short_from[j + 1]:
                near, settled_from[j] = starts[j - 1 : j + 2], short_from[j]
                for i in range(max(min(near), short_from[j]), min(max(near) + 1, j)):
                    self._check(i, j)
        return settled_from

    def _check_block(self, starts: range, ends: range) -> None:
        self._chain.judge.spend(len(starts) + len(ends))
        if starts[0] >= max(self._settled_from[ends.start : ends.stop]):
            return
        if len(starts) == len(ends) == 1:
            self._check(starts[0], ends[0])
            return
        odds = self._odds(starts[-1], ends[0]) if starts[-1] < ends[0] else self._c.zero
        slope, offset = self._c.one / self._chain.accepted(self._a, odds), self._priced(self._c.zero, odds)
        bits = self._a.bits  # what follows is in integers, for speed, with the slope rounded down and times 2^bits
        slope = slope.low << min(slope.exponent + bits, bits)
        least = min((d << bits) - slope * w for d, _, _, w in self._fixed[starts.start : starts.stop])
        most = max((d << bits) - slope * w for _, d, w, _ in self._fixed[ends.start : ends.stop])
        if least + (offset.ends(max(self._unit, offset.exponent))[0] << bits) < most:
            halved = len(starts) > len(ends)
            whole = starts if halved else ends
            for half in whole[: len(whole) // 2], whole[len(whole) // 2 :]:
                self._check_block(*((half, ends) if halved else (starts, half)))

    def _cut(self, places: tuple[int, ...]) -> Cut:
        return Counter(self._chain.segment(i, j) for i, j in pairwise(places))

    def shortest(self) -> Cut:
        places = [self._chain.n]
        while places[-1]:
            places.append(self._starts[places[-1]])
        return self._cut(tuple(places[::-1]))

    def rivals(self, target: Any, budget: Fraction) -> Iterator[Cut]:
        """If some cut within the budget costs less than `target`, so does one of these.

        The budget caps the sum of the risks. So a cut within it costs at least its length less the price of that cap.
        Going backwards, each place keeps the ways to cut the rest that this bound leaves, and that no other beats in
        both cost and risk. Where the bound alone reaches the target, there are none.
        """
        a, n, zero = self._a, self._chain.n, self._c.zero
        hidden = self._steps.hidden_odds(a, self._chain.cut([(n, 1)])).log1p()
        cap = a.of(budget / (1 - budget)).log1p() - hidden
        limit, labels = target + self._weight * cap, dict[int, list[_Label]]()

        def offer(place: int, cost: Any, risk: Any, places: tuple[int, ...]) -> None:
            if (self._distance[place] + cost + self._weight * risk).sign(limit) != 1:
                labels.setdefault(place, []).append((cost, risk, (place, *places)))

        offer(n, zero, zero, ())
        singles = (self._risk(odds) for _, odds, _ in self._each) if labels else ()
        least_risk = list(accumulate(singles, initial=zero))
        for j in range(n, 0, -1):
            front = self._pareto_set(labels.pop(j, []))
            for i in reversed(range(j if front else 0)):
                odds = self._odds(i, j)
                cost, risk = self._chain.segment_cost(a, self._work[j] - self._work[i], odds), self._risk(odds)
                # Single steps are the safest start. What is over the cap with them stays so as this segment grows.
                if not (front := [label for label in front if (least_risk[i] + risk + label[1]).sign(cap) != 1]):
                    break
                for rest in front:
                    offer(i, cost + rest[0], risk + rest[1], rest[2])
        yield from filter(self._steps.meets, (self._cut(places) for _, _, places in labels.get(0, [])))

    def _pareto_set(self, labels: list[_Label]) -> list[_Label]:
        steps, kept = self._steps, list[_Label]()

        def is_no_better(label: _Label, other: _Label) -> bool:
            signs = label[0].sign(other[0]), label[1].sign(other[1])
            if -1 in signs or None not in signs:
                return -1 not in signs
            one, two = Counter(self._cut(label[2])), Counter(self._cut(other[2]))
            safer = steps.chain.judge.sign(lambda a: (steps.leaked_odds(a, one - two), steps.leaked_odds(a, two - one)))
            return safer >= 0 and steps.sign(one, two) >= 0

        for label in sorted(labels, key=lambda label: (label[0].exponent, label[0].high)):
            if not kept or not is_no_better(label, kept[-1]):
                kept.append(label)
        return kept
