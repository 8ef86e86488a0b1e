"""What the counts of all formats share."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from verify.pebbling import dag

_PIECE = 1 << 18  # characters
_HIDDEN = str.maketrans(dict.fromkeys(' \t\n"#*+,/:;<=>[]{}→', "_"))


class Census:
    """The distinct names and the edges so far."""

    def __init__(self) -> None:
        self._names, self._edges = set[str](), 0

    def add(self, names: Iterable[str] = (), edges: int = 0) -> None:
        self._names.update(names)
        self._edges += edges
        dag.require_size(len(self._names) or 1, self._edges)


def is_long(text: str) -> bool:
    """Whether it has room for too many nodes."""
    return len(text) > 2 * dag.MAX_NODES


def pieces(text: str, start: int = 0, end: int | None = None, marks: Sequence[str] = ("\n",)) -> Iterator[str]:
    """A text in pieces, each of which ends at the first of the marks that is near."""
    end = len(text) if end is None else end
    while start < end:
        cuts = (text.find(mark, start + _PIECE, end if mark == marks[-1] else start + 2 * _PIECE) for mark in marks)
        cut = next((at + len(mark) for at, mark in zip(cuts, marks, strict=True) if at >= 0), end)
        yield text[start:cut]
        start = cut


def lines_in(text: str, start: int = 0, end: int | None = None) -> Iterator[str]:
    """The lines, with no list of them all."""
    return chain.from_iterable(piece.removesuffix("\n").split("\n") for piece in pieces(text, start, end))


def unquoted(piece: str, pattern: re.Pattern[str]) -> str:
    """Drop what the pattern matches, but for its group: a name in quotes, which becomes a plain word.

    >>> unquoted('"a b" -> c # d', re.compile('"([^"]*)"|#.*'))
    'a_b -> c '
    """
    parts = pattern.split(piece)
    if len(parts) > 1:
        parts[1::2] = "\0".join([name or "" for name in parts[1::2]]).translate(_HIDDEN).split("\0")
    return "".join(parts)
