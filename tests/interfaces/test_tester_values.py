"""The testers on variables with more than two values, and the statements of docs/tester-proofs.md."""

import json
import math
import random
import ssl
from argparse import Namespace
from dataclasses import replace
from fractions import Fraction
from itertools import product

import numpy as np
import pytest

import verify
from tests.interfaces import subjects
from tests.interfaces.test_testers import misreads_near_a_sample, rejects
from verify.interfaces.measure import Runs, sample_measure
from verify.interfaces.testers import rounds
from verify.interfaces.testers.rejection import rejection_chance
from verify.interfaces.testers.theorems import Goal, setup_of, tail_term
from verify.testing import assert_composable

GUARANTEE = {"epsilon": "0.1", "delta": "0.01"}
SHAPES = [((3,), 3), ((3,), 4), ((3,), 6), ((4,), 4), ((2, 3), 4), ((2, 3), 6), ((3, 2), 6), ((2, 2), 4)]


def labels_of(sizes):
    return list(product(*map(range, sizes)))


def put(label, i, a):
    return (*label[:i], a, *label[i + 1 :])


def near_record(seed, sizes, n, faults):
    """The first n positions of a record, with some entries changed. A changed reading may be unlisted."""
    rng = random.Random(seed)
    spots = list(product(range(n), labels_of(sizes)))[:n]
    names = {spot: f"s{x}" for x, spot in enumerate(spots)}

    def anywhere():
        return f"s{rng.randrange(n)}"

    rows = [
        {
            "reads": list(label),
            "writes": [
                [names.get((cube, put(label, i, a))) or anywhere() for a in range(k)] for i, k in enumerate(sizes)
            ],
        }
        for cube, label in spots
    ]
    for _ in range(faults):
        row, i = rng.choice(rows), rng.randrange(len(sizes))
        if rng.random() < 0.25:
            row["reads"][i] = rng.choice([*range(sizes[i]), {"unlisted": "other"}])
        else:
            row["writes"][i][rng.randrange(sizes[i])] = anywhere()
    weights = [rng.choice([0, 0, 1, 2, 7]) for _ in rows]
    weights[rng.randrange(n)] += 1
    return {
        "variables": {f"v{i}": list(range(k)) for i, k in enumerate(sizes)},
        "states": dict(zip(names.values(), rows, strict=True)),
        "start": {name: str(Fraction(w, sum(weights))) for name, w in zip(names.values(), weights, strict=True)},
    }


def small(seed):
    return near_record(seed, *SHAPES[seed % len(SHAPES)], faults=(0, 1, 1, 2, 5)[seed % 5])


def true_distance(model, added):
    """The least disagreement over every placement."""
    names, sizes = list(model["states"]), [len(values) for values in model["variables"].values()]
    labels, masses = labels_of(sizes), {x: Fraction(mass) for x, mass in model["start"].items()}
    cubes, best = len(names) if added else len(names) // len(labels), Fraction(1)

    def extend(spots):
        nonlocal best
        columns = {}
        for x, (cube, label) in spots.items():
            row = model["states"][x]
            for i in range(len(sizes)):
                wrong = [None] * (row["reads"][i] != label[i])
                wrong += [
                    a for a, y in enumerate(row["writes"][i]) if y in spots and spots[y] != (cube, put(label, i, a))
                ]
                for a in wrong:
                    columns[i, a] = columns.get((i, a), 0) + masses[x]
        if (cost := max(columns.values(), default=0)) >= best:
            return
        if len(spots) == len(names):
            best = cost
            return
        for spot in product(range(min(cubes, len({cube for cube, _ in spots.values()}) + 1)), labels):
            if spot not in spots.values():
                extend(spots | {names[len(spots)]: spot})

    extend({})
    return best


def goal_of(table, added, runs=None):
    return Goal(table._domains, Fraction(1, 10), Fraction(1, 10), runs or Runs(), added, False)


def distances_of(table):
    return [True] + [False] * (len(table.states) % table._domains.size == 0)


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


def seeds(quick, all_of_them):
    return [range(quick), pytest.param(range(quick, all_of_them), marks=pytest.mark.slow)]


@pytest.mark.parametrize("seeds", seeds(16, 240))
def test_the_audit_rejects_as_often_as_is_said_and_at_least_as_often_as_the_distance(seeds):
    for model in map(small, seeds):
        table = verify.read_interface(model)
        m = len(table.variables)
        for added in distances_of(table):
            exact, goal = true_distance(model, added), goal_of(table, added)
            for depth in range(2, m + 2):
                chances = chances_by_target(table, table.start, added, depth)
                chance = sum(chances) / len(chances)
                assert chance == rejection_chance(table, setup_of(goal, "audit", depth), added)
                assert exact <= (min(chances) if depth > m else chance + tail_term(goal, depth))


@pytest.mark.slow
def test_the_exact_chance_with_three_variables_and_a_cap():
    for seed in range(6):
        table = verify.read_interface(near_record(seed, (2, 3, 2), 24, faults=1 + seed))
        for added, depth in product((True, False), (3, 4)):
            chances = chances_by_target(table, table.start, added, depth)
            assert sum(chances) / 12 == rejection_chance(table, setup_of(goal_of(table, added), "audit", depth), added)


