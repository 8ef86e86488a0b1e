"""The certificates of `cost checkpoint`, `retry` and `joint`."""

import json
import random
from fractions import Fraction

import pytest
from jsonschema import Draft202012Validator

import verify
from tests.checker.tampering import alterations, altered, places
from verify import checker, costs

FAULTS = {"false_accept": "1%", "false_reject": "5%"}
POLICY = "status", "policy", "checks", "segments", "segment_count", "expected_cost", "failure_probability", "inputs"
# Each answer, and whether all of it is checked.
ANSWERS = {
    "checkpoint": (lambda: costs.checkpoint(97, "1%", 3), True),
    "retry": (lambda: costs.retry(100, "5%", 0.2, failure="1%", **FAULTS), True),
    "joint": (lambda: costs.joint(100, "5%", 0.2, 2, **FAULTS), True),
    "uneven": (lambda: costs.checkpoint(None, ["1%", "30%", "2%", "9%"], 0.5), False),
}


@pytest.mark.parametrize("name", ANSWERS)
def test_each_altered_claim_is_rejected(name):
    question, complete = ANSWERS[name]
    document = json.loads(json.dumps(question().certificate()))
    Draft202012Validator(verify.schema("certificate")).validate(document)
    verdict = checker.check(document)
    assert (verdict.accepted, verdict.complete) == (True, complete), verdict
    for path in places(document):
        if path[0] in POLICY or (path[0] in ("problem", "proof") and len(path) < 4):
            for false in alterations(document, path):
                accepted = checker.check(false).accepted  # and whatever the damage, it does not raise
                assert path[0] not in POLICY or not accepted or false == document, path


@pytest.mark.parametrize(
    ("result", "freed", "reason"),
    [
        (lambda: costs.checkpoint(96, "1%", 3, interval=12), "interval", "is cheaper"),
        (lambda: costs.retry(100, "5%", 0.2, failure="1%", checks=3, **FAULTS), "checks", "fewer checks"),
        (lambda: costs.joint(100, "5%", 0.2, 2, checks=0, **FAULTS), "checks", "of 1 checks a step is cheaper"),
    ],
)
def test_a_true_price_is_not_passed_off_as_the_best(result, freed, reason):
    document = result().certificate()
    assert checker.check(document).complete
    assert reason in checker.check(altered(document, ("problem", freed), None)).reason


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({}, "laws, and none is cheaper;"),
        ({"failure": "1%"}, "none within the budget is cheaper"),
        ({"checks": 0}, "none with these checks is cheaper"),
        ({"interval": 3}, "none with these segments is cheaper"),
        ({"checks": 0, "interval": 3}, "laws; other"),
    ],
)
def test_the_verdict_names_the_rivals_that_were_tried(options, said):
    assert said in checker.check(costs.joint(100, "5%", 0.2, 2, **FAULTS, **options).certificate()).reason


def test_a_lower_bound_above_the_policy_is_rejected():
    document = costs.joint(100, "5%", 0, 2, false_accept="50%").certificate()
    assert (document["status"], checker.check(document).accepted) == ("bounded", True)
    for lower in (document["expected_cost"] + 1, "x"):
        assert not checker.check(document | {"lower": lower}).accepted


@pytest.mark.parametrize("seed", range(25))
def test_the_planners_and_the_checker_agree(seed):
    rng = random.Random(seed)

    def some(*names):
        return {name: Fraction(rng.randint(1, 30), 100) for name in names if rng.random() < 0.5}

    chain = rng.randint(1, 40), Fraction(rng.randint(0, 30), 100), Fraction(rng.randint(1, 20), 10)
    shared = some("false_accept", "false_reject", "missed", "restart_cost", "failure")
    local = {"short_circuit": rng.random() < 0.5}
    segment = some("segment_false_reject", "segment_false_accept", "transfer_price")
    for result, provable in [
        (costs.checkpoint(*chain, **shared), "false_accept" not in shared),
        (costs.retry(*chain, **{"failure": "1/2"} | shared, **local), True),
        (costs.joint(*chain, 2, **shared, **local, **segment), "segment_false_accept" not in segment),
    ]:
        verdict = checker.check(result.certificate())
        assert (verdict.accepted, verdict.complete) == (True, provable and result.status == "exact"), verdict


def test_numbers_that_are_too_long_are_said_to_be():
    verdict = checker.check(costs.retry(10**15, "5%", 0.2, failure="1%", **FAULTS).certificate())
    assert (verdict.accepted, verdict.complete) == (True, False)
    assert "nothing is checked" in verdict.reason
