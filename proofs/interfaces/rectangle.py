"""The twisted rectangle on tables: its laws, its distance, and its violation rate."""

import random
from collections import Counter
from fractions import Fraction
from functools import cache
from itertools import accumulate, product
from typing import NamedTuple

import sympy

import verify
from verify.claims import Check, claim

from ..balls import ball
from . import source
from .tools.hiding import fails_nearby, least_distance
from .tools.tables import LAWS, UNIT, Word, distance, failing, geometric, mass, nearest, written
from .tools.twisted import Rectangle, boundary, forces

PLAIN = Rectangle.plain(1)


def _variants(check: Check) -> tuple[str, list[Rectangle]]:
    rng = random.Random(check.seed)
    hidden = [Rectangle.hidden(rng, 1, passive) for passive in (0, 1, *[0, 1, 2, 3] * check.thorough)]
    return f"one group with J = 1: plain, and under {len(hidden)} seeded masks with and without passive variables", [
        PLAIN,
        *hidden,
    ]


@claim("interfaces/lemma-23-on-tables", source=source("Lemma 23"), twins={"weights 2J and 2J + 1": {"below": 0}})
def laws_of_the_rectangle(check: Check, below: int = 1) -> None:
    """The tables of the twisted rectangle, one of which is the gallery's, fail the laws where Lemma 23 says."""
    for shape in check.instances(*_variants(check)):
        table = shape.table()
        expected = {
            x for x in range(len(table.states)) if {shape.weight(x, 0), shape.weight(x, 1)} <= {2 - below, 3 - below}
        }
        check.that("the other laws hold", not failing(table, LAWS[:-1]))
        check.that("the set N", failing(table) == expected)
        if shape == PLAIN:
            gallery = verify.read_interface("twisted-rectangle")
            check.that("it is the gallery's", (table.setters, table.start) == (gallery.setters, gallery.start))


def _is_forcing(shape: Rectangle, x: int, word: Word) -> bool:
    states = list(accumulate(word, shape.write, initial=x))
    return forces(states, word) and states[-1] == x ^ 1 << shape.m


@claim(
    "interfaces/lemma-26",
    source=source("Lemma 26"),
    twins={"8J/(J + 2)": {"offset": 2}, "noise of J + 1 edits": {"spare": -1}},
)
def one_group(check: Check, offset: int = 1, spare: int = 1) -> None:
    """For every record, the masses on which the setters of a group disagree sum to at least (1 − q₀^J)(J + 1)/(8J)."""
    with check.proved("the factor, as the weight of the runs in which the group has fewer than J edits"):
        q, j = sympy.Symbol("q", positive=True), sympy.Symbol("j", nonnegative=True, integer=True)
        check.identity("each further term", (1 - q ** (j + 1)) - (1 - q**j), (1 - q) * q**j)
    for name in check.instances("the sum itself, for the nearest record at J = 1 and mean 0", ["twisted-rectangle"]):
        table = verify.read_interface(name)
        changed = [
            change.mass for change in nearest(table, table.start, True).disagreements if change.write is not None
        ]
        check.at_least("the disagreeing mass", sum(changed), Fraction(1 + offset, 8))
    for shape in check.instances(*_variants(check)):
        loops, occupation = list(shape.loops()), Counter[tuple[int, int]]()
        for x, word in loops:
            check.that("the loop forces a disagreement", _is_forcing(shape, x, word))
            occupation.update(zip(accumulate(word, shape.write, initial=x), word, strict=False))
        rest = 1 << shape.m - 8  # the loops leave the passive variables as they are
        most = max(Fraction(count, len(loops) * rest) / shape.start_mass(x) for (x, _), count in occupation.items())
        check.at_most("the occupation over ν", most, Fraction(8, 1 + offset))
    for J in check.instances("200 seeded noisy loops for each J from 2 to 5", range(2, 6)):
        shape = Rectangle.hidden(check.random, J)
        for _ in range(200):
            x, word = shape.loop(*(check.random.sample(shape.block(k), 3 * J) for k in (0, 1)))
            # Noise that raises one block is the most likely to spoil the loop.
            noise = [2 * i + 1 - (shape.mask >> i & 1) for i in check.random.sample(shape.block(1), J - spare)]
            noise = check.random.choice([noise, check.random.choices(range(2 * shape.m), k=J - spare)])
            kept = tuple(write for write in word if write not in noise and write ^ 1 not in noise)
            *_, moved = accumulate(noise, written, initial=x)
            check.that("the noisy loop forces a disagreement", _is_forcing(shape, moved, kept))


