import csv
import json
import os
import signal
import sys
import time
from pathlib import Path
from xml.etree import ElementTree

import psutil
import pytest

from tests.benchmarks.instances import random_table


def test_the_answer_comes_first(command):
    done = command("distance", "loggers")
    assert (done.returncode, done.stdout.splitlines()[0], done.stderr) == (0, "D∞ = 1/3 ≈ 0.3333 (exact)", "")


@pytest.mark.slow
def test_json_and_certificate(command):
    answer = command.json(
        "distance", "twist", "--start", "00z0", "--run-mean", "1", "--added-states", "--certificate", "c.json"
    )
    due = {
        "format": 1,
        "status": "exact",
        "lower": "25/204",
        "upper": "25/204",
        "added_states": True,
        "violation_rate": "1",
    }
    assert answer.items() >= due.items()
    assert answer["placement"]["00z0"] == {"cube": 0, "label": "00"}
    path = command.folder / "c.json"
    certificate = json.loads(path.read_text())
    assert certificate.items() >= answer.items()
    assert command.json("check", "c.json").items() >= {"accepted": True, "lower_bound": "checked"}.items()

    path.write_text(json.dumps(certificate | {"lower": "1/8", "upper": "1/8"}))
    assert not command.json("check", "c.json", code=1)["accepted"]
    del certificate["proof"]["lower"]
    path.write_text(json.dumps(certificate))
    assert command.json("check", "c.json", code=3)["lower_bound"] == "not-checked"


def test_laws_exits_1_even_at_violation_rate_0(command):
    answer = command.json("laws", "split-corner", code=1)
    assert (answer["holds"], answer["violation_rate"], answer["refusals"]) == (False, "0", [])
    assert answer["failures"][0].items() >= {"state": "y", "law": "commutation"}.items()


@pytest.mark.slow
@pytest.mark.parametrize("flags", [(), ("--csv",), ("--json",)])
def test_a_completion_pipes_into_laws(command, flags):
    assert command("laws", "-", stdin=command("complete", "loggers", *flags).stdout).returncode == 0


def test_a_completion_as_a_file(command):
    assert command("complete", "split-corner", "-o", "out.toml").returncode == 0
    assert command.json("distance", "out.toml")["upper"] == "0"


@pytest.mark.slow
def test_ranges(command):
    rows = list(csv.DictReader(command("distance", "twist:m=2..3", "--run-mean", "0..1", "--csv").stdout.splitlines()))
    assert [(row["m"], row["run_mean"], row["upper"]) for row in rows] == [
        ("2", "0", "1/4"),
        ("2", "1", "1/4"),
        ("3", "0", "1/8"),
        ("3", "1", "1/8"),
    ]
    latex = command("distance", "split-corner", "--run-mean", "0..1", "--latex", "--plot", "curve.svg").stdout
    assert r"$1$ & 5 & D$^\infty$ & exact & $3/8$ & $3/8$ & $1/4$ \\" in latex
    assert "run mean" in (command.folder / "curve.svg").read_text(encoding="utf-8")
    rows = command.json("laws", "split-corner", "--run-mean", "0..1:1/2", code=1)["rows"]
    assert [row["parameters"]["run_mean"] for row in rows] == ["0", "1/2", "1"]


@pytest.mark.slow
def test_the_gallery(command):
    assert "twisted-rectangle" in command("models").stdout
    assert {"name": "twist", "parameters": {"m": "2"}}.items() <= command.json("models")["models"][2].items()
    assert command("models", "twist", "--as", "csv").stdout.startswith('state,r1,r2,"T1,0"')


