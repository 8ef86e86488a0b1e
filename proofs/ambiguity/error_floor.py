"""When half the ambiguity bounds the expected error of a build from below.

All figures are means over inputs, so one input decides. The error of a build is its distance from the intended outcome.
"""

from collections.abc import Sequence
from fractions import Fraction
from itertools import combinations_with_replacement, permutations, product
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

    def ambiguity(self) -> Fraction:
        builds = list(zip(self.weights, self.outcomes, strict=True))
        pairs = list(permutations(builds, 2))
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
        check.at_most("half the ambiguity", ensemble.ambiguity() / 2, ensemble.error(), within=(0, Fraction(1, 2)))


@claim("ambiguity/half-with-equal-weights", source=SOURCE, twins={"two thirds": {"share": Fraction(2, 3)}})
def equal_weights(check: Check, share: Fraction = Fraction(1, 2)) -> None:
    """If all builds weigh the same, and distances obey the triangle inequality, half the ambiguity is at most the
    expected error, whatever is intended."""
    with check.proved("any number of builds, by induction on them"):
        _floor_from_triangles(check, share)


def _floor_from_triangles(check: Check, share: Fraction) -> None:
    """For builds of equal weight, of which any two are at most the sum of their errors apart.

    m builds have errors that add up to E, and distances that add up to `pairs`. The distances from a further build,
    whose error is `err`, add up to `new`. All these sums start at 0.
    """
    sizes = dict.fromkeys(("pairs", "E", "new", "err", "other", "d", "m"), "[0, inf)")
    check.formula("new + d <= E + other + (m + 1)*err", where="new <= E + m*err and d <= other + err", **sizes)
    check.formula("pairs + new <= m*(E + err)", where="pairs <= (m - 1)*E and new <= E + m*err", **sizes)
    check.formula(f"{share}*pairs/comb(m, 2) <= E/m", where="pairs <= (m - 1)*E", **sizes | {"m": "2.."})


@claim("ambiguity/half-needs-equal-weights", source=SOURCE, twins={"the heaviest build errs": {"lightest": False}})
def unequal_weights(check: Check, lightest: bool = True) -> None:
    """With any weights that are not all equal, the stated floor fails when the lightest build alone is wrong."""
    with check.proved("all weights, by induction on the other builds, from one whose weight differs"):
        # The wrong build weighs w. The weights of the others add up to R, and their squares to Q.
        sizes, order = dict.fromkeys(("w", "v", "R", "Q"), "(0, inf)"), "<" if lightest else ">"
        check.formula("w*v < v**2", where=f"w {order} v", **sizes)
        check.formula("w*(R + v) < Q + v**2 <= (R + v)**2", where=f"w*R < Q <= R**2 and w {order}= v", **sizes)
        check.formula("w*R/((w + R)**2 - w**2 - Q) > w/(w + R)", where="w*R < Q <= R**2", **sizes)


@claim("ambiguity/half-over-all-pairs", source=SOURCE, twins={"different builds alone": {"with_itself": False}})
def all_pairs(check: Check, with_itself: bool = True) -> None:
    """With any weights, half the mean distance over all ordered pairs, a build with itself included, is at most the
    expected error, if distances obey the triangle inequality."""
    with check.proved("all weights, by induction on the builds: adding one keeps Σ w w d ≤ 2 (Σ w)(Σ w e)"):
        sizes = dict.fromkeys(("pairs", "W", "E", "w", "err", "new", "other", "d"), "[0, inf)")
        # `new` is the weighted sum of the distances from the new build, each of them at most the two errors.
        given = "new <= E + W*err and d <= other + err"
        check.formula("new + w*d <= E + w*other + (W + w)*err", where=given, **sizes)
        given = "pairs <= 2*W*E and new <= E + W*err"
        check.formula("pairs + 2*w*new <= 2*(W + w)*(E + w*err)", where=given, **sizes)
        weight = "W**2" if with_itself else "(W**2 - Q)"  # of the pairs, where Q is the sum of the squared weights
        check.formula(f"pairs/{weight}/2 <= E/W", where="pairs <= 2*W*E and 0 < Q <= W**2", Q="(0, inf)", **sizes)


@claim("ambiguity/severities", source=SOURCE, twins={"three times": {"factor": 3}})
def severities(check: Check, factor: int = 2) -> None:
    """The severities obey the triangle inequality exactly when format ≤ 2 value, format ≤ 2 crash and value ≤ 2 crash.
    If the intended outcome is never a crash, the floor for equal weights needs only the first."""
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
        _floor_from_triangles(check, Fraction(1, 2))


@claim(
    "ambiguity/half-with-a-tolerance",
    source=f"our own addition to {SOURCE}",
    twins={"errors within the tolerance are forgiven": {"forgiven": 1}},
)
def tolerant_comparison(check: Check, forgiven: int = 0) -> None:
    """If builds are compared within a tolerance, the floor holds of errors that are counted exactly."""
    with check.proved("all values and tolerances, and any number of builds of equal weight"):
        a, b, intended, tolerance = z3.Reals("a b intended tolerance")

        def apart(x: Any, y: Any, slack: Any) -> Any:
            return z3.If(z3.Abs(x - y) > slack, 1, 0)

        errors = apart(a, intended, forgiven * tolerance) + apart(b, intended, forgiven * tolerance)
        check.valid("two builds are at most their errors apart", apart(a, b, tolerance) <= errors, [tolerance >= 0])
        _floor_from_triangles(check, Fraction(1, 2))
