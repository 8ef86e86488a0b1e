import compileall
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

import verify
from tests.ambiguity.bench import Bench
from tests.ambiguity.warm import Forked, Nursery


@pytest.fixture(scope="session", autouse=True)
def compiled():
    """Children write no bytecode, so in a checkout each of some hundreds would compile its modules anew."""
    package = Path(verify.__file__).parent
    for folder in (package, package / "runtime", package / "ambiguity", package / "ambiguity" / "children"):
        compileall.compile_dir(folder, maxlevels=0, quiet=2)


@pytest.fixture(scope="session")
def nursery():
    with closing(Nursery()) as started:
        yield started


@pytest.fixture
def cold():
    """Start the contract's process in the usual way."""


@pytest.fixture(autouse=True)
def warm(request, monkeypatch):
    def start(words, **options):
        if "children.contracts import serve" in str(words[-2]):
            return Forked(nursery, words[-1], options["cwd"])
        return popen(words, **options)

    if sys.platform == "linux" and "cold" not in request.fixturenames:
        nursery, popen = request.getfixturevalue("nursery"), subprocess.Popen
        monkeypatch.setattr("subprocess.Popen", start)


@pytest.fixture
def bench(tmp_path):
    return Bench(tmp_path)


@pytest.fixture
def unexplained(monkeypatch):
    """Leave witnesses as they are, which saves a test of the figures most of its time."""
    monkeypatch.setattr("verify.ambiguity.explaining.splits.MAX_WITNESSES", 0)


@pytest.fixture
def unrepeated(monkeypatch):
    """Ask steady builds once, which saves a process for each."""
    monkeypatch.setattr("verify.ambiguity.repeats.Repeats.run", lambda *arguments: None)
