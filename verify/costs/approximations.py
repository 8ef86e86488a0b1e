"""The closed forms and rules of thumb that a report prints beside its exact answer, each only where it applies.

They are from "Harnessing LLMs as Agents: What Does It Cost?" (arXiv 2610.02488, sections 7 and D). No answer rests on
them. Outside its hypotheses each is left out, and a note says why.

>>> round(real_interval(Chain.of(1000, "1%", segment_check_cost=3)), 2)
15.84
>>> real_interval(Chain.of(1000, "1%", segment_check_cost=300, segment_false_accept="1/2")) is None
True
"""

from bisect import bisect_left
from fractions import Fraction

from verify.costs import laws
from verify.costs.chain import Chain
from verify.costs.numerics.quantities import Operand, Quantity, first, quantity
from verify.costs.policies import kept_step

_DIGITS = 60  # binary ones, of a root


def outside_the_rules(chain: Chain) -> str | None:
    """Why the square-root rule, Young-Daly's formula and the derivation do not apply, or None if they do."""
    needs = {
        "one error rate for all steps": chain.is_even,
        "an error rate above 0": chain.can_err,
        "a check that costs something": chain.segment_check_cost,
        "a perfect check": not (chain.segment_false_accept or chain.segment_false_reject or chain.missed),
        "free restarts and transfers": not (chain.restart_cost or chain.transfer_price),
    }
    return " and ".join(need for need, is_met in needs.items() if not is_met) or None


def outside_the_growth_law(chain: Chain, budget: Fraction | None) -> str | None:
    """Why the calls of `retry` need not grow like n (n/δ)^α, or None if they do."""
    needs = {
        "one error rate for all steps": chain.is_even,
        "a check that accepts some errors, but fewer than right results": 0
        < chain.false_accept
        < 1 - chain.false_reject,
        "no error that every check misses": not chain.missed,
        "checks that are chosen for a budget δ with 0 < δ < n ε": budget and budget < chain.steps * max(chain.error),
    }
    return ", and ".join(need for need, is_met in needs.items() if not is_met) or None


def real_interval(chain: Chain) -> float | None:
    """Where T(k) is least over the real numbers. None if it has no least value, or if the steps differ.

    With false accepts, T falls, may rise, and then falls again towards n / f_a: in the end a segment is always wrong,
    and passes after 1 / f_a attempts. So its local minimum counts only if it is below that.
    """
    if not chain.is_even or not chain.can_err:
        return None
    step = kept_step(chain, 0)
    rate, length = laws.RATE(eps=step["v"]), Fraction(0)
    if not (chain.segment_check_cost or chain.transfer_price or (chain.restart_cost and chain.segment_false_reject)):
        # Checks are free, so T starts from a finite value at k = 0.
        restarts = rate * chain.restart_cost * (1 - chain.segment_false_accept) if chain.restart_cost else quantity(0)
        per_step: Quantity = (restarts + 1) / (1 - chain.segment_false_reject)
    elif {"f_a", "r", "lam"} <= set(chain.absent):
        return float(laws.BEST_INTERVAL(c=step["c_s"], beta=rate))
    elif length := _local_minimum(step):
        per_step = laws.EVEN_COST(step, k=length) / length
    else:
        return None
    return float(quantity(length)) if per_step * chain.segment_false_accept < 1 else None


def _local_minimum(step: dict[str, Operand]) -> Fraction:
    """The first zero of T's derivative, or 0 if it has none. It can have one only while a segment's cost is convex."""

    def is_past(k: Fraction) -> bool:
        return laws.slope()(step, k=k) >= 0 or laws.curvature()(step, k=k) <= 0

    two = Fraction(2)
    if laws.curvature()(step, k=0) <= 0:
        return Fraction(0)
    if is_past(two**0):
        exponent = -(first(lambda j: not is_past(two**-j), 1) or 0)
    else:
        exponent = (first(lambda j: is_past(two**j), 1) or 0) - 1
    unit = two ** (exponent - _DIGITS)
    below, above = 1 << _DIGITS, 2 << _DIGITS
    found = unit * (below + bisect_left(range(below, above), True, key=lambda j: is_past(j * unit)))
    return found if laws.slope()(step, k=found) >= 0 else Fraction(0)
