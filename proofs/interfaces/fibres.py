"""Records from the fibres of a word, and law checks after long runs: Appendices B and D."""

from dataclasses import replace
from fractions import Fraction
from typing import Any, NamedTuple

import sympy

from verify import Interface
from verify.claims import Check, claim

from ..balls import ball
from . import source
from .tools import completions
from .tools.coefficients import alpha, long_run_coefficient, m
from .tools.completions import any_difference, capacities, differences, ends, heavy_fibres, placed, reversible_set
from .tools.corpus import corpus, faint, sampled, small, table_of
from .tools.rounds import target_word
from .tools.symbolic import X, Y, unknown
from .tools.tables import (
    LAWS,
    Word,
    against_gamma,
    coverage,
    distance,
    failing,
    fills_cubes,
    growth,
    kinds,
    mass,
    path,
    samples,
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


@claim("interfaces/lemma-11", source=source("Lemma 11"), twins={"the lightest fibres": {"heaviest": False}})
def completion_by_heavy_fibres(check: Check, heaviest: bool = True) -> None:
    """Giving the cubes to the heaviest fibres of any map loses at most Δ of the mass. On the rest, the record keeps
    the readers, and each setter that stays in its fibre with the right label."""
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
            )
            changed = differences(table, placement)
            check.that("the readers are kept", not any(kept & column for column in changed[:count]))
            for write, column in enumerate(changed[count:]):
                lost = [x for x in kept & column if completions.well_placed(table, image, chosen, x, write)]
                check.that("the setters are kept", not lost)
            built = completions.disagreement(table, measure, placement)
            check.at_most("D against this record", distance(table, measure, False), built)


class _Word(NamedTuple):
    m: int
    word: Word


def _short_words(check: Check, covering: bool) -> tuple[str, list[_Word]]:
    lengths = {1: 6, 2: 5, 3: 4} if check.thorough else {1: 4, 2: 3, 3: 3 if covering else 2}
    listed = ", ".join(f"{length} for m = {count}" for count, length in lengths.items())
    cases = [_Word(k, word) for k, most in lengths.items() for word in words(k, most, covering)]
    return f"all interfaces of any size, and all words up to length {listed}", cases


@claim("interfaces/lemma-12", source=source("Lemma 12"), twins={"steps need not be undone": {"undone": False}})
def reversible_sets(check: Check, undone: bool = True) -> None:
    """On the reversible set of a word, the label and the end of the path determine the state."""
    for count, word in check.exhaustive(*_short_words(check, False)):
        table = unknown(count)
        given = [table.reversible(state, word, undone) for state in (X, Y)]
        check.valid(
            "x = y", X == Y, [*given, table.reads_like(X, Y), table.path(X, word)[-1] == table.path(Y, word)[-1]]
        )


@claim(
    "interfaces/lemma-13",
    source=source("Lemma 13"),
    twins={"a word that misses a variable": {"covering": False}, "laws at the first state alone": {"lawful": 1}},
)
def inserted_setters(check: Check, covering: bool = True, lawful: int | None = None) -> None:
    """If a word writes every variable, and the laws hold along the path of x before its end, then x and its neighbours
    are reversible, lie in one fibre, and have the labels of a record."""
    for count, word in check.exhaustive(*_short_words(check, covering)):
        table = unknown(count)
        given = [table.lawful(state) for state in table.path(X, word)[:-1][:lawful]]
        check.valid("the neighbours stay in the fibre", table.stays_in_fibre(word), given)


@claim("interfaces/lemma-14", source=source("Lemma 14"), twins={"without Δ": {"share": 0}})
def bounds_from_a_reversible_set(check: Check, share: int = 1) -> None:
    """If all setters at the states of A stay in their reversible fibres, then D∞ ≤ μ(S∖A) and D ≤ μ(S∖A) + Δ_A. One
    record attains this for all readers and setters at once."""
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
                check.at_most(f"the record built for {name}", built, 1 - mass(measure, good) + loss)
                check.at_most(f"{name} against that record", distance(table, measure, added), built)


