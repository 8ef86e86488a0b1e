"""The results of a search: a verdict, or the best value of each size."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, Literal, NamedTuple

from verify.errors import Cause, InputError, counted
from verify.exact import approximately
from verify.reading.arguments import require_path
from verify.reading.files import FileName, write_file
from verify.rendering.report import FORMAT, Block, Cell, Grid, Result
from verify.search.goals import Value
from verify.search.intervals import INF, End
from verify.search.shards import Tally
from verify.search.witnesses import Witness, shown, value_json


class Size(NamedTuple):
    """`status` is "settled", "refuted", "sampled", or "unfinished" if the search stopped in it or before it."""

    size: int
    status: str
    methods: tuple[str, ...]
    searched: int
    met: int
    skipped: int


@dataclass(frozen=True, repr=False, kw_only=True)
class _Searched(Result):
    searched: int
    skipped: int
    sizes: tuple[Size, ...]
    methods: tuple[str, ...]
    reason: str | None
    _cause: Cause = field(compare=False)
    _question: str = field(compare=False)
    _scope: str = field(compare=False)
    _witness: Witness | None = field(compare=False)
    _table: tuple[str, list[Tally]] | None = field(default=None, compare=False)

    @property
    def unsettled(self) -> Cause | None:
        return self._cause if self._exit_code == 3 else None

    def _found(self) -> Witness:
        if self._witness is None or self._witness.answer is None:
            raise InputError("the search has found no model")
        return self._witness

    def certificate(self) -> dict[str, Any]:
        """What `verify.check` needs to confirm the distance or the frontier of the model that was found.

        Raises
        ------
        InputError
            If no model was found.
        """
        certificate: dict[str, Any] = self._found().answer.certificate()
        return certificate

    def plot(self, path: FileName) -> None:
        """Draw the model that was found.

        Parameters
        ----------
        path : path
            The picture's file, whose suffix gives the format.

        Raises
        ------
        InputError
            If no model was found, or the file cannot be written.
        """
        require_path("path", path)
        (self._found().draw or self._found().answer.plot)(path)

    def save(self, path: FileName) -> None:
        """Write the model that was found, as the other commands read it.

        Parameters
        ----------
        path : path
            The model's file, whose suffix gives the format.

        Raises
        ------
        InputError
            If no model was found, or the file cannot be written.
        """
        require_path("path", path)
        if write := self._found().write:
            write(path)

    def write_table(self, path: FileName) -> None:
        """Write each class with its values.

        Parameters
        ----------
        path : path
            The CSV file.

        Raises
        ------
        InputError
            If the search was not asked for its `table`, or the file cannot be written.
        """
        require_path("path", path)
        if (table := self._table) is None:
            raise InputError("the search has kept no table; ask it for one")

        def chunks() -> Iterator[bytes]:
            yield table[0].encode()
            yield from (tally.table_bytes() for tally in table[1])

        write_file(path, chunks())

    def _counts(self) -> dict[str, Any]:
        sizes = [size._asdict() | {"methods": list(size.methods)} for size in self.sizes]
        counts = {"searched": self.searched, "skipped": self.skipped, "sizes": sizes}
        return counts | {"methods": list(self.methods), "unsettled": self.unsettled, "reason": self.reason}

    def _rows(self) -> list[list[str]]:
        return [[str(s.size), s.status, ", ".join(s.methods), *(f"{count:,}" for count in s[3:])] for s in self.sizes]

    def _setting(self) -> str:
        work = f" It took {counted(self.searched, 'point or box', 'points and boxes')}" if not self.sizes else ""
        by = f", by {' and '.join(self.methods)}" * bool(self.methods)
        skipped = f"; {self.skipped:,} had no value" * bool(self.skipped)
        return f"{self._question}, {self._scope}." + (work and f"{work}{by}{skipped}.")


_HEADERS = ["n", "status", "by", "searched", "met the hypotheses", "skipped"]


@dataclass(frozen=True, repr=False, kw_only=True)
class Search(_Searched):
    """Whether a conjecture holds. The searches return it, unless they are asked to maximize.

    It prints as the command does, and `to_json` gives what `--json` does.

    Attributes
    ----------
    verdict : str
        "holds", "refuted" or "undecided".
    counterexample : Interface, Dag, dict or None
        For a formula, a value for each variable.
    values : mapping
        The counterexample's value of each name in the conjecture.
    size : int or None
        Its number of states or nodes.
    smallest : bool
        Whether all smaller sizes are settled; for a formula, whether its integers are the least.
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
    >>> result = verify.search_formula("k**2 <= 10 * k", {"k": "1..100"})
    >>> result.verdict, result.counterexample, result.smallest
    ('refuted', {'k': 11}, True)
    """

    verdict: Literal["holds", "refuted", "undecided"]
    size: int | None
    smallest: bool

    @property
    def counterexample(self) -> Any:
        return self._witness and self._witness.model

    @property
    def values(self) -> Mapping[str, End]:
        return self._witness.values if self._witness else {}

    @property
    def _exit_code(self) -> int:
        return {"holds": 0, "refuted": 1, "undecided": 3}[self.verdict]

    def to_json(self) -> dict[str, Any]:
        found = {
            "size": self.size,
            "smallest": self.smallest,
            "counterexample": self._witness and self._witness.document,
        }
        values = {name: value_json(value) for name, value in self.values.items()}
        return {"format": FORMAT, "verdict": self.verdict, **found, "values": values, **self._counts()}

    def _records(self) -> list[dict[str, Cell]]:
        rows: list[dict[str, Cell]] = [size._asdict() | {"methods": ", ".join(size.methods)} for size in self.sizes]
        values = {name + " (variable)" * (name == "verdict"): shown(value) for name, value in self.values.items()}
        return rows or [{"verdict": self.verdict, **values}]

    def _headline(self) -> str:
        if self._witness is None:
            reach = f" for n up to {self.sizes[-1].size}" if self.sizes else ""
            skipped = f" {self.skipped:,} of {self.searched:,} were skipped, as a value that it uses is undefined."
            if self.skipped and not self.sizes:  # one skipped box may be most of the range
                reach = " wherever it has a value"
            return (
                f"Holds{reach}.{skipped * bool(self.skipped and self.sizes)}"
                if self.verdict == "holds"
                else f"Undecided: {self.reason}."
            )
        if self.size is None:
            least = " No counterexample has smaller integers." * self.smallest
            return f"Refuted{' at ' * bool(self.values)}{self._witness.summary}.{least}"
        least = "the smallest size" if self.smallest else "though smaller sizes are not all settled"
        return f"Refuted at n = {self.size}, {least}{': ' * bool(self.values)}{self._witness.summary}."

    def _blocks(self, limit: int | None) -> list[Block]:
        sizes = [Grid(_HEADERS, self._rows())] * bool(self.sizes)
        return [self._headline(), self._setting(), *sizes, *(self._witness.blocks if self._witness else ())]


class Best(NamedTuple):
    """`value` is a `Fraction`, or a float if it is infinite or irrational; None if no instance has one.

    The `witness` attains it. If it is not `settled` it is a lower bound, and a formula may have an `upper` one.
    """

    size: int | None
    value: Fraction | float | None
    settled: bool
    witness: Any
    upper: Fraction | None = None


def plain(value: Value | None) -> Fraction | float | None:
    if value is None:
        return None
    return Fraction(value.number) if value.exact and abs(value.number) != INF else float(value.to_json())


@dataclass(frozen=True, repr=False, kw_only=True)
class Maximum(_Searched):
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

    best: tuple[Best, ...]
    _documents: tuple[Any, ...] = field(compare=False)

    @property
    def settled(self) -> bool:
        return self.reason is None

    @property
    def value(self) -> Fraction | float | None:
        """The greatest that was found."""
        return max((best.value for best in self.best if best.value is not None), default=None)

    @property
    def _exit_code(self) -> int:
        return 0 if self.settled else 3

    def to_json(self) -> dict[str, Any]:
        entries = [
            {"size": best.size, "value": _number_json(best.value), "settled": best.settled, "witness": document}
            | {"upper": _number_json(best.value if best.settled else best.upper)}
            for best, document in zip(self.best, self._documents, strict=True)
        ]
        return {"format": FORMAT, "best": entries, **self._counts()}

    def _records(self) -> list[dict[str, Cell]]:
        return [{"size": b.size, "value": b.value, "settled": "yes" if b.settled else "no"} for b in self.best]

    def _headline(self) -> str:
        if self.value is None or self._witness is None:
            return f"No maximum: {self.reason}."
        top = next(best for best in self.best if best.value == self.value)
        place = f"first at n = {top.size}" if self.sizes else f"at {self._witness.summary}"
        if self.settled:
            return f"The maximum is {_number_text(top.value, True)}, {place}."
        upper = "" if top.upper is None else f", and at most {shown(top.upper)}"
        lower = f"The maximum is at least {_number_text(top.value, True)}, {place}"
        return f"{lower}{upper}. It is not settled: {self.reason}."

    def _blocks(self, limit: int | None) -> list[Block]:
        blocks: list[Block] = [self._headline(), self._setting()]
        if self.sizes:
            bests = ["≥ " * (not b.settled and b.value is not None) + _number_text(b.value) for b in self.best]
            rows = [[size, best, *rest] for (size, *rest), best in zip(self._rows(), bests, strict=True)]
            blocks.append(Grid([_HEADERS[0], "best", *_HEADERS[1:]], rows))
        if self._witness and self.sizes:
            blocks += [
                f"The best instance{' has ' * bool(self._witness.values)}{self._witness.summary}.",
                *self._witness.blocks,
            ]
        return blocks


def _number_json(value: Fraction | float | None) -> str | float | bool | None:
    return value if value is None or (isinstance(value, float) and abs(value) != INF) else value_json(value)


def _number_text(value: Fraction | float | None, in_full: bool = False) -> str:
    if value is None or isinstance(value, float):
        return "none" if value is None else shown(value) if abs(value) == INF else f"≈ {value:.10g}"
    near = f" {approximately(value)}" * (in_full and "/" in shown(value))
    return shown(value) + near
