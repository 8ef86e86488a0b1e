"""The checker stands alone."""

import ast
import json
import shutil
import subprocess
import sys

import pytest

import verify
from tests.conftest import ROOT
from verify import checker

FOLDER = ROOT / "verify" / "checker"


def imports(path):
    """The module and the name of each absolute import, those for type checkers and in functions too."""
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from ((alias.name, None) for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield from ((node.module, alias.name) for alias in node.names)


def test_it_imports_only_the_standard_library():
    modules = {module.partition(".")[0] for path in FOLDER.rglob("*.py") for module, _ in imports(path)}
    assert "fractions" in modules
    assert modules <= sys.stdlib_module_names


@pytest.mark.slow
def test_others_import_only_its_entry_point():
    others = [path for top in ("verify", "proofs") for path in (ROOT / top).rglob("*.py") if FOLDER not in path.parents]
    borrowed = {pair for path in others for pair in imports(path) if pair[0].startswith("verify.checker")}
    assert borrowed
    assert borrowed <= {("verify.checker", name) for name in (None, *checker.__all__)}


@pytest.fixture
def copied(tmp_path):
    """A copy of the folder, run by a Python that sees no installed package."""
    shutil.copytree(FOLDER, tmp_path / "checker", ignore=shutil.ignore_patterns("__pycache__"))

    def run(*words, text=None):
        if text is not None:
            (tmp_path / words[0]).write_text(text, encoding="utf-8")
        line = [sys.executable, "-S", "-E", "-m", "checker", *words]
        return subprocess.run(line, cwd=tmp_path, capture_output=True, text=True)

    return run


@pytest.mark.slow
def test_a_copy_gives_the_same_verdicts(copied):
    paths = sorted((ROOT / "tests" / "released").glob("*/files/certificates/*.json"))
    small = [path for path in paths if path.stat().st_size < 100_000]
    assert len(small) > 10
    for path in small:
        done, verdict = copied(str(path), "--json"), verify.check(path)
        assert (json.loads(done.stdout), done.returncode) == (verdict.to_json(), 0 if verdict.complete else 3), path


def test_a_copy_has_the_exit_codes_of_the_command(copied):
    true = verify.distance("twist").certificate()
    assert copied("c.json", text=json.dumps(true | {"upper": "1/8"})).returncode == 1
    for bad in ("", "{", "[]", json.dumps(true).replace("{", '{"upper": "0", ', 1), None):
        done = copied("c.json" if bad is not None else "absent.json", text=bad)
        assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1), bad
