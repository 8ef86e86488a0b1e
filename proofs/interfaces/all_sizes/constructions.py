"""The paper's families of interfaces, for all sizes: Theorem 1(b), Lemmas 23, 24 and 28, and Proposition 42.

Each is written as a rule on tuples, in which the label is an array. The claims whose ids end in `-on-tables` hold the
same statements against the gallery's tables.
"""

from fractions import Fraction
from itertools import product
from typing import Any

import sympy
import z3

from verify.claims import Check, claim

from .. import source
from ..tools.symbolic import (
    BIT,
    INTEGER,
    LABEL,
    RECORD,
    VARIABLE,
    Record,
    Symbolic,
    Word,
    a,
    any_placement,
    i,
    indicator,
    induction,
)
from ..tools.tables import LAWS
from .completions import EXTENDS

ONE, TWO = z3.Consts("one two", VARIABLE)
HALF = Fraction(1, 2)


def _no_record_keeps(check: Check, table: Symbolic, calls: list[tuple[Any, Any, Any]]) -> None:
    place, injective = any_placement(table, [z for call in calls for z in (call[2], table.write(*call))])
    kept = z3.And([RECORD.keeps(table, place, *call) for call in calls])
    check.valid("no record keeps these calls", z3.Not(kept), [*injective, ONE != TWO])


class _Twist(Record):
    """Equation (30): a change of the first variable toggles the hidden bit if the second is 1."""

    def write(self, variable: Any, bit: Any, state: Any) -> Any:
        label = self.label(state)
        toggles = z3.And(variable == ONE, bit != label[ONE], label[TWO])
        return self.state(z3.Store(label, variable, bit), z3.Xor(self.cube(state), toggles))


_TWIST = _Twist("Twist", BIT)


@claim("interfaces/proposition-42", source=source("Proposition 42"), twins={"1/7": {"bound": Fraction(1, 7)}})
def twist(check: Check, bound: Fraction = Fraction(1, 8)) -> None:
    """In the twist every read is right, and only commutation fails, but at every state. The uniform measure is
    stationary, and under it D∞ ≥ 1/8."""
    z, distinct = z3.Const("z", _TWIST.sort), ONE != TWO
    with check.proved("all m ≥ 2; taken as known: the union bound, and that a bijection keeps the uniform measure"):
        # One of the four calls below differs. Each has a uniform argument, and uses one of two setters.
        worst, chances, masses = z3.Real("R"), z3.RealVector("chance", 4), z3.RealVector("mass", 4)
        facts = [chance <= masses[k % 2 * 2] + masses[k % 2 * 2 + 1] for k, chance in enumerate(chances)]
        check.valid("D∞", worst >= z3.RealVal(bound), [*facts, sum(chances) >= 1, *(mass <= worst for mass in masses)])
        calls, state = [], z
        for variable in (ONE, TWO, ONE, TWO):
            calls.append((variable, z3.Not(_TWIST.label(state)[variable]), state))
            state = _TWIST.flip(variable, state)
        _no_record_keeps(check, _TWIST, calls)

        laws = _TWIST.laws(z)
        check.valid("the other laws hold", z3.And([laws[law] for law in LAWS[:-1]]), distinct)
        flips = [part for variable in (ONE, TWO) for part in (variable, z3.Not(_TWIST.label(z)[variable]))]
        check.valid("commutation fails", z3.Not(_TWIST.laws(z, *flips)["commutation"]), distinct)
        # By write-back, a random setter of a variable is the identity or the flip, each with chance 1/2.
        check.valid("a flip is a bijection", _TWIST.flip(i, _TWIST.flip(i, z)) == z, distinct)


# Figure 3: the states x, w, y, v′ and v, and three that no setter moves. Each has its two readings, its images under
# the four setters, and its place in the nearest record: two readings and a cube.
_CORE = [
    ((0, 0), (0, 2, 0, 3), (0, 0, 0)),
    ((1, 1), (4, 1, 2, 1), (1, 1, 0)),
    ((1, 0), (0, 2, 2, 1), (1, 0, 0)),
    ((0, 1), (3, 1, 0, 3), (0, 1, 0)),
    ((0, 1), (4, 1, 0, 4), (0, 1, 1)),
    ((0, 0), (5, 5, 5, 5), (0, 0, 1)),
    ((0, 0), (6, 6, 6, 6), (1, 0, 1)),
    ((0, 0), (7, 7, 7, 7), (1, 1, 1)),
]


