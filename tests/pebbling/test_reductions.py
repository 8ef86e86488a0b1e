"""Symmetry, forced loads and dominance against single moves, and against labels that use none of them."""

import random
from dataclasses import replace
from heapq import heappop, heappush
from itertools import product

import pytest

from tests.pebbling import brute
from tests.pebbling.games import inner, of_family, regress, trusted
from tests.pebbling.test_engines import plain_kernel, roomy_games, search_alone  # noqa: F401
from verify.checker.pebbling.backward import BackwardSteps
from verify.checker.pebbling.lower_bounds import proved_bound
from verify.checker.reading import Rejected
from verify.pebbling.engines.proofs import cost_json
from verify.pebbling.engines.searching.automorphisms import MOST, automorphisms, interchangeable


def symmetric_game(seed, most):
    """Copies of one random block around shared nodes, with one node doubled, under random rules."""
    rng = random.Random(seed)
    while True:
        shared, copies = [rng.random() < 0.4 for _ in range(rng.randint(3, most - 2))], rng.choice((2, 2, 3))
        names = [[f"{v}.{0 if one else k}" for k in range(copies)] for v, one in enumerate(shared)]
        links = [(u, v, rng.randrange(2)) for v in range(1, len(shared)) for u in rng.sample(range(v), min(v, 2))]
        edges = {(names[u][k], names[v][k - turn]) for u, v, turn in links if rng.random() < 0.8 for k in range(copies)}
        doubled = rng.choice(rng.choice(names))
        edges |= {tuple("double" if name == doubled else name for name in edge) for edge in edges if seed % 2}
        nodes = sorted({name for edge in edges for name in edge})
        if 4 <= len(nodes) <= most:
            break
    rng.shuffle(nodes)
    rules = rng.choice(("memory", "stream", "free")), rng.random() < 0.6, rng.random() < 0.3
    game = of_family({"nodes": nodes, "edges": sorted(map(list, edges))}, 0, None, *rules)
    least = inner(game)
    memory = rng.choice([None, *range(least.least_memory, least.least_memory + 3)])
    return game | {"context": least.least_context + (rng.random() < 0.3), "memory": memory}


def assert_only_the_truth_is_proved(game, points):
    found, proof = search_alone(game, symmetric=True)
    assert found == points == proved_bound(trusted(game), [proof]), game
    for k, (calls, transfers) in enumerate(points):
        higher = [*points[:k], (calls + 1, transfers), (calls, transfers + 1), *points[k + 1 :]]
        for false in (higher, []):
            with pytest.raises(Rejected):
                proved_bound(trusted(game), [proof | {"floor": list(map(cost_json, false))}])
    some, refutation = search_alone(game, symmetric=True, priced=False)
    assert bool(some) == bool(points), game
    assert points or proved_bound(trusted(game), [refutation]) == []


@pytest.mark.slow
@pytest.mark.usefixtures("plain_kernel")
def test_symmetric_games_have_the_frontier_of_single_moves():
    games = [symmetric_game(seed, 6) for seed in range(120)]
    assert sum(bool(automorphisms(inner(game))) for game in games) > 10
    assert sum(bool(interchangeable(inner(game))) for game in games) > 30
    for game in games:
        assert_only_the_truth_is_proved(inner(game), brute.frontier(game))


def test_larger_ones_have_that_of_the_plain_steps():
    for seed in range(60):
        game = inner(symmetric_game(seed, 10))
        assert_only_the_truth_is_proved(game, regress(BackwardSteps(trusted(game)), True))


@pytest.mark.usefixtures("plain_kernel")
def test_the_compiled_kernel_finds_the_same_images():
    for game in [inner(symmetric_game(seed, 10)) for seed in range(30)] + [inner(of_family("fft:4", 3))]:
        assert search_alone(game, compile_after=0, symmetric=True) == search_alone(game, symmetric=True), game


