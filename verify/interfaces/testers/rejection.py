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
from dataclasses import replace
from fractions import Fraction
from functools import partial
from itertools import accumulate
from operator import mul
from typing import Any

import numpy as np

from verify.interfaces.law_checks import unlawful_states
from verify.interfaces.live.driver import Driver
from verify.interfaces.measure import Runs, sample_measure
from verify.interfaces.model import Interface, uniform
from verify.interfaces.subject import Subject
from verify.interfaces.testers import rounds
from verify.interfaces.testers.probe import Mismatch, Probe, walk_order
from verify.interfaces.testers.theorems import Test

_MAX_ARRAY_STEPS, _MAX_CALLS, _MAX_SUPPORT, _MAX_BITS = 400_000_000, 2_000_000, 12, 1 << 17
_MAX_BRIDGED_LABELS = 2048  # all pairs of them are in memory at once


def rejection_task(table: Interface, test: Test, added_states: bool, report: Callable[[Fraction], None]) -> None:
    if (chance := rejection_chance(table, test, added_states)) is not None:
        report(chance)


def rejection_chance(table: Interface, test: Test, added_states: bool) -> Fraction | None:
    """Of one sample, or for `support` of the whole run. None if that is too much work."""
    if not (failing := unlawful_states(table)):
        return Fraction(0)
    measure = sample_measure(table, test.runs)
    masses = {x: Fraction(weight, measure.scale) for x, weight in enumerate(measure.weights) if weight}
    if test.tester in ("laws", "ball"):
        for _ in range(test.depth - 2):
            failing |= {x for setter in table.setters for x, y in enumerate(setter) if y in failing}
        return sum((mass for x, mass in masses.items() if x in failing), Fraction(0))
    if test.tester == "audit":
        m, labels = len(table.variables), table._domains.size
        steps = m * (len(table.setters) - m) * (labels + 500) + (0 if added_states else 4 * m * labels**2)
        if len(masses) * steps > _MAX_ARRAY_STEPS or (not added_states and labels > _MAX_BRIDGED_LABELS):
            return None
        audit = _Audit(table, test.depth, bridged=not added_states)
        return sum((mass * audit.chance(x) for x, mass in masses.items()), Fraction(0))
    everywhere = replace(table, start=uniform(len(table.states)))
    fresh = partial(Probe, Driver(Subject.from_table(everywhere)), Runs(), random.Random(0))
    if test.tester == "support":
        fits = len(masses) <= _MAX_SUPPORT and test.samples * measure.scale.bit_length() <= _MAX_BITS
        return _support_chance(fresh, masses, test.samples) if fits else None
    if len(masses) * test.setter_calls > _MAX_CALLS * test.samples:
        return None
    probe = fresh()

    def exactness_at(x: int) -> None:
        rounds.exactness(probe, probe.reach(x, ()), test.depth)

    return sum((mass for x, mass in masses.items() if _rejects(exactness_at, x)), Fraction(0))


def _rejects(check: Callable[..., None], *arguments: Any) -> bool:
    """The check must reach its samples itself, since one with an unlisted reading is rejected on arrival."""
    try:
        check(*arguments)
    except Mismatch:
        return True
    return False


def _support_chance(fresh: Callable[[], Probe], masses: dict[int, Fraction], samples: int) -> Fraction:
    """The outcome depends on the set of states drawn. By inclusion and exclusion, sum over the sets that hold it."""

    def support_at(subset: list[int]) -> None:
        probe = fresh()
        rounds.support(probe, [probe.reach(x, (), keep=True) for x in subset])

    states = list(masses)
    subsets = [[x for k, x in enumerate(states) if bits >> k & 1] for bits in range(1 << len(states))]
    signs = [int(_rejects(support_at, subset)) for subset in subsets]
    for k in range(len(states)):
        for bits in range(len(signs)):
            signs[bits] -= 0 if bits >> k & 1 else signs[bits | 1 << k]
    terms = (
        sign * sum(masses[x] for x in subset) ** samples for sign, subset in zip(signs, subsets, strict=True) if sign
    )
    return Fraction(sum(terms))


