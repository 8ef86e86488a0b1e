"""The quantities in an input that can be turned up or down, and moves of them that close a gap.

They are its numbers, its dates in days, and the lengths of its texts, lists and mappings. Suppose that a derived
quantity is 25 too small, and grows by 10 with `km` and by 1 with `grams`. Then some moves that close the gap are:

>>> fields = {"grams": {"type": "integer", "maximum": 9}, "km": {"type": "integer"}}
>>> value = {"grams": 4, "km": 1}
>>> grams, km = quantities_in(Schema({"type": "object", "properties": fields}), value, lambda node: None)
>>> moved(value, closing(-25, {grams: 1, km: 10}, random.Random(0)))
{'grams': 9, 'km': 3}
"""

import math
import random
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from functools import partial
from itertools import count, islice

from verify.ambiguity.inputs.schemas import Node, Schema, bounds, entry_node, grid, item_node
from verify.ambiguity.values import ABSENT, Json, Place, at, is_finite, replaced

_LONGEST_TEXT, _LONGEST_LIST = 70_000, 1100  # that a move makes; 2^16 and 2^10 are common limits
_MOST_PARTS = 200  # of an input that are looked at
_DATE = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}")
_TYPES: dict[type, str] = {str: "string", list: "array", dict: "object"}
_TRIES = 12  # at moves of several quantities that leave nothing over
CLOSED = 1e-9  # a gap that is only rounding


@dataclass(frozen=True, eq=False)
class Quantity:
    place: Place
    now: float
    low: float
    high: float
    step: float  # 0 for a real number
    part: Callable[[Json], Json]  # what stands at the place for an amount
    is_length: bool = False

    def nearest(self, move: float) -> float:
        """The nearest move that keeps to the range and the step."""
        move = min(max(move, self.low - self.now), self.high - self.now)
        return round(move / self.step) * self.step if self.step else move

    def nudge(self, size: float = 1) -> float:
        """A move of some steps, which is up if there is room. It is 0 if the quantity is fixed."""
        move = size * (self.step or min(1, (self.high - self.low) / 4))
        return max(self.nearest(move), self.nearest(-move), key=abs)


def quantities_in(schema: Schema, value: Json, draw: Callable[[Json], Json]) -> list[Quantity]:
    """Outer ones come first. `draw` makes a value for a node, to put into what is empty."""
    found: list[Quantity] = []
    for place, node in islice(schema.sites(value), _MOST_PARTS):
        part = at(value, place)
        kinds = ("integer", "number") if is_finite(part) else (_TYPES.get(type(part)),)
        branch = next((each for each in schema.branches(node) if not each or each.get("type") in kinds), None)
        if branch is not None and not branch.keys() & {"enum", "const"}:
            found += filter(None, [_quantity(place, part, branch, draw)])
    return sorted(found, key=lambda each: len(each.place))


def _quantity(place: Place, part: Json, node: Node, draw: Callable[[Json], Json]) -> Quantity | None:
    def length(unit: str, longest: int, make: Callable[[int], Json]) -> Quantity:
        most = max(len(part), min(node.get(f"max{unit}", longest), longest))
        return Quantity(place, len(part), node.get(f"min{unit}", 0), most, 1, lambda n: make(int(n)), True)

    if is_finite(part):
        return _number(place, part, node)
    if isinstance(part, str):
        with suppress(ValueError):
            if _DATE.match(part):
                day, last = date.fromisoformat(part[:10]).toordinal(), date.max.toordinal()
                return Quantity(place, day, 1, last, 1, lambda n: f"{date.fromordinal(int(n))}{part[10:]}")
        filler = next((letter for letter in reversed(part) if letter.isalnum()), "a")
        return None if "format" in node else length("Length", _LONGEST_TEXT, lambda n: part.ljust(n, filler)[:n])
    if isinstance(part, list) and "prefixItems" not in node:
        last = part[-1] if part else draw(item_node(node, 0))
        return length("Items", _LONGEST_LIST, partial(_resized, part, last, bool(node.get("uniqueItems"))))
    if isinstance(part, dict) and node and "properties" not in node:
        key, item = next(reversed(part.items())) if part else ("0", draw(entry_node(node)))
        return length(
            "Properties", _LONGEST_LIST, lambda n: {k: part.get(k, item) for k in _resized([*part], key, True, n)}
        )
    return None


def _number(place: Place, number: float, node: Node) -> Quantity:
    low, high = bounds(node)
    is_whole = node.get("type", "integer" if type(number) is int else "number") == "integer"
    step: float = is_whole
    if found := grid(node):
        step = int(found[0]) if is_whole else float(found[0])
        low, high = (None if end is None else end * step for end in found[1:])
    low, high = -math.inf if low is None else low, math.inf if high is None else high
    return Quantity(place, number, low, high, step, round if is_whole else lambda x: round(float(x), 9))


def _resized(items: list[Json], last: Json, unique: bool, length: int) -> list[Json]:
    if not unique or type(last) not in (int, str):
        return [*items, *[last] * (length - len(items))][:length]
    fresh = (last + (k if type(last) is int else str(k)) for k in count(1))
    return [*items, *islice((each for each in fresh if each not in items), max(0, length - len(items)))][:length]


def moved(value: Json, moves: Mapping[Quantity, float]) -> Json:
    for each in sorted(moves, key=lambda each: len(each.place)):
        if moves[each] and at(value, each.place) is not ABSENT:  # a shorter list may have lost it
            value = replaced(value, each.place, each.part(each.now + moves[each]))
    return value


def closing(gap: float, slopes: Mapping[Quantity, float], rng: random.Random) -> dict[Quantity, float]:
    """Moves that bring a gap to 0 or near it, if it grows with each quantity at its slope.

    One quantity is moved if that is enough. Otherwise each takes what it can, the coarsest first. Where the steps leave
    something over, as in 3 a + 5 b = 1, that is tried again with the first move a few steps off.
    """
    order = rng.sample(list(slopes), len(slopes))
    for each in order:
        if abs(gap + slopes[each] * (move := each.nearest(-gap / slopes[each]))) < CLOSED:
            return {each: move}
    order.sort(key=lambda each: -abs(slopes[each] * each.step))
    best, least = dict[Quantity, float](), abs(gap)
    for attempt in range(_TRIES if order else 0):
        moves, left, off = {}, gap, (attempt + 1) // 2 * (-1) ** attempt * order[0].step
        for each in order:
            moves[each] = each.nearest(each.nearest(-left / slopes[each]) + off)
            left, off = left + slopes[each] * moves[each], 0
        if abs(left) < least:
            best, least = moves, abs(left)
        if least < CLOSED or len(order) == 1 or not order[0].step:
            break
    return best


def left_over(gap: float, slopes: Mapping[Quantity, float], moves: Mapping[Quantity, float]) -> float:
    return abs(gap + sum(slopes[each] * move for each, move in moves.items()))
