"""Checks that exhaust a ball round each sample, and fixed thresholds: Appendices F and H."""

from dataclasses import replace
from fractions import Fraction
from functools import cache
from itertools import product
from math import ceil

import sympy

from verify import Interface
from verify.claims import Check, claim

from ..balls import ball, floor
from . import source
from .tools.corpus import corpus, faint, sampled, table_of
from .tools.hiding import fails_nearby, least_distance, sample_weights
from .tools.tables import UNIT, distance, failing, growth, kinds, locally_exact, mass, samples, within, written


@cache
def _draws(m: int, depth: int) -> int:
    """The t of Theorem 35."""
    return ceil(2 * m * sum(Fraction(1, v) for v in range(depth - 1, m + 1)))


@claim(
    "interfaces/theorem-35",
    source=source("Theorem 35"),
    twins={"(t + 1)(t + 3)": {"offset": 3}, "a thousandth of the bounds": {"scale": Fraction(1, 1000)}},
)
def partial_coverage(check: Check, offset: int = 4, scale: Fraction = Fraction(1)) -> None:
    """Let μ be λ-subinvariant, and let p be the chance that a law fails within d − 2 writes of a sample. With
    t = ⌈2m(H_m − H_(d−2))⌉, D∞ ≤ 2(t + 1)λ^t p and D ≤ (t + 1)(t + 4)λ^t p."""
    with check.proved("the factor from the terms of inequalities (13) and (14)"):
        t, k = sympy.symbols("t k", positive=True, integer=True)
        terms = (t + 1) + sympy.summation(k, (k, 1, t)) + (t + 1)
        check.identity("the factor", 2 * terms, (t + 1) * (t + offset))
    scope, cases = faint(check, 8)
    for _, table, _, measure in check.instances(f"{scope}, at each depth", cases):
        if (factor := growth(table, measure)) is None:
            continue
        m = len(table.variables)
        for (name, added), depth in product(kinds(table), range(2, m + 1)):
            t, near = _draws(m, depth), mass(measure, within(table, failing(table), depth - 2))
            bound = scale * (t + 1) * (2 if added else t + offset) * factor**t * near
            check.at_most(name, distance(table, measure, added), bound, within=UNIT)


