"""Orders of computing that tend to suit a small context. They are found from the edges, never from the names.

No one order suits all DAGs, so several are tried:

- *Depth first* finishes one operand before it starts the next, the most demanding one first. How much an operand
  demands is Sethi and Ullman's register count, which makes this order the best on trees.
- *Eager* takes the sources in turn, and computes whatever becomes possible.
- *Nearest first* takes the node whose operands were used most recently.
- *Bands* cut the levels into strips about as high as the context is large. That suits stencils and butterflies.
- *Tiles* group the sinks that share sources. That suits matrix products.

Ties go by the numbers of the nodes. Where much of the DAG is a lattice, a butterfly network or a matrix product, the
orders of `regular` come first, and the others are made under the canonical numbering too.

Below, node 5 reads 1 and 4. Node 4 has more operands of its own, so depth first starts with it:

>>> from verify.pebbling.rules import Rules
>>> next(Orders(Game([[], [0], [], [], [2, 3], [1, 4]], Rules(context=3))).plain())
[4, 1, 5]
"""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from itertools import chain, islice
from math import isqrt

from verify.pebbling.engines.scheduling.regular import blocked_orders, is_regular
from verify.pebbling.engines.structure.parts import regular_parts
from verify.pebbling.game import Game

_MAX_TILED_SINKS = 3000
_TILE_CANDIDATES = 600
_BLOCKED_WORK, _FEWEST_BLOCKED = 150_000, 4  # nodes in all the orders of regular parts, and orders
_NEAR = 12  # recent values, and readers of each, that are looked at


