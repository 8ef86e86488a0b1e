"""Arithmetic on closed intervals of the extended reals. It is exact on rational points, and else rounds outwards.

Each operation returns an interval that holds its result for all arguments in the given intervals. Irrational functions
take their ends from python-flint's balls. A positive number over 0 is infinite. 0/0, ∞ − ∞ and the logarithm of 0 or
less are undefined.

>>> Arithmetic(64).multiply((-1, 2), (3, 4))
(-4, 8)
"""

import math
from collections.abc import Callable
from fractions import Fraction
from typing import Any, TypeAlias

from flint import arb, ctx, fmpq, fmpz

from verify.exact import spelled

End: TypeAlias = int | Fraction | float  # the only floats are the two infinities
Interval: TypeAlias = tuple[End, End]

INF = math.inf
EVERYTHING: Interval = (-INF, INF)
MAX_BITS = 1 << 17  # a longer number is enclosed, not written out
_HUGE = 1 << MAX_BITS
_MAX_FACTORS = 500  # of a binomial coefficient whose upper number is no integer


class Undefined(Exception):
    """The expression has no value anywhere in the box."""


def size_of(end: End) -> int:
    return 0 if isinstance(end, float) else max(end.numerator.bit_length(), end.denominator.bit_length())


def end_text(end: End) -> str:
    """A number in full, or "inf" or "-inf"."""
    return str(end) if isinstance(end, float) else spelled(end)


def _sum(a: End, b: End, tie: float) -> End:
    if isinstance(a, float):
        return tie if b == -a else a
    return b if isinstance(b, float) else a + b


def _product(a: End, b: End) -> End:
    if isinstance(a, float) or isinstance(b, float):
        return 0 if a == 0 or b == 0 else INF if (a > 0) == (b > 0) else -INF
    return a * b


def _inverse(a: End) -> End:
    return INF if a == 0 else 0 if isinstance(a, float) else Fraction(a.denominator, a.numerator)


def _rounded(end: End, rounding: Callable[[Any], int]) -> End:
    return end if isinstance(end, float) else rounding(end)


def _ball(end: End) -> Any:
    return arb(fmpq(*end.as_integer_ratio()))


def _end(point: Any, upwards: bool) -> End:
    digits, exponent = map(int, point.man_exp())
    if abs(exponent) < MAX_BITS:
        return digits * Fraction(2) ** exponent
    outwards, sign = upwards == (digits > 0), 1 if digits > 0 else -1
    if exponent > 0:
        return sign * INF if outwards else sign * _HUGE
    return Fraction(digits, _HUGE) if outwards else 0


def enclosure(ball: Any) -> Interval:
    return (_end(ball.lower(), False), _end(ball.upper(), True)) if ball.is_finite() else EVERYTHING


