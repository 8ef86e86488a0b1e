"""Distances where variables have any number of values."""

import json
import random
from fractions import Fraction
from itertools import product
from math import prod

import pytest
import z3
from pysat.formula import CNF
from pysat.solvers import Solver

import verify
from tests.benchmarks.instances import loggers, planted_values
from tests.interfaces import brute
from tests.interfaces.solving import bounds_of, by_sat, by_tree, certified, met_sets, problem_of, question
from verify.checker.interfaces import encoding as trusted_encoding
from verify.checker.interfaces.cuts import derive, is_core
from verify.checker.reading import Rejected
from verify.interfaces import problem as problem_module
from verify.interfaces.engines import encoding
from verify.interfaces.engines.bounding.separation import Separator
from verify.interfaces.engines.placing.pieces import compatible

TINY = [((3,), 1), ((3,), 3), ((3,), 4), ((4,), 4), ((5,), 3), ((3, 2), 2), ((2, 3), 3), ((2, 2), 4), ((3, 3), 2)]
RUNS = [{}, {}, {"run_mean": "1/2"}, {"run_mean": 3}, {"run_length": 2}]


def drawn(seed, shapes):
    rng = random.Random(seed)
    sizes, n = rng.choice(shapes)
    return (
        brute.valued(rng, sizes, n, unlisted=rng.choice([0, 0, 0.2])),
        n % prod(sizes) != 0 or rng.random() < 0.4,
        rng,
    )


@pytest.mark.parametrize("seed", [*range(45), *(pytest.param(s, marks=pytest.mark.slow) for s in range(45, 300))])
def test_agrees_with_every_placement(seed):
    model, added, rng = drawn(seed, TINY)
    runs, engine = rng.choice(RUNS), ["tuned", "sat", "z3"][seed % 3]
    masses = brute.measure(model, **runs)
    result = verify.complete(model, added_states=added, engine=engine, **runs)
    assert result.value == brute.distance(model, masses, added) == brute.disagreement(model, masses, result.placement)
    assert result.violation_rate == sum(masses[x] for x in masses if brute.failing_laws(model, x))
    record = result.to_json()["model"]
    assert not any(brute.failing_laws(record, x) for x in record["states"])
    assert certified(result)


@pytest.mark.slow
@pytest.mark.parametrize("seed", [*range(15), *(pytest.param(s, marks=pytest.mark.slow) for s in range(15, 80))])
def test_the_tree_and_sat_agree(seed):
    model, added, rng = drawn(seed, [((3,), 6), ((4,), 8), ((3, 2), 6), ((2, 3), 7), ((3, 3), 5)])
    problem = problem_of(model, added, **rng.choice(RUNS))
    assert by_tree(problem) == by_sat(problem)


@pytest.mark.parametrize("seed", range(12))
def test_cores_are_what_no_candidate_meets(seed):
    model, _, rng = drawn(seed, [((3,), 4), ((4,), 4), ((3, 2), 3)])
    problem, candidates = problem_of(model, True), list(met_sets(model, True))
    for _ in range(40):
        conditions = rng.sample(range(problem.n * problem.width), rng.randint(1, 7))
        possible = any(met.issuperset(conditions) for met in candidates)
        assert compatible(problem, conditions) == possible != is_core(question(problem, 0).table, conditions)


def test_every_separated_cut_holds_of_every_candidate():
    kinds = set()
    for seed in range(24):
        model, _, rng = drawn(seed, [((3,), 6), ((3, 2), 6), ((4,), 4)])
        separator = Separator(problem := problem_of(model, False))
        separator.follow(bounds_of(problem).changed)
        h = {entry: rng.choice([0.0, 0.0, 0.3, 0.5, 1.0]) for entry in range(problem.n * problem.width)}
        cuts = separator.cores(h) + separator.cliques(h) + separator.pigeons(h) + separator.cardinalities(h)
        cuts += separator.crowded_pins(h, readers_only=True)
        kinds.update(next(iter(cut.reason)) for cut in cuts)
        derived = [derive(question(problem, 0), cut.reason) for cut in cuts]
        for (conditions, failing), met in product(derived, met_sets(model, False)):
            assert sum(condition not in met for condition in conditions) >= failing
    assert kinds == {"core", "clique", "pigeons", "pins"}


@pytest.mark.parametrize("seed", range(8))
def test_the_checker_derives_nothing_false_from_forged_pins_and_pigeons(seed):
    model, _, rng = drawn(seed, [((3,), 3), ((4,), 4), ((2, 2), 4)])
    asked, candidates = question(problem := problem_of(model, False), 0), list(met_sets(model, False))
    entries, accepted = range(problem.n * problem.width), 0
    for _ in range(1500):
        rows = [rng.choices(entries, k=rng.choice([1, 1, 1, 2])) for _ in range(rng.randint(0, 3))]
        try:
            conditions, failing = derive(asked, rng.choice([{"pins": rows}, {"pigeons": [row[0] for row in rows]}]))
        except Rejected:
            continue
        accepted += len(rows) > 1
        assert all(sum(condition not in met for condition in conditions) >= failing for met in candidates)
    assert accepted


