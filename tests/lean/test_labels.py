"""The checker in Lean on proofs by labels: it takes those of the solver as they stand, and proves no more."""

import json
from collections import Counter
from dataclasses import replace
from pathlib import Path

import pytest

from tests.lean.test_game_bounds import as_json, verdict
from tests.pebbling import brute, games, weighted_brute
from tests.pebbling.test_engines import plain_kernel, search_alone  # noqa: F401
from tests.pebbling.test_forgeries import false_floors, lines
from tests.pebbling.test_reductions import symmetric_game
from tests.pebbling.test_subsumption import middling
from verify.checker.pebbling.backward import BackwardSteps
from verify.lean.checking import ACCEPTED, REJECTED, run_checker

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("lean")]

STORED = Path(__file__).parent.parent / "released" / "df96b3b" / "files" / "certificates"
NOT_CLOSED = REJECTED, "the labels are not closed: a cheaper game may exist"


def judged(game, part, floor):
    return verdict(game, [part | {"floor": as_json(floor)}], floor)


def with_a_tail(game, length):
    """A chain after the last node. It is listed first, so that the other nodes lie across two words of a mask."""
    tail = [f"tail{k}" for k in range(length - len(game["nodes"]) // 2)]
    edges = list(map(list, zip([game["nodes"][-1], *tail], tail, strict=False)))
    weights = {key: game[key] | dict.fromkeys(tail, 1) for key in ("sizes", "costs") if key in game}
    return game | weights | {"nodes": tail + game["nodes"], "edges": game["edges"] + edges}


DRAWN = {
    "plain": lambda seed: brute.random_game(seed, (6, 9)),
    "symmetric": lambda seed: symmetric_game(seed, 10),
    "weighted": lambda seed: weighted_brute.random_game(seed, (5, 8), extreme=seed % 5 < 2),
}


@pytest.mark.usefixtures("plain_kernel")
@pytest.mark.parametrize(("length", "seeds"), [(0, 36), (64, 12), (192, 8)])
@pytest.mark.parametrize("drawn", DRAWN)
def test_a_search_proves_its_frontier_and_no_more(drawn, length, seeds):
    seen = Counter()
    for seed in range(seeds):
        game = games.inner(with_a_tail(DRAWN[drawn](seed), length) if length else DRAWN[drawn](seed))
        if games.trusted(game).trivially_infeasible:
            continue
        points, part = search_alone(game, symmetric=not game.weights)
        assert judged(game, part, points)[0] == ACCEPTED, (seed, judged(game, part, points))
        if points:
            false = false_floors(points)
            assert judged(game, part, false[seed % len(false)]) == NOT_CLOSED, seed
        else:
            assert judged(game, search_alone(game, symmetric=not game.weights, priced=False)[1], [])[0] == ACCEPTED, (
                seed
            )
        seen["labels"] += len(part["labels"])
        seen["feasible"] += bool(points)
    assert seen["labels"] > seeds
    assert seen["feasible"] > seeds // 4


def test_subsuming_labels_prove_their_frontier_and_no_more():
    subsumed = 0
    for game in map(middling, range(30)):
        points, part = search_alone(game, symmetric=True, subsumes=True)
        assert judged(game, part, points)[0] == ACCEPTED, game
        assert all(judged(game, part, false) == NOT_CLOSED for false in false_floors(points)[:1]), game
        subsumed += len(part["subsumed"])
    assert subsumed > 100


def test_a_label_that_is_not_subsumed_covers_nothing():
    game = games.inner(games.of_family("grid:4", 3, recompute=False))
    points, part = search_alone(game, subsumes=True)
    assert judged(game, part, points)[0] == ACCEPTED
    assert judged(game, part | {"subsumers": [0] * len(part["subsumed"])}, points) == NOT_CLOSED
    assert judged(game, part | {"subsumers": part["subsumers"][1:]}, points) == (REJECTED, "a label has no subsumer")


def test_the_labels_of_a_tighter_game_prove_nothing_of_a_looser_one():
    game = games.inner(games.of_family("bitrev:8", 3, 2, "stream", recompute=False))
    points, part = search_alone(game)
    assert (points, judged(game, part, [])[0]) == ([], ACCEPTED)
    for change in ({"context": 9}, {"memory": None}, {"recompute": True}):
        assert judged(replace(game, rules=replace(game.rules, **change)), part, []) == NOT_CLOSED


def test_a_false_symmetry_or_a_malformed_label_is_rejected():
    game = games.inner(games.of_family("pyramid:4", 3))
    points, part = search_alone(game, symmetric=True)
    (flip,) = part["symmetries"]
    for change, cause in [
        ({"symmetries": []}, "not closed"),
        ({"symmetries": [[flip[1], flip[0], *flip[2:]]]}, "keep the edges"),
        ({"symmetries": [[flip[0], *flip[:-1]]]}, "no bijection"),
        ({"symmetries": [flip[:-1]]}, "no bijection"),
        ({"labels": part["labels"][1:]}, "not closed"),
        ({"labels": [*part["labels"], "0 1 0 0"]}, "not closed"),  # a start
        *(
            ({"labels": [*part["labels"], text]}, "malformed")
            for text in ("", "1 2 3", "1 2 3 4 ", "1 g 3 4", "1 2 a 4")
        ),
    ]:
        code, words = judged(game, part | change, points)
        assert (code, cause in words) == (REJECTED, True), (change, words)
    streamed = replace(game, rules=replace(game.rules, inputs="stream"))
    assert "reorders the stream" in judged(streamed, part, points)[1]


def test_labels_that_count_slots_say_nothing_of_a_game_with_sizes():
    game = games.inner(games.of_family("pyramid:3", 3))
    points, part = search_alone(game)
    sized = games.of_family("pyramid:3", 3) | {"weighted": True}
    sized |= {"sizes": dict.fromkeys(sized["nodes"], 0), "costs": dict.fromkeys(sized["nodes"], 1)}
    assert judged(games.inner(sized), part, points) == (REJECTED, "the labels count slots, but the game has sizes")


@pytest.mark.parametrize("rules", [(None, "memory", False), (5, "memory", False), (4, "memory", False, True)])
def test_plain_labels_are_verified(rules):
    game = games.inner(games.of_family("pyramid:3", 3 - (len(rules) > 3), *rules))
    steps, best = BackwardSteps(games.trusted(game)), {}
    queue = [(*steps.end, 0, 0)]
    while queue:
        red, blue, calls, transfers = label = queue.pop(0)
        if not steps.is_start(red, blue) and label < best.get((red, blue), (red, blue, 99)):
            best[red, blue] = label
            queue += [(r, b, calls + c, transfers + t) for _, r, b, c, t in steps.steps(red, blue)]
    part, points = {"kind": "labels", "labels": lines(best.values())}, games.regress(steps, True)
    assert judged(game, part, points)[0] == ACCEPTED
    assert all(judged(game, part, false) == NOT_CLOSED for false in false_floors(points))


def test_bounds_of_single_nodes_are_proved_before_they_count():
    certificate = json.loads((STORED / "weighted.json").read_text())
    (part,) = certificate["proof"]["lower"]
    first, *others = part["tolls"]
    assert run_checker(certificate)[0] == ACCEPTED
    for tolls in ([], *([first | {"transfers": false}, *others] for false in (first["transfers"] + 1, None))):
        assert run_checker(certificate | {"proof": {"lower": [part | {"tolls": tolls}]}}) == NOT_CLOSED


def test_the_reference_cases_are_verified(shared):
    for case in json.loads((shared / "cases" / "pebbling.json").read_text()):
        code, words = run_checker(games.frontier(case, recheck="never").certificate())
        assert code == ACCEPTED, (case["name"], words)
