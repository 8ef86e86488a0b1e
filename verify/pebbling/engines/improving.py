"""Side jobs that improve the schedules for as long as there is time.

The solver's first process proves what it can. Any process that is free meanwhile takes one of these jobs, each of
which starts from the best schedule that anyone has reported. The first tries further orders. Then each job aims at one
part of the frontier: the schedule with no repeats, or the cheapest at some prices. It finds the best evictions for
that schedule's order, unless an earlier job has, and then anneals it.
"""

from collections.abc import Callable, Iterator
from itertools import accumulate, count, cycle, takewhile

from verify.pebbling.engines.bounds import Bounds, Solution
from verify.pebbling.engines.moves import actions_of, sequence_of
from verify.pebbling.engines.proofs import LowerBound
from verify.pebbling.engines.scheduling import annealing
from verify.pebbling.engines.scheduling.eviction_programme import best_evictions
from verify.pebbling.engines.scheduling.heuristics import offer_or_evict_anew, scheduled
from verify.pebbling.engines.scheduling.low_peak import low_peak_orders
from verify.pebbling.engines.scheduling.orders import Orders
from verify.pebbling.game import Cost, Game, Prices
from verify.pebbling.pareto import is_dominated
from verify.runtime.anytime import Job

_Report = Callable[[Solution | LowerBound], None]
_LEAST_EFFORT, _MOST_EFFORT = 300_000, 10_000_000  # of a job, in microseconds


def aims(game: Game, prices: Prices | None) -> list[Prices | None]:
    """The prices to work at, with None for no repeats. Each is listed as often as it deserves a turn."""
    if not game.rules.recompute:
        return [None]
    if game.usable_memory == 0:
        return [(1, 0)]
    if prices:
        return [prices, prices, prices, None]
    calls, size = sum(game.costs) or 1, game.total_size or 1  # at these prices, a typical call is worth a transfer
    return [(1, 1), None, (1, 1), (2 * size, calls), (1, 1), None, (6 * size, calls), (1, 1), (size, 4 * calls)]


def side_jobs(bounds: Bounds, prices: Prices | None) -> Iterator[Job | None]:
    """`bounds` is the caller's, and holds all that has been reported."""
    game, evicted_for = bounds.game, set[tuple[Prices | None, Cost]]()
    turns, seeds = cycle(listed := aims(game, prices)), count(1)
    if not bounds.settled:
        yield _try_orders, (game,)
    while not bounds.settled:
        open_aims = ((aim, cost) for _, aim in zip(listed, turns, strict=False) if (cost := _open_point(bounds, aim)))
        if (chosen := next(open_aims, None)) is None:
            yield None
            continue
        (aim, cost), seed = chosen, next(seeds)
        effort = min(_LEAST_EFFORT * (4 + seed) // 4, _MOST_EFFORT) + 100 * len(game.parents)
        yield _improve, (game, Solution(cost, bounds.schedules[cost]), aim, seed, effort, chosen not in evicted_for)
        evicted_for.add(chosen)


def _open_point(bounds: Bounds, aim: Prices | None) -> Cost | None:
    """The best point for the aim, unless the lower bound shows that none is better."""
    if (cost := bounds.cheapest(aim)) is None:
        return None
    if aim is None:
        return cost if is_dominated(cost, set(bounds.lower) - {cost}) else None
    least = min(aim[0] * calls + aim[1] * transfers for calls, transfers in bounds.lower)
    return cost if least < aim[0] * cost[0] + aim[1] * cost[1] else None


def _try_orders(game: Game, report: _Report) -> None:
    bounds, orders = Bounds(game, report), Orders(game)
    for order in low_peak_orders(game)[:3]:
        if board := scheduled(game, orders.sequence(order)):
            bounds.offer(actions_of(board.moves))


def _improve(
    game: Game, start: Solution, aim: Prices | None, seed: int, effort: int, is_new: bool, report: _Report
) -> None:
    bounds = Bounds(game, lambda event: None if event is start else report(event))
    bounds.take(start)
    if is_new and (actions := best_evictions(game, sequence_of(start.moves), seconds=effort / 2e6)):
        offer_or_evict_anew(bounds, actions)
    for _ in takewhile(effort.__gt__, accumulate(annealing.runs(bounds, aim, 10 * seed))):
        pass
