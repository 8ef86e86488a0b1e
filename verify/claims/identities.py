"""Whether a sympy expression is 0 wherever it has a value.

sympy's simplifier cancels poles, so it is careless at the edges of sums and binomial coefficients: it takes
binomial(n, k) and binomial(n, n − k) for the same, though at n = −1, k = 0 they are 1 and 0. Such expressions go first
to the search's decision procedure, whose lemmas hold at all integers. Lambert's W is removed by exp(W(x)) = x/W(x).
The simplifier gets what is left, unless a point refutes it, and is not shown the terms that it is careless with.

>>> n, k = sympy.symbols("n k", integer=True, nonnegative=True)
>>> settle(sympy.Sum(sympy.binomial(n, k), (k, 0, n)) - 2**n), settle(sympy.Sum(2**k, (k, 1, n)) - 2 * n)
((True, None), (False, {'n': Fraction(2, 1)}))
"""

from collections.abc import Iterator
from fractions import Fraction
from itertools import cycle
from typing import Any, TypeAlias

import sympy

from verify.search.evaluation import Node, number, summed
from verify.search.formulas.decision import Decision
from verify.search.formulas.domains import Domain
from verify.search.formulas.refutation import EFFORT
from verify.search.formulas.terms import ZERO, filled, inside, product_of, total
from verify.search.intervals import INF

_Answer: TypeAlias = tuple[bool | None, dict[str, Fraction] | None]
_CANDIDATES = ("1/3", "2", "1/7", "3", "-1/2", "5", "-2", "7/2", "4")


class _Foreign(Exception):
    """The language of expressions has no such term, or gives it a value at fewer points."""


def settle(difference: Any) -> _Answer:
    """True, False with a point, or None."""
    if sympy.expand(difference) == 0 or _cancels_by_lambert(difference):
        return True, None
    discrete = difference.has(sympy.Sum, sympy.binomial, sympy.factorial)
    if discrete:
        ends = (end for series in difference.atoms(sympy.Sum) for _, *pair in series.limits for end in pair)
        limits = {x for end in ends for x in end.free_symbols if (end - x).is_integer}
        difference = _with_integers(difference, limits)
        if (answer := _by_cases(difference))[0] is not None:
            return answer
    elif sympy.simplify(difference) == 0:
        return True, None
    for point in _points(difference, _CANDIDATES + ("0", "1", "-1") * discrete):
        if _differs(difference, point):
            return False, _named(point)
    return (True if discrete and sympy.simplify(_masked(difference)) == 0 else None), None


def _masked(expression: Any) -> Any:
    """With unknown functions in place of the sums, and of the binomial coefficients whose top may be negative."""
    binomials = (c for c in expression.atoms(sympy.binomial) if not (c.args[0].is_nonnegative or c.args[1].is_Integer))
    terms = sorted([*expression.atoms(sympy.Sum), *binomials], key=str)
    masks = {term: sympy.Function(f"#{i}")(*sorted(term.free_symbols, key=str)) for i, term in enumerate(terms)}
    return expression.xreplace(masks)


def _with_integers(expression: Any, symbols: set[Any]) -> Any:
    known = {
        x: {fact: True for fact, holds in x.assumptions0.items() if holds} for x in symbols if x.is_integer is None
    }
    return expression.xreplace({x: sympy.Dummy(x.name, **facts | {"integer": True}) for x, facts in known.items()})


def _named(point: dict[Any, Any]) -> dict[str, Fraction]:
    return {symbol.name: Fraction(x.p, x.q) for symbol, x in point.items()}


def _points(difference: Any, texts: tuple[str, ...]) -> Iterator[dict[Any, Any]]:
    symbols, candidates = sorted(difference.free_symbols, key=str), [sympy.Rational(text) for text in texts]
    for shift in range(len(candidates)):
        pool, point = cycle(candidates[shift:] + candidates[:shift]), dict[Any, Any]()
        for symbol in symbols:
            tried = (next(pool) for _ in candidates)
            point[symbol] = next((x for x in tried if sympy.check_assumptions(x, symbol)), None)
        if None not in point.values():
            yield point


def _differs(difference: Any, point: dict[Any, Any]) -> bool:
    if not (value := difference.subs(point, simultaneous=True).doit()).is_number:
        return False
    try:
        near = value.evalf(30, strict=True)
    except sympy.PrecisionExhausted:
        return False
    return bool(near.is_real and near.is_finite and near != 0)


