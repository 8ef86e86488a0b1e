"""Exact numbers as python-flint's balls, and back."""

from fractions import Fraction
from typing import Any

from flint import arb, fmpq


def ball(value: Fraction | int) -> Any:
    return arb(fmpq(value.numerator, value.denominator))


def floor(value: Any) -> int:
    """Raises TypeError if the ball holds an integer, and so has no one floor."""
    return int(value.floor().unique_fmpz())


def ceil(value: Any) -> int:
    return -floor(-value)
