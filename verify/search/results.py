"""The results of a search: what all have, and a verdict."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from verify.errors import Cause, InputError, counted
from verify.reading.arguments import require_path
from verify.reading.files import FileName, write_file
from verify.rendering.report import FORMAT, Block, Cell, Grid, Result
from verify.search.intervals import End
from verify.search.shards import Tally
from verify.search.witnesses import Witness, shown, value_json

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Size(NamedTuple):
    """`status` is "settled", "refuted", "sampled", or "unfinished" if the search stopped in it or before it."""

    size: int
    status: str
    methods: tuple[str, ...]
    searched: int
    met: int
    skipped: int


@dataclass(frozen=True, repr=False, kw_only=True)
class Searched(Result):
    """`_family` has the words that confine a claim to a family. `_unsearched` says that smaller sizes were left out."""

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
    _family: str = field(default="", compare=False)
    _unsearched: bool = field(default=False, compare=False)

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

    def plot(self, path: FileName | None = None) -> "Figure":
        """Draw the model that was found.

        Parameters
        ----------
        path : path, optional
            A file to write: `.svg`, `.png`, `.pdf`, or TikZ as `.tex` or `.tikz`.

        Returns
        -------
        matplotlib.figure.Figure

        Raises
        ------
        InputError
            If no model was found, or the file cannot be written.
        """
        if path is not None:
            require_path("path", path)
        return (self._found().draw or self._found().answer.plot)(path)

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
        notes = {"notes": list(self.notes)} if self.notes else {}
        return counts | {"methods": list(self.methods), "unsettled": self.unsettled, "reason": self.reason} | notes

    def _rows(self) -> list[list[str]]:
        return [[str(s.size), s.status, ", ".join(s.methods), *(f"{count:,}" for count in s[3:])] for s in self.sizes]

    def _setting(self) -> str:
        work = f" It took {counted(self.searched, 'point or box', 'points and boxes')}" if not self.sizes else ""
        by = f", by {' and '.join(self.methods)}" * bool(self.methods)
        skipped = f"; {self.skipped:,} had no value" * bool(self.skipped)
        return f"{self._question}, {self._scope}." + (work and f"{work}{by}{skipped}.")


HEADERS = ["n", "status", "by", "searched", "met the hypotheses", "skipped"]


@dataclass(frozen=True, repr=False, kw_only=True)
class Search(Searched):
    """Whether a conjecture holds. The searches return it, unless they are asked to maximize or minimize.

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
        Whether all smaller sizes are settled, or in a family all its smaller members; for a formula, whether its
        integers are the least.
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

    def _summary(self) -> dict[str, Cell]:
        return {"verdict": self.verdict, "n": self.size, "smallest": self.size and shown(self.smallest)}

    def _curves(self) -> dict[str, Fraction | float]:
        return {"n of the smallest counterexample found": Fraction(self.size)} if self.size else {}

    def _reach(self) -> str:
        if self._family or not self.sizes:
            return self._family
        first, last = self.sizes[0].size, self.sizes[-1].size
        if not self._unsearched:
            return f" for n up to {last}"
        return f" for n = {last}" if first == last else f" for n from {first} to {last}"

    def _headline(self) -> str:
        if self._witness is None:
            reach = self._reach()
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
        least = "though smaller sizes are not all settled"
        if self.smallest:
            least = "the smallest size" + self._family
        elif self._unsearched and all(size.status == "settled" for size in self.sizes if size.size < self.size):
            least = f"though sizes below {self.sizes[0].size} were not searched"
        return f"Refuted at n = {self.size}, {least}{': ' * bool(self.values)}{self._witness.summary}."

    def _blocks(self, limit: int | None) -> list[Block]:
        sizes = [Grid(HEADERS, self._rows())] * bool(self.sizes)
        return [self._headline(), self._setting(), *sizes, *(self._witness.blocks if self._witness else ())]
