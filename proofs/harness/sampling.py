"""Votes and local checks on a chain of unreliable calls: sections 7 and D."""

from fractions import Fraction
from itertools import count, product
from math import comb
from typing import NamedTuple

import sympy

import verify
from verify.claims import Check, claim

from ..balls import ball, ceil
from . import source
from .tools.solved import agrees


class _Chain(NamedTuple):
    n: int
    delta: Fraction
    gamma: Fraction
    A: int = 1


def _plurality_error(votes: int, gamma: Fraction, alternatives: int) -> Fraction:
    """The exact chance that the right answer is not strictly ahead, if it leads each of one or two others by γ."""
    wrong, right = (gamma.denominator - gamma.numerator, gamma.denominator + alternatives * gamma.numerator)
    ahead = 0
    for k in range(votes + 1):
        rest = votes - k
        ways = (
            int(rest < k)
            if alternatives == 1
            else sum(comb(rest, j) for j in range(max(0, rest - k + 1), min(k, rest + 1)))
        )
        ahead += comb(votes, k) * right**k * wrong**rest * ways
    return 1 - Fraction(ahead, (right + alternatives * wrong) ** votes)


def _chains(*alternatives: int) -> list[_Chain]:
    budgets, leads = (Fraction(1, 10), Fraction(1, 1000)), (Fraction(1, 3), Fraction(1, 2))
    return list(map(_Chain._make, product((1, 16, 1000), budgets, leads, alternatives)))


@claim(
    "harness/sampling-suffices",
    source=source("section D"),
    twins={"a quarter of the votes": {"factor": Fraction(1, 2)}},
)
def sampling_suffices(check: Check, factor: Fraction = Fraction(2)) -> None:
    """If the right answer leads each of A others by γ, the plurality of O(γ^−2 log(An/δ)) samples at each of n steps
    fails with chance at most δ."""
    scope = "asymptotic, checked with Hoeffding's constant 2: the exact error for n up to 1,000, A ≤ 2 and γ ≥ 1/3"
    for n, delta, gamma, A in check.instances(scope, _chains(1, 2)):
        votes = ceil(ball(factor / gamma**2) * ball(A * n / delta).log())
        check.at_most("n times the error of a step", n * _plurality_error(votes, gamma, A), delta)


@claim("harness/sampling-is-needed", source=source("section D"), twins={"eight times as many": {"divisor": 1}})
def sampling_is_needed(check: Check, divisor: int = 8) -> None:
    """With two answers and no feedback, each of n steps needs Ω(γ^−2 log(n/δ)) samples to fail with chance ≤ δ."""
    scope = "asymptotic, checked with the constant 1/8: the best rule with a fixed number of samples, the majority"
    for n, delta, gamma, _ in check.instances(f"{scope}, for n up to 1,000", _chains(1)):
        fewest = next(
            votes for votes in count(1, 2) if (1 - ball(_plurality_error(votes, gamma, 1))) ** n >= ball(1 - delta)
        )
        check.at_least("the fewest samples", fewest, ball(n / delta).log() / ball(divisor * gamma**2))
        check.equal("the planner's votes", verify.costs.vote(n, (1 - gamma) / 2, failure=delta).votes, fewest)


@claim("harness/perfect-verifier", source=source("section 7"), twins={"retries are not checked": {"rechecked": 0}})
def perfect_verifier(check: Check, rechecked: int = 1) -> None:
    """Retrying each step until a perfect verifier accepts costs n(1 + c_v)/(1 − ε) on average."""
    with check.proved("all n, ε and c_v, from the equation of one attempt"):
        n, eps, c, retry = sympy.symbols("n eps c_v T", positive=True)
        (again,) = sympy.solve(retry - (1 + rechecked * c + eps * retry), retry)
        check.identity("the cost", n * (1 + c + eps * again), n * (1 + c) / (1 - eps))


class _Checks(NamedTuple):
    t: int
    eps: Fraction
    p_a: Fraction
    p_r: Fraction

    def attempts(self) -> list[tuple[Fraction, bool, tuple[bool, ...]]]:
        """Each way that an attempt can go: its chance, whether the answer is wrong, and each check's acceptance."""
        ways = []
        for wrong, verdicts in product((False, True), product((False, True), repeat=self.t)):
            accepts = self.p_a if wrong else 1 - self.p_r
            chance = accepts ** sum(verdicts) * (1 - accepts) ** (self.t - sum(verdicts))
            ways.append((chance * (self.eps if wrong else 1 - self.eps), wrong, verdicts))
        return ways


