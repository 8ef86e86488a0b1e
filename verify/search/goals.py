"""What a search is for, and what one instance says about it."""

import enum
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from fractions import Fraction
from numbers import Rational
from typing import Any, NamedTuple, TypeAlias

from verify.errors import InputError, error_text, located, quoted
from verify.reading.arguments import refuse, require_flags
from verify.search.digests import digest
from verify.search.evaluation import Evaluation, Node, box_at, names_in, truth_at
from verify.search.expressions import quantity, statement
from verify.search.intervals import INF, End, Interval, Undefined, end_text

Conjecture: TypeAlias = str | Callable[[Any], object]


class Status(enum.Enum):
    UNMET = "it does not meet the hypotheses"
    SKIPPED = "a value is undefined"
    OPEN = "the bounds, or 600 digits, do not tell"
    FINE = "it is no counterexample, or no record"
    FOUND = "it is one"


class Value(NamedTuple):
    """If it is not `exact`, `number` is a lower bound that agrees with it to about 70 digits."""

    number: End
    exact: bool = True

    def to_json(self) -> str | float:
        if not self.exact:
            return float(min(max(self.number, -(10**308)), 10**308))
        return end_text(self.number)


class Instance:
    """What a Python predicate gets: the `model`, and the names of the expression language as attributes.

    Each is found when it is first asked for. Asking for one that is undefined skips the instance.
    """

    def __init__(self, lookup: Callable[[str], Any], names: Collection[str]) -> None:
        self._lookup, self._names = lookup, names

    def __getattr__(self, name: str) -> Any:
        if name != "model" and (name.startswith("_") or name not in self._names):
            raise AttributeError(f"an instance has no {quoted(name)}, but model, {', '.join(self._names)}")
        value = vars(self)[name] = self._lookup(name)
        return value


@dataclass(frozen=True)
class Goal:
    """To refute `claim`, or to maximize it, among the instances that meet `where`.

    A minimum is sought as the maximum of the negative. Then the goal is `negated`, and so is each `Value` found.
    """

    claim: Node | Callable[[Any], object]
    where: Node | Callable[[Any], object] | None
    maximize: bool
    text: str
    where_text: str | None
    negated: bool = False

    @classmethod
    def of(
        cls,
        claim: Conjecture,
        where: Conjecture | None,
        maximize: bool,
        names: Collection[str],
        flags: Collection[str],
        minimize: bool = False,
    ) -> "Goal":
        require_flags(maximize=maximize, minimize=minimize)
        if maximize and minimize:
            raise InputError("ask to maximize or to minimize, not both")
        maximize = maximize or minimize
        if not isinstance(claim, str) and not callable(claim):
            refuse("conjecture", "an expression as text", claim)
        with located("the expression"):
            read = claim if callable(claim) else (quantity if maximize else statement)(claim, names, flags)
        with located("where"):
            hypothesis = where if where is None or callable(where) else statement(where, names, flags)
        if minimize and isinstance(read, Node):
            read = Node("negate", (read,))
        where_text = None if where is None else _text(where)
        return cls(read, hypothesis, bool(maximize), _text(claim), where_text, bool(minimize))

    @property
    def is_python(self) -> bool:
        return callable(self.claim) or callable(self.where)

    @property
    def names(self) -> set[str]:
        """Those that its expressions use."""
        return names_in(*(part for part in (self.claim, self.where) if isinstance(part, Node)))

    def fingerprint(self) -> list[str]:
        parts = [self.claim, self.where, self.maximize, *["negated"] * self.negated]
        return [digest(part) if callable(part) else repr(part) for part in parts]

    def signed(self, value: Value | None) -> Value | None:
        """From the value that was asked for to the one that is maximized, or back."""
        return value._replace(number=-value.number) if value and self.negated else value

    def rules_out(self, box: Mapping[str, Interval]) -> bool:
        """Whether no point of the box meets the hypotheses."""
        try:
            return isinstance(self.where, Node) and Evaluation(box).truth(self.where) is False
        except Undefined:
            return False

    def by_bounds(self, box: Mapping[str, Interval], best: Value | None) -> Status:
        """What intervals of the values settle. It never finds: that takes the values themselves."""
        if callable(self.claim) or callable(self.where):
            return Status.OPEN
        evaluation = Evaluation(box)
        try:
            meets = self.where is None or evaluation.truth(self.where)
            if not meets:
                return Status.OPEN if meets is None or evaluation.doubtful else Status.UNMET
            if self.maximize:
                fine = best is not None and evaluation.value(self.claim)[1] <= best.number
            else:
                fine = bool(evaluation.truth(self.claim))
        except Undefined:
            return Status.OPEN
        return Status.FINE if fine and not evaluation.doubtful else Status.OPEN

    def exactly(self, values: Mapping[str, End], instance: Instance | None = None) -> tuple[Status, Value | None]:
        """When maximizing, each instance that has a value is found."""
        try:
            meets = self.where is None or _truth(self.where, values, instance)
            if not meets:
                return Status.OPEN if meets is None else Status.UNMET, None
            if self.maximize:
                value = _value(self.claim, values, instance)
                value = self.signed(value) if callable(self.claim) else value
                return Status.FOUND if value else Status.OPEN, value
            return {None: Status.OPEN, True: Status.FINE, False: Status.FOUND}[
                _truth(self.claim, values, instance)
            ], None
        except Undefined:
            return Status.SKIPPED, None

    def is_borne_out(self, values: Mapping[str, End], value: Value | None) -> bool:
        """Whether values that were found apart from the search give its result. A function is not called again."""
        return self.is_python or self.exactly(values) == (Status.FOUND, value)


def _called(function: Callable[[Any], object], instance: Instance | None) -> object:
    try:
        return function(instance)
    except Undefined:
        raise
    except (Exception, SystemExit) as error:
        raise InputError(f"{_text(function)} raised {error_text(error)}") from None


def _truth(part: Node | Callable[[Any], object], values: Mapping[str, End], instance: Instance | None) -> bool | None:
    if not callable(part):
        return truth_at(part, values)
    if type(truth := _called(part, instance)).__name__ not in ("bool", "bool_"):
        raise InputError(f"{_text(part)} returned {quoted(truth)}, not True or False")
    return bool(truth)


def _value(part: Node | Callable[[Any], object], values: Mapping[str, End], instance: Instance | None) -> Value | None:
    if not callable(part):
        evaluation = Evaluation(box_at(values), 256)
        low, high = evaluation.value(part)
        return (
            None if evaluation.doubtful or (low != high and (low == -INF or high == INF)) else Value(low, low == high)
        )
    number = _called(part, instance)
    if isinstance(number, Rational) and not isinstance(number, bool):
        return Value(Fraction(int(number.numerator), int(number.denominator)))
    if isinstance(number, float) and abs(number) == INF:
        return Value(number)
    raise InputError(f"{_text(part)} returned {quoted(number)}, not an integer or a Fraction")


def _text(part: Conjecture) -> str:
    return " ".join(part.split()) if isinstance(part, str) else getattr(part, "__name__", "the function").strip("<>")
