"""Symmetries of a table that reorder its variables, and the orbits of its entries under them.

Suppose that a symmetry swaps variables 1 and 2, and fixes a state r from which all others are reached. Then it is
determined: the state after "set 1" from r must go to the state after "set 2" from r, and so on along a spanning tree.
So each swap gives one map to try, which is then held against the whole table.
"""

import random
from collections.abc import Sequence
from functools import reduce
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from verify.interfaces.bulk import Bulk


class Symmetry(NamedTuple):
    """Where each variable goes, and each state."""

    variables: Any
    states: Any

    def then(self, other: "Symmetry") -> "Symmetry":
        return Symmetry(other.variables[self.variables], other.states[self.states])

    @property
    def writes(self) -> Any:
        return (2 * self.variables[:, None] + np.arange(2)).ravel()


class Block(NamedTuple):
    """Variables that may be put in any order. `swaps` exchange the first with each of the others."""

    swaps: list[Symmetry]

    @property
    def size(self) -> int:
        return len(self.swaps) + 1

    def cycle(self, places: Sequence[int]) -> Symmetry:
        """Turn the variables at two or more places of the block, which rise, round by one."""
        steps = [*places, places[0]] if places[0] else places[1:]
        return reduce(Symmetry.then, [self.swaps[place - 1] for place in steps])

    def shuffles(self, places: Sequence[int]) -> list[Symmetry]:
        """Generators of all orders of these places: one swap, and one long cycle."""
        return [self.cycle(places[:length]) for length in sorted({2, len(places)}) if 1 < length <= len(places)]


def _tree(bulk: Bulk, root: int) -> list[tuple[Any, Any, Any]] | None:
    """For each distance from the root: states, the state before each, and the write. None unless it reaches all."""
    reached, layers, front = np.zeros(bulk.n, bool), [], np.array([root])
    reached[root] = True
    while len(front):
        targets = bulk.setters[front].ravel()
        new = np.flatnonzero(~reached[targets])
        states, first = np.unique(targets[new], return_index=True)
        layers.append((states, front[new[first] // (2 * bulk.m)], new[first] % (2 * bulk.m)))
        reached[front := states] = True
    return layers if reached.all() else None


def blocks_of(bulk: Bulk) -> list[Block]:
    """Those made of swaps that fix one state, whose label is all 0. There are none unless all writes read right."""
    x, y, i, a = bulk.effects(bulk.charged[bulk.charged % bulk.width >= bulk.m]).astype(np.int64).T
    expected = bulk.reads[x] & ~(1 << i) | a << i
    if (bulk.reads[y] != expected).any() or ((expected == bulk.reads[x]) & (x != y)).any():
        return []
    return _blocks(bulk)


def _blocks(bulk: Bulk) -> list[Block]:
    root = int(np.argmin(bulk.reads))
    if bulk.reads[root] or (layers := _tree(bulk, root)) is None:
        return []
    swaps, blocks = dict[int, list[Symmetry]](), list(range(bulk.m))
    for i, j in combinations(range(bulk.m), 2):
        if blocks[i] != i or blocks[j] != j:
            continue
        swap = Symmetry(np.arange(bulk.m), np.full(bulk.n, root))
        swap.variables[[i, j]] = j, i
        for states, before, write in layers:
            swap.states[states] = bulk.setters[swap.states[before], swap.writes[write]]
        differs = (bulk.reads >> i ^ bulk.reads >> j) & 1
        if (
            (bulk.rank[swap.states] == bulk.rank).all()
            and (bulk.reads[swap.states] == bulk.reads ^ differs * (1 << i | 1 << j)).all()
            and (bulk.setters[swap.states][:, swap.writes] == swap.states[bulk.setters]).all()
        ):
            blocks[j] = i
            swaps.setdefault(i, []).append(swap)
    return [Block(block) for block in swaps.values()]


def random_subgroup(blocks: list[Block], rng: random.Random) -> list[Symmetry]:
    """Generators. Each block is cut into parts of one size, which are shuffled inside, and perhaps taken in a ring."""
    generators, turns, is_alike, draw = [], [], rng.random() < 0.7, rng.random()
    for block in blocks:
        own = random.Random(draw if is_alike else rng.random())
        size = own.choice([1, own.randint(1, block.size), *(d for d in range(2, block.size) if block.size % d == 0)])
        parts = [range(low, min(low + size, block.size)) for low in range(0, block.size, size)]
        generators += [generator for part in parts for generator in block.shuffles(part)]
        if len(whole := parts[: block.size // size]) > 1 and own.random() < 0.7:
            turns.append(reduce(Symmetry.then, map(block.cycle, zip(*whole, strict=True))))
    return generators + ([reduce(Symmetry.then, turns)] if turns and rng.random() < 0.3 else turns)


def orbits(bulk: Bulk, entries: Any, generators: list[Symmetry]) -> Any:
    """The number of each entry's orbit. The entries are setters', rising, and closed under the symmetries."""
    x, write = np.divmod(entries, bulk.width)
    number = np.zeros(bulk.n * bulk.width, np.int32)
    number[entries] = np.arange(len(entries))
    images = [number[g.states[x] * bulk.width + bulk.m + g.writes[write - bulk.m]] for g in generators]
    return orbit_numbers(len(entries), images)


def orbit_numbers(count: int, permutations: list[Any]) -> Any:
    """For each of so many things, the number of its orbit."""
    least, before = np.arange(count), None
    while before is None or (least != before).any():
        before = least
        for image in permutations:
            least = np.minimum(least, least[image])
        least = least[least]
    return (np.cumsum(least == np.arange(count)) - 1)[least]
