"""Capacities past the reach of the exact search."""

import json
import random
from copy import deepcopy
from functools import cache
from itertools import chain, islice, pairwise
from pathlib import Path

import jsonschema
import pytest

import verify
from tests.pebbling import games, reversals
from verify.checker.pebbling.lower_bounds import proved_bound
from verify.pebbling.engines.bounds import Bounds
from verify.pebbling.engines.capacity import lower, solving
from verify.pebbling.engines.capacity.bounds import CapacityBounds, CapacitySearch
from verify.pebbling.engines.capacity.upper import Lowering
from verify.pebbling.engines.lower_bounds.flows import Moment
from verify.pebbling.engines.proofs import proof_json
from verify.pebbling.engines.scheduling.heuristics import offer_schedules
from verify.pebbling.engines.scheduling.low_peak import low_peak_sequence
from verify.pebbling.engines.scheduling.orders import Orders
from verify.pebbling.engines.scheduling.rematerialisation import offer_plans
from verify.pebbling.families import build
from verify.pebbling.game import Game, Weights
from verify.pebbling.results.capacity import Capacity
from verify.pebbling.rules import Rules
from verify.runtime.anytime import Ending

SCHEMA = Path(verify.__file__).parent / "schemas" / "certificate.json"


def searched(game, report=lambda news: None):
    return CapacitySearch(game, CapacityBounds.trivial(game, "context"), report)


def transposed_sum(side):
    """The blocks of (x + x.T).sum(), as Dask has them."""
    cells = [(i, j) for i in range(side) for j in range(side)]
    edges = [(f"{a}{i},{j}", f"{b}{i},{j}") for i, j in cells for a, b in ("xa", "ta", "as")]
    edges += [(f"x{i},{j}", f"t{j},{i}") for i, j in cells] + [(f"s{i},{j}", "sum") for i, j in cells]
    nodes = sorted({v for edge in edges for v in edge})
    return {"nodes": nodes, "edges": edges, "sizes": {v: 1 if v[0] == "s" else 1000 for v in nodes}}


def test_the_two_sides_of_a_capacity_run_apart_and_merge():
    dag = transposed_sum(5)
    rules = {"context": 0, "memory": 0, "inputs": "free", "recompute": False, "sliding": False, "weighted": True}
    game = games.inner(dag | rules | {"edges": list(map(list, dag["edges"])), "costs": dag["sizes"]})
    above, below = searched(game), searched(game)
    list(Lowering(above).quickly())
    assert any(below.known.lower >= 4000 for _ in lower.by_subgraphs(below, low_peak_sequence(game)))
    known = above.known.merged(below.known)
    assert known == below.known.merged(known)
    assert 4000 <= known.lower <= known.upper <= 4025
    assert proved_bound(games.trusted(game.resized("context", known.lower - 1)), proof_json(known.refutation)) == []


def test_a_side_job_starts_from_the_best_schedule_and_reports_only_better_ones():
    game, news = Game(build("bitrev:32").parents, Rules(0, 0, "free")), []
    search = searched(game)
    jobs = solving.side_jobs(game, lambda: search.known)
    assert next(jobs) is None
    list(Lowering(search).first())
    task, arguments = next(jobs)
    task(*arguments, news.append)
    assert search.known.upper > news[0].upper >= news[-1].upper == 3


@pytest.mark.parametrize(("family", "least"), [("fft:32", 7), ("matmul:6", 4), ("bitrev:64", 3), ("adjoint:80", 4)])
def test_recomputation_brings_wide_graphs_down_to_their_least_context(family, least):
    search = searched(Game(build(family).parents, Rules(0, 0, "free" if family[0] != "a" else "stream")))
    assert any(search.known.upper == least for _ in islice(Lowering(search).thoroughly(0), 200))


def test_a_flow_finds_values_that_wait_for_a_reader_further_on():
    """As in a tall QR: each block is factored, and its Q is taken out and read only after all the Rs are joined."""
    blocks = range(12)
    parents = [*([] for _ in blocks), *([k] for k in blocks), *([k] for k in blocks), [24 + k for k in blocks]]
    parents += [[12 + k, 36] for k in blocks]
    game = Game(parents, Rules(0, 0, "free", False), Weights([100] * 24 + [1] * 13 + [100] * 12, [1] * 49))
    search = searched(game)
    list(lower.by_flows(search, low_peak_sequence(game), 3))
    assert search.known.lower >= 1200