class _SplitCorner(Symbolic):
    """Appendix G.9. A state is a row of the core, with the values of the other variables. Row −n is the state from
    which n more writes lead into the core."""

    def __init__(self) -> None:
        self.name = "Corner"
        self.sort, self.state, (self.row, self.rest) = z3.TupleSort(self.name, [INTEGER, LABEL])

    def entry(self, state: Any, column: int, k: int) -> Any:
        found = z3.IntVal(0)
        for row, entries in enumerate(_CORE):
            found = z3.If(self.row(state) == row, entries[column][k], found)
        return found

    def label(self, state: Any, column: int = 0) -> Any:
        first, second = (self.entry(state, column, k) == 1 for k in (0, 1))
        return z3.Store(z3.Store(self.rest(state), ONE, first), TWO, second)

    def write(self, variable: Any, bit: Any, state: Any) -> Any:
        row, rest = self.row(state), self.rest(state)
        first, second = (z3.If(bit, self.entry(state, 1, k + 1), self.entry(state, 1, k)) for k in (0, 2))
        inside = z3.If(variable == ONE, first, z3.If(variable == TWO, second, row))
        is_passive = z3.And(row >= 0, variable != ONE, variable != TWO)
        after = z3.If(row >= 0, inside, z3.If(row == -1, indicator(bit), row + 1))
        return self.state(after, z3.If(is_passive, z3.Store(rest, variable, bit), rest))


_CORNER, _TWO_CUBES = _SplitCorner(), Record("TwoCubes", INTEGER)


@claim("interfaces/theorem-1b", source=source("Theorem 1(b)"), twins={"runs that may stop early": {"fixed": False}})
def fixed_run_lengths(check: Check, fixed: bool = True) -> None:
    """For each m ≥ 2 and k ≥ 1, runs of exactly k writes from one state can end with γ = 0 and D = D∞ = 1/2."""
    run, rest, stop = Word(_CORNER), z3.Const("rest", LABEL), z3.Int("stop")
    origin, (x, w) = _CORNER.state(-run.length, rest), (_CORNER.state(row, rest) for row in (0, 1))

    def is_on_its_way(k: Any) -> Any:
        arrived = z3.If(run.value(k - 1), w, x)  # each with chance 1/2
        return run.path(origin, k) == z3.If(k == run.length, arrived, _CORNER.state(k - run.length, rest))

    with check.proved(f"the paper's construction for all m and k, by induction on the run; taken as known: {EXTENDS}"):
        given = [*run.starts(origin), run.length >= 1]
        proved = induction(check, "the run", is_on_its_way, run.length, given, run.steps(origin)[:1])
        sample, stops = run.path(origin, stop), [stop >= (run.length if fixed else 0), stop <= run.length]
        check.valid("a run ends at x or w", z3.Or(sample == x, sample == w), [*given, *stops, proved(stop)])
        z = z3.Const("z", _CORNER.sort)
        sampled = [z3.Or(z == x, z == w), ONE != TWO]
        check.valid("γ = 0", z3.And(*_CORNER.laws(z).values()), sampled)
        _no_record_keeps(check, _CORNER, [(ONE, True, x), (TWO, True, x), (TWO, False, w), (ONE, False, w)])

        def place(state: Any) -> Any:
            """The other states get cubes of their own, which idle states fill up."""
            return _TWO_CUBES.state(_CORNER.label(state, 2), _CORNER.entry(state, 2, 2))

        check.equal("the places of the core", sorted(row[2] for row in _CORE), list(product((0, 1), repeat=3)))
        kept = z3.Or(_TWO_CUBES.keeps(_CORNER, place, i, a, z), z3.And(z == w, i == ONE, z3.Not(a)))
        check.valid("a record keeps all calls but one", z3.And(kept, _CORNER.label(z, 2) == _CORNER.label(z)), sampled)


J = z3.Int("J")
_block, _mask = z3.Function("block", VARIABLE, INTEGER), z3.Const("mask", LABEL)
_VIEW, _view, (_label, _first, _second, _hidden) = z3.TupleSort("View", [LABEL, INTEGER, INTEGER, BIT])
_GROUPS = "all J, masks, groups and copies"


class _Rectangle(Symbolic):
    """Equation (9), as one group sees it: the label, the weights of its two blocks, and its hidden bit.

    A variable's `block` is 0 or 1, or else it is outside the group. No setter reads a hidden bit or leaves the copy, so
    two states of a copy are equal exactly if each group sees them as equal.
    """

    def __init__(self, twisted: bool) -> None:
        self.name, self.sort, self._twisted = "⁻" if twisted else "⁺", _VIEW, twisted

    def label(self, state: Any) -> Any:
        return _label(state)

    def write(self, variable: Any, bit: Any, state: Any) -> Any:
        rise = indicator(bit != _mask[variable]) - indicator(_label(state)[variable] != _mask[variable])
        first, second = (w(state) + z3.If(_block(variable) == k, rise, 0) for k, w in enumerate((_first, _second)))
        toggles = z3.And(self._twisted, _is_high(first) != _is_high(_first(state)), _is_high(_second(state)))
        return _view(z3.Store(_label(state), variable, bit), first, second, z3.Xor(_hidden(state), toggles))


_TWISTED, _PLAIN = _Rectangle(True), _Rectangle(False)


def _is_high(weight: Any) -> Any:
    return weight >= 2 * J


