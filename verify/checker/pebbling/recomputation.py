"""Lower bounds on calls where context and memory together are too small to keep all that is needed.

A value is *held* if it is in either. The *room* is C + S. Both proofs count only computes of nodes that have been
computed before, so their cost adds to that of the compulsory ones. A compute of a value that is in context changes
nothing, and is ignored.
"""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate
from math import comb
from typing import Any

from ..reading import field, integers, require
from .game import Cost, Game, Weights


def flow_bound(game: Game, part: dict[str, Any]) -> list[Cost]:
    """The bound from a flow along edges, out of what is done at some moment and into what is not.

    Take the moment just before `node` is first computed. Its ancestors are done, and it and its descendants are not.
    On a path from the one kind to the other, either some value is held now, or all are computed later, the first too.
    The flow splits into such paths. At most `per_size` times its size passes through a value, so the paths of the first
    sort carry at most `per_size` times the room. At most `per_cost` times its cost starts at an ancestor, so the others
    carry at most `per_cost` times the cost of repeats. Any amount may start at a value that cannot be made again, or
    at an operand of the node, since its paths are of the first sort. The node's result takes some of the room.
    """
    n, room = len(game.parents), _room(game)
    (node,) = integers([part.get("node")], 0, n, "the node of a flow")
    per_size, per_cost = integers([part.get("per_size"), part.get("per_cost")], 0, None, "the rates of a flow")
    require(game.parents[node], "the node of a flow is a source")
    below, above = _placed(game, [node])
    later = {v for v in range(n) if below[v] or v == node}
    done = {v for v in range(n) if not above[v] and v != node}
    unlimited = _arrived(game, done) | set(game.parents[node] if game.recompute else done)
    leaving, entering, operands = [0] * n, [0] * n, list(map(set, game.parents))
    for edge in field(part, "edges", list):
        require(len(integers(edge, 0, None, "an edge of a flow")) == 3, "an edge of a flow is no triple")
        u, v, amount = edge
        require(v < n and u in operands[v] and u not in later, "a flow leaves the DAG, or goes on too far")
        leaving[u] += amount
        entering[v] += amount
    for v in range(n):
        require(leaving[v] <= per_size * game.sizes[v], "too much flows through a value")
        supply = per_cost * game.costs[v] if v in done else 0
        require(v in unlimited or leaving[v] <= entering[v] + supply, "too much of a flow starts at a value")
    room -= game.need(node) - game.size(game.parents[node])
    excess, (calls, transfers) = max(0, sum(entering[v] for v in later) - per_size * room), game.compulsory
    if not per_cost:
        return [] if excess else [game.compulsory]
    return [(calls - (-excess // per_cost), transfers)]


def binomial_bound(game: Game, part: dict[str, Any]) -> list[Cost]:
    """Griewank's binomial bound, for `values` on a path that `readers` further down the path read in reverse order.

    The node `turn` lies between the two. Go back from the first compute of the last reader, each time to the latest
    compute of the node before on the path, until `turn`. From then on, one value of that stretch is always held, and
    so is each given value that is read after it. Unless results slide, each compute needs room for its own. The rest
    of the room takes at most p of the nodes that lead up to the values, whenever one of those or a reader is computed.

    A *block* has the nodes that lie on paths from one value to the next, with the latter. Mark one node in each of some
    blocks, and take a path through the marks and their values. Suppose that no mark is computed more than r times after
    the turn. Then there are at most N(p, r) = comb(p + r + 1, p) - 1 marks, by induction. Trace each value that is read
    back along the path, through the computes that made it. Let m be the highest mark whose value's trace has computed
    all marks up to m. From that read on, those have r - 1 computes left each, so m <= N(p, r - 1). The trace of the
    next value has a node held at or below that value all the time, so the marks above it had only p - 1 nodes held. So
    N(p, r) <= N(p, r - 1) + 1 + N(p - 1, r), where N(0, r) = N(p, -1) = 0.

    This holds for each subset of the marks, so the kth least computed has at least the least r with N(p, r) >= k. Lay
    the costs of each block end to end from 0, and for each x mark the nodes that cover x. Adding up over all x, the kth
    dearest block is paid for r times.
    """
    n, room = len(game.parents), _room(game)
    values, readers = (integers(field(part, key, list), 0, n, f"the list of {key}") for key in ("values", "readers"))
    (turn,) = integers([part.get("turn")], 0, n, "the turn")
    require(0 < len(values) == len(readers), "the values and their readers do not pair up")
    require(all(u in game.parents[v] for u, v in zip(values[::-1], readers, strict=True)), "a value is not read")
    path, count, given = [*values, turn, *readers], len(values), set(game.given)
    below, above = _placed(game, path)
    require(all(below[v] == k for k, v in enumerate(path)), "the values and their readers lie on no path")
    blocks: list[list[int]] = [[] for _ in path]
    for v in range(n):
        if below[v] == above[v] < len(path) and v not in given:
            blocks[below[v]].append(v)
    forward = sorted(game.sizes[v] for block in blocks[:count] for v in block)
    read_last = {u for v in range(n) if below[v] == len(path) or v == path[-1] for u in game.parents[v]}
    room -= game.size(read_last & _arrived(game, {v for v in range(n) if above[v] <= count}))
    room -= min(game.sizes[v] for block in ([turn], *blocks[count + 1 :]) for v in block)
    room -= 0 if game.sliding else min(forward[:1] + [game.sizes[v] for v in readers])
    slots = bisect_right(list(accumulate(forward)), room)
    require(slots, "no value of the path fits")
    (calls, transfers), repeats, marks = game.compulsory, 0, slots
    for k, cost in enumerate(sorted((sum(game.costs[v] for v in block) for block in blocks[:count]), reverse=True)):
        if k == marks:
            repeats += 1
            marks = comb(slots + repeats + 1, slots) - 1
        calls += repeats * cost
    return [(calls, transfers)]


def _room(game: Game) -> int:
    require(game.memory is not None, "a bound from lack of room needs a limit on memory")
    return game.context + (game.memory or 0)


def _placed(game: Game, path: Sequence[int]) -> tuple[list[int], list[int]]:
    """For each node, how many nodes of the path are its ancestors, and the first place that is it or a descendant."""
    n, place = len(game.parents), {v: k for k, v in enumerate(path)}
    below, above = [0] * n, [place.get(v, len(path)) for v in range(n)]
    for v in game.order:
        below[v] = max([max(below[u], place.get(u, -1) + 1) for u in game.parents[v]], default=0)
    for v in reversed(game.order):
        for u in game.parents[v]:
            above[u] = min(above[u], above[v])
    return below, above


def _arrived(game: Game, done: set[int]) -> set[int]:
    """The given values that have been held by the time that these nodes have."""
    if game.inputs == "memory":
        return set(game.given)
    return set(game.given[: max((k + 1 for k, v in enumerate(game.given) if v in done), default=0)])


def subgame(game: Game, nodes: Any) -> Game:
    """The game on some of the nodes, with computed sources and all the room as context.

    Keep only the moves that make or drop the last copy of one of these nodes, and take the arrival of a given one for
    a compute. That turns a finished game into a finished subgame. So if no subgame finishes, no game does.
    """
    index = {v: k for k, v in enumerate(integers(nodes, 0, len(game.parents), "the nodes of a subgraph"))}
    require(0 < len(index) == len(nodes), "a subgraph has no node, or repeats one")
    parents = [sorted(index[u] for u in game.parents[v] if u in index) for v in index]
    weights = game.weights and Weights(*([numbers[v] for v in index] for numbers in game.weights))
    return Game(parents, _room(game), 0, "free", game.recompute, game.sliding, weights)
