"""Schedules for games in which room is the limit: what is alive does not fit into context and memory together.

1. `low_peak` gives an order that keeps little alive.
2. `cuts` sees it as a chain, and `checkpoints` plans which cuts to keep and which blocks to run again.
3. `repeats` makes each plan fit, and fills the room that it leaves. Other starts are the order with no plan at all,
   and `recomputing`, which makes values again on demand and suits wide DAGs.
4. `greedy_eviction` adds the loads and stores, so the checkpoints that are read last go to memory.
5. Local searches then take turns on the order and on the repeats.

Plans that use only a part of the memory take more calls and fewer transfers, and fill out the frontier.

>>> from verify.pebbling.families import build
>>> from verify.pebbling.rules import Rules
>>> bounds = Bounds(Game(build("adjoint:100").parents, Rules(7, 0, "stream", sliding=True)))
>>> _ = next(offer_plans(bounds))
>>> bounds.points
[(418, 0)]
"""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import accumulate, islice, pairwise
from math import inf

from verify.pebbling.board import Board
from verify.pebbling.engines.bounds import Bounds
from verify.pebbling.engines.moves import actions_of
from verify.pebbling.engines.scheduling.checkpoints import Binomial, reversal
from verify.pebbling.engines.scheduling.cuts import Chain, chains_of
from verify.pebbling.engines.scheduling.greedy_eviction import evicted
from verify.pebbling.engines.scheduling.liveness import room_by_step, without_waste
from verify.pebbling.engines.scheduling.low_peak import low_peak_sequence
from verify.pebbling.engines.scheduling.orders import Orders
from verify.pebbling.engines.scheduling.recomputing import with_recomputation
from verify.pebbling.engines.scheduling.repeats import Repeats
from verify.pebbling.game import Game

_MOST_STEPS = 600_000  # of a plan
_TABLE_BLOCKS = 128
_WORK = 400_000  # steps gone through in one turn of a local search
_ROOMIER = (100, 110, 125, 150)  # percent of the room that a table plans for, since it counts on the safe side