def _toggled(state: Any, condition: Any = True) -> Any:
    return _view(_label(state), _first(state), _second(state), z3.Xor(_hidden(state), condition))


@claim("interfaces/lemma-23", source=source("Lemma 23"), twins={"weights 2J and 2J + 1": {"below": 0}})
def laws_of_the_rectangle(check: Check, below: int = 1) -> None:
    """Only commutation fails in the twisted rectangle, and exactly where both block weights of some group are 2J − 1
    or 2J."""
    z = z3.Const("z", _VIEW)
    weights, laws = (_first(z), _second(z)), _TWISTED.laws(z)
    critical = z3.And([z3.Or(w == 2 * J - below, w == 2 * J - below + 1) for w in weights])
    with check.proved(f"{_GROUPS}; taken as known: 4J bits of weight between 0 and 4J hold a 0 and a 1"):
        check.valid("commutation holds elsewhere", z3.Or(critical, laws["commutation"]))
        check.valid("the other laws hold", z3.And([laws[law] for law in LAWS[:-1]]))
        flips, facts = [], [J >= 1, critical]
        for k, (variable, w) in enumerate(zip((ONE, TWO), weights, strict=True)):
            towards = z3.And(_block(variable) == k, (_label(z)[variable] != _mask[variable]) == _is_high(w))
            facts.append(z3.Implies(z3.And(w > 0, w < 4 * J), towards))
            flips += [variable, z3.Not(_label(z)[variable])]
        check.valid("it fails there", z3.Not(_TWISTED.laws(z, *flips)["commutation"]), facts)


@claim("interfaces/lemma-24", source=source("Lemma 24"), twins={"a hidden bit that starts at 0": {"fair": False}})
def common_sample_distribution(check: Check, fair: bool = True) -> None:
    """The record and the twisted interface have the same sample distribution, with a fair hidden bit. The edits of
    one group are geometric with mean 8Jℓ/m."""
    check.remark(
        "The lemma also splits the sample distribution by a group's edits, in equation (10). That is left out."
    )
    z, twisted, plain = z3.Const("z", _VIEW), Word(_TWISTED), Word(_PLAIN)

    def holds(k: Any) -> Any:
        """The twist adds to the hidden bit an amount that does not depend on it."""
        here, there = twisted.path(z, k), plain.path(z, k)
        alike = here == _toggled(there, _hidden(here) != _hidden(z))
        return z3.And(alike, _hidden(there) == _hidden(z), twisted.path(_toggled(z), k) == _toggled(here))

    facts = "a generating function fixes a law, and that of a random sum is a composition"
    with check.proved(f"{_GROUPS}, by induction on the run; taken as known: {facts}"):
        masses, added = z3.RealVector("mass", 2), z3.Bool("added")
        starts = [sum(masses) == 1, masses[0] == z3.RealVal(HALF if fair else 1)]
        check.valid("the hidden bit stays fair", 2 * z3.If(added, masses[1], masses[0]) == 1, starts)
        given = [*twisted.starts(z, _toggled(z)), *plain.starts(z)]
        step = [*twisted.steps(z, _toggled(z))[::2], plain.steps(z)[0]]
        induction(check, "the runs differ in the hidden bit alone", holds, plain.length, given, step)
        mean, share, y = sympy.symbols("l p y", positive=True)  # p is 8J/m
        q, own = mean / (1 + mean), share * mean / (1 + share * mean)
        check.identity(
            "the edits are geometric", (1 - q) / (1 - q * (1 - share + share * y)), (1 - own) / (1 - own * y)
        )


@claim("interfaces/lemma-28", source=source("Lemma 28"), twins={"both thresholds are crossed": {"frozen": False}})
def renaming(check: Check, frozen: bool = True) -> None:
    """Let the samples lie in different copies. While one threshold function of each group is constant on the states
    held from a sample, the transcripts on the record and on the twisted interface coincide."""
    (sample, z, other), first_is_frozen = z3.Consts("sample z z′", _VIEW), z3.Bool("the first is frozen")

    def crossed(weight: Any, state: Any) -> Any:
        return _is_high(weight(state)) != _is_high(weight(sample))

    def renamed(state: Any) -> Any:
        return _toggled(state, z3.And(z3.Not(first_is_frozen), _is_high(_second(sample)), crossed(_first, state)))

    with check.proved(f"{_GROUPS}, by induction on the tester's calls: its states on the record are renamed"):
        check.valid("a sample keeps its name", renamed(sample) == sample)
        after = _PLAIN.write(i, a, z)
        held = [z3.Not(z3.If(first_is_frozen, crossed(_first, w), crossed(_second, w))) for w in (z, after)]
        check.valid("a setter's output is renamed", _TWISTED.write(i, a, renamed(z)) == renamed(after), held * frozen)
        check.valid("readers answer alike", _label(renamed(z)) == _label(z))
        check.valid("comparisons answer alike", (renamed(z) == renamed(other)) == (z == other))
