"""Weights of 0 and near 2^63, against single moves. Free steps make cycles, and large sums pass 64 bits."""

import json
from itertools import product

import pytest

import verify
from tests.pebbling import weighted_brute as brute
from tests.pebbling.games import capacity, frontier, inner, of_family, trusted
from tests.pebbling.test_forgeries import assert_only_the_truth, highest_tolls, lines
from tests.pebbling.test_weighted import weighted
from verify.checker.pebbling.lower_bounds import proved_bound
from verify.checker.pebbling.weighted import WeightedBackwardSteps
from verify.pebbling.engines import tuned
from verify.pebbling.engines.bounds import Bounds
from verify.pebbling.engines.capacity import solving
from verify.pebbling.engines.capacity.bounds import CapacityBounds, CapacitySearch
from verify.pebbling.engines.proofs import proof_json

SEEDS = pytest.mark.parametrize("seeds", [range(48), pytest.param(range(48, 3000), marks=pytest.mark.slow)])


def games(seeds, nodes):
    drawn = (brute.random_game(seed, nodes, extreme=True) for seed in seeds)
    return [game for game in drawn if not inner(game).is_trivially_infeasible]


@SEEDS
def test_frontiers_are_exact_and_proved(seeds):
    for dictionary in games(seeds, (3, 6)):
        bounds = Bounds(game := inner(dictionary))
        tuned.solve(bounds)
        proved = proved_bound(trusted(game), proof_json(bounds.parts()))
        assert bounds.points == brute.frontier(dictionary) == proved, dictionary


@SEEDS
def test_capacities_are_exact_and_proved(seeds):
    for dictionary, slots in product(games(seeds, (3, 5)), ("context", "memory")):
        game = inner(dictionary)
        search = CapacitySearch(game, CapacityBounds.trivial(game, slots), lambda known: None)
        solving.solve(search)
        least = search.known.lower
        assert search.settled, dictionary
        assert brute.frontier(dictionary | {slots: least}), dictionary
        if least:
            assert not brute.frontier(dictionary | {slots: least - 1}), dictionary
            assert not proved_bound(trusted(game.resized(slots, least - 1)), proof_json(search.known.refutation))


def free_labels(rules, floor):
    """Every position in reach, with each cost that a walk to it has below the floor. Free cycles all stay in."""
    most = [max((point[k] for point in floor), default=0) for k in (0, 1)]
    labels, pending = set(), [(*rules.end, 0, 0)]
    while pending:
        red, blue, c, t = label = pending.pop()
        cheaper = any(other[:2] == label[:2] and other[2] <= c and other[3] <= t for other in labels)
        if not cheaper and not rules.is_start(red, blue):
            labels.add(label)
            pending += [(r, b, min(c + d, most[0]), min(t + u, most[1])) for _, r, b, d, u in rules.steps(red, blue)]
    return lines(labels)


@SEEDS
def test_no_labels_prove_too_much(seeds):
    for dictionary in games(seeds, (4, 6)):
        rules = WeightedBackwardSteps(game := trusted(dictionary))
        part = {"kind": "weighted-labels", "tolls": highest_tolls(rules, game.order)}
        assert_only_the_truth(
            game,
            brute.frontier(dictionary),
            lambda floor, part=part, rules=rules: part | {"labels": free_labels(rules, floor)},
        )


def test_a_schedule_runs_and_replays_at_its_cost():
    for game in games(range(12), (5, 6)):
        options = {key: game[key] for key in ("context", "memory", "inputs", "recompute", "sliding", "weighted")}
        for point in frontier(game, weighted=True).points:
            values = {game["nodes"][v]: 1 for v in inner(game).given}
            run = verify.run(game, oracle=lambda *arguments: 1, values=values, schedule=point, **options)
            assert (run.meter.model_calls, run.meter.transfers) == (point.calls, point.transfers), game
            scored = verify.replay(game, point, **options)
            assert scored.on_frontier, game
            assert verify.check(json.loads(json.dumps(scored.certificate()))).complete, game


@pytest.mark.parametrize("weight", [0, 2**63])
def test_a_large_dag_is_scheduled_and_drawn(weight, tmp_path):
    game = weighted(of_family("grid:6", 14 * weight), weight, weight)
    result = frontier(game, weighted=True)
    assert result.costs == [(36 * weight, 13 * weight)]
    assert capacity(game, weighted=True).value == 3 * weight
    result.plot(tmp_path / "frontier.svg")
    result.points[0].plot(tmp_path / "timeline.svg")
    assert "total size" in (tmp_path / "frontier.svg").read_text(encoding="utf-8")
    assert "size held" in (tmp_path / "timeline.svg").read_text(encoding="utf-8")
