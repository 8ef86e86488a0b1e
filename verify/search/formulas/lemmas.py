"""What Z3 is told of sums, binomial coefficients, factorials, powers and Lambert's W.

Z3 sees each such term as an unknown number. For the terms that occur in a statement, this module lists facts that tie
those numbers together. If comb(n, k) and comb(n - 1, k) occur, one fact is Pascal's rule between them and
comb(n - 1, k - 1). The rules for binomial coefficients are those that hold at all integers, so no edge case is left to
a limit or to a cancelled pole.

Each lemma is true wherever all its parts are finite. Those that multiply unknowns are slow for Z3, so they are listed
only if `strong` is set.
"""

import random
from collections.abc import Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import combinations, combinations_with_replacement, permutations
from math import comb

from verify.search.evaluation import Evaluation, Node, number, substituted
from verify.search.formulas.domains import Box
from verify.search.formulas.terms import (
    ZERO,
    degree,
    factors,
    falling,
    filled,
    inside,
    is_whole,
    linear,
    minus,
    normal,
    offset,
    plus,
    product_of,
    range_of,
    term_at,
    total,
    written_out,
)
from verify.search.intervals import Interval, Undefined

_REACH = 6  # the greatest difference of arguments that is bridged
_MAX_TERMS = 16  # of one kind, that get lemmas


def lemmas(statements: list[Node], box: Box, strong: bool) -> list[Node]:
    """Each kind of lemma may bring in terms of the later kinds."""
    found: dict[Node, None] = {}

    def terms(*ops: str) -> list[Node]:
        parts = (part for part in inside(*statements, *found) if part.op in ops)
        alike = (part._replace(op="binomial") if part.op == "comb" else part for part in parts)
        return list(dict.fromkeys(alike))[:_MAX_TERMS]

    def add(facts: Iterator[Node]) -> None:
        found.update(dict.fromkeys(map(normal, facts)))

    for depth in sorted({part.leaf for part in terms("sum")} | {0}, reverse=True):
        add(_sums([part for part in terms("sum") if part.leaf == depth], box, strong))
    add(_pascal(terms("binomial", "comb")))
    add(_binomials(terms("binomial", "comb"), box, strong, bool(terms("factorial"))))
    add(_factorials([part.parts[0] for part in terms("factorial")], strong))
    add(_powers([part for part in terms("power") if is_repeated_product(part, box)], strong))
    if inverses := terms("lambertw", "lower_lambertw"):
        add(_lambert(inverses, [part.parts[0] for part in terms("exp")], strong))
        add(filled("exp(y) == x", y=part, x=part.parts[0]) for part in terms("log"))
        add(_exponentials([part.parts[0] for part in terms("exp")], strong))
    return list(found)


def is_repeated_product(node: Node, box: Box) -> bool:
    return node.op == "power" and node.parts[1].op != "number" and is_whole(node.parts[1], box)


def _near(left: Node, right: Node) -> int | None:
    step = offset(left, right)
    return step if step is not None and abs(step) <= _REACH else None


def _sums(sums: list[Node], box: Box, strong: bool) -> Iterator[Node]:
    """Two sums of one term differ by the terms at their ends."""
    known = dict.fromkeys(sums)

    def between(series: Node, first: Node, last: Node) -> Node:
        known[part := series._replace(parts=(series.parts[0], first, last))] = None
        return part

    for one, other in combinations(sums, 2):
        (term, first, last), (other_term, other_first, other_last) = one.parts, other.parts
        below, above = _near(other_first, first), _near(other_last, last)
        if term == other_term and below is not None and above is not None:
            ends = [(first, plus(last, i + 1), True) for i in range(min(above, 0), max(above, 0))]
            ends += [(plus(first, i), other_last, False) for i in range(min(below, 0), max(below, 0))]
            for a, b, at_top in ends:
                rest = between(one, a, plus(b, -1)) if at_top else between(one, plus(a, 1), b)
                end = term_at(one, b if at_top else a)
                yield filled("a > b or s == rest + end", a=a, b=b, s=between(one, a, b), rest=rest, end=end)
    for series in known:
        _, first, last = series.parts
        yield filled("a <= b or s == 0", a=first, b=last, s=series)
        longest = range_of(span := minus(last, first), box)[1]
        for count in range(int(max(longest, 0)) + 1 if longest <= _REACH else 1):
            terms = total(written_out(series, first, count + 1))
            yield filled("span != count or s == terms", span=span, count=number(count), s=series, terms=terms)
    for series in sums * strong:
        yield from _closed_forms(series, box)


