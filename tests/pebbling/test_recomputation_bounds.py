"""Flows, reversals and subgraphs: whatever the checker accepts holds for the exact frontier."""

import random
from contextlib import suppress
from functools import cache
from itertools import combinations

import pytest

import verify
from tests.pebbling import games, reversals, weighted_brute
from verify.checker.pebbling.lower_bounds import implies, proved_bound
from verify.checker.pebbling.recomputation import binomial_bound, flow_bound, subgame
from verify.checker.reading import Rejected
from verify.pebbling.engines import tuned
from verify.pebbling.engines.bounds import Bounds
from verify.pebbling.engines.lower_bounds import binomial, subgraphs
from verify.pebbling.engines.lower_bounds.flows import Moment
from verify.pebbling.game import Game, Weights
from verify.pebbling.rules import Rules

BATCHES = [range(48), pytest.param(range(48, 2000), marks=pytest.mark.slow)]


def exact(game):
    bounds = Bounds(game)
    for _ in () if bounds.settled else tuned.searching(bounds):
        pass
    assert bounds.settled
    return bounds.points


@cache
def solved(seed):
    game = reversals.random_game(seed, most_steps=5 if seed < 48 else 7)
    return game, exact(game)


def all_reversals(game):
    reads = [(u, v) for v in game.order for u in game.parents[v]]
    place = {v: k for k, v in enumerate(game.order)}
    nests = [[read] for read in reads]
    for nest in nests:
        first, last = (place[v] for v in nest[-1])
        nests += [[*nest, (u, v)] for u, v in reads if first < place[u] and place[v] < last]
        for turn in game.order[first + 1 : last]:
            yield {"values": [u for u, _ in nest], "turn": turn, "readers": [v for _, v in reversed(nest)]}


@pytest.mark.parametrize("seeds", BATCHES)
def test_every_reversal_that_is_accepted_holds(seeds):
    raised = 0
    for seed in seeds:
        game, points = solved(seed)
        trusted = games.trusted(game)
        for part in all_reversals(game):
            with suppress(Rejected):
                assert implies(points, binomial_bound(trusted, part)), (seed, part)
        if bound := binomial.binomial_bound(game):
            assert binomial_bound(trusted, bound.to_json()) == bound.points, seed
            raised += bound.points != [game.compulsory]
    assert raised > len(seeds) // 8


