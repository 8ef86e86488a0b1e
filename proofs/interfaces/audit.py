"""Theorem 4 and Appendix C: rounds of the audit on tables, its least depth, and what every tester needs."""

from collections.abc import Iterable
from fractions import Fraction
from itertools import product
from math import comb
from typing import NamedTuple

import sympy

import verify
from verify import Interface
from verify.claims import Check, claim

from ..balls import ball, ceil
from . import source
from .tools.coefficients import suffices
from .tools.corpus import Case, corpus, sampled, stuck_corner
from .tools.hiding import from_a_walk
from .tools.rounds import Round, rejection, target_word
from .tools.tables import UNIT, Measure, distance, edited, kinds, path


def _tail(m: int, above: int) -> Fraction:
    """The chance that Bin(m, 1/2) is above this."""
    return Fraction(sum(comb(m, k) for k in range(max(above + 1, 0), m + 1)), 1 << m)


def _records(check: Check) -> list[Case]:
    names = [f"record:m={m}" for m in range(1, 6 if check.thorough else 5)]
    return [Case(name, verify.read_interface(name)) for name in names]


def _with_records(check: Check) -> tuple[str, list[Case]]:
    (scope, cases), records = corpus(check), _records(check)
    return f"{scope}, and records with m up to {len(records)}, at all states and labels", records + cases


@claim(
    "interfaces/theorem-4a-on-tables",
    source=source("Theorem 4(a)"),
    twins={"no bridge check for D": {"bridged": False}},
)
def full_depth(check: Check, bridged: bool = True) -> None:
    """At full depth, rounds accept records, and their exact chance to reject is at least the solver's distance."""
    for _, table in check.exhaustive(f"all rounds on a cube with m up to {len(_records(check))}", _records(check)):
        count = len(table.variables)
        check.equal("the chance to reject", rejection(table, table.start, range(1 << count), count + 1, True), 0)
    for _, table, _, measure in check.instances(*sampled(check, 0, 1)):
        count = len(table.variables)
        for (name, added), target in product(kinds(table), range(1 << count)):
            chance = rejection(table, measure, [target], count + 1, bridged and not added)
            check.at_most(f"{name} against the chance to reject", distance(table, measure, added), chance, within=UNIT)


class _Corner(NamedTuple):
    m: int
    mass: Fraction


@claim(
    "interfaces/theorem-4b-on-tables",
    source=source("Theorem 4(b)"),
    twins={"no tail term for D∞": {"share": Fraction(0)}, "no tail term for D": {"of_bridge": Fraction(0)}},
)
def capped_depth(check: Check, share: Fraction = Fraction(1), of_bridge: Fraction = Fraction(1)) -> None:
    """Below full depth, the solver's distances are within Theorem 4(b)'s tail terms of the exact chance to reject."""

    def bounded(table: Interface, measure: Measure, caps: Iterable[int]) -> None:
        m = len(table.variables)
        for (name, added), cap in product(kinds(table), caps):
            chance = rejection(table, measure, range(1 << m), cap, not added)
            tail = _tail(m, cap - 2) * (share if added else of_bridge * (m + 2))
            check.at_most(name, distance(table, measure, added), chance + tail, within=UNIT)

    # (m + 2)τ₂ is below 1 only from m = 6 on.
    sizes = (6, *[7, 8] * check.thorough)
    scope = f"cubes with m up to {sizes[-1]} and a corner that no setter leaves, sampled there and opposite, at depth m"
    for m, mass in check.instances(scope, [_Corner(m, Fraction(1, parts)) for m in sizes for parts in (16, 100)]):
        table = stuck_corner(m)
        bounded(table, (1 - mass, *table.start[1:-1], mass), [m])
    scope, tables = sampled(check, 0, 1, least_m=2)
    for _, table, _, measure in check.instances(f"{scope}, at each depth from 2 to m", tables):
        bounded(table, measure, range(2, len(table.variables) + 1))


class _Threshold(NamedTuple):
    m: int
    beta: Fraction


@claim("interfaces/theorem-4c", source=source("Theorem 4(c)"), twins={"half the margin": {"share": Fraction(1, 2)}})
def least_depth(check: Check, share: Fraction = Fraction(1)) -> None:
    """With no runs and ε = m^−β, the least depth that has a polynomial budget is (1/2 + o(1))m."""
    with check.proved("asymptotic, checked through its finite inequalities: those that lead to Proposition 33(c)"):
        check.formula("floor(y) >= y/2", y="[1, inf)")  # J ≥ m^β/1024
        m, beta = sympy.symbols("m beta", positive=True)
        margin = m ** (1 - beta / 2) * sympy.log(m)
        check.identity("Jw²/(m² log m)", m**beta / 1024 * margin**2 / (m**2 * sympy.log(m)), sympy.log(m) / 1024)
    sizes = [*range(2, 200), 500, *[1000, 2000] * check.thorough]
    cases = [_Threshold(count, power) for count in sizes for power in (Fraction(1, 2), Fraction(1))]
    for count, power in check.instances(f"the exact tail at Hoeffding's depth, for m up to {sizes[-1]}", cases):
        epsilon = ball(count) ** ball(-power)
        depth = 2 + ceil(ball(count) / 2 + ball(share) * (ball(count) / 2 * (2 * (count + 2) / epsilon).log()).sqrt())
        check.at_most("the tail term", (count + 2) * _tail(count, depth - 2), epsilon / 2, within=UNIT)
    from_a_walk(check, Fraction(2, 5), runs=False)


