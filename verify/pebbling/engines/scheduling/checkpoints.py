"""Where to keep checkpoints on a chain of cuts, so that it is reversed in a given room with the fewest calls.

To reverse the blocks between two cuts, the first of which is held, go forwards to some cut between them and hold that
too. Reverse the far part in the room that is left, let that cut go, and reverse the near part. Or else compute the
first block, save all that its stage reads, and reverse the rest beside that. Two planners choose among these:

- `Binomial` takes the split of Griewank's binomial schedule, known as Revolve. It is the best if all blocks are alike,
  and takes no time on a chain of any length.
- `Table` tries every split by dynamic programming over the two cuts and the room. It suits uneven sizes and costs.

Below, the chain 0, 1, 2, 3, 4 is read backwards by 5 to 9, with room for two of its values beside the source:

>>> from verify.pebbling.engines.scheduling.cuts import chains_of
>>> from verify.pebbling.engines.scheduling.liveness import without_waste
>>> from verify.pebbling.game import Game
>>> from verify.pebbling.rules import Rules
>>> game = Game([[], [0], [1], [2], [3], [4], [3, 5], [2, 6], [1, 7], [0, 8]], Rules(4, 0, "stream", sliding=True))
>>> chain = next(chains_of(game, range(10), most_blocks=10))
>>> without_waste(game, reversal(Table(chain, 4), [(0, 4, 4)], limit=100))
[0, 1, 2, 3, 4, 5, 6, 2, 7, 8, 9]
"""

from collections.abc import Sequence
from itertools import accumulate, count
from math import comb, gcd
from typing import Protocol

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from verify.pebbling.engines.scheduling.cuts import Chain

_LEVELS = 240  # amounts of room that the table tells apart

Part = tuple[int, int, int]  # two cuts, and the room for reversing the blocks between them, beside the first cut


class Planner(Protocol):
    chain: Chain

    def split(self, first: int, last: int, room: int) -> tuple[int, int, bool] | None:
        """The next cut to hold, the room that is left, and whether the block before it is saved. None if none fits."""


def reversal(planner: Planner, parts: Sequence[Part], limit: int) -> list[int] | None:
    """The steps that reverse a chain in these parts, or None if they pass the limit or do not fit.

    Blocks are run whole, so some steps are wasted. The first cut of each part is kept until that part is done.
    """
    blocks = planner.chain.blocks
    steps = [v for block in blocks[: parts[-1][0]] for v in block.steps]
    waiting: list[Part | list[int]] = list(parts)
    while waiting and len(steps) <= limit:
        if isinstance(part := waiting.pop(), list):
            steps += part
            continue
        first, last, room = part
        if last == first + 1:
            steps += blocks[first].steps + blocks[first].stage
        elif split := planner.split(first, last, room):
            cut, left, saved = split
            steps += [v for block in blocks[first:cut] for v in block.steps]
            waiting += [blocks[first].stage if saved else (first, cut, room), (cut, last, left)]
        else:
            return None
    return None if waiting else steps


