"""Automorphisms of a DAG, by colour refinement and backtracking. `checker.pebbling.reduced` says what they serve."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from operator import eq

from verify.checker.pebbling.game import Game
from verify.checker.pebbling.reduced import twins
from verify.checker.pebbling.regression import bits

Symmetry = tuple[int, ...]  # the image of each node

MOST = 128  # each label is mirrored that often, by the search and by the checker
_WORK = 60_000  # nodes recoloured


def symmetries(game: Game) -> list[Symmetry]:
    """A group of automorphisms that keep twins and the stream in order, without its identity. There may be more."""
    ranks = {v: rank for nodes in twins(game) for rank, v in enumerate(nodes)}
    ranks |= {v: -1 - v for v in game.given if game.inputs == "stream"}
    return _group(tuple(map(tuple, game.parents)), tuple(ranks.get(v, 0) for v in range(len(game.parents))))


def mirror(images: Sequence[int]) -> Callable[[int], int]:
    """The map of masks that takes each node to its image."""
    return lambda mask: sum(1 << images[v.bit_length() - 1] for v in bits(mask))


@lru_cache(1)  # all searches of one question ask
def _group(parents: tuple[tuple[int, ...], ...], colours: tuple[int, ...]) -> list[Symmetry]:
    identity = tuple(range(len(parents)))
    group, generators = {identity}, list[Symmetry]()
    # A map that moves few nodes leaves most positions as they are, so it comes last.
    for generator in sorted(
        _Finder(parents).generators(list(colours)), key=lambda images: sum(map(eq, images, identity))
    ):
        if generator not in group and (larger := _generated([*generators, generator], identity)):
            group, generators = larger, [*generators, generator]
    return sorted(group - {identity})


def _generated(generators: list[Symmetry], identity: Symmetry) -> set[Symmetry] | None:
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

    def generators(self, colours: list[int]) -> Iterator[Symmetry]:
        """Maps of one node to each of its like, and then the same with that node fixed."""
        colours = self._refined(colours)
        while self._work < _WORK and (cell := self._cell(colours)):
            fixed = self._singled(colours, cell[0])
            yield from filter(None, (self._matching(fixed, self._singled(colours, v)) for v in cell[1:][:MOST]))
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

    def _singled(self, colours: list[int], v: int) -> list[int]:
        return self._refined([2 * colour + (u == v) for u, colour in enumerate(colours)])

    def _cell(self, colours: list[int]) -> list[int]:
        """The most nodes of one colour, if they are several."""
        size, chosen = max((size, colour) for colour, size in Counter(colours).items())
        return [v for v, colour in enumerate(colours) if colour == chosen] if size > 1 else []

    def _matching(self, one: list[int], other: list[int]) -> Symmetry | None:
        """An automorphism that takes the one colouring to the other."""
        if self._work >= _WORK or sorted(one) != sorted(other):
            return None
        if cell := self._cell(one):
            fixed = self._singled(one, cell[0])
            like = sorted(self._cell(other), key=lambda v: v != cell[0])
            return next(filter(None, (self._matching(fixed, self._singled(other, v)) for v in like)), None)
        places = {colour: v for v, colour in enumerate(other)}
        images = tuple(places[colour] for colour in one)
        kept = all({images[u] for u in nodes} == set(self._parents[images[v]]) for v, nodes in enumerate(self._parents))
        return images if kept else None
