"""Union-find and shortest paths on millions of entries, as a kernel for `runtime.jit`.

A piece is named by its state of offset 0. `slots` is a hash set of `piece << m | offset`. Nothing is removed from it:
the name of a piece that has been merged away is never asked for again.
"""

import numpy as np
from numpy.typing import NDArray

__all__ = ["grow", "spread"]

Integers = NDArray[np.int64]


def slot_of(slots: Integers, key: int) -> int:
    """Where the key is, or where it would go."""
    slot = (key ^ key >> 29) * 0x2545F4914F6CDD1D >> 24 & len(slots) - 1
    while slots[slot] != key and slots[slot] >= 0:
        slot = slot + 1 & len(slots) - 1
    return slot


def grow(
    m: int,
    effects: Integers,
    home: Integers,
    offset: Integers,
    pins: Integers,
    slots: Integers,
    size: Integers,
    following: Integers,
) -> None:
    """Impose each row (x, y, i, a) that still fits.

    `pins` holds each piece's pinned bits and base, and `size` its states, which `following` chains up to a -1.
    """
    for row in range(len(effects)):
        x, y, bit = effects[row, 0], effects[row, 1], 1 << effects[row, 2]
        piece, other, base = home[y], home[x], (offset[y] ^ bit * effects[row, 3]) & bit
        if pins[piece, 0] & bit and pins[piece, 1] & bit != base:
            continue
        pinned, base = pins[piece, 0] | bit, pins[piece, 1] | base
        if x == y:
            pins[piece, 0], pins[piece, 1] = pinned, base
        shift = offset[y] ^ bit ^ offset[x]
        other_base = (pins[other, 1] ^ shift) & pins[other, 0]
        if other == piece or (other_base ^ base) & pins[other, 0] & pinned:
            continue
        pinned, base = pinned | pins[other, 0], base | other_base
        if size[other] > size[piece]:
            piece, other, base = other, piece, (base ^ shift) & pinned
        state = other
        while state >= 0 and offset[state] != shift and slots[slot_of(slots, piece << m | offset[state] ^ shift)] < 0:
            state = following[state]
        if state >= 0:
            continue
        pins[piece, 0], pins[piece, 1], size[piece], state = pinned, base, size[piece] + size[other], other
        while state >= 0:
            home[state], offset[state] = piece, offset[state] ^ shift
            slots[slot_of(slots, piece << m | offset[state])] = piece << m | offset[state]
            following[piece], following[state], state = state, following[piece], following[state]


def spread(
    ends: Integers, lengths: NDArray[np.float64], source: int, distance: NDArray[np.float64], via: Integers
) -> None:
    """Lower each distance to that from the source over undirected edges. `via` gets each path's last edge."""
    distance[source], changed = 0.0, True
    while changed:
        changed = False
        for edge in range(len(ends)):
            for side in range(2):
                reach, y = distance[ends[edge, side]] + lengths[edge], ends[edge, 1 - side]
                if reach < distance[y] - 1e-12:
                    distance[y], via[y], changed = reach, edge, True
