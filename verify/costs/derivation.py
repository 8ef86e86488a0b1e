"""The checkpoint optimum, derived from its law. sympy checks each step as it is made."""

from dataclasses import dataclass
from typing import Any

import sympy

from verify.costs import laws
from verify.costs.chain import Chain
from verify.costs.laws import beta, eps, k
from verify.costs.numerics.formulas import Law, as_latex, as_text
from verify.costs.optimising.partitions import best_interval
from verify.costs.steps import KeptSteps
from verify.costs.wording import amount

PAPER = laws.CHECKPOINT_COST.without("f_a", "f_r", "r", "lam", "mu")


@dataclass(frozen=True)
class DerivationStep:
    """`holds` is the outcome of the step's check, and `check` says what that was."""

    name: str
    statement: str
    formula: str
    latex: str
    check: str
    holds: bool


def derive(chain: Chain, law: Law = PAPER, root: Law = laws.BEST_INTERVAL) -> tuple[DerivationStep, ...]:
    """The steps for the paper's law. The chain must be within its hypotheses."""
    cost = law.expression.subs(eps, 1 - sympy.exp(-beta))
    first = sympy.factor(sympy.simplify(sympy.diff(cost, k) / cost))
    second = sympy.factor(sympy.diff(first, k))
    best = root.expression
    ratio = sympy.limit((best / laws.SQUARE_ROOT_RULE.expression).subs(beta, laws.RATE.expression), eps, 0)
    young = sympy.simplify(laws.YOUNG_DALY.expression / laws.SQUARE_ROOT_RULE.expression)

    def step(name: str, statement: str, left: tuple[str, str], right: Any, check: str, holds: object) -> DerivationStep:
        return DerivationStep(
            name, statement, f"{left[0]} = {as_text(right)}", f"{left[1]} = {as_latex(right)}", check, bool(holds)
        )

    whole = best_interval(KeptSteps(chain, 0, 0), None)
    real = root(c=chain.symbols["c_s"], beta=laws.RATE(chain.symbols))
    return (
        step(
            "derivative",
            "Put β = -log(1 - ε), and differentiate log T.",
            ("(log T)'", r"(\log T)'"),
            first,
            "times T, it is T'",
            sympy.simplify(first * cost - sympy.diff(cost, k)) == 0,
        ),
        step(
            "stationarity",
            "Its numerator is a quadratic with one positive root.",
            ("k*", "k^*"),
            best,
            "the numerator vanishes there",
            sympy.expand(sympy.numer(first).subs(k, best)) == 0,
        ),
        step(
            "uniqueness",
            "log T is strictly convex, so k* is its only minimum.",
            ("(log T)''", r"(\log T)''"),
            second,
            "positive for all k, c > 0",
            second.is_positive,
        ),
        step(
            "integer optimum",
            "T falls up to k* and rises after it, so the best whole k is within one of k*.",
            ("k", "k"),
            sympy.Integer(whole),
            f"a search over whole k agrees here, with k* = {amount(real, 6)}",
            real > whole - 1 and real < whole + 1,
        ),
        step(
            "limit",
            f"As ε tends to 0, k* nears the square-root rule. Young-Daly's interval is {as_text(young)} times that.",
            ("lim k*/sqrt(c/ε)", r"\lim_{\varepsilon \to 0} k^* / \sqrt{c / \varepsilon}"),
            ratio,
            "the limit is 1",
            ratio == 1,
        ),
    )
