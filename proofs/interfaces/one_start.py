"""Theorem 1, and the lemmas of Appendix G."""

from fractions import Fraction
from functools import cache
from itertools import product
from typing import Any, NamedTuple

import sympy
from flint import ctx, fmpz_poly

import verify
from verify.claims import Check, claim

from ..balls import ball
from . import source
from .tools import coefficients, kernel
from .tools.coefficients import alpha, logarithm, long_run_coefficient, m, mean, omega, suffices, xi
from .tools.completions import disagreement, one_cube, placed
from .tools.corpus import Sampled, from_one_state, stuck_corner
from .tools.tables import UNIT, against_gamma, distance, edited, failing, kinds, mass, samples

HALF = Fraction(1, 2)
FAINT = Fraction(1, 10**8)  # a mean at which γ is so small that even a large multiple of it is below 1


@claim(
    "interfaces/theorem-1a",
    source=source("Theorem 1(a)"),
    twins={
        "the leading constant one less": {"leading": 231503},
        "38759": {"linear": 38759},
        "38495": {"quadratic": 38495},
        "8 log(1 + 2m)": {"of_log": 8},
        "127 in Lemma 36": {"of_kernel": 127},
        "K below 1": {"scale": Fraction(1, 10**7)},
    },
)
def one_start_state(
    check: Check,
    leading: int = 231504,
    linear: int = 38760,
    quadratic: int = 38496,
    of_log: int = 9,
    of_kernel: int = 200,
    scale: Fraction = Fraction(1),
) -> None:
    """From one start state, with m ≥ 2 and any mean ℓ > 0, D ≤ Kγ for K = m²(231504 + 9 log(1 + 2m))."""
    with check.proved("K from the cases of Lemma 36, inequalities (18) to (28), and the four cases of the mean"):
        kernel.check_cases(check, of_kernel)
        derived = sympy.Poly(coefficients.simplified_middle_means(of_kernel), alpha, logarithm)
        terms = [derived.coeff_monomial(term) for term in (alpha, alpha**2, logarithm)]
        check.identity(
            "(28) has three terms", derived.as_expr(), terms[0] * alpha + terms[1] * alpha**2 + terms[2] * logarithm
        )
        exact = coefficients.middle_means(of_kernel).subs(
            {omega: mean + m * logarithm * (1 + mean) / mean, alpha: mean / m}
        )
        simple = (m**2 * derived.as_expr()).subs(alpha, mean / m)
        check.formula(f"{exact} <= {simple}", m="[2, inf)", l="[2, inf)", L="[0, inf)")
        check.formula("min(t, 1)/(1 - exp(-t)) <= 2", "1/(1 - exp(-t)) <= 1 + 1/t", t="(0, inf)")
        for name, term, stated in zip(("α", "α²", "the logarithm"), terms, (linear, quadratic, of_log), strict=True):
            suffices(check, f"the factor of {name}", term, stated)
        # All factors are positive, so the middle means are worst at α = 2.
        suffices(check, "the leading constant", 2 * linear + 4 * quadratic, leading)
        long_runs = str(sympy.simplify(long_run_coefficient(m, sympy.Integer(2)))).replace("E", "e")
        check.formula(f"{long_runs} <= 48*m**2", f"max(48*m**2, 1 + 2*m, 296*m**2) <= {leading}*m**2", m="[2, inf)")
        least = coefficients.simplified_middle_means(kernel.NEEDED).subs({alpha: 2, logarithm: 0})
        check.record(f"the leading constant with {kernel.NEEDED} in Lemma 36", int(least))
    # Kγ < 1 needs a failure that runs seldom reach: a short mean, or a long way. At the greatest D/γ it is far above 1.
    chosen = [("one-start-record", verify.read_interface("one-start-record"), Fraction(2, 3))]
    chosen += [
        (f"a stuck corner with m = {k}", stuck_corner(k), Fraction(1, n)) for k, n in ((4, 100), (5, 20), (6, 10))
    ]
    scope, cases = from_one_state(check, FAINT, 1)
    scope = f"the interface with the greatest known D/γ; cubes with m = 4 to 6 and a far failure; {scope}"
    for _, table, _, measure in check.instances(scope, [*(Sampled(*one, samples(*one[1:])) for one in chosen), *cases]):
        count = len(table.variables)
        against_gamma(check, table, measure, ball(scale * count**2) * (leading + of_log * ball(1 + 2 * count).log()))
    check.remark("No known interface has D/γ near K, so the instances cannot test its size: only the derivation does.")


