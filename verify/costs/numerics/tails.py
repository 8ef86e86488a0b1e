"""Tails of the binomial and hypergeometric distributions in interval arithmetic, and exact confidence intervals."""

from collections.abc import Callable
from fractions import Fraction
from typing import Any

from flint import arb, ctx, fmpq, fmpz

from verify.costs.numerics.quantities import Irrational, number

_MAX_EXACT_TRIALS = 20_000


def _falling_sum(term: Any, ratio: Callable[[int], Any], indices: range) -> Any:
    """Add up terms whose ratios only fall, until a geometric series bounds the rest out of sight."""
    result, exact = term, not isinstance(term, arb)
    negligible = None if exact else term * arb(2) ** -ctx.prec
    for j in indices:
        step = ratio(j)
        term *= step
        if not exact and step < 1 and (rest := term / (1 - step)) <= negligible:
            return result + rest.union(arb(0))
        result += term
    return result


def _choose(n: int, k: int) -> Any:
    return (arb(n + 1).lgamma() - arb(k + 1).lgamma() - arb(n - k + 1).lgamma()).exp()


def binomial_tail(trials: int, least: int, rate: Any) -> Any:
    """The chance of at least that many successes, as an `arb` or an `fmpq` like the rate."""
    if least <= 0 or least > trials or rate == 0 or rate == 1:
        return type(rate)(int(least <= 0 or (least <= trials and rate == 1)))
    if least < trials * rate - 1:  # the other side is the shorter sum
        return 1 - binomial_tail(trials, trials - least + 1, 1 - rate)
    if not isinstance(rate, arb) and trials > _MAX_EXACT_TRIALS:
        raise Irrational
    ways = _choose(trials, least) if isinstance(rate, arb) else fmpq(fmpz.bin_uiui(trials, least))
    odds = rate / (1 - rate)
    term = ways * rate**least * (1 - rate) ** (trials - least)
    return _falling_sum(term, lambda j: odds * (trials - j) / (j + 1), range(least, trials))


def binomial_p_value(count: int, trials: int, rate: Fraction) -> float:
    """Twice the smaller tail, if the rate is the true one."""
    with ctx.workprec(96):
        tails = (
            binomial_tail(trials, count, number(rate, 96)),
            binomial_tail(trials, trials - count, number(1 - rate, 96)),
        )
        return min(1.0, 2 * min(float(tail.upper()) for tail in tails))


def fisher_p_value(count: int, trials: int, all_count: int, all_trials: int) -> float:
    """Twice the smaller tail, if these trials are a random part of all."""
    if count * all_trials < all_count * trials:
        count, all_count = trials - count, all_trials - all_count
    others = all_trials - all_count
    with ctx.workprec(96):
        term = _choose(all_count, count) * _choose(others, trials - count) / _choose(all_trials, trials)
        tail = _falling_sum(
            term,
            lambda j: arb((all_count - j) * (trials - j)) / ((j + 1) * (others - trials + j + 1)),
            range(count, min(trials, all_count)),
        )
        return min(1.0, 2 * float(tail.upper()))


def clopper_pearson(count: int, trials: int, confidence: Fraction) -> tuple[float, float]:
    """The exact interval for a rate, rounded outwards at about six digits.

    >>> [round(end, 4) for end in clopper_pearson(1, 100, Fraction(95, 100))]
    [0.0003, 0.0545]
    """

    def end(inside: float, outside: float, tail: Callable[[Any], Any]) -> float:
        while abs(inside - outside) > 1e-6 * min(inside, outside, 1 - min(inside, outside)) and inside != outside:
            middle = (inside + outside) / 2
            if middle in (inside, outside):
                break
            inside, outside = (inside, middle) if tail(arb(middle)) < level else (middle, outside)
        return outside

    with ctx.workprec(80):
        level = number((1 - confidence) / 2, 80)
        low = end(count / trials, 0.0, lambda rate: binomial_tail(trials, count, rate))
        return low, end(count / trials, 1.0, lambda rate: binomial_tail(trials, trials - count, 1 - rate))
