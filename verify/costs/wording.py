"""Rounded numbers and assumptions, as reports give them."""

import math
from decimal import ROUND_FLOOR, Context
from fractions import Fraction
from typing import SupportsFloat

from verify.exact import brief


def amount(value: SupportsFloat, digits: int = 5) -> str:
    """A cost, rounded.

    >>> amount(1845.48356), amount(1130973.7), amount(0.25)
    ('1,845.5', '1,130,974', '0.25')
    """
    x = float(value)
    if math.isinf(x):
        return "over 1e308"
    return f"{x:,.0f}" if 10 ** (digits - 1) <= x < 1e15 else f"{x:,.{digits}g}"


def at_least(value: float) -> str:
    """A lower bound, rounded down.

    >>> at_least(1845.48399)
    '1,845.483'
    """
    return amount(Context(prec=7, rounding=ROUND_FLOOR).create_decimal_from_float(value), 7)


def chance(value: SupportsFloat) -> str:
    """A probability, rounded, but never to 0 or to 100%.

    >>> chance(0.00593), chance(7.17e-7), chance(0), chance(0.9999999)
    ('0.593%', '7.17e-07', '0', '>99.9%')
    """
    x = float(value)
    if x < 1e-300:
        return "<1e-300" if x else "0"
    return f"{x:.3g}" if x < 1e-4 else ">99.9%" if x > 0.999 else f"{100 * x:.3g}%"


def given(value: Fraction) -> str:
    """An input, as a decimal if it has a short one."""
    return f"{float(value):g}" if 1e-99 < value < 1e99 and Fraction(f"{float(value):g}") == value else brief(value)


def finite(value: float | None) -> float | None:
    """JSON has no infinity."""
    return None if value is None or math.isinf(value) else value
