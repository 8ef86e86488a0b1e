"""Exact packing: put compatible pieces into the cubes, or find a small *packing conflict* among them.

With added states, each piece can have a cube of its own. On the same states there are only n / 2^m cubes, and pieces
that are each possible may not fit together. A depth-first search tries every place for each piece, the largest first.
If it fails, conditions are dropped one at a time while it still fails. What is left becomes a cut.

Two states that both read 0 have only one cube of one variable between them, so they cannot both keep their readers:

>>> problem = Problem(m=1, reads=[0, 0], setters=[[0, 1], [1, 0]], weights=[1, 1], cubes=1)
>>> PackingSearch(problem).run([0, 3]).reason
{'jam': [0, 3]}
"""

from collections import defaultdict
from dataclasses import dataclass

from verify.interfaces.engines.bounding import cuts
from verify.interfaces.engines.placing.packing import bases
from verify.interfaces.engines.placing.pieces import Piece, Pieces, grown
from verify.interfaces.problem import Placement, Problem

_Layout = tuple[int, ...]  # each cube as the bit set of its taken labels, sorted
MAX_LAYOUTS = 100_000  # the checker tries no more
_TRIAL_LAYOUTS = 300  # for each attempt to shorten a conflict
_SHORTENING_EFFORT = 100_000


class _TooHard(Exception):
    """The search has tried all the layouts that it may."""


@dataclass(frozen=True)
class _Move:
    """A piece goes to `base`, in a cube whose `taken` labels were these; then the layout is `after`."""

    base: int
    taken: int
    after: _Layout


class PackingSearch:
    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        self._deepest = 0
        self.effort = 0

    def run(self, conditions: list[int]) -> Placement | cuts.Cut | None:
        """A placement that meets the conditions, or a conflict among early ones, or None if neither is found."""
        groups = self._groups(conditions)
        try:
            pieces = self._pieces(groups)
            moves = self._search(pieces, MAX_LAYOUTS)
        except _TooHard:
            return None
        if moves is not None:
            return self._placement(pieces, moves)
        groups = groups[: self._deepest + 1]
        limit = self.effort + _SHORTENING_EFFORT
        for group in reversed(groups):
            if self.effort < limit and self._conflicting(rest := [other for other in groups if other is not group]):
                groups = rest
        conflict = [condition for group in groups for condition in group]
        for condition in reversed(conflict):
            if self.effort < limit and self._conflicting(
                [fewer := [other for other in conflict if other != condition]]
            ):
                conflict = fewer
        return cuts.packing_conflict(conflict)

    def _groups(self, conditions: list[int]) -> list[list[int]]:
        """For each piece, largest first, the conditions that added something to it."""
        pieces, needed = Pieces(self._problem), []
        for condition in conditions:
            x, y, i, _ = self._problem.effect(condition)
            if pieces.of(x) is not pieces.of(y) or not pieces.of(x).pinned >> i & 1:
                pieces.add(condition)
                needed.append(condition)
        groups = defaultdict(list)
        for condition in needed:
            groups[pieces.of(self._problem.effect(condition)[0])].append(condition)
        return [groups[p] for p in sorted(groups, key=lambda p: (-len(p.members), -p.pinned.bit_count()))]

    def _pieces(self, groups: list[list[int]]) -> list[Piece]:
        """The pieces in the order of their first conditions, which is the order in which the checker tries them."""
        conditions = [condition for group in groups for condition in group]
        self.effort += 4 * len(conditions)
        pieces = grown(self._problem, conditions)
        return list(dict.fromkeys(pieces.of(self._problem.effect(condition)[0]) for condition in conditions))

    def _conflicting(self, groups: list[list[int]]) -> bool:
        try:
            return self._search(self._pieces(groups), _TRIAL_LAYOUTS) is None
        except _TooHard:
            return False

    def _search(self, pieces: list[Piece], limit: int) -> list[_Move] | None:
        """A move for each piece, or None if there is no packing. Depth first, visiting each layout once."""
        shapes = [
            [(base, sum(1 << (base ^ offset) for offset in piece.members)) for base in bases(self._problem, piece)]
            for piece in pieces
        ]
        seen: set[_Layout] = set()
        path: list[_Move] = []
        pending = [(0, _Move(0, 0, (0,) * (self._problem.n >> self._problem.m)))]
        self._deepest = 0
        while pending:
            depth, move = pending.pop()
            cubes = move.after
            if cubes in seen:
                continue
            seen.add(cubes)
            path[depth:] = [move]
            self._deepest = max(self._deepest, depth)
            if depth == len(pieces):
                return path[1:]
            limit -= len(shapes[depth])
            self.effort += len(shapes[depth]) * (4 + len(cubes) // 4)
            if limit < 0:
                raise _TooHard
            # The fullest cube is pushed last, and so tried first.
            for taken in sorted(set(cubes), key=lambda taken: (taken.bit_count(), taken)):
                for base, shape in shapes[depth]:
                    if not taken & shape:
                        after = list(cubes)
                        after[cubes.index(taken)] |= shape
                        pending.append((depth + 1, _Move(base, taken, tuple(sorted(after)))))
        return None

    def _placement(self, pieces: list[Piece], moves: list[_Move]) -> Placement:
        n, m = self._problem.n, self._problem.m
        cubes, placement = [0] * (n >> m), [-1] * n
        for piece, move in zip(pieces, moves, strict=True):
            cube = cubes.index(move.taken)
            for offset, state in piece.members.items():
                cubes[cube] |= 1 << (move.base ^ offset)
                placement[state] = cube << m | move.base ^ offset
        vacant = iter(sorted(set(range(n)).difference(placement)))
        return [position if position >= 0 else next(vacant) for position in placement]
