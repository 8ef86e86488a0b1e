"""The default engine: quick schedules and bounds, then the exact search, in turns with narrower ones that feed it."""

from collections.abc import Generator, Iterator
from itertools import count

from verify.checker.pebbling.game import Game
from verify.checker.pebbling.regression import MAX_NODES, Regression
from verify.pebbling.engines.floors.spans import span_floor
from verify.pebbling.engines.floors.tolls import dead_end, levy
from verify.pebbling.engines.floors.wavefronts import packed_floor
from verify.pebbling.engines.ledger import Floor, Ledger
from verify.pebbling.engines.scheduling.heuristics import offer_schedules
from verify.pebbling.engines.scheduling.orders import Orders
from verify.pebbling.engines.searching.astar import EXHAUSTED, FOUND, FULL, PAUSED
from verify.pebbling.engines.searching.search import MAX_COMPILED_NODES, Effort
from verify.pebbling.engines.searching.weighted_search import rules_of, search_of
from verify.runtime import ram

SEARCH_SHARE, _HELPER_SHARE = 70, 15  # percent of the memory
_PROOF_BYTES = 100 << 20  # of labels in a certificate
_INTERIM_LABELS = 20_000  # a larger proof is not worth sending until the search has ended
_MANY_NODES = 48  # from here on the search may not finish


def proof_limit(nodes: int) -> int:
    return _PROOF_BYTES // (nodes // 2 + 12)


def effort_limit(game: Game) -> float:
    """Past the widest compiled masks, a search gets a second or two. Adding up weights is too slow for that."""
    nodes = len(game.parents)
    return float("inf") if nodes <= MAX_COMPILED_NODES else 0 if nodes > MAX_NODES or game.weights else 2e8 / nodes


def solve(ledger: Ledger, family: str | None) -> None:
    """Settle the ledger, unless the DAG is too large. Raises MemoryError if the labels run out."""
    game, n = ledger.game, len(ledger.game.parents)
    if spans := span_floor(game, family):
        ledger.take(spans)
    orders = Orders(game)
    offer_schedules(ledger, orders)
    if not ledger.settled and n > _MANY_NODES:
        ledger.take(packed_floor(game, orders.children))
    if not ledger.settled and effort_limit(game):
        for effort in searching(ledger):
            if effort > effort_limit(game):
                return


def searching(ledger: Ledger) -> Iterator[int]:
    """Search in slices. Yields the effort so far."""
    rules, effort, n = rules_of(ledger.game), Effort(), len(ledger.game.parents)
    if refutation := dead_end(tolls := levy(rules, effort)):
        ledger.take(refutation)
    exact, helper = search_of(rules, effort, ram.share(SEARCH_SHARE)), _helping(ledger, rules, effort)
    outcome, helping, proved, levied = PAUSED, True, ledger.floor, effort.spent
    while not ledger.settled and (helping or outcome != FULL):
        share = 1 if not ledger.schedules else 0.15 if n <= _MANY_NODES else n / 200
        if helping and (outcome == FULL or effort.spent - levied - exact.spent < share * exact.spent):
            helping = next(helper, False)
        elif (outcome := exact.advance(effort.slice, ledger.points)) == FOUND:
            ledger.offer(exact.found())
        elif (floor := exact.floor(ledger.points)) != proved or outcome == EXHAUSTED:
            proved = floor
            ledger.take(Floor("search", floor, exact.closed_labels(_INTERIM_LABELS), tolls))
        yield effort.spent
    helper.close()  # its memory goes to the proof
    if any(floor.source == "search" for floor in ledger.sources()):
        ledger.take(Floor("search", exact.floor(ledger.points), exact.closed_labels(proof_limit(n)), tolls))
    if exact.is_full and not ledger.settled:
        raise MemoryError


def _helping(ledger: Ledger, rules: Regression, effort: Effort) -> Generator[bool, None, None]:
    """Look for any game at all, and then for cheap ones with ever wider beams."""
    n, outcome, room = len(rules.parents), PAUSED, ram.share(_HELPER_SHARE)
    search = search_of(rules, effort, room, priced=False)
    while not ledger.schedules and outcome == PAUSED:
        if (outcome := search.advance(effort.slice, [])) == FOUND:
            ledger.offer(search.found())
        elif outcome == EXHAUSTED:
            ledger.take(Floor("exhaustion", [], search.closed_labels(proof_limit(n))))
        yield True
    for width in (3**k for k in count(1)):
        search, outcome = search_of(rules, effort, room, beam=width), PAUSED
        # Each further number of calls has a beam of its own, so with recomputation a pass needs a limit.
        while outcome in (PAUSED, FOUND) and search.spent < 2000 * width * n:
            if (outcome := search.advance(effort.slice, ledger.points)) == FOUND:
                ledger.offer(search.found())
            yield True
        if outcome == FULL or width * n > room:
            return
