import math
from dataclasses import replace
from fractions import Fraction

import pytest

import verify
from tests.benchmarks.instances import planted
from tests.interfaces.subjects import twist
from verify.interfaces.domains import bits
from verify.interfaces.measure import Runs
from verify.interfaces.testers.theorems import Goal
from verify.testing import assert_composable

SMALL = [(1, 2), (1, 3), (2, 4), (2, 5), (2, 8), (3, 8)]


def goal(m, added=True, **changes):
    return replace(Goal(bits(m), Fraction(1, 10), Fraction(1, 10), Runs(), added, False), **changes)


def test_the_support_testers_chance_is_that_of_drawing_both_corners():
    result = verify.certify("split-corner", epsilon="1/2", delta="1/2", tester="support", samples=5)
    assert result.rejection_probability == 1 - Fraction(2, 2**5)


@pytest.mark.slow
@pytest.mark.parametrize("m", [1, 2, 3, 6])
def test_records_pass_within_the_papers_bounds_on_calls_and_depth(m):
    record = verify.Subject.from_table(planted(m, m, 3 << m, corruptions=0, start="skewed"))
    for tester, added, depth, calls, deepest in [
        ("audit", True, None, m * m + 5 * m, m + 1),
        ("audit", False, None, 2 * m * m + 6 * m, m + 1),
        *(("audit", added, d, 2 * m * m + 6 * m, d) for d in range(2, m + 1, 2) for added in (True, False)),
        ("laws", True, None, 2 * m * m + 2 * m, 2),
        ("ball", True, 3, (2 * m) ** 3 + 4 * m * m + 2 * m, 3),
        ("exactness", True, 2, 2 * m * m + 2 * m, 2),
    ]:
        for seed in range(3):
            options = {"tester": tester, "added_states": added, "depth": depth, "seed": seed, "samples": 1 + 10 * seed}
            result = verify.certify(record, epsilon="0.1", delta="0.1", run_mean=2, **options)
            assert result.verdict != "rejected"
            assert result.setter_calls <= min(calls * result.samples, result._test.setter_calls)
            assert result.depth <= deepest
    result = verify.certify(record, epsilon="0.9", delta="0.9", tester="support", run_mean=0, added_states=True)
    assert (result.verdict, result.depth) == ("certified", 1)
    assert result.setter_calls <= 2 * m * (3 << m)


def test_law_checks_pass_the_split_corner_and_the_audit_does_not():
    def verdict(**options):
        result = verify.certify("split-corner", epsilon="1/4", delta="1%", **options)
        assert result.distance.value == Fraction(1, 2)
        return result

    assert (verdict(tester="laws").verdict, verdict(tester="laws").rejection_probability) == ("passed", 0)
    assert verdict(tester="laws", lengthen=True).verdict == "rejected"
    audited = verdict(tester="audit")
    assert audited.rejection_probability >= Fraction(1, 2)
    assert len(audited.witness.writes) <= 4
    with pytest.raises(AssertionError):
        exec(audited.witness.script, {})


@pytest.mark.slow
def test_the_sampled_rate_of_rejection_is_the_exact_one():
    options = {"epsilon": "0.5", "delta": "0.5", "tester": "audit", "run_mean": 1, "samples": 1, "added_states": True}
    table = verify.read_interface("twist").with_start("00z0")
    seen = sum(verify.certify(twist, **options, seed=seed).verdict == "rejected" for seed in range(400))
    assert abs(seen / 400 - verify.certify(table, **options).rejection_probability) < 0.08


@pytest.mark.parametrize(
    ("model", "options", "lack"),
    [
        ("record", {"tester": "exactness"}, "Theorem 39"),
        ("record", {"tester": "laws", "run_length": 3}, "geometric runs"),
        ("record:m=1", {"tester": "ball", "run_mean": 1}, "two variables"),
        ("record:m=6", {"tester": "audit", "depth": 4, "added_states": True}, "depth 7 would do"),
        ("record", {"tester": "audit", "samples": 5}, "asks for 24 samples"),
        ("record", {"tester": "support", "support": 3, "added_states": True}, "more than the 3 states"),
        ("record", {"tester": "support"}, "added states only"),
    ],
)
def test_a_pass_is_certified_only_under_its_theorem(model, options, lack):
    result = verify.certify(model, epsilon="0.1", delta="0.1", **options)
    assert (result.verdict, result.theorem) == ("passed", None)
    assert lack in result.reason
    assert "would certify" in result.reason
    with pytest.raises(AssertionError, match="nothing is certified"):
        assert_composable(model, epsilon="0.1", delta="0.1", **options)


def test_a_certificate_says_what_it_means():
    result = assert_composable("record:m=3", epsilon="0.1", delta="0.1", run_mean=4, edits=2)
    assert (result.theorem, result.samples, result.edit_bound) == (
        "Theorem 4(a)",
        24,
        pytest.approx(4 * (1.25**2 - 1) / 10),
    )
    assert str(result).startswith("Certified: D < ε = 1/10, with δ = 1/10")


def test_a_budget_that_is_too_large_is_refused_before_any_call():
    calls = []
    subject = verify.Subject(lambda: calls.append(1), dict.fromkeys("abcd", (id, id)))
    with pytest.raises(verify.InputError, match=r"law checks would take .* samples .* --tester audit would certify"):
        verify.certify(subject, epsilon="0.001", delta="1e-6", tester="laws", run_mean=1)
    assert not calls


def test_budgets_follow_the_papers_formulas():
    def samples(m, **options):
        tests = verify.budget(m, epsilon="1/20", delta="1/1000", **options).tests
        return {test.theorem: test.samples for test in tests}

    def due(coefficient):
        return pytest.approx(coefficient * 20 * math.log(1000), abs=1, rel=1e-12)

    assert samples(10)["Theorem 4(a)"] == 139
    assert samples(20)["Theorem 4(b)"] == 277
    assert samples(10, run_mean=10)["Theorem 2(b)"] == due(16 * math.e**2 * 10**3)
    assert samples(10, run_mean=3, single_start=True)["Theorem 1(a)"] == due(100 * (231504 + 9 * math.log(21)))
    assert samples(10)["Proposition 44 with Theorem 2(b)"] <= 16 * math.e**2 * 10**3 * 11 * 139
    assert samples(10, support=7)["Proposition 45"] == math.ceil(140 * math.log(7000))
    t = math.ceil(20 * sum(1 / v for v in range(3, 11)))
    assert samples(10, run_mean=5, depth=4)["Theorem 35, behind Theorem 5(b)"] == due(2 * (t + 1) * 1.2**t)
    assert verify.budget(10, epsilon="1/20", delta="1/1000").lower_bound[1] == pytest.approx(200 * math.log(1000) / 48)
    assert verify.budget(10, epsilon="1/10", delta="1/1000").lower_bound is None