def offer_plans(bounds: Bounds) -> Iterator[None]:
    """Yields between tries. It goes on for ever, unless the room holds an order with no repeats."""
    game, best = bounds.game, None
    plans = Plans(game, low_peak_sequence(game))
    orders, is_new = better_orders(game, plans.sequence), True
    room = game.rules.context + game.usable_memory
    # A slide may fill the board. Values of many sizes leave gaps on both sides, and need room to trade places.
    slacks = [max(1, max(game.sizes) * k // 4) for k in (1, 1, 2, 4)] if game.rules.memory else []
    while True:
        for sequence in plans.fitting(room) if is_new else ():
            while sequence and plans.cost(sequence) < plans.cost(best):
                if _offer(bounds, sequence):
                    best = sequence
                elif best is None and slacks:
                    room -= slacks.pop(0)
                    sequence = plans.fitted(sequence, room)
                else:
                    break
            yield
        for sequence in plans.with_less_memory(room) if is_new else ():
            _offer(bounds, sequence)
            yield
        if plans.peak <= room or not plans.sequence:
            return
        if best and (sequence := plans.improved(best, room)) != best and _offer(bounds, sequence):
            best = sequence
        yield
        order = next(orders)
        plans, is_new = (plans, False) if order is None else (Plans(game, order), True)


def better_orders(game: Game, sequence: list[int], seed: int = 0) -> Iterator[list[int] | None]:
    """An order with a lower peak after each turn of the local search, or None."""
    from verify.pebbling.engines.scheduling.peak_search import PeakSearch

    search = PeakSearch(game, sequence, seed)
    while True:
        yield search.best if search.take_turn() else None


def _offer(bounds: Bounds, sequence: list[int]) -> bool:
    """False if the values cannot be shared out between context and memory."""
    board = evicted(bounds.game, sequence, "write-aware")
    if isinstance(board, Board):
        bounds.offer(actions_of(board.moves))
    return isinstance(board, Board)


class Plans:
    """Sequences with repeats, all made from one without. A room is that of context and memory together."""

    def __init__(self, game: Game, sequence: list[int]) -> None:
        time = {v: t for t, v in enumerate(sequence)}  # so that ties do not go by the node list
        self._game = replace(game, parents=[sorted(us, key=lambda u: time.get(u, -1)) for us in game.parents])
        self.sequence, self.peak = sequence, max(room_by_step(game, sequence), default=0)
        self._repeats = Repeats(self._game)

    def cost(self, sequence: list[int] | None) -> float:
        return inf if sequence is None else self._repeats.cost(sequence)

    def fitted(self, sequence: list[int] | None, room: int, trim: bool = True) -> list[int] | None:
        if not (sequence and self._game.rules.recompute):
            return self.sequence if self.peak <= room else None
        return self._repeats.fitted(sequence, room, trim=trim)

    def fitting(self, room: int) -> Iterator[list[int] | None]:
        """Tries at a cheap sequence that fits, the quickest first. A try that fails gives None."""
        if self.peak <= room or not self._game.rules.recompute:
            yield self.fitted(self.sequence, room)
            return
        lengths = []
        for plan in self.binomial(room):
            yield (sequence := self.fitted(plan, room))
            lengths += [len(sequence)] if sequence else []
        if demanded := self.on_demand(room, 2 * min(lengths, default=_MOST_STEPS // 4)):
            yield self.fitted(demanded, room)
        yield self.fitted(self.sequence, room)
        from verify.pebbling.engines.scheduling.checkpoint_table import Table

        for chain in chains_of(self._game, self.sequence, _TABLE_BLOCKS):
            table = Table(chain, min(self.peak, room * _ROOMIER[-1] // 100))
            for planned in sorted({room * percent // 100 for percent in _ROOMIER}):
                yield self.fitted(reversal(table, [(0, len(chain.blocks), planned)], _MOST_STEPS), room)

    def binomial(self, room: int) -> Iterator[list[int]]:
        """Plans by Revolve's rule. They have wasted steps, and on a DAG that is no chain they may not fit."""
        for planner in self._binomials:
            if planner.least_room <= room and (
                plan := reversal(planner, [(0, len(planner.chain.blocks), room)], _MOST_STEPS)
            ):
                yield plan

    def on_demand(self, room: int, most_steps: int) -> list[int] | None:
        """The cheapest sequence that forgets what is read last, from this order and from the plain ones."""
        best = None
        for sequence in self._starts:
            longer = with_recomputation(self._game, sequence, room, self._orders.neediest_first, most_steps)
            if longer and self.cost(longer) < self.cost(best):
                best, most_steps = longer, min(most_steps, 3 * len(longer) // 2)
        return best

    def improved(self, sequence: list[int], room: int) -> list[int]:
        """The end of a walk among neighbours that cost no more."""
        limit = self._repeats.work + min(_WORK, 300 * len(sequence))
        while self._repeats.work < limit:
            neighbour = self._repeats.varied(sequence, room)
            sequence = neighbour if neighbour and self.cost(neighbour) <= self.cost(sequence) else sequence
        return sequence

    def with_less_memory(self, room: int) -> Iterator[list[int]]:
        """Sequences that fill ever more of the memory, in two ways.

        Checkpoints in memory either count like any others, or are written once, on the first way forwards. Those
        cut the chain into parts of equal cost, and each part is reversed within the context.
        """
        game = self._game
        least = game.rules.context + game.least_memory
        if not game.rules.recompute or min(room, self.peak) <= least:
            return
        planner = min(self._binomials, key=lambda planner: (planner.least_room, -len(planner.chain.blocks)))
        blocks, widths, parts = planner.chain.blocks, planner.chain.widths, 1
        costs = list(accumulate((block.cost for block in blocks), initial=0))
        while parts <= len(blocks) and (more := least + (parts - 1) * planner.typical) < min(room, self.peak):
            cuts = sorted({bisect_left(costs, costs[-1] * k // parts, hi=len(blocks) - 1) for k in range(parts)})
            apart = [(a, b, least - widths[a]) for a, b in pairwise([*cuts, len(blocks)])]
            for plan in ([(0, len(blocks), more)], apart):
                fits = all(left >= planner.least_room for *_, left in plan)
                if fits and (steps := reversal(planner, plan, _MOST_STEPS)):
                    yield without_waste(game, steps)
            parts += 1 + parts // 2

    @cached_property
    def _orders(self) -> Orders:
        return Orders(self._game)

    @cached_property
    def _starts(self) -> list[list[int]]:
        return [self.sequence, *map(self._orders.sequence, islice(self._orders.plain(), 2))]

    @cached_property
    def _binomials(self) -> list[Binomial]:
        """The finest chain first. Where cuts differ in size, the typical one is either narrow or middling."""
        chains = list(chains_of(self._game, self.sequence, len(self.sequence)))[::-1]
        return [Binomial(chain, typical) for chain in chains for typical in _typical_widths(chain)]


def _typical_widths(chain: Chain) -> list[int]:
    widths = sorted(chain.widths[1:-1]) or [1]
    return sorted({widths[len(widths) // k] for k in (2, 5, 20)})
