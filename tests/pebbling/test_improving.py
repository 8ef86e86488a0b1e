"""Annealing, the programme for evictions, side jobs and the default timeout."""

import random
from dataclasses import replace
from fractions import Fraction
from itertools import islice

import pytest

import verify
from tests.pebbling import reversals
from tests.pebbling.test_recomputation_bounds import exact
from tests.pebbling.test_snapshots import drawn
from verify.exact import within
from verify.pebbling import questions
from verify.pebbling.board import finished
from verify.pebbling.engines import improving, tuned
from verify.pebbling.engines.bounds import Bounds
from verify.pebbling.engines.moves import actions_of, with_drops
from verify.pebbling.engines.scheduling import annealing, annealing_kernel
from verify.pebbling.engines.scheduling.eviction_programme import best_evictions
from verify.pebbling.engines.scheduling.heuristics import scheduled
from verify.pebbling.game import Game, Weights
from verify.pebbling.pareto import all_dominated
from verify.pebbling.results.gaps import gap_sentences
from verify.pebbling.rules import Rules


def in_file_order(game):
    return [v for v in range(len(game.parents)) if v not in game.stored_sources]


def started(game):
    bounds = Bounds(game)
    if board := scheduled(game, in_file_order(game)):
        bounds.offer(actions_of(board.moves))
    return bounds


@pytest.mark.parametrize("seeds", [range(16), pytest.param(range(16, 600), marks=pytest.mark.slow)])
def test_annealing_mostly_reaches_the_exact_optimum_and_never_passes_it(seeds):
    reached = missed = 0
    for seed in seeds:
        bounds = started(game := drawn(seed))
        prices, points = (1, 1 + seed % 3) if game.rules.recompute else None, exact(game)
        call, transfer = prices or (0, 1)
        least = min((call * c + transfer * t for c, t in points), default=None)
        if bounds.points and call * bounds.points[0][0] + transfer * bounds.points[0][1] > least:
            list(islice(annealing.runs(bounds, prices, seed), 3))
            assert all_dominated(bounds.points, points)
            is_best = min(call * c + transfer * t for c, t in bounds.points) == least
            reached, missed = reached + is_best, missed + (not is_best)
    assert reached > 2 * missed


def training(layers, context, scale=1):
    parents, (sizes, costs) = reversals.network(layers)
    return Game(parents, Rules(context * scale, inputs="stream"), Weights([scale * size for size in sizes], costs))


def test_the_compiled_kernel_takes_the_same_steps(monkeypatch):
    game, results = training(3, 26), []
    game = replace(game, rules=replace(game.rules, sliding=True))
    for _ in range(2):
        annealer = annealing._Annealer(game, started(game).schedules.popitem()[1], (1, 1), random.Random(1))
        results.append(([annealer.attempt(0) for _ in range(2)], annealer.actions(), annealer._kernel))
        monkeypatch.setattr(annealing, "_compiled", lambda state: (annealing_kernel, state))
    assert results[0][:2] == results[1][:2]
    assert results[0][2] is not annealing_kernel


@pytest.mark.parametrize("scale", [1, 2**56 + 1])
def test_annealing_gains_at_any_magnitude(scale):
    bounds = started(training(8, 30, scale))
    before = bounds.points[0][1]
    list(islice(annealing.runs(bounds, (1, 1), 0), 3))
    assert bounds.points[-1][1] < 0.8 * before


@pytest.mark.parametrize("seeds", [range(40), pytest.param(range(40, 1000), marks=pytest.mark.slow)])
def test_the_programme_finds_the_evictions_that_replay_proves_best(seeds):
    for seed in seeds:
        game = drawn(seed)
        rules = replace(game.rules, memory=None, sliding=False, context=game.rules.context + 5 * game.rules.sliding)
        game, names = replace(game, rules=rules), list(map(str, range(len(game.parents))))
        if not (sequence := in_file_order(game)):
            continue
        found = finished(game, with_drops(game, best_evictions(game, sequence, 10)))
        nodes = [{"id": name, "size": size} for name, size in zip(names, game.sizes, strict=True)]
        dag = {"nodes": nodes, "edges": [[names[u], names[v]] for v, us in enumerate(game.parents) for u in us]}
        order = [names[v] for v in sequence]
        options = {"inputs": rules.inputs, "weighted": True, "evict": "optimal", "recheck": "never"}
        least = verify.replay(dag, order, rules.context, **options).transfers
        # The programme does not choose when a streamed source arrives.
        assert found.transfers >= least if rules.inputs == "stream" else found.transfers == least, seed


def test_side_jobs_start_from_what_was_reported_and_end_when_nothing_is_open():
    bounds = Bounds(training(8, 30))
    jobs, prices = improving.side_jobs(bounds, (1, 1)), []
    for task, arguments in islice(jobs, 2):
        task(*arguments, bounds.take)
        prices.append(min(map(sum, bounds.points)))
    assert prices[1] < prices[0]
    tuned.solve(small := Bounds(drawn(0)))
    assert list(improving.side_jobs(small, None)) == []


def test_a_large_dag_gets_a_default_timeout_and_is_told_so(monkeypatch):
    games = [Game([[]] * nodes, Rules(1)) for nodes in (80, 81, 200, 201)]
    assert [questions.default_timeout(game, None) for game in games] == [None, 60, 60, 10]
    assert {questions.default_timeout(games[-1], timeout) for timeout in (0, 99, "inf")} == {None}
    monkeypatch.setattr(questions, "default_timeout", lambda game, timeout: 1)
    result = verify.frontier("fft:64", context=5, recompute=False)
    assert (result.status, result.unsettled) == ("bounded", "timeout")
    assert "so it got 1 s. --timeout gives it more" in " ".join(str(result).split())
    assert verify.check(result.certificate()).complete


def test_a_gap_is_never_understated():
    for seed in range(300):
        rng = random.Random(seed)
        lower = rng.randrange(1, 10 ** rng.randint(1, 20))
        upper = lower + rng.randrange(1, 10 ** rng.randint(1, 20))
        words = within(upper, lower)
        stated = Fraction(words.split()[-1].rstrip("%").replace(",", ""))
        ratio = 1 + stated / 100 if words.endswith("%") else stated
        assert upper <= ratio * lower < lower + Fraction(11, 10) * (upper - lower)


def test_gaps_name_the_point_and_its_bound():
    first, cheapest = gap_sentences([(10, 30), (12, 12)], [(10, 24), (11, 9)], (Fraction(1), Fraction(1, 2)))
    assert first.startswith("Point 1's transfers are within 25% ")
    assert cheapest.startswith("Point 2 costs 18, which is within 17% ")
    assert cheapest.endswith("less than 15.5.")
    assert gap_sentences([(30, 0)], [(12, 0)], None) == [
        "Its calls are within a factor of 2.5 of the best possible: every schedule takes at least 12."
    ]
    assert "may be far" in gap_sentences([(3, 5)], [(3, 0)], None)[0]
