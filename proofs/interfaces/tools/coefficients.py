"""The coefficients of law checks, put together from the paper's own inequalities. Each is a multiple of γ."""

from functools import cache
from typing import Any

import sympy
from sympy import Rational

from verify.claims import Check

m, mean, alpha, xi, omega, logarithm = sympy.symbols("m l alpha xi Omega L", positive=True)


def suffices(check: Check, what: str, derived: Any, stated: Any) -> None:
    """A stated constant is no less than the proof needs. That is no bound on an instance, so it has no tightness."""
    check.record(f"{what}, as derived", str(derived))
    check.that(f"{what}: {derived} ≤ {stated}", bool(derived <= stated))


@cache
def long_run_coefficient(variables: Any, ratio: Any) -> Any:
    """Theorem 19 at t = t' = t_m and λ = 1 + 1/(αm), with h_t ≥ 1/2. Of the terms in λ^t, the square is kept."""
    power, cover = sympy.Symbol("power"), Rational(1, 2)
    phi = (power - 1) / (1 / (ratio * variables)) / cover
    square = sympy.Poly(phi * (1 + power / cover), power).coeff_monomial(power**2)
    return square * (2 * sympy.E * variables) ** (2 / ratio)


@cache
def middle_means(kernel: int) -> Any:
    """Appendices G.4 to G.6, for 2 ≤ ℓ. α is ℓ/m, Ω is that of equation (21), and `kernel` is Lemma 36's factor."""
    not_strongly_good = (4 + 2) * mean + 4  # (18): four overwrites and two commutations on the path, four at its end
    histories = 2 * m * 2 * mean  # (23): either of two words fails, and each edit has two instances
    time = 4 * kernel * (1 + alpha) * 2 * m * not_strongly_good  # (25): by (19), Lemma 36, and a weight of at most 2
    readings = m * omega  # (24)
    initial_label = 2 * m * ((6 + 2 * alpha) * not_strongly_good + 12 + 6)  # (26)
    missed = histories + time + readings + initial_label  # (27)
    return sympy.expand(missed + 2 * missed + 2 * omega + 4 * omega)


@cache
def simplified_middle_means(kernel: int) -> Any:
    """Equation (28), by 4 ≤ 2ℓ, 1 ≤ ℓ/2, 6 ≤ 3m and 1/q ≤ 3/2. L is log(1 + ℓ)."""
    exact = middle_means(kernel)
    of_omega = exact.coeff(omega)
    rest = sympy.expand(exact - of_omega * omega)
    rest = rest.coeff(mean) * mean + rest.coeff(mean, 0) * mean / 2
    of_omega = of_omega.coeff(m) * m + of_omega.coeff(m, 0) * m / 2
    return sympy.expand((rest + of_omega * (mean + Rational(3, 2) * m * logarithm)).subs(mean, alpha * m) / m**2)


def short_means() -> tuple[Any, Any]:
    """Appendix G.7: the chance that a run misses the chosen state, and the factor by which a setter can raise it."""
    return 2 * m * 2 * mean * (1 + 2 * xi) + m * mean, 1 + 2 * m * (1 + mean) / mean
