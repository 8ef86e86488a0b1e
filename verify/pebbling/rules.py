"""The rules of a pebble game, as one value: how users give them, and how reports and certificates state them."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

from verify.errors import located
from verify.exact import Number
from verify.reading.amounts import read_size
from verify.reading.arguments import flag, require_choice

INPUTS = ("memory", "stream", "free")
MAX_SLOTS = 10**30  # far more than all sizes of a DAG together
_INPUT_WORDS = {"memory": "inputs in memory", "stream": "streamed inputs", "free": "computed inputs"}


@dataclass(frozen=True)
class Rules:
    """`context` is C and `memory` is S, or None if memory is unbounded. `Board` enforces these rules."""

    context: int
    memory: int | None = None
    inputs: str = "memory"
    recompute: bool = True
    sliding: bool = False

    @classmethod
    def read(cls, context: Number, memory: Number | None, inputs: str, recompute: bool, sliding: bool) -> "Rules":
        """The rules that a user's arguments stand for."""
        with located("context"):
            red = read_size(context, MAX_SLOTS, is_room=True)
        with located("memory"):
            unbounded = memory is None or str(memory).casefold() in ("inf", "∞", "unbounded")
            blue = None if unbounded else read_size(memory, MAX_SLOTS, is_room=True)
        require_choice("inputs", inputs, INPUTS)
        return cls(red, blue, inputs, flag("recompute", recompute), flag("sliding", sliding))

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    def in_words(self, without: Sequence[str] = ()) -> str:
        """The rules for a report, but for the capacities that are named in `without`.

        >>> Rules(3, recompute=False).in_words()
        'C = 3, unbounded S, inputs in memory, no recomputation'
        """
        words = [f"C = {self.context:,}"] * ("context" not in without)
        words += ["unbounded S" if self.memory is None else f"S = {self.memory:,}"] * ("memory" not in without)
        words += [_INPUT_WORDS[self.inputs], *["no recomputation"] * (not self.recompute), *["sliding"] * self.sliding]
        return ", ".join(words)
