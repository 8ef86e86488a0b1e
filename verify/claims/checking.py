"""What a claim's function works with: parts, each of one kind of evidence, and assertions inside them."""

import random
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, NoReturn

from verify.claims import provers
from verify.claims.outcomes import Trial, as_json, as_text
from verify.claims.recording import Ended, Instance, Recorder, place_of
from verify.claims.validity import validity
from verify.errors import InputError, error_text, quoted
from verify.exact import Number
from verify.reading.arguments import refuse, require_flags


class Check:
    """The first argument of a claim, through which it asserts.

    A check has *parts*, each with one kind of evidence: `formal`, `proved`, `exhaustive`, `instances` or `simulated`.
    Every assertion stands inside a part. An instance meets the hypotheses if something is asserted of it, so `continue`
    skips one that does not. The first assertion that fails ends the run, and the instance at hand is the
    counterexample: put small ones first. An instance is *informative* unless all that is asserted of it are bounds with
    a trivial side: a value of 0, or a limit that holds anyway. A claim that has instances, but no informative one, is
    undecided.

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
        self._books = Recorder()

    def formal(self, scope: str, theorem: str, statement: str) -> None:
        """Make a whole part of one of the package's theorems in Lean, which are built on first use.

        The part holds if the theorem has this statement and rests on Lean's three axioms alone. It is refuted if the
        theorem is the statement's negation. Without Lean the claim ends here as not checkable, which fails no run.

        Parameters
        ----------
        scope : str
            What the part covers, in words for the ledger.
        theorem : str
            Its full name, whose namespace is the name of its module.
        statement : str
            In Lean, with the namespace `Verify` open.

        Examples
        --------
        >>> from verify.claims import claim
        >>> @claim("laws/records")
        ... def records(check):
        ...     "The laws hold exactly in records."
        ...     statement = "∀ I : Interface, I.WellFormed → (I.Lawful ↔ I.IsRecord)"
        ...     check.formal("all interfaces", "Verify.Theorems.lawful_iff_record", statement)
        """
        self._books.formal(str(scope), theorem, str(statement))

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
        part = self._books.begin("proved", scope)
        yield
        self._books.finish(part)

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
        return self._books.each("exhaustive", scope, instances)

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
        return self._books.each("instances", scope, instances)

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
        return self._books.each("simulated", scope, instances)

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
        self._books.assertion(bool(condition), lambda: f"{what} fails")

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
        >>> from fractions import Fraction
        >>> with (check := Check()).proved("one sum"):
        ...     check.equal("the sum", Fraction(1, 2) + Fraction(1, 3), Fraction(5, 6))
        """
        if not provers.is_plain([found, expected]):
            raise InputError(f"{quoted(what)} compares floats, balls or symbols; use a bound, identity or valid")
        self._books.assertion(bool(found == expected), lambda: f"{what} is {as_text(found)}, not {as_text(expected)}")

    def at_most(self, what: str, value: Any, limit: Any, *, within: tuple[Any, Any] = (None, None)) -> None:
        """Assert an upper bound. The ledger shows where it was tightest.

        Parameters
        ----------
        what : str
            What is asserted, in words for the ledger.
        value, limit : int, Fraction or arb
            A ball of python-flint that overlaps the other side leaves the claim undecided. Floats need a simulated
            part.
        within : pair, optional
            The range that the value has anyway, such as (0, 1) for a chance; None leaves an end open. A limit that
            does not cut into it is trivial.

        Examples
        --------
        >>> from fractions import Fraction
        >>> with (check := Check()).proved("one power"):
        ...     check.at_most("the growth", Fraction(11, 10) ** 7, 2)
        """
        self._books.bound(str(what), value, limit, True, within)

    def at_least(self, what: str, value: Any, limit: Any, *, within: tuple[Any, Any] = (None, None)) -> None:
        """Assert a lower bound. The ledger shows where it was tightest.

        Parameters
        ----------
        what : str
            What is asserted, in words for the ledger.
        value, limit : int, Fraction or arb
            A ball of python-flint that overlaps the other side leaves the claim undecided. Floats need a simulated
            part.
        within : pair, optional
            The range that the value has anyway, such as (0, 1) for a chance; None leaves an end open. A limit that
            does not cut into it is trivial.

        Examples
        --------
        >>> from fractions import Fraction
        >>> with (check := Check()).proved("one power"):
        ...     check.at_least("the growth", Fraction(11, 10) ** 8, 2)
        """
        self._books.bound(str(what), value, limit, False, within)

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
            self._books.settle(text, partial(provers.formula, text, where, variables))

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
        self._books.settle(what, partial(provers.identity, left, right))

    def valid(self, what: str, conclusion: Any, given: Any = ()) -> None:
        """Assert that a Z3 formula follows from hypotheses. If they contradict each other, it counts for nothing.

        With uninterpreted sorts, the counterexample is a finite model, as small as could be found.

        Parameters
        ----------
        what : str
            What is asserted, in words for the ledger.
        conclusion : z3.BoolRef
            What is to follow.
        given : z3.BoolRef, or an iterable of them
            The hypotheses.

        Examples
        --------
        >>> import z3
        >>> n = z3.Int("n")
        >>> with (check := Check()).proved("all integers"):
        ...     check.valid("the next step", n >= 1, given=n > 0)
        """
        self._books.settle(what, partial(validity, conclusion, given))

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
        >>> from fractions import Fraction
        >>> Check().record("the best constant", Fraction(19, 17))
        """
        self._books.values[str(name)] = as_json(value)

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
        self._books.remarks.append(str(text))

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
        self._books.end("not-checkable", str(reason))

    def _run(self, function: Callable[..., object], constants: dict[str, Any], instances_only: bool = False) -> Trial:
        self._books = Recorder(instances_only)
        try:
            if (returned := function(self, **constants)) is not None:
                raise InputError(f"a claim asserts through its check, but this one returned {quoted(returned)}")
        except Ended:
            pass
        except (Exception, SystemExit) as error:
            self._books.conclude("undecided", f"it crashed{place_of(error)}: {error_text(error)}")
        return self._books.trial()
