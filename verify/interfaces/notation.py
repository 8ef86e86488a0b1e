"""How columns, entries and words are written for people. Variables with no names get the paper's symbols."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from verify.interfaces.model import Interface, numbered


@dataclass(frozen=True)
class Entry:
    """A cell of the table: a variable's reader at a state if `write` is None, else its setter of that bit."""

    state: str
    variable: str
    write: int | None

    def to_json(self) -> dict[str, Any]:
        return {"state": self.state, "variable": self.variable, "write": self.write}


def entry_at(interface: Interface, entry: int) -> Entry:
    """The entry with this number."""
    m = len(interface.variables)
    x, column = divmod(entry, 3 * m)
    i, write = (column, None) if column < m else divmod(column - m, 2)
    return Entry(interface.states[x], interface.variables[i], write)


def column_name(variables: Sequence[str], variable: str, write: int | None) -> str:
    """A column's heading.

    >>> column_name(("1", "2"), "2", 0), column_name(("debug",), "debug", 1), column_name(("debug",), "debug", None)
    ('T2,0', 'debug=1', 'read debug')
    """
    if tuple(variables) == numbered(len(variables)):
        return f"r{variable}" if write is None else f"T{variable},{write}"
    return f"read {variable}" if write is None else f"{variable}={write}"


def column_names(variables: Sequence[str]) -> list[str]:
    """The 3m headings in the order of their numbers."""
    readers = [column_name(variables, variable, None) for variable in variables]
    return readers + [column_name(variables, variable, a) for variable in variables for a in (0, 1)]


def word_text(variables: Sequence[str], writes: Iterable[tuple[str, int]]) -> str:
    """Writes in the order in which they are made."""
    return " then ".join(column_name(variables, variable, value) for variable, value in writes)
