"""Automorphisms of a DAG, by colour refinement and backtracking, as in McKay's nauty.

An automorphism is a renaming of the nodes that keeps the edges. It maps schedules to schedules of the same cost, so a
search needs only one of the images of a position.

*Refinement* recolours each node by its own colour and those of its parents and children, until nothing changes. Nodes
of different colours cannot map to each other. To try whether u maps to v, u gets a colour of its own in one copy of the
colouring and v in another. Both are refined, and that is repeated until each colour is left with one node.

A pyramid has one automorphism besides the identity, its reflection:

>>> from verify.pebbling.rules import Rules
>>> automorphisms(Game([[], [], [], [0, 1], [1, 2], [3, 4]], Rules(context=3)))
[(2, 1, 0, 4, 3, 5)]
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from operator import eq

from verify.pebbling.game import Game

Permutation = tuple[int, ...]  # the image of each node

MOST = 128  # the search and the checker each map every label by all of them
_WORK = 60_000  # nodes recoloured


def interchangeable(game: Game) -> list[list[int]]:
    """The classes of two or more nodes with the same parents and the same children. Any order of a class will do.

    A streamed source has its own place in the stream, so it is in no class.
    """
    fixed, classes = set(game.streamed_sources), defaultdict(list)
    for v, neighbours in enumerate(zip(game.parents, game.children, strict=True)):
        if v not in fixed:
            classes[tuple(map(frozenset, neighbours))].append(v)
    return [members for members in classes.values() if members[1:]]


def automorphisms(game: Game) -> list[Permutation]:
    """A group, without its identity, that keeps the stream and interchangeable nodes in order. There may be more."""
    ranks = {v: rank for nodes in interchangeable(game) for rank, v in enumerate(nodes)}
    ranks |= {v: -1 - v for v in game.streamed_sources}
    return _group(tuple(map(tuple, game.parents)), tuple(ranks.get(v, 0) for v in range(len(game.parents))))


@lru_cache(1)  # all searches of one question ask
def _group(parents: tuple[tuple[int, ...], ...], colours: tuple[int, ...]) -> list[Permutation]:
    identity = tuple(range(len(parents)))
    group, generators = {identity}, list[Permutation]()
    # A map that moves few nodes leaves most positions as they are, so it comes last.
    for generator in sorted(
        _Finder(parents).generators(list(colours)), key=lambda images: sum(map(eq, images, identity))
    ):
        if generator not in group and (larger := _generated([*generators, generator], identity)):
            group, generators = larger, [*generators, generator]
    return sorted(group - {identity})


def _generated(generators: list[Permutation], identity: Permutation) -> set[Permutation] | None:
    found, queue = {identity}, [identity]
    for known in queue:
        for generator in generators:
            if (product := tuple(map(known.__getitem__, generator))) not in found:
                found.add(product)
                queue.append(product)
        if len(found) > MOST:
            return None
    return found


class _Finder:
    def __init__(self, parents: Sequence[Sequence[int]]) -> None:
        self._parents, self._children, self._work = parents, [list[int]() for _ in parents], 0
        for v, nodes in enumerate(parents):
            for u in nodes:
                self._children[u].append(v)

    def generators(self, colours: list[int]) -> Iterator[Permutation]:
        """Maps of one node to each of its like, and then the same with that node fixed."""
        colours = self._refined(colours)
        while self._work < _WORK and (cell := self._cell(colours)):
            fixed = self._individualised(colours, cell[0])
            yield from filter(None, (self._matching(fixed, self._individualised(colours, v)) for v in cell[1:][:MOST]))
            colours = fixed

    def _refined(self, colours: list[int]) -> list[int]:
        """Colours that tell nodes apart by those of their neighbours. They do not depend on the nodes' numbers."""
        while self._work < _WORK:
            self._work += len(colours)
            of = colours.__getitem__
            marks = [
                (colour, tuple(sorted(map(of, parents))), tuple(sorted(map(of, children))))
                for colour, parents, children in zip(colours, self._parents, self._children, strict=True)
            ]
            ranks = {mark: rank for rank, mark in enumerate(sorted(set(marks)))}
            before, colours = len(set(colours)), [ranks[mark] for mark in marks]
            if len(ranks) == before:
                break
        return colours

    def _individualised(self, colours: list[int], v: int) -> list[int]:
        return self._refined([2 * colour + (u == v) for u, colour in enumerate(colours)])

    def _cell(self, colours: list[int]) -> list[int]:
        """The most nodes of one colour, if they are several."""
        size, chosen = max((size, colour) for colour, size in Counter(colours).items())
        return [v for v, colour in enumerate(colours) if colour == chosen] if size > 1 else []

    def _matching(self, one: list[int], other: list[int]) -> Permutation | None:
        """An automorphism that takes the one colouring to the other."""
        if self._work >= _WORK or sorted(one) != sorted(other):
            return None
        if cell := self._cell(one):
            fixed = self._individualised(one, cell[0])
            like = sorted(self._cell(other), key=lambda v: v != cell[0])
            return next(filter(None, (self._matching(fixed, self._individualised(other, v)) for v in like)), None)
        places = {colour: v for v, colour in enumerate(other)}
        images = tuple(places[colour] for colour in one)
        kept = all({images[u] for u in nodes} == set(self._parents[images[v]]) for v, nodes in enumerate(self._parents))
        return images if kept else None
