"""The intervals, against the distributions that they are about."""

import math
import random
import re
from collections import Counter
from fractions import Fraction

import pytest

from verify.ambiguity.intervals import hoeffding, interval_of_mean
from verify.ambiguity.wording import _interval

CHANCES = [0, 0.001, 0.01, 0.05, 0.1, 0.2, 0.35, 0.5, 0.8, 0.95, 0.999, 1]


def interval(sample, seed=0, most=1):
    return interval_of_mean(sample, Counter(sample), {each: Fraction(each) / 10 for each in sample}, most, seed)


@pytest.mark.parametrize("size", [1, 2, 5, 30, 200])
def test_hoeffding_misses_on_either_side_at_most_once_in_forty(size):
    intervals = [hoeffding(Fraction(count, size), size) for count in range(size + 1)]
    for p in CHANCES:
        chances = [math.comb(size, k) * p**k * (1 - p) ** (size - k) for k in range(size + 1)]
        assert sum(chance for chance, (low, _) in zip(chances, intervals, strict=True) if low > p) <= 0.025
        assert sum(chance for chance, (_, high) in zip(chances, intervals, strict=True) if high < p) <= 0.025
    assert intervals[0][1] == 1 - intervals[-1][0] == pytest.approx(1 - 0.025 ** (1 / size), rel=1e-3)


@pytest.mark.parametrize("size", [1, 10, 100])
def test_the_mean_cost_is_covered_whatever_the_mix_of_tiers(size):
    rng, covered = random.Random(size), []
    for value in CHANCES:
        for form in (0, (1 - value) / 2, 1 - value):
            samples = (rng.choices([10, 1, 0], [value, form, 1 - value - form], k=size) for _ in range(8))
            mean = Fraction(value) + Fraction(form) / 10
            covered += [low <= mean <= high for low, high in (interval(s, rng.randrange(100)) for s in samples)]
    assert sum(covered) >= 0.95 * len(covered)


@pytest.mark.parametrize("size", [1, 3, 1000, 10**6, 10**9])
@pytest.mark.parametrize("mean", [0, Fraction(1, 10), Fraction(2, 3), 1])
def test_a_sample_without_spread_leaves_doubt(size, mean):
    low, high = hoeffding(Fraction(mean), size)
    shown = [Fraction(end) for end in re.fullmatch(r"95% interval (.*) to (.*)", _interval((low, high))).groups()]
    assert 0 <= shown[0] <= low <= mean <= high <= shown[1] <= 1
    assert low < high
    if size <= 1000:
        assert interval([30 * mean] * size, most=3) == (3 * low, 3 * high)
