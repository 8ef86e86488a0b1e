"""A recurrence for a sum whose terms F(n, k) depend on n, by creative telescoping (Zeilberger's method).

We look for a and b, free of k, and for G with  a F(n, k) + b F(n − 1, k) = G(k) − G(k − 1).  Summed over k, the right
side collapses to its two ends, and the left side ties the sum at n to the sum at n − 1. G is sought as a polynomial in
k times the part of F that is no polynomial, which is a linear system.

For F = comb(n, k):  comb(n, k) − 2 comb(n − 1, k) = G(k) − G(k − 1)  with G(k) = −comb(n − 1, k). So the sum doubles.

sympy only guesses here. The equation of each k is the *certificate*, which the caller has to prove.
"""

from collections.abc import Callable, Iterator
from fractions import Fraction
from typing import Any

import sympy
from sympy.polys.matrices import DomainMatrix

from verify.search.evaluation import Node, names_in, number, substituted
from verify.search.formulas.terms import factors, filled, normal, offset, plus, product_of, term_at, total

INDEX = Node("name", leaf="#k")
_MAX_DEGREE, _MAX_SHIFT, _MAX_NAMES = 4, 4, 6
_OPERATIONS: dict[str, Callable[..., Any]] = {"add": sympy.Add, "multiply": sympy.Mul, "power": sympy.Pow}
_OPERATIONS |= {"negate": lambda x: -x, "reciprocal": lambda x: 1 / x}


class _OutOfReach(Exception):
    """The ratio of neighbouring terms is no small rational function."""


def recurrences(series: Node, n: Node) -> Iterator[tuple[Node, Node]]:
    """Pairs of a certificate, for all integers `INDEX`, and the recurrence that follows from it."""

    def earlier(node: Node) -> Node:
        return normal(substituted(node, {n: plus(n, -1)}))

    def at(node: Node, k: Node) -> Node:
        return normal(substituted(node, {INDEX: k}))

    (_, first, last), term = earlier(series).parts, term_at(series, INDEX)
    if first != series.parts[1] or len(names_in(term)) > _MAX_NAMES:
        return
    polynomial = product_of([factor for factor in factors(term) if _is_polynomial(factor)])
    rest = product_of([factor for factor in factors(term) if not _is_polynomial(factor)])
    for base in dict.fromkeys((earlier(rest), normal(rest))):
        try:
            now = _symbolic(polynomial) * _ratio(normal(rest), base)
            before = _symbolic(earlier(polynomial)) * _ratio(earlier(rest), base)
            a, b, multiplier = map(_node, _solved(now, before, _ratio(at(base, plus(INDEX, -1)), base)))
        except _OutOfReach:
            continue
        left = filled("a*now + b*before", a=a, b=b, now=term, before=earlier(term))
        g = Node("multiply", (multiplier, base))
        step = filled("left == g - h", left=left, g=g, h=at(g, plus(INDEX, -1)))
        certificate = filled("k <= first or k > last", k=INDEX, first=first, last=last)
        shorter = series._replace(parts=(series.parts[0], first, last))
        sums = filled("a*now + b*before", a=a, b=b, now=shorter, before=earlier(series))
        ends = filled("start + g - h", start=at(left, first), g=at(g, last), h=at(g, first))
        recurrence = filled("last < first or sums == ends", first=first, last=last, sums=sums, ends=ends)
        yield normal(Node("or", (certificate, step))), normal(recurrence)


def _is_polynomial(node: Node) -> bool:
    if node.op == "power":
        return node.parts[1] in map(number, range(_MAX_DEGREE + 1)) and _is_polynomial(node.parts[0])
    return node.op in ("number", "name", "add", "multiply", "negate") and all(map(_is_polynomial, node.parts))


def _symbolic(node: Node) -> Any:
    op, parts, leaf = node
    if op in ("number", "name"):
        return sympy.Rational(leaf) if op == "number" else sympy.Symbol(leaf)
    if op not in _OPERATIONS or (op == "power" and not _is_polynomial(node)):
        raise _OutOfReach
    return _OPERATIONS[op](*map(_symbolic, parts))


def _ratio(top: Node, bottom: Node) -> Any:
    """Of two terms that differ by a shift of their variables."""
    if top == bottom:
        return sympy.Integer(1)
    if top.op == bottom.op in ("comb", "binomial"):
        text = "factorial(n)/(factorial(k)*factorial(n - k))"
        return _ratio(*(filled(text, n=side.parts[0], k=side.parts[1]) for side in (top, bottom)))
    if top.op != bottom.op or _is_polynomial(top):
        return _symbolic(top) / _symbolic(bottom)
    if top.op in ("multiply", "reciprocal", "negate"):
        ratio = sympy.Mul(*map(_ratio, top.parts, bottom.parts))
        return 1 / ratio if top.op == "reciprocal" else ratio
    step = offset(top.parts[-1], bottom.parts[-1])
    if step is not None and abs(step) <= _MAX_SHIFT:
        if top.op == "factorial":
            return sympy.rf(_symbolic(bottom.parts[0]) + 1, step)
        if top.op == "power" and top.parts[0] == bottom.parts[0]:
            return _symbolic(top.parts[0]) ** step
        if top.op == "power" and top.parts[1] in map(number, range(-_MAX_SHIFT, _MAX_SHIFT + 1)):
            return _ratio(top.parts[0], bottom.parts[0]) ** top.parts[1].leaf
    return _symbolic(top) / _symbolic(bottom)


def _solved(now: Any, before: Any, back: Any) -> list[Any]:
    """Polynomials a != 0, b and r with  a now + b before = r(k) − r(k − 1) back."""
    k = sympy.Symbol(INDEX.leaf)
    if sympy.Tuple(now, before, back).has(sympy.zoo, sympy.nan):
        raise _OutOfReach
    (now, p), (before, q), (back, s) = (sympy.fraction(sympy.cancel(part)) for part in (now, before, back))
    common = sympy.lcm_list([p, q, s])
    now, before, back = (sympy.cancel(top * common / bottom) for top, bottom in ((now, p), (before, q), (back, s)))
    for degree in range(_MAX_DEGREE + 1):
        columns = [(k - 1) ** i * back - k**i * common for i in range(degree + 1)] + [before, now]
        coefficients = [sympy.Poly(column, k).all_coeffs()[::-1] for column in columns]
        rows = [[(c + [0] * (i + 1))[i] for c in coefficients] for i in range(max(map(len, coefficients)))]
        matrix = DomainMatrix.from_Matrix(sympy.Matrix(rows)).to_field()
        for *r, b, a in matrix.nullspace().to_Matrix().tolist():
            if a != 0:
                parts = [sympy.cancel(part / a) for part in (a, b, sum(c * k**i for i, c in enumerate(r)))]
                scale = sympy.lcm_list([sympy.denom(part) for part in parts])
                return [sympy.cancel(part * scale) for part in parts]
    raise _OutOfReach


def _node(polynomial: Any) -> Node:
    if polynomial.is_Rational:
        return number(Fraction(polynomial.p, polynomial.q))
    if polynomial.is_Symbol:
        return Node("name", leaf=polynomial.name)
    if polynomial.is_Pow and polynomial.exp.is_Integer and polynomial.exp > 0:
        return product_of([_node(polynomial.base)] * int(polynomial.exp))
    if not (polynomial.is_Add or polynomial.is_Mul):
        raise _OutOfReach
    return (total if polynomial.is_Add else product_of)([_node(part) for part in polynomial.args])
