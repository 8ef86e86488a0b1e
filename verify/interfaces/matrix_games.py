"""Zero-sum games, solved exactly.

One player mixes the columns of a matrix to make the least row as large as possible, and the other mixes the rows to
hold every column down. Both reach the same value, so each mix proves that the other is best. With all entries made
positive, that is the linear programme "maximise the sum of y, where y times each column is at most 1". We solve it by
the simplex method in whole numbers, with Bland's rule against cycling.

>>> solve_game([[2, 0], [0, 1]])
Solution(value=Fraction(2, 3), rows=(1, 2), columns=(1, 2))
"""

from collections.abc import Sequence
from fractions import Fraction
from math import gcd
from typing import NamedTuple


class Solution(NamedTuple):
    """The value, and each player's best mix as whole shares."""

    value: Fraction
    rows: tuple[int, ...]
    columns: tuple[int, ...]


def solve_game(matrix: Sequence[Sequence[int]]) -> Solution:
    """No entry may be negative."""
    height, width = len(matrix), len(matrix[0])
    tableau = [[*(entry + 1 for entry in column), 1] for column in zip(*matrix, strict=True)] + [[-1] * height + [0]]
    free, basic, scale = list(range(height)), list(range(height, height + width)), 1
    while improving := [c for c in range(height) if tableau[-1][c] < 0]:
        c = min(improving, key=free.__getitem__)
        _, _, r = min((Fraction(row[-1], row[c]), basic[r], r) for r, row in enumerate(tableau[:-1]) if row[c] > 0)
        pivots, pivot = tableau[r], tableau[r][c]
        for row in tableau:
            if row is not pivots:
                factor = row[c]
                row[:] = [(entry * pivot - factor * other) // scale for entry, other in zip(row, pivots, strict=True)]
                row[c] = -factor
        pivots[c], scale, free[c], basic[r] = scale, pivot, basic[r], free[c]
    shares = dict(zip(basic, (row[-1] for row in tableau), strict=False))
    prices = dict(zip(free, tableau[-1], strict=False))
    rows, columns = [shares.get(k, 0) for k in range(height)], [prices.get(height + k, 0) for k in range(width)]
    return Solution(Fraction(scale, tableau[-1][-1]) - 1, _reduced(rows), _reduced(columns))


def _reduced(shares: list[int]) -> tuple[int, ...]:
    common = gcd(*shares)
    return tuple(share // common for share in shares)
