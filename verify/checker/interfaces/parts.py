"""Lower bounds from parts of the table, each taken alone.

Parts have no state in common, so their *loads*, the changed weight in each column that has a price, add up. A tree for
each part shows that its load is at least one of a list, or else that the load's price is over the part's `limit`.
The second leaves too little for the other parts, and no choice from the lists keeps every column within the cap.
"""

from bisect import bisect
from collections.abc import Iterator, Sequence
from operator import mul
from typing import Any

from ..reading import field, integers, require
from .facts import Question
from .tree import open_cases

MAX_SUMS = 10_000_000  # where one counts again for each `_SUM_BITS` of its length
_SUM_BITS = 512
_MAX_PRICE = 1 << 64

Load = Sequence[int]


def refute_by_parts(question: Question, proof: dict[str, Any]) -> None:
    prices = integers(proof.get("prices"), 0, _MAX_PRICE, "the list of prices")
    require(len(prices) == question.width, "a column has no price")
    parts = field(proof, "parts", list)
    states = [x for part in parts for x in integers(field(part, "states", list), 0, question.table.n, "a part")]
    require(len(set(states)) == len(states), "two parts share a state")
    fronts, limits = [_front(question, prices, part) for part in parts], [part["limit"] for part in parts]
    floors = [floor(prices, front, limit) for front, limit in zip(fronts, limits, strict=True)]
    spare = question.cap * sum(prices) - sum(floors)
    require(all(least + spare <= limit for least, limit in zip(floors, limits, strict=True)), "a limit is too low")
    if all(fronts):
        require(not all(Sums(prices, fronts, question.cap).rooms()), "some loads of the parts fit under the cap")


def floor(prices: Load, front: Sequence[Load], limit: int) -> int:
    """The least price that a part's load can have."""
    return min([limit + 1, *(sum(map(mul, prices, load)) for load in front)])


def _front(question: Question, prices: list[int], part: dict[str, Any]) -> list[list[int]]:
    """The part's list of loads, once its tree is replayed."""
    width, weights = question.width, {x: question.weights[x] for x in part["states"]}
    front = [integers(load, 0, None, "a load") for load in field(part, "loads", list)]
    require(all(len(load) == width for load in front), "a load does not weigh each column")

    def charge(entry: int) -> tuple[int, int]:
        return 0, prices[entry % width] * weights.get(entry // width, 0)

    for index, changed in open_cases(question, part, [field(part, "limit", int)], charge):
        short = list(front[integers([index], 0, len(front), "'reaches'")[0]])
        for entry in changed:
            short[entry % width] -= weights.get(entry // width, 0)
        require(max(short) <= 0, "a case does not reach its load")
    return front


class Sums:
    """The sums of one load from each front that stay within the cap, in each column and so in their price.

    A *room* is what a sum leaves for the later parts beyond their least. It is one integer, with a field for each
    column and one for the price. A subtraction that overdraws a field clears the guard bit that is set above it.
    """

    def __init__(self, prices: Load, fronts: Sequence[Sequence[Load]], cap: int) -> None:
        # Any excess over the cap is as bad as the least, which keeps the fields short.
        clipped = [[[min(value, cap + 1) for value in load] for load in front] for front in fronts]
        priced = [[[*load, sum(map(mul, prices, load))] for load in front] for front in clipped]
        leasts = [list(map(min, zip(*front, strict=True))) for front in priced]
        caps = [cap] * len(prices) + [cap * sum(prices)]
        room = [most - sum(least[k] for least in leasts) for k, most in enumerate(caps)]
        bits = max([*caps, *(value for front in priced for load in front for value in load)]).bit_length()

        self._shifts = range(0, len(caps) * (bits + 1), bits + 1)
        self._allowed = MAX_SUMS // (1 + self._shifts.stop // _SUM_BITS)
        require(sum(map(len, fronts)) <= self._allowed, "the parts have too many loads to try")
        self._guards = self._packed([1 << bits] * len(caps))
        self._first = {self._packed(room)} if min(room) >= 0 else set()
        self.extras = [
            [self._packed(load) - self._packed(least) for load in front]
            for front, least in zip(priced, leasts, strict=True)
        ]

    def _packed(self, values: Load) -> int:
        return sum(value << shift for value, shift in zip(values, self._shifts, strict=True))

    def unpacked(self, room: int) -> list[int]:
        return [room >> shift & (1 << self._shifts.step) - 1 for shift in self._shifts]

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
                for extra in extras[: bisect(extras, room)]
                if room + guards - extra & guards == guards
            }
            yield rooms
