"""A game as the backward search sees it, with sets of nodes as masks.

The search runs from the end of a schedule to its start. A *position* holds only what the rest of the schedule needs:
`red`, the values that must be in context now, and `blue`, those that must be in memory. A sink that is still to be
emitted counts as blue, but takes no room. So a position has no dead values, and it needs no record of what has been
computed: what remains to be undone is its own values and their ancestors. The search is done when it reaches a position
of stored sources alone.

For c = f(a, b), with inputs in a memory of two slots, the end is: nothing red, c blue.

>>> from verify.pebbling.rules import Rules
>>> backward = Backward.of(Game([[], [], [0, 1]], Rules(context=3, memory=2)))
>>> bin(backward.ancestors[2]), bin(backward.end[1])
('0b11', '0b100')
"""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from verify.pebbling.engines.bitsets import mask_of, nodes_of
from verify.pebbling.game import Game


@dataclass(frozen=True)
class Backward:
    """The game must not be trivially infeasible."""

    game: Game
    parents: list[int]
    ancestors: list[int]
    stored: int  # the sources that start in memory
    streamed: int
    emitted: int
    costs: list[int]  # of undoing each node; 0 for one that is not computed
    goal: tuple[int, int]  # what is red and blue at the end
    # For some nodes, the transfers that computing each takes, past one load of each source that it needs.
    node_bounds: Mapping[int, int] = field(default_factory=dict)

    @classmethod
    def of(cls, game: Game) -> "Backward":
        ancestors = [0] * len(game.parents)
        for v in game.order:
            for child in game.children[v]:
                ancestors[child] |= ancestors[v] | 1 << v
        stored, streamed, sinks = mask_of(game.stored_sources), mask_of(game.streamed_sources), mask_of(game.sinks)
        costs = [0 if (stored | streamed) >> v & 1 else cost for v, cost in enumerate(game.costs)]
        emitted = 0 if game.rules.inputs == "memory" else sinks
        return cls(game, list(map(mask_of, game.parents)), ancestors, stored, streamed, emitted, costs, (0, sinks))

    @property
    def end(self) -> tuple[int, int]:
        """Where the search begins. If memory has room for everything, the sources may as well stay there."""
        red, blue = self.goal
        return red, blue | self.stored if self.game.usable_memory == self.game.total_size else blue

    @property
    def lazy(self) -> bool:
        """Without weights, whether transfers can wait for a compute. Sliding with a limited memory spoils that."""
        return not (self.game.rules.sliding and 0 < self.game.usable_memory < self.game.total_size)

    def size(self, mask: int) -> int:
        return self.game.size(nodes_of(mask))

    def without_calls(self) -> "Backward":
        """The game in which calls are free."""
        return replace(self, costs=[0] * len(self.costs))

    def until(self, v: int) -> "Backward":
        """The game that ends when v is computed, and in which calls are free."""
        goal = (0, 1 << v) if self.emitted >> v & 1 else (1 << v, 0)
        return replace(self.without_calls(), goal=goal)

    def beyond_loads(self, v: int, transfers: int) -> int:
        """What is left of some transfers after one load of each source that v needs."""
        return transfers - self.size(self.ancestors[v] & self.stored)

    def with_node_bound(self, v: int, transfers: int) -> "Backward":
        """The same game, once it is known that computing v takes so many transfers."""
        return replace(self, node_bounds={**self.node_bounds, v: self.beyond_loads(v, transfers)})
