"""The rounded figures of a certificate, which must agree with the laws to 12 digits."""

from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from functools import cache
from math import isfinite
from typing import Any

from ..reading import require
from .numbers import Arithmetic, Judge

TOLERANCE, _TINY = Fraction(1, 10**12), Fraction(1, 10**300)  # relative, and absolute
_HUGE = Fraction(2**1023)


def figure(certificate: dict[str, Any], key: str) -> Fraction:
    """A figure is a float. A cost past their range is null."""
    claimed: Any = certificate.get(key, "absent")
    if claimed is None and key != "failure_probability":
        return _HUGE
    is_number = type(claimed) in (int, float, Decimal) and isfinite(rounded := float(Decimal(claimed)))
    require(is_number and rounded >= 0, f"{key!r} is no number in range")
    return Fraction(rounded)


def require_near(certificate: dict[str, Any], key: str, judge: Judge, law: Callable[[Arithmetic], Any]) -> None:
    claimed, expected = figure(certificate, key), cache(law)
    low, high = max(claimed * (1 - TOLERANCE) - _TINY, Fraction(0)), claimed * (1 + TOLERANCE) + _TINY
    is_near = judge.sign(lambda a: (expected(a), a.of(low))) >= 0
    is_near = is_near and (certificate[key] is None or judge.sign(lambda a: (expected(a), a.of(high))) <= 0)
    require(is_near, f"the {key.replace('_', ' ')} is not that of the laws")
