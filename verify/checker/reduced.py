"""Proofs with fewer labels: one label stands for its mirror images, and for all positions that it dominates.

A label claims that every game that reaches its position, and then pays the label's cost, reaches the floor. Take a
game that refutes some claim with the fewest computes and arrivals, and of those a shortest. By `regression`, its last
step is among the label's steps back, so the rest of it refutes the claim of whichever label matches that step. Three
more lemmas widen what may match:

4. *Mirror.* An automorphism of the DAG that fixes the streamed sources maps games to games of the same cost and
   length. So what a label claims holds for its images too, and their steps need not be tried.
5. *Settle.* By Force, the load of a source that is blue anyway and is an ancestor of nothing can be undone at once.
   This is made part of each step. Where transfers are fused, each step from a label then undoes a compute or an arrival.
6. *Dominate.* Let two positions hold the same values, in other colours. A game that reaches the one goes on to the
   other by a load for each red pebble that it lacks and a store for each blue one. Where transfers are fused, there is
   room for that: memory takes all values, or takes none so that nothing moves, or the compute that was just undone
   has left a slot through which values trade places. No compute is added, so by Settle the argument is no circle.
   If the floor is empty, the claim is that no game arrives at all, and costs play no part.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

from .game import Cost, Game
from .reading import Rejected, field, integers, require, typed
from .regression import Regression, bits, read_label

MAX_SYMMETRIES = 1000
_CACHED_BITS = 1 << 26  # of the masks in one cache


def mirror(images: Sequence[int]) -> Callable[[int], int]:
    """The map of masks that takes each node to its image."""
    targets = {1 << v: 1 << image for v, image in enumerate(images)}
    moved = sum(v for v, target in targets.items() if v != target)
    return lambda mask: mask & ~moved | sum(map(targets.__getitem__, bits(mask & moved)))


def _read_symmetry(rules: Regression, images: Any) -> Callable[[int], int]:
    parents, nodes = rules.game.parents, list(range(len(rules.parents)))
    require(sorted(integers(typed(images, list, "a symmetry"), 0, None, "a symmetry")) == nodes, "a symmetry is no map")
    for v, image in enumerate(images):
        require({images[u] for u in parents[v]} == set(parents[image]), "a symmetry does not keep the edges")
        require(v == image or not rules.streamed >> v & 1, "a symmetry reorders the stream")
    return mirror(images)


class _Labels:
    """The labels and their images, by the values that they hold. Where transfers are not fused, by their colours."""

    def __init__(self, rules: Regression, floor: list[Cost]) -> None:
        self._rules, self._floor = rules, floor
        self._known: dict[int, list[tuple[int, int, int]]] = {}
        self._shift = len(rules.parents)

    def add(self, red: int, blue: int, calls: int, transfers: int) -> None:
        pebbles = red << self._shift | blue
        self._known.setdefault(red | blue if self._rules.fused else pebbles, []).append((pebbles, calls, transfers))

    def cover(self, red: int, blue: int, calls: int, transfers: int) -> None:
        """Require that a position, with that cost to the end, is bound to reach the floor or is matched by a label."""
        rules = self._rules
        more_calls, more_transfers = rules.due(red, blue)
        for c, t in self._floor:
            if c <= calls + more_calls and t <= transfers + more_transfers:
                return
        if idle := rules.idle(red, blue):
            red, transfers = red ^ idle, transfers + idle.bit_count()
        pebbles = red << self._shift | blue
        lacking = ~pebbles
        for theirs, c, t in self._known.get(red | blue if rules.fused else pebbles, ()):
            if (t + (theirs & lacking).bit_count() <= transfers and c <= calls) or not self._floor:
                return
        raise Rejected("the labels are not closed: a cheaper game may exist")


def check_reduced_labels(game: Game, part: dict[str, Any], floor: list[Cost]) -> None:
    """Require a proof that each finished game costs at least some point of the floor."""
    rules = Regression(game)
    vars(rules)["above"] = lru_cache(_CACHED_BITS // max(256, len(game.parents)))(rules.above)
    require(len(field(part, "symmetries", list)) <= MAX_SYMMETRIES, "there are too many symmetries")
    mirrors = [_read_symmetry(rules, images) for images in part["symmetries"]]
    labels, known = [read_label(rules, label) for label in field(part, "labels", list)], _Labels(rules, floor)
    spare = rules.fused and not game.sliding
    for red, blue, calls, transfers in labels:
        require(not rules.idle(red, blue), "a label is not settled")
        require(red.bit_count() + spare <= game.context, "a label leaves no slot for the next compute")
        require((blue & ~rules.emitted).bit_count() <= rules.memory, "a label overfills the memory")
        require(not (rules.fused and red & rules.emitted), "a label holds an output in context")
        for image in {(red, blue), *((image_of(red), image_of(blue)) for image_of in mirrors)}:
            known.add(*image, calls, transfers)

    known.cover(*rules.end, 0, 0)
    for *position, c, t in labels:
        for _, red, blue, calls, transfers in rules.steps(*position):
            known.cover(red, blue, c + calls, t + transfers)
