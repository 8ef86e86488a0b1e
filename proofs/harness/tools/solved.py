"""The package's own answers, taken only where they are exact or correct."""

from fractions import Fraction
from functools import cache

import verify
from verify import Dag
from verify.machine import Measurement, run_program


@cache
def frontier(dag: Dag | str, context: int, memory: int | None = None, inputs: str = "memory") -> list[tuple[int, int]]:
    """Empty if no game finishes."""
    result = verify.frontier(dag, context, memory, inputs=inputs)
    if result.status == "bounded" or not verify.check(result.certificate()).complete:
        raise RuntimeError("a frontier was not settled with a certificate")
    return [(int(calls), transfers) for calls, transfers in result.costs]


@cache
def program(name: str, **parameters: int) -> Measurement:
    result = run_program(name, **parameters)
    if not isinstance(result, Measurement) or not result.correct:
        raise RuntimeError(f"{name} did not give the right result")
    return result


def mean_head_moves(name: str, **parameters: int) -> Fraction:
    return Fraction(program(name, **parameters).bounds[0].measured)
