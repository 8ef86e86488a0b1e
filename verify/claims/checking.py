"""What a claim's function works with: parts, each of one kind of evidence, and assertions inside them."""

import random
import traceback
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any, NoReturn, TypeVar

from verify.claims import provers
from verify.claims.outcomes import EVIDENCE, Counterexample, Part, Tightness, Trial, as_json, as_text
from verify.errors import InputError, error_text, quoted
from verify.exact import Number, approximately
from verify.reading.arguments import refuse, require_flags

Instance = TypeVar("Instance")
_NONE: Any = object()


class _Ended(BaseException):
    """The verdict is known. No `except Exception` in a claim can swallow this."""


@dataclass
class _Tally:
    evidence: str
    scope: str
    tried: int = 0
    met: int = 0
    instance: Any = _NONE
    asserted: bool = False  # of this instance
    finished: bool = False
    finite: bool = False  # some formula in it had a finite range of integers

    def summary(self, ended: bool) -> Part:
        """The evidence is never more than what was really gone through."""
        evidence = "exhaustive" if self.finite and self.evidence == "proved" else self.evidence
        if self.finished or ended:
            return Part(evidence, self.scope, self.tried, self.met)
        return Part(max(evidence, "instances", key=EVIDENCE.index), f"the start of: {self.scope}", self.tried, self.met)


