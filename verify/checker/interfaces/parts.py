"""Lower bounds from parts of the table, each taken alone.

A *candidate* is a lawful record that the table could be changed into. The question is whether some candidate keeps the
changed weight of every column within the cap. A *part* is a set of states, and no two parts share one. A candidate's
*resource vector* on a part lists the weight that it changes there, column by column. The vectors of the parts add up to
no more than its totals.

For each part, the proof lists some vectors ("loads"). A tree as in `tree` shows that each candidate within the cap
*reaches* one of them: its own vector is no smaller in any column. The checker then tries each way to take one listed
vector from each part. If every sum exceeds the cap in some column, no candidate is within it. For example, let three
parts each list (2, 0) and (0, 2), with a cap of 3. The sums are (6, 0), (4, 2), (2, 4) and (0, 6), and none fits.

The lists need not hold very dear vectors. Each column has a Lagrange multiplier ("prices"), and a vector's *cost* is
its sum weighted by those. What a tree shows is this: a candidate either costs more than the part's "limit" there, or
reaches a listed vector. Either way its *least cost* is known, as the smaller of limit + 1 and the cheapest listed cost.
Within the cap, the costs of all parts total at most cap times the sum of the multipliers. So one part can cost at most
that, less the least costs of the others, and the checker confirms that its limit is that high. In the example, with
multipliers of 1, the total is 6 and each part costs at least 2, so a limit of 6 - 2 - 2 = 2 is enough.
"""

from bisect import bisect
from collections.abc import Iterator, Sequence
from operator import mul
from typing import Any

from ..reading import field, integers, require
from .cuts import Question
from .tree import open_cases

MAX_SUMS = 10_000_000  # a sum of long integers counts as several: one more for each `_SUM_BITS`
_SUM_BITS = 512
_MAX_MULTIPLIER = 1 << 64

Vector = Sequence[int]


def refute_by_parts(question: Question, proof: dict[str, Any]) -> None:
    multipliers = integers(proof.get("prices"), 0, _MAX_MULTIPLIER, "the list of prices")
    require(len(multipliers) == question.width, "a column has no multiplier")
    parts = field(proof, "parts", list)
    states = [x for part in parts for x in integers(field(part, "states", list), 0, question.table.n, "a part")]
    require(len(set(states)) == len(states), "two parts share a state")
    lists, limits = [_listed(question, multipliers, part) for part in parts], [part["limit"] for part in parts]
    least_costs = [least_cost(multipliers, listed, limit) for listed, limit in zip(lists, limits, strict=True)]
    spare = question.cap * sum(multipliers) - sum(least_costs)
    require(all(least + spare <= limit for least, limit in zip(least_costs, limits, strict=True)), "a limit is too low")
    # A part with no vectors costs limit + 1. Then `spare` is negative, by the line above, which is refutation enough.
    if all(lists):
        require(not all(Sums(multipliers, lists, question.cap).rooms()), "some vectors of the parts fit under the cap")


def least_cost(multipliers: Vector, listed: Sequence[Vector], limit: int) -> int:
    """The least cost that a part's vector can have."""
    return min([limit + 1, *(sum(map(mul, multipliers, vector)) for vector in listed)])


def _listed(question: Question, multipliers: list[int], part: dict[str, Any]) -> list[list[int]]:
    """The part's list of vectors, once its tree is replayed."""
    width, weights = question.width, {x: question.weights[x] for x in part["states"]}
    listed = [integers(vector, 0, None, "a vector") for vector in field(part, "loads", list)]
    require(all(len(vector) == width for vector in listed), "a vector does not weigh each column")

    def charge(entry: int) -> tuple[int, int]:
        """The one budget of this tree, number 0, and what changing the entry takes from it."""
        return 0, multipliers[entry % width] * weights.get(entry // width, 0)

    # The cases that the tree does not close by their cost.
    for index, changed in open_cases(question, part, [field(part, "limit", int)], charge):
        short = list(listed[integers([index], 0, len(listed), "'reaches'")[0]])
        for entry in changed:
            short[entry % width] -= weights.get(entry // width, 0)
        require(max(short) <= 0, "a case does not reach its vector")
    return listed


class Sums:
    """The sums of one vector from each list that stay within the cap, in each column and so in their cost.

    A *room* is what a sum leaves for the later parts beyond their least. It is one integer, with a field for each
    column and one for the cost. A subtraction that overdraws a field clears the guard bit that is set above it.
    """

    def __init__(self, multipliers: Vector, lists: Sequence[Sequence[Vector]], cap: int) -> None:
        # Any excess over the cap is as bad as an excess of 1, which keeps the fields short.
        clipped = [[[min(value, cap + 1) for value in vector] for vector in listed] for listed in lists]
        costed = [[[*vector, sum(map(mul, multipliers, vector))] for vector in listed] for listed in clipped]
        leasts = [list(map(min, zip(*listed, strict=True))) for listed in costed]
        caps = [cap] * len(multipliers) + [cap * sum(multipliers)]
        room = [most - sum(least[k] for least in leasts) for k, most in enumerate(caps)]
        bits = max([*caps, *(value for listed in costed for vector in listed for value in vector)]).bit_length()

        self._shifts = range(0, len(caps) * (bits + 1), bits + 1)
        self._allowed = MAX_SUMS // (1 + self._shifts.stop // _SUM_BITS)
        require(sum(map(len, lists)) <= self._allowed, "the parts have too many vectors to try")
        self._guards = self._packed([1 << bits] * len(caps))
        self._first = {self._packed(room)} if min(room) >= 0 else set()
        self.extras = [
            [self._packed(vector) - self._packed(least) for vector in listed]
            for listed, least in zip(costed, leasts, strict=True)
        ]

    def _packed(self, values: Vector) -> int:
        return sum(value << shift for value, shift in zip(values, self._shifts, strict=True))

    def rooms(self) -> Iterator[set[int]]:
        """The rooms that are possible before each part, and after the last."""
        rooms, guards, work = self._first, self._guards, 0
        yield rooms
        for extras in map(sorted, self.extras):
            work += sum(bisect(extras, room) for room in rooms)
            require(work <= self._allowed, "the parts have too many sums to try")
            rooms = {
                room - extra
                for room in rooms
                for extra in extras[: bisect(extras, room)]  # a larger integer is larger in some field
                if ((room + guards - extra) & guards) == guards
            }
            yield rooms
