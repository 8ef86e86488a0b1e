"""Lower bounds from *snapshots*: a linear programme over what the context holds at some moments.

A *moment* is the position just after a node is first computed. Its ancestors are made by then, and its descendants are
not. On each path from the one kind to the other, some value is red at that moment, or is stored and loaded again, or
the path's first node is computed again. That is one inequality for each path. The red values of a moment fit into the
context, which is one more. The least price of the extra moves, with fractions allowed, is the bound. Its duals are
the proof, which `checker.pebbling.snapshots` argues and adds up.

There are far too many moments and paths, so both are added as they are needed. A good schedule's order shows where
the programme's solution would overfill the context, and a shortest-path search finds the paths that it neglects there.
This is the relaxation of the stage model in "Checkmate: Breaking the Memory Wall with Optimal Tensor
Rematerialization", arXiv 1910.02653, but for all orders at once.

Below, a chain 0, 1, 2, 3 is computed and then read backwards. Node 4 and its operands fill the context. So 0 and 1 are
both stored and loaded, unless something is computed again:

>>> from verify.pebbling.rules import Rules
>>> game = Game([[], [0], [1], [2], [2, 3], [1, 4], [0, 5]], Rules(context=3, inputs="free"))
>>> bounds = Bounds(game)
>>> _ = list(prove_snapshots(bounds, range(7), prices=None))
>>> bounds.lower
[(7, 4), (8, 0)]
"""

from collections.abc import Iterator, Sequence
from heapq import heappop, heappush
from itertools import accumulate
from math import gcd

from verify.pebbling.engines.bounds import Bounds
from verify.pebbling.engines.lower_bounds.snapshot_programme import PRECISION, Crossing, Programme
from verify.pebbling.engines.proofs import LowerBound
from verify.pebbling.game import Cost, Game, Prices
from verify.pebbling.pareto import pareto

_SLACK = 1e-4  # a path that is neglected by less is left alone
_MAX_MOMENTS = 2000
_FURTHER_BACK = 3  # nodes past a neglected path's start that are tried as starts too
_STEPS = 128  # of the staircase that stands for a bound on the price


def prove_snapshots(bounds: Bounds, order: Sequence[int], prices: Prices | None) -> Iterator[int]:
    """Hand over ever better bounds on the price, or with None on the transfers of games that compute nothing twice.

    `order` has the first computes of a good schedule. It only guides the choice of moments.
    Yields the effort of each round, about in microseconds.
    """
    game, method = bounds.game, f"snapshots at {prices}"
    programme, finder = Programme(game, prices), _PathFinder(game, prices)
    moments, best, value, spent = list[int](), 0, 0.0, 0
    while True:
        crossings = [crossing for m in moments for crossing in finder.neglected(programme, m)]
        has_settled = len(crossings) < 20 + programme.rows // 20 and len(moments) < _MAX_MOMENTS
        moments += (new := _overfull(game, order, programme, moments) if has_settled else [])
        crossings += [crossing for m in new for crossing in finder.neglected(programme, m)]
        if (crossings or not new) and not (programme.add(crossings) and programme.solve()):
            return
        if programme.value > value * (1 + 1e-6):
            value, (extra, proof) = programme.value, programme.proof()
            if extra > best:
                best = extra
                bounds.take(LowerBound(method, _points(game, prices, extra), proof))
        yield programme.effort + finder.effort - spent
        spent = programme.effort + finder.effort


