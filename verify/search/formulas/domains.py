"""The range of a variable: `(0, 1/10]` of the reals, `2..100` or `2..` of the integers, or one number."""

import keyword
import math
import re
import unicodedata
from collections.abc import Mapping
from fractions import Fraction
from typing import NamedTuple, TypeAlias

from verify.errors import InputError, located, quoted
from verify.exact import Number, brief, rational
from verify.search.intervals import INF, End, simplest

_REALS = re.compile(r"([(\[])([^,]*),([^,]*)([)\]])")


class Domain(NamedTuple):
    low: End
    high: End
    whole: bool = False
    open_low: bool = False
    open_high: bool = False

    @property
    def is_point(self) -> bool:
        return self.low == self.high

    @property
    def is_bounded(self) -> bool:
        return self.low > -INF and self.high < INF

    def holds(self, value: End) -> bool:
        above = self.low < value if self.open_low else self.low <= value
        below = value < self.high if self.open_high else value <= self.high
        return above and below and not isinstance(value, float) and not (self.whole and value % 1)

    def middle(self) -> Fraction | int:
        """A simple number inside. Far from 0 it halves the digits, so that a tail is crossed in few steps."""
        low, high = self.low, self.high
        if low < 0 < high or self.is_point:
            return simplest(low, high)
        if high <= 0:
            return -Domain(-high, -low, self.whole).middle()
        if high == INF:
            return 2 * math.ceil(low) + 1 if low < 16 else math.ceil(low) ** 2
        if high > 16 * low > 16:
            return math.isqrt(math.ceil(low * high))
        if self.whole:
            return math.floor(low + high) // 2
        third = Fraction(high - low) / 3
        return simplest(low + third, high - third)

    def halves(self) -> tuple["Domain", "Domain"]:
        cut = self.middle()
        if not self.whole:
            return self._replace(high=cut, open_high=False), self._replace(low=cut, open_low=False)
        last = int(cut) - (cut == self.high)
        return self._replace(high=last), self._replace(low=last + 1)

    def __str__(self) -> str:
        low, high = (brief(Fraction(end)) if abs(end) != INF else "∞" if end > 0 else "−∞" for end in self[:2])
        if self.is_point or self.whole:
            return low if self.is_point else f"{low}..{high}"
        return f"{'(' if self.open_low else '['}{low}, {high}{')' if self.open_high else ']'}"


Box: TypeAlias = dict[str, Domain]
Point: TypeAlias = dict[str, Fraction | int]


def box_of(variables: Mapping[str, Number | range]) -> Box:
    """Read each variable's domain.

    >>> described(box_of({"x": "(0, 10%]", "k": "2..", "c": 3}))
    'x in (0, 1/10], k in 2..∞, c = 3'
    """
    box = {}
    for name, given in variables.items():
        with located(f"variable {quoted(name)}"):
            if not (isinstance(name, str) and name.isidentifier()) or keyword.iskeyword(name):
                raise InputError("this cannot be the name of a variable")
            box[unicodedata.normalize("NFKC", name)] = _domain(given)  # as the parser reads names
    return box


def described(box: Box) -> str:
    return ", ".join(f"{name} {'=' if domain.is_point else 'in'} {domain}" for name, domain in box.items())


def _end(text: str, missing: float) -> End:
    word = text.strip().casefold().replace("−", "-")
    if word.lstrip("+-") in ("inf", "oo", "∞", "infinity"):
        return -INF if word[0] == "-" else INF
    value = rational(word) if word else missing
    return int(value) if isinstance(value, Fraction) and value.denominator == 1 else value


def _domain(given: Number | range) -> Domain:
    if isinstance(given, range):
        if given.step != 1:
            raise InputError("a range of integers has step 1")
        given = f"{given.start}..{given.stop - 1}"
    text = given.strip() if isinstance(given, str) else ""
    if match := _REALS.fullmatch(text):
        low, high = _end(match[2], -INF), _end(match[3], INF)
        domain = Domain(low, high, False, match[1] == "(" or low == -INF, match[4] == ")" or high == INF)
    elif ".." in text:
        first, _, last = text.partition("..")
        domain = Domain(_end(first, -INF), _end(last, INF), True)
        if any(isinstance(end, Fraction) for end in domain[:2]):
            raise InputError(f"{quoted(text)} needs whole numbers; a range of reals is written like [0, 1/2]")
    elif text[:1] in ("(", "[", "{"):
        raise InputError(f"{quoted(text)} is no range; write (0, 1] for reals, or 2..100 for integers")
    else:
        return Domain(value := rational(given), value)
    if domain.low > domain.high or (domain.is_point and not domain.holds(domain.low)):
        raise InputError(f"the range {quoted(text)} is empty")
    return domain
