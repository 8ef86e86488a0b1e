"""The laws that the ledger proves are those of the planner and of the programs."""

from fractions import Fraction
from itertools import product
from math import prod

import pytest

import verify
from verify.machine import run_program

pytestmark = pytest.mark.slow
RATES = (Fraction(1, 20), Fraction(1, 3)), (Fraction(1, 100), Fraction(1, 2)), (Fraction(0), Fraction(1, 20))
PRICE = Fraction(1, 5)


def close(exact):
    return pytest.approx(float(exact), rel=1e-12)


@pytest.mark.parametrize(("t", "eps", "p_a", "p_r"), list(product((1, 2, 4), *RATES)))
def test_the_planner_follows_the_retry_law(t, eps, p_a, p_r):
    right, wrong = (1 - eps) * (1 - p_r) ** t, eps * p_a**t
    rates = {"false_accept": p_a, "false_reject": p_r, "checks": t}
    found = verify.costs.retry(20, eps, PRICE, **rates)
    assert found.expected_cost == close(20 * (1 + t * PRICE) / (right + wrong))
    assert found.failure_probability == close(1 - (right / (right + wrong)) ** 20)
    run = sum(
        share * prod(accepts if verdict else 1 - accepts for verdict in verdicts) * [*verdicts[:-1], 0].index(0)
        for share, accepts in ((eps, p_a), (1 - eps, 1 - p_r))
        for verdicts in product((0, 1), repeat=t)
    )
    found = verify.costs.retry(20, eps, PRICE, **rates, short_circuit=True)
    assert found.expected_cost == close(20 * (1 + (1 + run) * PRICE) / (right + wrong))


@pytest.mark.parametrize("price", [5, 20])
def test_the_planner_prices_a_load_for_each_attempt_and_a_store_for_each_segment(price):
    eps, p_a, p_r = Fraction(1, 20), Fraction(1, 100), Fraction(1, 20)
    right, wrong = (1 - eps) * (1 - p_r), eps * p_a
    rates = {"false_accept": p_a, "false_reject": p_r, "transfer_price": price}
    found = verify.costs.joint(1020, eps, PRICE, 2, **rates, checks=1, interval=60)
    attempt = 60 * (1 + PRICE) / (right + wrong) + 2 + price
    assert found.expected_cost == close(17 * (attempt / (right / (right + wrong)) ** 60 + price))


@pytest.mark.parametrize(("n", "b"), list(product((1, 7, 40), (10, 50))))
def test_the_chains_send_what_the_ledger_counts(n, b):
    assert run_program("chain-replay", n=n, b=b).meter.symbols_in == n * (n + 1) // 2 * b
    assert run_program("chain-dependencies", n=n, b=b).meter.symbols_in == n * b
