"""Local exactness, straight from its definition.

A state is exact to depth d if each word of at most d writes from it ends at a state that reads the predicted label, and
words with the same prediction end at the same state. A state with an unlisted reading predicts no label, so its depth
is 0.
"""

from collections.abc import Iterable
from functools import cache
from math import inf
from random import Random

from .table import Table


def exact_depth(table: Table, samples: Iterable[int]) -> float:
    """The greatest depth to which all these states are exact: a whole number, or infinity."""

    @cache
    def ends(y: int) -> list[int] | None:
        """Where the writes lead from y, unless one of those states does not read as predicted."""
        label, found = table.readings[y], [setter[y] for setter in table.setters]
        predicted = [(*label[:i], a, *label[i + 1 :]) for i, a in table.writes]
        return found if [table.readings[z] for z in found] == predicted else None

    def depth(x: int, most: float) -> float:
        """The depth of x, or `most` if that is less."""
        if min(table.readings[x]) < 0:
            return 0
        ball, newest, length = {x}, {x}, 0
        while length < most:
            rows = [row for y in newest if (row := ends(y))]
            if len(rows) < len(newest):
                return length
            newest = set().union(*rows) - ball
            ball |= newest
            if len({labels[y] for y in ball}) < len(ball):  # two words with one prediction end apart
                return length
            if not newest:  # no write leaves these states, and each does what it would in a cube
                in_lawful_cubes.update(ball)
                break
            length += 1
        return most

    numbers: dict[tuple[int, ...], int] = {}
    labels = [numbers.setdefault(label, len(numbers)) for label in table.readings]
    order, least, in_lawful_cubes = sorted(samples), inf, set[int]()
    Random(0).shuffle(order)  # any order gives the same answer, but a mixed one soon meets a shallow state
    for x in order:
        if x not in in_lawful_cubes:
            least = depth(x, least)
    return least
