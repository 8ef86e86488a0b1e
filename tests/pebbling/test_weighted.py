"""Weighted games: the search, each of its lemmas, the heuristics and the floors, against single moves."""

import json
from dataclasses import replace
from functools import cache

import pytest

import verify
from tests.pebbling import weighted_brute as brute
from tests.pebbling.games import capacity, frontier, inner, of_family, regress
from verify.checker.pebbling.floors import implies, proved_floor
from verify.checker.pebbling.game import replay
from verify.checker.pebbling.regression import bits, check_labels
from verify.checker.pebbling.weighted import WeightedRegression
from verify.pebbling.engines import tuned
from verify.pebbling.engines.floors import wavefronts
from verify.pebbling.engines.floors.tolls import levy
from verify.pebbling.engines.ledger import Ledger, proof_json
from verify.pebbling.engines.scheduling.heuristics import offer_schedules
from verify.pebbling.engines.scheduling.moves import with_drops
from verify.pebbling.engines.scheduling.orders import Orders
from verify.pebbling.engines.searching import astar
from verify.pebbling.engines.searching.search import Effort
from verify.pebbling.engines.searching.weighted_search import WeightedSearch


@cache
def solved():
    games = [brute.random_game(seed, (4, 6)) for seed in range(720)]
    return [(game, brute.frontier(game)) for game in games]


def roomy_games():
    return [(game, points) for dictionary, points in solved() if not (game := inner(dictionary)).cramped]


def weighted(game, size=1, cost=1):
    names = game["nodes"]
    return game | {"weighted": True, "sizes": dict.fromkeys(names, size), "costs": dict.fromkeys(names, cost)}


def search_alone(game, compiled=False):
    """The frontier with no heuristic's help and no tolls, and the closed labels. Each game found is replayed."""
    search, points = WeightedSearch(WeightedRegression(game), Effort(), 1 << 28), []
    if compiled:
        search.compile()
    while (outcome := search.advance(400, points)) != astar.EXHAUSTED:
        if outcome == astar.FOUND:
            points.append(replay(game, with_drops(game, search.found())))
    return points, search.closed_labels(10**6).lines()


@pytest.fixture
def plain_kernel(monkeypatch):
    monkeypatch.setattr("verify.pebbling.engines.searching.search.MAX_COMPILED_NODES", 0)


def test_the_seeded_games_have_all_rules_and_all_outcomes():
    assert len({(g.inputs, g.sliding, g.memory is None, g.recompute) for g, points in roomy_games() if points}) == 24
    assert sum(len(points) > 1 for _, points in roomy_games()) >= 4
    assert sum(not points for _, points in roomy_games()) >= 2
    assert not any(points for game, points in solved() if inner(game).cramped)


@pytest.mark.usefixtures("plain_kernel")
def test_the_search_finds_the_frontier_and_closes_its_labels():
    for game, points in roomy_games():
        found, labels = search_alone(game)
        assert found == points, game
        check_labels(game, labels, points, WeightedRegression(game))


@pytest.mark.usefixtures("plain_kernel")
def test_the_compiled_kernel_takes_the_same_steps():
    for game, _ in roomy_games():
        assert search_alone(game, compiled=True) == search_alone(game), game


def single_steps(rules, red, blue):
    """Trim alone: each load, store and compute is a step."""
    game, counted = rules.game, ~rules.emitted
    unfinished = rules.above(red | blue) | red | blue
    for v in bits(red & counted):
        if rules.size((blue | v) & counted) <= rules.memory:
            yield 0, red ^ v, blue | v, 0, rules.size(v)
    for v in bits(blue):
        if rules.fits(red | v):
            yield 0, red | v, blue ^ v, 0, rules.size(v & counted)
    for v in bits(red & ~rules.stored):
        parents, again = rules.parents[v.bit_length() - 1], v & rules.above(red | blue) or v & blue
        if rules._in_turn(v, unfinished) and (not again or (game.recompute and not v & rules.streamed)):
            overs = [0, *(bits(parents & ~red) if game.sliding else ())]
            if rules.fits((red | parents) ^ v) and any(rules.fits((red | parents) ^ over) for over in overs):
                yield v, (red | parents) ^ v, blue, rules.cost(v), 0


@pytest.mark.parametrize(("fusing", "forcing"), [(False, False), (True, False), (False, True), (True, True)])
def test_each_lemma_keeps_the_frontier(fusing, forcing):
    for game, points in roomy_games():
        assert regress(WeightedRegression(game), forcing, None if fusing else single_steps) == points, game


def by_trim(dictionary):
    return regress(WeightedRegression(inner(dictionary)), False, single_steps)


@cache
def larger_games():
    """Past brute force, trim alone is the reference. These have trades, slides and tolls far more often."""
    games = (brute.random_game(seed, (7, 8)) for seed in range(240))
    return [(game, by_trim(game)) for game in games if not inner(game).cramped]


