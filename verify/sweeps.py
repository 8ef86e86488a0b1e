"""One question over ranges of parameters, as a table."""

import inspect
import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Any

from verify.errors import Cause, InputError, Interrupted, counted, located, printable
from verify.exact import Number, brief, rational, spelled
from verify.reading.arguments import refuse, require_function
from verify.reading.files import FileName, csv_text
from verify.reading.specs import MAX_RANGE, parse_range, split_parameters
from verify.rechecking import Checkable
from verify.rendering import figures
from verify.rendering.report import FORMAT, Block, Cell, Grid, Result
from verify.runtime.anytime import Deadline

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True, repr=False)
class Sweep(Result):
    """A table of results. `verify.sweep` returns it.

    It prints as the command does, and has `to_json`, `to_csv`, `to_latex` and `plot`.

    Attributes
    ----------
    rows : tuple
        Pairs of a mapping from each parameter that varies to its value, and the result there.
    skipped : int
        How many rows were not reached in time.
    unsettled : str or None
        Why rows were skipped, or why the first result that is only bounds is so.

    Examples
    --------
    >>> import verify
    >>> point, result = verify.sweep(verify.laws, "split-corner", run_mean="0..1").rows[1]
    >>> point, result.violation_rate
    ({'run_mean': Fraction(1, 1)}, Fraction(1, 4))
    """

    rows: tuple[tuple[Mapping[str, Fraction], Result], ...]
    skipped: int = 0
    _interrupted: bool = False

    @cached_property
    def notes(self) -> tuple[str, ...]:  # type: ignore[override]
        return tuple(dict.fromkeys(note for _, result in self.rows for note in result.notes))

    @property
    def unsettled(self) -> Cause | None:
        if self.skipped:
            return "interrupt" if self._interrupted else "timeout"
        return next(filter(None, (result.unsettled for _, result in self.rows)), None)

    def to_json(self) -> dict[str, Any]:
        rows = [
            {"parameters": {name: spelled(value) for name, value in point.items()}} | result.to_json()
            for point, result in self.rows
        ]
        ending = {"skipped": self.skipped, "unsettled": self.unsettled, "notes": list(self.notes)}
        return {"format": FORMAT, "rows": rows, **ending}

    def to_csv(self) -> str:
        """The table with exact values, and a decimal beside each for spreadsheets."""
        table = self._table(in_full=True)
        columns = []
        for number, (header, cells) in enumerate(table.items()):
            columns.append([header, *(_text(cell, spelled) for cell in cells)])
            if number >= len(self._parameters) and any(isinstance(cell, Fraction) for cell in cells):
                columns.append([f"{header}_decimal", *(_text(cell, lambda x: repr(_rounded(x))) for cell in cells)])
        return csv_text(zip(*columns, strict=True))

    def to_latex(self) -> str:
        """The table, fitted to a page. A long one needs the package `longtable`, and says so in its first line."""
        from verify.rendering.latex_tables import table

        columns = {header.replace("_", " "): cells for header, cells in self._table(in_full=True).items()}
        return table(columns, len(self._parameters))

    def plot(self, path: FileName | None = None) -> "Figure":
        """Draw each exact quantity against the last parameter that varies.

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
            If nothing varies, the values are too large to draw, or the file cannot be written.
        """
        if not self._parameters:
            raise InputError("a plot of a table needs a range")
        if (own := self.rows[0][1]._plot_many(self.rows, path)) is not None:
            return own
        *others, across = self._parameters
        curves: dict[str, list[tuple[float, float]]] = {}
        for point, result in self.rows:
            for header, value in result._curves().items():
                name = ", ".join([header, *(f"{other} = {point[other]}" for other in others)])
                curves.setdefault(name, []).append((_rounded(point[across]), _rounded(value)))
        if any(abs(x) > 1e300 or 1e300 < abs(y) < math.inf for points in curves.values() for x, y in points):
            raise InputError("the values are too large to draw")
        with figures.picture(path, 5.6, 3.6) as figure:
            axes = figure.subplots()
            for number, (name, points) in enumerate(distinct := figures.merged(curves.items())):
                axes.plot(*zip(*points, strict=True), **figures.overlaid(number, len(distinct)), label=name)
            axes.set(xlabel=across.replace("_", " "))
            heights = [y for points in curves.values() for _, y in points]
            if heights and 0 < 100 * min(heights) < max(heights):
                axes.set_yscale("log")
                axes.yaxis.set_major_formatter("{x:g}")
                axes.yaxis.set_minor_formatter("")
            else:
                axes.set_ylim(bottom=0 if min(heights, default=0) >= 0 else None)
            axes.locator_params(axis="x", integer=all(point[across].denominator == 1 for point, _ in self.rows))
            axes.grid(alpha=0.25)
            if curves:
                axes.legend()
        return figure

    @property
    def _parameters(self) -> list[str]:
        return list(self.rows[0][0]) if self.rows else []

    def _table(self, in_full: bool = False) -> dict[str, list[Cell]]:
        rows: list[dict[str, Cell]] = [
            {**point, **record}
            for point, result in self.rows
            for record in (result._records() if in_full else [result._summary()])
        ]
        return {header: [row.get(header) for row in rows] for header in {key: None for row in rows for key in row}}

    def _blocks(self, limit: int | None) -> list[Block]:
        table = self._table()
        rows = [[_text(cell, brief) for cell in row] for row in zip(*table.values(), strict=True)]
        note = [f"Stopped early: {counted(self.skipped, 'row')} not reached."] if self.skipped else []
        if checks := [result.checked for _, result in self.rows if isinstance(result, Checkable)]:
            rest = "; the others rest on the solver" * (not all(checks))
            note.append(
                f"Checked: the independent checker accepts {sum(checks):,} of {counted(len(checks), 'row')}{rest}."
            )
        return [Grid([header.replace("_", " ") for header in table], rows), *note]

    def __repr__(self) -> str:
        return f"<Sweep: {counted(len(self.rows), 'row')}>"

    @property
    def _exit_code(self) -> int:
        codes = {result._exit_code for _, result in self.rows}
        return 1 if 1 in codes else 3 if self.skipped or 3 in codes else 0


