"""The checker in Lean on distances, completions and laws: true claims are verified, and it alone rejects false ones."""

import json
import random
from fractions import Fraction
from itertools import combinations
from math import prod

import pytest

import verify
from tests.checker.tampering import REMOVE, alterations, altered, places
from tests.interfaces import brute, test_parts
from tests.interfaces.solving import met_sets
from verify.lean import distances
from verify.lean.checking import ACCEPTED, REJECTED, UNCOVERED, expand, run_checker

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("lean")]

SHAPES = [((2,), 4), ((2, 2), 4), ((3,), 6), ((3, 2), 6), ((2, 2), 7), ((5,), 5), ((2, 2, 2), 8), ((4, 2), 5)]
RUNS = [{}, {"run_mean": "1/2"}, {"run_length": 0}, {"run_length": 3}, {"run_mean": 3}]


def verdict(certificate):
    return run_checker(certificate, expand(certificate))


def seeded(seed):
    """A table, and how it is sampled. Those of bits are written as bits, and others may have unlisted readings."""
    rng, (sizes, n) = random.Random(seed), SHAPES[seed % len(SHAPES)]
    model = brute.valued(rng, sizes, n, noise=rng.choice([0.15, 0.3]), unlisted=0.1 * (max(sizes) > 2))
    if max(sizes) == 2:
        model["variables"] = list(model["variables"]) if seed % 3 else len(sizes)
        for row in model["states"].values():
            row["reads"] = "".join("0" if value == "a" else "1" for value in row["reads"])
    return model, RUNS[seed % len(RUNS)], n % prod(sizes) > 0 or seed % 3 == 0


def claiming(certificate, **bounds):
    claimed = certificate | {key: str(bound) for key, bound in bounds.items()}
    return claimed | {"status": "exact" if claimed["lower"] == claimed["upper"] else "bounded"}


def assert_tight(certificate):
    """The claim is verified, and with the same evidence no stronger one is."""
    evidence, value, hair = expand(certificate), Fraction(certificate["upper"]), Fraction(1, 10**80)
    code, words = run_checker(certificate, evidence)
    assert (code, "is exactly" in words) == (ACCEPTED, True), words
    assert run_checker(claiming(certificate, lower=value + hair, upper=value + hair), evidence)[0] != ACCEPTED
    if value:
        assert run_checker(claiming(certificate, lower=0, upper=value - hair), evidence)[0] == REJECTED


def test_the_reference_cases_are_verified(shared):
    for name in ("interfaces.json", "interfaces-values.json"):
        for case in json.loads((shared / "cases" / name).read_text()):
            runs = {key: case[key] for key in ("run_mean", "run_length") if key in case}
            for key, added in (("distance", False), ("distance_added", True)):
                if case.get(key) is not None:
                    result = verify.distance(case["interface"], added_states=added, recheck="never", **runs)
                    assert result.value == Fraction(case[key])
                    assert verdict(result.certificate())[0] == ACCEPTED, case["name"]


@pytest.mark.parametrize("seed", range(12))
def test_distances_and_laws_are_verified(seed):
    model, runs, added = seeded(seed)
    assert_tight(verify.distance(model, added_states=added, **runs).certificate())
    laws = verify.laws(model, **runs).certificate()
    assert verdict(laws)[0] == ACCEPTED
    assert run_checker(laws | {"violation_rate": "1/1009"})[0] == REJECTED


@pytest.mark.parametrize("seed", range(8))
def test_completions_are_verified(seed):
    model, runs, added = seeded(seed)
    first = verify.read_interface(model).variables[0]
    options = {"fewest": seed % 4 < 2, "keep": [None, "readers", first][seed % 3]}
    certificate = verify.complete(model, added_states=added, **options, **runs).certificate()
    if certificate["status"] == "infeasible":
        assert "keeps those entries" in verdict(certificate)[1]
        loose = altered(certificate, ("problem", "keep"), []) | {"keep": []}
        assert run_checker(loose, expand(certificate))[0] == REJECTED
    else:
        assert_tight(certificate)
        if options["keep"]:
            assert run_checker(certificate | {"lower": "0", "upper": None, "status": "infeasible"})[0] != ACCEPTED


def test_a_record_may_not_change_what_is_kept():
    certificate = verify.complete("split-corner").certificate()
    for name in {change["variable"] for change in certificate["disagreements"]}:
        code, words = run_checker(altered(certificate, ("problem", "keep"), [name]) | {"keep": [name]})
        assert (code, words) == (REJECTED, "the record changes an entry that is to be kept")


@pytest.mark.parametrize("model", ["record:m=3,cubes=2", "twist", "split-corner"])
def test_the_verdict_on_the_laws_is_verified(model):
    certificate = verify.laws(model, run_mean=1).certificate()
    assert verdict(certificate)[0] == ACCEPTED
    assert run_checker(certificate | {"holds": not certificate["holds"]})[0] == REJECTED
    for rate in {"0", "1"} - {certificate["violation_rate"]}:
        assert run_checker(certificate | {"violation_rate": rate})[0] == REJECTED


def test_a_proof_by_parts_is_verified():
    certificate = test_parts.certificate()
    assert_tight(certificate)
    parts = certificate["proof"]["lower"]["parts"]
    higher = [part | {"loads": [[9] * 6] * len(part["loads"])} for part in parts]
    for false in (parts * 2, parts[1:], higher, [part | {"limit": 0} for part in parts]):
        assert run_checker(altered(certificate, ("proof", "lower", "parts"), false))[0] == REJECTED


