import doctest
import inspect
import re
import subprocess
import sys

import pytest

import verify
from tests.conftest import ROOT
from tests.junk import failures, undocumented
from verify.reading import files

PACKAGES = verify, verify.claims, verify.costs, verify.machine, verify.testing
PUBLIC = {f"{package.__name__}.{name}": getattr(package, name) for package in PACKAGES for name in package.__all__}
TREE = {"dag": "tree:1", "context": 3}
ANYTHING = "stream", "stored", "constants", "certificate"  # a collection of any values will do, or gets a verdict
CALLS = {
    verify.laws: {"model": "twist"},
    verify.distance: {"model": "twist"},
    verify.complete: {"model": "twist"},
    verify.frontier: TREE,
    verify.capacity: {"dag": "tree:1"},
    verify.replay: TREE | {"schedule": ["t1_0"]},
    verify.run: TREE | {"oracle": lambda node, inputs: 0, "values": {"t0_0": 1, "t0_1": 2}},
    verify.check: {"certificate": {}},
    verify.schema: {},
    verify.machine.Machine: {"context": 3},
    verify.machine.to_pebbling: {"dag": "chain:0", "machine": verify.machine.Machine(1, stored={"x0": 0}, trace=True)},
    verify.machine.run_program: {"name": "selector"},
    verify.machine.fifo_frontier: {"n": 2},
}


@pytest.mark.parametrize("name", [name for name, thing in PUBLIC.items() if inspect.isfunction(thing)])
def test_a_public_function_documents_its_parameters_and_has_an_example(name):
    function = PUBLIC[name]
    needless = {"Parameters", "Raises"} if not inspect.signature(function).parameters else set()
    assert set(undocumented(function)) <= needless
    assert doctest.DocTestParser().get_examples(function.__doc__)  # which the doctests then run


def test_the_manual_lists_each_public_function_with_parameters_that_it_has():
    calls = "".join(re.findall(r"^\|[^|]*\|", (ROOT / "docs" / "python.md").read_text(encoding="utf-8"), re.MULTILINE))
    listed = dict(re.findall(r"`(?:\w+\.)?(\w+)(?:\(([^`]*)\))?`", calls))
    for function in filter(inspect.isfunction, PUBLIC.values()):
        given = re.findall(r"(?:^|, )\**(\w+)", listed[function.__name__])
        assert set(given) <= inspect.signature(function).parameters.keys(), function.__name__


@pytest.mark.parametrize("function", CALLS, ids=lambda function: function.__name__)
def test_junk_in_any_parameter_is_an_input_error(function, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    outcomes = list(failures(function, CALLS[function], skip=["parameters"]))
    assert [outcome for outcome in outcomes if outcome[2] == "accepted" and outcome[0] not in ANYTHING] == []


def test_a_question_loads_no_heavy_library_into_the_caller():
    script = "import sys, verify.cli; str(verify.distance('twist')); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], cwd=ROOT, capture_output=True, text=True, check=True).stdout
    assert not set(loaded.split()) & {"numpy", "llvmlite", "z3", "pysat", "highspy", "matplotlib", "sympy", "networkx"}


def test_no_source_imports_a_compiler_but_llvmlite():
    sources = [path for folder in ("verify", "proofs", "models") for path in (ROOT / folder).rglob("*.py")]
    assert [path for path in sources if b"numba" in path.read_bytes()] == []


def test_results_escape_names_in_a_notebook():
    page = verify.laws({"variables": 1, "states": {"<i>": {"reads": "0", "writes": [["<i>", "<i>"]]}}})._repr_html_()
    assert "&lt;i&gt;" in page
    assert "<i>" not in page


def test_a_notebook_shows_the_picture_of_a_result_that_has_one():
    assert "<img " in verify.frontier("bitrev:4", 3)._repr_html_()
    assert "<img " not in verify.search_formula("1 < 2")._repr_html_()


def test_a_failed_write_leaves_the_old_file(tmp_path, monkeypatch):
    def full_disk(descriptor):
        raise OSError(28, "No space left on device")

    path = tmp_path / "old.json"
    path.write_text("old")
    monkeypatch.setattr(files.os, "fsync", full_disk)
    with pytest.raises(verify.InputError, match="no space left"):
        verify.write_interface("twist", path)
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("old.json", "old")]


def test_a_table_that_runs_out_of_time_says_so():
    table = verify.sweep(verify.distance, "twist:m=2..4", timeout=0)
    assert (len(table.rows), table.skipped) == (1, 2)
    assert "2 rows not reached" in str(table)
