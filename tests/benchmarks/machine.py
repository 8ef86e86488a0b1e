"""Time a million steps of the machine, beside the same work on a bare dictionary.

usage: python -m tests.benchmarks.machine
"""

import time

from tests.benchmarks.timing import print_row
from verify.machine import Machine

ROUNDS = 200_000  # of five steps


def successor(opcode, value):
    return value + 1


def metered():
    machine = Machine(2, 1, stored=[0], model=successor)
    for _ in range(ROUNDS):
        old = machine.load(0)
        new = machine.call("next", old)
        machine.store(new, 0)
        machine.evict(old, new)


def bare():
    memory = {0: 0}
    for _ in range(ROUNDS):
        memory[0] = successor("next", memory[0])


def seconds(function):
    began = time.perf_counter()
    function()
    return time.perf_counter() - began


if __name__ == "__main__":
    ours = seconds(metered)
    print_row("steps", "seconds", "times the bare loop")
    print_row(*["---"] * 3)
    print_row(f"{5 * ROUNDS:,}", f"{ours:.1f}", f"{ours / seconds(bare):.0f}")
