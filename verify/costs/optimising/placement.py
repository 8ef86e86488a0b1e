"""The cheapest cut of a chain whose steps differ, as a shortest path.

The nodes are the places 0 to n between the steps. An edge from i to j is a segment, and its length is the segment's
cost. The cheapest cut is the shortest path from 0 to n, and a dynamic programme finds it end by end. To plan within a
failure budget, `constrained` adds a price on each segment's risk to its length.

There are n²/2 edges, and two ideas avoid most of them.

Short segments obey the Monge (quadrangle) inequality: once a later start is better than an earlier one, it stays better
for all later ends. So the starts that can still win form a queue, and a bisection finds where each overtakes the last.

That holds for all segments unless the check may accept an error. Then a segment that is nearly always wrong is no
harder to pass when it grows, and an early start can win again. Those early starts are searched by branch and bound,
in blocks whose sizes are powers of two.

Lengths are intervals. Where two overlap, the paths are compared exactly, and in a tie the earlier start wins.

The risky fourth step gets a short segment here:

>>> from verify.costs.chain import Chain
>>> chain = Chain.of(None, ["1%", "1%", "1%", "40%", "1%"], segment_check_cost=1)
>>> Graph(KeptSteps(chain, 0, 0)).shortest_paths().ends
[0, 3, 5]
"""

from collections import Counter, deque
from collections.abc import Callable
from fractions import Fraction
from functools import reduce
from itertools import accumulate
from operator import mul
from typing import Any

from flint import arb, ctx

from verify.costs import laws
from verify.costs.chain import Content
from verify.costs.numerics.quantities import first, number
from verify.costs.steps import KeptSteps

MAX_BLOCKS = 3_000_000  # of early starts, in one search


class Graph:
    """The edges, in intervals of `bits` bits. `edge` needs flint's precision to be that."""

    def __init__(self, steps: KeptSteps) -> None:
        chain = steps.chain
        self.steps, self.n, self.bits = steps, chain.steps, 128 + 2 * chain.input_bits
        rates, borders = chain.runs
        with ctx.workprec(self.bits):
            kept = [
                steps.step(rate, self.bits) for run, rate in enumerate(rates) for _ in range(*borders[run : run + 2])
            ]
            self.work = list(accumulate((step.cost for step in kept), initial=arb(0)))
            self.clean = list(accumulate((step.clean for step in kept), mul, initial=arb(1)))
            self._steepest = reduce(arb.max, ((1 / step.clean - 1) / step.cost for step in kept)).upper()
            self._known = dict(steps.symbols(self.bits))

    def cost(self, work: Any, clean: Any) -> Any:
        """Of a segment whose steps cost `work`, and have no visible error with chance `clean`."""
        self._known["W"], self._known["L"] = work, clean
        return laws.SEGMENT_COST.evaluate(self._known, self.bits)

    def risk(self, clean: Any) -> Any:
        """Minus the logarithm of the chance that such a segment has no visible error once it is accepted."""
        self._known["L"] = clean
        return laws.SEGMENT_ODDS.evaluate(self._known, self.bits).log1p()

    def edge(self, start: int, end: int, price: Any = None) -> Any:
        clean = self.clean[end] / self.clean[start]
        cost = self.cost(self.work[end] - self.work[start], clean)
        return cost if price is None else cost + price * self.risk(clean)

    def earliest_short(self, price: Fraction) -> list[int]:
        """For each end, the first start from which all segments up to that end obey the Monge inequality.

        Write a segment's length as a function of its work W and of x = -log L. Growing it at both ends must add no
        less than the sum of growing it at each. By the second derivatives that is so if, with s = b L / (f_a + b L)
        and b = 1 - f_r - f_a, we have (W + overhead)(1 - 2 s) <= price f_a + 2 g / x for each step's own g and x.
        """
        known, earliest = self._known, [0] * (self.n + 1)
        if not self.steps.chain.segment_false_accept:
            return earliest
        accept, overhead = known["f_a"], known["c_s"] + known["lam"] + known["r"]
        room, start = number(price, self.bits) * accept + 2 / self._steepest, 0

        def is_short(start: int, end: int) -> bool:
            earned = (1 - known["f_r"] - accept) * self.clean[end] / self.clean[start]
            return bool((self.work[end] - self.work[start] + overhead) * (accept - earned) < room * (accept + earned))

        for end in range(1, self.n + 1):
            while start < end - 1 and not is_short(start, end):
                start += 1
            earliest[end] = start
        return earliest

    def shortest_paths(self, price: Fraction = Fraction(0)) -> "Paths":
        with ctx.workprec(self.bits):
            return Paths(self, price)


