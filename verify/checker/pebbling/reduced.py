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

from collections import defaultdict
from itertools import accumulate
from struct import Struct
from typing import Any

from ..reading import field, integers, require, typed
from .backward import BackwardSteps, Label, Labels, Position, members, read_label
from .buckets import Bucket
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


def read_symmetry(rules: BackwardSteps, images: Any) -> list[int]:
    parents, nodes = rules.game.parents, list(range(len(rules.parents)))
    require(
        sorted(integers(typed(images, list, "a symmetry"), 0, None, "a symmetry")) == nodes,
        "a symmetry is no bijection",
    )
    for v, image in enumerate(images):
        require({images[u] for u in parents[v]} == set(parents[image]), "a symmetry does not keep the edges")
        require(v == image or not rules.streamed >> v & 1, "a symmetry reorders the stream")
    return list(images)


class Symmetries:
    """The images of a position under which it is looked up. Any would be sound, and these are the solver's choice.

    First the interchangeable nodes are sorted by their pebbles. Then come the *least* maps: those under which the mask
    of the position's values, stored sources aside, is smallest. Maps are numbered, and 0 is the identity.
    """

    def __init__(self, rules: BackwardSteps, listed: list[list[int]]) -> None:
        n, self._rules = len(rules.parents), rules
        self.maps = [[*images, *(n + v for v in images)] for images in (range(n), *listed)]  # of a bucket's marks
        # A node's masks under all maps are the fields of one integer, so that one sum maps a set by all of them.
        length = (n + 7) // 8
        self._fields = Struct(f"{length}s" * len(self.maps))
        self._orbits = [
            int.from_bytes(b"".join((1 << images[v]).to_bytes(length) for images in self.maps)) for v in range(n)
        ]
        self._firsts = [list(accumulate((1 << v for v in nodes), initial=0)) for nodes in interchangeable(rules.game)]
        self.in_classes = sum(firsts[-1] for firsts in self._firsts)
        self.least, self.image, self._sorted = map(rules.cached, (self._least, self._image, self._sorted_classes))

    def sorted(self, red: int, blue: int) -> Position:
        among = self.in_classes
        r, b = self._sorted(red & among, blue & among)
        return red & ~among | r, blue & ~among | b

    def _sorted_classes(self, red: int, blue: int) -> Position:
        """In each class, those with both colours come first, and then the red, the blue and the bare ones."""
        r, b = 0, 0
        for firsts in self._firsts:  # the masks of the first 0, 1, 2, ... nodes of a class
            reds, blues = red & firsts[-1], blue & firsts[-1]
            r |= (front := firsts[reds.bit_count()])
            b |= firsts[(reds & blues).bit_count()] | firsts[(reds | blues).bit_count()] ^ front
        return r, b

    def _least(self, values: int) -> list[int]:
        if len(self.maps) == 1:
            return [0]
        packed = sum(map(self._orbits.__getitem__, members(values & ~self._rules.stored)))
        least = min(images := self._fields.unpack(packed.to_bytes(self._fields.size)))
        return [number for number, image in enumerate(images) if image == least]

    def _image(self, number: int, mask: int) -> int:
        images, image = self.maps[number], 0
        for v in self._rules.members(mask):
            image |= 1 << images[v]
        return image

    def of_values(self, number: int, values: int) -> int:
        """Their image. The stored sources among them are mostly the same, so those are mapped apart."""
        stored = self._rules.stored
        return self.image(number, values & stored) | self.image(number, values & ~stored) if number else values


class ReducedLabels(Labels):
    """Each label is kept under all its least maps, and a position is looked up under the first of its own."""

    def __init__(self, rules: BackwardSteps, labels: list[Label], bound: list[Cost], maps: list[list[int]]) -> None:
        self._symmetries = symmetries = Symmetries(rules, maps)
        by_values, images = defaultdict[int, list[Label]](list), defaultdict[int, set[Label]](set)
        for label in labels:
            red, blue, c, t = label
            if symmetries.in_classes and (position := symmetries.sorted(red, blue)) != (red, blue):
                label = *position, c, t
            by_values[label[0] | label[1]].append(label)
        image = symmetries.image
        for values, alike in by_values.items():
            for number in symmetries.least(values):
                key = symmetries.of_values(number, values)
                images[key].update(
                    [(image(number, r), key ^ image(number, r & ~b), c, t) for r, b, c, t in alike] if number else alike
                )
        super().__init__(rules, [] if rules.lazy else (label for alike in images.values() for label in alike), bound)
        self._buckets = {key: Bucket(rules, alike) for key, alike in images.items() if rules.lazy}
        self._found = rules.cached(self._find)

    def _find(self, values: int) -> tuple[Bucket | None, list[int]]:
        number = self._symmetries.least(values)[0]
        return self._buckets.get(self._symmetries.of_values(number, values)), self._symmetries.maps[number]

    def matches(self, made: int, red: int, blue: int, calls: int, transfers: int) -> bool:
        rules, symmetries = self.rules, self._symmetries
        if red & blue & rules.stored and (loads := rules.forced_loads(red, blue)):
            red, transfers = red ^ loads, transfers + loads.bit_count()
        if symmetries.in_classes:
            red, blue = symmetries.sorted(red, blue)
        if rules.lazy:
            bucket, images = self._found(red | blue)
            return bucket is not None and (not self.bound or bucket.dominates(red, blue, calls, transfers, images))
        if number := symmetries.least(red | blue)[0]:
            red, blue = symmetries.image(number, red), symmetries.image(number, blue)
        return super().matches(made, red, blue, calls, transfers) if self.bound else (red, blue) in self._by_position


def read_reduced_label(rules: BackwardSteps, text: Any) -> Label:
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
    symmetries = [read_symmetry(rules, images) for images in part["symmetries"]]
    labels = [read_reduced_label(rules, label) for label in field(part, "labels", list)]
    ReducedLabels(rules, labels, bound, symmetries).require_closed(labels)
