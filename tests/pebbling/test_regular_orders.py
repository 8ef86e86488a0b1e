"""Orders for lattices, butterflies and matrix products: legal, good, and the same however the DAG is listed."""

from itertools import chain, islice

import pytest

from tests.pebbling.regular_shapes import (
    larger_shape,
    matrix_product,
    random_game,
    shuffled,
    stencil,
    table,
    transform,
)
from verify.pebbling.engines.lower_bounds.regular import regular_bound
from verify.pebbling.engines.scheduling.heuristics import scheduled
from verify.pebbling.engines.scheduling.orders import Orders, typical_slots
from verify.pebbling.engines.structure.canonical import canonical
from verify.pebbling.families import build
from verify.pebbling.game import Game, Weights
from verify.pebbling.rules import Rules

slow = pytest.mark.slow
ODD_SUM = 52  # the seed of a product whose longest sum starts with a node that is no term


def game_of(parents, context, **rules):
    parents = build(parents).parents if isinstance(parents, str) else parents
    return Game(parents, Rules(context, recompute=False, **rules))


def proposed(game):
    orders = Orders(game)
    return map(orders.sequence, chain(orders.plain(), orders.tiled(typical_slots(game))))


def transfers(game, tries=None):
    return min(scheduled(game, sequence).transfers for sequence in islice(proposed(game), tries))


@pytest.mark.parametrize("seeds", [[*range(24), ODD_SUM], pytest.param(range(24, 1500), marks=slow)])
def test_each_order_makes_each_node_once_and_after_its_parents(seeds):
    for game in (random_game(seed, larger_shape, damages=(0, 1, 2, 8, 20)) for seed in seeds):
        for sequence in proposed(game):
            made = [*game.stored_sources, *sequence]
            place = {v: k for k, v in enumerate(made)}
            assert sorted(made) == list(range(len(game.parents))), game
            assert all(place[u] < place[v] for v in made for u in game.parents[v]), game


@pytest.mark.parametrize("seeds", [range(48), pytest.param(range(48, 2000), marks=slow)])
def test_the_canonical_game_is_the_same_game_however_it_was_listed(seeds):
    for game in (random_game(seed, larger_shape) for seed in seeds):
        renumbered, old = canonical(game)
        assert [sorted(old[u] for u in parents) for parents in renumbered.parents] == [game.parents[v] for v in old]
        assert list(renumbered.sizes) == [game.sizes[v] for v in old]
        assert [old[v] for v in renumbered.streamed_sources] == game.streamed_sources
        assert canonical(shuffled(game, 1))[0] == renumbered, game


@pytest.mark.parametrize(
    "game",
    [
        game_of(table(9, 14), 5),
        game_of(table(12, 9, diagonal=True), 7, sliding=True),
        game_of("pyramid:14", 5, inputs="free"),
        game_of(stencil(12, 12), 9),
        game_of("fft:32", 6, inputs="stream"),
        game_of(transform([3, 2, 3]), 8),
        game_of(matrix_product(4, 7, 5), 9),
        game_of(matrix_product(4, 3, 6, fan_in=4), 9),
    ],
)
def test_a_shuffled_dag_gets_a_schedule_of_the_same_cost(game):
    assert [transfers(shuffled(game, seed)) for seed in range(2)] == [transfers(game)] * 2


@pytest.mark.parametrize(("strips", "height", "width"), [(3, 4, 12), (5, 2, 17), (2, 7, 30)])
def test_a_table_costs_no_more_than_its_strips(strips, height, width):
    """Past the sources and the result, the last row of each strip but one is stored and loaded."""
    game = shuffled(game_of(table(strips * height, width), height + 2), 0)
    assert transfers(game) <= game.compulsory[1] + 2 * (strips - 1) * width


def test_a_product_costs_no_more_than_its_tiles():
    """Tiles of 3 by 3 sums fit beside three operands, a fourth, and the next sum."""
    game = shuffled(game_of(matrix_product(6, 9, 10), 14), 0)
    assert transfers(game) <= 6 * (3 + 3) * 10 + 6 * 9


def test_a_stencil_costs_no_more_than_its_bands():
    """Five time steps fit, and each band loads a row and stores one."""
    assert transfers(shuffled(game_of(stencil(30, 20), 12), 0), tries=1) <= 4 * 2 * 30


@pytest.mark.parametrize("size", [1, 80_000])
def test_a_blocked_product_with_trees_of_sums_is_within_twice_its_bound(size):
    parents = matrix_product(6, 6, 6, fan_in=4)
    game = Game(parents, Rules(10 * size, recompute=False), Weights([size] * len(parents), [1] * len(parents)))
    assert transfers(shuffled(game, 0), tries=1) <= 2 * regular_bound(game).points[0][1]


@slow
@pytest.mark.parametrize(
    ("name", "context", "most", "ratio"),
    [
        ("grid:100", 8, 3397, 1.3),
        ("pyramid:140", 10, 2486, 1.3),
        ("matmul:21", 32, 4292, 1.3),
        ("fft:1024", 18, 5720, 1.6),
    ],
)
def test_the_first_order_of_a_large_dag_is_near_the_bound(name, context, most, ratio):
    game = shuffled(game_of(name, context), 0)
    assert transfers(game, tries=1) <= min(most, ratio * regular_bound(game).points[0][1])
