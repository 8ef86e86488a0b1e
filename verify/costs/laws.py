"""The cost laws. Each is written here once, and all numbers, derivations, LaTeX and plots come from these.

With μ, μ_s, f_a, f_r, r and λ at 0 they are those of "Harnessing LLMs as Agents: What Does It Cost?",
arXiv 2610.02488, sections 7, D and E. Costs are in model calls. Failures are silent, and show only at a check, but in
the laws that are marked "fail-stop".

A step is *kept* once its local checks have all accepted it. An error in a kept step is *visible* if the segment check
can catch it, and *hidden* if it is among the share μ_s that no check sees.
"""

from functools import cache
from typing import Any

import sympy
from sympy import Eq, LambertW, Piecewise, exp, log, sqrt

from verify.costs.numerics.formulas import Law
from verify.costs.numerics.plurality import plurality_error

n, k, t, m = sympy.symbols("n k t m", positive=True)  # steps; steps in a segment; checks of a step; votes on it
eps, delta = sympy.symbols("eps delta", positive=True)  # the error rate of a call; the failure budget
c_v, p_a, p_r = sympy.symbols("c_v p_a p_r")  # a local check: its cost, false accepts and false rejects
c_s, f_a, f_r = sympy.symbols("c_s f_a f_r")  # the same of a segment check
mu, mu_s = sympy.symbols("mu mu_s")  # the share of errors that all local checks miss, and the segment check too
r, lam = sympy.symbols("r lam")  # the cost of a restart; the price of a transfer
g, v, q = sympy.symbols("g v q")  # a kept step: its cost, and the chance of a visible error or of any
W, L = sympy.symbols("W L")  # a segment: the cost of its steps, and the chance that they have no visible error
A, gamma = sympy.symbols("A gamma", positive=True)  # wrong answers; the right one's lead over each

# Retry until t checks all accept.
RIGHT_ACCEPTED = Law("a_t", (1 - eps) * (1 - p_r) ** t)
WRONG_ACCEPTED = Law("b_t", eps * (mu + (1 - mu) * p_a**t))
ACCEPTED = Law("s_t", RIGHT_ACCEPTED.expression + WRONG_ACCEPTED.expression)
RESIDUAL_ERROR = Law("q_t", WRONG_ACCEPTED.expression / ACCEPTED.expression)
VISIBLE_ERROR = Law("v", eps * (mu - mu_s + (1 - mu) * p_a**t) / ACCEPTED.expression)
# The same as odds, which lose no digits near 0 or 1. The odds of a visible error are the sum of the first two: local
# checks cannot see it, or it slipped past them. The third is of a hidden error, where there is no visible one.
_invisible = RIGHT_ACCEPTED.expression + eps * mu_s
MISSED_ODDS = Law("odds", eps * (mu - mu_s) / _invisible)
SLIPPED_ODDS = Law("odds", eps * (1 - mu) * p_a**t / _invisible)
HIDDEN_ODDS = Law("odds", eps * mu_s / RIGHT_ACCEPTED.expression)
CHAIN_FAILURE = Law("failure", 1 - (1 - q) ** n)
EXPONENT = Law("α", -log(1 - p_r) / log((1 - p_r) / p_a))
# With a stop at the first rejection, check j runs if the j - 1 before it have accepted.
CHECKS_RUN = Law(
    "checks",
    (1 - eps) * Piecewise((t, Eq(p_r, 0)), ((1 - (1 - p_r) ** t) / p_r, True))
    + eps * (mu * t + (1 - mu) * (1 - p_a**t) / (1 - p_a)),
)
checks, s = sympy.symbols("checks s")
_step_cost = (1 + checks * c_v + r) / s - r
STEP_COST = Law("g_t", _step_cost)
RETRY_COST = Law("T(t)", n * _step_cost.xreplace({checks: t, s: ACCEPTED.expression}))

# Check a segment, and roll back if it is rejected. Each attempt loads its checkpoint, and the last stores the next.
SEGMENT_ACCEPTED = Law("A", f_a + (1 - f_r - f_a) * L)
SEGMENT_COST = Law("f", (W + c_s + lam + r) / SEGMENT_ACCEPTED.expression - r + lam)
# The odds that an accepted segment has a visible error.
SEGMENT_ODDS = Law("odds", f_a * (1 - L) / ((1 - f_r) * L))
EVEN_COST = Law("f(k)", SEGMENT_COST.expression.xreplace({W: k * g, L: (1 - v) ** k}))
JOINT_COST = Law("T(t, k)", n / k * EVEN_COST.expression)

c = sympy.Symbol("c", positive=True)
CHECKPOINT_COST = Law("T(k)", JOINT_COST.expression.xreplace({g: sympy.S.One, v: eps * (1 - mu), c_s: c}))
RATE = Law("β", -log(1 - eps))
beta = sympy.Symbol("beta", positive=True)
BEST_INTERVAL = Law("k*", (sqrt(c**2 + 4 * c / beta) - c) / 2)
SQUARE_ROOT_RULE = Law("k", sqrt(c / eps))
YOUNG_DALY = Law("k", sqrt(2 * c / eps), "fail-stop")

# Crashes come at random, T apart on average, and stop the job at once. A checkpoint takes C and a restart R.
T, C, R, w = sympy.symbols("T C R w", positive=True)  # w is the work between two checkpoints
SEGMENT_TIME = Law("E(w)", T * exp(R / T) * (exp((w + C) / T) - 1), "fail-stop")
FAIL_STOP_INTERVAL = Law("w", T * (1 + LambertW(-exp(-1 - C / T))), "fail-stop")
YOUNG = Law("w", sqrt(2 * C * T), "fail-stop")
DALY = Law("w", sqrt(2 * C * T) * (1 + sqrt(C / (2 * T)) / 3 + C / (18 * T)) - C, "fail-stop")  # for C < 2 T; else T


@cache
def slope() -> Law:
    """Has the sign of T's derivative in k."""
    return Law("slope", k * sympy.diff(EVEN_COST.expression, k) - EVEN_COST.expression)


@cache
def curvature() -> Law:
    return Law("f''(k)", sympy.diff(EVEN_COST.expression, k, 2))


# Voting. w(m, ε, A) is the chance that the plurality of m samples is wrong.
_w: Any = sympy.Function("w", numeric=staticmethod(plurality_error))
VOTE_ERROR = Law("q", _w(m, eps, A))
VOTE_FAILURE = Law("failure", CHAIN_FAILURE.expression.xreplace({q: VOTE_ERROR.expression}))
VOTE_LEAD = Law("γ", 1 - eps - eps / A)
# The paper gives the order. The constant is Hoeffding's, for the difference of two counts.
VOTE_ORDER_BOUND = Law("m", 2 * log(A * n / delta) / gamma**2)

# Input tokens of a chain: a prompt of p, instructions of u for each step, and results of b, of which a step reads d.
p, u, b, d, i = sympy.symbols("p u b d i")
_first = sympy.Function("min", numeric=staticmethod(min))(d, n)  # the calls that have no more than d results before


def _series(term: Any, count: Any) -> Any:
    """The sum for i from 1 to `count` of a term that is linear in i."""
    return count * (term.xreplace({i: sympy.S.One}) + term.xreplace({i: count})) / 2


REPLAY_TOKENS = Law("replay", _series(p + i * (u + b), n))
REPLAY_CACHED = Law("cached", _series(p + i * (u + b), n - 1))  # each prompt is a prefix of the next
DEPENDENCY_TOKENS = Law("dependencies", n * (p + u) + b * (_series(i, _first) + (n - _first) * d))
DEPENDENCY_CACHED = Law("cached", (n - 1) * p)
