"""Input past a limit, under a cap on memory and time; hostile names; and output that cannot be written."""

import csv
import io
import json
import os
import re
import signal
import subprocess
import sys
from xml.etree import ElementTree

import pytest

import verify
from tests.conftest import ROOT
from tests.files.running import output
from verify.reading import files, tables

linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's caps and devices")
DEEP = 200_000
MASSES = {str(k): f"1/{10**4000 + k}" for k in range(300)}
ROWS = {name: {"reads": "0", "writes": [[name, name]]} for name in MASSES}
CROWDS = [" ".join(f"{side}{k}" for k in range(3000)) for side in "ab"]
PAST = [  # a command, the content of its file, and the cause
    ("models matmul:100000", None, "1,000,000 nodes"),
    ("laws twist:m=200", None, "64 at most"),
    ("laws twist:m=40", None, "16,777,216 table entries"),
    ("laws twist --run-mean 1e999999999", None, "10,000 digits"),
    ("laws twist --run-length 1e9", None, "100,000 at most"),
    ("laws /dev/zero", None, "not a text file"),
    ("laws sparse", None, "larger than 1,024 MiB"),
    ("check a.json", "[" * DEEP + "]" * DEEP, "nested too deeply"),
    ("laws b.toml", "variables = " + "[" * DEEP + "]" * DEEP, "nested too deeply"),
    ("laws c.toml", "a." * DEEP + "a = 1", "nested too deeply"),
    ("laws d.json", '{"variables": 1e999999999, "states": {}}', "10,000 digits"),
    ("laws e.json", '{"variables": ' + "9" * DEEP + ', "states": {}}', "10,000 digits"),
    ("laws f.json", json.dumps({"variables": 1, "states": ROWS, "start": MASSES}), "common denominator"),
    ("laws g.csv", "state," + ",".join(f"v{k}=0" for k in range(20_000)), "1,000 columns"),
    ("laws h.csv", f"state,a{' ' * 100_000}b,c", "is no setter"),
    ("laws twist --run-mean " + "1" * 19_000 + "e", None, "not a number"),
    ("capacity i.dot", "digraph" + "{" * DEEP + "}" * DEEP, "100 deep"),
    ("capacity j.dot", f"digraph {{ {{{CROWDS[0]}}} -> {{{CROWDS[1]}}} }}", "4,000,000 edges"),
    ("capacity k.dot", f"digraph {{ node [{CROWDS[0].replace(' ', '=1 ')}]; {CROWDS[1]} }}", "200 attributes"),
    ("capacity l.graphml", '<!DOCTYPE g [<!ENTITY a "aa"><!ENTITY b "&a;&a;">]><graphml/>', "entities"),
    ("capacity m.dimacs", "p edge 1000000 4000000", "promises"),
    ("capacity n.edges", "->".join(f"a{k}" for k in range(40_000)) + " b", "an arrow needs"),
]
CAPPED = """
import resource, sys
resource.setrlimit(resource.RLIMIT_AS, (300 << 20,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
from tests.files.running import output
from verify import InputError
for line in sys.stdin:
    try:
        output(line)
    except InputError as error:
        print(error)
"""
NAMES = ["=1+1", "<script>&\"'", "\x1b[31m\x9b", "[bold]x[/] $\\bad{$", "@a,b|`"]
OBEYED = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f]")


@pytest.mark.slow
@linux
def test_past_a_limit_the_refusal_needs_little_time_and_memory(command, tmp_path):
    for line, content, _ in PAST:
        if content:
            (tmp_path / line.split()[1]).write_text(content)
    with (tmp_path / "sparse").open("wb") as file:
        file.truncate(files.MAX_BYTES + 1)
    lines = "\n".join(line for line, _, _ in PAST)
    done = subprocess.run([sys.executable, "-c", CAPPED], input=lines, capture_output=True, **command.options)
    assert (done.returncode, done.stderr) == (0, "")
    for (_, _, cause), message in zip(PAST, done.stdout.splitlines(), strict=True):
        assert cause in message


