"""The certificates of `cost checkpoint`, `retry` and `joint`."""

import json
import random
from decimal import Context
from fractions import Fraction
from itertools import accumulate

import pytest
from jsonschema import Draft202012Validator

import verify
from tests.checker.tampering import alterations, altered, places
from tests.costs import brute
from verify import checker, costs
from verify.checker.costs.numbers import Judge

FAULTS = {"false_accept": "1%", "false_reject": "5%"}
POLICY = "status", "policy", "checks", "segments", "segment_count", "expected_cost", "failure_probability", "inputs"
RATES = ["1%", "30%", "2%", "9%", "1%", "20%"]
ANSWERS = {
    "checkpoint": lambda: costs.checkpoint(97, "1%", 3),
    "retry": lambda: costs.retry(100, "5%", 0.2, failure="1%", **FAULTS),
    "joint": lambda: costs.joint(100, "5%", 0.2, 2, **FAULTS),
    "uneven": lambda: costs.checkpoint(None, RATES[:4], 0.5),
    "budget": lambda: costs.checkpoint(None, RATES, 4, false_accept="10%", failure="8%"),
    "infeasible": lambda: costs.joint(100, "5%", 0.2, 2, missed="1%", failure="1%", **FAULTS),
}


def is_complete(document):
    verdict = checker.check(json.loads(json.dumps(document)))
    assert verdict.accepted, verdict
    return verdict.complete


@pytest.mark.parametrize("name", ANSWERS)
def test_each_altered_claim_is_rejected(name):
    document = json.loads(json.dumps(ANSWERS[name]().certificate()))
    Draft202012Validator(verify.schema("certificate")).validate(document)
    assert is_complete(document)
    for path in places(document):
        if path[0] in POLICY or (path[0] == "problem" and len(path) < 4) or path[0] == "proof":
            for false in alterations(document, path):
                verdict = checker.check(false)  # and whatever the damage, it does not raise
                assert path[0] not in POLICY or not verdict.accepted or false == document, path


@pytest.mark.parametrize(
    ("result", "freed", "reason"),
    [
        (lambda: costs.checkpoint(96, "1%", 3, interval=12), "interval", "is cheaper"),
        (lambda: costs.retry(100, "5%", 0.2, failure="1%", checks=3, **FAULTS), "checks", "fewer checks"),
        (lambda: costs.joint(100, "5%", 0.2, 2, checks=0, **FAULTS), "checks", "of 1 checks a step is cheaper"),
    ],
)
def test_a_true_price_is_not_passed_off_as_the_best(result, freed, reason):
    document = result().certificate()
    assert checker.check(document).complete
    freed = altered(document, ("problem", freed), None)
    assert not checker.check(freed).accepted
    assert reason in checker.check(freed | {"proof": {}}).reason


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({}, "laws, and none is cheaper;"),
        ({"failure": "1%"}, "none within the budget is cheaper"),
        ({"checks": 0}, "none with these checks is cheaper"),
        ({"interval": 3}, "none with these segments is cheaper"),
        ({"checks": 0, "interval": 3}, "laws; other"),
    ],
)
def test_the_verdict_names_the_rivals_that_were_tried(options, said):
    assert said in checker.check(costs.joint(100, "5%", 0.2, 2, **FAULTS, **options).certificate()).reason


def test_a_lower_bound_above_the_policy_is_rejected():
    document = costs.joint(100, "5%", 0, 2, false_accept="50%").certificate()
    assert (document["status"], checker.check(document).accepted) == ("bounded", True)
    for lower in (document["expected_cost"] + 1, "x"):
        assert not checker.check(document | {"lower": lower}).accepted


def test_a_lower_bound_is_checked_and_cannot_be_raised():
    rng = random.Random(0)
    rates = [Fraction(rng.randint(1, 200), 10_000) for _ in range(450)]
    for result in (
        costs.checkpoint(None, rates, 3, false_accept="1%", failure="4.53%"),
        costs.checkpoint(20521, "0.00016", 875, false_accept="65%", restart_cost=61250, failure="93.1%"),
    ):
        document = result.certificate()
        assert (result.status, is_complete(document)) == ("bounded", True)
        assert not checker.check(document | {"lower": result.expected_cost * (1 + 1e-9)}).accepted
    assert not checker.check(document | {"lower": document["lower"] * 1.0001}).accepted
    assert not checker.check(document | {"status": "exact", "lower": None}).accepted


