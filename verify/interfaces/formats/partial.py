"""Partial tables: those that leave entries open, and name a hypothesis that closes them."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from fractions import Fraction

from verify.errors import InputError, counted, quoted
from verify.interfaces.gluing import Contradiction, Glued, glued
from verify.interfaces.model import Interface, fresh_names
from verify.reading.notes import note

OPEN = "?"


def assumed_depth(hypothesis: object) -> int:
    """The d of "exact_depth >= d"."""
    found = isinstance(hypothesis, str) and re.fullmatch(r"\s*exact_depth\s*(?:>=|≥)\s*([0-9]{1,3})\s*", hypothesis)
    if not found:
        raise InputError(f'expected a hypothesis such as "exact_depth >= 4", not {quoted(hypothesis)}')
    return int(found[1])


def closed(
    given: Interface, rows: Sequence[Sequence[int | None]], depth: int, unread: Collection[int] = ()
) -> Interface:
    """Close a table under exact_depth >= `depth`, with notes on what that did.

    `rows` has each state's writes, in place of those of `given`. The readings of the `unread` states are open.
    """
    if given.unlisted:
        raise InputError(f"state {quoted(given.states[given.unlisted[0][0]])}: a partial table has no unlisted reading")
    hypothesis, starts = f"exact_depth >= {depth}", [x for x, mass in enumerate(given.start) if mass]
    reads = [None if x in unread else label for x, label in enumerate(given.reads)]
    try:
        table = glued(given._domains, reads, list(zip(*rows, strict=True)), starts, depth)
    except Contradiction as clash:
        raise InputError(f"{hypothesis} cannot hold: {_cause(given, clash)}") from None
    names: dict[int, str] = {}
    start = [Fraction(0)] * len(table.reads)
    for name, x, mass in zip(given.states, table.images, given.start, strict=True):
        if table.reads[x] is None:
            raise InputError(f"state {quoted(name)}: what it reads is open, and {hypothesis} does not settle it")
        if names.setdefault(x, name) != name:
            note(f"{hypothesis} merges states, under the first name", f"{names[x]} = {name}")
        start[x] += mass
    if table.origins:
        note(f"{hypothesis} adds {counted(len(table.origins), 'state')}, each named by a start and its own label")
    if table.left_open:
        note(f"{counted(table.left_open, 'write')} left open by {hypothesis}: each is taken to change nothing")
    states, labels = (*names.values(), *_added_names(given, table)), tuple(label or 0 for label in table.reads)
    return replace(given, states=states, reads=labels, setters=table.setters, start=tuple(start))


def _added_names(given: Interface, table: Glued) -> tuple[str, ...]:
    labels = (given._label_text(label or 0) for label in table.reads[len(table.reads) - len(table.origins) :])
    wanted = [f"{given.states[x]}/{label.replace(', ', ',')}" for x, label in zip(table.origins, labels, strict=True)]
    return fresh_names(wanted, given.states)


def _cause(given: Interface, clash: Contradiction) -> str:
    writes = (given._domains.writes[column] for column in clash.word)
    word = ", ".join(f"{given.variables[i]}={given._texts[i][a]}" for i, a in writes)
    first, second = (quoted(given._label_text(label)) for label in clash.labels)
    start = quoted(given.states[clash.start])
    return f"from the start {start}, writing {quoted(word)} ends at a state that must read both {first} and {second}"