def _cancels_by_lambert(difference: Any) -> bool:
    """This holds on every branch and for complex x. At x = 0 it does by continuity, so other functions are barred."""
    inverses = difference.atoms(sympy.LambertW)
    if not inverses or not all(isinstance(f, sympy.exp | sympy.LambertW) for f in difference.atoms(sympy.Function)):
        return False
    if not all(power.exp.is_Integer for power in difference.atoms(sympy.Pow)):
        return False
    for inverse in sorted(inverses, key=str):
        w, replacements = sympy.Dummy(), {}
        difference = difference.xreplace({inverse: w})
        for power in difference.atoms(sympy.exp):
            exponent = sympy.expand(sympy.cancel(power.exp))
            if (count := exponent.coeff(w)).is_Integer:
                replacements[power] = (inverse.args[0] / w) ** count * sympy.exp(exponent - count * w)
        difference = difference.xreplace(replacements)
    return bool(sympy.simplify(sympy.expand(difference)) == 0)


def _by_cases(difference: Any) -> _Answer:
    """If the lower number k of the binomial coefficients is no integer, they are quotients of gamma functions."""
    lower = [part.args[1] for part in difference.atoms(sympy.binomial)]
    loose = {x for k in lower for x in k.free_symbols & difference.free_symbols if not x.is_integer}
    answer = _decided(_with_integers(difference, loose))
    if loose and answer[0]:
        alike = len(loose) == 1 and all((k - min(loose)).is_integer for k in lower) and not difference.has(sympy.Sum)
        return (True if alike and sympy.gammasimp(difference.rewrite(sympy.gamma)) == 0 else None), None
    return answer


def _decided(difference: Any) -> _Answer:
    """It is analytic in each symbol that is no integer, so a proof for the reals covers complex values too."""
    if not all(x.is_Symbol and x.is_commutative and x.is_finite is not False for x in difference.free_symbols):
        return None, None
    symbols = {f"x{i}": x for i, x in enumerate(sorted(difference.free_symbols, key=lambda x: x.name))}
    try:
        node = _node(difference, {x: Node("name", leaf=name) for name, x in symbols.items()})
    except _Foreign:
        return None, None
    divisors = tuple(Node("!=", (part.parts[0], ZERO)) for part in inside(node) if part.op == "reciprocal")
    box = {name: _domain(x) for name, x in symbols.items()}
    decision = Decision(box, Node("and", divisors) if divisors else None, EFFORT // 10, lambda finding: None)
    found = decision.decide(Node("==", (node, ZERO)))
    if found.point is None:
        return (True if found.verdict == "holds" else None), None
    point = {x: sympy.Rational(found.point[name]) for name, x in symbols.items()}
    allowed = all(sympy.check_assumptions(value, x) for x, value in point.items())
    return (False, _named(point)) if allowed and _differs(difference, point) else (None, None)


def _domain(x: Any) -> Domain:
    low, high = 0 if x.is_nonnegative else -INF, 0 if x.is_nonpositive else INF
    if x.is_integer:
        return Domain(low + bool(x.is_positive), high - bool(x.is_negative), True)
    return Domain(low, high, False, low == -INF or bool(x.is_positive), high == INF or bool(x.is_negative))


def _node(expression: Any, names: dict[Any, Node]) -> Node:
    if expression.is_Rational:
        return number(Fraction(expression.p, expression.q))
    if expression in names:
        return names[expression]
    if isinstance(expression, sympy.Sum):
        return _sum(expression, names)
    op = {sympy.Pow: "power", sympy.binomial: "binomial", sympy.factorial: "factorial"}.get(expression.func)
    if not (expression.args[-1].is_integer if op else expression.func in (sympy.Add, sympy.Mul, sympy.exp)):
        raise _Foreign
    parts = tuple(_node(part, names) for part in expression.args)
    if op == "power" and parts[1].op == "number" and parts[1].leaf < 0:
        return Node("reciprocal", (Node("power", (parts[0], number(-parts[1].leaf))),))
    return total(parts) if expression.is_Add else product_of(parts) if expression.is_Mul else Node(op or "exp", parts)


def _sum(series: Any, names: dict[Any, Node]) -> Node:
    """In sympy, a sum from a down to b is minus the sum from b + 1 to a − 1."""
    *inner, (k, *ends) = series.limits
    if len(ends) != 2 or not all(end.is_integer for end in ends):
        raise _Foreign
    whole, index = sympy.Dummy(integer=True), Node("index", leaf=("sympy", len(names)))
    term = _node(
        (sympy.Sum(series.function, *inner) if inner else series.function).subs(k, whole), names | {whole: index}
    )
    first, last = (_node(end, names) for end in ends)
    forwards = summed(term, index, first, last)
    if (ends[1] - ends[0] + 1).is_nonnegative:
        return forwards
    return filled("a - b", a=forwards, b=summed(term, index, filled("x + 1", x=last), filled("x - 1", x=first)))
