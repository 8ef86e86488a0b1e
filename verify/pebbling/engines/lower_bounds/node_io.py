"""I/O lower bounds of single nodes, which strengthen the heuristic of the weighted search.

The backward search meets the steps near the sources last. If one of those is tight, and forces some stores and loads,
the heuristic does not know it yet. The search then tries every other way of spending that many transfers first.

So before the main search, each node v gets a small search of its own, for the fewest transfers that compute v alone.
Every schedule computes v, and so pays at least that much for moving v's ancestors. The heuristic adds the largest such
bound among the nodes that are still to be undone. Nodes are taken from the sources on, so each bound helps the next
search.

Below, nodes 2 and 3 are made from the sources 0 and 1, and node 4 reads both. Each source has size 5, and the context
has room for 6. Whichever of 2 and 3 is made first has to be stored and loaded while the other is made. So node 4 takes
the 10 transfers of loading the sources, and 2 more:

>>> from verify.pebbling.game import Game, Weights
>>> from verify.pebbling.rules import Rules
>>> game = Game([[], [], [0], [1], [2, 3]], Rules(context=6), Weights(sizes=[5, 5, 1, 1, 1], costs=[1] * 5))
>>> backward, proofs = node_bounds(Backward.of(game), Effort())
>>> [(proof.node, proof.transfers) for proof in proofs], backward.node_bounds
([(4, 12)], {4: 2})

Each bound is proved by the labels of its search. Certificates list them under "tolls", and
`checker.pebbling.weighted` has the argument.
"""

from dataclasses import replace

from verify.pebbling.engines.proofs import LowerBound, NodeBound
from verify.pebbling.engines.searching.astar import EXHAUSTED, FOUND, PAUSED
from verify.pebbling.engines.searching.backward import Backward
from verify.pebbling.engines.searching.search import Effort, Search

_EFFORT, _EFFORT_EACH = 10_000_000, 1_000_000
_BYTES = 50 << 20


def node_bounds(backward: Backward, effort: Effort) -> tuple[Backward, tuple[NodeBound, ...]]:
    """The game with the bounds that are found until the effort is spent, and their proofs. Without weights, none.

    If a node cannot be computed at all, the proof of that comes last.
    """
    game, proofs = backward.game, list[NodeBound]()
    limit = effort.spent + _EFFORT * 64 // max(64, len(game.parents))
    highest = [0] * len(game.parents)  # a bound that is no higher than an ancestor's says nothing new
    for v in (v for v in game.order if game.weights and game.parents[v]):
        if effort.spent > limit:
            break
        search = Search(backward.until(v), effort, _BYTES)
        least, highest[v] = _least_transfers(search, effort), max(highest[u] for u in game.parents[v])
        if (least is None or backward.beyond_loads(v, least) > highest[v]) and (labels := search.proof(_BYTES)):
            proofs.append(NodeBound(v, least, labels))
            if least is None:
                break
            backward = backward.with_node_bound(v, least)
            highest[v] = backward.node_bounds[v]
    return backward, tuple(proofs)


def _least_transfers(search: Search, effort: Effort) -> int | None:
    """The fewest, or a lower bound on them if the search takes too long. None if there is no way at all."""
    outcome = PAUSED
    while outcome == PAUSED and search.spent < _EFFORT_EACH:
        outcome = search.advance(effort.slice, [])
    if outcome == EXHAUSTED:
        return None
    return search.found_transfers() if outcome == FOUND else search.lower_bound([])[0][1]


def infeasibility(proofs: tuple[NodeBound, ...]) -> LowerBound | None:
    """The bound that says that there is no schedule, if some node cannot be computed."""
    if not proofs or proofs[-1].transfers is not None:
        return None
    return LowerBound("exhaustion", [], replace(proofs[-1].labels, positions=b"", costs=b"", effort=0), proofs)
