"""The sample distribution, and random edits from a sample: Lemmas 6 to 8, Corollary 10 and Proposition 41.

An inequality between measures is proved at one state, whose masses are real unknowns. A chance that something goes
wrong along a path is at most the mean number of bad steps, and Lemma 6 bounds the chance of each.
"""

from collections.abc import Callable
from fractions import Fraction
from typing import Any

import sympy
import z3

from verify.claims import Check, claim

from .. import source
from ..tools.symbolic import (
    ANY,
    BIT,
    INTEGER,
    LABEL,
    Unknown,
    Word,
    indicator,
    induction,
    s,
    summed,
    x,
)

HALF = Fraction(1, 2)
_mean, _power = z3.Reals("l power")
_Q, _RISE = _mean / (1 + _mean), 1 + 1 / _mean


def _prove_lemma_8(check: Check, factor: Any, given: list[Any], compounds: bool = True) -> None:
    """`power` is factor^s."""
    low, high, chance = z3.Reals("low high P")
    terms, below = [low * chance, high * chance], [low <= _power * high, chance >= 0]
    summed(check, "an edit keeps μ′ ≤ cμ", lambda first, second: first <= _power * second, terms, below)

    def holds(after: Any, now: Any, power: Any) -> Any:
        return z3.And(power >= 1, after <= (power if compounds else factor) * now)

    now, once, later = z3.Reals("μ μP μP^(s+1)")
    check.valid("μP^s ≤ λ^s μ, at the start", holds(now, now, z3.RealVal(1)), [*given, now >= 0])
    # By the sum above, the inequality for s at all states gives the same one with an edit on each side.
    step = [*given, now >= 0, holds(later, once, _power), once <= factor * now]
    check.valid("μP^s ≤ λ^s μ, one step on", holds(later, now, _power * factor), step)


@claim("interfaces/lemma-8", source=source("Lemma 8"), twins={"one factor λ in all": {"compounds": False}})
def subinvariance(check: Check, compounds: bool = True) -> None:
    """If one edit raises a measure by at most λ, then s edits raise it by at most λ^s."""
    with check.proved("all interfaces and measures, by induction on the states and on s"):
        _prove_lemma_8(check, factor := z3.Real("λ"), [factor >= 1], compounds)


def _prove_lemma_6(check: Check, spared: int = 0, offset: int = 1) -> None:
    # With partial sums of equation (1): μ_(n+1) = (1 − q)ν + q μ_n P. `power` is q^(n+1), and `term` is νP^(n+2).
    start, longer, edited, term = z3.Reals("ν μ μP term")

    def solves(total: Any, after: Any) -> Any:
        return total == (1 - _Q) * start + _Q * after

    check.valid("the equation, for one term", solves((1 - _Q) * start, 0), _mean > 0)
    added = (1 - _Q) * _power * term
    check.valid(
        "the equation, for one term more",
        solves(longer + _Q * added, edited + added),
        [_mean > 0, solves(longer, edited)],
    )
    limit = [_mean > 0, start >= 0, edited >= 0, solves(longer, edited)]
    check.valid("ν ≤ (1 + ℓ)μ", start <= (offset + _mean) * longer, limit)
    check.valid("μP ≤ μ/q", z3.And(edited <= (1 if spared else _RISE) * longer, _RISE * _Q == 1), limit)
    _prove_lemma_8(check, _RISE, [_mean > 0])


@claim(
    "interfaces/lemma-6",
    source=source("Lemma 6"),
    twins={"one power of q less": {"spared": 1}, "ν ≤ ℓμ": {"offset": 0}},
)
def sample_distribution(check: Check, spared: int = 0, offset: int = 1) -> None:
    """The sample distribution solves μ = (1 − q)ν + qμP. So s edits raise it by at most q^−s, and ν ≤ (1 + ℓ)μ."""
    facts = "a geometric series converges, and a matrix P is linear and continuous"
    with check.proved(
        f"all interfaces, starts and means, by induction on the series and on s; taken as known: {facts}"
    ):
        _prove_lemma_6(check, spared, offset)


@claim("interfaces/lemma-7", source=source("Lemma 7"), twins={"coverage of 2/3": {"least": Fraction(2, 3)}})
def runs_and_coverage(check: Check, least: Fraction = HALF) -> None:
    """A run has ℓ writes on average. t draws miss a variable with chance at most m(1 − 1/m)^t ≤ m e^(−t/m).
    So t_m = ⌈m log 2m⌉ draws, which are at least m, cover all with chance 1/2 or more."""
    facts = "the union bound; the chances of independent events multiply; n q^n tends to 0 if q < 1"
    with check.proved(f"all ℓ, m and t, by induction on t; taken as known: {facts}"):
        # At t ≥ m log 2m, `extra` is t/m − log 2m.
        check.formula(f"1 - m*exp(-log(2*m))*exp(-extra) >= {least}", m="[1, inf)", extra="[0, inf)")
        check.formula("log(2*m) >= 1", m="[2, inf)")
        check.formula("log(2*m) > 0", "0 <= 1 - 1/m <= exp(-1/m)", m="[1, inf)")  # the first gives t_1 ≥ 1
        misses, decay, bound = z3.Reals("misses decay bound")
        step = [misses >= 0, misses <= decay, _power >= 0, _power <= bound]
        check.valid("powers keep the order", z3.And(_power * misses >= 0, _power * misses <= bound * decay), step)
        mean, k = sympy.Symbol("l", positive=True), sympy.Symbol("k", integer=True, nonnegative=True)
        q = mean / (1 + mean)

        def partial_mean(n: Any) -> Any:
            """Of the runs with fewer than n writes. It tends to ℓ, as q < 1."""
            return mean - (mean + n) * q**n

        check.identity("the mean, with no term", partial_mean(0), 0)
        check.identity(
            "the mean, with one term more",
            sympy.expand(partial_mean(k + 1) / q**k, power_base=False),
            (partial_mean(k) + k * (1 - q) * q**k) / q**k,
        )


