"""The inner loop of simulated annealing on placements, in the subset of Python that numba compiles.

A row of `cells` describes a charged entry: (state, target, keep, value, column). The entry is kept if
`position[target] == position[state] & keep | value`, which covers readers too, with target = state.
"""

import math

import numpy as np
from numpy.typing import NDArray

__all__ = ["anneal"]

Integers = NDArray[np.int64]
Floats = NDArray[np.float64]

MODULUS = 2147483647  # of the generator of Park and Miller; its products fit in 64 bits
FACE_BITS = 3  # the most that a swapped face has


def energy_of(totals: Floats, penalty: float, target: float) -> float:
    """`penalty` times all changed weight, plus the weight by which columns exceed the target."""
    energy = 0.0
    for total in totals:
        energy += penalty * total + max(0.0, total - target)
    return energy


def swap_faces(position: Integers, occupant: Integers, origin: int, goal: int, face: int, moved: Integers) -> int:
    """Exchange the faces along the bits of `face` that hold two positions. Lists the states moved, and counts them."""
    count, offset = 0, 0
    while True:
        x, y = occupant[origin ^ offset], occupant[goal ^ offset]
        occupant[origin ^ offset], occupant[goal ^ offset] = y, x
        if x >= 0:
            position[x], moved[count] = goal ^ offset, x
            count += 1
        if y >= 0:
            position[y], moved[count] = origin ^ offset, y
            count += 1
        offset = (offset - face) & face
        if not offset:
            return count


def anneal(
    m: int,
    cells: Integers,
    weights: Floats,
    first: Integers,
    touching: Integers,
    position: Integers,
    occupant: Integers,
    best: Integers,
    schedule: tuple[float, float, float],
    moves: int,
    seed: int,
) -> None:
    """Try `moves` swaps that each restore one changed entry, and leave the best placement met in `best`.

    `touching[first[x]:first[x + 1]]` are the cells that depend on where x is. `schedule` holds the
    penalty on changed weight, and the first and last temperatures.
    """
    penalty, temperature, cold = schedule
    cooling = (cold / temperature) ** (1.0 / moves)
    flips, moved = np.empty(len(cells), np.int64), np.empty(2 << FACE_BITS, np.int64)
    changed, totals = np.zeros(len(cells), np.bool_), np.zeros(3 * m)
    listed, slot, listing = np.empty(len(cells), np.int64), np.empty(len(cells), np.int64), 0
    for cell in range(len(cells)):
        if position[cells[cell, 1]] != position[cells[cell, 0]] & cells[cell, 2] | cells[cell, 3]:
            changed[cell], listed[listing], slot[cell] = True, cell, listing
            totals[cells[cell, 4]] += weights[cells[cell, 0]]
            listing += 1
    record = float(max(totals))
    energy = energy_of(totals, penalty, record - 1)
    for _ in range(moves):
        if not listing:
            return
        temperature *= cooling
        seed = seed * 48271 % MODULUS
        cell = listed[seed * listing >> 31]
        seed = seed * 48271 % MODULUS
        x, y, bit = cells[cell, 0], cells[cell, 1], ~cells[cell, 2]
        if x == y:
            goal = position[x] ^ bit
            if seed & 3 == 1:
                goal = (seed * len(occupant) >> 31) >> m << m | goal & (1 << m) - 1
            elif seed & 3 == 3:
                goal = position[cells[listed[seed * listing >> 31], 0]]
        elif seed & 1:
            goal = position[y] ^ bit
        else:
            x, goal = y, position[x] & ~bit | cells[cell, 3]
        face = 0
        for _ in range(FACE_BITS):
            seed = seed * 48271 % MODULUS
            if seed & 3:
                break
            face |= 1 << (seed * m >> 31)
        origin, face = position[x], face & ~bit
        if not (origin ^ goal) & ~face:
            continue
        count = 0
        for k in range(swap_faces(position, occupant, origin, goal, face, moved)):
            for index in range(first[moved[k]], first[moved[k] + 1]):
                cell = touching[index]
                wrong = position[cells[cell, 1]] != position[cells[cell, 0]] & cells[cell, 2] | cells[cell, 3]
                if wrong != changed[cell]:
                    changed[cell] = wrong
                    totals[cells[cell, 4]] += weights[cells[cell, 0]] if wrong else -weights[cells[cell, 0]]
                    flips[count] = cell
                    count += 1
        heaviest = 0.0
        for total in totals:
            heaviest = max(heaviest, total)
        if heaviest < record - 1e-9:
            record, energy = heaviest, math.inf
            for state in range(len(best)):
                best[state] = position[state]
        trial = energy_of(totals, penalty, record - 1)
        seed = seed * 48271 % MODULUS
        if trial <= energy or seed < MODULUS * math.exp((energy - trial) / temperature):
            energy = trial
            for index in range(count):
                cell = flips[index]
                if changed[cell]:
                    listed[listing], slot[cell] = cell, listing
                    listing += 1
                else:
                    listing -= 1
                    listed[slot[cell]], slot[listed[listing]] = listed[listing], slot[cell]
            continue
        swap_faces(position, occupant, origin, goal, face, moved)
        for index in range(count):
            cell = flips[index]
            totals[cells[cell, 4]] += -weights[cells[cell, 0]] if changed[cell] else weights[cells[cell, 0]]
            changed[cell] = not changed[cell]
