"""Weighted games: the search, each of its lemmas, the heuristics and the floors, against single moves."""

import json
from functools import cache

import pytest

import verify
from tests.pebbling import weighted_brute as brute
from tests.pebbling.games import capacity, frontier, inner, of_family, regress, trusted
from verify.checker.pebbling.backward import bits
from verify.checker.pebbling.game import replay
from verify.checker.pebbling.lower_bounds import implies, proved_bound
from verify.checker.pebbling.weighted import WeightedBackwardSteps
from verify.checker.pebbling.weighted_labels import check_closed
from verify.pebbling.engines import tuned
from verify.pebbling.engines.bounds import Bounds
from verify.pebbling.engines.lower_bounds import wavefronts
from verify.pebbling.engines.lower_bounds.node_io import node_bounds
from verify.pebbling.engines.moves import with_drops
from verify.pebbling.engines.proofs import proof_json
from verify.pebbling.engines.scheduling.heuristics import offer_schedules
from verify.pebbling.engines.scheduling.orders import Orders
from verify.pebbling.engines.searching import astar
from verify.pebbling.engines.searching.backward import Backward
from verify.pebbling.engines.searching.search import Effort, Search


@cache
def solved():
    games = [brute.random_game(seed, (4, 6)) for seed in range(720)]
    games += [brute.random_game(seed, (4, 5), extreme=True) for seed in range(240)]
    return [(game, brute.frontier(game)) for game in games]


def roomy_games():
    return [
        (game, points) for dictionary, points in solved() if not (game := inner(dictionary)).is_trivially_infeasible
    ]


def weighted(game, size=1, cost=1):
    names = game["nodes"]
    return game | {"weighted": True, "sizes": dict.fromkeys(names, size), "costs": dict.fromkeys(names, cost)}


def search_alone(game, compiled=False):
    """The frontier by the search alone, and the closed labels. Each game found is replayed."""
    search, points = Search(Backward.of(game), Effort(), 1 << 28), []
    if compiled:
        search.compile()
    while (outcome := search.advance(400, points)) != astar.EXHAUSTED:
        if outcome == astar.FOUND:
            points.append(replay(trusted(game), with_drops(game, search.found())))
    return points, search.proof(10**6).lines()


@pytest.fixture
def plain_kernel(monkeypatch):
    monkeypatch.setattr("verify.pebbling.engines.searching.search.MAX_COMPILED_NODES", 0)


@pytest.mark.slow
def test_the_seeded_games_have_all_rules_and_all_outcomes():
    assert (
        len(
            {
                (g.rules.inputs, g.rules.sliding, g.rules.memory is None, g.rules.recompute)
                for g, points in roomy_games()
                if points
            }
        )
        == 24
    )
    assert sum(len(points) > 1 for _, points in roomy_games()) >= 4
    assert sum(not points for _, points in roomy_games()) >= 2
    assert not any(points for game, points in solved() if inner(game).is_trivially_infeasible)


@pytest.mark.slow
@pytest.mark.usefixtures("plain_kernel")
def test_the_search_finds_the_frontier_and_closes_its_labels():
    for game, points in roomy_games():
        found, labels = search_alone(game)
        assert found == points, game
        check_closed(WeightedBackwardSteps(trusted(game)), labels, points)


@pytest.mark.slow
@pytest.mark.usefixtures("plain_kernel")
def test_the_compiled_kernel_takes_the_same_steps():
    for game, _ in roomy_games():
        assert search_alone(game, compiled=True) == search_alone(game), game


def single_steps(rules, red, blue):
    """With no lemma but that on dead pebbles: each load, store and compute is a step."""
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


@pytest.mark.parametrize(("lazy", "forcing"), [(False, False), (True, False), (False, True), (True, True)])
def test_each_lemma_keeps_the_frontier(lazy, forcing):
    for game, points in roomy_games():
        assert regress(WeightedBackwardSteps(trusted(game)), forcing, None if lazy else single_steps) == points, game


def by_single_steps(dictionary):
    return regress(WeightedBackwardSteps(trusted(dictionary)), False, single_steps)


@cache
def larger_games():
    """Past brute force, single steps back are the reference. These use the rarer lemmas far more often."""
    games = (brute.random_game(seed, (7, 8), extreme=seed >= 240) for seed in range(360))
    return [(game, by_single_steps(game)) for game in games if not inner(game).is_trivially_infeasible]


@pytest.mark.slow
@pytest.mark.usefixtures("plain_kernel")
def test_all_lemmas_together_keep_the_frontier_of_larger_games():
    for dictionary, points in larger_games():
        bounds = Bounds(game := inner(dictionary))
        for _ in tuned.searching(bounds):
            pass
        assert bounds.points == points == proved_bound(trusted(game), proof_json(bounds.parts())), game
    assert sum(len(points) > 1 for _, points in larger_games()) >= 20


@pytest.mark.usefixtures("plain_kernel")
def test_a_node_bound_is_the_least_that_computing_its_node_takes():
    found = 0
    for game, _ in larger_games():
        rules = WeightedBackwardSteps(trusted(game))
        for bound in node_bounds(Backward.of(inner(game)), Effort())[1] if game["inputs"] != "memory" else ():
            cone = [v for k, v in enumerate(game["nodes"]) if k == bound.node or rules.ancestors[bound.node] >> k & 1]
            part = {key: {v: game[key][v] for v in cone} for key in ("sizes", "costs")}
            points = by_single_steps(game | part | {"nodes": cone, "edges": [e for e in game["edges"] if e[1] in cone]})
            assert bound.transfers == (points[-1][1] if points else None), game
            found += 1
    assert found >= 20


def test_heuristics_are_legal_and_wavefronts_are_true():
    raised = 0
    for dictionary, points in larger_games():
        game = inner(dictionary)
        bounds, orders = Bounds(game), Orders(game)
        offer_schedules(bounds, orders)
        assert implies(bounds.points, points), game
        assert bounds.points or game.rules.memory is not None, game
        floor = proved_bound(trusted(game), [{"kind": "wavefronts", "wavefronts": [wavefronts.widest(game)]}])
        assert implies(points, floor), game
        assert implies(points, wavefronts.packed(game).points), game
        raised += floor != [game.compulsory]
    assert raised >= 10


def test_frontiers_and_capacities_are_right_and_certified():
    for game, points in solved()[:72] + solved()[-24:]:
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


@pytest.mark.slow
def test_weights_of_one_reproduce_the_reference_answers(shared):
    for case in json.loads((shared / "cases" / "pebbling.json").read_text()):
        result = frontier(weighted(case), weighted=True)
        assert list(map(list, result.costs)) == case["frontier"], case["name"]
        assert result.status != "bounded"


def test_equal_weights_scale_the_frontier_up_to_the_largest():
    game, big = of_family("bitrev:8", 3, 1, "stream"), 2**63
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