@claim("interfaces/theorem-1b-on-tables", source=source("Theorem 1(b)"), twins={"geometric runs": {"fixed": False}})
def fixed_run_lengths(check: Check, fixed: bool = True) -> None:
    """The gallery's tables for Theorem 1(b) have γ = 0, and the solver finds D = D∞ = 1/2."""
    most, longest = (5, 8) if check.thorough else (4, 4)
    sizes = [{"m": count, "k": k} for count in range(2, most + 1) for k in range(1, longest + 1)]
    for size in check.instances(f"the paper's construction for m = 2 to {most} and k = 1 to {longest}", sizes):
        table = verify.read_interface("theorem-1b:m={m},k={k}".format(**size))
        measure = edited(table, table.start, size["k"]) if fixed else samples(table, size["k"])
        check.equal("the greatest start mass", max(table.start), 1)
        check.equal("γ", mass(measure, failing(table)), 0)
        check.equal("D∞ and D", [distance(table, measure, added) for _, added in kinds(table)], [HALF, HALF])


def _exponentials(n: int, k: int, run_mean: Fraction) -> list[tuple[int, Any]]:
    """e^(−t/ℓ) (1 − e^(−t/n))^k (1 + e^(−t/n))^(n − k) as a sum of terms c e^(−bt): each c and b."""
    factors = (fmpz_poly([1, -1]) ** k * fmpz_poly([1, 1]) ** (n - k)).coeffs()
    return [(int(factor), ball(1 / run_mean + Fraction(j, n))) for j, factor in enumerate(factors)]


@cache
def _kernels(n: int, k: int, run_mean: Fraction, t: Fraction) -> tuple[Any, Any]:
    """The integral kernel and the Stein kernel of that density, at t."""
    with ctx.workprec(2048):
        terms = [(c, b, c * (-b * ball(t)).exp()) for c, b in _exponentials(n, k, run_mean)]
        total, later = sum(c / b for c, b, _ in terms), sum(now / b for _, b, now in terms)
        density, centre = sum(now for *_, now in terms), sum(c / b**2 for c, b, _ in terms) / total
        moment = sum(now * ((ball(t) - centre) / b + 1 / b**2) for _, b, now in terms)
        return (total - later) * later / (total * density), moment / density


class _Point(NamedTuple):
    size: int
    weight: int
    mean: Fraction
    time: Fraction


