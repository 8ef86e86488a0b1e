"""The strongest proofs that the checker would take, made with no search of ours. None may pass the frontier."""

import random
from contextlib import suppress
from functools import partial
from heapq import heappop, heappush
from itertools import product

import pytest

from tests.pebbling import brute, weighted_brute
from tests.pebbling.games import regress, trusted
from tests.pebbling.test_reductions import symmetric_game
from verify.checker.pebbling import reduced
from verify.checker.pebbling.backward import BackwardSteps
from verify.checker.pebbling.lower_bounds import implies, proved_bound, shares, take
from verify.checker.pebbling.weighted import WeightedBackwardSteps
from verify.checker.pebbling.weighted_labels import WeightedLabels
from verify.checker.reading import Rejected
from verify.pebbling.engines.proofs import cost_json
from verify.pebbling.engines.searching.automorphisms import automorphisms
from verify.pebbling.game import Game
from verify.pebbling.rules import Rules

SEEDS, NODES = range(1000, 1096), 5


def false_floors(points):
    """The lowest floors that leave out one point, and the empty one."""
    bumped = [[*points[:k], (c + 1, t), (c, t + 1), *points[k + 1 :]] for k, (c, t) in enumerate(points)]
    return bumped + [[]] * bool(points)


def lines(labels):
    return [f"{red:x} {blue:x} {c} {t}" for red, blue, c, t in labels]


def accepts(game, part, floor):
    with suppress(Rejected):
        proved_bound(game, [part | {"floor": list(map(cost_json, floor))}])
        return True
    return False


def assert_only_the_truth(game, points, forge):
    assert accepts(game, forge(points), points), game
    for floor in false_floors(points):
        assert not accepts(game, forge(floor), floor), (game, floor)


def most_labels(game, floor):
    """Every label that the checker admits, each raised until its steps are covered. Circles of labels survive."""
    rules, group = (
        BackwardSteps(game),
        [list(symmetry) for symmetry in automorphisms(Game(game.parents, Rules(game.context, inputs=game.inputs)))],
    )
    labels = []
    most_calls, most_transfers = (max((point[k] for point in floor), default=0) for k in (0, 1))
    for red, blue in product(range(1 << len(game.parents)), repeat=2):
        with suppress(Rejected):
            reduced.read_reduced_label(rules, *lines([(red, blue, 0, 0)]))
            labels += [(red, blue, c, 0) for c in range(max(0, most_calls - rules.heuristic(red, blue)[0]) + 1)]
    while True:
        known, kept = reduced.ReducedLabels(rules, labels, floor, group), []
        for red, blue, c, least in labels:
            for t in range(least, most_transfers + 1):
                with suppress(Rejected):
                    known.cover_steps(red, blue, c, t)
                    kept.append((red, blue, c, t))
                    break
        if kept == labels:
            return {"kind": "reduced-labels", "symmetries": group, "labels": lines(labels)}
        labels = kept


def test_no_set_of_reduced_labels_proves_too_much():
    for seed in SEEDS:
        dictionary = symmetric_game(seed, NODES) if seed % 8 == 0 else brute.random_game(seed, (NODES - 2, NODES - 1))
        if not (game := trusted(dictionary)).trivially_infeasible:
            assert_only_the_truth(game, brute.frontier(dictionary), lambda floor, game=game: most_labels(game, floor))


def most_weighted_labels(game, floor):
    """Likewise with weights: each position that fits, at each number of calls, with the fewest transfers that pass."""
    rules, labels = WeightedBackwardSteps(game), []
    most_calls, most_transfers = (max((point[k] for point in floor), default=0) for k in (0, 1))
    for red, blue in product(range(1 << len(game.parents)), repeat=2):
        if rules.fits(red) and not rules.is_start(red, blue):
            labels += [(red, blue, c, 0) for c in range(max(0, most_calls - rules.heuristic(red, blue)[0]) + 1)]
    while True:
        known, kept = WeightedLabels(rules, labels, floor), []
        for red, blue, c, least in labels:
            for t in range(least, most_transfers + 1):
                with suppress(Rejected):
                    known.cover_steps(red, blue, c, t)
                    kept.append((red, blue, c, t))
                    break
        if kept == labels:
            return {"kind": "reduced-weighted-labels", "tolls": [], "labels": lines(labels)}
        labels = kept


