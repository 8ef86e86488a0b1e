"""Exact numbers: reading them from users and writing them at any length."""

import re
from collections.abc import Sequence
from decimal import ROUND_CEILING, Context, Decimal
from fractions import Fraction
from math import lcm
from typing import TypeAlias

from verify.errors import InputError, located, quoted

Number: TypeAlias = int | float | str | Fraction | Decimal

MAX_DIGITS = 10_000
_DECIMAL = r"[+-]?(?:\d++\.?+\d*+|\.\d++)(?:e[+-]?\d++)?"
_NUMBER = re.compile(rf"({_DECIMAL})\s*+(?:/\s*+({_DECIMAL})\s*+)?(%?)", re.ASCII | re.IGNORECASE)
_MAX_BITS = (10**MAX_DIGITS).bit_length()
# Full-width signs, the minus of typesetters, and no-break spaces.
_PLAIN = {0xFEE0 + code: code for code in range(0x21, 0x7F)} | {0x2212: 0x2D, 0xA0: 0x20, 0x202F: 0x20}


def rational(value: object) -> Fraction:
    """Read a number exactly. A float stands for the decimal that it prints as.

    >>> [str(rational(value)) for value in ("1/3", 0.05, "5%", "1e-6")]
    ['1/3', '1/20', '1/20', '1/1000000']
    """
    is_long = isinstance(value, int) and value.bit_length() > _MAX_BITS
    if isinstance(value, int | Fraction) and not isinstance(value, bool) and not is_long:
        return Fraction(value)
    if isinstance(value, list | dict):  # which may be too deep, or hold too long a number, to spell out
        raise InputError(f"{quoted(value)} is not a number")
    if is_long or len(text := str(value).strip()) > 2 * MAX_DIGITS:
        raise InputError(f"a number may have {MAX_DIGITS:,} digits at most")
    match = _NUMBER.fullmatch(text if text.isascii() else text.translate(_PLAIN))
    if not match:
        raise InputError(f"{quoted(value)} is not a number; write it like 1/3, 0.05, 5% or 1e-6")
    top, bottom = _decimal(match[1]), _decimal(match[2] or "1")
    if not bottom:
        raise InputError(f"{quoted(value)} divides by zero")
    return top / bottom / (100 if match[3] else 1)


def _decimal(text: str) -> Fraction:
    digits, _, exponent = text.lower().partition("e")
    if len(exponent) > 8 or len(digits) + abs(int(exponent or 0)) > MAX_DIGITS:
        raise InputError(f"{quoted(text)} has more than {MAX_DIGITS:,} digits")
    return Fraction(Decimal(text))


def nonnegative(value: object) -> Fraction:
    """Read a number that is zero or more."""
    number = rational(value)
    if number < 0:
        raise InputError(f"{brief(number)} is negative")
    return number


def whole(value: object, least: int = 0, most: int | None = None) -> int:
    """Read an integer between two limits."""
    if isinstance(value, str) and not _NUMBER.fullmatch(value.strip().translate(_PLAIN)):
        raise InputError(f"{quoted(value)} is not a whole number")
    number = rational(value)
    if number.denominator != 1:
        raise InputError(f"{brief(number)} is not a whole number")
    if number < least:
        raise InputError(f"must be at least {least}, not {brief(number)}")
    if most is not None and number > most:
        raise InputError(f"may be {most:,} at most, not {brief(number)}")
    return number.numerator


def seconds(name: str, value: object) -> float | None:
    """Read an optional time limit."""
    with located(name):
        return None if value is None else float(min(nonnegative(value), Fraction(10**9)))


def count_of(name: str, value: object, least: int = 0, most: int = 10**18) -> int | None:
    """Read an optional integer argument, whose name any message then carries."""
    with located(name):
        return None if value is None else whole(value, least, most)


def spelled(value: Fraction | int) -> str:
    """The number in full, like `str` but with no limit on its digits."""
    top = format(Decimal(value.numerator), "f")
    return top if value.denominator == 1 else f"{top}/{Decimal(value.denominator):f}"


def approximately(value: Fraction, digits: int = 4) -> str:
    """A decimal near the number, marked as rounded unless it is equal.

    >>> approximately(Fraction(1, 8)), approximately(Fraction(1, 3 * 10**400))
    ('= 0.125', '≈ 3.333e-401')
    """
    near = Context(prec=digits).divide(Decimal(value.numerator), Decimal(value.denominator))
    return f"{'=' if Fraction(near) == value else '≈'} {near:g}"


def brief(value: Fraction) -> str:
    """The number in full if that is short, else a decimal that is marked as rounded."""
    if value.numerator.bit_length() + value.denominator.bit_length() <= 48:
        return str(value)
    return approximately(value, 6).removeprefix("= ")


def within(upper: Fraction | int, lower: Fraction | int) -> str:
    """How far an amount can be above the least, which is at least `lower` and positive. It is rounded up.

    >>> within(21456, 21424), within(5, 2)
    ('within 0.15%', 'within a factor of 2.5')
    """
    ratio = Fraction(upper) / lower
    share = ratio if ratio >= 2 else 100 * (ratio - 1)
    near = Context(prec=3 if ratio >= 2 else 2, rounding=ROUND_CEILING).divide(share.numerator, share.denominator)
    return f"within a factor of {near:,f}" if ratio >= 2 else f"within {near:f}%"


def with_decimal(value: Fraction) -> str:
    """The number in full, and a decimal beside it.

    >>> with_decimal(Fraction(3, 64))
    '3/64 ≈ 0.04688'
    """
    return spelled(value) if value.denominator == 1 else f"{spelled(value)} {approximately(value)}"


def over_common_denominator(values: Sequence[Fraction]) -> tuple[list[int], int]:
    """The numerators of the values over their least common denominator, and that denominator."""
    scale = lcm(*{value.denominator for value in values})
    return [value.numerator * (scale // value.denominator) for value in values], scale
