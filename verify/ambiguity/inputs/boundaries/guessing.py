"""Inputs on which a length, a sum, a difference or a product equals a constant in the sources.

This needs nothing of a build but the numbers that it mentions. If one mentions 500, and the fields are `a` and `b`, we
try inputs with a + b, a - b, b - a and a * b at 500.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import chain, combinations, permutations

from verify.ambiguity.inputs.boundaries.ground import Find, Ground
from verify.ambiguity.inputs.boundaries.quantities import CLOSED, Quantity, closing, left_over, moved
from verify.ambiguity.inputs.pool import Entry

_COMBINED = 8  # quantities of one input, in guesses


def guessed(ground: Ground, starts: Sequence[Entry], constants: Sequence[float], effort: int) -> Iterator[Find]:
    """Inputs on which a plain form of the quantities is a constant. The plainest forms come first."""
    numbers = sorted(constants[:100], key=lambda number: abs(number) < 10)
    factors = [number for number in sorted(numbers, key=abs) if 1 < number <= 1000][:8]
    richest = sorted(starts, key=lambda each: -min(_COMBINED, len(ground.quantities(each.value))))[:4]
    # Each form is tried on one of the richest inputs in turn, as some hide a boundary behind another condition.
    for level in range(4):
        forms = [list(_forms(ground.quantities(each.value), level, factors)) for each in richest]
        for turn, constant in enumerate(numbers * (2 if level < 2 else 1)):
            which = (turn + turn // len(numbers)) % len(richest) if richest else 0
            for slopes in ground.clock.watch(forms[which] if forms else ()):
                if (effort := effort - 1) < 0:
                    return
                start = richest[which]
                for moves in _solutions(ground, slopes, constant, products=level == 1):
                    yield from ground.find(moved(start.value, moves), start.origin, slopes)


def _solutions(
    ground: Ground, slopes: dict[Quantity, float], total: float, products: bool
) -> Iterator[dict[Quantity, float]]:
    gap = sum(slope * each.now for each, slope in slopes.items()) - total
    if left_over(gap, slopes, moves := closing(gap, slopes, ground.rng)) < CLOSED:
        yield moves
    if products and [*slopes.values()] == [1, 1] and type(total) is int and total > 0:
        divisors = [d for d in range(min(math.isqrt(total), 1000), 0, -1) if total % d == 0]
        for pair in chain(*(((d, total // d), (total // d, d)) for d in divisors)):
            if all(each.low <= amount <= each.high for each, amount in zip(slopes, pair, strict=True)):
                yield {each: amount - each.now for each, amount in zip(slopes, pair, strict=True)}
                return


def _forms(quantities: Sequence[Quantity], level: int, factors: Sequence[float]) -> Iterator[dict[Quantity, float]]:
    """By level: a length or a list's total; two quantities; three, or all; two with a factor."""
    fields = [each for each in quantities if not any(type(step) is int and step > 2 for step in each.place)][:_COMBINED]
    if level == 0:
        yield from ({each: 1.0} for each in fields if each.is_length)
        columns: dict[object, dict[Quantity, float]] = {}
        for each in quantities:
            if any(type(step) is int for step in each.place):
                columns.setdefault(tuple(step for step in each.place if type(step) is str), {})[each] = 1
        yield from (column for column in columns.values() if len(column) > 1)
    elif level == 1:
        yield from (
            {a: float(i), b: float(j)} for a, b in combinations(fields, 2) for i, j in ((1, 1), (1, -1), (-1, 1))
        )
    elif level == 2:
        signs = (1, 1, 1), (1, 1, -1), (1, -1, 1), (-1, 1, 1), (1, -1, -1), (-1, 1, -1), (-1, -1, 1)
        yield from (
            dict(zip(three, map(float, each), strict=True)) for each in signs for three in combinations(fields, 3)
        )
        yield from [dict.fromkeys(fields, 1.0)] * (len(fields) > 3)
    else:
        yield from ({a: 1, b: factor} for factor in factors for a, b in permutations(fields, 2))
