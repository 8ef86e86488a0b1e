"""Good schedules for a DAG of any size, with no search."""

from collections.abc import Iterator
from itertools import chain

from verify.checker.pebbling.game import Game
from verify.pebbling.engines.ledger import Ledger
from verify.pebbling.engines.scheduling import belady
from verify.pebbling.engines.scheduling.evicting import NoRoom, evicted
from verify.pebbling.engines.scheduling.moves import Action
from verify.pebbling.engines.scheduling.orders import Orders, typical_slots
from verify.pebbling.engines.scheduling.recomputing import squeezed

_FEW_NODES = 32  # up to here the search is quicker than more orders
_MAX_REPEATS = 300_000
_FREE_MOVES = ("evict", "delete", "emit")


def scheduled(game: Game, sequence: list[int]) -> list[Action] | None:
    if not game.weights:
        return belady.scheduled(game, sequence)
    moves = evicted(game, sequence, "thrifty")
    return None if isinstance(moves, NoRoom) else [move[:2] for move in moves if move[0] not in _FREE_MOVES]


def any_schedule(game: Game, orders: Orders, patience: int) -> list[Action] | None:
    """The first schedule that fits, with at most `patience` computes repeated."""
    sequences = [orders.sequence(order) for order in orders.plain()]
    tries = chain((scheduled(game, s) for s in sequences), _recomputing(game, orders, sequences, patience))
    return next((actions for actions in tries if actions is not None), None)


def offer_schedules(ledger: Ledger, orders: Orders) -> None:
    game, n = ledger.game, len(ledger.game.parents)
    tried: list[tuple[float, list[int]]] = []
    for order in chain(orders.plain(), orders.tiled(min(typical_slots(game), n)) if n > _FEW_NODES else ()):
        sequence = orders.sequence(order)
        cost = ledger.offer(scheduled(game, sequence))
        tried.append((float("inf") if cost is None else cost[1], sequence))
        if ledger.settled:
            return
    best = [sequence for _, sequence in sorted(tried, key=lambda pair: pair[0])[:3]]
    if not ledger.schedules:
        for actions in _recomputing(game, orders, best, min(50 * n * n, _MAX_REPEATS)):
            ledger.offer(actions)
    # Fewer slots than there are trade calls for transfers.
    spare, most = 0, game.total_size if game.memory is None else min(game.total_size, game.memory)
    while game.recompute and n > _FEW_NODES and game.least_memory + spare < most:
        slots = game.context + game.least_memory + spare
        if shorter := squeezed(game, best[0], slots, orders.neediest_first, 3 * n + 5000):
            ledger.offer(scheduled(game, shorter))
            if len(shorter) == len(best[0]):
                break
        spare = 4 * spare or game.total_size // n


def _recomputing(
    game: Game, orders: Orders, sequences: list[list[int]], patience: int
) -> Iterator[list[Action] | None]:
    if not game.recompute or game.memory is None:
        return
    # A slide may fill the board. Values of many sizes leave gaps on both sides, and need room to trade places.
    slacks = [max(game.sizes) * k // 2 for k in (1, 2, 4)] if game.weights else [1] * game.sliding
    for sequence in sequences:
        limit = len(sequence) + patience
        fitted = squeezed(game, sequence, game.context + game.memory, orders.neediest_first, limit)
        actions = None if fitted is None else scheduled(game, fitted)
        for slack in slacks:
            if fitted and actions is None:
                fitted = squeezed(game, sequence, game.context + game.memory - slack, orders.neediest_first, limit)
                actions = None if fitted is None else scheduled(game, fitted)
        if fitted and actions is not None:
            patience = len(fitted) - len(sequence)
        yield actions
