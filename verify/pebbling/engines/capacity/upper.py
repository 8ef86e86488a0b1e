"""Upper bounds on a capacity: schedules that fit ever less.

The work is done on sequences of computes, with context and memory taken as one *room*. Each method lowers the peak by
bisection, and each sequence is then given its loads and stores in the least size that takes them.

1. The orders with no repeats give a first size, and a local search lowers the peak of the best.
2. With recomputation, values are made again on demand, or from checkpoints.
3. Last comes all that makes schedules for a frontier, so that a capacity misses none of those.

>>> from verify.pebbling.engines.capacity.bounds import CapacityBounds
>>> from verify.pebbling.families import build
>>> from verify.pebbling.game import Game
>>> from verify.pebbling.rules import Rules
>>> game = Game(build("fft:16").parents, Rules(context=0, memory=0, inputs="free"))
>>> search = CapacitySearch(game, CapacityBounds.trivial(game, "context"), report=lambda news: None)
>>> _ = list(Lowering(search).quickly())
>>> search.known.upper
6
"""

from collections.abc import Callable, Iterator
from functools import cached_property, partial
from itertools import chain, count, islice

from verify.pebbling.engines.bounds import Bounds
from verify.pebbling.engines.capacity.bounds import CapacitySearch
from verify.pebbling.engines.moves import actions_of, sequence_of
from verify.pebbling.engines.scheduling.heuristics import offer_schedules, scheduled
from verify.pebbling.engines.scheduling.liveness import room_by_step
from verify.pebbling.engines.scheduling.low_peak import low_peak_sequence
from verify.pebbling.engines.scheduling.orders import Orders
from verify.pebbling.engines.scheduling.recomputing import with_recomputation
from verify.pebbling.engines.scheduling.rematerialisation import Plans, better_orders, offer_plans

_FEW_REPEATS, _MOST_REPEATS = 20_000, 300_000


class Lowering:
    """Each public method yields between tries."""

    def __init__(self, search: CapacitySearch) -> None:
        self._search, self._game, self._orders = search, search.game, Orders(search.game)
        self._sequence = sequence_of(search.known.moves)  # the one with the lowest peak
        self._room = self._peak(self._sequence) if search.known.solution else self._game.total_size + 1
        # A heuristic cannot tell sizes apart that are closer.
        self._grain = max(1, self._game.total_size // len(self._game.parents) // 8)

    @cached_property
    def plans(self) -> Plans:
        """From the best order with no repeats."""
        orders = [*self._plain, *([low_peak_sequence(self._game)] if self._search.is_large else [])]
        return Plans(self._game, min(reversed(orders), key=self._peak))

    def first(self) -> Iterator[None]:
        """Orders with no repeats."""
        if self._search.known.upper is None:
            yield from self._take(self._orders.sequence(next(self._orders.plain())))
        if not self._search.settled:
            yield from self._take(self.plans.sequence)

    def quickly(self) -> Iterator[None]:
        """The methods that take about as long as reading the DAG."""
        yield from self.first()
        if self._search.is_large:
            yield from self._with_repeats(self._by_checkpoints)
        yield from self._with_repeats(partial(self._on_demand, min(20 * len(self._game.parents), _FEW_REPEATS)))

    def thoroughly(self, seed: int) -> Iterator[None]:
        """It ends only when the bounds meet."""
        yield from self.first()
        yield from self._with_repeats(self._by_checkpoints)
        for turn, order in enumerate(better_orders(self._game, self.plans.sequence, seed), 1):
            if self._search.settled:
                return
            if order:
                self.plans = Plans(self._game, order)
                yield from self._take(order)
            if is_due := turn.bit_count() == 1:  # ever longer tries, ever more seldom
                yield from self._with_repeats(partial(self._on_demand, min(4 * turn * _FEW_REPEATS, _MOST_REPEATS)))
            if order or is_due:
                yield from self._with_repeats(self._by_more_repeats)
            if is_due:
                yield from self._bisect(partial(self._as_frontier, 40 * turn), self._search.known.lower, self._upper)
            yield

    @cached_property
    def _plain(self) -> list[list[int]]:
        return list(map(self._orders.sequence, self._orders.plain()))

    def _peak(self, sequence: list[int]) -> int:
        return max(room_by_step(self._game, sequence), default=0)

    def _upper(self) -> int:
        return self._game.total_size + 1 if (upper := self._search.known.upper) is None else upper

    def _bisect(self, attempt: Callable[[int], Iterator[None]], low: int, best: Callable[[], int]) -> Iterator[None]:
        """Find about the least amount from `low` on at which an attempt lowers the `best`.

        Both ends come first, since most methods either do all that is wanted or no better than the others.
        """
        failed = low - 1
        for tries in count():
            if self._search.settled or best() - failed <= (1 if tries < 2 else self._grain):
                return
            amount = (low, best() - 1, (failed + best()) // 2)[min(tries, 2)]
            yield from attempt(amount)
            failed = amount if best() > amount else failed
            yield

    def _take(self, sequence: list[int]) -> Iterator[None]:
        """Give a sequence its loads and stores."""
        search, peak = self._search, self._peak(sequence)
        if peak < self._room:
            self._sequence, self._room = sequence, peak

        def attempt(size: int) -> Iterator[None]:
            if board := scheduled(search.at(size), sequence):
                search.suffices(size, actions_of(board.moves))
            yield

        yield from self._bisect(attempt, max(search.known.lower, peak - search.beside), self._upper)

    def _with_repeats(self, method: Callable[[int], list[int] | None]) -> Iterator[None]:
        def attempt(room: int) -> Iterator[None]:
            if sequence := method(room):
                yield from self._take(sequence)

        game, search = self._game, self._search
        # A slide may fill the board. Values of many sizes leave gaps on both sides, and need room to trade places.
        slacks = [0, 2 * max(game.sizes)] if search.beside and (game.weights or game.rules.sliding) else [0]
        for slack in slacks if game.rules.recompute else ():
            low = max(game.least_context, search.known.lower + search.beside - slack)
            yield from self._bisect(attempt, low, lambda: self._room)

    def _on_demand(self, repeats: int, room: int) -> list[int] | None:
        orders = [self.plans.sequence, *(self._plain[:2] if self._search.is_large else self._plain)]
        ranked, limit = self._orders.neediest_first, len(self._game.parents) + repeats
        return next(filter(None, (with_recomputation(self._game, s, room, ranked, limit) for s in orders)), None)

    def _by_checkpoints(self, room: int) -> list[int] | None:
        return self.plans.fitted(next(self.plans.binomial(room), None), room, trim=False)

    def _by_more_repeats(self, room: int) -> list[int] | None:
        starts = chain(self.plans.binomial(room), [self.plans.sequence, self._sequence])
        return next(filter(None, (self.plans.fitted(list(start), room, trim=False) for start in starts)), None)

    def _as_frontier(self, tries: int, size: int) -> Iterator[None]:
        bounds = Bounds(self._search.at(size))
        offer_schedules(bounds, Orders(bounds.game))
        for _ in () if bounds.schedules else islice(offer_plans(bounds), tries):
            if bounds.schedules:
                break
            yield
        if bounds.schedules:
            self._search.take(size, bounds)
            yield from self._take(sequence_of(self._search.known.moves))
