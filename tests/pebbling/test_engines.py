"""Each engine alone, and each pruning rule, against the search over single moves."""

from unittest import mock

import pytest

from tests.pebbling import brute
from tests.pebbling.games import SEEDS, inner, of_family, regress, solved, trusted
from verify.checker.pebbling.backward import BackwardSteps
from verify.checker.pebbling.game import replay
from verify.checker.pebbling.lower_bounds import implies, proved_bound
from verify.pebbling.engines import sat, tuned
from verify.pebbling.engines.bounds import Bounds
from verify.pebbling.engines.lower_bounds import wavefronts
from verify.pebbling.engines.lower_bounds.regular import regular_bound
from verify.pebbling.engines.moves import actions_of, with_drops
from verify.pebbling.engines.proofs import LowerBound, proof_json
from verify.pebbling.engines.scheduling.heuristics import offer_schedules, scheduled
from verify.pebbling.engines.scheduling.orders import Orders
from verify.pebbling.engines.scheduling.recomputing import with_recomputation
from verify.pebbling.engines.searching import astar
from verify.pebbling.engines.searching.backward import Backward
from verify.pebbling.engines.searching.search import Effort, Search


def roomy_games():
    return [
        (game, points)
        for seed in SEEDS
        for dictionary, points in [solved(seed)]
        if not (game := inner(dictionary)).is_trivially_infeasible
    ]


def search_alone(game, compile_after=None, symmetric=False, **options):
    """The frontier with no heuristic's help, and its proof. Each game found is replayed."""
    search, points = Search(Backward.of(game), Effort(), 1 << 28, **options), []
    if symmetric:
        search.use_symmetry()
    while (outcome := search.advance(40, points)) != astar.EXHAUSTED:
        if outcome == astar.FOUND:
            points.append(replay(trusted(game), with_drops(game, search.found())))
            if not options.get("priced", True):
                break
        if compile_after is not None and search.spent >= compile_after:
            compile_after = search.compile()
    return points, LowerBound("search", points, search.proof(10**6)).to_json()


@pytest.fixture
def plain_kernel(monkeypatch):
    """Keep searches from turning to the compiled kernel by themselves."""
    monkeypatch.setattr("verify.pebbling.engines.searching.search.MAX_COMPILED_NODES", 0)


@pytest.mark.slow
def test_the_seeded_games_are_of_every_kind():
    kinds = {
        (g.rules.inputs, g.rules.sliding, g.rules.memory is None, g.rules.recompute, bool(points))
        for g, points in roomy_games()
    }
    assert len(kinds) >= 30
    assert sum(len(points) > 1 for _, points in roomy_games()) >= 10


@pytest.mark.usefixtures("plain_kernel")
def test_the_search_finds_the_frontier_and_closes_its_labels():
    for game, points in roomy_games():
        found, proof = search_alone(game)
        assert found == points, game
        assert proved_bound(trusted(game), [proof]) == points
        assert bool(search_alone(game, priced=False)[0]) == bool(points), game


@pytest.mark.parametrize(("lazy", "forcing"), [(False, False), (True, False), (False, True), (True, True)])
def test_each_lemma_keeps_the_frontier(lazy, forcing):
    for game, points in roomy_games():
        if len(game.parents) <= 7:
            rules = BackwardSteps(trusted(game))
            rules.lazy &= lazy
            assert regress(rules, forcing) == points, game


def test_lazy_transfers_are_wrong_where_a_slide_fills_the_board():
    edges = [["a", "c"], ["b", "c"], ["a", "d"], ["b", "d"], ["c", "e"], ["d", "e"]]
    game = of_family({"edges": edges}, 2, 1, "free", sliding=True)
    rules = BackwardSteps(trusted(game))
    assert regress(rules, True) == brute.frontier(game)
    rules.lazy = True
    assert regress(rules, True) != brute.frontier(game)


@pytest.mark.slow
@pytest.mark.usefixtures("plain_kernel")
def test_the_compiled_kernel_takes_the_same_steps():
    wide = inner(of_family("bitrev:32", 3, 1, "stream")), inner(of_family("pyramid:11", 12, recompute=False))
    for game in [game for game, _ in roomy_games()] + list(wide[:1]):
        assert search_alone(game, compile_after=40) == search_alone(game), game
    assert search_alone(wide[1], compile_after=0, beam=3) == search_alone(wide[1], beam=3)


