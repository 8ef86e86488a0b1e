"""The evidence `formal` is earned in each run, and Lean is optional. Only the slow tests build anything."""

import json
import sys

import jsonschema
import pytest

import verify
from tests.conftest import ROOT
from verify.claims import Check
from verify.lean import axioms, building

CLAIMS = ROOT / "proofs" / "interfaces" / "in_lean.py"
THEOREM, STATEMENT = "Verify.Theorems.lawful_iff_record", "∀ I : Interface, I.WellFormed → (I.Lawful ↔ I.IsRecord)"


def trial(theorem=THEOREM, statement=STATEMENT):
    return Check()._run(lambda check: check.formal("all interfaces", theorem, statement), {})


def test_without_lean_the_run_passes_and_says_what_was_not_checked(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    ledger = verify.run_claims(CLAIMS, twins=True, workers=1)
    assert ledger.passed
    assert {(c.verdict, c.evidence, c.parts, c.twins) for c in ledger.claims} == {("not-checkable", "none", (), None)}
    for shown in (ledger, type(ledger)(ledger.claims * 3, None, False, 0)):  # in full, and as a table
        assert "the formal proof was not checked" in (text := " ".join(str(shown).split()))
        assert "micromamba create" in text


@pytest.mark.skipif(sys.platform == "win32", reason="the stand-in is a shell script")
@pytest.mark.parametrize(("version", "verdict"), [("4.1.0", "not-checkable"), (building.VERSION, "undecided")])
def test_a_failed_build_is_excused_only_under_another_version(version, verdict, monkeypatch, tmp_path):
    (lake := tmp_path / "lake").write_text(f"#!/bin/sh\necho 'Lake (Lean version {version})'\nexit 1\n")
    lake.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(building, "build_folder", lambda: tmp_path / "cache")
    assert (trial().verdict, trial()._lacks_lean) == (verdict, verdict == "not-checkable")


def test_a_further_axiom_leaves_the_claim_undecided(monkeypatch):
    monkeypatch.setattr(building, "is_installed", lambda: True)
    monkeypatch.setattr(axioms, "ask", lambda *_: "'asked' depends on axioms: [propext,\n sorryAx]")
    assert (trial().verdict, trial().reason) == ("undecided", f"{THEOREM} rests on sorryAx")


@pytest.mark.parametrize("theorem", ["Nat.add_comm", "Verify./etc.x", None])
def test_only_the_packages_theorems_can_be_named(theorem):
    assert "a theorem is named like" in trial(theorem).reason


@pytest.mark.slow
def test_the_ledger_earns_its_formal_rows(lean):
    ledger = verify.run_claims("*-in-lean", twins=True, margins=True)
    assert ledger.passed
    assert [(c.evidence, c.twins[0].falls_to) for c in ledger.claims] == [("formal", "theorem")] * 2
    jsonschema.validate(json.loads(json.dumps(ledger.to_json())), verify.schema("claims"))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("theorem", "statement"),
    [(THEOREM, "∀ I : Interface, I.Lawful ↔ I.IsRecord"), ("Verify.Theorems.absent", STATEMENT)],
)
def test_a_theorem_that_says_something_else_is_no_evidence(lean, theorem, statement):
    found = trial(theorem, statement)
    assert (found.verdict, found.evidence, found.parts) == ("undecided", "none", ())
    assert "proves neither" in found.reason
