"""Recomputation planned along chains of cuts."""

import random
from functools import cache
from itertools import islice
from math import comb

import pytest

from tests.pebbling import games, reversals, weighted_brute
from tests.pebbling.test_recomputation_bounds import solved
from verify.checker.pebbling.lower_bounds import implies
from verify.pebbling.engines.bounds import Bounds
from verify.pebbling.engines.lower_bounds.recomputation import prove_repeats
from verify.pebbling.engines.scheduling.checkpoint_table import Table
from verify.pebbling.engines.scheduling.checkpoints import Binomial, reversal
from verify.pebbling.engines.scheduling.cuts import chains_of
from verify.pebbling.engines.scheduling.liveness import room_by_step, without_waste
from verify.pebbling.engines.scheduling.low_peak import low_peak_sequence
from verify.pebbling.engines.scheduling.rematerialisation import Plans, offer_plans
from verify.pebbling.game import Game, Weights
from verify.pebbling.rules import Rules


def planned(game, tries):
    bounds = Bounds(game)
    list(islice(offer_plans(bounds), tries))
    return bounds


@pytest.mark.parametrize("seed", range(12))
def test_an_adjoint_takes_the_calls_of_revolve_and_no_fewer(seed):
    rng = random.Random(seed)
    steps, snapshots, sliding = rng.randint(30, 300), rng.randint(2, 25), seed % 2 == 0
    runs = next(r for r in range(steps) if comb(snapshots + r, snapshots) >= steps)
    calls = runs * steps - comb(snapshots + runs, snapshots + 1) + steps + 2
    game = Game(reversals.adjoint(steps), Rules(snapshots + 3 - sliding, 0, "stream", sliding=sliding))
    bounds = planned(reversals.shuffled(game, seed), 1)
    next(prove_repeats(bounds))
    assert bounds.points == bounds.lower == [(calls, 0)]


@pytest.mark.parametrize("inputs", ["memory", "stream", "free"])
@pytest.mark.parametrize("sliding", [False, True])
@pytest.mark.parametrize("memory", [1, 4])
def test_an_adjoint_gets_its_least_calls_under_all_rules(inputs, sliding, memory):
    bounds = planned(Game(reversals.adjoint(60), Rules(5, memory, inputs, sliding=sliding)), 2)
    list(prove_repeats(bounds))
    assert bounds.points[0][0] == bounds.lower[0][0] > bounds.game.compulsory[0]


def test_checkpoints_in_memory_trade_calls_for_transfers():
    points = planned(Game(reversals.adjoint(200), Rules(5, None, "stream", sliding=True)), 60).points
    assert len(points) > 8
    assert points[0][0] == 401
    assert points[-1][1] == 0


@pytest.mark.parametrize("seed", range(5))
def test_the_table_finds_the_best_checkpoints_for_uneven_steps(seed):
    rng, steps = random.Random(seed), 12
    sizes, costs = [rng.randint(1, 4) for _ in range(steps)], [rng.randint(0, 9) for _ in range(steps)]

    @cache
    def least(first, last, room):
        """Checkpoints stay until their own value is read. The chain's last value takes one unit, and gradients none."""
        held = [k for k in range(first + 1, last) if max(sizes[first + 1 : k + 1]) <= room]
        ways = [sum(costs[first + 1 : k + 1]) + least(k, last, room - sizes[k]) + least(first, k, room) for k in held]
        return 0 if last == first + 1 and room >= (last == steps) else min(ways, default=float("inf"))

    weights = Weights([*sizes, 1, *[0] * (steps + 1)], [*costs, *[0] * (steps + 2)])
    for room in range(8, 20, 3):
        game = Game(reversals.adjoint(steps), Rules(sizes[0] + room, 0, "stream", sliding=True), weights)
        assert planned(game, 14).points[0][0] <= least(0, steps, room)


@pytest.mark.parametrize("inputs", ["memory", "stream", "free"])
@pytest.mark.parametrize("sliding", [False, True])
def test_plans_fit_the_room_that_they_are_made_for(inputs, sliding):
    parents, weights = reversals.network(8)
    game = Game(parents, Rules(0, 0, inputs, sliding=sliding), weights)
    for chain in chains_of(game, low_peak_sequence(game), 100):
        binomial, table = Binomial(chain, 2), Table(chain, 120)
        for room in range(binomial.least_room, 120, 9):
            for planner in (binomial, table):
                steps = without_waste(game, reversal(planner, [(0, len(chain.blocks), room)], 10**5))
                assert max(room_by_step(game, steps)) <= room


def test_a_network_comes_near_its_bound_however_it_is_numbered():
    parents, weights = reversals.network(12)
    game, found = Game(parents, Rules(80, 0, "stream"), weights), set()
    for seed in range(3):
        bounds = planned(reversals.shuffled(game, seed), 8)
        list(prove_repeats(bounds))
        found.add((bounds.lower[0][0], bounds.points[0][0]))
    ((least, upper),) = found
    assert game.compulsory[0] < least <= upper < 1.08 * least


@pytest.mark.parametrize("seeds", [range(24), pytest.param(range(24, 1000), marks=pytest.mark.slow)])
def test_plans_are_legal_and_mostly_the_best(seeds):
    best = feasible = 0
    for seed in seeds:
        game, points = solved(seed)
        found = planned(game, 14).points
        assert implies(found, points), seed
        feasible, best = feasible + bool(points), best + bool(found and found[0][0] == points[0][0])
        other = weighted_brute.random_game(seed)
        if not games.inner(other).is_trivially_infeasible:
            assert implies(planned(games.inner(other), 14).points, weighted_brute.frontier(other)), seed
    assert best > 0.7 * feasible


def test_huge_weights_give_the_same_plan():
    parents, weights = reversals.network(6)
    costs = []
    for scale in (1, 2**60):
        game = Game(parents, Rules(0, 0, "stream"), Weights(*([scale * x for x in row] for row in weights)))
        plans = Plans(game, low_peak_sequence(game))
        costs.append(min(map(plans.cost, plans.fitting(40 * scale))) // scale)
    assert costs[0] == costs[1]
