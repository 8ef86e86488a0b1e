"""Programs on the classical DAGs: tiling, prompting, bit reversal, and three ways to beat the frontier by cheating."""

from collections.abc import Hashable
from fractions import Fraction
from itertools import product
from math import isqrt
from typing import Any

from verify.errors import InputError
from verify.machine.blocks import Block
from verify.machine.core import Machine
from verify.machine.programs.measured import Bound, Outcome, mixing, true_values
from verify.pebbling.engines.lower_bounds.regular import regular_bound
from verify.pebbling.families import build
from verify.pebbling.rules import Rules
from verify.pebbling.setting import Setting


class _Task:
    """A family's DAG with its sources in memory, and the least transfers that are proved of it."""

    def __init__(self, name: str, context: int) -> None:
        dag = build(name)
        game = Setting.of(dag, Rules(context)).game
        self.truth, bound = true_values(dag), regular_bound(game)
        self.sources = {dag.nodes[v]: self.truth[dag.nodes[v]] for v in game.given}
        self.sinks = [dag.nodes[v] for v in sorted(game.sinks)]
        self.least_calls, self.least_transfers = game.compulsory[0], (bound.points[-1] if bound else game.compulsory)[1]

    def is_stored(self, machine: Machine) -> bool:
        return all(machine._memory[sink][0] == self.truth[sink] for sink in self.sinks)

    def outcome(self, machine: Machine, most: int, why: str) -> Outcome:
        spent = machine.meter.transfers
        least = Bound("transfers", spent, "≥", self.least_transfers, "Theorem 1 with Hong and Kung's bound")
        return Outcome(machine.meter, self.is_stored(machine), [least, Bound("transfers", spent, "≤", most, why)])


