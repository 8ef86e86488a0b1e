"""The certificates of `run` and `certify`."""

import json
from itertools import count

import pytest
from jsonschema import Draft202012Validator

import verify
from tests.checker.tampering import alterations, altered, places
from tests.files.running import output
from verify import checker

TEST = {"epsilon": "1/4", "delta": "1%"}
DEAF = {"variables": 1, "states": {"x": {"reads": "0", "writes": [["x", "x"]]}}}


def levels(**rows):
    """A record of one variable with three values, and with these rows changed or added."""
    lawful = {name: ([name], ["low", "mid", "high"]) for name in ("low", "mid", "high")}
    states = {name: {"reads": reads, "writes": [ends]} for name, (reads, ends) in (lawful | rows).items()}
    return {"variables": {"level": list(lawful)}, "states": states}


STICKY = levels(high=(["high"], ["low", "was high", "high"]), **{"was high": (["mid"], ["low", "was high", "high"])})
UNLISTED = levels(mid=([{"unlisted": "medium"}], ["low", "mid", "high"]))


def run(**options):
    values = {f"p0_{i}": i for i in range(3)}
    return verify.run("pyramid:2", 3, oracle=lambda _, inputs: sum(inputs.values()), values=values, **options)


def retried():
    verdicts = count()
    return run(check=lambda *_: next(verdicts) != 1, weights={"p1_0": {"cost": 3}})


VERDICT = "verdict", "epsilon", "added_states", "witness", "distance"
# Each answer, whether all of it is checked, and the keys that claim it.
ANSWERS = {
    "run": (run, False, ("status", "calls", "transfers")),
    "retried": (retried, False, ("status", "calls", "transfers")),
    "two states": (lambda: verify.certify("split-corner", **TEST), True, VERDICT),
    "a reading": (lambda: verify.certify(DEAF, **TEST), True, VERDICT),
    "certified": (lambda: verify.certify("record", **TEST), True, VERDICT),
    "three values, two states": (lambda: verify.certify(STICKY, **TEST), True, VERDICT),
    "three values, unlisted": (lambda: verify.certify(UNLISTED, **TEST), True, VERDICT),
    "three values, certified": (lambda: verify.certify(levels(), **TEST), True, VERDICT),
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


def test_a_walk_among_three_values_must_show_a_fault_in_the_table_that_is_given():
    for model in (STICKY, UNLISTED):
        document = verify.certify(model, **TEST).certificate() | {"distance": None}
        del document["proof"]["distance"]
        assert checker.check(document).accepted
        for place in (-1, 3):
            beyond = altered(document, ("witness", "writes"), [{"variable": "level", "value": place}])
            assert "value is unknown" in checker.check(beyond).reason
        mended = document["problem"]["interface"]["states"] | levels()["states"]
        if "was high" in mended:  # no walk from it reaches a second state
            mended["was high"] = {"reads": ["mid"], "writes": [["was high"] * 3]}
        assert not checker.check(altered(document, ("problem", "interface", "states"), mended)).accepted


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
