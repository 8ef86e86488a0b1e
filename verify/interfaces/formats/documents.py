"""Interfaces as JSON and TOML documents."""

import json
import re
from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Any

from verify.errors import InputError, counted, located, quoted, suggestion
from verify.exact import nonnegative, spelled, whole
from verify.interfaces.model import MAX_VARIABLES, Interface, label_text, numbered, require_size, state_index, uniform
from verify.reading.names import Index
from verify.rendering.report import FORMAT

_KEYS = ("variables", "states", "start", "description", "notes", "format", "$schema")


def from_document(document: object) -> Interface:
    """Build an interface from parsed JSON or TOML, naming the place of any fault."""
    if isinstance(document, Mapping) and "states" not in document and "model" in document:
        document = document["model"]  # what `verify complete --json` prints
    if not isinstance(document, Mapping) or not {"variables", "states"} <= set(document):
        raise InputError('not a model: it needs "variables" and "states" at its top level')
    _require_keys(document, _KEYS)
    if document.get("format", FORMAT) != FORMAT:
        raise InputError(f"format {quoted(document['format'])} is not {FORMAT}, the one that this version reads")
    with located("variables"):
        variables = _variables(document["variables"])
    rows = document["states"]
    if not isinstance(rows, Mapping):
        raise InputError(f"states: expected a mapping from names to rows, not {quoted(rows)}")
    with located("states"):
        require_size(len(variables), len(rows))
        states = tuple(map(name_of, rows))
    indices = Index(states)
    reads, images = [], []
    for name, row in zip(states, rows.values(), strict=True):
        try:
            label, targets = _row(row, variables, indices)
        except InputError as error:
            raise InputError(f"state {quoted(name)}: {error}") from None
        reads.append(label)
        images.append(targets)
    with located("start"):
        start = uniform(len(states)) if document.get("start") is None else _start(document["start"], indices)
    return Interface(variables, states, tuple(reads), tuple(zip(*images, strict=True)), start)


def _require_keys(mapping: Mapping[Any, Any], known: Sequence[str]) -> None:
    for key in mapping:
        if key not in known:
            raise InputError(f"unknown key {quoted(key)}{suggestion(str(key), known)}")


def name_of(value: object) -> str:
    """A state's or a variable's name."""
    if type(value) is int and abs(value) < 1 << 64:
        return str(value)
    if not isinstance(value, str) or not value:
        raise InputError(f"{quoted(value)} is no name")
    if not value.isascii() and any("\ud800" <= c <= "\udfff" for c in value):
        raise InputError(f"the name {quoted(value)} is not valid Unicode")
    return value


def _variables(value: object) -> tuple[str, ...]:
    if isinstance(value, list | tuple):
        return tuple(map(name_of, value))
    return numbered(whole(value, 1, MAX_VARIABLES))


def _row(row: object, variables: tuple[str, ...], indices: Index) -> tuple[int, list[int]]:
    if not isinstance(row, Mapping):
        raise InputError(f'expected a mapping with "reads" and "writes", not {quoted(row)}')
    _require_keys(row, ("reads", "writes"))
    bits = _per_variable(row, "reads", variables, "bit")
    label = sum(read_bit(bit, variables[i]) << i for i, bit in enumerate(bits))
    targets = []
    for variable, pair in zip(variables, _per_variable(row, "writes", variables, "pair"), strict=True):
        if not isinstance(pair, list | tuple) or len(pair) != 2:
            raise InputError(
                f"writes of variable {variable}: expected 2 states, after 0 and after 1, not {quoted(pair)}"
            )
        for bit, target in enumerate(pair):
            try:
                targets.append(state_index(target, indices))
            except InputError as error:
                raise InputError(f"writing {bit} to variable {variable}: {error}") from None
    return label, targets


def _per_variable(row: Mapping[Any, Any], key: str, variables: tuple[str, ...], noun: str) -> Sequence[Any]:
    """A row's reads or writes, given in the variables' order or under their names."""
    if key not in row:
        raise InputError(f'"{key}" is missing')
    values = row[key]
    if isinstance(values, Mapping):
        with located(key):
            _require_keys(values, variables)
            if missing := [variable for variable in variables if variable not in values]:
                raise InputError(f"variable {quoted(missing[0])} is missing")
        return [values[variable] for variable in variables]
    if not isinstance(values, (str, list, tuple) if key == "reads" else (list, tuple)):
        shape = 'bits in quotes, such as "01"' if key == "reads" else "a list of pairs"
        raise InputError(f"{key}: expected {shape}, not {quoted(values)}")
    if len(values) != len(variables):
        raise InputError(f"{key}: {counted(len(values), noun)} for {counted(len(variables), 'variable')}")
    return values


_BITS = {"0": 0, "1": 1, "false": 0, "true": 1, "0.0": 0, "1.0": 1}


def read_bit(value: object, variable: str) -> int:
    bit = value if isinstance(value, int) else _BITS.get(value.lower()) if isinstance(value, str) else None
    if bit not in (0, 1) or bit is None:
        raise InputError(f"variable {variable} reads {quoted(value)}, which is not 0 or 1")
    return int(bit)


def _start(masses: object, indices: Index) -> tuple[Fraction, ...]:
    if not isinstance(masses, Mapping):
        raise InputError(f"expected a mapping from states to masses, not {quoted(masses)}")
    start: dict[int, Fraction] = {}
    for name, mass in masses.items():
        if (x := state_index(name, indices)) in start:
            raise InputError(f"state {quoted(name)} is repeated")
        with located(f"state {quoted(name)}"):
            start[x] = nonnegative(mass)
    zero = Fraction(0)
    return tuple(start.get(x, zero) for x in range(len(indices)))


def to_document(interface: Interface) -> dict[str, Any]:
    """The model in its plainest file form, with the start written out."""
    m, names = len(interface.variables), interface.states
    states = {
        name: {
            "reads": label_text(label, m),
            "writes": [[names[row[k]], names[row[k + 1]]] for k in range(0, 2 * m, 2)],
        }
        for name, label, row in zip(names, interface.reads, zip(*interface.setters, strict=True), strict=True)
    }
    return {
        "variables": m if interface.variables == numbered(m) else list(interface.variables),
        "states": states,
        "start": {name: spelled(mass) for name, mass in zip(names, interface.start, strict=True) if mass},
    }


def _literal(value: object) -> str:
    """A string or a list of them, in the syntax that JSON and TOML share."""
    return re.sub("[\x7f-\x9f]", lambda control: f"\\u{ord(control[0]):04x}", json.dumps(value, ensure_ascii=False))


def to_json_text(interface: Interface) -> str:
    """JSON with one state on a line."""
    document = to_document(interface)
    rows = ",\n".join(f"    {_literal(name)}: {_literal(row)}" for name, row in document["states"].items())
    variables, start = _literal(document["variables"]), _literal(document["start"])
    return f'{{\n  "variables": {variables},\n  "states": {{\n{rows}\n  }},\n  "start": {start}\n}}\n'


def to_toml_text(interface: Interface) -> str:
    """TOML with one state on a line."""
    document = to_document(interface)
    lines = [f"variables = {_literal(document['variables'])}", "", "[states]"]
    for name, row in document["states"].items():
        lines.append(f"{_literal(name)} = {{ reads = {_literal(row['reads'])}, writes = {_literal(row['writes'])} }}")
    lines += ["", "[start]", *(f"{_literal(name)} = {_literal(mass)}" for name, mass in document["start"].items())]
    return "\n".join(lines) + "\n"
