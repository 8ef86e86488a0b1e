"""The bounds on a capacity so far. Each process that works on it keeps a copy, and so does the caller."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from verify.pebbling.board import finished
from verify.pebbling.engines.bounds import Bounds, Solution
from verify.pebbling.engines.moves import Action
from verify.pebbling.engines.proofs import LowerBound
from verify.pebbling.game import Game, Step

_FEW_NODES = 32  # up to here the search is quicker than more methods


@dataclass(frozen=True)
class CapacityBounds:
    """Bounds on the least size of a `capacity`, "context" or "memory". The `refutation` is of `lower` - 1."""

    capacity: str
    lower: int
    refutation: Sequence[LowerBound] = ()
    upper: int | None = None
    solution: Solution | None = None

    @classmethod
    def trivial(cls, game: Game, capacity: str) -> "CapacityBounds | None":
        """What is known with no search, or None if no number would do."""
        if game.resized(capacity, game.total_size).is_trivially_infeasible:
            return None
        return cls(capacity, game.least_context if capacity == "context" else game.least_memory)

    def merged(self, other: "CapacityBounds") -> "CapacityBounds":
        """The better of each bound."""
        known = replace(self, lower=other.lower, refutation=other.refutation) if other.lower > self.lower else self
        if other.upper is not None and (known.upper is None or other.upper < known.upper):
            known = replace(known, upper=other.upper, solution=other.solution)
        if known.upper is not None and known.lower > known.upper:
            raise RuntimeError("an engine refuted a size that a schedule fits")
        return known

    @property
    def moves(self) -> Sequence[Step]:
        return self.solution.moves if self.solution else ()


class CapacitySearch:
    """Engines hand over what they find. `report` hears of each improvement, with only the bound that has changed."""

    def __init__(self, game: Game, known: CapacityBounds, report: Callable[[CapacityBounds], None]) -> None:
        self.game, self.known, self._report = game, known, report
        self.is_large = len(game.parents) > _FEW_NODES
        self.beside = game.rules.context if known.capacity == "memory" else game.usable_memory  # the rest of the room

    @property
    def settled(self) -> bool:
        return self.known.lower == self.known.upper

    def at(self, size: int) -> Game:
        return self.game.resized(self.known.capacity, size)

    def suffices(self, size: int, actions: list[Action]) -> None:
        bounds = Bounds(self.at(size))
        bounds.offer(actions)
        self.take(size, bounds)

    def take(self, size: int, bounds: Bounds) -> None:
        solution = Solution(*next(iter(bounds.schedules.items())))
        if self.game.weights:  # most sizes are no sum of values, so a schedule seldom fills its room
            board = finished(bounds.game, solution.moves)
            size = board.peak_memory if self.known.capacity == "memory" else board.peak_context
        self._learn(CapacityBounds(self.known.capacity, 0, upper=size, solution=solution))

    def too_small(self, size: int, *refutation: LowerBound) -> None:
        self._learn(CapacityBounds(self.known.capacity, size + 1, refutation))

    def _learn(self, other: CapacityBounds) -> None:
        if (known := self.known.merged(other)) is not self.known:
            self.known = known
            self._report(other)