@pytest.mark.slow
def test_names_stay_text(command):
    x, y = "<b>$a_$&", "=[red]\x1b[31m"
    states = {x: {"reads": "0", "writes": [[y, y]]}, y: {"reads": "1", "writes": [[x, x]]}}
    (command.folder / "m.json").write_text(json.dumps({"variables": ["[/v]"], "states": states}))
    done = command("distance", "m.json", "--plot", "p.svg")
    assert done.returncode == 0
    assert "\x1b" not in done.stdout
    assert "=[red]\\x1b[31m" in done.stdout
    assert x in [node.text for node in ElementTree.parse(command.folder / "p.svg").iter()]
    assert "\n'=[red]" in command("models", "m.json", "--as", "csv").stdout


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("distance missing.json", "missing.json: no such file or directory"),
        ("distance .", ".: is a directory"),
        ("distance split-corner --same-states", "5 states cannot fill cubes of 4"),
        ("distance twist --same-states --added-states", "not both"),
        ("distance twist --run-mean 1 --run-length 1", "not both"),
        ("distance twist --run-mean -1", "--run-mean: -1 is negative"),
        ("distance twist --run-mean __import__('os')", "is not a number"),
        ("distance twist --run-mean 3..1", "is empty"),
        ("distance twist --timeout soon", "timeout: 'soon' is not a number"),
        ("distance twist --start 00z9", "start: unknown state '00z9'"),
        ("distance twist --start 00z0=1/2 --start 00z1=1/3", "sum to 5/6, not 1"),
        ("distance twist --plot a.gif", "must end in .svg, .png, .pdf, .tex or .tikz"),
        ("distance twist --certificate nowhere/c.json", "its folder does not exist"),
        ("distance twist:m=2..3 --certificate c.json", "not a range"),
        ("distance twist --engine fast", "'fast' is none of"),
        ("distance", "MODEL is missing"),
        ("distnace twist", "did you mean 'distance'"),
        ("check missing.json", "no such file"),
    ],
)
def test_bad_input_is_one_line(command, arguments, message):
    done = command(*arguments.split())
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert message in done.stderr
    assert not list(command.folder.iterdir())


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="finds the solver's process through /proc")
@pytest.mark.parametrize("stop", ["ctrl-c", "kill-solver", "kill-command"])
def test_stopping_leaves_bounds_and_no_process(command, stop):
    (command.folder / "hard.json").write_text(json.dumps(random_table(0, m=3, n=64)))
    process = command.start("distance", "hard.json", "--json", "--certificate", "c.json")
    solver = _solver_at_work(process.pid)
    if stop == "kill-solver":
        os.kill(solver, signal.SIGKILL)
    else:
        process.send_signal(signal.SIGINT if stop == "ctrl-c" else signal.SIGKILL)
    output, errors = process.communicate(timeout=60)
    if stop != "kill-command":
        assert (process.returncode, json.loads(output)["status"], errors) == (3, "bounded", "")
        assert command("check", "c.json").returncode == 0
    _wait_for(lambda: not _read(f"/proc/{solver}/cmdline"))


def _read(path):
    try:
        return Path(path).read_text(errors="replace")
    except OSError:
        return ""


def _wait_for(condition):
    for _ in range(1200):
        if found := condition():
            return found
        time.sleep(0.05)
    pytest.fail("it never happened")


def _solver_at_work(parent):
    def children():
        return [
            int(path.parent.name) for path in Path("/proc").glob("[0-9]*/status") if f"PPid:\t{parent}\n" in _read(path)
        ]

    (solver,) = _wait_for(children)
    _wait_for(lambda: "highspy" in _read(f"/proc/{solver}/maps"))
    # It loads while the command still reads the model, so only further work shows that it has its task.
    loaded = psutil.Process(solver).cpu_times().user
    _wait_for(lambda: psutil.Process(solver).cpu_times().user > loaded + 0.4)
    return solver


@pytest.mark.slow
def test_a_certificate_does_not_replace_the_model(command, tmp_path):
    (tmp_path / "m.json").write_text(model := command("models", "twist").stdout)
    done = command("distance", "m.json", "--certificate", "./m.json")
    assert (done.returncode, (tmp_path / "m.json").read_text()) == (2, model)
    for _ in range(2):
        assert command("distance", "m.json", "--certificate", "c.json").returncode == 0
    assert command("complete", "m.json", "-o", "m.json").returncode == 0
