"""What runs in the solver's process. Each task reports as it goes, and may be killed at any moment."""

from collections.abc import Callable

from verify.pebbling.engines import sat, tuned
from verify.pebbling.engines.bounds import Bounds, Solution
from verify.pebbling.engines.capacity import solving
from verify.pebbling.engines.capacity.bounds import CapacityBounds, CapacitySearch
from verify.pebbling.engines.proofs import LowerBound
from verify.pebbling.game import Game, Prices

ENGINES = ("auto", "tuned", "sat")
_REMEDY_EFFORT = 10_000_000  # a second or so: what would do instead is only a side question


def frontier_task(
    game: Game,
    engine: str,
    prices: Prices | None,
    workers: int,
    report: Callable[[Solution | LowerBound | CapacityBounds], None],
) -> None:
    bounds = Bounds(game, report)
    if not bounds.settled and engine == "sat":
        sat.solve(bounds)
    elif not bounds.settled:
        tuned.solve(bounds, prices, workers)
    if not bounds.lower:
        for known in filter(None, first_remedies(bounds)):
            solving.estimate(CapacitySearch(game, known, report), _REMEDY_EFFORT)


def first_remedies(bounds: Bounds) -> list[CapacityBounds | None]:
    """What the failure of a game says of the least context, and of the least memory, that would do."""
    game, remedies = bounds.game, []
    for capacity, failed in (("context", game.rules.context), ("memory", game.rules.memory)):
        known = CapacityBounds.trivial(game, capacity)
        if known and failed is not None and failed >= known.lower:
            known = CapacityBounds(capacity, failed + 1, bounds.parts())
        remedies.append(known)
    return remedies


def capacity_task(game: Game, known: CapacityBounds, engine: str, report: Callable[[CapacityBounds], None]) -> None:
    search = CapacitySearch(game, known, report)
    if engine != "sat":
        solving.solve(search)
    while engine == "sat" and not search.settled:
        bounds = Bounds(search.at(size := search.known.lower))
        sat.solve(bounds, any_game=True)
        if bounds.points:
            search.take(size, bounds)
        elif bounds.settled:
            search.too_small(size, *bounds.parts())
        else:
            return
