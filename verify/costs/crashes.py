"""A job that crashes at random and stops at once, and the best checkpoints for it.

Crashes form a Poisson process with mean gap T, and may strike during work, a checkpoint or a restart. Work w and its
checkpoint then take E(w) = T e^(R/T) (e^((w + C)/T) - 1) on average. This is the model of J. T. Daly, "A higher order
estimate of the optimum checkpoint interval for restart dumps" (2006). E(w) / w is least at a value of Lambert's W.

E is convex, so a job of whole steps is best cut as evenly as can be, and the time of that cut is convex in the number
of segments. Two numbers of segments never tie, as exponentials of different rationals are linearly independent.

>>> job = Job.of(mtbf=900, check_cost=3, restart_cost=30, steps=1000, interval=None)
>>> round(job.real_interval, 2), job.best_cut()
(71.5, (Segments(length=72, count=6), Segments(length=71, count=8)))
"""

from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

from verify.costs import laws
from verify.costs.chain import MAX_STEPS
from verify.costs.numerics.quantities import Quantity, combined, exponential, first, total
from verify.costs.policies import Segments, even_segments
from verify.errors import InputError, located
from verify.exact import Number, count_of, nonnegative, spelled


@dataclass(frozen=True)
class Job:
    """Times are in any one unit, of which a step takes one. Without `steps` the job has no end."""

    mtbf: Fraction
    check_cost: Fraction
    restart_cost: Fraction
    steps: int | None
    interval: Fraction | None  # the work between checkpoints, if the user has set it

    @classmethod
    def of(
        cls, mtbf: Number, check_cost: Number, restart_cost: Number, steps: Number | None, interval: Number | None
    ) -> "Job":
        times = _time("mtbf", mtbf, False), _time("check_cost", check_cost), _time("restart_cost", restart_cost)
        if count := count_of("steps", steps, 1, MAX_STEPS):
            interval = count_of("interval", interval, 1, count)
        return cls(*times, count, None if interval is None else _time("interval", interval, False))

    @property
    def symbols(self) -> dict[str, Fraction]:
        return {"T": self.mtbf, "C": self.check_cost, "R": self.restart_cost}

    @cached_property
    def real_interval(self) -> float:
        """Where E(w) / w is least. Checkpoints that are free are best taken all the time."""
        return float(laws.FAIL_STOP_INTERVAL(self.symbols)) if self.check_cost else 0.0

    def slowdown(self, work: Fraction) -> Quantity:
        """The expected time for a unit of work, with a checkpoint after so much of it. At 0 it is the limit."""
        if not work:
            return combined(exponential, self.restart_cost / self.mtbf)
        return laws.SEGMENT_TIME(self.symbols, w=work) / work

    def time(self, cut: Iterable[Segments]) -> Quantity:
        return total(laws.SEGMENT_TIME(self.symbols, w=length) * count for length, count in cut)

    def best_cut(self) -> tuple[Segments, ...]:
        """The time of the most even cut falls and then rises with its number of segments."""
        n = self.steps or 1

        def rises(count: int) -> bool:
            return self.time(even_segments(n, count + 1)) > self.time(even_segments(n, count))

        return even_segments(n, first(rises, 1, n - 1) or n)

    def to_json(self) -> dict[str, Any]:
        times = {name: spelled(getattr(self, name)) for name in ("mtbf", "check_cost", "restart_cost")}
        return times | {"steps": self.steps}


def _time(name: str, value: object, may_be_zero: bool = True) -> Fraction:
    with located(name):
        time = nonnegative(value)
        if (time or not may_be_zero) and not Fraction(1, MAX_STEPS) <= time <= MAX_STEPS:
            raise InputError(f"must be {'0, or ' * may_be_zero}from 1e-18 to 1e18")
    return time
