"""What results look like to people: paragraphs and tables, for a terminal or a notebook.

Every string here is plain text. No renderer takes any of it for markup.
"""

import html
import io
import sys
import warnings
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from typing import IO, TYPE_CHECKING, Any, TypeAlias

from verify.errors import Cause, FontWarning, InputError, printable
from verify.reading.files import FileName

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FORMAT = 1  # of every JSON document that we write
Cell: TypeAlias = str | int | float | Fraction | None


@dataclass(frozen=True)
class Grid:
    """A table. Without headers it is an indented list."""

    headers: Sequence[str]
    rows: Sequence[Sequence[str]]


@dataclass(frozen=True)
class Code:
    """Lines to paste, which are neither wrapped nor indented."""

    text: str


Block: TypeAlias = str | Grid | Code


class Result(ABC):
    """An answer. It prints as the command prints it, and `to_json` gives what `--json` does."""

    notes: tuple[str, ...] = ()  # on what was left out or assumed, above all in reading files

    @abstractmethod
    def to_json(self) -> dict[str, Any]: ...

    @abstractmethod
    def _blocks(self, limit: int | None) -> list[Block]:
        """The answer first, then why, with at most `limit` rows in a list."""

    def _report(self, limit: int | None) -> list[Block]:
        """The blocks, and then each note that they have not placed themselves."""
        blocks = self._blocks(limit)
        placed = [block for block in blocks if isinstance(block, str)]
        return [*blocks, *(note for note in self.notes if not any(note in block for block in placed))]

    @property
    def unsettled(self) -> Cause | None:
        """Why the answer is only bounds, undecided or unfinished. None if it is none of these."""
        return None

    @property
    def _exit_code(self) -> int:
        return 0

    def _summary(self) -> dict[str, Cell]:
        """This result's row in a table of many."""
        return {}

    def _records(self) -> list[dict[str, Cell]]:
        """This result's rows in a CSV or LaTeX table, which hold one number a cell."""
        return [self._summary()]

    def _formulas(self) -> list[str]:
        """The laws behind this result, in LaTeX."""
        return []

    @classmethod
    def _plot_many(cls, rows: Sequence[tuple[Mapping[str, Fraction], Any]], path: FileName | None) -> "Figure | None":
        """Draw many results of this kind in a picture of their own, or give None to have their curves drawn."""
        return None

    def _curves(self) -> dict[str, Fraction | float]:
        """This result's points in a plot of many."""
        return {}

    def __str__(self) -> str:
        text = io.StringIO()
        show(self._report(ROWS), text, width=100)
        return text.getvalue().rstrip("\n")

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {printable(str(self._blocks(0)[0]))}>"

    def _repr_html_(self) -> str:
        return "\n".join([*map(_html, self._report(ROWS)), *self._pictures()])

    def _pictures(self) -> list[str]:
        """The result's plot as an image, if it has one. In an image, no name can act as markup of the page."""
        import base64
        import tempfile
        from pathlib import Path

        if (plot := getattr(self, "plot", None)) is None:
            return []
        with tempfile.TemporaryDirectory() as folder, suppress(InputError), warnings.catch_warnings():
            warnings.simplefilter("ignore", FontWarning)  # the browser has fonts of its own
            plot(path := Path(folder) / "plot.svg")
            return [
                f'<img alt="its plot" src="data:image/svg+xml;base64,{base64.b64encode(path.read_bytes()).decode()}">'
            ]
        return []


ROWS = 12
_PIPE_WIDTH = 120
_LONG_TABLE = 300  # a longer one in a pipe is for a program, which wants a row on each line


def shortened(headers: Sequence[str], rows: Sequence[Sequence[str]], total: int) -> list[Block]:
    """A table of the first rows, and a note if there are more."""
    more = [f"... and {total - len(rows):,} more (--all lists them)."] if total > len(rows) else []
    return [Grid(headers, rows), *more]


def show(blocks: Sequence[Block], stream: IO[str], width: int | None = None) -> None:
    """Write the blocks to a text stream, with bold heads if it is a terminal."""
    from rich.console import Console

    from verify.rendering import layout

    console, piped = Console(file=stream, force_jupyter=False), not (width or stream.isatty())
    width = width or (_PIPE_WIDTH if piped else console.width)
    for number, block in enumerate(blocks):
        head: list[str] = []
        if isinstance(block, str):
            # In a pipe a paragraph stays on one line, for grep.
            body = layout.wrapped(printable(block), sys.maxsize if piped else width)
            if not number:
                head, body = body, []
            elif (number > 1 or isinstance(blocks[1], Grid)) and not block.startswith("..."):
                body.insert(0, "")
        elif isinstance(block, Code):
            body = ["", *map(printable, block.text.split("\n"))]
        else:
            headers, *rows = ([printable(cell) for cell in row] for row in (block.headers, *block.rows))
            room = sys.maxsize if piped and len(rows) > _LONG_TABLE else width
            head, body = layout.table(headers, rows, room, overflow=piped)
            if head:
                body.insert(0, head.pop().replace("─", "-" if console.options.ascii_only else "─"))
        with console.capture() as captured:
            for line in head:
                console.out(line.rstrip(), style="bold", highlight=False)
        stream.write(captured.get() + "".join(line.rstrip() + "\n" for line in body))


def _html(block: Block) -> str:
    def cells(tag: str, row: Sequence[str]) -> str:
        return "".join(f'<{tag} style="text-align:left">{html.escape(printable(cell))}</{tag}>' for cell in row)

    # The class keeps a notebook from typesetting what stands between dollar signs.
    plain = 'class="tex2jax_ignore mathjax_ignore"'
    if isinstance(block, str):
        return f"<p {plain}>{html.escape(printable(block))}</p>"
    if isinstance(block, Code):
        return f"<pre {plain}>{html.escape(block.text)}</pre>"
    rows = [cells("th", block.headers), *(cells("td", row) for row in block.rows)]
    return f"<table {plain}>{''.join(f'<tr>{row}</tr>' for row in rows if row)}</table>"
