"""One run of a tester: drawing its samples, and turning a failed check into a short walk that shows the fault."""

import random
from collections.abc import Callable
from dataclasses import replace

from verify.interfaces.live.description import Description
from verify.interfaces.live.driver import Driver
from verify.interfaces.live.variables import UNLISTED, Fault, Word
from verify.interfaces.live.watchdog import OutOfTime
from verify.interfaces.measure import Runs
from verify.interfaces.testers import findings, rounds
from verify.interfaces.testers.findings import Finding
from verify.interfaces.testers.probe import Handle, Mismatch, Probe
from verify.interfaces.testers.theorems import Test, count_text
from verify.runtime.anytime import Deadline

_ONCE = "it failed once, and then did not"
_MOST_VETTED = 300  # states of a walk at which the default state is vetted again


class Run:
    """Afterwards, `finding` holds the fault if there is one, and `stopped` says why the run is unfinished if it is."""

    def __init__(self, subject: Description, test: Test, added_states: bool, seed: int, deadline: Deadline) -> None:
        self._driver, self._test, self._added_states, self._deadline = Driver(subject), test, added_states, deadline
        self.probe = Probe(self._driver, test.runs, random.Random(seed))
        self.drawn: dict[Handle, None] = {}  # the support tester's distinct samples, in order
        self.finding: Finding | None = None
        self.stopped: str | None = None
        self.interrupted = False

    def sample(self, progress: Callable[[int, int], None] | None) -> None:
        """Run the tester."""
        self._watch(lambda: self._sample(progress))

    def expose(self, start: int, word: Word) -> None:
        """Find the fault at a state where a law is known to fail. This does not count among the tester's calls."""

        def check() -> None:
            probe = Probe(self._driver, Runs(), random.Random(0))
            rounds.laws(probe, probe.reach(start, word))
            self.finding = Finding("unstable", start, word, _ONCE)

        self._watch(check)

    def revise_state(self) -> bool:
        """Whether the fault that was found may be noise in the default state, which has now been left out."""
        if not (found := self.finding) or self.interrupted:
            return False
        prefixes = [(found.start, found.word[:k]) for k in range(len(found.word) + 1)[-_MOST_VETTED:]]
        try:
            return self._driver.revise_state([] if found.kind == "hangs" else prefixes, self._deadline)
        except KeyboardInterrupt:
            self.interrupted = True
            return False

    def _watch(self, check: Callable[[], None]) -> None:
        try:
            with self._driver.watched(self._deadline):
                try:
                    check()
                except (Mismatch, Fault) as failure:
                    self._explain(failure)
        except Fault as fault:
            self.finding = Finding(fault.kind, fault.start, fault.word, fault.detail)
        except (OutOfTime, KeyboardInterrupt) as stop:
            self.interrupted = isinstance(stop, KeyboardInterrupt)
            self.stopped = f"it was stopped at sample {self.probe.samples:,} of {count_text(self._test.samples)}"

    def _sample(self, progress: Callable[[int, int], None] | None) -> None:
        probe, test, label = self.probe, self._test, self.probe.random_label
        for done in range(test.samples):
            if self._deadline.remaining() < 0 and done:
                raise OutOfTime
            if progress and not done % (1 + test.samples // 2000):
                progress(done, test.samples)
            x = probe.sample(keep=test.tester == "support")
            if test.tester == "support":
                self.drawn[x] = None
            elif test.tester == "audit":
                rounds.audit(probe, x, label(), test.depth, None if self._added_states else label())
            else:
                (rounds.exactness if test.tester == "exactness" else rounds.ball)(probe, x, test.depth)
        rounds.support(probe, self.drawn)
        if self._driver.subject._table is None:
            self._require_listed_defaults()

    def _require_listed_defaults(self) -> None:
        """Long runs overwrite a default, so the samples may never show one that is missing from its variable's list."""
        driver = self._driver
        for start, weight in enumerate(driver.subject._weights):
            if weight:
                driver.replay(start, ())
                if UNLISTED in driver.label():
                    raise Mismatch((start, ()))

    def _explain(self, failure: Mismatch | Fault) -> None:
        """The tester's own walk is tried first, and then all that the object had been through."""
        driver = self._driver
        walks = [*failure.walks] if isinstance(failure, Mismatch) else [(failure.start, failure.word)]
        walks.append((driver.start, tuple(driver.history)))
        unstable = isinstance(failure, Fault) and failure.kind == "unstable"
        detail = failure.detail if isinstance(failure, Fault) else _ONCE
        self.finding = Finding("unstable", *walks[0], detail)
        if not self._repeats(Finding("state", walks[0][0], ())):
            self.finding = Finding("unstable", walks[0][0], (), "two of them already differ")
            return
        found = next(filter(None, (findings.first_fault(driver, *walk) for walk in walks)), None)
        if found is None:
            return
        self.finding = found
        for self.finding in findings.shrinking(driver, found):
            if self._deadline.remaining() < 0:
                break
        self.finding = findings.confirmed(driver, self.finding)
        if unstable or not self._repeats(self.finding):
            self.finding = replace(
                self.finding, kind="unstable", detail=detail if unstable else "it ends in different states"
            )

    def _repeats(self, finding: Finding) -> bool:
        """Whether a walk that ends in a wrong state at least always ends in the same one."""
        states = set()
        for _ in range(3 if finding.kind in ("state", "reads") else 0):
            self._driver.replay(finding.start, finding.word)
            states.add(self._driver.checked_state())
        return len(states) <= 1
