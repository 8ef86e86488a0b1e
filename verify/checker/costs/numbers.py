"""Comparing numbers that are too long to write out, such as 0.99 to the power 10^18, with no guess.

A comparison is first made in intervals that are rounded outwards. If they overlap, it is made again with more bits,
and in exact fractions, which alone can show a tie. All numbers are zero or more.

>>> judge = Judge(128)
>>> judge.sign(lambda a: (a.of(Fraction(1, 3)) * a.of(3), a.of(1)))
0
>>> judge.sign(lambda a: (a.of(Fraction(99, 100)) ** 10**18, a.of(0)))
1
"""

from collections.abc import Callable
from fractions import Fraction
from functools import cached_property
from typing import Any

_MOST_BITS = 1 << 17  # of an interval
_MOST_EXACT_BITS = 1 << 20  # of a power


class Undecided(Exception):
    """This arithmetic cannot tell. If `Judge.sign` raises it, none can."""


class OutOfWork(Exception):
    """The work that is allowed has been used up."""


class Judge:
    """The arithmetics in the order in which they are tried, and the work that is left, in about microseconds."""

    def __init__(self, bits: int) -> None:
        self.work = 60_000_000
        self.quickest = Arithmetic(self, min(bits, _MOST_BITS))
        finer = [Arithmetic(self, bits << shift) for shift in (2, 4, 7, 10) if bits << shift < _MOST_BITS]
        self._ladder = [self.quickest, *finer[:2], Arithmetic(self, 0), *finer[2:], Arithmetic(self, _MOST_BITS)]

    def spend(self, work: int) -> None:
        self.work -= work
        if self.work < 0:
            raise OutOfWork

    def sign(self, sides: Callable[["Arithmetic"], tuple[Any, Any]]) -> int:
        """The sign of one side less the other."""
        for arithmetic in self._ladder:
            try:
                left, right = sides(arithmetic)
                if (sign := left.sign(right)) is not None:
                    return int(sign)
            except Undecided:
                continue
        raise Undecided


class Arithmetic:
    """Intervals of so many bits or, with 0, exact fractions."""

    def __init__(self, judge: Judge, bits: int) -> None:
        self.judge, self.bits, self.price = judge, bits, 2 + bits * bits // 500_000

    @cached_property
    def log_two(self) -> Any:
        return self.of(1).log1p()

    def of(self, value: Fraction | int) -> Any:
        if not self.bits:
            return Exact(self, Fraction(value))
        shift = self.bits + value.denominator.bit_length()
        low, rest = divmod(value.numerator << shift, value.denominator)
        return Interval(self, low, low + bool(rest), -shift)


