"""Declaring a claim, and running it with its twins."""

import inspect
import re
import sys
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from itertools import chain
from types import FrameType
from typing import Any

from verify.claims.checking import Check
from verify.claims.margins import Exact, is_movable, margins
from verify.claims.outcomes import VERDICTS, Heading, Margin, Outcome, Trial, Twin, as_json, extended
from verify.errors import InputError, located, quoted, suggestion
from verify.exact import Number, seconds, spelled
from verify.reading.arguments import require_choice, require_function

REGISTER = "_verify_claims"  # the list of a module's claims, among its globals
_ID = re.compile(r"\w[\w.+-]*(/\w[\w.+-]*)*")


@dataclass(frozen=True)
class Claim:
    heading: Heading
    function: Callable[..., object]
    twins: Mapping[str, Mapping[str, Any]]

    def trial(self, thorough: bool, seed: int) -> Trial:
        return Check(thorough, seed)._run(self.function, {})

    def twin_trials(self, thorough: bool, seed: int) -> Iterator[Twin]:
        for name, constants in self.twins.items():
            trial = Check(thorough, seed)._run(self.function, dict(constants))
            yield extended(Twin(name, trial.verdict, trial.counterexample, trial.reason), falls_to=trial.falls_to)

    def margins(self, thorough: bool, seed: int, trial: Trial) -> Iterator[tuple[Margin, ...]]:
        """All the margins, again after each constant. One that has not had its turn says that time ran out."""
        defaults = {p.name: p.default for p in list(inspect.signature(self.function).parameters.values())[1:]}
        numbers = {name: value for name, value in defaults.items() if is_movable(value)}
        found = {
            name: [Margin(name, spelled(value), False, spelled(value), None, None, "time ran out")]
            for name, value in numbers.items()
        }
        for name, value in numbers.items():
            yield tuple(chain.from_iterable(found.values()))

            def run(moved: Exact, instances_only: bool, name: str = name) -> Trial:
                if moved == numbers[name]:
                    return trial
                return Check(thorough, seed)._run(self.function, {name: moved}, instances_only)

            twins = [twin[name] for twin in self.twins.values() if is_movable(twin.get(name))]
            found[name] = list(margins(name, value, twins, run))
        yield tuple(chain.from_iterable(found.values()))


def claim(
    id: str,
    *,
    source: str | None = None,
    expects: str = "holds",
    twins: Mapping[str, Mapping[str, Any]] | None = None,
    timeout: Number | None = None,
) -> Callable[[Callable[..., object]], Callable[[], None]]:
    """Make a claim of a function. Its docstring is the statement, and it takes a `Check` and then its constants.

    Parameters
    ----------
    id : str
        Words and slashes, such as "paper/lemma-1".
    source : str, optional
        Where the statement comes from.
    expects : str
        The verdict that it should get: "holds", "refuted", "undecided" or "not-checkable".
    twins : mapping, optional
        False variants of the claim, by name. Each gives other values to some constants, and the same function must then
        refute it. The twin of a claim that is expected to be refuted is its repair, and must hold.
    timeout : number, optional
        Seconds for the claim with its twins, under `run_claims`.

    Returns
    -------
    callable
        A decorator. What it returns takes no arguments, runs the claim with its twins, and raises AssertionError on an
        unexpected verdict. pytest also finds the claim in its module, whatever the function's name.

    Raises
    ------
    InputError
        On a bad argument, a function with no docstring, a constant with no default, or a twin that names no constant.

    Examples
    --------
    >>> @claim("sums/gauss", twins={"a third": {"divisor": 3}})
    ... def gauss(check, divisor=2):
    ...     "The first n numbers sum to n(n + 1)/2."
    ...     for n in check.exhaustive("n up to 100", range(101)):
    ...         check.equal("the sum", divisor * sum(range(n + 1)), n * (n + 1))
    >>> gauss()
    """
    if not isinstance(id, str) or not _ID.fullmatch(id):
        raise InputError('a claim needs an id of words and slashes, as in @claim("paper/lemma-1")')
    frame = _module_frame()

    def declare(function: Callable[..., object]) -> Callable[[], None]:
        require_function(f"claim {quoted(id)}", function)
        with located(f"claim {quoted(id)}"):
            declared = Claim(_heading(id, function, source, expects, twins or {}, timeout), function, twins or {})
        test = _test(declared, collected=False)
        if frame:
            frame.f_globals.setdefault(REGISTER, []).append(declared)
            # The function's own name will not do for pytest: it may be used twice, or be bound nowhere.
            name = "test_" + re.sub(r"\W", "_", id)
            while name in frame.f_globals or name == getattr(function, "__name__", None):
                name += "_"
            frame.f_globals[name] = _test(declared, collected=True)
        return test

    return declare


def _test(declared: Claim, collected: bool) -> Callable[[], None]:
    def test() -> None:
        __tracebackhide__ = True
        _require(declared)

    test.__doc__, vars(test)["__test__"] = declared.heading.statement, collected
    return test


def _module_frame() -> FrameType | None:
    """A claim belongs to the module whose import makes it, even through a helper in another."""
    frame: FrameType | None = sys._getframe(1)
    while frame and frame.f_code.co_name != "<module>":
        frame = frame.f_back
    return frame


def _heading(
    id: str,
    function: Callable[..., object],
    source: str | None,
    expects: str,
    twins: Mapping[str, Mapping[str, Any]],
    timeout: Number | None,
) -> Heading:
    require_choice("expects", expects, VERDICTS)
    if not (statement := " ".join((function.__doc__ or "").split())):
        raise InputError("its function needs the statement as a docstring")
    parameters = list(inspect.signature(function).parameters.values())
    if not parameters or any(p.default is p.empty for p in parameters[1:]):
        raise InputError("its function takes a check, and then constants that all have defaults")
    constants = {p.name: p.default for p in parameters[1:]}
    if not isinstance(twins, Mapping) or not all(isinstance(t, Mapping) and t for t in twins.values()):
        raise InputError('twins: write them like {"one less": {"constant": 47}}')
    for name, key in ((name, key) for name, changes in twins.items() for key in changes if key not in constants):
        raise InputError(f"twin {quoted(name)}: there is no constant {quoted(key)}{suggestion(str(key), constants)}")
    shown = {name: as_json(value) for name, value in constants.items() if not callable(value)}
    return Heading(
        id, statement, source and str(source), expects, shown, tuple(map(str, twins)), seconds("timeout", timeout)
    )


def _require(declared: Claim) -> None:
    __tracebackhide__ = True
    trial = declared.trial(False, 0)
    twins = tuple(declared.twin_trials(False, 0)) if declared.twins and trial.verdict != "undecided" else None
    if faults := Outcome.of(declared.heading, trial, twins)._faults():
        raise AssertionError(f"{declared.heading.id}: {'; '.join(text for _, text in faults)}")
    if trial.verdict == "not-checkable":
        from unittest import SkipTest

        raise SkipTest(trial.scope)
