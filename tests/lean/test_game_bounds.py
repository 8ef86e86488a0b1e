"""The checker in Lean on lower bounds other than labels: it proves all that Python does, and no false claim."""

import json
import random
from collections import Counter
from dataclasses import replace

import pytest

import verify
from tests.pebbling import games, regular_shapes, reversals, test_regular_bounds, test_snapshots
from tests.pebbling.test_forgeries import random_wavefronts
from verify.checker.pebbling.lower_bounds import proved_bound
from verify.lean.checking import ACCEPTED, REJECTED, UNCOVERED, run_checker
from verify.pebbling.engines.bounds import Bounds
from verify.pebbling.engines.lower_bounds import binomial, subgraphs
from verify.pebbling.engines.lower_bounds.flows import Moment
from verify.pebbling.engines.lower_bounds.regular import regular_bound
from verify.pebbling.engines.lower_bounds.snapshots import prove_snapshots
from verify.pebbling.game import Game
from verify.pebbling.rules import Rules

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("lean")]


def as_json(points):
    return [{"calls": calls, "transfers": transfers} for calls, transfers in points]


def verdict(game, parts, floor):
    nodes = list(map(str, range(len(game.parents))))
    dag = {"nodes": nodes, "edges": [[nodes[u], nodes[v]] for v, us in enumerate(game.parents) for u in us]}
    dag |= {"sizes": dict(zip(nodes, game.sizes, strict=True)), "costs": dict(zip(nodes, game.costs, strict=True))}
    problem = game.rules.to_json() | {"question": "frontier", "dag": dag, "weighted": bool(game.weights)}
    answer = {"status": "bounded" if floor else "infeasible", "frontier": [], "floor": as_json(floor)}
    return run_checker(answer | {"problem": problem, "proof": {"lower": parts}})


def snapshots(seed):
    game, rng = test_snapshots.drawn(seed), random.Random(seed)
    for bound in test_snapshots.proofs(game, rng):
        yield game, bound.to_json(), test_snapshots.forged(bound.to_json(), game, rng)


def wavefronts(seed):
    game = regular_shapes.random_game(seed, lambda rng: regular_shapes.table(3, 4))
    game = replace(game, rules=replace(game.rules, memory=None if seed % 2 else game.least_memory))
    (part,) = random_wavefronts(games.trusted(game), random.Random(seed))
    yield game, part, part | {"wavefronts": part["wavefronts"] * 3}


def flows(seed):
    game, rng = reversals.random_game(seed), random.Random(seed)
    nodes = [v for v, parents in enumerate(game.parents) if parents]
    moment = Moment(game, sorted(nodes, key=game.order.index)[len(nodes) // 2])
    for part in (moment.calls_bound().to_json(), moment.least_room()[1].to_json() | {"floor": as_json([(0, 0)])}):
        yield (
            game,
            part,
            part | rng.choice([{"node": rng.choice(nodes)}, {"edges": part["edges"] * 3}, {"per_cost": 0}]),
        )


def reversal(seed):
    game = reversals.random_game(seed, most_steps=12)
    if bound := binomial.binomial_bound(game):
        part = bound.to_json()
        yield game, part, part | {"values": part["values"] * 2, "readers": part["readers"] * 2}


def regular(seed):
    game = regular_shapes.random_game(seed, regular_shapes.larger_shape if seed % 2 else regular_shapes.small_shape)
    if (bound := regular_bound(game)) and all(sub["kind"] != "butterflies" for sub in bound.to_json()["subgraphs"]):
        yield game, bound.to_json(), test_regular_bounds.forged(bound.to_json(), random.Random(seed))


@pytest.mark.parametrize("cases", [snapshots, wavefronts, flows, reversal, regular])
def test_lean_proves_what_python_does_and_rules_out_no_schedule(cases):
    seen = Counter()
    for seed in range(24):
        for game, part, forged in cases(seed):
            floor = proved_bound(games.trusted(game), [part])
            assert verdict(game, [part], floor)[0] == ACCEPTED, (seed, verdict(game, [part], floor))
            seen["raised"] += floor != [game.compulsory]
            for calls, transfers in test_regular_bounds.scheduled(game)[:1] if seed % 2 else ():
                false = [(0, transfers + 1), (calls + 1, 0)]  # the weakest claim that rules out this schedule
                for evidence in (part, forged):
                    evidence = evidence | {"floor": as_json(false)} if "floor" in part else evidence
                    assert verdict(game, [evidence], false)[0] == REJECTED, seed
                seen["false"] += 1
    assert min(seen["raised"], seen["false"]) > 2


@pytest.mark.parametrize("sliding", [False, True])
@pytest.mark.parametrize("inputs", ["memory", "stream", "free"])
def test_a_subgraph_refutes_only_a_game_that_is_too_tight(inputs, sliding):
    parents, nodes = reversals.adjoint(6), [*range(13, 5, -1), *range(6)]
    tight = Game(parents, Rules(3, 4 - sliding, inputs, False, sliding))
    room = 7 - sliding
    part = subgraphs.refutation(nodes, [Moment(subgraphs.subgame(tight, nodes, room), nodes.index(7)).least_room()[1]])
    assert proved_bound(games.trusted(tight), [part.to_json()]) == []
    assert verdict(tight, [part.to_json()], []) == (ACCEPTED, "there is no schedule")
    for change in ({"memory": 9}, {"memory": None}, {"recompute": True}):
        assert verdict(replace(tight, rules=replace(tight.rules, **change)), [part.to_json()], [])[0] == REJECTED
    assert verdict(tight, [part.to_json() | {"nodes": [*nodes, 0]}], [])[0] == REJECTED


def test_a_bound_that_lean_cannot_check_is_named():
    game = Game(regular_shapes.transform([2] * 4), Rules(3, recompute=False))
    bound = regular_bound(game)
    assert verdict(game, [bound.to_json()], bound.points) == (UNCOVERED, "the kind of proof 'butterflies'")
    assert verdict(game, None, bound.points) == (UNCOVERED, "a lower bound that has no proof")
    assert verdict(game, [bound.to_json()], [game.compulsory])[0] == ACCEPTED


@pytest.mark.parametrize("name", ["transformer-2", "unet-4-recompute"])
def test_snapshots_of_the_reference_cases_are_verified(shared, name):
    (case,) = (c for c in json.loads((shared / "cases" / "pebbling-weighted.json").read_text()) if c["name"] == name)
    game = games.inner(case | {"sizes": case["size"], "costs": case["cost"], "weighted": True})
    list(prove_snapshots(bounds := Bounds(game), game.order, (1, 1) if case["recompute"] else None))
    assert bounds.lower != [game.compulsory]
    assert verdict(game, [bound.to_json() for bound in bounds.parts()], bounds.lower)[0] == ACCEPTED


def test_a_long_reversal_is_verified():
    answer = verify.frontier("adjoint:200", 7, 0, inputs="stream", sliding=True, recheck="never")
    assert verify.check(answer.certificate(), verified=True).verified
