"""Interfaces as JSON and TOML documents."""

import json
import re
from collections.abc import Mapping, Sequence
from fractions import Fraction
from itertools import pairwise
from typing import Any

from verify.errors import InputError, counted, located, quoted, suggestion
from verify.exact import nonnegative, spelled, whole
from verify.interfaces.formats.partial import OPEN, assumed_depth, closed
from verify.interfaces.formats.readings import Readings, read_values, written_readings
from verify.interfaces.model import (
    MAX_VARIABLES,
    Interface,
    Value,
    is_value,
    numbered,
    require_size,
    state_index,
    uniform,
    value_text,
)
from verify.reading.names import Index
from verify.rendering.report import FORMAT

_KEYS = ("variables", "states", "start", "assume", "order", "description", "notes", "format", "$schema")
# What one item of a row's key is called, and what all of it should be: for bits, and for listed values.
_SHAPES = {
    ("reads", True): ("bit", 'bits in quotes, such as "01"'),
    ("writes", True): ("pair", "a list of pairs"),
    ("reads", False): ("value", "a list with a value for each variable"),
    ("writes", False): ("list", "a list of states for each variable"),
}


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
        variables, values = _variables(document["variables"], document.get("order"))
    rows = document["states"]
    if not isinstance(rows, Mapping):
        raise InputError(f"states: expected a mapping from names to rows, not {quoted(rows)}")
    with located("states"):
        require_size(len(variables), len(rows), (values and sum(map(len, values))) or None)
        states = tuple(map(name_of, rows))
    indices = Index(states)
    with located("assume"):
        depth = assumed_depth(document["assume"]) if "assume" in document else None
    readings, images, unread = Readings(variables, values), [], set()
    for x, (name, row) in enumerate(zip(states, rows.values(), strict=True)):
        try:
            if depth is not None and isinstance(row, Mapping) and row.get("reads") in (None, OPEN):
                unread.add(x)
                row = {**row, "reads": [texts[0] for texts in readings.texts]}
            images.append(_row(row, readings, indices, is_partial=depth is not None))
        except InputError as error:
            raise InputError(f"state {quoted(name)}: {error}") from None
    with located("start"):
        start = uniform(len(states)) if document.get("start") is None else _start(document["start"], indices)
    if depth is not None:
        return closed(readings.interface(states, None, start), images, depth, unread)
    return readings.interface(states, tuple(zip(*images, strict=True)), start)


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


def _variables(given: object, order: object) -> tuple[tuple[str, ...], tuple[tuple[Value, ...], ...] | None]:
    """Their names, and their values unless they are bits."""
    if isinstance(given, list | tuple):
        return tuple(map(name_of, given)), None
    if not isinstance(given, Mapping):
        return numbered(whole(given, 1, MAX_VARIABLES)), None
    listed = dict(zip(map(name_of, given), given.values(), strict=True))
    if order is not None and (not isinstance(order, list) or sorted(map(name_of, order)) != sorted(listed)):
        raise InputError(f'"order" must list each of them once, not {quoted(order)}')
    names = tuple(map(name_of, order or given))
    return names, tuple(read_values(name, listed[name]) for name in names)


def _row(row: object, readings: Readings, indices: Index, is_partial: bool) -> list[Any]:
    """Take down what a state reads, and return where its writes lead: None for an open one of a partial table."""
    if not isinstance(row, Mapping):
        raise InputError(f'expected a mapping with "reads" and "writes", not {quoted(row)}')
    _require_keys(row, ("reads", "writes"))
    readings.add(_per_variable(row, "reads", readings))
    if is_partial:
        row = {"writes": _with_open_writes(row.get("writes"), readings)}
    targets: list[int | None] = []
    for variable, texts, ends in zip(
        readings.variables, readings.texts, _per_variable(row, "writes", readings), strict=True
    ):
        if isinstance(ends, Mapping) and readings.values:
            with located(f"writes of variable {variable}"):
                ends = _in_order(
                    {value_text(value): end for value, end in ends.items() if is_value(value)}, texts, "value"
                )
        if not isinstance(ends, list | tuple) or len(ends) != len(texts):
            which = "one for each value" if readings.values else "after 0 and after 1"
            raise InputError(
                f"writes of variable {variable}: expected {len(texts)} states, {which}, not {quoted(ends)}"
            )
        for text, end in zip(texts, ends, strict=True):
            if is_partial and (end is None or (end == OPEN and end not in indices)):
                targets.append(None)
                continue
            try:
                targets.append(indices[end] if type(end) is str and end in indices else state_index(end, indices))
            except InputError as error:
                hint = '; only a table that has "assume" may leave entries open' * (end in (None, OPEN))
                raise InputError(f"writing {text} to variable {variable}: {error}{hint}") from None
    return targets