@pytest.mark.parametrize("seed", range(40))
def test_a_moment_knows_the_range_of_its_flow(seed):
    game = reversals.random_game(seed)
    game = Game(game.parents, Rules(0, 0, game.rules.inputs, False, game.rules.sliding), game.weights)
    for moment in (Moment(game, v) for v, parents in enumerate(game.parents) if parents):
        assert moment.waiting <= moment.least_room()[0] <= moment.at_most


@pytest.mark.parametrize("seeds", [range(12), pytest.param(range(12, 1000), marks=pytest.mark.slow)])
def test_the_methods_for_large_dags_bracket_the_exact_capacity(seeds):
    for seed in seeds:
        game = reversals.random_game(seed)
        exact, search = searched(game), searched(game)
        solving.solve(exact)
        search.is_large, above = True, Lowering(search)
        order = above.plans.sequence
        below = chain(lower.by_flows(search, order, 3), islice(lower.by_subgraphs(search, order), 3))
        list(chain(above.quickly(), below, islice(above.thoroughly(seed), 10)))
        known = search.known
        assert known.lower <= exact.known.lower == exact.known.upper <= known.upper, seed
        if known.refutation:
            assert proved_bound(games.trusted(search.at(known.lower - 1)), proof_json(known.refutation)) == [], seed


@cache
def by_a_subgraph():
    """Of two nodes that each read both of two sources, the first has to wait for the second."""
    nodes = [*"abcd", *map(str, range(40))]
    edges = [*map(list, ["ac", "ad", "bc", "bd", "c0", "d0"]), *map(list, pairwise(nodes[4:]))]
    setting = verify.capacity({"nodes": nodes, "edges": edges}, 0, inputs="free", recompute=False)._setting
    search = searched(setting.game)
    list(Lowering(search).first())
    next(lower.by_subgraphs(search, low_peak_sequence(setting.game)))
    return Capacity._of(setting, search.known, Ending.FINISHED)


def test_a_refuted_subgraph_is_explained_and_fits_the_schema():
    assert by_a_subgraph().value == 4
    assert "8 nodes around" in str(by_a_subgraph())
    certificate = by_a_subgraph().certificate()
    assert verify.check(certificate).complete
    jsonschema.validate(json.loads(json.dumps(certificate)), json.loads(SCHEMA.read_text()))


@pytest.mark.parametrize(
    "change",
    [
        lambda part: {"nodes": list(range(10, 18))},
        lambda part: {"nodes": [*part["nodes"][:-1], part["nodes"][0]]},
        lambda part: {"nodes": [*part["nodes"][:-1], 44]},
        lambda part: {"nodes": []},
        lambda part: {"proof": []},
        lambda part: {"proof": [dict(part)]},
        lambda part: {"remark": 1},
    ],
)
def test_a_forged_subgraph_is_rejected(change):
    certificate = deepcopy(by_a_subgraph().certificate())
    (part,) = certificate["proof"]["lower"]
    part |= change(part)
    assert not verify.check(certificate).accepted


@pytest.mark.slow
def test_a_frontier_finds_no_schedule_below_the_capacity():
    for seed in range(8):
        rng = random.Random(seed)
        parents = [sorted({rng.randrange(max(0, v - 9), v) for _ in range(2)}) if v > 3 else [] for v in range(50)]
        weights = Weights(*(rng.choices(range(1, 9), k=50) for _ in range(2))) if seed % 2 else None
        rules = Rules(0, rng.choice([0, 0, 3, 10]), rng.choice(["free", "stream"]), seed % 4 < 2, rng.random() < 0.3)
        search = searched(Game(parents, rules, weights))
        list(islice(Lowering(search).thoroughly(0), 80))
        for size in range(search.known.lower, search.known.upper)[-2:]:
            bounds = Bounds(search.at(size))
            list(islice(offer_plans(bounds), 12))
            offer_schedules(bounds, Orders(bounds.game))
            assert not bounds.schedules, (seed, size)


def test_a_capacity_with_bounds_says_how_near_it_is_and_why_it_stopped(monkeypatch):
    monkeypatch.setattr("verify.pebbling.questions.default_timeout", lambda game, timeout: 1)
    result = verify.capacity("fft:128", 0, inputs="free", recompute=False)
    assert verify.check(result.certificate()).complete
    assert "so it got 1 s" in " ".join(str(result).split())
    near = CapacityBounds("context", 100, upper=103, solution=result._least.solution)
    assert "within 3% of the best possible" in " ".join(
        str(Capacity._of(result._setting, near, Ending.TIMEOUT)).split()
    )
