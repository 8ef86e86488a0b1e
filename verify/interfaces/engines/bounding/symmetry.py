"""Symmetries of a table that reorder its variables, and the orbits of its entries under them.

Suppose that a symmetry swaps variables 1 and 2, and fixes a state r from which all others are reached. Then it is
determined: the state after "set 1" from r must go to the state after "set 2" from r, and so on along a spanning tree.
So each swap gives one map to try, which is then held against the whole table.
"""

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


def symmetries(bulk: Bulk) -> list[Symmetry]:
    """Generators of those made of swaps of two variables that fix one state, whose label is all 0."""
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
    generators = []
    for block in swaps.values():  # one swap and one long cycle make all orders of a block
        cycle = block[0]
        for swap in block[1:]:
            cycle = cycle.then(swap)
        generators += [block[0], *[cycle] * (len(block) > 1)]
    return generators


def orbits(bulk: Bulk, entries: Any, generators: list[Symmetry]) -> Any:
    """The number of each entry's orbit. The entries are setters', rising, and closed under the symmetries."""
    x, write = np.divmod(entries, bulk.width)
    images = [
        np.searchsorted(entries, g.states[x] * bulk.width + bulk.m + g.writes[write - bulk.m]) for g in generators
    ]
    least, before = np.arange(len(entries)), None
    while before is None or (least != before).any():
        before = least
        for image in images:
            least = np.minimum(least, least[image])
        least = least[least]
    return np.unique(least, return_inverse=True)[1]
