"""95% intervals for the mean of a sample whose values lie between 0 and a known maximum.

The bootstrap draws samples from the sample, and sees how far their means spread. That works only if the sample itself
has spread: where no build disagreed, every resample has the mean 0, and the interval would claim certainty.

Hoeffding's inequality needs no spread. For n independent values between 0 and 1 with the true mean q, the chance of a
sample mean as far out as m, on that side, is at most exp(-n KL(m, q)). KL is the relative entropy of two coins with
these chances. The interval holds every q for which that bound is above 2.5%. So no disagreement on 100 inputs gives:

>>> [float(end) for end in hoeffding(Fraction(0), 100)]
[0.0, 0.036228]
"""

import math
import random
from collections.abc import Hashable, Mapping, Sequence
from decimal import ROUND_CEILING, ROUND_FLOOR, Context
from fractions import Fraction
from typing import TypeAlias, TypeVar

Interval: TypeAlias = tuple[Fraction, Fraction]
Kind = TypeVar("Kind", bound=Hashable)

_RESAMPLES = 200
_RANKS = 4, 194  # of the interval's ends, among the sorted resamples
_ENOUGH_SPREAD = 10  # for values of 0 and 1, this is the usual rule n p (1 - p) >= 10
_EXPONENT = 3.69  # ln 40 = 3.6889, with room for the rounding of floats


def interval_of_mean(
    sample: Sequence[Kind], counts: Mapping[Kind, int], values: Mapping[Kind, Fraction], most: Fraction, seed: int
) -> Interval:
    """The bootstrap's interval if the sample has enough spread, and otherwise Hoeffding's.

    Each item of the sample stands for one of the `values`, none of which can be above `most`. `counts` is its tally.
    """
    mean = sum((count * values[kind] for kind, count in counts.items()), Fraction(0)) / len(sample)
    if sum(count * (values[kind] - mean) ** 2 for kind, count in counts.items()) >= _ENOUGH_SPREAD * most**2:
        return bootstrap(sample, values, seed)
    low, high = hoeffding(mean / most, len(sample))
    return low * most, high * most


def hoeffding(mean: Fraction, size: int) -> Interval:
    """The interval for values between 0 and 1, rounded outwards. It covers the true mean at least 95% of the time."""
    low = _end(mean, size, 0.0) if mean <= Fraction(1, 2) else 1 - _end(1 - mean, size, 1.0)
    high = _end(mean, size, 1.0) if mean <= Fraction(1, 2) else 1 - _end(1 - mean, size, 0.0)
    return low, high


def _end(mean: Fraction, size: int, outside: float) -> Fraction:
    """The end towards `outside`, by bisection. The mean is at most 1/2, as floats are finer near 0 than near 1."""
    inside = seen = float(mean)
    while (middle := (inside + outside) / 2) not in (inside, outside):
        entropy = (1 - seen) * (math.log1p(-seen) - math.log1p(-middle))
        entropy += seen * (math.log(seen) - math.log(middle)) if seen else 0
        inside, outside = (inside, middle) if size * entropy > _EXPONENT else (middle, outside)
    return Fraction(Context(5, ROUND_CEILING if outside > seen else ROUND_FLOOR).create_decimal_from_float(outside))


def bootstrap(sample: Sequence[Kind], values: Mapping[Kind, Fraction], seed: int) -> Interval:
    """The percentile interval, from the very indices that `random.Random(seed).randrange(n)` draws one at a time.

    That takes the top bits of a 32-bit word, and rejects what is too large. numpy has the same generator.
    """
    import numpy as np

    levels = {value: level for level, value in enumerate(set(values.values()))}
    level_of = {kind: levels[value] for kind, value in values.items()}
    twister, (*key, position), size = np.random.MT19937(), random.Random(seed).getstate()[1], len(sample)
    twister.state = {"bit_generator": "MT19937", "state": {"key": np.array(key, np.uint32), "pos": position}}
    column, drawn, means = np.array([level_of[kind] for kind in sample]), np.empty(0, np.int64), []
    for _ in range(_RESAMPLES):
        while len(drawn) < size:
            words = twister.random_raw(size).view(np.int64) >> (32 - size.bit_length())
            drawn = np.concatenate([drawn, words.compress(words < size)])
        tally, drawn = np.bincount(column.take(drawn[:size]), minlength=len(levels)).tolist(), drawn[size:]
        means.append(sum((value * tally[level] for value, level in levels.items()), Fraction(0)) / size)
    means.sort()
    return means[_RANKS[0]], means[_RANKS[1]]
