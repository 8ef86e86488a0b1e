"""A tester's access to its subject, as in Definition 1 of "How Far Must a Test Explore?", arXiv 2611.11899.

The paper's testers hold states as opaque *handles*, and may call a setter on any state that they hold. A Python object
is in one state at a time, and often cannot be copied. So a `Probe` keeps one object, and moves it to the state that is
wanted. If the object reads 011 and that state reads 110, it writes the first and the last variable, which is enough in
a record. Only if that leads elsewhere does it replay the state's writes on a fresh object.

A probe counts samples, setter calls and depth. The writes that make a sample or move the object are not counted.
"""

import random
from bisect import bisect_right
from collections.abc import Hashable, Iterator
from itertools import accumulate

from verify.exact import over_common_denominator
from verify.interfaces.domains import Domains
from verify.interfaces.live.description import Description
from verify.interfaces.live.driver import Driver
from verify.interfaces.live.variables import UNLISTED, Fault, Word, Write
from verify.interfaces.live.watchdog import Stalled
from verify.interfaces.measure import Runs

_VALUES = [bytes([a]) for a in range(UNLISTED)]
_ALWAYS_REPLAYED, _THEN_EVERY = 16, 16  # samples


class Handle:
    """A held state. Two handles are one object exactly if their states are equal. A tester looks at `label` alone."""

    __slots__ = ("depth", "label", "origin", "outputs", "parent", "state", "via")

    def __init__(self, state: Hashable, label: bytes, depth: int, parent: "Handle | None", via: Write) -> None:
        self.state, self.label, self.depth, self.parent, self.via = state, label, depth, parent, via
        self.outputs: dict[Write, Handle] = {}
        self.origin: tuple[int, Word] = 0, ()  # of a sample: its start, and the writes of its run

    def lineage(self) -> list["Handle"]:
        """The handles from a sample to this one."""
        line = [self]
        while line[-1].parent:
            line.append(line[-1].parent)
        return line[::-1]

    def word(self) -> tuple[int, Word]:
        sample, *rest = self.lineage()
        return sample.origin[0], (*sample.origin[1], *(handle.via for handle in rest))


class Mismatch(Exception):
    """A check has failed. No record acts like the subject along one of the `walks`, each a start and a word."""

    def __init__(self, *walks: tuple[int, Word]) -> None:
        self.walks = walks


def written(label: bytes, write: Write) -> bytes:
    return label[: write[0]] + _VALUES[write[1]] + label[write[0] + 1 :]


def undoing(x: Handle, write: Write) -> Write:
    """The write that leads back to x in a record. An unlisted reading is a fault already, so any value will do."""
    old = x.label[write[0]]
    return write[0], 0 if old == UNLISTED else old


def domains_of(subject: Description) -> Domains:
    return subject._table._domains if subject._table else Domains(tuple(len(v.choices) for v in subject._variables))


def walk_order(domains: Domains) -> list[int]:
    """The order in which the audit writes the variables. Any is sound, and the most values first is the cheapest."""
    return sorted(range(len(domains.sizes)), key=lambda i: -domains.sizes[i])


