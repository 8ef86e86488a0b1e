"""Programs that show what few calls, few observations and few slots can do."""

import random
from collections import defaultdict
from fractions import Fraction

from verify.machine.core import Machine
from verify.machine.programs.measured import Bound, Outcome


def _bits(n: int, seed: int) -> list[int]:
    return random.Random(seed).choices((0, 1), k=n)


def group_sum(n: int, C: int, seed: int) -> Outcome:
    """Parity, as a sum in the group of two elements. Each call adds C - 2 new blocks to the running sum."""
    bits = _bits(n, seed)
    machine = Machine(C, 0, stream=bits, model=lambda opcode, *terms: sum(terms) % 2)
    total = machine.input()
    for done in range(1, n, C - 2):
        terms = [total, *(machine.input() for _ in range(min(C - 2, n - done)))]
        total = machine.call("add", *terms)
        machine.evict(*terms)
    machine.emit(total)
    meter = machine.meter
    bounds = [
        Bound("calls", meter.model_calls, "≥", Fraction(n - 1, C - 2), "section C.2: (r - 1)/(C - 2)"),
        Bound(
            "blocks exposed",
            meter.model_calls * (C - 1) + meter.observations,
            "≥",
            n,
            "Theorem 16: N(C - 1) + Q_obs ≥ D(f)",
        ),
    ]
    return Outcome(meter, machine.outputs == [sum(bits) % 2], bounds)


def selector(n: int, seed: int) -> Outcome:
    """All n + 1 blocks matter to the result, and the adaptive controller sees two."""
    items, index = _bits(n, seed), random.Random(seed).randrange(n)
    machine = Machine(1, n + 1, stored=[*items, index])
    chosen = machine.observe(block := machine.load(n))
    machine.evict(block)
    machine.emit(machine.load(chosen))
    bound = Bound("observations", machine.meter.observations, "=", 2, "Theorem 16: D(f) = 2, with no call")
    return Outcome(machine.meter, machine.outputs == [items[index]], [bound])


def automaton(n: int, seed: int) -> Outcome:
    """The remainder of a binary number by 3. The next state takes the old one's slot."""
    bits = _bits(n, seed)
    machine = Machine(2, 0, stream=bits, constants={"start": 0}, model=lambda opcode, state, bit: (2 * state + bit) % 3)
    state = machine.constant("start")
    for _ in range(n):
        state = machine.call("next", state, bit := machine.input(), over=state)
        machine.evict(bit)
    machine.emit(state)
    meter = machine.meter
    bounds = (
        Bound("calls", meter.model_calls, "=", n, "one for each symbol"),
        Bound("slots", meter.peak_context, "≤", 2, "section A"),
    )
    return Outcome(meter, machine.outputs == [int("".join(map(str, bits)), 2) % 3], bounds)


# A counter with its lowest digit in cell 0. (state, symbol) gives the new symbol, the new state and the head's move.
_COUNTER = {
    ("carry", "1"): ("0", "carry", 1),
    ("carry", "0"): ("1", "return", -1),
    ("carry", " "): ("1", "return", -1),
    ("return", "0"): ("0", "return", -1),
    ("return", " "): (" ", "carry", 1),
}


def turing(t: int) -> Outcome:
    """t steps of a Turing machine that counts. Its tape is the memory, and its head a counter of the controller."""

    def oracle(part: int, state: str, symbol: str) -> object:
        return _COUNTER[state, symbol][part]

    machine = Machine(4, constants={"blank": " ", "start": "carry"}, model=oracle)
    state, head, visited = machine.constant("start"), 0, set[int]()
    for _ in range(t):
        symbol = machine.load(head) if head in visited else machine.constant("blank")
        machine.store(written := machine.call(0, state, symbol), head)
        visited.add(head)
        head += machine.observe(move := machine.call(2, state, symbol))
        machine.evict(written, move)
        state = machine.call(1, state, symbol, over=state)
        machine.evict(symbol)
    tape, now, place = defaultdict[int, str](lambda: " "), "carry", 0
    for _ in range(t):
        tape[place], now, step = _COUNTER[now, tape[place]]
        place += step
    meter = machine.meter
    bounds = [
        Bound("calls", meter.model_calls, "≤", 3 * t, "section A: O(t); here 3t"),
        Bound("transfers", meter.transfers, "≤", 2 * t, "section A: O(t); here 2t"),
        Bound("memory", meter.peak_memory, "≤", len(tape), "section A: O(s); here s"),
    ]
    return Outcome(meter, {at: content[0] for at, content in machine._memory.items()} == tape, bounds)
