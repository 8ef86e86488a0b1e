"""Records from the fibres of a word, and law checks after long runs: Appendices B and D."""

from fractions import Fraction
from functools import cache
from itertools import chain
from typing import Any

import sympy

from verify import Interface
from verify.claims import Check, claim

from ..balls import ball
from . import source
from .tools import completions
from .tools.coefficients import alpha, long_run_coefficient, m, suffices
from .tools.completions import any_difference, capacities, differences, ends, heavy_fibres, placed, reversible_set
from .tools.corpus import corpus, faint, sampled, small
from .tools.rounds import target_word
from .tools.tables import (
    LAWS,
    UNIT,
    Measure,
    against_gamma,
    coverage,
    distance,
    failing,
    fills_cubes,
    growth,
    kinds,
    mass,
    path,
    words,
)

HALF = Fraction(1, 2)


def _label_capacities(check: Check, table: Interface, draws: int, undone: bool) -> None:
    found, labels = capacities(table, draws, undone), 1 << len(table.variables)
    heaviest = max(mass(found, (x for x, u in enumerate(table.reads) if u == label)) for label in range(labels))
    check.at_most("the capacity of a label", heaviest, Fraction(len(table.states), labels))


@claim("interfaces/lemma-3", source=source("Lemma 3"), twins={"steps need not be undone": {"undone": False}})
def capacity(check: Check, undone: bool = True) -> None:
    """The capacities of the states of one label sum to at most the number of cubes."""
    scope, cases = small(check)
    for case in check.exhaustive(f"{scope}, with words of length 2", cases):
        _label_capacities(check, case.table, 2, undone)
    for case in check.instances(*corpus(check)):
        for extra in (0, 2):
            _label_capacities(check, case.table, len(case.table.variables) + extra, undone)


@claim("interfaces/lemma-11-on-tables", source=source("Lemma 11"), twins={"the lightest fibres": {"heaviest": False}})
def completion_by_heavy_fibres(check: Check, heaviest: bool = True) -> None:
    """The record of Lemma 11 can be built, loses at most Δ, keeps what the lemma says, and is no nearer than the
    solver's."""
    scope, cases = sampled(check, 0, 1)
    for _, table, _, measure in check.instances(f"{scope}, with words and random maps", cases):
        if not fills_cubes(table):
            continue
        count, states = len(table.variables), range(len(table.states))
        images = [ends(table, target_word(count, target)) for target in range(1 << count)]
        for image in images + [check.random.choices(states, k=len(states)) for _ in range(4)]:
            chosen = set({(table.reads[x], image[x]): x for x in states}.values())
            counted = {x for x in chosen if check.random.random() < 0.8}
            cubes = heavy_fibres(table, measure, image, chosen, counted, heaviest)
            kept, placement = set[int]().union(*cubes), placed(table, cubes, False)
            check.at_most(
                "the mass lost",
                mass(measure, counted - kept),
                completions.missing_labels(table, measure, image, counted),
                within=UNIT,
            )
            changed = differences(table, placement)
            check.that("the readers are kept", not any(kept & column for column in changed[:count]))
            for write, column in enumerate(changed[count:]):
                lost = [x for x in kept & column if completions.well_placed(table, image, chosen, x, write)]
                check.that("the setters are kept", not lost)
            built = completions.disagreement(table, measure, placement)
            check.that("D is at most this record's", distance(table, measure, False) <= built)


@claim("interfaces/lemma-14-on-tables", source=source("Lemma 14"), twins={"without Δ": {"share": Fraction(0)}})
def bounds_from_a_reversible_set(check: Check, share: Fraction = Fraction(1)) -> None:
    """The records of Lemma 14, and the distances that the solver finds, are within the lemma's bounds."""
    scope, cases = sampled(check, 0, 1)
    for _, table, _, measure in check.instances(f"{scope}, with each word that writes each variable once", cases):
        count = len(table.variables)
        for word in words(count, count, covering=True):
            image, chosen = ends(table, word), reversible_set(table, word)
            good = {
                x for x in chosen if all(completions.well_placed(table, image, chosen, x, w) for w in range(2 * count))
            }
            for name, added in kinds(table):
                cubes = (
                    completions.fibres(image, chosen) if added else heavy_fibres(table, measure, image, chosen, good)
                )
                built = any_difference(table, measure, placed(table, cubes, added))
                loss = 0 if added else share * completions.missing_labels(table, measure, image, good)
                check.at_most(
                    f"the record built for {name}", built, bound := 1 - mass(measure, good) + loss, within=UNIT
                )
                check.at_most(name, distance(table, measure, added), bound, within=UNIT)