@pytest.mark.parametrize("seed", range(20))
def test_the_solver_and_the_checker_write_the_same_formula(seed):
    model, added, rng = drawn(seed, [((3,), 6), ((3, 2), 6), ((2, 4), 8), ((3, 3), 4)])
    problem = problem_of(model, added)
    cap, shift = rng.randint(0, min(problem.scale, 300)), max(0, problem.scale.bit_length() - 8)
    ours, theirs = encoding.Formula(problem, cap, shift), trusted_encoding.Formula(question(problem, cap), shift)
    assert (ours.variables, ours.clauses) == (theirs.variables, theirs.clauses)


@pytest.mark.parametrize("seed", range(6))
def test_exports_are_satisfiable_just_above_the_best_score(seed, tmp_path):
    model, added, _ = drawn(seed, [((3,), 3), ((3, 2), 3), ((4,), 4)])
    del model["start"]
    result = verify.complete(model, added_states=added, fewest=seed % 2 == 0)
    for below, satisfiable in ((None, False), (result.value + Fraction(1, 100), True)):
        result.export(tmp_path / "q.cnf", below)
        result.export(tmp_path / "q.smt2", below)
        with Solver(name="glucose4", bootstrap_with=CNF(from_file=str(tmp_path / "q.cnf"))) as solver:
            assert solver.solve() == satisfiable
        smt_solver = z3.Solver()
        smt_solver.from_file(str(tmp_path / "q.smt2"))
        assert smt_solver.check() == (z3.sat if satisfiable else z3.unsat)


@pytest.mark.parametrize("seed", range(6))
def test_the_steps_for_large_tables_reach_the_same_distance(seed, monkeypatch):
    model = planted_values(seed, (3, 4), 60, corruptions=1 + 2 * seed)
    plain = by_tree(problem_of(model, seed % 2 == 0))
    monkeypatch.setattr(problem_module, "LARGE", 0)
    assert (large := problem_of(model, seed % 2 == 0)).is_large
    assert by_tree(large) == plain


@pytest.mark.parametrize("suffix", [".json", ".toml", ".csv"])
@pytest.mark.parametrize("seed", range(8))
def test_a_written_model_reads_back(seed, suffix, tmp_path):
    model, _, _ = drawn(seed, [((2,), 3), ((2, 2), 5)] if suffix == ".toml" else [((6,), 4), ((3, 5), 6), ((2, 2), 4)])
    table = verify.read_interface(model)
    verify.write_interface(table, tmp_path / f"m{suffix}")
    back = verify.read_interface(tmp_path / f"m{suffix}")
    assert (back._texts, back.unlisted, back.reads, back.setters, back.start) == (
        table._texts,
        table.unlisted,
        table.reads,
        table.setters,
        table.start,
    )
    assert suffix == ".csv" or back == table


def test_two_listed_values_are_bits_under_other_names():
    bits = verify.read_interface("twist")
    document = json.loads(json.dumps(verify.complete(bits).certificate()["problem"]["interface"]))
    for row in document["states"].values():
        row["reads"] = [["off", "on"][int(bit)] for bit in row["reads"]]
    result = verify.distance(document | {"variables": {"a": ["off", "on"], "b": ["off", "on"]}})
    assert result.value == verify.distance(bits).value
    assert {label for _, label in result.placement.values()} == set(product(["off", "on"], repeat=2))
    assert "a=on" in str(result) or "a=off" in str(result)
    assert certified(result)


def test_an_unlisted_reading_is_a_changed_entry():
    states = {x: {"reads": [x], "writes": [["a", "b", "c"]]} for x in "ab"}
    states["c"] = {"reads": [{"unlisted": "C!"}], "writes": [["a", "b", "c"]]}
    result = verify.distance({"variables": {"v": ["a", "b", "c"]}, "states": states})
    assert [(d.state, d.write, d.old, d.new) for d in result.disagreements] == [("c", None, -1, 2)]
    assert "C!" in str(result)


@pytest.mark.slow
def test_three_loggers_over_all_six_levels():
    model = loggers(3, 6, unset_is_listed=True)
    results = [verify.distance(model, run_mean=6, added_states=added) for added in (False, True)]
    assert [result.value for result in results] == [Fraction(4, 15), Fraction(50, 189)]
    assert all(map(certified, results))


@pytest.mark.slow
def test_the_reference_cases(shared):
    for case in json.loads((shared / "cases" / "interfaces-values.json").read_text()):
        runs = {key: case[key] for key in ("run_mean", "run_length") if key in case}
        for key, added in (("distance", False), ("distance_added", True)):
            if case[key] is not None:
                result = verify.distance(case["interface"], added_states=added, **runs)
                assert result.value == Fraction(case[key])
                assert certified(result), case["name"]