def _points(game: Game, prices: Prices | None, extra: int) -> list[Cost]:
    """The lower bound that says: the moves past the compulsory ones cost `extra` or more, in units of 1 / PRECISION."""
    calls, transfers = game.compulsory
    if prices is None:
        step = gcd(*game.sizes) or 1
        once = calls, transfers + step * -(-extra // (PRECISION * step))
        return pareto([once, *[(calls + game.least_cost, transfers)] * game.rules.recompute])
    (call, transfer), least = prices, -(-extra // PRECISION)
    most = -(-least // call)  # so many more calls need no more transfers
    if not transfer:
        return [(calls + most, transfers)]
    stairs = sorted({most * k // _STEPS for k in range(_STEPS + 1)})
    heights = [-((call * (end - 1) - least) // transfer) for end in stairs[1:]]
    return pareto((calls + more, transfers + height) for more, height in zip(stairs, [*heights, 0], strict=True))


def _overfull(game: Game, order: Sequence[int], programme: Programme, taken: list[int]) -> list[int]:
    """Some more nodes at which the order overfills the context most, if only the programme's moves are made."""
    changes, touched = [0.0] * (len(order) + 1), dict[int, int]()
    for time, v in enumerate(order):
        for u in game.parents[v]:
            if (since := touched.get(u, time)) + 1 < time:
                start, end = programme.first[order[since]], programme.last[v]
                kept = 1 - min(programme.stored(u), programme.loaded(u, start, end)) - programme.remade(u, start, end)
                changes[since + 1] += max(kept, 0) * game.sizes[u]
                changes[time] -= max(kept, 0) * game.sizes[u]
            touched[u] = time
        touched[v] = time
    programme.effort += 4 * len(order)
    excess = [held + game.need(v) - game.rules.context for held, v in zip(accumulate(changes), order, strict=False)]
    known, count = set(taken), 2 + len(taken) // 2
    times = [t for t, v in enumerate(order) if excess[t] > _SLACK and v not in known and game.parents[v]]
    # A node of the spine has the most ancestors and descendants. Neighbours would mostly say the same.
    times.sort(key=lambda t: -excess[t] * (1 + programme.is_on_spine(order[t])))
    chosen, apart = list[int](), len(times) // (4 * count)
    for time in times:
        if len(chosen) < count and all(abs(time - other) > apart for other in chosen):
            chosen.append(time)
    return [order[time] for time in chosen]


class _PathFinder:
    """Dijkstra's search, backwards from a moment's descendants. A path's length is the sum of its events."""

    def __init__(self, game: Game, prices: Prices | None) -> None:
        self._game, self._recomputes = game, prices is not None
        self._sides: dict[int, tuple[set[int], set[int], list[int]]] = {}
        self.effort = 0

    def _sides_of(self, m: int) -> tuple[set[int], set[int], list[int]]:
        """The ancestors of m; the nodes that no path enters; and the descendants that read some other node."""
        if m not in self._sides:
            game = self._game
            above, below = _reached(m, game.parents), _reached(m, game.children)
            closed = below.union(() if game.rules.sliding else game.parents[m])
            self._sides[m] = above, closed, sorted(w for w in below - {m} if not closed.issuperset(game.parents[w]))
            self.effort += len(above) + len(below)
        return self._sides[m]

    def neglected(self, programme: Programme, m: int) -> Iterator[Crossing]:
        above, closed, ends = self._sides_of(m)
        groups: dict[int, list[int]] = {}
        for w in ends:  # with recomputation, any move on a path may come as late as its end
            groups.setdefault(programme.last[w] if self._recomputes else -1, []).append(w)
        for deadline, group in groups.items():
            for path in self._search(programme, m, above, closed, group, deadline):
                yield from programme.crossings(m, path)

    def _search(
        self, programme: Programme, m: int, above: set[int], closed: set[int], ends: list[int], deadline: int
    ) -> Iterator[list[int]]:
        parents, start, following = self._game.parents, programme.first[m], dict[int, int]()
        queue = [(0.0, 0, w, -1, _FURTHER_BACK) for w in ends]
        while queue:
            length, hops, v, child, credit = heappop(queue)
            if v in following:
                continue
            following[v] = child
            if v in above and length + programme.remade(v, start, deadline) < 1 - _SLACK:
                path, credit = [v], credit - 1
                while following[path[-1]] >= 0:
                    path.append(following[path[-1]])
                yield path
            if v in above and not (self._recomputes and credit):
                continue
            end = deadline if self._recomputes else programme.last[v]
            self.effort += 2 + 2 * len(parents[v])
            for u in parents[v]:
                if u not in closed and u not in following:
                    reach = length + programme.red(u, m) + min(programme.stored(u), programme.loaded(u, start, end))
                    if reach < 1 - _SLACK and self._game.sizes[u]:
                        heappush(queue, (reach, hops + 1, u, v, credit))


def _reached(first: int, links: Sequence[Sequence[int]]) -> set[int]:
    reached, layer = {first}, {first}
    while layer := {w for v in layer for w in links[v]} - reached:
        reached |= layer
    return reached
