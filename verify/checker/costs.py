"""The claims of `cost checkpoint`, `retry` and `joint`, recomputed in fractions from the laws.

Two arguments show that a policy is the cheapest.

Cuts. Let all steps be alike, and let the segment check accept no error. A segment of k steps then costs a rising
linear function of k times a rising exponential one, plus a constant, which is convex. So the most even cut into N
segments is the cheapest, and its cost is convex in N. The chance of failure is the same for all cuts.

Checks. With more checks an attempt costs no less and is accepted no more often, so a kept step costs no less.
No cut costs less than its kept steps and one segment's overhead. Once that reaches the claimed cost, more cannot win.
"""

from bisect import bisect_left
from collections import Counter
from decimal import Decimal
from fractions import Fraction
from itertools import count
from math import inf, isclose
from typing import Any

from .reading import field, fraction, require, same_items, typed

Cut = list[tuple[int, int]]  # so many segments of each length: the length, and their number

_RATES = "false_accept", "false_reject", "missed", "segment_false_accept", "segment_false_reject", "segment_missed"
_TOLERANCE = 1e-12  # of a rounded figure
_WORK = 1 << 40  # in squares of the bits of the numbers made
_LEAST_WORK = 1 << 22  # which any number counts for


class _TooLong(Exception):
    """The exact numbers outgrow the work that is allowed."""


class _Chain:
    def __init__(self, problem: dict[str, Any]) -> None:
        self._work, inputs = 0, field(problem, "inputs", dict)

        def number(text: Any, below: float = inf) -> Fraction:
            require((value := self._paid(fraction(text, "an input"))) < below, "a rate is not below 1")
            return value

        def price(key: str) -> Fraction:
            return Fraction(0) if inputs.get(key, "absent") is None else number(inputs.get(key))

        self.n, error = field(inputs, "steps", int), inputs.get("error")
        self.errors = [number(text, 1) for text in (error if isinstance(error, list) else [error])]
        require(0 < self.n <= 10**18 and len(self.errors) in (1, self.n), "the error rates are not those of the steps")
        self.pa, self.pr, self.mu, self.fa, self.fr, self.mu_s = (number(inputs.get(key), 1) for key in _RATES)
        require(self.mu_s <= self.mu and self.fa + self.fr < 1, "the segment check's rates are impossible")
        self.c_v, self.c_s = price("check_cost"), price("segment_check_cost")
        self.r, self.lam = number(inputs.get("restart_cost")), number(inputs.get("transfer_price"))
        self.short_circuit = field(inputs, "short_circuit", bool)
        self.budget = None if inputs.get("failure", "absent") is None else number(inputs.get("failure"), 1)

    def _paid(self, x: Fraction, power: int = 1) -> Fraction:
        bits = power * (max(x.numerator, x.denominator) - 1).bit_length()
        self._work += max(bits * bits, _LEAST_WORK)
        if self._work > _WORK:
            raise _TooLong
        return x**power

    def _step(self, e: Fraction, t: int) -> tuple[Fraction, Fraction, Fraction]:
        """A step that t checks have accepted: its cost, and its chances to be right and to show no error."""
        passes, slips = self._paid(1 - self.pr, t), self._paid(self.pa, t)
        right, wrong, run = (1 - e) * passes, e * (self.mu + (1 - self.mu) * slips), Fraction(t)
        if self.short_circuit:
            on_right = (1 - passes) / self.pr if self.pr else run
            run = (1 - e) * on_right + e * (self.mu * t + (1 - self.mu) * (1 - slips) / (1 - self.pa))
        s = right + wrong
        return (1 + run * self.c_v + self.r) / s - self.r, right / s, (right + e * self.mu_s) / s

    def _stretch(self, t: int, first: int, length: int, *parts: int) -> list[Fraction]:
        """The cost of some kept steps, and those of their two chances that `parts` names."""
        rates = Counter(self.errors[first : first + length]) if len(self.errors) > 1 else {self.errors[0]: length}
        totals = [Fraction(0)] + [Fraction(1)] * len(parts)
        for e, times in rates.items():
            step = self._step(e, t)
            chances = (self._paid(x * self._paid(step[k], times)) for x, k in zip(totals[1:], parts, strict=True))
            totals = [self._paid(totals[0] + times * step[0]), *chances]
        return totals

    def _segments(self, cut: Cut) -> list[tuple[int, int, int]]:
        """The first step and the length of each kind of segment, and how many there are."""
        if len(self.errors) == 1:
            return [(0, length, times) for length, times in cut]
        first = 0
        return [((first := first + length) - length, length, 1) for length, times in cut for _ in range(times)]

    def _accepted(self, clean: Fraction) -> Fraction:
        return self.fa + (1 - self.fr - self.fa) * clean

    def cost(self, t: int, cut: Cut) -> Fraction:
        total = Fraction(0) if cut else self._stretch(t, 0, self.n)[0]
        for first, length, times in self._segments(cut):
            work, clean = self._stretch(t, first, length, 2)
            each = (work + self.c_s + self.lam + self.r) / self._accepted(clean) - self.r + self.lam
            total = self._paid(total + times * each)
        return total

    def failure(self, t: int, cut: Cut) -> Fraction:
        survival = Fraction(1) if cut else self._stretch(t, 0, self.n, 1)[1]
        for first, length, times in self._segments(cut):
            _, right, clean = self._stretch(t, first, length, 1, 2)
            survival = self._paid(survival * self._paid(right * (1 - self.fr) / self._accepted(clean), times))
        return 1 - survival

    def meets(self, t: int, cut: Cut) -> bool:
        return self.budget is None or self.failure(t, cut) <= self.budget

    def even(self, segments: int) -> Cut:
        length, longer = divmod(self.n, segments)
        return [run for run in ((length + 1, longer), (length, segments - longer)) if run[1]]

    def best_cut(self, t: int) -> Cut:
        def rises(segments: int) -> bool:
            return self.cost(t, self.even(segments + 1)) >= self.cost(t, self.even(segments))

        return self.even(1 + bisect_left(range(1, self.n), True, key=rises))


