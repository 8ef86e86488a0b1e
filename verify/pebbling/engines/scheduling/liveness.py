"""What an order of computes settles by itself: when each value is live, and lower bounds on the transfers.

Between two of its uses a value is live but idle. At each step, the idle values and the step's own may overfill the
context, and the excess must be out in memory. What is out has been stored once, and is loaded again before its next
use. Pretend that values can be split at will. The least to load, or to store, is then the cheapest way to cover each
step's excess by intervals of idleness, and a greedy rule finds that.

Below, source 0 is read by the first compute and by the last. In between, computing 3 takes both slots:

>>> from verify.pebbling.rules import Rules
>>> game = Game([[], [0], [], [2], [0]], Rules(context=2, inputs="stream"))
>>> liveness = Liveness(game, order=[1, 3, 4])
>>> liveness.spills[0], liveness.reloads[0], liveness.least_transfers
(1, 1, 2)
"""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from heapq import heappop, heappush
from itertools import accumulate, pairwise

from verify.pebbling.game import Game

Interval = tuple[
    int, int, int
]  # the first and the last step during which a value could be out of context, and its size


def with_free_sources(game: Game, order: Sequence[int]) -> list[int]:
    """The computes of a user's order. A source that it leaves out is best made just before its first use."""
    given, named = set(game.given), set(order)
    computes = []
    for v in order:
        for u in game.parents[v]:
            if u not in named and u not in given:
                named.add(u)
                computes.append(u)
        computes += [] if v in given else [v]
    return computes + sorted(game.sinks - named - given)


def room_by_step(game: Game, sequence: Sequence[int], kept: Iterable[int] | None = None) -> list[int]:
    """What context and memory hold together at each step, if each value goes after its last use and none has a copy.

    The sequence may repeat nodes. It holds the sources too, unless they start in memory.
    The `kept` values outlast it. By default those are the outputs that belong in memory.
    """
    sizes, sliding, alive = game.sizes, game.rules.sliding, set(game.stored_sinks if kept is None else kept)
    held, rooms = game.size(alive), []
    for v in reversed(sequence):
        if v in alive:
            alive.remove(v)
            held -= sizes[v]
        largest = 0  # of the operands that are read for the last time
        for u in game.parents[v]:
            if u not in alive:
                alive.add(u)
                held += sizes[u]
                if sliding and sizes[u] > largest:
                    largest = sizes[u]
        rooms.append(held + max(0, sizes[v] - largest))
    return rooms[::-1]


def without_waste(game: Game, sequence: Sequence[int], kept: Iterable[int] = ()) -> list[int]:
    """The sequence without the steps whose result nothing reads or keeps. Sinks and streamed sources come just once."""
    sources_given, wanted, steps, first = game.rules.inputs != "free", set(kept), [], dict[int, int]()
    for t, v in enumerate(sequence):
        if not game.children[v] or (sources_given and not game.parents[v]):
            first.setdefault(v, t)
    for t in reversed(range(len(sequence))):
        v = sequence[t]
        if first[v] == t if v in first else v in wanted:
            wanted.discard(v)
            wanted.update(game.parents[v])
            steps.append(v)
    return steps[::-1]


class Liveness:
    """Step t is the compute of `order[t]`. Lists by step have an entry for the end too."""

    def __init__(self, game: Game, order: Sequence[int]) -> None:
        self.game, self.order, end = game, order, len(order)
        self.events: list[list[int]] = [[] for _ in game.parents]  # the steps that make or read each value
        for t, v in enumerate(order):
            for u in (v, *game.parents[v]):
                self.events[u].append(t)
        self.stream = game.streamed_sources
        # A source must have arrived by the step that first reads it or a later source.
        first_reads = [(self.events[v] or [end])[0] for v in self.stream]
        self.deadlines = list(accumulate(first_reads[::-1], min))[::-1]
        # Past the last source that has to wait or is never read, each is best taken just when it is read.
        late = (k + 1 for k, read in enumerate(first_reads) if read == end or read > self.deadlines[k])
        self.may_come_early = max(late, default=0)
        self._find_bounds()

    def sequence(self) -> list[int]:
        """The order with each streamed source as late as it can come."""
        arrivals = [(t, False, k, v) for k, (t, v) in enumerate(zip(self.deadlines, self.stream, strict=True))]
        return [v for *_, v in sorted(arrivals + [(t, True, 0, v) for t, v in enumerate(self.order)])]

    def is_needed(self, v: int, t: int) -> bool:
        """Whether v, as it is before step t, is read or delivered before it is computed again."""
        if (k := bisect_left(self.events[v], t)) < len(self.events[v]):
            return self.order[self.events[v][k]] != v
        return self.game.rules.inputs == "memory" and v in self.game.sinks

    def is_over(self, v: int, t: int) -> bool:
        """Whether even a copy of v in memory is of no use from step t on."""
        return not self.is_needed(v, t) and (self.events[v] or [-1])[-1] < t

    def _find_bounds(self) -> None:
        game, end, sizes = self.game, len(self.order), self.game.sizes
        stored = set(game.stored_sources)
        arrivals = dict(zip(self.stream, self.deadlines, strict=True))
        gaps: tuple[list[Interval], list[Interval]] = (
            [],
            [],
        )  # between uses: of values that need a store, and of the others
        lives: list[Interval] = []
        for v, events in enumerate(self.events):
            times = [arrivals[v] - 1, *events] if v in arrivals else events
            gaps[v in stored].extend((a + 1, b - 1, sizes[v]) for a, b in pairwise(times) if self.order[b] != v)
            if times and v not in stored and v not in game.sinks:
                lives.append((times[0] + 1, times[-1] - 1, sizes[v]))
        unstored, others = (_sizes_by_step(intervals, end) for intervals in gaps)
        lacking = [
            game.need(v) + waiting - game.rules.context for v, waiting in zip(self.order, unstored, strict=False)
        ]
        # From each step on, the least size that is loaded again, and the least that has a copy in memory to be out.
        self.reloads = _covers([*gaps[0], *gaps[1]], [a + b for a, b in zip(lacking, others, strict=False)])
        self.spills = _covers(lives, lacking)
        self.first_loads = _sizes_by_step(((0, self.events[v][0], sizes[v]) for v in stored if self.events[v]), end)

    @property
    def least_transfers(self) -> int:
        return self.game.compulsory[1] + self.reloads[0] + self.spills[0]


def _sizes_by_step(intervals: Iterable[Interval], end: int) -> list[int]:
    changes = [0] * (end + 2)
    for first, last, size in intervals:
        changes[first] += size
        changes[last + 1] -= size
    return list(accumulate(changes))


def _covers(intervals: list[Interval], demands: list[int]) -> list[int]:
    """For each step, the least total of parts of intervals that meets the demands from there on.

    Going backwards, a demand that is still open is best met from the intervals that reach furthest back.
    """
    intervals, totals = sorted(intervals, key=lambda interval: interval[1]), [0]
    unused: list[tuple[int, int]] = []
    active, ending = 0, [0] * len(demands)
    for t in reversed(range(len(demands))):
        while intervals and intervals[-1][1] >= t:
            first, _, size = intervals.pop()
            heappush(unused, (first, size))
        totals.append(totals[-1])
        while active < demands[t]:
            first, size = heappop(unused)
            part = min(size, demands[t] - active)
            if part < size:
                heappush(unused, (first, size - part))
            active, ending[first], totals[-1] = active + part, ending[first] + part, totals[-1] + part
        active -= ending[t]
    return totals[::-1]
