"""The certificates of `run`, `certify` and `cost`."""

import json
import random
from fractions import Fraction
from itertools import count

import pytest
from jsonschema import Draft202012Validator

import verify
from tests.checker.tampering import alterations, altered, places
from tests.files.running import output
from verify import checker, costs

FAULTS = {"false_accept": "1%", "false_reject": "5%"}
TEST = {"epsilon": "1/4", "delta": "1%"}
DEAF = {"variables": 1, "states": {"x": {"reads": "0", "writes": [["x", "x"]]}}}


def run(**options):
    values = {f"p0_{i}": i for i in range(3)}
    return verify.run("pyramid:2", 3, oracle=lambda _, inputs: sum(inputs.values()), values=values, **options)


def retried():
    verdicts = count()
    return run(check=lambda *_: next(verdicts) != 1, weights={"p1_0": {"cost": 3}})


POLICY = "status", "policy", "checks", "segments", "segment_count", "expected_cost", "failure_probability", "inputs"
VERDICT = "verdict", "epsilon", "added_states", "witness", "distance"
# Each answer, whether all of it is checked, and the keys that claim it.
ANSWERS = {
    "run": (run, False, ("status", "calls", "transfers")),
    "retried": (retried, False, ("status", "calls", "transfers")),
    "two states": (lambda: verify.certify("split-corner", **TEST), True, VERDICT),
    "a reading": (lambda: verify.certify(DEAF, **TEST), True, VERDICT),
    "certified": (lambda: verify.certify("record", **TEST), True, VERDICT),
    "checkpoint": (lambda: costs.checkpoint(97, "1%", 3), True, POLICY),
    "retry": (lambda: costs.retry(100, "5%", 0.2, failure="1%", **FAULTS), True, POLICY),
    "joint": (lambda: costs.joint(100, "5%", 0.2, 2, **FAULTS), True, POLICY),
    "uneven": (lambda: costs.checkpoint(None, ["1%", "30%", "2%", "9%"], 0.5), False, POLICY),
}


@pytest.mark.parametrize("name", ANSWERS)
def test_each_altered_claim_is_rejected(name):
    question, complete, keys = ANSWERS[name]
    document = json.loads(json.dumps(question().certificate()))
    Draft202012Validator(verify.schema("certificate")).validate(document)
    verdict = checker.check(document)
    assert (verdict.accepted, verdict.complete) == (True, complete), verdict
    for path in places(document):
        if path[0] in keys or (path[0] in ("problem", "proof", "trace") and len(path) < 4):
            for false in alterations(document, path):
                accepted = checker.check(false).accepted  # and whatever the damage, it does not raise
                # A distance may be left out, and other writes may show a fault too.
                if (
                    path[0] in keys
                    and path != ("distance",)
                    and not {"message", "script", "writes", "versus"} & set(path)
                ):
                    assert not accepted or false == document, path


def test_a_run_must_be_legal_and_keep_to_its_trace():
    document = retried().certificate()
    assert document["calls"] > 5
    for path, new, reason in [
        (("problem", "context"), 2, "overfills"),
        (("trace",), document["trace"][:-1], "does not follow"),
        (("trace",), document["trace"] * 2, "goes on"),
        (("outputs",), {}, "not the sinks"),
    ]:
        assert reason in checker.check(altered(document, path, new)).reason
    with pytest.raises(verify.InputError, match="only a finished run"):
        run(max_calls=1).certificate()


def test_a_walk_must_show_a_fault_and_a_pass_proves_nothing():
    rejected = verify.certify("split-corner", **TEST).certificate()
    assert "no fault" in checker.check(altered(rejected, ("witness", "writes"), rejected["witness"]["versus"])).reason
    deaf = verify.certify(DEAF, **TEST).certificate()
    assert "what a record would" in checker.check(altered(deaf, ("witness", "writes"), [])).reason
    passed = verify.certify("split-corner", tester="laws", **TEST).certificate()
    assert (checker.check(passed).accepted, checker.check(passed).complete) == (True, False)
    assert "not below 1/4" in checker.check(passed | {"verdict": "certified"}).reason
    assert not checker.check(passed | {"verdict": "certified", "distance": None}).complete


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


@pytest.mark.parametrize(
    "line",
    [
        "budget --variables 2 --epsilon 0.1 --delta 0.1",
        "cost vote --steps 5 --error 1% --failure 1%",
        "cost checkpoint --steps 5..6 --error 1% --check-cost 1",
        "run tiled-grid",
        "certify tests.interfaces.subjects:twist --epsilon 0.1 --delta 0.1",
    ],
)
def test_the_flag_is_refused_where_nothing_can_be_checked(line):
    with pytest.raises(verify.InputError, match=r"^--certificate"):
        output(line, "--certificate", "-")
