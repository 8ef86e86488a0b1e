"""A fault in a solver must not fool the checker. Each is seeded into a copy of the source, and run there."""

import json
import os
import shutil
import subprocess
import sys
from contextlib import contextmanager

import pytest

from tests.checker.faults import FAULTS, Fault, answer
from tests.conftest import ROOT


@pytest.fixture(scope="module")
def seeded(tmp_path_factory):
    """A block in which the copy has a fault. It gives a way to run a module of that copy."""
    root = tmp_path_factory.mktemp("copy")
    for folder in ("verify", "models"):
        shutil.copytree(ROOT / folder, root / folder)

    def run(*words):
        # With no bytecode written, a restored file cannot be mistaken for its faulty form.
        env = os.environ | {"PYTHONPATH": f"{root}{os.pathsep}{ROOT}", "PYTHONDONTWRITEBYTECODE": "1"}
        return subprocess.run([sys.executable, "-m", *words], cwd=root, env=env, capture_output=True, text=True)

    @contextmanager
    def block(fault):
        path = root / "verify" / fault.path
        sound = path.read_text(encoding="utf-8")
        path.write_text(sound.replace(fault.line, fault.faulty), encoding="utf-8")
        try:
            yield run
        finally:
            shutil.copy2(ROOT / "verify" / fault.path, path)

    return block


def test_each_fault_has_its_line():
    assert len(FAULTS) >= 20
    for fault in FAULTS:
        assert (ROOT / "verify" / fault.path).read_text(encoding="utf-8").count(fault.line) == 1, fault


@pytest.mark.slow
@pytest.mark.parametrize(
    "fault",
    [pytest.param(fault, marks=[pytest.mark.slow] * bool(k % 6), id=fault.path) for k, fault in enumerate(FAULTS)],
)
def test_no_false_answer_is_called_checked(seeded, fault):
    truth = answer(fault.question, "always")
    assert truth["checked"]
    with seeded(fault) as run:
        unchecked, *rechecked = json.loads(run("tests.checker.faults", fault.question).stdout)
    assert unchecked["claims"] != truth["claims"]  # so the fault does lead to a false answer
    assert unchecked["claims"]["status"] != "bounded"
    assert not unchecked["checked"]
    assert rechecked == [None, None]


def test_the_command_gives_no_answer_that_the_checker_rejects(seeded):
    fault = Fault("pebbling/engines/searching/kernel.py", "+ count(used & stored)", "+ 2 * count(used & stored)", "")
    with seeded(fault) as run:
        done = run("verify", "frontier", "pyramid:3", "--context", "3")
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (3, "", 1)
    assert "the checker rejects" in done.stderr
