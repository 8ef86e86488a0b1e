"""The linear system behind geometric runs, solved exactly.

With mean a/b and W[x][y] the number of setters that lead from x to y, the measure is proportional to the
solution of (d I - a W^T) v = start, where d = 2m (a + b). Only reachable states have a row.
"""

from collections.abc import Sequence
from fractions import Fraction

from verify.errors import InputError

_DENSE_ROWS = 400  # up to here a dense solve is quickest
_MAX_DENSE_ROWS = 6000


def geometric_weights(setters: Sequence[Sequence[int]], start: list[int], mean: Fraction) -> list[int]:
    """Whole weights that are proportional to the sample measure."""
    reached = [x for x, weight in enumerate(start) if weight]
    row_of = {x: row for row, x in enumerate(reached)}
    for x in reached:  # grows while it is read: a breadth-first search
        for setter in setters:
            if setter[x] not in row_of:
                row_of[setter[x]] = len(reached)
                reached.append(setter[x])
    images = [[row_of[setter[x]] for x in reached] for setter in setters]
    diagonal, sources = len(setters) * (mean.numerator + mean.denominator), [start[x] for x in reached]
    # Lifting iterates in floats, which takes longer the longer the runs are.
    if (
        len(reached) > _DENSE_ROWS
        and diagonal < 1 << 20
        and (mean < len(reached) / 50 or len(reached) > _MAX_DENSE_ROWS)
    ):
        from verify.interfaces.lifting import lifted_solution

        solution = lifted_solution(images, diagonal, mean.numerator, sources)
    else:
        solution = _dense_solution(images, diagonal, mean.numerator, sources)
    return [solution[row_of[x]] if x in row_of else 0 for x in range(len(start))]


def _dense_solution(images: list[list[int]], diagonal: int, step: int, sources: list[int]) -> list[int]:
    from flint import fmpz_mat

    size = len(sources)
    if size > _MAX_DENSE_ROWS:
        raise InputError(f"run mean: on {size:,} reachable states it needs a shorter numerator and denominator")
    matrix = fmpz_mat(size, size)
    for x in range(size):
        matrix[x, x] += diagonal
        for image in images:
            matrix[image[x], x] -= step
    numerators, _ = matrix.solve(fmpz_mat(size, 1, sources)).numer_denom()
    return [int(value) for value in numerators.entries()]
