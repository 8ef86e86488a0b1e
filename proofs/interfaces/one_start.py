"""Theorem 1, and the lemmas of Appendix G."""

from dataclasses import replace
from fractions import Fraction
from itertools import product
from typing import Any, NamedTuple

import sympy
from flint import ctx, fmpz_poly

import verify
from verify.claims import Check, claim

from ..balls import ball
from . import source
from .tools import coefficients
from .tools.coefficients import alpha, logarithm, long_run_coefficient, m, mean, omega, xi
from .tools.completions import disagreement, one_cube, placed
from .tools.corpus import sampled
from .tools.tables import against_gamma, distance, edited, failing, kinds, mass, samples

HALF = Fraction(1, 2)
FAINT = Fraction(1, 10**9)  # a mean at which γ is so small that even a large multiple of it is below 1


@claim(
    "interfaces/theorem-1a",
    source=source("Theorem 1(a)"),
    twins={
        "the leading constant one less": {"leading": 231503},
        "38759": {"linear": 38759},
        "38495": {"quadratic": 38495},
        "8 log(1 + 2m)": {"of_log": 8},
        "K below 1/10": {"scale": Fraction(1, 10**8)},
    },
)
def one_start_state(
    check: Check,
    leading: int = 231504,
    linear: int = 38760,
    quadratic: int = 38496,
    of_log: int = 9,
    scale: Fraction = Fraction(1),
) -> None:
    """From one start state, with m ≥ 2 and any mean ℓ > 0, D ≤ Kγ for K = m²(231504 + 9 log(1 + 2m))."""
    with check.proved("K from inequalities (18) to (28), and the four cases of the mean"):
        derived = sympy.Poly(coefficients.simplified_middle_means(), alpha, logarithm)
        terms = [derived.coeff_monomial(term) for term in (alpha, alpha**2, logarithm)]
        check.identity(
            "(28) has three terms", derived.as_expr(), terms[0] * alpha + terms[1] * alpha**2 + terms[2] * logarithm
        )
        exact = coefficients.middle_means().subs({omega: mean + m * logarithm * (1 + mean) / mean, alpha: mean / m})
        simple = (m**2 * derived.as_expr()).subs(alpha, mean / m)
        check.formula(f"{exact} <= {simple}", m="[2, inf)", l="[2, inf)", L="[0, inf)")
        check.formula("min(t, 1)/(1 - exp(-t)) <= 2", "1/(1 - exp(-t)) <= 1 + 1/t", t="(0, inf)")
        for name, term, stated in zip(("α", "α²", "the logarithm"), terms, (linear, quadratic, of_log), strict=True):
            check.at_most(f"the factor of {name}", term, stated)
        # All factors are positive, so the middle means are worst at α = 2.
        check.at_most("the leading constant", 2 * linear + 4 * quadratic, leading)
        long_runs = str(sympy.simplify(long_run_coefficient(m, sympy.Integer(2)))).replace("E", "e")
        check.formula(f"{long_runs} <= 48*m**2", f"max(48*m**2, 1 + 2*m, 296*m**2) <= {leading}*m**2", m="[2, inf)")
    for _, table, run_mean, measure in check.instances(*sampled(check, FAINT, 1, 8, least_m=2, one_start=True)):
        count = len(table.variables)
        bound = ball(scale * count**2 * mass(measure, failing(table))) * (leading + of_log * ball(1 + 2 * count).log())
        for name, added in kinds(table):
            built = disagreement(table, measure, placed(table, [one_cube(table, run_mean)[0]], added))
            check.at_most(f"{name} against the one-cube record", distance(table, measure, added), built)
            if bound < 1:
                check.at_most("the one-cube record", built, bound)


