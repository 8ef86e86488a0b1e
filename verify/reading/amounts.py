"""Sizes and costs as people write them: `8M`, `1.5 MiB`, `0.25`.

k, M, G and T are powers of 1,000, with or without a B. Ki, Mi, Gi and Ti are powers of 1,024.
"""

import re
from decimal import Decimal
from fractions import Fraction
from math import ceil, floor
from typing import TypeAlias

from verify.errors import InputError, quoted
from verify.exact import MAX_DIGITS, brief, rational, spelled, whole
from verify.reading.notes import note

Amount: TypeAlias = int | Fraction

UNIT = r"(?i:[kmgt]i?b?|b)"
_WITH_UNIT = re.compile(r"\s*+([-+]?[\d./]++(?:[eE][-+]?\d++)?)\s*+([^\W\d]++)\s*+")
_PREFIXES = "kmgt"


def split_unit(value: object) -> tuple[object, str]:
    """The number, and the letters after it."""
    match = _WITH_UNIT.fullmatch(value) if isinstance(value, str) else None
    return (match[1], match[2]) if match else (value, "")


def scaled(value: object) -> Fraction:
    """Read a number that may have a unit.

    >>> [int(scaled(text)) for text in ("1.5k", "8M", "8 MB", "8MiB", "512 B")]
    [1500, 8000000, 8000000, 8388608, 512]
    """
    number, unit = split_unit(value)
    if unit and not re.fullmatch(UNIT, unit):
        raise InputError(f"{quoted(value)} has no known unit; write it like 1500, 1.5k, 8MB or 8MiB")
    power = _PREFIXES.find(unit[0].lower()) + 1 if unit else 0
    return rational(number) * int((1024 if _is_binary(unit) else 1000) ** power)


def _is_binary(unit: str) -> bool:
    return "i" in unit.lower()


def read_size(value: object, most: int | None = None, is_room: bool = False) -> int:
    """Read a whole size. 0.1 MiB is no whole number of bytes: a value then takes one more, and room holds one less."""
    if not (unit := split_unit(value)[1]):
        return whole(value, 0, most)
    size = scaled(value)
    if size.denominator > 1 and size > 0 and _is_binary(unit):
        if not is_room:
            note("a size is rounded up to whole bytes", str(value))
        size = Fraction(floor(size) if is_room else ceil(size))
    return whole(size, 0, most)


def read_cost(value: object, most: int) -> Amount:
    """Read a cost, which need not be whole. Of the units it takes the plain multiples: `5m` may be minutes."""
    if split_unit(value)[1] not in ("", "k", "K", "M", "G", "T"):
        raise InputError(f"{quoted(value)} has no known unit; write it like 0.25, 1500 or 1.5k")
    cost = scaled(value)
    if cost.denominator == 1:
        return whole(cost, 0, most)
    if not 0 < cost < most:
        raise InputError(f"must lie between 0 and {most:,}, not {brief(cost)}")
    return amount(cost)


class _Decimal(Fraction):
    """A fraction that prints as the decimal that it is, if it is one."""

    def __format__(self, style: str, /) -> str:
        places = self.denominator.bit_length()
        if places > MAX_DIGITS or 10**places % self.denominator:
            return spelled(self)
        digits = spelled(self.numerator * 10**places // self.denominator)
        text = format(Decimal(f"{digits}e-{places}"), style if style not in ("", ",") else f"{style}f")
        return text.rstrip("0") if style in ("", ",") else text

    def __repr__(self) -> str:
        return format(self)

    __str__ = __repr__


def amount(value: Amount) -> Amount:
    """An integer if the value is whole, and else a fraction that prints as a decimal.

    >>> amount(Fraction(6, 3)), amount(Fraction(7, 4)), amount(Fraction(1, 3)), f"{amount(Fraction(2401, 2)):,}"
    (2, 1.75, 1/3, '1,200.5')
    """
    return value.numerator if value.denominator == 1 else _Decimal(value)


def amount_json(value: Amount) -> int | str:
    """In JSON a whole amount is an integer, and any other is exact text such as "7/4"."""
    return value.numerator if value.denominator == 1 else spelled(value)
