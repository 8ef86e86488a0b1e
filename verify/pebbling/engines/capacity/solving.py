"""The least context, or the least memory, with which a game finishes.

More room never hurts, so the answer is a threshold. `upper` finds schedules that fit ever less, and `lower` refutes
ever more. The first process works mainly from below. Any other that is free works from above, and the caller merges
what they report.

>>> from verify.pebbling.rules import Rules
>>> game = Game([[], [], [], [0, 1], [1, 2], [3, 4]], Rules(context=0, memory=0, inputs="free"))  # a pyramid
>>> search = CapacitySearch(game, CapacityBounds.trivial(game, "context"), report=lambda news: None)
>>> solve(search)
>>> search.known.lower, search.known.upper
(4, 4)
"""

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import chain, count, islice, zip_longest

from verify.pebbling.engines.capacity import lower
from verify.pebbling.engines.capacity.bounds import CapacityBounds, CapacitySearch
from verify.pebbling.engines.capacity.upper import Lowering
from verify.pebbling.game import Game
from verify.runtime.anytime import Job

_FIRST_FLOWS, _MORE_FLOWS = 3, 24
_HEAD_START = 20_000_000  # of the search on the whole, in steps times nodes
_TURNS_BELOW = 3  # for each one from above
_LAST_TURNS = 60  # from above, when nothing is left to do from below


def solve(search: CapacitySearch) -> None:
    """Make the bounds meet, unless the DAG is too large. Raises MemoryError if the search runs out of memory."""
    above = _quickly(search)
    searching = lower.by_search(search)
    any(search.is_large and spent * len(search.game.parents) > _HEAD_START for spent in searching)
    if search.settled or not search.is_large:
        return
    order, from_above = above.plans.sequence, above.thoroughly(seed=0)
    parts = zip_longest(lower.by_subgraphs(search, order), lower.by_flows(search, order, _MORE_FLOWS))
    for turn, _ in enumerate(zip_longest(parts, searching), 1):
        if search.settled:
            return
        if turn % _TURNS_BELOW == 0:
            next(from_above, None)
    deque(islice(from_above, _LAST_TURNS), 0)


def estimate(search: CapacitySearch, effort: int) -> None:
    """Bounds from the quick methods, and from a search of that effort."""
    _quickly(search)
    any(spent >= effort for spent in lower.by_search(search))


def _quickly(search: CapacitySearch) -> Lowering:
    above = Lowering(search)
    deque(above.first(), 0)
    if not search.settled:
        deque(chain(lower.by_flows(search, above.plans.sequence, _FIRST_FLOWS), above.quickly()), 0)
    return above


def side_jobs(game: Game, known: Callable[[], CapacityBounds]) -> Iterator[Job | None]:
    """`known` gives all that has been reported. Each job goes on until the bounds meet."""
    for seed in count(1):
        is_open = known().solution and known().lower != known().upper
        yield (_lower_the_size, (game, replace(known(), refutation=()), seed)) if is_open else None


def _lower_the_size(game: Game, known: CapacityBounds, seed: int, report: Callable[[CapacityBounds], None]) -> None:
    deque(Lowering(CapacitySearch(game, known, report)).thoroughly(seed), 0)
