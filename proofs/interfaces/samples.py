"""Sample measures, the laws, and what a small distance or violation rate says of further edits."""

from collections.abc import Callable
from fractions import Fraction
from functools import partial
from itertools import combinations, product

import sympy
import z3

import verify
from verify import Interface
from verify.claims import Check, claim

from ..balls import ball, ceil
from . import source
from .tools.coefficients import long_run_coefficient
from .tools.corpus import faint, sampled, small
from .tools.symbolic import X, unknown
from .tools.tables import (
    LAWS,
    Measure,
    against_gamma,
    coverage,
    distance,
    edited,
    failing,
    fills_cubes,
    growth,
    kinds,
    law_instances,
    mass,
    nearest,
    samples,
    words,
    written,
)

HALF = Fraction(1, 2)


@claim("interfaces/lemma-6", source=source("Lemma 6"), twins={"one power of q less": {"spared": 1}})
def sample_distribution(check: Check, spared: int = 0) -> None:
    """The sample distribution solves μ = (1 − q)ν + qμP. So s edits raise it by at most q^−s, and ν ≤ (1 + ℓ)μ."""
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


@claim("interfaces/lemma-7", source=source("Lemma 7"), twins={"coverage of 2/3": {"least": Fraction(2, 3)}})
def runs_and_coverage(check: Check, least: Fraction = HALF) -> None:
    """A run has ℓ writes on average. t draws miss a variable with chance at most m(1 − 1/m)^t ≤ m e^(−t/m).
    So t_m = ⌈m log 2m⌉ draws, which are at least m, cover all with chance 1/2 or more."""
    with check.proved("the mean, and the inequalities after the union bound"):
        mean, y = sympy.symbols("l y", positive=True)
        q = mean / (1 + mean)
        check.identity("EL = ℓ", sympy.diff((1 - q) / (1 - q * y), y).subs(y, 1), mean)
        check.formula("1 - 1/m <= exp(-1/m)", "log(2*m) >= 1", m="[2, inf)")
        check.formula(f"1 - m*exp(-log(2*m))*exp(-extra) >= {least}", m="[2, inf)", extra="[0, inf)")
    most = 120 if check.thorough else 24
    for m in check.exhaustive(f"m up to {most} and all t up to t_m", range(1, most + 1)):
        enough = ceil(m * ball(2 * m).log())
        for t in range(enough + 1):
            check.at_most("1 − h_t", 1 - coverage(m, t), m * Fraction(m - 1, m) ** t)
            check.equal("h_t > 0", coverage(m, t) > 0, t >= m)
        check.at_least("h at t_m", coverage(m, enough), least)


@claim("interfaces/lemma-8", source=source("Lemma 8"), twins={"one factor λ in all": {"compounds": False}})
def subinvariance(check: Check, compounds: bool = True) -> None:
    """If one edit raises a measure by at most λ, then s edits raise it by at most λ^s."""
    for _, table, _, measure in check.instances(*sampled(check, 0, 1)):
        if (factor := growth(table, measure)) is None:
            continue
        for s in range(1, 6):
            raised = max(a / b for a, b in zip(edited(table, measure, s), measure, strict=True) if b)
            check.at_most("μP^s / μ", raised, factor**s if compounds else factor)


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
    "interfaces/proposition-9",
    source=source("Proposition 9"),
    twins={f"without {law}": {"dropped": law} for law in LAWS if law != "preservation"},
)
def characterisation(check: Check, dropped: str | None = None) -> None:
    """The five laws hold at every state exactly when the interface is composable."""
    laws, most = [law for law in LAWS if law != dropped], 6 if check.thorough else 4
    scope = f"all interfaces of any size with m up to {most}: the flips act as the group {{0, 1}}^m"
    for m in check.exhaustive(scope, range(1, most + 1)):
        table = unknown(m)
        given = [table.lawful(table.path(X, word)[-1], laws) for word in words(m, 1)]
        flips = [table.flip(i, X) for i in range(m)]
        action = [table.flip(i, flips[i]) == X for i in range(m)]
        action += [table.flip(i, flips[j]) == table.flip(j, flips[i]) for i, j in combinations(range(m), 2)]
        action += [table.reads_like(flips[i], X, i, z3.Not(table.reads[i](X))) for i in range(m)]
        action += [table.write(i, table.reads[i](X), X) == X for i in range(m)]
        check.valid("the flips are commuting involutions that change one reader each", z3.And(action), given)
        others = [table.lawful(y, set(LAWS) - {"preservation"}) for y in (X, *(setter(X) for setter in table.setters))]
        check.valid("preservation follows from the other laws", table.lawful(X, ["preservation"]), others)
    check.remark("Where the other four laws hold everywhere, preservation follows from them.")
    for case in check.exhaustive(*small(check)):
        check.equal("lawfulness", not failing(case.table, laws), _is_union_of_cubes(case.table))


