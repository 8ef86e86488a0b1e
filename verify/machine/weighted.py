"""The machine for a weighted DAG: its capacities and its meter count sizes and costs."""

from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, cast

from verify.machine.blocks import Block, MachineError, Meter
from verify.machine.core import Machine
from verify.pebbling.setting import Setting


class WeightedMachine(Machine):
    """It has the steps of a pebbling alone. A call's opcode is its node, and so is a value's address in memory."""

    def __init__(self, setting: Setting, **options: Any) -> None:
        game, nodes = setting.game, setting.dag.nodes
        super().__init__(len(nodes) + 1, **options)  # slots never run out before room does
        self._sizes = dict(zip(nodes, game.sizes, strict=True))
        self._costs = dict(zip(nodes, game.costs, strict=True))
        self._in_users_costs = setting.calls
        self._arrivals = [nodes[v] for v in game.given] if game.rules.inputs == "stream" else []
        self._limits = {"context": game.rules.context, "memory": game.rules.memory}
        self._held = {"context": 0, "memory": sum(map(self._sizes.__getitem__, self._memory))}
        self._peaks = dict(self._held)

    @property
    def meter(self) -> Meter:
        meter = replace(super().meter, peak_context=self._peaks["context"], peak_memory=self._peaks["memory"])
        return replace(meter, model_calls=self._in_users_costs(int(meter.model_calls)))

    def input(self, position: int | None = None) -> Block:
        with self._growing("context", self._sizes[self._arrivals[self._arrived]]):
            return super().input(position)

    def call(self, opcode: Hashable, *blocks: Block, over: Block | None = None) -> Block:
        with self._growing("context", self._sizes[opcode] - (0 if over is None else self._size(over))):
            block = super().call(opcode, *blocks, over=over)
        self._counts["model_calls"] += self._costs[opcode] - 1
        return block

    def load(self, address: Hashable) -> Block:
        with self._growing("context", self._sizes[address]):
            return super().load(address)

    def store(self, block: Block, address: Hashable) -> None:
        with self._growing("memory", 0 if address in self._memory else self._size(block)):
            super().store(block, address)

    def evict(self, *blocks: Block) -> None:
        with self._growing("context", -sum(map(self._size, blocks))):
            super().evict(*blocks)

    def delete(self, address: Hashable) -> None:
        with self._growing("memory", -self._sizes[address]):
            super().delete(address)

    def _transfer(self, address: Any) -> None:
        self._counts["transfers"] += self._sizes[address]

    def _size(self, block: Block) -> int:
        kind, name = self.origin(block)
        return self._sizes[self._arrivals[cast(int, name)] if kind == "input" and self._arrivals else name]

    @contextmanager
    def _growing(self, place: str, change: int) -> Iterator[None]:
        """A step that does not fit is refused before it is made, and one that fails changes nothing."""
        held, limit = self._held[place] + change, self._limits[place]
        if limit is not None and held > limit:
            raise MachineError(f"this would put {held:,} into a {place} of {limit:,}")
        yield
        self._held[place] += change  # other steps may have been made during a call
        self._peaks[place] = max(self._peaks[place], self._held[place])
