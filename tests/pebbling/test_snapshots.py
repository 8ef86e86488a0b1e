"""Snapshots: whatever the checker accepts holds for the exact frontier, and it accepts what the solver proves."""

import copy
import random
from dataclasses import replace
from functools import cache
from itertools import product

import pytest

from tests.pebbling import games, reversals, weighted_brute
from tests.pebbling.test_recomputation_bounds import exact
from verify.checker.pebbling.lower_bounds import implies, proved_bound
from verify.checker.reading import Rejected
from verify.pebbling.engines.bounds import Bounds
from verify.pebbling.engines.lower_bounds.snapshots import prove_snapshots
from verify.pebbling.game import Game, Weights
from verify.pebbling.pareto import combined, pareto
from verify.pebbling.rules import Rules

BATCHES = [range(60), pytest.param(range(60, 4000), marks=pytest.mark.slow)]


def drawn(seed):
    """A path with reads that reach far back, in a context that is too small for them, under any rules."""
    rng = random.Random(seed)
    n, parents = rng.randint(6, 10), [[]]
    for v in range(1, n):
        near = [rng.randrange(max(0, v - 2), v)] * (rng.random() < 0.85)
        parents.append(sorted({*near, *[rng.randrange(1 + v // 2)] * (bool(near) and 2 * v > n - 2)}))
    sizes, costs = ([rng.choice(pool) for _ in parents] for pool in ([0, 1, 1, 2, 3, 5], [0, 1, 1, 2, 7]))
    rules = Rules(0, None, rng.choice(["memory", "stream", "free"]), rng.random() < 0.7, rng.random() < 0.3)
    game = Game(parents, rules, Weights(sizes, costs) if seed % 3 else None)
    memory = rng.choice([None, None, game.least_memory + rng.randint(0, 4)])
    context = max(1, game.least_context) + rng.choice([0, 0, 1, 2])
    return replace(game, rules=replace(rules, context=context, memory=memory))


def proofs(game, rng):
    for prices in (None, (1, 1), (1, 0), (rng.randint(1, 9), rng.randint(1, 9))):
        list(prove_snapshots(bounds := Bounds(game), game.order, prices))
        yield from bounds.parts()


@cache
def case(seed):
    game = drawn(seed)
    return game, exact(game), list(proofs(game, random.Random(seed)))


@pytest.mark.parametrize("seeds", BATCHES)
def test_each_bound_is_accepted_and_no_exact_frontier_beats_it(seeds):
    tight = 0
    for game, points, bounds in map(case, seeds):
        for bound in bounds:
            assert implies(points, bound.points), game
            assert implies(proved_bound(games.trusted(game), [bound.to_json()]), bound.points), game
        tight += bool(points) and any(points[0] in bound.points for bound in bounds)
    assert tight > len(seeds) // 20


@pytest.mark.parametrize("seeds", [range(30), pytest.param(range(30, 2000), marks=pytest.mark.slow)])
def test_bounds_hold_against_single_moves_at_any_magnitude(seeds):
    for seed in seeds:
        dictionary = weighted_brute.random_game(seed, (5, 6), extreme=seed % 2)
        game = games.inner(dictionary)
        if game.is_trivially_infeasible or not game.rules.context:
            continue
        for bound in proofs(game, random.Random(seed)):
            assert implies(weighted_brute.frontier(dictionary), proved_bound(games.trusted(game), [bound.to_json()]))


def forged(part, game, rng):
    """The part with one thing changed, mostly in its own favour."""
    part, nodes = copy.deepcopy(part), range(len(game.parents))
    moment = rng.choice(part["moments"])
    path = rng.choice(moment["paths"])
    match rng.randrange(8):
        case 0:
            path[0] *= 2
        case 1:
            moment["multiplier"] //= 2
        case 2:
            moment["node"] = rng.choice(nodes)
        case 3:
            part["moments"].append(copy.deepcopy(moment) | {"node": rng.choice([moment["node"], *nodes])})
        case 4:
            moment["paths"].append([path[0], *(rng.choice([u, ~u]) for u in path[1:-1]), path[-1]])
        case 5:
            v = rng.choice([v for v in nodes if game.parents[v]])
            moment["paths"].append([path[0], rng.choice(game.parents[v]), v])
        case 6:
            part["call"] = rng.choice([None, 0, (part["call"] or 0) // 2, part["transfer"]])
        case 7:
            part["transfer"] //= 2
            part["spine"] = part["spine"][rng.randint(0, 2) :]
    return part


@pytest.mark.parametrize("seeds", BATCHES)
def test_no_forgery_proves_more_than_the_truth(seeds):
    tried = 0
    for seed in seeds:
        (game, points, bounds), rng = case(seed), random.Random(seed)
        trusted = games.trusted(game)
        for bound, (calls, transfers), _ in product(bounds, points, range(12)):
            # The weakest claim that rules out one true point.
            claim = [{"calls": 0, "transfers": transfers + 1}, {"calls": calls + 1, "transfers": 0}]
            with pytest.raises(Rejected):
                proved_bound(trusted, [forged(bound.to_json(), game, rng) | {"floor": claim}])
            tried += 1
    assert tried > 3 * len(seeds)


@pytest.mark.parametrize(
    "change", [{"call": "1"}, {"transfer": -1}, {"spine": [0]}, {"moments": [{"node": 99}]}, {"moments": [[]]}]
)
def test_a_malformed_part_is_rejected(change):
    game = Game(reversals.adjoint(5), Rules(3, inputs="free"))
    part = next(proofs(game, random.Random(0))).to_json()
    assert proved_bound(games.trusted(game), [part]) != [game.compulsory]
    with pytest.raises(Rejected):
        proved_bound(games.trusted(game), [part | change])


def test_two_bounds_combine_as_all_pairs_of_their_points_do():
    for seed in range(300):
        rng = random.Random(seed)
        first, second = ([(rng.randrange(6), rng.randrange(6)) for _ in range(rng.randrange(5))] for _ in "ab")
        pairs = [(max(a[0], b[0]), max(a[1], b[1])) for a, b in product(first, second)]
        assert combined(first, second) == pareto(pairs)
