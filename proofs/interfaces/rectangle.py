"""The twisted rectangle: its laws, its distance, and why a local tester takes it for a record."""

import random
from collections import Counter
from fractions import Fraction
from itertools import accumulate, permutations, product
from typing import Any, NamedTuple

import sympy
import z3

import verify
from verify.claims import Check, claim

from ..balls import ball
from . import source
from .tools.tables import LAWS, Word, distance, edited, failing, geometric, mass, nearest, path, written
from .tools.twisted import Rectangle, boundary, forces

PLAIN = Rectangle.plain(1)


def _variants(check: Check) -> tuple[str, list[Rectangle]]:
    rng = random.Random(check.seed)
    hidden = [Rectangle.hidden(rng, 1, passive) for passive in (0, 1, *[0, 1, 2, 3] * check.thorough)]
    return f"one group with J = 1: plain, and under {len(hidden)} seeded masks with and without passive variables", [
        PLAIN,
        *hidden,
    ]


def _commutes(s: Any, t: Any, J: Any, ds: int, dt: int) -> Any:
    crosses = z3.Xor(s >= 2 * J, s + ds >= 2 * J)
    return z3.And(crosses, t >= 2 * J) == z3.And(crosses, t + dt >= 2 * J)


@claim("interfaces/lemma-23", source=source("Lemma 23"), twins={"weights 2J and 2J + 1": {"below": 0}})
def laws_of_the_rectangle(check: Check, below: int = 1) -> None:
    """Only commutation fails in the twisted rectangle, and exactly where both block weights are 2J − 1 or 2J."""
    with check.proved("commutation between the blocks, for all J and all weights"):
        s, t, J = z3.Ints("s t J")
        commutes = z3.And([_commutes(s, t, J, ds, dt) for ds, dt in product((-1, 1), repeat=2)])
        critical = z3.And([z3.And(w >= 2 * J - below, w <= 2 * J - below + 1) for w in (s, t)])
        check.valid("where it fails", commutes != critical, [J >= 1, s >= 0, s <= 4 * J, t >= 0, t <= 4 * J])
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


@claim("interfaces/lemma-24", source=source("Lemma 24"), twins={"a hidden bit that starts at 0": {"fair": False}})
def common_sample_distribution(check: Check, fair: bool = True) -> None:
    """The record and the twisted interface have the same sample distribution, with a fair hidden bit. The edits of
    one group are geometric with mean 8Jℓ/m."""
    with check.proved("the generating function of the edits of a group"):
        mean, share, y = sympy.symbols("l p y", positive=True)
        q, own = mean / (1 + mean), share * mean / (1 + share * mean)
        check.identity("it is geometric", (1 - q) / (1 - q * (1 - share + share * y)), (1 - own) / (1 - own * y))
    scope, shapes = _variants(check)
    for shape in check.instances(f"{scope}, after each of up to 3 edits", shapes):
        twisted, record, half = shape.table(), shape.table(twisted=False), 1 << shape.m
        one = other = twisted.start if fair else tuple(2 * p * (x < half) for x, p in enumerate(twisted.start))
        for _ in range(3):
            one, other = edited(twisted, one), edited(record, other)
            check.that("the two measures agree", one == other)
            check.that("the hidden bit is fair", one[:half] == one[half:])


class _Walk(NamedTuple):
    label: int
    word: Word


@claim("interfaces/lemma-25", source=source("Lemma 25"), twins={"a first write may be idle": {"first_changes": False}})
def forcing_walk(check: Check, first_changes: bool = True) -> None:
    """Let a walk write each of its variables twice, with opposite values, and let each first write change the state.
    If it does not return to its start, every record disagrees with one of its calls."""
    most = 4 if check.thorough else 3
    walks = (_Walk(u, word) for k in range(1, most + 1) for word in permutations(range(2 * k)) for u in range(1 << k))
    for label, word in check.exhaustive(f"all such walks on up to {most} variables, in any record: they return", walks):
        states = list(accumulate(word, written, initial=label))
        if forces(states, word, first_changes):
            check.equal("the end of the walk", states[-1], label)
    for name in check.instances("the walks of four writes in the twist for m = 2 and 3", ["twist", "twist:m=3"]):
        table = verify.read_interface(name)
        record = nearest(table, table.start, True).model
        for x, word in product(range(len(table.states)), permutations(range(4))):
            if forces(states := path(table, x, word), word, first_changes) and states[-1] != x:
                check.that("the nearest record leaves the walk", path(record, x, word) != states)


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
        check.at_least("D∞", truth, scale * Fraction(2, one))


class _Region(NamedTuple):
    shape: Rectangle
    block: int
    weights: tuple[int, int]


@claim("interfaces/lemma-28", source=source("Lemma 28"), twins={"both thresholds are crossed": {"frozen": False}})
def renaming(check: Check, frozen: bool = True) -> None:
    """While one threshold function of each group is constant on the states held from a sample, the transcripts on the
    record and on the twisted interface coincide."""
    scope, shapes = _variants(check)
    regions = [_Region(shape, block, weights) for shape in shapes for block in (0, 1) for weights in boundary(1)[::2]]
    for shape, block, weights in check.instances(f"{scope}, making all calls that keep one threshold", regions):
        agree = shape.looks_like_a_record(shape.state_at(*weights), frozen=block if frozen else None)
        check.that("the transcripts coincide", agree)


def _violation_rate(J: int, mean: Fraction) -> Fraction:
    """With m = 8J. The two block weights are a chain of their own, in which a weight goes up, goes down or stays."""
    side = 4 * J + 1
    pairs = list(product(range(side), repeat=2))
    moves = [
        [side * (s + (a - (i < s)) * (k == 0)) + t + (a - (i < t)) * (k == 1) for s, t in pairs]
        for k, i, a in product((0, 1), range(4 * J), (0, 1))
    ]
    measure = geometric(moves, [Fraction(pair in boundary(J), 8 * J) for pair in pairs], mean)
    return mass(measure, (side * s + t for s, t in product((2 * J - 1, 2 * J), repeat=2)))


class _Runs(NamedTuple):
    J: int
    alpha: Fraction


@claim(
    "interfaces/proposition-22",
    source=source("Proposition 22"),
    twins={"γ a thousand times smaller": {"divisor": 1000}},
)
def coefficient_at_linear_mean(check: Check, divisor: int = 1) -> None:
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
        check.at_most("γ", gamma, upper * ball(J) ** (-1 - power) / divisor)
        proven = Fraction(J + 1, 128 * J * J) * (1 - (mean / (1 + mean)) ** J)
        check.at_least(
            "Lemma 27's distance", proven, lower / (128 * upper * 16**power) * (8 * J) ** power * ball(gamma)
        )
