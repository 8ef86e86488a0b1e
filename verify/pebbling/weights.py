"""The sizes and costs of nodes: from their attributes, or from a table beside the DAG."""

import os
import re
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from math import lcm
from typing import Any, TypeAlias

from verify.errors import InputError, counted, located, printable, quoted, suggestion
from verify.pebbling.dag import MAX_WEIGHT, Attributes, Dag, is_given, weights_of
from verify.pebbling.game import Weights
from verify.pebbling.money import TokenPrices
from verify.reading.amounts import Amount
from verify.reading.arguments import refuse, require_flags
from verify.reading.files import FileName, first_repeat, read_text, shown
from verify.reading.names import Index
from verify.reading.notes import note
from verify.reading.numbers import Notation, has_semicolons
from verify.reading.tables import IsRow, Row, cell_at, note_unread_columns, parse_csv, require_width

Table: TypeAlias = FileName | Mapping[Any, Mapping[str, Any]]

_NODE_HEADERS = ("node", "id", "name", "task")
_LIKE_WEIGHTS = ("size", "sizes", "cost", "costs", "weight")
_LOOKS = ("color", "fillcolor", "fontsize", "penwidth", "margin", "pos", "width", "height")  # of a drawing
_NUMERIC = re.compile(r"'?\s*+[-+$~]?\.?\d")


@dataclass(frozen=True)
class Weighing:
    """What the user has said about weights. Naming their source implies `weighted`."""

    weighted: bool = False
    table: Table | None = None
    size_from: str | None = None
    cost_from: str | None = None
    prices: TokenPrices | None = None  # which take the place of the costs

    def __post_init__(self) -> None:
        require_flags(weighted=self.weighted)
        for name, key in (("size from", self.size_from), ("cost from", self.cost_from)):
            if not isinstance(key, str | None):
                refuse(name, "the name of an attribute", key)
        if self.prices and self.cost_from is not None:
            raise InputError("price: it makes the costs from the sizes, so they cannot also come from an attribute")

    def applied(self, dag: Dag) -> tuple[Weights | None, tuple[str, ...], int]:
        """The weights if they are wanted, a note where the user may expect otherwise, and the scale of the costs."""
        unnamed = self.table is None and self.size_from is None and self.cost_from is None
        columns = [key for key in dag._attributes if dag._has_columns]
        if unnamed and not self.weighted and not self.prices:
            found = [f"{key}s" for key in ("size", "cost") if dag._attributes.get(key)]
            if columns:
                return None, ("The file's further columns are ignored; if they are weights, --size-from names one.",), 1
            return None, (f"The nodes' {' and '.join(found)} are ignored; --weighted uses them.",) * bool(found), 1
        if unnamed and columns:
            cause = f"a hyperDAG's columns ({', '.join(columns[:8])}) may hold weights or type codes"
            raise InputError(f"{printable(dag._title)}: {cause}; say which are weights with --size-from or --cost-from")
        with located(shown(self.table) if isinstance(self.table, str | os.PathLike) else "weights"):
            keys = (
                "size" if self.size_from is None else self.size_from,
                "cost" if self.cost_from is None else self.cost_from,
            )
            table = {} if self.table is None else _read_table(self.table, dag, keys)
            listed = [weights_of(dag, key, table.get(key, {}), is_cost=k == 1) for k, key in enumerate(keys)]
        weights: list[dict[int, Amount]] = []
        for key, named, first in zip(keys, (self.size_from, self.cost_from), listed, strict=True):
            with located(dag._title or "the graph"):
                if dag._weight_fault:
                    raise InputError(dag._weight_fault)
                own = {v: value for v, value in dag._attributes.get(key, {}).items() if v not in first}
                weights.append(weights_of(dag, key, own, is_cost=bool(weights)) | first)
                for other in dag._attributes:
                    if other not in keys and other.casefold() in (key.casefold(), f"{key}s".casefold()):
                        note(f"an attribute is not read, as it is not spelled {quoted(key)}", other)
                if named is not None and not weights[-1]:
                    hint = f"; it has {', '.join(columns)}" if columns else suggestion(key, dag._attributes)
                    raise InputError(f"no node has a {quoted(key)}{hint}")
        sizes, costs = ([given.get(v, 1) for v in range(len(dag.nodes))] for given in weights)
        notes = _defaults(dag, weights[0], {} if self.prices else weights[1])
        if self.prices:
            if not weights[0]:
                raise InputError("price: it is paid on sizes, and no node has one; --size-from or --weights gives them")
            if max(costs := self.prices.costs(dag.parents, sizes)) > MAX_WEIGHT:
                raise InputError("price: a call would cost more than 2^63 millionths; use a larger unit")
            notes += (self.prices.in_words() + " The nodes' own costs are not used." * bool(weights[1]),)
        scale = _scale(dag, costs, "prices" if self.prices else "costs")
        return Weights(list(map(int, sizes)), [int(cost * scale) for cost in costs]), notes, scale


