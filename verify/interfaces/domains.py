"""How many values each variable has, and how labels and positions are packed into integers.

Inside the program a value is its *place* in its variable's list, from 0. A *label* has a field of bits for each
variable, the first variable lowest. So with two values each, bit i of a label is what variable i reads. A *position*
has the number of a cube above the label.

>>> domains = Domains((3, 2))
>>> label = domains.label([2, 1])
>>> bin(label), domains.places(domains.written(label, 0, 1)), domains.size
('0b110', (1, 1), 6)
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import accumulate, product
from math import prod
from operator import lshift


@dataclass(frozen=True)
class Domains:
    """Variable i has `sizes[i]` values. If it is `unlisted`, all else that it reads has the place `sizes[i]`."""

    sizes: tuple[int, ...]
    unlisted: frozenset[int] = frozenset()

    @cached_property
    def shifts(self) -> tuple[int, ...]:
        """Where each field begins, and last where the cube's number does."""
        widths = ((size - (i not in self.unlisted)).bit_length() for i, size in enumerate(self.sizes))
        return tuple(accumulate(widths, initial=0))

    @cached_property
    def masks(self) -> tuple[int, ...]:
        return tuple((1 << high) - (1 << low) for low, high in zip(self.shifts, self.shifts[1:], strict=False))

    @cached_property
    def bits(self) -> int:
        """Of a label."""
        return self.shifts[-1]

    @cached_property
    def are_bits(self) -> bool:
        return self.bits == len(self.sizes)

    @cached_property
    def size(self) -> int:
        """The number of states in a cube."""
        return prod(self.sizes)

    @cached_property
    def writes(self) -> tuple[tuple[int, int], ...]:
        """The variable and the value of each setter, in their order."""
        return tuple((i, a) for i, size in enumerate(self.sizes) for a in range(size))

    @cached_property
    def firsts(self) -> tuple[int, ...]:
        """Setter `firsts[i] + a` writes a to variable i."""
        return tuple(accumulate(self.sizes, initial=0))

    def place(self, label: int, i: int) -> int:
        return (label & self.masks[i]) >> self.shifts[i]

    def places(self, label: int) -> tuple[int, ...]:
        return tuple([(label & mask) >> shift for mask, shift in zip(self.masks, self.shifts, strict=False)])

    def label(self, places: Iterable[int]) -> int:
        return sum(map(lshift, places, self.shifts))

    def written(self, label: int, i: int, a: int) -> int:
        """The label, or position, with variable i set to a."""
        return label & ~self.masks[i] | a << self.shifts[i]

    def listed(self, label: int) -> int:
        """The label with a variable's first value in place of any unlisted reading."""
        for i in self.unlisted:
            if self.place(label, i) == self.sizes[i]:
                label = self.written(label, i, 0)
        return label

    def labels(self) -> Iterator[int]:
        """Those of a cube, in rising order."""
        return (self.label(places[::-1]) for places in product(*map(range, self.sizes[::-1])))


@cache
def bits(m: int) -> Domains:
    """Of m variables with two values each."""
    return Domains((2,) * m)
