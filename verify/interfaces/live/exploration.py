"""All the states that a live object can reach, found by breadth-first search.

Objects often cannot be copied. So each state is remembered by the shortest writes that reach it, and those are replayed
on a fresh object whenever another write is to be tried there. A switch has two states, reached by no writes and by
`on = True`, and its table takes four replays. At the end, some long random walks must agree with the table.
"""

import random
from collections import defaultdict
from copy import copy
from fractions import Fraction
from math import prod

from verify.errors import InputError
from verify.interfaces.excerpts import windows
from verify.interfaces.live.default_state import OWN_STATE, difference
from verify.interfaces.live.description import Description
from verify.interfaces.live.driver import MOST_ATTEMPTS, Driver
from verify.interfaces.live.explored import Explored
from verify.interfaces.live.variables import UNLISTED, Fault, Word
from verify.interfaces.live.watchdog import OutOfTime
from verify.interfaces.minimising import representatives
from verify.runtime.anytime import Deadline

__all__ = ["Explored", "TimeRanOut", "TooManyStates", "Unfinished", "as_observed", "explore"]

_DEEPEST = 500
_WALKS, _WALK_LENGTH = 20, 50
_MOST_VETTED = 300  # states at which the default state is vetted again after a fault
# The seconds, and the states for each label, after which a faulty object's states are taken to be endless.
_HASTE, _SPARE = 3, 4


class Unfinished(InputError):
    """Exploring has stopped, for `reason`. `found` holds the states so far, and `remedy` says how to get further."""

    def __init__(self, reason: str, remedy: str, found: Explored) -> None:
        super().__init__(f"{reason}; `certify` needs no table, or {remedy}")
        self.reason, self.remedy, self.found = reason, remedy, found


class TooManyStates(Unfinished):
    pass


class TimeRanOut(Unfinished):
    pass


def explore(subject: Description, deadline: Deadline, limit: int | None = None, hasty: bool = False) -> Explored:
    """Raises TooManyStates past `limit` states, or the subject's own limit, and TimeRanOut past the deadline.

    With `hasty`, time also runs out once readings have shown a failure and the states show no sign of ending.
    """
    for _ in range(MOST_ATTEMPTS):
        explorer, stop = _Explorer(subject, limit or subject._max_states, deadline, hasty), None
        try:
            with explorer.driver.watched(deadline):
                explorer.run()
        except Fault as fault:
            explorer.found.faults.append((explorer.at, fault))
        except Unfinished as error:
            stop = error
        except OutOfTime:
            reason = f"time ran out with {len(explorer.found.labels):,} states found"
            raise TimeRanOut(reason, "allow more time", explorer.found) from None
        if not explorer.driver.revise_state(explorer.suspect_walks(bool(stop)), deadline):
            break
    if stop:
        raise stop
    return explorer.found


def as_observed(subject: Description, deadline: Deadline) -> Description:
    """The same subject, whose states are one if they behave alike. To know that, they must all be explored."""
    try:
        found = explore(subject, deadline)
    except Unfinished as error:
        raise InputError(f"--observed needs all the states, and {error.reason}") from None
    number, states, other = found.classes(), list(found.numbers), copy(subject)
    firsts = representatives(number)
    other._classes = {state: states[firsts[k]] for state, k in zip(states, number, strict=True)}
    return other


class _Explorer:
    def __init__(self, subject: Description, limit: int, deadline: Deadline, hasty: bool) -> None:
        self.driver, self.found, self.at = Driver(subject), Explored(subject), 0
        self._limit, self._deadline, self._hasty = limit, deadline, hasty
        self._numbers = self.found.numbers

    def run(self) -> None:
        driver, found = self.driver, self.found
        haste, labels = Deadline.after(_HASTE), prod(len(variable.choices) for variable in found.subject._variables)
        plausible = _SPARE * labels if labels <= self._limit else 0
        for start, weight in enumerate(found.subject._weights):
            if weight:
                driver.replay(start, ())
                x = self._identify()
                found.start[x] = found.start.get(x, Fraction(0)) + weight
        for self.at, (start, word) in enumerate(found.origins):  # the list grows on the way
            if self._hasty and found.has_misread and len(found.labels) > plausible and haste.remaining() < 0:
                reason = f"it was left after {len(found.labels):,} states, with no end in sight"
                raise TimeRanOut(reason, "give --timeout, and it is explored until then", found)
            for write in found.writes:
                if self._deadline.remaining() < 0:
                    raise OutOfTime
                self._follow(start, word, self.at)
                try:
                    driver.write(write)
                    found.connect(self.at, write, self._identify(), driver)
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
        state, label = driver.look()
        if (x := self._numbers.get(state)) is None:
            self._require_room()
            x = self._numbers[state] = found.add(driver, label)
        elif not found.reads_as(x, driver, label):
            raise driver.fault("unstable", f"one state, {found.descriptions[x][:200]}, reads in two ways")
        return x

    def _require_room(self) -> None:
        found, depth = self.found, len(self.driver.history)
        deep = depth > max(_DEEPEST, self._limit // 20)  # replays grow with its square
        if deep or len(found.labels) >= self._limit:
            what = f"new states after {depth:,} writes" if deep else f"more than {self._limit:,} states"
            advice = "raise the subject's max_states"
            if restless := self._restless_field():
                advice += f", or give it a `state` function that leaves out {restless}, which keeps changing"
            raise TooManyStates(f"the object reaches {what}", advice, found)

    def _restless_field(self) -> str | None:
        """The field that has the most values, if they are more than any variable has."""
        values = defaultdict[str, set[object]](set)
        for readout in self.found.readouts:
            for path, shown in readout.items():
                values[path].add(shown and frozenset(shown.copies.items()))
        restless = max(values, key=lambda path: len(values[path]), default=OWN_STATE)
        most = max(len(variable.choices) for variable in self.found.subject._variables)
        return restless if restless != OWN_STATE and len(values[restless]) > most + 1 else None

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
        state, label = driver.look()
        if self._numbers.get(state) != expected or label != self.found.labels[expected]:
            first, then = difference(self.found.readout(expected), driver.readout()) or self._contrast(expected, label)
            detail = f"it gave {first}, and then {then}" if first != then else "a reading or a field changes by itself"
            raise driver.fault("unstable", detail)

    def _contrast(self, x: int, label: bytes) -> tuple[str, str]:
        """State x against the driver's object, where no field tells them apart."""
        subject = self.found.subject
        for i, places in enumerate(zip(self.found.labels[x], label, strict=True)):
            if places[0] != places[1]:
                texts = (subject._texts[i][a] if a != UNLISTED else "a value that is not listed" for a in places)
                first, then = (f"{subject._variables[i].name} reading {text}" for text in texts)
                return first, then
        return windows(self.found.descriptions[x], self.driver.describe())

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
