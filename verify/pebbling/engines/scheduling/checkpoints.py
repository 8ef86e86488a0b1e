"""Where to keep checkpoints on a chain of cuts, so that it is reversed in a given room with the fewest calls.

To reverse the blocks between two cuts, the first of which is held, go forwards to some cut between them and hold that
too. Reverse the far part in the room that is left, let that cut go, and reverse the near part. Or else compute the
first block, save all that its stage reads, and reverse the rest beside that. Two planners choose among these:

- `Binomial` takes the split of Griewank's binomial schedule, known as Revolve. It is the best if all blocks are alike,
  and takes no time on a chain of any length.
- `checkpoint_table` tries every split. It suits uneven sizes and costs.

Below, the chain 0, 1, 2, 3, 4 is read backwards by 5 to 9, with room for two of its values beside the source:

>>> from verify.pebbling.engines.scheduling.cuts import chains_of
>>> from verify.pebbling.engines.scheduling.liveness import without_waste
>>> from verify.pebbling.game import Game
>>> from verify.pebbling.rules import Rules
>>> game = Game([[], [0], [1], [2], [3], [4], [3, 5], [2, 6], [1, 7], [0, 8]], Rules(4, 0, "stream", sliding=True))
>>> chain = next(chains_of(game, range(10), most_blocks=10))
>>> without_waste(game, reversal(Binomial(chain, typical=1), [(0, 4, 4)], limit=100))
[0, 1, 2, 3, 4, 5, 6, 7, 1, 8, 9]
"""

from collections.abc import Sequence
from itertools import accumulate, count
from math import comb
from typing import Protocol

from verify.pebbling.engines.scheduling.cuts import Chain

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