def _rates() -> list[_Checks]:
    rates = (Fraction(1, 20), Fraction(1, 3)), (Fraction(1, 100), Fraction(1, 2)), (Fraction(0), Fraction(1, 20))
    return list(map(_Checks._make, product(range(1, 5), *rates)))


_PRICE, _STEPS = Fraction(1, 5), 20


@claim("harness/retry-law", source=source("section 7"), twins={"no false rejections in a_t": {"rejections": 0}})
def retry_law(check: Check, rejections: int = 1) -> None:
    """With t independent checks, let a_t = (1 − ε)(1 − p_r)^t, b_t = ε p_a^t and s_t = a_t + b_t. An accepted step is
    wrong with chance q_t = b_t/s_t, the chain with chance 1 − (1 − q_t)^n, and it costs n(1 + t c_v)/s_t on average."""
    for case in check.instances(
        "all outcomes of an attempt, for t up to 4 at 8 sets of rates, and the planner", _rates()
    ):
        t, eps, p_a, p_r = case
        right, wrong = (1 - eps) * (1 - rejections * p_r) ** t, eps * p_a**t
        accepted = [(chance, is_wrong) for chance, is_wrong, verdicts in case.attempts() if all(verdicts)]
        check.equal("s_t", kept := sum(chance for chance, _ in accepted), right + wrong)
        check.equal(
            "q_t", error := sum(chance for chance, is_wrong in accepted if is_wrong) / kept, wrong / (right + wrong)
        )
        result = verify.costs.retry(_STEPS, eps, _PRICE, false_accept=p_a, false_reject=p_r, checks=t)
        check.that("the planner's cost", agrees(result.expected_cost, _STEPS * (1 + t * _PRICE) / kept))
        check.that("the planner's failure", agrees(result.failure_probability, 1 - (1 - Fraction(error)) ** _STEPS))


@claim("harness/short-circuit", source=source("section D"), twins={"it saves half": {"share": Fraction(1, 2)}})
def short_circuit(check: Check, share: Fraction = Fraction(1)) -> None:
    """Stopping at the first rejection accepts the same attempts, and runs no more checks."""
    for case in check.instances(
        "all outcomes of an attempt, for t up to 4 at 8 sets of rates, and the planner", _rates()
    ):
        t, eps, p_a, p_r = case
        run = sum(chance * min(t, (*verdicts, False).index(False) + 1) for chance, _, verdicts in case.attempts())
        check.at_most("the checks run", run, share * t)
        kept = sum(chance for chance, _, verdicts in case.attempts() if all(verdicts))
        found = verify.costs.retry(
            _STEPS, eps, _PRICE, false_accept=p_a, false_reject=p_r, checks=t, short_circuit=True
        )
        check.that("the planner's cost", agrees(found.expected_cost, _STEPS * (1 + run * _PRICE) / kept))


@claim("harness/retry-exponent", source=source("section 7"), twins={"half the exponent": {"share": Fraction(1, 2)}})
def retry_exponent(check: Check, share: Fraction = Fraction(1)) -> None:
    """With the fewest checks such that n q_t ≤ δ, a chain makes Θ(n(n/δ)^α) calls, where
    α = −log(1 − p_r)/log((1 − p_r)/p_a)."""
    with check.proved("α as the rate of the calls over that of the odds"):
        t, a, b = sympy.symbols("t a b", positive=True)  # 1 − p_r = e^−a, and p_a is e^−b times that
        keep, slip = sympy.exp(-a), sympy.exp(-a - b)
        exponent = sympy.Rational(share) * -sympy.log(keep) / sympy.log(keep / slip)
        check.identity("(1 − p_r)^−t = odds^α", keep**-t, sympy.powdenest(((keep / slip) ** t) ** exponent))
    eps, p_a, p_r, delta = Fraction(1, 5), Fraction(1, 10), Fraction(1, 4), Fraction(1, 100)
    power = ball(share) * -ball(1 - p_r).log() / ball((1 - p_r) / p_a).log()
    scope = "asymptotic, checked with the constants 1 and 2: n from 10 to 10^30 at one set of rates"
    for n in check.instances(scope, (10**k for k in range(1, 31))):
        chances = (((1 - eps) * (1 - p_r) ** checks, eps * p_a**checks) for checks in count())
        calls = next(n / (right + wrong) for right, wrong in chances if n * wrong / (right + wrong) <= delta)
        check.at_least("the calls, from below", calls, order := n * ball(n / delta) ** power)
        check.at_most("the calls, from above", calls, 2 * order)
