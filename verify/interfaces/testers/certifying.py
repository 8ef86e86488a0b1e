"""Choosing a tester, running it, and saying what its verdict is worth."""

import os
import random
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from typing import Any

from verify.errors import InputError, Interrupted, counted, located, quoted
from verify.exact import Number, count_of, whole
from verify.interfaces.live.driver import Driver, Fault, OutOfTime
from verify.interfaces.live.exploration import TooManyStates, explore
from verify.interfaces.live.subject import Subject
from verify.interfaces.measure import Runs
from verify.interfaces.model import Interface, Start
from verify.interfaces.questions import distance, runs_for
from verify.interfaces.reading import Model, open_model
from verify.interfaces.testers import rounds, witnesses
from verify.interfaces.testers.certification import TESTER_NAMES, Certification
from verify.interfaces.testers.probe import Handle, Mismatch, Probe
from verify.interfaces.testers.theorems import TESTERS, Goal, Test, certifying, count_text, fraction_of_one, setup_of
from verify.interfaces.testers.witnesses import Finding
from verify.rendering.report import Cause
from verify.runtime import anytime

_EXACT_SECONDS = 5  # for each of the two exact figures beside a table's verdict


def certify(
    model: Model,
    *,
    epsilon: Number,
    delta: Number,
    tester: str | None = None,
    depth: Number | None = None,
    support: Number | None = None,
    lengthen: bool = False,
    start: Start | None = None,
    run_mean: Number | None = None,
    run_length: Number | None = None,
    added_states: bool | None = None,
    samples: Number | None = None,
    max_calls: Number = 10**8,
    edits: Number | None = None,
    timeout: Number | None = None,
    seed: Number = 0,
    progress: Callable[[int, int], None] | None = None,
) -> Certification:
    """Test at random whether a model's distance from a record is below `epsilon`, with error chance `delta`.

    With no `tester`, the cheapest that certifies within `depth` is taken. `lengthen` lets law checks use longer runs.
    `samples` replaces the theorem's number. A test of more than `max_calls` writes is refused before it starts.
    `progress` is called with the samples done and their total. The other arguments are as for `distance`.

    >>> [certify("split-corner", epsilon="1/4", delta="1%", tester=name).verdict for name in ("laws", "audit")]
    ['passed', 'rejected']
    """
    deadline, opened = anytime.Deadline.after(timeout), open_model(model)
    if isinstance(opened, Subject) and start is not None:
        raise InputError("start: a live object starts from what its subject makes")
    subject = (
        opened
        if isinstance(opened, Subject)
        else Subject.from_table(opened if start is None else opened.with_start(start))
    )
    subject._require_two_values("testers")
    numbers = {"depth": depth, "support": support, "samples": samples, "max_calls": max_calls, "edits": edits}
    cap, size, count, allowed, further = (count_of(name.replace("_", " "), value, 1) for name, value in numbers.items())
    with located("seed"):
        rng = random.Random(whole(seed, 0, (1 << 64) - 1))
    runs, m, starts = runs_for(opened, run_mean, run_length), len(subject._variables), sum(map(bool, subject._weights))
    added = _distance_meant(subject, added_states)
    goal = Goal(m, fraction_of_one("epsilon", epsilon), fraction_of_one("delta", delta), runs, added, starts == 1)
    goal = replace(goal, support=size or _known_support(subject, runs))
    test = _chosen(goal, tester, cap, lengthen)
    if count is not None:
        test = _resized(test, count)
    _require_affordable(goal, test, allowed or 0)
    if test.theorem and (lack := _unmet_hypothesis(subject, goal, test, deadline)):
        test = replace(test, theorem=None, lack=lack)

    run = _Run(subject, goal, test, rng, deadline)
    run.go(progress)
    source = os.fspath(model) if isinstance(model, os.PathLike) else model
    witness = witnesses.witness_of(subject, run.finding, source) if run.finding else None
    reason = None if witness else run.stopped or (test.lack and f"{test.lack}. {_advice(goal, test)}")
    counts = run.probe.samples, run.probe.setter_calls, run.probe.depth
    verdict: Any = "rejected" if witness else "passed" if reason else "certified"
    cause: Cause = "interrupt" if run.interrupted else "timeout" if run.stopped else "reach"
    result = Certification(
        verdict, *counts, witness, reason, goal, test, further or max(1, int(runs.mean)), cause, subject._table
    )
    try:
        if subject._table and not run.interrupted:
            return _with_exact_figures(result, subject._table, deadline)
    except KeyboardInterrupt:
        run.interrupted = True
    if run.interrupted:
        raise Interrupted(result)
    return result