class _Audit:
    """A round for all target labels at once, as arrays.

    Variables are taken in the order of the walk. A label is a number with a digit for each, the first lowest. A state
    with an unlisted reading has the label -1.
    """

    def __init__(self, table: Interface, depth: int, bridged: bool) -> None:
        domains, order = table._domains, walk_order(table._domains)
        self._m, self._depth, self._bridged = len(order), depth, bridged
        self._sizes = [domains.sizes[i] for i in order]
        self._units = list(accumulate(self._sizes, mul, initial=1))
        self._labels = np.arange(domains.size)
        self._digits = [self._labels // unit % size for unit, size in zip(self._units, self._sizes, strict=False)]
        self._setters = [np.array(table.setters[domains.firsts[i] : domains.firsts[i + 1]]) for i in order]
        self._places = np.array([domains.places(label) for label in table.reads])[:, order]
        self._reads = np.where((self._places < self._sizes).all(axis=1), self._places @ self._units[:-1], -1)
        self._passes = [self._passing(s) for s in range(self._m)]

    def _passing(self, s: int) -> Any:
        """Whether the checked step passes, for each of the variable's values and each state."""
        after, listed, states = self._setters[s], self._reads >= 0, np.arange(len(self._reads))
        new, old = np.arange(self._sizes[s])[:, None], np.where(listed, self._places[:, s], 0)
        reads_back = self._reads[after] == self._reads + (new - old) * self._units[s]
        return listed & reads_back & (np.where(new == old, after, after[old, after]) == states)

    def _walk(self, x: int, steps: int) -> tuple[Any, list[Any]]:
        passed, path = np.ones(len(self._labels), bool), [np.full(len(self._labels), x)]
        for s in range(steps):
            passed &= self._passes[s][self._digits[s], path[-1]]
            path.append(self._setters[s][self._digits[s], path[-1]])
        return passed, path

    def chance(self, x: int) -> Fraction:
        m, label, count = self._m, int(self._reads[x]), len(self._labels)
        if label < 0:
            return Fraction(1)
        passed, path = self._walk(x, m)
        for s, old in enumerate(self._places[x]):
            for a, y in enumerate(self._setters[s][:, x]):
                if a == old:
                    passed &= y == x
                else:
                    steps, other = self._walk(y, s + 1)
                    passed &= steps & (other[-1] == path[s + 1])
                    passed &= self._reads[y] == label + (a - old) * self._units[s]
        away = sum(digits != old for digits, old in zip(self._digits, self._places[x], strict=True))
        tried = (away <= self._depth - 2) | (self._depth > m)
        chance = Fraction(int((tried & ~passed).sum()), count)
        if self._bridged:
            broken = self._broken_bridges(x, self._labels[tried & passed], path[m][tried & passed], away)
            chance += Fraction(broken, count**2)
        return chance

    def _broken_bridges(self, x: int, targets: Any, ends: Any, away: Any) -> int:
        """`away` holds the number of variables in which each label differs from that of x."""
        by_label = np.full(len(self._labels), x)
        for digits, old, setters in zip(self._digits, self._places[x], self._setters, strict=True):
            by_label = np.where(digits == old, by_label, setters[digits, by_label])
        targets, ends, shape = targets[:, None], ends[:, None], (len(targets), len(self._labels))
        tried, broken, previous = np.ones(shape, bool), np.zeros(shape, bool), None
        for j, unit in enumerate(self._units):
            mixed = targets % unit + self._labels // unit * unit
            tried &= away[mixed] < self._depth
            between = by_label[mixed] if j < self._m else ends
            broken |= self._reads[between] != mixed
            if j:
                broken |= self._setters[j - 1][self._digits[j - 1][targets], previous] != between
            previous = between
        return int((tried & broken).sum())
