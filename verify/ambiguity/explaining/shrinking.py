"""Making a witness as simple as it can be while the builds still split the same way.

This is greedy test-case reduction, as property-based testers do it. It tries a simpler input, and keeps it if the
disagreement is still there. First it takes out runs of items, halving their length as delta debugging does. Then it
shortens texts, and bisects numbers towards 0. It repeats both until nothing changes, so the result is a local minimum.

>>> shrink({"items": [7, 3664, 12]}, Schema({}), [], lambda value: any(n >= 1000 for n in value.get("items", [])))
{'items': [1000]}
"""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

from verify.ambiguity.inputs.schemas import Schema
from verify.ambiguity.values import (
    ABSENT,
    DECIMALS,
    Json,
    Place,
    at,
    identity,
    is_finite,
    is_number,
    parts,
    replaced,
    simplicity,
)


class Spent(Exception):
    """`holds` will try no more."""


def shrink(value: Json, schema: Schema, marks: Sequence[float], holds: Callable[[Json], bool]) -> Json:
    """The simplest value found for which `holds` is true. `marks` are numbers at which a boundary may lie."""
    shrinker = _Shrinker(value, schema, marks, holds)
    with suppress(Spent):
        shrinker.run()
    return shrinker.best


def removals(value: Json) -> Iterator[Json]:
    """The value with one field, item or character taken out."""
    for place, part in parts(value):
        if place:
            yield replaced(value, place, ABSENT)
        if isinstance(part, str):
            yield from (replaced(value, place, part[:i] + part[i + 1 :]) for i in range(len(part)))


class _Shrinker:
    def __init__(self, value: Json, schema: Schema, marks: Sequence[float], holds: Callable[[Json], bool]) -> None:
        self.best, self._schema, self._holds = value, schema, holds
        self._rank = simplicity(value)
        self._marks = sorted({abs(mark) for mark in marks})
        self._fields = schema.field_names()
        self._failed: set[str] = set()

    def _take(self, candidate: Json) -> bool:
        if (rank := simplicity(candidate)) >= self._rank or (key := identity(candidate)) in self._failed:
            return False
        if not self._holds(candidate):
            self._failed.add(key)
            return False
        self.best, self._rank = candidate, rank
        return True

    def _put(self, place: Place, part: Json) -> bool:
        return self._take(replaced(self.best, place, part))

    def run(self) -> None:
        """Parts go first, then numbers and texts get smaller, until nothing changes."""
        before = ABSENT
        while self.best is not before:
            before = self.best
            for step in (self._prune, self._simplify):
                for place, node in list(self._schema.sites(self.best)):
                    if (part := at(self.best, place)) is not ABSENT:
                        step(place, part, node)
            self._rename()

    def _prune(self, place: Place, part: Json, node: Json) -> None:
        if any(self._put(place, choice) for choice in sorted(self._schema.choices(node), key=simplicity)[:30]):
            return
        if isinstance(part, list):
            self._cut(part, lambda items: self._put(place, items))
        elif isinstance(part, dict):
            self._cut(list(part.items()), lambda entries: self._put(place, dict(entries)))

    @staticmethod
    def _cut(whole: Json, take: Callable[[Json], bool]) -> None:
        """Take out runs of a list or a text, from all of it down to single items."""
        size = len(whole)
        while size:
            start = 0
            while start < len(whole):
                if take(shorter := whole[:start] + whole[start + size :]):
                    whole = shorter
                else:
                    start += size
            size = (size + 1) // 2 if size > 1 else 0

    def _simplify(self, place: Place, part: Json, node: Json) -> None:
        if part in self._schema.choices(node):
            return
        if isinstance(part, str):
            self._shorten(part, lambda text: self._put(place, text))
        elif isinstance(part, float) and not is_finite(part):
            self._put(place, 0.0)
        elif is_number(part):
            self._lower(part, lambda number: replaced(self.best, place, number))

    def _shorten(self, text: str, take: Callable[[str], bool]) -> None:
        def keep(candidate: str) -> bool:
            nonlocal text
            if taken := take(candidate):
                text = candidate
            return taken

        self._cut(text, keep)
        if not keep("a" * len(text)):
            for old in list(dict.fromkeys(text))[:10]:
                any(keep(text.replace(old, new)) for new in "abc")

    def _lower(self, number: float, make: Callable[[float], Json]) -> None:
        """Try round and small numbers and the marks, then bisect: to the boundary, if there is just one."""
        kind, sign, size = type(number), -1 if number < 0 else 1, abs(number)

        def take(candidate: float) -> bool:
            nonlocal size
            if taken := self._take(make(kind(sign * candidate or 0))):
                size = kind(candidate)
            return taken

        if sign < 0 and self._take(make(size)):
            sign = 1
        scales = [10**digits for digits in range(DECIMALS + 1)] if kind is float and size < 1e9 else []
        any(take(end(size * scale) / scale) for scale in scales for end in (math.floor, math.ceil))
        nearest = [mark for mark in self._marks if mark <= size][-8:]
        any(take(small) for small in (*range(5), *(mark + step for mark in nearest for step in (0, 1))))
        if kind is float and 0 < size <= 1 and self._holds(make(sign / 10**DECIMALS)):
            return  # all that matters is that it is not 0
        for scale in scales or [1]:
            high = math.ceil(size * scale)  # in units of 1 / scale, like `low`, which is known to fail
            low = max(-1, high - 11) if scale > 1 else -1
            while high - low > 1:
                middle = (low + high) // 2
                low, high = (low, middle) if take(middle / scale if scale > 1 else middle) else (middle, high)

    def _rename(self) -> None:
        """Simplify a key of a mapping, or a value that stands in several places, everywhere at once."""
        found = Counter(part for _, part in parts(self.best) if isinstance(part, str) or is_finite(part))
        keys = [
            key for _, part in parts(self.best) if isinstance(part, dict) for key in part if key not in self._fields
        ]
        for old in dict.fromkeys([*keys, *(part for part, count in found.items() if count > 1)]):
            self._replace(old)

    def _replace(self, old: Json) -> None:
        start = self.best

        def swapped(value: Json, new: Json) -> Json:
            if isinstance(value, dict):
                return {k if k in self._fields else swapped(k, new): swapped(v, new) for k, v in value.items()}
            if isinstance(value, list):
                return [swapped(item, new) for item in value]
            return new if type(value) is type(old) and value == old else value

        if not isinstance(old, str):
            self._lower(old, lambda new: swapped(start, new))
        elif not any(self._take(swapped(start, new)) for new in "abcd"):
            self._shorten(old, lambda new: self._take(swapped(start, new)))
