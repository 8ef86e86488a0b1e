"""A multiple-choice knapsack in several dimensions, by dynamic programming: one vector from each set, under a cap.

The sets are taken in turn, and only the distinct partial sums that still fit are kept. Two things prune early. Each
set's least value in each dimension is reserved from the start. And one more dimension holds the Lagrangian sum of the
others.

Two parts that can each put their fault into either of two columns fit under a cap of 1, and three do not:

>>> either = [(1, 0), (0, 1)]
>>> [bool(list(Knapsack([1, 1], [either] * parts, cap=1).layers())[-1]) for parts in (2, 3)]
[True, False]
"""

from bisect import bisect_right
from collections.abc import Iterator, Sequence

from verify.interfaces.engines.bounding.tree import Stuck

Vector = Sequence[int]

_MOST_SUMS, _BITS_OF_ONE = 10_000_000, 512  # the checker tries no more, and counts a longer sum as several


def lagrangian(multipliers: Vector, vector: Vector) -> int:
    return sum(multiplier * value for multiplier, value in zip(multipliers, vector, strict=True))


class Knapsack:
    """A partial sum is kept as its *slack* in each dimension, all in the fields of one integer.

    Each field has a guard bit above it. It is set before a subtraction, and is lost if the field goes below zero.
    Raises Stuck if there are more sums than the checker would try.
    """

    def __init__(self, multipliers: Vector, sets: Sequence[Sequence[Vector]], cap: int) -> None:
        def extended(vector: Vector) -> list[int]:
            values = [min(value, cap + 1) for value in vector]
            return [*values, lagrangian(multipliers, values)]

        slack, choices = extended([cap] * len(multipliers)), [list(map(extended, vectors)) for vectors in sets]
        self._field = 1 + max(map(max, [slack, *(vector for vectors in choices for vector in vectors)])).bit_length()
        self._dimensions, self._sets, self._multipliers = len(slack), sets, multipliers
        self._excesses: list[list[int]] = []  # of each vector over the least of its set
        for vectors in choices:
            least = [min(column) for column in zip(*vectors, strict=True)]
            slack = [room - value for room, value in zip(slack, least, strict=True)]
            self._excesses.append([self._pack(vector) - self._pack(least) for vector in vectors])
        self._layers = [set() if min(slack) < 0 else {self._pack(slack)}]
        self._sums_left = _MOST_SUMS // (1 + self._dimensions * self._field // _BITS_OF_ONE)
        if sum(map(len, sets)) > self._sums_left:
            raise Stuck

    def _pack(self, values: Vector) -> int:
        packed = 0
        for value in reversed(values):
            packed = packed << self._field | value
        return packed

    def layers(self) -> Iterator[set[int]]:
        """The slacks that are possible before each set, and after the last."""
        guards = self._pack([1 << self._field - 1] * self._dimensions)
        yield self._layers[0]
        for excesses in map(sorted, self._excesses):
            fitting = {slack: bisect_right(excesses, slack) for slack in self._layers[-1]}  # by the top field
            self._sums_left -= sum(fitting.values())
            if self._sums_left < 0:
                raise Stuck
            tried = ((slack | guards) - excess for slack, count in fitting.items() for excess in excesses[:count])
            self._layers.append({guarded ^ guards for guarded in tried if guarded & guards == guards})
            yield self._layers[-1]

    def best(self) -> list[Vector] | None:
        """After all layers: the choice that leaves most room in its fullest dimension, or None if no choice fits."""
        mask = (1 << self._field) - 1

        def least_room(slack: int) -> tuple[int, int]:
            return min(slack >> k * self._field & mask for k in range(self._dimensions - 1)), slack

        if not self._layers[-1]:
            return None
        slack, chosen = max(self._layers[-1], key=least_room), []
        for k in reversed(range(len(self._sets))):
            options = [o for o in zip(self._sets[k], self._excesses[k], strict=True) if slack + o[1] in self._layers[k]]
            vector, excess = min(options, key=lambda option: lagrangian(self._multipliers, option[0]))
            slack += excess
            chosen.append(vector)
        return chosen[::-1]