@claim(
    "interfaces/theorem-5b",
    source=source("Theorem 5(b)"),
    twins={"64m²": {"factor": 64}, "m ≥ 64": {"least": 64}, "6/ς": {"power": 6}},
)
def samples_suffice(check: Check, factor: int = 140, least: int = 96, power: int = 8) -> None:
    """From the critical mean on, law checks in a ball certify from polynomially many samples. For m ≥ 96,
    d = ⌊m/16⌋ and ℓ ≥ ςm/log m, ⌈140 m^(2 + 8/ς) log(1/δ)/ε⌉ samples suffice."""
    with check.proved("asymptotic, checked through its finite inequalities: t, the factor of m², and λ^t"):
        check.formula("floor(m/16) - 2 >= m/32", f"2*m*log(32) + 1 <= {power}*m", m=f"{least}..")
        check.formula(f"({power}*m + 1)*({power}*m + 4) <= {factor}*m**2", m=f"[{least}, inf)")
        check.formula("1 + log(m) <= 2*log(m/2)", m="[32, inf)")
        check.formula("log(3) + log(r) <= 2*log(r)", "4*log(r) + 1/32 <= 5*log(r)", r="[16, inf)")
        check.formula("log(1 + 1/l) <= 1/l", l="(0, inf)")
    most = 1500 if check.thorough else 300
    for m in check.instances(f"the exact t of Theorem 35 for m up to {most}", range(least, most + 1)):
        if m // 16 < 2:
            continue
        t = _draws(m, m // 16)
        check.at_most("t", t, power * m)
        check.at_most("(t + 1)(t + 4)", (t + 1) * (t + 4), factor * m * m)
    # This interface is at least ε from a record, so the samples suffice only if each shows a failure this often.
    m, J = 96, 12
    scope = "law checks at depth 6 in the twisted rectangle with m = 96, at ς = 2 and 8"
    for ratio in check.instances(scope, (2, 8)):
        mean = Fraction(floor(ratio * m / ball(m).log()) + 1)
        found = sum(p for weights, p in sample_weights(J, mean)[0].items() if fails_nearby(J, weights, m // 16 - 2))
        needed = ball(least_distance(J, mean)) / (factor * ball(m) ** ball(2 + Fraction(power, ratio)))
        check.at_least("the chance to find a failure", found, needed, within=UNIT)


@cache
def _exact_states(table: Interface, depth: int) -> list[int]:
    return [x for x in range(len(table.states)) if locally_exact(table, x, depth)]


@claim(
    "interfaces/theorem-39",
    source=source("Theorem 39"),
    twins={"a_d = 0": {"share": Fraction(0)}, "laws at the state alone": {"reach": False}},
)
def reduction(check: Check, share: Fraction = Fraction(1), reach: bool = True) -> None:
    """D∞ ≤ μ(S∖A_d) + μ(A_d) a_d, where A_d holds the states that are locally exact to depth d. Law checks at a fixed
    mean certify fixed thresholds from polynomially many samples exactly if a_d → 0."""
    scope, cases = sampled(check, 0, Fraction(1, 8), 1)
    scope = f"asymptotic, checked through its finite inequalities, with the distance on A_d in place of a_d: {scope}"
    for _, table, _, measure in check.instances(f"{scope}, for d = 1 to 3", cases):
        unlawful, factor = failing(table), growth(table, measure)
        for depth in (1, 2, 3):
            exact = _exact_states(table, depth)
            inside = mass(measure, exact)
            if 0 < inside < 1:  # or else the inequality compares a distance with 1, or with itself
                given = tuple(p * (x in exact) / inside for x, p in enumerate(measure))
                limit = 1 - inside + share * inside * distance(table, given, True)
                check.at_most("D∞", distance(table, measure, True), limit, within=UNIT)
            near = within(table, unlawful, (depth - 1) * reach)
            check.that("the laws nearby make a state exact", len(near.union(exact)) == len(measure))
            if factor is not None:
                spread = sum((len(table.setters) * factor) ** k for k in range(depth))
                check.at_most("μ(S∖A_d)", 1 - inside, mass(measure, unlawful) * spread, within=UNIT)


def _with_passive(table: Interface, extra: int) -> Interface:
    m, n = len(table.variables), len(table.states)
    states = list(product(range(1 << extra), range(n)))
    setters = [[v * n + setter[x] for v, x in states] for setter in table.setters]
    setters += [[written(v, write) * n + x for v, x in states] for write in range(2 * extra)]
    start = tuple(table.start[x] * (v == 0) for v, x in states)
    return replace(table_of([v << m | table.reads[x] for v, x in states], setters), start=start)


@claim("interfaces/lemma-40", source=source("Lemma 40"), twins={"three more powers": {"offset": 2}})
def passive_embedding(check: Check, offset: int = -1) -> None:
    """Add passive variables, up to m in all, to n variables whose start states are locally exact to depth d ≥ 2. Then
    D∞ at mean ℓ is at least the start's over 1 + ℓ, while γ ≤ (ℓn/(m + ℓn))^(d − 1)."""
    scope, cases = corpus(check)
    for (_, table), depth in check.instances(f"{scope}, started on A_2 or A_3", product(cases, (2, 3))):
        if not (exact := _exact_states(table, depth)):
            continue
        n, table = len(table.variables), table_of(table.reads, table.setters, exact)
        for extra in (1, 2):
            if len(table.states) << extra <= 24:
                measure = samples(wider := _with_passive(table, extra), 1)
                check.at_least(
                    "D∞", distance(wider, measure, True), distance(table, table.start, True) / 2, within=UNIT
                )
                check.at_most(
                    "γ", mass(measure, failing(wider)), Fraction(n, n + extra + n) ** (depth + offset), within=UNIT
                )
