"""What a build did on one input, and when two builds did the same."""

import builtins
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import pairwise
from typing import Any, NamedTuple, TypeVar

from verify.ambiguity.values import ABSENT, Json, at, identity, is_finite, is_number, parts

Item = TypeVar("Item")

TIERS = ("crash", "value", "format")


@dataclass(frozen=True, eq=False, slots=True)
class Outcome:
    kind: str  # output, raises or crash
    value: Json  # the output, the name of the error's class, or what went wrong
    lineage: tuple[str, ...] = ()  # an error's class and its ancestors, as far as they tell errors apart
    trouble: str = ""  # a crash's kind

    def to_json(self) -> dict[str, Json]:
        return {self.kind: self.value}


def raised(lineage: Sequence[str], expected: frozenset[str]) -> Outcome:
    """An error. Its lineage ends at a class that the examples name, and before those that every error has."""
    kept: list[str] = []
    for name in lineage:
        if kept and (kept[-1] in expected or (name in ("Exception", "BaseException") and name not in expected)):
            break
        kept.append(name)
    return Outcome("raises", lineage[0], tuple(kept))


class Difference(NamedTuple):
    tier: str
    sure: str | None  # the tier that remains whatever answer is meant; see `estimates.error_floor`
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
        if a.value in b.lineage or b.value in a.lineage or _family(a) == _family(b):
            return None
        return Difference("value", None if {*a.lineage} & {*b.lineage} else "value")
    x, y = a.value, b.value
    if _match(x, y, tolerance):
        return None
    where = frozenset(name for name in fields if not _match(at(x, (name,)), at(y, (name,)), tolerance))
    # Both within t of a third number, two numbers are within 2t / (1 - t) of each other; the rest is for rounding.
    wide = 2.001 * tolerance / (1 - tolerance) if tolerance < 1 else math.inf
    near = all(_match(p, q, wide, True) for p, q in zip(_leaves(x), _leaves(y), strict=False)) and _shape(x) == _shape(
        y
    )
    if not near:
        return Difference("value", "value", where)
    sure = None if _match(x, y, wide, True) else "format"
    return Difference("format" if _alike(x, y, tolerance) else "value", sure, where)


def _family(error: Outcome) -> str:
    """The nearest built-in class, unless a class that the examples name comes first."""
    return next((name for name in error.lineage if hasattr(builtins, name)), error.lineage[-1])


def _match(a: Json, b: Json, tolerance: float, integers_too: bool = False) -> bool:
    if is_number(a) and is_number(b):
        if a == b or (a != a and b != b):
            return True
        if type(a) is type(b) is int and not integers_too:
            return False
        if is_finite(a) and is_finite(b):
            return abs(a - b) <= tolerance * max(abs(a), abs(b), 1)
        if any(isinstance(number, float) and not math.isfinite(number) for number in (a, b)):
            return False
        x, y = Fraction(a), Fraction(b)
        return abs(x - y) / max(abs(x), abs(y)) <= tolerance
    if type(a) is not type(b):
        return False
    if isinstance(a, list):
        return len(a) == len(b) and all(_match(x, y, tolerance, integers_too) for x, y in zip(a, b, strict=True))
    if isinstance(a, dict):
        return a.keys() == b.keys() and all(_match(a[key], b[key], tolerance, integers_too) for key in a)
    return bool(a == b)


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
    if isinstance(a, str) and isinstance(b, str):
        return _loose(a) == _loose(b)
    if isinstance(a, dict) and isinstance(b, dict):
        return a.keys() == b.keys() and all(_alike(a[key], b[key], tolerance) for key in a)
    if not isinstance(a, list) or not isinstance(b, list):
        return _match(a, b, tolerance)

    def in_step(xs: list[Json], ys: list[Json]) -> bool:
        return len(xs) == len(ys) and all(_alike(x, y, tolerance) for x, y in zip(xs, ys, strict=True))

    if in_step(a, b):
        return True
    return in_step(sorted(a, key=_rank), sorted(b, key=_rank)) and not in_step(a, b[::-1]) and not _opposed(a, b)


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
