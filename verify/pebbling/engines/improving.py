"""Side jobs that improve the schedules for as long as there is time.

The solver's first process proves what it can. Any process that is free meanwhile takes one of these jobs, each of
which starts from the best schedule that anyone has reported. The first tries further orders. Then each job aims at one
part of the frontier: the schedule with no repeats, or the cheapest at some prices. It anneals that schedule, and now
and then first finds the best evictions for its order.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from itertools import accumulate, takewhile

from verify.pebbling.engines.bounds import Bounds, Solution
from verify.pebbling.engines.moves import actions_of, sequence_of
from verify.pebbling.engines.proofs import LowerBound
from verify.pebbling.engines.scheduling import annealing
from verify.pebbling.engines.scheduling.eviction_programme import best_evictions
from verify.pebbling.engines.scheduling.heuristics import offer_or_evict_anew, scheduled
from verify.pebbling.engines.scheduling.low_peak import low_peak_orders
from verify.pebbling.engines.scheduling.orders import Orders
from verify.pebbling.game import Game, Prices
from verify.runtime.anytime import Job

_Report = Callable[[Solution | LowerBound], None]
_LEAST_EFFORT, _MOST_EFFORT = 300_000, 10_000_000  # of a job, in microseconds


def aims(game: Game, prices: Prices | None) -> dict[Prices | None, int]:
    """The prices to work at, with None for no repeats, and the weight of each. The first two matter most."""
    if not game.rules.recompute:
        return {None: 1}
    if game.usable_memory == 0:
        return {(1, 0): 1}
    if prices:
        return {prices: 8, None: 1}
    calls, size = sum(game.costs) or 1, game.total_size or 1  # at these prices, a typical call is worth a transfer
    return {(1, 1): 12, None: 12, (2 * size, calls): 1, (6 * size, calls): 1, (size, 4 * calls): 1}


def side_jobs(bounds: Bounds, prices: Prices | None) -> Iterator[Job | None]:
    """`bounds` is the caller's, and holds all that has been reported."""
    game, turns = bounds.game, Counter[Prices | None]()
    if not bounds.settled:
        yield _try_orders, (game,)
    while not bounds.settled:
        # An aim gets turns by its weight, and by how much may still be gained there.
        shares = {aim: weight * _gap(bounds, aim) for aim, weight in aims(game, prices).items()}
        aim = max(shares, key=lambda aim: shares[aim] / (1 + turns[aim]))
        if not shares[aim] or (cost := bounds.cheapest(aim)) is None:
            yield None
            continue
        turns[aim] += 1
        effort = min(_LEAST_EFFORT * (4 + turns[aim]) // 4, _MOST_EFFORT) + 100 * len(game.parents)
        start, evicts = Solution(cost, bounds.schedules[cost]), turns[aim] % 4 == 0
        yield _improve, (game, start, aim, turns.total(), effort, evicts)


def _gap(bounds: Bounds, aim: Prices | None) -> float:
    """The share of the best price that the lower bound leaves open, up to a tenth. It is 0 if there is no schedule."""
    if (cost := bounds.cheapest(aim)) is None:
        return 0
    call, transfer = aim or (0, 1)
    price = call * cost[0] + transfer * cost[1]
    least = min(call * calls + transfer * transfers for calls, transfers in bounds.lower if aim or calls <= cost[0])
    return min((price - least) / (price or 1), 0.1)


def _try_orders(game: Game, report: _Report) -> None:
    bounds, orders = Bounds(game, report), Orders(game)
    for order in low_peak_orders(game)[:3]:
        if board := scheduled(game, orders.sequence(order)):
            bounds.offer(actions_of(board.moves))


def _improve(
    game: Game, start: Solution, aim: Prices | None, seed: int, effort: int, evicts: bool, report: _Report
) -> None:
    bounds = Bounds(game, lambda event: None if event is start else report(event))
    bounds.take(start)
    if evicts and (actions := best_evictions(game, sequence_of(start.moves), seconds=effort / 2e6)):
        offer_or_evict_anew(bounds, actions)
    for _ in takewhile(effort.__gt__, accumulate(annealing.runs(bounds, aim, 10 * seed))):
        pass
