"""Seeded weighted games of several shapes, with tight and loose capacities."""

import random
from itertools import product

import verify
from tests.pebbling.games import inner
from tests.pebbling.weighted_brute import least_room
from verify.pebbling.engines.scheduling.greedy_eviction import evicted
from verify.pebbling.engines.scheduling.orders import Orders

SIZES = {"few": lambda rng: rng.randint(1, 4), "tokens": lambda rng: int(50 * 80 ** rng.random())}


def _edges(shape, n, rng):
    if shape == "local":  # each node reads two of the last six
        return [(u, v) for v in range(3, n) for u in rng.sample(range(max(0, v - 6), v), 2)]
    if shape == "random":  # one to three of all before it
        return [(u, v) for v in range(4, n) for u in rng.sample(range(v), rng.choice([1, 2, 2, 3]))]
    if shape == "layers":
        width = max(4, round(n**0.5))
        return [(v - v % width - width + k, v) for v in range(width, n) for k in rng.sample(range(width), 2)]
    if shape == "tree":
        return [(v, rng.randrange(v // 3, v // 2 + 1) if v > 1 else 0) for v in range(1, n)]
    family = {"pyramid": ("pyramid:5", "pyramid:140"), "butterfly": ("fft:4", "fft:1024")}[shape][n > 100]
    edges = [(u, v) for v, parents in enumerate(verify.read_dag(family).parents) for u in parents]
    if family == "fft:4":  # two more levels make 20 nodes
        edges += [(u + 8, v + 8) for u, v in edges]
    return edges


def _memory_of_a_plain_schedule(dictionary):
    game = inner(dictionary | {"memory": None})
    orders = Orders(game)
    return evicted(game, orders.sequence(next(orders.plain())), "belady").peak_memory


def games(n, seed):
    """For each shape and kind of size: C is the least that the widest step allows or half as much again, and S is
    unbounded, or has room for a tenth or a third of all values past those at the start or the end. In a large game,
    a tight S is just what one depth-first schedule takes."""
    shapes = "local", "random", "layers", "tree", "pyramid", "butterfly"
    for shape, kind in product(shapes, SIZES):
        rng = random.Random(f"{seed} {shape} {kind}")
        edges = [[f"v{u}", f"v{v}"] for u, v in _edges(shape, n, rng)]
        nodes = sorted({v for edge in edges for v in edge}, key=lambda name: int(name[1:]))
        sizes, costs = {v: SIZES[kind](rng) for v in nodes}, {v: rng.randint(1, 9) for v in nodes}
        for context, memory in product(("tight", "loose"), ("tight", "loose", "unbounded")):
            game = {"nodes": nodes, "edges": edges, "sizes": sizes, "costs": costs, "weighted": True}
            game["inputs"] = rng.choice(["memory", "memory", "stream", "free"])
            game["recompute"], game["sliding"] = rng.random() < 0.8, rng.random() < 0.25
            red, blue = least_room(game)
            game["context"] = red if context == "tight" else red * 3 // 2
            share = {"tight": 10, "loose": 3}.get(memory)
            game["memory"] = share and blue + sum(sizes.values()) // share
            if memory == "tight" and n > 100:
                game["memory"] = _memory_of_a_plain_schedule(game)
            rules = game["inputs"] + "-once" * (not game["recompute"]) + "-sliding" * game["sliding"]
            yield game | {"name": f"{shape}-{kind}-C{context}-S{memory}-{rules}"}
