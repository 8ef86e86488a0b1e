"""The exact chance that a plurality vote is wrong.

With one wrong answer this is a binomial tail: 3 votes at 10% fail if 2 or 3 are wrong, which has chance 2.8%.

With more, count the sequences of votes in which the most frequent answer comes exactly j times. The sequences in which
none comes more than j times are a coefficient of (1 + x + x²/2! + ... + x^j/j!) to the power of the number of answers.
By symmetry the right answer wins an equal share of these, and each that it wins has the same chance.
"""

from functools import lru_cache
from typing import Any

from flint import arb, arb_poly, ctx, fmpq, fmpq_poly, fmpz

from verify.costs.numerics.tails import binomial_tail


def max_votes(alternatives: int) -> int:
    """Up to here the distribution takes about a second. Its cost grows with the square of the votes, and more."""
    return 1_000_000 if alternatives == 1 else 400 if alternatives <= 8 else 150


def plurality_error(votes: Any, error: Any, alternatives: Any) -> Any:
    """Each vote is right, or else one of the alternatives at random. A tie is broken at random.

    >>> plurality_error(fmpq(3), fmpq(1, 10), fmpq(1))
    7/250
    """
    m, wrong = (int(x.unique_fmpz() if isinstance(x, arb) else x.p) for x in (votes, alternatives))
    if m == 1 or error == 0:
        return error
    if wrong == 1:  # an even number is as good as one fewer
        return binomial_tail(m - 1 + m % 2, (m + 1) // 2, error)
    # By symmetry, of all ballots whose highest count is j the right answer wins one in every wrong + 1.
    counts = _ballots(m, wrong + 1, ctx.prec if isinstance(error, arb) else 0)
    wins = sum(count * (1 - error) ** j * (error / wrong) ** (m - j) for j, count in enumerate(counts) if j)
    return 1 - wins / (wrong + 1)


@lru_cache(maxsize=256)
def _ballots(votes: int, answers: int, bits: int) -> list[Any]:
    """For each j, the sequences of votes whose most frequent answer comes j times. Exact if `bits` is 0."""
    kind, polynomial = (arb, arb_poly) if bits else (fmpq, fmpq_poly)
    exponential = [kind(1) / fmpz.fac_ui(j) for j in range(votes // 2 + 1)]
    counts, below = [], kind(0)
    for j in range(votes + 1):
        if 2 * j > votes:
            counts.append(kind(answers * fmpz.bin_uiui(votes, j)) * kind(answers - 1) ** (votes - j))
            continue
        at_most = _coefficient(polynomial(exponential[: j + 1]), answers, votes) * fmpz.fac_ui(votes)
        counts.append(at_most - below)
        below = at_most
    return counts


def _coefficient(base: Any, exponent: int, degree: int) -> Any:
    if exponent * base.degree() < degree:
        return base[0] * 0
    result = base
    for bit in bin(exponent)[3:]:
        for factor in (result, base)[: 1 + int(bit)]:
            result = type(base)((result * factor).coeffs()[: degree + 1])
    return result[degree]
