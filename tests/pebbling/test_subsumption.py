"""Subsumption against the plain steps, and proofs that misuse it."""

import random
from dataclasses import replace
from itertools import count, product

import pytest

import verify
from tests.pebbling import brute
from tests.pebbling.games import inner, of_family, regress, trusted
from tests.pebbling.test_engines import search_alone
from tests.pebbling.test_reductions import symmetric_game
from verify.checker.pebbling.backward import BackwardSteps
from verify.checker.pebbling.lower_bounds import proved_bound
from verify.checker.pebbling.subsumption import subsumes, summary
from verify.checker.reading import Rejected
from verify.pebbling.engines import tuned
from verify.pebbling.engines.bounds import Bounds
from verify.pebbling.engines.proofs import cost_json, proof_json
from verify.pebbling.engines.searching import proving, search
from verify.pebbling.game import Game
from verify.pebbling.rules import Rules
from verify.runtime import anytime


def tight(game):
    """With no limit on memory, and little context."""
    game = inner(game)
    return replace(game, rules=replace(game.rules, memory=None, context=max(game.least_context, game.rules.context)))


def least_transfers(rules, smaller, larger):
    """From which the one position subsumes the other, if it has 9 itself and calls are no object."""
    theirs = summary(rules, (*smaller, 0, 9))
    return next((t for t in range(30) if subsumes(rules, theirs, summary(rules, (*larger, 0, t)))), None)


A, B, C, D, E = (1 << v for v in range(5))


@pytest.mark.parametrize(
    ("smaller", "larger", "transfers"),
    [
        ((0, B), (0, D), 9),  # b is stored in place of d
        ((0, D), (0, B), None),  # d is not in the past of b
        ((B, 0), (0, D), 10),  # and it is loaded
        ((0, C), (0, B | D), 9),  # the store of b may still be needed
        ((0, B), (0, C | D), 8),  # that of c is not
        ((C, 0), (D, 0), 9),  # c stands in for d
        ((C, 0), (D, D), 9),  # and makes its store
        ((B, 0), (D, 0), 11),  # only a predecessor can
        ((B | C, 0), (D, 0), 11),
        ((B | C, 0), (E, 0), 11),  # and only one of them
    ],
)
def test_the_loads_and_stores_between_two_labels_are_counted(smaller, larger, transfers):
    rules = BackwardSteps(trusted(Game([[], [0], [1], [2], [1, 2], [3, 4]], Rules(context=3))))
    assert least_transfers(rules, smaller, larger) == transfers


@pytest.mark.slow
def test_no_position_is_cheaper_to_reach_than_subsumption_allows():
    """For all that a label may hold, also where no search would lead: a certificate can come from anyone."""
    pairs = tight_pairs = 0
    for seed in range(60):
        game, rng = tight(brute.random_game(seed, (6, 8))), random.Random(seed)
        rules, nodes, frontiers = BackwardSteps(trusted(game)), range(len(game.parents)), {}
        for _ in range(40):
            red = sum(1 << v for v in rng.sample(nodes, rng.randrange(game.rules.context + game.rules.sliding)))
            blue = sum(1 << v for v in rng.sample(nodes, rng.randrange(3))) | rules.stored
            rules.end = red & ~rules.emitted & ~rules.forced_loads(red, blue), blue
            frontiers[rules.end] = regress(rules, False)
        for (smaller, theirs), (larger, points) in product(frontiers.items(), repeat=2):
            if (paid := least_transfers(rules, smaller, larger)) is not None and smaller != larger:
                spared = rules.compulsory(*larger)[0] - rules.compulsory(*smaller)[0]
                assert all(any(d + spared <= c and u + 9 <= t + paid for d, u in theirs) for c, t in points), game
                pairs += 1
                tight_pairs += bool(points) and theirs[0][1] + 9 == points[0][1] + paid
    assert pairs > 5000
    assert tight_pairs > 500


def middling(seed):
    return tight(symmetric_game(seed, 12) if seed % 3 == 0 else brute.random_game(seed, (9, 14)))