def check_flows(game, points, seed):
    """Whether some flow proves more than the compulsory moves."""
    trusted, rng, raised = games.trusted(game), random.Random(seed), False
    for node in (v for v, parents in enumerate(game.parents) if parents):
        moment = Moment(game, node)
        room, refutation = moment.least_room()
        assert (flow_bound(trusted, refutation.to_json()) == []) == (room > game.rules.context + game.rules.memory)
        bound = moment.calls_bound()
        assert flow_bound(trusted, bound.to_json()) == bound.points, seed
        raised |= bound.points != [game.compulsory]
        for part in (refutation.to_json(), bound.to_json()):
            assert implies(points, flow_bound(trusted, part)), (seed, part)
            for v in rng.choices([v for v, parents in enumerate(game.parents) if parents], k=4):
                more = [*part["edges"], [rng.choice(game.parents[v]), v, part["per_size"]]]
                for forged in ({"node": v}, {"edges": more}, {"per_cost": part["per_cost"] // 2}):
                    with suppress(Rejected):
                        assert implies(points, flow_bound(trusted, part | forged)), (seed, forged)
    return raised


@pytest.mark.parametrize("seeds", BATCHES)
def test_every_flow_that_is_accepted_holds(seeds):
    assert sum(check_flows(*solved(seed), seed) for seed in seeds) > len(seeds) // 4
    for seed in seeds:
        game = weighted_brute.random_game(seed)
        if game["memory"] is not None and not games.inner(game).is_trivially_infeasible:
            check_flows(games.inner(game), weighted_brute.frontier(game), seed)


@pytest.mark.parametrize("seeds", BATCHES)
def test_each_subgame_of_a_feasible_game_is_feasible(seeds):
    for seed in seeds:
        game, points = solved(seed)
        nodes = random.Random(seed).sample(range(len(game.parents)), len(game.parents) - seed % 3)
        part = subgraphs.subgame(game, nodes, game.rules.context + game.rules.memory)
        theirs = subgame(games.trusted(game), nodes)
        assert [sorted(parents) for parents in part.parents] == theirs.parents
        assert not points or exact(part), seed


@pytest.mark.parametrize("inputs", ["memory", "stream", "free"])
@pytest.mark.parametrize("sliding", [False, True])
def test_the_binomial_bound_is_the_least_calls_of_an_adjoint(inputs, sliding):
    for steps, spare in combinations(range(8, 0, -1), 2):
        if spare < 4:
            game = Game(
                reversals.adjoint(steps), Rules(3 + spare - sliding, int(inputs == "memory"), inputs, True, sliding)
            )
            assert binomial.binomial_bound(game).points[0][0] == exact(game)[0][0], (steps, spare)


def test_flows_hold_for_weights_of_any_magnitude():
    parents, (sizes, costs) = reversals.network(6)
    extras = []
    for size, cost in ((1, 1), (2**60, 1), (1, 2**60), (10**9, 10**15)):
        weights = Weights([size * x for x in sizes], [cost * x for x in costs])
        game = Game(parents, Rules(40 * size, 0, "stream"), weights)
        bound = Moment(game, 25).calls_bound()
        assert proved_bound(games.trusted(game), [bound.to_json()]) == bound.points
        extras.append((bound.points[0][0] - game.compulsory[0]) / cost)
    assert min(extras) > max(extras) - 1 > 0


@cache
def reversed_chain():
    return verify.frontier("adjoint:40", 6, 0, inputs="stream", sliding=True)


@pytest.mark.parametrize(
    "change",
    [
        lambda part: {"values": part["values"][::-1], "readers": part["readers"][::-1]},
        lambda part: {"turn": part["values"][-1]},
        lambda part: {"readers": part["readers"][1:]},
        lambda part: {"values": [], "readers": []},
        lambda part: {"turn": -1},
        lambda part: {"floor": [{"calls": part["floor"][0]["calls"] + 1, "transfers": 0}]},
        lambda part: {"remark": 1},
    ],
)
def test_a_forged_reversal_is_rejected(change):
    certificate = reversed_chain().certificate()
    assert verify.check(certificate).accepted
    (part,) = certificate["proof"]["lower"]
    part |= change(part)
    assert not verify.check(certificate).accepted


@pytest.mark.parametrize(
    "change",
    [
        lambda part: {"node": 0},
        lambda part: {"node": 3},
        lambda part: {"per_size": part["per_size"] // 2},
        lambda part: {"per_cost": 0},
        lambda part: {"per_cost": -part["per_cost"]},
        lambda part: {"edges": part["edges"] * 2},
        lambda part: {"edges": part["edges"][1:]},
        lambda part: {"edges": [*part["edges"], [0, 11, 0]]},
        lambda part: {"edges": [[u, v, float(amount)] for u, v, amount in part["edges"]]},
        lambda part: {"floor": []},
    ],
)
def test_a_forged_flow_is_rejected(change):
    game = Game(reversals.adjoint(9), Rules(5, 0, "stream"))
    part = Moment(game, 10).calls_bound().to_json()
    assert proved_bound(games.trusted(game), [part])[0] > game.compulsory
    with pytest.raises(Rejected):
        proved_bound(games.trusted(game), [part | change(part)])


def test_no_bound_from_room_holds_with_unbounded_memory():
    game = Game(reversals.adjoint(9), Rules(3, 0, "stream", sliding=True))
    roomy = games.trusted(Game(game.parents, Rules(3, None, "stream", sliding=True)))
    subgraph = {"kind": "infeasible-subgraph", "nodes": [0], "proof": [], "floor": []}
    for part in (binomial.binomial_bound(game).to_json(), Moment(game, 10).calls_bound().to_json(), subgraph):
        with pytest.raises(Rejected, match="limit on memory"):
            proved_bound(roomy, [part])
    with pytest.raises(Rejected, match="not refuted"):
        proved_bound(games.trusted(game), [subgraph])
