"""`--price`: money as the cost of a step."""

import copy
import random
from fractions import Fraction

import pytest

import verify
from tests.conftest import ROOT
from tests.pebbling import brute, weighted_brute

INCIDENT = {"dag": "incident", "context": 10_000, "price": "3,15"}
ORDER = ROOT / "models" / "runs" / "incident.txt"
VALUES = dict.fromkeys(["alert", "api_log", "db_log", "diff"], "")


@pytest.mark.parametrize("seeds", [range(24), pytest.param(range(24, 240), marks=pytest.mark.slow)])
def test_the_cheapest_schedule_is_that_of_brute_force(seeds):
    for seed in seeds:
        rng, game = random.Random(seed), weighted_brute.random_game(seed, (3, 5 if seed < 24 else 6))
        read, written, moved = (rng.choice([0, 15, 250, 1000]) for _ in range(3))  # in cents
        sizes = game["sizes"]
        game["costs"] = {
            v: read * sum(sizes[tail] for tail, head in game["edges"] if head == v) + written * sizes[v] for v in sizes
        }
        due = min(((cents + moved * t, cents, t) for cents, t in weighted_brute.frontier(game)), default=None)
        found = verify.frontier(
            {key: game[key] for key in ("nodes", "edges")},
            **{rule: game[rule] for rule in brute.RULES},
            weights={v: {"size": size} for v, size in sizes.items()},
            price=(read / 100, written / 100),
            transfer_price=moved / 100 if moved else None,
            recheck="always",
        )
        best = found.cheapest
        assert (best and (best.money * 10**8, best.calls * 100, best.transfers)) == due, seed
        assert found.checked, seed


@pytest.fixture(scope="module")
def answers():
    return {
        "frontier": verify.frontier(**INCIDENT),
        "replay": verify.replay(**INCIDENT, schedule=ORDER, transfer_price="0.3"),
        "run": verify.run(**INCIDENT, oracle=lambda node, inputs: "", values=VALUES),
    }


def test_each_command_gives_the_money(answers):
    assert answers["frontier"].cheapest.money == answers["run"].money == Fraction("0.3459")
    assert answers["frontier"].to_json()["cheapest"]["money"] == answers["run"].to_json()["money"] == 0.3459
    assert answers["replay"].money == Fraction("0.3459") + Fraction("0.3") * 39_300 / 10**6
    assert "A schedule that costs 0.35388 saves 0.00381 (1%)" in str(answers["replay"])


@pytest.mark.parametrize("question", ["frontier", "replay", "run"])
def test_the_checker_holds_the_money_to_the_prices(answers, question):
    changes = [
        lambda c: c.get("cheapest", c).update(money=0.3458),
        lambda c: c.get("cheapest", c).update(money="0.3459"),
        lambda c: c.get("cheapest", c).pop("money"),
        lambda c: c["problem"].pop("price"),
        lambda c: c["problem"]["price"].update(input="2"),
        lambda c: c["problem"]["price"].update(transfer="1"),
    ]
    certificate = answers[question].certificate()
    assert verify.check(certificate).accepted
    for change in changes:
        change(changed := copy.deepcopy(certificate))
        assert not verify.check(changed).accepted


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"price": "3"}, "give IN,OUT"),
        ({"price": "0,15,0,6"}, "give IN,OUT"),
        ({"price": "3,-1"}, "price: "),
        ({"call_price": 1}, "leave the call price out"),
        ({"cost_from": "cost"}, "makes the costs from the sizes"),
        ({"dag": "report"}, "no node has one"),
        ({"price": "3,1e-18"}, "round the prices"),
    ],
)
def test_a_price_that_cannot_be_applied_is_refused(changes, message):
    with pytest.raises(verify.InputError, match=message):
        verify.frontier(**INCIDENT | changes)