def typical_slots(game: Game) -> int:
    """How many values of the mean size the context holds."""
    return (
        max(1, game.rules.context * len(game.parents) // max(1, game.total_size))
        if game.weights
        else game.rules.context
    )


class Orders:
    """Each order holds every node that has predecessors once. `sequence` puts the sources in."""

    def __init__(self, game: Game) -> None:
        self._game, self._parents, self._children = game, game.parents, game.children
        self._sinks = sorted(game.sinks)
        # Sethi and Ullman's count of the slots that a node takes, which is exact on trees.
        self._need = [1] * len(game.parents)
        for v in () if game.weights else game.order:
            needs = sorted((self._need[u] for u in game.parents[v]), reverse=True)
            self._need[v] = max([len(needs) + 1, *(need + k for k, need in enumerate(needs))])
        for v in game.order if game.weights else ():  # with sizes, what counts is the room past that of the result
            held = peak = 0
            for u in self.neediest_first(v):
                held += game.sizes[u]
                peak = max(peak, held + self._need[u])
            self._need[v] = max(peak - game.sizes[v], held)

    def neediest_first(self, v: int) -> list[int]:
        return sorted(self._parents[v], key=lambda u: -self._need[u])

    def plain(self) -> Iterator[list[int]]:
        """The few orders to try first. One is the DAG's own listing, as far as that is topological."""
        orders = self._canonical or self
        yield from map(self._restored, islice(self._blocked(), 1))
        yield self._restored(orders._depth_first_order)
        yield self._restored(orders._eager())
        yield self._depth_first(range(len(self._parents)), lambda v: self._parents[v])
        yield self._restored(orders._backwards())

    def tiled(self, context: int) -> Iterator[list[int]]:
        """Further orders, for a context of so many slots."""
        blocked = islice(self._blocked(), 1, max(_FEWEST_BLOCKED, _BLOCKED_WORK // len(self._parents)))
        yield from map(self._restored, chain(blocked, (self._canonical or self)._tiled(context)))

    @cached_property
    def _canonical(self) -> "Orders | None":
        """The orders under the canonical numbering, if the DAG is regular and has a context to fit its parts to."""
        game = self._game
        if game.least_context <= game.rules.context < game.total_size and is_regular(parts := regular_parts(game)):
            return Orders(parts.game)
        return None

    def _blocked(self) -> Iterator[list[int]]:
        if self._canonical:
            yield from map(self._canonical._around, blocked_orders(regular_parts(self._game)))

    def _restored(self, order: list[int]) -> list[int]:
        return list(map(regular_parts(self._game).old.__getitem__, order)) if self._canonical else order

    def _backwards(self) -> list[int]:
        """Depth first, with each tie broken the other way."""
        return self._depth_first(
            self._sinks[::-1], lambda v: sorted(self._parents[v], key=lambda u: (-self._need[u], -u))
        )

    def _tiled(self, context: int) -> Iterator[list[int]]:
        # A square tile of sums fits beside one row of operands, a stencil's strip is about as high as the
        # context is large, and a butterfly's block is about as wide.
        side = isqrt(context)
        shapes = [
            (a, b) for a in range(max(1, side - 2), side + 1) for b in range(a, a + 4) if a * b + a + 2 <= context
        ]
        if 1 < len(self._sinks) <= _MAX_TILED_SINKS:
            yield from map(self._tiles, sorted({a * b for a, b in shapes} - {1})[:-4:-1])
        yield self._nearest(context)
        stages = context.bit_length()
        heights = {context - 1, context - 2, context - 3, context // 2, stages, stages - 1, stages - 2, 1}
        yield from (self._bands(height) for height in sorted(heights, reverse=True) if 0 < height < max(self._depth))

    def _around(self, chosen: list[int]) -> list[int]:
        """These nodes in turn. Another comes when it is needed, or at once if it is the only reader of the last."""
        done, waiting, roots = [not parents for parents in self._parents], set(chosen), []
        for v in self._depth_first(chosen, self.neediest_first):
            while not done[v]:
                done[v] = True
                roots.append(v)
                if len(readers := self._children[v]) == 1 and readers[0] not in waiting:
                    v = readers[0] if all(done[u] for u in self._parents[readers[0]]) else v
        return self._depth_first(roots + self._sinks, self.neediest_first)

    def sequence(self, order: list[int]) -> list[int]:
        """The order with each source that is not in memory just before its first use, or when the stream forces it."""
        game = self._game
        if game.rules.inputs == "memory":
            return order
        made, sequence = set(), []
        stream = game.given[::-1]
        for v in (*order, *self._sinks):
            for u in self._parents[v] or [v]:
                while not self._parents[u] and u not in made:
                    sequence.append(stream.pop() if stream else u)
                    made.add(sequence[-1])
            if v not in made:
                sequence.append(v)
                made.add(v)
        return sequence

    @cached_property
    def _depth_first_order(self) -> list[int]:
        return self._depth_first(self._sinks, self.neediest_first)

    @cached_property
    def _depth(self) -> list[int]:
        """The longest path from each node to a sink."""
        depth = [0] * len(self._parents)
        for v in reversed(self._game.order):
            for u in self._parents[v]:
                depth[u] = max(depth[u], depth[v] + 1)
        return depth

    def _depth_first(self, roots: Iterable[int], ranked: Callable[[int], Iterable[int]]) -> list[int]:
        seen, order = [not parents for parents in self._parents], []
        stack = [(-1, iter(roots))]
        while stack:
            v, rest = stack[-1]
            for u in rest:
                if not seen[u]:
                    seen[u] = True
                    stack.append((u, iter(ranked(u))))
                    break
            else:
                stack.pop()
                if stack:  # a node with the same operands follows at once, so that they can go
                    siblings = [u for u in self._with_same_operands[tuple(self._parents[v])] if not seen[u]]
                    order += [v, *siblings]
                    for u in siblings:
                        seen[u] = True
        return order

    @cached_property
    def _with_same_operands(self) -> dict[tuple[int, ...], list[int]]:
        groups: dict[tuple[int, ...], list[int]] = {}
        for v, parents in enumerate(self._parents):
            groups.setdefault(tuple(parents), []).append(v)
        return {parents: group if len(group) == 2 and len(parents) > 1 else [] for parents, group in groups.items()}

    def _eager(self) -> list[int]:
        """Take the sources in their order, and compute whatever becomes possible, the newest first."""
        missing, order = list(map(len, self._parents)), []
        ready = [v for v in reversed(range(len(missing))) if not missing[v]]
        while ready:
            v = ready.pop()
            order += [v] if self._parents[v] else []
            for child in reversed(self._children[v]):
                missing[child] -= 1
                ready += [] if missing[child] else [child]
        return order

    def _bands(self, height: int) -> list[int]:
        """Cut the levels into bands, and sweep each connected part of a band from one of its ends."""
        band = [depth // height for depth in self._depth]
        place: dict[int, int] = {}
        for first in self._depth_first_order:
            if first not in place:
                end = self._part(first, band)[-1]
                place.update((v, len(place)) for v in self._part(end, band))
        tops = [v for v in self._depth_first_order if all(band[child] != band[v] for child in self._children[v])]
        return self._depth_first(sorted(tops, key=lambda v: (-band[v], place[v])), self.neediest_first)

    def _part(self, first: int, band: list[int]) -> list[int]:
        """The nodes of a band that edges or shared operands connect to the first, the nearest first."""
        reached, seen, read = [first], {first}, set()
        for v in reached:
            near = [*self._children[v], *(u for u in self._parents[v] if self._parents[u])]
            for u in self._parents[v]:
                if u not in read:
                    read.add(u)
                    near += self._children[u]
            for u in near:
                if band[u] == band[first] and u not in seen:
                    seen.add(u)
                    reached.append(u)
        return reached

    def _nearest(self, context: int) -> list[int]:
        """Of the nodes that read a recently used value, take the one that lacks the fewest and frees the most."""
        parents, unread = self._parents, list(map(len, self._children))
        missing = [sum(bool(parents[u]) for u in operands) for operands in parents]
        ready: list[dict[int, None]] = [{} for _ in parents]  # the nodes that read each value, and could be made
        recent: dict[int, None] = {}
        order, fallback = list[int](), iter(self._depth_first_order)
        for v, operands in enumerate(parents):
            for u in () if missing[v] else operands:
                ready[u][v] = None

        def score(v: int) -> int:
            return sum(3 * (u not in recent) - (unread[u] == 1) for u in parents[v])

        for _ in self._depth_first_order:
            near = [v for u in islice(reversed(recent), _NEAR) for v in islice(ready[u], _NEAR)]
            v = min(near, key=score) if near else next(v for v in fallback if not missing[v])
            order.append(v)
            missing[v] = -1
            for u in (*parents[v], v):
                unread[u] -= u != v
                ready[u].pop(v, None)
                recent.pop(u, None)
                recent.update({u: None} if unread[u] else {})
            while len(recent) >= max(context, 1):
                del recent[next(iter(recent))]
            for child in self._children[v]:
                missing[child] -= 1
                for u in () if missing[child] else parents[child]:
                    ready[u][child] = None
        return order

    def _tiles(self, size: int) -> list[int]:
        """Group sinks that share sources, and take each group level by level."""
        rest, tile = [v for v in self._sinks if self._parents[v]], {}
        for number in range(-(-len(rest) // size)):
            shared, covered = dict.fromkeys(rest[:_TILE_CANDIDATES], 0), 0
            for _ in range(min(size, len(shared))):
                # The fewest new sources, then those least used so far, which keeps a tile square.
                _, _, v = min(((self._sources[v] & ~covered).bit_count(), uses, v) for v, uses in shared.items())
                tile[v], covered = number, covered | self._sources[v]
                shared = {
                    u: uses + (self._sources[u] & self._sources[v]).bit_count() for u, uses in shared.items() if u != v
                }
            rest = [v for v in rest if v not in tile]
        for v in reversed(self._game.order):
            if self._children[v]:
                tile[v] = min(tile.get(child, len(tile)) for child in self._children[v])
        return sorted(self._depth_first_order, key=lambda v: (tile[v], -self._depth[v], v))

    @cached_property
    def _sources(self) -> list[int]:
        """A sketch of each node's sources, as a mask of bounded width."""
        masks, numbered = [0] * len(self._parents), 0
        for v in self._game.order:
            for u in self._parents[v]:
                masks[v] |= masks[u]
            if not masks[v]:
                masks[v], numbered = 1 << numbered % 4093, numbered + 1
        return masks
