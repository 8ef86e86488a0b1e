import math
import random
from fractions import Fraction as F

import pytest

import verify
from tests.costs import brute
from tests.costs.brute import LOCAL
from verify import costs
from verify.costs import laws
from verify.costs.chain import Chain
from verify.costs.derivation import PAPER, derive
from verify.costs.numerics.formulas import Law
from verify.costs.numerics.tails import binomial_p_value, clopper_pearson, fisher_p_value

WITNESS = {"steps": 1020, "error": "5%", "check_cost": "0.2", "false_accept": "1%", "false_reject": "5%"}


def near(value):
    return pytest.approx(float(value), rel=1e-12, abs=0)


def lengths(result):
    return [length for length, count in result.segments for _ in range(count)]


def test_the_papers_witness():
    plan = costs.plan(**WITNESS, segment_check_cost=2, failure="1%", drift=False)
    found = {o.policy.kind: (round(o.expected_cost / 1020, 3), round(o.failure_probability, 4)) for o in plan.options}
    assert [found[kind] for kind in ("joint", "local", "rollback")] == [(1.407, 0), (1.633, 0.0059), (1.809, 0)]
    assert (plan.policy.checks, plan.policy.segments) == (1, ((51, 20),))
    assert round(costs.checkpoint(1020, "5%", 2, false_accept="1%").failure_probability, 2) == 0.45


@pytest.mark.parametrize("uneven", [False, True])
def test_joint_agrees_with_the_dynamic_programme(uneven):
    for seed in range(60):
        chain = brute.random_chain(seed, uneven)
        result = costs.joint(**chain)
        assert result.status == "exact"
        cost, failure = brute.forecast(chain, result.checks, lengths(result))
        assert cost == brute.cheapest(chain, range(result.checks + 4)), chain
        assert (result.expected_cost, result.failure_probability) == (near(cost), near(failure))


@pytest.mark.parametrize("uneven", [False, True])
def test_fallible_checks_within_a_budget_agree_with_it_too(uneven):
    statuses = set()
    for seed in range(90):
        chain, budget = (
            brute.random_chain(seed, uneven, fallible=True),
            random.Random(seed).choice([F(1, 500), F(1, 20), F(1, 4)]),
        )
        result = costs.joint(**chain, failure=budget)
        best = brute.cheapest(chain, range((result.checks or 8) + 3), budget)
        statuses.add(result.status)
        if result.status == "infeasible":
            assert best is None, chain
            continue
        cost, failure = brute.forecast(chain, result.checks, lengths(result))
        assert failure <= budget
        assert (result.expected_cost, result.failure_probability) == (near(cost), near(failure))
        assert cost == best, chain
    assert statuses == {"exact", "infeasible"}


