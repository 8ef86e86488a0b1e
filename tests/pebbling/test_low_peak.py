"""Orders with a low peak, against all orders of small DAGs."""

import random
from dataclasses import replace
from functools import cache

import pytest

from tests.pebbling import games, weighted_brute
from verify.pebbling.board import finished
from verify.pebbling.engines.moves import making, with_drops
from verify.pebbling.engines.scheduling.liveness import room_by_step
from verify.pebbling.engines.scheduling.low_peak import low_peak_orders
from verify.pebbling.engines.scheduling.orders import Orders
from verify.pebbling.engines.scheduling.peak_search import PeakSearch
from verify.pebbling.game import Game, Weights
from verify.pebbling.rules import Rules


def least_peak(game):
    """Over all orders, with computed sources."""
    nodes = range(len(game.parents))

    @cache
    def rest(done):
        alive = [u for u in done if not done.issuperset(game.children[u])]
        peaks = []
        for v in nodes:
            if v not in done and done.issuperset(game.parents[v]):
                spent = [game.sizes[u] for u in game.parents[v] if (done | {v}).issuperset(game.children[u])]
                saved = min(game.sizes[v], max(spent, default=0)) * game.rules.sliding
                peaks.append(max(game.size(alive) + game.sizes[v] - saved, rest(done | {v})))
        return min(peaks, default=0)

    return rest(frozenset())


def first_sequence(game):
    return Orders(game).sequence(low_peak_orders(game)[0])


def test_trees_get_their_least_peak():
    for seed in range(200):
        rng = random.Random(seed)
        n = rng.randint(1, 11)
        readers = [rng.randrange(v + 1, min(n, v + 5)) for v in range(n - 1)]
        parents = [[u for u, w in enumerate(readers) if w == v] for v in range(n)]
        sizes = [rng.choice([0, 1, 2, 3, 5, 9, 20]) for _ in range(n)]
        game = Game(parents, Rules(0, 0, "free", False, seed % 2 == 0), Weights(sizes, sizes))
        assert max(room_by_step(game, first_sequence(game))) == least_peak(game), seed


def test_each_order_fits_its_peak_and_no_less():
    for seed in range(240):
        game = games.inner(weighted_brute.random_game(seed, (1, 12)))
        search = PeakSearch(game, first := first_sequence(game))
        search.improve(30)
        assert sorted(search.best) == sorted(first)
        peak = max(room_by_step(game, search.best), default=0)
        assert peak <= max(room_by_step(game, first), default=0)
        if game.rules.inputs != "memory":
            tight = replace(game, rules=replace(game.rules, context=peak, memory=0))
            assert finished(tight, with_drops(tight, [making(game, v) for v in search.best])).peak_context == peak


@pytest.mark.slow
@pytest.mark.parametrize("sliding", [False, True])
def test_local_search_finds_the_least_peak_of_small_dags(sliding):
    for seed in range(15):
        game = games.inner(weighted_brute.random_game(seed, (8, 10)) | {"inputs": "free", "sliding": sliding})
        search = PeakSearch(game, game.order)
        search.improve(400)
        assert max(room_by_step(game, search.best)) == least_peak(game), seed
