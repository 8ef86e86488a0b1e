"""One round of Algorithm 1 and its bridge check, with calls and depth counted as in Definition 1."""

from collections.abc import Iterable
from fractions import Fraction
from functools import cache

from verify import Interface

from .tables import ZERO, Measure, undo, written


def target_word(m: int, target: int) -> tuple[int, ...]:
    return tuple(2 * i + (target >> i & 1) for i in range(m))


class Round:
    def __init__(self, table: Interface, x: int, target: int, cap: int | None = None) -> None:
        self._table, self._x, self._target, self._m = table, x, target, len(table.variables)
        self._cap, self._word = self._m + 1 if cap is None else cap, target_word(self._m, target)
        self._depths, self._edges, self._path = {x: 0}, dict[int, set[int]](), [x]
        self.calls = self.depth = 0
        self.first_pier: int | None = None

    def _call(self, x: int, write: int) -> int:
        y = self._table.setters[write][x]
        self.calls, self.depth = self.calls + 1, max(self.depth, self._depths[x] + 1)
        self._edges.setdefault(x, set()).add(y)
        shortened = [(y, self._depths[x] + 1)]
        for z, depth in shortened:
            if depth < self._depths.get(z, depth + 1):
                self._depths[z] = depth
                shortened += [(after, depth + 1) for after in self._edges.get(z, ())]
        return y

    def _step(self, x: int, write: int, joins: int | None = None) -> int | None:
        label, y = self._table.reads[x], self._call(x, write)
        if self._table.reads[y] != written(label, write) or joins not in (None, y):
            return None
        return y if (y if write == undo(label, write) else self._call(y, undo(label, write))) == x else None

    @property
    def is_skipped(self) -> bool:
        return self._cap <= self._m and (self._table.reads[self._x] ^ self._target).bit_count() > self._cap - 2

    def passes_checks(self) -> bool:
        """The path check and the flip checks."""
        x, label = self._x, self._table.reads[self._x]
        for write in self._word:
            if (after := self._step(self._path[-1], write)) is None:
                return False
            self._path.append(after)
        for i in range(self._m):
            same = undo(label, 2 * i)
            if self._call(x, same) != x or self._table.reads[y := self._call(x, same ^ 1)] != label ^ 1 << i:
                return False
            for s, write in enumerate(self._word[: i + 1]):
                if (after := self._step(y, write, self._path[i + 1] if s == i else None)) is None:
                    return False
                y = after
        return True

    def passes_bridge(self, u: int, compared: bool = True) -> bool:
        """After the other checks. `first_pier` stays None if the depth cap ends the round."""
        label = self._table.reads[self._x]
        mixed = [self._target & (1 << j) - 1 | u >> j << j for j in range(self._m + 1)]
        if any((expected ^ label).bit_count() > self._cap - 1 for expected in mixed):
            return True
        piers = []
        for expected in mixed[:-1]:
            w = self._x
            for write in target_word(self._m, expected):
                w = w if write == undo(label, write) else self._call(w, write)
            if self._table.reads[w] != expected:
                return False
            piers.append(w)
        piers.append(self._path[-1])
        self.first_pier = piers[0]
        return not compared or all(self._call(piers[j], write) == piers[j + 1] for j, write in enumerate(self._word))


@cache
def _rejects(table: Interface, x: int, targets: tuple[int, ...], cap: int, bridged: bool) -> Fraction:
    labels, count = 1 << len(table.variables), 0
    for target in targets:
        if (one := Round(table, x, target, cap)).is_skipped:
            continue
        if not one.passes_checks():
            count += labels
        elif bridged:
            count += sum(not one.passes_bridge(u) for u in range(labels))
    return Fraction(count, labels * len(targets))


def rejection(table: Interface, measure: Measure, targets: Iterable[int], cap: int, bridged: bool) -> Fraction:
    """The exact chance that a round rejects, with a target that is uniform on those given."""
    chosen = tuple(targets)
    return sum((p * _rejects(table, x, chosen, cap, bridged) for x, p in enumerate(measure) if p), ZERO)
