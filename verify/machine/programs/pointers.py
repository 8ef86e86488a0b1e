"""Following k pointers of a random permutation from cell 0, in a memory that can only be read."""

import random
from collections.abc import Callable
from fractions import Fraction
from math import log

from verify.errors import InputError
from verify.machine.blocks import Block, Meter
from verify.machine.core import Machine
from verify.machine.programs.measured import Bound, Outcome


def _walk(machine: Machine, place: int, steps: int) -> None:
    """Each address is decoded from the block before, so nothing is read on speculation."""
    for left in reversed(range(steps)):
        block = machine.load(place)
        if left:
            place = machine.observe(block)
        else:
            machine.emit(block)
        machine.evict(block)


def _by_landmarks(machine: Machine, n: int, k: int) -> None:
    """A walker leaves each landmark, and sweeps of the tape carry them all on to the next landmarks."""
    landmarks = min(machine.room - 1, n)
    walkers: dict[int, tuple[int, int, Block | None]] = {at: (at, 0, None) for at in range(landmarks)}
    shortcuts, rising = {}, True
    while walkers:
        for place in range(n) if rising else reversed(range(n)):
            if place in walkers:
                origin, steps, old = walkers.pop(place)
                block = machine.load(place)
                machine.evict(*[old] if old else [])
                if (following := machine.observe(block)) < landmarks:
                    shortcuts[origin] = following, steps + 1
                    machine.evict(block)
                else:
                    walkers[following] = origin, steps + 1, block
        rising = not rising
    place = 0
    while shortcuts[place][1] < k:
        place, k = shortcuts[place][0], k - shortcuts[place][1]
    _walk(machine, place, k)


def _chased(
    n: int, k: int, trials: int, seed: int, context: int, interface: str, controller: Callable[[Machine], None]
) -> tuple[Meter, bool, Fraction]:
    """The last trial's meter, whether all were right, and the mean head moves."""
    if not 2 <= k <= n // 4 or n * trials > 2_000_000:
        raise InputError("the bounds are for 2 ≤ k ≤ n/4, and n times the trials may be 2,000,000 at most")
    rng, correct, moves = random.Random(seed), True, 0
    for _ in range(trials):
        pointers, truth = rng.sample(range(n), n), 0
        machine = Machine(context, n, interface=interface, read_only=True, stored=pointers)
        controller(machine)
        for _ in range(k):
            truth = pointers[truth]
        correct, moves = correct and machine.outputs == [truth], moves + machine.meter.head_moves
    return machine.meter, correct, Fraction(moves, trials)


def pointer_ram(n: int, k: int, seed: int) -> Outcome:
    meter, correct, _ = _chased(n, k, 1, seed, 1, "ram", lambda machine: _walk(machine, 0, k))
    bounds = (
        Bound("transfers", meter.transfers, "=", k, "Theorem 2: k"),
        Bound("head moves", meter.head_moves, "=", 0, "Theorem 2"),
    )
    return Outcome(meter, correct, bounds)


def pointer_tape(n: int, k: int, trials: int, seed: int) -> Outcome:
    meter, correct, moves = _chased(n, k, trials, seed, 1, "tape", lambda machine: _walk(machine, 0, k))
    least = Bound("mean head moves", moves, "≥", Fraction(3 * k * n, 256), "Theorem 2: 3kn/256, in expectation")
    return Outcome(
        meter, correct, [least, Bound("mean head moves", moves, "~", Fraction(k * n, 3), "k random jumps: kn/3")]
    )


def pointer_landmarks(n: int, k: int, C: int, trials: int, seed: int) -> Outcome:
    if n * n * trials > 20_000_000 * C:
        raise InputError("it would take too many sweeps; take a smaller n, a larger C or fewer trials")
    meter, correct, moves = _chased(n, k, trials, seed, C, "tape", lambda machine: _by_landmarks(machine, n, k))
    bounds = [
        Bound("mean head moves", moves, "≥", Fraction(243 * n, 2048), "section C.1: 243n/2048, in expectation"),
        Bound("mean head moves", moves, "~", round(n * n / C * log(C)), "section C.1: (n²/C) log C, whatever k"),
    ]
    return Outcome(meter, correct, bounds)
