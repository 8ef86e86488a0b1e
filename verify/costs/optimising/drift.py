"""How far each input may move, with the others held, before another kind of policy is the cheapest.

This is a sensitivity analysis, one input at a time. The input is scaled by ever larger factors, and all policies are
tuned anew each time. Once the cheapest kind changes, bisection finds the place to two digits. Say that the choice
stands at twice an error rate of 0.05 but not at five times: then 0.16, between 0.1 and 0.25, is tried next.
A change that begins and ends between two values that are tried is missed.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from decimal import Context, Decimal
from fractions import Fraction

from verify.costs.chain import Chain
from verify.costs.optimising.tuning import all_policies, cheapest, doubts
from verify.runtime.anytime import Deadline

_INPUTS = {
    "error": None,
    "check_cost": "check_cost",
    "false_accept": "check_cost",
    "false_reject": "check_cost",
    "segment_check_cost": "segment_check_cost",
    "segment_false_accept": "segment_check_cost",
    "missed": None,
}  # each input, and the check without which it means nothing
_FACTORS = (2, 5, 20, 100)
_FROM_ZERO = tuple(Fraction(1, 10**k) for k in (12, 8, 6, 4, 3, 2, 1))
_HIGHEST_RATE = Fraction(9, 20)


@dataclass(frozen=True)
class Drift:
    """The choice stands at `low` and `high`, which are found to two digits. Just past them it is `below` and `above`.

    Those are a kind of policy, "infeasible", or None if the choice stood as far as it could be settled. With
    a rate for each step, the value of `error` is the highest, and all move in proportion.
    """

    input: str
    value: Fraction
    low: Fraction
    high: Fraction
    below: str | None
    above: str | None


def drifts(chain: Chain, budget: Fraction, kind: str, deadline: Deadline) -> Iterator[Drift]:
    offered = chain.check_cost is not None or chain.segment_check_cost is not None
    names = [name for name, check in _INPUTS.items() if check is None or getattr(chain, check) is not None]
    with suppress(TimeoutError):
        yield from (_drift(chain, budget, kind, name, deadline) for name in names if offered or name == "error")


def _moved(chain: Chain, name: str, value: Fraction) -> Chain:
    if name == "error":
        return replace(
            chain, error=(value,) if chain.is_even else tuple(e * value / max(chain.error) for e in chain.error)
        )
    if name == "missed":
        return replace(
            chain, missed=value, segment_missed=value * chain.segment_missed / chain.missed if chain.missed else value
        )
    return replace(chain, **{name: value})  # type: ignore[arg-type]


def _drift(chain: Chain, budget: Fraction, kind: str, name: str, deadline: Deadline) -> Drift:
    value = max(chain.error) if name == "error" else getattr(chain, name)

    def choice(at: Fraction) -> str | None:
        """None where two kinds may be the cheapest, as one has only bounds."""
        if deadline.remaining() <= 0:
            raise TimeoutError
        options = all_policies(_moved(chain, name, at), budget, to_beat=True)
        best = cheapest(options)
        if any(option is not best for option in doubts(options, best)):
            return None
        return best.policy.kind if best else "infeasible"

    def edge(probes: list[Fraction]) -> tuple[Fraction, str | None]:
        inside = value
        for outside in probes:
            if (other := choice(outside)) != kind:
                while inside and min(inside, outside) < (middle := _between(inside, outside)) < max(inside, outside):
                    found = choice(middle)
                    inside, outside, other = (middle, outside, other) if found == kind else (inside, middle, found)
                return inside, other
            inside = outside
        return inside, None

    highest = None if name.endswith("cost") else min(_HIGHEST_RATE, (1 - chain.segment_false_reject) * Fraction(9, 10))
    rising = [value * factor for factor in _FACTORS] if value else [*_FROM_ZERO, Fraction(1), Fraction(10)]
    upwards = sorted({min(probe, highest or probe) for probe in rising})
    low, below = edge([value / factor for factor in _FACTORS] if value else [])
    high, above = edge([probe for probe in upwards if probe > value])
    return Drift(name, value, low, high, below, above)


def _between(one: Fraction, other: Fraction) -> Fraction:
    """The geometric mean, to two digits."""
    square = one * other
    return Fraction((Decimal(square.numerator) / square.denominator).sqrt(Context(prec=2)))
