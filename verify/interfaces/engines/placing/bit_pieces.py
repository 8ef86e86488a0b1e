"""Pieces where all variables are bits, which is far quicker than the general case in `pieces`.

A kept write that moves flips its bit. So each state of a piece knows its label's offset from the piece's first state,
as in union-find with parity. A condition does not fit if it would give a bit both values, or put two states at one
offset.

In a switch that cannot be turned on (see `problem`), state 0 cannot both read 0 (entry 0) and stay put on a write of 1
(entry 2):

>>> pieces = BitPieces(Problem(m=1, reads=[0, 1], setters=[[0, 0], [0, 1]], weights=[1, 1], cubes=None))
>>> pieces.add(0), pieces.add(4), pieces.add(2)
(True, True, False)
"""

from collections.abc import Collection, Iterator
from typing import Any

from verify.interfaces.problem import Problem


class BitPiece:
    """States that must share a cube. A state's label is `base ^ offset`; `base` is known on the `pinned` bits."""

    __slots__ = ("base", "members", "pinned")

    def __init__(self, state: int) -> None:
        self.members = {0: state}  # by offset
        self.pinned = 0
        self.base = 0

    @property
    def states(self) -> Collection[int]:
        return self.members.values()

    @property
    def rigidity(self) -> int:
        return self.pinned.bit_count()

    def shapes(self, problem: Problem, just_one: bool = False) -> Iterator[dict[int, int]]:
        """Shift the piece along the bits that nothing pins, starting from what its first state reads."""
        free = ((1 << problem.m) - 1) & ~self.pinned
        base, shift = self.base | problem.reads[self.members[0]] & free, 0
        while True:
            yield {base ^ shift ^ offset: state for offset, state in self.members.items()}
            if just_one or not (shift := (shift - free) & free):
                return

    def best_shape(self, problem: Problem) -> dict[int, int]:
        return next(self.shapes(problem))


class BitPieces:
    """The pieces that a growing set of compatible conditions forms."""

    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        self._effect = problem.effect
        self._where: dict[int, tuple[BitPiece, int]] = {}

    def __iter__(self) -> Iterator[BitPiece]:
        """The pieces that some condition has touched."""
        return (piece for piece, offset in self._where.values() if offset == 0)

    def add_many(self, conditions: Any) -> None:
        """Begin with an array of conditions, and impose those that fit in compiled code."""
        homes, offsets, pins = self._problem.bulk.grown(conditions)
        pieces = {x: BitPiece(x) for x, home in enumerate(homes) if home == x and pins[x][0]}
        for x, piece in pieces.items():
            piece.pinned, piece.base = pins[x]
        for x, (home, offset) in enumerate(zip(homes, offsets, strict=True)):
            if home in pieces:
                pieces[home].members[offset] = x
                self._where[x] = pieces[home], offset

    def of(self, state: int) -> BitPiece:
        return self._find(state)[0]

    def is_implied(self, condition: int) -> bool:
        """Whether a condition that fits adds nothing."""
        x, y, i, _ = self._effect(condition)
        return self.of(x) is self.of(y) and bool(self.of(x).pinned >> i & 1)

    def _find(self, state: int) -> tuple[BitPiece, int]:
        found = self._where.get(state)
        if found is None:
            found = self._where[state] = BitPiece(state), 0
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
