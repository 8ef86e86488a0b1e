"""Reading contracts and builds, and running builds of each kind."""

import re
import signal
import sys
import time
from fractions import Fraction
from pathlib import Path

import pytest

import verify
from tests.ambiguity.bench import is_gone, needs_posix, troubles
from verify.ambiguity.reading.builds import read_builds
from verify.ambiguity.reading.contract import read_contract, read_pool

CLI = '[entrypoint]\ndriver = "cli"\n'
CLI_INPUT = "argv: list[str]\nstdin: str | None = None\nfiles: dict[str, str] | None = None"


@pytest.mark.parametrize(
    ("file", "text", "message"),
    [
        ("symbolon.toml", "[spec", "symbolon.toml: end of document: not valid TOML"),
        ("symbolon.toml", "[entrypoint]\ndriver = 'rpc'", "driver must be function or cli, not 'rpc'"),
        ("symbolon.toml", "[spec]\ntimeout_seconds = 0", "timeout_seconds: must be more than 0"),
        ("examples.jsonl", "\n[1]", 'examples.jsonl: line 2: an example is an object with "input"'),
        ("examples.jsonl", '{"input": {"$text": "../schema.py"}}', "line 1: $text must name a file inside fixtures/"),
        ("examples.jsonl", '{"input": {"$fixture": "no.json"}}', "line 1: fixture 'no.json': No such file"),
        ("schema.py", "raise SystemExit(4)", "schema.py: importing it raised SystemExit: 4"),
        ("schema.py", "Input = Output = 3", "schema.py: Input is not a pydantic model"),
        ("schema.py", "import os; os._exit(5)", "schema.py: exited with code 5 while being imported"),
    ],
)
def test_a_bad_contract_is_refused_by_place(bench, cold, file, text, message):
    bench.write(bench.home / file, text)
    with pytest.raises(verify.InputError, match=re.escape(message)):
        bench.diff(bench.builds("n", "n"))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"reference": "z"}, "reference: there is no build 'z'; there are a, b"),
        ({"severity": {"style": 1}}, "severity: there is no tier 'style'"),
        ({"weights": {"a": 0}}, "two builds at least must weigh more than 0"),
        ({"pool_only": True}, "--pool-only needs a file"),
        ({"exact": True, "pool": "x"}, "takes no --pool"),
        ({"search": -1}, "search: must be at least 0"),
    ],
)
def test_bad_options_are_refused(bench, options, message):
    with pytest.raises(verify.InputError, match=message):
        bench.diff(bench.builds("n", "n"), **options)


def test_children_load_the_package_that_is_running(bench, cold, unrepeated, monkeypatch):
    bench.write("installed/verify/__init__.py", "raise SystemExit(9)")
    others = [entry for entry in sys.path if Path(entry).resolve() != Path(verify.__file__).resolve().parents[1]]
    monkeypatch.setattr("sys.path", ["", str(bench.folder / "installed"), *others])
    assert bench.on([1], bench.builds("n", "n")).ambiguity == 0


def test_names_of_builds(bench):
    contract = read_contract(bench.home)
    given = [bench.python("a"), bench.write("b.py", ""), bench.program("c/thing", ""), f"d={bench.folder / 'b.py'}"]
    assert [build.name for build in read_builds(given, contract)] == list("abcd")
    for builds, message in (([given[0]] * 2, "two builds are named 'a'"), (given[:1], "at least two builds")):
        with pytest.raises(verify.InputError, match=message):
            read_builds(builds, contract)


def test_pool_lines_and_fixtures(bench):
    bench.write(bench.home / "fixtures" / "f.json", '{"$text": "f.json"}')
    lines = [{"input": 1, "note": ""}, {"input": 2, "n": 3}, [{"$fixture": "f.json"}], {"$text": "missing"}]
    assert read_pool(bench.lines("p", lines), read_contract(bench.home)) == ([1, lines[1], [{"$text": "f.json"}]], 4)


def test_rich_outputs_compare_by_their_json(bench, unrepeated):
    bench.contract(output="v: tuple[set[int], Literal['x'], datetime.date]", before="import datetime")
    rich = bench.python(
        "b", "({8, 0}, enum.Enum('E', {'X': 'x'}).X, datetime.date(2024, 1, 2))", "import enum, datetime"
    )
    result = bench.on([1], [bench.python("a", "[[8, 0], 'x', '2024-01-02']"), rich], max_ambiguity=0)
    assert (result.gate.verdict, result.problems) == ("passed", ())
    assert "schema" not in sys.modules
    assert not list(bench.folder.rglob("__pycache__"))


