"""A report prints a law, a rule of thumb or a bound only where it holds."""

import math
import random
from fractions import Fraction as F

import pytest

from tests.costs import brute
from verify import costs

CHAIN = {"steps": 100, "error": "2%", "check_cost": 3}


@pytest.mark.parametrize(
    ("change", "needed"),
    [
        ({"false_accept": "1%"}, "a perfect check"),
        ({"false_reject": "1%"}, "a perfect check"),
        ({"missed": "1%"}, "a perfect check"),
        ({"restart_cost": 1}, "free restarts"),
        ({"transfer_price": 1}, "free restarts and transfers"),
        ({"check_cost": 0}, "a check that costs something"),
        ({"error": 0}, "an error rate above 0"),
    ],
)
def test_rules_and_derivation_need_the_papers_law(change, needed):
    result = costs.checkpoint(**CHAIN | change, derivation=True)
    assert (result.rules, result.derivation) == ((), ())
    assert needed in result.omitted[0]
    assert result.to_json()["omitted"] == list(result.omitted)
    assert "are left out" in str(result)


def test_within_the_papers_law_nothing_is_left_out():
    result = costs.checkpoint(**CHAIN)
    assert ([rule.excess >= 0 for rule in result.rules], result.omitted) == ([True, True], ())
    listed = costs.checkpoint(None, ["1%", "2%"], 3)
    assert (listed.rules, listed.real_interval) == ((), None)


def test_the_real_interval_is_the_least_of_all_or_null():
    grid, outcomes = [1.05**j for j in range(-300, 900)], set()
    for seed in range(60):
        rng = random.Random(seed)
        e, mu, a = rng.choice([0.001, 0.05, 0.5, 0.99]), rng.choice([0, 0.5]), rng.choice([0, 0.01, 0.2, 0.5, 0.9])
        c, r, lam, reject = *(rng.choice([0, 0, 0.5, 40]) for _ in range(3)), rng.choice([0, 0.05])

        def per_step(k, e=e, mu=mu, a=a, c=c, r=r, lam=lam, reject=reject):
            exponent = k * math.log1p(-e * (1 - mu))
            accepted = a + (1 - reject - a) * math.exp(exponent)
            rejected = reject - (1 - reject - a) * math.expm1(exponent)
            return ((k + c + lam + r * rejected) / accepted + lam) / k if accepted else math.inf

        faults = {"false_accept": a, "false_reject": reject, "missed": mu}
        found = costs.checkpoint(50, e, c, restart_cost=r, transfer_price=lam, **faults).real_interval
        least = min(map(per_step, grid))
        outcomes.add(found and 1)
        if found is None:
            assert least == pytest.approx(1 / a), seed  # the limit, which no interval reaches
        else:
            assert per_step(found or grid[0]) <= least * (1 + 1e-12), seed
    assert outcomes == {None, 0, 1}


@pytest.mark.parametrize(("error", "cost", "interval"), [("1e-200", 1, 1e100), ("1/2", "1e-60", 1.2011224e-30)])
def test_the_real_interval_has_no_limit_of_scale(error, cost, interval):
    found = costs.checkpoint(10, error, cost, false_accept="1e-9").real_interval
    assert found == pytest.approx(interval, rel=1e-6, abs=0)


@pytest.mark.parametrize(
    "change",
    [
        {"error": 0},
        {"error": "1e-9"},
        {"error": ["1%", "2%"] * 50},
        {"missed": "1e-9"},
        {"false_accept": 0},
        {"false_accept": "90%"},
        {"checks": 2},
        {"failure": 0},
    ],
)
def test_the_growth_law_needs_its_hypotheses(change):
    arguments = CHAIN | {"false_accept": "10%", "false_reject": "20%", "failure": "1%"}
    assert costs.retry(**arguments).exponent == pytest.approx(math.log(1.25) / math.log(8))
    result = costs.retry(**arguments | change)
    assert result.exponent is None
    assert not any(law["text"].startswith("α") for law in result.to_json()["laws"])
    assert "α =" not in str(result)


def test_the_order_bound_is_printed_only_where_it_is_enough():
    for seed in range(40):
        (chain, budget), wrong = brute.any_chain(seed, 4), 1 + seed % 2
        given = {"steps": chain["steps"], "error": chain["error"], "alternatives": wrong, "failure": budget}
        result = costs.vote(**given, votes=1)
        applies = bool(budget) and max(brute.errors(chain)) < F(wrong, wrong + 1)
        printed = any(law["text"].startswith("m =") for law in result.to_json()["laws"])
        assert (result.order_bound is not None, printed) == (applies, applies)
        if applies and result.order_bound < 100:
            assert costs.vote(**given, votes=math.ceil(result.order_bound)).status == "exact"
    assert "wrong with chance at most 1e-09" in str(costs.vote(1000, "0.6", failure="1e-9", alternatives=2))


def test_a_printed_cost_law_gives_the_printed_cost():
    def by_law(result, name, **symbols):
        found = [law for law in result._laws() if law.name == name]
        known = result._chain.symbols | symbols
        return pytest.approx(float(found[0](known)), rel=1e-12) if found else None

    printed = set()
    for seed in range(40):
        chain = brute.any_chain(seed)[0]
        retried = costs.retry(**{name: chain[name] for name in brute.LOCAL}, checks=2)
        faults = {name: chain[name] for name in ("missed", "false_accept", "restart_cost", "transfer_price")}
        cut = costs.checkpoint(chain["steps"], chain["error"], 3, interval=1, **faults)
        for result, due in (retried, by_law(retried, "T(t)", t=2)), (cut, by_law(cut, "T(k)", k=1, c=3)):
            printed.add(due is not None)
            assert due is None or result.expected_cost == due, seed
    assert printed == {False, True}


def test_the_hazard_envelope_holds_for_any_rates_within_it():
    for seed in range(40):
        chain, rng = brute.any_chain(seed)[0], random.Random(seed)
        rates = brute.errors(chain)
        low, high = min(rates) / 2, (1 + max(rates)) / 2
        result = costs.joint(**chain, checks=seed % 3, interval=min(2, len(rates)), hazard=(low, high))
        drawn = chain | {"error": [rng.choice([low, high, rate]) for rate in rates]}
        cost, failure = brute.forecast(drawn, seed % 3, [k for k, count in result.segments for _ in range(count)])
        for value, bounds in (cost, result.envelope.expected_cost), (failure, result.envelope.failure_probability):
            assert bounds is None or bounds[0] * (1 - 1e-12) <= value <= bounds[1] * (1 + 1e-12), seed
