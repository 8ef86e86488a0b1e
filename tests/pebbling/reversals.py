"""Seeded games in which a chain is read backwards, more or less."""

import random
from dataclasses import replace

from verify.pebbling.game import Game, Weights
from verify.pebbling.rules import Rules

_WEIGHTS = [[1], [1, 2], [2, 3], [0, 1, 4], [0, 1, 2**63], [2**63 - 1, 2**63]]


def adjoint(steps):
    return [[], *([v] for v in range(steps + 1)), *([steps - k, steps + k] for k in range(1, steps + 1))]


def network(layers):
    """The training of a residual network. Each layer has a weight, a wide inner value, and a gradient for each."""
    parents, sizes, costs = [[]], [2], [0]

    def add(operands, size, cost):
        parents.append(operands), sizes.append(size), costs.append(cost)
        return len(parents) - 1

    x, saved = 0, []
    for _ in range(layers):
        wide = add([x, weight := add([], 1, 1)], 6, 8)
        saved.append((x, weight, wide, active := add([wide], 6, 1)))
        x = add([x, active], 2, 2)
    gradient = add([x], 2, 1)
    for x, weight, wide, active in reversed(saved):
        inner = add([add([gradient, active], 6, 2), wide], 6, 1)
        add([inner, x], 1, 8)
        gradient = add([gradient, inner, weight], 2, 8)
    return parents, Weights(sizes, costs)


def shuffled(game, seed):
    """The same game under other numbers. Sources stay in their order."""
    rng, n = random.Random(seed), len(game.parents)
    number = rng.sample(range(n), n)
    for v, place in zip(game.given, sorted(number[v] for v in game.given), strict=True):
        number[v] = place
    old = sorted(range(n), key=number.__getitem__)
    parents = [sorted(number[u] for u in game.parents[v]) for v in old]
    return Game(parents, game.rules, game.weights and Weights(*([row[v] for v in old] for row in game.weights)))


def random_game(seed, most_steps=6):
    """Each 12 seeds in a row have every kind of inputs, with and without sliding and weights. The room is tight."""
    rng = random.Random(seed)
    parents = adjoint(rng.randint(2, most_steps))
    for _ in range(rng.choice([0, 0, 1, 2, 3])):  # an edge more or less, or a further source or sink
        u, v = sorted(rng.sample(range(2 * (len(parents) // 3)), 2))
        change = rng.choice(["add", "drop", "source", "sink"])
        if change == "source":
            parents[v].append(len(parents))
            parents[rng.randrange(v, 2 * (len(parents) // 3))].append(len(parents))
        parents[v] = parents[v][1:] if change == "drop" else [*parents[v], *[u] * (change == "add")]
        parents += [[]] if change == "source" else [[u, v]] * (change == "sink")
    parents = [sorted(set(operands)) for operands in parents]
    sizes, costs = (rng.choices(rng.choice(_WEIGHTS), k=len(parents)) for _ in range(2))
    rules = Rules(0, 0, ("memory", "stream", "free")[seed % 3], rng.random() < 0.85, seed // 3 % 2 == 0)
    game = Game(parents, rules, Weights(sizes, costs) if seed // 6 % 2 else None)
    spare = [0, 0, 0, 0, 1, 2, max(game.sizes)]
    context, memory = (rng.choice(spare) + least for least in (game.least_context, game.least_memory))
    return shuffled(replace(game, rules=replace(rules, context=context, memory=memory)), seed)
