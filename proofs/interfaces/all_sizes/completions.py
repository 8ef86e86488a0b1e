"""Records near an interface, and a walk that none can follow: Lemmas 11, 14, 20 and 25, and Proposition 45.

A record on the states is an injective *placement* of them into labels and cubes. Z3 checks that a placement is
injective, and which calls it keeps. The places that stay empty are then filled with other states, or with added ones.
"""

from collections.abc import Callable
from fractions import Fraction
from typing import Any

import z3

from verify.claims import Check, claim

from .. import source
from ..tools.symbolic import (
    ANY,
    BIT,
    INTEGER,
    RECORD,
    STATE,
    Record,
    Unknown,
    Word,
    a,
    any_placement,
    b,
    i,
    induction,
    j,
    s,
    summed,
    tells_apart,
    x,
    y,
)
from .words import prove_lemma_12

EXTENDS = "an injection between finite sets extends to a bijection, if need be with added states"
_NAME, _name, _ = z3.TupleSort("Name", [BIT, STATE])
_NUMBERED, _ROOMY = Record("Numbered", INTEGER), Record("Roomy", _NAME)
Term = Callable[[Any], Any]


def _told_apart(inside: Term, part: Term) -> Any:
    """Within each part of a set, the states have different labels."""
    return z3.Implies(z3.And(inside(x), inside(y), part(x) == part(y), ANY.label(x) == ANY.label(y)), x == y)


def _stays(inside: Term, part: Term) -> Any:
    after = ANY.write(i, a, x)
    return z3.And(inside(x), inside(after), part(after) == part(x), ANY.reads_right(i, a, x))


def _prove_lemma_11(check: Check, inside: Term, image: Term, apart: Any, heaviest: bool = True) -> None:
    # `least` is the weight of the lightest fibre with a cube, or 0 if there are cubes for all.
    weight, kappa, least, cubes = z3.Reals("w κ least M")
    has_cube = z3.Bool("has a cube")
    ranked = z3.If(has_cube == heaviest, weight >= least, weight <= least)
    terms = [
        z3.If(has_cube, 0, weight),
        weight * (1 - kappa),
        z3.If(weight > 0, kappa, 0),
        z3.If(has_cube, z3.RealVal(1), 0),
    ]
    (lost, delta, kappas, used), proved = summed(
        check,
        "the mass lost",
        lambda lost, delta, kappas, used: lost - delta <= least * (kappas - used),
        terms,
        [ranked, weight >= 0, least >= 0, kappa >= 0, kappa <= 1],
    )
    check.valid(
        "at most Δ is lost", lost <= delta, [proved, least >= 0, kappas <= cubes, z3.Or(used == cubes, least == 0)]
    )

    heavy, number = z3.Function("heavy", STATE, BIT), z3.Function("number", STATE, INTEGER)

    def place(state: Any) -> Any:
        return _NUMBERED.state(ANY.label(state), number(image(state)))

    def placed(state: Any) -> Any:
        return z3.And(inside(state), heavy(image(state)))

    numbered = z3.Implies(number(image(x)) == number(image(y)), image(x) == image(y))
    check.valid("the placement is injective", x == y, [placed(x), placed(y), place(x) == place(y), numbered, apart])
    kept = _NUMBERED.label(place(x)) == ANY.label(x), placed(ANY.write(i, a, x)), _NUMBERED.keeps(ANY, place, i, a, x)
    check.valid("it keeps the readers and the setter", z3.And(kept), [placed(x), _stays(inside, image)])


@claim("interfaces/lemma-11", source=source("Lemma 11"), twins={"the lightest fibres": {"heaviest": False}})
def completion_by_heavy_fibres(check: Check, heaviest: bool = True) -> None:
    """Giving the cubes to the heaviest fibres of any map loses at most Δ of the mass. On the rest, the record keeps
    the readers, and each setter that stays in its fibre with the right label."""
    with check.proved(f"all interfaces, measures, maps and κ, by induction on the fibres; taken as known: {EXTENDS}"):
        inside, image = z3.Function("G", STATE, BIT), z3.Function("W", STATE, STATE)
        _prove_lemma_11(check, inside, image, _told_apart(inside, image), heaviest)