@pytest.mark.parametrize("seed", range(25))
def test_the_planners_and_the_checker_agree(seed):
    rng = random.Random(seed)

    def some(*names):
        return {name: Fraction(rng.randint(1, 30), 100) for name in names if rng.random() < 0.5}

    chain = rng.randint(1, 40), Fraction(rng.randint(0, 30), 100), Fraction(rng.randint(1, 20), 10)
    shared = some("false_accept", "false_reject", "missed", "restart_cost", "failure")
    local = {"short_circuit": rng.random() < 0.5}
    segment = some("segment_false_reject", "segment_false_accept", "transfer_price")
    for result in [
        costs.checkpoint(*chain, **shared),
        costs.retry(*chain, **{"failure": "1/2"} | shared, **local),
        costs.joint(*chain, 2, **shared, **local, **segment),
    ]:
        assert is_complete(result.certificate())
        if result.status == "exact" and not result._chain.segment_false_accept:
            assert is_complete(result.certificate() | {"proof": {}})  # as stored certificates have it


def claiming(document, chain, checks, lengths):
    """The certificate, with another policy and its true figures."""
    cost, failure = brute.forecast(chain, checks, lengths)
    segments = {"segments": [{"length": k, "count": 1} for k in lengths], "segment_count": len(lengths)}
    policy = {"kind": "joint" if checks else "rollback", "votes": 1, "checks": checks, **segments}
    figures = {"expected_cost": float(cost), "failure_probability": float(failure), "lower": None}
    return document | figures | segments | {"status": "exact", "policy": policy, "checks": checks}, cost, failure


@pytest.mark.slow
def test_no_proof_makes_a_dearer_policy_the_best():
    refuted = 0
    for seed in range(30):
        (chain, budget), rng = brute.any_chain(seed, 6), random.Random(seed)
        result, n = costs.joint(**chain, failure=budget), chain["steps"]
        if result.status != "exact" or result.checks > 3:
            continue
        lengths = [length for length, count in result.segments for _ in range(count)]
        best, honest = brute.forecast(chain, result.checks, lengths)[0], result.certificate()
        for _ in range(3):
            checks, other = max(0, result.checks + rng.choice([-1, 0, 0, 1])), brute.any_cut(rng, n)
            document, cost, failure = claiming(honest, chain, checks, other)
            ends = list(accumulate(other))
            starts = [max([0] + [end for end in ends if end < j]) for j in range(1, n + 1)]
            own = [part | {"price": rng.choice(["0", "7"]), "starts": starts} for part in honest["proof"]["ranges"]]
            for proof in (honest["proof"], {"ranges": own}, {"ranges": [{"fewest": 0, "most": None}]}, {}):
                if cost > best or (budget is not None and failure > budget):
                    verdict, refuted = checker.check(document | {"proof": proof}), refuted + 1
                    assert not verdict.complete, (seed, checks, other, proof)
                    assert not (proof and verdict.accepted)
    assert refuted > 100


def test_a_budget_that_can_be_met_is_not_passed_off_as_infeasible():
    nothing = dict.fromkeys(["policy", "expected_cost", "failure_probability", "lower", "checks", "segment_count"])
    for seed in range(30):
        chain, budget = brute.any_chain(seed, 5)
        for result in (
            costs.joint(**chain, failure=budget, interval=[None, min(2, chain["steps"])][seed % 2]),
            costs.retry(**{name: chain[name] for name in brute.LOCAL}, failure=budget or 0),
        ):
            claims = nothing | {"status": "infeasible", "segments": []}
            verdict = checker.check({key: claims.get(key, value) for key, value in result.certificate().items()})
            assert (verdict.accepted, verdict.complete) == (result.status == "infeasible",) * 2, seed