@claim("interfaces/law-instances", source=source("Appendix A"), twins={"4m² + 2m": {"linear": 2}})
def law_instance_count(check: Check, linear: int = 3) -> None:
    """The five laws have 4m² + 3m instances at a state, and 2m² + 2m setter calls decide them all."""
    for m in check.exhaustive("m up to 12", range(1, 13)):
        check.equal("the instances", len(set(law_instances(m))), 4 * m * m + linear * m)
        # At label 0, write-back makes a first write of 0 idle, so only flips need to be followed.
        sides = [(a,) if law in ("success", "preservation", "write-back") else (a, b) for law, a, b in law_instances(m)]
        calls = {word if word[0] % 2 else word[-1:] for side in sides for word in (side, side[::-1])}
        check.equal("the calls", len(calls), 2 * m * m + 2 * m)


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


def _edit_factor(check: Check, base: str) -> None:
    with check.proved("the simpler form for k ≤ ℓ"):
        check.formula("log(1 + 1/l) <= 1/l", l="(0, inf)")
        check.formula(f"exp(y) - 1 <= {base}*y", f"exp(y) <= {base}", y="[0, 1]")


@claim(
    "interfaces/corollary-10",
    source=source("Corollary 10"),
    twins={"half the bound": {"share": HALF}, "e lowered to 2": {"base": "2"}},
)
def sequences_of_edits(check: Check, share: Fraction = Fraction(1), base: str = "e") -> None:
    """k random edits from a sample leave the path of a nearest record with chance at most ℓ(q^−k − 1)D. A wrong last
    label adds m q^−k D. For k ≤ ℓ the two bounds are at most ekD and e(k + m)D."""
    _edit_factor(check, base)
    for _, table, mean, measure in check.instances(*sampled(check, 1)):
        if not fills_cubes(table):
            continue
        record, rise = nearest(table, measure, False), 1 + 1 / mean
        for k in (1, 2, 3):
            together = _surviving(table, measure, k, partial(_agrees, table, record.model))
            right = sum(weight for x, weight in enumerate(together) if table.reads[x] == record.model.reads[x])
            bound = share * mean * (rise**k - 1) * record.upper
            check.at_most("the chance to part", 1 - sum(together), bound)
            check.at_most(
                "the chance to part or misread", 1 - right, bound + len(table.variables) * rise**k * record.upper
            )


@claim(
    "interfaces/proposition-41", source=source("Proposition 41"), twins={"a quarter of the bound": {"share": HALF / 2}}
)
def reads_along_edits(check: Check, share: Fraction = Fraction(1)) -> None:
    """Within k random edits from a sample, a label differs from the predicted one with chance at most ℓ(q^−k − 1)γ,
    which for k ≤ ℓ is at most ekγ."""
    _edit_factor(check, "e")
    for _, table, mean, measure in check.instances(*sampled(check, 1, 3)):
        gamma = mass(measure, failing(table))
        for k in (1, 2, 3):
            right = _surviving(table, measure, k, partial(_reads_right, table))
            check.at_most(
                "the chance of a wrong label", 1 - sum(right), share * mean * ((1 + 1 / mean) ** k - 1) * gamma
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
        check.at_most("the factor of e²m³", sympy.simplify(derived), leading)
        check.formula("(1 + max(l, m))/(1 + l) <= 1 + m", l="[0, inf)", m="[2, inf)")
    for _, table, mean, measure in check.instances(*sampled(check, 0, 1, least_m=2)):
        m = len(table.variables)
        longer, ratio = samples(table, m), ((1 + m) / (1 + mean)) ** power
        check.at_most("μ_ℓ / μ_L", max(a / b for a, b in zip(measure, longer, strict=True) if a), ratio)
        for name, added in kinds(table):
            check.at_most(
                f"{name} against longer runs", distance(table, measure, added), ratio * distance(table, longer, added)
            )
    for _, table, mean, measure in check.instances(*faint(check, 1)):
        m = len(table.variables)
        coefficient = leading * ball(2).exp() * ball(m**3 * (1 + m) / (1 + mean))
        against_gamma(check, table, measure, coefficient, mass(samples(table, m), failing(table)))
