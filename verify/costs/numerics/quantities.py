"""Real numbers that can be asked for at any precision, and comparisons between them that are never guesses.

A cost such as 1 / 0.99^1000000 is a fraction too long to write out. So a `Quantity` is a recipe, which gives a ball
(an interval with a centre and a radius) around its value at any precision. Two quantities are compared at ever higher
precision until their balls part. Equal ones never part, so exact fractions are tried on the way.
"""

import math
import operator
import sys
from collections.abc import Callable, Iterable
from fractions import Fraction
from functools import reduce
from typing import Any, TypeAlias

from flint import arb, ctx, fmpq

from verify.errors import InputError

EXACT = 0  # in place of a number of bits: as a rational
_LADDER = (128, 512, 2048, EXACT, 16_384, 131_072)  # the last is past any number that a user can write
_MAX_EXACT_BITS = 1 << 22

Operand: TypeAlias = "Quantity | Fraction | int"


class Irrational(Exception):
    """The value is no rational, or none of a size worth having."""


class TooClose(InputError):
    """Two quantities cannot be told apart, nor shown to be equal."""


class Quantity:
    """`compute(bits)` gives an `arb` ball around the value, or with EXACT an `fmpq`."""

    __slots__ = ("_compute", "_known")

    def __init__(self, compute: Callable[[int], Any]) -> None:
        self._compute = compute
        self._known: dict[int, Any] = {}

    def at(self, bits: int) -> Any:
        if bits not in self._known:
            if bits in (EXACT, ctx.prec):
                self._known[bits] = self._compute(bits)
            else:
                with ctx.workprec(bits):
                    self._known[bits] = self._compute(bits)
        return self._known[bits]

    def __add__(self, other: Operand) -> "Quantity":
        return combined(operator.add, self, other)

    def __sub__(self, other: Operand) -> "Quantity":
        return combined(operator.sub, self, other)

    def __rsub__(self, other: Operand) -> "Quantity":
        return combined(operator.sub, other, self)

    def __mul__(self, other: Operand) -> "Quantity":
        return combined(operator.mul, self, other)

    def __truediv__(self, other: Operand) -> "Quantity":
        return combined(operator.truediv, self, other)

    def __pow__(self, other: Operand) -> "Quantity":
        return combined(power, self, other)

    def __lt__(self, other: Operand) -> bool:
        return compare(self, other) < 0

    def __le__(self, other: Operand) -> bool:
        return compare(self, other) <= 0

    def __gt__(self, other: Operand) -> bool:
        return compare(self, other) > 0

    def __ge__(self, other: Operand) -> bool:
        return compare(self, other) >= 0

    def __float__(self) -> float:
        """Rounded to about the last digit. What is too small for a float is still not 0."""
        for bits in (128, 512, 2048, 131_072):
            ball = self.at(bits)
            if ball.is_zero() or ball.rel_accuracy_bits() > 60 or ball.abs_upper() < arb(2) ** -1100:
                break
        if ball.abs_upper() < arb(2) ** -1074:
            return 0.0 if ball.is_zero() else math.ulp(0)
        return float(ball) if ball.abs_lower() < arb(2) ** 1024 else math.inf

    def rounded_down(self) -> float:
        """A float that is below the value, also when it is printed as a decimal. The value must be positive."""
        return min(float(self), sys.float_info.max) * (1 - 2**-48)


def number(value: Fraction | int, bits: int) -> Any:
    exact = value if isinstance(value, int) else fmpq(value.numerator, value.denominator)
    return fmpq(exact) if bits == EXACT else arb(exact)


def quantity(value: Operand) -> Quantity:
    return value if isinstance(value, Quantity) else Quantity(lambda bits: number(value, bits))


def combined(function: Callable[..., Any], *operands: Operand) -> Quantity:
    parts = list(map(quantity, operands))
    return Quantity(lambda bits: function(*(part.at(bits) for part in parts)))


def total(terms: Iterable[Operand]) -> Quantity:
    return combined(lambda *values: reduce(operator.add, values), 0, *terms)


def product(factors: Iterable[Operand]) -> Quantity:
    return combined(lambda *values: reduce(operator.mul, values), 1, *factors)


def power(base: Any, exponent: Any) -> Any:
    if isinstance(base, arb):
        return base**exponent
    if exponent.q != 1 or (base.height_bits() - 1) * abs(int(exponent.p)) > _MAX_EXACT_BITS:
        raise Irrational
    return base if base in (0, 1) and exponent > 0 else base ** int(exponent.p)


def _transcendental(method: str) -> Callable[[Any], Any]:
    def function(value: Any) -> Any:
        if not isinstance(value, arb):
            raise Irrational
        return getattr(value, method)()

    return function


logarithm, exponential, lambert_w = map(_transcendental, ("log", "exp", "lambertw"))


def compare(one: Operand, other: Operand) -> int:
    """The sign of the difference. Raises TooClose for numbers that agree to 39,000 digits and are too long to write.

    >>> third = quantity(Fraction(1, 3))
    >>> compare(third * 3, 1), compare(third, Fraction(1, 3) + Fraction(1, 10**900))
    (0, -1)
    """
    if one is other:
        return 0
    left, right = quantity(one), quantity(other)
    for bits in _LADDER:
        try:
            a, b = left.at(bits), right.at(bits)
        except Irrational:
            continue
        if a < b or a > b or a == b:  # balls that overlap say no to all three
            return int(a > b) - int(a < b)
    raise TooClose("the answer turns on two figures that agree to 39,000 digits; change an input a little")


def within(probability: Quantity, budget: Fraction | None) -> bool:
    """A forecast is an exact 0 where nothing can go wrong, so however small a ball is, it is not mistaken for that."""
    return budget is None or (bool(probability.at(_LADDER[0]).is_zero()) if not budget else probability <= budget)


def first(holds: Callable[[int], bool], low: int, high: int | None = None) -> int | None:
    """The least integer from `low` to `high` for a condition that stays true once it is, by doubling and bisection.

    >>> first(lambda k: k * k >= 10**12, 1), first(lambda k: k > 5, 1, 5)
    (1000000, None)
    """
    failed, stride = low - 1, 1
    while high is None or failed < high:
        found = failed + stride if high is None else min(failed + stride, high)
        if holds(found):
            while found - failed > 1:
                middle = (failed + found) // 2
                failed, found = (failed, middle) if holds(middle) else (middle, found)
            return found
        failed, stride = found, 2 * stride
    return None