class Arithmetic:
    """Each result encloses the operation's values where it has one. `doubtful` turns true if it may have none."""

    def __init__(self, bits: int = 64) -> None:
        self.bits, self.doubtful = bits, False

    def _enclosed(self, function: Callable[..., Any], *ends: End) -> Interval:
        with ctx.workprec(self.bits):
            return enclosure(function(*map(_ball, ends)))

    def _rising(self, at: Callable[[End], Interval], a: Interval) -> Interval:
        return at(a[0]) if a[0] == a[1] else (at(a[0])[0], at(a[1])[1])

    def _above_zero(self, a: Interval, strictly: bool) -> Interval:
        if a[1] < 0 or (strictly and a[1] == 0):
            raise Undefined
        self.doubtful |= a[0] < 0 or (strictly and a[0] == 0)
        return max(a[0], 0), a[1]

    def _whole(self, a: Interval, least: End = 0) -> Interval:
        low, high = _rounded(max(a[0], least), math.ceil), _rounded(a[1], math.floor)
        if low > high or low == INF or high == -INF:
            raise Undefined
        self.doubtful |= a[0] != a[1]
        return low, high

    def pi(self) -> Interval:
        return self._enclosed(arb.pi)

    def negate(self, a: Interval) -> Interval:
        return -a[1], -a[0]

    def add(self, a: Interval, b: Interval) -> Interval:
        if (a[1] == INF and b[0] == -INF) or (a[0] == -INF and b[1] == INF):
            if a[0] == a[1] and b[0] == b[1]:
                raise Undefined
            self.doubtful = True
        return _sum(a[0], b[0], -INF), _sum(a[1], b[1], INF)

    def multiply(self, a: Interval, b: Interval) -> Interval:
        points = a[0] == a[1] and b[0] == b[1]
        for one, other in ((a, b), (b, a)):
            if (isinstance(other[0], float) or isinstance(other[1], float)) and one[0] <= 0 <= one[1]:
                if points:
                    raise Undefined
                self.doubtful = True
        products = [_product(a[0], b[0])] if points else [_product(x, y) for x in a for y in b]
        return min(products), max(products)

    def reciprocal(self, a: Interval) -> Interval:
        return EVERYTHING if a[0] < 0 <= a[1] else (_inverse(a[1]), _inverse(a[0]))

    def abs(self, a: Interval) -> Interval:
        return max(a[0], -a[1], 0), max(-a[0], a[1])

    def min(self, *values: Interval) -> Interval:
        return min(low for low, _ in values), min(high for _, high in values)

    def max(self, *values: Interval) -> Interval:
        return max(low for low, _ in values), max(high for _, high in values)

    def floor(self, a: Interval) -> Interval:
        return _rounded(a[0], math.floor), _rounded(a[1], math.floor)

    def ceil(self, a: Interval) -> Interval:
        return _rounded(a[0], math.ceil), _rounded(a[1], math.ceil)

    def modulo(self, a: Interval, b: Interval) -> Interval:
        finite = not any(isinstance(end, float) for end in (*a, *b))
        if a[0] == a[1] and b[0] == b[1]:
            if not finite or b[0] == 0:
                raise Undefined
            return (a[0] % b[0],) * 2
        self.doubtful |= not finite or b[0] <= 0 <= b[1]
        return min(b[0], 0), max(b[1], 0)

    def exp(self, a: Interval) -> Interval:
        def at(x: End) -> Interval:
            if isinstance(x, float):
                return (max(x, 0),) * 2
            low, high = self._enclosed(arb.exp, max(-MAX_BITS, min(x, MAX_BITS)))
            return max(low, 0), high

        return self._rising(at, a)

    def log(self, a: Interval) -> Interval:
        return self._log(self._above_zero(a, True))

    def _log(self, a: Interval) -> Interval:
        return self._rising(lambda x: (-INF, -INF) if x == 0 else (x, x) if x == INF else self._enclosed(arb.log, x), a)

    def log_base(self, a: Interval, base: Interval) -> Interval:
        low, high = ratio = self.multiply(self.log(a), self.reciprocal(self.log(base)))
        if a[0] == a[1] and base[0] == base[1] and -MAX_BITS < low <= high < MAX_BITS:
            guess = Fraction(low).limit_denominator(64)
            if low <= guess <= high and self.power(base, (guess, guess)) == a:
                return guess, guess
        return ratio

    def power(self, a: Interval, b: Interval) -> Interval:
        if b[0] == b[1] and not isinstance(b[0], float):
            top, bottom = b[0].as_integer_ratio()
            if bottom > 1:
                a = self._rising(lambda x: self._root(x, bottom), self._above_zero(a, False))
            raised = self._rising(lambda x: self._raised(x, abs(top)), a if top % 2 else self.abs(a))
            return self.reciprocal(raised) if top < 0 else raised
        if a[0] < 0:  # defined at whole exponents alone
            self.doubtful = True
            return EVERYTHING
        if a[1] == 0:
            return (0, 0) if b[0] > 0 else (0, INF)
        return self.exp(self.multiply(b, self._log(a)))

    def _raised(self, x: End, count: int) -> Interval:
        if isinstance(x, float) or x in (-1, 0, 1):
            return (x ** (2 - count % 2) if count else 1,) * 2
        if size_of(x) * count < MAX_BITS:
            return (x**count,) * 2
        size = self.exp(self.multiply((count, count), self._log(self.abs((x, x)))))
        return self.negate(size) if x < 0 and count % 2 else size

    def _root(self, x: End, degree: int) -> Interval:
        if isinstance(x, float) or x in (0, 1):
            return x, x
        if degree <= size_of(x):
            root = Fraction(*(int(fmpz(part).root(degree)) for part in x.as_integer_ratio()))
            if root**degree == x:
                return root, root
        return self.exp(self.multiply((Fraction(1, degree),) * 2, self._log((x, x))))

    def factorial(self, a: Interval) -> Interval:
        return self._rising(lambda n: (math.factorial(int(n)),) * 2 if n <= 11_000 else (_HUGE, INF), self._whole(a))

    def comb(self, n: Interval, k: Interval) -> Interval:
        n, k = self._whole(n), self._whole(k)
        if n[0] == n[1] and k[0] == k[1] and min(n[0], min(k[0], n[0] - k[0]) * size_of(n[0])) < MAX_BITS:
            return (math.comb(int(n[0]), int(k[0])),) * 2
        return int(k[1] <= n[0]), self.power((2, 2), n)[1]

    def binomial(self, n: Interval, k: Interval) -> Interval:
        """n (n − 1) ... (n − k + 1) / k! for any finite n, and 0 if the integer k is negative."""
        k = self._whole(k, -INF)
        if n[0] == INF or n[1] == -INF:
            raise Undefined
        self.doubtful |= n[0] == -INF or n[1] == INF
        if k[1] < 0:
            return 0, 0
        if k[0] != k[1]:
            return EVERYTHING
        if n[0] == n[1] and n[0] % 1 == 0:
            size = self.comb(n if n[0] >= 0 else (k[0] - n[0] - 1,) * 2, k)
            return self.negate(size) if n[0] < 0 and k[0] % 2 else size
        if k[0] > _MAX_FACTORS or k[0] * max(map(size_of, n)) > MAX_BITS:
            return EVERYTHING
        result: Interval = (1, 1)
        for i in range(int(k[0])):
            result = self.multiply(result, self.multiply(self.add(n, (-i, -i)), (Fraction(1, i + 1),) * 2))
        return result

    def lambertw(self, a: Interval) -> Interval:
        """The w >= −1 with w exp(w) = a. It rises with a, from a = −1/e on."""
        low, high = self._past_branch_point(a)
        least = -1 if a[0] < low else INF if low == INF else self._enclosed(arb.lambertw, low)[0]
        return max(least, -1), INF if high == INF else min(self._enclosed(arb.lambertw, high)[1], high)

    def lower_lambertw(self, a: Interval) -> Interval:
        """The w <= −1 with w exp(w) = a. It falls as a rises from −1/e to 0."""
        low, high = self._past_branch_point(self.negate(self._above_zero(self.negate(a), True)))
        least = -INF if high == 0 else self._enclosed(lambda x: x.lambertw(-1), high)[0]
        return least, -1 if a[0] < low else min(self._enclosed(lambda x: x.lambertw(-1), low)[1], -1)

    def _past_branch_point(self, a: Interval) -> Interval:
        """The ends, each raised to a number that is safely above −1/e."""
        below, above = self.negate(self.exp((-1, -1)))
        if a[1] < below:
            raise Undefined
        self.doubtful |= a[0] < above
        edge = above + 16 * (above - below)
        return max(a[0], edge), max(a[1], edge)

    def gcd(self, a: Interval, b: Interval) -> Interval:
        a, b = self._whole(self.abs(a)), self._whole(self.abs(b))
        return (math.gcd(int(a[0]), int(b[0])),) * 2 if a[0] == a[1] and b[0] == b[1] else (0, max(a[1], b[1]))


def simplest(low: End, high: End) -> Fraction:
    """The rational with the least denominator in a closed interval, and of those the nearest to 0.

    >>> simplest(Fraction(3, 10), Fraction(2, 5))
    Fraction(1, 3)
    """
    if low <= 0 <= high:
        return Fraction(0)
    if high < 0:
        return -simplest(-high, -low)
    terms = []
    while (whole := math.ceil(low)) > high:
        terms.append(whole - 1)
        low, high = _inverse(high - whole + 1), _inverse(low - whole + 1)
    value = Fraction(whole)
    for term in reversed(terms):
        value = term + 1 / value
    return value
