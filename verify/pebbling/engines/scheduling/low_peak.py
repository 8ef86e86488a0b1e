"""Orders of computing that keep few values alive at once. Each node is computed once.

The *peak* of an order is the largest total size that is alive at any step. Finding the least is hard on DAGs, so there
are two kinds of orders here, and `peak_search` improves on them.

- *Clearing* orders follow the idea of Dask's `order`: finish what has been begun. They go depth first to a goal, and
  on the way compute whatever frees as much room as it takes. The next goal is a reader of a value that is waiting.
- On a tree, Liu's method is exact. The order of each subtree is cut into pieces that end where little is alive. The
  pieces of sibling subtrees are then merged, first those that fall furthest from their own peak.

Below, sources 0 and 1 are both read by 2 and by 3. Both readers are done before source 4 is begun:

>>> from verify.pebbling.rules import Rules
>>> game = Game([[], [], [0, 1], [0, 1], [], [2, 4], [3, 5]], Rules(context=4, memory=0, inputs="free"))
>>> low_peak_orders(game)[0]
[2, 3, 5, 6]
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from heapq import heappop, heappush
from typing import NamedTuple

from verify.pebbling.engines.scheduling.liveness import room_by_step
from verify.pebbling.engines.scheduling.orders import Orders
from verify.pebbling.game import Game


def low_peak_orders(game: Game) -> list[list[int]]:
    """A few orders of the nodes that have predecessors, the lowest peak first. `Orders.sequence` adds the sources."""
    orders = Orders(game)
    found = [[v for v in order if game.parents[v]] for order in _candidates(game)]
    distinct = [order for k, order in enumerate(found) if order not in found[:k]]

    def height(order: list[int]) -> tuple[int, int]:
        rooms = room_by_step(game, orders.sequence(order))
        return max(rooms, default=0), sum(rooms)

    return sorted(distinct, key=height)


def low_peak_sequence(game: Game) -> list[int]:
    """The first of those orders, with the sources that do not start in memory."""
    return Orders(game).sequence(low_peak_orders(game)[0])


def _candidates(game: Game) -> Iterator[list[int]]:
    if all(len(readers) < 2 for readers in game.children):
        yield _tree_order(game)
    depth, rank = _depths_and_ranks(game)
    # Each key ranks a reader as the next goal, from the size of the value that waits for it and when that was made.
    keys: list[Callable[[int, int, int], tuple[int, ...]]] = [
        lambda reader, size, time: (-size, -time, rank[reader]),
        lambda reader, size, time: (depth[reader], -time, rank[reader]),
        lambda reader, size, time: (-time, rank[reader]),
        lambda reader, size, time: (time, rank[reader]),
    ]
    deepest = [sorted(parents, key=lambda u: -rank[u]) for parents in game.parents]
    neediest = list(map(Orders(replace(game, parents=deepest)).neediest_first, range(len(rank))))
    for operands in [deepest, neediest][: 1 + (deepest != neediest)]:
        for key in keys:
            yield _Clearing(game, operands, rank, key).order()


def _depths_and_ranks(game: Game) -> tuple[list[int], list[int]]:
    """The longest path to each node, and its place by that. Ties go by the shape of the DAG, not by the node list."""
    n = len(game.parents)
    depth, above, below = [0] * n, [0] * n, [0] * n
    for v in game.order:
        depth[v] = max([depth[u] + 1 for u in game.parents[v]], default=0)
        above[v] = hash((game.sizes[v], game.costs[v], sum([above[u] for u in game.parents[v]])))
    for v in reversed(game.order):
        below[v] = hash((above[v], sum([below[w] for w in game.children[v]])))
    rank = [0] * n
    for place, v in enumerate(sorted(range(n), key=lambda v: (depth[v], below[v], -v))):
        rank[v] = place
    return depth, rank


class _Clearing:
    def __init__(
        self, game: Game, operands: list[list[int]], rank: list[int], key: Callable[[int, int, int], tuple[int, ...]]
    ) -> None:
        self._game, self._operands, self._rank, self._key = game, operands, rank, key
        self._missing, self._unread = list(map(len, game.parents)), list(map(len, game.children))
        self._freed = [0] * len(rank)  # the size of the values that wait for this node alone
        self._made: dict[int, None] = {}
        self._goals: list[tuple[tuple[int, ...], int]] = []

    def order(self) -> list[int]:
        for sink in sorted(self._game.sinks, key=lambda v: -self._rank[v]):
            first = sink
            while missing := [u for u in self._operands[first] if u not in self._made]:
                first = missing[0]
            self._reach(first)
            while self._goals:
                self._reach(heappop(self._goals)[1])
        return list(self._made)

    def _reach(self, goal: int) -> None:
        stack = [(goal, iter(self._operands[goal]))]
        while stack:
            rest = stack[-1][1]
            if (u := next((u for u in rest if u not in self._made), None)) is None:
                self._make(stack.pop()[0])
            else:
                stack.append((u, iter(self._operands[u])))

    def _make(self, first: int) -> None:
        """Make a node, and then all that take no more room than they free."""
        game, made, waiting = self._game, self._made, [first]
        while waiting:
            if (v := waiting.pop()) in made:
                continue
            made[v] = None
            touched = set(game.children[v])
            for reader in game.children[v]:
                self._missing[reader] -= 1
                heappush(self._goals, (self._key(reader, game.sizes[v], len(made)), reader))
            for u in (v, *game.parents[v]):
                self._unread[u] -= u != v
                if self._unread[u] == 1:
                    touched.add(last := next(w for w in game.children[u] if w not in made))
                    self._freed[last] += game.sizes[u]
            free = [w for w in touched if not self._missing[w] and self._growth(w) <= 0]
            waiting += sorted(free, key=lambda w: (-self._growth(w), self._rank[w]))

    def _growth(self, v: int) -> int:
        return self._game.sizes[v] * bool(self._game.children[v]) - self._freed[v]


class _Piece(NamedTuple):
    """Some steps in a row. What is alive rises by `rise` at most during them, and by `net` from start to end."""

    rise: int
    net: int
    nodes: list[int]


def _tree_order(game: Game) -> list[int]:
    """The order with the least peak, if no value has two readers and sources are made when they are wanted."""
    pieces: dict[int, list[_Piece]] = {}
    for v in game.order:
        parts = [pieces.pop(u) for u in game.parents[v]]
        operands = game.size(game.parents[v])
        last = _Piece(game.need(v) - operands if parts else game.sizes[v], game.sizes[v] - operands, [v])
        pieces[v] = kept = parts.pop() if len(parts) == 1 else []
        for piece in (*sorted((p for part in parts for p in part), key=lambda p: p.net - p.rise), last):
            while kept and (piece.net <= 0 or kept[-1].rise <= kept[-1].net + piece.rise):
                rise, net, nodes = kept.pop()
                nodes += piece.nodes
                piece = _Piece(max(rise, net + piece.rise), net + piece.net, nodes)
            kept.append(piece)
    return [v for tree in pieces.values() for piece in tree for v in piece.nodes]
