"""True certificates are altered in every part. Whatever is then false must be rejected."""

import ast
import json
import random
import sys
from fractions import Fraction
from functools import cache
from pathlib import Path

import pytest

import verify
from tests.benchmarks.instances import planted, random_table
from tests.checker.tampering import REMOVE, alterations, altered, places
from tests.interfaces import brute
from verify import checker
from verify.checker.interfaces.clauses import refute_clauses
from verify.checker.interfaces.cuts import Question, derive
from verify.checker.interfaces.table import read_table
from verify.checker.reading import Rejected

QUESTIONS = {
    "one-core": lambda: verify.distance("split-corner", run_mean=1),
    "jams": lambda: verify.distance("twist", start="00z0", run_mean=1),
    "branches": lambda: verify.distance(random_table(4, m=2, n=5, start="skewed"), run_length=2),
    "clauses": lambda: verify.distance(planted(2, m=2, n=8, corruptions=4, start="skewed"), engine="sat"),
    "completion": lambda: verify.complete("split-corner"),
    "values": lambda: verify.distance("log-levels", run_mean=1),
    "fewest": lambda: verify.complete("split-corner", fewest=True, keep="readers"),
    "infeasible": lambda: verify.complete("split-corner", keep=["1", "2"]),
    "against": lambda: verify.complete("split-corner", against="record"),
    "laws": lambda: verify.laws("loggers", run_mean=2),
}

# Stored certificates may lack these.
LATER_KEYS_OF_LAWS = "affects", "groups", "holds_observably", "unlisted", "exact_depth"


@cache
def _text(name):
    return json.dumps(QUESTIONS[name]().certificate())


def true(name):
    return json.loads(_text(name))


@pytest.mark.parametrize("name", QUESTIONS)
def test_true_certificates_pass_in_any_key_order(name):
    assert checker.check(true(name)).complete
    assert checker.check(json.loads(json.dumps(true(name), sort_keys=True))).complete


@pytest.mark.slow
@pytest.mark.parametrize("name", QUESTIONS)
def test_each_altered_claim_is_rejected(name):
    document = true(name)
    for path in places(document):
        # Leaving out a whole core, or the model, claims less and is no lie.
        if path[0] in ("problem", "proof", "cores", "notes", "rules") or path == ("model",):
            continue
        for false in alterations(document, path):
            if checker.check(false).accepted and (path[0] in false or path[0] not in LATER_KEYS_OF_LAWS):
                assert path[::2] == ("placement", "cube") or (path == ("violation_rate",) and name == "laws"), path
                assert name == "laws" or _is_true(false)


def _is_true(certificate):
    """Whether the bounds are the distance of the certificate's own problem, and its placement attains them."""
    problem = certificate["problem"]
    model = problem["interface"] | {"variables": len(verify.read_interface(problem["interface"]).variables)}
    runs = {key: problem[key] for key in ("run_mean", "run_length") if key in problem}
    placement = {name: (spot["cube"], spot["label"]) for name, spot in certificate["placement"].items()}
    if problem.get("fewest"):
        return len(list(brute.changed(model, placement))) == certificate["changes"] == int(certificate["lower"])
    value = verify.distance(model, added_states=problem["added_states"], engine="sat", **runs).value
    return value == Fraction(certificate["lower"]) == brute.disagreement(model, brute.measure(model, **runs), placement)


@pytest.mark.parametrize("name", ["one-core", "jams", "clauses"])
def test_an_altered_problem_passes_only_if_the_answer_is_still_true(name):
    document = true(name)
    for path in places(document["problem"], ("problem",)):
        for other in alterations(document, path):
            assert not checker.check(other).accepted or _is_true(other), path


def overclaimed(name):
    """A certificate that is right but for its lower bound: a worse placement is called optimal."""
    document = true(name)
    problem = document["problem"]
    model, rng = problem["interface"], random.Random(0)
    masses = brute.measure(model, **{key: problem[key] for key in ("run_mean", "run_length") if key in problem})
    spots = [(spot["cube"], spot["label"]) for spot in document["placement"].values()]
    shuffled = [dict(zip(model["states"], rng.sample(spots, len(spots)), strict=True)) for _ in range(300)]
    costs = [(brute.disagreement(model, masses, placement), k) for k, placement in enumerate(shuffled)]
    cost, k = min(pair for pair in costs if pair[0] > Fraction(document["upper"]))
    placement, m, changes = shuffled[k], model["variables"], []
    for x, column in brute.changed(model, placement):
        (cube, label), (i, a) = placement[x], (column, None) if column < m else divmod(column - m, 2)
        if a is None:
            old, new = 1 - int(label[i]), int(label[i])
        else:
            old = model["states"][x]["writes"][i][a]
            new = {spot: y for y, spot in placement.items()}.get((cube, f"{label[:i]}{a}{label[i + 1 :]}"))
        changes.append({"state": x, "variable": str(i + 1), "write": a, "old": old, "new": new, "mass": str(masses[x])})
    spelled = {x: {"cube": cube, "label": label} for x, (cube, label) in placement.items()}
    return document | {"lower": str(cost), "upper": str(cost), "placement": spelled, "disagreements": changes}


