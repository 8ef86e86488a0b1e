"""The fewest transfers for a given order of computes, by A* over what context and memory hold before each step.

The computes are fixed, so this search runs forwards. It rests on these lemmas:

1. A value is dropped when it is not needed any more. One that is computed again before it is read is not stored
   before then, but a copy that memory has already may stay.
2. Where memory could hold all that is on the board, no store waits for room. Every transfer can then be put off, but
   for loading what the next step reads and storing a minimal set of values that leave to make room for it.
3. Elsewhere moves are taken singly, but a store is put off until its value leaves the context.
4. A streamed source may arrive early, unless it and all later ones are read by the step that they must precede.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import lru_cache
from heapq import heappop, heappush
from itertools import count
from typing import NamedTuple

from verify.checker.pebbling.game import Step, replay
from verify.checker.pebbling.regression import bits
from verify.checker.pebbling.weighted import covers, total
from verify.pebbling.engines.ledger import Played
from verify.pebbling.engines.scheduling.evicting import RULES, NoRoom, evicted
from verify.pebbling.engines.scheduling.moves import making
from verify.pebbling.engines.scheduling.timetable import Timetable
from verify.runtime import ram

_MEMORY_SHARE = 50  # percent
_REPORT_EVERY = 2000  # states

State = tuple[int, int, int, int]  # the computes done, the sources arrived, red and blue


class Completion(NamedTuple):
    """No schedule with this order has fewer than `lower` transfers. It is None if there is no such schedule."""

    lower: int | None
    best: Played | None

    @property
    def settled(self) -> bool:
        return self.lower == (self.best.cost[1] if self.best else None)


class _Plan(NamedTuple):
    """Masks of what happens in one step of the search, in this order."""

    deleted: int = 0
    spilled: int = 0  # stored if need be, and evicted
    loaded: int = 0
    over: int = 0
    made: int = 0


def by_rules(table: Timetable) -> Completion:
    """What is known with no search."""
    schedules = (evicted(table.game, table.sequence(), rule) for rule in RULES)
    played = [Played(replay(table.game, moves), moves) for moves in schedules if not isinstance(moves, NoRoom)]
    return Completion(table.least_transfers, min(played, key=lambda game: game.cost, default=None))


def completion_task(table: Timetable, known: Completion, report: Callable[[Completion], None]) -> None:
    """Search with ever wider beams, until one leaves out nothing that could matter or memory runs short."""
    search = _Search(table, known, report)
    for width in (8**k for k in count(1)):
        if search.known.settled or not search.run(width):
            return


def _nodes(mask: int) -> list[int]:
    return [v.bit_length() - 1 for v in bits(mask)]


class _Search:
    def __init__(self, table: Timetable, known: Completion, report: Callable[[Completion], None]) -> None:
        self._table, self._game, self.known, self._report = table, table.game, known, report
        game, room = self._game, len(table.game.parents) + 600  # the bytes of a state, with its masks
        self._most_states = ram.share(_MEMORY_SHARE) // room
        self._size = lru_cache(self._most_states // 8)(lambda mask: total(game.sizes, mask))
        self._memory = None if game.memory is None or game.memory >= game.total_size else game.memory
        self._stored = sum(1 << v for v in game.given) if game.inputs == "memory" else 0
        self._outputs = sum(1 << v for v in game.sinks) if game.inputs == "memory" else 0
        self._repeated = sum(1 << v for v, times in Counter(table.order).items() if times > 1)

    def run(self, width: int) -> bool:
        """Expand at most `width` states before each compute. False if memory ran short."""
        table, start = self._table, (0, 0, 0, self._stored)
        upper = self.known.best.cost[1] if self.known.best else float("inf")
        reached: dict[State, tuple[int, State, _Plan]] = {start: (0, start, _Plan())}
        queue, quotas = [(self._due(start), 0, 0, start)], Counter[int]()
        cut: int | None = None  # the least estimate of a state that the beam has left out
        for expanded in count(1):
            if not queue:
                self._learn(cut if cut is not None or not self.known.best else int(upper))
                break
            estimate, _, paid, state = heappop(queue)
            if paid > reached[state][0]:
                continue
            lower = estimate if cut is None else min(cut, estimate)
            if state[:2] == (len(table.order), len(table.stream)):
                moves = self._moves_to(state, reached)
                self._learn(lower, Played(replay(self._game, moves), moves))
                break
            if expanded % _REPORT_EVERY == 0:
                self._learn(lower)
            quotas[state[0]] += 1
            if quotas[state[0]] > width:
                cut = lower
                continue
            for plan in self._plans(state):
                price, after = self._after(state, plan)
                price += paid
                if (after not in reached or price < reached[after][0]) and (due := price + self._due(after)) < upper:
                    reached[after] = price, state, plan
                    heappush(queue, (due, -after[0] - after[1], price, after))
                if len(reached) > self._most_states:
                    self._learn(lower)
                    return False
        return True

    def _learn(self, lower: int | None, played: Played | None = None) -> None:
        known = Completion(None if lower is None else max(lower, self.known.lower or 0), played or self.known.best)
        if known != self.known:
            self.known = known
            self._report(known)

    def _due(self, state: State) -> int:
        """The transfers that are still to come, at least. At the end this is exact."""
        (t, _, red, blue), table, size = state, self._table, self._size
        early = sum(self._game.sizes[v] for v in _nodes(red & self._stored) if (table.events[v] or [-1])[0] >= t)
        absent = size(blue & ~red & ~self._outputs & ~self._repeated)
        loads = max(absent, table.reloads[t] + table.first_loads[t] - early)
        spills = max(0, table.spills[t] - size(blue & ~self._stored & ~self._outputs))
        return loads + spills + size(self._outputs & ~blue)

    def _plans(self, state: State) -> Iterator[_Plan]:
        (t, arrived, red, blue), table, size = state, self._table, self._size
        fused = self._memory is None or size(red | blue) <= self._memory
        waiting = arrived < len(table.stream) and table.deadlines[arrived] <= t
        if waiting or arrived < table.unhurried:
            yield from self._makings(state, table.stream[arrived], fused)
        if not waiting:
            yield from self._makings(state, table.order[t], fused)
        for v in () if fused else bits(red | blue):
            if v & red and self._holds(blue | v):
                yield _Plan(spilled=v)
            if v & blue and (v & red or not table.is_needed(v.bit_length() - 1, t)):
                yield _Plan(deleted=v)
            elif v & blue and size(red | v) <= self._game.context:
                yield _Plan(loaded=v)

    def _holds(self, blue: int) -> bool:
        return self._memory is None or self._size(blue) <= self._memory

    def _makings(self, state: State, v: int, fused: bool) -> Iterator[_Plan]:
        (t, _, red, blue), game, size = state, self._game, self._size
        parents = sum(1 << u for u in game.parents[v])
        lacking, overs = size(red | parents) + game.sizes[v] - game.context, [0]
        if game.sliding and lacking > 0:
            kept = sum(1 << u for u in game.parents[v] if self._table.is_needed(u, t + 1))
            spent = max(bits(parents & ~kept), key=size, default=0)
            larger = (u for u in bits(kept) if size(spent) < min(size(u), game.sizes[v], lacking))
            overs = [spent, *(u for u in larger if self._holds(blue | u))]
        for over in overs if fused or not parents & ~red else ():
            for spilled in covers(size, red & ~parents if fused else 0, lacking - min(size(over), game.sizes[v])):
                yield _Plan(0, spilled, parents & ~red, over, 1 << v)

    def _after(self, state: State, plan: _Plan, moves: list[Step] | None = None) -> tuple[int, State]:
        """The transfers of a plan and the state that it leads to. Its moves are added to `moves`."""
        (t, arrived, red, blue), table, game = state, self._table, self._game
        stored = plan.spilled & ~blue
        red, blue = red & ~plan.spilled | plan.loaded, blue & ~plan.deleted | stored
        saved = delivered = evicted = deleted = 0
        if plan.made:
            op, v = making(game, plan.made.bit_length() - 1)
            t, arrived = t + (op == "compute"), arrived + (op == "input")
            evicted = sum(1 << u for u in (v, *game.parents[v]) if not table.is_needed(u, t))
            saved = plan.over & ~evicted & ~blue
            delivered = plan.made & self._outputs & ~evicted if self._memory is None else 0
            deleted = sum(1 << u for u in _nodes(evicted & blue) if table.is_over(u, t))
            evicted = (evicted | delivered) & ~plan.over
            red, blue = (red | plan.made) & ~plan.over & ~evicted, (blue | saved | delivered) & ~deleted
        if moves is not None:
            moves += _each("delete", plan.deleted) + _each("store", stored) + _each("evict", plan.spilled)
            moves += _each("load", plan.loaded) + _each("store", saved)
            if plan.made:
                moves.append((op, v, plan.over.bit_length() - 1 if plan.over else None))
                moves += _each("emit", plan.made if v in game.sinks and game.inputs != "memory" else 0)
            moves += _each("store", delivered) + _each("evict", evicted) + _each("delete", deleted)
        return self._size(stored | plan.loaded) + self._size(saved | delivered), (t, arrived, red, blue)

    def _moves_to(self, end: State, reached: dict[State, tuple[int, State, _Plan]]) -> list[Step]:
        path, moves = [end], list[Step]()
        while (before := reached[path[-1]][1]) != path[-1]:
            path.append(before)
        for state in path[-2::-1]:
            self._after(*reached[state][1:], moves)
        return moves + _each("store", self._outputs & ~end[3])


def _each(op: str, nodes: int) -> list[Step]:
    return [(op, v, None) for v in _nodes(nodes)]
