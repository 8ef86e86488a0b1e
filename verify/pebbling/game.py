"""A pebble game as the solvers see it: a DAG on the nodes 0, 1, ..., its weights, and the rules.

The checker has a game of its own. Neither imports the other, so that one slip cannot fool both.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from graphlib import TopologicalSorter
from typing import NamedTuple, TypeAlias

from verify.pebbling.rules import Rules

Cost: TypeAlias = tuple[int, int]  # calls and transfers
Paid: TypeAlias = tuple[int | Fraction, int]  # the same in a result, where costs need not be whole
Prices: TypeAlias = tuple[int, int]  # of a call and of a transfer
Step: TypeAlias = tuple[str, int, int | None]  # a move: its op, its node, and the node that it slides over


class Weights(NamedTuple):
    """A node's size is the room that its value takes, and the price of moving it. Its cost is that of computing it."""

    sizes: Sequence[int]
    costs: Sequence[int]


@dataclass(frozen=True)
class Game:
    """`parents[v]` lists the nodes that v reads. With no weights, every size and cost is 1.

    >>> game = Game([[], [], [0, 1]], Rules(context=2))
    >>> game.compulsory, game.least_context, game.is_trivially_infeasible
    ((1, 3), 3, True)
    """

    parents: Sequence[Sequence[int]]
    rules: Rules
    weights: Weights | None = None

    @cached_property
    def sizes(self) -> Sequence[int]:
        return self.weights.sizes if self.weights else (1,) * len(self.parents)

    @cached_property
    def costs(self) -> Sequence[int]:
        return self.weights.costs if self.weights else self.sizes

    def size(self, nodes: Iterable[int]) -> int:
        sizes = self.sizes
        return sum([sizes[v] for v in nodes])

    @cached_property
    def total_size(self) -> int:
        return sum(self.sizes)

    @cached_property
    def usable_memory(self) -> int:
        """S, or the size of all values together if that is less."""
        return self.total_size if self.rules.memory is None else min(self.rules.memory, self.total_size)

    @cached_property
    def children(self) -> list[list[int]]:
        readers: list[list[int]] = [[] for _ in self.parents]
        for v, parents in enumerate(self.parents):
            for u in parents:
                readers[u].append(v)
        return readers

    @cached_property
    def order(self) -> list[int]:
        """A topological order."""
        return [*TopologicalSorter(dict(enumerate(self.parents))).static_order()]

    @cached_property
    def sinks(self) -> set[int]:
        return {v for v, readers in enumerate(self.children) if not readers}

    @cached_property
    def given(self) -> list[int]:
        """The sources, unless the rules have them computed. They either start in memory or arrive in this order."""
        return [v for v, parents in enumerate(self.parents) if not parents and self.rules.inputs != "free"]

    @property
    def stored_sources(self) -> list[int]:
        """What memory holds at the start."""
        return self.given if self.rules.inputs == "memory" else []

    @property
    def streamed_sources(self) -> list[int]:
        return self.given if self.rules.inputs == "stream" else []

    @property
    def stored_sinks(self) -> set[int]:
        """What memory must hold at the end. Under the other rules, sinks are emitted from the context."""
        return self.sinks if self.rules.inputs == "memory" else set()

    def need(self, v: int) -> int:
        """The context that making v takes: its operands and its result, less what a slide saves."""
        operands, result = [self.sizes[u] for u in self.parents[v]], self.sizes[v]
        if not operands and self.rules.inputs == "memory":
            return 0
        saved = min(result, max(operands, default=0)) if self.rules.sliding else 0
        return sum(operands) + result - saved

    @cached_property
    def compulsory(self) -> Cost:
        """What every schedule pays: a compute of each node, a load of each source read, a store of each sink made."""
        calls = sum(self.costs) - sum(self.costs[v] for v in self.given)
        loads = self.size(v for v in self.stored_sources if self.children[v])
        stores = self.size(v for v in self.stored_sinks if self.parents[v])
        return calls, loads + stores

    @cached_property
    def least_cost(self) -> int:
        """Of computing anything again. A value of size 0 could stay in context instead."""
        given = set(self.given)
        return min((cost for v, cost in enumerate(self.costs) if v not in given and self.sizes[v]), default=1)

    @cached_property
    def least_context(self) -> int:
        """The context that the most demanding single step takes."""
        nodes = range(len(self.parents))
        if self.weights:
            return max(self.need(v) for v in nodes)
        return self.need(max(nodes, key=lambda v: len(self.parents[v])))

    @cached_property
    def least_memory(self) -> int:
        """The memory that the start and the end take."""
        return max(self.size(self.stored_sources), self.size(self.stored_sinks))

    @property
    def is_trivially_infeasible(self) -> bool:
        """Whether a single step, or the start, or the end, does not fit."""
        return self.least_context > self.rules.context or self.least_memory > self.usable_memory

    def resized(self, capacity: str, size: int) -> "Game":
        """The same game with another size of "context" or of "memory"."""
        rules = replace(self.rules, context=size) if capacity == "context" else replace(self.rules, memory=size)
        other = replace(self, rules=rules)
        # These depend on neither capacity, and are slow to find again.
        vars(other).update({name: getattr(self, name) for name in ("children", "order", "sinks", "least_context")})
        return other