def _closed_forms(series: Node, box: Box) -> Iterator[Node]:
    """Newton's forward differences add up a polynomial. A sum is 0 if a factor vanishes from end to end."""
    (term, first, last), index = series.parts, Node("index", leaf=series.leaf)
    if (most := degree(term, index)) <= _REACH:
        values, count, addends = written_out(series, first, int(most) + 1), plus(minus(last, first), 1), []
        for j in range(len(values)):
            signed = [filled("c*p", c=number((-1) ** (j - i) * comb(j, i)), p=values[i]) for i in range(j + 1)]
            addends.append(filled("d*binomial(n, j)", d=total(signed), n=count, j=number(j + 1)))
        yield filled("n < 0 or s == closed", n=count, s=series, closed=total(addends))
    for factor in factors(term):
        if factor.op in ("binomial", "comb") and all(linear(x) is not None and is_whole(x, box) for x in factor.parts):
            (n, k), (m, h) = (substituted(factor, {index: end}).parts for end in (first, last))
            yield filled("not (0 <= n < k and 0 <= m < h or k < 0 and h < 0) or s == 0", n=n, k=k, m=m, h=h, s=series)


def _pascal(binomials: list[Node]) -> Iterator[Node]:
    for n, k in (part.parts for part in binomials):
        for top, bottom in ((n, k), (plus(n, 1), k), (plus(n, 1), plus(k, 1))):
            rule = normal(filled("binomial(n, k) == binomial(n - 1, k) + binomial(n - 1, k - 1)", n=top, k=bottom))
            if len(set(inside(rule)) & set(binomials)) > 1:
                yield rule


def _binomials(binomials: list[Node], box: Box, strong: bool, factorials: bool) -> Iterator[Node]:
    for c in binomials:
        n, k = c.parts
        texts = ["k >= 0 or c == 0", "k != 0 or c == 1", "k != 1 or c == n", "k != n or n < 0 or c == 1"]
        texts += ["k != n - 1 or n < 0 or c == n"]
        if is_whole(n, box):
            texts += ["not 0 <= n < k or c == 0", "not 0 <= k <= n or c >= 1", "not 0 < k < n or c >= n"]
            texts += ["not 0 <= k <= n or c*factorial(k)*factorial(n - k) == factorial(n)"] * (strong and factorials)
        yield from (filled(text, n=n, k=k, c=c) for text in texts)
    for c, d in combinations(binomials, 2):
        (n, k), (m, j) = c.parts, d.parts
        down, across = _near(m, n), _near(j, k)
        if down is None or across is None:
            yield filled("n != m or not (k == j or (n >= 0 and k + j == n)) or c == d", n=n, k=k, m=m, j=j, c=c, d=d)
        elif strong:
            yield _absorption(c, d, down, across)


def _absorption(c: Node, d: Node, down: int, across: int) -> Node:
    """A polynomial times c equals another times d. Each step from c to d multiplies both sides, and none divides."""
    (n, k), left, right = c.parts, [c], [d]
    while down or across:
        dn, dk = (down > 0) - (down < 0), (across > 0) - (across < 0)
        dk *= dn * dk >= 0
        a, b = plus(n, min(dn, 0)), plus(k, min(dk, 0))  # of the smaller of the two
        # The first factor times binomial(a, b) is the second times the larger one.
        pair = plus(a, 1) if dn else minus(a, b), plus(b, 1) if dk else minus(plus(a, 1), b)
        left.append(pair[dn + dk < 0])
        right.append(pair[dn + dk > 0])
        n, k, down, across = plus(n, dn), plus(k, dk), down - dn, across - dk
    return Node("==", (product_of(left), product_of(right)))


