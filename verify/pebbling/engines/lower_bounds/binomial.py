"""Griewank's binomial lower bound on calls, wherever a DAG reads the values of a path in reverse order.

With room for p values of the path, at most comb(p + r + 1, p) - 1 of them get by with r repeats each. The path is a
longest one, and the values are the most whose readers on it are nested like brackets. On the adjoint of a chain this is
the cost of Revolve. With weights, p counts the smallest values, and the dearest blocks get the fewest repeats.
`checker.pebbling.recomputation` has the proof.

Below, the chain 0, 1, 2, 3, 4 is read backwards by 5 to 9. One slot is left for it beside the source and the gradient:

>>> from verify.pebbling.rules import Rules
>>> game = Game([[], [0], [1], [2], [3], [4], [3, 5], [2, 6], [1, 7], [0, 8]], Rules(3, 0, "stream", sliding=True))
>>> game.compulsory, binomial_bound(game).points
((9, 0), [(12, 0)])
"""

from bisect import bisect_left, bisect_right
from itertools import accumulate, count
from math import comb

from verify.pebbling.engines.proofs import LowerBound
from verify.pebbling.game import Game


def binomial_bound(game: Game) -> LowerBound | None:
    """None if the DAG reverses no path."""
    path = _longest_path(game)
    if not (pairs := _nested_reads(game, path)):
        return None

    values, readers = [path[i] for i, _ in pairs], [path[j] for _, j in reversed(pairs)]
    return _bound(game, values, path[pairs[-1][1] - 1], readers)


def _longest_path(game: Game) -> list[int]:
    length = [(0, 0)] * len(game.parents)  # in nodes, and then in cost
    for v in game.order:
        nodes, cost = max([length[u] for u in game.parents[v]], default=(0, 0))
        length[v] = nodes + 1, cost + game.costs[v]
    path = [max(game.sinks, key=length.__getitem__)]
    while game.parents[path[-1]]:
        path.append(max(game.parents[path[-1]], key=length.__getitem__))
    return path[::-1]


def _nested_reads(game: Game, path: list[int]) -> list[tuple[int, int]]:
    """The most pairs of places of a computed value and of a reader, each within the last, by patience sorting."""
    place, given = {v: k for k, v in enumerate(path)}, set(game.given)
    reads = [(i, place[w]) for i, v in enumerate(path) if v not in given for w in game.children[v] if w in place]
    piles: list[tuple[int, int]] = []
    outer = {}
    for i, j in sorted(read for read in reads if read[1] > read[0] + 1):
        k = bisect_left(piles, -j, key=lambda read: -read[1])
        outer[i, j] = piles[k - 1] if k else None
        piles[k : k + 1] = [(i, j)]
    pairs = piles[-1:]
    while pairs and (pair := outer[pairs[-1]]):
        pairs.append(pair)
    return pairs[::-1]


def _bound(game: Game, values: list[int], turn: int, readers: list[int]) -> LowerBound | None:
    path, nodes, sizes, given = [*values, turn, *readers], range(len(game.parents)), game.sizes, set(game.given)
    place = {v: k for k, v in enumerate(path)}
    after, before = [-1] * len(nodes), [len(path)] * len(nodes)  # the nearest places above, and at or below, each node
    for v in game.order:
        after[v] = max([place.get(u, after[u]) for u in game.parents[v]], default=-1)
    for v in reversed(game.order):
        before[v] = place.get(v, min([before[w] for w in game.children[v]], default=len(path)))
    between = [v for v in nodes if after[v] + 1 == before[v] < len(path) and v not in given]
    forward, costs = [v for v in between if before[v] < len(values)], [0] * len(values)
    for v in forward:
        costs[before[v]] += game.costs[v]
    last = max((k + 1 for k, v in enumerate(game.given) if before[v] <= len(values)), default=0)
    final = {v for v in nodes if after[v] == len(path) - 1} | {path[-1]}
    reserved = game.size(v for v in game.stored_sources or game.given[:last] if final.intersection(game.children[v]))
    reserved += min(sizes[v] for v in between if v == turn or before[v] > len(values))
    reserved += 0 if game.rules.sliding else min(sizes[v] for v in (*forward, *readers))
    room = game.rules.context + (game.rules.memory or 0) - reserved
    if not (slots := bisect_right(list(accumulate(sorted(sizes[v] for v in forward))), room)):
        return None
    costs.sort(reverse=True)
    (calls, transfers), totals = game.compulsory, list(accumulate(costs, initial=0))
    for repeats in count():
        if (spared := comb(slots + repeats + 1, slots) - 1) >= len(costs):
            break
        calls += totals[-1] - totals[spared]
    proof = {"kind": "binomial", "values": values, "turn": turn, "readers": readers}
    return LowerBound("binomial", [(calls, transfers)], proof)
