"""Comparing a position with all the labels that hold the same values, in a few additions.

`reduced` and `weighted_labels` say when a label *dominates* a position: it has no more calls, and no more transfers
even with the loads and stores that lead from the position to it. The labels with the same values are a *bucket*, and
there can be hundreds.

Call a value *unstored* if it is red and not blue. From the position, a load is needed for each value that only the
label has red, and a store for each that only the position has unstored. So, counting values by their sizes, the label
has few enough transfers if this *margin* is not negative:

    (the position's transfers - its unstored values) - (the label's transfers + its red values)
        + the values that both have red + the values that both have unstored

Say a label has x red and unstored, y blue, and 5 transfers. A position has x blue, y red and unstored, and 7 transfers.
The margin is (7 - 1) - (5 + 1) + 0 + 0 = 0, which is right: a store of y and a load of x use up the difference.

The margins of all labels are the fields of one long integer, so each term is added to all of them at once. A field
starts with its highest bit set, the *guard*, and is too wide to overflow. So the guard is set in the end exactly if the
margin is not negative.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from math import inf
from operator import itemgetter

from .backward import BackwardSteps, Label


def marks(rules: BackwardSteps, red: int, unstored: int) -> list[int]:
    """Of n nodes, v has the *mark* v if it is red, and also n + v if it is unstored."""
    return rules.members(unstored << len(rules.parents) | red)


class Bucket:
    """Some labels, at least one, that hold the same values."""

    __slots__ = "_calls", "_dearest", "_guards", "_margins", "_ones", "_shared", "_width"

    def __init__(self, rules: BackwardSteps, labels: Iterable[Label]) -> None:
        ordered = sorted(labels, key=itemgetter(2), reverse=True)  # the highest field has the fewest calls
        self._calls: list[float] = [inf, *map(itemgetter(2), ordered)]  # by field, from 1
        whole = rules.size(ordered[0][0] | ordered[0][1])
        self._dearest = max(map(itemgetter(3), ordered)) + whole  # with more, no margin is negative either
        self._width = (self._dearest + 2 * whole).bit_length() + 1
        shared, sizes, n = defaultdict[int, int](int), rules.game.sizes, len(rules.parents)
        ones, owed, one = 0, 0, 1
        for red, blue, _, transfers in ordered:
            for mark in marks(rules, red, red & ~blue):
                shared[mark] += sizes[mark % n] * one
            ones, owed, one = ones + one, owed + (transfers + rules.size(red)) * one, one << self._width
        self._shared, self._ones, self._guards = shared, ones, ones << self._width - 1
        self._margins = self._guards - owed

    def dominates(self, marked: list[int], images: Sequence[int], calls: int, net: int) -> bool:
        """Whether some label dominates a position whose transfers, less its unstored values, are `net`.

        The position has the `marked` marks, which `images` renames to those of the bucket's values.
        """
        shared, margins = self._shared, self._margins + (net if net < self._dearest else self._dearest) * self._ones
        for mark in marked:
            margins += shared[images[mark]]
        highest: int = (margins & self._guards).bit_length() // self._width  # of the fields that kept their guard
        return self._calls[highest] <= calls
