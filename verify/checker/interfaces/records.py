"""A placement, the entries that it changes, and the record that it stands for."""

from collections.abc import Sequence
from fractions import Fraction
from itertools import compress
from math import prod
from operator import mul, ne
from typing import Any

from ..reading import field, require, same_items
from .laws import unlawful_among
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
    # Positions are numbered cube by cube, with the values as digits.
    strides, scale = [prod(table.sizes[:i]) for i in range(table.m)], sum(weights)
    within = {label: sum(map(mul, label, strides)) for label in {label for _, label in where}}
    numbers = [cube * table.cube_size + within[label] for cube, label in where]
    state_at = dict(zip(numbers, table.states, strict=True))
    digits = [[label[i] for _, label in where] for i in range(table.m)]
    wanted: list[dict[str, Any]] = []
    columns: list[list[int]] = []
    for i, write in [(i, None) for i in range(table.m)] + table.writes:
        old: Sequence[object]
        new: Sequence[object]
        if write is None:
            old, new = [reading[i] if reading[i] >= 0 else -1 for reading in table.readings], digits[i]
        else:
            old = [table.states[y] for y in table.setters[table.firsts[i] + write]]
            new = [state_at.get(k + (write - a) * strides[i]) for k, a in zip(numbers, digits[i], strict=True)]
        columns.append(list(compress(range(table.n), map(ne, old, new))))
        for x in () if claimed is UNLISTED else columns[-1]:
            entry = {"state": table.states[x], "variable": table.variables[i], "write": write}
            wanted.append(entry | {"old": old[x], "new": new[x], "mass": str(Fraction(weights[x], scale))})
    if claimed is not UNLISTED:
        same_items(claimed, wanted, "the disagreements")
    return columns


def check_record(table: Table, where: list[Position], model: Any, start: Any) -> None:
    """Require `model` to be the placement's record: lawful, with the states where the placement has them."""
    added = sorted(set(field(model, "states", dict)) - set(table.states))
    record = read_table(({"order": list(table.variables)} if table.values else {}) | model, [*table.states, *added])
    is_alike = record.variables == table.variables and repr(record.values) == repr(table.values)
    require(is_alike and model.get("start") == start, "the model is of another question")
    require(not unlawful_among(record, range(record.n)), "the model breaks a law")
    # In a lawful model, writing the first value of each variable leads to one state for each cube.
    corners = list(range(table.n))
    for first in record.firsts[:-1]:
        corners = [record.setters[first][x] for x in corners]
    cubes, count = [cube for cube, _ in where], record.n // table.cube_size
    paired = len(set(zip(corners, cubes, strict=True))) == len(set(corners)) == len(set(cubes)) == count
    require(paired and record.readings[: table.n] == [label for _, label in where], "the model is not the placement's")
