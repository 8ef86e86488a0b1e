"""Finding tolls: the transfers that it takes to compute single nodes. `checker.pebbling.weighted` has the argument.

Without them, a search tries every way of wasting what a tight step near the sources will cost in any case.
"""

from dataclasses import replace

from verify.checker.pebbling.regression import Regression
from verify.checker.pebbling.weighted import WeightedRegression
from verify.pebbling.engines.ledger import Floor, Toll
from verify.pebbling.engines.searching.astar import EXHAUSTED, FOUND, PAUSED
from verify.pebbling.engines.searching.search import Effort
from verify.pebbling.engines.searching.weighted_search import WeightedSearch

_EFFORT, _EFFORT_EACH = 10_000_000, 1_000_000
_BYTES = 50 << 20


def levy(rules: Regression, effort: Effort) -> tuple[Toll, ...]:
    """Give weighted rules their tolls, from the sources on, until the effort is spent. Each helps with the next.

    Returns the proofs. If a node cannot be computed at all, its toll is the last.
    """
    if not isinstance(rules, WeightedRegression):
        return ()
    game, tolls, limit = rules.game, list[Toll](), effort.spent + _EFFORT * 64 // max(64, len(rules.parents))
    highest = [0] * len(game.parents)  # a toll that is no higher than an ancestor's says nothing new
    for v in (v for v in game.order if game.parents[v]):
        if effort.spent > limit:
            break
        search, outcome = WeightedSearch(rules.until(v), effort, _BYTES), PAUSED
        while outcome == PAUSED and search.spent < _EFFORT_EACH:
            outcome = search.advance(effort.slice, [])
        least = (
            None if outcome == EXHAUSTED else search.found_transfers() if outcome == FOUND else search.floor([])[0][1]
        )
        highest[v] = max(highest[u] for u in game.parents[v])
        if (least is None or rules.beyond_loads(v, least) > highest[v]) and (labels := search.closed_labels(_BYTES)):
            tolls.append(Toll(v, least, labels))
            if least is None:
                break
            highest[v] = rules.tolls[v] = rules.beyond_loads(v, least)
    return tuple(tolls)


def dead_end(tolls: tuple[Toll, ...]) -> Floor | None:
    """The empty floor, if the tolls show it."""
    if not tolls or tolls[-1].transfers is not None:
        return None
    return Floor("exhaustion", [], replace(tolls[-1].labels, positions=b"", costs=b""), tolls)
