"""A chain of unreliable calls, with the checks that are on offer: everything that a cost depends on."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass, fields
from fractions import Fraction
from functools import cached_property
from itertools import accumulate, groupby
from typing import Any, TypeAlias

from verify.costs.numerics.quantities import Operand, quantity
from verify.errors import InputError, located
from verify.exact import Number, brief, count_of, nonnegative, rational, spelled, whole
from verify.reading.arguments import flag, refuse

Errors: TypeAlias = Number | Iterable[Number]
# What a segment holds: pairs of the index of a rate and the number of steps that have it. Their order changes no cost.
Content: TypeAlias = tuple[tuple[int, int], ...]

MAX_STEPS = 10**18
MAX_LISTED_STEPS = 20_000
ZERO = Fraction(0)
_RATES = "false_accept false_reject missed segment_false_accept segment_false_reject segment_missed whole_error"
_SYMBOLS = {
    "check_cost": "c_v",
    "false_accept": "p_a",
    "false_reject": "p_r",
    "missed": "mu",
    "segment_check_cost": "c_s",
    "segment_false_accept": "f_a",
    "segment_false_reject": "f_r",
    "segment_missed": "mu_s",
    "restart_cost": "r",
    "transfer_price": "lam",
    "alternatives": "A",
}


def rate(value: object) -> Fraction:
    number = rational(value)
    if not 0 <= number < 1:
        raise InputError(f"a rate must be at least 0 and below 1, not {brief(number)}")
    return number


def budget_of(failure: Number | None) -> Fraction | None:
    with located("failure"):
        return None if failure is None else rate(failure)


@dataclass(frozen=True)
class Chain:
    """`error` holds one rate for all steps, or one for each. A check whose cost is None is not on offer."""

    steps: int
    error: tuple[Fraction, ...]
    check_cost: Fraction | None = None
    false_accept: Fraction = ZERO
    false_reject: Fraction = ZERO
    missed: Fraction = ZERO
    short_circuit: bool = False
    segment_check_cost: Fraction | None = None
    segment_false_accept: Fraction = ZERO
    segment_false_reject: Fraction = ZERO
    segment_missed: Fraction = ZERO
    restart_cost: Fraction = ZERO
    transfer_price: Fraction = ZERO
    alternatives: int = 1
    whole_cost: Fraction | None = None
    whole_error: Fraction | None = None

    @classmethod
    def of(
        cls, steps: Number | None, error: Errors, names: Mapping[str, str] | None = None, /, **given: Any
    ) -> "Chain":
        """Read what a user gave. `names` says what the caller calls a field, if not by its own name."""

        def place(field: str) -> str:
            return (names or {}).get(field, field)

        values: dict[str, Any] = {}
        for field, value in given.items():
            if field == "short_circuit":
                values[field] = flag(field, value)
                continue
            with located(place(field)):
                if field == "alternatives" and value is not None:
                    values[field] = whole(value, 1, 10**6)
                elif value is not None:
                    values[field] = rate(value) if field in _RATES.split() else nonnegative(value)
        values.setdefault("segment_missed", values.get("missed", ZERO))
        chain = cls(*_read_steps(steps, error), **values)
        if chain.segment_missed > chain.missed:
            raise InputError("segment_missed: these errors are among those that the local checks miss, so not more")
        if chain.segment_false_accept + chain.segment_false_reject >= 1:
            cause = "with the false rejects it reaches 1, so the check is no better than chance"
            raise InputError(f"{place('segment_false_accept')}: {cause}")
        return chain

    @property
    def is_even(self) -> bool:
        return len(self.error) == 1

    @cached_property
    def error_counts(self) -> Mapping[Fraction, int]:
        return {self.error[0]: self.steps} if self.is_even else Counter(self.error)

    @cached_property
    def rates(self) -> tuple[Fraction, ...]:
        """The distinct error rates. Elsewhere a rate is named by its index here, as fractions are slow to hash."""
        return tuple(self.error_counts)

    @cached_property
    def runs(self) -> tuple[list[int], list[int]]:
        """For each run of steps with one rate, the index of that rate; and where the runs begin and end."""
        if self.is_even:
            return [0], [0, self.steps]
        index = {rate: number for number, rate in enumerate(self.rates)}
        found = [(index[rate], len(list(run))) for rate, run in groupby(self.error)]
        return [rate for rate, _ in found], list(accumulate((length for _, length in found), initial=0))

    def content(self, start: int, end: int) -> Content:
        """The steps from `start` up to `end`, counted by rate."""
        (rates, borders), counts = self.runs, dict[int, int]()
        for run in range(bisect_right(borders, start) - 1, bisect_left(borders, end)):
            counts[rates[run]] = counts.get(rates[run], 0) + min(end, borders[run + 1]) - max(start, borders[run])
        return tuple(sorted(counts.items()))

    @cached_property
    def can_err(self) -> bool:
        return any(self.error)

    @cached_property
    def input_bits(self) -> int:
        """The length of the longest numerator or denominator."""
        numbers = [*self.rates, *(x for field in fields(self) if isinstance(x := getattr(self, field.name), Fraction))]
        return max(max(number.numerator, number.denominator).bit_length() for number in numbers)

    @cached_property
    def symbols(self) -> dict[str, Operand]:
        """The values of the laws' symbols. ε is that of the worst step."""
        values: dict[str, Any] = {symbol: getattr(self, field) or 0 for field, symbol in _SYMBOLS.items()}
        values.update(n=self.steps, eps=max(self.error))
        return {name: quantity(value) for name, value in values.items()}

    @property
    def absent(self) -> list[str]:
        """The symbols of the extensions that are not in use."""
        extensions = ("mu", "mu_s", "f_a", "f_r", "r", "lam")
        return [symbol for field, symbol in _SYMBOLS.items() if symbol in extensions and not getattr(self, field)]

    def to_json(self) -> dict[str, Any]:
        values = {field.name: getattr(self, field.name) for field in fields(self)}
        values["error"] = spelled(self.error[0]) if self.is_even else list(map(spelled, self.error))
        return {name: spelled(value) if isinstance(value, Fraction) else value for name, value in values.items()}


def _read_steps(steps: Number | None, error: Errors) -> tuple[int, tuple[Fraction, ...]]:
    count = count_of("steps", steps, 1, MAX_STEPS)
    if isinstance(error, Mapping | Set | bytes):
        refuse("error", "a rate, or a list of rates in the order of the steps", error)
    with located("error"):
        if isinstance(error, str) or not isinstance(error, Iterable) or getattr(error, "ndim", 1) == 0:
            rates: tuple[Fraction, ...] = (rate(error),)
        else:
            listed = []
            for number, value in enumerate(error, 1):
                if number > MAX_LISTED_STEPS:
                    raise InputError(f"a list may have {MAX_LISTED_STEPS:,} rates at most")
                with located(f"step {number}"):
                    listed.append(rate(value))
            if not listed or count not in (None, len(listed)):
                raise InputError(f"{len(listed):,} rates are listed, for {count or 'no'} steps")
            count, rates = len(listed), tuple(listed if len(set(listed)) > 1 else listed[:1])
    if count is None:
        raise InputError("steps: give the number of steps, or an error rate for each")
    return count, rates
