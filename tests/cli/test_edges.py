"""Internal errors, budgets that outlast the timeout, a lost cluster, and exports that are too large."""

import subprocess
import sys

import pytest

import verify
from tests.files.running import output
from verify.costs import simulation
from verify.runtime import anytime
from verify.search import executors

BROKEN = """
import sys, verify, verify.__main__
def gallery(): raise {}
verify.gallery, sys.argv = gallery, ["verify", "models"]
verify.__main__.main()
"""
CHAIN = {"steps": 1000, "error": "1%", "check_cost": 3}


@pytest.mark.slow
@pytest.mark.parametrize(
    "error", ["KeyError('\\n')", "ConnectionResetError(104, 'x')", "GeneratorExit", "SystemExit(1)"]
)
def test_an_internal_error_is_undecided_and_not_refuted(command, error):
    done = subprocess.run([sys.executable, "-c", BROKEN.format(error)], capture_output=True, **command.options)
    assert (done.returncode, done.stderr.count("\n")) == (3, 1)
    assert error.partition("(")[0] in done.stderr


@pytest.mark.slow
@pytest.mark.parametrize("budget", ["mutations", "search"])
def test_diff_stops_gathering_when_time_is_up(monkeypatch, budget):
    from verify.ambiguity.inputs import symbola
    from verify.ambiguity.inputs.generation import Generator

    calls, mutated, edited, remaining = [], Generator.mutated, symbola.edited, anytime.Deadline.remaining
    monkeypatch.setattr(symbola, "edited", lambda *arguments: calls.append(None) or edited(*arguments))
    monkeypatch.setattr(Generator, "mutated", lambda self, value: calls.append(None) or mutated(self, value))
    monkeypatch.setattr(anytime.Deadline, "remaining", lambda self: 0 if len(calls) > 12_000 else remaining(self))
    result = verify.diff("refund", [], **{budget: 30_000})
    assert result.unsettled == "timeout"
    assert len(calls) < 20_000
    assert result.ambiguity > 0


def test_a_simulation_that_is_stopped_leaves_the_answer(monkeypatch):
    late = verify.costs.checkpoint(**CHAIN, simulate=100_000, timeout=0)
    assert (late.simulation, late.policy) == (None, verify.costs.checkpoint(**CHAIN).policy)
    assert "time ran out" in str(late)

    def interrupt(*arguments):
        raise KeyboardInterrupt

    monkeypatch.setattr(simulation, "simulate", interrupt)
    with pytest.raises(verify.Interrupted) as stop:
        verify.costs.plan(**CHAIN, failure="1%", simulate=True, drift=False)
    assert "interrupted" in stop.value.result.to_json()["notes"][0]


@pytest.mark.parametrize(
    "line",
    [
        "budget --variables 11..20 --epsilon 0.1 --delta 0.1",
        "cost vote --steps 11..20 --error 10% --failure 1%",
        "cost traffic --steps 11..20 --block-tokens 1.5k",
        "run tiled-grid:n=2..11",
    ],
)
def test_every_range_heeds_the_timeout(line):
    assert '"skipped": 9, "unsettled": "timeout"' in output(f"{line} --timeout 0 --json")


def test_too_large_an_export_is_refused_before_the_search(monkeypatch, tmp_path):
    def run(task, arguments, deadline, *others, **keywords):
        assert deadline.remaining() <= 0
        return anytime.Ending.TIMEOUT

    monkeypatch.setattr(anytime, "run", run)
    for line in (
        "frontier grid:30 --context 5",
        "frontier tree:2 --context 3 --export-budget 1e6 9",
        "distance twist:m=9",
    ):
        with pytest.raises(verify.InputError, match="too large"):
            output(f"{line} --export", tmp_path / "a.cnf")


@pytest.mark.slow
def test_a_lost_scheduler_leaves_the_settled_sizes(monkeypatch):
    distributed = pytest.importorskip("distributed")
    monkeypatch.setattr(executors, "_CONNECT_SECONDS", 2)
    loopback = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": None, "processes": False}
    with distributed.LocalCluster(n_workers=1, threads_per_worker=1, **loopback) as cluster:

        def progress(label, done, total):
            if label.startswith("n = 4"):
                cluster.close()

        address = cluster.scheduler_address
        result = verify.search_dags("points <= 9", context=3, max_nodes=6, scheduler=address, progress=progress)
    assert (result.unsettled, result._exit_code) == ("failure", 3)
    assert "n = 1, 2, 3 are settled, but the connection to the scheduler was lost" in str(result)
