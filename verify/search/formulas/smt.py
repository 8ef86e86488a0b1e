"""A formula on a box, as a question for Z3.

Z3 decides polynomial inequalities over the reals, so polynomials, quotients and roots are stated exactly. It knows
nothing of exp and log. Each of those becomes a new variable, with constraints that are true of the function: Taylor
bounds and convexity. This is a relaxation. "No solution" is a proof, while a solution is only a point to try.

To prove exp(x) >= x, we write y for exp(x), add y >= 1 + x, and ask for y < x. Z3 finds that impossible.
"""

from collections.abc import Iterator, Mapping
from fractions import Fraction
from itertools import combinations_with_replacement, permutations
from math import factorial
from typing import Any, NamedTuple

import z3

from verify.search.evaluation import Evaluation, Node, names_in, number
from verify.search.formulas.domains import Box, Point
from verify.search.formulas.terms import BRANCH_POINT, falling, total, written_out
from verify.search.intervals import EVERYTHING, INF, Arithmetic, End, Interval, Undefined, simplest, size_of

_EFFORT = 3_000_000  # Z3's own count of steps, about a second
_PATIENCE = 20_000  # milliseconds, for the loops in which it does not count
_MAX_DEGREE, _MAX_BITS = 400, 4096
_BITS = 40  # of an irrational constant
_MAX_FACTORS, _MAX_TERMS = 24, 400  # of a binomial coefficient, and of all sums, that are written out


class _Term(NamedTuple):
    """`top / bottom` with `bottom` above 0; or, where `pole` is 1 or -1, that infinity. It has a value if `defined`."""

    top: Any
    bottom: Any
    defined: Any
    pole: Any = None


def _real(value: End) -> Any:
    return z3.RealVal(str(value))


def _times(a: Any, b: Any) -> Any:
    return z3.simplify(a * b) if z3.is_rational_value(a) or z3.is_rational_value(b) else a * b


def _within(x: Any, limits: Interval) -> list[Any]:
    low, high = (_real(end) if abs(end) != INF and size_of(end) < _MAX_BITS else None for end in limits)
    return ([] if low is None else [x >= low]) + ([] if high is None else [x <= high])


def _taylor(x: Any, degree: int) -> Any:
    """Of odd degree, it lies below exp everywhere."""
    total = _real(1)
    for k in range(degree, 0, -1):
        total = 1 + x * total / k
    return total


