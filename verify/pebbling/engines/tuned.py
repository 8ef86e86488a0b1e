"""The default engine for frontiers. It works from cheap methods to dear ones, and stops when the bounds meet.

1. Heuristics give schedules, and regular parts and wavefronts give lower bounds.
2. The exact backward search raises the lower bound. It prunes better the better the incumbents are.
3. So it takes turns with beam searches of growing width, which find schedules fast and prove nothing.
4. Where that does not settle the game at once, two methods for large DAGs get turns too: annealing improves the
   schedules, and snapshots raise the lower bound.

>>> from verify.pebbling.rules import Rules
>>> bounds = Bounds(Game([[], [], [], [0, 1], [1, 2], [3, 4]], Rules(context=3)))  # a pyramid
>>> solve(bounds)
>>> bounds.settled, bounds.points
(True, [(3, 6)])
"""

from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass
from itertools import count, islice, zip_longest
from operator import attrgetter

from verify.pebbling.engines.bounds import Bounds
from verify.pebbling.engines.improving import aims
from verify.pebbling.engines.lower_bounds import node_io, wavefronts
from verify.pebbling.engines.lower_bounds.recomputation import prove_repeats
from verify.pebbling.engines.lower_bounds.regular import regular_bound
from verify.pebbling.engines.moves import actions_of, sequence_of
from verify.pebbling.engines.proofs import LowerBound, proof_limit
from verify.pebbling.engines.scheduling import annealing
from verify.pebbling.engines.scheduling.heuristics import offer_schedules, scheduled
from verify.pebbling.engines.scheduling.orders import Orders
from verify.pebbling.engines.scheduling.rematerialisation import offer_plans
from verify.pebbling.engines.searching.astar import EXHAUSTED, FOUND, FULL, PAUSED
from verify.pebbling.engines.searching.backward import Backward
from verify.pebbling.engines.searching.proving import Proving
from verify.pebbling.engines.searching.search import MAX_COMPILED_NODES, Effort, Search
from verify.pebbling.game import Game, Prices
from verify.runtime import ram

SEARCH_SHARE, _BEAM_SHARE = 70, 15  # percent of the memory
_MANY_NODES = 48  # from here on the search may not finish
_NEAR_NODES = 128  # up to here it often does, if there are no weights
FAR_NODES = 200  # and from here on it seldom does
_HEAD_START = 1_000_000  # of one engine over the others, about in microseconds
_SNAPSHOT_EFFORT, _PATIENCE = 5_000_000, 500_000
_UNSHARED_EFFORT = 100_000  # a shorter search takes the same path with any number of workers
_PLANS = 40  # tries at recomputation
_MOST_NODES = 20_000  # of a proof by labels


def effort_limit(game: Game) -> float:
    """Past the widest compiled masks, a search gets a second or two. Adding up weights is too slow for that."""
    nodes = len(game.parents)
    return float("inf") if nodes <= MAX_COMPILED_NODES else 0 if nodes > _MOST_NODES or game.weights else 2e8 / nodes


def is_within_reach(game: Game) -> bool:
    """Whether a further core does more in the search than in side jobs."""
    return len(game.parents) <= (_MANY_NODES if game.weights else _NEAR_NODES)


def solve(bounds: Bounds, prices: Prices | None = None, workers: int = 1) -> None:
    """Make the bounds meet, unless the DAG is too large. Raises MemoryError if the labels run out.

    Until they meet, the work goes mainly to the point that is cheapest at these prices. A long search uses so many
    threads as there are `workers`.
    """
    game, n = bounds.game, len(bounds.game.parents)
    orders = Orders(game)
    if n > FAR_NODES and (board := scheduled(game, orders.sequence(next(orders.plain())))):
        bounds.offer(actions_of(board.moves))  # a first answer, as all that follows takes longer
    if regular := regular_bound(game):
        bounds.take(regular)
    if n > _MANY_NODES and game.rules.memory is not None:
        any(bounds.settled for _ in zip_longest(islice(offer_plans(bounds), _PLANS), prove_repeats(bounds)))
    if not bounds.settled:
        offer_schedules(bounds, orders)
    if not bounds.settled and n > _MANY_NODES:
        bounds.take(wavefronts.packed(game))
    if bounds.settled:
        return
    _take_turns(bounds, prices, workers)


def _take_turns(bounds: Bounds, prices: Prices | None, workers: int) -> None:
    """Once the search has begun, it gives the other engines the turns that they are owed, beside its own if it can."""

    def turn_of(engine: _Engine) -> None:
        if (effort := next(engine.turns, None)) is None:
            engines.remove(engine)
        else:
            engine.charged += engine.rate * effort

    def catch_up() -> None:
        while not bounds.settled and (engine := min(engines, key=attrgetter("charged"))) is not search:
            turn_of(engine)

    engines = _engines(bounds, _search_turns(bounds, workers, catch_up), prices)
    search, first_charge = engines[0], engines[0].charged
    while engines and not bounds.settled:
        has_begun = search in engines and search.charged > first_charge
        turn_of(search if has_begun else min(engines, key=attrgetter("charged")))
    if search in engines and search.charged > first_charge:
        next(search.turns, None)  # it hands over its whole proof as it ends


