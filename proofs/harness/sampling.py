"""Votes and local checks on a chain of unreliable calls: sections 7 and D."""

from fractions import Fraction
from itertools import count, product
from math import comb
from typing import Any, NamedTuple

import sympy
import z3

import verify
from verify.claims import Check, claim

from ..balls import ball, ceil
from . import source
from .tools.series import all_succeed, until_success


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
        check.at_most("n times the error of a step", n * _plurality_error(votes, gamma, A), delta, within=(0, n))


@claim("harness/sampling-is-needed", source=source("section D"), twins={"eight times as many": {"divisor": 1}})
def sampling_is_needed(check: Check, divisor: int = 8) -> None:
    """With two answers and no feedback, each of n steps needs Ω(γ^−2 log(n/δ)) samples to fail with chance ≤ δ."""
    scope = "asymptotic, checked with the constant 1/8: the best rule with a fixed number of samples, the majority"
    for n, delta, gamma, _ in check.instances(f"{scope}, for n up to 1,000", _chains(1)):
        fewest = next(
            votes for votes in count(1, 2) if (1 - ball(_plurality_error(votes, gamma, 1))) ** n >= ball(1 - delta)
        )
        check.at_least("the fewest samples", fewest, ball(n / delta).log() / ball(divisor * gamma**2), within=(1, None))
        check.equal("the planner's votes", verify.costs.vote(n, (1 - gamma) / 2, failure=delta).votes, fewest)


@claim("harness/perfect-verifier", source=source("section 7"), twins={"retries are not checked": {"rechecked": 0}})
def perfect_verifier(check: Check, rechecked: int = 1) -> None:
    """Retrying each step until a perfect verifier accepts costs n(1 + c_v)/(1 − ε) on average."""
    with check.proved("all n, ε and c_v, from the equation of one attempt, as the mean of the attempts is finite"):
        until_success(check)
        n, eps, c, retry = sympy.symbols("n eps c_v T", positive=True)
        (again,) = sympy.solve(retry - (1 + rechecked * c + eps * retry), retry)
        check.identity("the cost", n * (1 + c + eps * again), n * (1 + c) / (1 - eps))


@claim("harness/retry-law", source=source("section 7"), twins={"no false rejections in a_t": {"rejections": 0}})
def retry_law(check: Check, rejections: int = 1) -> None:
    """With t independent checks, let a_t = (1 − ε)(1 − p_r)^t, b_t = ε p_a^t and s_t = a_t + b_t. An accepted step is
    wrong with chance q_t = b_t/s_t, the chain with chance 1 − (1 − q_t)^n, and it costs n(1 + t c_v)/s_t on average."""
    with check.proved("all t, n and rates with s_t > 0: sums over the checks, the attempts and the steps"):
        all_succeed(check, "p_r", f"(1 - {rejections}*p_r)**t")
        check.formula("1 - sum((1 - p_a)*p_a**j for j in range(t)) == p_a**t", p_a="[0, 1]", t="0..")
        until_success(check)
        # Each attempt that is made ends wrong with chance b, and costs 1 + t c. So m of them miss a share (1 − s)^m.
        sizes, share = {"s": "(0, 1]", "m": "0.."}, "(1 - (1 - s)**m)"
        check.formula(f"sum((1 - s)**j*b for j in range(m)) == b/s*{share}", b="[0, 1]", **sizes)
        cost = f"sum((1 - s)**j*(1 + t*c) for j in range(m)) == (1 + t*c)/s*{share}"
        check.formula(cost, t="[0, inf)", c="[0, inf)", **sizes)
        all_succeed(check, "q", "(1 - q)**t")


@claim("harness/short-circuit", source=source("section D"), twins={"it saves half": {"share": Fraction(1, 2)}})
def short_circuit(check: Check, share: Fraction = Fraction(1)) -> None:
    """Stopping at the first rejection accepts the same attempts, and runs no more checks."""
    with check.proved("by induction on the checks, for any verdicts, independent or not"):
        (going, unanimous, verdict), (run, t) = z3.Bools("going unanimous verdict"), z3.Reals("run t")

        def agree(going: Any, unanimous: Any, run: Any, t: Any) -> Any:
            return z3.And(going == unanimous, run <= z3.RealVal(share) * t)

        check.valid("before the first check", agree(z3.BoolVal(True), z3.BoolVal(True), 0, 0))
        after = agree(z3.If(going, verdict, False), z3.And(unanimous, verdict), z3.If(going, run + 1, run), t + 1)
        check.valid("one more check", after, agree(going, unanimous, run, t))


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
        check.at_least("the calls, from below", calls, order := n * ball(n / delta) ** power, within=(n, None))
        check.at_most("the calls, from above", calls, 2 * order)