@pytest.mark.slow
@pytest.mark.parametrize("name", ["one-core", "jams", "branches", "clauses"])
def test_no_altered_proof_proves_a_false_bound(name):
    false = overclaimed(name)
    assert checker.check(false | {"lower": true(name)["lower"], "status": "bounded"}).complete
    assert not checker.check(false).accepted
    paths = list(places(false["proof"], ("proof",)))
    for path in random.Random(0).sample(paths, min(len(paths), 150)):
        for other in alterations(false, path):
            assert not checker.check(other).complete, path


@pytest.mark.parametrize("name", ["jams", "branches"])
def test_no_step_of_a_tree_can_be_left_out(name):
    document = true(name)
    steps = document["proof"]["lower"]["steps"]
    assert any("split" in step for step in steps)
    for k, step in enumerate(steps):
        if "implies" not in step:
            assert not checker.check(altered(document, ("proof", "lower", "steps", k), REMOVE)).accepted


def test_an_altered_measure_is_rejected():
    document = true("one-core")
    for k, weight in enumerate(document["proof"]["measure"]):
        assert "measure" in checker.check(altered(document, ("proof", "measure", k), str(int(weight) + 1))).reason


def test_a_core_with_an_entry_left_out_is_rejected():
    document = true("completion")
    for k in range(4):
        assert not checker.check(altered(document, ("cores", 0, k), REMOVE)).accepted


def test_a_missing_proof_is_not_checked():
    verdict = checker.check(altered(true("jams"), ("proof", "lower"), None))
    assert (verdict.accepted, verdict.to_json()["lower_bound"]) == (True, "not-checked")


def test_a_proof_for_the_same_states_does_not_serve_for_added_ones():
    document = altered(true("jams"), ("problem", "added_states"), True) | {"added_states": True}
    assert "no states are added" in checker.check(document).reason


@pytest.mark.parametrize(
    "fact",
    [
        {"core": [0, 3]},
        {"core": [~2, 2]},
        {"clique": [0, ~0, 1]},
        {"cover": [0, 6], "most": 1},
        {"cover": [0, 0, 0], "most": 2},
        {"cover": [0, 7, 12], "most": 2},
        {"cover": [0, 6, 12], "most": -1},
        {"jam": [0, 1]},
        {"crowd": [0, 0, 0], "label": "00"},
        {"crowd": [0, 1], "label": "0"},
        {"other": []},
    ],
)
def test_false_facts(fact):
    document = true("jams")
    table = read_table(document["problem"]["interface"], document["proof"]["states"])
    with pytest.raises(Rejected):
        derive(Question(table, [1] * 8, added_states=False, cap=2), fact)


@pytest.mark.parametrize(
    "lemmas",
    [
        [],
        ["2 0 1 2 0"],
        ["0 1 0"],
        ["0 1 2 3 4 0"],
        ["2 0 1 0", "0 5 3 4 0"],
        ["0 5 0"],
        ["2 0 1 2 0", "0 5 3 0"],
        ["0 -1 0"],
        ["x"],
        [0],
    ],
)
def test_false_clausal_proofs(lemmas):
    clauses = [[1, 2], [-1, 2], [1, -2], [-1, -2]]
    refute_clauses(clauses, ["2 0 1 2 0", "0 5 3 4 0"])
    with pytest.raises(Rejected):
        refute_clauses(clauses, lemmas)


def test_the_checker_imports_the_standard_library_alone_and_asserts_nothing():
    for path in Path(checker.__file__).parent.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            assert not isinstance(node, ast.Assert)
            if isinstance(node, ast.Import):
                assert {alias.name for alias in node.names} <= sys.stdlib_module_names
            elif isinstance(node, ast.ImportFrom):
                assert node.level or node.module.partition(".")[0] in sys.stdlib_module_names
                assert node.level <= len(path.relative_to(Path(checker.__file__).parent).parts)
