"""What a build did on one input, and when two builds did the same.

An outcome is an output, a raised error or a crash. Two outcomes that differ do so in one of three *tiers*. It is
`crash` if just one crashed, `format` if two outputs differ only in case, spacing or the order of a list, and otherwise
`value`.

>>> one, other, third = (Outcome("output", {"name": text}) for text in ("Ada", " ada", "Bob"))
>>> difference(one, one, 1e-9), difference(one, other, 1e-9).tier, difference(one, third, 1e-9).tier
(None, 'format', 'value')
"""

import builtins
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache, partial
from itertools import pairwise
from typing import Any, NamedTuple, TypeVar

from verify.ambiguity.values import ABSENT, Json, at, identity, is_number, parts, readable

Item = TypeVar("Item")

TIERS = ("crash", "value", "format")


@dataclass(frozen=True, eq=False, slots=True)
class Outcome:
    kind: str  # output, raises or crash
    value: Json  # the output, the name of the error's class, or what went wrong
    lineage: tuple[str, ...] = ()  # an error's class and its ancestors, as far as they tell errors apart
    family: str = ""  # the nearest of those that the examples name, or else that is built in
    trouble: str = ""  # a crash's kind

    @property
    def takes_a_wait(self) -> bool:
        """Whether it may show only when a deadline has passed."""
        return self.trouble in ("hang", "reply", "load")

    @property
    def costs_a_process(self) -> bool:
        return self.trouble in ("hang", "death", "reply")

    def to_json(self) -> dict[str, Json]:
        return {self.kind: self.value}

    def __str__(self) -> str:
        return readable(self.value) if self.kind == "output" else f"{self.kind}: {self.value}"


def raised(lineage: Sequence[str], expected: frozenset[str]) -> Outcome:
    """An error. Its lineage ends at a class that the examples name, and before those that every error has."""
    kept: list[str] = []
    for name in lineage:
        if kept and (kept[-1] in expected or (name in ("Exception", "BaseException") and name not in expected)):
            break
        kept.append(name)
    family = kept[-1] if kept[-1] in expected else next((name for name in kept if hasattr(builtins, name)), kept[-1])
    return Outcome("raises", lineage[0], tuple(kept), family)


class Difference(NamedTuple):
    tier: str
    sure: str | None  # the tier that remains whatever answer is meant; see `estimates.error_lower_bound`
    fields: frozenset[str] = frozenset()  # of the output, where both gave one


def difference(a: Outcome, b: Outcome, tolerance: float, fields: frozenset[str] = frozenset()) -> Difference | None:
    """How two outcomes differ, if they do.

    Agreement is not transitive: an answer between two numbers, or an ancestor of two errors, may agree with both.
    `sure` leaves out whatever such a third outcome could bridge.
    """
    if a.kind != b.kind:
        tier = "crash" if "crash" in (a.kind, b.kind) else "value"
        return Difference(tier, tier)
    if a is b or a.kind == "crash":
        return None
    if a.kind == "raises":
        if a.value in b.lineage or b.value in a.lineage or a.family == b.family:
            return None
        return Difference("value", None if {*a.lineage} & {*b.lineage} else "value")
    x, y = a.value, b.value
    # Both within t of a third number, two numbers are within 2t / (1 - t) of each other; the rest is for rounding.
    wide = 2.001 * tolerance / (1 - tolerance) if tolerance < 1 else math.inf
    if type(x) is type(y) is dict and x.keys() == y.keys():
        near, keys = True, []
        for key, item in x.items():
            if not _match(item, y[key], tolerance):
                keys.append(key)
                near = near and _near(item, y[key], wide)
        if not keys:
            return None
        where = fields.intersection(keys)
    elif _match(x, y, tolerance):
        return None
    else:
        near, where = _near(x, y, wide), frozenset()
    if not near:
        return _in_value(where)
    sure = None if _match(x, y, wide, True) else "format"
    return Difference("format" if _alike(x, y, tolerance) else "value", sure, where)


@lru_cache(1000)
def _in_value(fields: frozenset[str]) -> Difference:
    return Difference("value", "value", fields)


def _match(a: Json, b: Json, tolerance: float, integers_too: bool = False) -> bool:
    kind = type(a)
    if kind is float or (kind is int and (integers_too or type(b) is float)):
        return is_number(b) and _close(a, b, tolerance)
    if kind is not type(b):
        return False
    if kind is list:
        return len(a) == len(b) and all(_match(x, y, tolerance, integers_too) for x, y in zip(a, b, strict=True))
    if kind is dict:
        return a.keys() == b.keys() and all(_match(a[key], b[key], tolerance, integers_too) for key in a)
    return bool(a == b)


