"""The comparison and the formulas, against their definitions."""

import random
from collections import Counter
from fractions import Fraction
from functools import reduce
from itertools import combinations

import pytest

from verify.ambiguity.estimates import behaviours, error_lower_bound, estimate
from verify.ambiguity.outcomes import TIERS, Outcome, difference, grouped, raised
from verify.ambiguity.verdicts import Scale, Verdict

TOLERANCE = 0.1
NONE = frozenset()
VALUES = [1.0, 1.1, 1.2, 2.0, 20, 21, 20.5, True, "a", " A", "b", [1, 2, 3], [3, 2, 1], [2, 1, 3], [3.1, 2, 1], None]
ERRORS = [["KeyError", "LookupError"], ["IndexError", "LookupError"], ["LookupError"], ["ValueError"]]
OUTCOMES = [
    *(Outcome("output", {"v": value}) for value in VALUES),
    *(raised([*lineage, "Exception"], NONE) for lineage in ERRORS),
    Outcome("crash", "died"),
]


def verdict_of(row):
    found = {
        (a, b): each for a, b in combinations(range(len(row)), 2) if (each := difference(row[a], row[b], TOLERANCE))
    }
    return Verdict(found, tuple(map(tuple, grouped(range(len(row)), lambda a, b: (a, b) not in found))), ())


def scale_of(weights, severity=(1, 1, "1/10")):
    names = tuple(map(str, range(len(weights))))
    costs = dict(zip(TIERS, map(Fraction, severity), strict=True))
    return Scale(names, tuple(range(len(names))), dict(enumerate(map(Fraction, weights))), costs, None)


def test_no_intended_answer_makes_the_error_less_than_the_floor():
    rng = random.Random(0)
    for _ in range(400):
        builds = [(rng.choice(OUTCOMES), rng.randint(1, 5)) for _ in range(rng.randint(2, 4))]
        check_floor(builds, rng.choices([0, "1/10", 1, 5], k=3))


def check_floor(builds, severity):
    row, weights = zip(*builds, strict=True)
    scale = scale_of(weights, severity)

    def error(truth):
        costs = [scale.severity[found.tier] if (found := difference(each, truth, TOLERANCE)) else 0 for each in row]
        return Fraction(sum(weight * cost for weight, cost in zip(weights, costs, strict=True)), sum(weights))

    assert error_lower_bound(Counter([verdict_of(row)]), scale) <= min(map(error, OUTCOMES))


def test_with_equal_weights_the_floor_is_half_the_ambiguity():
    row = [Outcome("output", value) for value in ({"a": 1, "b": 2}, {"a": 2, "b": 1}, "x", "X")]
    found = estimate([verdict_of(row)], ["pool"], scale_of([2] * 4), 0)
    assert found.floor == found.ambiguity / 2 == Fraction(51, 120)


@pytest.mark.parametrize(("size", "seed"), [(200, 0), (255, 1), (256, -5), (513, 2**70)])
def test_with_enough_spread_the_interval_is_that_of_the_plain_bootstrap(size, seed):
    rng, scale = random.Random(size), scale_of([1, 2, 3])
    verdicts = [verdict_of(rng.choices(OUTCOMES[7:11], k=3)) for _ in range(size)]
    costs, draw = [int(110 * scale.cost(verdict)) for verdict in verdicts], random.Random(seed).randrange
    means = sorted(Fraction(sum(costs[draw(size)] for _ in costs), 110 * size) for _ in range(200))
    assert estimate(verdicts, [], scale, seed).interval == (means[4], means[194])


def test_chao_and_the_entropy():
    row = [Outcome("output", value) for value in (1, 1, 1, 1, 1, 2, 2, 3, 4)]
    found = behaviours([verdict_of([Outcome("output", 10 * each.value) for each in row])], scale_of([1] * 9))
    assert (len(found.classes), found.singletons, found.doubletons) == (4, 2, 1)
    assert found.chao == 4 + Fraction(8, 9) * Fraction(2, 4)
    assert found.bits == pytest.approx(2.16, abs=0.01)


@pytest.mark.parametrize(
    ("a", "b", "tier"),
    [
        (1, 1.0, None),
        (1, True, "value"),
        (10**400, 10**400 + 1, "value"),
        (10**400, float("inf"), "value"),
        (1e300, float("inf"), "value"),
        (0.0, 1e-10, None),
        ({"A": 1}, {"a": 1}, "value"),
        ({"a": ["STRASSE ", "b", "c"]}, {"a": ["b", "straße", "c"]}, "format"),
        ([1, 1, 2], [1, 2, 2], "value"),
    ],
)
def test_tiers(a, b, tier):
    for pair in ((a, b), (b, a)):
        found = difference(*(Outcome("output", value) for value in pair), 1e-9)
        assert (found and found.tier) == tier


def test_errors_are_told_apart_as_the_examples_do():
    def differ(a, b, *expected):
        return difference(*(raised([*each, "Exception"], frozenset(expected)) for each in (a, b)), 0) is not None

    assert not differ(["Mine", "ValueError"], ["Yours", "ValueError"])
    assert not differ(["Mine", "ValueError"], ["Mine"])
    assert differ(["Mine", "ValueError"], ["ValueError"], "Mine")
    assert differ(["Mine"], ["Yours"])
    assert differ(*ERRORS[:2])
    assert not differ(*ERRORS[:2], "LookupError")


def test_deep_values_compare_without_overflow_or_blow_up():
    def nested(core):
        return Outcome("output", reduce(lambda inner, _: ["not", inner], range(depth), core))

    depth = 250
    assert difference(nested("a"), nested("A"), 0).tier == "format"
    depth = 40
    assert difference(nested([1, 2]), nested([2, 1]), 0).tier == "value"