def _cube_for_each_part(check: Check, inside: Term, part: Term, given: list[Any]) -> None:
    """Each part of a set gets a cube, and so does each state outside it. All readers are kept, and the setters at x."""

    def place(state: Any) -> Any:
        return _ROOMY.state(ANY.label(state), _name(inside(state), z3.If(inside(state), part(state), state)))

    check.valid("the placement with added states is injective", z3.Implies(place(x) == place(y), x == y), given[0])
    kept = z3.And(_ROOMY.label(place(x)) == ANY.label(x), _ROOMY.keeps(ANY, place, i, a, x))
    check.valid("it keeps the readers and the setters", kept, given[1:])


def prove_lemma_14(check: Check, word: Word, share: Fraction = Fraction(1)) -> None:
    labels, size, cubes, all_labels, differs, outside, lost, delta = z3.Reals(
        "labels size M 2^m differs outside lost Δ"
    )
    check.valid("the loss", differs <= outside + z3.RealVal(share) * delta, [differs <= outside + lost, lost <= delta])
    apart, stays = prove_lemma_12(check, word), word.stays_in_fibre(i, a, x)
    _cube_for_each_part(check, word.in_reversible_set, word.end, [apart, stays])
    # On the same states, κ is the share of the labels that occur in a fibre. It has no more labels than states.
    (kappas, states), proved = summed(
        check, "the labels of the fibres", lambda kappas, states: kappas <= states, [labels, size], [labels <= size]
    )
    check.valid("Σκ ≤ M", kappas / all_labels <= cubes, [proved, all_labels > 0, states == cubes * all_labels])
    check.valid("Lemma 11 applies", _stays(word.in_reversible_set, word.end), stays)
    _prove_lemma_11(check, word.in_reversible_set, word.end, apart)


@claim("interfaces/lemma-14", source=source("Lemma 14"), twins={"without Δ": {"share": Fraction(0)}})
def bounds_from_a_reversible_set(check: Check, share: Fraction = Fraction(1)) -> None:
    """If all setters at the states of A stay in their reversible fibres, then D∞ ≤ μ(S∖A) and D ≤ μ(S∖A) + Δ_A. One
    record attains this for all readers and setters at once."""
    with check.proved(f"all interfaces, measures and words, by Lemmas 11 and 12; taken as known: {EXTENDS}"):
        prove_lemma_14(check, Word(), share)


@claim("interfaces/lemma-20", source=source("Lemma 20"), twins={"added states that have mass": {"weightless": False}})
def padding(check: Check, weightless: bool = True) -> None:
    """Padding with a closed set of states of mass 0 keeps γ, subinvariance and the sample measures, and the padded
    interface's D is at least the original's D∞."""
    padded, record = Unknown("′"), Unknown("″")
    old, measure = z3.Function("old", STATE, BIT), z3.Function("μ", STATE, z3.RealSort())
    mass = z3.If(old(x), measure(x), 0) if weightless else measure(x)

    def unchanged(state: Any) -> Any:
        writes = [(variable, bit, state) for variable in (i, j) for bit in (False, True)]
        same = [z3.And(padded.write(*write) == ANY.write(*write), old(ANY.write(*write))) for write in writes]
        return z3.Implies(old(state), z3.And(padded.label(state) == ANY.label(state), *same))

    def same_term(what: str, after: Any, before: Any) -> None:
        """The state x adds the same to the mass of an event after padding as before, when it may be no state."""
        given = [unchanged(state) for state in (x, ANY.write(i, a, x), ANY.write(j, b, x))]
        check.valid(what, z3.If(after, mass, 0) == z3.If(z3.And(old(x), before), measure(x), 0), given)

    with check.proved("all interfaces, paddings and measures, term by term, and by induction on the writes of a run"):
        same_term("γ", *(z3.Not(z3.And(*table.laws(x).values())) for table in (padded, ANY)))
        # An edit of any measure that is extended by 0 is again extended by 0. This is the step of the induction.
        same_term("an edit", padded.write(i, a, x) == y, z3.And(old(y), ANY.write(i, a, x) == y))
        (factor, now, once), is_old = z3.Reals("λ now once"), z3.Bool("is old")
        extended = z3.If(is_old, once, 0) <= factor * z3.If(is_old, now, 0)
        check.valid("subinvariance", extended, z3.Implies(is_old, once <= factor * now))
        # So each record on the padded states is a candidate for D∞, with the same disagreement.
        same_term("a reader", *(table.label(x)[i] != record.label(x)[i] for table in (padded, ANY)))
        same_term("a setter", *(table.write(i, a, x) != record.write(i, a, x) for table in (padded, ANY)))


