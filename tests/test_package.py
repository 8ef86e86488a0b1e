import subprocess
import sys

import pytest

import verify
from tests.conftest import ROOT
from verify.reading import files


def test_every_public_name_loads_and_is_documented():
    manual = (ROOT / "docs" / "python.md").read_text(encoding="utf-8")
    for package in (verify, verify.claims, verify.costs, verify.machine):
        for name in package.__all__:
            assert getattr(package, name).__doc__
            assert name in manual


def test_a_question_loads_no_heavy_library_into_the_caller():
    script = "import sys, verify.cli; str(verify.distance('twist')); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], cwd=ROOT, capture_output=True, text=True, check=True).stdout
    assert not set(loaded.split()) & {"numpy", "numba", "z3", "pysat", "highspy", "matplotlib", "sympy", "networkx"}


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
