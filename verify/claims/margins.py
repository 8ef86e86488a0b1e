"""How far each constant of a claim can move before its check fails.

A check that still passes with a constant divided by 100,000 says little of that constant. So we run it again with the
constant moved towards its twins' values, or both ways if no twin moves it, and bisect between the last value that
passes and the first that fails. If it is a proved part that fails, we search once more with the proved parts ignored:
that shows what the instances alone can tell. Both values that are reported have been run. Nothing is assumed of others.

>>> def run(x, instances_only):
...     return Trial("holds") if x >= 8 else Trial("refuted", falls_to="instance")
>>> print(*margins("K", 100, [1], run))
K = 100: holds at 8, 7 falls to an instance
"""

from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from math import floor, log10
from typing import Any, TypeAlias, TypeGuard

from verify.claims.outcomes import PROOFS, Margin, Trial
from verify.exact import spelled

Exact: TypeAlias = int | Fraction

_NUDGE = Fraction(1, 1000)  # the first move of a fraction, as a share of its value
_CLOSE = Fraction(1, 20)  # bisection ends when the two values differ by this share
_SMALL = 1000  # whole numbers up to this are bisected to the end
_DOWN, _UP = (2, 16, 10**3, 10**6), (2, 16, 10**3)  # a constant may be a size, which cannot grow far
_MAX_BISECTIONS = 16


def is_movable(value: Any) -> TypeGuard[Exact]:
    return type(value) in (int, Fraction)


def margins(name: str, value: Exact, twins: Sequence[Exact], run: Callable[[Exact, bool], Trial]) -> Iterator[Margin]:
    """`run` takes the constant, and whether to ignore the proved parts. A whole number moves in whole steps."""
    whole = all(type(number) is int for number in (value, *twins))
    for sign in sorted({1 if twin > value else -1 for twin in twins if twin != value} or {-1, 1}):
        ahead = [twin for twin in twins if (twin - value) * sign > 0]
        for instances_only in (False, True):
            holds, fails, trial = _edge(value, _moves(value, sign, ahead, whole), whole, run, instances_only)
            yield Margin(
                name,
                spelled(value),
                instances_only,
                spelled(holds),
                None if fails is None else spelled(fails),
                trial.falls_to,
                trial.reason,
            )
            if trial.falls_to in (None, "instance") or all(p.evidence in PROOFS for p in run(value, False).parts):
                break


def _moves(value: Exact, sign: int, twins: Sequence[Exact], whole: bool) -> list[Exact]:
    """The values to try, nearest first. They stop at 0 or at the farthest twin, unless they lead away from 0."""
    moves: list[Exact] = [value + sign * (1 if whole else _NUDGE * abs(Fraction(value or 1))), *twins]
    if value * sign < 0:
        moves += [int(Fraction(value, factor)) if whole else Fraction(value, factor) for factor in _DOWN] + [0]
    else:
        moves += [(value or sign) * factor for factor in _UP]
    return sorted(set(moves), key=lambda move: move * sign)


def _edge(
    holds: Exact, moves: Sequence[Exact], whole: bool, run: Callable[[Exact, bool], Trial], instances_only: bool
) -> tuple[Exact, Exact | None, Trial]:
    for fails in moves:
        if (last := run(fails, instances_only)).verdict != "holds":
            break
        holds = fails
    if last.verdict != "refuted":
        return holds, None, last
    for _ in range(_MAX_BISECTIONS):
        if (middle := _between(holds, fails, whole)) is None:
            break
        if (trial := run(middle, instances_only)).verdict == "holds":
            holds = middle
        elif trial.verdict == "refuted":
            fails, last = middle, trial
        else:
            break
    return holds, fails, last


def _between(one: Exact, other: Exact, whole: bool) -> Exact | None:
    """A value of few digits near the middle, or None if the two are close.

    >>> _between(1, 1000, True), _between(Fraction(1, 3), Fraction(1, 2), False), _between(7, 8, True)
    (500, Fraction(21, 50), None)
    """
    gap = abs(Fraction(one - other))
    size = max(one, other, -one, -other)
    if gap <= (1 if whole and size <= _SMALL else _CLOSE * size):
        return None
    middle = round(Fraction(one + other, 2), 1 - floor(log10(gap.numerator) - log10(gap.denominator)))
    return round(middle) if whole else middle
