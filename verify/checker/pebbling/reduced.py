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
from functools import lru_cache, reduce
from itertools import accumulate
from math import inf
from operator import itemgetter, or_
from struct import Struct
from typing import Any

from ..reading import field, integers, require, typed
from .backward import CACHED_WAYS, BackwardSteps, Compute, Label, Labels, Position, Way, by_values, members, read_label
from .buckets import Bucket, marks
from .game import Cost, Game

MAX_SYMMETRIES = 1000
_CACHED_BYTES = 1 << 25  # of the images of masks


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


def read_symmetries(rules: BackwardSteps, part: dict[str, Any]) -> list[list[int]]:
    require(len(field(part, "symmetries", list)) <= MAX_SYMMETRIES, "there are too many symmetries")
    return [_read_symmetry(rules, images) for images in part["symmetries"]]


def _read_symmetry(rules: BackwardSteps, images: Any) -> list[int]:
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
        self._fields, self._nodes = Struct(f"{length}s" * len(self.maps)), (1 << n) - 1
        self._shifts = list(range(0, 8 * self._fields.size, 8 * length))[::-1]
        self._of_node = [
            int.from_bytes(b"".join((1 << images[v]).to_bytes(length) for images in self.maps)) for v in range(n)
        ]
        self._packed = lru_cache(_CACHED_BYTES // (128 + self._fields.size))(self._pack)
        self._firsts = [list(accumulate((1 << v for v in nodes), initial=0)) for nodes in interchangeable(rules.game)]
        self._in_classes = sum(firsts[-1] for firsts in self._firsts)
        self.least, self._sorted = rules.cached(self._least), rules.cached(self._sorted_classes)

    def sorted(self, red: int, blue: int) -> Position:
        if not (among := self._in_classes):
            return red, blue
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

    def _pack(self, mask: int) -> int:
        return sum(map(self._of_node.__getitem__, members(mask)))

    def _least(self, values: int) -> tuple[int, list[int]]:
        """That smallest mask, and the numbers of the least maps."""
        if len(self.maps) == 1:
            return values & ~self._rules.stored, [0]
        images = self._fields.unpack(self._pack(values & ~self._rules.stored).to_bytes(self._fields.size))
        least = min(images)
        return int.from_bytes(least), [number for number, image in enumerate(images) if image == least]

    def image(self, number: int, mask: int) -> int:
        return self._packed(mask) >> self._shifts[number] & self._nodes if number else mask

    def first(self, values: int) -> tuple[int, int]:
        """The number of the first least map, and the image of the values under it once they are sorted."""
        made, numbers = self.least(values := self.sorted(values, 0)[0])
        return numbers[0], made | self.image(numbers[0], values & self._rules.stored)

    def images(self, labels: list[Label]) -> dict[int, list[Label]]:
        """Those of the labels under all their least maps, by their values."""
        if self._in_classes:
            labels = [label if (to := self.sorted(*label[:2])) == label[:2] else (*to, *label[2:]) for label in labels]
        found, image = defaultdict[int, list[Label]](list), self.image
        for values, alike in by_values(labels).items():
            made, numbers = self.least(values)
            if len(numbers) > 1:  # one will do of those that differ only on other nodes
                on_reds = itemgetter(0, *members(reduce(or_, map(itemgetter(0), alike))))
                stored = values & self._rules.stored
                numbers = list({(on_reds(self.maps[k]), image(k, stored)): k for k in reversed(numbers)}.values())
            for k in numbers:
                key = made | image(k, values & self._rules.stored)
                found[key] += [(image(k, r), key ^ image(k, r & ~b), c, t) for r, b, c, t in alike] if k else alike
        return found


class ReducedLabels(Labels):
    """Each label is kept under all its least maps, and a position is looked up under the first of its own.

    Where transfers are lazy, that has two halves. The values decide the bucket and the map. The red ones decide the
    marks, as they come first in their classes whatever else is held. The same halves come up again and again.
    """

    def __init__(self, rules: BackwardSteps, labels: list[Label], bound: list[Cost], maps: list[list[int]]) -> None:
        self._symmetries = Symmetries(rules, maps)
        images = self._symmetries.images(labels)
        super().__init__(rules, [] if rules.lazy else (label for alike in images.values() for label in alike), bound)
        self._buckets = {values: Bucket(rules, set(alike)) for values, alike in images.items() if rules.lazy}
        self._bucket, self._marks = rules.cached(self._bucket_of), rules.cached(self._marks_of)
        self._ways = lru_cache(CACHED_WAYS)(self._marked_ways)

    def _bucket_of(self, values: int) -> tuple[Bucket | None, list[int]]:
        """With the map that leads to it."""
        number, image = self._symmetries.first(values)
        return self._buckets.get(image), self._symmetries.maps[number]

    def _marks_of(self, red: int, unstored: int, unread: int) -> tuple[list[int], int]:
        """Once the forced loads of the unread sources are undone; and their number, less that of unstored values."""
        loads = red & unread & ~unstored
        red, both = self._symmetries.sorted(red ^ loads, red ^ loads ^ unstored)
        return marks(self.rules, red, red ^ both), loads.bit_count() - unstored.bit_count()

    def matches(self, made: int, red: int, blue: int, calls: int, transfers: int) -> bool:
        symmetries, loads = self._symmetries, self.rules.forced_loads(red, blue)
        if self.rules.lazy:
            bucket, images = self._bucket(red | blue)
            if bucket is None or not self.bound:
                return bucket is not None
            marked, more = self._marks(red, red & ~blue, loads)
            return bucket.dominates(marked, images, calls, transfers + more)
        red, blue = symmetries.sorted(red ^ loads, blue)
        number = symmetries.least(red | blue)[1][0]
        red, blue = symmetries.image(number, red), symmetries.image(number, blue)
        if not self.bound:
            return (red, blue) in self._by_position
        return super().matches(made, red, blue, calls, transfers + loads.bit_count())

    def _marked_ways(
        self, compute: Compute, unread: int, red: int, unstored: int, most: float
    ) -> list[tuple[list[int], int, Way]]:
        """Each way, after its marks and what it adds to the net transfers."""
        found = []
        for way in self.rules.ways(compute, red, unstored, most):
            marked, more = self._marks(way[0], way[1], unread)
            found.append((marked, way[2] + more, way))
        return found

    def cover_alike(self, values: int, labels: list[Label]) -> None:
        """The steps of `choices`, compute by compute, as each leads from all these labels to one bucket."""
        rules, context, sliding, unforced = self.rules, self.rules.game.context, self.rules.game.sliding, []
        if not rules.lazy:
            super().cover_alike(values, labels)
            return
        for red, blue, c, t in labels:
            if forced := rules.forced_step(red, blue):
                self.cover(forced, c, t)
            else:
                unforced.append((red, red & ~blue, rules.limits(red, blue, self.spare(red, blue, c, t)), c, t))
        repeats = any(limits[1] > 0 for _, _, limits, _, _ in unforced)
        for compute, before, calls, is_repeat in rules.computes(values, repeats) if unforced else ():
            needed = (v := compute[0]) | rules.parents[v.bit_length() - 1]
            unread = needed & rules.stored and needed & rules.stored & ~rules.above(before)
            bucket, images = None, None  # looked up once a step needs them
            for red, unstored, limits, c, t in unforced:
                most, lacking = limits[is_repeat], (red | needed).bit_count() - context
                if most <= 0 or most <= lacking - sliding:  # there is no way, and the cache is spared
                    continue
                most = most if most <= 2 * lacking else inf  # which leaves out as little
                for marked, net, way in self._ways(compute, unread, red, unstored, most):
                    if images is None:
                        bucket, images = self._bucket(before)
                    if bucket is None or (self.bound and not bucket.dominates(marked, images, c + calls, t + net)):
                        self.cover([(v, way[0], before ^ way[1], calls, way[2])], c, t)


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
    symmetries = read_symmetries(rules, part)
    labels = [read_reduced_label(rules, label) for label in field(part, "labels", list)]
    ReducedLabels(rules, labels, bound, symmetries).require_closed(labels)
