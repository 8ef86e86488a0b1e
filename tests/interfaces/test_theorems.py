"""Each statement that a report cites appears only within its hypotheses, and is true there."""

import itertools
import math
import random
from dataclasses import replace
from fractions import Fraction

import pytest
from hypothesis import given, settings

import verify
from tests.interfaces import brute
from tests.interfaces.subjects import twist
from verify.interfaces.domains import bits
from verify.interfaces.measure import Runs
from verify.interfaces.testers import budgets, whole_table
from verify.interfaces.testers.rejection import rejection_chance
from verify.interfaces.testers.theorems import Goal, setup_of
from verify.testing import assert_composable

TWO_BAD_CUBES = "proposition-18:m=1,cubes=11,bad=2"  # at distance 1/11
CARELESS = {"delta": "0.999"}  # one sample or so


def test_a_lower_bound_is_given_just_where_it_applies_and_no_tester_beats_it():
    rng, given_bounds = random.Random(0), 0
    for _ in range(300):
        m = rng.choice([1, 2, 3, 5, 12, 40])
        epsilon = Fraction(1, rng.choice([2, 15, 16, 17, 1000, 10**9]))
        delta = rng.choice([Fraction(9, 10), Fraction(34, 100), Fraction(1, 3), Fraction(1, 100), Fraction(1, 10**40)])
        states = math.ceil(math.log(1 / delta) / (2 * epsilon)) + 2 << m
        options = {
            "single_start": rng.random() < 0.25,
            "support": rng.choice([None, None, 1, 3, min(states - 1, 10**18), min(states, 10**18)]),
            "run_mean": rng.choice([0, 0, "1/100", 2, 5 * m, 10**6]),
            "depth": rng.choice([None, 1, 2, m // 2 + 3]),
            "added_states": rng.random() < 0.5,
        }
        result = verify.budget(m, epsilon=epsilon, delta=delta, **options)
        any_start = not options["single_start"] and (options["support"] or states) >= states
        assert (result.lower_bound is not None) == (any_start and 16 * epsilon <= 1 and 3 * delta <= 1)
        for test in result.tests:
            if test.theorem and result.lower_bound:
                given_bounds += 1
                assert test.samples >= result.lower_bound[0]
                assert test.setter_calls >= result.lower_bound[1]
            assert not test.theorem or test.depth <= (options["depth"] or m + 1)
    assert given_bounds > 50


def test_the_cheapest_test_of_a_budget_may_stay_short_of_the_depth():
    best = verify.budget(64, epsilon="1%", delta="1e-6", depth=5, run_mean=2000).cheapest
    assert (best.tester, best.depth) == ("ball", 2)


@pytest.mark.parametrize("promise", [{"single_start": True}, {"support": 3}])
def test_the_plot_carries_no_support_over_to_longer_runs(promise, monkeypatch, tmp_path):
    testers, real = set(), budgets.certifying

    class Seen(Exception):
        pass

    def spy(*arguments, **options):
        testers.update(test.tester for test in real(*arguments, **options))
        raise Seen

    monkeypatch.setattr(budgets, "certifying", spy)
    result = verify.budget(4, epsilon="1%", delta="1%", **promise)
    with pytest.raises(Seen):
        result.plot(tmp_path / "regions.svg")
    assert (result.cheapest.tester, "support" in testers) == ("support", False)


@pytest.mark.slow
@settings(max_examples=25)
@given(brute.models([(1, 2), (1, 3), (2, 3), (2, 4)]), brute.runs)
def test_a_table_at_distance_epsilon_passes_a_certifying_test_with_chance_at_most_delta(model, options):
    table, m = verify.read_interface(model), model["variables"]
    masses, runs = brute.measure(model, **options), Runs.of(options.get("run_mean"), options.get("run_length"))
    for added in [True] + [False] * (len(masses) % 2**m == 0):
        epsilon = min(brute.distance(model, masses, added), Fraction(99, 100))
        if epsilon < Fraction(1, 10**9):
            continue
        single_start, support = sum(map(bool, table.start)) == 1, sum(map(bool, masses.values()))
        goal = Goal(bits(m), epsilon, Fraction(1, 5), runs, added, single_start, support)
        testers = [("audit", None), ("audit", 2), ("laws", None), ("ball", 2), ("support", None), ("exactness", 2)]
        for (tester, depth), lengthen in itertools.product(testers, (False, True)):
            test = setup_of(goal, tester, depth, lengthen)
            if test.theorem and (chance := rejection_chance(table, test, added)) is not None:
                rounds = 1 if tester == "support" else test.samples
                assert chance == 1 or rounds * math.log1p(-min(chance, Fraction(99, 100))) <= math.log(goal.delta)


def test_the_edit_bound_at_the_ends_of_its_range():
    def report(**options):
        return verify.certify(verify.Subject.from_attributes(Switch, on=bool), epsilon="0.1", delta="0.1", **options)

    assert report(run_mean="1e-400").edit_bound == pytest.approx(0.1)
    assert report(run_mean=1, edits=10**18).edit_bound == 1
    assert [report(run_mean=0).edit_bound, report(run_length=2).edit_bound] == [None, None]
    assert ["Proposition 43" in str(report(**runs)) for runs in ({"run_mean": 0}, {"run_length": 2})] == [True, False]


class Switch:
    on = False


@settings(max_examples=8)
@given(brute.models([(1, 3), (1, 4), (2, 4), (2, 5)]), brute.runs)
def test_no_table_is_certified_at_its_own_distance(model, runs):
    added = bool(len(model["states"]) % 2 ** model["variables"])
    exact = verify.distance(model, added_states=added, **runs).value
    if Fraction(1, 10**6) < exact < 1:
        for seed in range(2):
            result = verify.certify(model, epsilon=exact, delta=1 - exact / 10**3, tester="audit", seed=seed, **runs)
            assert result.verdict == "rejected"
            assert verify.check(result.certificate()).complete


@settings(max_examples=40)
@given(brute.models([(1, 4), (2, 5), (3, 8)]))
def test_the_way_to_a_failure_starts_at_a_start_state_and_ends_at_a_failure(model):
    model["start"] = {"s1": "1/2", "s3": "1/2"}
    table = verify.read_interface(model)
    if any(brute.failing_laws(model, x) for x, mass in brute.measure(model, run_mean=1).items() if mass):
        start, word = whole_table.nearest_failure(table)
        x = ["s1", "s3"][start]
        for i, a in word:
            assert not brute.failing_laws(model, x)
            x = model["states"][x]["writes"][i][a]
        assert brute.failing_laws(model, x)


def test_the_whole_table_overrules_samples_that_showed_no_fault():
    result = verify.certify(TWO_BAD_CUBES, epsilon="1/11", delta="0.9")
    assert (result.verdict, result.theorem, result.edit_bound, result.samples) == ("rejected", None, None, 2)
    assert "samples showed no fault" in result.reason
    assert verify.check(result.certificate()).complete
    with pytest.raises(AssertionError):
        exec(result.witness.script, {})
    with pytest.raises(AssertionError, match="not composable"):
        assert_composable(TWO_BAD_CUBES, epsilon="1/11", delta="0.9")
    assert verify.certify(TWO_BAD_CUBES, epsilon="0.091", delta="0.9").verdict == "certified"


def test_a_pass_of_a_far_table_recommends_no_tester():
    result = verify.certify("split-corner", epsilon="1/4", delta="1%", tester="laws")
    assert (result.verdict, "not below ε" in result.reason, "would certify" in result.reason) == ("passed", True, False)


@pytest.mark.parametrize("interrupted", [False, True])
@pytest.mark.parametrize(("lower", "verdict"), [(Fraction(1, 11), "rejected"), (Fraction(1, 22), "certified")])
def test_bounds_overrule_the_samples_only_if_they_tell(monkeypatch, lower, verdict, interrupted):
    bounds = replace(verify.distance(TWO_BAD_CUBES), lower=lower, upper=Fraction(2, 11))

    def stopped_early(*arguments, **options):
        if interrupted:
            raise verify.Interrupted(bounds)
        return bounds

    monkeypatch.setattr(whole_table, "distance", stopped_early)
    try:
        result = verify.certify(TWO_BAD_CUBES, epsilon="1/11", delta="0.9", recheck="never")
    except verify.Interrupted as stop:
        result = stop.result
    assert (result.verdict, "rests on the samples" in str(result)) == (verdict, verdict == "certified")


def test_a_live_object_whose_table_was_read_is_held_to_it():
    exact = verify.distance(twist, run_mean="1/4", added_states=False).value
    options = {"run_mean": "1/4", "added_states": False, "tester": "audit", **CARELESS}
    results = [verify.certify(twist, epsilon=exact, seed=seed, **options) for seed in range(8)]
    assert {result.verdict for result in results} == {"rejected"}
    assert any(result.reason for result in results)


def test_a_refusal_that_was_seen_while_states_were_counted_is_no_certificate():
    def put(k):
        def write(bits, on):
            if sum(bits) == 3 and k == 0 and on:
                raise ValueError("busy")
            bits[k] = on

        return write

    variables = {name: (lambda bits, k=k: bits[k], put(k)) for k, name in enumerate("abc")}
    subject = verify.Subject(lambda: [False] * 3, variables, tuple)
    result = verify.certify(subject, epsilon="0.9", tester="support", support=8, run_mean="1/1000", **CARELESS)
    assert (result.verdict, result.witness.kind, result.reason is None) == ("rejected", "raises", False)


def test_time_that_runs_out_while_states_are_counted_gives_a_pass():
    subject = verify.Subject.from_attributes(Switch, on=bool)
    result = verify.certify(subject, epsilon="0.1", delta="0.1", added_states=False, timeout=0)
    assert (result.verdict, result.unsettled) == ("passed", "timeout")


def test_advice_rests_on_no_hypothesis_that_is_unconfirmed():
    def reason(model, **options):
        return verify.certify(model, epsilon="0.5", delta="0.5", tester="exactness", **options).reason

    assert "--tester audit would" in reason("record:m=5", support=1, added_states=True)
    assert "--added-states would" in reason(verify.Subject.from_attributes(Switch, on=bool), added_states=False)