@pytest.mark.parametrize("failure", [OSError, RuntimeError, ImportError])
def test_a_search_stays_plain_where_nothing_can_be_compiled(monkeypatch, failure):
    game = inner(of_family("bitrev:8", 3, 1, "stream"))
    expected, compiled = search_alone(game), mock.Mock(side_effect=failure)
    monkeypatch.setattr("verify.runtime.compiler.native.compiled", compiled)
    monkeypatch.setattr("verify.pebbling.engines.searching.search._loaded", {})
    monkeypatch.setattr("verify.pebbling.engines.searching.search._PLAIN_EFFORT", 100)
    assert search_alone(game) == expected
    assert compiled.call_count == 1


@pytest.mark.slow
def test_sat_finds_the_same_frontier_by_itself():
    for game, points in roomy_games():
        bounds = Bounds(game)
        for calls in range(game.compulsory[0], max([game.compulsory, *points])[0] + 2):
            sat.improve(bounds, calls, any_game=False)
        assert bounds.points == points, game


@pytest.mark.slow
@pytest.mark.parametrize(
    "game",
    [of_family("bitrev:8", 3, 2, "stream"), of_family("pyramid:4", 3), of_family("fft:4", 2, 5, "free", sliding=True)],
)
def test_sat_and_the_search_agree_past_brute_force(game):
    by_sat, by_search = Bounds(inner(game)), Bounds(inner(game))
    sat.solve(by_sat)
    tuned.solve(by_search)
    assert by_sat.settled
    assert by_sat.points == by_search.points
    assert proved_bound(trusted(by_sat.game), proof_json(by_sat.parts())) == by_sat.points


def test_every_floor_on_the_way_is_true_and_proved():
    game, events = inner(of_family("bitrev:16", 3, 1, "stream")), []
    bounds = Bounds(game, events.append)
    tuned.solve(bounds)
    floors = [event for event in events if hasattr(event, "method")]
    assert len(floors) > 2
    for floor in floors:
        assert implies(bounds.points, proved_bound(trusted(game), [floor.to_json()]))


def test_a_search_that_runs_out_of_memory_gives_bounds(monkeypatch):
    monkeypatch.setattr(tuned.ram, "share", lambda percent: 20_000)
    bounds = Bounds(inner(of_family("fft:8", 4, recompute=False)))
    with pytest.raises(MemoryError):
        tuned.solve(bounds)
    assert bounds.lower[0] < (24, 31) <= bounds.points[0]
    assert proved_bound(trusted(bounds.game), proof_json(bounds.parts())) == bounds.lower


def test_heuristic_schedules_are_legal_and_wavefronts_are_true():
    raised = 0
    for game, points in roomy_games():
        orders = Orders(game)
        for order in [*orders.plain(), *orders.tiled(game.rules.context + 3)]:
            sequence = orders.sequence(order)
            slots = game.rules.context + (game.rules.memory or 0)
            for made in [
                sequence,
                game.rules.recompute and with_recomputation(game, sequence, slots, orders.neediest_first, 99),
            ]:
                if made and (board := scheduled(game, made)):
                    assert replay(trusted(game), board.moves) == board.cost
                    assert implies([replay(trusted(game), with_drops(game, actions_of(board.moves)))], points), game
            assert game.rules.memory is not None or scheduled(game, sequence) is not None
        floor = wavefronts.packed(game).points
        assert implies(points, floor), game
        raised += floor != [game.compulsory]
    assert raised


@pytest.mark.slow
@pytest.mark.parametrize(("inputs", "sliding"), [("memory", False), ("stream", False), ("memory", True)])
@pytest.mark.parametrize(("name", "context"), [("grid:30", 3), ("pyramid:40", 4), ("fft:256", 3), ("matmul:9", 4)])
def test_tiling_comes_within_a_constant_of_the_proved_bound(name, context, inputs, sliding):
    game = inner(of_family(name, context - sliding, None, inputs, recompute=False, sliding=sliding))
    bounds, orders = Bounds(game), Orders(game)
    bounds.take(regular_bound(game))
    bounds.take(wavefronts.packed(game))
    offer_schedules(bounds, orders)
    assert game.compulsory[1] < bounds.lower[0][1] <= bounds.points[0][1] <= 16 * bounds.lower[0][1]


def test_brute_force_knows_a_frontier_that_can_be_worked_by_hand():
    assert brute.frontier(of_family("tree:2", 3)) == [(3, 7)]
    assert brute.frontier(of_family("tree:2", 4, 0, "free")) == [(7, 0)]
    assert brute.frontier(of_family("tree:2", 3, 0, "free")) == []
