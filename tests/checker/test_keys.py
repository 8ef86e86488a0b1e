"""Every key of a certificate is checked, listed as unchecked, or a rejection."""

import json
from functools import cache

import pytest

import verify
from tests.checker.tampering import alterations, altered, places
from tests.checker.test_answers import TEST, retried
from tests.checker.test_pebbling import QUESTIONS, WEIGHTED
from tests.interfaces import subjects
from verify import checker, costs

ANSWERS = QUESTIONS | {
    "laws": lambda: verify.laws("split-corner", run_mean=1),
    "live laws": lambda: verify.laws(subjects.twist),
    "distance": lambda: verify.distance("twist", start="00z0", run_mean=1),
    "clauses": lambda: verify.distance("twist", engine="sat"),
    "complete": lambda: verify.complete("split-corner", run_length=1),
    "certify": lambda: verify.certify("split-corner", **TEST),
    "passed": lambda: verify.certify("record", samples=1, **TEST),
    "replay": lambda: verify.replay(WEIGHTED, list("abcd"), 6, 2, inputs="free", weighted=True),
    "run": retried,
    "checkpoint": lambda: costs.checkpoint(None, ["1%", "30%", "2%"], 0.5, false_accept="10%"),
    "retry": lambda: costs.retry(100, "5%", 0.2, failure="1%", false_accept="1%"),
    "joint": lambda: costs.joint(20, "5%", 0.2, 2, false_accept="1%"),
}
# Other values of these can be just as true: a witness is one of many, and so is a proof.
WITNESSES = {"problem", "proof", "moves", "placement", "cores", "model", "writes", "versus", "start"}
# Keys of `laws` that stored certificates may lack.
SUMMARIES = {"affects", "groups", "holds_observably", "unlisted", "exact_depth"}
OPTIONAL = {"least_context", "least_memory", "distance", "eviction", "violation_rate"}


@cache
def _text(name):
    return json.dumps(ANSWERS[name]().certificate())


def value_at(document, path):
    for key in path:
        document = document[key]
    return document


def is_listed(path, verdict):
    keys = [key for key in path if isinstance(key, str)]
    return any(".".join(keys[:length]) in verdict.unchecked for length in range(1, len(keys) + 1))


def one_of_each(paths):
    return {tuple(key for key in path if isinstance(key, str)): path for path in paths}.values()


@pytest.mark.parametrize("name", ANSWERS)
def test_a_key_that_is_added_anywhere_is_a_rejection_or_is_listed(name):
    document = json.loads(_text(name))
    assert checker.check(document).accepted
    for path in one_of_each([(), *(p for p in places(document) if isinstance(value_at(document, p), dict))]):
        verdict = checker.check(altered(document, (*path, "forged"), "7/8"))
        assert not verdict.accepted or is_listed(path, verdict), path


@pytest.mark.parametrize("name", ANSWERS)
def test_a_claim_that_is_changed_is_a_rejection_or_is_listed(name):
    document = json.loads(_text(name))
    original = checker.check(document)
    for path in one_of_each(path for path in places(document) if WITNESSES.isdisjoint(path)):
        for false in [*alterations(document, path), altered(document, path, "timeout")]:
            verdict = checker.check(false)
            if verdict.accepted and not is_listed(path, verdict):  # then it may only have come to say less
                holder = value_at(false, path[:-1])
                assert holder == [] or holder.get(path[-1]) in (None, []), (path, false)
                said_nothing = value_at(document, path) in (None, [])
                assert is_listed(path, original) or said_nothing or path[-1] in OPTIONAL | SUMMARIES, path


@pytest.mark.parametrize("name", ANSWERS)
def test_the_keys_of_other_answers_do_not_pass(name):
    document = json.loads(_text(name))
    for key, value in {"status": "exact", "upper": "7/8", "holds": True, "verdict": "certified", "checks": 9}.items():
        if key not in document:
            assert f"'{key}' is unknown" in checker.check(document | {key: value}).reason


def test_the_verdict_states_what_it_vouches_for():
    result = verify.frontier("tree:2", 3)
    verdict = checker.check(document := result.certificate())
    assert (verdict.question, verdict.claim, verdict.unchecked) == ("frontier", "the frontier is exactly (3, 7)", ())
    assert verdict.instance.startswith("nodes: 7, edges: 6, context: 3, memory: unbounded")
    assert all(part in str(verdict) for part in (verdict.question, verdict.instance, verdict.claim))
    renamed = json.loads(json.dumps(document).replace("t0_0", "other"))
    assert checker.check(renamed).instance != verdict.instance

    partly = checker.check(altered(document, ("proof", "lower"), None))
    assert partly.claim == "schedules attain (calls, transfers) = (3, 7)"
    assert set(partly.unchecked) == {"status", "lower", "floor", "checked"}
    rejected = checker.check(document | {"status": "bounded"}).to_json()
    assert [rejected[key] for key in ("question", "instance", "claim", "unchecked")] == ["frontier", None, None, []]
