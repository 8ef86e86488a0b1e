"""Regular DAGs that are no family, as lists of parents, and seeded games on damaged copies of them."""

import random
from dataclasses import replace
from itertools import product

from verify.pebbling.families import build
from verify.pebbling.game import Game, Weights
from verify.pebbling.rules import INPUTS, Rules


def numbered(rows):
    """From a dictionary of parents. Those that it lacks are sources."""
    names = dict.fromkeys(u for v, parents in rows.items() for u in (*parents, v))
    index = {name: v for v, name in enumerate(names)}
    return [sorted({index[u] for u in rows.get(name, ())}) for name in names]


def table(height, width, diagonal=False):
    cells = product(range(height), range(width))
    return numbered({(i, j): [(i - 1, j), (i, j - 1), *[(i - 1, j - 1)] * diagonal] for i, j in cells})


def stencil(width, steps, reach=(-1, 0, 1), periodic=False):
    cells = product(range(steps), range(width))
    return numbered(
        {(t, x): [(t - 1, (x + d) % width) for d in reach if periodic or 0 <= x + d < width] for t, x in cells}
    )


def transform(radices, twiddles=False):
    rows = {}
    for stage, radix in enumerate(radices):
        for digits in product(*map(range, radices)):
            inputs = [(stage - 1, *digits[:stage], digit, *digits[stage + 1 :]) for digit in range(radix)]
            if twiddles:
                rows["turned", *inputs[-1]] = [inputs[-1], ("factor", digits[:stage])]
                inputs[-1] = "turned", *inputs[-1]
            rows[stage, *digits] = inputs
    return numbered(rows)


def matrix_product(height, width, depth, fan_in=None):
    """With a `fan_in`, as Dask has it: each product is copied, and the copies are summed by a tree."""
    rows = {}
    for i, j in product(range(height), range(width)):
        for k in range(depth):
            rows[i, j, k] = [("a", i, k), ("b", k, j), *[(i, j, k - 1)] * (k > 0 and not fan_in)]
        level, group = [(i, j, k) for k in range(depth)], 1
        while fan_in and (group == 1 or len(level) > 1):
            sums = {("sum", level[k]): level[k : k + group] for k in range(0, len(level), group)}
            rows, level, group = rows | sums, list(sums), fan_in
    return numbered(rows)


def shuffled(game, seed):
    """The same game with other numbers. Streamed sources keep their order."""
    old = random.Random(seed).sample(range(len(game.parents)), len(game.parents))
    stream = iter(game.streamed_sources)
    old = [next(stream) if game.rules.inputs == "stream" and not game.parents[v] else v for v in old]
    new = {v: k for k, v in enumerate(old)}
    weights = game.weights and Weights(*([values[v] for v in old] for values in game.weights))
    return Game([sorted(new[u] for u in game.parents[v]) for v in old], game.rules, weights)


def small_shape(rng):
    return rng.choice(
        [
            lambda: table(rng.randint(2, 3), rng.randint(3, 4)),
            lambda: table(3, 3, diagonal=True),
            lambda: build(f"pyramid:{rng.randint(3, 5)}").parents,
            lambda: stencil(rng.randint(3, 4), rng.randint(3, 4), (0, 1), rng.random() < 0.5),
            lambda: matrix_product(3, rng.randint(3, 4), 1),
        ]
    )()


def larger_shape(rng):
    sides = [rng.randint(2, 6) for _ in range(3)]
    return rng.choice(
        [
            lambda: table(rng.randint(2, 14), rng.randint(2, 14), rng.random() < 0.3),
            lambda: stencil(
                rng.randint(3, 14), rng.randint(2, 14), rng.choice([(0, 1), (-1, 0, 1)]), rng.random() < 0.5
            ),
            lambda: transform([rng.choice([2, 2, 2, 3]) for _ in range(rng.randint(2, 4))], rng.random() < 0.3),
            lambda: matrix_product(*sides, rng.choice([None, None, 2, 4])),
        ]
    )()


def random_game(seed, shape, damages=(0, 0, 1, 2)):
    """A few edges are added or dropped. Each 24 seeds in a row have every combination of rules, and weights or none."""
    rng = random.Random(seed)
    parents = [set(nodes) for nodes in shape(rng)]
    order = Game(parents, Rules(0)).order
    for _ in range(rng.choice(damages)):
        u, v = (order[k] for k in sorted(rng.sample(range(len(order)), 2)))
        parents[v] = set(sorted(parents[v])[1:]) | ({u} if rng.random() < 0.5 else set())
    sliding, recompute, weighted = (bool(seed // 3 >> k & 1) for k in range(3))
    sizes = rng.choice([[2], [3], [4] * 9 + [5], [2] * 9 + [3], [2] * 30 + [0, 1], [2**62]])
    by_degree = rng.choices([2, 2, 3], k=9) if rng.random() < 0.3 else None
    weights = Weights(
        [by_degree[len(nodes)] if by_degree else rng.choice(sizes) for nodes in parents],
        rng.choices(rng.choice([[1], [2, 3]]), k=len(parents)),
    )
    rules = Rules(0, None, INPUTS[seed % 3], recompute, sliding)
    game = Game(list(map(sorted, parents)), rules, weights if weighted else None)
    context = game.least_context + rng.choice([0, 0, 0, 1, max(game.sizes)])
    return shuffled(replace(game, rules=replace(rules, context=context)), seed)
