"""From pieces to a placement, by first-fit packing.

Keeping entries in some order of trust gives pieces: parts of cubes. The largest piece is placed first, into the first
cube that has its labels vacant. Without added states a piece may fit nowhere, and is then broken up.

In a switch that cannot be turned on (see `problem`), the faulty write is trusted least, and is the one that is changed:

>>> switch = Problem(m=1, reads=[0, 1], setters=[[0, 0], [0, 1]], weights=[1, 1], cubes=None)
>>> switch.changed(greedy(switch))
[2]
"""

from collections import deque
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from verify.interfaces.engines.placing.pieces import Piece, Pieces, grown
from verify.interfaces.problem import Placement, Problem

_MAX_SHIFTS = 64  # of a piece along the bits that nothing pins
_MAX_CUBES_TRIED = 64  # for a piece, when states may be added


def greedy(problem: Problem) -> Placement:
    """A first placement. Entries that no law instance speaks against go first, so a local fault stays local."""
    if not problem.fits_arrays:
        return place(problem, grown(problem, sorted(problem.charged, key=problem.weight, reverse=True)))
    bulk = problem.bulk
    return in_order(problem, bulk.ordered(bulk.charged, bulk.doubts(bulk.charged)))


def in_order(problem: Problem, conditions: Any) -> Placement:
    """The placement that comes of imposing an array of conditions in turn."""
    return place(problem, grown(problem, conditions if problem.is_large else conditions.tolist()))


def tidied(problem: Problem, changed: list[int]) -> Placement:
    """A placement that tries to keep all but these entries, and then as many of them as it can, heavy ones first."""
    import numpy as np

    charged = np.repeat([weight > 0 for weight in problem.weights], problem.width)
    kept = charged.copy()
    kept[changed] = False
    hopeful = np.array(sorted(filter(problem.weight, changed), key=problem.weight, reverse=True), np.int64)
    return in_order(problem, np.concatenate([np.flatnonzero(kept), hopeful, np.flatnonzero(~charged)]))


def place(problem: Problem, pieces: Pieces) -> Placement:
    """A placement that keeps the pieces whole where it can: always, if states may be added."""
    if problem.cubes is not None:
        return _Packing(problem).pack(pieces)
    placement = [-1] * problem.n
    cubes: list[set[int]] = []
    roomy: deque[int] = deque(maxlen=_MAX_CUBES_TRIED)

    def put(labels: dict[int, int]) -> None:
        cube = next((cube for cube in roomy if cubes[cube].isdisjoint(labels)), len(cubes))
        if cube == len(cubes):
            cubes.append(set())
            if len(labels) < 1 << problem.m:
                roomy.append(cube)
        cubes[cube].update(labels)
        for label, state in labels.items():
            placement[state] = cube << problem.m | label

    for piece in sorted(pieces, key=lambda piece: -len(piece.members)):
        base = next(bases(problem, piece))
        put({base ^ offset: state for offset, state in piece.members.items()})
    for state, label in enumerate(problem.reads):
        if placement[state] < 0:
            put({label: state})
    return placement


def bases(problem: Problem, piece: Piece) -> Iterator[int]:
    """The labels that the piece's first state may take, starting from what it reads."""
    free = ((1 << problem.m) - 1) & ~piece.pinned
    base, shift = piece.base | problem.reads[piece.members[0]] & free, 0
    while True:
        yield base ^ shift
        shift = (shift - free) & free
        if not shift:
            return


class _Packing:
    """First-fit packing into a fixed number of cubes, largest piece first."""

    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        self._placement = [-1] * problem.n
        # For each label, the cubes where it is still vacant, as a bit set.
        self._vacant = [(1 << (problem.n >> problem.m)) - 1] * (1 << problem.m)

    def pack(self, pieces: Iterable[Piece]) -> Placement:
        problem = self._problem
        ordered = sorted(pieces, key=lambda piece: (-len(piece.members), -piece.pinned.bit_count()))
        wanted = list(problem.reads)
        for piece in ordered:
            if not self._fit(piece):
                base = next(bases(problem, piece))
                for offset, state in piece.members.items():
                    wanted[state] = base ^ offset
        loose = sorted((x for x in range(problem.n) if self._placement[x] < 0), key=lambda x: -problem.weights[x])
        for x in loose:
            if self._vacant[wanted[x]]:
                self._put(x, wanted[x], self._vacant[wanted[x]])
        open_labels = [label for label, cubes in enumerate(self._vacant) if cubes]
        for x in loose:
            if self._placement[x] < 0:
                label = min(open_labels[:256], key=lambda label: (label ^ wanted[x]).bit_count())
                self._put(x, label, self._vacant[label])
                if not self._vacant[label]:
                    open_labels.remove(label)
        return self._placement

    def _fit(self, piece: Piece) -> bool:
        for base in islice(bases(self._problem, piece), _MAX_SHIFTS):
            cubes = -1
            for offset in piece.members:
                cubes &= self._vacant[base ^ offset]
            if cubes:
                for offset, state in piece.members.items():
                    self._put(state, base ^ offset, cubes)
                return True
        return False

    def _put(self, state: int, label: int, cubes: int) -> None:
        """Put the state at this label in the first of the cubes."""
        first = cubes & -cubes
        self._vacant[label] ^= first
        self._placement[state] = (first.bit_length() - 1) << self._problem.m | label
