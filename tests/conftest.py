import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

ROOT = Path(__file__).parent.parent
collect_ignore_glob = ["released/*/files"]  # users' files, which are no tests

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def pytest_configure():
    # A shell starts a background job with Ctrl-C ignored, and some tests press it. Not on import: solvers' processes
    # load this module in a thread, which may set no handler.
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def shared():
    """The folder of reference cases beside the checkout."""
    folder = ROOT.parent / "shared"
    if not (folder / "cases").is_dir():
        pytest.skip("the reference cases are absent")
    return folder


class Command:
    """`verify` in a process of its own, run in a scratch folder."""

    def __init__(self, folder):
        self.folder = folder
        self.words = [sys.executable, "-m", "verify"]
        self.options = {
            "cwd": folder,
            "env": os.environ | {"PYTHONPATH": str(ROOT), "PYTHONUTF8": "1"},
            "encoding": "utf-8",
        }

    def __call__(self, *arguments, stdin=None):
        return subprocess.run([*self.words, *map(str, arguments)], input=stdin, capture_output=True, **self.options)

    def start(self, *arguments):
        return subprocess.Popen(
            [*self.words, *arguments], stdout=subprocess.PIPE, stderr=subprocess.PIPE, **self.options
        )

    def json(self, *arguments, code=0):
        done = self(*arguments, "--json")
        assert (done.returncode, done.stderr) == (code, "")
        return json.loads(done.stdout)


@pytest.fixture
def command(tmp_path):
    return Command(tmp_path)
