"""The distance question in integers, and the words and numbering that engines and proofs share.

A table has a row for each state, and *columns*: the m readers, then the setters in the order of `Interface.setters`.
*Entry* `x * width + k` is the cell of state x in column k. It weighs as much as its state, and is *charged* if that is
not 0.

A lawful record is a union of *cubes*, each with a state for every *label*: a value for each variable. A *position* is a
cube and a label, packed as in `domains`. A *placement*, or *candidate*, gives each state a position of its own. It
*keeps* an entry if the record there does the same as the table, and else *changes* it. Each column is a *budget*, which
pays for its changed entries. The distance is the least weight, over all placements, of the heaviest budget. A search
for a better placement has a *cap*: one less than the best weight so far.

A *condition* is something that a candidate may meet: `e` says that it keeps entry e. Where all variables are bits,
`~e` for a reader's entry says that it changes e, and so reads the other bit. A *core* is a set of conditions that no
candidate meets together.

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

from verify.interfaces.domains import Domains, bits
from verify.interfaces.model import Interface

if TYPE_CHECKING:
    from verify.interfaces.bulk import Bulk

LARGE = 100_000  # entries

Placement: TypeAlias = list[int]
Core: TypeAlias = tuple[int, ...]  # conditions that no candidate meets together


@dataclass(frozen=True)
class Problem:
    """Find a placement whose heaviest budget is lightest.

    `cubes` is the number of cubes that the states must fill, or None if states may be added. If the columns are
    `summed`, one budget pays for all. An entry of a `kept` column weighs the `barrier`, which is more than all others
    together. So the best placement changes none of those, if any placement does not.
    """

    m: int
    reads: Sequence[int]
    setters: Sequence[Sequence[int]]
    weights: Sequence[int]
    cubes: int | None
    values: Domains | None = None  # None for bits
    summed: bool = False
    kept: frozenset[int] = frozenset()

    @classmethod
    def of(cls, interface: Interface, weights: Sequence[int], added_states: bool) -> "Problem":
        cubes = None if added_states else len(weights) // interface._domains.size
        return cls(len(interface.variables), interface.reads, interface.setters, weights, cubes, interface._domains)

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
        return self.m + len(self.setters)

    @cached_property
    def domains(self) -> Domains:
        return self.values or bits(self.m)

    @cached_property
    def budgets(self) -> int:
        """Their number."""
        return 1 if self.summed else self.width

    @cached_property
    def is_plain(self) -> bool:
        """Whether the question is the distance itself."""
        return not self.summed and not self.kept

    @cached_property
    def scale(self) -> int:
        """The weight that stands for mass 1."""
        return sum(self.weights)

    @cached_property
    def barrier(self) -> int:
        return self.scale * self.width + 1

    @cached_property
    def charged(self) -> list[int]:
        """The entries that cost something to change."""
        width, kept = self.width, sorted(self.kept)
        return [x * width + k for x, weight in enumerate(self.weights) for k in (range(width) if weight else kept)]

    @cached_property
    def is_large(self) -> bool:
        """Whether going through all entries is worth compiled code."""
        return self.n * self.width >= LARGE and self.fits_arrays

    @property
    def fits_arrays(self) -> bool:
        """Whether a position fits into 64 bits."""
        return self.domains.bits + self.n.bit_length() < 62

    @cached_property
    def bulk(self) -> "Bulk":
        from verify.interfaces.bulk import Bulk

        return Bulk(self.domains, self.reads, self.setters, self.weights, self.kept)

    def weight(self, entry: int) -> int:
        if self.kept and entry % self.width in self.kept:
            return self.barrier
        return self.weights[entry // self.width]

    def budget(self, entry: int) -> int:
        return entry % self.budgets

    def effect(self, condition: int) -> tuple[int, int, int, int]:
        """(x, y, i, a): the condition gives variable i the value a at y, and x the same position but for that."""
        x, column = divmod(~condition if condition < 0 else condition, self.width)
        domains = self.domains
        if column < self.m:
            return x, x, column, (self.reads[x] & domains.masks[column]) >> domains.shifts[column] ^ (condition < 0)
        column -= self.m
        i, a = domains.writes[column]
        return x, self.setters[column][x], i, a

    def equivalents(self, entry: int) -> tuple[int, ...]:
        """The entry, and any charged one that is kept exactly if it is. The first is their *representative*.

        A reader is equivalent to the idle write of what it reads. A write of a bit is equivalent to its undo.
        """
        x, y, i, a = self.effect(entry)
        domains = self.domains
        first, size = domains.firsts[i], domains.sizes[i]
        if x != y:
            undo = y * self.width + self.m + first + 1 - a
            if size != 2 or self.setters[first + 1 - a][y] != x or not self.weight(undo):
                return (entry,)
            return (entry, undo) if x < y else (undo, entry)
        if not self.weights[x] or a == size or domains.place(self.reads[x], i) != a or self.setters[first + a][x] != x:
            return (entry,)
        return x * self.width + i, x * self.width + self.m + first + a

    def changed(self, placement: Placement) -> list[int]:
        """The entries that the placement does not keep, in rising order."""
        if self.is_large:
            return self.bulk.changed(placement)
        width, domains, entries = self.width, self.domains, []
        for x, (position, label) in enumerate(zip(placement, self.reads, strict=True)):
            if wrong := (position ^ label) & ((1 << domains.bits) - 1):
                entries += [x * width + i for i, mask in enumerate(domains.masks) if wrong & mask]
        for column, (setter, (i, a)) in enumerate(zip(self.setters, domains.writes, strict=True), self.m):
            others, value = ~domains.masks[i], a << domains.shifts[i]
            entries += [
                x * width + column for x, y in enumerate(setter) if placement[y] != placement[x] & others | value
            ]
        return sorted(entries)

    def column_weights(self, entries: Iterable[int]) -> list[int]:
        """The total weight of these entries in each column, or in one if the columns are summed."""
        totals = [0] * self.budgets
        for entry in entries:
            totals[entry % self.budgets] += self.weight(entry)
        return totals


def renumbered(placement: Placement, bits: int) -> Placement:
    """The same candidate, with its cubes numbered from 0 in order of appearance. A label has so many bits."""
    numbers: dict[int, int] = {}
    return [numbers.setdefault(spot >> bits, len(numbers)) << bits | spot % (1 << bits) for spot in placement]
