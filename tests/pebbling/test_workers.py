"""A search that is split into shards, and the option `workers`."""

import threading

import pytest

import verify
from tests.pebbling import brute
from tests.pebbling.games import inner, of_family, trusted
from tests.pebbling.test_snapshots import drawn
from tests.pebbling.test_subsumption import middling
from verify.checker.pebbling.game import replay
from verify.checker.pebbling.lower_bounds import proved_bound
from verify.pebbling.engines.moves import with_drops
from verify.pebbling.engines.proofs import LowerBound
from verify.pebbling.engines.searching import astar, rounds, search
from verify.pebbling.engines.searching.backward import Backward
from verify.pebbling.pareto import all_dominated, pareto
from verify.runtime import anytime


@pytest.fixture(autouse=True)
def _short_rounds(monkeypatch):
    """Mailboxes then overflow."""
    for module in rounds, search:
        monkeypatch.setattr(module, "ROUND", 8)


def searched(game, workers, max_bytes=1 << 28, slices=10**9, **options):
    """The points that are found, the lower bound, its proof, and why the search has stopped."""
    one, points = search.Search(Backward.of(game), search.Effort(), max_bytes, workers=workers, **options), []
    if not options.get("subsumes"):
        one.compile()
    outcome = one.advance(10, points)
    if workers > 1 and outcome == astar.PAUSED:
        one.split()
        assert len(one._storage.shards) == workers
    while outcome == astar.FOUND or (outcome == astar.PAUSED and (slices := slices - 1)):
        if outcome == astar.FOUND:
            points = pareto([*points, replay(trusted(game), with_drops(game, one.found()))])
        outcome = one.advance(500 * (outcome == astar.PAUSED), points)
    lower = one.lower_bound(points)
    return points, lower, LowerBound("search", lower, one.proof(10**6)).to_json(), outcome


def assert_shards_agree(games, **options):
    for k, game in enumerate(game for game in games if not game.is_trivially_infeasible):
        points, _, proof, outcome = searched(game, 2 + k % 3, **options)
        assert outcome == astar.EXHAUSTED
        assert points == searched(game, 1, **options)[0] == proved_bound(trusted(game), [proof]), game


def test_shards_find_the_frontier_of_one_search():
    assert_shards_agree([inner(of_family("pyramid:3", 3)), inner(of_family("bitrev:4", 3, 1, "stream"))])


@pytest.mark.slow
def test_they_do_under_all_rules():
    assert_shards_agree(inner(brute.random_game(seed, (7, 10))) for seed in range(60))
    assert_shards_agree(map(drawn, range(30)))
    assert_shards_agree(map(middling, range(20)), subsumes=True)


@pytest.mark.slow
def test_shards_always_take_the_same_path():
    game = inner(of_family("pyramid:4", 3))
    assert searched(game, 3) == searched(game, 3)


@pytest.mark.slow
@pytest.mark.parametrize(("limit", "ending"), [({"slices": 9}, astar.PAUSED), ({"max_bytes": 1 << 21}, astar.FULL)])
def test_shards_that_are_stopped_have_proved_their_bound(monkeypatch, limit, ending):
    for module in rounds, search:
        monkeypatch.setattr(module, "ROUND", 256)
    game = inner(of_family("pyramid:7", 4))
    _, lower, proof, outcome = searched(game, 2, **limit)
    assert outcome == ending
    assert proved_bound(trusted(game), [proof]) == lower
    assert not all_dominated([game.compulsory], lower)


@pytest.mark.parametrize(
    ("dag", "workers", "threads", "children"),
    [("grid:3", 1, 1, 1), ("grid:3", 3, 3, 1), ("grid:20", 1, 1, 1), ("grid:20", 3, 2, 2)],
)
def test_threads_and_side_jobs_together_take_as_many_cores_as_there_are_workers(
    monkeypatch, dag, workers, threads, children
):
    calls = []

    def run(task, arguments, *rest, workers, **options):
        calls.append((arguments[-1], workers))
        return anytime.Ending.TIMEOUT

    monkeypatch.setattr(anytime, "run", run)
    verify.frontier(dag, 4, timeout=5, workers=workers, recheck="never")
    assert calls == [(threads, children)]


def test_calls_that_find_no_free_worker_are_made_by_the_caller():
    done = threading.Event()

    def nested():
        threads = rounds.side_by_side([threading.get_ident] * 2)
        done.set()
        return threads

    assert rounds.side_by_side([nested, lambda: done.wait(30)]) == [[threading.get_ident()] * 2, True]


@pytest.mark.parametrize("workers", [0, -1, "many", 1.5])
def test_a_bad_number_of_workers_is_refused(workers):
    with pytest.raises(verify.InputError, match="workers"):
        verify.frontier("grid:3", 4, workers=workers)
