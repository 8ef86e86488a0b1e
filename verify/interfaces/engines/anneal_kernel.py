"""The inner loop of simulated annealing on placements, in the subset of Python that numba compiles.

A row of `cells` describes a charged entry: (state, target, keep, value, column). The entry is kept if
`position[target] == position[state] & keep | value`, which covers readers too, with target = state.
"""

import math

import numpy as np
from numpy.typing import NDArray

Integers = NDArray[np.int64]
Floats = NDArray[np.float64]

MODULUS = 2147483647  # of the generator of Park and Miller; its products fit in 64 bits


def energy_of(loads: Floats, price: float, target: float) -> float:
    """`price` times all changed weight, plus the weight by which columns exceed the target."""
    energy = 0.0
    for load in loads:
        energy += price * load + max(0.0, load - target)
    return energy


def anneal(
    m: int,
    cells: Integers,
    weights: Floats,
    first: Integers,
    touching: Integers,
    position: Integers,
    occupant: Integers,
    changed: NDArray[np.bool_],
    loads: Floats,
    best: Integers,
    schedule: tuple[float, float, float],
    moves: int,
    seed: int,
) -> None:
    """Try `moves` swaps that each restore one changed entry, and leave the best placement met in `best`.

    `touching[first[x]:first[x + 1]]` are the cells that depend on where x is. `schedule` holds the
    price of changed weight, and the first and last temperatures.
    """
    price, temperature, cold = schedule
    cooling = (cold / temperature) ** (1.0 / moves)
    flips = np.empty(2 * len(touching), dtype=np.int64)
    record = max(loads)
    energy = energy_of(loads, price, record - 1)
    for _ in range(moves):
        temperature *= cooling
        cell = 0
        for _ in range(64):
            seed = seed * 48271 % MODULUS
            cell = seed * len(changed) >> 31
            if changed[cell]:
                break
        seed = seed * 48271 % MODULUS
        x, y, bit = cells[cell, 0], cells[cell, 1], ~cells[cell, 2]
        if x == y:
            goal = position[x] ^ bit
            if seed & 1:
                goal = (seed * len(occupant) >> 31) >> m << m | goal & (1 << m) - 1
        elif seed & 1:
            goal = position[y] ^ bit
        else:
            x, goal = y, position[x] & ~bit | cells[cell, 3]
        origin, y = position[x], occupant[goal]
        if origin == goal:
            continue
        position[x] = goal
        if y >= 0:
            position[y] = origin
        count = 0
        for state in (x, y):
            if state < 0:
                continue
            for index in range(first[state], first[state + 1]):
                cell = touching[index]
                wrong = position[cells[cell, 1]] != position[cells[cell, 0]] & cells[cell, 2] | cells[cell, 3]
                if wrong != changed[cell]:
                    changed[cell] = wrong
                    loads[cells[cell, 4]] += weights[cells[cell, 0]] if wrong else -weights[cells[cell, 0]]
                    flips[count] = cell
                    count += 1
        heaviest = 0.0
        for load in loads:
            heaviest = max(heaviest, load)
        if heaviest < record - 1e-9:
            record, energy = heaviest, math.inf
            for state in range(len(best)):
                best[state] = position[state]
        trial = energy_of(loads, price, record - 1)
        seed = seed * 48271 % MODULUS
        if trial <= energy or seed < MODULUS * math.exp((energy - trial) / temperature):
            occupant[goal], occupant[origin], energy = x, y, trial
            continue
        position[x] = origin
        if y >= 0:
            position[y] = goal
        for index in range(count):
            cell = flips[index]
            loads[cells[cell, 4]] += -weights[cells[cell, 0]] if changed[cell] else weights[cells[cell, 0]]
            changed[cell] = not changed[cell]
