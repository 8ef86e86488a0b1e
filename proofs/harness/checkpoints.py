"""Segment checks with rollback, alone and with local checks: sections 7, 8.2, D and E."""

from fractions import Fraction
from itertools import product
from math import prod
from typing import NamedTuple

import sympy

import verify
from verify.claims import Check, claim

from . import source
from .tools.solved import agrees


def _cost(n: int, k: int, eps: Fraction, price: Fraction | int, step: Fraction | int = 1) -> Fraction:
    """T(k), where a step costs `step`."""
    return Fraction(n, k) * (k * step + price) / (1 - eps) ** k


class _Rollback(NamedTuple):
    n: int
    k: int
    eps: Fraction
    price: int


@claim("harness/checkpoint-cost", source=source("section D"), twins={"k need not divide n": {"divides": False}})
def checkpoint_cost(check: Check, divides: bool = True) -> None:
    """If k divides n, a perfect check after every k steps costs T(k) = (n/k)(k + c_v)(1 − ε)^−k on average."""
    cases = map(_Rollback._make, product(range(1, 9), range(1, 9), (Fraction(1, 20), Fraction(1, 2)), (1, 4)))
    for n, k, eps, price in check.instances("all patterns of errors, for n up to 8 at two rates and prices", cases):
        if k > n or (divides and n % k):
            continue
        total = Fraction(0)
        for length in [k] * (n // k) + [n % k] * bool(n % k):
            patterns = (errors for errors in product((False, True), repeat=length) if any(errors))
            total += Fraction(length + price) / (
                1 - sum(prod(eps if wrong else 1 - eps for wrong in errors) for errors in patterns)
            )
        check.equal("the expected cost", total, _cost(n, k, eps, price))


@claim("harness/checkpoint-optimum", source=source("section 7"), twins={"2c/β under the root": {"factor": 2}})
def checkpoint_optimum(check: Check, factor: int = 4) -> None:
    """With β = −log(1 − ε), T is least at k* = (√(c_v² + 4c_v/β) − c_v)/2, and the best whole k is within 1 of it."""
    with check.proved("all c_v and β: T falls before k* and rises after it"):
        k, c, beta = sympy.symbols("k c beta", positive=True)
        cost = (k + c) / k * sympy.exp(beta * k)
        slope = sympy.expand(sympy.simplify(sympy.diff(cost, k) * k**2 * sympy.exp(-beta * k)))
        best, sizes = f"(sqrt(c**2 + {factor}*c/beta) - c)/2", dict.fromkeys(("k", "c", "beta"), "(0, inf)")
        check.formula(f"{slope} < 0", where=f"k < {best}", **sizes)
        check.formula(f"{slope} > 0", where=f"k > {best}", **sizes)


@claim("harness/checkpoint-square-root", source=source("section D"), twins={"Young and Daly's interval": {"square": 2}})
def square_root_rule(check: Check, square: int = 1) -> None:
    """As c_v β and ε go to 0, k* approaches √(c_v/ε), which is Young and Daly's interval over √2."""
    with check.proved("asymptotic, checked through its finite inequalities: k*/√(c_v/β) and β/ε, for all values"):
        ratio = f"k/sqrt({square}*c/beta)"
        sizes = dict.fromkeys(("k", "c", "beta"), "(0, inf)")
        check.formula(f"1 - sqrt(c*beta)/2 <= {ratio} <= 1", where="beta*k**2 + beta*c*k == c", **sizes)
        check.formula("eps <= -log(1 - eps) <= eps/(1 - eps)", eps="(0, 1)")


_WITNESS = Fraction(1, 20), Fraction(1, 100), Fraction(1, 20), Fraction(1, 5), 2  # ε, p_a, p_r, c_v, c_s
_STEPS = 1020
_INTERVALS = [k for k in range(1, _STEPS + 1) if not _STEPS % k]


def _kept_step(t: int) -> tuple[Fraction, Fraction]:
    """The cost and the error of a step that t checks have accepted."""
    eps, p_a, p_r, c_v, _ = _WITNESS
    right, wrong = (1 - eps) * (1 - p_r) ** t, eps * p_a**t
    return (1 + t * c_v) / (right + wrong), wrong / (right + wrong)


def _joint(t: int, k: int, price: Fraction | int = _WITNESS[-1]) -> Fraction:
    step, error = _kept_step(t)
    return _cost(_STEPS, k, error, price, step)


@claim("harness/joint-witness", source=source("section E"), twins={"1.406n": {"joint": 1406}})
def joint_witness(check: Check, joint: int = 1407, local: int = 1633, rollback: int = 1809) -> None:
    """At (ε, p_a, p_r, c_v, c_s) = (0.05, 0.01, 0.05, 0.2, 2) and n = 1020, one check a step and segments of 51 cost
    1.407n. Local checks alone cost 1.633n, and rollback alone 1.809n."""
    check.remark("The figure for local checks is that of two checks a step, the fewest that fail with chance below 1%.")
    for _ in check.exhaustive(
        "the witness, with up to 4 checks a step and each interval that divides n", ["the witness"]
    ):
        cost, t, k = min((_joint(t, k), t, k) for t, k in product(range(5), _INTERVALS))
        check.equal("the best checks and interval", (t, k), (1, 51))
        alone = next(step for step, error in map(_kept_step, range(5)) if _STEPS * error <= Fraction(1, 100))
        costs = cost / _STEPS, alone, min(_joint(0, k) for k in _INTERVALS) / _STEPS
        check.equal("the costs in thousandths of n", [round(1000 * each) for each in costs], [joint, local, rollback])
        check.record("the joint cost", f"{float(cost):.2f}")
        eps, p_a, p_r, c_v, c_s = _WITNESS
        found = verify.costs.joint(_STEPS, eps, c_v, c_s, false_accept=p_a, false_reject=p_r)
        check.equal("the planner's policy", (found.checks, found.segments), (t, ((k, _STEPS // k),)))


@claim("harness/transfer-price", source=source("section E"), twins={"a kept segment stores nothing": {"stores": 0}})
def transfer_price(check: Check, stores: int = 1) -> None:
    """A price λ on transfers adds a term that depends on k, and is not the same as raising c_s by λ."""
    with check.proved("all values, with a load for each attempt and a store for each kept segment"):
        priced, raised = f"(W + c + lam)/p + {stores}*lam", "(W + c + lam)/p"
        check.formula(
            f"n/k*({priced}) > n/k*({raised})", p="(0, 1]", **dict.fromkeys(("n", "k", "W", "c", "lam"), "(0, inf)")
        )
    for price in check.instances("the witness of section E at λ = 5 and 20, against the planner", (5, 20)):
        eps, p_a, p_r, c_v, c_s = _WITNESS
        found = verify.costs.joint(
            _STEPS, eps, c_v, c_s, false_accept=p_a, false_reject=p_r, transfer_price=price, checks=1, interval=60
        )
        expected = _joint(1, 60, c_s + price) + stores * price * Fraction(_STEPS, 60)
        check.that("the planner's cost", agrees(found.expected_cost, expected))


@claim("harness/hazard-envelope", source=source("section E"), twins={"marginal rates alone": {"conditional": False}})
def hazard_envelope(check: Check, conditional: bool = True) -> None:
    """If each step errs with a chance between ε₋ and ε₊, whatever came before, a segment's expected cost lies between
    its values at these two rates."""
    with check.proved("by induction on the steps of an attempt, and then on the attempts, for all rates"):
        unit = dict.fromkeys(("low", "high", "rate", "least", "clean", "most"), "[0, 1]")
        # With marginal rates alone, the rate after a clean start is bound by nothing but the union bound.
        hazard = "low <= rate <= high" if conditional else "low <= high and clean*rate <= high"
        check.formula(
            "least*(1 - high) <= clean*(1 - rate) <= most*(1 - low)",
            where=f"{hazard} and least <= clean <= most",
            **unit,
        )
        chances = dict.fromkeys(("least", "clean", "most"), "(0, 1]")
        given = "least <= clean <= most and 1/most <= later <= 1/least"
        check.formula("1/most <= 1 + (1 - clean)*later <= 1/least", where=given, later="[1, inf)", **chances)


class _Copies(NamedTuple):
    copies: int
    eps: Fraction


def _error_law(copies: int, eps: Fraction, correlated: bool) -> dict[tuple[bool, ...], Fraction]:
    if correlated:
        return {(True,) * copies: eps, (False,) * copies: 1 - eps}
    patterns = product((False, True), repeat=copies)
    return {errors: eps ** sum(errors) * (1 - eps) ** (copies - sum(errors)) for errors in patterns}


@claim("harness/hazard-counterexample", source=source("section E"), twins={"independent errors": {"correlated": False}})
def correlated_errors(check: Check, correlated: bool = True) -> None:
    """Marginal error rates give neither the envelope nor amplification: perfectly correlated errors break both."""
    cases = map(_Copies._make, product((3, 5, 7), (Fraction(1, 20), Fraction(1, 3))))
    for copies, eps in check.instances("3, 5 and 7 copies at two rates", cases):
        law = _error_law(copies, eps, correlated)
        check.equal(
            "the marginal rates", {sum(p for errors, p in law.items() if errors[i]) for i in range(copies)}, {eps}
        )
        check.equal("the majority's error", sum(p for errors, p in law.items() if 2 * sum(errors) > copies), eps)
        check.that("the cost is outside the envelope", 1 / law[(False,) * copies] < (1 - eps) ** -copies)


_FITTED = Fraction(485, 10_000)


@claim("harness/forecast-optima", source=source("section 8.2"), twins={"ε = 0.15": {"eps": Fraction(3, 20)}})
def forecast_optima(check: Check, eps: Fraction = _FITTED) -> None:
    """For 16 steps, the forecast is least at k = 4, 8 and 16 when a check costs 1, 4 and 16."""
    check.remark("The summary gives no error rate. ε = 0.0485 is fitted to its forecast of 24.4.")
    for price, best in check.instances("ε = 0.0485, over the intervals that divide 16", ((1, 4), (4, 8), (16, 16))):
        check.equal("the best interval", min((_cost(16, k, eps, price), k) for k in (1, 2, 4, 8, 16))[1], best)


@claim("harness/forecast-at-price-4", source=source("section 8.2"), expects="refuted", twins={"price 1": {"price": 1}})
def forecast_figure(check: Check, price: int = 4) -> None:
    """For 16 steps at price 4, the forecast for k = 4 is 24.4."""
    check.remark(
        "At price 4 it is 32 even with no errors. At price 1 and ε ≈ 0.0485 it is 24.4, and that rate reproduces the "
        "optima, so the summary seems to name the wrong price. The paper's own text was not at hand."
    )
    for _ in check.instances("n = 16, k = 4 and ε = 0.0485", [{"price": price}]):
        check.record("the forecast with no errors", _cost(16, 4, Fraction(0), price))
        check.equal("the forecast in tenths", round(10 * _cost(16, 4, _FITTED, price)), 244)
