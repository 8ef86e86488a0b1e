"""Segment checks with rollback, alone and with local checks: sections 7, 8.2, D and E."""

from fractions import Fraction
from itertools import product
from math import comb

import sympy
import z3

import verify
from verify.claims import Check, claim

from . import source
from .tools.series import all_succeed, until_success


def _cost(n: int, k: int, eps: Fraction, price: Fraction | int, step: Fraction | int = 1) -> Fraction:
    """T(k), where a step costs `step`."""
    return Fraction(n, k) * (k * step + price) / (1 - eps) ** k


@claim("harness/checkpoint-cost", source=source("section D"), twins={"k need not divide n": {"divides": False}})
def checkpoint_cost(check: Check, divides: bool = True) -> None:
    """If k divides n, a perfect check after every k steps costs T(k) = (n/k)(k + c_v)(1 − ε)^−k on average."""
    with check.proved("all n, k, ε and c_v: the chance of a clean attempt, the mean of the attempts, and the segments"):
        all_succeed(check, "eps", "(1 - eps)**t")
        until_success(check)
        # n = q k + r, and the r steps that are left over make a shorter segment.
        segments = "sum((k + c)/(1 - eps)**k for i in range(q)) + min(r, 1)*(r + c)/(1 - eps)**r"
        sizes = {"q": "1..", "k": "1..", "r": "0" if divides else "0..", "eps": "[0, 1)", "c": "[0, inf)"}
        check.formula(f"{segments} == (q*k + r)/k*(k + c)/(1 - eps)**k", where="r < k", **sizes)


@claim(
    "harness/fail-stop-optimum",
    source=f"our own addition to {source('section D')}",
    twins={"2c under the exponential": {"factor": 2}},
)
def fail_stop_optimum(check: Check, factor: int = 1) -> None:
    """If crashes come M apart on average and a checkpoint takes c, the time per unit of work, M(e^((t + c)/M) − 1)/t,
    is least at Daly's interval t = M(1 + W(−e^(−c/M − 1))), which lies between 0 and M."""
    with check.proved("all c and M: the slope is 0 there, and no other interval takes less"):
        best, sizes = f"(M*(1 + lambertw(-exp(-{factor}*c/M - 1))))", dict.fromkeys(("c", "M"), "(0, inf)")
        check.formula(f"0 < {best} < M", f"(1 - {best}/M)*exp(({best} + c)/M) == 1", **sizes)
        check.formula(f"M*(exp((t + c)/M) - 1)/t >= M*(exp(({best} + c)/M) - 1)/{best}", t="(0, inf)", **sizes)


@claim("harness/checkpoint-optimum", source=source("section 7"), twins={"2c/β under the root": {"factor": 2}})
def checkpoint_optimum(check: Check, factor: int = 4) -> None:
    """With β = −log(1 − ε), T is least at k* = (√(c_v² + 4c_v/β) − c_v)/2, and the best whole k is within 1 of it."""
    with check.proved("all c_v and β: the slope of T is negative before k*, and positive after it"):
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
        check.formula("beta*k**2 + beta*c*k == c", where="k == (sqrt(c**2 + 4*c/beta) - c)/2", **sizes)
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


def _joint(t: int, k: int) -> Fraction:
    step, error = _kept_step(t)
    return _cost(_STEPS, k, error, _WITNESS[-1], step)


@claim(
    "harness/joint-witness",
    source=source("section E"),
    twins={"1.406n": {"joint": 1406}, "1.632n": {"local": 1632}, "1.808n": {"rollback": 1808}},
)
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
        # A segment is kept with chance p = y^k. At no y is the added term the same for k = 1, 2 and 3.
        one, two, three = (f"(1/y**{k} + {stores})/{k}" for k in (1, 2, 3))
        check.formula(f"{one} != {two} or {two} != {three}", y="(0, 1]")


@claim("harness/hazard-envelope", source=source("section E"), twins={"marginal rates alone": {"conditional": False}})
def hazard_envelope(check: Check, conditional: bool = True) -> None:
    """If each step errs with a chance between ε₋ and ε₊, whatever came before, a segment's expected cost lies between
    its values at these two rates."""
    facts = "the mean of the attempts is the sum of the chances that each is made"
    with check.proved(f"all rates, by induction on the steps and then on the attempts; taken as known: {facts}"):
        unit = dict.fromkeys(("low", "high", "rate", "least", "clean", "most"), "[0, 1]")
        # With marginal rates alone, the rate after a clean start is bound by nothing but the union bound.
        hazard = "low <= rate <= high" if conditional else "low <= high and clean*rate <= high"
        check.formula(
            "least*(1 - high) <= clean*(1 - rate) <= most*(1 - low)",
            where=f"{hazard} and least <= clean <= most",
            **unit,
        )
        # So attempt j + 1 is made with a chance between `rare` = (1 − most)^j and `often` = (1 − least)^j.
        chances = dict.fromkeys(("least", "clean", "most", "rare", "made", "often"), "[0, 1]")
        given = "least <= clean <= most and rare <= made <= often"
        check.formula("rare*(1 - most) <= made*(1 - clean) <= often*(1 - least)", where=given, **chances)
        until_success(check)


@claim("harness/hazard-counterexample", source=source("section E"), twins={"independent errors": {"correlated": False}})
def correlated_errors(check: Check, correlated: bool = True) -> None:
    """Marginal error rates give neither the envelope nor amplification: perfectly correlated errors break both."""
    with check.proved("all rates, and any number of copies from 2 on"):
        eps, m = z3.Real("eps"), z3.Int("m")
        given = [eps > 0, eps < 1, m >= 2 if correlated else m == 3]
        # The chance of each number of wrong copies. Both laws treat all copies alike.
        law = [(1 - eps, 0 * m), (eps, m)]
        if not correlated:
            law = [(z3.Product(comb(3, j), *[eps] * j, *[1 - eps] * (3 - j)), z3.IntVal(j)) for j in range(4)]
        check.valid("the marginal rate is ε", z3.Sum([p * wrong for p, wrong in law]) == eps * m, given)
        majority = z3.Sum([z3.If(2 * wrong > m, p, 0) for p, wrong in law])
        check.valid("the majority errs as often as one copy", majority == eps, given)
        # An attempt of m steps is clean with chance 1 − ε, and the envelope has both its ends at (1 − ε)^−m attempts.
        check.formula("1 - eps > (1 - eps)**m", eps="(0, 1)", m="2..")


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
