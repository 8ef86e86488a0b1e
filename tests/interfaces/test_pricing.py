"""Branch and price: the engine alone against enumeration and SAT, and its proofs against tampering."""

import random
from dataclasses import replace
from itertools import product

import pytest
from jsonschema import Draft202012Validator

import verify
from tests.benchmarks.instances import planted_values, random_table
from tests.checker.tampering import REMOVE, alterations, altered, places
from tests.interfaces import brute
from tests.interfaces.solving import bounds_of, by_sat, certified, problem_of, question
from verify.checker.interfaces.claims import check_lower_bound
from verify.checker.interfaces.partitions import surpluses
from verify.checker.reading import Rejected
from verify.interfaces.engines.pricing import branch_and_price, master


def by_pricing(problem):
    bounds = bounds_of(problem, proved := [])
    list(branch_and_price.slices(bounds))
    return bounds, proved


def least_weight(model, problem):
    index = {name: x for x, name in enumerate(model["states"])}
    changes = (brute.changed(model, placement) for placement in brute.placements(model, problem.cubes is None))
    return min(max(problem.column_weights(index[x] * problem.width + c for x, c in cells)) for cells in changes)


@pytest.mark.parametrize(("m", "n", "added_states"), [(1, 4, True), (1, 6, False), (2, 4, False), (2, 3, True)])
def test_pricing_alone_agrees_with_enumeration(m, n, added_states):
    for seed, start in enumerate(["uniform", "skewed", "single"]):
        model = random_table(seed, m, n, start)
        bounds, _ = by_pricing(problem := problem_of(model, added_states, run_length=seed))
        assert bounds.lower == bounds.upper == least_weight(model, problem)


@pytest.mark.slow
def test_pricing_alone_agrees_with_sat():
    kinds = set()
    for seed in range(6):
        model = random_table(seed, 2, 8, ["uniform", "skewed"][seed % 2])
        problem = problem_of(model, seed % 3 == 0, run_mean="1000001/1000000" if seed == 1 else 0)
        bounds, proved = by_pricing(problem)
        assert bounds.lower == bounds.upper == by_sat(problem)
        kinds.update(key for step in proved[-1].proof["steps"] for key in step)
    assert kinds == {"split", "overfull", "budgets", "prices"}


@pytest.mark.parametrize(("m", "n"), [(2, 5), (3, 3)])
def test_the_checker_meets_each_piece_once(m, n):
    rng, problem = random.Random(m), problem_of(random_table(m, m, n), True)
    gains, prices = ([rng.randint(-9, 9) for _ in range(count)] for count in (n * problem.width, n))
    best, count = {}, 0
    for labels in product([None, *range(1 << m)], repeat=n):
        members = {x: label for x, label in enumerate(labels) if label is not None}
        if not members or len(set(members.values())) < len(members):
            continue
        effects = {e: problem.effect(e) for e in range(len(gains)) if e // problem.width in members}
        kept = {e: {x, y} for e, (x, y, i, a) in effects.items() if labels[y] == labels[x] & ~(1 << i) | a << i}
        reached = {min(members)}
        for _ in members:
            reached = reached.union(*(ends for ends in kept.values() if ends & reached))
        if len(reached) == len(members):
            shape = sum(1 << label for label in members.values())
            surplus = sum(gains[e] for e in kept) - sum(prices[x] for x in members)
            best[shape], count = max(best.get(shape, surplus), surplus), count + 1
    assert surpluses(question(problem, 0).table, gains, prices, count) == (best, count)
    assert master.Master(problem).count == count > n << m


def branching():
    """A problem, its distance, and a proof that splits."""
    bounds, proved = by_pricing(problem := problem_of(random_table(1, 2, 8, "skewed"), False))
    assert bounds.settled
    assert len(proved[-1].proof["steps"]) > 1
    return problem, bounds.upper, proved[-1].proof


@pytest.mark.slow
def test_no_tampering_proves_too_much():
    problem, distance, proof = branching()
    for path in random.Random(0).sample(list(places(proof)), 20):
        for false in alterations(proof, path):
            with pytest.raises(Rejected):
                check_lower_bound(question(problem, distance), false)


def test_a_damaged_proof_is_rejected():
    problem, distance, proof = branching()
    steps, asked = proof["steps"], question(problem, distance - 1)
    leaf = next(k for k, step in enumerate(steps) if "prices" in step)
    for path, new, reason in [
        (("steps",), steps[:-1], "leaves a case open"),
        (("steps",), [*steps, steps[-1]], "follow the end"),
        (("steps",), [steps[0], *steps], "is fixed"),
        (("steps",), [steps[leaf]], "does not close"),
        (("steps", leaf), {"overfull": 0}, "does not close"),
        (("steps", leaf, "prices"), [0] * problem.n, "does not close"),
        (("steps", leaf, "prices"), [0], "lacks"),
        (("steps", leaf, "budgets"), [0] * problem.width, "does not close"),
        (("steps", leaf, "budgets", 0), -1, "range"),
        (("pieces",), proof["pieces"] - 1, "number of pieces"),
        (("pieces",), proof["pieces"] + 1, "number of pieces"),
    ]:
        with pytest.raises(Rejected, match=reason):
            check_lower_bound(asked, altered(proof, path, new))
    with pytest.raises(Rejected, match="does not close"):
        check_lower_bound(replace(asked, added_states=True), proof)
    for model in (random_table(0, 4, 16), planted_values(0, (3,), 6, 2)):
        with pytest.raises(Rejected, match="up to three bits"):
            check_lower_bound(question(problem_of(model, False), 0), proof)


def test_too_many_pieces_are_left_to_other_methods(monkeypatch):
    monkeypatch.setattr(master, "MOST_PIECES", 100)
    assert by_pricing(problem_of(random_table(0, 2, 16), False))[1] == []


@pytest.mark.slow
def test_a_random_table_is_settled_by_its_pieces():
    result = verify.distance(random_table(0, 2, 32))
    document, validator = result.certificate(), Draft202012Validator(verify.schema("certificate"))
    assert result.status == "exact"
    assert document["proof"]["lower"]["kind"] == "pieces"
    assert certified(result)
    assert "pieces of cubes" in " ".join(str(result).split())
    validator.validate(document)
    assert not validator.is_valid(altered(document, ("proof", "lower", "pieces"), REMOVE))
    assert not verify.check(altered(document, ("proof", "lower", "steps", 0, "facts"), [])).accepted
