"""Finding wavefronts: nodes at which many values must be alive at once. `checker.pebbling.floors` has the argument."""

from collections.abc import Sequence
from typing import Any

from verify.checker.pebbling.floors import shares, take, wavefront_floor
from verify.checker.pebbling.game import Game
from verify.pebbling.engines.ledger import Floor
from verify.pebbling.engines.scheduling.orders import typical_slots

Wavefront = dict[str, Any]
_WORK = 1_000_000  # nodes visited, for one radius


def packed_floor(game: Game, children: list[list[int]]) -> Floor:
    """The best floor from many wavefronts side by side, each wider than the context."""
    floors, slots = [], typical_slots(game)
    for radius in sorted({2, slots.bit_length() + 1, slots, 2 * slots}):
        finder, fronts, tried = _Finder(game, children), [], set[int]()
        for v in game.order:
            if v in finder.spent or v in tried or finder.work > _WORK:
                continue
            front, width = finder.front(v, radius)
            if width > (5 * game.context // 4 if game.weights else max(game.context, 1.5 * radius)):
                finder.keep(front)
                fronts.append(front)
            else:  # its near descendants would fare no better
                tried.update(front["below"][: len(front["below"]) // 8])
        floors.append(Floor("wavefronts", wavefront_floor(game, fronts), fronts))
    return max(floors, key=lambda floor: floor.points[0] if floor.points else (float("inf"), 0))


def widest(game: Game, children: list[list[int]]) -> Wavefront:
    """A wide wavefront, from a few nodes around the middle of the DAG."""
    finder, n = _Finder(game, children), len(game.order)
    middle = sorted({game.order[n * k // 32] for k in range(8, 32)})
    fronts = [finder.front(v, n) for v in middle if finder.work <= _WORK]
    return max(fronts, key=lambda pair: pair[1])[0]


def width_of(game: Game, front: Wavefront) -> int:
    """The size that is alive at a wavefront, taken by itself."""
    left = {v: game.sizes[v] for path in front["paths"] for v in path}
    return sum(take(left, path) for path in front["paths"])


class _Finder:
    def __init__(self, game: Game, children: list[list[int]]) -> None:
        self._parents, self._children = game.parents, children
        self.spent = set(game.given if game.inputs == "memory" else ())
        self._left, self._weighted = shares(game), bool(game.weights)
        self.work = 0

    def keep(self, front: Wavefront) -> None:
        for path in front["paths"]:
            if self._weighted:
                take(self._left, path)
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
                width += take(left, path)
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
