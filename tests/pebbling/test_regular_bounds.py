"""Bounds from lattices, butterflies and matrix products: against exact frontiers, schedules, and forged proofs."""

import copy
import random
from collections import Counter
from dataclasses import replace
from itertools import product
from math import isqrt

import pytest

import verify
from tests.pebbling.games import trusted
from tests.pebbling.regular_shapes import (
    larger_shape,
    matrix_product,
    random_game,
    shuffled,
    small_shape,
    stencil,
    table,
    transform,
)
from verify.checker.pebbling.lower_bounds import implies, proved_bound
from verify.checker.reading import Rejected
from verify.pebbling.engines import tuned
from verify.pebbling.engines.bounds import Bounds
from verify.pebbling.engines.lower_bounds.regular import regular_bound
from verify.pebbling.engines.scheduling.heuristics import offer_schedules
from verify.pebbling.engines.scheduling.orders import Orders
from verify.pebbling.families import build
from verify.pebbling.game import Game, Weights
from verify.pebbling.rules import Rules

slow = pytest.mark.slow


def searched(game):
    """The exact frontier, by the search alone."""
    bounds = Bounds(game)
    for _ in tuned.searching(bounds):
        pass
    assert bounds.settled
    return bounds.points


def scheduled(game):
    bounds = Bounds(game)
    offer_schedules(bounds, Orders(game))
    return bounds.points


def forged(part, rng):
    """The proof with one item of one list dropped, repeated, moved or replaced, or with a greater total."""
    part = copy.deepcopy(part)
    subgraph = rng.choice(part["subgraphs"])
    if "total" in subgraph and rng.random() < 0.7:
        subgraph["total"] += rng.randint(0, 2)
        subgraph["length"] = rng.choice([subgraph["length"], rng.randint(1, 9)])
    outer = rng.choice([value for value in subgraph.values() if isinstance(value, list) and value])
    items = rng.choice([outer, rng.choice(outer)])
    item = items.pop(rng.randrange(len(items)))
    others = [[], [item, item], [item], [rng.choice(items or [item])], [item + 1] if type(item) is int else []]
    place = rng.randint(0, len(items))
    items[place:place] = rng.choice(others)
    return part


def hold(games, truth):
    """Each bound, and each forgery that the checker takes, is below the truth. Returns how often each kind came."""
    kinds, rng = Counter(), random.Random(0)
    for game in games:
        if bound := regular_bound(game):
            points, part = truth(game), bound.to_json()
            assert proved_bound(trusted(game), [part]) == bound.points, game
            assert implies(points, bound.points), game
            kinds[part["subgraphs"][0]["kind"]] += 1
            for _ in range(10):
                try:
                    assert implies(points, proved_bound(trusted(game), [forged(part, rng)])), game
                except Rejected:
                    kinds["rejected"] += 1
    return kinds


@pytest.mark.parametrize("seeds", [range(300), pytest.param(range(300, 9000), marks=slow)])
def test_no_exact_frontier_beats_a_bound(seeds):
    games = (random_game(seed, small_shape) for seed in seeds)
    quick = (game for game in games if len(game.parents) <= (16 if game.rules.recompute else 19))
    kinds = hold(quick if len(seeds) < 1000 else games, searched)
    assert min(kinds[kind] for kind in ("lattice", "products", "rejected")) > len(seeds) // 30


@pytest.mark.parametrize("seeds", [range(1, 7), pytest.param(range(7, 6000), marks=slow)])
def test_no_exact_frontier_of_butterflies_beats_a_bound(seeds):
    """Three stages are the fewest that force a transfer. With repeats, their search is too slow for this."""
    games = (random_game(seed, lambda rng: transform([2, 2, 2])) for seed in seeds)
    once = (replace(game, rules=replace(game.rules, recompute=False)) for game in games)
    assert hold(once, searched)["butterflies"] > len(seeds) // 6


@pytest.mark.parametrize("seeds", [range(60), pytest.param(range(60, 1000), marks=slow)])
def test_no_schedule_beats_a_bound(seeds):
    kinds = hold((random_game(seed, larger_shape) for seed in seeds), scheduled)
    assert min(kinds[kind] for kind in ("lattice", "butterflies", "products")) > len(seeds) // 30


