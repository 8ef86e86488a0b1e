"""The chain that a certificate is about, and what a policy costs and risks. docs/costs.md states the laws.

Chances of error are kept as odds, which lose no digits near 0 or 1. An error in an accepted step is *hidden* if no
check can see it, and else *visible*: the segment check lets it through only by a false accept.
"""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Mapping
from fractions import Fraction
from functools import cache, reduce
from itertools import accumulate, groupby
from types import SimpleNamespace
from typing import Any

from ..reading import field, fraction, require
from .numbers import Arithmetic, Judge, either

Segment = tuple[tuple[int, int], ...]  # for each of its error rates, the rate's number and how many steps have it
Cut = Mapping[Segment, Any]  # how many there are of each segment; in a lower bound, that may be a fraction

_RATES = "false_accept", "false_reject", "missed", "segment_false_accept", "segment_false_reject", "segment_missed"


class Chain:
    def __init__(self, problem: dict[str, Any]) -> None:
        inputs = field(problem, "inputs", dict)

        def number(text: Any, is_rate: bool = False) -> Fraction:
            require((value := fraction(text, "an input")) < 1 or not is_rate, "a rate is not below 1")
            return value

        def optional(key: str, is_rate: bool = False) -> Fraction | None:
            return None if inputs.get(key, "absent") is None else number(inputs.get(key), is_rate)

        self.n, error = field(inputs, "steps", int), inputs.get("error")
        errors = [number(text, True) for text in (error if isinstance(error, list) else [error])]
        require(0 < self.n <= 10**18 and len(errors) in (1, self.n), "the error rates are not those of the steps")
        self.rates = sorted(set(errors))
        numbers = {rate: k for k, rate in enumerate(self.rates)}
        runs = [(numbers[rate], len(list(run)) if len(errors) > 1 else self.n) for rate, run in groupby(errors)]
        self._run_rates, self._run_ends = [k for k, _ in runs], list(accumulate(length for _, length in runs))
        self.pa, self.pr, self.mu, self.fa, self.fr, self.mu_s = (number(inputs.get(key), True) for key in _RATES)
        require(self.mu_s <= self.mu and self.fa + self.fr < 1, "the segment check's rates are impossible")
        self.c_v, c_s = optional("check_cost") or 0, optional("segment_check_cost") or 0
        self.r, self.lam = number(inputs.get("restart_cost")), number(inputs.get("transfer_price"))
        if problem["question"] == "cost-retry":  # which is one segment, whose check is free and accepts everything
            self.fa, self.fr, c_s, self.lam = Fraction(1), Fraction(0), 0, Fraction(0)
        self.attempt = c_s + self.lam  # what an attempt at a segment costs besides its steps
        self.short_circuit, self.budget = field(inputs, "short_circuit", bool), optional("failure", True)
        given = [*self.rates, *(value for value in vars(self).values() if isinstance(value, Fraction))]
        self.judge = Judge(128 + 3 * max(max(x.numerator, x.denominator).bit_length() for x in given))
        self.judge.work += 10_000 * len(self.rates)
        self.constants = cache(self._constants)

    def _constants(self, arithmetic: Arithmetic) -> SimpleNamespace:
        values = {name: getattr(self, name) for name in ("pa", "pr", "mu", "mu_s", "fa", "fr", "c_v", "r", "lam")}
        values |= {"zero": 0, "one": 1, "attempt": self.attempt, "seen": 1 - self.mu, "late": self.mu - self.mu_s}
        values |= {"earned": 1 - self.fr - self.fa, "leak": self.fa / (1 - self.fr)}
        return SimpleNamespace(**{name: arithmetic.of(value) for name, value in values.items()})

    def segment(self, start: int, end: int) -> Segment:
        """The steps between two places. Their order changes no figure."""
        counts, ends = Counter[int](), self._run_ends
        for run in range(bisect_right(ends, start), bisect_left(ends, end) + 1):
            counts[self._run_rates[run]] += min(end, ends[run]) - max(start, ends[run - 1] if run else 0)
        self.judge.spend(5 + len(counts))
        return tuple(sorted(counts.items()))

    def cut(self, runs: Iterable[tuple[int, int]]) -> Cut:
        """From the length and the number of each run of segments, in order."""
        cut, start = Counter[Segment](), 0
        for length, times in runs:
            for _ in range(times if len(self.rates) > 1 else min(times, 1)):
                cut[self.segment(start, start := start + length)] += 1 if len(self.rates) > 1 else times
        return cut

    def accepted(self, a: Arithmetic, odds: Any) -> Any:
        """The chance that an attempt at a segment is accepted, from the odds that it has a visible error."""
        c = self.constants(a)
        return c.fa + c.earned / (c.one + odds)

    def segment_cost(self, a: Arithmetic, work: Any, odds: Any) -> Any:
        """What a segment costs until it is accepted, if its steps cost `work`."""
        c = self.constants(a)
        restarts = c.r * (c.fr + c.earned * odds / (c.one + odds)) if self.r else c.zero
        return (work + c.attempt + restarts) / self.accepted(a, odds) + c.lam