def check_cost(certificate: dict[str, Any]) -> tuple[bool, str]:
    problem, said = certificate["problem"], "nothing is checked"
    same_items([certificate.get("inputs")], [problem.get("inputs")], "the inputs")
    require(certificate.get("status") in ("exact", "bounded", "infeasible"), "the status is unknown")
    try:
        chain = _Chain(problem)
        if certificate.get("policy", "absent") is None:
            figures = [certificate.get(key, "absent") for key in ("expected_cost", "failure_probability")]
            require(certificate["status"] != "exact" and figures == [None, None], "figures are claimed of no policy")
            return False, f"{said}, since there is no proof that no policy meets the budget"
        t, cut, given_checks, given_cut = _read_policy(certificate, chain)
        cost, failure = chain.cost(t, cut), chain.failure(t, cut)
        _require_rounded(certificate, "expected_cost", cost)
        _require_rounded(certificate, "failure_probability", failure)
        require(chain.budget is None or failure <= chain.budget, "the policy is over the budget")
        if (lower := certificate.get("lower", "absent")) is not None:
            require(certificate["status"] != "exact", "an exact answer has a lower bound")
            require(_figure(lower, "lower") <= _rounded(cost) * (1 + _TOLERANCE), "the lower bound is above the cost")
        said = "the policy's cost and chance of failure are those of the laws"
        if certificate["status"] != "exact" or (cut and not given_cut and (chain.fa or len(chain.errors) > 1)):
            return False, f"{said}; that no policy is cheaper comes with no proof"
        if cut:
            _require_cheapest(chain, cost, t if given_checks else None, cut if given_cut else None)
        elif not given_checks:
            require(not any(chain.meets(fewer, []) for fewer in range(t)), "fewer checks meet the budget")
    except _TooLong:
        return False, f"{said}, and the exact numbers are too long to go further"
    if not cut:
        said += "" if given_checks else ", and no fewer checks meet the budget"
    elif not (given_checks and given_cut):
        rivals = " with these segments" if given_cut else " with these checks" * given_checks
        said += f", and none{rivals}{' within the budget' * (chain.budget is not None)} is cheaper"
    return True, f"{said}; other figures are not checked"


def _read_policy(certificate: dict[str, Any], chain: _Chain) -> tuple[int, Cut, bool, bool]:
    """The checks of a step, the cut, and whether the problem fixes each."""
    problem, policy = certificate["problem"], field(certificate, "policy", dict)
    t, question = field(policy, "checks", int), problem["question"]
    cut = [(field(run, "length", int), field(run, "count", int)) for run in field(policy, "segments", list)]
    require(0 <= t <= 10**18 and all(min(run) > 0 for run in cut), "the policy has a count out of range")
    covered = 0 if question == "cost-retry" else chain.n
    require(sum(length * times for length, times in cut) == covered, "the segments do not cover the steps")
    require(certificate["status"] != "infeasible", "an infeasible answer has a policy")
    kind = "local" if not cut else "joint" if t else "rollback"
    due = {"kind": kind, "votes": 1, "segment_count": sum(times for _, times in cut)}
    same_items([policy], [policy | due], "the parts of the policy")
    for key in ["checks"] * (question != "cost-checkpoint") + ["segments", "segment_count"] * bool(cut):
        same_items([certificate.get(key)], [policy[key]], f"the {key.replace('_', ' ')}")
    checks = 0 if question == "cost-checkpoint" else problem.get("checks", "absent")
    require(checks is None or typed(checks, int, "'checks'") == t, "the checks are not those that were given")
    if (k := problem.get("interval", "absent")) is not None:
        require(typed(k, int, "'interval'") > 0, "the interval is out of range")
        every = [run for run in ((k, chain.n // k), (chain.n % k, 1)) if all(run)]
        require(cut == every, "the segments are not those that were given")
    return t, cut, checks is not None, k is not None


def _figure(claimed: Any, key: str) -> float:
    """A figure is a float, which is null if it overflows."""
    require(claimed is None or type(claimed) in (int, float, Decimal), f"{key!r} is no number")
    return inf if claimed is None else float(Decimal(claimed))


def _rounded(exact: Fraction) -> float:
    try:
        return float(exact)
    except OverflowError:
        return inf


def _require_rounded(certificate: dict[str, Any], key: str, exact: Fraction) -> None:
    claimed, due = _figure(certificate.get(key, "absent"), key), _rounded(exact)
    require(isclose(claimed, due, rel_tol=_TOLERANCE, abs_tol=1e-300), f"the {key.replace('_', ' ')} is {due!r}")


def _require_cheapest(chain: _Chain, cost: Fraction, checks: int | None, cut: Cut | None) -> None:
    for t in count() if checks is None else [checks]:
        if chain.cost(t, []) + chain.c_s + 2 * chain.lam >= cost:
            return
        rival = cut or chain.best_cut(t)
        require(chain.cost(t, rival) >= cost or not chain.meets(t, rival), f"a policy of {t} checks a step is cheaper")