class Check:
    """The first argument of a claim, through which it asserts.

    A check has *parts*, each with one kind of evidence: `proved`, `exhaustive`, `instances` or `simulated`. Every
    assertion stands inside a part. An instance meets the hypotheses if something is asserted of it, so `continue` skips
    one that does not. The first assertion that fails ends the run, and the instance at hand is the counterexample: put
    small ones first.

    Parameters
    ----------
    thorough : bool
        Whether the run asks for a wide scope. It is kept as an attribute, as `seed` is.
    seed : int
        Of the attribute `random`, a `random.Random`.

    Raises
    ------
    InputError
        From any method, on a bad argument, on an assertion outside a part, or on a part inside another. A claim that
        lets this through is undecided.

    Examples
    --------
    >>> from verify.claims import claim
    >>> @claim("powers/squares")
    ... def squares(check):
    ...     "From 4 on, 2^n is at least n^2."
    ...     for n in check.exhaustive("n up to 50", range(51)):
    ...         if n >= 4:
    ...             check.at_least("2^n", 2**n, n**2)
    >>> squares()
    """

    def __init__(self, thorough: bool = False, seed: int = 0) -> None:
        require_flags(thorough=thorough)
        if not isinstance(seed, int | float | str | bytes | None):
            refuse("seed", "a whole number", seed)
        self.thorough, self.seed, self.random = thorough, seed, random.Random(seed)
        self._parts: list[_Tally] = []
        self._open: _Tally | None = None
        self._values: dict[str, Any] = {}
        self._tightest: dict[str, tuple[Fraction, Tightness]] = {}
        self._remarks: list[str] = []
        self._ending: tuple[str, str | None, Counterexample | None] | None = None

    @contextmanager
    def proved(self, scope: str) -> Iterator[None]:
        """Open a part that speaks of all values, by `formula`, `identity`, `valid` or exact arithmetic.

        Parameters
        ----------
        scope : str
            What the part covers, in words for the ledger.

        Returns
        -------
        context manager
            The part lasts as long as its `with` block.

        Examples
        --------
        >>> with (check := Check()).proved("all real x"):
        ...     check.formula("x**2 >= 0", x="(-inf, inf)")
        """
        part = self._begin("proved", scope)
        yield
        part.finished, self._open = True, None

    def exhaustive(self, scope: str, instances: Iterable[Instance]) -> Iterator[Instance]:
        """Open a part that goes through all that its scope names. If the loop is left early, it counts as `instances`.

        Parameters
        ----------
        scope : str
            What the part covers, in words for the ledger.
        instances : iterable
            Small ones first, as the first that fails is the counterexample.

        Returns
        -------
        iterator
            The instances. The part lasts as long as the loop over them.

        Examples
        --------
        >>> for n in (check := Check()).exhaustive("all digits", range(10)):
        ...     check.equal("the last digit of n^5", n**5 % 10, n)
        """
        return self._each("exhaustive", scope, instances)

    def instances(self, scope: str, instances: Iterable[Instance]) -> Iterator[Instance]:
        """Open a part that goes through some chosen instances, in exact arithmetic.

        Parameters
        ----------
        scope : str
            What the part covers, in words for the ledger.
        instances : iterable
            Small ones first, as the first that fails is the counterexample.

        Returns
        -------
        iterator
            The instances. The part lasts as long as the loop over them.

        Examples
        --------
        >>> for p in (check := Check()).instances("three primes", [5, 7, 101]):
        ...     check.equal("p^2 modulo 24", p**2 % 24, 1)
        """
        return self._each("instances", scope, instances)

    def simulated(self, scope: str, instances: Iterable[Instance]) -> Iterator[Instance]:
        """Open a part whose figures come from random trials. Here alone, floats may be compared.

        Parameters
        ----------
        scope : str
            What the part covers, in words for the ledger.
        instances : iterable
            Small ones first, as the first that fails is the counterexample.

        Returns
        -------
        iterator
            The instances. The part lasts as long as the loop over them.

        Examples
        --------
        >>> for n in (check := Check()).simulated("1,000 draws", [1000]):
        ...     check.at_most("the mean", sum(check.random.random() for _ in range(n)) / n, 0.6)
        """
        return self._each("simulated", scope, instances)

    def that(self, what: str, condition: object) -> None:
        """Assert a condition.

        Parameters
        ----------
        what : str
            What is asserted, in words for the ledger.
        condition : bool
            True or False. Compare balls with `at_most`, as their own comparisons are False where they overlap.

        Examples
        --------
        >>> with (check := Check()).proved("one number"):
        ...     check.that("91 is composite", 91 % 7 == 0)
        """
        if type(condition).__name__ not in ("bool", "bool_", "BooleanTrue", "BooleanFalse"):
            raise InputError(f"{quoted(what)} needs True or False, not a {type(condition).__name__}")
        self._assert(bool(condition), lambda: f"{what} fails")

    def equal(self, what: str, found: object, expected: object) -> None:
        """Assert that two values are the same.

        Parameters
        ----------
        what : str
            What is asserted, in words for the ledger.
        found, expected : object
            Exact values, or containers of them. Floats, balls and symbols are refused.

        Examples
        --------
        >>> with (check := Check()).proved("one sum"):
        ...     check.equal("the sum", Fraction(1, 2) + Fraction(1, 3), Fraction(5, 6))
        """
        if not provers.is_plain([found, expected]):
            raise InputError(f"{quoted(what)} compares floats, balls or symbols; use a bound, identity or valid")
        self._assert(bool(found == expected), lambda: f"{what} is {as_text(found)}, not {as_text(expected)}")

    def at_most(self, what: str, value: Any, limit: Any) -> None:
        """Assert an upper bound. The ledger shows where it was tightest.

        Parameters
        ----------
        what : str
            What is asserted, in words for the ledger.
        value, limit : int, Fraction or arb
            A ball of python-flint that overlaps the other side leaves the claim undecided. Floats need a simulated
            part.

        Examples
        --------
        >>> with (check := Check()).proved("one power"):
        ...     check.at_most("the growth", Fraction(11, 10) ** 7, 2)
        """
        self._bound(str(what), value, limit, True)

    def at_least(self, what: str, value: Any, limit: Any) -> None:
        """Assert a lower bound. The ledger shows where it was tightest.

        Parameters
        ----------
        what : str
            What is asserted, in words for the ledger.
        value, limit : int, Fraction or arb
            A ball of python-flint that overlaps the other side leaves the claim undecided. Floats need a simulated
            part.

        Examples
        --------
        >>> with (check := Check()).proved("one power"):
        ...     check.at_least("the growth", Fraction(11, 10) ** 8, 2)
        """
        self._bound(str(what), value, limit, False)

    def formula(self, /, *statements: str, where: str | None = None, **variables: Number | range) -> None:
        """Assert statements for all values of some variables.

        The claim is undecided if a statement has no value at some point that meets the hypothesis.

        Parameters
        ----------
        *statements : str
            One or more, as `verify.search_formula` reads them.
        where : str, optional
            A hypothesis.
        **variables : str, range or number
            The range of each variable, such as "(0, 1]" for reals or "2..100" for integers.

        Examples
        --------
        >>> with (check := Check()).proved("all x and y"):
        ...     check.formula("x * y <= 1/4", where="x + y <= 1", x="[0, 1]", y="[0, 1]")
        """
        if not statements:
            raise InputError("formula needs a statement")
        for text in statements:
            self._take(text, provers.formula(text, where, variables))

    def identity(self, what: str, left: Any, right: Any) -> None:
        """Assert that two sympy expressions are equal wherever both have a value.

        Parameters
        ----------
        what : str
            What is asserted, in words for the ledger.
        left, right : sympy expression
            With no floats in them.

        Examples
        --------
        >>> from sympy.abc import x
        >>> with (check := Check()).proved("all x"):
        ...     check.identity("the square", (x + 1) ** 2, x**2 + 2 * x + 1)
        """
        self._take(what, provers.identity(left, right))

    def valid(self, what: str, conclusion: Any, given: Iterable[Any] = ()) -> None:
        """Assert that a Z3 formula follows from hypotheses. If they contradict each other, it counts for nothing.

        Parameters
        ----------
        what : str
            What is asserted, in words for the ledger.
        conclusion : z3.BoolRef
            What is to follow.
        given : iterable of z3.BoolRef
            The hypotheses.

        Examples
        --------
        >>> import z3
        >>> n = z3.Int("n")
        >>> with (check := Check()).proved("all integers"):
        ...     check.valid("the next step", n >= 1, given=[n > 0])
        """
        if (settled := provers.validity(conclusion, _iterator("given", given))) is not None:
            self._take(what, settled)
        elif self._part().evidence == "proved":
            self._end("undecided", f"nothing meets the hypotheses of: {what}")

    def record(self, name: str, value: object) -> None:
        """Show a value in the ledger. A baseline notices when it changes.

        Parameters
        ----------
        name : str
            What the value is.
        value : object
            It is kept as JSON, with exact numbers as text.

        Examples
        --------
        >>> Check().record("the best constant", Fraction(19, 17))
        """
        self._values[str(name)] = as_json(value)

    def remark(self, text: str) -> None:
        """Add a sentence to the claim's entry in the ledger.

        Parameters
        ----------
        text : str
            The sentence.

        Examples
        --------
        >>> Check().remark("The paper states this for even n only.")
        """
        self._remarks.append(str(text))

    def not_checkable(self, reason: str) -> NoReturn:
        """End a claim that no computation can settle. This does not return.

        Parameters
        ----------
        reason : str
            Why none can, in words for the ledger.

        Examples
        --------
        >>> from verify.claims import claim
        >>> @claim("limits/growth", expects="not-checkable")
        ... def growth(check):
        ...     "The cost is O(n log n)."
        ...     check.not_checkable("it names no constant")
        """
        self._end("not-checkable", str(reason))

    def _begin(self, evidence: str, scope: str) -> _Tally:
        if self._open and self._open.evidence == "proved":
            raise InputError("a part cannot begin inside a proved one")
        self._parts.append(part := _Tally(evidence, str(scope)))
        self._open = part
        return part

    def _each(self, evidence: str, scope: str, instances: Iterable[Instance]) -> Iterator[Instance]:
        part = self._begin(evidence, scope)
        try:
            for instance in _iterator("instances", instances):
                if self._open is not part:
                    raise InputError("parts cannot be nested; go through pairs of instances in one part")
                part.instance, part.asserted, part.tried = instance, False, part.tried + 1
                yield instance
            part.finished = True
        finally:
            self._open = None if self._open is part else self._open

    def _part(self) -> _Tally:
        if self._open is None:
            raise InputError("an assertion must stand in a proved, exhaustive, instances or simulated part")
        return self._open

    def _end(self, verdict: str, reason: str | None, counterexample: Counterexample | None = None) -> NoReturn:
        self._ending = self._ending or (verdict, reason, counterexample)
        raise _Ended

    def _assert(self, truth: bool, failure: Callable[[], str], point: Any = None) -> None:
        part = self._part()
        if part.instance is _NONE:
            part.tried += 1
        part.met += part.instance is _NONE or not part.asserted
        part.asserted = True
        if not truth:
            places = [*[part.instance] * (part.instance is not _NONE), *[point] * bool(point)]
            text = "; ".join(map(as_text, places))[:400] or None
            instance = as_json(places[0] if len(places) == 1 else places or None)
            self._end("refuted", None, Counterexample(failure(), text, instance))

    def _take(self, what: str, settled: provers.Settled) -> None:
        if settled.truth is None:
            self._end("undecided", f"{what}: {settled.detail}")
        self._part().finite |= settled.enumerated
        self._assert(settled.truth, lambda: f"{what} fails", settled.detail)

    def _bound(self, what: str, value: Any, limit: Any, upper: bool) -> None:
        part = self._part()
        sides = [provers.limits(side, part.evidence == "simulated") for side in (value, limit)]
        small, large = sides if upper else sides[::-1]
        if small[1] > large[0] and small[0] <= large[1]:
            self._end("undecided", f"{what}: the balls {value} and {limit} overlap")
        word = "above" if upper else "below"
        self._assert(
            small[1] <= large[0], lambda: f"{what} is {_shown(value, as_text)}, {word} {_shown(limit, as_text)}"
        )
        if small[1] >= 0 and 0 < large[0] < float("inf"):
            ratio = Fraction(small[1]) / large[0]
            if what not in self._tightest or ratio > self._tightest[what][0]:
                at = None if part.instance is _NONE else as_text(part.instance)
                first, second = _shown(value, as_json), _shown(limit, as_json)
                self._tightest[what] = ratio, Tightness(what, first, second, float(f"{float(ratio):.4g}"), at)

    def _run(self, function: Callable[..., object], constants: dict[str, Any]) -> Trial:
        try:
            if (returned := function(self, **constants)) is not None:
                raise InputError(f"a claim asserts through its check, but this one returned {quoted(returned)}")
        except _Ended:
            pass
        except (Exception, SystemExit) as error:
            self._ending = self._ending or ("undecided", f"it crashed{place_of(error)}: {error_text(error)}", None)
        return self._trial()

    def _trial(self) -> Trial:
        parts = tuple(part.summary(self._ending is not None) for part in self._parts)
        empty = [f"no instance met the hypotheses in: {part.scope}" for part in parts if not part.met]
        reason = empty[0] if empty else None if parts else "it asserts nothing"
        verdict, reason, counterexample = self._ending or ("undecided" if reason else "holds", reason, None)
        tightness = tuple(entry for _, entry in self._tightest.values())
        return Trial(verdict, reason, parts, self._values, tightness, tuple(self._remarks), counterexample)


def _iterator(name: str, items: Iterable[Instance]) -> Iterator[Instance]:
    if not isinstance(items, Iterable) and not hasattr(items, "__getitem__"):
        refuse(name, "a list or another iterable", items)
    return iter(items)


def _shown(number: Any, spell: Callable[[Fraction], str]) -> str:
    low, high = provers.limits(number, True)
    if low == high and not isinstance(number, float):
        return spell(Fraction(low))
    end = high if isinstance(low, float) else low
    return str(end) if isinstance(end, float) else "≈" + approximately(Fraction(end), 6)[1:]


def place_of(error: BaseException) -> str:
    """The innermost line that is neither ours nor a library's."""
    ours = Path(__file__).parent.parent
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        path = Path(frame.filename)
        foreign = ours not in path.parents and not {"site-packages", "lib", "Lib"} & set(path.parts)
        if path.suffix == ".py" and (foreign or ours / "proofs" in path.parents):
            return f" at {path.name}, line {frame.lineno}"
    return ""
