"""True certificates of frontiers and capacities are altered in every part. Whatever is then false must be rejected."""

import json
import random
from dataclasses import replace
from functools import cache

import pytest

import verify
from tests.checker.tampering import REMOVE, alterations, altered, places
from tests.pebbling import brute, weighted_brute
from tests.pebbling.games import SEEDS, frontier, inner, of_family, solved, trusted
from verify import checker
from verify.checker.pebbling.game import replay
from verify.checker.pebbling.lower_bounds import wavefront_bound
from verify.checker.pebbling.reduced import check_reduced_labels
from verify.checker.reading import Rejected
from verify.pebbling.engines.lower_bounds.wavefronts import widest

WEIGHTED = {
    "edges": [["a", "b"], ["b", "c"], ["c", "d"], ["a", "d"]],
    "sizes": {"a": 2, "b": 3, "c": 3, "d": 1},
    "costs": {"a": 4, "d": 2},
}
QUESTIONS = {
    "two-points": lambda: verify.frontier("bitrev:4", 3, 2, inputs="stream", transfer_price=3),
    "sliding": lambda: verify.frontier("pyramid:2", 2, 1, inputs="free", sliding=True),
    "in-memory": lambda: verify.frontier("tree:2", 3, 4),
    "infeasible": lambda: verify.frontier("bitrev:4", 3, 0, inputs="stream"),
    "capacity": lambda: verify.capacity("pyramid:2", 0, inputs="free"),
    "no-capacity": lambda: verify.capacity("pyramid:2", 2),
    "weighted": lambda: verify.frontier(WEIGHTED, 6, 2, inputs="free", weighted=True),
    "weighted-capacity": lambda: verify.capacity(WEIGHTED, 0, inputs="free", weighted=True),
}


@cache
def _text(name):
    return json.dumps(QUESTIONS[name]().certificate())


def true(name):
    return json.loads(_text(name))


def is_true(certificate):
    """Whether the claimed numbers are those of brute force on the certificate's own problem."""
    game = certificate["problem"] | certificate["problem"]["dag"]
    solve, room = (weighted_brute.frontier, 12) if game.get("weighted") else (brute.frontier, len(game["nodes"]))

    def least(slots):
        return next((k for k in range(room + 1) if solve(game | {slots: k})), None)

    if game["question"] == "capacity":
        return certificate["lower"] == certificate["upper"] == least("context")
    claims = {
        slots: certificate.get(f"least_{slots}") for slots in ("context", "memory") if f"least_{slots}" in certificate
    }
    points = [(point["calls"], point["transfers"]) for point in certificate["frontier"]]
    return points == solve(game) and all((c and c["upper"]) == least(slots) for slots, c in claims.items())


@pytest.mark.parametrize("name", QUESTIONS)
def test_each_altered_claim_is_rejected(name):
    document = true(name)
    assert checker.check(document).complete
    for path in places(document):
        # Reason and notes are prose, and a remedy may be left out. A move may be spared if the schedule still replays.
        if (
            path[0] not in ("problem", "proof", "reason", "notes")
            and "moves" not in path
            and path[-1:] != ("least_context",)
        ):
            for false in alterations(document, path):
                assert not checker.check(false).accepted or (path == ("least_memory",) and path[0] not in false), path


@pytest.mark.parametrize("name", ["two-points", "sliding", "in-memory", "capacity"])
def test_no_paid_move_can_be_left_out_or_changed(name):
    document = true(name)
    holder = ("moves",) if name == "capacity" else ("frontier", 0, "moves")
    for k, move in enumerate(document["moves"] if name == "capacity" else document["frontier"][0]["moves"]):
        for path in places(move, (*holder, k)) if move["op"] not in ("evict", "delete") else ():
            for false in alterations(document, path):
                assert not checker.check(false).accepted, path


@pytest.mark.parametrize("name", QUESTIONS)
def test_an_altered_problem_passes_only_if_the_answer_is_still_true(name):
    document = true(name)
    for path in places(document["problem"], ("problem",)):
        for other in alterations(document, path):
            assert not checker.check(other).complete or is_true(other), path


def without_last_point(name):
    """Right in all but that the frontier ends a point early."""
    document = true(name) | {"cheapest": None}
    document["problem"].pop("prices", None)
    assert len(document["frontier"]) > 1
    floor = document["floor"][:-1]
    document["proof"]["lower"][0]["floor"] = floor
    lower = {"calls": floor[0]["calls"], "transfers": floor[-1]["transfers"]}
    return document | {"frontier": document["frontier"][:-1], "floor": floor, "lower": lower}


@pytest.mark.parametrize("name", ["two-points", "weighted"])
def test_no_altered_proof_hides_a_point(name):
    false = without_last_point(name)
    assert "not closed" in checker.check(false).reason
    for path in places(false["proof"], ("proof",)):
        for other in alterations(false, path):
            assert not checker.check(other).complete, path