@pytest.mark.slow
def test_no_position_is_cheaper_to_reach_than_dominance_allows():
    """For all that a label may hold, also where no search would lead: a certificate can come from anyone."""
    pairs = 0
    for game, _ in roomy_games():
        rules = BackwardSteps(trusted(game))
        if len(game.parents) > 4 or not rules.lazy:
            continue
        frontiers = {}
        for red, blue in product(range(1 << len(game.parents)), repeat=2):
            fits = red.bit_count() + (not game.rules.sliding) <= game.rules.context and not red & rules.emitted
            if fits and (blue & ~rules.emitted).bit_count() <= rules.memory:
                rules.end = red, blue
                frontiers.setdefault(red | blue, {})[red, blue] = regress(rules, True)
        for rivals in frontiers.values():
            for ((red, blue), points), ((other_red, other_blue), others) in product(rivals.items(), repeat=2):
                moves = (other_red & ~red).bit_count() + (other_blue & ~blue).bit_count()
                assert all(any(d <= c and u <= t + moves for d, u in others) for c, t in points), game
                pairs += bool(moves and points)
    assert pairs > 1000


@pytest.mark.parametrize(("name", "size"), [("pyramid:5", 2), ("grid:4", 2), ("matmul:3", 72), ("bitrev:8", 1)])
def test_the_groups_of_the_families_are_found(name, size):
    assert len(automorphisms(inner(of_family(name, 4)))) + 1 == size


def test_a_large_group_is_cut_to_a_subgroup_and_a_stream_is_left_in_order():
    found = set(automorphisms(inner(of_family("tree:5", 4)))) | {tuple(range(63))}
    assert 8 < len(found) <= MOST
    assert all(tuple(one[v] for v in other) in found for one in found for other in found)
    streamed = inner(of_family("tree:3", 4, inputs="stream"))
    assert (automorphisms(streamed), interchangeable(streamed)) == ([], [])


def test_a_false_symmetry_is_rejected():
    game = inner(of_family("pyramid:4", 3))
    points, proof = search_alone(game, symmetric=True)
    (flip,) = proof["symmetries"]
    assert proved_bound(trusted(game), [proof]) == points
    for false, cause in [
        ([], "not closed"),
        ([[flip[1], flip[0], *flip[2:]]], "keep the edges"),
        ([[flip[0], *flip[:-1]]], "no bijection"),
        ([flip[:-1]], "no bijection"),
        ([flip] * 1001, "too many"),
    ]:
        with pytest.raises(Rejected, match=cause):
            proved_bound(trusted(game), [proof | {"symmetries": false}])
    with pytest.raises(Rejected, match="reorders the stream"):
        proved_bound(replace(trusted(game), inputs="stream"), [proof])


@pytest.mark.parametrize(
    ("rules", "label", "cause"),
    [
        ((3, None, "memory"), "1 2f 0 0", "forced load left"),
        ((3, None, "free"), "7 0 0 0", "no slot"),
        ((3, 1, "free"), "0 3 0 0", "overfills the memory"),
        ((3, 1, "free"), "40 0 0 0", "output in context"),
    ],
)
def test_a_label_outside_the_lemmas_is_rejected(rules, label, cause):
    part = {"kind": "reduced-labels", "floor": [], "symmetries": [], "labels": [label]}
    with pytest.raises(Rejected, match=cause):
        proved_bound(trusted(of_family("tree:2", *rules)), [part])


def test_plain_labels_are_still_accepted():
    game = inner(of_family("pyramid:3", 3, recompute=False))
    rules, best = BackwardSteps(trusted(game)), {}
    queue = [(0, 0, rules.end)]
    while queue:
        transfers, calls, position = heappop(queue)
        if position not in best and not rules.is_start(*position):
            best[position] = calls, transfers
            for _, red, blue, c, t in rules.steps(*position):
                heappush(queue, (transfers + t, calls + c, (red, blue)))
    ((calls, transfers),) = points = regress(rules, True)
    part = {"kind": "labels", "labels": [f"{red:x} {blue:x} {c} {t}" for (red, blue), (c, t) in best.items()]}
    assert proved_bound(trusted(game), [part | {"floor": [cost_json(points[0])]}]) == points
    with pytest.raises(Rejected, match="not closed"):
        proved_bound(trusted(game), [part | {"floor": [cost_json((calls, transfers + 1))]}])
