"""The testers on variables with more than two values, as a user meets them."""

import math
import random
import ssl
from argparse import Namespace
from fractions import Fraction
from itertools import product

import numpy as np
import pytest

import verify
from tests.interfaces import brute, subjects
from verify.testing import assert_composable

GUARANTEE = {"epsilon": "0.1", "delta": "0.01"}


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
        (Clipped, {"points": [np.arange(2), np.arange(3), np.ones(2)]}, {}, 1, "should read [0, 1, 2]"),
        (Clipped, {"points": [[0, 1], [1, 2, 3], [4, 5]]}, {}, 1, "but reads [1, 2]"),
        (Clipped, {"points": [np.ones(2), np.zeros(2)]}, {}, 0, "but reads [0, 1]"),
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


class Opaque:
    """Its text is long, and has no parts."""

    def __init__(self, seen):
        self.seen = seen

    def __eq__(self, other):
        return self.seen == other.seen

    def __hash__(self):
        return hash(self.seen)

    def __repr__(self):
        return f"{'x' * 500} {self.seen}"


@pytest.mark.parametrize(
    ("trace", "words"),
    [
        (lambda seen: np.append(np.zeros(500), seen), ("state[1][500]=0.0", "state[1][500]=1.0")),
        (Opaque, ("x False", "x True")),
    ],
)
def test_long_states_are_shown_where_they_differ(trace, words):
    subject = verify.Subject.from_attributes(Sticky, level=(0, 5, 37))
    subject = subject.with_options(state=lambda thing: (thing.level, trace(thing.seen)))
    message = verify.certify(subject, **GUARANTEE).witness.message
    assert all(part in message for part in words)
    assert len(message) < 250


def test_a_trace_that_no_reading_shows_is_forgiven_when_states_are_observed():
    subject = verify.Subject.from_attributes(Sticky, level=(0, 5, 37), width=(1, 2, 3))
    with pytest.raises(AssertionError, match="seen=False against seen=True"):
        assert_composable(subject, **GUARANTEE)
    for options in ({}, {"added_states": False}, {"tester": "support", "support": 9}):
        assert assert_composable(subject, observed=True, **GUARANTEE, **options).verdict == "certified"


class Fussy:
    """It refuses a write that would change nothing."""

    size = 1

    def __setattr__(self, name, value):
        if value == self.size:
            raise ValueError("it has that size already")
        vars(self)[name] = value


def test_an_ignored_refusal_is_a_write_that_changes_nothing():
    subject = verify.Subject.from_attributes(Fussy, size=(1, 2, 3)).with_options(state=lambda thing: thing.size)
    with pytest.raises(AssertionError, match="ValueError: it has that size already"):
        assert_composable(subject, **GUARANTEE)
    assert assert_composable(subject, refusals="ignore", **GUARANTEE).verdict == "certified"


@pytest.mark.parametrize("tester", ["audit", "support", "laws", "ball", "exactness"])
def test_a_sample_that_reads_an_unlisted_value_counts_in_the_exact_chance(tester):
    rows = {
        name: {"reads": [value], "writes": [["x", "y"]]}
        for name, value in zip("xyz", (0, 1, {"unlisted": "2"}), strict=True)
    }
    model = {"variables": {"a": [0, 1]}, "states": rows, "start": {"x": "0.999", "z": "0.001"}}
    result = verify.certify(model, tester=tester, samples=1, **GUARANTEE)
    assert (result.verdict, result.rejection_probability) == ("passed", Fraction(1, 1000))
    assert ("does not cover unlisted readings" in result.reason) == (tester not in ("audit", "support"))


@pytest.mark.slow
def test_verdicts_on_tables_are_checked_and_their_scripts_fail():
    for seed in range(40):
        rng = random.Random(seed)
        model = brute.valued(rng, (3, 2), rng.choice([4, 6, 12]), noise=rng.choice([0, 0.05]), unlisted=seed % 2 / 20)
        result = verify.certify(model, tester=("audit", "support", "laws", None)[seed // 2 % 4], seed=seed, **GUARANTEE)
        assert result.verdict == "passed" or verify.check(result.certificate()).complete
        assert result.verdict != "certified" or result.distance.value < Fraction(1, 10)
        if result.witness:
            with pytest.raises(AssertionError):
                exec(result.witness.script, {"model": model})