@cache
def _built_from_words(table: Interface, measure: Measure) -> list[Fraction]:
    """How far the record of Appendix D.3 is, for each word that writes each variable once."""
    count, unlawful, built = len(table.variables), failing(table), []
    for word in words(count, count, covering=True):
        good = {x for x in range(len(measure)) if unlawful.isdisjoint(path(table, x, word)[:-1])}
        cubes = heavy_fibres(table, measure, ends(table, word), reversible_set(table, word), good)
        built.append(any_difference(table, measure, placed(table, cubes, False)))
    return built


@claim("interfaces/theorem-19", source=source("Theorem 19"), twins={"an eighth of the bound": {"share": HALF / 4}})
def parametric_form(check: Check, share: Fraction = Fraction(1)) -> None:
    """For a λ-subinvariant μ and t, t′ ≥ m, some record on the same states differs anywhere at a sample with chance
    at most Φ_t γ + λ^t Φ_t′ μ(U)/h_t."""
    (scope, cases), (_, weak) = sampled(check, 0, 3), faint(check, 8)
    scope += "; those with m ≥ 2 also at mean 8, with mass 10^−15 beside a cube; all with t = m, and t′ = m and m + 2"
    for _, table, _, measure in check.instances(scope, chain(cases, weak)):
        if not fills_cubes(table) or (factor := growth(table, measure)) is None:
            continue
        t, unlawful, built = len(table.variables), failing(table), _built_from_words(table, measure)
        phi = {v: sum(factor**k for k in range(v)) / coverage(t, v) for v in (t, t + 2)}
        unkept = mass(measure, failing(table, LAWS[:-1]))
        bound = phi[t] * mass(measure, unlawful) + factor**t / coverage(t, t) * min(phi.values()) * unkept
        check.at_most("the mean over words", sum(built) / len(built), share * bound, within=UNIT)
        check.at_most("D", distance(table, measure, False), share * bound, within=UNIT)


def _long_runs(check: Check, leading: Fraction | int) -> None:
    with check.proved("K_α from Theorem 19 and Lemma 7, and the number of samples"):
        shape = alpha * (2 * sympy.E) ** (2 / alpha) * m ** (1 + 2 / alpha)
        suffices(check, "the factor of K_α", sympy.simplify(long_run_coefficient(m, alpha) / shape), leading)
        check.formula("2*(p - 1)*(1 + 2*p) <= 4*p**2", p="[1, inf)")
        check.formula("log(1 + y) <= y", "1 - y <= exp(-y)", y="(0, inf)")
        check.formula("(m*L + 1)/m <= L + 1", m="[2, inf)", L="(0, inf)")  # λ^t ≤ (2em)^(1/α), with L = log 2m


def _coefficient(m: int, ratio: Fraction, leading: int) -> Any:
    return leading * ball(ratio * m) * (2 * ball(1).exp() * m) ** ball(2 / ratio)


_TWINS: dict[str, dict[str, Any]] = {"3α": {"leading": 3}, "a millionth of K_α": {"scale": Fraction(1, 10**6)}}


@claim("interfaces/corollary-21", source=source("Corollary 21"), twins=_TWINS)
def long_runs(check: Check, leading: int = 4, scale: Fraction = Fraction(1)) -> None:
    """For m ≥ 2 and ℓ ≥ αm, both distances are at most K_α γ, where K_α = 4α(2e)^(2/α) m^(1 + 2/α)."""
    _long_runs(check, leading)
    for _, table, mean, measure in check.instances(*faint(check, 1, 8)):
        count = len(table.variables)
        against_gamma(check, table, measure, ball(scale) * _coefficient(count, mean / count, leading))


@claim("interfaces/theorem-2b", source=source("Theorem 2(b)"), twins=_TWINS)
def law_checks_suffice(check: Check, leading: int = 4, scale: Fraction = Fraction(1)) -> None:
    """For m ≥ 2, D ≤ K_α γ under every (1 + 1/(αm))-subinvariant measure. So after runs of mean αm or more, law
    checks at ⌈K_α log(1/δ)/ε⌉ samples certify, at depth 2."""
    _long_runs(check, leading)
    scope, cases = faint(check, 8)
    for _, table, _, sampled_there in check.instances(f"{scope}, with the masses then changed at random", cases):
        weights = [p * check.random.randint(4, 6) for p in sampled_there]
        measure, count = tuple(weight / sum(weights) for weight in weights), len(table.variables)
        if (factor := growth(table, measure) or Fraction(1)) > 1:
            against_gamma(check, table, measure, ball(scale) * _coefficient(count, 1 / ((factor - 1) * count), leading))