def _close(a: float, b: float, tolerance: float) -> bool:
    try:
        return math.isclose(a, b, rel_tol=tolerance, abs_tol=tolerance) or (a != a and b != b)
    except OverflowError:  # an integer that no float can hold
        finite = all(isinstance(number, int) or math.isfinite(number) for number in (a, b))
        return finite and abs(Fraction(a) - Fraction(b)) / max(abs(Fraction(a)), abs(Fraction(b))) <= tolerance


def _near(a: Json, b: Json, tolerance: float) -> bool:
    """Whether two values might both be within a difference of format from some third one."""
    kind = type(a)
    if kind is int or kind is float:
        return is_number(b) and _close(a, b, tolerance)
    if kind is not type(b):
        return False
    if kind is dict:
        return a.keys() == b.keys() and all(_near(a[key], b[key], tolerance) for key in a)
    if kind is list:
        close = partial(_close, tolerance=tolerance)
        return len(a) == len(b) and all(map(close, _leaves(a), _leaves(b))) and _shape(a) == _shape(b)
    return bool(_loose(a) == _loose(b) if kind is str else a == b)


def _loose(text: str) -> str:
    return " ".join(text.split()).casefold()


def _rank(value: Json) -> tuple[Any, ...]:
    """An order on values that is blind to case, spacing and the order inside lists."""
    if is_number(value):
        return (0, value) if value == value else (1, 0)
    if isinstance(value, str):
        return 2, _loose(value)
    if isinstance(value, list):
        return 3, sorted(map(_rank, value))
    if isinstance(value, dict):
        return 4, [(key, _rank(item)) for key, item in sorted(value.items())]
    return 5, identity(value)


def _alike(a: Json, b: Json, tolerance: float) -> bool:
    """Whether two values differ only in case, spacing and list order. Opposite orders are no matter of format."""
    known: dict[tuple[int, int], bool] = {}  # lists are matched in three orders, at every depth

    def alike(x: Json, y: Json) -> bool:
        if isinstance(x, str) and isinstance(y, str):
            return _loose(x) == _loose(y)
        if isinstance(x, dict) and isinstance(y, dict):
            return x.keys() == y.keys() and in_step([*x.values()], [y[key] for key in x])
        if not isinstance(x, list) or not isinstance(y, list):
            return _match(x, y, tolerance)
        if (key := (id(x), id(y))) not in known:
            known[key] = in_step(x, y) or (
                in_step(sorted(x, key=_rank), sorted(y, key=_rank)) and not in_step(x, y[::-1]) and not _opposed(x, y)
            )
        return known[key]

    def in_step(xs: list[Json], ys: list[Json]) -> bool:
        return len(xs) == len(ys) and all(map(alike, xs, ys))

    return alike(a, b)


def _opposed(a: list[Json], b: list[Json]) -> bool:
    """Whether one list ascends where the other descends, in its items or in a field of them."""

    def direction(column: list[Json]) -> set[bool]:
        return {x < y for x, y in pairwise(_rank(item) for item in column if item is not ABSENT) if x != y}

    for place, _ in parts(a[0]):
        ways = direction([at(item, place) for item in a]), direction([at(item, place) for item in b])
        if ways in (({True}, {False}), ({False}, {True})):
            return True
    return False


def _leaves(value: Json) -> list[Json]:
    """The numbers in a value, ascending. Under any order of its lists they are the same."""
    return sorted(part for _, part in parts(value) if is_number(part) and part == part)


def _shape(value: Json) -> tuple[Any, ...]:
    """The value's rank, with every number the same."""

    def blank(part: Json) -> Json:
        if isinstance(part, dict):
            return {key: blank(item) for key, item in part.items()}
        return list(map(blank, part)) if isinstance(part, list) else 0 if is_number(part) and part == part else part

    return _rank(blank(value))


def grouped(items: Sequence[Item], agree: Callable[[Item, Item], bool]) -> list[list[Item]]:
    """Groups whose members all agree. Where agreement is not transitive, an item joins the first that will have it."""
    groups: list[list[Item]] = []
    for item in items:
        group = next((group for group in groups if all(agree(member, item) for member in group)), None)
        if group is None:
            groups.append([item])
        else:
            group.append(item)
    return groups
