"""Sums, binomial coefficients and Lambert's W."""

import math
import random
from contextlib import suppress
from fractions import Fraction
from itertools import product

import mpmath
import pytest
import sympy

import verify
from verify.claims import provers
from verify.search.evaluation import Evaluation, truth_at, value_at
from verify.search.expressions import quantity, statement
from verify.search.formulas.decision import Decision
from verify.search.formulas.domains import box_of
from verify.search.formulas.induction import proof
from verify.search.formulas.lemmas import lemmas
from verify.search.formulas.terms import guarded, normal
from verify.search.intervals import Undefined

N, NK, NR = {"n": "0.."}, {"n": "0..", "k": "0.."}, {"n": "0..", "r": "0.."}
REALS, POSITIVE = "(-inf, inf)", "(0, inf)"
DALY, TIMES = "(M*(1 + lambertw(-exp(-c/M - 1))))", {"c": POSITIVE, "M": POSITIVE}


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.slow)


def decided(text, variables, where=None):
    box = box_of(variables)
    return Decision(box, where and statement(where, box), 4000, lambda finding: None).decide(statement(text, box))


@pytest.mark.parametrize(
    ("text", "variables", "where"),
    [
        ("comb(n + 1, k + 1) == comb(n, k) + comb(n, k + 1)", NK, None),
        ("sum(comb(k, r) for k in range(r, n + 1)) == comb(n + 1, r + 1)", NR, None),
        (f"(1 - {DALY}/M)*exp(({DALY} + c)/M) == 1", TIMES, None),
        slow("comb(n, k) == comb(n - 1, k - 1) + comb(n - 1, k)", NK, "1 <= k <= n"),
        slow("binomial(n, k) == binomial(n - 1, k - 1) + binomial(n - 1, k)", {"n": "..", "k": ".."}, None),
        slow("Sum(binomial(k, r), (k, r, n)) == binomial(n + 1, r + 1)", NR, "r <= n"),
        slow("sum(comb(r + k, k), k, 0, n) == comb(n + r + 1, n)", NR, None),
        slow("sum([k for k in range(n + 1)]) == n*(n + 1)//2", N, None),
        slow("sum(k^2, k, 1, n) == n*(n + 1)*(2*n + 1)/6 and sum(k^3, k, 1, n) == sum(j, j, 1, n)^2", N, None),
        slow("sum(1 for i in range(n) for j in range(i)) == comb(n, 2)", N, None),
        slow("sum(x^k, k, 0, n) == (1 - x^(n + 1))/(1 - x)", N | {"x": REALS}, "x != 1"),
        slow("sum(comb(n, k), k, 0, n) == 2^n", N, None),
        slow("sum(k*comb(n, k), k, 0, n) == n*2^(n - 1)", N, None),
        slow("sum(comb(n, k)*p^k*(1 - p)^(n - k), k, 0, n) == 1", N | {"p": "[0, 1]"}, None),
        slow("comb(n, k) == factorial(n)/(factorial(k)*factorial(n - k))", NK, "k <= n"),
        slow("(1 + x)^n >= 1 + n*x", N | {"x": "[-1, inf)"}, None),
        slow("W(x)*exp(W(x)) == x and W(x) >= -1", {"x": "[-1/3, inf)"}, None),
        slow("lambertw(x, -1) > lambertw(y, -1)", dict.fromkeys("xy", "[-1/3, 0)"), "x < y"),
        slow("1 - t/M == exp(-(t + c)/M)", TIMES | {"t": POSITIVE}, f"t == {DALY}"),
        slow("(t + c)/M + log(1 - t/M) == 0", TIMES | {"t": REALS}, f"{DALY} == t"),
        slow(f"(exp((t + c)/M) - 1)/t >= (exp(({DALY} + c)/M) - 1)/{DALY}", TIMES | {"t": POSITIVE}, None),
    ],
)
def test_it_holds_for_all_values(text, variables, where):
    assert decided(text, variables, where).verdict == "holds"


