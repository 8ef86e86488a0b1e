"""A schedule or a policy, played on a machine whose model and verifier are the user's functions."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from verify.errors import counted, quoted
from verify.machine import guarding
from verify.machine.blocks import Block, MachineError
from verify.machine.core import Machine
from verify.machine.correspondence import play
from verify.machine.journal import digest
from verify.machine.metered_calls import Halt, MeteredCalls, Reply
from verify.machine.overlap import Overlap
from verify.machine.runs import Run
from verify.machine.weighted import WeightedMachine
from verify.pebbling.game import Step
from verify.pebbling.setting import Setting

_NAMED = 5
_CHARACTERS_IN_A_TOKEN = 4


class Execution:
    def __init__(
        self, setting: Setting, sources: dict[Hashable, Any], guard: guarding.Guard, calls: MeteredCalls, lenient: bool
    ) -> None:
        dag, game = setting.dag, setting.game
        self._setting, self._calls, self._lenient = setting, calls, lenient
        self._guard = replace(guard, paid=calls.paid_at, why=lambda: calls.last_reason)
        self._overlap: Overlap | None = None
        is_sized = game.weights and set(game.sizes) != {1}
        self._sizes = dict(zip(dag.nodes, game.sizes, strict=True)) if is_sized else {}
        self._oversized: dict[Hashable, str] = {}
        self._parents = {
            node: [dag.nodes[u] for u in parents] for node, parents in zip(dag.nodes, dag.parents, strict=True)
        }
        self._digests: dict[int, str] = {}
        self._diverged: dict[Hashable, int] = {}  # and where in the schedule
        self._outputs = {dag.nodes[v]: sources[dag.nodes[v]] for v in game.sinks.intersection(game.given)}
        placed: dict[str, Any] = {"stored": sources} if game.rules.inputs == "memory" else {"stream": sources.values()}
        placed |= {"model": self._model, "verifier": self._verifier, "on_output": lambda value: None}
        self._machine = (
            WeightedMachine(setting, **placed)
            if game.weights
            else Machine(game.rules.context, game.rules.memory, **placed)
        )

    def _model(self, node: Hashable, *values: Any) -> Any:
        reply = self._calls.ask("oracle", node, dict(zip(self._parents[node], values, strict=True)))
        if self._sizes and (measured := _measured(reply)) and measured[0] > self._sizes[node]:
            self._oversized[node] = f"{quoted(str(node))} has {measured[1]} for a size of {self._sizes[node]:,}"
        return reply.value

    def _verifier(self, opcode: tuple[Any, ...], *values: Any) -> Any:
        role, node, *first = opcode
        inputs = dict(zip(first or self._parents[node], values, strict=False))
        return self._calls.ask(role, node, inputs, values[-1]).value

    def go(self, steps: Sequence[Step] | None, concurrency: int) -> Run:
        """Play the steps, or with none follow the guard along a chain."""
        try:
            if steps is None:
                self._follow()
            else:
                self._play(steps, concurrency)
        except Halt as halt:
            return self._result(halt)
        except MachineError as error:  # votes may disagree in more ways than memory holds
            return self._result(Halt("failed", str(error)))
        except KeyboardInterrupt:
            return self._result(Halt.interrupted())
        return self._result(None)

    def _play(self, steps: Sequence[Step], concurrency: int) -> None:
        accepted = partial(guarding.accepted, self._machine, self._guard)
        make = partial(play, self._machine, self._setting.dag, {}, accepted, self._made)
        if concurrency == 1:
            make(steps)
            return

        def make_one(position: int, step: Step) -> None:
            if step[0] == "compute":
                self._calls.positions[self._setting.dag.nodes[step[1]]] = position
            make([step])

        self._overlap = Overlap(self._setting.game, steps, concurrency)
        self._overlap.play(make_one, self._calls.caller)

    def _follow(self) -> None:
        machine, dag, guard = self._machine, self._setting.dag, self._guard
        chain, in_memory = guarding.chain_of(dag), self._setting.game.rules.inputs == "memory"
        end = guarding.follow(machine, guard, chain, machine.load(chain[0]) if in_memory else machine.input())
        self._outputs[chain[-1]] = machine._content(end)[0]
        if in_memory:
            machine.store(end, chain[0])

    def _made(self, v: int, block: Block) -> None:
        """Only a digest of a value is kept to compare it by, so the capacities hold."""
        node, value = self._setting.dag.nodes[v], self._machine._content(block)[0]
        if self._digests.setdefault(v, mark := digest(value)) != mark:
            self._diverged.setdefault(node, self._calls.positions.get(node, 0))
            if not self._lenient:
                remedy = "forbid recomputation, or allow divergence"
                raise Halt(
                    "failed", f"node {quoted(str(node))} came back different when it was computed again; {remedy}"
                )
        if v in self._setting.game.sinks:
            self._outputs[node] = value

    def _result(self, halt: Halt | None) -> Run:
        calls, nodes, meter = self._calls, self._setting.dag.nodes, self._machine.meter
        if self._overlap and not halt:
            meter = replace(meter, peak_context=self._overlap.peaks[0], peak_memory=self._overlap.peaks[1])
        return Run(
            halt.status if halt else "finished",
            halt.reason if halt else None,
            {node: self._outputs[node] for node in nodes if node in self._outputs},
            meter,
            calls.paid,
            calls.recalled,
            tuple(sorted(self._diverged, key=self._diverged.__getitem__)),
            None,
            (*self._notes(), *calls.notes()),
            calls.trace,
            halt.__cause__ if halt else None,
            halt.cause if halt else None,
        )

    def _notes(self) -> Iterator[str]:
        if self._setting.game.weights:
            yield "The meter counts each call by its node's cost, and each transfer and peak by size."
        if large := [self._oversized[node] for node in self._setting.dag.nodes if node in self._oversized]:
            others = f"; and {counted(len(large) - _NAMED, 'other')}" * (len(large) > _NAMED)
            warning = "Warning: a reply is larger than its declared size, so the context may have been overfull"
            yield f"{warning}: {'; '.join(large[:_NAMED])}{others}."
        if self._overlap and self._overlap.most_calls > 1:
            held = f"the context held up to {self._overlap.most_held:,}"
            yield f"Up to {self._overlap.most_calls:,} calls overlapped, and {held}. The meter is that of the schedule."
        elif self._overlap and self._overlap.lacked_room:
            yield "No calls overlapped, as the context or the memory had no room for it."


def _measured(reply: Reply) -> tuple[int, str] | None:
    """A reply's size, also in words. Text may be sized in bytes, characters or tokens, and tokens give the least."""
    if reply.output_tokens is not None:
        return reply.output_tokens, counted(reply.output_tokens, "token")
    if isinstance(value := reply.value, str):
        tokens = max(len(value.split()), len(value) // _CHARACTERS_IN_A_TOKEN)
        return tokens, f"{counted(len(value), 'character')} (about {counted(tokens, 'token')})"
    size = len(value) if isinstance(value, bytes | bytearray) else getattr(value, "nbytes", None)
    return (size, counted(size, "byte")) if isinstance(size, int) else None
