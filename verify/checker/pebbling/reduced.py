"""Proofs with fewer labels: one label stands for its mirror images, and for all positions that it dominates.

A label claims that every game that reaches its position, and then pays the label's cost, reaches the floor. Take a
game that refutes some claim with the fewest computes and arrivals, and of those a shortest. By `regression`, its last
step is among the label's steps back, so the rest of it refutes the claim of whichever label matches that step. Three
more lemmas widen what may match:

4. *Mirror.* An automorphism of the DAG that fixes the streamed sources maps games to games of the same cost and
   length. So what a label claims holds for its images too, and their steps need not be tried. Among these maps
   are all that permute *twins*: nodes with the same predecessors and the same successors.
5. *Settle.* By Force, the load of a source that is blue anyway and is an ancestor of nothing can be undone at once.
   This is made part of each step. Where transfers are fused, each step then undoes a compute or an arrival.
6. *Dominate.* Let two positions hold the same values, in other colours. A game that reaches the one goes on to the
   other by a load for each red pebble that it lacks and a store for each blue one. Where transfers are fused, there is
   room for that: memory takes all values, or takes none so that nothing moves, or the compute that was just undone
   has left a slot through which values trade places. No compute is added, so by Settle the argument is no circle.
   If the floor is empty, the claim is that no game arrives at all, and costs play no part.
"""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from ..reading import Rejected, field, integers, require, typed
from .game import Cost, Game
from .regression import Regression, bits, read_label

MAX_SYMMETRIES = 1000
_CACHED_BITS = 1 << 26  # of the masks in one cache


def twins(game: Game) -> list[list[int]]:
    """The classes of two or more twins. A streamed source has its place in the stream, and so no twin."""
    children: list[list[int]] = [[] for _ in game.parents]
    for v, parents in enumerate(game.parents):
        for u in parents:
            children[u].append(v)
    classes: dict[object, list[int]] = {}
    for v, parents in enumerate(game.parents):
        if parents or game.inputs != "stream":
            classes.setdefault((frozenset(parents), tuple(children[v])), []).append(v)
    return [nodes for nodes in classes.values() if len(nodes) > 1]


def by_pebbles(nodes: list[int], red: int, blue: int) -> list[int]:
    """Those with both colours, then the red, the blue and the bare ones."""
    return sorted(nodes, key=lambda v: (~red >> v & 1, ~blue >> v & 1))


def _read_symmetry(rules: Regression, images: Any) -> list[int]:
    parents, nodes = rules.game.parents, list(range(len(rules.parents)))
    require(
        sorted(integers(typed(images, list, "a symmetry"), 0, None, "a symmetry")) == nodes,
        "a symmetry is no bijection",
    )
    for v, image in enumerate(images):
        require({images[u] for u in parents[v]} == set(parents[image]), "a symmetry does not keep the edges")
        require(v == image or not rules.streamed >> v & 1, "a symmetry reorders the stream")
    return [1 << image for image in images]


class _Labels:
    """The labels, by the values that they hold. A position is turned to where those values are least, to be found."""

    def __init__(self, rules: Regression, symmetries: list[list[int]], floor: list[Cost]) -> None:
        self._rules, self._floor, self._shift = rules, floor, len(rules.parents)
        self._known: dict[int, list[tuple[int, int, int]]] = {}
        nodes = [1 << v for v in range(self._shift)]
        self._turns = [dict(zip(nodes, images, strict=True)) for images in (nodes, *symmetries)]
        self._orbits = {v: [turn[v] for turn in self._turns] for v in nodes}
        cached = lru_cache(_CACHED_BITS // max(256, self._shift))
        self._least, self._image = cached(self._least_turns), cached(self._turned)
        vars(rules)["above"] = cached(rules.above)
        self._twins = twins(rules.game)
        self._twinned, self._sorted = sum(1 << v for nodes in self._twins for v in nodes), cached(self._sorted_twins)

    def _sorted_twins(self, red: int, blue: int) -> tuple[int, int]:
        moves = [pair for nodes in self._twins for pair in zip(by_pebbles(nodes, red, blue), nodes, strict=True)]
        return sum((red >> v & 1) << to for v, to in moves), sum((blue >> v & 1) << to for v, to in moves)

    def _least_turns(self, values: int) -> list[int]:
        made = map(self._orbits.__getitem__, bits(values & ~self._rules.stored))
        images = list(map(sum, zip(*made, strict=True))) or [0]
        least = min(images)
        return [turn for turn, image in enumerate(images) if image == least]

    def _turned(self, turn: int, mask: int) -> int:
        return sum(map(self._turns[turn].__getitem__, bits(mask)))

    def _images(self, red: int, blue: int) -> Iterator[tuple[int, int]]:
        """Each as the key of its rivals, and its pebbles. Where transfers are not fused, only equals are rivals."""
        if twinned := self._twinned:
            r, b = self._sorted(red & twinned, blue & twinned)
            red, blue = red & ~twinned | r, blue & ~twinned | b
        for turn in self._least(red | blue) if len(self._turns) > 1 else [0]:
            r, b = (self._image(turn, red), self._image(turn, blue)) if turn else (red, blue)
            pebbles = r << self._shift | b
            yield r | b if self._rules.fused else pebbles, pebbles

    def add(self, red: int, blue: int, calls: int, transfers: int) -> None:
        for key, pebbles in set(self._images(red, blue)):
            self._known.setdefault(key, []).append((pebbles, calls, transfers))

    def cover(self, red: int, blue: int, calls: int, transfers: int) -> None:
        """Require that a position, with that cost to the end, is bound to reach the floor or is matched by a label."""
        rules = self._rules
        more_calls, more_transfers = rules.due(red, blue)
        for c, t in self._floor:
            if c <= calls + more_calls and t <= transfers + more_transfers:
                return
        if idle := rules.idle(red, blue):
            red, transfers = red ^ idle, transfers + idle.bit_count()
        key, pebbles = next(self._images(red, blue))
        lacking = ~pebbles
        for theirs, c, t in self._known.get(key, ()):
            if (t + (theirs & lacking).bit_count() <= transfers and c <= calls) or not self._floor:
                return
        raise Rejected("the labels are not closed: a cheaper game may exist")


def read_reduced_label(rules: Regression, text: Any) -> tuple[int, int, int, int]:
    """Only for such positions do the lemmas hold."""
    red, blue, _, _ = label = read_label(rules, text)
    spare = rules.fused and not rules.game.sliding
    require(not rules.idle(red, blue), "a label is not settled")
    require(red.bit_count() + spare <= rules.game.context, "a label leaves no slot for the next compute")
    require((blue & ~rules.emitted).bit_count() <= rules.memory, "a label overfills the memory")
    require(not (rules.fused and red & rules.emitted), "a label holds an output in context")
    return label


def check_reduced_labels(game: Game, part: dict[str, Any], floor: list[Cost]) -> None:
    """Require a proof that each finished game costs at least some point of the floor."""
    rules = Regression(game)
    require(len(field(part, "symmetries", list)) <= MAX_SYMMETRIES, "there are too many symmetries")
    known = _Labels(rules, [_read_symmetry(rules, images) for images in part["symmetries"]], floor)
    labels = [read_reduced_label(rules, label) for label in field(part, "labels", list)]
    for label in labels:
        known.add(*label)

    known.cover(*rules.end, 0, 0)
    for *position, c, t in labels:
        for _, red, blue, calls, transfers in rules.steps(*position):
            known.cover(red, blue, c + calls, t + transfers)
