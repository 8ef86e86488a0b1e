"""The laws, and what they say of the path of a word: Proposition 9 and Lemmas 12 and 13.

A word that writes every variable forgets the label, so its end can serve as the hidden data. Lemma 12 says that the
label and the end determine the state, and Lemma 13 that a setter keeps the end. Together they give the record of
Proposition 9, for which the paper uses the orbits of the flips.
"""

from collections.abc import Callable, Collection
from typing import Any

import sympy
import z3

from verify.claims import Check, claim

from .. import source
from ..tools.symbolic import (
    ANY,
    BIT,
    INTEGER,
    LABEL,
    RECORD,
    Symbolic,
    Unknown,
    Word,
    a,
    b,
    i,
    induction,
    j,
    s,
    tells_apart,
    x,
    y,
)
from ..tools.tables import LAWS


def prove_lemma_12(check: Check, word: Word) -> Any:
    """Returns the lemma, for the states x and y."""

    def holds(k: Any) -> Any:
        here, there = word.path(x, k), word.path(y, k)
        alike = z3.And(word.reversible(x, k), word.reversible(y, k), ANY.label(x) == ANY.label(y))
        return z3.Implies(alike, z3.And(ANY.label(here) == ANY.label(there), z3.Implies(here == there, x == y)))

    given = word.starts(x, y)
    proved = induction(check, "the paths read alike and stay apart", holds, word.length, given, word.steps(x, y))
    inside = word.in_reversible_set(x), word.in_reversible_set(y)
    lemma = z3.Implies(z3.And(*inside, ANY.label(x) == ANY.label(y), word.end(x) == word.end(y)), x == y)
    check.valid("the label and the end determine the state", lemma, [*given, proved(word.length)])
    return lemma


@claim("interfaces/lemma-12", source=source("Lemma 12"), twins={"steps need not be undone": {"undone": False}})
def reversible_sets(check: Check, undone: bool = True) -> None:
    """On the reversible set of a word, the label and the end of the path determine the state."""
    with check.proved("all interfaces and words, by induction on the word"):
        after, old = ANY.write(i, a, x), ANY.label(x)[i]
        given = [ANY.reads_right(i, a, x), ANY.label(x) == ANY.label(y), after == ANY.write(i, a, y)]
        check.valid("a word of one write", x == y, given + [ANY.write(i, old, after) == z for z in (x, y)] * undone)
        prove_lemma_12(check, Word(undone=undone))


def _prove_lemma_13(
    check: Check, word: Word, covering: bool = True, throughout: bool = True, laws: Collection[str] = LAWS
) -> None:
    moved, written = ANY.write(i, a, x), z3.Function("has written i", INTEGER, BIT)

    def lawful(k: Any) -> Any:
        reached = z3.And(word.has(k), throughout or k == 0)
        return z3.Implies(reached, ANY.lawful(word.path(x, k), [i, word.variable(s)], laws))

    def holds(k: Any) -> Any:
        """The setter commutes with each write, until the first write to its variable absorbs it."""
        beside = z3.If(written(k), word.path(x, k), ANY.write(i, a, word.path(x, k)))
        return z3.And(word.reversible(x, k), word.reversible(moved, k), word.path(moved, k) == beside)

    given = [*word.starts(x, moved), z3.Not(written(0)), *[written(word.length)] * covering]
    step = [*word.steps(x, moved), written(s + 1) == z3.Or(written(s), word.variable(s) == i), lawful(s), lawful(s + 1)]
    proved = induction(check, "the neighbour's path runs beside that of x", holds, word.length, given, step)
    facts = [*given, proved(word.length), lawful(z3.IntVal(0))]
    check.valid("the neighbour stays in the fibre", word.stays_in_fibre(i, a, x), facts)


@claim(
    "interfaces/lemma-13",
    source=source("Lemma 13"),
    twins={
        "a word that misses a variable": {"covering": False},
        "laws at the first state alone": {"throughout": False},
    },
)
def inserted_setters(check: Check, covering: bool = True, throughout: bool = True) -> None:
    """If a word writes every variable, and the laws hold along the path of x before its end, then x and its neighbours
    are reversible, lie in one fibre, and have the labels of a record."""
    with check.proved("all interfaces and words, by induction on the word"):
        _prove_lemma_13(check, Word(), covering, throughout)