def test_a_trace_may_not_be_one_endless_line(tmp_path, monkeypatch):
    monkeypatch.setattr(tables, "MAX_LINE", 5000)
    (tmp_path / "t.csv").write_text("kind\nmodel\n" + "x" * 20_000)
    with pytest.raises(verify.InputError, match="line 3: longer than"):
        verify.costs.trace(tmp_path / "t.csv")


def test_a_range_past_the_floats_is_not_drawn(tmp_path):
    with pytest.raises(verify.InputError, match="too large to draw"):
        verify.sweep(verify.laws, "twist", run_mean="1e400..2e400:1e400").plot(tmp_path / "p.svg")


@pytest.fixture
def hostile(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model = output("models split-corner --json")
    for old, new in zip(json.loads(model)["states"], NAMES, strict=True):
        model = model.replace(json.dumps(old), json.dumps(new))
    (tmp_path / "m.json").write_text(json.dumps(json.loads(model) | {"variables": NAMES[1:3]}))
    (tmp_path / "d.json").write_text(json.dumps([[name, NAMES[-1]] for name in NAMES[:-1]]))
    (tmp_path / "t.json").write_text(json.dumps([{"attributes": {"llm.model_name": name}} for name in NAMES]))


@pytest.mark.parametrize(
    "line",
    [
        "laws m.json",
        "distance m.json",
        "models m.json --as toml",
        "models m.json",
        "models m.json --as csv",
        "frontier d.json --context 5 --moves --timeline p.svg",
        "cost trace t.json",
        "cost trace t.json --csv",
        "cost trace t.json --latex",
    ],
)
def test_names_stay_text(line, hostile, tmp_path):
    text = output(line)
    assert "[31m" in text.replace("{[}", "[")
    assert not OBEYED.search(text)
    if "--csv" in line:
        assert not any(cell.startswith(("=", "@")) for row in csv.reader(io.StringIO(text)) for cell in row)
    if "--latex" in line:
        assert not re.search(r"^\[|<|\\bad", text, re.MULTILINE)
    if "p.svg" in line:
        assert NAMES[1] in ElementTree.parse(tmp_path / "p.svg").getroot().itertext()


def test_dot_has_no_way_to_escape_a_name_and_refuses_it(hostile):
    with pytest.raises(verify.InputError, match="cannot hold the name"):
        output("models d.json --as dot")


@linux
def test_a_full_disk_leaves_the_old_file(command, tmp_path):
    import resource

    (tmp_path / "c.json").write_text("old")
    command.options["preexec_fn"] = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (200, 200))
    command.options["env"]["PYTHONDONTWRITEBYTECODE"] = "1"
    done = command("laws", "twist", "--certificate", "c.json")
    assert (done.returncode, done.stderr) == (2, "verify: cannot write c.json: file too large\n")
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("c.json", "old")]
    with pytest.raises(verify.InputError, match="no space left"):
        files.write_file("/dev/full", "text")


@linux
def test_a_kill_while_writing_leaves_nothing(tmp_path):
    try:
        os.close(os.open(tmp_path, os.O_TMPFILE | os.O_RDWR))
    except OSError:
        pytest.skip("this file system has no unnamed files")
    chunks = "(b'x' * 99999 if k else os.kill(os.getpid(), 9) for k in (1, 0))"
    script = f"import os, sys, verify.reading.files as f; f.write_file(sys.argv[1], {chunks})"
    assert subprocess.run([sys.executable, "-c", script, tmp_path / "out"], cwd=ROOT).returncode == -signal.SIGKILL
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("lacking", ["O_TMPFILE", "link"])
def test_files_are_written_on_systems_without_unnamed_files(lacking, tmp_path, monkeypatch):
    def forbidden(*arguments, **options):
        raise PermissionError

    if lacking == "link":
        monkeypatch.setattr(os, "link", forbidden)
    else:
        monkeypatch.delattr(os, "O_TMPFILE", raising=False)
    files.write_file(tmp_path / "out", iter([b"a", b"b"]))
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("out", "ab")]


@linux
def test_a_closed_pipe_costs_neither_the_file_nor_the_exit_code(command, tmp_path):
    with command.start("laws", "twist", "--certificate", "c.json") as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == ("", 1)
    assert verify.check(tmp_path / "c.json").accepted
