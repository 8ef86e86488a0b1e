"""Loads and stores for a given sequence of computes, by a mixed-integer programme.

A *gap* is the time between two steps that touch a value. In each gap, the value is either kept in context, or it is out
and is loaded at the end. A value that is ever out is stored once, unless it began in memory. So there is a variable for
each gap and each store, and for each step a row: enough must be out for the rest to fit. HiGHS solves that in floats.
Its answer is only a candidate, which is played on a board like any other. `optimal_eviction` is the exact method, for
short sequences.

Below, source 0 or 1 must make way for node 4. Belady's rule would evict 0, which is needed last. But 1 is smaller:

>>> from verify.pebbling.game import Weights
>>> from verify.pebbling.rules import Rules
>>> parents, sizes = [[], [], [0, 1], [2], [3], [4], [1, 5], [0, 6]], [4, 2, 1, 1, 4, 1, 1, 1]
>>> game = Game(parents, Rules(context=9), Weights(sizes, [1] * 8))
>>> [v for op, v in best_evictions(game, range(2, 8), seconds=10) if op == "load"]
[0, 1, 1]
"""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from verify.pebbling.engines.moves import Action, with_stores
from verify.pebbling.game import Game

_MAX_ENTRIES = 400_000


class _Gap(NamedTuple):
    value: int
    start: int
    end: int


def best_evictions(game: Game, sequence: Sequence[int], seconds: float) -> list[Action] | None:
    """The best that are found in that time, or None. A limit on the memory is not minded."""
    gaps, loads = _gaps(game, sequence)
    excess = _excess(game, sequence, gaps)
    times = [time for time, amount in enumerate(excess) if amount > 0]
    spans = [range(bisect_right(times, gap.start), bisect_left(times, gap.end)) for gap in gaps]
    if sum(map(len, spans)) > _MAX_ENTRIES:
        return None
    choices = [(gap, span) for gap, span in zip(gaps, spans, strict=True) if span and game.sizes[gap.value]]
    if (out := _solved(game, choices, [excess[time] for time in times], seconds) if times else []) is None:
        return None
    for gap in out:
        loads[gap.end].append(gap.value)
    return with_stores(game, zip(sequence, loads, strict=True))


def _gaps(game: Game, sequence: Sequence[int]) -> tuple[list[_Gap], list[list[int]]]:
    """The gaps, and for each step the sources that it is the first to load."""
    gaps, loads, touched = [], [], dict[int, int]()
    for time, v in enumerate(sequence):
        gaps += [_Gap(u, touched[u], time) for u in game.parents[v] if u in touched]
        loads.append([u for u in game.parents[v] if u not in touched])
        touched.update(dict.fromkeys((v, *game.parents[v]), time))
    return gaps, loads


def _excess(game: Game, sequence: Sequence[int], gaps: list[_Gap]) -> list[int]:
    """By how much each step overfills the context, if all is kept."""
    changes, going_on = [0] * len(sequence), {(gap.value, gap.start) for gap in gaps}
    for value, start, end in gaps:
        changes[start + 1] += game.sizes[value]
        changes[end] -= game.sizes[value]
    excess = []
    for time, (held, v) in enumerate(zip(accumulate(changes), sequence, strict=True)):
        spent = [game.sizes[u] for u in game.parents[v] if game.rules.sliding and (u, time) not in going_on]
        saved = min(game.sizes[v], max(spent, default=0))
        excess.append(held + game.size((v, *game.parents[v])) - saved - game.rules.context)
    return excess


def _solved(game: Game, choices: list[tuple[_Gap, range]], excess: list[int], seconds: float) -> list[_Gap] | None:
    """The gaps in which values are out. Each comes with the rows that it helps."""
    import highspy

    from verify.runtime.highs import solver

    highs, unit = solver(time_limit=seconds, mip_rel_gap=0.0), max(game.sizes)
    highs.addRows(len(excess), [amount / unit for amount in excess], [highspy.kHighsInf] * len(excess), 0, [], [], [])
    for gap, rows in choices:
        size = game.sizes[gap.value] / unit
        highs.addCol(size, 0.0, 1.0, len(rows), list(rows), [size] * len(rows))
    highs.changeColsIntegrality(len(choices), range(len(choices)), [highspy.HighsVarType.kInteger] * len(choices))
    stores, in_memory = dict[int, int](), set(game.stored_sources)
    for column, (gap, _) in enumerate(choices):
        if gap.value not in in_memory:
            if gap.value not in stores:
                stores[gap.value] = highs.getNumCol()
                highs.addCol(game.sizes[gap.value] / unit, 0.0, 1.0, 0, [], [])
            highs.addRow(0.0, highspy.kHighsInf, 2, [stores[gap.value], column], [1.0, -1.0])
    highs.run()
    if not (solution := highs.getSolution()).value_valid:
        return None
    return [gap for (gap, _), share in zip(choices, solution.col_value, strict=False) if share > 0.5]
