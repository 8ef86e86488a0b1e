"""An order of computes, seen as a chain of blocks that is run forwards and then read backwards.

That is the shape of training a network, and of any adjoint computation. The order *turns* where most is alive. The
steps before the turn are cut into *blocks*. A *cut* holds the values that pass from the blocks before it to those after
it, so the rest can be computed again from there. The steps after the turn fall into *stages*, one for each block and in
the reverse order. A stage reads only its own block, the cut before that, and what earlier stages have made.

Any order can be seen this way. If it has no such shape, its cuts are wide, or one stage holds nearly all.

Below, 0, 1, 2, 3 is a chain, and 4, 5, 6, 7 read it backwards. Source 0 is given, so it is in no cut:

>>> from verify.pebbling.rules import Rules
>>> game = Game([[], [0], [1], [2], [3], [2, 4], [1, 5], [0, 6]], Rules(context=4, memory=0, inputs="stream"))
>>> chain = next(chains_of(game, range(8), most_blocks=10))
>>> [(block.steps, block.stage) for block in chain.blocks], chain.widths
([([0, 1], []), ([2], [6, 7]), ([3], [4, 5])], [0, 1, 1, 0])
"""

from collections.abc import Iterable, Iterator, Sequence, Set
from itertools import accumulate, pairwise
from typing import NamedTuple

from verify.pebbling.engines.scheduling.liveness import room_by_step, without_waste
from verify.pebbling.game import Game


class Block(NamedTuple):
    """Amounts of room leave out the cut before the block, which is held for it, unless they say otherwise."""

    steps: list[int]
    stage: list[int]
    cost: int  # of computing the next cut
    stage_cost: int  # of computing only what the stage reads
    saved: int  # the size of what the stage reads of it, and of what it adds to the next cut
    background: int  # the room of given values and of earlier stages' results, when its stage is next
    to_leave: int  # the room to compute the next cut
    to_pass: int  # the same if the cut before is not held for it, but counted here and dropped on the way
    to_save: int  # the room to compute all that is `saved`
    to_finish: int  # the room to compute what the stage reads and to run the stage, with the background


class Chain:
    """Block k lies between cuts k and k + 1. `spans` has the first cut, last cut and size of each value in a cut."""

    def __init__(self, game: Game, forward: list[list[int]], backward: Sequence[int]) -> None:
        self._game, count, given = game, len(forward), set(game.given)
        home = {v: k for k, steps in enumerate(forward) for v in steps if v not in given}
        reach = dict(home)  # the last block that reads each value, or whose stage does
        for v, k in home.items():
            reach.update((u, k) for u in game.parents[v] if u in home)
        stages: list[list[int]] = [[] for _ in forward]
        stage_of = dict(zip(backward, _stages(game, backward, home, reach, count), strict=True))
        for v, k in stage_of.items():
            stages[k].append(v)
            reach.update((u, max(k, reach[u])) for u in game.parents[v] if u in home)
        self.spans = [(home[v] + 1, reach[v], game.sizes[v]) for v in home if reach[v] > home[v]]
        self.widths = _totals(self.spans, count + 1)
        # Other values live from the stage that makes them, or from the start, down to the last that may read them.
        outputs, place = game.stored_sinks, home | stage_of
        until = {
            v: -1 if v in outputs else min([place[w] for w in readers], default=stage_of.get(v, count))
            for v, readers in enumerate(game.children)
            if v not in home or v in outputs
        }
        spans = [(max(0, last), stage_of.get(v, count) - 1, game.sizes[v]) for v, last in until.items()]
        self.blocks = []
        for k, background in enumerate(_totals(spans, count)):
            steps, stage = forward[k], stages[k]
            own = {v for v in steps if v in home}
            operands = {u for v in steps for u in game.parents[v] if u in home} - own
            read = {u for v in stage for u in game.parents[v]}
            passed = {v for v in own if reach[v] > k}
            spent = {u for u in operands if reach[u] == k}
            done = {u for u in read if u in stage_of and stage_of[u] > k and until[u] == k}
            onward, again = without_waste(game, steps, passed), without_waste(game, steps, own & read)
            results = {v for v in stage if until[v] < k}
            in_stage = self._peak(stage, (own & read) | done | set(stage), results) - game.size(done)
            block = Block(
                steps,
                stage,
                cost=sum(game.costs[v] for v in onward if v in own),
                stage_cost=sum(game.costs[v] for v in again if v in own),
                saved=game.size(passed | (own & read)),
                background=background,
                to_leave=self._peak(onward, own, passed),
                to_pass=self._peak(onward, own | spent, passed) + self.widths[k] - game.size(spent),
                to_save=self._peak(steps, own, passed | (own & read)),
                to_finish=background + max(in_stage, self._peak(again, own, own & read)),
            )
            self.blocks.append(block)

    def _peak(self, steps: list[int], counted: Set[int], kept: Set[int]) -> int:
        """The most room that the counted values take during these steps. Other operands are held elsewhere."""
        game, steps = self._game, [v for v in steps if v in counted]
        others = {u for v in steps for u in game.parents[v]} - counted
        return max(room_by_step(game, steps, kept | others), default=0) - game.size(others)


def _stages(game: Game, backward: Sequence[int], home: dict[int, int], reach: dict[int, int], count: int) -> list[int]:
    """The stage of each step. It stays with the stage before while that has its operands at hand."""
    operands = [[u for u in game.parents[v] if u in home] for v in backward]
    lowest = [*accumulate((max([home[u] for u in us], default=0) for us in reversed(operands)), max)][::-1]
    stages, stage = [], count - 1
    for us, least in zip(operands, lowest, strict=True):
        stages.append(stage := max(least, min([stage, *(reach[u] for u in us)])))
    return stages


def _totals(spans: Iterable[tuple[int, int, int]], length: int) -> list[int]:
    """For each place, the total size of the spans that hold it."""
    changes = [0] * (length + 1)
    for first, last, size in spans:
        if first <= last:
            changes[first] += size
            changes[last + 1] -= size
    return list(accumulate(changes[:length]))


def chains_of(game: Game, sequence: Sequence[int], most_blocks: int) -> Iterator[Chain]:
    """Chains with ever more blocks: cut only where little passes, and then in more places. No node may be repeated."""
    time, given = {v: t for t, v in enumerate(sequence)}, set(game.given)

    def widths(end: int) -> list[int]:
        """The size that passes after each step to the steps before `end`."""
        values = (v for v in sequence[:end] if v not in given)
        reads = ((v, [time[w] for w in game.children[v] if time[w] < end]) for v in values)
        return _totals(((time[v], max(times) - 1, game.sizes[v]) for v, times in reads if times), end)

    alive = widths(len(sequence))
    turn = alive.index(max(alive)) + 1
    passing = widths(turn)
    # A source stays with its first reader, unless it is computed and starts the chain.
    places = [t for t, v in enumerate(sequence[: turn - 1]) if game.parents[v] or not (t or given)]
    dips = [t for k, t in enumerate(places) if all(passing[t] <= passing[u] for u in places[max(0, k - 2) : k + 3])]
    for chosen in [dips, places][: 1 + (dips != places)]:
        runs = (chosen[a:b] for a, b in pairwise(len(chosen) * k // most_blocks for k in range(most_blocks + 1)))
        ends = [min(reversed(run), key=passing.__getitem__) + 1 for run in runs if run]
        yield Chain(game, [list(sequence[a:b]) for a, b in pairwise([0, *ends, turn])], sequence[turn:])
