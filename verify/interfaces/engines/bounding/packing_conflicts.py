"""Exact packing: put compatible pieces into the cubes, or find a small *packing conflict* among them.

With added states, each piece can have a cube of its own. On the same states the number of cubes is fixed, and pieces
that are each possible may not fit together. A depth-first search tries every place for each piece, the largest first.
If it fails, conditions are dropped one at a time while it still fails. What is left becomes a cut.

Two states that both read 0 have only one cube of one variable between them, so they cannot both keep their readers:

>>> problem = Problem(m=1, reads=[0, 0], setters=[[0, 1], [1, 0]], weights=[1, 1], cubes=1)
>>> PackingSearch(problem).run([0, 3]).reason
{'jam': [0, 3]}
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from verify.interfaces.engines.bounding import cuts
from verify.interfaces.engines.placing.pieces import AnyPiece, TooHard, grown, no_pieces
from verify.interfaces.problem import Placement, Problem

_Layout = tuple[int, ...]  # each cube as the bit set of its taken labels, sorted
MAX_LAYOUTS = 100_000  # the checker tries no more
_TRIAL_LAYOUTS = 300  # for each attempt to shorten a conflict
_SHORTENING_EFFORT = 100_000


@dataclass(frozen=True)
class _Move:
    """A piece takes a `shape`, in a cube whose `taken` labels were these; then the layout is `after`."""

    shape: dict[int, int]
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
        except TooHard:
            return None
        if moves is not None:
            return self._placement(moves)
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
        pieces, needed = no_pieces(self._problem), []
        for condition in conditions:
            if not pieces.is_implied(condition):
                pieces.add(condition)
                needed.append(condition)
        groups: dict[AnyPiece, list[int]] = defaultdict(list)
        for condition in needed:
            groups[pieces.of(self._problem.effect(condition)[0])].append(condition)
        return [groups[piece] for piece in sorted(groups, key=lambda piece: (-len(piece.states), -piece.rigidity))]

    def _pieces(self, groups: list[list[int]]) -> list[AnyPiece]:
        """The pieces in the order of their first conditions, which is the order in which the checker tries them."""
        conditions = [condition for group in groups for condition in group]
        self.effort += 4 * len(conditions)
        pieces = grown(self._problem, conditions)
        return list(dict.fromkeys(pieces.of(self._problem.effect(condition)[0]) for condition in conditions))

    def _conflicting(self, groups: list[list[int]]) -> bool:
        try:
            return self._search(self._pieces(groups), _TRIAL_LAYOUTS) is None
        except TooHard:
            return False

    def _search(self, pieces: list[AnyPiece], limit: int) -> list[_Move] | None:
        """A move for each piece, or None if there is no packing. Depth first, visiting each layout once."""
        shapes = [[(shape, _bit_set(shape)) for shape in piece.shapes(self._problem)] for piece in pieces]
        seen: set[_Layout] = set()
        path: list[_Move] = []
        pending = [(0, _Move({}, 0, (0,) * (self._problem.n // self._problem.domains.size)))]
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
                raise TooHard
            # The fullest cube is pushed last, and so tried first.
            for taken in sorted(set(cubes), key=lambda taken: (taken.bit_count(), taken)):
                for shape, labels in shapes[depth]:
                    if not taken & labels:
                        after = list(cubes)
                        after[cubes.index(taken)] |= labels
                        pending.append((depth + 1, _Move(shape, taken, tuple(sorted(after)))))
        return None

    def _placement(self, moves: list[_Move]) -> Placement:
        n, domains = self._problem.n, self._problem.domains
        cubes, placement = [0] * (n // domains.size), [-1] * n
        for move in moves:
            cube = cubes.index(move.taken)
            cubes[cube] |= _bit_set(move.shape)
            for label, state in move.shape.items():
                placement[state] = cube << domains.bits | label
        places = (
            (cube, label) for cube, taken in enumerate(cubes) for label in domains.labels() if not taken >> label & 1
        )
        vacant = (cube << domains.bits | label for cube, label in places)
        return [position if position >= 0 else next(vacant) for position in placement]


def _bit_set(labels: Iterable[int]) -> int:
    return sum(1 << label for label in labels)
