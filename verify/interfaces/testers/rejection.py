"""The exact chance that a tester rejects a table.

A tester's outcome depends only on its sample and its random labels. So the chance is the mass of the choices at which a
check fails. For law checks, that is the mass of the states near a failing law. For the audit, all target labels are
tried at once, as arrays. The support tester looks at its samples together, so its chance is summed over sets of them.

The split corner has two samples, x and w, and the support tester rejects once it has drawn both. With three draws, it
fails to in 2 cases of 8:

>>> import verify
>>> verify.certify("split-corner", epsilon="1/2", delta="1/2", tester="support", samples=3).rejection_probability
Fraction(3, 4)
"""

import random
from collections.abc import Callable
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np

from verify.interfaces.law_checks import unlawful_states
from verify.interfaces.live.driver import Driver
from verify.interfaces.measure import Runs, sample_measure
from verify.interfaces.model import Interface, uniform
from verify.interfaces.subject import Subject
from verify.interfaces.testers import rounds
from verify.interfaces.testers.probe import Mismatch, Probe
from verify.interfaces.testers.theorems import Test

_MAX_ARRAY_STEPS, _MAX_CALLS, _MAX_SUPPORT, _MAX_BITS = 400_000_000, 2_000_000, 12, 1 << 17


def rejection_task(table: Interface, test: Test, added_states: bool, report: Callable[[Fraction], None]) -> None:
    if (chance := rejection_chance(table, test, added_states)) is not None:
        report(chance)


def rejection_chance(table: Interface, test: Test, added_states: bool) -> Fraction | None:
    """Of one sample, or for `support` of the whole run. None if that is too much work."""
    if not (failing := unlawful_states(table)):
        return Fraction(0)
    measure, m = sample_measure(table, test.runs), len(table.variables)
    masses = {x: Fraction(weight, measure.scale) for x, weight in enumerate(measure.weights) if weight}
    if test.tester in ("laws", "ball"):
        for _ in range(test.depth - 2):
            failing |= {x for setter in table.setters for x, y in enumerate(setter) if y in failing}
        return sum((mass for x, mass in masses.items() if x in failing), Fraction(0))
    if test.tester == "audit":
        if len(masses) * (m * m * ((1 << m) + 500) + (0 if added_states else 4 * m << 2 * m)) > _MAX_ARRAY_STEPS:
            return None
        audit = _Audit(table, test.depth, bridged=not added_states)
        return sum((mass * audit.chance(x) for x, mass in masses.items()), Fraction(0))
    everywhere = Interface(table.variables, table.states, table.reads, table.setters, uniform(len(table.states)))
    fresh = partial(Probe, Driver(Subject.from_table(everywhere)), Runs(), random.Random(0))
    if test.tester == "support":
        fits = len(masses) <= _MAX_SUPPORT and test.samples * measure.scale.bit_length() <= _MAX_BITS
        return _support_chance(fresh, masses, test.samples) if fits else None
    if len(masses) * test.setter_calls > _MAX_CALLS * test.samples:
        return None
    probe = fresh()
    return sum(
        (mass for x, mass in masses.items() if _rejects(rounds.exactness, probe, probe.reach(x, ()), test.depth)),
        Fraction(0),
    )


def _rejects(check: Callable[..., None], *arguments: Any) -> bool:
    try:
        check(*arguments)
    except Mismatch:
        return True
    return False


def _support_chance(fresh: Callable[[], Probe], masses: dict[int, Fraction], samples: int) -> Fraction:
    """The outcome depends on the set of states drawn. By inclusion and exclusion, sum over the sets that hold it."""
    states, signs = list(masses), []
    subsets = [[x for k, x in enumerate(states) if bits >> k & 1] for bits in range(1 << len(states))]
    for subset in subsets:
        probe = fresh()
        signs.append(int(_rejects(rounds.support, probe, [probe.reach(x, (), keep=True) for x in subset])))
    for k in range(len(states)):
        for bits in range(len(signs)):
            signs[bits] -= 0 if bits >> k & 1 else signs[bits | 1 << k]
    terms = (
        sign * sum(masses[x] for x in subset) ** samples for sign, subset in zip(signs, subsets, strict=True) if sign
    )
    return Fraction(sum(terms))


class _Audit:
    """A round for all target labels at once, as arrays."""

    def __init__(self, table: Interface, depth: int, bridged: bool) -> None:
        self._m, self._depth, self._bridged = len(table.variables), depth, bridged
        self._setters, self._reads = np.array(table.setters), np.array(table.reads)
        self._labels = np.arange(1 << self._m)
        self._ones = np.array([label.bit_count() for label in range(1 << self._m)])
        # Whether the checked step passes, for each setter and state.
        states, passes = np.arange(len(table.states)), []
        for column, after in enumerate(self._setters):
            i, a = divmod(column, 2)
            old = self._reads >> i & 1
            undone = self._setters[2 * i + old, after] == states
            passes.append(
                (self._reads[after] == self._reads & ~(1 << i) | a << i) & np.where(old == a, after == states, undone)
            )
        self._passes = np.array(passes)

    def _walk(self, x: int, steps: int) -> tuple[Any, list[Any]]:
        passed, path = np.ones(len(self._labels), bool), [np.full(len(self._labels), x)]
        for s in range(steps):
            column = 2 * s + (self._labels >> s & 1)
            passed &= self._passes[column, path[-1]]
            path.append(self._setters[column, path[-1]])
        return passed, path

    def chance(self, x: int) -> Fraction:
        m, label = self._m, int(self._reads[x])
        passed, path = self._walk(x, m)
        for i in range(m):
            y = self._setters[2 * i + 1 - (label >> i & 1), x]
            steps, other = self._walk(y, i + 1)
            passed &= steps & (other[-1] == path[i + 1])
            passed &= self._setters[2 * i + (label >> i & 1), x] == x and self._reads[y] == label ^ 1 << i
        tried = (self._ones[self._labels ^ label] <= self._depth - 2) | (self._depth > m)
        chance = Fraction(int((tried & ~passed).sum()), 1 << m)
        if self._bridged:
            chance += Fraction(
                self._broken_bridges(x, self._labels[tried & passed], path[m][tried & passed]), 1 << 2 * m
            )
        return chance

    def _broken_bridges(self, x: int, targets: Any, ends: Any) -> int:
        m, label = self._m, int(self._reads[x])
        by_label = np.full(len(self._labels), x)
        for i in range(m):
            bit = self._labels >> i & 1
            by_label = np.where(bit == label >> i & 1, by_label, self._setters[2 * i + bit, by_label])
        targets, ends = targets[:, None], ends[:, None]
        tried, broken, previous = np.ones((len(targets), 1 << m), bool), np.zeros((len(targets), 1 << m), bool), None
        for j in range(m + 1):
            mixed = targets & (1 << j) - 1 | self._labels >> j << j
            tried &= self._ones[mixed ^ label] < self._depth
            between = by_label[mixed] if j < m else ends
            broken |= self._reads[between] != mixed
            if j:
                broken |= self._setters[2 * (j - 1) + (targets >> j - 1 & 1), previous] != between
            previous = between
        return int((tried & broken).sum())
