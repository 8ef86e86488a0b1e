"""A placement, the entries that it changes, and the record that it stands for."""

from collections.abc import Iterator
from fractions import Fraction
from typing import Any

from ..reading import field, require, same_items
from .laws import is_unlawful
from .packed import UNLISTED
from .table import Table, read_table

Position = tuple[int, tuple[int, ...]]  # cube and label


def read_placement(table: Table, placement: dict[str, Any], added: bool) -> list[Position]:
    require(set(placement) == set(table.states), "the placement does not name exactly the states")
    spots = [placement[state] for state in table.states]
    where = [(field(spot, "cube", int), table.read_label(spot.get("label"))) for spot in spots]
    require(len(set(where)) == table.n, "two states share a position")
    require(added or len({cube for cube, _ in where}) * table.cube_size == table.n, "a cube is left incomplete")
    return where


def changed_states(table: Table, weights: list[int], where: list[Position], claimed: Any) -> list[list[int]]:
    """For each column, the states at which the placement changes it. Requires `claimed` to list just those entries."""
    state_at, scale = dict(zip(where, table.states, strict=True)), sum(weights)
    wanted: list[dict[str, Any]] = []
    columns: list[list[int]] = []
    for i, write in [(i, None) for i in range(table.m)] + table.writes:
        cells: Iterator[tuple[object, object]]
        if write is None:
            cells = ((max(reading[i], -1), label[i]) for reading, (_, label) in zip(table.readings, where, strict=True))
        else:
            after = (state_at.get((cube, (*label[:i], write, *label[i + 1 :]))) for cube, label in where)
            cells = zip(map(table.states.__getitem__, table.setters[table.firsts[i] + write]), after, strict=True)
        columns.append([])
        for x, (old, new) in enumerate(cells):
            if old != new:
                columns[-1].append(x)
                if claimed is not UNLISTED:
                    entry = {"state": table.states[x], "variable": table.variables[i], "write": write}
                    wanted.append(entry | {"old": old, "new": new, "mass": str(Fraction(weights[x], scale))})
    if claimed is not UNLISTED:
        same_items(claimed, wanted, "the disagreements")
    return columns


def check_record(table: Table, where: list[Position], model: Any, start: Any) -> None:
    """Require `model` to be the placement's record: lawful, with the states where the placement has them."""
    added = sorted(set(field(model, "states", dict)) - set(table.states))
    record = read_table(({"order": list(table.variables)} if table.values else {}) | model, [*table.states, *added])
    is_alike = record.variables == table.variables and repr(record.values) == repr(table.values)
    require(is_alike and model.get("start") == start, "the model is of another question")
    require(not any(is_unlawful(record, x) for x in range(record.n)), "the model breaks a law")
    # In a lawful model, writing the first value of each variable leads to one state for each cube.
    corners = list(range(table.n))
    for first in record.firsts[:-1]:
        corners = [record.setters[first][x] for x in corners]
    cubes, count = [cube for cube, _ in where], record.n // table.cube_size
    paired = len(set(zip(corners, cubes, strict=True))) == len(set(corners)) == len(set(cubes)) == count
    require(paired and record.readings[: table.n] == [label for _, label in where], "the model is not the placement's")