def _scale(dag: Dag, costs: Sequence[Amount], source: str) -> int:
    """The least common denominator of the costs. The solvers add integers, so they get each cost times this."""
    scale, largest = 1, max(1, *costs)
    for v, cost in enumerate(costs):
        if scale % cost.denominator and largest * (scale := lcm(scale, cost.denominator)) > MAX_WEIGHT:
            places = len(str(MAX_WEIGHT // largest)) - 1
            cause = f"is too fine beside {largest:,}; round the {source} to {counted(places, 'decimal place')}"
            with located(dag._title or "the graph"):
                raise InputError(f"cost of node {quoted(dag._shown[v])}: {quoted(cost)} {cause}")
    return scale


def note_unshown_weights(dag: Dag) -> None:
    """A DAG is written out with its sizes and costs alone. Say which cannot be read, and what else may be one."""
    if dag._weight_fault:
        note(f"a weight is left out: {dag._weight_fault}")
    for key, values in dag._attributes.items():
        if key in ("size", "cost"):
            faults = []
            for v, value in values.items():
                try:
                    weights_of(dag, key, {v: value}, is_cost=key == "cost")
                except InputError as error:
                    faults.append(error)
            if faults:
                others = f", like {counted(len(faults) - 1, 'other')}" * (len(faults) > 1)
                note(f"{faults[0]}; it is shown as written{others}, and --weighted refuses it")
        elif key.casefold() in _LIKE_WEIGHTS or (
            key not in _LOOKS and any(_NUMERIC.match(quoted(value)) for value in values.values())
        ):
            note("attributes are left out, and are weights only if --size-from or --cost-from names them", key)


def _defaults(dag: Dag, sizes: Mapping[int, Amount], costs: Mapping[int, Amount]) -> tuple[str, ...]:
    """Beside sizes in the thousands, a size that was forgotten would pass for next to nothing."""
    if not sizes and not costs:
        others = "--size-from and --cost-from name other attributes, and --weights reads a table of them"
        return (f"No node has a size or a cost, so all are 1; {others}.",)
    notes = []
    steps = [v for v, parents in enumerate(dag.parents) if parents]
    for key, given, expected in (("size", sizes, range(len(dag.nodes))), ("cost", costs, steps)):
        if given and (bare := [dag._shown[v] for v in expected if v not in given]):
            others = f" and {counted(len(bare) - 1, 'other node')}" * (len(bare) > 1)
            notes.append(f"No {key} is given for {quoted(bare[0])}{others}, so it is 1.")
    return tuple(notes)


def _read_table(table: Table, dag: Dag, keys: tuple[str, str]) -> Attributes:
    index, seen = dag._index(), set()
    if isinstance(table, str | os.PathLike):
        rows = _read_csv(read_text(table), keys, index)
    elif isinstance(table, Mapping) and all(isinstance(row, Mapping) for row in table.values()):
        rows = [(0, str(node), row) for node, row in table.items()]
        if unread := {str(key): None for row in table.values() for key in row if key not in keys}:
            note("a key is not read", *unread)
    else:
        raise InputError('give a CSV file, or a mapping such as {"a": {"size": 3, "cost": 2}}')
    found: Attributes = {key: {} for key in keys}
    for line, name, row in rows:
        with located(f"line {line}") if line else nullcontext():
            if (v := index.find(name)) is None:
                raise InputError(f"the DAG has no node {quoted(name)}{suggestion(name, index)}")
            if v in seen:
                raise InputError(f"node {quoted(name)} is repeated")
        seen.add(v)
        for key in keys:
            if is_given(row.get(key)):
                found[key][v] = row[key]
    return found


def _read_csv(text: str, keys: tuple[str, str], index: Index) -> list[tuple[int, str, Mapping[str, Any]]]:
    def is_header(cells: list[str]) -> bool:
        names = {cell.casefold() for cell in cells}
        return not names.isdisjoint(_NODE_HEADERS) and not names.isdisjoint(key.casefold() for key in keys)

    def judge(row: Row, others: Sequence[Row]) -> IsRow:
        name = cell_at(row[1], _node_column(others[0][1]))
        if name in index:  # a title may be a node's name, but has no weight
            return IsRow.YES if row[0] > others[0][0] or any(map(str.isdigit, row[1])) else IsRow.NO
        return IsRow.MAYBE if name.casefold() in map(str.casefold, index) else IsRow.NO

    if not (rows := parse_csv(text, is_header, judge)):
        raise InputError(f"it needs a header, with node and {quoted(keys[0])} or {quoted(keys[1])}")
    header, node = [cell.casefold() for cell in rows[0][1]], _node_column(rows[0][1])
    if (twice := first_repeat(cell for cell in header if cell)) is not None:
        raise InputError(f"line {rows[0][0]}: the column {quoted(twice)} is repeated")
    if len(rows) == 1:
        raise InputError("no row follows the header")
    columns = {key: header.index(key.casefold()) for key in keys if key.casefold() in header}
    note_unread_columns(rows, [node, *columns.values()])
    numbers = (cell_at(cells, k) for _, cells in rows[1:] for k in columns.values())
    notation = Notation(numbers, has_semicolons(text, rows))
    read: list[tuple[int, str, Mapping[str, Any]]] = []
    for line, cells in rows[1:]:
        with located(f"line {line}"):
            require_width(cells, header)
            given = {key: cell_at(cells, k) for key, k in columns.items()}
            weights = {key: notation.plain(cell, whole=key == keys[0] or "," in cell) for key, cell in given.items()}
        read.append((line, cell_at(cells, node), weights))
    return read


def _node_column(header: list[str]) -> int:
    headings = [cell.casefold() for cell in header]
    return next(headings.index(name) for name in _NODE_HEADERS if name in headings)
