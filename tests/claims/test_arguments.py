import pytest
import z3

import verify
from tests.junk import JUNK, failures, undocumented
from verify.claims import Check, claim


def test_junk_is_refused_by_name():
    assert list(failures(verify.run_claims, {})) == []
    assert undocumented(verify.run_claims) == undocumented(claim) == []


@pytest.mark.parametrize("junk", [None, 3, len, ["a.py"], b"a.py", "\0"])
def test_a_target_or_a_report_is_a_path(junk):
    for call in (verify.run_claims, verify.Ledger((), None, False, 0).write_junit):
        with pytest.raises(verify.InputError, match="expected a path"):
            call(junk)


def test_a_claim_refuses_junk():
    def declare(id="a", expects="holds", twins=None, timeout=None, function=lambda check: None):
        claim(id, expects=expects, twins=twins, timeout=timeout)(function)

    def stated(check):
        """A statement."""

    assert list(failures(declare, {"function": stated})) == []


@pytest.mark.parametrize(
    "misuse",
    [
        lambda check, junk: check.that("it", junk),
        lambda check, junk: check.at_most("it", junk, 1),
        lambda check, junk: check.at_least("it", 1, junk),
        lambda check, junk: check.formula(junk),
        lambda check, junk: check.formula("x > 0", where=junk, x=1),
        lambda check, junk: check.formula("x > 0", x=junk),
        lambda check, junk: check.identity("it", [junk], 1),
        lambda check, junk: check.valid("it", junk),
        lambda check, junk: check.valid("it", z3.Bool("p"), [junk]),
    ],
)
def test_an_assertion_refuses_junk(misuse):
    for junk in JUNK:
        with (check := Check()).proved("all"), pytest.raises(verify.InputError):
            misuse(check, junk)


def test_a_check_refuses_what_it_cannot_go_through():
    with pytest.raises(verify.InputError, match="seed"):
        Check(seed=[1])
    with pytest.raises(verify.InputError, match="instances"):
        list(Check().exhaustive("all", 3))
