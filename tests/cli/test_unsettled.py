"""The one key that says why an answer is open."""

import pytest

import verify
from verify.runtime import anytime
from verify.runtime.anytime import Ending

QUESTIONS = {
    "laws": lambda: verify.laws("twist", run_mean=1),
    "distance": lambda: verify.distance("twist"),
    "frontier": lambda: verify.frontier("bitrev:8", 3, 2, inputs="stream"),
    "capacity": lambda: verify.capacity("pyramid:4", 0, inputs="free"),
    "formula": lambda: verify.search_formula("x < 2", {"x": "(0, 1)"}),
    "table": lambda: verify.sweep(verify.distance, "twist", run_mean=range(2)),
}


@pytest.mark.parametrize("name", QUESTIONS)
@pytest.mark.parametrize("ending", Ending)
def test_each_ending_of_a_solver_is_named(name, ending, monkeypatch):
    monkeypatch.setattr(anytime, "run", lambda *arguments, **options: ending)
    try:
        result = QUESTIONS[name]()
    except verify.Interrupted as stop:
        result = stop.result
    assert result.to_json()["unsettled"] == result.unsettled == ending.cause
    if hasattr(result, "certificate") and name != "formula":
        assert verify.check(result.certificate()).accepted


@pytest.mark.slow
def test_the_causes_that_are_no_solvers():
    assert [ending.cause for ending in Ending] == ["reach", "timeout", "interrupt", "memory", "failure", "failure"]
    test = {"epsilon": "1/4", "delta": "1%"}
    results = [
        (verify.distance("twist"), None),
        (verify.certify("split-corner", tester="laws", **test), "reach"),
        (verify.certify("record", timeout=0, **test), "timeout"),
        (verify.run("chain:2", 2, oracle=lambda *_: 1, values={"x0": 1}, max_calls=1), "limit"),
        (verify.run_claims("interfaces/proposition-43", workers=1, claim_timeout=0), "timeout"),
    ]
    for result, cause in results:
        assert (result.to_json()["unsettled"], result._exit_code) == (cause, 3 if cause else 0)
