"""The headers of tables of edges and of tasks."""

import re
from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

from verify.reading.tables import Row

_NEEDS = ("dependson", "dependencies", "prerequisites", "predecessors", "needs", "requires")  # these head lists
# The headings of the value that is read, and of the one that is computed from it.
_HEADINGS = [
    ("source", "target"),
    ("source", "destination"),
    ("from", "to"),
    ("src", "dst"),
    ("src", "dest"),
    ("tail", "head"),
    ("parent", "child"),
    ("predecessor", "successor"),
    ("producer", "consumer"),
    ("input", "output"),
    ("upstream", "downstream"),
    *product(_NEEDS, ("task", "node", "step")),
    ("fromnodeid", "tonodeid"),
]


class Columns(NamedTuple):
    """Where the two ends of an edge stand in a row. In a table of tasks, the tail is a list of dependencies."""

    tail: int = 0
    head: int = 1
    of_tasks: bool = False


def heading(cell: str) -> str:
    return re.sub(r"[\s_#-]", "", cell).casefold()


def columns_of(cells: Sequence[str]) -> Columns | None:
    """The columns that these cells head, if they can be a header.

    >>> columns_of(["Task", "Size", "Depends on"])
    Columns(tail=2, head=0, of_tasks=True)
    """
    names = list(map(heading, cells))
    pairs = ((tail, head) for tail, head in _HEADINGS if tail in names and head in names)
    return next((Columns(names.index(tail), names.index(head), tail in _NEEDS) for tail, head in pairs), None)


def is_plain_header(cells: Sequence[str]) -> bool:
    """Whether they begin with `source` or `from`, or head tasks. These are seldom the names of two nodes."""
    columns = columns_of(cells)
    return columns is not None and (columns.of_tasks or cells[columns.tail].casefold() in ("source", "from"))


def header_recurs(rows: Sequence[Row]) -> bool:
    """Whether a heading in the first row comes again below, as the name of a node."""
    first = rows[0][1]
    columns = columns_of(first) or Columns()
    words = {first[columns.tail], first[columns.head]}
    return any(not words.isdisjoint(cells) for _, cells in rows[1:])


def has_header(rows: Sequence[Row]) -> bool:
    """Two nodes may be called input and output. Only a plain header stays one when its words come again."""
    if not rows or columns_of(rows[0][1]) is None:
        return False
    return is_plain_header(rows[0][1]) or (len(rows) > 1 and not header_recurs(rows))
