"""From pieces to a placement, by first-fit packing.

Keeping entries in some order of trust gives pieces: parts of cubes. The largest piece is placed first, into the first
cube that has its labels vacant. Without added states a piece may fit nowhere, and is then broken up.

In a switch that cannot be turned on (see `problem`), the faulty write is trusted least, and is the one that is changed:

>>> switch = Problem(m=1, reads=[0, 1], setters=[[0, 0], [0, 1]], weights=[1, 1], cubes=None)
>>> switch.changed(greedy(switch))
[2]
"""

from collections import deque
from collections.abc import Iterable
from contextlib import suppress
from functools import reduce
from itertools import islice
from operator import and_
from typing import Any

from verify.interfaces.engines.placing.pieces import AnyPiece, AnyPieces, TooHard, grown
from verify.interfaces.problem import Placement, Problem

_MAX_SHAPES = 64  # that are tried for a piece
_MAX_CUBES_TRIED = 64  # for a piece, when states may be added


def greedy(problem: Problem) -> Placement:
    """A first placement. Entries that no law instance speaks against go first, so a local fault stays local."""
    if not problem.fits_arrays:
        return place(problem, grown(problem, sorted(problem.charged, key=problem.weight, reverse=True)))
    bulk = problem.bulk
    doubts = bulk.doubts(bulk.charged)
    placement = in_order(problem, bulk.ordered(bulk.charged, doubts))
    if problem.domains.are_bits or problem.is_large:
        return placement
    # Where getters are at fault throughout, as when one setting falls back on another, it is better to trust setters.
    other = in_order(problem, bulk.ordered(bulk.charged, bulk.charged % problem.width < problem.m))
    return min(placement, other, key=lambda found: max(problem.column_weights(problem.changed(found))))


def in_order(problem: Problem, conditions: Any) -> Placement:
    """The placement that comes of imposing an array of conditions in turn, after the entries that must be kept."""
    import numpy as np

    if problem.kept:
        musts = np.arange(problem.n)[:, None] * problem.width + sorted(problem.kept)
        conditions = np.concatenate([musts.ravel(), conditions])
    return place(problem, grown(problem, conditions if problem.is_large else conditions.tolist()))


def tidied(problem: Problem, changed: list[int]) -> Placement:
    """A placement that tries to keep all but these entries, and then as many of them as it can, heavy ones first."""
    import numpy as np

    from verify.interfaces.bulk import charged_cells

    charged = charged_cells(problem.weights, problem.width, problem.kept)
    kept = charged.copy()
    kept[changed] = False
    hopeful = np.array(sorted(filter(problem.weight, changed), key=problem.weight, reverse=True), np.int64)
    return in_order(problem, np.concatenate([np.flatnonzero(kept), hopeful, np.flatnonzero(~charged)]))


def place(problem: Problem, pieces: AnyPieces) -> Placement:
    """A placement that keeps the pieces whole where it can: if states may be added, each one whose shape is found."""
    if problem.cubes is not None:
        return _Packing(problem).pack(pieces)
    placement, domains = [-1] * problem.n, problem.domains
    cubes: list[set[int]] = []
    roomy: deque[int] = deque(maxlen=_MAX_CUBES_TRIED)

    def put(labels: dict[int, int]) -> None:
        cube = next((cube for cube in roomy if cubes[cube].isdisjoint(labels)), len(cubes))
        if cube == len(cubes):
            cubes.append(set())
            if len(labels) < domains.size:
                roomy.append(cube)
        cubes[cube].update(labels)
        for label, state in labels.items():
            placement[state] = cube << domains.bits | label

    for piece in sorted(list[AnyPiece](pieces), key=lambda piece: -len(piece.states)):
        put(piece.best_shape(problem))
    for state, label in enumerate(problem.reads):
        if placement[state] < 0:
            put({domains.listed(label): state})
    return placement


class _Packing:
    """First-fit packing into a fixed number of cubes, largest piece first."""

    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        self._placement = [-1] * problem.n
        # For each label, the cubes where it is still vacant, as a bit set.
        self._vacant = dict.fromkeys(problem.domains.labels(), (1 << problem.n // problem.domains.size) - 1)

    def pack(self, pieces: Iterable[AnyPiece]) -> Placement:
        problem = self._problem
        ordered = sorted(pieces, key=lambda piece: (-len(piece.states), -piece.rigidity))
        wanted = list(map(problem.domains.listed, problem.reads) if problem.domains.unlisted else problem.reads)
        for piece in ordered:
            if not self._fit(piece):
                for label, state in piece.best_shape(problem).items():
                    wanted[state] = label
        loose = sorted((x for x in range(problem.n) if self._placement[x] < 0), key=lambda x: -problem.weights[x])
        for x in loose:
            if self._vacant[wanted[x]]:
                self._put(x, wanted[x], self._vacant[wanted[x]])
        open_labels = [label for label, cubes in self._vacant.items() if cubes]
        for x in loose:
            if self._placement[x] < 0:
                label = min(open_labels[:256], key=lambda label: (label ^ wanted[x]).bit_count())
                self._put(x, label, self._vacant[label])
                if not self._vacant[label]:
                    open_labels.remove(label)
        return self._placement

    def _fit(self, piece: AnyPiece) -> bool:
        with suppress(TooHard):
            for shape in islice(piece.shapes(self._problem), _MAX_SHAPES):
                if cubes := reduce(and_, map(self._vacant.__getitem__, shape)):
                    for label, state in shape.items():
                        self._put(state, label, cubes)
                    return True
        return False

    def _put(self, state: int, label: int, cubes: int) -> None:
        """Put the state at this label in the first of the cubes."""
        first = cubes & -cubes
        self._vacant[label] ^= first
        self._placement[state] = (first.bit_length() - 1) << self._problem.domains.bits | label
