"""The sizes and costs of nodes: from their attributes, or from a table beside the DAG."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

from verify.errors import InputError, counted, located, printable, quoted, suggestion
from verify.exact import rational
from verify.pebbling.dag import Attributes, Dag, is_given, weights_of
from verify.pebbling.game import Weights
from verify.reading.files import FileName, first_repeat, read_text, shown
from verify.reading.footers import summary_label
from verify.reading.names import Index
from verify.reading.tables import Notation, has_semicolons, parse_csv

Table: TypeAlias = FileName | Mapping[Any, Mapping[str, Any]]

_NODE_HEADERS = ("node", "id", "name", "task")


@dataclass(frozen=True)
class Weighing:
    """What the user has said about weights. Naming their source implies `weighted`."""

    weighted: bool = False
    table: Table | None = None
    size_from: str | None = None
    cost_from: str | None = None

    def applied(self, dag: Dag) -> tuple[Weights | None, tuple[str, ...]]:
        """The weights if they are wanted, and a note where the user may expect otherwise."""
        unnamed = self.table is None and self.size_from is None and self.cost_from is None
        columns = [key for key in dag._attributes if dag._has_columns]
        if unnamed and not self.weighted:
            found = [
                f"{key}s" for key in ("size", "cost") if any(map(_is_number, dag._attributes.get(key, {}).values()))
            ]
            if columns:
                return None, ("The file's further columns are ignored; if they are weights, --size-from names one.",)
            return None, (f"The nodes' {' and '.join(found)} are ignored; --weighted uses them.",) * bool(found)
        if unnamed and columns:
            cause = f"a hyperDAG's columns ({', '.join(columns[:8])}) may hold weights or type codes"
            raise InputError(f"{printable(dag._title)}: {cause}; say which are weights with --size-from or --cost-from")
        with located(shown(self.table) if isinstance(self.table, str | os.PathLike) else "weights"):
            keys = (
                "size" if self.size_from is None else self.size_from,
                "cost" if self.cost_from is None else self.cost_from,
            )
            table = {} if self.table is None else _read_table(self.table, dag, keys)
            listed = [weights_of(dag, key, table.get(key, {})) for key in keys]
        weights = []
        for key, named, first in zip(keys, (self.size_from, self.cost_from), listed, strict=True):
            with located(dag._title or "the graph"):
                if dag._weight_fault:
                    raise InputError(dag._weight_fault)
                own = {v: value for v, value in dag._attributes.get(key, {}).items() if v not in first}
                weights.append(weights_of(dag, key, own) | first)
                if named is not None and not weights[-1]:
                    hint = f"; it has {', '.join(columns)}" if columns else suggestion(key, dag._attributes)
                    raise InputError(f"no node has a {quoted(key)}{hint}")
        n = len(dag.nodes)
        return Weights(*([given.get(v, 1) for v in range(n)] for given in weights)), _defaults(dag, *weights)


def _defaults(dag: Dag, sizes: Mapping[int, int], costs: Mapping[int, int]) -> tuple[str, ...]:
    """Beside sizes in the thousands, a size that was forgotten would pass for next to nothing."""
    if not sizes and not costs:
        others = "--size-from and --cost-from name other attributes, and --weights reads a table of them"
        return (f"No node has a size or a cost, so all are 1; {others}.",)
    bare = [name for v, name in enumerate(dag.names) if v not in sizes] if sizes else []
    others = f" and {counted(len(bare) - 1, 'other node')}" * (len(bare) > 1)
    return (f"No size is given for {quoted(bare[0])}{others}, so it is 1.",) if bare else ()


def _is_number(value: object) -> bool:
    try:
        rational(value)
    except InputError:
        return False
    return True


def _read_table(table: Table, dag: Dag, keys: tuple[str, str]) -> Attributes:
    if isinstance(table, str | os.PathLike):
        rows = _read_csv(read_text(table), keys, dag)
    elif isinstance(table, Mapping) and all(isinstance(row, Mapping) for row in table.values()):
        rows = [("", str(node), row) for node, row in table.items()]
    else:
        raise InputError('give a CSV file, or a mapping such as {"a": {"size": 3, "cost": 2}}')
    index, seen = Index(dag.names), set()
    found: Attributes = {key: {} for key in keys}
    for place, name, row in rows:
        if (v := index.find(name)) is None:
            raise InputError(f"{place}the DAG has no node {quoted(name)}{suggestion(name, index)}")
        if v in seen:
            raise InputError(f"{place}node {quoted(name)} is repeated")
        seen.add(v)
        for key in keys:
            if is_given(row.get(key)):
                found[key][v] = row[key]
    return found


def _read_csv(text: str, keys: tuple[str, str], dag: Dag) -> list[tuple[str, str, Mapping[str, Any]]]:
    def is_header(cells: list[str]) -> bool:
        names = {cell.casefold() for cell in cells}
        return not names.isdisjoint(_NODE_HEADERS) and not names.isdisjoint(key.casefold() for key in keys)

    if not (rows := parse_csv(text, is_header)):
        raise InputError(f"it needs a header, with node and {quoted(keys[0])} or {quoted(keys[1])}")
    header = [cell.casefold() for cell in rows[0][1]]
    node = next(name for name in _NODE_HEADERS if name in header)
    if (twice := first_repeat(cell for cell in header if cell)) is not None:
        raise InputError(f"line {rows[0][0]}: the column {quoted(twice)} is repeated")
    if (label := summary_label(rows[-1][1])) and label.casefold() not in map(str.casefold, dag.names):
        rows.pop()
    if len(rows) == 1:
        raise InputError("no row follows the header")
    places = [header.index(key.casefold()) for key in keys if key.casefold() in header]
    numbers = (cell for _, cells in rows[1:] for k in places for cell in cells[k : k + 1])
    notation = Notation(numbers, has_semicolons(text, rows))
    read: list[tuple[str, str, Mapping[str, Any]]] = []
    for line, cells in rows[1:]:
        if any(cells[len(header) :]):  # such as 1,200 for 1200
            raise InputError(f"line {line}: {counted(len(cells), 'cell')}, where the header has {len(header)}")
        row = dict(zip(header, cells, strict=False))
        with located(f"line {line}"):
            weights = {key: notation.plain(row.get(key.casefold(), ""), whole=True) for key in keys}
        read.append((f"line {line}: ", row.get(node, ""), weights))
    return read
