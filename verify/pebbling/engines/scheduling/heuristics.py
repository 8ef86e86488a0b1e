"""Good schedules for a DAG of any size, with no search.

A schedule is made in two stages. `orders` proposes orders of the computes, and `greedy_eviction` adds the loads and
stores to each. The cheapest result is kept. Then `recomputing` rewrites the best order to hold fewer values at a time,
which either makes it fit a tight memory or trades calls for transfers.

>>> from verify.pebbling.rules import Rules
>>> bounds = Bounds(Game([[], [], [0, 1], [], [], [3, 4], [2, 5]], Rules(context=3)))  # a tree over four leaves
>>> offer_schedules(bounds, Orders(bounds.game))
>>> bounds.points
[(3, 7)]
"""

from collections.abc import Iterator, Sequence
from itertools import chain
from math import inf

from verify.pebbling.board import Board, IllegalMove
from verify.pebbling.engines.bounds import Bounds
from verify.pebbling.engines.moves import Action, actions_of, sequence_of
from verify.pebbling.engines.scheduling.greedy_eviction import GaveUp, evicted
from verify.pebbling.engines.scheduling.orders import Orders, typical_slots
from verify.pebbling.engines.scheduling.recomputing import with_recomputation
from verify.pebbling.game import Game

_FEW_NODES = 32  # up to here the search is quicker than more orders
_MAX_REPEATS = 300_000


def scheduled(game: Game, sequence: list[int], most_transfers: float = inf) -> Board | None:
    """The board after making the nodes in this order, or None if that does not fit or takes too many transfers."""
    board = evicted(game, sequence, "write-aware", most_transfers)
    return None if isinstance(board, GaveUp) else board


def offer_or_evict_anew(bounds: Bounds, actions: Sequence[Action]) -> None:
    """Offer a plan that may have misjudged the room. If it does not fit, only the order of its computes is kept."""
    try:
        bounds.offer(actions)
    except IllegalMove:
        if board := scheduled(bounds.game, sequence_of(actions)):
            bounds.offer(actions_of(board.moves))


def any_schedule(game: Game, orders: Orders, patience: int) -> list[Action] | None:
    """The first schedule that fits, with at most `patience` computes repeated."""
    sequences = [orders.sequence(order) for order in orders.plain()]
    tries = chain((scheduled(game, s) for s in sequences), _fitted(game, orders, sequences, patience))
    return next((actions_of(board.moves) for board in tries if board), None)


def offer_schedules(bounds: Bounds, orders: Orders) -> None:
    game, n = bounds.game, len(bounds.game.parents)
    best, fewest = list[list[int]](), inf
    for order in chain(orders.plain(), orders.tiled(min(typical_slots(game), n)) if n > _FEW_NODES else ()):
        sequence = orders.sequence(order)
        if (board := scheduled(game, sequence, fewest)) and board.transfers < fewest:
            best, fewest = [sequence], board.transfers
            bounds.offer(actions_of(board.moves))
        elif len(best) < 3:
            best.append(sequence)
        if bounds.settled:
            return
    if not bounds.schedules:
        for board in _fitted(game, orders, best, min(50 * n * n, _MAX_REPEATS)):
            bounds.offer(actions_of(board.moves))
    if game.rules.recompute and n > _FEW_NODES:
        _trade_calls_for_transfers(bounds, orders, best[0])


def _trade_calls_for_transfers(bounds: Bounds, orders: Orders, sequence: list[int]) -> None:
    """Pretend that memory is smaller than it is, so that values are computed again in place of being stored."""
    game, n, spare = bounds.game, len(bounds.game.parents), 0
    while game.least_memory + spare < game.usable_memory:
        slots = game.rules.context + game.least_memory + spare
        if longer := with_recomputation(game, sequence, slots, orders.neediest_first, 3 * n + 5000):
            if board := scheduled(game, longer):
                bounds.offer(actions_of(board.moves))
            if len(longer) == len(sequence):
                break
        spare = 4 * spare or max(1, game.total_size // n)


def _fitted(game: Game, orders: Orders, sequences: list[list[int]], patience: int) -> Iterator[Board]:
    """Schedules for sequences that overfill the memory as they are. Each repeats no more computes than the last."""
    if not game.rules.recompute or game.rules.memory is None:
        return
    # A slide may fill the board. Values of many sizes leave gaps on both sides, and need room to trade places.
    slacks = [max(game.sizes) * k // 2 for k in (1, 2, 4)] if game.weights else [1] * game.rules.sliding
    for sequence in sequences:
        for slack in (0, *slacks):
            slots = game.rules.context + game.rules.memory - slack
            if not (
                longer := with_recomputation(game, sequence, slots, orders.neediest_first, len(sequence) + patience)
            ):
                break
            if board := scheduled(game, longer):
                patience = len(longer) - len(sequence)
                yield board
                break
