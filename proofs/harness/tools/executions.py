"""All runs of the machine on a small DAG. Unlike pebbles, its blocks can be copied, so slots hold multisets."""

from collections.abc import Iterator
from heapq import heappop, heappush
from itertools import combinations, product
from typing import NamedTuple

from verify import Dag

Slots = tuple[int, ...]


class Game(NamedTuple):
    dag: Dag
    C: int
    S: int

    def __str__(self) -> str:
        return f"predecessors {self.dag.parents}, C = {self.C}, S = {self.S}"


def all_dags(most: int) -> Iterator[Dag]:
    """By size, with the nodes in an order of their edges."""
    for n in range(1, most + 1):
        choices = [[parents for k in range(v + 1) for parents in combinations(range(v), k)] for v in range(n)]
        for parents in product(*choices):
            yield Dag(tuple(f"v{v}" for v in range(n)), parents)


def _with(slots: Slots, v: int) -> Slots:
    return tuple(sorted((*slots, v)))


def _without(slots: Slots, v: int) -> Slots:
    return slots[: slots.index(v)] + slots[slots.index(v) + 1 :]


def best_runs(game: Game, constants: bool = False) -> list[tuple[int, int]]:
    """The (calls, transfers) that no run beats. With `constants`, a source may enter the context for nothing."""
    parents, nodes = game.dag.parents, range(len(game.dag.parents))
    sources, sinks = tuple(v for v in nodes if not parents[v]), set(nodes).difference(*parents)
    waiting: list[tuple[int, int, Slots, Slots]] = [(0, 0, (), sources)] * (len(sources) <= game.S)
    fewest: dict[tuple[Slots, Slots], int] = {}
    best: list[tuple[int, int]] = []
    while waiting:
        calls, transfers, context, memory = heappop(waiting)
        if transfers >= fewest.get((context, memory), transfers + 1) or (best and transfers >= best[-1][1]):
            continue
        fewest[context, memory] = transfers
        if sinks.issubset(memory):
            best.append((calls, transfers))
        moves = [(0, 0, _without(context, v), memory) for v in set(context)]
        moves += [(0, 0, context, _without(memory, v)) for v in set(memory)]
        moves += [(0, 1, context, _with(memory, v)) for v in set(context) if len(memory) < game.S]
        if len(context) < game.C:
            moves += [(0, 0, _with(context, v), memory) for v in {*context, *sources * constants}]
            moves += [(0, 1, _with(context, v), memory) for v in set(memory)]
            moves += [
                (1, 0, _with(context, v), memory) for v in nodes if parents[v] and set(parents[v]) <= set(context)
            ]
        for called, moved, *slots in moves:
            if transfers + moved < fewest.get((slots[0], slots[1]), transfers + 2):
                heappush(waiting, (calls + called, transfers + moved, slots[0], slots[1]))
    return best
