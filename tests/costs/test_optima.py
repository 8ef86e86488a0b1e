"""Every planner against all policies on short chains, over the whole range of each parameter."""

import random
from fractions import Fraction as F
from math import prod

import pytest

import verify
from tests.costs import brute
from verify import costs
from verify.costs.optimising import checks, constrained, placement

PLAIN = dict.fromkeys(brute.random_chain(0), 0)


def seeds(quick, slow):
    return pytest.mark.parametrize("seeds", [range(quick), pytest.param(range(quick, slow), marks=pytest.mark.slow)])


def lengths(policy):
    return [length for length, count in policy.segments for _ in range(count)]


def as_checkpoint(chain):
    """The arguments of `checkpoint`, and the chain that they stand for."""
    own = {name: chain[name] for name in ("steps", "error", "missed", "restart_cost", "transfer_price")}
    own |= {name: chain[f"segment_{name}"] for name in ("check_cost", "false_accept", "false_reject")}
    return own, chain | {"segment_missed": chain["missed"]}


def assert_true(result, budget, best, priced):
    """`best` is the least cost among the rivals that were tried, and `priced` works out a policy's own figures."""
    if result.policy is None:
        assert best is None if result.status == "infeasible" else best is None or result.to_json()["lower"] <= best
    elif result.policy.checks <= 12:  # past that, fractions are slow
        cost, failure = priced(result.policy)
        assert budget is None or failure <= budget
        assert (result.expected_cost, result.failure_probability) == pytest.approx((cost, failure), rel=1e-12, abs=0)
        assert best is None or (cost if result.status == "exact" else result.to_json()["lower"]) <= best
    elif best is not None:
        assert (result.to_json()["lower"] or result.expected_cost) <= best * (1 + F(1, 10**12))
    if hasattr(result, "certificate"):
        assert verify.check(result.certificate()).complete


def assert_best_cut(result, chain, budget, tried):
    best = brute.cheapest(chain, tried, 1 if budget is None else budget)
    assert_true(result, budget, best, lambda policy: brute.forecast(chain, policy.checks, lengths(policy)))


def test_a_lenient_check_makes_one_long_segment_the_cheapest():
    result = costs.checkpoint(None, ["0.01"] * 5 + ["0.02"], 4, false_accept="0.5")
    assert (result.status, lengths(result.policy)) == ("exact", [6])
    assert result.expected_cost == pytest.approx(10.3521262873311)


def test_within_a_budget_one_rate_may_call_for_an_uneven_cut():
    chain = PLAIN | {"steps": 12, "error": F(1, 10), "segment_check_cost": 100, "segment_false_accept": F(7, 10)}
    budget = brute.forecast(chain, 0, [10, 2])[1]
    result = costs.checkpoint(**as_checkpoint(chain)[0], failure=budget)
    assert (result.status, sorted(lengths(result.policy))) == ("exact", [2, 10])
    assert_best_cut(result, chain, budget, [0])


@seeds(100, 800)
def test_checkpoint(seeds):
    for seed in seeds:
        chain, budget = brute.any_chain(seed, 10)
        arguments, chain = as_checkpoint(chain)
        result = costs.checkpoint(**arguments, failure=budget)
        assert result.status != "bounded", seed
        assert_best_cut(result, chain, budget, [0])


@seeds(30, 300)
def test_joint(seeds):
    for seed in seeds:
        chain, budget = brute.any_chain(seed, 6)
        result = costs.joint(**chain, failure=budget)
        assert result.status != "bounded" or not chain["check_cost"], seed
        assert_best_cut(result, chain, budget, range(5))


