"""The paper's ways to build a record near a table. A placement gives each state a position, `cube << m | label`."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from fractions import Fraction
from functools import cache
from itertools import count

from verify import Interface

from .tables import ZERO, Measure, Word, coverage, geometric, mass, passes, path, undo, written


def placed(table: Interface, cubes: Iterable[Collection[int]], added: bool) -> list[int]:
    """Each set gets a cube, with its states at their labels. Others fill the gaps, or get cubes of added states."""
    m, n = len(table.variables), len(table.states)
    positions = {x: cube << m | table.reads[x] for cube, states in enumerate(cubes) for x in states}
    taken = set(positions.values())
    gaps = (position for position in count() if position not in taken)
    placement = [
        positions[x] if x in positions else n + x << m | table.reads[x] if added else next(gaps) for x in range(n)
    ]
    if len(set(placement)) < n or (not added and max(placement) >= n):
        raise ValueError("these sets do not fit into the cubes")
    return placement


def differences(table: Interface, placement: Sequence[int]) -> list[set[int]]:
    """For each reader and then each setter, the states at which the record differs."""
    readers = [
        {x for x, u in enumerate(table.reads) if (u ^ placement[x]) >> i & 1} for i in range(len(table.variables))
    ]
    setters = [
        {x for x, y in enumerate(setter) if placement[y] != written(placement[x], write)}
        for write, setter in enumerate(table.setters)
    ]
    return readers + setters


def disagreement(table: Interface, measure: Measure, placement: Sequence[int]) -> Fraction:
    return max(mass(measure, states) for states in differences(table, placement))


def any_difference(table: Interface, measure: Measure, placement: Sequence[int]) -> Fraction:
    """The E_μ of Appendix D."""
    return mass(measure, set().union(*differences(table, placement)))


def ends(table: Interface, word: Word) -> list[int]:
    return [path(table, x, word)[-1] for x in range(len(table.states))]


def reversible_set(table: Interface, word: Word) -> set[int]:
    states = range(len(table.states))
    return {
        x for x in states if all(passes(table, y, write) for y, write in zip(path(table, x, word), word, strict=False))
    }


def well_placed(table: Interface, image: Sequence[int], chosen: Collection[int], x: int, write: int) -> bool:
    """The setter leads to a chosen state of the same fibre, with the right label."""
    y = table.setters[write][x]
    return y in chosen and image[y] == image[x] and table.reads[y] == written(table.reads[x], write)


def fibres(image: Sequence[int], states: Iterable[int]) -> list[set[int]]:
    grouped = defaultdict(set)
    for x in sorted(states):
        grouped[image[x]].add(x)
    return list(grouped.values())


def heavy_fibres(
    table: Interface, measure: Measure, image: Sequence[int], chosen: set[int], counted: set[int], heaviest: bool = True
) -> list[set[int]]:
    """Lemma 11: a fibre of chosen states for each cube, by the mass of the counted states."""
    ranked = sorted(fibres(image, chosen), key=lambda fibre: mass(measure, fibre & counted), reverse=heaviest)
    return ranked[: len(table.states) >> len(table.variables)]


def missing_labels(table: Interface, measure: Measure, image: Sequence[int], counted: set[int]) -> Fraction:
    """Δ_A: the chance that a sample is counted, and a random label is nowhere in its fibre."""
    labels = 1 << len(table.variables)
    whole = fibres(image, range(len(image)))
    return sum(
        (mass(measure, f & counted) * Fraction(labels - len({table.reads[x] for x in f}), labels) for f in whole), ZERO
    )


def capacities(table: Interface, draws: int, undone: bool = True) -> list[Fraction]:
    """Appendix D.2: for each state, the chance that a random covering word makes only kept transitions from it."""
    m, states = len(table.variables), range(len(table.states))

    def kept(x: int, write: int) -> bool:
        y, label = table.setters[write][x], table.reads[x]
        if not undone:
            return table.reads[y] == written(label, write)
        return y == x if write == undo(label, write) else passes(table, x, write)

    steps = [
        [(1 << write // 2, setter[x]) for write, setter in enumerate(table.setters) if kept(x, write)] for x in states
    ]
    # ways[x][seen]: the words of the remaining length that survive from x and complete the cover.
    ways = [[int(seen == (1 << m) - 1) for seen in range(1 << m)] for _ in states]
    for _ in range(draws):
        ways = [[sum(ways[y][seen | bit] for bit, y in steps[x]) for seen in range(1 << m)] for x in states]
    covering = coverage(m, draws) * (2 * m) ** draws
    return [ways[x][0] / covering for x in states]


@cache
def one_cube(table: Interface, mean: Fraction) -> tuple[list[int], Fraction]:
    """Appendix G.7: for each label, the state that reads it at which runs that predict it most often end.

    Returns these states, and the chance that a run does not end at the one chosen for its predicted label.
    """
    labels, origin = 1 << len(table.variables), table.start.index(max(table.start))
    pairs = [(origin, table.reads[origin])]
    numbers = {pairs[0]: 0}
    setters: list[list[int]] = [[] for _ in table.setters]
    for x, label in pairs:
        for write, setter in enumerate(table.setters):
            if (after := (setter[x], written(label, write))) not in numbers:
                numbers[after] = len(pairs)
                pairs.append(after)
            setters[write].append(numbers[after])
    joint = geometric(setters, [Fraction(1)] + [ZERO] * (len(pairs) - 1), mean)
    options = [
        [(p, x) for p, (x, b) in zip(joint, pairs, strict=True) if table.reads[x] == b == label]
        for label in range(labels)
    ]
    best = [max(candidates) for candidates in options if candidates]
    return [x for _, x in best], 1 - sum((p for p, _ in best), ZERO)