def by_spans(name, game):
    """Hong and Kung's bound, from the most nodes of each family that k values lead to."""
    spans = {"fft": lambda k: (k**k).bit_length() - 1, "matmul": lambda k: isqrt(k**3 // 27)}
    span, both, context = spans.get(name, lambda k: k * (k - 1) // 2), name == "matmul", game.rules.context
    least = max(
        length * ((game.compulsory[0] - 1) // max(1, span(context * (1 + both) + length)))
        for length in range(1, 8 * context + 1)
    )
    if game.rules.inputs == "stream":
        return least - len(game.given) - both * len(game.sinks)
    return least + len(game.sinks) * (not both)


@pytest.mark.parametrize("largest", [4, pytest.param(None, marks=slow)])
@pytest.mark.parametrize(
    ("name", "sizes"),
    [
        ("grid", [2, 3, 5, 12, 7, 20, 45]),
        ("pyramid", [2, 4, 7, 16, 3, 30, 60]),
        ("fft", [4, 8, 16, 64, 256, 1024]),
        ("matmul", [2, 3, 4, 5, 7, 10, 14]),
    ],
)
def test_bounds_are_no_weaker_than_hong_and_kungs(name, sizes, largest):
    for size in sizes[:largest]:
        parents = build(f"{name}:{size}").parents
        for context, inputs, sliding in product((2, 3, 4, 6, 11), ("memory", "stream"), (False, True)):
            if not (game := Game(parents, Rules(context, None, inputs, True, sliding))).is_trivially_infeasible:
                bound = regular_bound(game)
                assert (bound.points[-1] if bound else game.compulsory)[1] >= by_spans(name, game), (size, game.rules)


@pytest.mark.parametrize(
    "parents", [table(9, 14), table(12, 9, True), stencil(14, 16), transform([2] * 5, True), matrix_product(5, 6, 7, 4)]
)
def test_bounds_depend_on_neither_the_numbering_nor_the_unit_of_size(parents):
    game = Game(parents, Rules(Game(parents, Rules(0)).least_context))
    points = regular_bound(game).points
    assert [regular_bound(shuffled(game, seed)).points for seed in range(3)] == [points] * 3
    weights = Weights([7] * len(parents), game.costs)
    heavier = regular_bound(Game(parents, Rules(7 * game.rules.context + 6), weights))
    assert heavier.points == [(calls, 7 * transfers) for calls, transfers in points]


@pytest.mark.parametrize("seeds", [range(40), pytest.param(range(40, 1500), marks=slow)])
def test_a_damaged_dag_has_the_same_bound_when_shuffled(seeds):
    for game in (random_game(seed, larger_shape) for seed in seeds):
        bound, other = regular_bound(game), regular_bound(shuffled(game, 1))
        assert (bound and bound.points) == (other and other.points), game


@pytest.mark.parametrize(
    ("parents", "context"), [(table(16, 16), 3), (transform([2] * 6), 3), (matrix_product(7, 7, 7, 4), 5)]
)
def test_a_few_small_values_cost_a_bound_little(parents, context):
    def bound(sizes):
        game = Game(parents, Rules(10 * context, recompute=False), Weights(sizes, [1] * len(parents)))
        assert proved_bound(trusted(game), [regular_bound(game).to_json()]) == regular_bound(game).points
        return regular_bound(game).points[0][1]

    assert bound([1] * 3 + [10] * (len(parents) - 3)) > 0.8 * bound([10] * len(parents))


SQUARE, BUTTERFLIES = [[], [0], [0], [1, 2]], [[], [], [0, 1], [0, 1], [2, 3], [2, 3]]
OUTER = [[], [], [], [], [0, 2], [0, 3], [1, 2], [1, 3]]
TERMS = [[4, 0, 2, 0, 0, 0], [5, 0, 3, 0, 1, 0], [6, 1, 2, 1, 0, 0], [7, 1, 3, 1, 1, 0]]
PRODUCT = {"kind": "products", "left": [[0], [1]], "right": [[2], [3]], "sums": [[4], [5], [6], [7]]}
PRODUCT |= {"products": TERMS, "length": 4, "total": 9}


@pytest.mark.parametrize(
    ("parents", "subgraph", "reason"),
    [
        (SQUARE, {"kind": "tree"}, "no known kind"),
        (SQUARE, {"kind": "lattice", "rows": [], "columns": []}, "is empty"),
        (SQUARE, {"kind": "lattice", "rows": [[0, 3]], "columns": []}, "leaves the DAG"),
        (SQUARE, {"kind": "lattice", "rows": [[0, 1], [0, 2]], "columns": []}, "on two paths"),
        (SQUARE, {"kind": "lattice", "rows": [[2, 3], [0, 1]], "columns": [[0, 2], [1, 3]]}, "out of order"),
        (SQUARE, {"kind": "lattice", "rows": [[0, 1, 3]], "columns": [[0, 2, 3]]}, "out of order"),
        (BUTTERFLIES, {"kind": "butterflies", "butterflies": [[0, 1, 2]]}, "pair off"),
        (BUTTERFLIES, {"kind": "butterflies", "butterflies": [[0, 1, 2, 4]]}, "leaves the DAG"),
        (BUTTERFLIES, {"kind": "butterflies", "butterflies": [[0, 2], [0, 3]]}, "overlap"),
        (BUTTERFLIES, {"kind": "butterflies", "butterflies": [[2, 3, 4, 5], [0, 1, 2, 3]]}, "overlap"),
        (BUTTERFLIES, {"kind": "butterflies", "butterflies": [[0, 1, 2, 3], [2, 3, 4, 5]]}, "share an ancestor"),
        (OUTER, PRODUCT | {"total": 11}, "fewer entries"),
        (OUTER, PRODUCT | {"left": [[0, 1]]}, "falls apart"),
        (OUTER, PRODUCT | {"sums": [[4, 5], [6], [7]]}, "falls apart"),
        (OUTER, PRODUCT | {"right": [[2], [3], [0]]}, "on two paths or trees"),
        (OUTER, PRODUCT | {"products": [[4, 2, 0, 0, 0, 0]]}, "no tree of its kind"),
        (OUTER, PRODUCT | {"products": [[4, 1, 2, 0, 0, 0]]}, "does not read"),
        (OUTER, PRODUCT | {"products": [*TERMS, [4, 0, 2, 0, 0, 1]]}, "do not agree"),
    ],
)
def test_a_false_subgraph_is_rejected(parents, subgraph, reason):
    with pytest.raises(Rejected, match=reason):
        proved_bound(trusted(Game(parents, Rules(3))), [{"kind": "regular", "subgraphs": [subgraph]}])


@slow
@pytest.mark.parametrize("name", ["grid:40", "fft:256", "matmul:10"])
def test_an_answer_from_a_file_is_checked_in_full(name):
    answer = verify.frontier(verify.read_dag(name).to_json(), 5, timeout=3)
    assert "regular" in [part["kind"] for part in answer.certificate()["proof"]["lower"]]
    assert verify.check(answer.certificate()).complete
