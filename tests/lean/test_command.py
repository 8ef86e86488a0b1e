"""`verify check --verified` as a user runs it."""

import json

import pytest

import verify
from verify.lean import building, checking


@pytest.fixture
def certificate():
    return verify.frontier("pyramid:3", 4).certificate()


def test_without_lean_it_says_how_to_get_it(command, tmp_path, certificate):
    (tmp_path / "c.json").write_text(json.dumps(certificate))
    command.options["env"]["PATH"] = str(tmp_path)
    done = command("check", "c.json", "--verified")
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert f"lean4={building.VERSION}" in done.stderr
    assert "verified" not in verify.check(certificate).to_json()


@pytest.mark.parametrize("code", [checking.UNCOVERED, 2, -9])
def test_labels_that_lean_did_not_verify_are_checked_in_python(monkeypatch, certificate, code):
    monkeypatch.setattr(building, "find_lake", lambda: None)
    monkeypatch.setattr(checking, "run_checker", lambda *_: (code, "this"))
    monkeypatch.setattr(checking, "LONG_LABELS", 1)
    verdict = verify.check(certificate, verified=True)
    assert (verdict.complete, verdict.verified) == (True, False)
    del certificate["proof"]["lower"][0]["labels"][0]
    verdict = verify.check(certificate, verified=True)
    assert (verdict.accepted, verdict.verified) == (False, False)


@pytest.fixture
def executable(monkeypatch, tmp_path):
    """The place of the built checker, with nothing there."""
    monkeypatch.setattr(building, "find_lake", lambda: None)
    monkeypatch.setattr(building, "build", lambda _: tmp_path)
    (path := tmp_path / ".lake" / "build" / "bin" / "checker").parent.mkdir(parents=True)
    return path


def script(path, commands):
    path.write_text(f"#!/bin/sh\n{commands}\n")
    path.chmod(0o755)


@pytest.mark.usefixtures("executable")
def test_a_damaged_cache_is_named(certificate):
    with pytest.raises(verify.InputError, match=r"does not start.*delete this folder"):
        verify.check(certificate, verified=True)


@pytest.mark.parametrize("commands", ["echo INTERNAL PANIC: out of memory >&2; exit 1", "exit 0"])
def test_an_exit_code_alone_is_no_verdict(executable, certificate, commands):
    script(executable, commands)
    verdict = verify.check(certificate, verified=True)
    assert (verdict.complete, verdict.verified) == (True, False)
    assert "gave no verdict" in verdict.reason


def test_odd_certificates_that_python_accepts_get_a_verdict(executable, certificate, tmp_path):
    script(executable, "echo this; exit 3")
    (tmp_path / "c.json").write_text(json.dumps(certificate | {"notes": ["\ud800"]}, ensure_ascii=False), "utf-7")
    cost = verify.costs.checkpoint(mtbf=1000, check_cost=3).certificate()
    del cost["proof"]
    verdicts = [
        verify.check(odd, verified=True) for odd in (certificate | {"labels": {1}}, cost, cost | {"proof": None})
    ]
    verdicts.append(verify.check(tmp_path / "c.json", encoding="utf-7", verified=True))
    assert {(verdict.complete, verdict.verified) for verdict in verdicts} == {(True, False)}


@pytest.mark.slow
@pytest.mark.usefixtures("lean")
def test_the_exit_codes(command, tmp_path, certificate):
    (tmp_path / "true.json").write_text(json.dumps(certificate))
    assert command.json("check", "true.json", "--verified")["verified"] is True
    certificate["problem"]["context"] += 1
    (tmp_path / "false.json").write_text(json.dumps(certificate))
    assert command.json("check", "false.json", "--verified", code=1)["verified"] is False
    command("cost", "checkpoint", "--steps", 100, "--error", "1%", "--check-cost", 3, "--certificate", "cost.json")
    verdict = command.json("check", "cost.json", "--verified", code=3)
    assert (verdict["accepted"], verdict["verified"]) == (True, False)
    assert "does not cover the question 'cost-checkpoint'" in verdict["reason"]


@pytest.mark.slow
@pytest.mark.usefixtures("lean")
def test_long_labels_are_left_to_lean(monkeypatch, certificate):
    monkeypatch.setattr(checking, "LONG_LABELS", 1)
    verdict, plain = verify.check(certificate, verified=True), verify.check(certificate)
    assert (verdict.verified, verdict.claim, verdict.unchecked) == (True, plain.claim, plain.unchecked)
    del certificate["proof"]["lower"][0]["labels"][0]
    verdict = verify.check(certificate, verified=True)
    assert (verdict.accepted, verdict.reason.split(":")[0]) == (False, "the checker in Lean says")


@pytest.mark.slow
@pytest.mark.usefixtures("lean")
def test_a_build_is_done_once_and_again_when_a_source_changes(monkeypatch, tmp_path):
    sources = tmp_path / "sources"
    (sources / "Verify").mkdir(parents=True)
    (sources / "lakefile.toml").write_text('name = "verify"\n[[lean_lib]]\nname = "Verify"\n')
    (sources / "Verify" / "Sum.lean").write_text("example : 1 + 1 = 2 := rfl")
    monkeypatch.setattr(building, "SOURCES", sources)
    monkeypatch.setattr(building, "build_folder", lambda: tmp_path / "cache")
    log = building.build("Verify.Sum") / "build.log"
    log.unlink()
    building.build("Verify.Sum")
    assert not log.exists()
    (sources / "Verify" / "Sum.lean").write_text("example : 1 + 1 = 3 := rfl")
    with pytest.raises(verify.InputError, match=r"build\.log: the proofs did not build"):
        building.build("Verify.Sum")