@pytest.mark.parametrize(
    ("text", "variables", "least"),
    [
        ("comb(n + 1, k + 1) == comb(n, k) + comb(n, k + 2)", NK, {"n": 1, "k": 0}),
        ("sum(comb(k, r) for k in range(r, n)) == comb(n + 1, r + 1)", NR, {"n": 0, "r": 0}),
        slow("sum(comb(k, r), k, r, n) == comb(n + 1, r + 1) + comb(n, 7)", NR, {"n": 7, "r": 0}),
        slow("sum(comb(n, k), k, 0, 4) == 2^n", N, {"n": 5}),
        slow("sum(1/k, k, 1, n) < 5", N, {"n": 83}),
        slow("sum(k, k, 1, n) == n*(n + 1)/2", {"n": "-3.."}, {"n": -3}),
        slow("binomial(n, k) == binomial(n, n - k)", {"n": "-1..", "k": "0.."}, {"n": -1, "k": 0}),
    ],
)
def test_a_near_miss_has_its_least_counterexample(text, variables, least):
    found = decided(text, variables)
    assert (found.verdict, found.point, found.least) == ("refuted", least, True)


@pytest.mark.parametrize(
    ("text", "variables", "where"),
    [
        ("(1 - t/M)*exp((t + c)/M) == 1", TIMES | {"t": POSITIVE}, "t == M*(1 + W(-exp(-2*c/M - 1)))"),
        ("lambertw(x*exp(x)) == x", {"x": "[-2, 0]"}, None),
    ],
)
def test_what_is_false_of_lamberts_w_is_refuted(text, variables, where):
    assert decided(text, variables, where).verdict == "refuted"


@pytest.mark.parametrize("branch", [0, -1])
def test_lamberts_w_is_enclosed_and_has_its_domain(branch):
    node = quantity(f"lambertw(x, {branch})", ["x"])
    for x in [Fraction(-367879, 10**6), Fraction(-1, 5), *[Fraction(0), Fraction(10**9)] * (branch == 0)]:
        low, high = value_at(node, {"x": x})
        assert float(low) == float(high) == pytest.approx(float(mpmath.lambertw(float(x), branch)))
        wide = Evaluation({"x": (x - 1, x + Fraction(1, 10))}).value(node)
        assert wide[0] <= low <= high <= wide[1]
    for x in [Fraction(-367880, 10**6), *[0] * -branch]:
        with pytest.raises(Undefined):
            value_at(node, {"x": x})


def binomial(n, k):
    return Fraction(math.prod(n - i for i in range(k)), math.factorial(k)) if k >= 0 else 0


def random_term(rng, names, depth):
    """As text that Python reads too, with F for Fraction."""

    def whole():
        return f"({rng.choice(['0', *names])} {rng.choice(['', '', '- ' + rng.choice(names)])} + {rng.randint(-1, 1)})"

    kind = rng.randrange(9 if depth else 5)
    if kind < 5:
        power = f"F({rng.choice(['2', '-1', 'x'])})**{whole()}"
        calls = [f"{name}({whole()}, {whole()})" for name in ("binomial", "comb")]
        return [whole(), *calls, f"factorial({whole()})", power][kind]
    if kind < 7:
        return f"(F({random_term(rng, names, depth - 1)}) {rng.choice('+-**/')} {random_term(rng, names, depth - 1)})"
    index = "ijl"[len(names) - 2]
    return f"sum({random_term(rng, [*names, index], depth - 1)} for {index} in range({whole()}, {whole()}))"


def brute(text, point):
    functions = {"F": Fraction, "binomial": binomial, "comb": math.comb, "factorial": math.factorial}
    with suppress(ValueError, ZeroDivisionError):
        return eval(text, functions | point)


GRID = [{"n": n, "r": r, "x": x} for n, r, x in product(range(-2, 4), range(-1, 3), (0, Fraction(-1, 2)))]
BOX = box_of({"n": "-2..", "r": "-1..", "x": "[-1, 1]"})