def test_a_proof_by_orbits_is_verified():
    certificate = verify.distance("twisted-rectangle", added_states=True).certificate()
    proof = certificate["proof"]["lower"]
    assert proof["kind"] == "orbits"
    assert_tight(certificate)
    for path, new, cause in [
        (("symmetries",), proof["symmetries"][:-1], "ask more"),
        (("symmetries", 0, "variables"), proof["symmetries"][0]["variables"][::-1], "changes the table"),
        (("symmetries", 0, "states", 0), proof["symmetries"][0]["states"][1], "no bijection"),
        (("facts", 0, "core"), proof["facts"][0]["core"][1:], "meets all"),
    ]:
        code, words = run_checker(altered(certificate, ("proof", "lower", *path), new))
        assert (code, cause in words) == (REJECTED, True), words


def test_a_clausal_proof_is_replaced_by_a_tree(monkeypatch):
    certificate = verify.distance(seeded(4)[0], engine="sat").certificate()
    assert run_checker(certificate) == (UNCOVERED, "the kind of proof 'clauses'")
    assert_tight(certificate)
    assert verdict(claiming(certificate, lower=Fraction(certificate["lower"]) / 2))[0] == ACCEPTED
    monkeypatch.setattr(distances, "MAX_EFFORT", -1)
    judged = verify.check(certificate, verified=True)
    assert (judged.accepted, judged.verified) == (True, False)


def test_other_questions_are_not_taken_for_these():
    record = verify.complete("split-corner").model
    for result in (verify.complete("split-corner", against=record), verify.distance("twist", worst_start=True)):
        assert verdict(result.certificate())[0] == UNCOVERED
    assert verdict(altered(verify.laws("twist").certificate(), ("problem", "laws"), {}))[0] == UNCOVERED


def with_cut(certificate, cut):
    """Whether the checker confirms a cut. It is added to a proof that does not use it."""
    facts = certificate["proof"]["lower"]["facts"]
    return run_checker(altered(certificate, ("proof", "lower", "facts"), [*facts, cut]))[0] == ACCEPTED


@pytest.mark.parametrize(("sizes", "added"), [((2, 2), True), ((2,), False), ((3,), True), ((4,), False)])
def test_cores_are_those_of_the_definition(sizes, added):
    rng = random.Random(7)
    model = brute.valued(rng, sizes, 4, noise=0.5) | {"start": None}
    certificate = verify.distance(model, added_states=added, engine="tuned").certificate()
    certificate["proof"] = expand(certificate) or certificate["proof"]
    met, entries = list(met_sets(model, added)), range(4 * (len(sizes) + sum(sizes)))
    triples = rng.sample(list(combinations(entries, 3)), 200)
    is_core = {triple: not any(kept.issuperset(triple) for kept in met) for triple in triples}
    for expected in (True, False):
        for triple in [triple for triple in triples if is_core[triple] == expected][:4]:
            assert with_cut(certificate, {"core": list(triple)}) == expected


@pytest.mark.parametrize("seed", [1, 3])
def test_both_checkers_read_the_same_problem(seed):
    """What Lean alone accepts after an alteration is true: the solver's answer to the altered problem is the same."""
    model, _, added = seeded(seed)
    certificate = verify.distance(model, added_states=added, run_mean=1).certificate()
    certificate["proof"] = expand(certificate) or certificate["proof"]
    rng, claim = random.Random(seed), ("lower", "upper", "status", "violation_rate", "added_states")
    paths = [path for path in places(certificate) if path[0] == "problem" or path[:2] == ("proof", "states")]
    others = [other for path in paths for other in alterations(certificate, path)]
    others = rng.sample(others, 20) + [rng.choice(alterations(certificate, (key,))) for key in claim]
    for other in [*others, altered(certificate, ("proof", "measure"), REMOVE)]:
        if run_checker(other)[0] == ACCEPTED:
            problem = other["problem"]
            answer = verify.distance(problem["interface"], run_mean=problem["run_mean"], added_states=added).to_json()
            assert [answer[key] for key in claim] == [other[key] for key in claim]


def test_variables_are_numbered_by_their_order():
    model = brute.valued(random.Random(2), (3, 2), 6, noise=0.3)
    model["variables"] = dict(zip("za", model["variables"].values(), strict=True))
    certificate = verify.complete(model, keep="a", fewest=True).certificate()
    assert verdict(certificate)[0] == ACCEPTED
    for order in (["a", "z"], ["z", "z"], ["z"]):
        assert run_checker(altered(certificate, ("problem", "interface", "order"), order))[0] == REJECTED


def test_long_fractions_are_shown_short():
    result = verify.distance(seeded(4)[0], run_length=400)
    code, words = verdict(result.certificate())
    assert code == ACCEPTED
    assert f"exactly {str(result.value.numerator)[:12]}.../{str(result.value.denominator)[:12]}...," in words


def test_names_and_values_of_any_kind_are_read():
    values = ["é\n", "😀", 1e-7, 2, 2.0, -0.5, False]
    names = [f"🙂{x}" for x in range(len(values))]
    states = {name: {"reads": [value], "writes": [names]} for name, value in zip(names, values, strict=True)}
    states[names[3]]["reads"] = [2.0]
    assert_tight(verify.distance({"variables": {"größe": values}, "states": states}).certificate())
