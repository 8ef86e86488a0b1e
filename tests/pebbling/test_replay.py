"""Replaying moves, and completing orders, against the checker and the search over single moves."""

import json
import random
from functools import cache

import networkx
import pytest

import verify
from tests.pebbling import weighted_brute as brute
from tests.pebbling.brute import RULES
from tests.pebbling.games import inner, trusted
from verify.checker.pebbling.game import replay
from verify.checker.reading import Rejected
from verify.pebbling.engines.scheduling import optimal_eviction
from verify.pebbling.engines.scheduling.greedy_eviction import GaveUp, evicted
from verify.pebbling.engines.scheduling.liveness import Liveness
from verify.pebbling.formats.schedule import OPS, Written
from verify.pebbling.setting import Setting
from verify.pebbling.validator import first_fault
from verify.reading.specs import gallery_folder

OWNER = gallery_folder() / "runs" / "incident.txt"
TREE = ["load t0_0", "load t0_1", "compute t1_0", "store t1_0"]


@cache
def orders():
    """Seeded games, each with an order that may repeat nodes, and the fewest transfers that it allows."""
    found = []
    for seed in range(300):
        game, rng = inner(dictionary := brute.random_game(seed, (5, 6), extreme=seed >= 240)), random.Random(seed)
        done, order = set(game.given), []
        while len(done) < len(game.parents):
            again = game.rules.recompute and rng.random() < 0.25
            ready = [v for v, parents in enumerate(game.parents) if done.issuperset(parents) and v not in game.given]
            order.append(rng.choice([v for v in ready if again or v not in done]))
            done.add(order[-1])
        if not game.is_trivially_infeasible:
            points = brute.frontier(dictionary, [dictionary["nodes"][v] for v in order])
            found.append((dictionary, Liveness(game, order), points[0][1] if points else None))
    return found


def computes(moves):
    return [v for op, v, _ in moves if op == "compute"]


def test_the_search_finds_the_fewest_transfers_of_an_order_and_no_bound_passes_them():
    for dictionary, table, least in orders():
        reports = [optimal_eviction.OrderBounds(0, None)]
        optimal_eviction.eviction_task(table, reports[0], reports.append)
        assert (reports[-1].settled, reports[-1].lower) == (True, least), dictionary
        if least is not None:
            assert computes(reports[-1].best.moves) == table.order
            assert max(table.least_transfers, *(report.lower for report in reports)) <= least, dictionary
    assert sum(least is None for _, _, least in orders()) >= 3


@pytest.mark.parametrize("rule", ["belady", "lru", "write-aware"])
def test_each_rule_keeps_the_order_and_none_is_optimal(rule):
    worse = 0
    for dictionary, table, least in orders():
        if isinstance(board := evicted(table.game, table.sequence(), rule), GaveUp):
            assert table.game.rules.memory is not None, dictionary
        else:
            assert computes(board.moves) == table.order
            transfers = replay(trusted(table.game), board.moves)[1]
            assert transfers >= least, dictionary
            worse += transfers > least
    assert worse


def test_the_rules_evict_what_their_names_say():
    dag = {"edges": [["a", "p"], ["b", "q"], ["c", "r"], ["a", "s"], ["b", "t"], ["c", "u"]]}
    for rule, victim in (("belady", "b"), ("lru", "a")):
        moves = verify.replay(dag, list("pqrstu"), 3, inputs="stream", evict=rule).schedule.moves
        assert next(move.node for move in moves if move.op == "store") == victim


def test_the_validator_stops_where_the_checker_does():
    rng, causes = random.Random(0), set()
    for dictionary, table, _ in orders():
        game, n = table.game, len(dictionary["nodes"])
        setting, good = Setting(verify.read_dag(dictionary), game), evicted(game, table.sequence(), "belady")
        for _ in range(0 if isinstance(good, GaveUp) else 12):
            moves, place = list(good.moves), rng.randint(0, len(good.moves))
            stray = rng.choice(OPS), rng.randrange(n), rng.choice([None] * 5 + [rng.randrange(n)])
            moves[place : place + rng.randint(0, 1)] = [stray] * rng.randint(0, 1)
            fault = first_fault(setting, Written(moves, False))
            try:
                replay(trusted(game), moves)
                verdict = None
            except Rejected as rejection:
                verdict = str(rejection).split()[1] if str(rejection).startswith("move") else "None"
            assert verdict == (fault and str(fault.move)), (dictionary, moves)
            causes.add(fault and "".join(filter(str.isalpha, fault.reason.rpartition("'")[2])))
    assert len(causes) >= 16


def test_an_order_is_scored_against_the_true_frontier():
    for game, table, least in orders()[:24]:
        order = [game["nodes"][v] for v in table.order]
        result = verify.replay(game, order or game["nodes"], **{rule: game[rule] for rule in RULES}, weighted=True)
        assert result.legal == (least is not None), game
        if result.legal:
            fewest = min(t for c, t in brute.frontier(game) if c <= result.calls)
            assert (result.transfers, result.gap.transfers) == (least, (least - fewest,) * 2), game
            assert verify.check(json.loads(json.dumps(result.certificate()))).complete, game


