"""The red-blue pebble game, move by move."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from math import lcm
from typing import Any, NamedTuple

from ..reading import Rejected, field, fraction, integers, require, typed

Cost = tuple[int, int]  # calls and transfers
Step = tuple[str, int, int | None]  # a move: its op, its node, and the node that it slides over


class Weights(NamedTuple):
    """The room that each value takes, which is also the price of moving it, and the price of computing it."""

    sizes: Sequence[int]
    costs: Sequence[int]


@dataclass(frozen=True)
class Game:
    """A DAG on the nodes 0, 1, ..., given by each node's predecessors, and the rules. With no weights, all are 1."""

    parents: Sequence[Sequence[int]]
    context: int
    memory: int | None
    inputs: str
    recompute: bool
    sliding: bool
    weights: Weights | None = None
    scale: int = 1  # the stated costs are multiplied by their least common denominator, and proofs count in those

    @cached_property
    def sizes(self) -> Sequence[int]:
        return self.weights.sizes if self.weights else [1] * len(self.parents)

    @cached_property
    def costs(self) -> Sequence[int]:
        return self.weights.costs if self.weights else self.sizes

    @cached_property
    def total_size(self) -> int:
        """More context or memory than this is of no use."""
        return sum(self.sizes)

    def size(self, nodes: Iterable[int]) -> int:
        return sum(map(self.sizes.__getitem__, nodes))

    def need(self, v: int) -> int:
        """The context that making v takes. A slide saves the smaller of the result and the value that it replaces."""
        parents, size = self.parents[v], self.sizes[v]
        if not parents:
            return size * (self.inputs != "memory")
        return self.size(parents) + size - (min(size, max(self.sizes[u] for u in parents)) if self.sliding else 0)

    @cached_property
    def order(self) -> list[int]:
        return list(TopologicalSorter(dict(enumerate(self.parents))).static_order())

    @cached_property
    def given(self) -> list[int]:
        """The nodes that cannot be computed, in the order of the stream."""
        return [] if self.inputs == "free" else [v for v, parents in enumerate(self.parents) if not parents]

    @cached_property
    def sinks(self) -> set[int]:
        return set(range(len(self.parents))).difference(*self.parents)

    @cached_property
    def compulsory(self) -> Cost:
        """Each node is computed. With inputs in memory, each source is loaded and each sink stored, unless isolated."""
        transfers = self.size(self.sinks.symmetric_difference(self.given)) if self.inputs == "memory" else 0
        return sum(self.costs) - sum(self.costs[v] for v in self.given), transfers

    @cached_property
    def least_cost(self) -> int:
        """Of computing anything again. That is never needed for a value of size 0, which can stay in context."""
        given = set(self.given)
        return min((cost for v, cost in enumerate(self.costs) if v not in given and self.sizes[v]), default=1)

    @cached_property
    def least_context(self) -> int:
        """The slots that the widest single step takes."""
        if self.weights:
            return max(map(self.need, range(len(self.parents))))
        widest = max(map(len, self.parents))
        return widest + (not self.sliding) if widest else int(self.inputs != "memory")

    @cached_property
    def least_memory(self) -> int:
        """The slots that the first and the last position take."""
        return max(self.size(self.given), self.size(self.sinks)) if self.inputs == "memory" else 0

    @property
    def trivially_infeasible(self) -> bool:
        return self.context < self.least_context or (self.memory is not None and self.memory < self.least_memory)


def read_game(problem: dict[str, Any], context: int) -> tuple[Game, dict[str, int]]:
    """The game, and the number of each node's name."""
    dag = field(problem, "dag", dict)
    index = {typed(name, str, "a node"): v for v, name in enumerate(field(dag, "nodes", list))}
    require(0 < len(index) == len(dag["nodes"]), "the DAG has no node, or repeats one")
    parents: list[set[int]] = [set() for _ in index]
    for edge in field(dag, "edges", list):
        require(len(typed(edge, list, "an edge")) == 2, "an edge is no pair")
        parents[_node(edge[1], index)].add(_node(edge[0], index))
    memory = problem.get("memory", "absent")
    integers([context] if memory is None else [context, memory], 0, None, "the capacities")
    require(problem.get("inputs") in ("memory", "stream", "free"), "the input mode is unknown")
    rules = problem["inputs"], field(problem, "recompute", bool), field(problem, "sliding", bool)
    weights, scale = None, 1
    if typed(problem.get("weighted", False), bool, "'weighted'"):
        costs = [_read_amount(cost) for cost in _listed(dag, "costs", index)]
        for cost in costs:
            scale = lcm(scale, cost.denominator)
            require(scale <= 2**63, "the costs are too fine")
        sizes = integers(_listed(dag, "sizes", index), 0, None, "the list of sizes")
        weights = Weights(sizes, [int(cost * scale) for cost in costs])
    game = Game([sorted(nodes) for nodes in parents], context, memory, *rules, weights, scale)
    try:
        require(game.order, "the DAG is empty")
    except CycleError:
        raise Rejected("the graph has a cycle") from None
    return game, index


