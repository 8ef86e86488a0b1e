"""The results of a search for the greatest or the least value of each size."""

from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, ClassVar, NamedTuple

from verify.exact import approximately
from verify.rendering.report import FORMAT, Block, Cell, Grid
from verify.search.goals import Value
from verify.search.intervals import INF
from verify.search.results import HEADERS, Searched
from verify.search.witnesses import shown, value_json


class Best(NamedTuple):
    """`value` is a `Fraction`, or a float if it is infinite or irrational; None if no instance has one.

    The `witness` attains it. If it is not `settled` it is a lower bound, and a formula may have an `upper` one.
    """

    size: int | None
    value: Fraction | float | None
    settled: bool
    witness: Any
    upper: Fraction | None = None


class Least(NamedTuple):
    """As `Best`, for a minimum. A `value` that is not `settled` is an upper bound."""

    size: int | None
    value: Fraction | float | None
    settled: bool
    witness: Any
    lower: Fraction | None = None


def plain(value: Value | None) -> Fraction | float | None:
    if value is None:
        return None
    return Fraction(value.number) if value.exact and abs(value.number) != INF else float(value.to_json())


class _Direction(NamedTuple):
    """`attained` says how the extremum lies to a value that is attained, and `proved` to the other bound."""

    noun: str
    sign: str
    attained: str
    proved: str


@dataclass(frozen=True, repr=False, kw_only=True)
class _Extremum(Searched):
    _direction: ClassVar[_Direction]
    best: tuple[Best | Least, ...]
    _documents: tuple[Any, ...] = field(compare=False)
    _expression: str = field(compare=False)

    @property
    def settled(self) -> bool:
        return self.reason is None

    @property
    def value(self) -> Fraction | float | None:
        """The best that was found."""
        values = [best.value for best in self.best if best.value is not None]
        return (min if isinstance(self, Minimum) else max)(values, default=None)

    @property
    def _exit_code(self) -> int:
        return 0 if self.settled else 3

    def to_json(self) -> dict[str, Any]:
        entries = []
        for (size, value, settled, _, bound), document in zip(self.best, self._documents, strict=True):
            attained, proved = _number_json(value), _number_json(value if settled else bound)
            bounds = {"lower": proved, "upper": attained} if isinstance(self, Minimum) else {"upper": proved}
            entries.append({"size": size, "value": attained, "settled": settled, "witness": document} | bounds)
        return {"format": FORMAT, "best": entries, **self._counts()}

    def _records(self) -> list[dict[str, Cell]]:
        return [{"size": b.size, "value": b.value, "settled": shown(b.settled)} for b in self.best]

    def _summary(self) -> dict[str, Cell]:
        size = None if self.value is None else self._top().size
        return {self._direction.noun: self.value, "first at n": size, "settled": shown(self.settled)}

    def _curves(self) -> dict[str, Fraction | float]:
        return {} if self.value is None else {f"best {self._expression} found": self.value}

    def _top(self) -> Best | Least:
        return next(best for best in self.best if best.value == self.value)

    def _headline(self) -> str:
        noun, _, attained, proved = self._direction
        if self.value is None or self._witness is None:
            return f"No {noun}: {self.reason}."
        size, value, _, _, bound = self._top()
        place = f"first at n = {size}" if self.sizes else f"at {self._witness.summary}"
        noun += self._family
        if self.settled:
            return f"The {noun} is {_number_text(value, True)}, {place}."
        other = "" if bound is None else f", and {proved} {shown(bound)}"
        return (
            f"The {noun} is {attained} {_number_text(value, True)}, {place}{other}. It is not settled: {self.reason}."
        )

    def _blocks(self, limit: int | None) -> list[Block]:
        blocks: list[Block] = [self._headline(), self._setting()]
        if self.sizes:
            bests = [
                f"{self._direction.sign} " * (not b.settled and b.value is not None) + _number_text(b.value)
                for b in self.best
            ]
            rows = [[size, best, *rest] for (size, *rest), best in zip(self._rows(), bests, strict=True)]
            blocks.append(Grid([HEADERS[0], "best", *HEADERS[1:]], rows))
        if self._witness and self.sizes:
            blocks += [
                f"The best instance{' has ' * bool(self._witness.values)}{self._witness.summary}.",
                *self._witness.blocks,
            ]
        return blocks


@dataclass(frozen=True, repr=False, kw_only=True)
class Maximum(_Extremum):
    """The greatest value of an expression. The searches return it when they are asked to maximize.

    `save`, `plot` and `certificate` take the smallest instance that has the greatest value of all.

    Attributes
    ----------
    value : Fraction, float or None
        The greatest that was found. It is a float if it is infinite or irrational.
    settled : bool
        Whether that is proved to be the maximum. Otherwise it is a lower bound.
    best : tuple of Best
        For each `size`: its `value`, whether that is `settled`, and the `witness`. A formula has one entry, which may
        have an `upper` bound.
    sizes : tuple of Size
        For each `size`: its `status`, its `methods`, and how many instances were `searched`, `met` the hypotheses or
        were `skipped`. A formula has no sizes.
    searched, skipped : int
        How many instances were looked at, and on how many of them a value was undefined.
    methods : tuple of str
        Those that were used, such as "enumeration".
    reason : str or None
        Why the question is not settled. `unsettled` gives the same as one word.

    Examples
    --------
    >>> import verify
    >>> result = verify.search_formula("x * (1 - x)", {"x": "[0, 1]"}, maximize=True)
    >>> result.value, result.settled, result.best[0].witness
    (Fraction(1, 4), True, {'x': Fraction(1, 2)})
    """

    _direction = _Direction("maximum", "≥", "at least", "at most")
    best: tuple[Best, ...]


@dataclass(frozen=True, repr=False, kw_only=True)
class Minimum(_Extremum):
    """The least value of an expression. The searches return it when they are asked to minimize.

    `save`, `plot` and `certificate` take the smallest instance that has the least value of all.

    Attributes
    ----------
    value : Fraction, float or None
        The least that was found. It is a float if it is infinite or irrational.
    settled : bool
        Whether that is proved to be the minimum. Otherwise it is an upper bound.
    best : tuple of Least
        For each `size`: its `value`, whether that is `settled`, and the `witness`. A formula has one entry, which may
        have a `lower` bound.
    sizes : tuple of Size
        For each `size`: its `status`, its `methods`, and how many instances were `searched`, `met` the hypotheses or
        were `skipped`. A formula has no sizes.
    searched, skipped : int
        How many instances were looked at, and on how many of them a value was undefined.
    methods : tuple of str
        Those that were used, such as "enumeration".
    reason : str or None
        Why the question is not settled. `unsettled` gives the same as one word.

    Examples
    --------
    >>> import verify
    >>> result = verify.search_formula("x * (x - 1)", {"x": "[0, 1]"}, minimize=True)
    >>> result.value, result.settled, result.best[0].witness
    (Fraction(-1, 4), True, {'x': Fraction(1, 2)})
    """

    _direction = _Direction("minimum", "≤", "at most", "at least")
    best: tuple[Least, ...]


def _number_json(value: Fraction | float | None) -> str | float | bool | None:
    return value if value is None or (isinstance(value, float) and abs(value) != INF) else value_json(value)


def _number_text(value: Fraction | float | None, in_full: bool = False) -> str:
    if value is None or isinstance(value, float):
        return "none" if value is None else shown(value) if abs(value) == INF else f"≈ {value:.10g}"
    near = f" {approximately(value)}" * (in_full and "/" in shown(value))
    return shown(value) + near