@dataclass(eq=False)
class _Engine:
    """Each turn yields its effort, about in microseconds, which is charged at a rate. The least charged goes next."""

    turns: Iterator[int]
    charged: int
    rate: int


def _engines(bounds: Bounds, search: Iterator[int], prices: Prices | None) -> list[_Engine]:
    """The search comes first in the list. It also starts, unless snapshots have the better chance."""
    game, n, wanted = bounds.game, len(bounds.game.parents), list(aims(bounds.game, prices))
    is_far = n > FAR_NODES
    lead = _HEAD_START if is_far else _HEAD_START // 10 if game.weights and n > _MANY_NODES else 0
    rate = 3 if is_far else 24  # of the engines that seldom settle a game
    engines = [_Engine(search, lead, 3 if is_far else 1)]
    engines += [_Engine(_snapshot_turns(bounds, aim), 0 if lead else _HEAD_START, 1) for aim in wanted[:2]]
    engines += [_Engine(_annealing_turns(bounds, aim), _HEAD_START, rate) for aim in wanted[:2]]
    return engines + [_Engine(_snapshot_turns(bounds, aim), 3 * _HEAD_START, rate) for aim in wanted[2:]]


def _search_turns(bounds: Bounds, workers: int, others: Callable[[], None]) -> Iterator[int]:
    limit, before = effort_limit(bounds.game), 0
    for spent in searching(bounds, workers, others) if limit else ():
        if spent > limit:
            return
        yield 1 + (spent - before) * (64 + len(bounds.game.parents)) // 1280  # wide masks slow a step
        before = spent


def _snapshot_turns(bounds: Bounds, aim: Prices | None) -> Iterator[int]:
    from verify.pebbling.engines.lower_bounds.snapshots import prove_snapshots

    if (cost := bounds.cheapest(aim)) and bounds.game.rules.context and (aim is None or aim[0]):
        order, spent = list(dict.fromkeys(sequence_of(bounds.schedules[cost]))), 0
        for effort in prove_snapshots(bounds, order, aim):
            yield effort
            if (spent := spent + effort) > _SNAPSHOT_EFFORT:
                return


def _annealing_turns(bounds: Bounds, aim: Prices | None) -> Iterator[int]:
    """It ends when it has found nothing for a while. Side jobs go on, if there is time to fill."""
    best, idle = bounds.cheapest(aim), 0
    for effort in annealing.runs(bounds, aim, seed=0):
        yield effort
        best, idle = bounds.cheapest(aim), idle + effort if bounds.cheapest(aim) == best else 0
        if idle > _PATIENCE:
            return


def searching(bounds: Bounds, workers: int = 1, others: Callable[[], None] = lambda: None) -> Iterator[int]:
    """Search in slices. Yields the effort so far. The `others` run between slices, or beside them."""
    effort, n = Effort(), len(bounds.game.parents)
    backward, node_bounds = node_io.node_bounds(Backward.of(bounds.game), effort)
    if refutation := node_io.infeasibility(node_bounds):
        bounds.take(refutation)
    exact = Proving(bounds, backward, node_bounds, effort, ram.share(SEARCH_SHARE), workers)
    beams, beaming, before = _beams(bounds, backward, effort), True, effort.spent

    def beam_if_due() -> bool:
        nonlocal beaming
        is_near = n <= _MANY_NODES or (exact.subsumes and is_within_reach(bounds.game))
        share = 1 if not bounds.schedules else 0.15 if is_near else n / 200
        if is_due := beaming and (exact.has_ended or effort.spent - before - exact.spent < share * exact.spent):
            beaming = next(beams, False)
        return is_due

    def meanwhile() -> None:
        others()
        while not bounds.settled and beam_if_due():
            pass

    while not bounds.settled and (beaming or not exact.has_ended):
        is_shared = workers > 1 and exact.spent > _UNSHARED_EFFORT and not exact.has_ended
        if is_shared or not beam_if_due():
            exact.advance(meanwhile if is_shared else None)
        yield effort.spent
        if not is_shared:
            others()
    beams.close()  # their memory goes to the proof
    exact.finish()
    if exact.is_full and not bounds.settled:
        raise MemoryError


def _beams(bounds: Bounds, backward: Backward, effort: Effort) -> Generator[bool, None, None]:
    """Look for any schedule at all, and then for cheap ones with ever wider beams."""
    n, outcome, room = len(backward.parents), PAUSED, ram.share(_BEAM_SHARE)
    search = Search(backward, effort, room, priced=False)
    while not bounds.schedules and outcome == PAUSED:
        if (outcome := search.advance(effort.slice, [])) == FOUND:
            bounds.offer(search.found())
        elif outcome == EXHAUSTED:
            bounds.take(LowerBound("exhaustion", [], search.proof(proof_limit(n))))
        yield True
    for width in (3**k for k in count(1)):
        search, outcome = Search(backward, effort, room, beam=width), PAUSED
        # Each further number of calls has a beam of its own, so with recomputation a pass needs a limit.
        while outcome in (PAUSED, FOUND) and search.spent < 2000 * width * n:
            if (outcome := search.advance(effort.slice, bounds.points)) == FOUND:
                bounds.offer(search.found())
            yield True
        if outcome == FULL or width * n > room:
            return
