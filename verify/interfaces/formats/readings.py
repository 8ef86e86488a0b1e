"""Variables' values and states' readings, as every form of file has them."""

from collections.abc import Mapping, Sequence
from decimal import Decimal
from fractions import Fraction
from typing import Any

from verify.errors import InputError, located, quoted, suggestion
from verify.interfaces.domains import Domains
from verify.interfaces.model import Interface, Value, is_value, require_values, value_text
from verify.reading.names import as_saved
from verify.reading.notes import note

_BITS = {"0": 0, "1": 1, "false": 0, "true": 1, "0.0": 0, "1.0": 1}


def read_values(variable: str, listed: object) -> tuple[Value, ...]:
    with located(f"variable {quoted(variable)}"):
        if not isinstance(listed, list | tuple):
            raise InputError(f'expected a list of its values, such as ["low", "high"], not {quoted(listed)}')
        require_values(values := tuple(map(_plain, listed)))
    return values


def _plain(value: Any) -> Any:
    """Files are parsed with exact decimals, but a value is only a name."""
    return float(value) if isinstance(value, Decimal) and value.is_finite() else value


def _loosely(text: str) -> str:
    """One form for a value and for what a spreadsheet or a typist makes of it."""
    return as_saved(text.strip()).casefold()


class Readings:
    """Gathers what each state reads. With `values` None, the variables are bits."""

    def __init__(self, variables: tuple[str, ...], values: tuple[tuple[Value, ...], ...] | None) -> None:
        self.variables, self.values = variables, values
        self.texts = [tuple(map(value_text, listed)) for listed in values or [(0, 1)] * len(variables)]
        self._places = [{text: a for a, text in enumerate(texts)} for texts in self.texts]
        self._rows: list[tuple[int, ...]] = []
        self._unlisted: list[tuple[int, int, str]] = []

    def add(self, cells: Sequence[Any]) -> None:
        """The next state's readings, one for each variable."""
        try:
            self._rows.append(tuple(map(dict.__getitem__, self._places, cells)))
        except (KeyError, TypeError):
            self._rows.append(tuple(map(self._place if self.values else self._bit, range(len(cells)), cells)))

    def _bit(self, i: int, cell: object) -> int:
        bit = cell if isinstance(cell, int) else _BITS.get(cell.lower()) if isinstance(cell, str) else None
        if bit not in (0, 1) or bit is None:
            raise InputError(f"variable {self.variables[i]} reads {quoted(cell)}, which is not 0 or 1")
        return int(bit)

    def _place(self, i: int, cell: Any) -> int:
        texts = self.texts[i]
        if isinstance(cell, Mapping) and set(cell) == {"unlisted"} and is_value(other := _plain(cell["unlisted"])):
            self._unlisted.append((len(self._rows), i, value_text(other)))
            return len(texts)
        if not is_value(cell := _plain(cell)):
            raise InputError(f"variable {self.variables[i]} reads {quoted(cell)}, which is no value")
        if (text := value_text(cell)) in self._places[i]:
            return self._places[i][text]
        if len(fitting := [a for a, known in enumerate(texts) if _loosely(known) == _loosely(text)]) == 1:
            note(f"another spelling is taken for the value {quoted(texts[fitting[0]])}", text)
            return fitting[0]
        hint = suggestion(text, texts) or "; if it really reads that, mark the reading as unlisted"
        raise InputError(f"variable {self.variables[i]} reads {quoted(cell)}, which is not among its values{hint}")

    def interface(
        self, states: tuple[str, ...], setters: tuple[tuple[int, ...], ...] | None, start: tuple[Fraction, ...]
    ) -> Interface:
        """With `setters` None, no write changes anything."""
        domains = Domains(tuple(map(len, self.texts)), frozenset(i for _, i, _ in self._unlisted))
        labels = {row: domains.label(row) for row in set(self._rows)}
        reads = tuple(map(labels.__getitem__, self._rows))
        setters = setters or (tuple(range(len(states))),) * len(domains.writes)
        return Interface(self.variables, states, reads, setters, start, self.values, tuple(self._unlisted))


def written_readings(interface: Interface) -> list[Any]:
    """Each state's "reads" in a document."""
    labels = {label: interface._label(interface._domains.listed(label)) for label in set(interface.reads)}
    rows: list[Any] = [labels[label] if interface.values is None else list(labels[label]) for label in interface.reads]
    for x, i, text in interface.unlisted:
        rows[x][i] = {"unlisted": text}
    return rows