class Probe:
    def __init__(self, driver: Driver, runs: Runs, rng: random.Random) -> None:
        self._driver, self._runs, self._rng = driver, runs, rng
        domains = domains_of(driver.subject)
        self.sizes, self.writes, self.order = domains.sizes, domains.writes, walk_order(domains)
        self._starts = list(accumulate(over_common_denominator(driver.subject._weights)[0]))
        self._held: dict[Hashable, Handle] = {}
        self._at: Handle | None = None  # the state of the driver's object
        self.samples = self.setter_calls = self.depth = 0

    def sample(self, keep: bool = False) -> Handle:
        """Draw a sample. Unless they are to be kept, earlier handles are let go."""
        rng, mean, length = self._rng, self._runs.mean, self._runs.length or 0
        while mean and rng.randrange(mean.numerator + mean.denominator) < mean.numerator:
            length += 1
        start = bisect_right(self._starts, rng.randrange(self._starts[-1]))
        return self.reach(start, tuple(rng.choices(self.writes, k=length)), keep)

    def random_label(self) -> bytes:
        """Each label of a cube is equally likely."""
        label = bytearray()
        for size in self.sizes:
            while (a := self._rng.getrandbits((size - 1).bit_length())) >= size:
                pass
            label.append(a)
        return bytes(label)

    def reach(self, start: int, word: Word, keep: bool = False) -> Handle:
        """Hold the end of a run as a sample."""
        driver = self._driver
        if self._at and (self.samples <= _ALWAYS_REPLAYED or not self.samples % _THEN_EVERY):
            self._rebuild(self._at)
        if not keep:
            for handle in self._held.values():  # their cycles would wait for the collector
                handle.outputs.clear()
            self._held.clear()
        self.samples += 1
        driver.replay(start, word)
        state, label = driver.checked_state(), driver.label()
        if UNLISTED in label:
            raise Mismatch((start, word))
        if (known := self._held.get(state)) is None:
            known = self._held[state] = Handle(state, label, 0, None, (0, 0))
            known.origin = start, word
        self._shorten(known, 0)
        self._at = known
        return known

    def call(self, x: Handle, write: Write, likely: Handle | None = None) -> Handle:
        """A setter's output. One that the tester has seen is remembered, and costs no second call."""
        if y := x.outputs.get(write):
            return y
        driver, depth = self._driver, x.depth + 1
        if x is not self._at:
            self._seek(x)
        self.setter_calls += 1
        if depth > self.depth:
            self.depth = depth
        try:
            driver.write(write)
            state = driver.state()
            y = likely if likely and state == likely.state else self._held.get(state)  # hashing a state is slower
            if y is None:
                label = driver.last_label if driver.rereads else driver.label()
                y = self._held[state] = Handle(state, label, depth, x, write)
            elif driver.rereads and driver.last_label != y.label:  # the snapshot hides something
                raise Mismatch(_then(x, write))
            elif depth < y.depth:
                self._shorten(y, depth)
        except Fault:
            raise Mismatch(_then(x, write)) from None
        except TypeError:
            driver.checked_state()  # says so if the state has become unhashable
            raise
        except Stalled:
            driver.start, word = _then(x, write)
            raise Stalled(word) from None
        x.outputs[write] = self._at = y
        return y

    def labelled(self, x: Handle, write: Write) -> Handle:
        """A setter's output, which must read as a record's would."""
        if (y := self.call(x, write)).label != written(x.label, write):
            raise Mismatch(_then(x, write))
        return y

    def changes(self, x: Handle, i: int) -> Iterator[tuple[Write, Handle]]:
        """Require that writing what variable i reads does nothing. Then write each of its other values."""
        self.expect(x, (i, x.label[i]), x)
        for a in range(self.sizes[i]):
            if a != x.label[i]:
                yield (i, a), self.labelled(x, (i, a))

    def expect(self, x: Handle, write: Write, expected: Handle) -> None:
        """Require a setter's output to be a held state."""
        if self.call(x, write, expected) is not expected:
            # One walk visits both: out to the state that is expected, back to the sample, and out again.
            back = [undoing(h.parent, h.via) for h in reversed(expected.lineage()) if h.parent]
            start, word = expected.word()
            raise Mismatch((start, (*word, *back, *(h.via for h in x.lineage()[1:]), write)))

    def _shorten(self, handle: Handle, depth: int) -> None:
        pending = [(handle, depth)]
        for x, shorter in pending:
            if shorter < x.depth:
                x.depth = shorter
                pending += [(y, shorter + 1) for y in x.outputs.values()]

    def _seek(self, x: Handle) -> None:
        """In a record, writing the differences leads to any held state. That is tried before a replay."""
        driver, here = self._driver, self._at
        try:
            for i, (old, new) in enumerate(zip(here.label if here else x.label, x.label, strict=True)):
                if old != new and new != UNLISTED:
                    driver.write((i, new))
            if driver.state() == x.state:
                self._at = x
                return
        except Fault:
            pass
        self._rebuild(x)

    def _rebuild(self, x: Handle) -> None:
        driver = self._driver
        driver.replay(*x.word())
        if driver.state() != x.state or driver.label() != x.label:
            raise driver.fault(
                "unstable", f"it now gives {driver.describe()[:200]}, which is not the state that it gave before"
            )
        self._at = x


def _then(x: Handle, write: Write) -> tuple[int, Word]:
    start, word = x.word()
    return start, (*word, write)