@pytest.mark.usefixtures("plain_kernel")
def test_all_lemmas_together_keep_the_frontier_of_larger_games():
    for dictionary, points in larger_games():
        ledger = Ledger(game := inner(dictionary))
        for _ in tuned.searching(ledger):
            pass
        assert ledger.points == points == proved_floor(game, proof_json(ledger.sources())), game
    assert sum(len(points) > 1 for _, points in larger_games()) >= 20


@pytest.mark.usefixtures("plain_kernel")
def test_a_toll_is_the_least_that_computing_its_node_takes():
    tolls = 0
    for game, _ in larger_games():
        rules = WeightedRegression(inner(game))
        for toll in levy(rules, Effort()) if game["inputs"] != "memory" else ():
            cone = [v for k, v in enumerate(game["nodes"]) if k == toll.node or rules.ancestors[toll.node] >> k & 1]
            part = {key: {v: game[key][v] for v in cone} for key in ("sizes", "costs")}
            points = by_trim(game | part | {"nodes": cone, "edges": [e for e in game["edges"] if e[1] in cone]})
            assert toll.transfers == (points[-1][1] if points else None), game
            tolls += 1
    assert tolls >= 20


def test_heuristics_are_legal_and_wavefronts_are_true():
    raised = 0
    for dictionary, points in larger_games():
        game = inner(dictionary)
        ledger, orders = Ledger(game), Orders(game)
        offer_schedules(ledger, orders)
        assert implies(ledger.points, points), game
        assert ledger.points or game.memory is not None, game
        floor = proved_floor(game, [{"kind": "wavefronts", "wavefronts": [wavefronts.widest(game, orders.children)]}])
        assert implies(points, floor), game
        assert implies(points, wavefronts.packed_floor(game, orders.children).points), game
        raised += floor != [game.compulsory]
    assert raised >= 10


def test_frontiers_and_capacities_are_right_and_certified():
    for game, points in solved()[:72]:
        result = frontier(game, weighted=True)
        assert (result.costs, result.status) == (points, "exact" if points else "infeasible"), game
        assert verify.check(json.loads(json.dumps(result.certificate()))).complete, game
        leasts = [("context", capacity(game, weighted=True))]
        assert verify.check(leasts[0][1].certificate()).complete, game
        leasts += [("context", result.least_context), ("memory", result.least_memory)]
        for slots, least in leasts:
            if least and least.status != "infeasible" and len(game["nodes"]) < 6:
                assert brute.frontier(game | {slots: least.value}), game
                assert least.value == 0 or not brute.frontier(game | {slots: least.value - 1}), game


def test_weights_of_one_reproduce_the_reference_answers(shared):
    for case in json.loads((shared / "cases" / "pebbling.json").read_text()):
        result = frontier(weighted(case), weighted=True)
        assert list(map(list, result.costs)) == case["frontier"], case["name"]
        assert result.status != "bounded"


def test_equal_weights_scale_the_frontier_up_to_the_largest():
    game, big = of_family("bitrev:8", 3, 1, "stream"), 10**12
    result = frontier(weighted(game, big, big) | {"context": 4 * big - 1, "memory": big}, weighted=True)
    assert result.costs == [(c * big, t * big) for c, t in frontier(game).costs]
    assert verify.check(result.certificate()).complete


def test_a_slide_may_take_a_large_value_that_is_needed_again():
    edges = [["big", "v"], ["small", "v"], ["other", "v"], ["big", "end"], ["v", "end"]]
    game = weighted(of_family({"edges": edges}, 9, sliding=True))
    game["sizes"] = {"big": 5, "small": 1, "other": 2, "v": 4, "end": 1}
    (point,) = frontier(game, weighted=True).points
    assert [(point.calls, point.transfers)] == brute.frontier(game) == [(2, 14)]
    assert ("compute", "v", "big") in point.moves


def test_no_unit_floor_reaches_a_weighted_game():
    sizes = {name: {"size": 1 if name != "g30_30" else 1000} for name in verify.read_dag("grid:30").names}
    result = verify.frontier("grid:30", 1002, weights=sizes, timeout=5)
    assert result.costs == [(900, 1060)]
    assert tuned.span_floor(replace(result._setting.game, context=3), "grid") is None


def test_what_counts_slots_is_refused(tmp_path):
    with pytest.raises(verify.InputError, match="sat counts slots"):
        verify.frontier("incident", 10_000, weighted=True, engine="sat")
    with pytest.raises(verify.InputError, match="cannot be exported"):
        verify.frontier("incident", 20_000, weighted=True).export(tmp_path / "q.cnf")


def test_reasons_speak_of_sizes():
    result = verify.frontier("incident", 9000, 15_000, weighted=True)
    assert "'api_cause' has size 700 and reads values of size 9,000, so it needs a context of 9,700" in result.reason
    assert "memory must hold sources of size 15,300 at the start" in result.reason
    assert verify.frontier("incident", 9000, weighted=True).least_context.value == 9700
