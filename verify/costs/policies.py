"""Policies, and what the laws say that one costs and risks."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import groupby
from typing import Any, NamedTuple

from verify.costs import laws
from verify.costs.chain import Chain, Content
from verify.costs.numerics.quantities import Operand, Quantity, product, quantity, total
from verify.costs.steps import Cut, KeptSteps
from verify.errors import counted


class Segments(NamedTuple):
    """`count` segments of `length` steps each."""

    length: int
    count: int  # type: ignore[assignment]


@dataclass(frozen=True)
class Policy:
    """A way to guard a chain against errors, as the planners return it.

    Parameters
    ----------
    kind : str
        "none", "whole" (the task in one call), "vote", "local" (checks of steps), "rollback" (checks of segments), or
        "joint" (both).
    votes : int
        Each step keeps the most frequent of so many samples.
    checks : int
        Each step is retried until so many checks all accept it.
    segments : tuple of Segments
        Runs of segments of one length, which cut the chain in this order. Each segment is checked at its end, and
        redone if it is rejected.

    Examples
    --------
    >>> str(Policy("joint", checks=1, segments=(Segments(length=51, count=20),)))
    '1 check a step, 20 segments of 51'
    """

    kind: str
    votes: int = 1
    checks: int = 0
    segments: tuple[Segments, ...] = ()

    @property
    def segment_count(self) -> int:
        return sum(count for _, count in self.segments)

    def to_json(self) -> dict[str, Any]:
        segments = [run._asdict() for run in self.segments]
        return {
            "kind": self.kind,
            "votes": self.votes,
            "checks": self.checks,
            "segment_count": self.segment_count,
            "segments": segments,
        }

    def __str__(self) -> str:
        parts = [f"{counted(self.votes, 'vote')} a step"] * (self.kind == "vote")
        parts += [f"{counted(self.checks, 'check')} a step"] * (self.checks > 0 or self.kind == "local")
        if 0 < len(self.segments) <= 2:
            (length, count), *rest = self.segments
            parts.append(
                f"{counted(count, 'segment')} of {length:,}" + "".join(f" and {c:,} of {k:,}" for k, c in rest)
            )
        elif self.segments:
            lengths = sorted(length for length, _ in self.segments)
            parts.append(f"{self.segment_count:,} segments of {lengths[0]:,} to {lengths[-1]:,}")
        return ", ".join(parts) or ("the whole task in one call" if self.kind == "whole" else "no checks")


def even_segments(steps: int, count: int) -> tuple[Segments, ...]:
    length, longer = divmod(steps, count)
    return tuple(run for run in (Segments(length + 1, longer), Segments(length, count - longer)) if run.count)


def every(steps: int, interval: int) -> tuple[Segments, ...]:
    """A check after each `interval` steps, and one at the end."""
    return tuple(run for run in (Segments(interval, steps // interval), Segments(steps % interval, 1)) if all(run))


def of_lengths(lengths: Iterable[int]) -> tuple[Segments, ...]:
    return tuple(Segments(length, len(list(run))) for length, run in groupby(lengths))


def spans(segments: Iterable[Segments]) -> Iterator[slice]:
    start = 0
    for length, count in segments:
        for _ in range(count):
            yield slice(start, start := start + length)


def cut_of(chain: Chain, segments: Iterable[Segments]) -> Cut:
    """The segments, counted by what they hold."""
    cut: dict[Content, int] = Counter()
    if chain.is_even:
        for length, count in segments:
            cut[chain.content(0, length)] += count
    else:
        for span in spans(segments):
            cut[chain.content(span.start, span.stop)] += 1
    return cut


def kept_step(chain: Chain, checks: int, error: Fraction | None = None) -> dict[str, Operand]:
    """The chain's symbols, with g and v of a step that the local checks have let through."""
    known = chain.symbols | {"t": checks} | ({} if error is None else {"eps": quantity(error)})
    run = laws.CHECKS_RUN(known) if chain.short_circuit and checks else checks
    return known | {"g": laws.STEP_COST(known, checks=run, s=laws.ACCEPTED(known)), "v": laws.VISIBLE_ERROR(known)}


class Forecast(NamedTuple):
    cost: Quantity
    failure: Quantity


def forecast(chain: Chain, policy: Policy) -> Forecast:
    if policy.kind == "whole":
        cost = chain.steps if chain.whole_cost is None else chain.whole_cost
        failure = forecast(chain, Policy("none")).failure if chain.whole_error is None else chain.whole_error
        return Forecast(quantity(cost), quantity(failure))
    if not policy.checks and not policy.segments:
        survival = product(
            (1 - laws.VOTE_ERROR(chain.symbols, m=policy.votes, eps=error)) ** count
            for error, count in chain.error_counts.items()
        )
        return Forecast(quantity(policy.votes * chain.steps), 1 - survival)
    steps = KeptSteps(chain, policy.checks, policy.checks)
    if not policy.segments:
        return Forecast(steps.work, steps.failure(None))
    cut = cut_of(chain, policy.segments)
    return Forecast(steps.cost(cut), steps.failure(cut))


def under_hazard(chain: Chain, policy: Policy, low: Fraction, high: Fraction) -> tuple[Forecast, Forecast]:
    """The best and the worst case if each call errs with a chance between two rates, whatever happened before.

    An attempt's cost and its chance to be kept are linear in the rate, so each lies between its values at the two ends,
    and the error of a kept step rises with the rate. The failures are bounds only if no error is hidden.
    """
    ends = [kept_step(chain, policy.checks, error) for error in (low, high)]
    runs = [laws.CHECKS_RUN(end) if chain.short_circuit and policy.checks else policy.checks for end in ends]
    chances = sorted(map(laws.ACCEPTED, ends), key=float, reverse=True)
    cases = []
    for error, end, run, chance in zip((low, high), ends, sorted(runs, key=float), chances, strict=True):
        step = end | {"g": laws.STEP_COST(end, checks=run, s=chance)}
        cost = total(laws.EVEN_COST(step, k=length) * count for length, count in policy.segments)
        cases.append(Forecast(cost, forecast(replace(chain, error=(error,)), policy).failure))
    return cases[0], cases[1]
