"""Looking for a failure that readings alone show, on an object whose states cannot all be explored.

Success and preservation speak only of what the variables read before and after one write. So they can be tried with no
notion of a state: every sequence of writes counts as a state of its own. Short sequences are tried first, and one is
extended only if its last write and its readings are new together. Long random walks follow, for faults that lie deep,
and one that fails is shortened. What is found is a true failure. Finding none shows nothing.
"""

import random
from contextlib import suppress

from verify.interfaces.live.description import Description
from verify.interfaces.live.driver import Driver
from verify.interfaces.live.explored import Explored
from verify.interfaces.live.variables import Fault, Word, Write
from verify.interfaces.live.watchdog import OutOfTime
from verify.runtime.anytime import Deadline

_MOST_OBJECTS, _WALKS, _WALK_LENGTH = 3000, 20, 100
_SECONDS, _SECONDS_AFTER_A_FAILURE = 4, 1  # for the short sequences, and again for the walks


def skim(subject: Description, deadline: Deadline) -> Explored | None:
    """The readings along some sequences of writes, if they show anything wrong. The state is never taken."""
    skimmer = _Skimmer(subject._on_readings())
    for search in (skimmer.try_short, skimmer.try_long):
        skimmer.deadline = Deadline(min(deadline.moment, Deadline.after(_SECONDS).moment))
        try:
            with suppress(OutOfTime), skimmer.driver.watched(skimmer.deadline):
                search()
        except Fault as fault:
            if fault.kind != "hangs":  # readings that change by themselves prove nothing about a write
                return None
        if skimmer.found.has_misread:
            return skimmer.found
    return skimmer.found if skimmer.found.unlisted or skimmer.found.faults else None


class _Skimmer:
    deadline: Deadline

    def __init__(self, subject: Description) -> None:
        self.driver, self.found = Driver(subject), Explored(subject)
        self._starts = [start for start, weight in enumerate(subject._weights) if weight]
        self._refused: set[Write] = set()

    def try_short(self) -> None:
        driver, found, seen = self.driver, self.found, set[object]()
        pending = [self._reach(start) for start in self._starts]
        for x in pending:  # the list grows on the way
            for write in found.writes:
                if len(found.labels) > _MOST_OBJECTS:
                    return
                driver.replay(*found.origins[x])
                if not found.reads_as(x, driver, driver.label()):
                    raise driver.fault("unstable", "it reads in two ways")
                if (y := self._step(x, write)) is not None and (key := (write, found.readings(y))) not in seen:
                    seen.add(key)
                    pending.append(y)

    def try_long(self) -> None:
        rng = random.Random(0)
        for _ in range(_WALKS):
            x: int | None = self._reach(rng.choice(self._starts))
            while x is not None and len(self.driver.history) < _WALK_LENGTH:
                x = self._step(x, rng.choice(self.found.writes))
                if self.found.has_misread:
                    self._shorten(self.driver.start, tuple(self.driver.history))
                    return

    def _shorten(self, start: int, word: Word) -> None:
        """Drop each write that the last can fail without. Every try is noted, so the shortest becomes the example."""
        length = 0
        while length != (length := len(word)):
            for k in reversed(range(length - 1)):
                shorter = word[:k] + word[k + 1 :]
                with suppress(Fault):
                    x = self._reach(start, shorter[:-1])
                    if self._step(x, word[-1]) is not None and self.found.misreads(x, word[-1]):
                        word = shorter

    def _reach(self, start: int, word: Word = ()) -> int:
        self.driver.replay(start, word)
        return self.found.add(self.driver, self.driver.label())

    def _step(self, x: int, write: Write) -> int | None:
        """None if the write is refused."""
        if self.deadline.remaining() < 0:
            raise OutOfTime
        try:
            self.driver.write(write)
            y = self.found.add(self.driver, self.driver.label())
        except Fault as fault:
            if fault.is_refusal and write not in self._refused:  # one example of each is enough
                self._refused.add(write)
                self.found.faults.append((x, fault))
            return None
        was_known = self.found.has_misread
        self.found.connect(x, write, y, self.driver)
        if self.found.has_misread and not was_known:
            self.deadline = Deadline(min(self.deadline.moment, Deadline.after(_SECONDS_AFTER_A_FAILURE).moment))
        return y
