"""All the states that a live object can reach, found by breadth-first search.

Objects often cannot be copied. So each state is remembered by the shortest writes that reach it, and those are replayed
on a fresh object whenever another write is to be tried there. A switch has two states, reached by no writes and by
`on = True`, and its table takes four replays. At the end, some long random walks must agree with the table.
"""

import random
from collections.abc import Hashable, Iterator
from copy import copy
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from itertools import product

from verify.errors import InputError
from verify.interfaces.domains import Domains
from verify.interfaces.live.default_state import Shown, difference
from verify.interfaces.live.description import Description
from verify.interfaces.live.driver import MOST_ATTEMPTS, Driver, fault_text
from verify.interfaces.live.variables import UNLISTED, Fault, Word, Write
from verify.interfaces.live.watchdog import OutOfTime
from verify.interfaces.minimising import classes, note_merging, representatives
from verify.interfaces.model import Interface
from verify.runtime.anytime import Deadline

_LONGEST_NAME, _DEEPEST = 60, 500
_WALKS, _WALK_LENGTH = 20, 50
_MOST_VETTED = 300  # states at which the default state is vetted again after a fault

Instance = tuple[str, Word, Word | None, int | None, int, int]  # as in Failure, with numbers for names


class TooManyStates(InputError):
    pass


class TimeRanOut(InputError):
    pass


@dataclass
class Explored:
    """`moves[x]` holds the writes that succeed at state x. After a hang or an unstable answer, some are untried."""

    subject: Description
    origins: list[tuple[int, Word]] = field(default_factory=list)
    labels: list[bytes] = field(default_factory=list)
    descriptions: list[str] = field(default_factory=list)
    # After the first, a readout holds only what differs from the first, with None for a field that is gone.
    readouts: list[dict[str, Shown | None]] = field(default_factory=list)
    unlisted: dict[tuple[int, int], str] = field(default_factory=dict)  # the reading, by state and variable
    moves: list[dict[Write, int]] = field(default_factory=list)
    start: dict[int, Fraction] = field(default_factory=dict)
    faults: list[tuple[int, Fault]] = field(default_factory=list)
    numbers: dict[Hashable, int] = field(default_factory=dict)  # of the states, by their snapshots

    @property
    def writes(self) -> list[Write]:
        return [(i, a) for i, variable in enumerate(self.subject._variables) for a in range(len(variable.choices))]

    @property
    def is_whole(self) -> bool:
        return all(fault.kind == "raises" for _, fault in self.faults)

    @property
    def names(self) -> tuple[str, ...]:
        """The concrete states if they are short and tell each other apart, and else numbers."""
        texts = self.descriptions
        fit = len(set(texts)) == len(texts) and all(
            0 < len(text) <= _LONGEST_NAME and " at 0x" not in text for text in texts
        )
        return tuple(texts) if fit else tuple(f"s{x}" for x in range(len(texts)))

    @cached_property
    def unlawful(self) -> list[int]:
        """The states at which some law fails."""
        return [x for x in range(len(self.labels)) if UNLISTED in self.labels[x] or any(self.failing(x))]

    def failing(self, x: int) -> Iterator[Instance]:
        """The instances that fail at a state. One that holds a write with no outcome is skipped."""
        moves, labels = self.moves, self.labels
        for (i, a), y in moves[x].items():
            for j, (before, after) in enumerate(zip(labels[x], labels[y], strict=True)):
                changed = after == UNLISTED and self.unlisted.get((x, j)) != self.unlisted[y, j]
                if after != (expected := a if j == i else before) or changed:
                    yield "success" if j == i else "preservation", ((i, a),), None, j, after, expected
            if labels[x][i] == a and y != x:
                yield "write-back", ((i, a),), (), None, y, x
        for (first, y), (second, z) in product(moves[x].items(), repeat=2):
            if (end := moves[y].get(second)) is not None:
                if first[0] == second[0] and end != z:
                    yield "overwrite", (first, second), (second,), None, end, z
                elif first[0] < second[0] and moves[z].get(first, end) != end:
                    yield "commutation", (first, second), (second, first), None, end, moves[z][first]

    def classes(self) -> list[int]:
        """Each state's number once those that behave alike are merged. A refusal is behaviour too."""
        if not self.is_whole:
            self.table("the states that behave alike")
        readings = (
            (label, *(self.unlisted[x, i] for i, a in enumerate(label) if a == UNLISTED))
            for x, label in enumerate(self.labels)
        )
        return classes(readings, [[moves.get(write, -1) for moves in self.moves] for write in self.writes])

    def contrast(self, x: int, y: int) -> tuple[str, str]:
        """Two states for people: the fields in which they differ, or else all of each."""
        one, other = ({path: it for path, it in (self.readouts[0] | self.readouts[z]).items() if it} for z in (x, y))
        return difference(one, other) or (self.descriptions[x], self.descriptions[y])

    def table(self, what: str) -> Interface:
        subject = self.subject
        if self.faults:
            cause = fault_text(subject, self.faults[-1 if not self.is_whole else 0][1])
            advice = "; with --refusals ignore, such a write changes nothing" * self.is_whole
            raise InputError(f"{what} are undefined, since {cause}{advice}")
        variables, unlisted = subject._variables, tuple((x, i, text) for (x, i), text in sorted(self.unlisted.items()))
        domains = Domains(tuple(len(v.choices) for v in variables), frozenset(i for _, i, _ in unlisted))
        return Interface(
            tuple(variable.name for variable in variables),
            self.names,
            tuple(domains.label(map(min, label, domains.sizes)) for label in self.labels),
            tuple(tuple(moves[write] for moves in self.moves) for write in self.writes),
            tuple(self.start.get(x, Fraction(0)) for x in range(len(self.labels))),
            None if domains.are_bits else tuple(variable.in_files for variable in variables),
            unlisted,
            _shown=subject._table._shown if subject._table else tuple(variable.texts for variable in variables),
        )


