"""Local search on a whole schedule, by simulated annealing.

A schedule is a sequence of computes, and for each operand a choice: it has been kept in context since its last use, or
it is loaded. A move flips one such choice, shifts some computes, computes a value again, or leaves a repeat out. The
energy is the price of the calls and transfers, plus a penalty wherever the context overflows. A move that lowers it is
taken, and one that raises it is taken with a chance that falls as the run cools.

Each run works on one window of the best schedule, and counts only if it ends with no overflow and no higher price. So
gains in different parts of a long schedule add up.

Below, node 1 is large and cheap, and is needed again at the end. The greedy schedule stores it. Computing it again is
cheaper:

>>> from verify.pebbling.engines.moves import actions_of
>>> from verify.pebbling.engines.scheduling.heuristics import scheduled
>>> from verify.pebbling.game import Weights
>>> from verify.pebbling.rules import Rules
>>> game = Game([[], [0], [1], [2], [3], [1, 4]], Rules(context=8), Weights([1, 5, 1, 5, 1, 1], [1] * 6))
>>> bounds = Bounds(game)
>>> bounds.offer(actions_of(scheduled(game, [1, 2, 3, 4, 5]).moves))
>>> _ = next(runs(bounds, prices=(1, 1), seed=0))
>>> bounds.points
[(5, 12), (6, 2)]
"""

import math
import random
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import accumulate, count
from typing import Any

from verify.pebbling.engines.bounds import Bounds
from verify.pebbling.engines.moves import Action, sequence_of, with_stores
from verify.pebbling.engines.scheduling import annealing_kernel as kernel
from verify.pebbling.engines.scheduling.annealing_kernel import ABSENT, BEST, EFFORT, FORBIDDEN, State
from verify.pebbling.engines.scheduling.heuristics import offer_or_evict_anew
from verify.pebbling.game import Game, Prices, Step

_SLOTS, _MOVES = 3, 4  # for each compute: places in time, and tries at each stage of a first run
_STYLES = (4.5, 9.5), (-3, 0.5), (-3.5, 0.5)  # powers of two: a window's computes, the heat, and the penalty
_SPARE_COPIES = 2
_ROOM_BITS = 28  # the context is scaled to about so many bits
_EXPONENTIALS = [round(-256 * math.log((k + 0.5) / 256)) for k in range(256)]


def runs(bounds: Bounds, prices: Prices | None, seed: int) -> Iterator[int]:
    """Improve the schedule that is cheapest at these prices, or with None the one that computes nothing twice.

    Yields the effort of each batch of runs, about in microseconds, and ends only if there is nothing to work on.
    Runs grow longer as they go, and start longer with a greater seed.
    """
    game, rng, annealer, known = bounds.game, random.Random(seed), None, None
    for turn in count(seed):
        if (cost := bounds.cheapest(prices)) is None:
            return
        if annealer is None or cost != known:  # another engine has done better
            annealer = _Annealer(game, bounds.schedules[cost], prices, rng)
        effort, has_improved = 0, False
        while effort < 20_000 + 40 * annealer.length:  # reporting a schedule takes time too
            spent, is_better = annealer.attempt(turn)
            effort, has_improved = effort + spent, has_improved or is_better
        if has_improved:
            offer_or_evict_anew(bounds, annealer.actions())
        known = bounds.cheapest(prices)
        yield effort


