"""One DAG of each isomorphism class, by orderly generation.

Orderly generation lists only the least member of each class, so nothing has to be stored or compared. A node's *level*
is the longest path to it, and a DAG is written as the bit mask of each node's predecessors. We add one level at a time,
with its masks in rising order. A level is kept only if no automorphism of the levels below makes it smaller.

With two sources and one node above them, that node may need the first source, the second or both. Swapping the sources
turns the second case into the first, so two classes are left:

>>> list(classes((2, 1), degree=2, ordered_sources=False))
[(0, 0, 1), (0, 0, 3)]

`class_count` counts the classes without listing them, by Burnside's lemma.
"""

from collections import Counter
from collections.abc import Iterator
from functools import cache
from itertools import combinations_with_replacement, count, groupby, permutations, product
from math import comb, factorial, gcd, prod

Masks = tuple[int, ...]
Shape = tuple[int, ...]  # the number of nodes on each level


def shapes(n: int) -> Iterator[Shape]:
    for first in range(1, n + 1):
        yield from ((first, *rest) for rest in shapes(n - first)) if first < n else [(n,)]


@cache
def _options(below: int, last: int, degree: int) -> list[int]:
    """The masks that hold a node of the last level."""
    return [mask for mask in range(1 << below - last, 1 << below) if mask.bit_count() <= degree]


def choices(shape: Shape, degree: int) -> list[int]:
    """The ways to choose each level, before symmetry is taken out."""
    options = (len(_options(sum(shape[:k]), shape[k - 1], degree)) for k in range(1, len(shape)))
    return [1, *(comb(ways + width - 1, width) for ways, width in zip(options, shape[1:], strict=True))]


def _moved(mask: int, order: Masks) -> int:
    image = 0
    while mask:
        image |= 1 << order[(mask & -mask).bit_length() - 1]
        mask &= mask - 1
    return image


def classes(shape: Shape, degree: int, ordered_sources: bool, part: int = 0, parts: int = 1) -> Iterator[Masks]:
    """Those of one shape whose nodes have at most `degree` predecessors; or one of several parts of them."""
    ways = choices(shape, degree)
    split, turns = next((k for k in range(1, len(shape)) if prod(ways[: k + 1]) >= 16 * parts), len(shape) - 1), count()

    def grown(masks: Masks, automorphisms: list[Masks], level: int) -> Iterator[Masks]:
        below, is_last = len(masks), level == len(shape) - 1
        for new in combinations_with_replacement(_options(below, shape[level - 1], degree), shape[level]):
            if level == split and next(turns) % parts != part:
                continue
            own, keeping = list(new), []
            for order in automorphisms:
                if (image := sorted(moved := [_moved(mask, order) for mask in new])) < own:
                    break
                keeping += [(order, moved)] * (image == own)
            else:
                if is_last:
                    yield masks + new
                    continue
                blocks = {
                    mask: [below + k for k, _ in run] for mask, run in groupby(enumerate(new), lambda pair: pair[1])
                }
                extended = [
                    order + sum(places, ())
                    for order, moved in keeping
                    for places in product(*(permutations(blocks[mask]) for mask in dict.fromkeys(moved)))
                ]
                yield from grown(masks + new, extended, level + 1)

    sources = tuple(range(shape[0]))
    if len(shape) == 1:
        return iter([(0,) * shape[0]] * (part == 0))
    return grown((0,) * shape[0], [sources] if ordered_sources else list(permutations(sources)), 1)


def _cycle_types(n: int, longest: int) -> Iterator[tuple[int, ...]]:
    yield from [()] * (n == 0)
    for first in range(1, min(n, longest) + 1):
        yield from ((first, *rest) for rest in _cycle_types(n - first, first))


def _by_sources(cycles: tuple[int, ...], given: int, least: int) -> int:
    """Inclusion and exclusion over the sets of at least `least` cycles that have no predecessors."""
    lengths, total = Counter(cycles), 0
    for taken in product(*(range(times + 1) for times in lengths.values())):
        if sum(taken) >= least:
            sources = [length for length, times in zip(lengths, taken, strict=True) for _ in range(times)]
            rest = tuple(sorted((lengths - Counter(sources)).elements(), reverse=True))
            edges = sum(gcd(a, b) for a in (*sources, *[1] * given) for b in rest)
            total += (-1) ** sum(taken) * prod(map(comb, lengths.values(), taken)) * 2**edges * _fixed(rest)
    return total


@cache
def _fixed(cycles: tuple[int, ...]) -> int:
    """The DAGs that a permutation with these cycles maps to themselves."""
    return -_by_sources(cycles, 0, 1) if cycles else 1


def class_count(n: int, ordered_sources: bool) -> int:
    """By Burnside's lemma.

    >>> [class_count(n, False) for n in range(1, 9)]
    [1, 2, 6, 31, 302, 5984, 243668, 20286025]
    """
    total = 0
    for given in range(1, n + 1) if ordered_sources else [0]:
        free, fixed = n - given, 0
        for cycles in _cycle_types(free, free):
            alike = factorial(free) // prod(k**times * factorial(times) for k, times in Counter(cycles).items())
            fixed += alike * (_by_sources(cycles, given, 0) if given else _fixed(cycles))
        total += fixed // factorial(free)
    return total