def _rounded(value: Fraction | float) -> float:
    try:
        return float(value)
    except OverflowError:
        return math.inf if value > 0 else -math.inf


def _text(cell: Cell, spell: Callable[[Fraction], str]) -> str:
    if isinstance(cell, float):
        return f"{cell:.12g}" if spell is spelled else f"{cell:.6g}"
    return spell(cell) if isinstance(cell, Fraction) else "" if cell is None else str(cell)


def _parameters(spec: str) -> dict[str, str]:
    """The parameters of a family of DAGs need no names. If it has only one, that is called its size."""
    if "=" in spec:
        return split_parameters(spec)[1]
    from verify.pebbling.families import FAMILIES, parameters_of

    name, _, text = spec.partition(":")
    return parameters_of(spec) if name in FAMILIES and len(FAMILIES[name].example) > 1 else {"size": text}


def ranges_in(subject: object, options: Mapping[str, object]) -> tuple[dict[str, list[Fraction]], ...]:
    """The ranges among a gallery name's parameters, and those among the options."""
    parameters: dict[str, str] = {}
    if isinstance(subject, str) and re.match(r"[\w-]+:[^\\/].*\.\.", subject) and len(subject) < 200:
        with located(subject):
            parameters = {} if Path(subject).exists() else _parameters(subject)
    found: tuple[dict[str, list[Fraction]], ...] = {}, {}
    for ranges, given in zip(found, (parameters, options), strict=True):
        for name, value in given.items():
            with located(name.replace("_", " ")):
                if isinstance(value, range):
                    ranges[name] = [rational(number) for number in value[: MAX_RANGE + 1]]
                elif name not in ("start", "against", "keep", "law") and (values := parse_range(value)):
                    ranges[name] = values
    if "size" in found[0]:
        from verify.pebbling.families import sizes_among

        found[0]["size"] = sizes_among(str(subject).partition(":")[0], found[0]["size"])
    return found


def sweep(question: Callable[..., Result], subject: Any, *, timeout: Number | None = None, **options: Any) -> Sweep:
    """Ask a question for each value of the ranges in a gallery name and in the options.

    A range is a `range`, or text such as "0..8" or, with a step, "0..2:1/2". Several ranges give every combination.

    Parameters
    ----------
    question : callable
        A call that returns a result, such as `verify.distance` or `verify.frontier`.
    subject : object
        Its first argument. A gallery name may hold ranges, as in "twist:m=2..4".
    timeout : number, optional
        Seconds for the whole table. Each row gets an equal share of what is left.
    **options
        Its other arguments, any of which may be a range.

    Returns
    -------
    Sweep
        A row for each combination.

    Raises
    ------
    InputError
        On a bad range, too many rows, or an argument that the question does not take or refuses.
    Interrupted
        On Ctrl-C. Its `result` holds the rows so far.

    Examples
    --------
    >>> import verify
    >>> print(sweep(verify.laws, "split-corner", run_mean=range(2)).to_csv(), end="")
    run_mean,holds,failures,violation_rate,violation_rate_decimal
    0,no,3,0,0.0
    1,no,3,1/4,0.25
    """
    deadline = Deadline.after(timeout)
    _require_fit(question, subject, options)
    is_shared = timeout is not None and takes_timeout(question)
    in_name, in_options = ranges_in(subject, options)
    ranges: dict[str, Sequence[Fraction]] = {**in_name, **in_options}
    total = math.prod(map(len, ranges.values()))
    if not 0 < total <= MAX_RANGE:
        raise InputError(f"a table has 1 to {MAX_RANGE:,} rows, not {total:,}")
    rows: list[tuple[Mapping[str, Fraction], Result]] = []
    for values in product(*ranges.values()):
        if rows and deadline.remaining() <= 0:
            break
        point, instance = dict(zip(ranges, values, strict=True)), subject
        if in_name:
            given = {key: point[key] if key in in_name else value for key, value in _parameters(subject).items()}
            words = (f"{key}={value}" if "=" in subject else str(value) for key, value in given.items())
            instance = f"{subject.partition(':')[0]}:{','.join(words)}"
        share = {"timeout": max(0.0, deadline.remaining()) / (total - len(rows))} if is_shared else {}
        try:
            rows.append((point, question(instance, **share | options | {k: point[k] for k in in_options})))
        except KeyboardInterrupt as stop:
            rows += [(point, stop.result)] if isinstance(stop, Interrupted) else []
            raise Interrupted(Sweep(tuple(rows), total - len(rows), True)) from None
        if not isinstance(rows[-1][1], Result):
            refuse("question", "it to return one of verify's results", rows[-1][1])
    return Sweep(tuple(rows), total - len(rows))


def takes_timeout(question: Callable[..., Result]) -> bool:
    parameters = inspect.signature(question).parameters.values()
    return any(each.name == "timeout" or each.kind is each.VAR_KEYWORD for each in parameters)


def _require_fit(question: Callable[..., Result], subject: Any, options: Mapping[str, Any]) -> None:
    require_function("question", question)
    try:
        inspect.signature(question).bind(subject, **options)
    except (TypeError, ValueError) as error:
        raise InputError(f"question: {printable(str(error))}") from None