@pytest.mark.parametrize("accept", [0, "5%", "60%", "95%"])
def test_any_worse_start_in_the_proof_is_found(accept):
    """Each prefix is a problem of its own, so this holds the shortcuts of the check against every pair of places."""
    rng = random.Random(accept)
    rates = [Fraction(rng.randint(1, 999), rng.choice([1000, 30_000, 30_000])) for _ in range(14)]
    document = costs.checkpoint(None, rates, "7/3", false_accept=accept, restart_cost=5).certificate()
    starts = document["proof"]["ranges"][0]["starts"]
    for end, start in enumerate(starts):
        for other in {0, start - 1, start + 1, end} & set(range(end + 1)) - {start}:
            false = altered(document, ("proof", "ranges", 0, "starts", end), other)
            assert "cheaper than the one that the proof gives" in checker.check(false).reason, (end, other)


@pytest.mark.parametrize(
    "result",
    [
        lambda: costs.retry(10**6, "5%", 0.2, failure="1%", **FAULTS),
        lambda: costs.retry(10**18, "5%", 0.2, failure="1%", false_accept=1 - 1e-12),
        lambda: costs.retry(10**18, "99.9%", 1, failure="1%", missed="1/2", **FAULTS),
        lambda: costs.retry(10**18, "5%", 1, failure=0, **FAULTS),
        lambda: costs.retry(10, "5%", 1, failure=0, checks=10**18, **FAULTS),
        lambda: costs.checkpoint(10**18, "99.9%", 3, false_accept="1/2"),
        lambda: costs.checkpoint(10**18 - 7, "1e-17", 3, false_accept="10%", failure="70%"),
        lambda: costs.checkpoint(10**18, "99.9%", 3, interval=10**18),
        lambda: costs.joint(10**18, "5%", 0.2, 2, segment_false_accept="1%", failure="1%", **FAULTS),
        lambda: costs.joint(None, RATES * 50, 0, 0),
        lambda: costs.checkpoint(None, ["1%"] * 150 + [0] * 50 + ["0.2%"] * 150, 3, false_accept="30%"),
        lambda: costs.checkpoint(None, ["1e-400", "2e-400"] * 5, "1e-399", false_accept="30%"),
        pytest.param(
            lambda: costs.checkpoint(None, [f"{k * 7919 % 20011}e-6" for k in range(20_000)], 3, false_accept="1%"),
            marks=pytest.mark.slow,
        ),
    ],
)
def test_long_numbers_and_ties_are_checked_in_full(result):
    answer = result()
    assert answer.status != "bounded"
    assert is_complete(answer.certificate())


def test_the_estimate_tells_a_quick_check_from_a_slow_one():
    assert costs.joint(10**18, "5%", 0.2, 2, **FAULTS)._check_effort < 10**6
    few, many = (costs.checkpoint(None, RATES * times, 1)._check_effort for times in (1, 50))
    assert 10 * few < many < 10**6


def test_intervals_enclose_the_exact_value():
    def encloses(interval, value):
        unit = Fraction(2) ** interval.exponent
        return interval.low * unit <= value <= interval.high * unit

    rng, a, context = random.Random(0), Judge(24).quickest, Context(prec=60)
    for _ in range(400):
        x, y = (Fraction(rng.randint(0, 99), rng.randint(1, 99)) * Fraction(2) ** rng.randint(-40, 40) for _ in "xy")
        one, other, times = a.of(x), a.of(y), rng.randint(1, 9)
        for found, due in [
            (one + other, x + y),
            (a.of(x + y) - other, x),
            (one * other, x * y),
            (one / a.of(y + 1), x / (y + 1)),
            (one**times, x**times),
            (one.compounded(times), (1 + x) ** times - 1),
            (one.least(other), min(x, y)),
            (one.log1p(), Fraction(context.ln(context.divide(x.numerator + x.denominator, x.denominator)))),
        ]:
            assert encloses(found, due), (x, y)
        assert one.sign(other) in (None, (x > y) - (x < y))