@needs_posix
def test_a_command_may_raise_or_reply_badly(bench, unexplained):
    replies = """case $n in
        1) echo '{"error": {"type": "KeyError"}, "output": 1}'; continue;;
        0) echo nonsense; continue;;
    esac"""
    result = bench.on(range(4), [bench.python("a", "{0: 0, 2: 2, 3: 3}[n]"), bench.shell("b", first=replies)])
    assert (result.ambiguity, troubles(result)) == (Fraction(1, 4), {("b", "reply"): 1, ("b", "printing"): 0})


@needs_posix
def test_a_command_that_answers_nothing_is_given_up_on(bench, unexplained):
    bench.contract(examples=[{"input": {"n": 1}}])
    starts = bench.folder / "starts"
    result = bench.on(range(50), [*bench.builds("n", "n"), bench.program("c", f"echo >> {starts}; exit 3")])
    assert (troubles(result), len(starts.read_text())) == ({("c", "load"): 30, ("c", "death"): 20}, 23)


@needs_posix
def test_a_slow_start_after_a_banner_is_not_paid_for_each_input(bench, unexplained, unrepeated):
    starts = bench.folder / "starts"
    result = bench.on(range(5), [bench.python("a"), bench.shell("b", f"echo >> {starts}; echo loading; sleep 0.6")])
    assert result.ambiguity == 0
    assert len(starts.read_text()) <= 3


@needs_posix
def test_the_cli_driver(bench, unexplained):
    observe = """
        import re

        def observe(request, result):
            return {"v": [request["argv"], re.sub(r"\\S*/tmp\\w{8}\\b", "@", result["stdout"]), result["files"]]}
    """
    bench.contract(CLI_INPUT, manifest=CLI, observe=observe)
    shell = bench.program("a", 'cat - d/in > out; echo "$HOME" "$@"')
    script = "import os, sys\nopen('out', 'w').write(sys.stdin.read() + open('d/in').read())\n"
    python = bench.write("b.py", script + "print(os.getcwd(), *sys.argv[1:2])")
    given = {"stdin": "s", "files": {"d/in": "f"}}
    lines = [{"argv": ["x"]} | given, {"argv": ["x", "y"]} | given, {"argv": [], "files": {"../escape": ""}}]
    result = bench.diff([shell, python], pool=bench.lines("pool.jsonl", lines), pool_only=True)
    assert (result.ambiguity, result.intake.rejected, result.problems) == (Fraction(1, 2), 1, ())
    [split] = result.splits
    assert split.outcomes[0].value == {"v": [["x", "y"], "@ x y\n", {"out": "sf"}]}


def test_statistical_and_plain_properties_give_inputs(bench, unrepeated):
    properties = """
        def test_plain(impl):
            try:
                impl({"n": -1})
            except ValueError:
                impl({"n": -2})
            impl({"n": "no number"})

        def test_often(impl, seed):
            assert impl({"n": seed}) is None
    """
    bench.contract(manifest="[spec.statistical.test_often]\nsamples = 3", properties=properties)
    builds = [bench.python(name, "math.sqrt(n)", "import math") for name in "ab"]
    assert bench.diff(builds, mutations=0, schema_cases=0, search=0, seed=5).pool.by_how == {"property": 5}


@needs_posix
@pytest.mark.parametrize(("number", "code"), [("SIGTERM", 143), ("SIGKILL", -9)])
def test_a_run_that_is_killed_leaves_no_process(bench, command, number, code):
    pid, deaf = bench.folder / "pid", bench.folder / "deaf"
    stuck = bench.shell("b", first=f"sleep 60 & echo $! > {pid}.new; mv {pid}.new {pid}; wait")
    pool = bench.lines("pool.jsonl", [{"n": 1}, {"n": 2}])
    # A long power never yields, so the child cannot notice that its parent has gone.
    spin = f"open('{deaf}.new', 'w').write(str(os.getpid())); os.rename('{deaf}.new', '{deaf}')"
    other = bench.python("a", "9**9**9" if sys.platform == "linux" else "n", "import os", spin)
    with command.start("diff", bench.home, other, stuck, "--pool", pool, "--pool-only") as process:
        while not (pid.exists() and deaf.exists()) and process.poll() is None:
            time.sleep(0.02)
        process.send_signal(getattr(signal, number))
        assert process.wait(10) == code
    assert [is_gone(int(file.read_text())) for file in (pid, deaf)] == [True, True]
