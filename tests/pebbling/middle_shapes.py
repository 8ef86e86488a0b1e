"""Seeded games of 40 to 80 nodes without weights, where the exact search is at the end of its reach."""

import random
from itertools import count

from tests.pebbling.games import of_family


def _pattern(rng, n):
    """The entries of a sparse matrix, one to three in a row."""
    return [(i, j) for i in range(n) for j in rng.sample(range(n), rng.randint(1, 3))]


def _times(cells, vector, tag):
    """The edges of one product with a vector, and the result. An entry of the vector that is absent is 0."""
    live = [(i, j) for i, j in cells if j in vector]
    edges = [(u, f"p{tag}_{i}_{j}") for i, j in live for u in (f"a{i}_{j}", vector[j])]
    return edges + [(f"p{tag}_{i}_{j}", f"x{tag}_{i}") for i, j in live], {i: f"x{tag}_{i}" for i, _ in live}


def product(rng):
    """A sparse matrix times a vector."""
    n = rng.randint(7, 14)
    return _times(_pattern(rng, n), {j: f"x{j}" for j in range(n)}, 1)[0]


def iteration(rng):
    """Some products with the same matrix, from a vector that may have one entry only."""
    n = rng.randint(4, 7)
    cells, vector, edges = _pattern(rng, n), {j: f"x{j}" for j in range(rng.choice((1, n)))}, []
    for tag in range(rng.randint(2, 5)):
        more, vector = _times(cells, vector, tag)
        edges += more
    return edges


def layered(rng):
    """Each node reads two of the layer before."""
    width, depth = rng.randint(4, 8), rng.randint(6, 14)
    nodes = [(k, i) for k in range(1, depth) for i in range(width)]
    return [(f"n{k - 1}_{j}", f"n{k}_{i}") for k, i in nodes for j in rng.sample(range(width), 2)]


def banded(rng):
    """Each node reads two of the few before it."""
    band = rng.randint(6, 12)
    return [
        (f"n{u}", f"n{v}") for v in range(3, rng.randint(40, 80)) for u in rng.sample(range(max(0, v - band), v), 2)
    ]


def grid(rng):
    """A table of dynamic programming. Each cell reads the one above and the one to its left."""
    rows, columns = rng.randint(4, 7), rng.randint(7, 14)
    cells = [(i, j) for i in range(1, rows + 1) for j in range(1, columns + 1)]
    return [(u, f"g{i}_{j}") for i, j in cells for u in (f"g{i - 1}_{j}", f"g{i}_{j - 1}")]


SHAPES = product, iteration, layered, banded, grid


def games(seed):
    """Games without end. The shapes take turns, and every other round allows recomputation."""
    for k in count():
        rng, shape, nodes = random.Random(f"{seed} {k}"), SHAPES[k % len(SHAPES)], []
        while not 40 <= len(nodes) <= 80:
            edges = shape(rng)
            nodes = list(dict.fromkeys(v for edge in edges for v in edge))
        context = max(sum(head == v for _, head in edges) for v in nodes) + rng.randint(1, 3)
        recompute = k // len(SHAPES) % 2 == 1
        game = of_family({"nodes": nodes, "edges": list(map(list, edges))}, context, None, "memory", recompute)
        yield game | {"name": f"{shape.__name__}-{k} C={context}" + " once" * (not recompute)}
