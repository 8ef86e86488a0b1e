"""The checker's proofs of the fewest transfers of an order, against the search over single moves."""

import json
from heapq import heappop, heappush

import pytest

import verify
from tests.checker.tampering import REMOVE, altered
from tests.pebbling.games import trusted
from tests.pebbling.test_replay import OWNER, orders
from verify.checker.pebbling.orders import _Forward, check_order_labels
from verify.checker.reading import Rejected
from verify.pebbling.engines.scheduling.optimal_eviction import OrderBounds, eviction_task


def closure(game, order, bound):
    """Every label that the checker's own steps reach below the bound, but for ends, which it would refuse."""
    forward, best = _Forward(game, order), {}
    queue = [(0, (0, 0, 0, forward.masks[0]))]
    while queue:
        paid, state = heappop(queue)
        short = paid + forward.heuristic(state[0], *state[2:]) < bound
        if short and state not in best and state[:2] != (len(order), len(forward.stream)):
            best[state] = paid
            for following, transfers in forward.steps(*state):
                heappush(queue, (paid + transfers, following))
    return [f"{t} {arrived} {red:x} {blue:x} {paid}" for (t, arrived, red, blue), paid in best.items()]


def test_the_strongest_labels_prove_the_fewest_transfers_and_no_more():
    for dictionary, liveness, least in orders():
        if least is not None:
            game, order = trusted(dictionary), liveness.order
            check_order_labels(game, order, closure(game, order, least), least)
            with pytest.raises(Rejected, match="not closed"):
                check_order_labels(game, order, closure(game, order, least + 1), least + 1)


def test_each_bound_of_the_search_comes_with_its_proof():
    labelled = 0
    for dictionary, liveness, least in orders():
        reports = []
        eviction_task(liveness, OrderBounds(0, None), reports.append)
        for known in reports if least is not None else ():
            check_order_labels(trusted(dictionary), liveness.order, known.proof_json(), known.lower)
            labelled += known.lower > liveness.least_transfers
    assert labelled >= 20


def test_optimal_evictions_off_the_frontier_are_checked_in_full():
    document = json.loads(json.dumps(verify.replay("incident", OWNER, 10_000, weighted=True).certificate()))
    assert (document["eviction"]["status"], document["on_frontier"]) == ("exact", False)
    assert verify.check(document).complete
    assert not verify.check(altered(document, ("proof", "order", 0), REMOVE)).accepted
    without = verify.check(altered(document, ("proof", "order"), REMOVE))
    assert (without.accepted, without.complete) == (True, False)


def test_greedy_evictions_are_not_passed_off_as_optimal():
    document = verify.replay("incident", OWNER, 10_000, weighted=True, evict="lru").certificate()
    assert verify.check(document).complete
    document["eviction"] |= {"lower": document["transfers"], "status": "exact"}
    assert "not closed" in verify.check(document).reason
