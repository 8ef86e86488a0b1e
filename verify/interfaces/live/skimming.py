"""Looking for a failure that readings alone show, on an object whose states cannot all be explored.

Success and preservation speak only of what the variables read before and after one write. So they can be tried with no
notion of a state: every sequence of writes counts as a state of its own. Short sequences are tried first, and one is
extended only if its last write and its readings are new together. Long random walks follow, for faults that lie deep.
What is found is a true failure. Finding none shows nothing.
"""

import random
from contextlib import suppress

from verify.interfaces.live.description import Description
from verify.interfaces.live.driver import Driver
from verify.interfaces.live.explored import Explored
from verify.interfaces.live.variables import Fault, Write
from verify.interfaces.live.watchdog import OutOfTime
from verify.runtime.anytime import Deadline

_MOST_OBJECTS, _WALKS, _WALK_LENGTH = 3000, 20, 100
_SECONDS, _SECONDS_AFTER_A_FAILURE = 4, 1  # for the short sequences, and again for the walks


def skim(subject: Description, deadline: Deadline) -> Explored | None:
    """The readings along some sequences of writes, if they show a failure. The subject's state is never taken."""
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
    return None


class _Skimmer:
    deadline: Deadline

    def __init__(self, subject: Description) -> None:
        self.driver, self.found = Driver(subject), Explored(subject)
        self._starts = [start for start, weight in enumerate(subject._weights) if weight]

    def try_short(self) -> None:
        driver, found, seen = self.driver, self.found, set[object]()
        pending = [self._fresh(start) for start in self._starts]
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
            x: int | None = self._fresh(rng.choice(self._starts))
            while x is not None and len(self.driver.history) < _WALK_LENGTH:
                x = self._step(x, rng.choice(self.found.writes))
                if self.found.has_misread:
                    return

    def _fresh(self, start: int) -> int:
        self.driver.replay(start, ())
        return self.found.add(self.driver, self.driver.label())

    def _step(self, x: int, write: Write) -> int | None:
        """None if the write is refused."""
        if self.deadline.remaining() < 0:
            raise OutOfTime
        try:
            self.driver.write(write)
            y = self.found.add(self.driver, self.driver.label())
        except Fault:
            return None
        was_known = self.found.has_misread
        self.found.connect(x, write, y, self.driver)
        if self.found.has_misread and not was_known:
            self.deadline = Deadline(min(self.deadline.moment, Deadline.after(_SECONDS_AFTER_A_FAILURE).moment))
        return y
