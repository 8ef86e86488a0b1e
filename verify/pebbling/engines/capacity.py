"""The least context, or the least memory, with which a game finishes.

More room never hurts, so the answer is a threshold. The two sides can run apart, and their bounds be merged.

- **From above,** an order with a low peak gives a first size. Bisection then tries smaller ones with the methods that
  make schedules for a frontier, the quick ones first, while a local search lowers the peak of the order.
- **From below,** a flow shows what is alive at one moment. Backward searches that ignore costs try the sizes in doubt,
  on small subgraphs and on the whole. One either finds a schedule, or runs out of positions and so refutes that size.

>>> from verify.pebbling.rules import Rules
>>> game = Game([[], [], [], [0, 1], [1, 2], [3, 4]], Rules(context=0, memory=0, inputs="free"))  # a pyramid
>>> search = CapacitySearch(game, CapacityBounds.trivial(game, "context"), report=lambda known: None)
>>> search.close_in()
>>> search.known.lower, search.known.upper
(4, 4)
"""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from heapq import nlargest
from itertools import chain, count, islice, product, zip_longest

from verify.pebbling.board import finished
from verify.pebbling.engines.bounds import Bounds, Solution
from verify.pebbling.engines.lower_bounds import wavefronts
from verify.pebbling.engines.lower_bounds.flows import Moment, moments
from verify.pebbling.engines.lower_bounds.subgraphs import around, refutation, subgame
from verify.pebbling.engines.moves import Action, actions_of
from verify.pebbling.engines.proofs import LowerBound, proof_limit
from verify.pebbling.engines.scheduling.heuristics import any_schedule, offer_schedules, scheduled
from verify.pebbling.engines.scheduling.liveness import room_by_step
from verify.pebbling.engines.scheduling.low_peak import low_peak_sequence
from verify.pebbling.engines.scheduling.orders import Orders
from verify.pebbling.engines.scheduling.peak_search import PeakSearch
from verify.pebbling.engines.scheduling.rematerialisation import Plans, offer_plans
from verify.pebbling.engines.searching.astar import EXHAUSTED, FOUND, FULL
from verify.pebbling.engines.searching.backward import Backward
from verify.pebbling.engines.searching.search import Effort, Search
from verify.pebbling.engines.tuned import SEARCH_SHARE, effort_limit
from verify.pebbling.game import Game, Step
from verify.runtime import ram