@claim("interfaces/lemma-25", source=source("Lemma 25"), twins={"a first write may be idle": {"first_changes": False}})
def forcing_walk(check: Check, first_changes: bool = True) -> None:
    """Let a walk write each of its variables twice, with opposite values, and let each first write change the state.
    If it does not return to its start, every record disagrees with one of its calls."""
    walk, (first, second), occurs = Word(), z3.Ints("first second"), z3.Bool("j occurs")
    place, injective = any_placement(ANY, [x, walk.end(x), walk.path(x, s), walk.path(x, s + 1)])
    start, end = place(x), place(walk.end(x))

    def holds(k: Any) -> Any:
        """In the record, j is flipped between its two writes, and as at the start before and after."""
        here, was = place(walk.path(x, k)), RECORD.label(start)[j]
        flipped = RECORD.label(here)[j] == z3.Xor(was, z3.And(occurs, first < k, k <= second))
        changed = z3.Implies(z3.And(occurs, first < k), walk.value(first) != was)
        return z3.And(RECORD.cube(here) == RECORD.cube(start), flipped, changed)

    with check.proved("all interfaces, walks and records, by induction on a walk that the record follows"):
        z = z3.Const("z", RECORD.sort)
        after = RECORD.write(i, a, z)
        check.valid("the shortest walk returns", RECORD.write(i, z3.Not(a), after) == z, [after != z] * first_changes)
        twice = z3.And(walk.has(first), walk.has(second), first < second, walk.value(first) != walk.value(second))
        given = [*walk.starts(x), z3.Implies(occurs, twice)]
        step = [*walk.steps(x), *injective, RECORD.keeps(ANY, place, walk.variable(s), walk.value(s), walk.path(x, s))]
        step += [(walk.variable(s) == j) == z3.And(occurs, z3.Or(s == first, s == second))]
        step += [z3.Implies(z3.And(occurs, s == first), walk.path(x, s + 1) != walk.path(x, s))] * first_changes
        proved = induction(check, "a variable is flipped between its writes", holds, walk.length, given, step)
        facts = [*given, *injective, proved(walk.length), tells_apart(j, RECORD.label(start), RECORD.label(end))]
        check.valid("the walk returns", walk.end(x) == x, facts)


@claim(
    "interfaces/proposition-45",
    source=source("Proposition 45"),
    twins={"no check of components": {"components": False}, "half the samples": {"share": Fraction(1, 2)}},
)
def small_support(check: Check, components: bool = True, share: Fraction = Fraction(1)) -> None:
    """If μ has at most N atoms, a tester of depth 1 certifies D∞ < ε with ⌈(N/ε) log(N/δ)⌉ samples and 2mN calls."""
    facts = f"the union bound; the chances of independent events multiply; {EXTENDS}"
    with check.proved(f"all interfaces, measures, N, ε and δ; taken as known: {facts}"):
        # An atom of mass p = ε/N or more is missed with chance at most δ/N = exp(−L). So all are drawn, but for δ.
        check.formula(f"({share})*L/p*log(1 - p) <= -L", p="(0, 1)", L="(0, inf)")
        mass, light, atoms, m = z3.Reals("mass ε/N N m")

        def is_light(total: Any, count: Any) -> Any:
            return z3.Or(z3.And(total == 0, count == 0), total < count * light)

        (total, count), proved = summed(check, "the light atoms", is_light, [mass, 1], [mass < light])
        few = [proved, count <= atoms, atoms >= 1, light > 0, m >= 1]
        check.valid("they weigh less than ε", total < atoms * light, few)
        check.valid("each setter is called once at each atom drawn", 2 * m * count <= 2 * m * atoms, few)

        # After a pass, a record keeps all calls at a drawn state x. Its neighbours are held, and in its component.
        held, component = z3.Function("held", STATE, BIT), z3.Function("component", STATE, STATE)
        apart = _told_apart(held, component) if components else z3.BoolVal(True)
        _cube_for_each_part(check, held, component, [apart, _stays(held, component)])

        # A record passes. No call leaves the cube, so by induction no path of calls does.
        z, other = z3.Consts("z z′", RECORD.sort)
        passes = RECORD.reads_right(i, a, z), RECORD.laws(z)["write-back"]
        check.valid("a record's calls pass", z3.And(*passes, RECORD.cube(RECORD.write(i, a, z)) == RECORD.cube(z)))
        alike = [RECORD.cube(z) == RECORD.cube(other), RECORD.label(z) == RECORD.label(other)]
        check.valid("a cube has one state of each label", z == other, alike)
