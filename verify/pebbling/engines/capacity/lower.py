"""Lower bounds on a capacity: proofs that a size is too small.

A flow shows what is alive at one moment. Backward searches that ignore costs try the sizes in doubt, on small subgraphs
and on the whole. A search either finds a schedule, or runs out of positions and so refutes its size.

Each function yields between tries. A `sequence` is an order with a low peak, which shows where to look.
"""

from collections import deque
from collections.abc import Iterator, Sequence
from heapq import nlargest
from itertools import product

from verify.pebbling.engines.capacity.bounds import CapacityBounds, CapacitySearch
from verify.pebbling.engines.capacity.upper import Lowering
from verify.pebbling.engines.lower_bounds import wavefronts
from verify.pebbling.engines.lower_bounds.flows import moments
from verify.pebbling.engines.lower_bounds.subgraphs import around, refutation, subgame
from verify.pebbling.engines.proofs import LowerBound, proof_limit
from verify.pebbling.engines.scheduling.liveness import room_by_step
from verify.pebbling.engines.searching.astar import EXHAUSTED, FOUND, FULL
from verify.pebbling.engines.searching.backward import Backward
from verify.pebbling.engines.searching.search import Effort, Search
from verify.pebbling.engines.tuned import SEARCH_SHARE, effort_limit
from verify.runtime import ram

_SUBGRAPH_SIZES = (8, 12, 16, 22, 30)
_SUBGRAPH_EFFORT = 400_000  # so that the checker needs about a second


def by_flows(search: CapacitySearch, sequence: Sequence[int], tries: int) -> Iterator[None]:
    game = search.game
    if search.settled or search.beside >= game.total_size:
        return
    if not search.is_large:
        if not game.rules.recompute:  # greedy paths do here, and need no linear programme
            front = wavefronts.widest(game)
            size = wavefronts.width_of(game, front) - 1 - search.beside
            search.too_small(size, LowerBound("wavefronts", [], [front]))
        return
    if game.rules.recompute and not game.given:  # all but a step's operands can be made again
        return
    for moment in moments(game, sequence, 32 * tries)[:tries]:
        if not search.settled and moment.at_most > search.known.lower + search.beside:
            room, proof = moment.least_room()
            search.too_small(room - 1 - search.beside, proof)
            yield


def by_subgraphs(search: CapacitySearch, sequence: Sequence[int]) -> Iterator[None]:
    game, rooms = search.game, room_by_step(search.game, sequence)
    fullest = [sequence[t] for t in nlargest(2, range(len(rooms)), key=rooms.__getitem__)]
    centres = [max(range(len(game.parents)), key=game.need), *(m.node for m in moments(game, sequence)[:2]), *fullest]
    for size, centre in product(_SUBGRAPH_SIZES, dict.fromkeys(centres)):
        part = subgame(game, nodes := around(game, centre, size), room := search.known.lower + search.beside)
        inner = CapacitySearch(part, CapacityBounds("context", part.least_context), lambda news: None)
        deque(Lowering(inner).quickly(), 0)
        if (inner.known.upper or 0) > room:
            any(spent >= _SUBGRAPH_EFFORT for spent in by_search(inner))
        if inner.known.lower > room and (proof := refutation(nodes, inner.known.refutation)).proof:
            search.too_small(inner.known.lower - 1 - search.beside, proof)
        yield


def by_search(capacity: CapacitySearch) -> Iterator[int]:
    """Try the smallest and the largest size in doubt by turns. Yields the effort so far.

    With weights there are too many sizes to climb through, so the middle one stands for the smallest.
    Raises MemoryError if the search runs out of memory.
    """
    game, effort, room = capacity.game, Effort(), ram.share(SEARCH_SHARE) // 2
    searches: dict[int, Search] = {}
    hopeless: dict[int, bool] = {}  # and whether for lack of memory
    while effort.spent < effort_limit(game):
        low, high = capacity.known.lower, (capacity.known.upper or 0) - 1
        sizes = {(low + high + 1) // 2 if game.weights else low, high} - hopeless.keys()
        if low > high or not sizes:
            if any(full for size, full in hopeless.items() if low <= size <= high):
                raise MemoryError
            return
        searches = {
            size: searches.get(size) or Search(Backward.of(capacity.at(size)), effort, room, priced=False)
            for size in sorted(sizes)
        }
        size, search = min(searches.items(), key=lambda item: item[1].spent)
        if (outcome := search.advance(effort.slice, [])) == FOUND:
            capacity.suffices(size, search.found())
        elif outcome == EXHAUSTED:
            capacity.too_small(size, LowerBound("exhaustion", [], search.proof(proof_limit(len(game.parents)))))
        elif outcome == FULL:
            hopeless[size] = search.is_full
        yield effort.spent