@pytest.mark.parametrize(
    ("seeds", "nodes"), [(range(24), 4), pytest.param(range(24, 264), 5, marks=pytest.mark.slow)], ids=["few", "many"]
)
def test_no_set_of_weighted_labels_proves_too_much(seeds, nodes):
    for seed in seeds:
        dictionary, rng = weighted_brute.random_game(seed, (nodes, nodes)), random.Random(seed)
        dictionary["sizes"] = {v: rng.choice([0, 1, 1, 2, 2, 3]) for v in dictionary["nodes"]}
        dictionary["costs"] = {v: rng.randrange(2) for v in dictionary["nodes"]}
        dictionary["context"], memory = weighted_brute.least_room(dictionary)
        dictionary["memory"] = None if dictionary["memory"] is None else memory + rng.randrange(3)
        forge = partial(most_weighted_labels, game := trusted(dictionary))
        assert_only_the_truth(game, weighted_brute.frontier(dictionary), forge)


def closure(rules, floor):
    """The labels that the floor needs, and whether they are closed: no start is reached below it."""
    labels, best, queue = [], {}, [(0, 0, rules.end)]
    while queue:
        c, t, position = heappop(queue)
        calls, transfers = rules.heuristic(*position)
        if best.get(position, t + 1) > t and not implies([(c + calls, t + transfers)], floor):
            if rules.is_start(*position):
                return lines(labels), False
            best[position] = t
            labels.append((*position, c, t))
            for _, red, blue, calls, transfers in rules.steps(*position):
                heappush(queue, (c + calls, t + transfers, (red, blue)))
    return lines(labels), True


def highest_tolls(rules, order):
    tolls = []
    for v in (v for v in order if rules.parents[v]):
        labels, closed = closure(rules.until(v), [])
        if closed:
            return [*tolls, {"node": v, "transfers": None, "labels": labels}]
        least = regress(rules.until(v), True)[0][1]
        tolls.append({"node": v, "transfers": least, "labels": closure(rules.until(v), [(0, least)])[0]})
        rules.add_node_bound(v, least)
    return tolls


def test_no_node_bounds_prove_too_much():
    """Games that pay tolls are too large for single moves, so the steps back give the truth, without any."""
    for seed in SEEDS:
        dictionary = weighted_brute.random_game(seed, (NODES + 3, NODES + 5))
        if not (game := trusted(dictionary)).trivially_infeasible:
            rules = WeightedBackwardSteps(game)
            order = random.Random(seed).sample(game.order, len(game.order))
            part = {"kind": "weighted-labels", "tolls": highest_tolls(rules, order * 2)}
            assert_only_the_truth(
                game,
                regress(WeightedBackwardSteps(game), True),
                lambda floor, part=part, rules=rules: part | {"labels": closure(rules, floor)[0]},
            )


def random_wavefronts(game, rng):
    """At random nodes, with random paths until no more fit."""
    rules, left, fronts = BackwardSteps(game), shares(game), []
    paths = [[v] for v in game.order]
    for path in paths:
        paths += [[u, *path] for u in game.parents[path[0]]]
    for node in rng.sample(game.order, rng.randint(1, len(game.order))):
        above = [node, *(v for v in game.order[::-1] if rules.ancestors[node] >> v & 1)]
        below = [node, *(v for v in game.order if rules.ancestors[v] >> node & 1)]
        crossing = [path for path in paths if path[0] in above and path[-1] in below[1:]]
        crossing.sort(key=lambda path: len(path) + 2 * rng.random())
        fronts.append({"above": above, "below": below, "paths": [path for path in crossing if take(left, path)]})
    return [{"kind": "wavefronts", "wavefronts": fronts}]


def test_no_wavefronts_prove_too_much():
    raised = 0
    for seed in SEEDS:
        dictionary = weighted_brute.random_game(seed, (NODES + 3, NODES + 5), extreme=seed % 5 == 0)
        if not (game := trusted(dictionary)).trivially_infeasible:
            rng, points = random.Random(seed), regress(WeightedBackwardSteps(game), True)
            floors = [proved_bound(game, random_wavefronts(game, rng)) for _ in range(8)]
            assert all(implies(points, floor) for floor in floors), game
            raised += any(floor != [game.compulsory] for floor in floors)
    assert raised >= 10
