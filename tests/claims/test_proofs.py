"""The whole ledger runs in `.ci/run`. These tests are of its shape."""

import ast
import re
import shutil

import pytest

import verify
from tests.conftest import ROOT

SOURCES = sorted((ROOT / "proofs").rglob("*.py"))


def test_each_numbered_statement_has_evidence_in_the_manual():
    manual = (ROOT / "docs" / "ledger.md").read_text(encoding="utf-8")
    numbers = re.findall(r"^\| interfaces/[a-z]+-(\d+)[abc]? \|.*\| holds \|", manual, re.MULTILINE)
    assert set(map(int, numbers)) == set(range(1, 46))
    assert len(re.findall(r"^\| harness/.*\| holds \|", manual, re.MULTILINE)) >= 20


def test_the_proofs_use_the_public_api_alone():
    packages = {"verify": verify, "verify.claims": verify.claims, "verify.costs": verify.costs}
    packages["verify.machine"] = verify.machine
    for node in (node for path in SOURCES for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))):
        if isinstance(node, ast.ImportFrom) and (node.module or "").startswith("verify"):
            assert {alias.name for alias in node.names} <= set(packages[node.module].__all__)
        elif isinstance(node, ast.Attribute) and (owner := ast.unparse(node.value)) in packages:
            assert node.attr in packages[owner].__all__
        elif isinstance(node, ast.Attribute) and node.attr not in ("_make", "__doc__"):
            assert owner == "self" or not node.attr.startswith("_")


@pytest.mark.slow
def test_a_smaller_constant_turns_the_run_red(command):
    shutil.copytree(ROOT / "proofs", command.folder / "proofs", ignore=shutil.ignore_patterns("__pycache__"))
    path = command.folder / "proofs" / "interfaces" / "one_start.py"
    path.write_text(path.read_text(encoding="utf-8").replace("231504", "231503"), encoding="utf-8")
    (claim,) = command.json("claims", path, "theorem-1a", code=1)["claims"]
    assert claim["counterexample"]["failed"] == "the leading constant: 231504 ≤ 231503 fails"


def test_what_is_proved_for_all_sizes_stays_so():
    manual = (ROOT / "docs" / "ledger.md").read_text(encoding="utf-8")
    proved = set(re.findall(r"^\| (\S+) \|.*\| holds \| proved \|", manual, re.MULTILINE))
    assert len(proved) >= 25
    assert {"interfaces/proposition-9", *(f"interfaces/lemma-{k}" for k in (12, 13, 15, 25))} <= proved
    assert len(re.findall(r"^\| interfaces/\S+-in-lean \|.*\| holds \| formal \|", manual, re.MULTILINE)) == 2
