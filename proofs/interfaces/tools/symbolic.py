"""Interfaces and words as terms of Z3. States and variables have uninterpreted sorts, so a proof holds at every size.

A label is an array from variables to bits. No formula has a quantifier, so Z3 need not guess: a hypothesis about all
states is given at those that a step needs, and what is proved of the constants `x` and `i` holds of any state and
variable. An induction is two checks, its base and its step.

>>> from verify.claims import Check
>>> with (check := Check()).proved("any interface"):
...     check.valid("a flip undoes itself", ANY.flip(i, ANY.flip(i, x)) == x, ANY.lawful(x, [i]))
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Sequence
from itertools import product
from typing import Any

import z3

from verify.claims import Check

from .tables import LAWS

STATE, VARIABLE = z3.DeclareSort("State"), z3.DeclareSort("Variable")
BIT, INTEGER = z3.BoolSort(), z3.IntSort()
LABEL = z3.ArraySort(VARIABLE, BIT)

x, y = z3.Consts("x y", STATE)
i, j = z3.Consts("i j", VARIABLE)
a, b = z3.Bools("a b")
s = z3.Int("s")  # the position at which the step of an induction is taken


class Symbolic(ABC):
    """An interface whose states have this sort."""

    name: str
    sort: Any

    @abstractmethod
    def label(self, state: Any) -> Any: ...

    @abstractmethod
    def write(self, variable: Any, bit: Any, state: Any) -> Any: ...

    def flip(self, variable: Any, state: Any) -> Any:
        return self.write(variable, z3.Not(self.label(state)[variable]), state)

    def reads_right(self, variable: Any, bit: Any, state: Any) -> Any:
        """The write changes the label as it would in a record."""
        return self.label(self.write(variable, bit, state)) == z3.Store(self.label(state), variable, bit)

    def laws(self, state: Any, one: Any = i, first: Any = a, other: Any = j, second: Any = b) -> dict[str, Any]:
        """The five laws at a state, for the write of `first` to `one` and that of `second` to `other`."""
        label, after = self.label(state), self.write(one, first, state)
        swapped = self.write(one, first, self.write(other, second, state))
        return {
            "success": self.label(after)[one] == first,
            "write-back": self.write(one, label[one], state) == state,
            "overwrite": self.write(one, second, after) == self.write(one, second, state),
            "preservation": self.label(after) == z3.Store(label, one, self.label(after)[one]),
            "commutation": z3.Implies(one != other, self.write(other, second, after) == swapped),
        }

    def lawful(self, state: Any, variables: Sequence[Any], laws: Collection[str] = LAWS) -> Any:
        """All instances of these laws at a state that write only to these variables."""
        blanks = [z3.FreshConst(sort) for sort in (VARIABLE, BIT, VARIABLE, BIT)]
        pattern = z3.And([fact for law, fact in self.laws(state, *blanks).items() if law in laws])
        bits = z3.BoolVal(False), z3.BoolVal(True)
        choices = product(variables, bits, variables, bits)
        return z3.And([z3.substitute(pattern, *zip(blanks, choice, strict=True)) for choice in choices])


class Unknown(Symbolic):
    """Any interface at all."""

    def __init__(self, name: str = "") -> None:
        self.name, self.sort = name, STATE
        self._reads = z3.Function(f"r{name}", STATE, LABEL)
        self._setters = z3.Function(f"T{name}", VARIABLE, BIT, STATE, STATE)

    def label(self, state: Any) -> Any:
        return self._reads(state)

    def write(self, variable: Any, bit: Any, state: Any) -> Any:
        return self._setters(variable, bit, state)


class Record(Symbolic):
    """A state is a label with hidden data, which names its cube. Each composable interface is one, up to renaming."""

    def __init__(self, name: str, hidden: Any) -> None:
        self.name = name
        self.sort, self.state, (self._label, self.cube) = z3.TupleSort(name, [LABEL, hidden])

    def label(self, state: Any) -> Any:
        return self._label(state)

    def write(self, variable: Any, bit: Any, state: Any) -> Any:
        return self.state(z3.Store(self.label(state), variable, bit), self.cube(state))

    def keeps(self, table: Symbolic, place: Callable[[Any], Any], variable: Any, bit: Any, state: Any) -> Any:
        """With the table's states at these places in the record, both make the same call."""
        return place(table.write(variable, bit, state)) == self.write(variable, bit, place(state))


ANY, RECORD = Unknown(), Record("Record", z3.DeclareSort("Cube"))


