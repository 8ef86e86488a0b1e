"""Sample measures, the laws, and further edits, on tables. `all_sizes` proves all of these but Proposition 44."""

from collections.abc import Callable
from fractions import Fraction
from functools import partial
from itertools import product

import sympy

import verify
from verify import Interface
from verify.claims import Check, claim

from ..balls import ball
from . import source
from .tools.coefficients import long_run_coefficient, suffices
from .tools.corpus import faint, sampled, small
from .tools.tables import (
    LAWS,
    UNIT,
    Measure,
    against_gamma,
    distance,
    edited,
    failing,
    fills_cubes,
    kinds,
    mass,
    nearest,
    samples,
    written,
)

HALF = Fraction(1, 2)


@claim("interfaces/lemma-6-on-tables", source=source("Lemma 6"), twins={"one power of q less": {"spared": 1}})
def sample_distribution(check: Check, spared: int = 0) -> None:
    """The solution of Lemma 6's equation is the series (1), obeys the lemma's bounds, and has the package's γ."""
    for _, table, mean, measure in check.instances(*sampled(check, HALF, 3)):
        q, series, run, after = mean / (1 + mean), [Fraction(0)] * len(measure), table.start, measure
        for s in range(1, 7):
            series = [total + (1 - q) * q ** (s - 1) * term for total, term in zip(series, run, strict=True)]
            run, after = edited(table, run), edited(table, after)
            # The solution is the series of equation (1): it exceeds each partial sum by what remains.
            check.equal("the series", [a + q**s * b for a, b in zip(series, after, strict=True)], list(measure))
            check.at_most("μP^s / μ", max(a / b for a, b in zip(after, measure, strict=True) if b), q ** (spared - s))
        check.at_most("ν / μ", max(a / b for a, b in zip(table.start, measure, strict=True) if a), 1 + mean)
        check.equal("γ", verify.laws(table, run_mean=mean).violation_rate, mass(measure, failing(table)))


def _is_union_of_cubes(table: Interface) -> bool:
    m = len(table.variables)
    for x, label in enumerate(table.reads):
        cube = {x}
        for _ in range(m + 1):
            cube |= {setter[y] for y in cube for setter in table.setters}
        right = all(table.reads[s[y]] == written(table.reads[y], w) for y in cube for w, s in enumerate(table.setters))
        if not right or len(cube) != 1 << m or {y for y in cube if table.reads[y] == label} != {x}:
            return False
    return True


@claim(
    "interfaces/proposition-9-on-tables",
    source=source("Proposition 9"),
    twins={f"without {law}": {"dropped": law} for law in LAWS[:3]},
)
def characterisation(check: Check, dropped: str | None = None) -> None:
    """A table obeys the five laws exactly when it is a union of cubes."""
    laws = [law for law in LAWS if law != dropped]
    for case in check.exhaustive(*small(check)):
        check.equal("lawfulness", not failing(case.table, laws), _is_union_of_cubes(case.table))


def _surviving(table: Interface, measure: Measure, edits: int, survives: Callable[[int, int], bool]) -> Measure:
    """The mass at each state of the sequences of edits in which each write at each state has survived."""
    for _ in range(edits):
        after = [Fraction(0)] * len(measure)
        for (x, weight), (write, setter) in product(enumerate(measure), enumerate(table.setters)):
            after[setter[x]] += weight / len(table.setters) if survives(x, write) else 0
        measure = tuple(after)
    return measure


def _agrees(table: Interface, other: Interface, x: int, write: int) -> bool:
    return table.setters[write][x] == other.setters[write][x]


def _reads_right(table: Interface, x: int, write: int) -> bool:
    return table.reads[table.setters[write][x]] == written(table.reads[x], write)


@claim(
    "interfaces/corollary-10-on-tables",
    source=source("Corollary 10"),
    twins={"half the bound": {"share": HALF}},
)
def sequences_of_edits(check: Check, share: Fraction = Fraction(1)) -> None:
    """Corollary 10's bounds hold of the exact chances to leave the path of the record that the solver finds."""
    for _, table, mean, measure in check.instances(*sampled(check, 1)):
        if not fills_cubes(table):
            continue
        record, rise = nearest(table, measure, False), 1 + 1 / mean
        for k in (1, 2, 3):
            together = _surviving(table, measure, k, partial(_agrees, table, record.model))
            right = sum(weight for x, weight in enumerate(together) if table.reads[x] == record.model.reads[x])
            bound = share * mean * (rise**k - 1) * record.upper
            check.at_most("the chance to part", 1 - sum(together), bound, within=UNIT)
            check.at_most(
                "the chance to part or misread",
                1 - right,
                bound + len(table.variables) * rise**k * record.upper,
                within=UNIT,
            )


@claim(
    "interfaces/proposition-41-on-tables",
    source=source("Proposition 41"),
    twins={"a quarter of the bound": {"share": HALF / 2}},
)
def reads_along_edits(check: Check, share: Fraction = Fraction(1)) -> None:
    """Proposition 41's bound holds of the exact chance of a wrong label."""
    for _, table, mean, measure in check.instances(*sampled(check, 1, 3)):
        gamma = mass(measure, failing(table))
        for k in (1, 2, 3):
            right = _surviving(table, measure, k, partial(_reads_right, table))
            check.at_most(
                "the chance of a wrong label",
                1 - sum(right),
                share * mean * ((1 + 1 / mean) ** k - 1) * gamma,
                within=UNIT,
            )


@claim(
    "interfaces/proposition-44",
    source=source("Proposition 44"),
    twins={"no factor for longer runs": {"power": 0}, "15e²m³": {"leading": 15}},
)
def longer_runs(check: Check, power: int = 1, leading: int = 16) -> None:
    """For L ≥ ℓ, μ_ℓ ≤ (1 + L)/(1 + ℓ) μ_L, and so for both distances. With L = max(ℓ, m) the ratio is at most 1 + m,
    and 16e²m³ times it is a coefficient for law checks at mean L."""
    with check.proved("the coefficient, as K_α at α = 1, and the ratio"):
        m = sympy.Symbol("m", positive=True)
        derived = long_run_coefficient(m, sympy.Integer(1)) / (sympy.E**2 * m**3)
        suffices(check, "the factor of e²m³", sympy.simplify(derived), leading)
        check.formula("(1 + max(l, m))/(1 + l) <= 1 + m", l="[0, inf)", m="[2, inf)")
    for _, table, mean, measure in check.instances(*sampled(check, 0, 1, least_m=2)):
        m = len(table.variables)
        longer, ratio = samples(table, m), ((1 + m) / (1 + mean)) ** power
        check.at_most("μ_ℓ / μ_L", max(a / b for a, b in zip(measure, longer, strict=True) if a), ratio)
        for name, added in kinds(table):
            check.at_most(
                f"{name} against longer runs",
                distance(table, measure, added),
                ratio * distance(table, longer, added),
                within=UNIT,
            )
    for _, table, mean, measure in check.instances(*faint(check, 1)):
        m = len(table.variables)
        coefficient = leading * ball(2).exp() * ball(m**3 * (1 + m) / (1 + mean))
        against_gamma(check, table, measure, coefficient, mass(samples(table, m), failing(table)))