def explore(subject: Description, deadline: Deadline, limit: int | None = None) -> Explored:
    """Raises TooManyStates past `limit` states, or the subject's own limit, and TimeRanOut past the deadline."""
    for _ in range(MOST_ATTEMPTS):
        explorer, overflow = _Explorer(subject, limit or subject._max_states, deadline), None
        try:
            with explorer.driver.watched(deadline):
                explorer.run()
        except Fault as fault:
            explorer.found.faults.append((explorer.at, fault))
        except TooManyStates as error:
            overflow = error
        except OutOfTime:
            states = len(explorer.found.labels)
            raise TimeRanOut(f"time ran out with {states:,} states found; `certify` needs no table") from None
        if not explorer.driver.revise_state(explorer.suspect_walks(bool(overflow)), deadline):
            break
    if overflow:
        raise overflow
    return explorer.found


def as_observed(subject: Description, deadline: Deadline) -> Description:
    """The same subject, whose states are one if they behave alike. To know that, they must all be explored."""
    try:
        found = explore(subject, deadline)
    except (TooManyStates, TimeRanOut) as error:
        raise InputError(f"--observed needs all the states, and {str(error).partition(';')[0]}") from None
    number, states, other = found.classes(), list(found.numbers), copy(subject)
    note_merging(number)
    firsts = representatives(number)
    other._classes = {state: states[firsts[k]] for state, k in zip(states, number, strict=True)}
    return other


class _Explorer:
    def __init__(self, subject: Description, limit: int, deadline: Deadline) -> None:
        self.driver, self.found, self.at = Driver(subject), Explored(subject), 0
        self._limit, self._deadline = limit, deadline
        self._numbers = self.found.numbers

    def run(self) -> None:
        driver, found = self.driver, self.found
        for start, weight in enumerate(found.subject._weights):
            if weight:
                driver.replay(start, ())
                x = self._identify()
                found.start[x] = found.start.get(x, Fraction(0)) + weight
        for self.at, (start, word) in enumerate(found.origins):  # the list grows on the way
            for write in found.writes:
                if self._deadline.remaining() < 0:
                    raise OutOfTime
                self._follow(start, word, self.at)
                try:
                    driver.write(write)
                    found.moves[self.at][write] = self._identify()
                except Fault as fault:
                    if fault.kind != "raises":
                        raise
                    found.faults.append((self.at, fault))
        self._wander()

    def suspect_walks(self, overflowed: bool) -> list[tuple[int, Word]]:
        """The walks along which noise in the default state may have made a fault."""
        found, state = self.found, self.found.subject._default_state
        if not state or any(fault.kind == "hangs" for _, fault in found.faults):
            return []
        if found.is_whole and not (state.reads_properties and (overflowed or found.faults or found.unlawful)):
            return []
        unstable = [fault for _, fault in found.faults if fault.kind == "unstable"]
        prefixes = [(fault.start, fault.word[:k]) for fault in unstable for k in range(len(fault.word) + 1)]
        return prefixes[-_MOST_VETTED:] + found.origins[:_MOST_VETTED]

    def _identify(self) -> int:
        driver, found = self.driver, self.found
        state, label = driver.checked_state(), driver.label()
        if (x := self._numbers.setdefault(state, len(found.labels))) == len(found.labels):
            deep = len(driver.history) > max(_DEEPEST, self._limit // 20)  # replays grow with its square
            if x >= self._limit or deep:
                cause = "`certify` needs no table, or the subject's max_states can be raised"
                what = (
                    f"new states after {len(driver.history):,} writes" if deep else f"more than {self._limit:,} states"
                )
                raise TooManyStates(f"the object reaches {what}; {cause}")
            found.origins.append((driver.start, tuple(driver.history)))
            found.labels.append(label)
            found.descriptions.append(driver.describe())
            first = found.readouts[0] if x else {}
            readout = dict.fromkeys(first) | driver.readout()
            found.readouts.append({path: shown for path, shown in readout.items() if first.get(path) != shown})
            found.moves.append({})
            found.unlisted |= {(x, i): driver.reading(i) for i, value in enumerate(label) if value == UNLISTED}
        elif label != found.labels[x]:
            raise driver.fault("unstable", f"one state, {found.descriptions[x]}, reads in two ways")
        return x

    def _follow(self, start: int | None, word: Word, expected: int) -> None:
        """Write a word that is known to lead to a state: to a fresh object, or with no start to the current one."""
        driver = self.driver
        try:
            if start is not None:
                driver.replay(start, ())
            for write in word:
                driver.write(write)
        except Fault as fault:
            raise driver.fault("unstable", f"it raised {fault.detail}, and before it did not") from None
        if self._numbers.get(driver.checked_state()) != expected or driver.label() != self.found.labels[expected]:
            raise driver.fault("unstable", f"it gave {self.found.descriptions[expected]}, and then {driver.describe()}")

    def _wander(self) -> None:
        """The table is built from shortest words. Long ones show whether the snapshots hide anything that matters."""
        rng, found = random.Random(0), self.found
        for _ in range(_WALKS):
            self.at = rng.randrange(len(found.labels))
            self._follow(*found.origins[self.at], self.at)
            for _ in range(_WALK_LENGTH):
                if self._deadline.remaining() < 0:
                    raise OutOfTime
                if found.moves[self.at]:
                    write = rng.choice(list(found.moves[self.at]))
                    self._follow(None, (write,), found.moves[self.at][write])
                    self.at = found.moves[self.at][write]
