"""Blocks, their origins, and what the machine counts."""

from collections.abc import Hashable
from dataclasses import dataclass
from fractions import Fraction
from typing import NamedTuple


class MachineError(RuntimeError):
    """A controller has broken a rule of the machine. The step did not happen, and nothing was charged for it."""


class Block:
    """A handle on a slot of context. The machine keeps the value, so one that it did not give out is worthless."""

    __slots__ = ("_gone",)

    def __init__(self) -> None:
        self._gone = False


class Origin(NamedTuple):
    """`kind` is input, constant, model or tool. `name` is a place in the stream, an address, a name or an opcode."""

    kind: str
    name: Hashable


class Event(NamedTuple):
    """A step of a traced run. `origin` is that of the block that it makes, moves or drops."""

    op: str
    origin: Origin | None
    arguments: tuple[Origin, ...] = ()
    replaced: Origin | None = None  # the block whose slot or cell it takes


@dataclass(frozen=True)
class Meter:
    """What a run has spent. An observation shows an input block to anything but the model."""

    model_calls: int | Fraction = 0
    tool_calls: int = 0
    verifier_calls: int = 0
    transfers: int = 0
    head_moves: int = 0
    observations: int = 0
    symbols_in: int = 0
    symbols_out: int = 0
    peak_context: int = 0
    peak_memory: int = 0
