"""The programs by name."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from verify.errors import InputError, located, quoted, suggestion
from verify.exact import Number, whole
from verify.machine.programs import dags, fifo, pointers, small
from verify.machine.programs.fifo import FifoFrontier
from verify.machine.programs.measured import Measurement
from verify.reading.arguments import refuse
from verify.reading.specs import split_parameters

Range = tuple[int, int, int]  # a parameter's default, least and greatest value
_SEED, _TRIALS, _LONG = (0, 0, 1 << 64), (20, 5, 10_000), 1_000_000
_CHASE = {"n": (1024, 16, _LONG), "k": (256, 2, _LONG)}
_TEXT = {"n": (32, 1, 2000), "b": (100, 1, 4000)}


@dataclass(frozen=True)
class Program:
    controller: Callable[..., Any]
    parameters: dict[str, Range]
    description: str


PROGRAMS = {
    "tiled-grid": Program(dags.tiled_grid, {"n": (32, 1, 500), "C": (6, 3, 2000)}, "The grid, in strips."),
    "tiled-matmul": Program(dags.tiled_matmul, {"n": (12, 1, 60), "C": (14, 4, 2000)}, "A matrix product, in tiles."),
    "chain-replay": Program(lambda n, b: dags.prompting(n, b, True), _TEXT, "Each prompt holds the whole history."),
    "chain-dependencies": Program(lambda n, b: dags.prompting(n, b, False), _TEXT, "Each holds the last block only."),
    "bitrev-recomputing": Program(
        dags.bit_reversal,
        {"m": (6, 2, 16), "C": (8, 3, _LONG), "S": (0, 0, _LONG)},
        "Bit reversal of 2^m, from checkpoints.",
    ),
    "bitrev-persistent": Program(
        lambda m: dags.bit_reversal(m, 3, 1 << m), {"m": (6, 2, 16)}, "With all of a chain in memory."
    ),
    "bitrev-resident": Program(
        lambda m: dags.bit_reversal(m, (1 << m) + 3, 0), {"m": (6, 2, 16)}, "With all of it in context."
    ),
    "pointer-ram": Program(pointers.pointer_ram, _CHASE | {"seed": _SEED}, "Pointer chasing by random access."),
    "pointer-tape": Program(
        pointers.pointer_tape, _CHASE | {"trials": _TRIALS, "seed": _SEED}, "On a tape, with no speculation."
    ),
    "pointer-landmarks": Program(
        pointers.pointer_landmarks,
        _CHASE | {"C": (64, 12, _LONG), "trials": _TRIALS, "seed": _SEED},
        "On a tape, by landmarks.",
    ),
    "fifo-stack": Program(fifo.fifo_stack, {"n": (9, 1, _LONG), "C": (5, 1, _LONG)}, "A queue through one stack."),
    "fifo-ram": Program(fifo.fifo_ram, {"n": (9, 1, _LONG)}, "A queue by random access."),
    "fifo-frontier": Program(
        fifo.fifo_frontier,
        {"n": (5, 1, fifo.MAX_BLOCKS), "copy_free": (0, 0, 1)},
        "All best (C, S, moves) with one stack.",
    ),
    "group-sum": Program(
        small.group_sum, {"n": (100, 1, _LONG), "C": (5, 3, _LONG), "seed": _SEED}, "A sum in the fewest calls."
    ),
    "selector": Program(small.selector, {"n": (100, 1, _LONG), "seed": _SEED}, "One of n blocks, in two observations."),
    "automaton": Program(small.automaton, {"n": (100, 1, _LONG), "seed": _SEED}, "A finite automaton at C = 2."),
    "turing": Program(small.turing, {"t": (1000, 1, _LONG)}, "A Turing machine that counts."),
    "free-constants": Program(
        dags.free_constants, {"n": (5, 1, 100_000)}, "Beats the frontier: a source is a constant."
    ),
    "streamed-outputs": Program(dags.streamed_outputs, {"n": (5, 1, 100_000)}, "Beats it: a sink is never stored."),
    "uncharged-values": Program(dags.uncharged_values, {"n": (12, 1, 60)}, "Beats it: the controller computes."),
}


def run_program(name: str, **parameters: Number) -> Measurement | FifoFrontier:
    """Run one of the paper's programs on the metered machine, and hold what it spends against its bounds.

    Parameters
    ----------
    name : str
        A program that `verify.gallery` lists. Parameters may follow a colon.
    **parameters : int
        The same by keyword.

    Returns
    -------
    Measurement or FifoFrontier
        The second only for "fifo-frontier".

    Raises
    ------
    InputError
        If there is no such program, or a parameter is unknown or out of its range.

    Examples
    --------
    >>> run_program("bitrev-persistent:m=4").meter.model_calls
    31
    """
    if not isinstance(name, str):
        refuse("name", "the name of a program", name)
    with located(name):
        key, written = split_parameters(name)
        if key not in PROGRAMS:
            raise InputError(f"no such program{suggestion(key, PROGRAMS) or '; `verify models` lists them'}")
        program, values = PROGRAMS[key], {}
        given: dict[str, Any] = {**written, **parameters}
        for parameter in given:
            if parameter not in program.parameters:
                raise InputError(f"{quoted(parameter)} is none of its parameters: {', '.join(program.parameters)}")
        for parameter, (default, least, most) in program.parameters.items():
            with located(parameter):
                values[parameter] = whole(given.get(parameter, default), least, most)
        outcome = program.controller(**values)
    if isinstance(outcome, FifoFrontier):
        return outcome
    return Measurement(key, values, outcome.meter, outcome.correct, tuple(outcome.bounds))