def _counts_faults(
    check: Check, word: Word, right: Callable[[Any], Any], fault: Any, given: list[Any], step: list[Any]
) -> None:
    """If `right` ever fails along the word, then `fault` has held at an earlier position."""
    faults, wrong = z3.Function("faults", INTEGER, INTEGER), z3.Function("was wrong", INTEGER, BIT)
    given = [*given, faults(0) == 0, wrong(0) == z3.Not(right(0))]
    step = [*step, faults(s + 1) == faults(s) + indicator(fault), wrong(s + 1) == z3.Or(wrong(s), z3.Not(right(s + 1)))]

    def holds(k: Any) -> Any:
        return z3.And(indicator(wrong(k)) <= faults(k), z3.Or(wrong(k), right(k)))

    induction(check, "nothing goes wrong without a fault", holds, word.length, given, step)


def _sums_faults(check: Check, share: Fraction, of_e: Fraction) -> None:
    """A fault at step s has chance at most q^−s times a rate. `power` is q^−s, and `total` the mean so far."""
    total, chance, rate, m, k, e, growth = z3.Reals("total chance rate m k e exp(k/l)")

    def holds(mean_faults: Any, power: Any) -> Any:
        return mean_faults <= z3.RealVal(share) * _mean * (power - 1) * rate

    known = [_mean > 0, rate >= 0, _power >= 1]
    check.valid("the mean of the faults, at the start", holds(0, 1), known)
    step = [*known, holds(total, _power), chance <= _power * rate]
    check.valid("the mean of the faults, one step on", holds(total + chance, _power * _RISE), step)
    check.formula(f"exp(y) <= ({of_e})*e", f"exp(y) - 1 <= ({of_e})*e*y", y="[0, 1]")
    check.formula("log(1 + 1/l) <= 1/l", l="(0, inf)")  # so q^−k ≤ exp(k/ℓ)
    short = [_mean > 0, m >= 0, _power <= growth, growth <= e, growth - 1 <= e * k / _mean]
    check.valid("the forms for k ≤ ℓ", _mean * (_power - 1) + m * _power <= e * (k + m), short)
    _prove_lemma_6(check)


_ALONG = (
    "all interfaces, starts, means and k, by induction on k and Lemma 6; taken as known: a mean is linear and monotone"
)


@claim(
    "interfaces/corollary-10",
    source=source("Corollary 10"),
    twins={"half the bound": {"share": HALF}, "e/4 for e": {"of_e": HALF / 2}},
)
def sequences_of_edits(check: Check, share: Fraction = Fraction(1), of_e: Fraction = Fraction(1)) -> None:
    """k random edits from a sample leave the path of a nearest record with chance at most ℓ(q^−k − 1)D. A wrong last
    label adds m q^−k D. For k ≤ ℓ the two bounds are at most ekD and e(k + m)D."""
    with check.proved(_ALONG):
        _sums_faults(check, share, of_e)
        word, other = Word(), Word(record := Unknown("′"))
        call = word.variable(s), word.value(s), word.path(x, s)
        given, step = [*word.starts(x), *other.starts(x)], [*word.steps(x), *other.steps(x)]
        differs = ANY.write(*call) != record.write(*call)
        _counts_faults(check, word, lambda k: word.path(x, k) == other.path(x, k), differs, given, step)
        # Each reader and setter differs on a set of mass at most D, which s edits raise to at most q^−s D. A fault is
        # the mean of this over the setters, and a wrong last label at most the sum over the m readers.
        mass, limit = z3.Reals("mass limit")
        summed(check, "the sum over the calls", lambda total, count: total <= count * limit, [mass, 1], [mass <= limit])


@claim(
    "interfaces/proposition-41",
    source=source("Proposition 41"),
    twins={"a quarter of the bound": {"share": HALF / 2}, "e/4 for e": {"of_e": HALF / 2}},
)
def reads_along_edits(check: Check, share: Fraction = Fraction(1), of_e: Fraction = Fraction(1)) -> None:
    """Within k random edits from a sample, a label differs from the predicted one with chance at most ℓ(q^−k − 1)γ,
    which for k ≤ ℓ is at most ekγ."""
    with check.proved(_ALONG):
        _sums_faults(check, share, of_e)
        word, predicted = Word(), z3.Function("predicted", INTEGER, LABEL)
        given = [*word.starts(x), predicted(0) == ANY.label(x)]
        step = [*word.steps(x), predicted(s + 1) == z3.Store(predicted(s), word.variable(s), word.value(s))]
        unlawful = z3.Not(ANY.lawful(word.path(x, s), [word.variable(s)]))
        _counts_faults(check, word, lambda k: ANY.label(word.path(x, k)) == predicted(k), unlawful, given, step)