def _grid(check: Check, means: list[Fraction], least: int) -> tuple[str, list[_Point]]:
    sizes = [n for n in (1, 2, 3, 8, 24, *[48, 64] * check.thorough) if n >= least]
    times = [Fraction(2) ** power for power in range(-8, 9, 1 if check.thorough else 2)]
    cases = [_Point(n, k, *rest) for n in sizes for k in sorted({0, 1, n // 2, n}) for rest in product(means, times)]
    return f"a grid of sizes up to {sizes[-1]}, weights, means, and times from 1/256 to 256", cases


@claim(
    "interfaces/lemma-36",
    source=source("Lemma 36"),
    twins={"127": {"factor": 127}, "1/2 on the grid": {"scale": Fraction(1, 400)}},
)
def integral_kernel(check: Check, factor: int = 200, scale: Fraction = Fraction(1)) -> None:
    """The density ψ of the stopping time, given the predicted label, has Ψ(1 − Ψ)/ψ ≤ 200(1 + ℓ/n) min(t, n)."""
    with check.proved("the factor, from the slopes of log ψ and the five cases of the proof"):
        kernel.check_cases(check, min(factor, kernel.NEEDED))
        kernel.check_slopes(check)
    check.remark(f"The proof needs only {kernel.NEEDED}.")
    for n, k, run_mean, t in check.instances(*_grid(check, [Fraction(1, 8), Fraction(2), Fraction(64)], 1)):
        bound = scale * factor * (1 + run_mean / n) * min(t, Fraction(n))
        check.at_most("Ψ(1 − Ψ)/ψ", _kernels(n, k, run_mean, t)[0], bound)


@claim("interfaces/lemma-37", source=source("Lemma 37"), twins={"half of ξ": {"share": HALF}})
def stein_kernel(check: Check, share: Fraction = Fraction(1)) -> None:
    """For 0 < ℓ < 4, the Stein kernel of the stopping time, given the predicted label, is at most ℓt/(1 − ℓ/4)."""
    with check.proved("the signs of the derivatives in the proof"):
        y = sympy.Symbol("y", positive=True)
        slack = sympy.Rational(1, 4) + sympy.diff(y / (sympy.exp(y) + 1), y)
        numerator = sympy.exp(y) + 6 + 5 * sympy.exp(-y) - 4 * y
        check.identity("the slope of φ1", slack * 4 * (sympy.exp(y) + 1) ** 2 * sympy.exp(-y), numerator)
        check.formula(f"{numerator} >= 0", "(1 + y)*exp(-y) <= 1", "exp(y)*(1 - y) <= 1", y="(0, inf)")
        check.formula("1 - xi/l + xi/4 == 0", where="xi == l/(1 - l/4)", l="(0, 4)", xi="(0, inf)")
    for n, k, run_mean, t in check.instances(*_grid(check, [Fraction(1, 8), Fraction(1), Fraction(7, 2)], 2)):
        limit = share * run_mean / (1 - run_mean / 4) * t
        check.at_most("the Stein kernel", _kernels(n, k, run_mean, t)[1], limit)


@cache
def _short_factors(count: int, run_mean: Fraction) -> list[Fraction]:
    known = {m: count, mean: run_mean, xi: run_mean / (1 - run_mean / 4)}
    return [Fraction(str(factor.subs(known))) for factor in coefficients.short_means()]


@claim(
    "interfaces/lemma-38",
    source=source("Lemma 38"),
    twins={"295": {"factor": 295}, "a coefficient below 1/10": {"scale": Fraction(1, 10**5)}},
)
def short_means(check: Check, factor: int = 296, scale: Fraction = Fraction(1)) -> None:
    """From one start state at which the laws hold, with m ≥ 2 and 0 < ℓ ≤ 2, D ≤ 296m²γ."""
    missed, raised = coefficients.short_means()
    with check.proved("the factor from Lemma 37, and the variances of the write counts"):
        # The paper bounds the two factors apart: that of the setter by 8m², and 5 + 8ξ by its value at ℓ = 2.
        check.formula(f"{sympy.cancel(m * mean * raised)} <= 8*m**2", "l/(1 - l/4) <= 4", m="[2, inf)", l="(0, 2]")
        suffices(check, "the factor of m²", 8 * sympy.cancel(missed / (m * mean)).subs(xi, 4), factor)
        changed = "y/(1 - exp(-y)) - y**2*exp(-y)/(1 - exp(-y))**2"
        check.formula(f"{changed} <= y", "y/(1 + exp(-y)) + y**2*exp(-y)/(1 + exp(-y))**2 <= 2*y", y="(0, inf)")
    for _, table, run_mean, measure in check.instances(*from_one_state(check, FAINT, 1)):
        count, gamma, (cube, miss) = len(table.variables), mass(measure, failing(table)), one_cube(table, run_mean)
        to_miss, by_a_setter = _short_factors(count, run_mean)
        check.at_most("the chance to miss the chosen state", miss, to_miss * gamma, within=UNIT)
        for _, added in kinds(table):
            built = disagreement(table, measure, placed(table, [cube], added))
            check.at_most("the one-cube record", built, by_a_setter * miss, within=UNIT)
        against_gamma(check, table, measure, scale * factor * count**2)