class Binomial:
    """Counts the room in checkpoints of a `typical` size. Of the splits that are best then, it takes the narrowest."""

    def __init__(self, chain: Chain, typical: int) -> None:
        self.chain, self.typical, blocks = chain, max(1, typical), chain.blocks
        # Up to each block, the room that is enough with no further checkpoint.
        finishing = accumulate(
            (width + block.to_finish for width, block in zip(chain.widths, blocks, strict=False)), max
        )
        passing = accumulate((block.to_pass for block in blocks), max, initial=0)
        self._reserve = [max(a, b + block.background) for a, b, block in zip(finishing, passing, blocks, strict=False)]
        self.least_room = max(self._reserve)

    def split(self, first: int, last: int, room: int) -> tuple[int, int, bool] | None:
        widths, length, spare = self.chain.widths, last - first, room - self._reserve[last - 1]
        cut, slots = last - 1, min(length, 1 + spare // self.typical)
        if slots > 1:
            # With s slots and no block run more than r times, comb(s + r, s) blocks can be reversed.
            runs = next(r for r in count(1) if comb(slots + r, slots) >= length)
            least = max(1, comb(slots + runs - 2, slots), length - comb(slots + runs - 1, slots - 1))
            most = min(comb(slots + runs - 1, slots), length - comb(slots + runs - 2, slots - 1))
            narrowest = min(range(first + most, first + least - 1, -1), key=widths.__getitem__)
            cut = narrowest if widths[narrowest] <= spare else cut
        return cut, room - widths[cut], False


class Table:
    """The least cost for every two cuts and every room up to `most_room`. Sizes are rounded, so a plan may not fit."""

    def __init__(self, chain: Chain, most_room: int) -> None:
        self.chain, blocks, n = chain, chain.blocks, len(chain.blocks)
        amounts = [size for *_, size in chain.spans] + [room for block in blocks for room in block[4:]]
        self.unit = max(gcd(*amounts), -(-most_room // _LEVELS), 1)
        self._levels = levels = most_room // self.unit + 1
        self._blocks = {key: np.array([getattr(b, key) for b in blocks], dtype=float) for key in blocks[0]._fields[2:]}
        self._before = np.concatenate([[0], self._blocks["cost"].cumsum()])
        self._rooms = np.arange(levels) * float(self.unit)
        added = np.zeros((n + 1, n + 1))  # what one cut holds that an earlier one does not
        for first, last, size in chain.spans:
            added[:first, first : last + 1] += size
        self._added = np.minimum(levels, np.rint(added / self.unit)).astype(int)
        self._saved = np.minimum(levels, np.rint(self._blocks["saved"] / self.unit)).astype(int)
        passing = np.triu(self._blocks["to_pass"] - np.array(chain.widths[1:], dtype=float) + added[:n, 1:], 1)
        self._to_reach = np.maximum.accumulate(passing + np.diag(self._blocks["to_leave"]), axis=1)
        # Each row has a margin of rooms below 0, so that taking room away is a shift of a window.
        padded = np.full((n + 1, n + 1, 2 * levels), np.inf)
        self._costs, self._shifted = padded[:, :, levels:], sliding_window_view(padded, levels, axis=2)
        for first in reversed(range(n)):
            fits = self._rooms >= blocks[first].to_finish
            self._costs[first, first + 1, fits] = blocks[first].stage_cost
            for last in range(first + 2, n + 1):
                self._costs[first, last] = self._choices(first, last).min(axis=0)

    def _choices(self, first: int, last: int) -> NDArray[np.float64]:
        """The cost in each room. Row 0 saves the first block, and row k holds the kth cut from the first."""
        block, levels = self.chain.blocks[first], self._levels
        cuts, rooms = np.arange(first, last), self._rooms - self._blocks["background"][last - 1]
        shifts = self._added[first, first:last].copy()
        cuts[0], shifts[0] = first + 1, self._saved[first]
        costs: NDArray[np.float64] = self._shifted[cuts, last, levels - shifts]
        costs[0] += max(block.cost, block.stage_cost)
        costs[0, (rooms < block.to_save) | (self._rooms < block.to_finish)] = np.inf
        costs[1:] += self._costs[first, first + 1 : last]
        costs[1:] += (self._before[first + 1 : last] - self._before[first])[:, None]
        costs[1:][rooms < self._to_reach[first, first : last - 1, None]] = np.inf
        return costs

    def split(self, first: int, last: int, room: int) -> tuple[int, int, bool] | None:
        if (level := min(self._levels, int(self._rooms.searchsorted(room, side="right"))) - 1) < 0:
            return None
        costs = self._choices(first, last)[:, level]
        if costs[row := int(costs.argmin())] == np.inf:
            return None
        shift = self._added[first, first + row] if row else self._saved[first]
        return first + max(row, 1), room - int(shift) * self.unit, not row