class Interval:
    """From `low` to `high` times two to the `exponent`. The exponent is any integer, so nothing overflows."""

    __slots__ = ("arithmetic", "exponent", "high", "low")

    def __init__(self, arithmetic: Arithmetic, low: int, high: int, exponent: int) -> None:
        arithmetic.judge.spend(arithmetic.price)
        excess = high.bit_length() - arithmetic.bits
        self.arithmetic, self.exponent = arithmetic, exponent + excess
        self.low, self.high = (low >> excess, -(-high >> excess)) if excess > 0 else (low << -excess, high << -excess)

    def ends(self, exponent: int) -> tuple[int, int]:
        """Both ends in units of two to an exponent that is at least this one's, unless this is 0."""
        shift = exponent - self.exponent
        return (self.low >> shift, -(-self.high >> shift)) if self.high else (0, 0)

    def _aligned(self, other: "Interval") -> tuple[int, int, int, int, int]:
        larger = self if not other.high or (self.high and self.exponent > other.exponent) else other
        return *self.ends(larger.exponent), *other.ends(larger.exponent), larger.exponent

    def __add__(self, other: "Interval") -> "Interval":
        a, b, c, d, exponent = self._aligned(other)
        return Interval(self.arithmetic, a + c, b + d, exponent)

    def __sub__(self, other: "Interval") -> "Interval":
        """For a difference that is known not to be negative."""
        a, b, c, d, exponent = self._aligned(other)
        return Interval(self.arithmetic, max(a - d, 0), b - c, exponent)

    def __mul__(self, other: "Interval") -> "Interval":
        return Interval(self.arithmetic, self.low * other.low, self.high * other.high, self.exponent + other.exponent)

    def __truediv__(self, other: "Interval") -> "Interval":
        if not other.low:
            raise Undecided
        bits = self.arithmetic.bits
        low, high = (self.low << bits) // other.high, -((-self.high << bits) // other.low)
        return Interval(self.arithmetic, low, high, self.exponent - other.exponent - bits)

    def __pow__(self, times: int) -> "Interval":
        result: Interval = self.arithmetic.of(1)
        for bit in bin(times)[2:]:
            result = result * result * self if bit == "1" else result * result
        return result

    def compounded(self, times: int) -> "Interval":
        """(1 + x)^times - 1, with no subtraction, for `times` from 1."""
        result = self
        for bit in bin(times)[3:]:
            result = either(either(result, result), self) if bit == "1" else either(result, result)
        return result

    def log1p(self) -> "Interval":
        """log(1 + x) = 2 (w + w³/3 + ...) with w = x / (2 + x). Powers of two are taken out first."""
        one, two, bits = self.arithmetic.of(1), self.arithmetic.of(2), self.arithmetic.bits
        if not self.high:
            return self
        if (halvings := self.exponent + bits - 2) > 0:  # x may be 4 or more
            rest = (self + one) / Interval(self.arithmetic, 1, 1, halvings)
            if rest.sign(one) != 1:
                raise Undecided
            return (rest - one).log1p() + self.arithmetic.log_two * self.arithmetic.of(halvings)  # type: ignore[no-any-return]
        w: Interval = self / (two + self)
        if (square := w * w).exponent >= -bits:  # w² is at most 4/9, and must not be blurred to 1/2
            raise Undecided
        ratio_low, ratio_high = square.ends(-bits)
        low = high = power_low = power_high = 1 << bits  # the sum 1 + w²/3 + ..., times 2^bits
        divisor = 1
        while power_high > 1:
            self.arithmetic.judge.spend(self.arithmetic.price // 2)
            power_low, power_high = power_low * ratio_low >> bits, -(-power_high * ratio_high >> bits)
            divisor += 2
            low, high = low + power_low // divisor, high + power_high // divisor + 1
        return w * Interval(self.arithmetic, low, high + 1, 1 - bits)  # the terms that are left add up to 1 at most

    def expm1(self) -> "Interval":
        """e^x - 1 = x + x²/2 + ..., for x halved until it is below 2^-16, and then compounded as often."""
        a = self.arithmetic
        if not self.high:
            return self
        halvings = max(0, self.exponent + a.bits + 16)
        x = term = total = Interval(a, self.low, self.high, self.exponent - halvings)
        divisor = 1
        while term.exponent > total.exponent - a.bits:
            divisor += 1
            term = term * x / a.of(divisor)
            total = total + term
        total = total + Interval(a, 0, term.high, term.exponent)  # the terms that are left add up to less than the last
        return total.compounded(1 << halvings)

    def least(self, other: "Interval") -> "Interval":
        if sign := self.sign(other):
            return self if sign < 0 else other
        a, b, c, d, exponent = self._aligned(other)
        return Interval(self.arithmetic, min(a, c), min(b, d), exponent)

    def sign(self, other: "Interval") -> int | None:
        a, b, c, d, _ = self._aligned(other)
        return 1 if a > d else -1 if b < c else 0 if a == b == c == d else None


class Exact:
    """A fraction whose work is counted."""

    def __init__(self, arithmetic: Arithmetic, value: Fraction) -> None:
        self.arithmetic, self.value = arithmetic, value
        self.bits = max(value.numerator, value.denominator).bit_length() - 1

    def _with(self, other: "Exact", operation: Callable[[Fraction, Fraction], Fraction]) -> "Exact":
        self.arithmetic.judge.spend(4 + (self.bits + 200) * (other.bits + 200) // 500_000)
        return Exact(self.arithmetic, operation(self.value, other.value))

    def __add__(self, other: "Exact") -> "Exact":
        return self._with(other, Fraction.__add__)

    def __sub__(self, other: "Exact") -> "Exact":
        return self._with(other, Fraction.__sub__)

    def __mul__(self, other: "Exact") -> "Exact":
        return self._with(other, Fraction.__mul__)

    def __truediv__(self, other: "Exact") -> "Exact":
        return self._with(other, Fraction.__truediv__)

    def __pow__(self, times: int) -> "Exact":
        if self.bits * times > _MOST_EXACT_BITS:
            raise Undecided
        self.arithmetic.judge.spend(4 + self.bits * times // 20)
        return Exact(self.arithmetic, self.value**times)

    def compounded(self, times: int) -> "Exact":
        one = Exact(self.arithmetic, Fraction(1))
        return (one + self) ** times - one

    def log1p(self) -> "Exact":
        raise Undecided

    def expm1(self) -> "Exact":
        if self.value:
            raise Undecided
        return self

    def least(self, other: "Exact") -> "Exact":
        return self if self.value < other.value else other

    def sign(self, other: "Exact") -> int:
        return (self.value > other.value) - (self.value < other.value)


def either(odds: Any, other: Any) -> Any:
    """The odds that at least one of two independent things goes wrong: (1 + x)(1 + y) - 1."""
    return odds + other + odds * other