class Paths:
    """The shortest path to each node: its `distance`, and in `starts` where its last segment starts.

    `is_complete` is False if the search among early starts was cut short, so that a shorter path may exist.
    """

    def __init__(self, graph: Graph, price: Fraction) -> None:
        self.price, self.distance, self.starts, self.blocks_tried = price, [arb(0)], [0], 0
        self._graph, self._price = graph, number(price, graph.bits) if price else None
        self._earliest = graph.earliest_short(price)
        self._blocks: dict[tuple[int, int], tuple[Any, Any]] = {}
        self._differences: dict[tuple[int, int], dict[Content, int]] = {}
        queue = deque([(0, 1)])  # each start that may yet be the best, and the first end for which it is
        for end in range(1, graph.n + 1):
            while len(queue) > 1 and queue[1][1] <= end:
                queue.popleft()
            self._settle(end, queue[0][0])
            if end < graph.n:
                self._enqueue(end, queue)

    @property
    def is_complete(self) -> bool:
        return self.blocks_tried < MAX_BLOCKS

    @property
    def ends(self) -> list[int]:
        """The nodes of the shortest path from 0 to n."""
        ends = [self._graph.n]
        while ends[-1]:
            ends.append(self.starts[ends[-1]])
        return ends[::-1]

    def _through(self, start: int, end: int) -> Any:
        return self.distance[start] + self._graph.edge(start, end, self._price)

    def _enqueue(self, new: int, queue: deque[tuple[int, int]]) -> None:
        def beats(old: int) -> Callable[[int], bool]:
            return lambda end: old < self._earliest[end] or self._is_shorter(new, old, end)

        n = self._graph.n
        since = n + 1  # from this end on, the new start is known to beat the last in the queue
        while queue and beats(queue[-1][0])(max(queue[-1][1], new + 1)):
            since = max(queue.pop()[1], new + 1)
        if not queue:
            since = new + 1
        elif (overtakes := beats(queue[-1][0]))(since - 1):
            since = first(overtakes, max(queue[-1][1], new + 1) + 1, since - 2) or since - 1
        if since <= n:
            queue.append((new, since))

    def _is_shorter(self, late: int, early: int, end: int) -> bool:
        """Whether the later of two starts gives a strictly shorter path to `end`."""
        one, other = self._through(late, end), self._through(early, end)
        if one < other or one > other:
            return bool(one < other)
        content, more = self._graph.steps.chain.content, Counter(self._difference(late, early))
        more[content(late, end)] += 1
        more[content(early, end)] -= 1
        return self._graph.steps.compare(+more, -more, self.price) < 0

    def _difference(self, late: int, early: int) -> dict[Content, int]:
        """The segments on the path to `late`, less those on the path to `early`."""
        content, more, one, other = self._graph.steps.chain.content, Counter[Content](), late, early
        while one != other and (one, other) not in self._differences and (other, one) not in self._differences:
            if one > other:
                more[content(self.starts[one], one)] += 1
                one = self.starts[one]
            else:
                more[content(self.starts[other], other)] -= 1
                other = self.starts[other]
        more.update(self._differences.get((one, other), {}))
        more.subtract(self._differences.get((other, one), {}))
        self._differences[late, early] = {segment: count for segment, count in more.items() if count}
        return self._differences[late, early]

    def _settle(self, end: int, best: int) -> None:
        """Record the best start for `end`, given the best of those whose segments are short."""
        count, blocks = self._earliest[end], []
        while count:  # the early starts, in blocks whose sizes are the binary digits of their number
            size = count & -count
            blocks.append((count := count - size, size))
        if self.starts[-1] < self._earliest[end] and not self._is_shorter(best, self.starts[-1], end):
            best = self.starts[-1]  # a good guess, which rules out more blocks
        shortest = self._through(best, end)
        while blocks and self.is_complete:
            self.blocks_tried += 1
            start, size = blocks.pop()
            if self._bound(start, size, end) > shortest:
                continue
            if size > 1:
                blocks += [(start + size // 2, size // 2), (start, size // 2)]
            elif start != best and self._is_shorter(max(start, best), min(start, best), end) == (start > best):
                best, shortest = start, self._through(start, end)
        self.starts.append(best)
        self.distance.append(shortest)

    def _bound(self, start: int, size: int, end: int) -> Any:
        """A lower bound on the paths to `end` whose last segment starts in a block.

        The distances in the block lie above a line in the work, and each segment is at most as clean as the shortest.
        With both put in, the length is linear in the work, so it is least at one side of the block.
        """
        if size == 1:
            return self._through(start, end)
        graph, last = self._graph, start + size - 1
        work = graph.work
        if (start, size) not in self._blocks:
            slope = ((self.distance[last] - self.distance[start]) / (work[last] - work[start])).mid()
            offset = reduce(arb.min, (self.distance[i] - slope * work[i] for i in range(start, last + 1)))
            self._blocks[start, size] = offset + slope * work[start], offset + slope * work[last]
        clean, (left, right) = graph.clean[end] / graph.clean[last], self._blocks[start, size]
        bound = (left + graph.cost(work[end] - work[start], clean)).min(
            right + graph.cost(work[end] - work[last], clean)
        )
        return bound if self._price is None else bound + self._price * graph.risk(clean)
