"""The tables that statements are tried on."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cache
from itertools import combinations_with_replacement, product
from typing import NamedTuple

import verify
from verify import Interface
from verify.claims import Check

from .tables import Measure, failing, samples, within, written

GALLERY = ("proposition-43", "split-corner", "loggers", "twist", "padded", "theorem-1b", "proposition-18:cubes=4,bad=1")


class Case(NamedTuple):
    name: str
    table: Interface

    def __str__(self) -> str:
        return self.name


class Sampled(NamedTuple):
    name: str
    table: Interface
    mean: Fraction
    measure: Measure

    def __str__(self) -> str:
        return f"{self.name}, mean {self.mean}"


def table_of(reads: Sequence[int], setters: Sequence[Sequence[int]], starts: Sequence[int] = ()) -> Interface:
    n, chosen = len(reads), starts or range(len(reads))
    names = tuple(str(i + 1) for i in range(len(setters) // 2)), tuple(f"s{x}" for x in range(n))
    start = tuple(Fraction(x in chosen, len(chosen)) for x in range(n))
    return Interface(*names, tuple(reads), tuple(map(tuple, setters)), start)


def all_tables(most: int) -> Iterator[Case]:
    """All with one variable, by size. Sorting the states by label loses none but renamings."""
    for n in range(1, most + 1):
        maps = list(product(range(n), repeat=n))
        for reads, zero, one in product(combinations_with_replacement((0, 1), n), maps, maps):
            yield Case(f"reads {reads}, writes {zero} and {one}", table_of(reads, (zero, one)))


def small(check: Check) -> tuple[str, Iterator[Case]]:
    most = 4 if check.thorough else 3
    return f"all interfaces with m = 1 and at most {most} states", all_tables(most)


def stars(count: int) -> Interface:
    """Squares that each lack the corner 11, sampled at 00. Each fits into a cube, but there are too few cubes."""
    reads = [label for _ in range(count) for label in range(3)]
    after = [[x - u + (written(u, w) if written(u, w) < 3 else u) for x, u in enumerate(reads)] for w in range(4)]
    return table_of(reads, after, range(0, 3 * count, 3))


def near_record(rng: random.Random, m: int, cubes: int) -> Interface:
    """A record with up to three entries changed, and perhaps a state doubled. It starts from one state, two, or all."""
    n = cubes << m
    reads = [x % (1 << m) for x in range(n)]
    setters = [[written(x, write) for x in range(n)] for write in range(2 * m)]
    if n < 16 and rng.random() < 0.3:
        x, n = rng.randrange(n), n + 1
        reads.append(reads[x])
        setters = [[*setter, n - 1 if setter[x] == x else setter[x]] for setter in setters]
    for _ in range(rng.randint(1, 3)):
        if rng.random() < 0.2:
            reads[rng.randrange(n)] ^= 1 << rng.randrange(m)
        else:
            setters[rng.randrange(2 * m)][rng.randrange(n)] = rng.randrange(n)
    return table_of(reads, setters, rng.sample(range(n), rng.choice((1, 2, n))))


def stuck_corner(m: int) -> Interface:
    """A cube, sampled at the label 0, whose opposite corner no setter leaves."""
    corner = (1 << m) - 1
    setters = [[x if x == corner else written(x, write) for x in range(corner + 1)] for write in range(2 * m)]
    return table_of(range(corner + 1), setters, [0])


@cache
def _corpus(seed: int, thorough: bool) -> list[Case]:
    rng, shapes = random.Random(seed), [(1, 2), (1, 6), (2, 1), (2, 2), (2, 2), (2, 4), (3, 1), (3, 2)]
    cases = [Case(name, verify.read_interface(name)) for name in GALLERY] + [Case("four stars", stars(4))]
    for number, (m, cubes) in enumerate(shapes * (30 if thorough else 3)):
        cases.append(Case(f"near-record {number} with m = {m}", near_record(rng, m, cubes)))
    return sorted(cases, key=lambda case: (len(case.table.states), len(case.table.variables)))


def corpus(check: Check, least_m: int = 1) -> tuple[str, list[Case]]:
    cases = [case for case in _corpus(check.seed, check.thorough) if len(case.table.variables) >= least_m]
    return f"{len(cases)} examples and seeded near-records with m = {least_m} to 3 and at most 16 states", cases


def sampled(check: Check, *means: Fraction | int, least_m: int = 1) -> tuple[str, Iterator[Sampled]]:
    scope, cases = corpus(check, least_m)
    return f"{scope}, at {_listed(means)}", _at_means(cases, means)


def from_one_state(check: Check, *means: Fraction | int) -> tuple[str, Iterator[Sampled]]:
    """The laws hold at the start, so γ shrinks with the mean, until even a large multiple of it is below 1."""
    scope, cases = corpus(check, 2)
    cases += [Case(f"a stuck corner with m = {m}", stuck_corner(m)) for m in (3, 4)]
    started = [
        Case(f"{name}, from {table.states[x]}", replace(table, start=_at(table, x)))
        for name, table in cases
        for x in _nearest_to_a_failure(table)[: 4 if check.thorough else 2]
    ]
    scope += f", and two cubes with a stuck corner, from lawful states, at {_listed(means)}"
    return scope, _at_means(started, means)


def _nearest_to_a_failure(table: Interface) -> list[int]:
    """The lawful states that are one write from an unlawful one, and then those that are two or three."""
    unlawful = failing(table)
    rings = [within(table, unlawful, writes) for writes in (1, 2, 3)]
    return sorted(rings[-1] - unlawful, key=lambda x: (sum(x not in ring for ring in rings), x))


def _at(table: Interface, start: int) -> Measure:
    return tuple(Fraction(x == start) for x in range(len(table.states)))


def _at_means(cases: Sequence[Case], means: Sequence[Fraction | int]) -> Iterator[Sampled]:
    return (Sampled(name, table, Fraction(mean), samples(table, mean)) for name, table in cases for mean in means)


def _listed(means: Sequence[Fraction | int]) -> str:
    return f"mean{'s' * (len(means) > 1)} {', '.join(map(str, means))}"


def faint(check: Check, *means: int) -> tuple[str, Iterator[Sampled]]:
    """Each table beside a lawful cube that has nearly all the mass, so that even a large multiple of γ is below 1."""
    scope, cases = corpus(check, 2)

    def beside_a_cube(table: Interface) -> Interface:
        n, labels, share = len(table.states), range(1 << len(table.variables)), Fraction(1, 10**15)
        setters = [[*setter, *(n + written(u, write) for u in labels)] for write, setter in enumerate(table.setters)]
        start = (*(share * p for p in table.start), *[(1 - share) / len(labels)] * len(labels))
        return replace(table_of([*table.reads, *labels], setters), start=start)

    found = _at_means([Case(name, beside_a_cube(table)) for name, table in cases], means)
    return f"{scope}, each with mass 10^−15 beside a cube, at {_listed(means)}", found
