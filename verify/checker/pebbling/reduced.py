"""Proofs with fewer labels, by symmetry and dominance. This builds on `backward`, which is best read first.

A *position* lists the values that must be red (in context) and blue (in memory). A *label* is a position with a cost
from there to the end of the game. In `backward`, each step back from a label must either reach the bound by the
heuristic, or be matched by a label of the very same position that costs no more. Here two more kinds of label match.

*Symmetry.* In c = f(a, b), the sources a and b can swap names. So a label for "a red, b blue" says all that one for
"b red, a blue" would, and only one of them is listed.

*Dominance.* Say a label needs x red, and has 5 transfers from there to the end. A step reaches the same position, but
with x blue, and with 6 transfers to the end. Any game that gets to this second position could load x and be at the
first. So the label's claim covers that game, at 1 + 5 transfers, and the step needs no label of its own.

The argument. A label claims that every game that reaches its position, and then pays the label's cost, costs at least
the bound. Suppose that some claim is false. Call a move *productive* if it is a compute or the arrival of a streamed
source. Of the games that refute a claim, take one with the fewest productive moves, and of those a shortest. It is not
empty, as no label is a start. By the lemmas 1 to 3 of `backward`, its last step may be taken to be among the label's
steps back. If the heuristic takes that step to the bound, the game refutes nothing. Otherwise a label matches the step,
and the rest of the game refutes that label's claim though it is smaller, which cannot be. So all claims are true. The
end position is covered in the same way as a step, and so every finished game costs at least the bound.

Three more lemmas keep this true when more may match. Transfers are *lazy* where lemma 2 lets each wait for the compute
that needs it: if computes do not slide (overwrite a predecessor), or memory holds either all values or none.

4. *Symmetry.* An automorphism of the DAG that fixes the streamed sources maps games to games of the same cost and
   length. So what a label claims holds for its images too. The proof lists some automorphisms, which are confirmed
   here. All maps that permute *interchangeable* nodes, with the same predecessors and successors, count too.
5. *Forced loads.* Let a source be both red and blue, and an ancestor of no node in the position. By lemma 3, its load
   can be undone at once. This is made part of each step, and no label may have such a load left. So where transfers
   are lazy, no step is a transfer alone: each undoes a productive move.
6. *Dominance,* only where transfers are lazy. Let a position hold the same values as a label, in other colours. A game
   that reaches the position goes on to the label by a load for each red pebble that it lacks, and a store for each blue
   one. These make the game longer, but by lemma 5 it has lost a productive move, so it is still smaller. They also fit:
   - If memory holds all values, do the stores first, and then the loads.
   - If it holds none, no value can be blue, so nothing has to move.
   - Otherwise nothing slides, and each label is required to leave a slot of the context free. Keep only the pebbles
     that the label has, and those that still have to move. Then some slot, in context or in memory, is always free,
     and values trade places through it one by one.

If the bound is the empty list, the claim is that no game arrives at all, and costs play no part.
"""

from collections.abc import Iterator
from typing import Any

from ..reading import Rejected, field, integers, require, typed
from .backward import BackwardSteps, bits, read_label
from .game import Cost, Game

MAX_SYMMETRIES = 1000


def interchangeable(game: Game) -> list[list[int]]:
    """Classes of nodes with the same neighbours. A streamed source has its place in the stream, and is in none."""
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


