import random
from contextlib import suppress
from fractions import Fraction
from itertools import product

import mpmath
import pytest

import verify
from verify.search.evaluation import Evaluation
from verify.search.expressions import quantity
from verify.search.intervals import Undefined


@pytest.mark.parametrize(
    ("text", "variables", "where"),
    [
        ("(1-e)**(-k) <= 1 + 2*k*e", {"e": "(0, 1/10)", "k": "1..11"}, None),
        ("sqrt(x*y) <= (x + y)/2", {"x": "[0, inf)", "y": "[0, inf)"}, None),
        ("log(x) <= x/e", {"x": "(0, inf)"}, None),
        ("x*exp(-x) <= 0.3679", {"x": "(0, inf)"}, None),
        ("2^k >= k^2", {"k": "4.."}, None),
        ("(1 + 1/l)**k <= e", {"l": "(0, inf)", "k": "[0, inf)"}, "k <= l"),
        ("x/x == 1", {"x": "[-1, 1]"}, None),
        ("log2(8) == 3 and comb(n, 2) == n*(n - 1)//2 and gcd(n, n + 1) == 1", {"n": range(50)}, None),
    ],
)
def test_true_statements_hold(text, variables, where):
    assert verify.search_formula(text, variables, where=where).verdict == "holds"


@pytest.mark.parametrize(
    ("text", "variables", "least"),
    [
        ("(1-e)**(-k) <= 1 + 2*k*e", {"e": "(0, 1/10)", "k": "1..20"}, 12),
        ("(k*k + k + 41) % 41 != 0", {"k": "1.."}, 40),
        ("k**3 < 10**20", {"k": "0..1e12"}, 4641589),
        ("1/k <= 1", {"k": "-5..5"}, 0),
        ("x*exp(-x) <= 0.3678 or k < 3", {"x": "(0, inf)", "k": "0.."}, 3),
    ],
)
def test_a_refutation_has_the_least_integer(text, variables, least):
    result = verify.search_formula(text, variables)
    assert (result.verdict, result.counterexample["k"], result.smallest) == ("refuted", least, True)


@pytest.mark.parametrize(("text", "where"), [("x*x != 2", None), ("x < 1", "x > 7"), ("log(-1 - x) > 0", None)])
def test_what_is_neither_shown_nor_refuted_is_undecided(text, where):
    assert verify.search_formula(text, {"x": "[0, 2]"}, where=where).verdict == "undecided"


def test_a_maximum_is_settled_only_if_it_is_attained():
    (best,) = verify.search_formula("x*(1 - x)**2", {"x": "[0, 1]"}, maximize=True).best
    assert best == (None, Fraction(4, 27), True, {"x": Fraction(1, 3)}, Fraction(4, 27))
    (best,) = verify.search_formula("x", {"x": "[0, 1)"}, maximize=True).best
    assert (best.settled, best.value < 1, best.upper) == (False, True, 1)


def random_term(rng, depth):
    """As text, and as a function in mpmath."""
    if not depth:
        name = rng.choice(["x", "k", "2", "3"])
        return name, lambda at: at.get(name, mpmath.mpf(name if name.isdigit() else 0))
    (a, f), (b, g) = random_term(rng, depth - 1), random_term(rng, rng.randrange(depth))
    return rng.choice(
        [
            (f"({a} + {b})", lambda at: f(at) + g(at)),
            (f"({a} - {b})", lambda at: f(at) - g(at)),
            (f"({a} * {b})", lambda at: f(at) * g(at)),
            (f"({a} / {b})", lambda at: f(at) / g(at)),
            (f"max({a}, abs({b}))", lambda at: max(f(at), abs(g(at)))),
            (f"({a})**3", lambda at: f(at) ** 3),
            (f"sqrt({a})", lambda at: mpmath.mpf(mpmath.sqrt(f(at)))),
            (f"log({a})", lambda at: mpmath.mpf(mpmath.log(f(at)))),
            (f"exp({a})", lambda at: mpmath.exp(f(at))),
        ]
    )


@pytest.mark.parametrize("seed", range(25))
def test_no_bound_that_a_point_breaks_is_proved(seed):
    rng, values = random.Random(seed), []
    while not (values := [value for value in values if abs(value) < 1e6]):
        text, function = random_term(rng, 3)
        for x, k in product(range(-9, 20, 2), (1, 2, 3)):
            with suppress(ZeroDivisionError, TypeError, OverflowError):
                values.append(float(function({"x": mpmath.mpf(x) / 10, "k": mpmath.mpf(k)})))
    with suppress(verify.InputError, Undefined):  # a constant part may be undefined
        low, high = Evaluation({"x": (-1, 2), "k": (1, 3)}).value(quantity(text, ["x", "k"]))
        assert low - 1e-6 <= min(values) <= max(values) <= high + 1e-6
        result = verify.search_formula(f"{text} <= {max(values) - 0.01:.4f}", {"x": "[-1, 2]", "k": "1..3"}, timeout=5)
        assert result.verdict != "holds"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("x < 9**9**9", "too many digits"),
        ("x < factorial(10**9)", "too many digits"),
        ("x < 1e999999999", "digits"),
        ("y > 0", "unknown name 'y'; the names are x, e, pi"),
        ("__import__('os').system('true') > 0", "not part of the language"),
        ("x.real > 0", "not part of the language"),
        ("eval(x) > 0", "unknown function"),
        ("x + 1", "a number, not a statement"),
        ("x = 1", "write == for equality"),
        ("(x > 0) + 1 > 0", "where a number is needed"),
        ("(" * 1000 + "x" + ")" * 1000 + " > 0", "cannot be read"),
        ("x < 1/0", "divides by zero"),
    ],
)
def test_bad_expressions_are_refused(text, cause):
    with pytest.raises(verify.InputError, match=cause):
        verify.search_formula(text, {"x": "[0, 1]"})
