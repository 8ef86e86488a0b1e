"""Testers run on the twisted rectangle, at sizes past any table: what they see of the twist, and what they miss.

No finite run shows an asymptotic statement. These parts run the interface that its proof speaks of, at one size.
"""

import random
from collections import Counter
from fractions import Fraction
from functools import cache, reduce
from typing import Any, NamedTuple

from verify.claims import Check

from ...balls import ball, floor
from .tables import UNIT
from .twisted import Rectangle, boundary

_EDITS = 16  # runs up to this length are summed exactly
_LARGE = 1024  # at this J, a walk stays more than five standard deviations from the frozen threshold


@cache
def sample_weights(J: int, mean: Fraction) -> tuple[dict[tuple[int, int], Fraction], Fraction]:
    """With m = 8J: the chance that a short run ends at each pair of block weights, and the chance of a longer run."""
    q, ways, total = mean / (1 + mean), Counter(boundary(J)), Counter[tuple[int, int]]()
    up, down = (q / (16 * J)).as_integer_ratio()
    for edits in range(_EDITS + 1):
        after, factor = Counter[tuple[int, int]](), up**edits * down ** (_EDITS - edits)
        for (s, t), count in ways.items():
            total[s, t] += count * factor
            moves = {(s + 1, t): 4 * J - s, (s - 1, t): s, (s, t + 1): 4 * J - t, (s, t - 1): t, (s, t): 8 * J}
            for weights, setters in moves.items():
                after[weights] += count * setters
        ways = +after
    unit = (1 - q) / (8 * J * down**_EDITS)
    return {weights: count * unit for weights, count in total.items()}, q ** (_EDITS + 1)


def least_distance(J: int, mean: Fraction) -> Fraction:
    """By Lemma 27, with m = 8J."""
    return Fraction(J + 1, 128 * J * J) * (1 - (mean / (1 + mean)) ** J)


def _loop_is_twisted(shape: Rectangle) -> bool:
    x, word = shape.loop(*(shape.block(k)[: 3 * shape.J] for k in (0, 1)))
    return reduce(shape.write, word, x) == x ^ 1 << shape.m


@cache
def shows(J: int, weights: tuple[int, int], depth: int) -> bool:
    """Whether the calls within a depth of a state with these block weights tell the interface from a record."""
    shape = Rectangle.plain(J)
    return not shape.looks_like_a_record(shape.state_at(*weights), depth)


def _bad_sample(J: int, mean: Fraction, depth: int, edits: int) -> Any:
    """The p̂ of Lemma 29."""
    margin = J * (1 - Fraction(1, 8 * J)) ** edits
    return ball((mean / (1 + mean)) ** (edits + 1)) + ball(-((margin - depth) ** 2) / (2 * edits)).exp()


def from_a_ball(check: Check) -> None:
    """The interface is at distance 1/(32m), but the ball round a sample seldom differs from a record's."""
    J, depth = 4, 2
    scope = "all calls of depth 2 from each sample of the twisted rectangle with m = 32, at means 1/8, 1/2 and 1"
    for mean in check.instances(scope, [Fraction(1, 8), Fraction(1, 2), Fraction(1)]):
        check.that("the interface is no record", _loop_is_twisted(Rectangle.plain(J)))
        check.at_least("Lemma 27's distance at m = 32", least_distance(J, mean), Fraction(1, 256 * J), within=UNIT)
        masses, longer = sample_weights(J, mean)
        shown = sum(mass for weights, mass in masses.items() if shows(J, weights, depth))
        check.at_most("the chance to see the twist", shown + longer, _bad_sample(J, mean, depth, 1), within=UNIT)


class _Walk(NamedTuple):
    seed: int
    flips: int
    edits: int


@cache
def _walked(walk: _Walk) -> tuple[bool, bool]:
    """Whether random flips, undone in the same order, lead back to the sample; and whether the loop is twisted."""
    rng = random.Random(walk.seed)
    shape = Rectangle.hidden(rng, _LARGE)
    start = shape.state_at(*rng.choice(boundary(_LARGE)))
    sample = reduce(shape.write, rng.choices(range(2 * shape.m), k=walk.edits), start)
    out = [2 * i + 1 - (sample >> i & 1) for i in rng.sample(range(shape.m), walk.flips)]
    return reduce(shape.write, [*out, *(write ^ 1 for write in out)], sample) == sample, _loop_is_twisted(shape)


def from_a_walk(check: Check, share: Fraction, runs: bool = True) -> None:
    """A tester that flips less than half of the variables, and does not know the mask, comes back as in a record."""
    m = 8 * _LARGE
    edits, count = floor(m / ball(m).log()) * runs, 20 if check.thorough else 2
    scope = f"{count} seeded walks that flip {share} of the variables and back, in a masked group of {m:,}"
    walks = [_Walk(check.seed * count + number, int(share * m), edits) for number in range(count)]
    for walk in check.instances(scope + ", after m/log m edits" * runs, walks):
        returns, is_twisted = _walked(walk)
        check.that("the walk sees a record", returns)
        check.that("a loop of depth m/2 that knows the mask sees none", is_twisted)


@cache
def fails_nearby(J: int, weights: tuple[int, int], writes: int) -> bool:
    """Whether a walk of so many writes towards the two thresholds reaches a state at which two flips do not commute."""
    shape, word, flips = Rectangle.plain(J), [], []
    for k, weight in enumerate(weights):
        block, is_low = shape.block(k), weight < 2 * J
        *towards, across = block[weight : 2 * J] if is_low else block[2 * J - 1 : weight]
        word += [2 * i + is_low for i in towards]
        flips.append(2 * across + is_low)
    x = reduce(shape.write, word[:writes], shape.state_at(*weights))
    return reduce(shape.write, flips, x) != reduce(shape.write, flips[::-1], x)
