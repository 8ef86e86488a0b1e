"""How columns, entries and words are written for people. Bits with no names get the paper's symbols."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from verify.interfaces.model import Interface, numbered


@dataclass(frozen=True)
class Entry:
    """A cell of the table: a variable's reader at a state if `write` is None, else the setter of its value there.

    `write` is the value's place in the variable's list, which for a bit is the bit itself.
    """

    state: str
    variable: str
    write: int | None

    def to_json(self) -> dict[str, Any]:
        return {"state": self.state, "variable": self.variable, "write": self.write}


def entry_at(interface: Interface, entry: int) -> Entry:
    """The entry with this number."""
    m = len(interface.variables)
    x, column = divmod(entry, m + len(interface.setters))
    i, write = (column, None) if column < m else interface._domains.writes[column - m]
    return Entry(interface.states[x], interface.variables[i], write)


def column_name(interface: Interface, variable: str, write: int | None) -> str:
    """A column's heading.

    >>> import verify
    >>> twist, loggers = verify.read_interface("twist"), verify.read_interface("loggers")
    >>> column_name(twist, "2", 0), column_name(loggers, "child", 1), column_name(loggers, "child", None)
    ('T2,0', 'child=1', 'read child')
    """
    if has_symbols(interface):
        return f"r{variable}" if write is None else f"T{variable},{write}"
    if write is None:
        return f"read {variable}"
    return f"{variable}={interface._texts[interface.variables.index(variable)][write]}"


def has_symbols(interface: Interface) -> bool:
    """Whether its variables are bits with numbers for names, as in the paper."""
    is_plain = interface.values is None and interface._shown is None
    return is_plain and interface.variables == numbered(len(interface.variables))


def column_names(interface: Interface) -> list[str]:
    """The headings in the order of their numbers."""
    names = interface.variables
    readers = [column_name(interface, variable, None) for variable in names]
    return readers + [column_name(interface, names[i], a) for i, a in interface._domains.writes]


def word_text(interface: Interface, writes: Iterable[tuple[str, int]]) -> str:
    """Writes in the order in which they are made."""
    return " then ".join(column_name(interface, variable, value) for variable, value in writes)