@pytest.mark.slow
def test_the_search_finds_the_same_frontier_and_proves_no_more():
    subsumed = 0
    for game in map(middling, range(120)):
        points, proof = search_alone(game, symmetric=True, subsumes=True)
        assert points == search_alone(game, compile_after=0)[0] == proved_bound(trusted(game), [proof]), game
        subsumed += len(proof["subsumed"])
        for k, (calls, transfers) in enumerate(points):
            higher = [*points[:k], (calls + 1, transfers), (calls, transfers + 1), *points[k + 1 :]]
            with pytest.raises(Rejected):
                proved_bound(trusted(game), [proof | {"floor": list(map(cost_json, higher))}])
    assert subsumed > 1000


@pytest.mark.slow
def test_a_false_subsumption_is_rejected():
    game = inner(of_family("grid:4", 3, recompute=False))
    points, proof = search_alone(game, subsumes=True)
    assert proved_bound(trusted(game), [proof]) == points
    subsumers, subsumed = proof["subsumers"], proof["subsumed"]
    cheaper = [f"{head} {max(0, int(t) - 1)}" for head, _, t in (text.rpartition(" ") for text in subsumed)]
    for change, cause in [
        ({"subsumers": [0] * len(subsumers)}, "does not subsume"),
        ({"subsumed": cheaper}, "does not subsume"),
        ({"subsumers": subsumers[1:]}, "one subsumer for each"),
        ({"subsumers": [len(proof["labels"]), *subsumers[1:]]}, "in its range"),  # it would stand for itself
        ({"subsumers": [-1, *subsumers[1:]]}, "in its range"),
        ({"subsumed": [], "subsumers": []}, "not closed"),
        ({"kind": "reduced-labels"}, "not closed"),
    ]:
        with pytest.raises(Rejected, match=cause):
            proved_bound(trusted(game), [proof | change])
    with pytest.raises(Rejected, match="memory is limited"):
        proved_bound(replace(trusted(game), memory=len(game.parents) - 1), [proof])


def test_a_subsumer_may_have_no_more_calls():
    rules = BackwardSteps(trusted(Game([[], [0], [1], [2]], Rules(context=2))))
    larger = summary(rules, (0, D, 0, 0))
    assert next(c for c in count() if not subsumes(rules, summary(rules, (0, B, c, 0)), larger)) == 3


@pytest.mark.slow
@pytest.mark.parametrize("workers", [1, 2])
def test_the_searches_together_settle_the_frontier_with_a_whole_proof(monkeypatch, workers):
    games = [inner(of_family(*game)) for game in (("grid:4", 3), ("pyramid:5", 4), ("fft:4", 3), ("bitrev:8", 3))]
    games += [inner(of_family("grid:5", 4, recompute=False)), *map(middling, range(25))]
    frontiers, methods = [search_alone(game, compile_after=0)[0] for game in games], set()
    monkeypatch.setattr(proving, "ALONE", 0)
    monkeypatch.setattr(tuned, "_UNSHARED_EFFORT", 0)
    monkeypatch.setattr(search, "_SPLIT_EFFORT", 500)
    for game, points in zip(games, frontiers, strict=True):
        tuned.solve(bounds := Bounds(game), workers=workers)
        assert bounds.points == points == proved_bound(trusted(game), proof_json(bounds.parts())), game
        methods.update(part.method for part in bounds.parts())
    assert methods >= {"search with subsumption", "search for transfers"}


@pytest.mark.slow
def test_a_subsuming_search_that_is_stopped_leaves_a_bound_that_is_reported_and_checked(monkeypatch):
    def run(task, arguments, deadline, receive, *rest, **options):
        def report(event):
            receive(event)
            if getattr(event, "method", None) == "search for transfers" and event.points[0][1] > 24:
                raise TimeoutError

        with pytest.raises(TimeoutError):
            task(*arguments, report)
        return anytime.Ending.TIMEOUT

    monkeypatch.setattr(proving, "ALONE", 0)
    monkeypatch.setattr(anytime, "run", run)
    result = verify.frontier("grid:6", 4, workers=1)
    assert "rests on a search of all cheaper games" in " ".join(str(result).split())
    assert "subsuming-labels" in {part["kind"] for part in result.certificate()["proof"]["lower"]}
    assert verify.check(result.certificate()).complete
