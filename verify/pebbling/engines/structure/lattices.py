"""Lattices: parts of a DAG in which a cell reads the one before it in its row and the one before it in its column.

Grids, pyramids and stencils in one dimension are such. A *square* is a node w, two of its children p and q, and a node
v that reads both, where p and q have no other parent or child in common. Opposite edges of a square lead in the same
direction. So from one square, rows and columns spread to all squares that share an edge with it.

A pyramid of height 2 has one square:

>>> from verify.pebbling.rules import Rules
>>> lattices(Game([[], [], [], [0, 1], [1, 2], [3, 4]], Rules(context=3)))
[{1: (0, 0), 3: (0, 1), 4: (1, 0), 5: (1, 1)}]
"""

from collections import Counter
from itertools import combinations
from typing import TypeAlias

from verify.pebbling.game import Game

Lattice: TypeAlias = dict[int, tuple[int, int]]  # each cell's row and column
_Edge: TypeAlias = tuple[int, int]
_Square: TypeAlias = tuple[int, int, int, int]  # w, p, q, v

_MOST_PARENTS = 8


def lattices(game: Game) -> list[Lattice]:
    """Lattices that share no node."""
    squares = _squares(game)
    # An edge's opposite in the square after it (1) and before it (-1). One that has several leads nowhere.
    opposites: dict[int, dict[_Edge, _Edge | None]] = {1: {}, -1: {}}
    for w, p, q, v in squares:
        for early, late in (((w, p), (q, v)), ((w, q), (p, v))):
            opposites[1][early] = None if early in opposites[1] else late
            opposites[-1][late] = None if late in opposites[-1] else early
    taken: set[int] = set()
    return [_spread(square, opposites, taken) for square in squares if taken.isdisjoint(square)]


def _spread(square: _Square, opposites: dict[int, dict[_Edge, _Edge | None]], taken: set[int]) -> Lattice:
    """Take nodes breadth first, each for the first place that it gets. That cuts a periodic stencil open."""
    w, p, q, v = square
    cells, edges = {w: (0, 0), p: (0, 1), q: (1, 0), v: (1, 1)}, [(w, p), (w, q), (p, v), (q, v)]
    filled, seen = set(cells.values()), set(edges)
    taken.update(square)
    for tail, head in edges:
        (i, j), (k, m) = cells[tail], cells[head]
        for step, opposite in opposites.items():
            if (edge := opposite.get((tail, head))) is None or edge in seen:
                continue
            (u, v), down, right = edge, step * (m - j), step * (k - i)
            new = {u: (i + down, j + right), v: (k + down, m + right)}
            if all(cells.get(x) == place if x in taken else place not in filled for x, place in new.items()):
                cells.update(new)
                taken.update(new)
                filled.update(new.values())
                sides = [edge, (tail, u), (head, v)] if step > 0 else [edge, (u, tail), (v, head)]
                edges += [side for side in sides if side not in seen]
                seen.update(sides)
    return cells


def _squares(game: Game) -> list[_Square]:
    few = [set(parents) if len(parents) <= _MOST_PARENTS else set() for parents in game.parents]
    # An edge that skips a node, as the diagonal of an edit distance does, is no side of a square.
    direct = [parents.difference(*(few[u] for u in parents)) for parents in few]
    squares = []
    for v, parents in enumerate(direct):
        for p, q in combinations(sorted(parents), 2):
            if len(common := direct[p] & direct[q]) == 1:
                squares.append((common.pop(), p, q, v))
    readers = Counter(square[1:3] for square in squares)
    return [square for square in squares if readers[square[1:3]] == 1]


def paths(game: Game, cells: Lattice, axis: int) -> list[list[int]]:
    """The rows (axis 0) or the columns (axis 1), in order. Where an edge is missing, a new path starts."""
    found: list[list[int]] = []
    for v in sorted(cells, key=lambda v: (cells[v][axis], cells[v][1 - axis])):
        if not (found and cells[u := found[-1][-1]][axis] == cells[v][axis] and u in game.parents[v]):
            found.append([])
        found[-1].append(v)
    return found
