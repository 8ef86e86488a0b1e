r"""A table in LaTeX that fits the page: the 345 points that the class `article` gives a line, or more.

A small table is a plain `tabular`. Any other is set in 8 points, and these steps follow until it fits:

1. Heads and texts wrap in their columns.
2. The longest texts leave their columns, for lines of their own under each row. A row's name may go over it.
3. The columns are dealt out to several tables, each of which repeats those that name a row.

A table that is too long for a page is a `longtable`. That is the only package needed, and a comment then says so.

>>> print(table({"n": [1], "share": [Fraction(1, 2)]}), end="")
\begin{tabular}{@{}rr@{}}
\hline
n & share \\
\hline
1 & $1/2$ \\
\hline
\end{tabular}
"""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import groupby, zip_longest
from typing import TypeAlias

from verify.exact import spelled
from verify.rendering import latex
from verify.rendering.report import Cell

Letters: TypeAlias = list[tuple[str, float]]  # each one's source, and its width in units of the font's size

_LINE = 345  # points
_PLAIN, _PLAIN_ROWS = 31, 32  # a table of this size fits in a document of 10, 11 or 12 points
_UNIT = 8.7  # points; a font of 8 is cut wider than its size
_ROOM, _GAP = (_LINE - 2) / _UNIT, 8 / _UNIT
_PROSE, _WORD = 9, 15  # the least width of a column that wraps, and the longest word that is sure to stay whole
_LINES = 45  # on a page
_PIECE = 12  # lines; a page breaks only between rows, so a longer cell goes on in the next row


@dataclass
class _Column:
    head: Letters
    cells: list[Letters]
    is_numeric: bool

    @cached_property
    def full(self) -> float:
        """The width at which no cell wraps."""
        return max(map(_width, self.cells), default=0)

    @cached_property
    def least(self) -> float:
        """The width below which it reads badly."""
        word = max((_width(word) for cell in (self.head, *self.cells) for word in _words(cell)), default=0)
        return max(min(word, _WORD), min(self.full, max(_PROSE, self.full / 5)))


def table(columns: Mapping[str, Sequence[Cell]], keys: int = 1) -> str:
    """The first `keys` columns name a row."""
    if not columns:
        return "% The table is empty.\n"
    found = [
        _Column(list(latex.letters(head)), list(map(_letters, cells)), not any(isinstance(c, str) for c in cells))
        for head, cells in columns.items()
    ]
    natural = sum(max(column.full, _width(column.head)) for column in found) + 1.2 * (len(found) - 1)
    if natural <= _PLAIN and len(found[0].cells) <= _PLAIN_ROWS:
        rows = zip(*([column.head, *column.cells] for column in found), strict=True)
        head, *body = (" & ".join(map(_source, row)) + r" \\" for row in rows)
        opening = rf"\begin{{tabular}}{{@{{}}{'r' * len(found)}@{{}}}}"
        lines = [opening, r"\hline", head, r"\hline", *body, r"\hline", r"\end{tabular}"]
    else:
        lines = [line for part in _parts(found, keys) for line in ["", r"\medskip", *_fitted(*part)]][2:]
    notes = [r"% Needs \usepackage{longtable}."] * (r"\end{longtable}" in lines)
    if any(latex.lacking(cell) for cells in columns.values() for cell in cells if isinstance(cell, str)):
        notes.append("% Characters that LaTeX's own fonts lack are spelled as code points.")
    return "\n".join([*notes, *lines, ""])


def _letters(cell: Cell) -> Letters:
    if isinstance(cell, Fraction):
        text = spelled(cell)
        size = latex.width(text.replace("-", "−"))
        return [(f"${text}$", size)] if size <= _WORD else list(latex.letters(text.replace("-", "−")))
    if isinstance(cell, float):
        text = f"{cell:.6g}"
        source = re.sub(r"e\+?(-?)0*(\d+)", r" \\cdot 10^{\1\2}", text).replace("inf", r"\infty")
        return [(f"${source}$", latex.width(text.replace("-", "−")) + 1.2 * ("e" in text) + 0.7 * text.isalpha())]
    return list(latex.letters("" if cell is None else spelled(cell) if type(cell) is int else str(cell)))


def _width(letters: Letters) -> float:
    """With the space that TeX adds after a stop."""
    return sum(size + 0.12 * (source == " ") for source, size in letters)


def _words(letters: Letters) -> list[Letters]:
    return [list(word) for is_space, word in groupby(letters, lambda letter: letter[0] == " ") if not is_space]


def _source(letters: Letters, room: float = math.inf) -> str:
    """A word that is longer than the room may break: after a sign if it can, and else anywhere."""
    if _width(letters) <= room:
        return "".join(source for source, _ in letters)
    words = []
    for word in _words(letters):
        if _width(word) <= room:
            words.append(_source(word))
        else:
            breaks = [r"\penalty900{}" if source.isalnum() else r"\allowbreak{}" for source, _ in word[:-1]]
            words.append("".join(source + after for (source, _), after in zip(word, [*breaks, ""], strict=True)))
    return " ".join(words)


def _pieces(letters: Letters, room: float) -> Iterator[Letters]:
    """Cut at a space, if one comes soon."""
    start, used = 0, 0.0
    for k, (source, size) in enumerate(letters):
        if used > room * (_PIECE if source == " " else _PIECE + 2):
            yield letters[start:k]
            start, used = k, 0.0
        used += size
    yield letters[start:]


def _needed(columns: Sequence[_Column]) -> float:
    return sum(column.least + _GAP for column in columns) - _GAP


