"""The factor of Lemma 36, from the cases of its proof.

Ψ(1 − Ψ)/ψ is at most the integral of ψ/ψ(t) on either side of t. Where ψ does not rise away from t, that integral
gains at most the length; where its logarithm falls at a rate c, at most 1/c. So each case needs the sign and size of
the slope S of log ψ, and then gives a bound to hold against the lemma's. They need a factor of 128; the paper says 200.
"""

from typing import Any

import sympy
import z3

from verify.claims import Check

NEEDED = 128
n, k, mean, t, z, w = z3.Reals("n k l t z w")  # w is n(exp(z/n) − 1)
_SIZES = [n >= 1, k >= 0, k <= n, mean > 0, t > 0]
_SLOPE = -1 / mean + k / w - (n - k) / (w + 2 * n)
_WIDE = n + 2 * mean  # the bound on the scale n
_SMALL, _EARLY = 64 * t < n, t <= mean / (1 + mean)
_REACH, _RATE, _SHORT_REACH = 32, 16, 8


def _cases() -> dict[str, tuple[list[Any], Any]]:
    """Where each applies, and the bound that the slopes give there."""
    late = [_SMALL, z3.Not(_EARLY)]
    return {
        "t ≥ n/64": ([z3.Not(_SMALL)], _WIDE),
        "before the mode": ([_SMALL], t),
        "t ≤ q": ([_SMALL, _EARLY], 3 * t),
        "t > q and ℓ ≥ 2": ([*late, mean >= 2], _REACH * t + _RATE + 2 * _RATE / n * _WIDE),
        "t > q and ℓ < 2": ([*late, mean < 2], _SHORT_REACH * t + 2 * mean),
    }


def check_cases(check: Check, factor: int) -> None:
    for name, (where, bound) in _cases().items():
        limit = factor * (1 + mean / n) * z3.If(t < n, t, n)
        check.valid(f"the factor {factor} for {name}", bound <= limit, [n >= 1, mean > 0, t > 0, *where])


def check_slopes(check: Check) -> None:
    # About the mode, S is a multiple of (v − 1)/ℓ by at least 1. p and −r are the roots of the paper's quadratic.
    size, run, v, p, r = sympy.symbols("n l v p r", positive=True)
    weight, y = sympy.Symbol("k"), p * v
    slope = -1 / run + weight * y / (size * (1 - y)) - (size - weight) * y / (size * (1 + y))
    quadratic = (size / run + size) * y**2 + (2 * weight - size) * y - size / run
    check.identity("S as a quadratic", size * (1 - y**2) * slope, quadratic)
    factored = (y - p) * (y + r) / (run * p * r * (1 - y**2))
    check.identity("S about the mode", factored, (v - 1) / run * (1 + p * v / r) / (1 - y**2))
    check.formula("n + l/(e - 1) <= n + 2*l", "n + l/(1 - 1/e) <= n + 2*l", "e <= 3", n="[1, inf)", l="(0, inf)")

    check.formula("exp(y) - 1 >= y", y="(0, inf)")
    check.formula("exp(y) - 1 < 2*y", y="(0, 1]")
    far = [*_SIZES, z > 0, w >= z]
    near = [*far, w < 2 * z, z <= n]
    check.valid("S is not steep", -1 / mean - z3.Q(1, 2) <= _SLOPE, far)
    check.valid("so ψ falls by at most e before q", (1 / mean + z3.Q(1, 2)) * t <= 1, [*_SIZES, _EARLY])
    check.valid("the mode is past k/2", _SLOPE > 0, [*near, mean >= 2, 2 * z <= k])
    check.valid("the mode is past kℓ/(2 + ℓ)", _SLOPE > 0, [*near, z * (2 + mean) <= k * mean])
    check.valid("ψ falls, for ℓ ≥ 2", _RATE * _SLOPE <= -1, [*near, _SMALL, k <= 2 * t, z >= _REACH * t])
    check.valid("it falls for half of n", n - _REACH * t >= n / 2, _SMALL)
    check.formula(f"n*exp(-n/{2 * _RATE}) <= {2 * _RATE}", n="[1, inf)")
    beyond = [mean < 2, k * mean <= (2 + mean) * t, z >= _SHORT_REACH * t]
    check.valid("ψ falls, for ℓ < 2", 2 * mean * _SLOPE <= -1, [*far, *beyond])
