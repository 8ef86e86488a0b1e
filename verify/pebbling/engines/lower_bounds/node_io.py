"""I/O lower bounds of single nodes, which strengthen the heuristic of the weighted search.

The main search runs from the end of the game to its start, so it meets the computes near the sources last. Its
heuristic counts one load of each source. If an early compute is short of room, and forces more stores and loads, the
heuristic does not know that. The search then tries every other way of spending so many transfers first.

So before the main search, a node v gets a small search of its own, for the fewest transfers that compute v alone. Take
from those the loads of v's sources, which the heuristic counts already. What is left is v's *node bound*, and every
schedule pays it as well. Of the nodes that come before a position, the heuristic adds the largest node bound, and not
their sum, as they may share ancestors. Nodes are taken from the sources on, so each bound helps the next search, until
the allowed effort is spent.

Below, nodes 2 and 3 are made from the sources 0 and 1, and node 4 reads both. Moving a value takes as many transfers as
its size. Each source has size 5, and the context has room for 6. Whichever of 2 and 3 is made first has to be stored
and loaded while the other is made. So node 4 takes 12 transfers, of which 10 load the sources, and its node bound is 2.
Nodes 2 and 3 need nothing but their loads, and get no bound.

>>> from verify.pebbling.game import Game, Weights
>>> from verify.pebbling.rules import Rules
>>> game = Game([[], [], [0], [1], [2, 3]], Rules(context=6), Weights(sizes=[5, 5, 1, 1, 1], costs=[1] * 5))
>>> backward, proofs = node_bounds(Backward.of(game), Effort())
>>> [(proof.node, proof.transfers) for proof in proofs]
[(4, 12)]
>>> backward.node_bounds
{4: 2}

The positions that a small search has visited are the proof of its bound. Certificates list these proofs under the key
"tolls", and `checker.pebbling.weighted` has the argument.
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
    if outcome == FOUND:
        return search.found_transfers()
    _, transfers = search.lower_bound(incumbents=[])[0]
    return transfers


def infeasibility(proofs: tuple[NodeBound, ...]) -> LowerBound | None:
    """The bound that says that there is no schedule, if some node cannot be computed."""
    if not proofs or proofs[-1].transfers is not None:
        return None
    no_labels = replace(proofs[-1].labels, positions=b"", costs=b"", effort=0)  # that node's proof says it all
    return LowerBound("exhaustion", [], no_labels, proofs)
