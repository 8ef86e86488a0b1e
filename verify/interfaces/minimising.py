"""Merging the states that no sequence of writes and reads tells apart.

States begin in one class if they read the same. A class is split whenever some write takes a part of it into a class,
and the rest elsewhere. Each new part may split others in turn, but the largest part need not be tried, since it splits
nothing that the whole and the other parts do not. This is the algorithm of Hopcroft, "An n log n algorithm for
minimizing states in a finite automaton", 1971.

States 0, 1 and 2 all read "off". One write takes 1 and 2 to the state that reads "on", and 0 only as far as 1:

>>> classes(["off", "off", "off", "on"], [[1, 3, 3, 3]])
[0, 1, 1, 2]
"""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from fractions import Fraction

from verify.errors import counted
from verify.interfaces.model import Interface
from verify.reading.notes import current_reading


def classes(readings: Iterable[Hashable], setters: Sequence[Sequence[int]]) -> list[int]:
    """Each state's class, numbered in the order of their first states. A setter gives -1 where it is refused."""
    number = _numbered(readings)
    members = [set[int]() for _ in range(max(number) + 1)]
    if len(members) == len(number):
        return number
    incoming: list[list[tuple[int, int]]] = [[] for _ in range(len(number) + 1)]
    for c, setter in enumerate(setters):
        for x, y in enumerate(setter):
            incoming[y].append((x, c))
    for x, k in enumerate(number):
        members[k].add(x)
    pending = list(range(len(members)))
    while pending:
        leading_in = defaultdict[int, int](int)  # for each state, the set of writes that take it into this class
        for y in members[pending.pop()]:
            for x, c in incoming[y]:
                leading_in[x] |= 1 << c
        touched = defaultdict[int, dict[int, set[int]]](dict)
        for x, writes in leading_in.items():
            touched[number[x]].setdefault(writes, set()).add(x)
        for k, parts in touched.items():
            for part in parts.values():
                members[k] -= part
            *smaller, members[k] = sorted(filter(None, [members[k], *parts.values()]), key=len)
            for part in smaller:
                for x in part:
                    number[x] = len(members)
                pending.append(len(members))
                members.append(part)
    return _numbered(number)


def _numbered(keys: Iterable[Hashable]) -> list[int]:
    numbers: dict[Hashable, int] = {}
    return [numbers.setdefault(key, len(numbers)) for key in keys]


def representatives(number: Sequence[int]) -> list[int]:
    """The first state of each class."""
    firsts: list[int] = []
    for x, k in enumerate(number):
        if k == len(firsts):
            firsts.append(x)
    return firsts


def note_merging(number: Sequence[int]) -> None:
    if (left := max(number) + 1) < len(number):
        merging = f"--observed merges {len(number):,} states into {counted(left, 'state')}, each named after its first"
        current_reading().extend([f"{merging}. The answer, and any certificate, is about the merged states."])


def minimised(table: Interface) -> Interface:
    """The table of the classes. Each has the name of its first state, and the start mass of all its states."""
    others = defaultdict[int, list[tuple[int, str]]](list)
    for x, i, text in sorted(table.unlisted):
        others[x].append((i, text))
    number = classes(((label, *others.get(x, ())) for x, label in enumerate(table.reads)), table.setters)
    if len(kept := representatives(number)) == len(number):
        return table
    note_merging(number)
    start = [Fraction(0)] * len(kept)
    for k, mass in zip(number, table.start, strict=True):
        start[k] += mass
    return replace(
        table,
        states=tuple(table.states[x] for x in kept),
        reads=tuple(table.reads[x] for x in kept),
        setters=tuple(tuple(number[setter[x]] for x in kept) for setter in table.setters),
        start=tuple(start),
        unlisted=tuple((k, i, text) for k, x in enumerate(kept) for i, text in others.get(x, ())),
    )
