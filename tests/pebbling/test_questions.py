import json
from fractions import Fraction

import networkx as nx
import pytest
from pysat.formula import CNF
from pysat.solvers import Solver

import verify
from tests.pebbling import brute
from tests.pebbling.games import SEEDS, capacity, frontier, of_family, solved


@pytest.mark.parametrize("engine", ["auto", "sat"])
def test_frontiers_agree_with_brute_force(engine):
    for seed in SEEDS[:: 1 if engine == "auto" else 3]:
        game, points = solved(seed)
        result = frontier(game, engine=engine)
        assert (result.costs, result.status) == (points, "exact" if points else "infeasible"), game
        assert verify.check(result.certificate()).complete, game


def is_least(game, slots, size):
    """Whether that size does and one less does not. None stands for no size at all."""
    if size is None:
        return not brute.frontier(game | {slots: len(game["nodes"])})
    return brute.frontier(game | {slots: size}) and not (size and brute.frontier(game | {slots: size - 1}))


def test_infeasible_games_name_the_least_sizes_that_would_do():
    infeasible = [game for game, points in map(solved, SEEDS) if not points and len(game["nodes"]) <= 6]
    assert len(infeasible) > 20
    for game in infeasible:
        result = frontier(game)
        assert result.reason
        for slots, least in (("context", result.least_context), ("memory", result.least_memory)):
            assert is_least(game, slots, least and least.value), game


@pytest.mark.parametrize("engine", ["auto", "sat"])
def test_capacities_agree_with_brute_force(engine):
    for game in (brute.random_game(seed, (1, 6)) for seed in range(120)):
        result = capacity(game, engine=engine)
        assert result.status != "bounded"
        assert is_least(game, "context", result.value), game
        assert verify.check(result.certificate()).complete, game


@pytest.mark.parametrize("family", ["pyramid", "tree"])
@pytest.mark.parametrize("sliding", [False, True])
def test_black_pebbling_numbers(family, sliding):
    table = verify.sweep(verify.capacity, f"{family}:1..5", memory=0, inputs="free", sliding=sliding)
    assert [result.value for _, result in table.rows] == [h + 2 - sliding for h in range(1, 6)]


def test_bit_reversal_is_feasible_exactly_where_the_paper_says():
    table = verify.sweep(verify.frontier, "bitrev:8", context="2..4", memory="0..2", inputs="stream")
    for point, result in table.rows:
        assert bool(result.points) == (point["context"] >= 3 and point["context"] + point["memory"] >= 4)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["pebbling", "pebbling-real", "pebbling-ladder"])
def test_the_reference_cases(shared, name):
    for case in json.loads((shared / "cases" / f"{name}.json").read_text()):
        dag = verify.read_dag(shared / "cases" / case["file"] if "file" in case else case.get("family") or case)
        assert dag == verify.read_dag({"nodes": case["nodes"], "edges": case["edges"]})
        assert frontier(case).costs == list(map(tuple, case["frontier"])), case["name"]


def test_a_networkx_graph_keeps_its_own_nodes():
    graph = nx.DiGraph([((0, 0), 1), (1, "out"), ((0, 0), "out")])
    (point,) = verify.frontier(graph, context=3).points
    assert [move[:2] for move in point.moves if move.op != "evict" and move.op != "delete"] == [
        ("load", (0, 0)),
        ("compute", 1),
        ("compute", "out"),
        ("store", "out"),
    ]
    with pytest.raises(verify.InputError, match="undirected"):
        verify.frontier(graph.to_undirected(), context=3)
    with pytest.raises(verify.InputError, match="'1' is repeated"):
        verify.frontier(nx.DiGraph([(1, "1")]), context=3)


def test_prices_pick_the_cheapest_point_exactly():
    def pick(**prices):
        point = verify.frontier("report", 3, **prices).cheapest
        return point.calls, point.transfers

    assert pick() == pick(call_price=1) == pick(call_price=2) == (12, 17)
    assert pick(transfer_price=1 + Fraction(1, 10**30)) == pick(call_price=0) == (13, 16)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "rules"),
    [("fft:32", {"context": 6}), ("bitrev:256", {"context": 3, "memory": 9, "inputs": "stream"})],
)
def test_a_timeout_gives_schedules_and_a_lower_bound(name, rules):
    result = verify.frontier(name, **rules, timeout=2)
    assert (result.status, bool(result.points)) == ("bounded", True)
    assert verify.check(result.certificate()).accepted
    assert "time ran out" in " ".join(str(result).split())


def test_a_large_dag_is_exact_where_a_schedule_meets_the_floor():
    result = verify.frontier("tree:11", context=13)
    assert (result.status, result.costs) == ("exact", [(2047, 2049)])
    assert verify.check(result.certificate()).complete


@pytest.mark.slow
def test_a_node_with_too_many_ways_to_make_room_ends_in_bounds():
    edges = [edge for i in range(600) for edge in ([f"a{i}", "x"], [f"b{i}", "y"], [f"a{i}", "z"])]
    result = verify.frontier({"edges": [*edges, ["x", "y"], ["y", "z"]]}, context=900)
    assert (result.status, len(result.points)) == ("bounded", 1)


@pytest.mark.slow
def test_a_wavefront_shows_a_large_game_infeasible():
    def stop_when_near(lower, upper):
        if lower > 30 and upper <= 42:
            raise KeyboardInterrupt

    with pytest.raises(verify.Interrupted) as stop:
        verify.capacity("grid:40", memory=0, inputs="free", recompute=False, timeout=30, progress=stop_when_near)
    result = stop.value.result
    assert 30 < result.lower <= result.upper <= 42
    assert verify.check(result.certificate()).complete


@pytest.mark.parametrize(
    ("budget", "satisfiable"), [((), False), ((8, 14), True), ((9, 13), False), ((7, 99), False), ((8, 0), False)]
)
def test_the_exported_formula_asks_the_same_question(tmp_path, budget, satisfiable):
    frontier(of_family("fft:4", 3)).export(tmp_path / "q.cnf", *budget)
    with Solver(bootstrap_with=CNF(from_file=str(tmp_path / "q.cnf")).clauses) as solver:
        assert solver.solve() == satisfiable


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"context": -1}, "context: must be at least 0"),
        ({"context": "2.5"}, "not a whole number"),
        ({"context": 3, "memory": "x"}, "memory: 'x' is not a whole number"),
        ({"context": 3, "inputs": "disk"}, "inputs: 'disk' is none of"),
        ({"context": 3, "call_price": -1}, "call price: -1 is negative"),
        ({"context": 3, "engine": "sat"}, "too many for sat"),
    ],
)
def test_bad_rules_are_refused(options, message):
    with pytest.raises(verify.InputError, match=message):
        verify.frontier("grid:40", **options)
