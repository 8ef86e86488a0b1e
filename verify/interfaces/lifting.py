"""The exact solution of a large sparse linear system, by iterative refinement and rational reconstruction.

Floats guess the next 28 binary digits of the solution. What the guess leaves unexplained, the residual, is kept in
exact integers and is solved for in the next round, so the floats' errors never add up. Once there are enough digits,
continued fractions turn them into rationals. Those are accepted only if they satisfy the system exactly.

The system is that of `geometric`. Take one variable in a record, runs of mean 1, and a start at state 0. Then
4 v[0] - (v[0] + v[1]) = 1 and 4 v[1] - (v[0] + v[1]) = 0, so three samples in four are state 0:

>>> weights = lifted_solution([[0, 0], [1, 1]], diagonal=4, step=1, sources=[1, 0])
>>> weights[0] / sum(weights)
0.75
"""

import math
from collections.abc import Iterator

import numpy as np
from flint import fmpz
from numpy.typing import NDArray

_BITS = 28  # in a digit


def lifted_solution(images: list[list[int]], diagonal: int, step: int, sources: list[int]) -> list[int]:
    """Whole numbers proportional to the v with diagonal * v[y] - step * (sum of v[x] over x -> y) = sources[y]."""
    approximation, bits = np.zeros(len(sources), dtype=object), 0
    digits = _digits(images, diagonal, step, sources)
    count = 4 + max(sources).bit_length() // _BITS
    while True:
        approximation = (approximation << count * _BITS) + _joined([next(digits) for _ in range(count)])
        bits += count * _BITS
        candidate = _reconstructed(approximation.tolist(), bits)
        if candidate and _solves(images, diagonal, step, sources, candidate):
            return candidate
        count = bits // _BITS // 2


def _digits(images: list[list[int]], diagonal: int, step: int, sources: list[int]) -> Iterator[NDArray[np.int64]]:
    """The digits of the solution for the sources scaled into [0, 1). They are signed, and may overlap."""
    size, writes = len(sources), len(images)
    targets = np.array(images, dtype=np.int64).ravel()
    contraction = step * writes / diagonal
    sweeps = math.ceil((_BITS + math.log2(size) + 4) / -math.log2(contraction))

    def inflow(vector: NDArray[np.float64]) -> NDArray[np.float64]:
        return np.bincount(targets, np.tile(vector, writes), size).astype(np.float64, copy=False)

    pending = math.ceil(max(sources).bit_length() / _BITS)  # long sources enter a digit at a time
    residual = np.zeros(size, dtype=np.int64)
    while True:
        residual <<= _BITS
        if pending:
            pending -= 1
            residual += np.array([source >> pending * _BITS & (1 << _BITS) - 1 for source in sources], dtype=np.int64)
        guess = base = residual / diagonal
        for _ in range(sweeps):
            guess = base + step / diagonal * inflow(guess)
        digit = np.rint(guess).astype(np.int64)
        arriving = np.zeros(size, dtype=np.int64)
        np.add.at(arriving, targets, np.tile(digit, writes))
        residual -= diagonal * digit - step * arriving
        if np.abs(residual).max() >> 62 - _BITS:
            raise OverflowError("the residual has outgrown its integers")
        yield digit


def _joined(digits: list[NDArray[np.int64]]) -> NDArray[np.object_]:
    half = len(digits) // 2
    if not half:
        return digits[0].astype(object)
    return np.asarray((_joined(digits[:half]) << (len(digits) - half) * _BITS) + _joined(digits[half:]))


def _reconstructed(approximation: list[int], bits: int) -> list[int] | None:
    """Numerators over a common denominator of under half the bits, if the approximation has such."""
    denominator, one = fmpz(1), fmpz(1) << bits
    tolerance = one >> bits // 2
    for value in approximation:
        remainder = denominator * value % one
        if min(remainder, one - remainder) > tolerance:
            denominator *= _denominator_near(remainder, one, tolerance)
            if denominator.bit_length() > bits // 2 - 16:
                return None
    return [int((denominator * value + (one >> 1)) >> bits) for value in approximation]


def _denominator_near(value: fmpz, one: fmpz, tolerance: fmpz) -> fmpz:
    """The least q for which q * value is within the tolerance of a multiple of `one`, by continued fractions."""
    previous, current, q_previous, q = one, value, fmpz(0), fmpz(1)
    while current > tolerance:
        quotient, remainder = divmod(previous, current)
        previous, current, q_previous, q = current, remainder, q, q_previous + quotient * q
    return q


def _solves(images: list[list[int]], diagonal: int, step: int, sources: list[int], candidate: list[int]) -> bool:
    """Whether the matrix takes the candidate to a positive multiple of the sources."""
    result = [diagonal * value for value in candidate]
    for image in images:
        for y, value in zip(image, candidate, strict=True):
            result[y] -= step * value
    total, expected = sum(result), sum(sources)
    return total > 0 and all(value * expected == source * total for value, source in zip(result, sources, strict=True))