class Encoding:
    """`degree` is that of the Taylor bounds. Integers are treated as reals unless `integers` is set.

    A name among the `poles` is infinite where its term there is 1.
    """

    def __init__(self, box: Box, degree: int, integers: bool, poles: Mapping[str, Any] | None = None) -> None:
        self._box, self._degree, self._integers, self._poles = box, degree, integers, poles or {}
        self._ranges = {name: (domain.low, domain.high) for name, domain in box.items()}
        self._variables: dict[str, Any] = {}
        self._constraints: list[Any] = []
        self._terms: dict[Node, _Term] = {}
        self._graph: list[tuple[Any, Any]] = []  # points (x, exp x)
        self._room = _MAX_TERMS
        self.is_exact = True
        for name, domain in box.items():
            if not domain.is_point:
                x = self._variables[name] = z3.ToReal(z3.Int(name)) if integers and domain.whole else z3.Real(name)
                self._constraints += _within(x, (domain.low, domain.high))
                self._constraints += [
                    x != _real(end) for end in domain[:2] if abs(end) != INF and not domain.holds(end)
                ]

    def refutation(self, goal: Node) -> list[Any]:
        """What holds wherever the goal is false. A name is the real variable of that name, and a flag is 0 or 1."""
        truth, defined = self._statement(goal)
        return [*self._constraints, defined, z3.Not(truth)]

    def counterexamples(self, goal: Node) -> list[Point] | None:
        """Points at which the goal may be false, or None if there certainly is none."""
        verdict, solver = self._check(z3.And(self.refutation(goal)[-2:]), _EFFORT)
        return None if verdict == z3.unsat else list(self._points(solver.model())) if verdict == z3.sat else []

    def gaps(self, where: Node | None, statement: Node) -> list[Point]:
        """Points that may meet the hypotheses and leave the statement with no value."""
        given = z3.And(self._statement(where)) if where else z3.BoolVal(True)
        verdict, solver = self._check(z3.And(given, z3.Not(self._statement(statement)[1])), _EFFORT // 20)
        return list(self._points(solver.model())) if verdict == z3.sat else []

    def _check(self, condition: Any, effort: int) -> tuple[Any, Any]:
        solver = z3.Solver() if self._integers else z3.Tactic("qfnra-nlsat").solver()
        solver.set(rlimit=effort, timeout=_PATIENCE)
        solver.add(*self._constraints, condition)
        return solver.check(), solver

    def _points(self, model: Any) -> Iterator[Point]:
        values = {name: model.eval(x, model_completion=True) for name, x in self._variables.items()}
        exact = {name: (x.approx(40) if z3.is_algebraic_value(x) else x).as_fraction() for name, x in values.items()}
        for slack in (Fraction(1, 100), Fraction(1, 10**6), 0):
            point = {name: simplest(domain.low, domain.high) for name, domain in self._box.items()}
            for name, x in exact.items():
                point[name] = simplest(x - abs(x) * slack, x + abs(x) * slack)
            yield {name: round(x) if self._box[name].whole else x for name, x in point.items()}

    def _range(self, node: Node) -> Interval:
        try:
            return Evaluation(self._ranges, _BITS).value(node)
        except Undefined:
            return EVERYTHING

    def _is_positive(self, node: Node) -> bool:
        term = self._term(node)
        return term.pole is None and self._check(term.top <= 0, _EFFORT // 20)[0] == z3.unsat

    def _statement(self, node: Node) -> tuple[Any, Any]:
        """Its truth, and where it has one."""
        op, parts, leaf = node
        if op == "flag":
            return self._term(Node("name", leaf=leaf)).top > 0, z3.BoolVal(True)
        if op in ("not", "undefined"):
            truth, defined = self._statement(parts[0])
            return z3.Not(truth) if op == "not" else z3.BoolVal(False), defined
        if op in ("and", "or"):
            truth, defined = self._statement(parts[0])
            for later, known in map(self._statement, parts[1:]):
                defined = z3.And(defined, z3.Or(truth if op == "or" else z3.Not(truth), known))
                truth = z3.Or(truth, later) if op == "or" else z3.And(truth, later)
            return truth, defined
        a, b = map(self._term, parts)
        left, right = (a.top, b.top) if a.bottom.eq(b.bottom) else (_times(a.top, b.bottom), _times(b.top, a.bottom))
        if a.pole is not None or b.pole is not None:
            p, q = (_real(0) if term.pole is None else term.pole for term in (a, b))
            finite = z3.And(p == 0, q == 0)
            left, right = z3.If(finite, left, p), z3.If(finite, right, q)
        truth = {"<": left < right, "<=": left <= right, "==": left == right, "!=": left != right}[op]
        return truth, z3.And(a.defined, b.defined)

    def _term(self, node: Node) -> _Term:
        if node not in self._terms:
            self._terms[node] = self._translated(node)
        return self._terms[node]

    def _constant(self, node: Node) -> Fraction | None:
        if names_in(node) & self._variables.keys():
            return None
        low, high = self._range(node)
        return Fraction(low) if low == high and abs(low) != INF and size_of(low) < _MAX_BITS else None

    def _translated(self, node: Node) -> _Term:
        op, parts, leaf = node
        if (constant := self._constant(node)) is not None:
            return _Term(_real(constant), _real(1), z3.BoolVal(True))
        if op == "name" and leaf in self._variables:
            return _Term(self._variables[leaf], _real(1), z3.BoolVal(True), self._poles.get(leaf))
        if op == "log_base":
            top, bottom = (Node("log", (part,)) for part in parts)
            return self._term(Node("multiply", (top, Node("reciprocal", (bottom,)))))
        if op == "sum":
            return self._sum(node)
        if op in ("binomial", "comb") and (count := self._constant(parts[1])) in range(_MAX_FACTORS):
            return self._polynomial(node, int(count or 0))
        terms = [self._term(part) for part in parts]
        defined = z3.And(*(term.defined for term in terms))
        if op == "negate":
            return terms[0]._replace(top=-terms[0].top, pole=None if terms[0].pole is None else -terms[0].pole)
        if op in ("add", "multiply"):
            return _combined(op, terms[0], terms[1], defined)
        if op == "reciprocal":
            return self._reciprocal(parts[0], terms[0])
        if op == "power" and (power := self._power(*parts)) is not None:
            return power
        if any(term.pole is not None for term in terms) or op in ("power", "number", "name"):
            return self._unknown(defined)
        return self._function(node, [self._plain(term) for term in terms], z3.And(defined, *self._domain(node)))

    def _unknown(self, defined: Any) -> _Term:
        self.is_exact = False
        self._constraints.append((pole := z3.FreshReal()) * (pole * pole - 1) == 0)
        return _Term(z3.FreshReal(), _real(1), defined, pole)

    def _domain(self, node: Node) -> list[Any]:
        """What its arguments meet wherever it has a value."""
        needs = [Node("<=", (number(0), part)) for part in node.parts if node.op in ("comb", "factorial")]
        needs += [Node("<=", (BRANCH_POINT, part)) for part in node.parts if node.op.endswith("lambertw")]
        needs += [Node("<", (part, number(0))) for part in node.parts if node.op == "lower_lambertw"]
        return [self._statement(need)[0] for need in needs]

    def _sum(self, node: Node) -> _Term:
        first, last = map(self._constant, node.parts[1:])
        if first is None or last is None or first % 1 or last % 1 or last - first >= self._room:
            return self._unknown(z3.BoolVal(True))
        self._room -= max(int(last - first) + 1, 0)
        return self._term(total(written_out(node, number(first), int(last - first) + 1)))

    def _polynomial(self, node: Node, count: int) -> _Term:
        """A binomial coefficient whose lower number is known."""
        term = self._term(Node("multiply", (falling(node.parts[0], count), number(Fraction(1, factorial(count))))))
        return term._replace(defined=z3.And(term.defined, *self._domain(node)))

    def _plain(self, term: _Term) -> Any:
        if z3.is_rational_value(term.bottom):
            return term.top / term.bottom
        self._constraints.append((quotient := z3.FreshReal()) * term.bottom == term.top)
        return quotient

    def _reciprocal(self, node: Node, a: _Term) -> _Term:
        for sign, signed in ((1, node), (-1, Node("negate", (node,)))):
            if self._is_positive(signed):
                return _Term(sign * a.bottom, sign * a.top, a.defined)
        finite = z3.BoolVal(True) if a.pole is None else a.pole == 0
        if a.pole is None and self._range(node)[0] >= 0:  # this stays linear
            pole = z3.If(a.top == 0, _real(1), _real(0))
            return _Term(a.bottom, z3.If(a.top <= 0, 1, a.top), a.defined, pole)
        top = z3.If(finite, z3.If(a.top < 0, -a.bottom, a.bottom), 0)
        bottom = z3.If(a.top == 0, 1, z3.If(a.top < 0, -a.top, a.top))
        return _Term(top, bottom, a.defined, z3.If(z3.And(finite, a.top == 0), _real(1), _real(0)))

    def _power(self, base: Node, exponent: Node) -> _Term | None:
        a, count = self._term(base), self._constant(exponent)
        if count is None or max(abs(count.numerator), count.denominator) > _MAX_DEGREE:
            product = Node("multiply", (exponent, Node("log", (base,))))
            return self._term(Node("exp", (product,))) if self._is_positive(base) else None
        if count < 0:
            return self._term(Node("reciprocal", (Node("power", (base, number(-count))),)))
        if a.pole is not None:
            return None
        if count.denominator == 1:
            top, bottom = (z3.Product(_real(1), *[part] * count.numerator) for part in (a.top, a.bottom))
            return _Term(top, z3.simplify(bottom), a.defined)
        if count.numerator > 1:
            return self._power(Node("power", (base, number(Fraction(1, count.denominator)))), number(count.numerator))
        root = z3.FreshReal()
        self._constraints += [
            root >= 0,
            z3.Implies(a.top >= 0, z3.Product(*[root] * count.denominator) * a.bottom == a.top),
        ]
        return _Term(root, _real(1), z3.And(a.defined, a.top >= 0))

    def _function(self, node: Node, values: list[Any], defined: Any) -> _Term:
        op, y = node.op, z3.FreshReal()
        if op in ("abs", "min", "max"):
            y, *rest = [values[0], -values[0]] if op == "abs" else values
            for x in rest:
                y = z3.If(x < y if op == "min" else x > y, x, y)
            return _Term(y, _real(1), defined)
        self.is_exact = False
        if op in ("floor", "ceil"):
            y = z3.ToReal(z3.FreshInt()) if self._integers else y
            gap = values[0] - y if op == "floor" else y - values[0]
            self._constraints += [gap >= 0, gap < 1]
        elif op == "modulo":
            a, b = values
            self._constraints.append(z3.If(b > 0, z3.And(y >= 0, y < b), z3.Or(b == 0, z3.And(y <= 0, y > b))))
            self._constraints += [z3.Or(b == 0, a == y + b * z3.ToReal(z3.FreshInt()))] if self._integers else []
            defined = z3.And(defined, b != 0)
        elif op == "exp":
            self._on_graph(values[0], y, self._range(node.parts[0]))
        elif op == "log":
            x = values[0]
            if not self._is_positive(node.parts[0]):
                self._constraints.append(z3.Implies(values[0] > 0, (x := z3.FreshReal()) == values[0]))
                defined = z3.And(defined, values[0] > 0)
            self._on_graph(y, x, self._range(node))
        evaluation = Evaluation(self._ranges, _BITS)
        try:
            limits = _within(y, evaluation.value(node))
        except Undefined:
            return _Term(y, _real(1), z3.BoolVal(False))
        # The range is that of the points where the term is defined, so it may bind nothing at any other.
        self._constraints += [] if evaluation.doubtful else limits
        return _Term(y, _real(1), z3.And(defined, *limits))

    def _on_graph(self, x: Any, y: Any, limits: Interval) -> None:
        """State that y = exp x, by Taylor bounds at 0 and within the limits of x, and by convexity."""
        finite = [end for end in limits if -1000 < end < 1000]
        self._constraints.append(y > 0)
        for centre in {Fraction(0), Fraction(round(64 * sum(finite) / max(len(finite), 1)), 64)}:
            low, high = map(_real, Arithmetic(_BITS).exp((centre, centre)))
            shift = x - _real(centre)
            self._constraints += [y >= low * _taylor(shift, self._degree), y * _taylor(-shift, self._degree) <= high]
        self._constraints.append((x == 0) == (y == 1))
        self._constraints.append(z3.Implies(x != 0, y > 1 + x))
        for earlier in self._graph:
            self._constraints += [b >= d * (1 + a - c) for (a, b), (c, d) in permutations((earlier, (x, y)))]
        self._graph.append((x, y))
        for (a, b), (c, d) in combinations_with_replacement(self._graph, 2):
            for both, product in ((_real(0), _real(1)), *self._graph):
                if any(y.eq(part) for part in (b, d, product)):
                    self._constraints += [b * d == product] * _vanishes(a + c - both)
                    self._constraints += [a + c == both] * _vanishes(b * d - product)


def _vanishes(polynomial: Any) -> bool:
    return bool(z3.is_true(z3.simplify(z3.simplify(polynomial, som=True) == 0)))


def _combined(op: str, a: _Term, b: _Term, defined: Any) -> _Term:
    if op == "multiply":
        top, bottom = _times(a.top, b.top), _times(a.bottom, b.bottom)
    elif a.bottom.eq(b.bottom):
        top, bottom = a.top + b.top, a.bottom
    else:
        top, bottom = _times(a.top, b.bottom) + _times(b.top, a.bottom), _times(a.bottom, b.bottom)
    if a.pole is None and b.pole is None:
        return _Term(top, bottom, defined)
    p, q = (_real(0) if term.pole is None else term.pole for term in (a, b))
    if op == "add":
        return _Term(top, bottom, z3.And(defined, z3.Or(p == 0, p + q != 0)), z3.If(p == 0, q, p))
    finite, (left, right) = z3.And(p == 0, q == 0), (z3.If(p == 0, a.top, p), z3.If(q == 0, b.top, q))
    pole = z3.If(finite, _real(0), z3.If((left > 0) == (right > 0), _real(1), _real(-1)))
    return _Term(top, bottom, z3.And(defined, z3.Or(finite, z3.And(left != 0, right != 0))), pole)
