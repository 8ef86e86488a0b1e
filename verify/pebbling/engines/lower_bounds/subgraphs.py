"""Lower bounds on room from small parts of a large DAG.

A schedule for a DAG holds one for each of its subgraphs, in no more room. So the exact search, which cannot take the
whole, may still refute a room on a few nodes around a step where much is alive. That finds what no single moment shows,
such as that one of two nodes must come first, and that either has to leave a value waiting for the other.

>>> from verify.pebbling.rules import Rules
>>> game = Game([[], [], [], [0, 1], [1, 2], [3, 4], [5], [6]], Rules(context=3, memory=0, inputs="free"))
>>> nodes = around(game, 5, count=7)
>>> nodes, subgame(game, nodes, room=3).parents
([0, 1, 2, 3, 4, 5, 6], [[], [], [], [0, 1], [1, 2], [3, 4], [5]])
"""

from collections.abc import Sequence
from heapq import heappop, heappush

from verify.pebbling.engines.proofs import LowerBound, proof_json
from verify.pebbling.game import Game, Weights
from verify.pebbling.rules import Rules


def around(game: Game, centre: int, count: int) -> list[int]:
    """So many nodes that are near the centre. A step to a large value, or to an operand, is a short one."""
    largest = max(1, *game.sizes)
    chosen, waiting = set[int](), [(0.0, centre)]
    while waiting and len(chosen) < count:
        distance, v = heappop(waiting)
        if v not in chosen:
            chosen.add(v)
            for links, length in ((game.parents[v], 1), (game.children[v], 2)):
                for u in links:
                    heappush(waiting, (distance + length + 3 * (1 - game.sizes[u] / largest), u))
    return sorted(chosen)


def subgame(game: Game, nodes: Sequence[int], room: int) -> Game:
    """The game on these nodes alone, with computed sources and no memory."""
    index = {v: k for k, v in enumerate(nodes)}
    parents = [[index[u] for u in game.parents[v] if u in index] for v in nodes]
    weights = game.weights and Weights(*([numbers[v] for v in nodes] for numbers in game.weights))
    return Game(parents, Rules(room, 0, "free", game.rules.recompute, game.rules.sliding), weights)


def refutation(nodes: Sequence[int], of_subgame: Sequence[LowerBound]) -> LowerBound:
    proof = proof_json(of_subgame)
    part = {"kind": "infeasible-subgraph", "nodes": nodes, "proof": proof}
    return LowerBound("subgraph", [], None if proof is None else part)
