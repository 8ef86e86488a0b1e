"""The fewest transfers for a given order of computes, by A* over what context and memory hold before each step.

The computes are fixed, so this search runs forwards. From a state, it loads what the next compute reads, and tries each
minimal set of other values that could leave to make room. Where memory is too tight for that to be safe, it tries
single moves. `checker.pebbling.orders` argues that no other move is needed. The heuristic comes from `liveness`.

The search runs with ever wider beams. A narrow one finds a good schedule fast. Once a beam has left out nothing that
could have been cheaper, the states that it expanded are the proof that no schedule is.

Below, Belady's rule evicts the large source 0, as it is read last, where evicting the small source 1 would do:

>>> from verify.pebbling.game import Game, Weights
>>> from verify.pebbling.rules import Rules
>>> parents, sizes = [[], [], [0, 1], [], [3], [1], [0]], [4, 1, 1, 1, 1, 1, 1]
>>> liveness = Liveness(Game(parents, Rules(context=6, inputs="stream"), Weights(sizes, [1] * 7)), order=[2, 4, 5, 6])
>>> evicted(liveness.game, liveness.sequence(), "belady").transfers
8
>>> eviction_task(liveness, by_rules(liveness), lambda known: print(known.lower, known.best.cost))
2 (4, 2)
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from heapq import heappop, heappush
from itertools import accumulate, count
from typing import NamedTuple

from verify.pebbling.board import finished
from verify.pebbling.engines.bitsets import mask_of, nodes_of
from verify.pebbling.engines.bounds import Solution
from verify.pebbling.engines.moves import making
from verify.pebbling.engines.proofs import INTERIM_LABELS, proof_limit
from verify.pebbling.engines.scheduling.greedy_eviction import RULES, GaveUp, evicted
from verify.pebbling.engines.scheduling.liveness import Liveness
from verify.pebbling.game import Step
from verify.runtime import ram

_MEMORY_SHARE = 50  # percent
_REPORT_EVERY = 2000  # states

State = tuple[int, int, int, int]  # the computes done, the sources arrived, red and blue
Label = tuple[State, int]  # a state that was expanded, and the transfers with which it was reached


class OrderBounds(NamedTuple):
    """No schedule with this order has fewer than `lower` transfers. It is None if there is no such schedule.

    `labels` prove that, unless they are None for being too many. `effort` counts the steps that were tried from them.
    """

    lower: int | None
    best: Solution | None
    labels: Sequence[Label] | None = ()
    effort: int = 0

    @property
    def settled(self) -> bool:
        return self.lower == (self.best.cost[1] if self.best else None)

    def proof_json(self) -> list[str] | None:
        if self.labels is None:
            return None
        return [f"{t} {arrived} {red:x} {blue:x} {paid}" for (t, arrived, red, blue), paid in self.labels]


class _Plan(NamedTuple):
    """Masks of what happens in one step of the search, in this order."""

    deleted: int = 0
    spilled: int = 0  # stored if need be, and evicted
    loaded: int = 0
    over: int = 0
    made: int = 0


def by_rules(liveness: Liveness) -> OrderBounds:
    """What is known with no search."""
    boards = (evicted(liveness.game, liveness.sequence(), rule) for rule in RULES)
    solutions = [Solution(board.cost, board.moves) for board in boards if not isinstance(board, GaveUp)]
    return OrderBounds(liveness.least_transfers, min(solutions, key=lambda found: found.cost, default=None))


def eviction_task(liveness: Liveness, known: OrderBounds, report: Callable[[OrderBounds], None]) -> None:
    """Search with ever wider beams, until one leaves out nothing that could matter or memory runs short."""
    search = _Search(liveness, known, report)
    for width in (8**k for k in count(1)):
        if search.known.settled or not search.run(width):
            break
    search.send(proof_limit(len(liveness.game.parents)))


def _minimal_covers(sizes: Sequence[int], pool: int, lacking: int) -> Iterator[int]:
    """The subsets of the pool that have at least that size, and would not without any one member."""
    nodes = sorted(nodes_of(pool), key=lambda v: -sizes[v]) if lacking > 0 else []
    rest = [*accumulate((sizes[v] for v in reversed(nodes)), initial=0)][::-1]
    pending = [(0, 0, lacking)]
    while pending:  # members join by falling size, so the last one is the one that could most easily be spared
        chosen, first, short = pending.pop()
        if short <= 0:
            yield chosen
            continue
        options = [k for k in range(first, len(nodes)) if rest[k] >= short]
        pending += reversed([(chosen | 1 << nodes[k], k + 1, short - sizes[nodes[k]]) for k in options])


class _Search:
    def __init__(self, liveness: Liveness, known: OrderBounds, report: Callable[[OrderBounds], None]) -> None:
        self._liveness, self._game, self.known, self._report = liveness, liveness.game, known, report
        game, room = self._game, len(liveness.game.parents) + 600  # the bytes of a state, with its masks
        self._most_states = ram.share(_MEMORY_SHARE) // room
        self._size = lru_cache(self._most_states // 8)(lambda mask: game.size(nodes_of(mask)))
        self._memory = game.usable_memory if game.usable_memory < game.total_size else None
        self._stored, self._outputs = mask_of(game.stored_sources), mask_of(game.stored_sinks)
        self._repeated = mask_of(v for v, times in Counter(liveness.order).items() if times > 1)
        self._expanded: list[Label] = []  # by the present beam
        self._effort, self._sent = 0, known

    def run(self, width: int) -> bool:
        """Expand at most `width` states before each compute. False if memory ran short."""
        liveness, start = self._liveness, (0, 0, 0, self._stored)
        upper = self.known.best.cost[1] if self.known.best else float("inf")
        reached: dict[State, tuple[int, State, _Plan]] = {start: (0, start, _Plan())}
        queue, quotas = [(self._heuristic(start), 0, 0, start)], Counter[int]()
        self._expanded, self._effort = [], 0
        cut: int | None = None  # the least estimate of a state that the beam has left out
        for popped in count(1):
            if not queue:
                self._learn(cut if cut is not None or not self.known.best else int(upper))
                break
            estimate, _, paid, state = heappop(queue)
            if paid > reached[state][0]:
                continue
            lower = estimate if cut is None else min(cut, estimate)
            if state[:2] == (len(liveness.order), len(liveness.stream)):
                moves = self._moves_to(state, reached)
                self._learn(lower, Solution(finished(self._game, moves).cost, moves))
                break
            if popped % _REPORT_EVERY == 0:
                self._learn(lower)
            quotas[state[0]] += 1
            if quotas[state[0]] > width:
                cut = lower
                continue
            for plan in self._plans(state):
                price, after = self._after(state, plan)
                price += paid
                self._effort += 1
                if after not in reached or price < reached[after][0]:
                    if (estimate := price + self._heuristic(after)) < upper:
                        reached[after] = price, state, plan
                        heappush(queue, (estimate, -after[0] - after[1], price, after))
                    if len(reached) > self._most_states:
                        self._learn(lower)
                        return False
            self._expanded.append((state, paid))
        return True

    def _learn(self, lower: int | None, solution: Solution | None = None) -> None:
        """Each step from a state expanded so far leads to another of them, or has an estimate of `lower` or more."""
        if lower is None or lower > (self.known.lower or 0):
            self.known = OrderBounds(lower, self.known.best, self._expanded[:], self._effort)
        self.known = self.known._replace(best=solution or self.known.best)
        self.send(INTERIM_LABELS)

    def send(self, most_labels: int) -> None:
        """Report what is known, if that is news."""
        known = self.known._replace(labels=None) if len(self.known.labels or ()) > most_labels else self.known
        if known != self._sent:
            self._sent = known
            self._report(known)

    def _heuristic(self, state: State) -> int:
        """A lower bound on the transfers that are still to come. At the end this is exact."""
        (t, _, red, blue), liveness, size = state, self._liveness, self._size
        early = sum(self._game.sizes[v] for v in nodes_of(red & self._stored) if (liveness.events[v] or [-1])[0] >= t)
        absent = size(blue & ~red & ~self._outputs & ~self._repeated)
        loads = max(absent, liveness.reloads[t] + liveness.first_loads[t] - early)
        spills = max(0, liveness.spills[t] - size(blue & ~self._stored & ~self._outputs))
        return loads + spills + size(self._outputs & ~blue)

    def _plans(self, state: State) -> Iterator[_Plan]:
        (t, arrived, red, blue), liveness, size = state, self._liveness, self._size
        lazy = self._memory is None or size(red | blue) <= self._memory
        waiting = arrived < len(liveness.stream) and liveness.deadlines[arrived] <= t
        if waiting or arrived < liveness.may_come_early:
            yield from self._makings(state, liveness.stream[arrived], lazy)
        if not waiting:
            yield from self._makings(state, liveness.order[t], lazy)
        for v in () if lazy else _singletons(red | blue):
            if v & red and self._holds(blue | v):
                yield _Plan(spilled=v)
            if v & blue and (v & red or not liveness.is_needed(v.bit_length() - 1, t)):
                yield _Plan(deleted=v)
            elif v & blue and size(red | v) <= self._game.rules.context:
                yield _Plan(loaded=v)

    def _holds(self, blue: int) -> bool:
        return self._memory is None or self._size(blue) <= self._memory

    def _makings(self, state: State, v: int, lazy: bool) -> Iterator[_Plan]:
        (t, _, red, blue), game, size = state, self._game, self._size
        parents = mask_of(game.parents[v])
        lacking, overs = size(red | parents) + game.sizes[v] - game.rules.context, [0]
        if game.rules.sliding and lacking > 0:
            kept = mask_of(u for u in game.parents[v] if self._liveness.is_needed(u, t + 1))
            spent = max(_singletons(parents & ~kept), key=size, default=0)
            larger = (u for u in _singletons(kept) if size(spent) < min(size(u), game.sizes[v], lacking))
            overs = [spent, *(u for u in larger if self._holds(blue | u))]
        for over in overs if lazy or not parents & ~red else ():
            for spilled in _minimal_covers(
                game.sizes, red & ~parents if lazy else 0, lacking - min(size(over), game.sizes[v])
            ):
                yield _Plan(0, spilled, parents & ~red, over, 1 << v)

    def _after(self, state: State, plan: _Plan, moves: list[Step] | None = None) -> tuple[int, State]:
        """The transfers of a plan and the state that it leads to. Its moves are added to `moves`."""
        (t, arrived, red, blue), liveness, game = state, self._liveness, self._game
        stored = plan.spilled & ~blue
        red, blue = red & ~plan.spilled | plan.loaded, blue & ~plan.deleted | stored
        saved = delivered = evicted = deleted = 0
        if plan.made:
            op, v = making(game, plan.made.bit_length() - 1)
            t, arrived = t + (op == "compute"), arrived + (op == "input")
            evicted = mask_of(u for u in (v, *game.parents[v]) if not liveness.is_needed(u, t))
            saved = plan.over & ~evicted & ~blue
            delivered = plan.made & self._outputs & ~evicted if self._memory is None else 0
            deleted = mask_of(u for u in nodes_of(evicted & blue) if liveness.is_over(u, t))
            evicted = (evicted | delivered) & ~plan.over
            red, blue = (red | plan.made) & ~plan.over & ~evicted, (blue | saved | delivered) & ~deleted
        if moves is not None:
            moves += _each("delete", plan.deleted) + _each("store", stored) + _each("evict", plan.spilled)
            moves += _each("load", plan.loaded) + _each("store", saved)
            if plan.made:
                moves.append((op, v, plan.over.bit_length() - 1 if plan.over else None))
                moves += _each("emit", plan.made if v in game.sinks and game.rules.inputs != "memory" else 0)
            moves += _each("store", delivered) + _each("evict", evicted) + _each("delete", deleted)
        return self._size(stored | plan.loaded) + self._size(saved | delivered), (t, arrived, red, blue)

    def _moves_to(self, end: State, reached: dict[State, tuple[int, State, _Plan]]) -> list[Step]:
        path, moves = [end], list[Step]()
        while (before := reached[path[-1]][1]) != path[-1]:
            path.append(before)
        for state in path[-2::-1]:
            self._after(*reached[state][1:], moves)
        return moves + _each("store", self._outputs & ~end[3])


def _singletons(mask: int) -> list[int]:
    return [1 << v for v in nodes_of(mask)]


def _each(op: str, nodes: int) -> list[Step]:
    return [(op, v, None) for v in nodes_of(nodes)]