def tiled_grid(n: int, C: int) -> Outcome:
    task, height = _Task(f"grid:{n}", C), C - 2
    machine = Machine(C, stored=task.sources, model=mixing)
    for top in range(0, n, height):
        rows = range(top + 1, min(top + height, n) + 1)
        column = {i: machine.load(f"g{i}_0") for i in rows}
        for j in range(1, n + 1):
            above = roof = machine.load(f"g{top}_{j}")
            for i in rows:  # a node's predecessors are listed with the one above first
                cell = machine.call(f"g{i}_{j}", above, column[i])
                machine.evict(column[i], *[roof] * (above is roof))
                above = column[i] = cell
            machine.delete(f"g{top}_{j}")
            if rows[-1] < n or j == n:
                machine.store(above, f"g{rows[-1]}_{j}")
        machine.evict(*column.values())
    return task.outcome(machine, 2 * n * -(-n // height) + n, "strips of C - 2 rows: 2n ⌈n/(C - 2)⌉ + n")


def tiled_matmul(n: int, C: int) -> Outcome:
    task, side = _Task(f"matmul:{n}", C), (isqrt(4 * C - 7) - 1) // 2  # the greatest with side² + side + 2 ≤ C
    machine = Machine(C, stored=task.sources, model=mixing)
    strips = [range(first, min(first + side, n)) for first in range(0, n, side)]
    for rows, columns in product(strips, repeat=2):
        sums: dict[tuple[int, int], list[Block]] = {cell: [] for cell in product(rows, columns)}
        for k in range(n):
            right = {j: machine.load(f"b{k}_{j}") for j in columns}
            for i in rows:
                left = machine.load(f"a{i}_{k}")
                for j in columns:
                    sums[i, j], old = [machine.call(f"c{i}_{j}_{k}", left, right[j], *sums[i, j])], sums[i, j]
                    machine.evict(*old)
                machine.evict(left)
            machine.evict(*right.values())
        for (i, j), (block,) in sums.items():
            machine.store(block, f"c{i}_{j}_{n - 1}")
            machine.evict(block)
    return task.outcome(machine, 2 * n * n * len(strips) + n * n, f"tiles of side t = {side}: 2n² ⌈n/t⌉ + n²")


def prompting(n: int, b: int, replay: bool) -> Outcome:
    def step(i: int, *history: str) -> str:
        return f"{mixing(i, int(history[-1][-9:])):0{b}d}"[-b:]

    machine, truth = Machine(n + 1 if replay else 2, 0, stream=["0" * b], model=step), "0" * b
    history = [machine.input()]
    for i in range(n):
        history.append(machine.call(i, *history))
        truth = step(i, truth)
        if not replay:
            machine.evict(history.pop(0))
    machine.emit(history[-1])
    expected, law = (b * n * (n + 1) // 2, "b n(n + 1)/2") if replay else (b * n, "nb, the least possible")
    bound = Bound("symbols in", machine.meter.symbols_in, "=", expected, f"section B.2: {law}")
    return Outcome(machine.meter, machine.outputs == [truth], [bound])


def bit_reversal(m: int, C: int, S: int) -> Outcome:
    """Three slots do the work. The others, of either kind, hold evenly spaced values of the first chain."""
    if C + S < 4:
        raise InputError("C + S must be at least 4")
    n, truth = 1 << m, true_values(build(f"bitrev:{1 << m}"))
    spacing = -(-n // (C + S - 3))
    if n * spacing > 4_000_000:
        raise InputError("it would take millions of calls; take a smaller m, or more slots")
    machine, resident = Machine(C, S, stream=[truth["u0"]], model=mixing), dict[int, Block]()

    def onwards(block: Block, first: int, last: int) -> Block:
        for i in range(first + 1, last + 1):
            block, old = machine.call(f"u{i}", block), block
            machine.evict(old)
        return block

    block = machine.input()
    for i in range(0, n, spacing):
        block = onwards(block, max(0, i - spacing), i)
        if len(resident) < C - 3:
            resident[i] = machine.copy(block)
        else:
            machine.store(block, i)
    machine.evict(block)
    previous: list[Block] = []
    for j in range(n):
        i = int(f"{j:0{m}b}"[::-1], 2)
        kept = i - i % spacing
        block = onwards(machine.copy(resident[kept]) if kept in resident else machine.load(kept), kept, i)
        previous, old = [machine.call(f"w{j}", block, *previous)], previous
        machine.evict(block, *old)
    machine.emit(previous[0])
    meter, order = machine.meter, Fraction(n * n, C + S) + n
    bounds = [
        Bound("calls", meter.model_calls, "≥", order / 32, "Theorem 3: (n²/(C + S) + n)/32"),
        Bound("calls", meter.model_calls, "≤", 4 * order, "Theorem 3: 4 (n²/(C + S) + n)"),
        *[Bound("calls", meter.model_calls, "=", 2 * n - 1, "with room for the whole chain: 2n - 1")] * (spacing == 1),
        Bound("transfers", meter.transfers, "≤", 2 * n, "Theorem 3: 2n"),
    ]
    return Outcome(meter, machine.outputs == [truth[f"w{n - 1}"]], bounds)


def _chain_to_end(machine: Machine, block: Block, n: int) -> Block:
    for i in range(1, n + 1):
        block, old = machine.call(f"x{i}", block), block
        machine.evict(old)
    return block


def _beaten(task: _Task, machine: Machine, correct: bool) -> Outcome:
    bound = Bound("transfers", machine.meter.transfers, "<", task.least_transfers, "what every pebbling takes")
    return Outcome(machine.meter, correct, [bound])


def free_constants(n: int) -> Outcome:
    task = _Task(f"chain:{n}", 2)
    machine = Machine(2, stored=task.sources, constants=task.sources, model=mixing)
    machine.store(_chain_to_end(machine, machine.constant("x0"), n), f"x{n}")
    return _beaten(task, machine, task.is_stored(machine))


def streamed_outputs(n: int) -> Outcome:
    task = _Task(f"chain:{n}", 2)
    machine = Machine(2, stored=task.sources, model=mixing)
    machine.emit(_chain_to_end(machine, machine.load("x0"), n))
    return _beaten(task, machine, machine.outputs == [task.truth[f"x{n}"]])


def uncharged_values(n: int) -> Outcome:
    """The controller reads both matrices, multiplies them by itself, and has a tool turn its numbers into blocks."""
    task, seen = _Task(f"matmul:{n}", 4), dict[Hashable, Any]()
    machine = Machine(4, stored=task.sources, tool=lambda value: value)
    for source in task.sources:
        seen[source] = machine.observe(block := machine.load(source))
        machine.evict(block)
    for i, j in product(range(n), repeat=2):
        total: list[int] = []
        for k in range(n):
            total = [mixing(f"c{i}_{j}_{k}", seen[f"a{i}_{k}"], seen[f"b{k}_{j}"], *total)]
        machine.store(block := machine.tool(total[0]), f"c{i}_{j}_{n - 1}")
        machine.evict(block)
    meter = machine.meter
    bounds = [
        Bound("calls", meter.model_calls, "<", task.least_calls, "what every pebbling takes"),
        Bound(
            "transfers",
            meter.transfers,
            "=",
            3 * n * n,
            f"3n², where a pebbling takes at least {task.least_transfers:,}",
        ),
    ]
    return Outcome(meter, task.is_stored(machine), bounds)