def _listed(dag: dict[str, Any], key: str, index: dict[str, int]) -> list[Any]:
    require(field(dag, key, dict).keys() == index.keys(), f"the {key} are not those of the nodes")
    return [dag[key][name] for name in index]


def _read_amount(stated: Any) -> int | Fraction:
    """An integer, or text such as "7/4" for a number that is none."""
    if type(stated) is int and stated >= 0:
        return stated
    number = fraction(stated, "a cost that is no whole number from 0")
    require(number.denominator > 1, "a whole cost is written as text")
    return number


def read_calls(game: Game, stated: Any) -> int:
    """The calls that an answer states, in the game's whole costs."""
    calls = _read_amount(stated) * game.scale
    require(calls.denominator == 1, "the calls are no sum of costs")
    return calls.numerator


def stated_calls(game: Game, calls: int) -> int | str:
    number = Fraction(calls, game.scale)
    return number.numerator if number.denominator == 1 else str(number)


def _node(name: Any, index: dict[str, int]) -> int:
    require(typed(name, str, "a node") in index, f"there is no node {name[:40]!r}")
    return index[name]


def read_moves(moves: Any, index: dict[str, int]) -> list[Step]:
    return [
        (
            field(move, "op", str),
            _node(move.get("node"), index),
            None if move.get("over") is None else _node(move["over"], index),
        )
        for move in typed(moves, list, "a schedule")
    ]


def replay(game: Game, moves: Iterable[Step]) -> Cost:
    """Require the moves to be a finished game, and return its cost."""
    in_memory, given = game.inputs == "memory", set(game.given)
    memory, sizes, costs = game.total_size if game.memory is None else game.memory, game.sizes, game.costs
    red: set[int] = set()
    blue, stream = (set(given), []) if in_memory else (set(), game.given[::-1])
    computed, emitted, calls, transfers = set(), set(), 0, 0
    red_size, blue_size = 0, game.size(blue)
    require(blue_size <= memory, "the sources do not fit into memory")
    for number, (op, v, over) in enumerate(moves, 1):
        if op == "compute":
            legal = v not in given and red.issuperset(game.parents[v]) and (game.recompute or v not in computed)
            if over is not None:
                legal = legal and game.sliding and over in game.parents[v]
                red_size -= sizes[over]
                red.discard(over)
            red_size += 0 if v in red else sizes[v]
            red.add(v)
            computed.add(v)
            calls += costs[v]
        elif op == "evict":
            legal = v in red
            red_size -= sizes[v]
            red.discard(v)
        elif op == "load":
            legal = v in blue
            red_size += 0 if v in red else sizes[v]
            red.add(v)
            transfers += sizes[v]
        elif op == "store":
            legal = v in red
            blue_size += 0 if v in blue else sizes[v]
            blue.add(v)
            transfers += sizes[v]
        elif op == "delete":
            legal = v in blue
            blue_size -= sizes[v]
            blue.discard(v)
        elif op == "input":
            legal = bool(stream) and stream.pop() == v
            red_size += sizes[v]
            red.add(v)
        else:
            legal = op == "emit" and v in red and v in game.sinks and not in_memory
            emitted.add(v)
        if not legal or (over is not None and op != "compute"):
            raise Rejected(f"move {number} is illegal")
        if red_size > game.context or blue_size > memory:
            raise Rejected(f"move {number} overfills the {'memory' if blue_size > memory else 'context'}")
    require(game.sinks <= (blue if in_memory else emitted), "a schedule leaves an output undelivered")
    return calls, transfers
