"""The checker in Lean on frontiers, capacities and replays: its reader, its moves, and false claims."""

import json
import random
from contextlib import suppress
from fractions import Fraction

import pytest

import verify
from tests.checker import test_pebbling
from tests.checker.tampering import REMOVE, alterations, altered, places
from tests.pebbling import brute, games, weighted_brute
from verify.checker.pebbling.game import read_game, read_moves, replay, stated_calls
from verify.checker.pebbling.lower_bounds import trivial_bound
from verify.checker.reading import Rejected
from verify.lean.checking import ACCEPTED, REJECTED, UNCOVERED, run_checker

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("lean")]

NOTHING = [{"calls": 0, "transfers": 0}]
OPS = "compute", "input", "emit", "load", "store", "evict", "delete"


def claiming(problem, points, floor):
    costs = [{key: point[key] for key in ("calls", "transfers")} for point in points]
    status = "bounded" if costs != floor else "exact" if floor else "infeasible"
    return {"problem": problem, "status": status, "frontier": points, "floor": floor, "proof": {"lower": []}}


def seeded(seed):
    """A problem with any rules, which may have fractions as costs, an edge twice and odd names."""
    game, rng = weighted_brute.random_game(seed, (2, 6), extreme=seed % 5 == 0), random.Random(seed)
    name = {v: rng.choice([v, f'{v}"é\n', v[1:]]) for v in game["nodes"]}
    costs = {name[v]: Fraction(cost, rng.choice([1, 1, 4, 6])) for v, cost in game["costs"].items()}
    dag = {
        "nodes": list(name.values()),
        "edges": [[name[u], name[v]] for u, v in game["edges"] + game["edges"][:1]],
        "sizes": {name[v]: size for v, size in game["sizes"].items()},
        "costs": {v: cost.numerator if cost.denominator == 1 else str(cost) for v, cost in costs.items()},
    }
    return {rule: game[rule] for rule in brute.RULES} | {"question": "frontier", "dag": dag, "weighted": seed % 7 > 1}


def stated(game, calls, transfers):
    return {"calls": stated_calls(game, calls), "transfers": transfers}


@pytest.mark.parametrize("seed", range(24))
def test_the_trivial_bound_is_that_of_python(seed):
    problem = seeded(seed)
    game, _ = read_game(problem, problem["context"])
    floor = trivial_bound(game)
    assert run_checker(claiming(problem, [], [stated(game, *point) for point in floor]))[0] == ACCEPTED
    for calls, transfers in floor:
        higher = [stated(game, calls + 1, 0), stated(game, 0, transfers + 1)]
        assert run_checker(claiming(problem, [], higher)) == (REJECTED, "the proof does not reach the lower bound")


def with_a_move_changed(moves, nodes, rng):
    k, node = rng.randrange(len(moves)), rng.choice(nodes)
    other = {"op": rng.choice(OPS), "node": node}
    new = rng.choice([[], [moves[k]] * 2, [other], [other, moves[k]], [moves[k] | {"over": node}]])
    return moves[:k] + new + moves[k + 1 :]


def test_schedules_get_the_verdict_of_python():
    verdicts = []
    for seed in range(24):
        problem, rng = seeded(seed), random.Random(seed)
        game, index = read_game(problem, problem["context"])
        answer = games.frontier(problem | problem["dag"], weighted=problem["weighted"], recheck="never").to_json()
        for point in answer["frontier"][:1]:
            changed = [with_a_move_changed(point["moves"], list(index), rng) for _ in range(8) if point["moves"]]
            for moves in [point["moves"], *changed]:
                cost = None
                with suppress(Rejected):
                    cost = stated(game, *replay(game, read_moves(moves, index)))
                code, words = run_checker(claiming(problem, [point | (cost or {}) | {"moves": moves}], NOTHING))
                assert (code, "costs something else" in words) == (ACCEPTED if cost else REJECTED, False), (seed, words)
                verdicts.append(code)
    assert min(verdicts.count(ACCEPTED), verdicts.count(REJECTED)) > 20


def test_the_words_are_in_the_units_of_the_certificate():
    dag = {"edges": [["a", "b"], ["b", "c"]], "sizes": {"a": 3, "b": 1, "c": 5}, "costs": {"b": "1/4", "c": "2/3"}}
    certificate = verify.frontier(dag, 6, weighted=True, transfer_price=2).certificate()
    assert run_checker(certificate) == (ACCEPTED, "the frontier is exactly (11/12, 8)")
    assert run_checker(altered(certificate, ("frontier", 0, "calls"), 11))[0] == REJECTED
    assert verify.check(certificate, verified=True).verified