def _with_open_writes(writes: object, readings: Readings) -> object:
    """A partial row's writes as lists, with None for all that it leaves out. What is malformed stays as it is."""
    if writes is None or isinstance(writes, Mapping):
        with located("writes"):
            writes = _with_open_keys(writes or {}, readings.variables)
    if not isinstance(writes, list | tuple) or len(writes) != len(readings.variables):
        return writes
    lists = []
    for variable, texts, ends in zip(readings.variables, readings.texts, writes, strict=True):
        with located(f"writes of variable {variable}"):
            lists.append(_with_open_keys(ends or {}, texts) if ends is None or isinstance(ends, Mapping) else ends)
    return lists


def _with_open_keys(mapping: Mapping[Any, Any], keys: Sequence[str]) -> list[Any]:
    named = {value_text(key) if is_value(key) else key: value for key, value in mapping.items()}
    if len(named) < len(mapping):
        raise InputError("a key is given twice, as a text and as a number")
    _require_keys(named, keys)
    return [named.get(key) for key in keys]


def _in_order(mapping: Mapping[Any, Any], keys: Sequence[str], noun: str) -> list[Any]:
    _require_keys(mapping, keys)
    if missing := [key for key in keys if key not in mapping]:
        raise InputError(f"{noun} {quoted(missing[0])} is missing")
    return [mapping[key] for key in keys]


def _per_variable(row: Mapping[Any, Any], key: str, readings: Readings) -> Sequence[Any]:
    """A row's reads or writes, given in the variables' order or under their names."""
    if key not in row:
        raise InputError(f'"{key}" is missing')
    given, variables = row[key], readings.variables
    if type(given) is list and len(given) == len(variables):
        return given
    if isinstance(given, Mapping):
        with located(key):
            return _in_order(given, variables, "variable")
    noun, shape = _SHAPES[key, readings.values is None]
    if not isinstance(given, (str, list, tuple) if noun == "bit" else (list, tuple)):
        raise InputError(f"{key}: expected {shape}, not {quoted(given)}")
    if len(given) != len(variables):
        raise InputError(f"{key}: {counted(len(given), noun)} for {counted(len(variables), 'variable')}")
    return given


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


def written_variables(interface: Interface) -> object:
    if interface.values:
        return dict(zip(interface.variables, map(list, interface.values), strict=True))
    m = len(interface.variables)
    return m if interface.variables == numbered(m) else list(interface.variables)


def to_document(interface: Interface) -> dict[str, Any]:
    """The model in its plainest file form, with the start written out."""
    names, spans = interface.states, list(pairwise(interface._domains.firsts))
    rows = zip(*([names[y] for y in setter] for setter in interface.setters), strict=True)
    states = {
        name: {"reads": reads, "writes": [list(row[low:high]) for low, high in spans]}
        for name, reads, row in zip(names, written_readings(interface), rows, strict=True)
    }
    return {
        "variables": written_variables(interface),
        "states": states,
        "start": {name: spelled(mass) for name, mass in zip(names, interface.start, strict=True) if mass},
    }


def _literal(value: object) -> str:
    """JSON, with no character that TOML forbids."""
    return re.sub("[\x7f-\x9f]", lambda control: f"\\u{ord(control[0]):04x}", json.dumps(value, ensure_ascii=False))


def to_json_text(interface: Interface) -> str:
    """JSON with one state on a line."""
    document = to_document(interface)
    rows = ",\n".join(f"    {_literal(name)}: {_literal(row)}" for name, row in document["states"].items())
    variables, start = _literal(document["variables"]), _literal(document["start"])
    return f'{{\n  "variables": {variables},\n  "states": {{\n{rows}\n  }},\n  "start": {start}\n}}\n'


def _inline(value: object) -> str:
    """TOML on one line. It has no null."""
    if isinstance(value, dict):
        return f"{{ {', '.join(f'{_literal(key)} = {_inline(item)}' for key, item in value.items())} }}"
    if value is None:
        raise InputError("TOML cannot hold the value null; write JSON")
    return f"[{', '.join(map(_inline, value))}]" if isinstance(value, list) else _literal(value)


def to_toml_text(interface: Interface) -> str:
    """TOML with one state on a line."""
    document = to_document(interface)
    lines = [f"variables = {_inline(document['variables'])}", "", "[states]"]
    for name, row in document["states"].items():
        lines.append(f"{_literal(name)} = {{ reads = {_inline(row['reads'])}, writes = {_literal(row['writes'])} }}")
    lines += ["", "[start]", *(f"{_literal(name)} = {_literal(mass)}" for name, mass in document["start"].items())]
    return "\n".join(lines) + "\n"
