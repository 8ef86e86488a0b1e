"""The least context, or the least memory, with which a game finishes.

More room never hurts, so the answer is a threshold. Heuristic schedules bring it down from above, by doubling and
bisection. Then backward searches that ignore costs try the sizes in doubt: one either finds a schedule, or runs out of
positions, which proves that size too small.

>>> from verify.pebbling.rules import Rules
>>> game = Game([[], [], [], [0, 1], [1, 2], [3, 4]], Rules(context=0, memory=0, inputs="free"))  # a pyramid
>>> search = CapacitySearch(game, CapacityBounds.trivial(game, "context"), report=lambda known: None)
>>> search.estimate(); search.search(limit=10_000)
>>> search.known.lower, search.known.upper
(4, 4)
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from verify.pebbling.board import finished
from verify.pebbling.engines.bounds import Bounds, Solution
from verify.pebbling.engines.lower_bounds import wavefronts
from verify.pebbling.engines.moves import Action
from verify.pebbling.engines.proofs import LowerBound, proof_limit
from verify.pebbling.engines.scheduling.heuristics import any_schedule
from verify.pebbling.engines.scheduling.orders import Orders
from verify.pebbling.engines.searching.astar import EXHAUSTED, FOUND, FULL
from verify.pebbling.engines.searching.backward import Backward
from verify.pebbling.engines.searching.search import Effort, Search
from verify.pebbling.engines.tuned import SEARCH_SHARE, effort_limit
from verify.pebbling.game import Game, Step
from verify.runtime import ram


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

    @property
    def moves(self) -> Sequence[Step]:
        return self.solution.moves if self.solution else ()


class CapacitySearch:
    """Closes in on the least size from both sides, and reports each step."""

    def __init__(self, game: Game, known: CapacityBounds, report: Callable[[CapacityBounds], None]) -> None:
        self._game, self.known, self._report = game, known, report
        self._orders = Orders(game)

    @property
    def settled(self) -> bool:
        return self.known.lower == self.known.upper

    def at(self, size: int) -> Game:
        return self._game.resized(self.known.capacity, size)

    def suffices(self, size: int, actions: list[Action]) -> None:
        bounds = Bounds(self.at(size))
        bounds.offer(actions)
        self.take(size, bounds)

    def take(self, size: int, bounds: Bounds) -> None:
        solution = Solution(*next(iter(bounds.schedules.items())))
        if self._game.weights:  # most sizes are no sum of values, so a schedule seldom fills its room
            board = finished(bounds.game, solution.moves)
            size = board.peak_memory if self.known.capacity == "memory" else board.peak_context
        self._learn(replace(self.known, upper=size, solution=solution))

    def too_small(self, size: int, *refutation: LowerBound) -> None:
        self._learn(replace(self.known, lower=size + 1, refutation=refutation))

    def _learn(self, known: CapacityBounds) -> None:
        if known.upper is not None and known.lower > known.upper:
            raise RuntimeError("an engine refuted a size that a schedule fits")
        self.known = known
        self._report(known)

    def estimate(self) -> None:
        """Bounds with no search: from schedules by doubling and bisection, and from a wavefront."""
        game, n, failed, stride = self._game, len(self._game.parents), self.known.lower - 1, 1
        grain = max(1, game.total_size // n // 8)  # a heuristic cannot tell sizes apart that are closer
        while (upper := self.known.upper) is None or upper - failed > grain:
            size = min(failed + stride, game.total_size) if upper is None else (failed + upper) // 2
            if (actions := any_schedule(self.at(size), self._orders, min(20 * n, 20_000))) is not None:
                self.suffices(size, actions)
            else:
                failed, stride = size, max(4 * stride, game.total_size // n)
        if (
            not self.settled
            and not game.rules.recompute
            and (self.known.capacity == "memory" or game.rules.memory is not None)
        ):
            front = wavefronts.widest(game)
            other = game.rules.context if self.known.capacity == "memory" else game.rules.memory or 0
            size = wavefronts.width_of(game, front) - 1 - other
            if size >= self.known.lower:
                self.too_small(size, LowerBound("wavefronts", [], [front]))

    def search(self, limit: float) -> None:
        """Try the smallest and the largest size in doubt by turns, until that much effort is spent.

        With weights there are too many sizes to climb through, so the middle one stands for the smallest.
        """
        n, effort, room = len(self._game.parents), Effort(), ram.share(SEARCH_SHARE) // 2
        searches: dict[int, Search] = {}
        hopeless: dict[int, bool] = {}  # and whether for lack of memory
        while effort.spent < min(limit, effort_limit(self._game)):
            doubtful = range(self.known.lower, self.known.upper or 0)
            low = max(0, doubtful.stop - doubtful.start) // 2 if self._game.weights else 0
            if not (sizes := {*doubtful[low : low + 1], *doubtful[-1:]} - hopeless.keys()):
                if any(full and size in doubtful for size, full in hopeless.items()):
                    raise MemoryError
                return
            searches = {
                size: searches.get(size) or Search(Backward.of(self.at(size)), effort, room, priced=False)
                for size in sorted(sizes)
            }
            size, search = min(searches.items(), key=lambda item: item[1].spent)
            if (outcome := search.advance(effort.slice, [])) == FOUND:
                self.suffices(size, search.found())
            elif outcome == EXHAUSTED:
                self.too_small(size, LowerBound("exhaustion", [], search.proof(proof_limit(n))))
            elif outcome == FULL:
                hopeless[size] = search.is_full