def test_a_lenient_check_with_no_budget_gets_the_best_even_cut():
    for seed in range(40):
        rng = random.Random(seed)
        chain = brute.random_chain(seed, fallible=True) | {
            "steps": rng.randint(10, 30),
            "segment_false_accept": F(rng.randint(1, 7), 10),
        }
        n = chain["steps"]
        even = [[n // count + (k < n % count) for k in range(count)] for count in range(1, n + 1)]
        assert costs.joint(**chain, checks=0).expected_cost == near(
            min(brute.forecast(chain, 0, cut)[0] for cut in even)
        )


@pytest.mark.parametrize("uneven", [False, True])
def test_retry_takes_the_fewest_checks(uneven):
    for seed in range(120):
        chain, budget = (
            brute.random_chain(seed, uneven, fallible=True),
            random.Random(seed).choice([0, F(1, 500), F(1, 20)]),
        )
        result = costs.retry(**{name: chain[name] for name in LOCAL}, failure=budget)
        assert result.checks == next((t for t in range(25) if brute.retry(chain, t)[1] <= budget), None), chain
        if result.policy:
            assert (result.expected_cost, result.failure_probability) == tuple(
                map(near, brute.retry(chain, result.checks))
            )
        else:
            assert result.reason


def test_a_budget_is_met_exactly_or_missed_by_a_hair():
    chain = brute.random_chain(0) | {"steps": 7, "error": F(1, 10), "false_accept": F(1, 10), "false_reject": F(1, 20)}
    failure, arguments = brute.retry(chain, 3)[1], {name: chain[name] for name in LOCAL}
    assert [costs.retry(**arguments, failure=failure - slack).checks for slack in (0, F(1, 10**3000))] == [3, 4]


def test_the_exponent_is_the_growth_of_the_calls():
    def calls(budget):
        return costs.retry(100, "0.1", 0, false_accept="0.3", false_reject="0.2", failure=budget)

    growth = math.log(calls("1e-206").expected_cost / calls("1e-6").expected_cost) / math.log(1e200)
    assert growth == pytest.approx(calls("1e-6").exponent, rel=0.01)


@pytest.mark.parametrize(("alternatives", "most"), [(1, 9), (2, 7), (4, 5)])
def test_votes_agree_with_all_ballots(alternatives, most):
    for error in (F(1, 10), F(2, 5), F(7, 10)):
        wrong = [brute.vote_error(votes, error, alternatives) for votes in range(1, most + 1)]
        for votes, chance in enumerate(wrong, 1):
            assert costs.vote(1, error, votes=votes, alternatives=alternatives).step_error == near(chance)
            found = costs.vote(1, error, failure=chance, alternatives=alternatives)
            assert found.votes == next(m for m, other in enumerate(wrong, 1) if other <= chance)
            assert found.order_bound is None or found.votes <= found.order_bound + 1


def test_votes_past_the_exact_distribution_are_a_bound():
    result = costs.vote(1000, "0.6", failure="1e-9", alternatives=2)
    assert (result.status, result.votes) == ("bounded", math.ceil(result.order_bound))
    assert costs.vote(10, "1/2", failure="1%").status == "infeasible"


@pytest.mark.slow
@pytest.mark.parametrize("uneven", [False, True])
def test_the_simulation_agrees_with_the_laws(uneven):
    def agrees(result):
        seen, low, high = result.simulation, *result.simulation.mean_interval
        assert abs(seen.mean - result.expected_cost) <= high - low + 1e-9  # four standard errors
        assert binomial_p_value(seen.failures, seen.runs, F(result.failure_probability)) > 1e-4
        assert seen.p99 >= seen.p95

    for seed in range(25):
        chain = brute.random_chain(seed, uneven, fallible=True)
        agrees(
            costs.joint(**chain, checks=seed % 3, interval=min(chain["steps"], 1 + seed % 4), simulate=4000, seed=seed)
        )
        agrees(costs.retry(**{name: chain[name] for name in LOCAL}, checks=seed % 3, simulate=4000, seed=seed))
        agrees(costs.vote(chain["steps"], chain["error"], votes=1 + seed % 6, alternatives=1 + seed % 4, simulate=4000))
    if not uneven:
        agrees(costs.checkpoint(10**9, "5%", 2, simulate=300))
        agrees(costs.checkpoint(10**9, "1e-8", 2000, simulate=300))


def test_the_hazard_envelope_holds_for_bursts_of_errors():
    rng, total, runs = random.Random(0), 0, 3000
    result = costs.checkpoint(24, "10%", 2, hazard=("2%", "30%"))
    for _ in range(runs):
        erred = False
        for length in lengths(result):
            while True:
                total += length + 2
                if not any([erred := rng.random() < (0.3 if erred else 0.02) for _ in range(length)]):  # noqa: C419
                    break
    low, high = result.envelope.expected_cost
    assert low < total / runs < high
    assert (low, high) == tuple(costs.checkpoint(24, e, 2, interval=4).expected_cost for e in ("2%", "30%"))


@pytest.mark.parametrize(
    ("steps", "error", "cost", "interval", "count"),
    [
        (50, 0, 2, None, 1),
        (40, "0.1", 0, 0, 40),
        (1, "0.3", 5, 2.002, 1),
        (10**9, "1e-12", 2, 1414212.6, 707),
        (9, 0, 0, None, 1),
    ],
)
def test_edges_of_the_checkpoint_law(steps, error, cost, interval, count):
    result = costs.checkpoint(steps, error, cost)
    assert (result.real_interval, result.segment_count) == (interval and pytest.approx(interval, rel=1e-3), count)


def test_the_real_interval_of_an_extended_law_is_its_minimum():
    k = costs.checkpoint(1000, "1%", 3, false_accept="2%", restart_cost=5, transfer_price=1).real_interval

    def cost(k):
        return ((k + 9) / (0.02 + 0.98 * 0.99**k) - 4) / k

    assert cost(k) < min(cost(k * 1.0001), cost(k / 1.0001))


def test_free_checks_that_always_help_have_no_optimum():
    result = costs.joint(100, "10%", 0, 5, false_accept="1/2")
    assert (result.status, result.expected_cost) == ("bounded", pytest.approx(100 / 0.9 + 5))


def test_the_derivation_checks_and_can_fail():
    chain = Chain.of(100, "5%", segment_check_cost=2)
    assert [step.holds for step in derive(chain)] == [True] * 5
    wrong_root = Law("k*", 2 * laws.BEST_INTERVAL.expression)
    assert [step.name for step in derive(chain, root=wrong_root) if not step.holds] == [
        "stationarity",
        "integer optimum",
        "limit",
    ]
    assert not derive(chain, law=Law("T", PAPER.expression * laws.k**2))[2].holds


def test_drift_ends_where_the_choice_changes():
    arguments = WITNESS | {"segment_check_cost": 2, "failure": "1%"}
    plan = costs.plan(**arguments)
    assert len(plan.drift) == 7
    for drift in plan.drift:
        for end, beyond, past in ((drift.low, drift.below, F(9, 10)), (drift.high, drift.above, F(11, 10))):
            assert costs.plan(**arguments | {drift.input: end}, drift=False).policy.kind == "joint"
            assert not beyond or costs.plan(**arguments | {drift.input: end * past}, drift=False).policy.kind == beyond


def test_one_call_wins_where_it_is_cheap_and_good_enough():
    assert costs.plan(16, "5%", failure="10%", check_cost=1, whole_cost=4, whole_error="8%").policy.kind == "whole"
    hopeless = costs.plan(16, "60%", failure="1%", check_cost=1, missed="10%")
    assert (hopeless.status, hopeless.policy) == ("infeasible", None)


def test_traffic_agrees_with_writing_out_the_prompts():
    for n, d in ((1, 1), (7, 1), (7, 3), (2, 5)):
        replay = ["p" * 11 + "b" * 5 + "uuubbbbb" * i + "uuu" for i in range(n)]
        result = costs.traffic(n, 5, prompt_tokens=11, step_tokens=3, dependencies=d, cache_price="1/4")
        assert all(later.startswith(earlier) for earlier, later in zip(replay, replay[1:], strict=False))  # noqa: RUF007
        assert (result.replay.input_tokens, result.replay.cached_tokens) == (
            sum(map(len, replay)),
            sum(map(len, replay[:-1])),
        )
        assert result.dependencies.input_tokens == sum(11 + 3 + 5 * min(i, d) for i in range(1, n + 1))
        assert result.dependencies.charged_tokens == result.dependencies.input_tokens - 0.75 * 11 * (n - 1)


def test_exact_intervals_and_tests():
    def tail(trials, counts, rate):
        return sum(math.comb(trials, k) * rate**k * (1 - rate) ** (trials - k) for k in counts)

    for count, trials in ((0, 20), (3, 20), (20, 20), (150, 400)):
        low, high = clopper_pearson(count, trials, F(95, 100))
        assert low == 0 if not count else 0.02499 < tail(trials, range(count, trials + 1), low) <= 0.025
        assert high == 1 if count == trials else 0.02499 < tail(trials, range(count + 1), high) <= 0.025
    assert fisher_p_value(4, 4, 4, 8) == fisher_p_value(0, 4, 4, 8) == pytest.approx(2 / 70)
    assert binomial_p_value(1, 10, F(1, 2)) == pytest.approx(22 / 1024)


def test_a_table_over_a_range():
    table = verify.sweep(costs.checkpoint, 16, error="0.0485", check_cost="1..16:3")
    assert [result.segments[0].length for _, result in table.rows][:2] == [4, 8]