class Steps:
    """The accepted steps under `fewest` checks each or, where `most` differs, a bound on all numbers up to it.

    With more checks an attempt costs no less and is accepted no more often, and the errors that local checks miss gain
    on the right results. So those figures are taken at `fewest`. The odds of an error that slips through have a convex
    reciprocal, so they are least at an end of the range. No cut is cheaper or safer in the range than it is here.
    """

    def __init__(self, chain: Chain, fewest: int, most: int | None) -> None:
        nothing_slips = not any(chain.rates) or (not chain.pa and fewest > 0)
        self.chain, self.fewest, self.most = chain, fewest, fewest if nothing_slips else most
        slips = self.most is not None and (chain.pa > 0 or self.most == 0)
        self.can_show_errors = any(chain.rates) and (slips or chain.mu > chain.mu_s)
        self.step, self._segment, self._checks = cache(self._step), cache(self._added), cache(self._chances)

    def _chances(self, a: Arithmetic, t: int) -> tuple[Any, Any, Any, Any]:
        """The chances that t checks accept a right and a wrong result, and how many checks are run on each."""
        chain, c, all_run = self.chain, self.chain.constants(a), a.of(t)
        passes, slips = a.of(1 - chain.pr) ** t, c.pa**t
        if not chain.short_circuit:
            return passes, slips, all_run, all_run
        on_right = (c.one - passes) / c.pr if chain.pr else all_run
        return passes, slips, on_right, c.mu * all_run + c.seen * (c.one - slips) / a.of(1 - chain.pa)

    def _step(self, a: Arithmetic, rate: int) -> tuple[Any, Any, Any]:
        """Its cost, the odds of a visible error, and the odds of a hidden one if there is no visible one."""
        c, wrong, right = self.chain.constants(a), a.of(self.chain.rates[rate]), a.of(1 - self.chain.rates[rate])
        passes, slips, on_right, on_wrong = self._checks(a, self.fewest)
        kept, unseen = right * passes + wrong * (c.mu + c.seen * slips), right * passes + wrong * c.mu_s
        cost = (c.one + (right * on_right + wrong * on_wrong) * c.c_v + c.r * (c.one - kept)) / kept
        slipped = c.zero if self.most is None else wrong * c.seen * slips / unseen
        if self.most not in (None, self.fewest):
            later_passes, later_slips, _, _ = self._checks(a, self.most)
            slipped = slipped.least(wrong * c.seen * later_slips / (right * later_passes + wrong * c.mu_s))
        return cost, wrong * c.late / unseen + slipped, wrong * c.mu_s / (right * passes)

    def _odds(self, a: Arithmetic, odds: Iterable[tuple[Any, int]]) -> Any:
        return reduce(either, (each.compounded(times) for each, times in odds), self.chain.constants(a).zero)

    def _work(self, a: Arithmetic, segment: Segment) -> Any:
        return sum((self.step(a, rate)[0] * a.of(count) for rate, count in segment), self.chain.constants(a).zero)

    def _added(self, a: Arithmetic, segment: Segment) -> tuple[Any, Any]:
        """The cost of a segment's steps, and the odds that they have a visible error."""
        return self._work(a, segment), self._odds(a, ((self.step(a, rate)[1], count) for rate, count in segment))

    def cost(self, a: Arithmetic, cut: Cut) -> Any:
        costs = (self.chain.segment_cost(a, *self._segment(a, each)) * a.of(times) for each, times in cut.items())
        return sum(costs, self.chain.constants(a).zero)

    def least_cost(self, a: Arithmetic) -> Any:
        """No cut costs less than a single segment in which nothing goes wrong."""
        work = self._work(a, self.chain.segment(0, self.chain.n))
        return self.chain.segment_cost(a, work, self.chain.constants(a).zero)

    def leaked_odds(self, a: Arithmetic, cut: Cut) -> Any:
        """The odds that some accepted segment has a visible error."""
        leak, segments = self.chain.constants(a).leak, cut.items() if self.chain.fa else ()
        return self._odds(a, ((leak * self._segment(a, each)[1], times) for each, times in segments))

    def hidden_odds(self, a: Arithmetic, cut: Cut) -> Any:
        segments = cut.items() if self.chain.mu_s else ()
        return self._odds(a, ((self.step(a, k)[2], count * times) for each, times in segments for k, count in each))

    def odds(self, a: Arithmetic, cut: Cut) -> Any:
        """The odds that the result is wrong."""
        return either(self.leaked_odds(a, cut), self.hidden_odds(a, cut))

    def meets(self, cut: Cut) -> bool:
        budget = self.chain.budget
        return budget is None or self.chain.judge.sign(lambda a: (self.odds(a, cut), a.of(budget / (1 - budget)))) <= 0

    def sign(self, one: Cut, other: Cut, price: Fraction | int = 0) -> int:
        """Of the difference in cost + price × risk, where a risk is log(1 + odds). Common segments cancel first."""
        left, right, sign = Counter(one) - Counter(other), Counter(other) - Counter(one), self.chain.judge.sign
        by_cost = sign(lambda a: (self.cost(a, left), self.cost(a, right)))
        by_risk = sign(lambda a: (self.leaked_odds(a, left), self.leaked_odds(a, right))) if price else 0
        if by_cost * by_risk >= 0:
            return by_cost or by_risk

        def priced(a: Arithmetic, cut: Cut) -> Any:
            return self.cost(a, cut) + a.of(price) * self.leaked_odds(a, cut).log1p()

        return sign(lambda a: (priced(a, left), priced(a, right)))
