"""Union-find over partial cubes: which conditions can hold together.

A kept write ties its two states into one cube, one bit apart, and fixes that bit. States that are tied form a *piece*.
Each knows its label's offset from the piece's first state, as in union-find with parity. A condition does not fit if it
would give a bit both values, or put two states at one offset.

In a switch that cannot be turned on (see `problem`), state 0 cannot both read 0 (entry 0) and stay put on a write of 1
(entry 2):

>>> switch = Problem(m=1, reads=[0, 1], setters=[[0, 0], [0, 1]], weights=[1, 1], cubes=None)
>>> compatible(switch, [0, 4]), compatible(switch, [0, 4, 2]), minimal_core(switch, [4, 0, 2])
(True, False, (0, 2))
"""

from collections.abc import Iterable, Iterator, Sequence, Sized

from verify.interfaces.problem import Core, Problem


class Piece:
    """States that must share a cube. A state's label is `base ^ offset`; `base` is known on the `pinned` bits."""

    __slots__ = ("base", "members", "pinned")

    def __init__(self, state: int) -> None:
        self.members = {0: state}  # by offset
        self.pinned = 0
        self.base = 0


class Pieces:
    """The pieces that a growing set of compatible conditions forms."""

    def __init__(self, problem: Problem) -> None:
        self._effect = problem.effect
        self._where: dict[int, tuple[Piece, int]] = {}

    def __iter__(self) -> Iterator[Piece]:
        """The pieces that some condition has touched."""
        return (piece for piece, offset in self._where.values() if offset == 0)

    def adopt(self, homes: list[int], offsets: list[int], pins: list[list[int]]) -> None:
        """Take over what the compiled kernel has found."""
        pieces = {x: Piece(x) for x, home in enumerate(homes) if home == x and pins[x][0]}
        for x, piece in pieces.items():
            piece.pinned, piece.base = pins[x]
        for x, (home, offset) in enumerate(zip(homes, offsets, strict=True)):
            if home in pieces:
                pieces[home].members[offset] = x
                self._where[x] = pieces[home], offset

    def of(self, state: int) -> Piece:
        return self._find(state)[0]

    def _find(self, state: int) -> tuple[Piece, int]:
        found = self._where.get(state)
        if found is None:
            found = self._where[state] = Piece(state), 0
        return found

    def add(self, condition: int) -> bool:
        """Impose the condition if it is compatible with the earlier ones; otherwise change nothing."""
        x, y, i, a = self._effect(condition)
        bit = 1 << i
        piece, offset = self._find(y)
        base = (offset ^ a << i) & bit
        if piece.pinned & bit and piece.base & bit != base:
            return False
        pinned, base = piece.pinned | bit, piece.base | base
        if x == y:
            piece.pinned, piece.base = pinned, base
            return True
        other, other_offset = self._find(x)
        shift = offset ^ bit ^ other_offset  # turns the other piece's offsets into this one's
        if other is piece:
            return not shift
        other_base = (other.base ^ shift) & other.pinned
        if (other_base ^ base) & other.pinned & pinned:
            return False
        pinned, base = pinned | other.pinned, base | other_base
        if len(other.members) > len(piece.members):
            piece, other, base = other, piece, (base ^ shift) & pinned
        if any(offset ^ shift in piece.members for offset in other.members):
            return False
        piece.pinned, piece.base = pinned, base
        for offset, state in other.members.items():
            piece.members[offset ^ shift] = state
            self._where[state] = piece, offset ^ shift
        return True


def grown(problem: Problem, conditions: Iterable[int]) -> Pieces:
    """The pieces after imposing, in order, each condition that still fits."""
    pieces = Pieces(problem)
    if problem.is_large and isinstance(conditions, Sized) and len(conditions) > problem.n:
        pieces.adopt(*problem.bulk.grown(conditions))
        return pieces
    for condition in conditions:
        pieces.add(condition)
    return pieces


def compatible(problem: Problem, conditions: Iterable[int]) -> bool:
    """Whether some candidate with added states meets all the conditions."""
    return all(map(Pieces(problem).add, conditions))


def minimal_core(problem: Problem, core: Sequence[int]) -> Core:
    """A core inside this one from which nothing can be dropped. Early conditions are dropped first."""
    kept = list(core)
    for condition in core:
        rest = [other for other in kept if other != condition]
        if not compatible(problem, rest):
            kept = rest
    return tuple(sorted(kept))
