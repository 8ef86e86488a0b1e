"""Running a policy on seeded draws. This follows the procedure, and knows none of the laws.

Attempts are drawn as counts: of so many calls, how many err, and of those how many pass each check in turn.
That has the very distribution of drawing them one by one, in time that does not grow with their number.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from verify.costs.chain import Chain
from verify.costs.crashes import Job
from verify.costs.numerics.tails import clopper_pearson
from verify.costs.policies import Policy, spans
from verify.costs.results.simulated import Simulation
from verify.errors import InputError
from verify.runtime.anytime import Deadline

Counts = NDArray[np.int64]
_MAX_DRAWS = 200_000_000
_DEFAULT_RUNS, _FEWEST_RUNS = 10_000, 100
_BATCH = 1 << 18


class _TooLong(Exception):
    pass


@dataclass
class _Runner:
    chain: Chain
    policy: Policy
    rng: np.random.Generator
    allowance: int
    deadline: Deadline

    def _some(self, counts: Counts, chance: Fraction | None) -> Counts:
        self._spend(counts.size + 300)
        return self.rng.binomial(counts, float(chance)) if chance else np.zeros_like(counts)

    def _spend(self, draws: int) -> None:
        self.allowance -= draws
        if self.allowance < 0:
            raise _TooLong
        if self.deadline.remaining() <= 0:
            raise TimeoutError

    def steps(self, count: Counts, error: Fraction) -> tuple[Any, Counts, Counts]:
        """Retry so many steps until they are kept. Returns the cost, the visible errors and the hidden ones."""
        chain, pending = self.chain, count.copy()
        cost, visible, hidden = np.zeros(count.size), np.zeros_like(count), np.zeros_like(count)
        while (active := np.flatnonzero(pending)).size:
            calls = pending[active]
            wrong = self._some(calls, error)
            right, missed = calls - wrong, self._some(wrong, chain.missed)
            wrong, checks = wrong - missed, np.zeros(active.size)
            for _ in range(self.policy.checks):
                checks += right + wrong + missed if chain.short_circuit else calls
                right, wrong = right - self._some(right, chain.false_reject), self._some(wrong, chain.false_accept)
            unseen = self._some(missed, chain.missed and chain.segment_missed / chain.missed)
            pending[active] = calls - right - wrong - missed
            cost[active] += calls + checks * float(chain.check_cost or 0) + pending[active] * float(chain.restart_cost)
            visible[active] += wrong + missed - unseen
            hidden[active] += unseen
        return cost, visible, hidden

    def segments(self, count: Counts, blocks: list[tuple[Fraction, int]]) -> tuple[Any, Counts]:
        """Redo so many segments until they are kept. Returns the cost, and how many are wrong.

        A block is a number of steps that are drawn at once. It may be more than 1 only for a single segment.
        """
        chain, pending = self.chain, count.copy()
        cost, wrong = np.zeros(count.size), np.zeros_like(count)
        while (active := np.flatnonzero(pending)).size:
            attempts = pending[active]
            clean, tainted, faulty = attempts, attempts * 0, attempts * 0  # no error; hidden ones only; a visible one
            for error, size in blocks:
                (a, seen, unseen), (b, spoilt, _), (c, _, _) = (
                    self.steps(n * size, error) for n in (clean, tainted, faulty)
                )
                seen, spoilt = np.minimum(seen, clean), np.minimum(spoilt, tainted)
                unseen = np.minimum(unseen, clean - seen)
                clean, tainted, faulty = clean - seen - unseen, tainted + unseen - spoilt, faulty + seen + spoilt
                cost[active] += a + b + c
            good = self._some(clean, 1 - chain.segment_false_reject)
            bad = self._some(tainted, 1 - chain.segment_false_reject) + self._some(faulty, chain.segment_false_accept)
            pending[active] = attempts - good - bad
            cost[active] += attempts * float((chain.segment_check_cost or 0) + chain.transfer_price)
            cost[active] += (good + bad) * float(chain.transfer_price) + pending[active] * float(chain.restart_cost)
            wrong[active] += bad
        return cost, wrong

    def votes(self, runs: int, count: int, error: Fraction) -> Counts:
        """The steps of each run at which the plurality is wrong."""
        others, wrong = self.chain.alternatives, np.zeros(runs, np.int64)
        self._spend(runs * count * (others + 1))
        shares = [float(1 - error), *[float(error / others)] * others]
        for start in range(0, count, batch := max(1, 8 * _BATCH // runs // others)):
            tally = self.rng.multinomial(self.policy.votes, shares, (runs, min(batch, count - start)))
            wrong += ((tally + self.rng.random(tally.shape)).argmax(axis=2) != 0).sum(axis=1)
        return wrong

    def parts(self, runs: int) -> Iterator[tuple[Any, Counts]]:
        """The cost and the errors of each part of the chain, for every run."""
        chain, policy, ones = self.chain, self.policy, np.ones(runs, np.int64)
        if policy.kind == "whole":
            for _, wrong in _Runner(chain, Policy("none"), self.rng, self.allowance, self.deadline).parts(runs):
                yield 0, wrong * (chain.whole_error is None)
            yield (
                float(chain.steps if chain.whole_cost is None else chain.whole_cost),
                self._some(ones, chain.whole_error),
            )
        elif not policy.segments:
            for error, count in chain.error_counts.items():
                if policy.votes > 1:
                    yield float(count * policy.votes), self.votes(runs, count, error)
                else:
                    cost, visible, hidden = self.steps(ones * count, error)
                    yield cost, visible + hidden
        elif not chain.is_even:
            for span in spans(policy.segments):
                yield self.segments(ones, list(Counter(chain.error[span]).items()))
        else:
            for length, count in policy.segments:
                yield from self._alike(runs, length, count)

    def _alike(self, runs: int, length: int, count: int) -> Iterator[tuple[Any, Counts]]:
        error = self.chain.error[0]
        self._spend(runs * min(length, count))
        if length < count:
            yield self.segments(np.full(runs, count), [(error, 1)] * length)
            return
        for start in range(0, count, batch := max(1, _BATCH // runs)):
            cost, wrong = self.segments(np.ones(runs * min(batch, count - start), np.int64), [(error, length)])
            yield cost.reshape(runs, -1).sum(axis=1), wrong.reshape(runs, -1).sum(axis=1)


def _crashing(
    job: Job, policy: Policy, rng: np.random.Generator, allowance: int, deadline: Deadline, runs: int
) -> Iterator[tuple[Any, Counts]]:
    """The time of each batch of segments, for every run. An attempt ends at the next crash, if that comes first."""
    mtbf, restart = float(job.mtbf), float(job.restart_cost)
    for length, count in policy.segments:
        if runs * count > allowance:
            raise _TooLong
        for start in range(0, count, batch := max(1, _BATCH // runs)):
            times = np.zeros(runs * min(batch, count - start))
            active, first = np.arange(times.size), float(length + job.check_cost)
            needed = first
            while active.size:
                if (allowance := allowance - active.size - 300) < 0:
                    raise _TooLong
                if deadline.remaining() <= 0:
                    raise TimeoutError
                crash = rng.exponential(mtbf, active.size)
                times[active] += np.minimum(crash, needed)
                active, needed = active[crash < needed], restart + first
            yield times.reshape(runs, -1).sum(axis=1), np.zeros(runs, np.int64)


def simulate(chain: Chain | Job, policy: Policy, runs: int | None, seed: int, deadline: Deadline) -> Simulation:
    """With no number of runs given, a long policy gets fewer than the usual."""
    for tried in [runs] if runs else [_DEFAULT_RUNS, 1000, _FEWEST_RUNS]:
        allowance = _MAX_DRAWS if runs else _MAX_DRAWS // (2 if tried == _FEWEST_RUNS else 8)
        costs, failed = np.zeros(tried), np.zeros(tried, bool)
        rng = np.random.default_rng(seed)
        if isinstance(chain, Job):
            parts = _crashing(chain, policy, rng, allowance, deadline, tried)
        else:
            parts = _Runner(chain, policy, rng, allowance, deadline).parts(tried)
        try:
            for cost, wrong in parts:
                costs += cost
                failed |= wrong > 0
        except (_TooLong, OverflowError):
            continue
        mean, margin = float(costs.mean()), 1.96 * float(costs.std(ddof=1)) / tried**0.5
        p95, p99 = map(float, np.quantile(costs, [0.95, 0.99], method="inverted_cdf"))
        interval = clopper_pearson(int(failed.sum()), tried, Fraction(95, 100))
        return Simulation(tried, mean, (mean - margin, mean + margin), p95, p99, int(failed.sum()), interval)
    raise InputError("simulate: this policy takes too many draws; try fewer steps or runs")