def _distance_meant(subject: Subject, added_states: bool | None) -> bool:
    """A live object's states are not counted, so D∞, which always exists, is its default."""
    if (table := subject._table) is None or len(table.states) % (1 << len(table.variables)):
        if table and added_states is False:
            cause = f"{counted(len(table.states), 'state')} cannot fill cubes of {1 << len(table.variables):,}"
            raise InputError(f"the distance on the same states is undefined: {cause}; allow added states")
        return added_states is not False
    return bool(added_states)


def _known_support(subject: Subject, runs: Runs) -> int | None:
    """At least as many states as a sample can be."""
    if not runs.mean and not runs.length:
        return sum(map(bool, subject._weights))
    if (table := subject._table) is None:
        return None
    reached = {x for x, mass in enumerate(table.start) if mass}
    layer, steps = set(reached), runs.length or len(table.states)
    while layer and steps:
        layer, steps = {setter[x] for x in layer for setter in table.setters} - reached, steps - 1
        reached |= layer
    return len(reached)


def _chosen(goal: Goal, tester: str | None, cap: int | None, lengthen: bool) -> Test:
    if tester is not None and tester not in TESTERS:
        raise InputError(f"tester: {quoted(tester)} is none of {', '.join(TESTERS)}")
    if tester is None:
        return next(iter(certifying(goal, cap)), None) or setup_of(goal, "exactness" if cap == 1 else "audit", cap)
    if cap == 1 and tester not in ("support", "exactness"):
        raise InputError(f"depth: {TESTER_NAMES[tester]} cannot keep to a depth under 2")
    if tester == "support" and goal.support is None:
        raise InputError("support: give a bound on the number of states that a sample can be")
    return setup_of(goal, tester, cap, lengthen)


def _resized(test: Test, samples: int) -> Test:
    calls = test.setter_calls if test.tester == "support" else test.setter_calls // test.samples * samples
    if test.theorem and samples < test.samples:
        test = replace(test, theorem=None, lack=f"{test.theorem} asks for {count_text(test.samples)} samples")
    return replace(test, samples=samples, setter_calls=calls)


def _advice(goal: Goal, test: Test) -> str:
    same_states = "same states" in (test.lack or "")
    support = None if test.tester == "support" else goal.support
    best = certifying(replace(goal, support=support, added_states=goal.added_states or same_states), None)[0]
    flags = f"--tester {best.tester}{' --lengthen' * (best.runs != goal.runs)}{' --added-states' * same_states}"
    return f"{flags} would certify, from {count_text(best.samples)} samples at depth {best.depth}"


def _require_affordable(goal: Goal, test: Test, allowed: int) -> None:
    if test.work > allowed:
        need = f"{count_text(test.samples)} samples and up to {count_text(test.work)} writes"
        cheaper = f"{_advice(goal, test)}. " if certifying(goal, None)[0].work <= allowed else ""
        remedy = f"{cheaper}Raise --max-calls or ε, or take fewer --samples, which certify nothing"
        raise InputError(
            f"{TESTER_NAMES[test.tester]} would take {need}, over the limit of {count_text(allowed)}. {remedy}"
        )


def _unmet_hypothesis(subject: Subject, goal: Goal, test: Test, deadline: anytime.Deadline) -> str | None:
    """A bound on the support, and that the states fill whole cubes, are confirmed and never taken on trust."""

    def reachable(limit: int | None) -> int | None:
        with suppress(TooManyStates):
            found = explore(subject, deadline, limit)
            return len(found.labels) if found.is_whole else None  # a hang or an unstable answer cuts the count short
        return None

    if test.tester == "support":
        known = _known_support(subject, goal.runs) or reachable(goal.support)
        if known is None or known > (goal.support or 0):
            return f"runs may reach more than the {counted(goal.support or 0, 'state')} that --support allows"
    if not goal.added_states and subject._table is None:
        states = reachable(None)
        if states is None or states % (1 << goal.m):
            found = "not all counted" if states is None else f"{states:,}"
            return f"the distance on the same states needs whole cubes, and the object's states are {found}"
    return None