def prove_that_labels_are_reached(
    check: Check, table: Symbolic, cube: Callable[[Any], Any], known: Callable[[Any, Any, Any], Any]
) -> None:
    """Writing a label u, at least where a state reads otherwise, leads to a state of the same cube that reads u.

    `known(variable, bit, state)` is what is known of every write.
    """
    word, start, u, p = Word(table, "′"), z3.Const("start", table.sort), z3.Const("u", LABEL), z3.Int("p")
    differs = table.label(start)[j] != u[j]

    def holds(k: Any) -> Any:
        here = word.path(start, k)
        return z3.And(cube(here) == cube(start), z3.Implies(z3.Implies(differs, k > p), table.label(here)[j] == u[j]))

    given = [*word.starts(start), z3.Implies(differs, z3.And(word.has(p), word.variable(p) == j))]
    step = [*word.steps(start), word.value(s) == u[word.variable(s)]]
    step += [known(word.variable(s), word.value(s), word.path(start, s))]
    proved = induction(check, "a variable keeps the value of u", holds, word.length, given, step)
    reached = z3.And(table.label(end := word.end(start)) == u, cube(end) == cube(start))
    check.valid("each label is reached", reached, [*given, proved(word.length), tells_apart(j, table.label(end), u)])


@claim(
    "interfaces/proposition-9",
    source=source("Proposition 9"),
    twins={f"without {law}": {"dropped": law} for law in LAWS if law != "preservation"},
)
def characterisation(check: Check, dropped: str | None = None) -> None:
    """The five laws hold at every state exactly when the interface is composable."""
    laws, word = [law for law in LAWS if law != dropped], Word()
    with check.proved("all interfaces: a state's label and its end under a word are a record's, by Lemmas 12 and 13"):
        near = [ANY.lawful(x, [i, j], laws)]
        check.valid("a flip changes one reader", ANY.reads_right(i, z3.Not(ANY.label(x)[i]), x), near)
        check.valid("a flip undoes itself", ANY.flip(i, ANY.flip(i, x)) == x, near)
        check.valid("flips commute", ANY.flip(i, ANY.flip(j, x)) == ANY.flip(j, ANY.flip(i, x)), near)

        apart = prove_lemma_12(check, word)
        _prove_lemma_13(check, word, laws=laws)
        fibred = [word.stays_in_fibre(i, a, x), word.stays_in_fibre(i, a, y)]
        name = z3.Function("name", ANY.sort, RECORD.cube.range())  # the cubes are the ends, under any other names
        named = z3.Implies(name(word.end(x)) == name(word.end(y)), word.end(x) == word.end(y))

        def place(state: Any) -> Any:
            return RECORD.state(ANY.label(state), name(word.end(state)))

        check.valid("the map is injective", z3.Implies(place(x) == place(y), x == y), [apart, named, *fibred])
        prove_that_labels_are_reached(check, ANY, word.end, word.stays_in_fibre)  # so it is onto
        check.valid("the setters are the record's", RECORD.keeps(ANY, place, i, a, x), fibred)
        check.valid("a record obeys the laws", z3.And(*RECORD.laws(z3.Const("z", RECORD.sort)).values()))

        after, others = ANY.write(i, a, x), set(LAWS) - {"preservation"}
        kept = z3.Implies(i != j, ANY.label(after)[j] == ANY.label(x)[j])
        check.valid("preservation follows", kept, [ANY.lawful(x, [i, j], others), ANY.lawful(after, [j], others)])
    check.remark("Where the other four laws hold everywhere, preservation follows from them.")
    check.remark("For a formal proof, see interfaces/proposition-9-in-lean.")


@claim(
    "interfaces/law-instances",
    source=source("Appendix A"),
    twins={"4m² + 2m": {"linear": 2}, "2m² + m calls": {"single": 1}, "no calls after a flip": {"flipped": False}},
)
def law_instance_count(check: Check, linear: int = 3, single: int = 2, flipped: bool = True) -> None:
    """The five laws have 4m² + 3m instances at a state, and 2m² + 2m setter calls decide them all."""
    with check.proved("all m: two interfaces that answer these calls alike have the same verdict"):
        m = sympy.Symbol("m", positive=True, integer=True)
        setters, pairs = 2 * m, m * (m - 1) / 2
        counts = [setters, m, 2 * setters, setters * (m - 1), 4 * pairs]  # in the order of LAWS
        check.identity("the instances", sum(counts), 4 * m**2 + linear * m)
        check.identity("the calls at x and at its m flips", setters * (1 + m), 2 * m**2 + single * m)

        other, writes = Unknown("′"), [(v, bit) for v in (i, j) for bit in (False, True)]
        states = [x, *[ANY.flip(i, x), ANY.flip(j, x)] * flipped]
        answers = [ANY.write(*write, z) == other.write(*write, z) for z in states for write in writes]
        answers += [ANY.label(z) == other.label(z) for z in (x, *(ANY.write(*write, x) for write in writes))]
        overwrites = [z3.Implies(table.laws(x)["write-back"], table.laws(x)["overwrite"]) for table in (ANY, other)]
        check.valid("the calls decide overwrite", overwrites[0] == overwrites[1], [*answers, i == j])
        verdicts = [
            z3.And(*table.laws(x, i, a, j, b).values(), table.lawful(x, [j], ["write-back"])) for table in (ANY, other)
        ]
        check.valid("the calls decide the laws", verdicts[0] == verdicts[1], answers)