@claim(
    "interfaces/lemma-27",
    source=source("Lemma 27"),
    twins={"255": {"many": 255}, "127": {"one": 127}, "four times the bound": {"scale": 4}},
)
def distance_of_the_rectangle(check: Check, many: int = 256, one: int = 128, scale: int = 1) -> None:
    """With N groups, D∞ ≥ N(J + 1)(1 − q₀^J)/(16mJ). That is at least (1 − q₀^J)/(256J) if the groups fill the
    variables, and with one fixed group D∞ ≥ (J + 1)(1 − q₀^J)/(128J²) ≥ (1 − q₀^J)/(128J)."""
    with check.proved("the divisors from Lemma 26"):
        group, sizes = "(J + 1)/(8*J)", {"J": "[1, inf)", "m": "[8, inf)", "N": "[1, inf)"}
        check.formula(f"N*{group}/(2*m) == N*(J + 1)/(16*m*J)", where=None, **sizes)
        check.formula(f"N*{group}/(2*m) >= 1/({many}*J)", where="N > m/(8*J) - 1", **sizes)
        check.formula(f"{group}/(2*8*J) >= (J + 1)/({one}*J**2) >= 1/({one}*J)", J="[1, inf)")
    for name in check.instances("the exact distance for J = 1 at mean 0", ["twisted-rectangle"]):
        table = verify.read_interface(name)
        check.record("D∞ for J = 1", truth := distance(table, table.start, True))
        check.at_least("D∞", truth, scale * Fraction(2, one), within=UNIT)


@cache
def _violation_rate(J: int, mean: Fraction) -> Fraction:
    """With m = 8J. The two block weights are a chain of their own, in which a weight goes up, goes down or stays."""
    side = 4 * J + 1
    pairs = list(product(range(side), repeat=2))
    moves = [
        [side * (s + (a - (i < s)) * (k == 0)) + t + (a - (i < t)) * (k == 1) for s, t in pairs]
        for k, i, a in product((0, 1), range(4 * J), (0, 1))
    ]
    measure = geometric(moves, [Fraction(pair in boundary(J), 8 * J) for pair in pairs], mean)
    return mass(measure, (side * s + t for s, t in pairs if fails_nearby(J, (s, t), 0)))


class _Runs(NamedTuple):
    J: int
    alpha: Fraction


@claim(
    "interfaces/proposition-22",
    source=source("Proposition 22"),
    twins={"a thousand times c_α": {"scale": 1000}},
)
def coefficient_at_linear_mean(check: Check, scale: int = 1) -> None:
    """For m ≥ 32 and ℓ = αm, some interface has D∞ ≥ c_α m^(1/(2α)) γ > 0."""
    with check.proved("the elementary inequalities of the proof"):
        check.formula("J*log(1 + 1/(8*a*J)) >= J/(1 + 8*a*J) >= 1/(8*a + 1)", J="[4, inf)", a="(0, inf)")
        check.formula("max(x - 1, 0)**2 >= x**2/2 - 1", "log(x) <= x - 1", x="(0, inf)")
        check.formula("2*sqrt(2*pi/12) <= 2", "sqrt(pi/3) <= 2", "exp(1/16) < 3/2")
    cases = [
        _Runs(J, ratio) for J in (4, *[5, 6] * check.thorough) for ratio in (Fraction(1, 4), Fraction(1), Fraction(4))
    ]
    scope = f"the exact γ against Lemma 27's distance, for m = 8J up to {8 * cases[-1].J} and α = 1/4, 1, 4"
    for J, ratio in check.instances(scope, cases):
        gamma, power, mean = _violation_rate(J, 8 * J * ratio), ball(1 / (2 * ratio)), 8 * J * ratio
        upper = 24 * 8**power * (1 + power).gamma() + (32 * (1 + power) / ball(1).exp()) ** (1 + power)
        lower = 1 - ball(-1 / (8 * ratio + 1)).exp()
        check.that("γ > 0", gamma > 0)
        proven = least_distance(J, mean)
        check.at_least(
            "Lemma 27's distance",
            proven,
            scale * lower / (128 * upper * 16**power) * (8 * J) ** power * ball(gamma),
            within=UNIT,
        )
