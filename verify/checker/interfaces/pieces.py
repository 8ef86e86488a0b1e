"""What a set of conditions forces: which states share a cube, and which labels they may have there.

A kept reader *pins* one value of its state's label. A kept write from x to y pins the written value at y, and ties x
and y into one cube, with all other values equal. States that are tied form a *piece*, and a *shape* of a piece is one
way to give its states different labels. The conditions can hold together exactly if each piece has a shape, since each
can have a cube of its own. Otherwise they are a *core*.

With bits, a write that moves flips its bit, so one label decides all others in a piece. With more values, what a write
overwrites stays open, and the open values are tried. For example, let writing a to a variable of three values lead from
each of x1, x2 and x3 to y. All four share a cube and differ in that variable alone, so there is no shape.
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import product
from math import prod

from ..reading import require
from .table import Table

MAX_TRIES = 1_000_000  # of values, for one piece

BitPiece = tuple[set[int], dict[int, int]]  # its offsets, and the bits of its first state's label that are pinned
# For each state of a piece and each variable: a value, or a negative number that is the same where the values must be.
Pattern = list[tuple[int, ...]]


def is_core(table: Table, conditions: list[int]) -> bool:
    if table.is_binary:
        return _bit_pieces(table, conditions) is None
    patterns = _patterns(table, conditions)
    return patterns is None or not all(any(_labellings(table, pattern, just_one=True)) for pattern in patterns)


def shapes(table: Table, conditions: list[int]) -> Iterator[list[int]]:
    """For each piece of conditions that are no core, its shapes. A shape has a bit for each label that it takes."""
    if table.is_binary:
        for offsets, pins in _bit_pieces(table, conditions) or []:
            bases = [base for base in range(1 << table.m) if all(base >> i & 1 == pin for i, pin in pins.items())]
            yield [sum(1 << (base ^ offset) for offset in offsets) for base in bases]
        return
    strides = [prod(table.sizes[:i]) for i in range(table.m)]
    for pattern in _patterns(table, conditions) or []:
        found = _labellings(table, pattern, just_one=False)
        yield list({sum(1 << sum(map(int.__mul__, label, strides)) for label in labels) for labels in found})


def _bit_pieces(table: Table, conditions: list[int]) -> list[BitPiece] | None:
    """Labels are carried along the ties as offsets from the first state of each piece. None for a core."""
    links = defaultdict(list)  # state -> (the state at the other end, variable, this state's bit)
    for condition in conditions:
        x, column = divmod(max(condition, ~condition), table.width)
        if column < table.m:
            links[x].append((x, column, table.readings[x][column] ^ (condition < 0)))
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


def _patterns(table: Table, conditions: list[int]) -> list[Pattern] | None:
    """Union-find on (state, variable), where variable m is the cube. None if two pins conflict.

    A changed entry says nothing here: a changed reader may give any other value.
    """
    parent: dict[tuple[int, int], tuple[int, int]] = {}
    pins, states, m = [], dict[int, None](), table.m

    def root(node: tuple[int, int]) -> tuple[int, int]:
        while node in parent:
            parent[node], node = parent.get(parent[node], parent[node]), parent[node]
        return node

    for entry in (condition for condition in conditions if condition >= 0):
        x, (y, i, a) = entry // table.width, table.pin(entry)
        states[x] = states[y] = None
        pins.append((y, i, a))
        for j in range(m + 1):
            if j != i and (one := root((x, j))) != (other := root((y, j))):
                parent[one] = other
    symbols: dict[tuple[int, int], int] = {}
    if any(a < 0 or symbols.setdefault(root((y, i)), a) != a for y, i, a in pins):
        return None
    pieces: dict[tuple[int, int], Pattern] = {root((x, m)): [] for x in states}
    for x in sorted(states):
        pieces[root((x, m))].append(tuple(symbols.setdefault(root((x, i)), -1 - len(symbols)) for i in range(m)))
    return list(pieces.values())


def _labellings(table: Table, pattern: Pattern, just_one: bool) -> Iterator[set[tuple[int, ...]]]:
    """Give the states their labels in turn, in all ways that keep them apart.

    If `just_one` will do, the values of a variable that no state has yet are all alike, and only the first is tried.
    """
    if len(set(pattern)) < len(pattern) or len(pattern) > table.cube_size:
        return
    taken = {row for row in pattern if min(row) >= 0}
    rows, chosen, tries = [row for row in pattern if min(row) < 0], dict[int, int](), 0

    def options(row: tuple[int, ...], i: int) -> list[int]:
        if (value := chosen.get(row[i], row[i])) >= 0:
            return [value]
        used = {chosen.get(other[i], other[i]) for other in pattern} if just_one else set(range(table.sizes[i]))
        return [a for a in range(table.sizes[i]) if a in used] + [a for a in range(table.sizes[i]) if a not in used][:1]

    def extend(done: int) -> Iterator[set[tuple[int, ...]]]:
        nonlocal tries
        if done == len(rows):
            yield taken
            return
        row, new = rows[done], [i for i, symbol in enumerate(rows[done]) if symbol < 0 and symbol not in chosen]
        for label in product(*[options(row, i) for i in range(table.m)]):
            require((tries := tries + 1) <= MAX_TRIES, "a piece has too many labellings to try")
            if label not in taken:
                taken.add(label)
                chosen.update((row[i], label[i]) for i in new)
                yield from extend(done + 1)
                taken.remove(label)
                for i in new:
                    del chosen[row[i]]

    yield from extend(0)