def test_the_tail_term_counts_the_labels_that_are_too_far():
    table = verify.read_interface(near_record(0, (3, 2, 5, 4), 120, 0))
    for depth in (2, 3, 4):
        far = sum(sum(map(bool, label)) > depth - 2 for label in labels_of((3, 2, 5, 4)))
        assert (
            tail_term(goal_of(table, True), depth) == Fraction(far, 120) == tail_term(goal_of(table, False), depth) / 6
        )


@pytest.mark.parametrize("seeds", seeds(24, 400))
def test_the_support_tester_passes_only_where_its_samples_are_at_distance_zero(seeds):
    for model in map(small, seeds):
        table = verify.read_interface(model)

        def at_all_samples(probe, _, table=table):
            rounds.support(probe, [probe.reach(x, (), keep=True) for x, mass in enumerate(table.start) if mass])

        exact, first = true_distance(model, added=True), table.start.index(max(table.start))
        assert rejects(table, first, at_all_samples) == (exact > 0 or misreads_near_a_sample(model))
        if 0 < exact < 1:
            goal = replace(goal_of(table, True), epsilon=exact, support=sum(map(bool, table.start)))
            assert 1 - rejection_chance(table, setup_of(goal, "support"), True) <= goal.delta


def test_the_support_testers_walk_goes_back_by_the_values_that_it_noted():
    """No sample's own writes show a fault, and neither do their undos."""
    for seed in range(12):
        model = near_record(seed, (3, 3), 18, faults=0)
        model["states"]["s8"]["writes"][0][1], model["states"]["s14"]["writes"][0][2] = "s14", "s8"
        table, order = verify.read_interface(model), random.Random(seed).sample([2, 8, 14, 13, 4, 5, 12], 7)
        assert rejects(
            table,
            0,
            lambda probe, _, order=order: rounds.support(probe, [probe.reach(x, (), keep=True) for x in order]),
        )


@pytest.mark.parametrize("seeds", seeds(16, 200))
def test_the_other_testers_reject_where_their_definitions_say(seeds):
    for model in map(small, seeds):
        table, states = verify.read_interface(model), model["states"]
        reads = dict(zip(table.states, map(table._domains.places, table.reads), strict=True))
        unlawful = {failure.state for failure in verify.laws(table, recheck="never").failures}
        unlawful |= {table.states[x] for x, _, _ in table.unlisted}
        for x, name in enumerate(table.states):
            ends = {(reads[name], name)}
            for depth in (1, 2):
                assert rejects(table, x, rounds.ball, depth + 1) == any(y in unlawful for _, y in ends)
                ends |= {(put(u, i, a), states[y]["writes"][i][a]) for u, y in ends for i, a in table._domains.writes}
                exact = all(reads[y] == u for u, y in ends) and len(ends) == len(dict(ends))
                listed = all(x != y for y, _, _ in table.unlisted)
                assert rejects(table, x, rounds.exactness, depth) != (exact and listed)


@pytest.mark.parametrize("sizes", [(5,), (2, 3), (3, 5, 2, 4)])
def test_no_record_is_rejected_and_the_counts_keep_to_their_bounds(sizes):
    new = lambda: [0] * len(sizes)  # noqa: E731
    variables = {
        f"v{i}": (lambda box, i=i: box[i], lambda box, a, i=i: box.__setitem__(i, a), range(k))
        for i, k in enumerate(sizes)
    }
    record = verify.Subject(new, variables, state=tuple)
    choices = [("audit", depth, added) for depth in range(2, len(sizes) + 2) for added in (True, False)]
    choices += [("laws", None, True), ("ball", 3, True), ("exactness", 2, True), ("support", None, True)]
    for (tester, depth, added), seed in product(choices, range(4)):
        options = {"tester": tester, "depth": depth, "added_states": added, "seed": seed, "samples": 1 + 2 * seed}
        result = verify.certify(record, support=math.prod(sizes), **GUARANTEE, **options)
        assert result.verdict == "passed"
        assert result.setter_calls <= result._test.setter_calls
        assert result.depth <= result._test.depth


