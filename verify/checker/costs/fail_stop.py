"""Checkpoints against crashes that come at random, T apart on average, and stop the job at once.

Work w and its checkpoint C take E(w) = T e^(R/T) (e^((w + C)/T) - 1) on average, where a restart takes R.

The real interval. The derivative of E(w) / w has the sign of 1 - (1 - w/T) e^((w + C)/T), which rises with w. So the
best w lies between any two at which that has opposite signs.

Whole steps. E is convex, so the most even cut of n steps into m segments is the quickest. It takes m F(n / m), where F
joins the values of E at whole numbers by straight lines. F is convex, and then so is m F(n / m) in m. So the best m is
one that both its neighbours fail to beat.
"""

from fractions import Fraction
from typing import Any

from ..reading import field, fraction, require, same_items
from .figures import TOLERANCE, figure, require_near
from .numbers import Arithmetic, Judge, OutOfWork, Undecided

_Runs = list[tuple[int, int]]  # a length, and how many segments in a row have it
_MOST = 10**18


class _Job:
    def __init__(self, problem: dict[str, Any]) -> None:
        inputs = field(problem, "inputs", dict)
        self.mtbf, self.write, self.restart = (
            fraction(inputs.get(key), "an input") for key in ("mtbf", "check_cost", "restart_cost")
        )
        self.steps = None if inputs.get("steps", "absent") is None else field(inputs, "steps", int)
        given = problem.get("interval", "absent")
        self.interval = None if given is None else fraction(given, "the interval")
        positive = [x for x in (self.mtbf, self.steps, self.interval) if x is not None]
        times = [*positive, *filter(None, (self.write, self.restart))]
        require(all(Fraction(1, _MOST) <= x <= _MOST for x in times), "an input is out of range")
        self.judge = Judge(256)

    def time(self, a: Arithmetic, work: Fraction | int) -> Any:
        restarts = a.of(self.restart / self.mtbf).expm1() + a.of(1)
        return a.of(self.mtbf) * restarts * a.of((work + self.write) / self.mtbf).expm1()

    def total(self, a: Arithmetic, runs: _Runs) -> Any:
        return sum((a.of(count) * self.time(a, length) for length, count in runs), a.of(0))

    def slope(self, work: Fraction) -> int:
        """The sign of the derivative of E(w) / w."""
        if work >= self.mtbf:
            return 1
        odds, exposure = work / (self.mtbf - work), (work + self.write) / self.mtbf
        return self.judge.sign(lambda a: (a.of(odds), a.of(exposure).expm1()))


def check_fail_stop(certificate: dict[str, Any]) -> tuple[bool, str]:
    problem = certificate["problem"]
    same_items([certificate.get("inputs")], [problem.get("inputs")], "the inputs")
    require(certificate.get("status") == "exact", "the status is unknown")
    require(certificate.get("lower", "absent") is None, "only bounds have a lower bound")
    require(figure(certificate, "failure_probability") == 0, "a crash leaves no wrong result")
    job, best = _Job(problem), figure(certificate, "real_interval")
    try:
        if job.write:
            is_best = job.slope(best * (1 - TOLERANCE)) <= 0 <= job.slope(best * (1 + TOLERANCE))
        require(is_best if job.write else best == 0, "the real interval is not the best")
        if job.steps is None:
            _check_endless(certificate, job, job.interval or best)
        else:
            _check_cut(certificate, job, job.steps)
    except (Undecided, OutOfWork):
        return False, "the exact numbers are too long to compare"
    rivals = ", and no cut is quicker" * (job.steps is not None and job.interval is None)
    return True, f"the real interval is the best, the times are those of the law{rivals}; other figures are not checked"


def _check_endless(certificate: dict[str, Any], job: _Job, work: Fraction) -> None:
    def slowdown(a: Arithmetic) -> Any:
        if not job.write and not work:  # the limit of E(w) / w
            return a.of(job.restart / job.mtbf).expm1() + a.of(1)
        return job.time(a, work) / a.of(work)

    absent = [certificate.get(key, "absent") for key in ("policy", "expected_cost", "segment_count", "segments")]
    require(absent == [None, None, None, []], "a job without end has no cut")
    require_near(certificate, "slowdown", job.judge, slowdown)


def _check_cut(certificate: dict[str, Any], job: _Job, n: int) -> None:
    def even(count: int) -> _Runs:
        return [run for run in ((n // count + 1, n % count), (n // count, count - n % count)) if all(run)]

    count = field(certificate, "segment_count", int)
    require(0 < count <= n, "the number of segments is out of range")
    runs = even(count)
    if job.interval is not None:
        require(job.interval.denominator == 1 and job.interval <= n, "the interval is out of range")
        k = int(job.interval)
        runs = [run for run in ((k, n // k), (n % k, 1)) if all(run)]
    segments = [{"length": length, "count": times} for length, times in runs]
    stated = {"segment_count": sum(times for _, times in runs), "segments": segments}
    same_items([{key: certificate.get(key) for key in stated}], [stated], "the segments")
    policy = stated | {"kind": "rollback", "votes": 1, "checks": 0}
    same_items([certificate.get("policy")], [policy], "the parts of the policy")
    require_near(certificate, "expected_cost", job.judge, lambda a: job.total(a, runs))
    require_near(certificate, "slowdown", job.judge, lambda a: job.total(a, runs) / a.of(n))

    def is_quicker(rival: _Runs) -> bool:
        return job.judge.sign(lambda a: (job.total(a, rival), job.total(a, runs))) < 0

    for other in (count - 1, count + 1) if job.interval is None else ():
        require(not (0 < other <= n and is_quicker(even(other))), f"a cut into {other} segments is quicker")
