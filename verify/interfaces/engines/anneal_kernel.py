"""The inner loop of simulated annealing on placements, as a kernel for `runtime.jit`.

A row of `cells` describes a charged entry: (state, target, keep, value, budget, variable). The entry is kept if
`position[target] == position[state] & keep | value`, which covers readers too, with target = state.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

__all__ = ["anneal"]

Integers = NDArray[np.int64]
Floats = NDArray[np.float64]

MODULUS = 2147483647  # of the generator of Park and Miller; its products fit in 64 bits
FACE_VARIABLES, FACE_BITS = 3, 6  # the most that a swapped face has


class Scratch(NamedTuple):
    """Zeros: `moved` has room for two faces, and the others for each cell."""

    moved: Integers
    flips: Integers
    changed: NDArray[np.bool_]
    listed: Integers
    slot: Integers


class Schedule(NamedTuple):
    """The penalty on changed weight, and the first and last temperatures."""

    penalty: float
    hot: float
    cold: float


def heaviest_of(totals: Floats) -> float:
    heaviest = 0.0
    for total in totals:
        heaviest = max(heaviest, total)
    return heaviest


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
    fields: Integers,
    totals: Floats,
    cells: Integers,
    weights: Floats,
    first: Integers,
    touching: Integers,
    position: Integers,
    occupant: Integers,
    best: Integers,
    scratch: Scratch,
    schedule: Schedule,
    moves: int,
    seed: int,
) -> None:
    """Try `moves` swaps that each restore one changed entry, and leave the best placement met in `best`.

    `fields` has a row for each variable: its lowest bit, its bits, and the number of its values. `totals` starts as
    what each budget pays in any case. `weights` are those of the cells. `touching[first[x]:first[x + 1]]` are the
    cells that depend on where x is.
    """
    penalty, temperature = schedule.penalty, schedule.hot
    m, bits = len(fields), fields[-1, 0] + fields[-1, 1]
    cooling = (schedule.cold / temperature) ** (1.0 / moves)
    flips, moved, changed = scratch.flips, scratch.moved, scratch.changed
    listed, slot, listing = scratch.listed, scratch.slot, 0
    for cell in range(len(cells)):
        if position[cells[cell, 1]] != position[cells[cell, 0]] & cells[cell, 2] | cells[cell, 3]:
            changed[cell], listed[listing], slot[cell] = True, cell, listing
            totals[cells[cell, 4]] += weights[cell]
            listing += 1
    record = heaviest_of(totals)
    energy = energy_of(totals, penalty, record - 1)
    for _ in range(moves):
        if not listing:
            return
        temperature *= cooling
        seed = seed * 48271 % MODULUS
        cell = listed[seed * listing >> 31]
        seed = seed * 48271 % MODULUS
        x, y, mask, i = cells[cell, 0], cells[cell, 1], ~cells[cell, 2], cells[cell, 5]
        if x == y:
            goal = position[x] & ~mask | cells[cell, 3]
            if seed & 3 == 1:
                goal = (seed * len(occupant) >> 31) >> bits << bits | goal & (1 << bits) - 1
            elif seed & 3 == 3:
                goal = position[cells[listed[seed * listing >> 31], 0]]
        elif seed & 1:
            # Beside y, with the value that x has or with any other.
            goal = position[y] & ~mask | position[x] & mask
            if goal == position[y] or seed & 2:
                value = ((position[y] & mask) >> fields[i, 0]) + 1 + (seed * (fields[i, 2] - 1) >> 31)
                goal = position[y] & ~mask | value % fields[i, 2] << fields[i, 0]
        else:
            x, goal = y, position[x] & ~mask | cells[cell, 3]
        origin, face, spanned = position[x], 0, 0
        for _ in range(FACE_VARIABLES):
            seed = seed * 48271 % MODULUS
            if seed & 3:
                break
            j = seed * m >> 31
            if j != i and spanned + fields[j, 1] <= FACE_BITS:
                field, spanned = (1 << fields[j, 1]) - 1 << fields[j, 0], spanned + fields[j, 1]
                face |= field
                if fields[j, 1] > 1:  # only a bit can be turned round on the way
                    goal = goal & ~field | origin & field
        if not (origin ^ goal) & ~face:
            continue
        count = 0
        for k in range(swap_faces(position, occupant, origin, goal, face, moved)):
            for index in range(first[moved[k]], first[moved[k] + 1]):
                cell = touching[index]
                wrong = position[cells[cell, 1]] != position[cells[cell, 0]] & cells[cell, 2] | cells[cell, 3]
                if wrong != changed[cell]:
                    changed[cell] = wrong
                    totals[cells[cell, 4]] += weights[cell] if wrong else -weights[cell]
                    flips[count] = cell
                    count += 1
        heaviest = heaviest_of(totals)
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
            totals[cells[cell, 4]] += -weights[cell] if changed[cell] else weights[cell]
            changed[cell] = not changed[cell]
