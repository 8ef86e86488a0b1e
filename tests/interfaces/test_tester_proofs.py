"""The statements of docs/tester-proofs.md, held against exact figures on small tables, of bits and of more values."""

import json
import math
import random
from collections import Counter
from dataclasses import replace
from fractions import Fraction
from functools import cache
from itertools import product

import pytest

import verify
from tests.interfaces import brute
from verify.interfaces.domains import Domains, bits
from verify.interfaces.live.driver import Driver
from verify.interfaces.measure import Runs, sample_measure
from verify.interfaces.model import uniform
from verify.interfaces.testers import rounds
from verify.interfaces.testers.findings import first_fault
from verify.interfaces.testers.probe import Mismatch, Probe
from verify.interfaces.testers.rejection import rejection_chance
from verify.interfaces.testers.theorems import Goal, edit_bound, setup_of, tail_term

SHAPES = [((3,), 4), ((2, 3), 6), ((2,), 3), ((3,), 6), ((2, 2), 4), ((4,), 4), ((3, 2), 4)]
LARGER = [((2, 2), 8), ((3, 2), 12), ((2, 2, 2), 8), ((3, 3), 9), ((2, 3, 2), 12)]


def small(seed):
    """Nearly a record, or far from one. Later seeds give larger tables too."""
    rng, shapes = random.Random(seed), SHAPES + LARGER * (seed >= 30)
    return brute.valued(rng, *shapes[seed % len(shapes)], rng.choice([0, 0.05, 0.1, 0.4]), rng.choice([0, 0, 0.1]))


def seeds(quick, all_of_them):
    return [range(quick), pytest.param(range(quick, all_of_them), marks=pytest.mark.slow)]


@cache
def true_distance(seed, added):
    return verify.distance(small(seed), added_states=added, recheck="always").value


def labels_of(sizes):
    return list(product(*map(range, sizes)))


def goal_of(domains, added=True, **changes):
    return replace(Goal(domains, Fraction(1, 10), Fraction(1, 10), Runs(), added, False), **changes)


def distances_of(table):
    return [True] + [False] * (len(table.states) % table._domains.size == 0)


def rejects(table, x, check, *arguments):
    """Run one round at a state. A rejection must come with a walk that shows it."""
    driver = Driver(verify.Subject.from_table(replace(table, start=uniform(len(table.states)))))
    probe = Probe(driver, Runs(), random.Random(0))
    try:
        check(probe, probe.reach(x, ()), *arguments)
    except Mismatch as mismatch:
        walks = mismatch.walks
    else:
        return False
    assert any(first_fault(driver, *walk) for walk in walks)
    return True


def support_rejects(table, samples):
    return rejects(
        table, samples[0], lambda probe, _: rounds.support(probe, [probe.reach(x, (), keep=True) for x in samples])
    )


def chances_by_target(table, masses, added, depth):
    """From the tool's own rounds, at every sample and bridge label."""
    labels = list(map(bytes, labels_of(table._domains.sizes)))
    bridges = [None] if added else labels
    return [
        sum(
            mass * Fraction(sum(rejects(table, x, rounds.audit, target, depth, u) for u in bridges), len(bridges))
            for x, mass in enumerate(masses)
            if mass
        )
        for target in labels
    ]


@pytest.mark.parametrize("seeds", seeds(10, 54))
def test_the_audit_rejects_as_often_as_is_said_and_at_least_as_often_as_the_distance(seeds):
    for seed in seeds:
        table = verify.read_interface(small(seed))
        m = len(table.variables)
        for added, depth in product(distances_of(table), range(2, m + 2)):
            goal, chances = goal_of(table._domains, added), chances_by_target(table, table.start, added, depth)
            chance = sum(chances) / len(chances)
            assert chance == rejection_chance(table, setup_of(goal, "audit", depth), added)
            assert true_distance(seed, added) <= (min(chances) if depth > m else chance + tail_term(goal, depth))


@pytest.mark.slow
def test_the_audit_on_the_reference_cases(shared):
    for case in json.loads((shared / "cases" / "interfaces-values.json").read_text()):
        table, runs = verify.read_interface(case["interface"]), Runs.of(case.get("run_mean"), case.get("run_length"))
        measure, m = sample_measure(table, runs), len(table.variables)
        masses = [Fraction(weight, measure.scale) for weight in measure.weights]
        for added in distances_of(table):
            exact = Fraction(case["distance_added" if added else "distance"])
            chance = rejection_chance(table, setup_of(goal_of(table._domains, added, runs=runs), "audit"), added)
            assert exact <= chance
            if added or len(masses) * table._domains.size**2 < 5000:
                chances = chances_by_target(table, masses, added, m + 1)
                assert exact <= min(chances)
                assert chance == sum(chances) / len(chances)


def test_the_tail_term_counts_the_labels_that_are_too_far():
    domains = Domains((3, 2, 5, 4))
    for depth in (2, 3, 4):
        far = Fraction(sum(sum(map(bool, label)) > depth - 2 for label in labels_of(domains.sizes)), 120)
        assert [tail_term(goal_of(domains, added), depth) for added in (True, False)] == [far, 6 * far]


def test_a_cap_costs_no_more_than_the_tail_term():
    """With few variables the term exceeds any distance, so this takes five."""
    for seed in range(2):
        table = verify.read_interface(brute.valued(random.Random(seed), (2, 3, 2, 2, 2), 48, noise=0.02))
        goal = goal_of(table._domains)
        capped, full = (rejection_chance(table, setup_of(goal, "audit", depth), True) for depth in (5, 6))
        assert 0 < full - tail_term(goal, 5) <= capped < full