def _factorials(arguments: list[Node], strong: bool) -> Iterator[Node]:
    for n in arguments:
        yield filled("factorial(n) >= n and (n > 1 or factorial(n) == 1)", n=n)
    for n, m in permutations(arguments, 2):
        if (step := _near(n, m)) is None:
            yield filled("n > m or factorial(n) <= factorial(m)", n=n, m=m)
        elif step > 0 and strong:
            yield filled("factorial(n) == p*factorial(m)", n=n, m=m, p=falling(n, step))


def _powers(powers: list[Node], strong: bool) -> Iterator[Node]:
    for p in powers:
        texts = ["n != 0 or p == 1", "n != 1 or p == x", "x != 1 or p == 1", "x <= 0 or p > 0"]
        texts += ["x != 0 or n < 1 or p == 0", "x == 0 or p != 0", "x != -1 or p == 1 or p == -1"]
        texts += ["n < 1 or x < 1 or p >= x", "n < 1 or not 0 <= x <= 1 or p <= x"]
        yield from (filled(text, x=p.parts[0], n=p.parts[1], p=p) for text in texts)
    for p, q in permutations(powers, 2):
        (x, n), (y, m) = p.parts, q.parts
        if x != y or (step := _near(n, m)) is None:
            yield filled("x != y or n != m or p == q", x=x, y=y, n=n, m=m, p=p, q=q)
        elif step > 0 and (strong or x.op == "number"):
            yield filled("p == x**step*q", p=p, q=q, x=x, step=number(step))


def _lambert(inverses: list[Node], exponents: list[Node], strong: bool) -> Iterator[Node]:
    """W undoes a exp(a), which rises from a = −1 on, and falls before."""
    for w in inverses:
        x, sign = w.parts[0], number(1 if w.op == "lambertw" else -1)
        yield filled("w*exp(w) == x and s*(w + 1) >= 0 and (w != -1 or x == -exp(-1))", w=w, x=x, s=sign)
        yield filled("w == -1 or x != -exp(-1)", w=w, x=x)
        for a in exponents * strong:
            text = "s*(a + 1) < 0 or (x < a*exp(a) and s*w < s*a) or (x > a*exp(a) and s*w > s*a) or w == a"
            yield filled(text, w=w, x=x, a=a, s=sign)
        for v in inverses:
            if v.op == w.op and v != w:
                text = "(x >= y or s*w < s*v) and (x != y or w == v)"
                yield filled(text, w=w, v=v, x=x, y=v.parts[0], s=sign)


def _exponentials(exponents: list[Node], strong: bool) -> Iterator[Node]:
    """exp rises, turns sums into products, and lies above its tangents."""
    exponents = list(dict.fromkeys([ZERO, *exponents]))
    for a, b in combinations(exponents, 2):
        yield filled("(a < b and p < q) or (a > b and p > q) or (a == b and p == q)", **_pair(a, b))
    generic = _Generic()
    for a, b in combinations_with_replacement(exponents[1:], 2):
        for c in exponents:
            with suppress(Undefined):
                if generic.value(Node("add", (a, b))) == generic.value(c):
                    yield filled("a + b != c or p*q == exp(c)", c=c, **_pair(a, b))
            if strong and "log" in (a.op, b.op, c.op):
                yield filled("(a + b == c and p*q == r) or (a + b != c and p*q != r)", c=c, r=_exp(c), **_pair(a, b))
    for a, b in permutations(exponents * strong, 2):
        if b != number(-1) != a:
            yield filled("a == b or p > q*(1 + a - b)", **_pair(a, b))


def _pair(a: Node, b: Node) -> dict[str, Node]:
    return {"a": a, "b": b, "p": _exp(a), "q": _exp(b)}


def _exp(a: Node) -> Node:
    return Node("exp", (a,))


class _Generic(Evaluation):
    """Gives each unknown an arbitrary value, to guess which rational functions are equal. It only picks lemmas."""

    def __init__(self) -> None:
        super().__init__({})

    def value(self, node: Node) -> Interval:
        if node.op in ("number", "add", "multiply", "negate", "reciprocal"):
            return super().value(node)
        return (Fraction(random.Random(repr(node)).getrandbits(40) + 1),) * 2
