"""From a sympy expression to its numbers, its text and its LaTeX."""

import operator
from collections.abc import Callable, Mapping
from fractions import Fraction
from functools import cached_property, reduce
from typing import Any

import sympy

from verify.costs.numerics.quantities import EXACT, Operand, Quantity, exponential, lambert_w, logarithm, number, power

Evaluator = Callable[[Mapping[str, Any], int], Any]

_GREEK = {"eps": ("ε", r"\varepsilon"), "mu": ("μ", r"\mu"), "lam": ("λ", r"\lambda"), "delta": ("δ", r"\delta")}
_GREEK |= {"mu_s": ("μ_s", r"\mu_s"), "gamma": ("γ", r"\gamma"), "beta": ("β", r"\beta")}
_OPERATIONS = {sympy.Add: operator.add, sympy.Mul: operator.mul, sympy.Pow: power, sympy.Eq: operator.eq}
_FUNCTIONS = {sympy.log: logarithm, sympy.exp: exponential, sympy.LambertW: lambert_w}


class Law:
    """A named expression. Calling it with values for its symbols gives a `Quantity`.

    `failures` is the kind that it assumes: "silent" ones show only at a check, and "fail-stop" ones at once.
    """

    def __init__(self, name: str, expression: Any, failures: str = "silent") -> None:
        self.name, self.expression, self.failures = name, expression, failures

    @cached_property
    def evaluate(self) -> Evaluator:
        """The law as a function of numbers that are all of one precision."""
        return _evaluator(self.expression)

    @cached_property
    def _names(self) -> list[str]:
        return [symbol.name for symbol in self.expression.free_symbols]

    def __call__(self, known: Mapping[str, Operand] | None = None, /, **more: Operand) -> Quantity:
        names, evaluate = self._names, self.evaluate
        given = {name: more[name] if name in more or known is None else known[name] for name in names}

        def compute(bits: int) -> Any:
            return evaluate(
                {k: v.at(bits) if isinstance(v, Quantity) else number(v, bits) for k, v in given.items()}, bits
            )

        return Quantity(compute)

    def exactly(self, **values: Fraction | int) -> Fraction:
        value = self(values).at(EXACT)
        return Fraction(int(value.p), int(value.q))

    def without(self, *absent: str) -> "Law":
        """The law with these symbols at 0."""
        zeros = {symbol: sympy.S.Zero for symbol in self.expression.free_symbols if symbol.name in absent}
        return Law(self.name, self.expression.xreplace(zeros), self.failures)

    @property
    def text(self) -> str:
        return f"{self.name} = {as_text(self.expression)}"

    @property
    def latex(self) -> str:
        name = rf"\mathrm{{{self.name}}}" if self.name.isalpha() and len(self.name) > 1 else self.name
        return f"{name} = {as_latex(self.expression)}".replace("α", r"\alpha").replace("k*", "k^*")

    def to_json(self) -> dict[str, str]:
        return {"text": self.text, "latex": self.latex, "failures": self.failures}


def as_text(expression: Any) -> str:
    names = {s: sympy.Symbol(_GREEK[s.name][0]) for s in expression.free_symbols if s.name in _GREEK}
    return str(expression.xreplace(names)).replace("**", "^").replace("*", "·")


def as_latex(expression: Any) -> str:
    names = {s: _GREEK[s.name][1] for s in expression.free_symbols if s.name in _GREEK}
    return str(sympy.latex(expression, symbol_names=names))


def _evaluator(node: Any) -> Evaluator:
    """Closures that follow the tree. No text is ever evaluated."""
    if node.is_Symbol:
        name = node.name
        return lambda values, bits: values[name]
    if node.is_Rational:
        constant = Quantity(lambda bits: number(Fraction(node.p, node.q), bits))
        return lambda values, bits: constant.at(bits)
    if isinstance(node, sympy.Piecewise):
        (special, condition), (general, _) = node.args
        holds, one, other = map(_evaluator, (condition, special, general))
        return lambda values, bits: (one if holds(values, bits) else other)(values, bits)
    parts = list(map(_evaluator, node.args))
    if node.func in _OPERATIONS:
        operation = _OPERATIONS[node.func]
        return reduce(lambda a, b: lambda values, bits: operation(a(values, bits), b(values, bits)), parts)
    function = _FUNCTIONS.get(node.func) or node.func.numeric
    return lambda values, bits: function(*(part(values, bits) for part in parts))
