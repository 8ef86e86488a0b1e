"""The distance question in integers, and the words and numbering that engines and proofs share.

A table has a row for each state and 3m *columns*: the m readers, then the setters in the order of `Interface.setters`.
*Entry* `x * 3m + k` is the cell of state x in column k. It weighs as much as its state, and is *charged* if that is not
0.

A lawful record is a union of *cubes*, each with a state for every *label* of m bits. A *position* is
`cube << m | label`. A *placement*, or *candidate*, gives each state a position of its own. It *keeps* an entry if the
record there does the same as the table, and else *changes* it. The distance is the least weight, over all placements,
of the heaviest column of changed entries. A search for a better placement has a *cap*: one less than the best weight so
far.

A *condition* is something that a candidate may meet: `e` says that it keeps entry e, and `~e`, for a reader's entry
alone, that it changes e and so reads the other bit. A *core* is a set of conditions that no candidate meets together.

The engines' examples use a switch that cannot be turned on. State 0 reads 0 and state 1 reads 1, and writing 1 at state
0 (entry 2) wrongly stays there. The obvious placement changes that entry alone:

>>> switch = Problem(m=1, reads=[0, 1], setters=[[0, 0], [0, 1]], weights=[1, 1], cubes=None)
>>> switch.changed([0, 1]), switch.column_weights([2])
([2], [0, 0, 1])
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, TypeAlias

from verify.interfaces.model import Interface

if TYPE_CHECKING:
    from verify.interfaces.bulk import Bulk

LARGE = 100_000  # entries

Placement: TypeAlias = list[int]
Core: TypeAlias = tuple[int, ...]  # conditions that no candidate meets together


@dataclass(frozen=True)
class Problem:
    """Find a placement whose heaviest column of changed entries is lightest.

    `cubes` is the number of cubes that the states must fill, or None if states may be added.
    """

    m: int
    reads: Sequence[int]
    setters: Sequence[Sequence[int]]
    weights: Sequence[int]
    cubes: int | None

    @classmethod
    def of(cls, interface: Interface, weights: Sequence[int], added_states: bool) -> "Problem":
        m = len(interface.variables)
        return cls(m, interface.reads, interface.setters, weights, None if added_states else len(weights) >> m)

    def with_added_states(self) -> "Problem":
        relaxed = replace(self, cubes=None)
        vars(relaxed).update(vars(self), cubes=None)  # nothing that is cached depends on the cubes
        return relaxed

    @cached_property
    def n(self) -> int:
        return len(self.reads)

    @cached_property
    def width(self) -> int:
        """The number of columns."""
        return 3 * self.m

    @cached_property
    def scale(self) -> int:
        """The weight that stands for mass 1."""
        return sum(self.weights)

    @cached_property
    def charged(self) -> list[int]:
        """The entries that cost something to change."""
        width = self.width
        return [e for x, weight in enumerate(self.weights) if weight for e in range(x * width, (x + 1) * width)]

    @cached_property
    def is_large(self) -> bool:
        """Whether going through all entries is worth compiled code."""
        return self.n * self.width >= LARGE and self.fits_arrays

    @property
    def fits_arrays(self) -> bool:
        """Whether a position fits into 64 bits."""
        return self.m + self.n.bit_length() < 62

    @cached_property
    def bulk(self) -> "Bulk":
        from verify.interfaces.bulk import Bulk

        return Bulk(self.m, self.reads, self.setters, self.weights)

    def weight(self, entry: int) -> int:
        return self.weights[entry // self.width]

    def effect(self, condition: int) -> tuple[int, int, int, int]:
        """(x, y, i, a): the condition makes bit i of y equal a and, if x != y, makes x its neighbour along i."""
        x, column = divmod(~condition if condition < 0 else condition, self.width)
        if column < self.m:
            return x, x, column, (self.reads[x] >> column & 1) ^ (condition < 0)
        column -= self.m
        return x, self.setters[column][x], column >> 1, column & 1

    def equivalents(self, entry: int) -> tuple[int, ...]:
        """The entry, and any charged one that is kept exactly if it is. The first is their *representative*.

        A write is equivalent to the write that undoes it, and a reader to the idle write of what it reads.
        """
        x, y, i, a = self.effect(entry)
        if x != y:
            if self.setters[2 * i + 1 - a][y] != x or not self.weights[y]:
                return (entry,)
            undo = y * self.width + self.m + 2 * i + 1 - a
            return (entry, undo) if x < y else (undo, entry)
        if not self.weights[x] or self.reads[x] >> i & 1 != a or self.setters[2 * i + a][x] != x:
            return (entry,)
        return x * self.width + i, x * self.width + self.m + 2 * i + a

    def changed(self, placement: Placement) -> list[int]:
        """The entries that the placement does not keep, in rising order."""
        if self.is_large:
            return self.bulk.changed(placement)
        width, entries = self.width, []
        for x, (position, label) in enumerate(zip(placement, self.reads, strict=True)):
            if wrong := (position ^ label) & ((1 << self.m) - 1):
                entries += [x * width + i for i in range(self.m) if wrong >> i & 1]
        for column, setter in enumerate(self.setters):
            bit = 1 << (column >> 1)
            value = bit * (column & 1)
            entries += [
                x * width + self.m + column for x, y in enumerate(setter) if placement[y] != placement[x] & ~bit | value
            ]
        return sorted(entries)

    def column_weights(self, entries: Iterable[int]) -> list[int]:
        """The total weight of these entries in each column."""
        totals = [0] * self.width
        for entry in entries:
            totals[entry % self.width] += self.weight(entry)
        return totals


def renumbered(placement: Placement, m: int) -> Placement:
    """The same candidate, with its cubes numbered from 0 in order of appearance."""
    numbers: dict[int, int] = {}
    return [numbers.setdefault(position >> m, len(numbers)) << m | position % (1 << m) for position in placement]
