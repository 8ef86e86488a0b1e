"""Local exactness, straight from its definition.

A state is exact to depth d if each word of at most d writes from it ends at a state that reads the predicted label, and
words with the same prediction end at the same state. A state with an unlisted reading predicts no label, so its depth
is 0.
"""

from collections.abc import Iterable
from math import inf
from random import Random

from .table import Table


def exact_depth(table: Table, samples: Iterable[int]) -> float:
    """The greatest depth to which all these states are exact: a whole number, or infinity."""
    order, least, in_lawful_cubes = sorted(samples), inf, set[int]()
    Random(0).shuffle(order)  # any order gives the same answer, but a mixed one soon meets a shallow state
    for x in order:
        if x not in in_lawful_cubes:
            least = _depth(table, x, least, in_lawful_cubes)
    return least


def _depth(table: Table, x: int, most: float, in_lawful_cubes: set[int]) -> float:
    """The depth of x, or `most` if that is less."""
    if min(table.readings[x]) < 0:
        return 0
    end_of, newest, length = {table.readings[x]: x}, {x}, 0
    while length < most:
        known = set(end_of.values())
        for y in newest:
            label = table.readings[y]
            for (i, a), setter in zip(table.writes, table.setters, strict=True):
                predicted, end = (*label[:i], a, *label[i + 1 :]), setter[y]
                if table.readings[end] != predicted or end_of.setdefault(predicted, end) != end:
                    return length
        newest, length = set(end_of.values()) - known, length + 1
        if not newest:  # no write leaves these states, and each does what it would in a cube
            in_lawful_cubes |= known
            break
    return most
