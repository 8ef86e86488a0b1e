import copy
import random
from fractions import Fraction
from itertools import combinations, product

import pytest

import verify
from tests.interfaces import brute
from verify.interfaces import worst_question
from verify.interfaces.matrix_games import solve_game


def test_both_mixes_of_a_game_reach_its_value():
    for seed in range(200):
        rng = random.Random(seed)
        width = rng.randint(1, 6)
        matrix = [rng.choices([0, 0, 1, 2, 10**20], k=width) for _ in range(rng.randint(1, 6))]
        value, rows, columns = solve_game(matrix)
        assert min(rows + columns) >= 0
        assert min(sum(map(int.__mul__, row, columns)) for row in matrix) == value * sum(columns)
        assert max(sum(map(int.__mul__, column, rows)) for column in zip(*matrix, strict=True)) == value * sum(rows)


def worst_of_pairs(model, mean):
    """On two states, the greatest distance lies at an end, or where two columns weigh the same."""
    alone = {x: brute.measure(model | {"start": {x: "1"}}, run_mean=mean) for x in model["states"]}
    records = set()
    for placement in brute.placements(model, True):
        changed = list(brute.changed(model, placement))
        records.add(frozenset(frozenset(x for x, c in changed if c == column) for _, column in changed))
    worst = 0
    for one, other in combinations(alone.values(), 2):
        line = {xs: (sum(one[x] for x in xs), sum(other[x] for x in xs)) for xs in frozenset().union(*records)}
        pairs = product(line.values(), repeat=2)
        crossings = {Fraction(d - b) / (a - b - c + d) for (a, b), (c, d) in pairs if a - b != c - d}
        for w in (w for w in {0, 1, *crossings} if 0 <= w <= 1):
            mass = {xs: w * a + (1 - w) * b for xs, (a, b) in line.items()}
            worst = max(worst, min(max(map(mass.get, record), default=0) for record in records))
    return worst


@pytest.mark.parametrize("seed", [0, 1, 2, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(3, 24))])
def test_pairs_against_brute_force(seed):
    rng = random.Random(seed)
    model, mean = brute.valued(rng, rng.choice([(2,), (3,), (2, 2)]), 3, 0.3), rng.choice([0, 1, Fraction(5, 2)])
    found = verify.distance(model, worst_start=True, support=2, run_mean=mean, added_states=True)
    assert (found.value, found.checked) == (worst_of_pairs(model, mean), True)
    assert len(found.start) <= 2
    assert verify.distance(model, start=found.start, run_mean=mean, added_states=True).value == found.value


@pytest.fixture(scope="module")
def certificate():
    return verify.distance("twist", worst_start=True, support=2, run_mean=1).certificate()


def test_a_start_that_is_not_the_worst_is_rejected(certificate):
    assert verify.check(certificate).complete
    mild = verify.distance("twist", worst_start=True, support=1, run_mean=1).certificate()
    assert Fraction(mild["upper"]) < Fraction(certificate["upper"])
    assert not verify.check(mild | {"problem": certificate["problem"]}).accepted
    cover = {key: certificate["proof"][key] for key in ("cases", "records", "measures")}
    forged = mild | {"problem": certificate["problem"], "proof": mild["proof"] | cover}
    assert verify.check(forged).reason == "a case allows a start that is worse"


def first(certificate, key):
    return next(step for step in certificate["proof"]["cases"] if key in step)


@pytest.mark.parametrize(
    ("tamper", "reason"),
    [
        (lambda c: c["proof"]["cases"].pop(), "left open"),
        (lambda c: c["proof"]["cases"].append({"weights": []}), "left over"),
        (lambda c: c["proof"].update(cases=[{"weights": []}]), "no bound"),
        (lambda c: first(c, "columns")["columns"].pop(), "leaves out a column"),
        (lambda c: first(c, "weights")["weights"].pop(), "weigh each"),
        (lambda c: first(c, "record").update(record=-1), "range"),
        (lambda c: c["proof"]["measures"].reverse(), "not that of the runs"),
        (lambda c: c["proof"]["records"][0].update({"00z0": c["proof"]["records"][0]["00z1"]}), "share a position"),
        (lambda c: c["problem"].update(support=1), "not among those"),
        (lambda c: c["problem"].update(fewest=True), "other options"),
        (lambda c: c["problem"].update(question="distance"), "'start'"),
    ],
)
def test_tampering(certificate, tamper, reason):
    tamper(changed := copy.deepcopy(certificate))
    verdict = verify.check(changed)
    assert not verdict.accepted
    assert reason in verdict.reason


def test_a_search_that_stops_gives_checked_bounds(monkeypatch, certificate):
    monkeypatch.setattr(worst_question, "MAX_CASES", 8)
    for options, cause in (({}, "reach"), ({"timeout": 0}, "timeout")):
        found = verify.distance("twist", worst_start=True, support=2, run_mean=1, recheck="always", **options)
        assert (found.status, found.unsettled, found.checked) == ("bounded", cause, True)
        assert found.lower <= Fraction(certificate["upper"]) <= found.upper


def test_ctrl_c_gives_the_bounds_so_far():
    def stop(lower, upper):
        raise KeyboardInterrupt

    with pytest.raises(verify.Interrupted) as stopped:
        verify.distance("twist", worst_start=True, run_mean=1, progress=stop)
    assert verify.check(stopped.value.result.certificate()).complete


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        ("twist", {"support": 2}, "ask for that too"),
        ("twist", {"support": 0, "worst_start": True}, "support: .*at least 1"),
        ("twist:m=10", {"worst_start": True}, "past the limit"),
    ],
)
def test_bad_options(model, options, message):
    with pytest.raises(verify.InputError, match=message):
        verify.distance(model, **options)


def test_a_certificate_covers_the_depth_of_its_samples():
    certificate = verify.distance("exact-to-depth-3").certificate()
    assert verify.check(certificate).claim.endswith("exactly 1/6, and the samples are exact to depth 3")
    assert not any(verify.check(certificate | {"exact_depth": depth}).accepted for depth in (2, 4, "3", "inf"))
    del certificate["exact_depth"]
    assert verify.check(certificate).claim.endswith("exactly 1/6")
