import json
import subprocess
import sys
from fractions import Fraction
from xml.etree import ElementTree

import pytest
import sympy
import z3
from flint import arb

import verify
from verify.claims import Check, claim

PAPER = '''
import os, time
from fractions import Fraction
from verify.claims import claim

@claim("p/lemma-1", twins={"tighter": {"limit": 8}})
def squares(check, limit=9):
    """Squares of 0 to 3 are <small> | at most 9."""
    for n in check.exhaustive("n up to 3", range(4)):
        check.at_most("n²", n * n, limit)
    check.record("half", Fraction(1, 2))

@claim("p/lemma-2", expects="refuted", twins={"from 2": {"least": 2}})
def primes(check, least=1):
    """Each number has two divisors."""
    for n in check.instances("some", range(least, 4)):
        check.equal("the divisors", sum(n % k == 0 for k in range(1, n + 1)), 2)

@claim("p/measured", expects="not-checkable")
def measured(check):
    """It was warm."""
    check.not_checkable("a measurement")
'''
TROUBLE = '''
@claim("t/crash")
def crash(check):
    """Crashes."""
    1 / 0

@claim("t/hang", timeout=1)
def hang(check):
    """Hangs."""
    time.sleep(1000)

@claim("t/exit")
def exits(check):
    """Dies."""
    os._exit(0)
'''


def trial(function, **constants):
    return Check()._run(function, constants)


def test_evidence_is_that_of_the_weakest_part():
    def parts(check, finite=False, stop=None):
        with check.proved("all"):
            check.formula("x*x >= 0", x="1..40" if finite else "(-inf, inf)")
        for n in check.exhaustive("some", range(5)) if stop else ():
            check.that("small", n < 5)
            if n == stop:
                break

    options = [{}, {"finite": True}, {"stop": 9}, {"stop": 2}]
    assert [trial(parts, **each).evidence for each in options] == ["proved", "exhaustive", "exhaustive", "instances"]


def test_only_instances_with_an_assertion_meet_the_hypotheses():
    def evens(check, modulus=2):
        for n in check.instances("to 9", range(1, 10)):
            if n % modulus == 0:
                check.that("positive", n > 0)
                check.that("small", n < 10)

    assert trial(evens).parts[0][2:] == (9, 4)
    assert (trial(evens, modulus=10).verdict, trial(lambda check: None).verdict) == ("undecided", "undecided")


X, N = sympy.Symbol("x", positive=True), z3.Int("n")


@pytest.mark.parametrize(
    ("assertion", "verdict"),
    [
        (lambda check: check.at_most("x", Fraction(1, 3), arb(1).exp()), "holds"),
        (lambda check: check.at_least("x", Fraction(1, 3), arb(1).exp()), "refuted"),
        (lambda check: check.at_most("x", arb(2).sqrt() ** 2, 2), "undecided"),
        (lambda check: check.at_most("x", 0.1, 2), "undecided"),
        (lambda check: check.equal("x", 0.5, Fraction(1, 2)), "undecided"),
        (lambda check: check.equal("x", [0.5], [Fraction(1, 2)]), "undecided"),
        (lambda check: check.equal("x", (X + 1) ** 2, X**2 + 2 * X + 1), "undecided"),
        (lambda check: check.valid("x", 0.1 + 0.2 > 0.3), "undecided"),
        (lambda check: check.formula("log(x) < 0 and x > 0", x="[-1, 1/2]"), "undecided"),
        (lambda check: check.that("x", [False]), "undecided"),
        (lambda check: check.identity("x", (X + 1) ** 2, X**2 + 2 * X + 1), "holds"),
        (lambda check: check.identity("x", (X + 1) ** 2, X**2 + 1), "refuted"),
        (lambda check: check.identity("x", "x", X), "undecided"),
        (lambda check: check.valid("x", N > 0, [N > 1]), "holds"),
        (lambda check: check.valid("x", N > 2, [N > 1]), "refuted"),
        (lambda check: check.valid("x", N > 2, [N > 1, N < 1]), "undecided"),
        (lambda check: check.formula("x < 1", where="x > 2", x="[0, 1]"), "undecided"),
    ],
)
def test_an_assertion_decides_only_what_it_can(assertion, verdict):
    def proved(check):
        with check.proved("all"):
            assertion(check)

    assert trial(proved).verdict == verdict


