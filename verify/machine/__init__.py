"""The metered agent machine of "Harnessing LLMs as Agents: What Does It Cost?", arXiv 2610.02488.

The names in `__all__` are public, and load on first use.
"""

from typing import TYPE_CHECKING

from verify.lazy import loader

if TYPE_CHECKING:
    from verify.machine.blocks import Block, MachineError, Meter
    from verify.machine.core import Machine
    from verify.machine.correspondence import to_pebbling
    from verify.machine.metered_calls import Rejection, Reply
    from verify.machine.programs.catalogue import run_program
    from verify.machine.programs.fifo import FifoFrontier, fifo_frontier
    from verify.machine.programs.measured import Measurement

__all__ = [
    "Block",
    "FifoFrontier",
    "Machine",
    "MachineError",
    "Measurement",
    "Meter",
    "Rejection",
    "Reply",
    "fifo_frontier",
    "run_program",
    "to_pebbling",
]

_HOMES = {
    "blocks": ("Block", "MachineError", "Meter"),
    "core": ("Machine",),
    "correspondence": ("to_pebbling",),
    "metered_calls": ("Rejection", "Reply"),
    "programs.catalogue": ("run_program",),
    "programs.fifo": ("FifoFrontier", "fifo_frontier"),
    "programs.measured": ("Measurement",),
}

if not TYPE_CHECKING:  # a type checker would take this for a promise of every name
    __getattr__ = loader(__name__, _HOMES)


def __dir__() -> list[str]:
    return __all__