@claim("interfaces/theorem-19", source=source("Theorem 19"), twins={"an eighth of the bound": {"share": HALF / 4}})
def parametric_form(check: Check, share: Fraction = Fraction(1)) -> None:
    """For a λ-subinvariant μ and t, t′ ≥ m, some record on the same states differs anywhere at a sample with chance
    at most Φ_t γ + λ^t Φ_t′ μ(U)/h_t."""
    scope, cases = sampled(check, 0, 3)
    for _, table, _, measure in check.instances(f"{scope}, with t = m, and t′ = m and m + 2", cases):
        if not fills_cubes(table) or (factor := growth(table, measure)) is None:
            continue
        t, unlawful, built = len(table.variables), failing(table), []
        for word in words(t, t, covering=True):
            good = {x for x in range(len(measure)) if unlawful.isdisjoint(path(table, x, word)[:-1])}
            cubes = heavy_fibres(table, measure, ends(table, word), reversible_set(table, word), good)
            built.append(any_difference(table, measure, placed(table, cubes, False)))
        phi = {v: sum(factor**k for k in range(v)) / coverage(t, v) for v in (t, t + 2)}
        unkept = mass(measure, failing(table, LAWS[:-1]))
        bound = phi[t] * mass(measure, unlawful) + factor**t / coverage(t, t) * min(phi.values()) * unkept
        check.at_most("the mean over words", sum(built) / len(built), share * bound)
        check.at_most("D against the best word", distance(table, measure, False), min(built))


@claim("interfaces/lemma-20", source=source("Lemma 20"), twins={"added states that have mass": {"weight": HALF}})
def padding(check: Check, weight: Fraction = Fraction(0)) -> None:
    """Padding with a closed set of states of mass 0 keeps γ, subinvariance and the sample measures, and the padded
    interface's D is at least the original's D∞."""
    scope, cases = sampled(check, 0, 1, 3)
    for _, table, mean, measure in check.instances(f"{scope}, padded at random", cases):
        n, labels = len(table.states), 1 << len(table.variables)
        if not (extra := -n % labels):
            continue
        reads = [*table.reads, *check.random.choices(range(labels), k=extra)]
        setters = [[*setter, *check.random.choices(range(n, n + extra), k=extra)] for setter in table.setters]
        start = (*((1 - weight) * p for p in table.start), *[weight / extra] * extra)
        padded = replace(table_of(reads, setters), start=start)
        extended = samples(padded, mean)
        check.equal("the sample measure", extended, measure + (0,) * extra)
        check.equal("γ", mass(extended, failing(padded)), mass(measure, failing(table)))
        check.equal("λ", growth(padded, extended), growth(table, measure))
        check.at_most("D∞ against the padded D", distance(table, measure, True), distance(padded, extended, False))


def _long_runs(check: Check, leading: Fraction | int) -> None:
    with check.proved("K_α from Theorem 19 and Lemma 7, and the number of samples"):
        stated = leading * alpha * (2 * sympy.E) ** (2 / alpha) * m ** (1 + 2 / alpha)
        check.at_most("the derived K_α over the stated", sympy.simplify(long_run_coefficient(m, alpha) / stated), 1)
        check.formula("2*(p - 1)*(1 + 2*p) <= 4*p**2", p="[1, inf)")
        check.formula("log(1 + y) <= y", "1 - y <= exp(-y)", y="(0, inf)")
        check.formula("(m*L + 1)/m <= L + 1", m="[2, inf)", L="(0, inf)")  # λ^t ≤ (2em)^(1/α), with L = log 2m


def _coefficient(m: int, ratio: Fraction, leading: int) -> Any:
    return leading * ball(ratio * m) * (2 * ball(1).exp() * m) ** ball(2 / ratio)


_TWINS: dict[str, dict[str, Any]] = {"3α": {"leading": 3}, "a coefficient of 1/10": {"instead": Fraction(1, 10)}}


@claim("interfaces/corollary-21", source=source("Corollary 21"), twins=_TWINS)
def long_runs(check: Check, leading: int = 4, instead: Fraction | None = None) -> None:
    """For m ≥ 2 and ℓ ≥ αm, both distances are at most K_α γ, where K_α = 4α(2e)^(2/α) m^(1 + 2/α)."""
    _long_runs(check, leading)
    for _, table, mean, measure in check.instances(*faint(check, 1, 8)):
        count = len(table.variables)
        against_gamma(check, table, measure, instead or _coefficient(count, mean / count, leading))


@claim("interfaces/theorem-2b", source=source("Theorem 2(b)"), twins=_TWINS)
def law_checks_suffice(check: Check, leading: int = 4, instead: Fraction | None = None) -> None:
    """For m ≥ 2, D ≤ K_α γ under every (1 + 1/(αm))-subinvariant measure. So after runs of mean αm or more, law
    checks at ⌈K_α log(1/δ)/ε⌉ samples certify, at depth 2."""
    _long_runs(check, leading)
    scope, cases = faint(check, 8)
    for _, table, _, sampled_there in check.instances(f"{scope}, with the masses then changed at random", cases):
        weights = [p * check.random.randint(4, 6) for p in sampled_there]
        measure, count = tuple(weight / sum(weights) for weight in weights), len(table.variables)
        if (factor := growth(table, measure) or Fraction(1)) > 1:
            against_gamma(check, table, measure, instead or _coefficient(count, 1 / ((factor - 1) * count), leading))