class _Annealer:
    """The kernel's state, in integers of its own scale. Sizes are rounded up, so what fits there fits in the game."""

    def __init__(self, game: Game, moves: Sequence[Step], prices: Prices | None, rng: random.Random) -> None:
        self._game, self._rng, self._styles = game, rng, list[list[float]]()
        nodes, made, given = range(len(game.parents)), Counter(sequence_of(moves)), set(game.given)
        spare = [_SPARE_COPIES * bool(prices and game.children[v] and v not in given) for v in nodes]
        self._first_copy = list(accumulate((made[v] + spare[v] for v in nodes), initial=0))
        self._node = [v for v in nodes for _ in range(made[v] + spare[v])]
        self._own_touch = list(accumulate((1 + len(game.parents[v]) for v in self._node), initial=0))
        value = [u for v in self._node for u in (v, *game.parents[v])]
        touches, self.length = Counter(value), made.total()
        slots = _SLOTS * (self.length + sum(map(bool, spare)) // 2) + 8
        shift = _ROOM_BITS - game.rules.context.bit_length()
        sizes = [size << shift if shift > 0 else -(-size >> -shift) for size in game.sizes]
        self._typical = max(1, sum(size * size for size in sizes) // max(1, sum(sizes)))
        overs = [_slide_choices(game, v) for v in nodes]
        slot, kept = self._placed(moves, overs)
        transfer_prices, call_prices = _scaled_prices(game, prices, sizes, shift, self._typical)
        source = kernel.IN_MEMORY if game.rules.inputs == "memory" else kernel.STREAMED
        copy = [copy for copy, v in enumerate(self._node) for _ in range(1 + len(game.parents[v]))]
        reads = [(u, self._node[reader]) for u, reader in zip(value, copy, strict=True)]
        state = State(
            sizes=sizes,
            transfer_prices=transfer_prices,
            call_prices=call_prices,
            origins=[source if v in given else kernel.COMPUTED for v in nodes],
            first_copy=self._first_copy,
            first_touch=list(accumulate((touches[v] for v in nodes), initial=0)),
            opened_at=[0] * len(nodes),
            node=self._node,
            slot=list(slot),
            best_slot=slot,
            own_touch=self._own_touch,
            moved_at=[0] * len(slot),
            copy=copy,
            value=value,
            kept=list(kept),
            best_kept=kept,
            slide_flag=[int(u in overs[v][1:]) for u, v in reads],
            savings=[min(sizes[u], sizes[v]) * (u in overs[v]) for u, v in reads],
            previous=[0] * len(value),
            in_time=sorted(range(len(value)), key=value.__getitem__),
            occupant=[0] * slots,
            overflow=[0] * slots,
            opened=[0] * (len(nodes) + len(slot)),
            moved=[0] * (2 * max(map(len, game.parents)) + 2 * len(slot) + 256),
            flipped=[0] * len(value),
            counters=[rng.randrange(1, 1 << 32), 0, 0, FORBIDDEN - 1, 0, 0, 0, 0, 0],
            exponentials=_EXPONENTIALS,
            nodes=len(nodes),
            slots=slots,
            context=game.rules.context << shift if shift > 0 else game.rules.context >> -shift,
            least_excess=self._typical // 16,
            recomputes=int(prices is not None),
            slides=int(game.rules.sliding),
        )
        self._kernel, self._state = _compiled(state)
        self._kernel.attempt(self._state, 0, slots, 0, 0, 0)  # to learn its price

    def _placed(self, moves: Sequence[Step], overs: list[list[int]]) -> tuple[list[int], list[int]]:
        """The schedule as a slot for each copy and a flag for each touch."""
        slot, kept, following = [ABSENT] * len(self._node), [0] * self._own_touch[-1], list(self._first_copy)
        loaded, times = set[int](), count()
        for op, v, over in moves:
            if op == "load":
                loaded.add(v)
            elif op in ("compute", "input"):
                copy, following[v], parents = following[v], following[v] + 1, self._game.parents[v]
                flags = [int(over in overs[v][1:]), *(int(u not in loaded) for u in parents)]
                slot[copy], kept[self._own_touch[copy] : self._own_touch[copy + 1]] = next(times), flags
                loaded.difference_update((v, *parents))
        return slot, kept

    def attempt(self, turn: int) -> tuple[int, bool]:
        """One run, with a window and a heat of its own. Returns its effort, and whether it has lowered the price."""
        rng, state = self._rng, self._state
        before, effort = state.counters[BEST], state.counters[EFFORT]
        # No one style suits all DAGs, so those that have worked are tried again.
        style = [rng.uniform(*span) for span in _STYLES]
        if self._styles and rng.random() < 0.5:
            style = [old + rng.uniform(-0.5, 0.5) for old in rng.choice(self._styles[-4:])]
        steps, heat, penalty = (2**exponent for exponent in style)
        width = min(state.slots, int(_SLOTS * steps))
        start = min(max(rng.randrange(-width // 2, state.slots - width // 2), 0), state.slots - width)
        moves = int(_MOVES * width // _SLOTS * min(1 + turn / 30, 8))
        self._kernel.attempt(state, start, width, moves, int(self._typical * heat), max(1, int(16 * penalty)))
        if is_better := state.counters[BEST] < before:
            self._styles.append(style)
        return (state.counters[EFFORT] - effort) // 750, is_better

    def actions(self) -> list[Action]:
        """Those of the best state."""
        state, touched, steps = self._state, set[int](), list[tuple[int, list[int]]]()
        copies = [copy for copy in range(len(self._node)) if state.best_slot[copy] != ABSENT]
        for copy in sorted(copies, key=state.best_slot.__getitem__):
            parents = self._game.parents[v := self._node[copy]]
            touches = enumerate(parents, self._own_touch[copy] + 1)
            steps.append((v, [u for touch, u in touches if u not in touched or not state.best_kept[touch]]))
            touched.update((v, *parents))
        return with_stores(self._game, steps)


def _slide_choices(game: Game, v: int) -> list[int]:
    """The two operands that are best to slide over: large ones, with few other readers."""
    operands = game.parents[v] if game.rules.sliding else ()
    return sorted(operands, key=lambda u: (-min(game.sizes[u], game.sizes[v]), len(game.children[u])))[:2]


def _scaled_prices(
    game: Game, prices: Prices | None, sizes: list[int], shift: int, typical: int
) -> tuple[list[int], list[int]]:
    """Of moving each value and of computing it, in the unit of the scaled sizes."""
    (call, transfer), in_memory = prices or (0, 1), set(game.stored_sources)
    room = game.usable_memory - game.size(in_memory)
    may_move = [v in in_memory or size <= room for v, size in enumerate(game.sizes)]
    if transfer and game.usable_memory:
        rate = call * Fraction(2) ** shift / transfer
    else:  # only calls count, and the mean one is set to a typical size
        rate = Fraction(typical * len(sizes), max(1, sum(game.costs)))
    return (
        [size * bool(transfer) if may else FORBIDDEN for size, may in zip(sizes, may_move, strict=True)],
        [min(max(1, cost * rate.numerator // rate.denominator), FORBIDDEN >> 16) for cost in game.costs],
    )


def _compiled(state: State) -> tuple[Any, State]:
    """The kernel as machine code, and the state in its columns. Where there can be none, both stay plain."""
    with suppress(ImportError, OSError, RuntimeError):
        from verify.runtime.compiler.native import Column, compiled

        packed = State._make(Column(64, False, it, len(it)) if isinstance(it, list) else it for it in state)
        return compiled(kernel, 64, 64, state=packed), packed
    return kernel, state
