"""Independent parts: the engine alone against SAT, and its proofs against enumeration."""

import random
import tracemalloc
from itertools import product

import pytest
from jsonschema import Draft202012Validator

import verify
from tests.benchmarks.instances import planted
from tests.checker.tampering import REMOVE, alterations, altered, places
from tests.interfaces.solving import bounds_of, question
from tests.interfaces.test_engines import by_sat, problem_of
from verify.checker.interfaces.claims import check_lower_bound
from verify.checker.interfaces.cuts import equivalents
from verify.checker.interfaces.parts import Sums
from verify.checker.interfaces.tree import open_cases
from verify.checker.reading import Rejected
from verify.interfaces.engines.bounding import parts
from verify.interfaces.engines.bounding.knapsack import Knapsack

HUGE = 1 << 20_000


def by_parts(problem, duals):
    bounds = bounds_of(problem, proved := [])
    list(parts.slices(bounds, duals))
    return bounds, proved


def certificate():
    """A small one whose proof is by parts. The default engine turns to them only on larger tables."""
    model = planted(1, m=2, n=24, corruptions=1, twists=3)
    _, proved = by_parts(problem_of(model, True), [0, 0, 1, 1, 1, 1])
    return altered(verify.distance(model, added_states=True).certificate(), ("proof", "lower"), proved[-1].proof)


def test_the_schema_knows_a_proof_by_parts():
    document, validator = certificate(), Draft202012Validator(verify.schema("certificate"))
    assert verify.check(document).complete
    validator.validate(document)
    for path in [("prices",), *(("parts", 0, key) for key in ("states", "limit", "loads", "facts", "steps"))]:
        assert not validator.is_valid(altered(document, ("proof", "lower", *path), REMOVE))


@pytest.mark.slow
def test_parts_alone_agree_with_sat():
    settled = 0
    for seed in range(12):
        start = ["uniform", "skewed"][seed % 2]
        problem = problem_of(planted(seed, m=2, n=24, corruptions=seed % 4, twists=3, start=start), True)
        bounds, _ = by_parts(problem, [0, 0, 1, 0, 1, 0] if seed % 3 else [1] * 6)
        assert bounds.lower <= by_sat(problem) <= bounds.upper
        settled += bounds.settled
    assert settled >= 9


@pytest.mark.slow
def test_parts_see_that_twists_come_in_lumps():
    # Each twist costs 2 in the setters of one variable, so 41 of them cannot be shared evenly.
    bounds, proved = by_parts(problem_of(planted(0, m=2, n=8 * 41, corruptions=0, twists=41), True), [0, 0, 1, 1, 1, 1])
    assert (bounds.lower, bounds.upper, proved[-1].proof["kind"]) == (42, 42, "parts")


def test_no_altered_proof_by_parts_proves_a_false_bound():
    problem = problem_of(planted(1, m=2, n=24, corruptions=1, twists=3), True)
    bounds, proved = by_parts(problem, [0, 0, 1, 1, 1, 1])
    assert bounds.settled
    true, too_far = proved[-1].proof, question(problem, bounds.upper)
    doubled = true | {"parts": true["parts"] * 2}
    higher = true | {"parts": [part | {"loads": [[9] * 6] * len(part["loads"])} for part in true["parts"]]}
    unlisted = true | {"parts": [part | {"limit": 10**6} for part in true["parts"]]}
    paths = random.Random(0).sample(list(places(true)), 120)
    for proof in [true, doubled, higher, unlisted, *(other for path in paths for other in alterations(true, path))]:
        with pytest.raises(Rejected):
            check_lower_bound(too_far, proof)


def rejection(asked, proof):
    """Why a proof is rejected, which must take little memory."""
    tracemalloc.start()
    try:
        with pytest.raises(Rejected) as caught:
            check_lower_bound(asked, proof)
        assert tracemalloc.get_traced_memory()[1] < 5_000_000
    finally:
        tracemalloc.stop()
    return str(caught.value)


@pytest.mark.parametrize(
    ("cap", "price", "load", "reason"),
    [(5, 1, HUGE, "fit under the cap"), (5, HUGE, 1, "prices"), (HUGE << 400_000, 1, 1, "too many vectors")],
    ids=["load", "price", "cap"],
)
def test_one_long_number_does_not_make_all_loads_long(cap, price, load, reason):
    loads = [[0] * 6, [load] * 6, *[[1] * 6] * 2000]
    part = {"states": [], "limit": 6 * cap * price, "loads": loads, "facts": [], "steps": [{"reaches": 0}]}
    asked = question(problem_of(planted(0, m=2, n=8, corruptions=0), True), cap)
    assert reason in rejection(asked, {"kind": "parts", "prices": [price] * 6, "parts": [part]})


def test_a_tree_is_rejected_in_little_memory():
    problem = problem_of(planted(0, m=2, n=400, corruptions=0), True)
    splits = [{"split": e} for e in {problem.equivalents(entry)[0] for entry in range(2400)}]
    for steps, reason in [
        (splits, "leaves a case open"),
        (splits * 2, "that is fixed"),
        ([*splits, {"facts": [], "budgets": [HUGE] * 6}], "budgets"),
        ([{"facts": [[0, HUGE]], "budgets": [0] * 6}], "weighted cut"),
    ]:
        assert reason in rejection(question(problem, 5), {"kind": "tree", "facts": [{"core": [0, ~0]}], "steps": steps})


def test_what_an_empty_case_implies_does_not_reach_the_next():
    # Changing the second entry is over the cap, so that case implies anything, even that the first is changed.
    asked = question(problem_of(planted(0, m=2, n=4, corruptions=0), True), 0)
    first, second, third = sorted({equivalents(asked.table, entry)[0] for entry in range(asked.entries)})[:3]
    anything = {"facts": [], "budgets": [1], "implies": [~first]}
    steps = [{"split": first}, {"split": second}, {"reaches": 0}, {"split": third}, anything]
    steps += [{"reaches": k} for k in (1, 2, 3)]
    cases = dict(open_cases(asked, {"facts": [], "steps": steps}, [0], lambda entry: (0, 1)))
    assert [first in cases[k] for k in (0, 2, 3)] == [False, False, True]


@pytest.mark.parametrize("seed", range(30))
def test_rooms_are_those_of_the_sums_within_the_cap(seed):
    rng = random.Random(seed)
    prices, cap = [rng.randrange(4) for _ in range(3)], rng.choice([7, 8, 15, 16, 20])
    fronts = [[[rng.choice([0, 0, 1, 3, 8, 17]) for _ in prices] for _ in range(rng.randint(1, 5))] for _ in range(4)]
    totals = {tuple(map(sum, zip(*loads, strict=True))) for loads in product(*fronts)}
    sums, knapsack = Sums(prices, fronts, cap), Knapsack(prices, fronts, cap)
    *_, last = rooms = list(sums.rooms())
    field, fitting = sums._shifts.step, {total for total in totals if max(total) <= cap}
    assert {tuple(cap - (room >> k * field) % (1 << field) for k in range(3)) for room in last} == fitting
    assert list(knapsack.layers()) == rooms
    chosen = knapsack.best()
    assert (chosen and max(map(sum, zip(*chosen, strict=True)))) == min(map(max, fitting), default=None)
