"""The five kinds of cut from which lower bounds are proved. Certificates list them under "facts".

A *candidate* is a lawful record on the table's states. It *keeps* some entries of the table and *changes* the others. A
*condition* `e` says that it keeps entry e, and `~e` (that is, -e - 1) that it changes it. Each cut says that at least
so many of some conditions fail:

- A *core* is a set of conditions that cannot all hold. If x reads 0, and writing 1 at x stays at x, those two entries
  are one.
- In a *clique*, each pair is a core, so all but one fail.
- A *cover* is a set of entries of one column that are too heavy to change together.
- A *packing conflict* ("jam") forces parts of cubes that do not fit into the cubes that there are.
- A *cardinality cut* ("crowd") says that only so many states can have given bits.

The last two hold only if no states are added.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

from ..reading import field, integers, require, typed
from .table import Table

Piece = tuple[set[int], dict[int, int]]  # its offsets, and the bits of its first state's label that are pinned

MAX_LAYOUTS = 100_000


@dataclass(frozen=True)
class Question:
    """Is there a candidate whose changed entries weigh at most `cap` in every column?"""

    table: Table
    weights: Sequence[int]
    added_states: bool
    cap: int

    @property
    def width(self) -> int:
        return 3 * self.table.m

    @property
    def entries(self) -> int:
        return self.table.n * self.width


def pieces(table: Table, conditions: list[int]) -> list[Piece] | None:
    """The partial cubes that the conditions force, or None if no candidate meets them all: they are a *core*.

    Each pins one bit of a state's label, and a write that moves also ties two states into one cube,
    one bit apart. Labels are carried along the ties as offsets from the first state of each piece.
    """
    links = defaultdict(list)  # state -> (the state at the other end, variable, this state's bit)
    for condition in conditions:
        x, column = divmod(max(condition, ~condition), 3 * table.m)
        if column < table.m:
            links[x].append((x, column, (table.reads[x] >> column & 1) ^ (condition < 0)))
        elif condition >= 0:  # a changed write says nothing of labels
            y, (i, a) = table.setters[column - table.m][x], divmod(column - table.m, 2)
            links[y].append((x, i, a))
            if x != y:
                links[x].append((y, i, 1 - a))
    offsets: dict[int, int] = {}
    found = []
    for first in links:
        if first in offsets:
            continue
        offsets[first] = 0
        piece = [first]
        pins: dict[int, int] = {}
        for x in piece:
            for y, i, bit in links[x]:
                pin, offset = bit ^ (offsets[x] >> i & 1), offsets[x] ^ (x != y) << i
                if y not in offsets:
                    offsets[y] = offset
                    piece.append(y)
                if pins.setdefault(i, pin) != pin or offsets[y] != offset:
                    return None
        found.append(({offsets[x] for x in piece}, pins))
        if len(found[-1][0]) < len(piece):  # two states at one position
            return None
    return found


def is_core(table: Table, conditions: list[int]) -> bool:
    return pieces(table, conditions) is None


def is_packing_conflict(table: Table, conditions: list[int]) -> bool:
    """Whether the pieces cannot be put into the n / 2^m cubes. Tries every way, one piece after another."""
    layouts: set[tuple[int, ...]] = {(0,) * (table.n >> table.m)}  # each cube as the bit set of its taken labels
    tried = 0
    for offsets, pins in pieces(table, conditions) or []:
        bases = [base for base in range(1 << table.m) if all(base >> i & 1 == pin for i, pin in pins.items())]
        shapes = [sum(1 << (base ^ offset) for offset in offsets) for base in bases]
        tried += len(layouts) * len(shapes)
        require(tried <= MAX_LAYOUTS, "a packing conflict has too many layouts to try")
        layouts = {
            tuple(sorted((*cubes[:k], taken | shape, *cubes[k + 1 :])))
            for cubes in layouts
            for k, taken in enumerate(cubes)
            for shape in shapes
            if not taken & shape and (k == 0 or cubes[k - 1] != taken)
        }
    return not layouts


def equivalents(table: Table, entry: int) -> list[int]:
    """The entry and any equivalent one, in rising order. Every candidate keeps both or neither.

    A write that moves is equivalent to a write that undoes it, and a reader to an idle write of what it reads.
    """
    m, (x, column) = table.m, divmod(entry, 3 * table.m)
    i, a = divmod(column - m, 2) if column >= m else (column, table.reads[x] >> column & 1)
    y, write = table.setters[2 * i + a][x], x * 3 * m + m + 2 * i + a
    if y == x and table.reads[x] >> i & 1 == a:
        return [x * 3 * m + i, write]
    if y != x and column >= m and table.setters[2 * i + 1 - a][y] == x:
        return sorted([write, y * 3 * m + m + 2 * i + 1 - a])
    return [entry]


def derive(question: Question, cut: Any) -> tuple[list[int], int]:
    """Check a cut. Return conditions, and how many of them at least fail in any candidate within the cap."""
    table, entries, width = question.table, question.entries, question.width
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
    if "cover" in cut:  # of these entries in one column, even the lightest `most + 1` are too heavy to change
        cover, most = integers(cut["cover"], 0, entries, "a cover"), field(cut, "most", int)
        require(len(set(cover)) == len(cover) > most >= 0, "a cover repeats an entry or is too short")
        require(len({entry % width for entry in cover}) == 1, "a cover spans several columns")
        lightest = sorted(question.weights[entry // width] for entry in cover)[: most + 1]
        require(sum(lightest) > question.cap, "a cover fits under the cap")
        return [~entry for entry in cover], len(cover) - most
    require(not question.added_states, "a cut is unknown, or holds only if no states are added")
    if "jam" in cut:
        conditions = integers(cut["jam"], -entries, entries, "a packing conflict")
        require(is_packing_conflict(table, conditions), "the pieces of a packing conflict fit into the cubes")
        return conditions, 1
    # Exactly n / 2^k states have given values on k bits. Each other state fails one.
    states, label = integers(cut.get("crowd"), 0, table.n, "a cardinality cut"), field(cut, "label", str)
    require(
        len(set(states)) == len(states) and len(label) == table.m and set(label) <= set("01*"),
        "a cardinality cut is malformed",
    )
    bits = [(i, int(bit)) for i, bit in enumerate(label) if bit != "*"]
    conditions = [reads_as(table, x, i, bit) for x in states for i, bit in bits]
    return conditions, len(states) - (table.n >> len(bits))


def reads_as(table: Table, x: int, i: int, bit: int) -> int:
    """The condition that bit i of state x's label is `bit`."""
    entry = x * 3 * table.m + i
    return entry if table.reads[x] >> i & 1 == bit else ~entry