def test_the_gallery_goes_from_its_owners_order_to_a_better_one(tmp_path):
    results = [verify.replay("incident", OWNER, 10_000, weighted=True, evict=rule) for rule in ("lru", None)]
    assert [result.transfers for result in results] == [42_900, 39_300]
    results[1].write_order(tmp_path / "better.txt")
    better = verify.replay("incident", tmp_path / "better.txt", 10_000, weighted=True)
    assert (better.transfers, better.on_frontier, better.better) == (26_600, True, None)
    assert verify.replay("incident", better, 10_000, weighted=True, transfer_price=1).better.transfers == 24_500


def test_evictions_that_are_not_settled_are_called_a_bound():
    dag = verify.read_dag("fft:64")
    result = verify.replay(dag, dag.nodes, 7, timeout=0)
    assert (result.eviction.status, result._exit_code) == ("bounded", 3)
    assert result.eviction.lower < result.transfers
    assert "an upper bound for this order" in str(result)
    assert result.gap.transfers.lower < result.gap.transfers.upper


def test_every_form_of_a_schedule(tmp_path):
    frontier = verify.frontier("report", 3, transfer_price=3)
    first, second = frontier.points
    (saved := tmp_path / "f.json").write_text(json.dumps(frontier.certificate()))
    (text := tmp_path / "m.txt").write_text("# mine\n\n" + "".join(f" {op}  {v} # why\n" for op, v, _ in second.moves))
    for form in (frontier, saved, text, second, second.moves, second.to_json()["moves"], iter(second.order)):
        assert verify.replay("report", form, 3).to_json()["transfers"] == 16
    assert verify.replay("report", saved, 3, point=1).schedule == first


def test_names_may_be_any_nodes_and_may_look_like_moves(tmp_path):
    grid = networkx.DiGraph([((0, 0), (0, 1)), ((0, 1), 2)])
    assert verify.replay(grid, networkx.topological_sort(grid), 2).schedule.order == ((0, 1), 2)
    dag = {"edges": [["[in]", "load x"], ["load x", "# a over b"]]}
    (path := tmp_path / "s.txt").write_text("[in]\nload x\n# a over b\n")
    assert verify.replay(dag, path, 2).legal
    path.write_text("load [in]\ncompute load x over [in]\ncompute # a over b over load x\nstore # a over b\n")
    assert verify.replay(dag, path, 1, sliding=True).legal


@pytest.mark.parametrize(
    ("schedule", "rules", "move", "reason"),
    [
        (TREE, {"context": 2}, 3, "the context would hold 3, and C is 2; 't0_0' and 't0_1' are there"),
        (TREE, {"memory": 2}, 4, "the memory would hold 3, and S is 2"),
        (TREE, {"memory": 1}, None, "the sources take 2 of memory at the start"),
        (TREE[:3], {}, None, "not finished: 't1_0' is not in memory"),
        (["input t0_1"], {"inputs": "stream"}, 1, "'t0_0' is next in the stream"),
        (["t1_0", "t0_0"], {"inputs": "free"}, 1, "'t0_0' is not computed yet"),
        (["t1_0", "t1_0"], {"recompute": False}, 2, "recomputation is off"),
        (["t1_0"], {"context": 2}, 1, "it needs a context of 3"),
        (["t0_0"], {}, None, "'t1_0' is never computed"),
    ],
)
def test_the_first_illegal_move_and_why(schedule, rules, move, reason):
    result = verify.replay("tree:1", schedule, **{"context": 3} | rules)
    assert (result.legal, result.illegal_move, result.comparison, result._exit_code) == (False, move, None, 1)
    assert reason in result.reason


@pytest.mark.parametrize(
    ("schedule", "message"),
    [
        (["t1_1"], "item 1: the DAG has no node 't1_1' .did you mean"),
        (["load t0_0", "t1_0"], "item 2: 't1_0' is no move"),
        ([{"op": "fetch", "node": "t0_0"}], "'fetch' is none of"),
        ([{"op": ["load"], "node": {}}], "is none of"),
        ([None], "no name for a node"),
        ({"frontier": []}, "has no point"),
        ({"a": "b"}, "holds no schedule"),
        ({"t1_0"}, "holds no schedule"),
        (7, "holds no schedule"),
    ],
)
def test_what_is_no_schedule_is_bad_input(schedule, message):
    with pytest.raises(verify.InputError, match=message):
        verify.replay("tree:1", schedule, 3)


def test_names_that_look_like_moves_may_have_a_comment_or_a_slip(tmp_path):
    dag, file = networkx.DiGraph([("raw #1", "load config"), ("load config", "compute sum")]), tmp_path / "s.txt"
    file.write_text("load raw #1 # the log\ncompute load config # first\n")
    assert verify.replay(dag, file, 2).calls == 1
    with pytest.raises(verify.InputError, match=r"item 3: .* 'compute summ' \(did you mean 'compute sum'"):
        verify.replay(dag, ["raw #1", "load config", "compute summ"], 2)


def test_an_order_is_never_written_to_a_file_named_dash(command, tmp_path):
    done = command("replay", "tree:1", "-", "--context", 3, "-o", "-", stdin="t1_0")
    assert (done.returncode, list(tmp_path.iterdir())) == (2, [])
    assert "-o needs a file" in done.stderr
