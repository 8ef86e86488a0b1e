"""Interfaces as CSV tables: a row for each state, a column for each reader and setter."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from typing import Any

from verify.errors import InputError, counted, located, quoted
from verify.exact import nonnegative, spelled
from verify.interfaces.formats.partial import OPEN, assumed_depth, closed
from verify.interfaces.formats.readings import Readings, read_values
from verify.interfaces.model import Interface, numbered, require_size, state_index, uniform
from verify.interfaces.notation import column_names
from verify.reading.files import csv_text
from verify.reading.footers import is_footer
from verify.reading.names import Index, as_seen
from verify.reading.notes import note
from verify.reading.tables import REMARKS, IsRow, Row, cell_at, note_unread_columns, parse_csv

_FLAGS = re.IGNORECASE | re.DOTALL
_SETTER = re.compile(r"T[_ ]?\{?(\d{1,3})(?:\s*+[,_;.]\s*+|\s++)([01])\}?|(.+?)(?<!\s)\s*+:?=\s*+([01])", _FLAGS)
_READER = re.compile(r"r[_ ]?\{?(\d{1,3})\}?|read\s+(.+)", _FLAGS)
_UNLISTED = "unlisted:"
_REMARKS = ("laws failing", *REMARKS)


@dataclass
class _Columns:
    """Where each thing stands in a row."""

    state: int = 0
    start: int | None = None
    assume: int | None = None
    label: int | None = None  # all readers in one cell
    readers: dict[str, int] = field(default_factory=dict)
    setters: dict[tuple[str, int], int] = field(default_factory=dict)
    values: dict[str, list[str]] = field(default_factory=dict)  # empty if the variables are bits


def from_csv(text: str) -> Interface:
    """Build an interface from a table, naming the line of any fault."""
    rows = parse_csv(text, is_header, _judge)
    if not rows:
        raise InputError("not a model: it is not JSON, TOML, or a table with a header such as: state,r1,T1_0,T1_1")
    (header_line, header), *body = rows
    header = list(_rejoined(header))
    with located(f"line {header_line}"):
        columns, variables = _read_header(header)
        require_size(len(variables), len(body), len(columns.setters))
        values = tuple(map(read_values, variables, columns.values.values())) or None
    note_unread_columns([(header_line, header), *body], [k for k, cell in enumerate(header) if cell])
    needed = max(columns.state, columns.label or 0, *columns.readers.values(), *columns.setters.values()) + 1
    names: dict[str, None] = {}
    for line, cells in body:
        with located(f"line {line}"):
            if len(cells) < needed or any(cells[len(header) :]):
                raise InputError(f"{counted(len(cells), 'cell')} under a header of {len(header)}")
            if not cells[columns.state]:
                raise InputError("the state has no name")
            if cells[columns.state] in names:
                raise InputError(f"state {quoted(cells[columns.state])} is repeated")
            names[cells[columns.state]] = None
    indices = Index(names)
    setters = [columns.setters[name, a] for name in variables for a in range(len(columns.values.get(name, "01")))]
    readings, images, start = Readings(variables, values), list[list[Any]](), []
    depth, unread = _depth(body, columns), set()
    blanks = set() if depth is None else {"", OPEN}
    readers = list(columns.readers.values()) if columns.label is None else [columns.label]
    for x, (line, cells) in enumerate(body):
        with located(f"line {line}"):
            if blanks and all(cells[k] in blanks for k in readers) and not _lists_a_blank(columns):
                unread.add(x)
            readings.add([texts[0] for texts in readings.texts] if x in unread else _label(cells, columns, variables))
        column = 0
        try:
            targets = [indices.get(cells[k]) for k in setters]
            if None in targets:
                targets = [
                    indices.get(cells[k]) if cells[k] in blanks else _state(cells[(column := k)], indices, line)
                    for k in setters
                ]
            images.append(targets)
            if columns.start is not None:
                start.append(_mass(cell_at(cells, column := columns.start), line))
        except InputError as error:
            raise InputError(f"line {line}, column {quoted(header[column])}: {error}") from None
    masses = tuple(start) or uniform(len(body))
    if depth is not None:
        return closed(readings.interface(tuple(indices), None, masses), images, depth, unread)
    return readings.interface(tuple(indices), tuple(zip(*images, strict=True)), masses)


def _depth(body: Sequence[Row], columns: _Columns) -> int | None:
    """That of the hypothesis in the column `assume`, which makes the table a partial one."""
    depth = None
    for line, cells in body:
        if columns.assume is not None and (cell := cell_at(cells, columns.assume)):
            with located(f"line {line}, column 'assume'"):
                if depth not in (None, depth := assumed_depth(cell)):
                    raise InputError("a table has one hypothesis, for all its starts")
    return depth


def _lists_a_blank(columns: _Columns) -> bool:
    """Whether a row of empty readers can be a label."""
    return bool(columns.values) and all({"", OPEN}.intersection(texts) for texts in columns.values.values())


def _judge(row: Row, others: Sequence[Row]) -> IsRow:
    """A row such as `Total` is a state if a write leads to it, and is none if its own writes lead nowhere."""
    (top, header), (line, cells) = others[0], row
    with located(f"line {top}"):
        columns, _ = _read_header(list(_rejoined(header)))
    writes = {cell_at(cells, k) for k in columns.setters.values()} - {""}
    if line < top:
        states = {cell_at(below, columns.state) for _, below in others[1:]}
        return IsRow.YES if writes & states else IsRow.NO
    name = cell_at(cells, columns.state)
    targets = {cell_at(above, k) for _, above in (*others[1:], row) for k in columns.setters.values()}
    if name and (name in targets or (columns.assume is not None and not is_footer(cells))):
        return IsRow.YES
    return IsRow.MAYBE if writes and not is_footer(cells) else IsRow.NO


def is_header(cells: list[str]) -> bool:
    return len(cells) > 2 and any(cell.lower() in ("state", "states") for cell in cells)


def _rejoined(header: list[str]) -> Iterator[str]:
    """Mend `T1,0` where it was typed without quotes, and so fell into two cells."""
    cells = iter(header)
    for cell in cells:
        split = re.fullmatch(r"T_?\{?\d+", cell, _FLAGS) and not any(other.startswith(f"{cell}=") for other in header)
        yield f"{cell},{next(cells, '')}" if split else cell


def _read_header(header: list[str]) -> tuple[_Columns, tuple[str, ...]]:
    columns = _Columns(state=next(k for k, cell in enumerate(header) if cell.lower() in ("state", "states")))
    spellings: dict[str, str] = {}

    def variable(name: str) -> str:
        """Headers may differ in case, unless that is all that tells two variables apart."""
        exact = sum(cell.endswith((f"{name}=0", f"{name}=1")) for cell in header) > 1
        exact = sum(other == name for other, _ in listed.values()) > 1 if listed else exact
        known = name if exact else spellings.setdefault(as_seen(name).casefold(), name)
        if known != name:
            note(f"another spelling is taken for the variable {quoted(known)}", name)
        return known

    others, listed = [], _listed_setters(header)
    for k, cell in enumerate(header):
        if k in listed:
            name = variable(listed[k][0])
            spellings.setdefault(as_seen(name).casefold(), name)
            if listed[k][1] in (texts := columns.values.setdefault(name, [])):
                raise InputError(f"column {quoted(cell)} is repeated")
            columns.setters[name, len(texts)] = k
            texts.append(listed[k][1])
        elif (
            not listed
            and (match := _SETTER.fullmatch(cell))
            and not (cell.lower().startswith("read ") and f"{cell[5:]}=0" in header)
        ):
            name = variable(match[1] or match[3])
            spellings.setdefault(as_seen(name).casefold(), name)
            if columns.setters.setdefault((name, int(match[2] or match[4])), k) != k:
                raise InputError(f"column {quoted(cell)} is repeated")
        elif cell and k != columns.state:
            others.append((k, cell))
    variables = tuple(dict.fromkeys(name for name, _ in columns.setters))
    for k, cell in others:
        match = _READER.fullmatch(cell)
        names = [variable(name) for name in (match and (match[1] or match[2]), cell) if name]
        if cell.lower() == "start" and columns.start is None:
            columns.start = k
        elif name := next((name for name in names if name in variables), ""):
            if columns.readers.setdefault(name, k) != k:
                raise InputError(f"column {quoted(cell)} is repeated")
        elif cell.lower() == "assume" and columns.assume is None:
            columns.assume = k
        elif cell.lower() in ("reads", "label") and columns.label is None:
            columns.label = k
        elif cell.lower() not in _REMARKS:
            raise InputError(
                f"column {quoted(cell)} is no setter, no reader of a variable with setters, and not 'start'"
            )
    if set(variables) == set(numbered(len(variables))) and not listed:
        variables = numbered(len(variables))
    _require_all(columns, variables)
    if columns.label is not None and variables != numbered(len(variables)):
        _require_order(columns, variables)
    return columns, variables


def _listed_setters(header: list[str]) -> dict[int, tuple[str, str]]:
    """The variable and the value of each column `NAME=VALUE`. None at all if they only write bits."""
    readers = {cell[5:] if cell.lower().startswith("read ") else cell for cell in header}
    setters = {}
    for k, cell in enumerate(header):
        own = cell[5:] if cell.lower().startswith("read ") else cell
        if "=" in cell and not any(other.startswith(f"{own}=") for other in header):
            # A name or a value may hold "=" too. Then the reader's column tells where the name ends.
            ends = [found.start() for found in re.finditer("=", cell)]
            end = next((end for end in reversed(ends) if cell[:end] in readers), ends[0])
            setters[k] = cell[:end].removesuffix(":").strip(), cell[end + 1 :].strip()
    return {} if all(_SETTER.fullmatch(header[k]) for k in setters) else setters


def _require_all(columns: _Columns, variables: tuple[str, ...]) -> None:
    if not variables:
        raise InputError("no column is a setter, such as T1_0 or debug=0")
    if columns.label is not None and columns.readers:
        raise InputError("the readers are given twice: in one column, and in a column each")
    if columns.label is not None and columns.values:
        raise InputError("one column can hold the readers only if they are bits; give each variable its own")
    for name in variables:
        for a in () if columns.values else (0, 1):
            if (name, a) not in columns.setters:
                raise InputError(f"no column writes {a} to variable {quoted(name)}")
        if columns.label is None and name not in columns.readers:
            raise InputError(f"no column reads variable {quoted(name)}")


def _require_order(columns: _Columns, variables: tuple[str, ...]) -> None:
    """Only the order of the setters says which bit of a label is whose, so it must not have been shuffled."""
    zeros, ones = ([columns.setters[name, a] for name in variables] for a in (0, 1))
    if len(variables) > 1 and (ones != sorted(ones) or any(map(int.__gt__, zeros, ones))):
        raise InputError(
            "the setters are out of order, so it is unclear which bit of a label is whose; "
            "give each variable a column that reads it"
        )


def _label(cells: list[str], columns: _Columns, variables: tuple[str, ...]) -> list[Any]:
    if columns.values:
        readings = [(cells[columns.readers[name]], columns.values[name]) for name in variables]
        return [
            {"unlisted": cell.removeprefix(_UNLISTED).strip()}
            if cell.startswith(_UNLISTED) and cell not in listed
            else cell
            for cell, listed in readings
        ]
    if columns.label is None:
        bits = [cells[columns.readers[name]] for name in variables]
    else:
        text = cells[columns.label].removesuffix(".0")
        # A spreadsheet drops all leading zeros, so a short label that still has one was mistyped.
        bits = list(text.zfill(len(variables)) if text == "0" or text[:1] == "1" else text)
        if len(bits) > len(text):
            note("a short label gets leading zeros", text)
        if len(bits) != len(variables):
            raise InputError(f"the label {quoted(text)} is not {counted(len(variables), 'bit')}")
    return bits


def _state(name: str, indices: Index, line: int) -> int:
    found = indices.find(name, line)
    return state_index(name, indices) if found is None else found


def _mass(cell: str, line: int) -> Fraction:
    """A mass is at most 1, so a comma in it can only be a decimal comma."""
    if not cell:
        note("an empty start counts as 0", line=line)
    return nonnegative(cell.replace(",", ".") or 0)


def to_csv_text(interface: Interface) -> str:
    plain = replace(interface, _shown=None)
    names, m = plain.states, len(plain.variables)
    for name in (*names, *plain.variables, *(text for texts in plain._texts for text in texts)):
        if name != name.strip() or "\n\ufeff" in name:
            raise InputError(f"CSV cannot hold the name {quoted(name)}; write JSON or TOML")
    rows = [["state", *column_names(plain), "start"]]
    for x, name in enumerate(names):
        readings = (f"{_UNLISTED} " * ((x, i) in plain._unlisted_texts) + plain._reading_text(x, i) for i in range(m))
        rows.append([name, *readings, *(names[setter[x]] for setter in plain.setters), spelled(plain.start[x])])
    return csv_text(rows)