_FEW_NODES = 32  # up to here the search is quicker than more methods
_SUBGRAPH_SIZES = (8, 12, 16, 22, 30)
_SUBGRAPH_EFFORT = 400_000  # so that the checker needs about a second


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
    """Closes in on the least size from both sides, and reports each step."""

    def __init__(self, game: Game, known: CapacityBounds, report: Callable[[CapacityBounds], None]) -> None:
        self._game, self.known, self._report = game, known, report
        self._is_large = len(game.parents) > _FEW_NODES
        self._beside = game.rules.context if known.capacity == "memory" else game.usable_memory  # the rest of the room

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

    def _learn(self, other: CapacityBounds) -> None:
        if (known := self.known.merged(other)) is not self.known:
            self.known = known
            self._report(known)

    def close_in(self) -> None:
        """Both sides by turns, in one process."""
        for _ in zip_longest(self.from_above() if self._is_large else (), self.from_below()):
            if self.settled:
                return

    def from_above(self) -> Iterator[None]:
        """Lower the upper bound. Yields between tries, and ends only when the bounds meet."""
        game, plans = self._game, self._plans
        yield from self._first_schedules()
        search = PeakSearch(game, plans.sequence)
        for turn in count():
            if self.settled:
                return
            if search.take_turn():
                self._plans = plans = Plans(game, search.best)
                yield from self._bisect(self._planned)
            if turn.bit_count() < 2:  # ever longer tries, ever more seldom
                yield from self._bisect(partial(self._by_portfolio, tries=16 * (turn + 1)), from_the_top=True)
            yield

    def from_below(self) -> Iterator[None]:
        """Raise the lower bound, and yield between tries. Raises MemoryError if the search runs out of memory."""
        yield from self._by_flows()
        yield from self._first_schedules()  # they say which sizes are worth a search
        for _ in zip_longest(self._by_subgraphs() if self._is_large else (), self._searching()):
            if self.settled:
                return
            yield

    def estimate(self, effort: int) -> None:
        """Bounds from the quick methods, and from a search of that effort."""
        deque(chain(self._first_schedules(), self._by_flows()), 0)
        any(spent >= effort for spent in self._searching())

    @cached_property
    def _plans(self) -> Plans:
        return Plans(self._game, low_peak_sequence(self._game))

    @cached_property
    def _orders(self) -> Orders:
        return Orders(self._game)

    def _first_schedules(self) -> Iterator[None]:
        if self.known.upper is None:
            size = max(self.known.lower, self._plans.peak - self._beside) if self._is_large else self.known.lower
            if self._is_large and (actions := self._planned(size)) is not None:
                self.suffices(size, actions)
            yield from self._bisect(self._planned) if self._is_large else ()
            patience = min(20 * len(self._game.parents), 20_000)
            yield from self._bisect(
                lambda size: any_schedule(self.at(size), self._orders, patience), from_the_top=self._is_large
            )

    def _bisect(self, attempt: Callable[[int], list[Action] | None], from_the_top: bool = False) -> Iterator[None]:
        """Find about the least size at which an attempt succeeds. From the top, one that is no better fails soon."""
        game, failed = self._game, self.known.lower - 1
        typical = max(1, game.total_size // len(game.parents))
        grain = max(1, typical // 8)  # a heuristic cannot tell sizes apart that are closer
        stride = 1
        while (upper := self.known.upper) is None or upper - failed > (1 if stride == 1 else grain):
            if upper is None:
                size = min(failed + stride, game.total_size)
            else:
                size = max((failed + upper) // 2, upper - stride if from_the_top else 0)
            if (actions := attempt(size)) is None:
                failed = size
            else:
                self.suffices(size, actions)
            stride = max(4 * stride, typical)
            yield

    def _planned(self, size: int) -> list[Action] | None:
        """By the quick plans, or by more repeats in the best schedule so far."""
        plans, room, game = self._plans, size + self._beside, self.at(size)
        so_far = [v for op, v, _ in self.known.moves if op in ("input", "compute")]
        sequences = chain(plans.fitting(room, tables=False), (plans.fitted(steps, room) for steps in [so_far]))
        boards = (scheduled(game, sequence) for sequence in sequences if sequence is not None)
        return next((actions_of(board.moves) for board in boards if board), None)

    def _by_portfolio(self, size: int, tries: int) -> list[Action] | None:
        bounds = Bounds(self.at(size))
        offer_schedules(bounds, self._orders)
        for _ in islice(offer_plans(bounds, self._plans.sequence), tries):
            if bounds.schedules:
                break
        return next(map(actions_of, bounds.schedules.values()), None)

    @cached_property
    def _moments(self) -> list[Moment]:
        return moments(self._game, self._plans.sequence)

    def _by_flows(self) -> Iterator[None]:
        game = self._game
        if self.settled or self._beside >= game.total_size:
            return
        if not self._is_large and not game.rules.recompute:  # greedy paths do here, and need no linear programme
            front = wavefronts.widest(game)
            self.too_small(wavefronts.width_of(game, front) - 1 - self._beside, LowerBound("wavefronts", [], [front]))
        for moment in self._moments if self._is_large else ():
            room, proof = moment.least_room()
            self.too_small(room - 1 - self._beside, proof)
            yield

    def _by_subgraphs(self) -> Iterator[None]:
        game, rooms = self._game, room_by_step(self._game, self._plans.sequence)
        fullest = [self._plans.sequence[t] for t in nlargest(2, range(len(rooms)), key=rooms.__getitem__)]
        centres = [max(range(len(game.parents)), key=game.need), *(m.node for m in self._moments[:2]), *fullest]
        for size, centre in product(_SUBGRAPH_SIZES, dict.fromkeys(centres)):
            part = subgame(game, nodes := around(game, centre, size), room := self.known.lower + self._beside)
            inner = CapacitySearch(part, CapacityBounds("context", part.least_context), lambda known: None)
            deque(inner._first_schedules(), 0)
            if (inner.known.upper or 0) > room:
                any(spent >= _SUBGRAPH_EFFORT for spent in inner._searching())
            if inner.known.lower > room and (proof := refutation(nodes, inner.known.refutation)).proof:
                self.too_small(inner.known.lower - 1 - self._beside, proof)
            yield

    def _searching(self) -> Iterator[int]:
        """Try the smallest and the largest size in doubt by turns. Yields the effort so far.

        With weights there are too many sizes to climb through, so the middle one stands for the smallest.
        """
        n, effort, room = len(self._game.parents), Effort(), ram.share(SEARCH_SHARE) // 2
        searches: dict[int, Search] = {}
        hopeless: dict[int, bool] = {}  # and whether for lack of memory
        while effort.spent < effort_limit(self._game):
            low, high = self.known.lower, (self.known.upper or 0) - 1
            sizes = {(low + high + 1) // 2 if self._game.weights else low, high} - hopeless.keys()
            if low > high or not sizes:
                if any(full for size, full in hopeless.items() if low <= size <= high):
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
            yield effort.spent