@claim(
    "interfaces/lemma-16-on-tables",
    source=source("Lemma 16"),
    twins={"depth ϱ + 1": {"extra": 1}, "m² + 3m calls": {"linear": 3}},
)
def depth_of_the_checks(check: Check, extra: int = 2, linear: int = 5) -> None:
    """Rounds that count their calls and depths as Definition 1 does keep to Lemma 16's bounds."""
    for _, table in check.instances(*_with_records(check)):
        m = len(table.variables)
        for (x, label), target in product(enumerate(table.reads), range(1 << m)):
            (one := Round(table, x, target)).passes_checks()
            check.at_most("the depth", one.depth, min((label ^ target).bit_count() + extra, m + 1))
            check.at_most("the calls", one.calls, m * m + linear * m)


@claim(
    "interfaces/lemma-17-on-tables",
    source=source("Lemma 17"),
    twins={"piers that are not compared": {"compared": False}, "m² calls": {"linear": 0}},
)
def bridge_check(check: Check, compared: bool = True, linear: int = 1) -> None:
    """Bridge checks that count their calls and depths as Definition 1 does behave as Lemma 17 says."""
    for _, table in check.instances(*_with_records(check)):
        m = len(table.variables)
        for x, target, cap in product(range(len(table.states)), range(1 << m), range(2, m + 2)):
            if (one := Round(table, x, target, cap)).is_skipped or not one.passes_checks():
                continue
            word = target_word(m, target)
            for u in range(1 << m):
                before, one.first_pier = one.calls, None
                if one.passes_bridge(u, compared) and (w := one.first_pier) is not None:
                    found = table.reads[w], path(table, w, word)[-1]
                    check.equal("the label and fibre of w₀", found, (u, path(table, x, word)[-1]))
                check.at_most("the calls", one.calls - before, m * m + linear * m)
                check.at_most("the depth", one.depth, cap)


class _Goal(NamedTuple):
    m: int
    epsilon: Fraction
    delta: Fraction


@claim("interfaces/proposition-18", source=source("Proposition 18"), twins={"47": {"divisor": 47}})
def every_tester(check: Check, divisor: int = 48) -> None:
    """For ε ≤ 1/16 and δ ≤ 1/3, every tester uses, on some record, log(1/δ)/(48ε) samples and m times as many calls."""
    with check.proved("the divisor from the chain of the proof"):
        exponent, inflation, halving, acceptance = 4, 4, 2, Fraction(2, 3)
        check.formula(f"-log(1 - 2*x) <= {exponent}*x", x="[0, 1/4]")
        check.formula(f"2*eps + 2*eps/log(1/d) <= {inflation}*eps", eps="(0, 1/16]", d="(0, 1/3]")
        check.formula(f"(1 - d)**{halving} >= d", f"1 - d >= {acceptance}", d="(0, 1/3]")
        suffices(check, "the divisor", exponent * inflation * halving / acceptance, divisor)
    goals = [_Goal(m, Fraction(1, e), Fraction(1, d)) for m in (1, 2) for e in (16, 25) for d in (3, 10)]
    for m, epsilon, delta in check.instances("the hard instances for m ≤ 2, ε ≥ 1/25 and δ ≥ 1/10", goals):
        cubes = ceil(ball(1 / delta).log() / ball(2 * epsilon)) + 2
        bad = int(2 * epsilon * cubes) + 1
        table, share = verify.read_interface(f"proposition-18:m={m},cubes={cubes},bad={bad}"), Fraction(bad, cubes)
        check.equal("νP", edited(table, table.start), table.start)
        check.equal("D∞ and D", [distance(table, table.start, added) for _, added in kinds(table)], [share / 2] * 2)
        check.that("ε < D ≤ 2ε", epsilon < share / 2 <= 2 * epsilon)
        avoids = [Fraction(comb(cubes - v, bad), comb(cubes, bad)) for v in range(cubes + 1)] + [Fraction(0)]
        check.that("Av is convex", all(avoids[v - 1] + avoids[v + 1] >= 2 * avoids[v] for v in range(1, cubes + 1)))
        for v in range(1, cubes // 2 + 1):
            check.at_least("the chance to avoid", avoids[v], ball(-4 * share * v).exp(), within=UNIT)
