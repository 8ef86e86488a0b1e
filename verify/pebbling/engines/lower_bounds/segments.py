"""Lower bounds on the transfers of the classical families, by Hong and Kung's segment argument.

Cut a schedule into segments of L transfers each. A segment starts with at most C values in context and loads at most L
more, so all that it computes comes from k = C + L values. The most nodes that k values can lead to is the family's
*span*. A DAG of N computed nodes therefore needs N / span segments, and all but the last are full.

On a grid, k values lead to at most k(k - 1)/2 cells. With C = 4 and L = 4 that is 28, so the 900 cells of `grid:30`
take more than 32 segments: 128 loads, and then the store of the result. Each L up to 8C is tried.

These bounds hold with recomputation and sliding, but not with weights or with sources that are computed.
The checker does not know them.
"""

from collections.abc import Callable
from math import isqrt

from verify.pebbling.engines.proofs import LowerBound
from verify.pebbling.game import Game


def _lattice(k: int) -> int:
    """Any j nodes of a level read at least j + 1 of the level below, so each level has one value fewer to pass on."""
    return k * (k - 1) // 2


def _butterfly(k: int) -> int:
    """Two halves with a and b values, each on a row of its own, feed 2 min(a, b) nodes; by induction, k log2 k."""
    return int(k**k).bit_length() - 1


def _products(k: int) -> int:
    """With a and b operands and c running sums, a + b + c <= k, Loomis and Whitney allow sqrt(abc) products."""
    return isqrt(k**3 // 27)


_SPANS: dict[str, Callable[[int], int]] = {
    "grid": _lattice,
    "pyramid": _lattice,
    "fft": _butterfly,
    "matmul": _products,
}


def segment_bound(game: Game, family: str | None) -> LowerBound | None:
    if family not in _SPANS or game.weights or game.rules.inputs == "free" or game.rules.context > 2000:
        return None
    (calls, compulsory), span, context = game.compulsory, _SPANS[family], game.rules.context
    # A product's segment counts loads and stores, and each sum that it advances is stored or is red at its end.
    # The others count loads alone. Inputs and emits count as loads and stores, and are then taken off.
    both, sources, sinks = family == "matmul", len(game.given), len(game.sinks)
    lengths = {max(1, context * k // 8) for k in range(1, 65)}
    least = max(length * ((calls - 1) // max(1, span(context * (1 + both) + length))) for length in lengths)
    streamed = sources + sinks * both
    least += -streamed if game.rules.inputs == "stream" else sinks * (not both)
    return LowerBound("segments", [(calls, least)], None) if calls and least > compulsory else None