def test_labels_prove_only_games_of_their_own_kind():
    for name, kind in (("two-points", "weighted-labels"), ("weighted", "labels"), ("weighted", "reduced-labels")):
        document = true(name)
        document["proof"]["lower"][0] |= {"kind": kind, "tolls": []}
        assert "no kind that applies" in checker.check(document).reason


def test_no_toll_can_be_raised():
    document = verify.frontier("incident", 9700, weighted=True).certificate()
    tolls = document["proof"]["lower"][0]["tolls"]
    assert tolls
    assert checker.check(document).complete
    for k, toll in enumerate(tolls):
        for more in (toll["transfers"] + 1, None):
            false = altered(document, ("proof", "lower", 0, "tolls", k, "transfers"), more)
            assert "not closed" in checker.check(false).reason


def test_each_altered_claim_of_a_replay_is_rejected():
    moves = ["compute a", "compute a", "store a", "compute b", "evict a", "compute c", "evict b", "load a"]
    result = verify.replay(WEIGHTED, [*moves, "compute d", "emit d"], 6, 2, inputs="free", weighted=True)
    document = json.loads(json.dumps(result.certificate()))
    assert checker.check(document).complete
    assert (document["calls"], document["gap"]["transfers"]) == (12, {"lower": 4, "upper": 4})
    for path in places(document):
        if (
            path[0] not in ("problem", "proof")
            and not {"moves", "notes"} & set(path)
            and path != ("comparison", "reason")
        ):
            for false in alterations(document, path):
                assert not checker.check(false).accepted, path


def test_a_proof_that_is_left_out_is_said_to_be():
    verdict = checker.check(altered(true("two-points"), ("proof", "lower"), None))
    assert verdict.to_json()["lower_bound"] == "not-checked"
    assert verdict.accepted


def test_each_label_of_a_refutation_is_needed():
    document = true("capacity")
    for k in range(len(document["proof"]["lower"][0]["labels"])):
        assert not checker.check(altered(document, ("proof", "lower", 0, "labels", k), REMOVE)).accepted


@pytest.mark.slow
def test_labels_that_refute_one_game_do_not_refute_a_feasible_neighbour():
    tried = 0
    for game, points in map(solved, SEEDS):
        if not points and not trusted(game).trivially_infeasible:
            result = frontier(game)
            (part,) = result.certificate()["proof"]["lower"]
            for slots, least in (("context", result.least_context), ("memory", result.least_memory)):
                tried += 1
                with pytest.raises(Rejected):
                    check_reduced_labels(replace(trusted(game), **{slots: least.value}), part, [])
    assert tried > 10


def test_no_altered_wavefront_is_wider():
    game = trusted(dictionary := of_family("grid:4", 3, inputs="free", recompute=False))
    front = widest(inner(dictionary))
    (floor,) = wavefront_bound(game, [front])
    assert floor[1] == 2 * (len(front["paths"]) - 3) > 0
    rng = random.Random(0)
    extra = [[rng.randrange(24) for _ in range(rng.randint(0, 3))] for _ in range(300)] + front["paths"]
    for fronts in [[front, front], *([front | {"paths": [*front["paths"], path]}] for path in extra)]:
        with pytest.raises(Rejected):
            wavefront_bound(game, fronts)
    for side in ("above", "below"):
        for stranger in set(range(24)) - set(front[side]):
            with pytest.raises(Rejected, match=f"{side} a wavefront"):
                wavefront_bound(game, [front | {side: [*front[side], stranger]}])


@pytest.mark.parametrize(
    ("rules", "moves"),
    [
        ({"inputs": "memory"}, "compute 0"),
        ({"inputs": "memory"}, "load 0, load 1, compute 2, emit 2"),
        ({"inputs": "memory", "memory": 2}, "load 0, load 1, compute 2, store 2"),
        ({"inputs": "memory", "memory": 1}, "load 0, load 1, delete 0, delete 1, compute 2, store 2"),
        ({"inputs": "stream"}, "input 1, input 0, compute 2, emit 2"),
        ({"inputs": "stream"}, "input 0, evict 0, input 0, input 1, compute 2, emit 2"),
        ({"inputs": "stream", "context": 2}, "input 0, input 1, compute 2, emit 2"),
        ({"inputs": "stream", "context": 2}, "input 0, input 1, compute 2 0, emit 2"),
        ({"inputs": "free", "sliding": True}, "compute 0, compute 1 0, compute 0, compute 2, emit 2"),
        ({"inputs": "free", "recompute": False}, "compute 0, compute 0, compute 1, compute 2, emit 2"),
        ({"inputs": "free"}, "compute 0, compute 1, compute 2"),
        ({"inputs": "free"}, "load 0, compute 1, compute 2, emit 2"),
    ],
)
def test_illegal_games_are_rejected(rules, moves):
    steps = [(op, int(v), int(over[0]) if over else None) for op, v, *over in map(str.split, moves.split(", "))]
    with pytest.raises(Rejected):
        replay(trusted(of_family("tree:1", 3) | rules), steps)