def _with_exact_figures(result: Certification, table: Interface, deadline: anytime.Deadline) -> Certification:
    from verify.interfaces.testers.rejection import rejection_task

    goal, chances = result._goal, list[Fraction]()
    if deadline.remaining() <= 0:
        return result
    soon = anytime.Deadline.after(max(0, min(_EXACT_SECONDS, deadline.remaining() / 2)))
    arguments = table, result._test, goal.added_states
    if anytime.run(rejection_task, arguments, soon, chances.append, lambda: True) is anytime.Ending.INTERRUPTED:
        raise KeyboardInterrupt
    measure: dict[str, Any] = (
        {"run_mean": goal.runs.mean} if goal.runs.length is None else {"run_length": goal.runs.length}
    )
    exact = distance(
        table, added_states=goal.added_states, timeout=max(0, min(_EXACT_SECONDS, deadline.remaining())), **measure
    )
    return replace(result, distance=exact, rejection_probability=chances[0] if chances else None)


class _Run:
    def __init__(
        self, subject: Subject, goal: Goal, test: Test, rng: random.Random, deadline: anytime.Deadline
    ) -> None:
        self._driver, self._goal, self._test, self._deadline = Driver(subject), goal, test, deadline
        self.probe = Probe(self._driver, test.runs, rng)
        self.finding: Finding | None = None
        self.stopped: str | None = None
        self.interrupted = False

    def go(self, progress: Callable[[int, int], None] | None) -> None:
        try:
            with self._driver.watched(self._deadline):
                try:
                    self._sample(progress)
                except (Mismatch, Fault) as failure:
                    self._explain(failure)
        except Fault as fault:
            self.finding = Finding(fault.kind, fault.start, fault.word, fault.detail)
        except (OutOfTime, KeyboardInterrupt) as stop:
            self.interrupted = isinstance(stop, KeyboardInterrupt)
            self.stopped = f"it was stopped at sample {self.probe.samples:,} of {count_text(self._test.samples)}"

    def _sample(self, progress: Callable[[int, int], None] | None) -> None:
        probe, test = self.probe, self._test
        drawn: dict[Handle, None] = {}

        def label() -> bytes:
            return bytes(probe.rng.getrandbits(1) for _ in range(probe.m))

        for done in range(test.samples):
            if self._deadline.remaining() < 0 and done:
                raise OutOfTime
            if progress and not done % (1 + test.samples // 2000):
                progress(done, test.samples)
            x = probe.sample(keep=test.tester == "support")
            if test.tester == "support":
                drawn[x] = None
            elif test.tester == "audit":
                rounds.audit(probe, x, label(), test.depth, None if self._goal.added_states else label())
            else:
                (rounds.exactness if test.tester == "exactness" else rounds.ball)(probe, x, test.depth)
        rounds.support(probe, drawn)

    def _explain(self, failure: Mismatch | Fault) -> None:
        """The tester's own walk is tried first, and then all that the object had been through."""
        driver = self._driver
        walks = [*failure.walks] if isinstance(failure, Mismatch) else [(failure.start, failure.word)]
        walks.append((driver.start, tuple(driver.history)))
        unstable = isinstance(failure, Fault) and failure.kind == "unstable"
        detail = failure.detail if isinstance(failure, Fault) else "it failed once, and then did not"
        self.finding = Finding("unstable", *walks[0], detail)
        if not self._repeats(Finding("state", walks[0][0], ())):
            self.finding = Finding("unstable", walks[0][0], (), "two of them already differ")
            return
        found = next(filter(None, (witnesses.first_fault(driver, *walk) for walk in walks)), None)
        if found is None:
            return
        self.finding = found
        for self.finding in witnesses.shrinking(driver, found):
            if self._deadline.remaining() < 0:
                break
        self.finding = witnesses.confirmed(driver, self.finding)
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
