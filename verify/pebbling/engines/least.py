"""The least context, or the least memory, with which a game finishes."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from verify.checker.pebbling.game import Game, Step
from verify.pebbling.engines.floors import wavefronts
from verify.pebbling.engines.ledger import Floor, Ledger, Played
from verify.pebbling.engines.scheduling.heuristics import any_schedule
from verify.pebbling.engines.scheduling.moves import Action, peak_use
from verify.pebbling.engines.scheduling.orders import Orders
from verify.pebbling.engines.searching.astar import EXHAUSTED, FOUND, FULL
from verify.pebbling.engines.searching.search import Effort, Search
from verify.pebbling.engines.searching.weighted_search import rules_of, search_of
from verify.pebbling.engines.tuned import SEARCH_SHARE, effort_limit, proof_limit
from verify.runtime import ram


@dataclass(frozen=True)
class Least:
    """Bounds on the least number of `slots`, "context" or "memory". `floors` refute `lower` - 1."""

    slots: str
    lower: int
    floors: Sequence[Floor] = ()
    upper: int | None = None
    played: Played | None = None

    @classmethod
    def plain(cls, game: Game, slots: str) -> "Least | None":
        """What is known with no search, or None if no number would do."""
        if resized(game, slots, game.total_size).cramped:
            return None
        return cls(slots, game.least_context if slots == "context" else game.least_memory)

    @property
    def moves(self) -> Sequence[Step]:
        return self.played.moves if self.played else ()


def resized(game: Game, slots: str, size: int) -> Game:
    other = replace(game, context=size) if slots == "context" else replace(game, memory=size)
    # These are slow to find again.
    vars(other).update(order=game.order, given=game.given, sinks=game.sinks, least_context=game.least_context)
    return other


class Narrowing:
    """Closes in on the least size from both sides, and reports each step."""

    def __init__(self, game: Game, known: Least, report: Callable[[Least], None]) -> None:
        self._game, self.known, self._report = game, known, report
        self._orders = Orders(game)

    @property
    def settled(self) -> bool:
        return self.known.lower == self.known.upper

    def at(self, size: int) -> Game:
        return resized(self._game, self.known.slots, size)

    def suffices(self, size: int, actions: list[Action]) -> None:
        ledger = Ledger(self.at(size))
        ledger.offer(actions)
        self.take(size, ledger)

    def take(self, size: int, ledger: Ledger) -> None:
        played = Played(*next(iter(ledger.schedules.items())))
        if self._game.weights:  # most sizes are no sum of values, so a schedule seldom fills its room
            size = peak_use(self._game, played.moves)[self.known.slots == "memory"]
        self._learn(replace(self.known, upper=size, played=played))

    def too_small(self, size: int, *floors: Floor) -> None:
        self._learn(replace(self.known, lower=size + 1, floors=floors))

    def _learn(self, known: Least) -> None:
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
        if not self.settled and not game.recompute and (self.known.slots == "memory" or game.memory is not None):
            front = wavefronts.widest(game, self._orders.children)
            other = game.context if self.known.slots == "memory" else game.memory or 0
            size = wavefronts.width_of(game, front) - 1 - other
            if size >= self.known.lower:
                self.too_small(size, Floor("wavefronts", [], [front]))

    def search(self, limit: float) -> None:
        """Try the smallest and the largest size in doubt by turns, until that much effort is spent.

        With weights there are too many sizes to climb through, so the middle one stands for the smallest.
        """
        n, effort, room = len(self._game.parents), Effort(), ram.share(SEARCH_SHARE) // 2
        searches: dict[int, Search] = {}
        hopeless: dict[int, bool] = {}  # and whether for lack of memory
        while effort.spent < min(limit, effort_limit(self._game)):
            doubtful = range(self.known.lower, self.known.upper or 0)
            low = len(doubtful) // 2 if self._game.weights else 0
            if not (sizes := {*doubtful[low : low + 1], *doubtful[-1:]} - hopeless.keys()):
                if any(hopeless.get(size) for size in doubtful):
                    raise MemoryError
                return
            searches = {
                size: searches.get(size) or search_of(rules_of(self.at(size)), effort, room, priced=False)
                for size in sorted(sizes)
            }
            size, search = min(searches.items(), key=lambda item: item[1].spent)
            if (outcome := search.advance(effort.slice, [])) == FOUND:
                self.suffices(size, search.found())
            elif outcome == EXHAUSTED:
                self.too_small(size, Floor("exhaustion", [], search.closed_labels(proof_limit(n))))
            elif outcome == FULL:
                hopeless[size] = search.is_full