@pytest.mark.parametrize("seed", [0, *map(slow, range(1, 11))])
def test_values_lemmas_and_proofs_agree_with_brute_force(seed):
    rng, values = random.Random(seed), []
    while len(set(values)) < 3:
        text = random_term(rng, ["n", "r"], 2)
        with suppress(verify.InputError):  # a constant part may be undefined
            node = quantity(text.replace("F(", "("), BOX)
            values = [brute(text, point) for point in GRID]
    low, high = Evaluation({"n": (-2, 3), "r": (-1, 2), "x": (-1, 1)}).value(node)
    for point, value in zip(GRID, values, strict=True):
        assert value is None or (value_at(node, point) == (value, value) and low <= value <= high)
    shifted = text.replace("(n ", f"(n + {rng.randint(-2, 2)} ").replace("(r ", f"(r + {rng.randint(-2, 2)} ")
    goal = normal(statement(f"{text} == {shifted}".replace("F(", "("), BOX))
    for lemma in lemmas([goal], BOX, True):
        fact = guarded(lemma, BOX)
        assert all(truth_at(fact, point) for point in rng.sample(GRID, 12))
    if proof(goal, BOX):
        assert False not in [brute(f"{text} == {shifted}", point) for point in GRID]
    rare = min(sorted(set(values) - {None}), key=values.count)
    assert proof(statement(f"{text} != {rare}".replace("F(", "("), BOX), BOX) is None


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("sum(k for k in range(0, n, 2)) > 0", "write a sum as"),
        ("sum(k for k in range(n) if k) > 0", "write a sum as"),
        ("sum(n, 1) > 0", "write a sum as"),
        ("sum(k, k, 1, k) > 0", "unknown name 'k'"),
        ("sum(k, k, 1, 5/2) > n", "undefined"),
        slow("sum(1/k, k, 1, 10**12) > n", "too many terms"),
        ("lambertw(n, 1) > 0", "branches"),
        ("lambertw(-1) > n", "undefined"),
    ],
)
def test_bad_sums_are_refused(text, cause):
    with pytest.raises(verify.InputError, match=cause):
        statement(text, ["n"])


@pytest.mark.slow
def test_a_sum_ranges_over_the_measures_of_dags():
    assert verify.search_dags("edges <= sum(k for k in range(n))", max_nodes=4, workers=1).verdict == "holds"
    assert verify.search_dags("edges <= sum(n for n in range(n - 1))", max_nodes=4, workers=1).size == 2


@pytest.mark.slow
@pytest.mark.parametrize("facts", [{"integer": True, "nonnegative": True}, {"integer": True, "positive": True}, {}])
def test_identities_of_sympy(facts):
    (n, k, r), (c, M, t), choose = sympy.symbols("n k r", **facts), sympy.symbols("c M t"), sympy.binomial
    assert provers.identity(choose(n, k), choose(n - 1, k - 1) + choose(n - 1, k)).truth
    assert provers.identity(choose(n, k), choose(n - 1, k - 1) + choose(n - 1, k + 1)).truth is False
    assert provers.identity(sympy.Sum(k, (k, 1, n)), n * (n + 1) / 2).truth
    # These two fail at negative integers.
    assert provers.identity(sympy.Sum(choose(k, r), (k, r, n)), choose(n + 1, r + 1)).truth is bool(facts)
    assert provers.identity(choose(n, k), choose(n, n - k)).truth is bool(facts)
    slope = sympy.diff((sympy.exp((t + c) / M) - 1) / t, t)
    for share in (1, 2):
        best = M * (1 + sympy.LambertW(-sympy.exp(-share * c / M - 1)))
        assert provers.identity(slope.subs(t, best), 0).truth is (share == 1)


def test_the_simplifier_proves_no_identity_that_fails_at_negative_integers():
    n, k = sympy.symbols("n k", integer=True)
    x, choose = sympy.Symbol("x", positive=True), sympy.binomial
    # Both fail only below n = −20, far from the points that are tried. The root and the logarithm bar the lemmas.
    assert not provers.identity(sympy.sqrt(x) * choose(n + 20, k), sympy.sqrt(x) * choose(n + 20, n + 20 - k)).truth
    assert not provers.identity(sympy.log(x) * choose(n + 20, n + 19), sympy.log(x) * (n + 20)).truth
    assert provers.identity(choose(x, 2) * sympy.factorial(x + 1), x * (x**2 - 1) * sympy.factorial(x) / 2).truth
