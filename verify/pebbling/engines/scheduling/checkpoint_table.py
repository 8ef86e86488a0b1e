"""Checkpoints for a chain with uneven sizes and costs, by dynamic programming over two cuts and the room.

The choices are those of `checkpoints`, and all of them are tried.

Below, the chain 0, 1, 2, 3, 4 is read backwards by 5 to 9, with room for two of its values beside the source:

>>> from verify.pebbling.engines.scheduling.checkpoints import reversal
>>> from verify.pebbling.engines.scheduling.cuts import chains_of
>>> from verify.pebbling.engines.scheduling.liveness import without_waste
>>> from verify.pebbling.game import Game
>>> from verify.pebbling.rules import Rules
>>> game = Game([[], [0], [1], [2], [3], [4], [3, 5], [2, 6], [1, 7], [0, 8]], Rules(4, 0, "stream", sliding=True))
>>> chain = next(chains_of(game, range(10), most_blocks=10))
>>> without_waste(game, reversal(Table(chain, 4), [(0, 4, 4)], limit=100))
[0, 1, 2, 3, 4, 5, 6, 2, 7, 8, 9]
"""

from math import gcd

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from verify.pebbling.engines.scheduling.cuts import Chain

_LEVELS = 240  # amounts of room that the table tells apart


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
