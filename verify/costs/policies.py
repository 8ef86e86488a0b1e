"""Policies, and what the laws say that one costs and risks."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from itertools import groupby
from typing import Any, NamedTuple

from verify.costs import laws
from verify.costs.chain import Chain
from verify.costs.numerics.quantities import Operand, Quantity, product, quantity, total
from verify.errors import counted


class Segments(NamedTuple):
    """`count` segments of `length` steps each."""

    length: int
    count: int  # type: ignore[assignment]


@dataclass(frozen=True)
class Policy:
    """Each step is the plurality of `votes` calls, and is retried until `checks` checks all accept it.

    `segments` cut the chain in this order. Each is checked at its end, and redone if it is rejected.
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


def kept_step(chain: Chain, checks: int, error: Fraction | None = None) -> dict[str, Operand]:
    """The chain's symbols, with those of a step that the local checks have let through: g, q, v and h."""
    known = chain.symbols | {"t": checks} | ({} if error is None else {"eps": quantity(error)})
    run = laws.CHECKS_RUN(known) if chain.short_circuit and checks else checks
    cost = laws.STEP_COST(known, checks=run, s=laws.ACCEPTED(known))
    return known | {
        "g": cost,
        "q": laws.RESIDUAL_ERROR(known),
        "v": laws.VISIBLE_ERROR(known),
        "h": laws.HIDDEN_ERROR(known),
    }


class Forecast(NamedTuple):
    cost: Quantity
    failure: Quantity


def even_forecast(step: dict[str, Operand], segments: Iterable[Segments]) -> Forecast:
    return _of_parts([(laws.EVEN_COST(step, k=k), laws.EVEN_WRONG(step, k=k), count) for k, count in segments])


def _of_parts(parts: list[tuple[Operand, Operand, int]]) -> Forecast:
    """From the cost of each kind of part, the chance that it is wrong, and their number."""
    survival = product(1 - laws.CHAIN_FAILURE(q=wrong, n=count) for _, wrong, count in parts)
    return Forecast(total(quantity(cost) * count for cost, _, count in parts), 1 - survival)


def forecast(chain: Chain, policy: Policy) -> Forecast:
    counts = chain.error_counts
    if policy.kind == "whole":
        cost = chain.steps if chain.whole_cost is None else chain.whole_cost
        failure = forecast(chain, Policy("none")).failure if chain.whole_error is None else chain.whole_error
        return Forecast(quantity(cost), quantity(failure))
    if not policy.checks and not policy.segments:
        wrong = {error: laws.VOTE_ERROR(chain.symbols, m=policy.votes, eps=error) for error in counts}
        return _of_parts([(policy.votes, wrong[error], count) for error, count in counts.items()])
    steps = {error: kept_step(chain, policy.checks, error) for error in counts}
    if not policy.segments:
        return _of_parts([(steps[error]["g"], steps[error]["q"], count) for error, count in counts.items()])
    if chain.is_even:
        return even_forecast(steps[chain.error[0]], policy.segments)
    parts: list[tuple[Operand, Operand, int]] = []
    for span in spans(policy.segments):
        inside = [steps[error] for error in chain.error[span]]
        segment = chain.symbols | {
            "W": total(step["g"] for step in inside),
            "L": product(1 - step["v"] for step in inside),
            "P": product(1 - quantity(step["h"]) / (1 - step["v"]) for step in inside),
        }
        parts.append((laws.SEGMENT_COST(segment), laws.SEGMENT_WRONG(segment), 1))
    return _of_parts(parts)


def under_hazard(chain: Chain, policy: Policy, low: Fraction, high: Fraction) -> tuple[Forecast, Forecast]:
    """The best and the worst case if each call errs with a chance between two rates, whatever happened before.

    An attempt's cost and its chance to be kept are linear in the rate, so each lies between its values at the two ends,
    and the error of a kept step rises with the rate. The failures are bounds only if no error is hidden.
    """
    ends = [kept_step(chain, policy.checks, error) for error in (low, high)]
    runs = sorted(
        laws.CHECKS_RUN(end) if chain.short_circuit and policy.checks else quantity(policy.checks) for end in ends
    )
    chances = sorted(map(laws.ACCEPTED, ends), reverse=True)
    best, worst = (
        even_forecast(end | {"g": laws.STEP_COST(end, checks=run, s=chance)}, policy.segments)
        for end, run, chance in zip(ends, runs, chances, strict=True)
    )
    return best, worst