@pytest.mark.slow
def test_verdicts_on_tables_are_checked_and_their_scripts_fail():
    for seed in range(40):
        model = small(seed)
        tester = ("audit", "support", "laws", None)[seed // 2 % 4]
        result = verify.certify(model, tester=tester, seed=seed, **GUARANTEE)
        assert result.distance.value == true_distance(model, result.to_json()["added_states"])
        assert result.verdict == "passed" or verify.check(result.certificate()).complete
        assert result.verdict != "certified" or result.distance.value < Fraction(1, 10)
        if result.witness:
            with pytest.raises(AssertionError):
                exec(result.witness.script, {"model": model})


@pytest.mark.slow
def test_the_audit_on_the_reference_cases(shared):
    for case in json.loads((shared / "cases" / "interfaces-values.json").read_text()):
        table, runs = verify.read_interface(case["interface"]), Runs.of(case.get("run_mean"), case.get("run_length"))
        measure, m = sample_measure(table, runs), len(table.variables)
        masses = [Fraction(weight, measure.scale) for weight in measure.weights]
        for added in distances_of(table):
            exact = Fraction(case["distance_added" if added else "distance"])
            chance = rejection_chance(table, setup_of(goal_of(table, added, runs), "audit"), added)
            assert exact <= chance
            if added or len(masses) * table._domains.size**2 < 5000:
                chances = chances_by_target(table, masses, added, m + 1)
                assert exact <= min(chances)
                assert chance == sum(chances) / len(chances)


@pytest.mark.parametrize(
    ("options", "theorem"),
    [
        ({}, "our extension of Theorem 4(a)"),
        ({"added_states": False}, "our extension of Theorem 4(a)"),
        ({"tester": "support", "support": 6}, "our extension of Proposition 45"),
        ({"tester": "laws"}, None),
        ({"tester": "laws", "lengthen": True, "run_mean": 0}, None),
        ({"tester": "ball"}, None),
        ({"tester": "exactness"}, None),
    ],
)
def test_a_theorem_about_bits_certifies_nothing_else(options, theorem):
    subject = verify.Subject.from_attributes(subjects.Config, debug=bool, level=(10, 20, 30))
    result = verify.certify(subject, **GUARANTEE, **options)
    assert (result.verdict, result.theorem) == ("certified" if theorem else "passed", theorem)
    if theorem:
        assert "tester-proofs.md" in str(result)
    else:
        assert all(words in result.reason for words in ("about bits", "would certify"))


def test_a_budget_for_more_values_names_only_what_is_proved(tmp_path):
    result = verify.budget(40, values=3, run_mean=80, support=5, single_start=True, **GUARANTEE)
    extended = {f"our extension of {name}" for name in ("Theorem 4(a)", "Theorem 4(b)", "Proposition 45")}
    assert {test.theorem for test in result.tests} == extended | {None}
    assert verify.budget(3, values="3,4,5", epsilon="1%", delta="1%").lower_bound is None
    assert verify.budget(3, values=[2, 2, 2], **GUARANTEE) == verify.budget(3, **GUARANTEE)
    for values in ("3,4", 1, 201, "3,,4"):
        with pytest.raises(verify.InputError, match="values: "):
            verify.budget(3, values=values, **GUARANTEE)


def test_a_decimal_context_is_certified():
    assert_composable(subjects.decimal_even, epsilon="0.3", delta="0.1")
    assert verify.budget(6, values=(8, 100, 2, 4, 2, 2), epsilon="1%", delta="1e-6").cheapest.work < 600_000


class Sticky:
    """One level of many leaves a trace."""

    def __init__(self):
        self.level, self.width, self.seen = 0, 1, False

    def __setattr__(self, name, value):
        vars(self).update({name: value}, **{"seen": True} if (name, value) == ("level", 37) else {})


class Clipped:
    def __init__(self):
        self.points = [0, 1]

    def __setattr__(self, name, value):
        vars(self)[name] = np.array(value)[:2]


def client():
    return ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)


@pytest.mark.parametrize(
    ("new", "listed", "options", "writes", "words"),
    [
        (Sticky, {"width": (1, 2, 3), "level": range(50)}, {}, 2, "[level = 37; level = 0]"),
        (Sticky, {"width": (2, 3, 4)}, {}, 0, "one of its values (2, 3, 4) but reads 1"),
        (Sticky, {"width": (2, 3, 4)}, {"run_length": 5}, 0, "but reads 1"),
        (Clipped, {"points": [np.arange(2), np.arange(3), np.ones(2)]}, {}, 1, "should read array([0, 1, 2])"),
        (Clipped, {"points": [[0, 1], [1, 2, 3], [4, 5]]}, {}, 1, "but reads array([1, 2])"),
        (Clipped, {"points": [np.ones(2), np.zeros(2)]}, {}, 0, "but reads array([0, 1])"),
        (Namespace, None, {}, 1, "should read nan"),
        (client, {"verify_mode": ssl.VerifyMode}, {"refusals": "ignore"}, 1, "VerifyMode.CERT_NONE"),
    ],
)
def test_a_witness_is_short_and_its_script_fails(new, listed, options, writes, words):
    if listed:
        subject = verify.Subject.from_attributes(new, listed)
    else:
        parts = (
            lambda box: vars(box).get("x", 0),
            lambda box, x: setattr(box, "x", x if x == x else 1),
            (0, 1, math.nan),
        )
        subject = verify.Subject(new, {"x": parts}, state=lambda box: vars(box).get("x", 0))
    witness = verify.certify(subject, **GUARANTEE, **options).witness
    assert (len(witness.writes), words in witness.message) == (writes, True), witness.message
    with pytest.raises(AssertionError):
        exec(witness.script, {"subject": subject, "Sticky": Sticky, "Clipped": Clipped})
