"""What the engine says of how much a check has shown."""

import pickle
import random
from fractions import Fraction
from itertools import product

import pytest
import z3

import verify
from tests.claims.test_engine import trial
from verify.claims.margins import margins
from verify.claims.outcomes import Trial
from verify.claims.validity import validity

HALF = Fraction(1, 2)


@pytest.mark.parametrize(
    ("assertion", "informative"),
    [
        (lambda check, n: check.at_most("x", 0, n), 0),
        (lambda check, n: check.at_most("x", n // 3, 1), 1),
        (lambda check, n: check.at_most("x", HALF, HALF), 0),
        (lambda check, n: check.at_most("x", n, n), 3),
        (lambda check, n: check.at_most("x", Fraction(1, 9), Fraction(n + 1, 3), within=(0, 1)), 2),
        (lambda check, n: check.at_most("x", HALF, n + 1, within=(0, 1)), 0),
        (lambda check, n: check.at_least("x", n + 1, 0), 4),
        (lambda check, n: check.at_least("x", n + 1, n - 2, within=(0, None)), 1),
        (lambda check, n: check.equal("x", 0 * n, 0), 4),
    ],
)
def test_a_claim_with_no_informative_instance_is_undecided(assertion, informative):
    def bounds(check):
        with check.proved("a step, which is no instance"):
            check.at_most("one", 1, 2)
        for n in check.instances("four", range(4)):
            assertion(check, n)

    found = trial(bounds)
    assert (found.instances, found.informative) == (5, informative)
    assert found.verdict == ("holds" if informative else "undecided")
    assert pickle.loads(pickle.dumps(found)).informative == informative


def test_a_bound_that_never_says_anything_is_named():
    def bounds(check):
        for n in check.instances("two", (1, 2)):
            check.at_most("tight", n, 2)
            check.at_most("idle", 0, n)

    assert (trial(bounds).verdict, trial(bounds).trivial) == ("holds", ("idle",))


@pytest.mark.parametrize(("within", "cause"), [((0, 1), "not within (0, 1)"), (1, "a least and a greatest")])
def test_a_range_that_is_wrong_decides_nothing(within, cause):
    def bound(check):
        for n in check.instances("one", [2]):
            check.at_most("x", n, 3, within=within)

    assert cause in trial(bound).reason


@pytest.mark.parametrize("seed", range(40))
def test_a_margin_brackets_the_threshold(seed):
    draw = random.Random(seed)
    size = 10 ** draw.randrange(1, 7)
    value, edge = (draw.randrange(size // 10, size * 9) * (1 if seed % 2 else Fraction(1, 997)) for _ in "ve")
    sign = 1 if edge > value else -1

    def run(x, instances_only):
        return Trial("holds") if (x - edge) * sign <= 0 else Trial("refuted", falls_to="instance")

    (found,) = [margin for margin in margins("K", value, [], run) if margin.fails_at]
    holds, fails = Fraction(found.holds_at), Fraction(found.fails_at)
    assert holds * sign <= edge * sign < fails * sign
    assert abs(holds - fails) <= max(holds / 20, fails / 20, seed % 2)


PAPER = '''
import time
from verify.claims import claim

@claim("p/loose", twins={"one less": {"factor": 999}, "none": {"least": 0}})
def loose(check, factor=1000, least=1, name="n"):
    """n² ≤ 1000n, from 1 to 10."""
    with check.proved("the constant"):
        check.at_most("10³", 10**3, factor)
    for n in check.exhaustive("1 to 10", range(least, 11)):
        check.that("positive", n > 0)
        check.at_most("n²", n * n, factor * n)

@claim("p/slow", timeout=2, twins={"none": {"pause": -1}})
def slow(check, pause=1):
    """It pauses."""
    time.sleep(1000 * (pause == 0))
    with check.proved("it"):
        check.at_least("the pause", pause, 0)
'''


def test_margins_tell_the_arithmetic_from_the_instances(tmp_path):
    (tmp_path / "paper.py").write_text(PAPER, encoding="utf-8")
    ledger = verify.run_claims(tmp_path, "loose", twins=True, margins=True, workers=1)
    (loose,) = ledger.to_json()["claims"]
    assert [twin["falls_to"] for twin in loose["twins"]] == ["arithmetic", "instance"]
    assert [(m["constant"], m["instances_only"], m["holds_at"], m["fails_at"]) for m in loose["margins"]] == [
        ("factor", False, "1000", "999"),
        ("factor", True, "10", "9"),
        ("least", False, "1", "0"),
    ]
    assert "on the instances alone: holds at 10, 9 falls to an instance" in ledger.to_markdown()
    name, verdict, _, _ = ledger.claims[0].twins[0]
    assert (name, verdict) == ("one less", "refuted")


@pytest.mark.slow
def test_a_margin_that_is_out_of_time_leaves_the_verdict(tmp_path):
    (tmp_path / "paper.py").write_text(PAPER, encoding="utf-8")
    ledger = verify.run_claims(tmp_path, "slow", twins=True, margins=True, workers=1)
    assert ledger.passed
    assert [(margin.fails_at, margin.reason) for margin in ledger.claims[0].margins] == [(None, "time ran out")]


S, V = z3.DeclareSort("S"), z3.DeclareSort("V")
GET, PUT, F = z3.Function("get", S, V), z3.Function("put", S, V, S), z3.Function("f", S, S)
(s, t), (a, b) = z3.Consts("s t", S), z3.Consts("a b", V)
LAWS = [
    lambda get, put, s, a, b: get(put(s, a)) == a,
    lambda get, put, s, a, b: put(s, get(s)) == s,
    lambda get, put, s, a, b: put(put(s, a), b) == put(s, b),
    lambda get, put, s, a, b: put(put(s, a), a) == put(s, a),
]


def has_countermodel(given, conclusion, states, values):
    cases = list(product(range(states), range(values), range(values)))
    for reads, writes in product(product(range(values), repeat=states), product(range(states), repeat=states * values)):
        lens = reads.__getitem__, lambda s, a, writes=writes: writes[s * values + a]
        if all(given(*lens, *case) for case in cases) and not all(conclusion(*lens, *case) for case in cases):
            return True
    return False


@pytest.mark.parametrize(("given", "conclusion"), list(product(LAWS, repeat=2)))
def test_a_countermodel_is_as_small_as_brute_force_finds(given, conclusion):
    found = validity(*(z3.ForAll([s, a, b], law(GET, PUT, s, a, b)) for law in (conclusion, given)))
    sizes = [sum(size) for size in product((1, 2, 3), (1, 2)) if has_countermodel(given, conclusion, *size)]
    assert found.truth == (not sizes)
    assert found.truth or found.detail["|S|"] + found.detail["|V|"] == min(sizes)


def test_a_non_implication_falls_to_a_countermodel():
    def implication(check):
        with check.proved("all sets"):
            check.valid("f is the identity", z3.ForAll(s, F(s) == s), z3.ForAll(s, F(F(F(s))) == s))

    found = trial(implication)
    assert (found.falls_to, found.counterexample.instance["|S|"]) == ("countermodel", 3)