@pytest.mark.parametrize("seeds", seeds(10, 200))
def test_the_support_tester_passes_only_where_its_samples_are_at_distance_zero(seeds):
    for seed in seeds:
        model, exact = small(seed), true_distance(seed, True)
        table = verify.read_interface(model)
        samples = [x for x, mass in enumerate(table.start) if mass]
        # A wrong reading one write away shows a fault, but adds nothing to the distance if that state has no mass.
        misreads = any(brute.failing_laws(model, table.states[x]) & {"success", "preservation"} for x in samples)
        assert support_rejects(table, samples) == (exact > 0 or misreads)
        if Fraction(1, 20) < exact < 1 and len(samples) <= 6:
            goal = goal_of(table._domains, epsilon=exact, support=len(samples))
            chance = rejection_chance(table, setup_of(goal, "support"), True)
            assert chance is None or 1 - chance <= goal.delta


def test_the_support_testers_walk_goes_back_by_the_values_that_it_noted():
    """No sample's own writes show a fault, and neither do their undos."""
    model = brute.valued(random.Random(0), (3, 3), 18, noise=0)
    model["states"]["s8"]["writes"][0][1], model["states"]["s14"]["writes"][0][2] = "s14", "s8"
    table = verify.read_interface(model)
    for seed in range(12):
        assert support_rejects(table, random.Random(seed).sample([2, 8, 14, 13, 4, 5, 12], 7))


def test_a_commutation_that_fails_by_a_wrong_label_comes_with_its_walk():
    record = verify.read_interface("record:m=2")
    table = replace(record, setters=((0, 0, 2, 1), *record.setters[1:]))
    assert rejects(table, 1, rounds.laws)


def ends(model, x, depth):
    """The predicted readings and the end of every word."""
    found = {(tuple(map(repr, model["states"][x]["reads"])), x)}
    for _ in range(depth):
        found |= {
            ((*label[:i], repr(value), *label[i + 1 :]), z)
            for label, y in found
            for i, values in enumerate(brute.domains(model))
            for value, z in zip(values, model["states"][y]["writes"][i], strict=True)
        }
    return found


@pytest.mark.parametrize("seeds", seeds(20, 200))
def test_the_other_testers_reject_where_their_definitions_say(seeds):
    for model, depth in product(map(small, seeds), (1, 2, 3)):
        table, inexact, unlawful = verify.read_interface(model), 0, 0
        for x, name in enumerate(table.states):
            pairs = ends(model, name, depth)
            exact = len(pairs) == len(dict(pairs)) and all(ends(model, y, 0) == {(u, y)} for u, y in pairs)
            exact &= not any(isinstance(reading, dict) for reading in model["states"][name]["reads"])
            assert rejects(table, x, rounds.exactness, depth) != exact
            near_failure = any(brute.failing_laws(model, y) for _, y in ends(model, name, depth - 1))
            assert rejects(table, x, rounds.ball, depth + 1) == near_failure
            inexact, unlawful = inexact + table.start[x] * (not exact), unlawful + table.start[x] * near_failure
        test = setup_of(goal_of(table._domains), "exactness", depth)
        assert rejection_chance(table, test, True) == inexact
        assert rejection_chance(table, replace(test, tester="ball", depth=depth + 1), True) == unlawful


@pytest.mark.parametrize("seeds", seeds(8, 60))
def test_further_edits_leave_the_nearest_record_no_more_often_than_is_said(seeds):
    for seed, mean in product(seeds, (Fraction(1, 50), Fraction(3))):
        sizes, n = [((2,), 4), ((3,), 3), ((2, 2), 3), ((3, 2), 2)][seed % 4]
        model, domains = brute.valued(random.Random(seed), sizes, n, unlisted=0.05), Domains(sizes)
        masses = brute.measure(model, run_mean=mean)
        for added in {True, bool(n % domains.size)}:
            nearest = min(brute.placements(model, added), key=lambda spots: brute.disagreement(model, masses, spots))
            changed, on_path = set(brute.changed(model, nearest)), masses
            goal = goal_of(
                domains, added, epsilon=Fraction(brute.disagreement(model, masses, nearest)), runs=Runs(mean)
            )
            for edits in range(1, 5):
                before, on_path = on_path, Counter()
                for x, (column, (i, a)) in product(masses, enumerate(domains.writes, len(sizes))):
                    if (x, column) not in changed:
                        on_path[model["states"][x]["writes"][i][a]] += Fraction(before[x]) / goal.setters
                assert 1 - sum(on_path.values()) <= edit_bound(goal, edits)


def test_unlisted_readings_add_at_most_the_violation_rate_to_the_distance_of_a_table_of_bits():
    for seed in range(6):
        model = brute.valued(random.Random(seed), (2, 2), 3, noise=0.1, unlisted=0.2)
        listed = json.loads(json.dumps(model), object_hook=lambda part: "a" if "unlisted" in part else part)
        masses = brute.measure(model, run_mean=1)
        failing, failing_as_bits = ({x for x in masses if brute.failing_laws(it, x)} for it in (model, listed))
        assert failing_as_bits <= failing
        rate = sum(masses[x] for x in failing)
        assert brute.distance(model, masses, True) <= brute.distance(listed, masses, True) + rate


@pytest.mark.parametrize("tester", ["laws", "ball"])
def test_a_live_object_of_bits_takes_one_more_than_the_papers_coefficient(tester):
    goal = goal_of(bits(3), runs=Runs(Fraction(6)))
    extra = setup_of(replace(goal, is_live=True), tester, 2).samples - setup_of(goal, tester, 2).samples
    assert abs(extra - 10 * math.log(10)) < 1