@claim("interfaces/theorem-1b", source=source("Theorem 1(b)"), twins={"geometric runs": {"fixed": False}})
def fixed_run_lengths(check: Check, fixed: bool = True) -> None:
    """For each m ≥ 2 and k ≥ 1, runs of exactly k writes from one state can end with γ = 0 and D = D∞ = 1/2."""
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
    with check.proved("the factor from the cases of the proof"):
        near_mode, decay, tail = 32, 16, 32
        # The last case has t ≥ 2/3, which turns its constant terms into multiples of t.
        cases: list[Fraction | int] = [
            2 * 64,
            1,
            3,
            near_mode + Fraction(3, 2) * (decay + tail),
            Fraction(3, 2) * 2 * tail,
            8 + 2 * 3,
        ]
        check.at_most("the factor that the cases need", max(cases), factor)
        check.formula("n*exp(-n/32) <= 32", n="[1, inf)")
        check.formula("exp(y) - 1 < 2*y", "exp(y) + 1 < 4", y="(0, 1]")
        check.formula("1 - exp(-1) >= 1/2", "1/16 - (1 - 1/32)/4 < -1/16")
    with ctx.workprec(2048):
        for n, k, run_mean, t in check.instances(*_grid(check, [Fraction(1, 8), Fraction(2), Fraction(64)], 1)):
            terms = _exponentials(n, k, run_mean)
            total = sum(c / b for c, b in terms)
            density, later = (sum(c * (-b * ball(t)).exp() / b**power for c, b in terms) for power in (0, 1))
            bound = scale * factor * (1 + run_mean / n) * min(t, Fraction(n))
            check.at_most("Ψ(1 − Ψ)/ψ", (total - later) * later / (total * density), bound)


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
    with ctx.workprec(2048):
        for n, k, run_mean, t in check.instances(*_grid(check, [Fraction(1, 8), Fraction(1), Fraction(7, 2)], 2)):
            terms, time = _exponentials(n, k, run_mean), ball(t)
            centre = sum(c / b**2 for c, b in terms) / sum(c / b for c, b in terms)
            moment = sum(c * (-b * time).exp() * ((time - centre) / b + 1 / b**2) for c, b in terms)
            density = sum(c * (-b * time).exp() for c, b in terms)
            check.at_most("the Stein kernel", moment / density, share * run_mean / (1 - run_mean / 4) * t)


@claim(
    "interfaces/lemma-38",
    source=source("Lemma 38"),
    twins={"295": {"factor": 295}, "a coefficient of 1/10": {"instead": Fraction(1, 10)}},
)
def short_means(check: Check, factor: int = 296, instead: Fraction | None = None) -> None:
    """From one start state at which the laws hold, with m ≥ 2 and 0 < ℓ ≤ 2, D ≤ 296m²γ."""
    missed, raised = coefficients.short_means()
    with check.proved("the factor from Lemma 37, and the variances of the write counts"):
        # The paper bounds the two factors apart: that of the setter by 8m², and 5 + 8ξ by its value at ℓ = 2.
        check.formula(f"{sympy.cancel(m * mean * raised)} <= 8*m**2", "l/(1 - l/4) <= 4", m="[2, inf)", l="(0, 2]")
        check.at_most("the factor of m²", 8 * sympy.cancel(missed / (m * mean)).subs(xi, 4), factor)
        changed = "y/(1 - exp(-y)) - y**2*exp(-y)/(1 - exp(-y))**2"
        check.formula(f"{changed} <= y", "y/(1 + exp(-y)) + y**2*exp(-y)/(1 + exp(-y))**2 <= 2*y", y="(0, inf)")
    scope, cases = sampled(check, FAINT, HALF, 2, least_m=2, one_start=True)
    for _, table, run_mean, _ in check.instances(scope.replace("one state", "a lawful state"), cases):
        if (origin := min(set(range(len(table.states))) - failing(table), default=None)) is None:
            continue
        table = replace(table, start=tuple(Fraction(x == origin) for x in range(len(table.states))))
        count, measure = len(table.variables), samples(table, run_mean)
        gamma, (cube, miss) = mass(measure, failing(table)), one_cube(table, run_mean)
        known = {m: count, mean: run_mean, xi: run_mean / (1 - run_mean / 4)}
        check.at_most("the chance to miss the chosen state", miss, missed.subs(known) * gamma)
        for name, added in kinds(table):
            built = disagreement(table, measure, placed(table, [cube], added))
            check.at_most("the one-cube record", built, raised.subs(known) * miss)
            check.at_most(f"{name} against the one-cube record", distance(table, measure, added), built)
        against_gamma(check, table, measure, instead or factor * count**2)
