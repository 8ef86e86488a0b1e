"""Closing a partial table under the hypothesis that its starts are locally exact.

Round a state that is locally exact to depth d lies a *ball* of a cube: one state for each label that up to d writes
predict. We walk through each start's ball. An open entry gets the ball's state of its label, or a new state. Where two
states stand for one label they are merged, and then so are the ends of each write that both have. That is congruence
closure, with union-find. It merges only what every table with this hypothesis must, and fails only if there is none.
One pass is enough, as no later merge can undo an equation.

Here one state reads 0, and all its writes are open. Depth 2 forces the second state, and the way back:

>>> from verify.interfaces.domains import bits
>>> closed = glued(bits(1), reads=[0], setters=[[None], [None]], starts=[0], depth=2)
>>> closed.reads, closed.setters
((0, 1), ((0, 0), (1, 1)))
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from verify.errors import InputError
from verify.interfaces.domains import Domains
from verify.interfaces.model import MAX_ENTRIES

MAX_STEPS = 10_000_000  # writes to follow, in all balls together


class Glued(NamedTuple):
    """A closed table. The given states come first, in their order, and then the added ones."""

    reads: tuple[int | None, ...]  # None where it was open and no ball holds the state
    setters: tuple[tuple[int, ...], ...]
    images: tuple[int, ...]  # what each given state has become
    origins: tuple[int, ...]  # for each added state, the given start whose ball holds it
    left_open: int  # the writes that nothing forces, which now stay where they are


class Contradiction(InputError):
    """From `start`, the setters numbered in `word` end at a state that would have to read both `labels`."""

    def __init__(self, start: int, word: Sequence[int], labels: tuple[int, int]) -> None:
        super().__init__("no table with these entries is locally exact to that depth")
        self.start, self.word, self.labels = start, tuple(word), labels


def glued(
    domains: Domains,
    reads: Sequence[int | None],
    setters: Sequence[Sequence[int | None]],
    starts: Iterable[int],
    depth: int,
) -> Glued:
    """The most general table that has these entries, and whose starts are locally exact to this depth.

    `reads` and `setters` are as in an `Interface`, with None for what is open. Raises `Contradiction` if there is no
    such table, and `InputError` past the limits. A start whose reading stays open gets no ball.
    """
    waiting = list(dict.fromkeys(starts))
    if (steps := len(waiting) * _ball_size(domains, depth - 1) * len(setters)) > MAX_STEPS:
        raise InputError(f"gluing these balls would follow {steps:,} writes, past the limit of {MAX_STEPS:,}")
    closure = _Closure(domains, reads, setters)
    while ready := [x for x in waiting if closure.labels[closure.find(x)] is not None]:
        for x in ready:
            closure.add_ball(x, depth)
        waiting = sorted(set(waiting).difference(ready))
    return closure.table(len(reads))


def _ball_size(domains: Domains, radius: int) -> int:
    at_distance = [1]
    for size in domains.sizes:
        at_distance = [
            same + (size - 1) * less for same, less in zip([*at_distance, 0], [0, *at_distance], strict=True)
        ]
    return sum(at_distance[: radius + 1])


class _Closure:
    """A growing table. Of merged states the first stands for all, and has their entries."""

    def __init__(self, domains: Domains, reads: Sequence[int | None], setters: Sequence[Sequence[int | None]]) -> None:
        self.labels, self.rows = list(reads), [list(row) for row in zip(*setters, strict=True)]
        self.parents, self.origins = list(range(len(reads))), list(range(len(reads)))
        self._writes = [(~domains.masks[i], a << domains.shifts[i]) for i, a in domains.writes]
        self._most = MAX_ENTRIES // (len(domains.sizes) + len(setters))

    def find(self, x: int) -> int:
        parents = self.parents
        while parents[x] != x:
            parents[x] = parents[parents[x]]
            x = parents[x]
        return x

    def add_ball(self, start: int, depth: int) -> None:
        centre = self.labels[self.find(start)] or 0
        ends, words, labels = {centre: start}, {centre: tuple[int, ...]()}, [centre]
        for label in labels:  # grows while it is read: a breadth-first search
            if len(word := words[label]) == depth:
                break
            for column, (others, value) in enumerate(self._writes):
                row, predicted = self.rows[self.find(ends[label])], label & others | value
                if predicted not in ends:
                    end = row[column]
                    ends[predicted] = self._added(start) if end is None else end
                    words[predicted] = (*word, column)
                    labels.append(predicted)
                    self._label(self.find(ends[predicted]), predicted, start, words[predicted])
                if (end := row[column]) is None:
                    row[column] = ends[predicted]
                elif end != ends[predicted]:
                    self._merge(end, ends[predicted], start, (*word, column))

    def _added(self, origin: int) -> int:
        if (x := len(self.rows)) >= self._most:
            raise InputError(f"gluing these balls goes past the limit of {MAX_ENTRIES:,} table entries")
        self.labels.append(None)
        self.rows.append([None] * len(self._writes))
        self.parents.append(x)
        self.origins.append(origin)
        return x

    def _label(self, x: int, label: int, start: int, word: tuple[int, ...]) -> None:
        if (known := self.labels[x]) is not None and known != label:
            raise Contradiction(start, word, (known, label))
        self.labels[x] = label

    def _merge(self, one: int, other: int, start: int, reaching: tuple[int, ...]) -> None:
        pairs = [(one, other, reaching)]
        for first, second, word in pairs:  # grows too, so that a contradiction has a short word
            x, y = sorted((self.find(first), self.find(second)))
            if x == y:
                continue
            if (label := self.labels[y]) is not None:
                self._label(x, label, start, word)
            self.parents[y], row = x, self.rows[x]
            for column, (mine, theirs) in enumerate(zip(row, self.rows[y], strict=True)):
                if mine is None:
                    row[column] = theirs
                elif theirs is not None and theirs != mine:
                    pairs.append((mine, theirs, (*word, column)))

    def table(self, given: int) -> Glued:
        kept = [x for x, parent in enumerate(self.parents) if x == parent]
        numbers = {x: number for number, x in enumerate(kept)}
        images = [numbers[self.find(x)] for x in range(len(self.rows))]
        rows = [[images[x if y is None else y] for y in self.rows[x]] for x in kept]
        return Glued(
            tuple(self.labels[x] for x in kept),
            tuple(zip(*rows, strict=True)),
            tuple(images[:given]),
            tuple(self.origins[x] for x in kept if x >= given),
            sum(self.rows[x].count(None) for x in kept),
        )
