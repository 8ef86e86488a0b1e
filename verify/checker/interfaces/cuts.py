"""The six kinds of cut from which lower bounds are proved. Certificates list them under "facts".

A *candidate* is a lawful record on the table's states. It *keeps* some entries of the table and *changes* the others. A
*condition* `e` says that it keeps entry e, and `~e` (that is, -e - 1) that it changes it. Each cut says that at least
so many of some conditions fail:

- A *core* is a set of conditions that cannot all hold. If x reads 0, and writing 1 at x stays at x, those two entries
  are one.
- In a *clique*, each pair is a core, so all but one fail.
- *Pigeons* are writes of one variable that lead from other states to one state. With k values, only k - 1 states can be
  its neighbours along that variable, so the rest fail.
- A *cover* is a set of entries of one column that are too heavy to change together.
- A *packing conflict* ("jam") forces parts of cubes that do not fit into the cubes that there are.
- A *cardinality cut* ("crowd" for bits, or "pins") says that only so many states can have given values.

The last two hold only if no states are added.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from math import prod
from typing import Any

from ..reading import field, integers, require, typed
from .pieces import is_core, shapes
from .table import Table

MAX_LAYOUTS = 100_000


@dataclass(frozen=True)
class Question:
    """Is there a candidate whose changed entries weigh at most `cap` in every *budget*?

    Each column is a budget, unless all are `summed` into one. An entry weighs as much as its state, but one in a `kept`
    column weighs the `barrier`, which is more than all others together.
    """

    table: Table
    weights: Sequence[int]
    added_states: bool
    cap: int
    summed: bool = False
    kept: frozenset[int] = frozenset()

    @property
    def width(self) -> int:
        return self.table.width

    @property
    def entries(self) -> int:
        return self.table.n * self.width

    @property
    def budgets(self) -> int:
        return 1 if self.summed else self.width

    @cached_property
    def barrier(self) -> int:
        return sum(self.weights) * self.width + 1

    def charge(self, entry: int) -> tuple[int, int]:
        """The budget that pays for changing an entry, and the amount."""
        x, column = divmod(entry, self.table.width)
        return 0 if self.summed else column, self.barrier if column in self.kept else self.weights[x]


def is_packing_conflict(table: Table, conditions: list[int]) -> bool:
    """Whether the pieces cannot be put into the cubes that the states fill. Tries every way, piece by piece."""
    layouts: set[tuple[int, ...]] = {(0,) * (table.n // table.cube_size)}  # each cube as the set of its taken labels
    tried = 0
    for options in shapes(table, conditions):
        tried += len(layouts) * len(options)
        require(tried <= MAX_LAYOUTS, "a packing conflict has too many layouts to try")
        layouts = {
            tuple(sorted((*cubes[:k], taken | shape, *cubes[k + 1 :])))
            for cubes in layouts
            for k, taken in enumerate(cubes)
            for shape in options
            if not taken & shape and (k == 0 or cubes[k - 1] != taken)
        }
    return not layouts


def equivalents(table: Table, entry: int) -> list[int]:
    """The entry and any equivalent one, in rising order. Every candidate keeps both or neither.

    A reader is equivalent to an idle write of what it reads. With bits, so is a write that moves to one that undoes it.
    """
    m, (x, column) = table.m, divmod(entry, table.width)
    i, a = table.writes[column - m] if column >= m else (column, table.readings[x][column])
    if a < 0:
        return [entry]
    first = table.firsts[i]
    y, write = table.setters[first + a][x], x * table.width + m + first + a
    if y == x and table.readings[x][i] == a:
        return [x * table.width + i, write]
    if y != x and column >= m and table.sizes[i] == 2 and table.setters[first + 1 - a][y] == x:
        return sorted([write, y * table.width + m + first + 1 - a])
    return [entry]


def derive(question: Question, cut: Any) -> tuple[list[int], int]:
    """Check a cut. Return conditions, and how many of them at least fail in any candidate within the cap."""
    table, entries = question.table, question.entries
    if "core" in typed(cut, dict, "a cut"):
        conditions = integers(cut["core"], -entries, entries, "a core")
        require(is_core(table, conditions), "some candidate keeps all of a core")
        return conditions, 1
    if "clique" in cut:
        conditions = integers(cut["clique"], -entries, entries, "a clique")
        require(
            all(is_core(table, list(pair)) for pair in combinations(conditions, 2)), "a clique has a pair that fits"
        )
        return conditions, len(conditions) - 1
    if "pigeons" in cut:
        pigeons = integers(cut["pigeons"], 0, entries, "the pigeons")
        ends, sources = {table.pin(entry)[:2] for entry in pigeons}, {entry // table.width for entry in pigeons}
        require(len(ends) == 1 and len(sources) == len(pigeons), "the pigeons do not meet")
        y, i = ends.pop()
        require(y not in sources, "a pigeon does not move")
        return pigeons, len(pigeons) - (table.sizes[i] - 1)
    if "cover" in cut:  # of these entries in one column, even the lightest `most + 1` are too heavy to change
        cover, most = integers(cut["cover"], 0, entries, "a cover"), field(cut, "most", int)
        require(len(set(cover)) == len(cover) > most >= 0, "a cover repeats an entry or is too short")
        budgets, amounts = zip(*map(question.charge, cover), strict=True)
        require(len(set(budgets)) == 1, "a cover spans several columns")
        lightest = sorted(amounts)[: most + 1]
        require(sum(lightest) > question.cap, "a cover fits under the cap")
        return [~entry for entry in cover], len(cover) - most
    require(not question.added_states, "a cut is unknown, or holds only if no states are added")
    if "jam" in cut:
        conditions = integers(cut["jam"], -entries, entries, "a packing conflict")
        require(is_packing_conflict(table, conditions), "the pieces of a packing conflict fit into the cubes")
        return conditions, 1
    return _pinned(table, field(cut, "pins", list)) if "pins" in cut else _crowd(table, cut)


def _crowd(table: Table, cut: Any) -> tuple[list[int], int]:
    """Exactly n / 2^k states have k given bits. Each other state fails to read one of them."""
    states, label = integers(cut.get("crowd"), 0, table.n, "a cardinality cut"), field(cut, "label", str)
    is_label = len(label) == table.m and set(label) <= set("01*")
    require(table.is_binary and is_label and len(set(states)) == len(states), "a cardinality cut is malformed")
    given = [(i, int(bit)) for i, bit in enumerate(label) if bit != "*"]
    conditions = [reads_as(table, x, i, a) for x in states for i, a in given]
    return conditions, len(states) - (table.n >> len(given))


def _pinned(table: Table, rows: list[Any]) -> tuple[list[int], int]:
    """Each row's entries, if kept, give one state certain values. Only so many states have those."""
    states, givens, conditions = set(), set(), []
    for row in rows:
        conditions += integers(row, 0, table.n * table.width, "a cardinality cut")
        pins = [table.pin(entry) for entry in row]
        require(len({y for y, _, _ in pins}) == 1, "a row of pins is not about one state")
        states.add(pins[0][0])
        givens.add(tuple((i, a) for _, i, a in pins))
    require(len(givens) == 1 and len(states) == len(rows), "the pins are not the same values at different states")
    return conditions, len(rows) - table.n // prod(table.sizes[i] for i in dict(givens.pop()))


def reads_as(table: Table, x: int, i: int, a: int) -> int:
    """With bits, the condition that state x's label has the value a for variable i."""
    entry = x * table.width + i
    return entry if table.readings[x][i] == a else ~entry
