"""Laws, words and measures on a table. A write is a column of `Interface.setters`: 2i + a writes a to variable i."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cache
from itertools import product
from math import comb
from typing import Any, TypeAlias

from flint import fmpq, fmpq_mat

import verify
from verify import Interface
from verify.claims import Check

from ...balls import ball

Word: TypeAlias = tuple[int, ...]
Measure: TypeAlias = tuple[Fraction, ...]

LAWS = ("success", "write-back", "overwrite", "preservation", "commutation")
ZERO = Fraction(0)
UNIT = (0, 1)  # the range of a chance or a distance


def written(label: int, write: int) -> int:
    return label & ~(1 << write // 2) | write % 2 << write // 2


def undo(label: int, write: int) -> int:
    """The write of the value that the same variable has in this label."""
    return write & ~1 | label >> write // 2 & 1


def path(table: Interface, x: int, word: Iterable[int]) -> list[int]:
    states = [x]
    for write in word:
        states.append(table.setters[write][states[-1]])
    return states


def words(m: int, longest: int, covering: bool = False) -> Iterator[Word]:
    for length in range(longest + 1):
        for word in product(range(2 * m), repeat=length):
            if not covering or len({write // 2 for write in word}) == m:
                yield word


def law_instances(m: int) -> Iterator[tuple[str, int, int]]:
    """Each law with a first write, and a second write or a variable to read."""
    yield from (("write-back", 2 * i, 0) for i in range(m))
    for first in range(2 * m):
        yield from (("success" if j == first // 2 else "preservation", first, j) for j in range(m))
        for second in range(first & ~1, 2 * m):
            yield "overwrite" if second // 2 == first // 2 else "commutation", first, second


def obeys(table: Interface, x: int, law: str, first: int, second: int) -> bool:
    setters, reads, y = table.setters, table.reads, table.setters[first][x]
    if law == "write-back":
        return setters[undo(reads[x], first)][x] == x
    if law in ("success", "preservation"):
        return not (reads[y] ^ written(reads[x], first)) >> second & 1
    z = setters[second][x]
    return setters[second][y] == (z if law == "overwrite" else setters[first][z])


def failing(table: Interface, laws: Sequence[str] = LAWS) -> frozenset[int]:
    """The set N of the paper; without commutation, its U."""
    return _failing(table, tuple(laws))


@cache
def _failing(table: Interface, laws: tuple[str, ...]) -> frozenset[int]:
    instances = [instance for instance in law_instances(len(table.variables)) if instance[0] in laws]
    return frozenset(x for x in range(len(table.states)) if not all(obeys(table, x, *one) for one in instances))


def within(table: Interface, states: Iterable[int], writes: int) -> set[int]:
    """The states from which so many writes can lead into a set."""
    near = set(states)
    for _ in range(writes):
        near |= {x for setter in table.setters for x, y in enumerate(setter) if y in near}
    return near


def passes(table: Interface, x: int, write: int) -> bool:
    """Equation (3): the label changes as written, and the old value leads back."""
    y, label = table.setters[write][x], table.reads[x]
    return table.reads[y] == written(label, write) and table.setters[undo(label, write)][y] == x


def locally_exact(table: Interface, x: int, depth: int) -> bool:
    reached = {(x, table.reads[x])}
    for _ in range(depth):
        reached |= {
            (setter[y], written(label, write)) for y, label in reached for write, setter in enumerate(table.setters)
        }
    return all(table.reads[y] == label for y, label in reached) and len({label for _, label in reached}) == len(reached)


def mass(measure: Sequence[Fraction], states: Iterable[int]) -> Fraction:
    return sum((measure[x] for x in states), ZERO)


def edited(table: Interface, measure: Sequence[Fraction], times: int = 1) -> Measure:
    """The measure after random edits."""
    for _ in range(times):
        after = [ZERO] * len(measure)
        for x, weight in enumerate(measure):
            if weight:
                share = weight / len(table.setters)
                for setter in table.setters:
                    after[setter[x]] += share
        measure = after
    return tuple(measure)


def geometric(setters: Sequence[Sequence[int]], start: Sequence[Fraction], mean: Fraction) -> Measure:
    """The solution of μ = (1 - q) ν + q μP."""
    n, q = len(start), fmpq(mean.numerator, mean.numerator + mean.denominator)
    matrix = fmpq_mat(n, n)
    for x in range(n):
        matrix[x, x] += 1
        for setter in setters:
            matrix[setter[x], x] -= q / len(setters)
    solution = matrix.solve(fmpq_mat(n, 1, [(1 - q) * fmpq(*weight.as_integer_ratio()) for weight in start]))
    return tuple(Fraction(int(weight.p), int(weight.q)) for weight in solution.entries())


@cache
def samples(table: Interface, mean: Fraction | int) -> Measure:
    return geometric(table.setters, table.start, Fraction(mean))


@cache
def growth(table: Interface, measure: Measure) -> Fraction | None:
    """The least λ for which the measure is λ-subinvariant."""
    pairs = list(zip(edited(table, measure), measure, strict=True))
    return None if any(after and not before for after, before in pairs) else max(a / b for a, b in pairs if b)


def coverage(m: int, draws: int) -> Fraction:
    """The chance h_t that the draws hit all m variables."""
    return Fraction(sum((-1) ** k * comb(m, k) * (m - k) ** draws for k in range(m + 1)), m**draws)


def fills_cubes(table: Interface) -> bool:
    return not len(table.states) % (1 << len(table.variables))


def kinds(table: Interface) -> list[tuple[str, bool]]:
    """The distances that exist, each with whether it adds states."""
    return [("D∞", True), *[("D", False)] * fills_cubes(table)]


@cache
def nearest(table: Interface, measure: Measure, added: bool) -> verify.Completion:
    result = verify.complete(replace(table, start=measure), added_states=added)
    if result.status != "exact" or not verify.check(result.certificate()).complete:
        raise RuntimeError("a distance was not settled with a certificate")
    return result


def distance(table: Interface, measure: Measure, added: bool) -> Fraction:
    return nearest(table, measure, added).upper


def against_gamma(
    check: Check, table: Interface, measure: Measure, coefficient: Any, gamma: Fraction | None = None
) -> None:
    """Hold each distance against a multiple of γ."""
    rate = mass(measure, failing(table)) if gamma is None else gamma
    bound = coefficient * (rate if isinstance(coefficient, Fraction | int) else ball(rate))
    for name, added in kinds(table):
        check.at_most(name, distance(table, measure, added), bound, within=UNIT)
