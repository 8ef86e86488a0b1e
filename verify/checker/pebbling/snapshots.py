"""Lower bounds from snapshots: what is in context at some moments, and what it costs to get the rest back.

A *moment* is the position just after some node m is first computed. The ancestors of m have been made by then, and its
descendants have not. Take a path from an ancestor u to a descendant w, and follow it back from the first compute of w.
Each node on the way was red at the moment, or has been loaded since, or has been made since; in the last case, go on.
So one of these *events* happens:

- a node of the path other than w is red at the moment;
- such a node is loaded between the moment and the first compute of w, and so is also stored unless it is a source;
- u is computed again in that time.

None of those moves is compulsory, as u has been made or loaded before. The proof gives each path an amount, and
charges it to all its events: for a load, to either the load or the store. No move may be charged more than its price.
Being red at a moment may be charged the moment's `multiplier` for each unit of size, and the context holds only so
much. So the moves past the compulsory ones cost at least the sum of the amounts, less each multiplier times the room.

A value can be loaded or computed many times. To tell those moves apart, the first computes along one path, the `spine`,
cut time into *periods*. A path is charged in each period in which its event could fall.

For example, let a value of size 5 be needed across a moment with room for 3, and let a transfer cost 1. Two paths of
that one edge get the amount 5 each, one for the load and one for the store. The multiplier is 2, and the bound is 4.
"""

from collections import Counter, defaultdict
from itertools import accumulate, pairwise
from math import gcd
from typing import Any

from ..reading import field, integers, require, typed
from .game import Cost, Game

MAX_MOMENTS = 5000


def check_snapshots(game: Game, part: dict[str, Any], claimed: list[Cost]) -> None:
    """Require that each game costs at least some claimed point.

    With no price for a call, the paths speak only of games that compute nothing twice.
    """
    call, transfer = part.get("call", "absent"), field(part, "transfer", int)
    integers([transfer] if call is None else [call, transfer], 0, None, "the prices of snapshots")
    (calls, transfers), extra = game.compulsory, _least_extra(game, part, call, transfer)
    if call is None:
        require(transfer > 0, "a transfer has no price")
        step = gcd(*game.sizes) or 1  # all transfers come in multiples of it
        once = calls, transfers + step * -(-extra // (transfer * step))
        proved = [once, *[(calls + game.least_cost, transfers)] * game.recompute]
        is_reached = all(any(d <= c and u <= t for d, u in claimed) for c, t in proved)
    else:
        # A game that costs less than each point lies under one of the corners between them. None is no limit.
        corners = zip([*(c for c, _ in claimed), None], [None, *(t for _, t in claimed)], strict=True)
        is_reached = claimed == sorted(claimed) and all(
            _is_too_cheap([(c, calls, call), (t, transfers, transfer)], extra) for c, t in corners
        )
    require(is_reached, "the snapshots do not reach their bound")


def _is_too_cheap(limits: list[tuple[int | None, int, int]], extra: int) -> bool:
    """Whether no game is below both limits. Each comes with its compulsory amount and its price."""
    if any(limit is not None and limit <= least for limit, least, _ in limits):
        return True
    if any(limit is None and price for limit, _, price in limits):
        return False
    return sum((limit - 1 - least) * price for limit, least, price in limits if limit is not None) < extra


def _least_extra(game: Game, part: dict[str, Any], call: int | None, transfer: int) -> int:
    """The least price of the moves that are not compulsory."""
    n, sizes, moments = len(game.parents), game.sizes, field(part, "moments", list)
    nodes = integers([field(moment, "node", int) for moment in moments], 0, n, "the moments")
    spine = integers(field(part, "spine", list), 0, n, "the spine")
    require(len(nodes) <= MAX_MOMENTS and all(game.parents[v] for v in nodes + spine), "a moment is at a source")
    require(all(u in game.parents[v] for u, v in pairwise(spine)), "the spine leaves the DAG")
    before, after = _relatives(game, nodes)
    first, last = _periods(game, spine)
    given, stores, extra = set(game.given), Counter[int](), 0
    loads, computes = defaultdict[int, Counter[int]](Counter), defaultdict[int, Counter[int]](Counter)

    def charge(changes: Counter[int], start: int, end: int, amount: int) -> None:
        if start <= end:
            changes[start] += amount
            changes[end + 1] -= amount

    for k, (m, moment) in enumerate(zip(nodes, moments, strict=True)):
        (multiplier,), red = integers([moment.get("multiplier")], 0, None, "a multiplier"), Counter[int]()
        for row in field(moment, "paths", list):
            require(len(typed(row, list, "a path")) > 2, "a path has no edge")
            (amount,), marked = integers(row[:1], 0, None, "an amount"), integers(row[1:], -n, n, "a path")
            path = [max(u, ~u) for u in marked]  # ~u charges the store of u, and not its load
            require(before[path[0]] >> k & 1 and after[path[-1]] >> k & 1 and path[-1] != m, "a path does not cross")
            for mark, (u, v) in zip(marked, pairwise(path), strict=False):
                require(u in game.parents[v], "a path leaves the DAG")
                red[u] += amount
                if u in given and game.inputs == "memory":
                    require(mark >= 0, "the store of a source in memory is charged")
                elif game.memory is not None and sizes[u] > game.memory:
                    continue  # it is never in memory
                if mark < 0:
                    stores[u] += amount
                else:  # if nothing is computed twice, v is made after the load, and for the first time
                    charge(loads[u], first[m], last[v if call is None else path[-1]], amount)
            if call is not None and path[0] not in given:
                charge(computes[path[0]], first[m], last[path[-1]], amount)
            extra += amount
        held = {m} if game.sliding else {m, *game.parents[m]}  # these are red anyway, and their room is taken
        require(all(a <= multiplier * sizes[u] * (u not in held) for u, a in red.items()), "a red value is overcharged")
        extra -= multiplier * (game.context - game.size(held))
    require(all(amount <= transfer * sizes[u] for u, amount in stores.items()), "a store is overcharged")
    for moves, price, weights in ((loads, transfer, sizes), (computes, call or 0, game.costs)):
        for u, changes in moves.items():
            most = max(accumulate(changes[period] for period in sorted(changes)), default=0)
            require(most <= price * weights[u], "a load or a compute is overcharged")
    return extra


def _relatives(game: Game, nodes: list[int]) -> tuple[list[int], list[int]]:
    """For each node, a mask of the listed ones that it is or precedes, and one of those that it is or follows."""
    before = [0] * len(game.parents)
    for k, m in enumerate(nodes):
        before[m] |= 1 << k
    after = list(before)
    for v in game.order:
        for u in game.parents[v]:
            after[v] |= after[u]
    for v in reversed(game.order):
        for u in game.parents[v]:
            before[u] |= before[v]
    return before, after


def _periods(game: Game, spine: list[int]) -> tuple[list[int], list[int]]:
    """For each node, the first period that can follow its first compute, and the last in which that compute can be.

    Period k ends with the first compute of `spine[k]`.
    """
    first, last = [0] * len(game.parents), [len(spine)] * len(game.parents)
    for k, v in enumerate(spine):
        first[v], last[v] = k + 1, k
    for v in game.order:
        first[v] = max([first[v], *(first[u] for u in game.parents[v])])
    for v in reversed(game.order):
        for u in game.parents[v]:
            last[u] = min(last[u], last[v])
    return first, last
