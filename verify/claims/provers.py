"""The ways to settle an assertion that is more than a comparison of two rationals.

A formula over ranges of numbers goes to the search's decision procedure, and an identity to sympy; `validity` has the
implications. Each may prove the assertion, refute it at a point, or leave it open. Failing to find a proof never counts
as refuting.

>>> formula("x**2 >= x", None, {"x": "[1, 2]"}).truth, formula("x**2 >= x", None, {"x": "[0, 2]"}).truth
(True, False)
"""

from collections.abc import Mapping
from fractions import Fraction
from numbers import Rational
from typing import Any, NamedTuple

from verify.claims.outcomes import as_text
from verify.errors import InputError, located, quoted
from verify.exact import Number


class Settled(NamedTuple):
    """`truth` is None if it is not, and `detail` then says why. Else that is the counterexample, if any."""

    truth: bool | None
    detail: Any = None
    enumerated: bool = False


def limits(value: Any, floats: bool) -> tuple[Any, Any]:
    """The two ends between which a number lies."""
    if isinstance(value, Rational) and not isinstance(value, bool):  # sympy's and numpy's too
        return (
            value if type(value) in (int, Fraction) else Fraction(int(value.numerator), int(value.denominator)),
        ) * 2
    if type(value).__name__ == "arb":
        from verify.search.intervals import enclosure

        return enclosure(value)
    if isinstance(value, float) and floats and abs(value) < float("inf"):
        return (Fraction(value),) * 2
    allowed = "an integer, a Fraction or an arb ball; a float may decide only in a simulated part"
    raise InputError(f"{quoted(value)} is not {allowed}")


def is_plain(value: Any) -> bool:
    """Whether `==` on it says what it seems to."""
    if isinstance(value, Mapping | list | tuple | set | frozenset):
        return all(map(is_plain, value.items() if isinstance(value, Mapping) else value))
    library = type(value).__module__.partition(".")[0]
    inexact = isinstance(value, float | complex) or type(value).__name__ in ("arb", "acb", "mpf")
    return not inexact and (library not in ("sympy", "z3") or isinstance(value, Rational))


def formula(text: str, where: str | None, variables: Mapping[str, Number | range]) -> Settled:
    from verify.search.expressions import statement
    from verify.search.formulas.decision import Decision, gap
    from verify.search.formulas.domains import box_of
    from verify.search.formulas.refutation import EFFORT

    with located(quoted(text)):
        box = box_of(variables)
        hypothesis, goal = None if where is None else statement(where, box), statement(text, box)
    found = Decision(box, hypothesis, EFFORT, lambda finding: None).decide(goal)
    if found.verdict == "undecided":
        return Settled(None, found.reason)
    if found.verdict == "holds" and (point := gap(box, hypothesis, goal)) is not None:
        return Settled(None, f"it has no value at {as_text(point)}")
    finite = any(domain.whole and domain.is_bounded and not domain.is_point for domain in box.values())
    return Settled(found.verdict == "holds", found.point, finite)


def identity(left: Any, right: Any) -> Settled:
    """Only a point at which the sides differ refutes it."""
    import sympy

    from verify.claims.identities import settle

    try:
        difference = sympy.sympify(left, strict=True) - sympy.sympify(right, strict=True)
    except (sympy.SympifyError, TypeError):
        raise InputError(f"left and right must be sympy expressions, not {quoted(left)} and {quoted(right)}") from None
    if difference.atoms(sympy.Float):
        raise InputError("an identity cannot hold a float")
    truth, point = settle(difference)
    return Settled(truth, "there is neither a proof nor a point at which the sides differ" if truth is None else point)
