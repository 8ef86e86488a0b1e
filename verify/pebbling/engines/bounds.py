"""The incumbent schedules and the best lower bound so far. The solver's process and the caller's each keep a copy."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import reduce

from verify.pebbling.board import finished
from verify.pebbling.engines.moves import Action, with_drops
from verify.pebbling.engines.proofs import LowerBound
from verify.pebbling.game import Cost, Game, Prices, Step
from verify.pebbling.pareto import all_dominated, combined, is_dominated, pareto


@dataclass(frozen=True)
class Solution:
    """A legal schedule that finishes the game."""

    cost: Cost
    moves: Sequence[Step]


class Bounds:
    """Engines hand over what they find, and `report` hears of each improvement."""

    def __init__(self, game: Game, report: Callable[[Solution | LowerBound], None] = lambda event: None) -> None:
        self.game, self._report = game, report
        self.schedules: dict[Cost, Sequence[Step]] = {}  # by rising calls
        self._by_method: dict[str, LowerBound] = {}
        self.lower = self._combined([])

    @property
    def points(self) -> list[Cost]:
        return list(self.schedules)

    @property
    def settled(self) -> bool:
        return self.lower == self.points

    @property
    def is_final(self) -> bool:
        """Whether there are schedules, and a proof that they are the best."""
        return self.settled and bool(self.schedules) and all(part.proof is not None for part in self.parts())

    def cheapest(self, prices: Prices | None) -> Cost | None:
        """The best point at these prices, or with None the one that has no calls to spare."""
        if prices is None:
            return next((cost for cost in self.schedules if cost[0] == self.game.compulsory[0]), None)
        return min(self.schedules, key=lambda cost: prices[0] * cost[0] + prices[1] * cost[1], default=None)

    def offer(self, actions: Sequence[Action]) -> None:
        """Take a schedule if it adds to the frontier, once it has been played on a board."""
        game = self.game
        calls = sum(game.costs[v] for op, v in actions if op == "compute")
        transfers = game.size(v for op, v in actions if op in ("load", "store"))
        if not is_dominated((calls, transfers), self.schedules):
            moves = with_drops(game, actions)
            self.take(Solution(finished(game, moves).cost, moves))

    def take(self, event: Solution | LowerBound) -> None:
        """A lower bound replaces the last one of the same method."""
        if isinstance(event, Solution):
            schedules = {event.cost: event.moves} | self.schedules
            self.schedules = {cost: schedules[cost] for cost in pareto(schedules)}
        else:
            self._by_method[event.method] = event
            self.lower = self._combined(self._by_method.values())
        if not all_dominated(self.schedules, self.lower):
            raise RuntimeError("an engine proved a bound that a schedule beats")
        self._report(event)

    def _combined(self, parts: Iterable[LowerBound]) -> list[Cost]:
        trivial = [] if self.game.is_trivially_infeasible else [self.game.compulsory]
        return reduce(combined, (part.points for part in parts), trivial)

    def parts(self) -> list[LowerBound]:
        """Enough of the lower bounds to make up the whole, and proved ones where those do."""
        needed = list(self._by_method.values())
        for part in sorted(needed, key=lambda part: part.proof is not None):
            rest = [other for other in needed if other is not part]
            needed = rest if self._combined(rest) == self.lower else needed
        return needed