QUESTIONS = {
    "the frontier is exactly (2, 2)": lambda: verify.frontier("chain:2", 2, 1),
    "there is no schedule, and the least context is exactly 2": lambda: verify.frontier("chain:2", 1, 1),
    "the least memory is exactly 2": lambda: verify.frontier("tree:1", 3, 1),
    "the least context is exactly 3": lambda: verify.capacity("tree:1", 0, inputs="free"),
    "no context is enough": lambda: verify.capacity("tree:1", 1),
}


@pytest.mark.parametrize("words", QUESTIONS)
def test_no_altered_claim_or_problem_is_accepted_unless_it_is_true(words):
    certificate = json.loads(json.dumps(QUESTIONS[words]().certificate()))
    code, said = run_checker(certificate)
    assert (code, words in said) == (ACCEPTED, True), said
    keys = {"problem", "frontier", "floor", "status", *["lower", "upper"] * ("upper" in certificate)}
    paths = [path for path in places(certificate) if path[0] in keys and "moves" not in path]
    forgeries = [forged for path in paths for forged in alterations(certificate, path)]
    for forged in random.Random(0).sample(forgeries, 30):
        if run_checker(forged)[0] == ACCEPTED:
            assert test_pebbling.is_true(forged), forged


@pytest.mark.parametrize(("key", "least"), [("least_context", 3), ("least_memory", 2)])
def test_a_false_least_room_is_rejected(key, least):
    certificate = verify.frontier("tree:1", *((2, 2) if key == "least_context" else (3, 1))).certificate()
    assert (certificate[key]["upper"], run_checker(certificate)[0]) == (least, ACCEPTED)
    for claim in [None, *(certificate[key] | {"lower": room, "upper": room} for room in (least - 1, least + 1))]:
        assert run_checker(certificate | {key: claim})[0] == REJECTED


def test_a_replay_is_verified_with_its_frontier():
    steps = "load x0", "compute x1", "store x1", "evict x0", "compute x2", "store x2"
    moves = [dict(zip(("op", "node"), step.split(), strict=True)) for step in steps]
    certificate = verify.replay("chain:2", moves, 2).certificate()
    words = "the schedule is legal and costs (2, 3), and the frontier is exactly (2, 2)"
    assert run_checker(certificate) == (ACCEPTED, words)
    for path, new in [(("transfers",), 2), (("moves", 3), REMOVE), (("comparison", "frontier", 0, "calls"), 1)]:
        assert run_checker(altered(certificate, path, new))[0] == REJECTED


@pytest.mark.parametrize(
    ("path", "new", "code", "words"),
    [
        (("problem", "processors"), 2, UNCOVERED, "the key 'processors'"),
        (("problem", "dag", "pinned"), [], UNCOVERED, "the key 'pinned'"),
        (("problem", "dag", "edges"), [["x0", "x1"], ["x1", "x2"], ["x2", "x1"]], REJECTED, "has a cycle"),
        (("problem", "dag", "edges"), [["x0", "x1"], ["x1", "x2"], ["x1", "x1"]], REJECTED, "has a cycle"),
        (("problem", "dag", "nodes"), ["x0", "x1", "x2", "x1"], REJECTED, "repeats one"),
        (("problem", "memory"), REMOVE, REJECTED, "'memory' is missing"),
        (("proof", "lower"), [{"kind": "spectral"}], ACCEPTED, "exactly (2, 2)"),
    ],
)
def test_what_is_not_understood_is_refused(path, new, code, words):
    verdict = run_checker(altered(verify.frontier("chain:2", 2).certificate(), path, new))
    assert (verdict[0], words in verdict[1]) == (code, True), verdict


def test_a_long_schedule_of_a_large_stream_replays():
    nodes = [f"v{k}" for k in range(50_000)]
    rules = dict(zip(brute.RULES, (1, 0, "stream", False, False), strict=True))
    moves = [{"op": op, "node": v} for v in nodes for op in ("input", "emit", "evict")]
    problem = rules | {"question": "frontier", "dag": {"nodes": nodes, "edges": []}}
    certificate = claiming(problem, [NOTHING[0] | {"moves": moves}], NOTHING)
    assert run_checker(certificate) == (ACCEPTED, "the frontier is exactly (0, 0)")


def test_a_long_bound_is_shortened_in_words():
    problem = verify.frontier("chain:2", 2).certificate()["problem"]
    words = run_checker(claiming(problem, [], [{"calls": k, "transfers": 8 - k} for k in range(3, 9)] + NOTHING))[1]
    assert words == "each schedule costs at least one of (3, 5), (4, 4), (5, 3), (6, 2), ..., (0, 0)"