def _parts(columns: list[_Column], keys: int) -> Iterator[tuple[list[_Column], list[_Column], list[_Column]]]:
    """For each table, the names over its rows, its columns, and the texts under its rows."""
    columns[0].least = min(columns[0].least, _WORD)
    keys = max(k for k in range(1, max(keys, 1) + 1) if k == 1 or _needed(columns[:k]) <= _WORD)
    named, rest = columns[:keys], dict(enumerate(columns[keys:]))
    under = []
    for k in sorted(rest, key=lambda k: -rest[k].full):
        if rest[k].full > _WORD and _needed([*named, *rest.values()]) > _ROOM:
            under.append(k)
            del rest[k]
    texts = [columns[keys + k] for k in sorted(under)]
    if texts and _needed(list(rest.values())) <= _ROOM < _needed([*named, *rest.values()]):
        yield named, list(rest.values()), texts
        return
    part = list(named)
    for column in rest.values():
        if _needed([*part, column]) > _ROOM:
            yield [], part, []
            part = list(named)
        part.append(column)
    yield [], part, texts


def _widths(columns: Sequence[_Column]) -> list[float]:
    """What room is left goes to the columns that wrap, by how much they lack."""
    lacks = [max(0, max(column.full, _width(column.head)) - column.least) for column in columns]
    share = min(1, (_ROOM - _needed(columns)) / (sum(lacks) or 1))
    return [column.least + share * lack + 1e-6 for column, lack in zip(columns, lacks, strict=True)]


def _stacked(head: Letters, room: float, side: str) -> str:
    """A head on as many lines as it needs."""
    lines: list[Letters] = [[]]
    for word in _words(head):
        if lines[-1] and _width([*lines[-1], (" ", 0.34), *word]) > room:
            lines.append([])
        lines[-1] += [(" ", 0.34)] * bool(lines[-1]) + word
    text = r"\\".join(map(_source, lines))
    return text if len(lines) == 1 else rf"\begin{{tabular}}[b]{{@{{}}{side}@{{}}}}{text}\end{{tabular}}"


def _across(letters: Letters, bold: bool = False) -> list[str]:
    """Rows that span the line. They claim no width, which `longtable` would add to the last column in its first run."""
    opening = r"\multicolumn{1}{@{}l}{\rlap{\parbox[t]{\linewidth}{\raggedright" + r"\bfseries" * bold
    room = _ROOM * (0.75 if bold else 1)
    return [rf"{opening}\strut {_source(piece, room)}\strut}}}}}} \\" for piece in _pieces(letters, room)]


def _labelled(column: _Column, row: int) -> Letters:
    return [*column.head, (":", 0.28), (" ", 0.34), *column.cells[row]]


def _fitted(over: Sequence[_Column], columns: Sequence[_Column], under: Sequence[_Column]) -> list[str]:
    widths = _widths(columns)
    kinds = [
        rf"p{{{room * _UNIT / _LINE:.3f}\linewidth}}"
        if column.full > room or any(_width(word) > room for word in _words(column.head))
        else "lr"[column.is_numeric]
        for column, room in zip(columns, widths, strict=True)
    ]

    def cell(letters: Letters, k: int) -> str:
        return r"\raggedright " * (len(kinds[k]) > 1) + _source(letters, widths[k] if len(kinds[k]) > 1 else math.inf)

    end = r" \\" if len(kinds[-1]) == 1 else r" \tabularnewline"  # \raggedright takes the short form for itself
    heads = [
        _stacked(column.head, widths[k], kinds[k]) if len(kinds[k]) == 1 else cell(column.head, k)
        for k, column in enumerate(columns)
    ]
    body, height = [], 0
    for number, row in enumerate(zip(*(column.cells for column in columns), strict=True)):
        names = [_labelled(name, number) for name in over]
        texts = [_labelled(text, number) for text in under if text.cells[number]]
        for name in names:
            body += _across(name, bold=True)
            body[-1] += "*"  # no page ends here
        for pieces in zip_longest(*map(_pieces, row, widths), fillvalue=[]):
            body.append(" & ".join(cell(piece, k) for k, piece in enumerate(pieces)) + end)
        body[-1] += "*" * bool(texts)
        body += [line for text in texts for line in _across(text)] + [r"\hline"] * bool(under)
        height += max(map(_height, row, widths)) + sum(_height(text, _ROOM) for text in names + texts)

    padding = min(6, (_GAP + (_ROOM - sum(widths) - _GAP * (len(widths) - 1)) / len(widths)) * _UNIT / 2)
    settings = rf"\fontsize{{8}}{{10}}\selectfont\setlength{{\tabcolsep}}{{{math.floor(10 * padding) / 10}pt}}"
    spread = r"\extracolsep{\fill}" * bool(under)  # over texts, the columns take the whole line
    kind = "longtable" if height > _LINES else "tabular*" if under else "tabular"
    if kind == "longtable":
        settings += r"\setlength{\LTleft}{0pt}\setlength{\LTright}{0pt}" * bool(under)
    return [
        "{" + settings + r"\noindent" * (kind != "longtable"),
        rf"\begin{{{kind}}}" + r"{\linewidth}" * (kind == "tabular*") + f"{{@{{{spread}}}{''.join(kinds)}@{{}}}}",
        r"\hline",
        " & ".join(heads) + end,
        r"\hline" + r"\endhead" * (kind == "longtable"),
        *body,
        *[r"\hline"] * (not under),
        rf"\end{{{kind}}}",
        r"\par}",
    ]


def _height(letters: Letters, room: float) -> int:
    """In lines, which at worst are half full."""
    return 1 if _width(letters) <= room else math.ceil(2 * _width(letters) / room)