@pytest.mark.slow
@seeds(30, 300)
def test_retry_and_joint_with_given_segments(seeds):
    for seed in seeds:
        chain, budget = brute.any_chain(seed, 6)
        n, local = chain["steps"], {name: chain[name] for name in brute.LOCAL}
        k = 1 + seed % n
        cut = [k] * (n // k) + [n % k] * bool(n % k)
        for result, limit, priced in [
            (costs.retry(**local, failure=budget or 0), budget or 0, lambda t, c=chain: brute.retry(c, t)),
            (
                costs.joint(**chain, failure=budget, interval=k),
                budget,
                lambda t, c=chain, s=cut: brute.forecast(c, t, s),
            ),
        ]:
            within = [cost for cost, failure in map(priced, range(8)) if limit is None or failure <= limit]
            assert_true(result, limit, min(within, default=None), lambda policy, priced=priced: priced(policy.checks))


def voted(chain, votes, alternatives):
    wrong = {error: brute.vote_error(votes, error, alternatives) for error in set(brute.errors(chain))}
    return F(votes * chain["steps"]), 1 - prod(1 - wrong[error] for error in brute.errors(chain))


@seeds(15, 200)
def test_vote_and_plan(seeds):
    for seed in seeds:
        (chain, budget), wrong = brute.any_chain(seed, 4), 1 + seed % 2
        budget = voted(chain, 1 + seed % 5, wrong)[1] if budget is None else budget
        ballots = [voted(chain, votes, wrong) for votes in range(1, 6)]
        fewest = next((votes for votes, (_, failure) in enumerate(ballots, 1) if failure <= budget), None)
        found = costs.vote(chain["steps"], chain["error"], failure=budget, alternatives=wrong)
        assert found.votes == fewest if fewest else (found.votes or 6) > 5, seed
        rivals = [
            *ballots,
            *(brute.retry(chain, t) for t in range(4)),
            *(x for t in range(4) for x in brute.cuts(chain, t)),
        ]
        best = min((cost for cost, failure in rivals if failure <= budget), default=None)

        def priced(policy, chain=chain, wrong=wrong):
            if policy.segments:
                return brute.forecast(chain, policy.checks, lengths(policy))
            return voted(chain, policy.votes, wrong) if policy.votes > 1 else brute.retry(chain, policy.checks)

        plan = costs.plan(**chain, failure=budget, alternatives=wrong, drift=False)
        if plan.policy and plan.policy.votes > 5:
            assert best is None or plan.expected_cost <= best
        else:
            assert_true(plan, budget, best, priced)


@seeds(4, 40)
def test_longer_chains_reach_the_queue_and_the_blocks(seeds):
    for seed in seeds:
        rng = random.Random(seed)
        rates = [F(rng.randint(0, 9), rng.choice([10, 100, 100])) for _ in range(rng.choice([1, 2, 9]))]
        chain = brute.any_chain(seed)[0] | {"steps": 28, "error": [rng.choice(rates) for _ in range(28)]}
        arguments, chain = as_checkpoint(chain | {"segment_check_cost": rng.choice([0, 1, 5, 30])})
        result, rates, least = costs.checkpoint(**arguments), chain["error"], [0]
        steps = {error: brute.kept_step(chain, error, 0) for error in rates}
        for end in range(1, 29):
            least.append(min(least[i] + brute.segment(chain, rates[i:end], 0, steps)[0] for i in range(end)))
        assert result.status == "exact"
        assert_true(result, None, least[-1], lambda policy, chain=chain: brute.forecast(chain, 0, lengths(policy)))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("module", "limit", "value"),
    [(constrained, "MAX_LABELS", 0), (placement, "MAX_BLOCKS", 1), (checks, "MAX_RANGES", 1)],
)
def test_a_search_that_is_cut_short_gives_a_true_bound(monkeypatch, module, limit, value):
    monkeypatch.setattr(module, limit, value)
    bounded = 0
    for seed in range(200):
        chain, budget = brute.any_chain(seed, 6)
        result = costs.joint(**chain, failure=budget, checks=None if module is checks else 0)
        if result.status == "bounded":
            assert_best_cut(result, chain, budget, range(4 if module is checks else 1))
            if (bounded := bounded + 1) == 6:
                break
    assert bounded >= 3


def test_figures_too_close_to_tell_apart_decide_nothing():
    with pytest.raises(verify.InputError, match="agree to 39,000 digits"):  # the failure is 1/5 and 2^-10^9 or so
        costs.retry(1, "1/2", 0, false_accept="1/2", missed="1/4", checks=10**9, failure="1/5")
    result = costs.joint(9, "1/2", 0, 0, false_accept="1/2", checks=10**9)
    assert (result.status, verify.check(result.certificate()).complete) == ("bounded", True)
