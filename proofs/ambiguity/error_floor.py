"""When half the ambiguity bounds the expected error of a build from below.

All figures are means over inputs, so one input decides. The error of a build is its distance from the intended outcome.
"""

from collections.abc import Sequence
from fractions import Fraction
from itertools import combinations, combinations_with_replacement, permutations, product
from typing import Any, NamedTuple

import z3

from verify.claims import Check, claim

SOURCE = 'the manual page of symbola diff, "Measuring ambiguity"'
CRASH = "crash"
OUTCOMES = ("a", "b", "A", CRASH)  # "A" differs from "a" in format alone
DEFAULT = {"crash": Fraction(1), "value": Fraction(1), "format": Fraction(1, 10)}


def _tier(one: str, other: str) -> str | None:
    if one == other:
        return None
    return "crash" if CRASH in (one, other) else "format" if one.lower() == other.lower() else "value"


def _distance(one: str, other: str, severities: dict[str, Any] = DEFAULT) -> Any:
    return severities[tier] if (tier := _tier(one, other)) else 0


class _Ensemble(NamedTuple):
    weights: Sequence[int]
    outcomes: Sequence[str]
    intended: str

    def error(self) -> Fraction:
        errors = (w * _distance(outcome, self.intended) for w, outcome in zip(self.weights, self.outcomes, strict=True))
        return Fraction(sum(errors), sum(self.weights))

    def ambiguity(self, with_itself: bool = False) -> Fraction:
        builds = list(zip(self.weights, self.outcomes, strict=True))
        pairs = list(product(builds, repeat=2) if with_itself else permutations(builds, 2))
        return Fraction(
            sum(v * w * _distance(a, b) for (v, a), (w, b) in pairs), sum(v * w for (v, _), (w, _) in pairs)
        )


def _ensembles(check: Check, heaviest: int) -> tuple[str, list[_Ensemble]]:
    most = 4 if check.thorough else 3
    shapes = [
        weights for m in range(2, most + 1) for weights in combinations_with_replacement(range(1, heaviest + 1), m)
    ]
    cases = [
        _Ensemble(w, outcomes, expected)
        for w in shapes
        for outcomes in product(OUTCOMES, repeat=len(w))
        for expected in "ab"
    ]
    return f"all ensembles of up to {most} builds with weights up to {heaviest}, at the default severities", cases


@claim("ambiguity/half-as-stated", source=SOURCE, expects="refuted", twins={"equal weights": {"heaviest": 1}})
def as_stated(check: Check, heaviest: int = 3) -> None:
    """Half the ambiguity, the weighted mean distance between two different builds, is at most the expected error."""
    check.remark(
        "The page speaks of two builds drawn from the ensemble; its command draws two different ones, by weight."
    )
    check.remark("It needs equal weights, or else pairs of a build with itself; and the triangle inequality.")
    for ensemble in check.exhaustive(*_ensembles(check, heaviest)):
        check.at_most("half the ambiguity", ensemble.ambiguity() / 2, ensemble.error())


@claim("ambiguity/half-with-equal-weights", source=SOURCE, twins={"two thirds": {"share": Fraction(2, 3)}})
def equal_weights(check: Check, share: Fraction = Fraction(1, 2)) -> None:
    """If all builds weigh the same, and distances obey the triangle inequality, half the ambiguity is at most the
    expected error, whatever is intended."""
    most = 16 if check.thorough else 8
    for m in check.exhaustive(f"all distances and errors, for 2 to {most} builds", range(2, most + 1)):
        errors, apart = (
            z3.Reals([f"e{a}" for a in range(m)]),
            {pair: z3.Real(f"d{pair}") for pair in combinations(range(m), 2)},
        )
        triangles = [distance <= errors[a] + errors[b] for (a, b), distance in apart.items()]
        check.valid(
            "the floor", z3.RealVal(share) * z3.Sum(*apart.values()) / len(apart) <= z3.Sum(errors) / m, triangles
        )


@claim("ambiguity/half-needs-equal-weights", source=SOURCE, twins={"the heaviest build errs": {"erring": -1}})
def unequal_weights(check: Check, erring: int = 0) -> None:
    """With any weights that are not all equal, the stated floor fails when the lightest build alone is wrong."""
    most = 6 if check.thorough else 4
    shapes = (weights for m in range(2, most + 1) for weights in combinations_with_replacement(range(1, 7), m))
    for weights in check.exhaustive(f"up to {most} builds with weights up to 6", shapes):
        if len(set(weights)) > 1:
            ensemble = _Ensemble(weights, ["ab"[a == erring % len(weights)] for a in range(len(weights))], "a")
            check.that("the floor is above the error", ensemble.ambiguity() / 2 > ensemble.error())


@claim("ambiguity/half-over-all-pairs", source=SOURCE, twins={"different builds alone": {"with_itself": False}})
def all_pairs(check: Check, with_itself: bool = True) -> None:
    """With any weights, half the mean distance over all ordered pairs, a build with itself included, is at most the
    expected error, if distances obey the triangle inequality."""
    with check.proved("by induction on the builds: adding one keeps Σ w w d ≤ 2 (Σ w)(Σ w e)"):
        sizes = dict.fromkeys(("pairs", "W", "E", "w", "err", "new"), "[0, inf)")
        # `new` is the weighted sum of the distances from the new build, each of them at most the two errors.
        given = "pairs <= 2*W*E and new <= E + W*err"
        check.formula("pairs + 2*w*new <= 2*(W + w)*(E + w*err)", where=given, **sizes)
    for ensemble in check.exhaustive(*_ensembles(check, 3)):
        check.at_most("half the mean", ensemble.ambiguity(with_itself) / 2, ensemble.error())


@claim("ambiguity/severities", source=SOURCE, twins={"three times": {"factor": 3}})
def severities(check: Check, factor: int = 2) -> None:
    """The severities obey the triangle inequality exactly when format ≤ 2 value, format ≤ 2 crash and value ≤ 2 crash.
    If the intended outcome is never a crash, the floor needs only the first."""
    with check.proved("all severities, over every pattern of three outcomes"):
        costs = dict(zip(DEFAULT, z3.Reals(list(DEFAULT)), strict=True))
        kinds = ("aa", "aA", "Aa", "b", "B", "c", CRASH)

        def triangles(middles: Sequence[str]) -> Any:
            sides = (((a, b), (a, t), (t, b)) for a, b, t in product(kinds, kinds, middles) if a != b)
            return z3.And(
                [_distance(*ab, costs) <= _distance(*at, costs) + _distance(*tb, costs) for ab, at, tb in sides]
            )

        first, given = costs["format"] <= factor * costs["value"], [cost >= 0 for cost in costs.values()]
        others = [costs[tier] <= factor * costs["crash"] for tier in ("format", "value")]
        check.valid("all triangles", triangles(kinds) == z3.And(first, *others), given)
        check.valid("those through an outcome that is no crash", triangles(kinds[:-1]) == first, given)


@claim(
    "ambiguity/half-with-a-tolerance",
    source=f"our own addition to {SOURCE}",
    twins={"errors within the tolerance are forgiven": {"forgiven": 1}},
)
def tolerant_comparison(check: Check, forgiven: int = 0) -> None:
    """If builds are compared within a tolerance, the floor holds of errors that are counted exactly."""
    scope = "two builds and an intended value from 0 to 4, at a tolerance of 1"
    for a, b, intended in check.exhaustive(scope, product(range(5), repeat=3)):
        errors = sum(abs(value - intended) > forgiven for value in (a, b))
        check.at_most("half the ambiguity", Fraction(abs(a - b) > 1, 2), Fraction(errors, 2))