def test_a_true_identity_that_sympy_cannot_show_is_not_refuted():
    def proved(check):
        with check.proved("all"):
            check.identity("x", sympy.atan(X) + sympy.atan(1 / X), sympy.pi / 2)

    assert trial(proved).verdict != "refuted"


def test_a_refutation_cannot_be_swallowed():
    def swallows(check):
        for n in check.instances("two", (1, 2)):
            try:  # noqa: SIM105
                check.that("even", n % 2 == 0)
            except BaseException:
                pass

    assert trial(swallows).counterexample.instance == 1


def test_a_twin_that_survives_fails_the_test():
    @claim("loose", twins={"too loose to tell": {"limit": 5}})
    def loose(check, limit=9):
        """One is small."""
        with check.proved("one"):
            check.at_most("one", 1, limit)

    with pytest.raises(AssertionError, match="cannot tell it from its twin"):
        loose()
    with pytest.raises(verify.InputError, match="no constant 'limt'"):
        claim("typo", twins={"t": {"limt": 5}})(type("F", (), {"__doc__": "S.", "__call__": lambda s, c, limit=1: 0})())


def test_troubled_claims_are_undecided_and_the_others_run(command):
    (command.folder / "paper.py").write_text(PAPER + TROUBLE, encoding="utf-8")
    found = {c["id"]: c for c in command.json("claims", "paper.py", "--twins", "--junit", "j.xml", code=3)["claims"]}
    assert [found[f"p/lemma-{k}"]["verdict"] for k in (1, 2)] == ["holds", "refuted"]
    assert found["p/lemma-1"]["twins"][0]["counterexample"]["instance"] == 3
    assert {found[f"t/{name}"]["verdict"] for name in ("crash", "hang", "exit")} == {"undecided"}
    assert "paper.py, line 27" in found["t/crash"]["reason"]
    suite = ElementTree.parse(command.folder / "j.xml").getroot()[0]
    assert [suite.get(key) for key in ("tests", "failures", "errors", "skipped")] == ["6", "0", "3", "1"]


def test_a_baseline_notices_a_changed_value_and_a_lost_claim(tmp_path):
    paper, saved = tmp_path / "paper.py", tmp_path / "baseline.json"
    paper.write_text(PAPER, encoding="utf-8")
    first = verify.run_claims(paper, workers=1)
    assert r"\<small> \|" in first.to_markdown()
    saved.write_text(json.dumps(first.to_json()))
    assert verify.run_claims(paper, baseline=saved, workers=1).passed
    paper.write_text(
        PAPER.replace("Fraction(1, 2)", "Fraction(1, 3)").replace("p/measured", "p/other"), encoding="utf-8"
    )
    changed = verify.run_claims(paper, baseline=saved, workers=1)
    assert not changed.passed
    assert changed.changes == (
        ("p/lemma-1", "value half", "1/2", "1/3"),
        ("p/measured", "verdict", "not-checkable", None),
    )


def test_claims_share_no_module(tmp_path):
    text = """import consts\nfrom verify.claims import claim\n@claim("ID")\ndef small(check):\n    "K is small."
    with check.proved("K"):\n        check.at_most("K", consts.K, 2)\n"""
    for name, value in (("a", 1), ("b", 5)):
        (tmp_path / name).mkdir()
        (tmp_path / name / "consts.py").write_text(f"K = {value}")
        (tmp_path / name / "c.py").write_text(text.replace("ID", name))
    assert [claim.verdict for claim in verify.run_claims(tmp_path, workers=1).claims] == ["holds", "refuted"]


@pytest.mark.slow
def test_pytest_collects_a_file_of_claims(command):
    (command.folder / "paper.py").write_text(
        PAPER.replace("limit=9", "limit=7").replace("def primes", "def squares"), encoding="utf-8"
    )
    words = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", "paper.py"]
    assert "1 failed, 1 passed, 1 skipped" in subprocess.run(words, capture_output=True, **command.options).stdout


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("import verify.claims\nx = (", "SyntaxError"),
        ("import verify.claims\nimport nothing_here", "line 2: ModuleNotFoundError"),
        ("import verify.claims", "defines no claim"),
        (PAPER + PAPER, "is repeated"),
    ],
)
def test_a_bad_file_is_named(tmp_path, text, cause):
    (tmp_path / "bad.py").write_text(text, encoding="utf-8")
    with pytest.raises(verify.InputError, match=rf"bad\.py: .*{cause}"):
        verify.run_claims(tmp_path / "bad.py")