def _read_symmetry(rules: BackwardSteps, images: Any) -> list[int]:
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
    """The labels, by the values that they hold. A position is looked up by the image whose mask is smallest."""

    def __init__(self, rules: BackwardSteps, symmetries: list[list[int]], bound: list[Cost]) -> None:
        self._rules, self._bound, self._shift = rules, bound, len(rules.parents)
        self._known: dict[int, list[tuple[int, int, int]]] = {}
        nodes = [1 << v for v in range(self._shift)]
        self._maps = [dict(zip(nodes, images, strict=True)) for images in (nodes, *symmetries)]
        self._orbits = {v: [images[v] for images in self._maps] for v in nodes}
        cached = rules.cached
        self._least, self._image = cached(self._least_maps), cached(self._mapped)
        self._classes = interchangeable(rules.game)
        self._in_classes, self._sorted = (
            sum(1 << v for nodes in self._classes for v in nodes),
            cached(self._sorted_classes),
        )

    def _sorted_classes(self, red: int, blue: int) -> tuple[int, int]:
        moves = [pair for nodes in self._classes for pair in zip(by_pebbles(nodes, red, blue), nodes, strict=True)]
        return sum((red >> v & 1) << to for v, to in moves), sum((blue >> v & 1) << to for v, to in moves)

    def _least_maps(self, values: int) -> list[int]:
        made = map(self._orbits.__getitem__, bits(values & ~self._rules.stored))
        images = list(map(sum, zip(*made, strict=True))) or [0]
        least = min(images)
        return [number for number, image in enumerate(images) if image == least]

    def _mapped(self, number: int, mask: int) -> int:
        return sum(map(self._maps[number].__getitem__, bits(mask)))

    def _images(self, red: int, blue: int) -> Iterator[tuple[int, int]]:
        """Each as its key, and its pebbles. Only with lazy transfers do other colours share a key."""
        if among := self._in_classes:
            r, b = self._sorted(red & among, blue & among)
            red, blue = red & ~among | r, blue & ~among | b
        for number in self._least(red | blue) if len(self._maps) > 1 else [0]:
            r, b = (self._image(number, red), self._image(number, blue)) if number else (red, blue)
            pebbles = r << self._shift | b
            yield r | b if self._rules.lazy else pebbles, pebbles

    def add(self, red: int, blue: int, calls: int, transfers: int) -> None:
        for key, pebbles in set(self._images(red, blue)):
            self._known.setdefault(key, []).append((pebbles, calls, transfers))

    def cover(self, red: int, blue: int, calls: int, transfers: int) -> None:
        """Require that a position, with that cost to the end, must reach the bound or is matched by a label."""
        rules = self._rules
        more_calls, more_transfers = rules.heuristic(red, blue)
        for c, t in self._bound:
            if c <= calls + more_calls and t <= transfers + more_transfers:
                return
        if loads := rules.forced_loads(red, blue):
            red, transfers = red ^ loads, transfers + loads.bit_count()
        key, pebbles = next(self._images(red, blue))
        lacking = ~pebbles
        for theirs, c, t in self._known.get(key, ()):
            if (t + (theirs & lacking).bit_count() <= transfers and c <= calls) or not self._bound:
                return
        raise Rejected("the labels are not closed: a cheaper game may exist")


def read_reduced_label(rules: BackwardSteps, text: Any) -> tuple[int, int, int, int]:
    """Only for such positions do the lemmas hold."""
    red, blue, _, _ = label = read_label(rules, text)
    spare = rules.lazy and not rules.game.sliding
    require(not rules.forced_loads(red, blue), "a label has a forced load left")
    require(red.bit_count() + spare <= rules.game.context, "a label leaves no slot for the next compute")
    require((blue & ~rules.emitted).bit_count() <= rules.memory, "a label overfills the memory")
    require(not (rules.lazy and red & rules.emitted), "a label holds an output in context")
    return label


def check_reduced_labels(game: Game, part: dict[str, Any], bound: list[Cost]) -> None:
    """Require a proof that each finished game costs at least some point of the bound."""
    rules = BackwardSteps(game)
    require(len(field(part, "symmetries", list)) <= MAX_SYMMETRIES, "there are too many symmetries")
    known = _Labels(rules, [_read_symmetry(rules, images) for images in part["symmetries"]], bound)
    labels = [read_reduced_label(rules, label) for label in field(part, "labels", list)]
    for label in labels:
        known.add(*label)

    known.cover(*rules.end, 0, 0)
    for *position, c, t in labels:
        for _, red, blue, calls, transfers in rules.steps(*position):
            known.cover(red, blue, c + calls, t + transfers)
