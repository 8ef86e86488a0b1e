"""Lower bounds from *wavefronts*: moments at which many values must be alive at once.

Suppose that no node is computed twice, and take the moment just after node v is computed. The ancestors of v are done,
and its descendants are not. So every path from the one kind to the other has a value that is done and still needed. If
w such paths share no value, w values are alive, and w - C of them are out of the context. Each of those costs a store
and a load. The bounds of wavefronts that share no path add up. With weights, each path takes a share of its values'
sizes.

Below, a chain 0, 1, 2, 3 is computed and then read backwards by 4, 5 and 6. When node 3 is made, all four of its values
are alive, which is one too many for C = 3:

>>> from verify.pebbling.rules import Rules
>>> game = Game([[], [0], [1], [2], [2, 3], [1, 4], [0, 5]], Rules(context=3, inputs="free", recompute=False))
>>> front = widest(game)
>>> width_of(game, front), lower_bound(game, [front]).points
(4, [(7, 2)])

The paths are found greedily, the shortest first. `checker.pebbling.lower_bounds` confirms them.
"""

from collections.abc import Sequence

from verify.pebbling.engines.proofs import LowerBound, Wavefront
from verify.pebbling.engines.scheduling.orders import typical_slots
from verify.pebbling.game import Game
from verify.pebbling.pareto import pareto

_WORK = 1_000_000  # nodes visited, for one radius


def lower_bound(game: Game, fronts: list[Wavefront]) -> LowerBound:
    """What follows from wavefronts that share the values in this order. Recomputation escapes it, for one more call."""
    rules, left, (calls, transfers) = game.rules, dict(enumerate(game.sizes)), game.compulsory
    outside = [max(0, sum(_take(left, path) for path in front["paths"]) - rules.context) for front in fronts]
    fits = rules.memory is None or max(outside, default=0) <= rules.memory
    points = [(calls, transfers + 2 * sum(outside))] if fits else []
    if rules.recompute:
        points.append((calls + game.least_cost, transfers))
    return LowerBound("wavefronts", pareto(points), fronts)


def _take(left: dict[int, int], path: list[int]) -> int:
    """Give a path as large a share of each value on it, but the last, as the scarcest has left."""
    *values, _ = path
    share = min(left[v] for v in values)
    left.update((v, left[v] - share) for v in values)
    return share


def packed(game: Game) -> LowerBound:
    """The best bound from many wavefronts side by side, each wider than the context."""
    tries, slots = [], typical_slots(game)
    for radius in sorted({2, slots.bit_length() + 1, slots, 2 * slots}):
        finder, fronts, tried = _Finder(game), [], set[int]()
        for v in game.order:
            if v in finder.spent or v in tried or finder.work > _WORK:
                continue
            front, width = finder.front(v, radius)
            if width > (5 * game.rules.context // 4 if game.weights else max(game.rules.context, 1.5 * radius)):
                finder.keep(front)
                fronts.append(front)
            else:  # its near descendants would fare no better
                tried.update(front["below"][: len(front["below"]) // 8])
        tries.append(lower_bound(game, fronts))
    return max(tries, key=lambda bound: bound.points[0] if bound.points else (float("inf"), 0))


def widest(game: Game) -> Wavefront:
    """A wide wavefront, from a few nodes around the middle of the DAG."""
    finder, n = _Finder(game), len(game.order)
    middle = sorted({game.order[n * k // 32] for k in range(8, 32)})
    fronts = [finder.front(v, n) for v in middle if finder.work <= _WORK]
    return max(fronts, key=lambda pair: pair[1])[0]


def width_of(game: Game, front: Wavefront) -> int:
    """The size that is alive at a wavefront, taken by itself."""
    left = {v: game.sizes[v] for path in front["paths"] for v in path}
    return sum(_take(left, path) for path in front["paths"])


class _Finder:
    def __init__(self, game: Game) -> None:
        self._parents, self._children = game.parents, game.children
        self.spent = set(game.stored_sources)  # a source in memory needs no store
        self.spent.update(v for v, size in enumerate(game.sizes) if not size)
        self._left, self._weighted = dict(enumerate(game.sizes)), bool(game.weights)
        self.work = 0

    def keep(self, front: Wavefront) -> None:
        for path in front["paths"]:
            if self._weighted:
                _take(self._left, path)
            self.spent.update([u for u in path[:-1] if not self._left[u]] if self._weighted else path[:-1])

    def _within(self, v: int, radius: int, links: Sequence[Sequence[int]]) -> dict[int, int]:
        distance, reached = {v: 0}, [v]
        for u in reached:
            for w in links[u] if distance[u] < radius else ():
                if w not in distance:
                    distance[w] = distance[u] + 1
                    reached.append(w)
        self.work += len(reached)
        return distance

    def front(self, v: int, radius: int) -> tuple[Wavefront, int]:
        """Shortest paths, one after another, from the nearest ancestors first, and the size that they take."""
        above, below = self._within(v, radius, self._parents), self._within(v, radius, self._children)
        blocked, paths, width = set(above), [], 0
        left: dict[int, int] = {}  # only a wavefront that is kept uses its values up for good
        for first in above if len(below) > 1 else ():
            while first not in self.spent and (path := self._path(first, 2 * radius, blocked, below)):
                paths.append(path)
                if not self._weighted:
                    blocked.update(path[:-1])
                    width += 1
                    break
                left.update((u, self._left[u]) for u in path if u not in left)
                width += _take(left, path)
                blocked.update(u for u in path[:-1] if not left[u])
                if not left[first]:
                    break
        return {"above": list(above), "below": list(below), "paths": paths}, width

    def _path(self, first: int, length: int, blocked: set[int], below: dict[int, int]) -> list[int] | None:
        origin, layer = {first: first}, [first]
        while layer and length:
            following, length = [], length - 1
            for u in layer:
                self.work += len(self._children[u])
                for w in self._children[u]:
                    if below.get(w):
                        path = [w, u]
                        while path[-1] != first:
                            path.append(origin[path[-1]])
                        return path[::-1]
                    if w not in origin and w not in blocked and w not in self.spent:
                        origin[w] = u
                        following.append(w)
            layer = following
        blocked.update(origin)  # a dead end for later paths too
        return None