def any_placement(table: Symbolic, states: Sequence[Any]) -> tuple[Any, list[Any]]:
    """A map from the table's states into any record, and the fact that it is injective on those given."""
    place, back = z3.Function("place", table.sort, RECORD.sort), z3.Function("state", RECORD.sort, table.sort)
    return place, [back(place(state)) == state for state in states]


class Word:
    """Any word: at each position from 0 to `length - 1` it writes a `value` to a `variable`.

    `path(x, k)` is the state after k of the writes, and `reversible(x, k)` says that each has passed equation (3).
    Words of one name have the same writes.
    """

    def __init__(self, table: Symbolic = ANY, name: str = "", undone: bool = True) -> None:
        self.table, self.length, self._undone = table, z3.Int(f"t{name}"), undone
        self.variable = z3.Function(f"variable{name}", INTEGER, VARIABLE)
        self.value = z3.Function(f"value{name}", INTEGER, BIT)
        self.path = z3.Function(f"path{table.name}{name}", table.sort, INTEGER, table.sort)
        self.reversible = z3.Function(f"reversible{table.name}{name}", table.sort, INTEGER, BIT)

    def end(self, state: Any) -> Any:
        return self.path(state, self.length)

    def in_reversible_set(self, state: Any) -> Any:
        return self.reversible(state, self.length)

    def has(self, position: Any) -> Any:
        return z3.And(position >= 0, position < self.length)

    def starts(self, *states: Any) -> list[Any]:
        """The definitions of `path` and `reversible` before the first write."""
        return [self.length >= 0, *(z3.And(self.path(z, 0) == z, self.reversible(z, 0)) for z in states)]

    def steps(self, *states: Any, at: Any = s) -> list[Any]:
        """Their definitions after one write more."""
        table, variable, bit, facts = self.table, self.variable(at), self.value(at), []
        for state in states:
            before = self.path(state, at)
            after = table.write(variable, bit, before)
            passes = [table.reads_right(variable, bit, before)]
            passes += [table.write(variable, table.label(before)[variable], after) == before] * self._undone
            facts += [self.path(state, at + 1) == after]
            facts += [self.reversible(state, at + 1) == z3.And(self.reversible(state, at), *passes)]
        return facts

    def stays_in_fibre(self, variable: Any, bit: Any, state: Any) -> Any:
        """What Lemma 14 asks: a state and its neighbour are reversible, lie in one fibre, and are labelled right."""
        after = self.table.write(variable, bit, state)
        inside = self.in_reversible_set(state), self.in_reversible_set(after)
        return z3.And(*inside, self.end(after) == self.end(state), self.table.reads_right(variable, bit, state))


def tells_apart(variable: Any, one: Any, other: Any) -> Any:
    """If the two labels differ, they differ at this variable. Any two have such a variable."""
    return z3.Implies(one != other, one[variable] != other[variable])


def indicator(event: Any) -> Any:
    return z3.If(event, 1, 0)


def induction(
    check: Check, what: str, holds: Callable[[Any], Any], last: Any, given: Sequence[Any], step: Sequence[Any]
) -> Callable[[Any], Any]:
    """Prove `holds(k)` for k from 0 to `last`, and return that fact for use at any k.

    `given` does not speak of the position `s`. `step` does, and must be true at each position before `last`.

    >>> induction(Check(), "all are 0", lambda k: k == 0, 5, [s == -1], [])
    Traceback (most recent call last):
    ValueError: all are 0: only the step of an induction may speak of its position
    """
    fixed = z3.And(*given, last >= 0, holds(z3.FreshInt()))
    if not z3.substitute(fixed, (s, z3.FreshInt())).eq(fixed):
        raise ValueError(f"{what}: only the step of an induction may speak of its position")
    check.valid(f"{what}, at the start", holds(z3.IntVal(0)), given)
    check.valid(f"{what}, one step on", holds(s + 1), [*given, s >= 0, s < last, holds(s), *step])
    return lambda k: z3.Implies(z3.And(*given, k >= 0, k <= last), holds(k))


def summed(
    check: Check, what: str, holds: Callable[..., Any], terms: Sequence[Any], given: Sequence[Any] = ()
) -> tuple[list[Any], Any]:
    """Prove `holds` of some finite sums, by induction on their terms. Return the sums, and that fact.

    `terms` has the next term of each sum, and `given` must be true of every term.
    """
    sums = z3.RealVector("sum", len(terms))
    check.valid(f"{what}, with no term", holds(*[z3.RealVal(0)] * len(terms)))
    longer = [total + term for total, term in zip(sums, terms, strict=True)]
    check.valid(f"{what}, with one term more", holds(*longer), [holds(*sums), *given])
    return sums, holds(*sums)
