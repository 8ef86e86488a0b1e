"""The steps back of `checker.pebbling.regression`, for `astar`. The rules are argued there and in `reduced`.

This runs as Python on integers and lists, and compiled on masks and columns, so it keeps to what `lowering` knows.
It must take exactly the checker's steps, or its labels prove nothing.
"""

from typing import NamedTuple

from verify.pebbling.engines.compiler.bits import count, highest, lowest, scrambled
from verify.pebbling.engines.searching.astar import (
    EFFORT,
    EMITTED,
    HALT,
    REPLACED,
    SIZE,
    STORED,
    STREAMED,
    UNLIMITED,
    WAITING,
    Labels,
    above,
    ceiling,
    explore,
    out_of_turn,
    push,
    record,
)

__all__ = ["advance", "fewest_transfers", "rehash"]

MOVED = 3  # in Board.kinds
PAIRED = False
TIE_BITS, TRANSFER_BITS = 20, 20  # a key is calls, transfers and a tie-break, side by side
MOST_TRANSFERS = (1 << TRANSFER_BITS) - 1
BEAM_RIVALS = 16


class Board(NamedTuple):
    parents: list[int]
    ancestors: list[int]
    kinds: list[int]
    nodes: int
    context: int
    memory: int
    recompute: bool
    sliding: bool
    fused: bool
    priced: bool
    beam: int
    images: list[int]  # of each node under the identity, and then under each symmetry
    symmetries: int
    twins: list[int]
    classes: int  # of twins


def estimate(board: Board, red: int, blue: int, ancestors: int) -> tuple[int, int, int]:
    stored, used = board.kinds[STORED], red | ancestors
    calls = count((used | blue) & ~stored & ~board.kinds[STREAMED])
    return calls, count(blue & ~stored & ~board.kinds[EMITTED]) + count(used & stored), calls


def filled(subset: int, pool: int, size: int) -> int:
    """The subset with the first nodes of the pool added, until it has that size."""
    for _ in range(size - count(subset)):
        subset |= pool & -pool
        pool ^= pool & -pool
    return subset


def following(subset: int, pool: int) -> int:
    """The next subset of the same size, or the empty one after the last."""
    carried = ((subset | ~pool) + (subset & -subset)) & pool
    return filled(carried, pool, count(subset)) if carried else carried


def mirrored(board: Board, symmetry: int, nodes: int, limit: int) -> int:
    """The image of the nodes, or a part of it that is past the limit. The last nodes tend to settle that."""
    mask = nodes & ~board.kinds[MOVED]
    nodes ^= mask
    while nodes and not mask > limit:
        v = highest(nodes)
        mask |= board.images[(symmetry + 1) * board.nodes + v]
        nodes ^= board.images[v]
    return mask


def least_image(board: Board, red: int, blue: int) -> tuple[int, int]:
    """One position for all its images. The values that it holds decide first, so that rivals meet."""
    for k in range(board.classes):
        twins = board.twins[k]
        if red & twins or (blue & twins and twins & ~blue):
            first = filled(red ^ red, twins, count(red & twins))
            both = filled(red ^ red, twins, count(red & blue & twins))
            blue = blue & ~twins | both | filled(red ^ red, twins & ~first, count(blue & ~red & twins))
            red = red & ~twins | first
    stored = board.kinds[STORED]
    made, fixed = (red | blue) & ~stored, stored ^ stored if stored & ~blue else stored
    least, least_red, least_blue, every = made, red, blue, board.kinds[MOVED] | red | blue
    for symmetry in range(board.symmetries):
        image = mirrored(board, symmetry, made, least)
        if image > least:
            continue
        other_red = mirrored(board, symmetry, red, every)
        if least > image or not other_red > least_red:
            other_blue = mirrored(board, symmetry, blue ^ fixed, every) | fixed
            if least > image or least_red > other_red or least_blue > other_blue:
                least, least_red, least_blue = image, other_red, other_blue
    return least_red, least_blue


def slot_of(board: Board, labels: Labels, red: int, blue: int) -> int:
    """Where the rivals of a position are listed: those with its values, or if transfers are not fused its pebbles."""
    values = red | blue
    slot = scrambled(values, values if board.fused else red) & (labels.slots - 1)
    while labels.table[slot]:
        other = labels.table[slot] - 1
        other_red, other_blue = labels.positions[2 * other], labels.positions[2 * other + 1]
        if other_red | other_blue == values and (board.fused or (other_red == red and other_blue == blue)):
            break
        slot = (slot + 1) & (labels.slots - 1)
    return slot


def offer(
    board: Board, labels: Labels, origin: int, red: int, blue: int, ancestors: int, c: int, t: int, cap: int
) -> bool:
    """Take a label of cost (c, t), unless it is bound to reach `cap` transfers or another is as good. False if full."""
    labels.tally[EFFORT] += 1
    if labels.tally[EFFORT] > labels.tally[HALT]:  # one label has more steps back than can be tried
        return False
    calls_due, transfers_due, _ = estimate(board, red, blue, ancestors)
    key = min(calls_due, 4095) << 8 | min(count(red | blue), 255)
    if not board.priced:
        c, t = 0, 0
    elif t + transfers_due >= cap:
        return True
    else:
        key |= ((c + calls_due) << TRANSFER_BITS | min(t + transfers_due, MOST_TRANSFERS)) << TIE_BITS
    label = labels.tally[SIZE]
    if label >= labels.room:
        return False
    idle = red & blue & board.kinds[STORED] & ~ancestors
    red, t = red ^ idle, t + count(idle) * board.priced
    if board.symmetries + board.classes:
        labels.tally[EFFORT] += (board.symmetries + board.classes) >> 3
        red, blue = least_image(board, red, blue)
    slot = slot_of(board, labels, red, blue)
    other, newer, rivals = labels.table[slot] - 1, label, 0
    labels.links[label] = other + 1
    while other >= 0:
        other_red, other_blue = labels.positions[2 * other], labels.positions[2 * other + 1]
        dearer = t - labels.costs[2 * other + 1]
        if not board.priced:
            return True
        if (
            dearer >= 0
            and c >= labels.costs[2 * other]
            and dearer >= count(other_red & ~red) + count(other_blue & ~blue)
        ):
            return True
        if (
            dearer <= 0
            and c <= labels.costs[2 * other]
            and -dearer >= count(red & ~other_red) + count(blue & ~other_blue)
        ):
            # No rival dominates another, so none of the rest dominates the new label: it will be taken.
            labels.status[other], labels.links[newer] = REPLACED, labels.links[other]
        else:
            newer = other
        other, rivals = labels.links[other] - 1, rivals + 1
        if rivals == BEAM_RIVALS and board.beam < UNLIMITED:  # a beam proves nothing, so it may forget the older ones
            other, labels.links[newer] = -1, 0
    labels.tally[EFFORT] += rivals >> 3
    record(labels, slot, origin, red, blue, c, t)
    push(labels, PAIRED, key, 0, label)
    return True


def excess(board: Board, red: int, v: int, parents: int) -> int:
    return count(red | v | parents) - board.context - (1 if board.sliding and parents & ~red else 0)


def forced_run(board: Board, red: int, blue: int, ancestors: int) -> tuple[int, int, int, int, int]:
    """Undo all that is forced. Returns the position, its ancestors and the cost."""
    stored, calls, transfers = board.kinds[STORED], 0, 0
    candidates = (red | blue) & ~ancestors & (~stored | red & blue)
    while candidates:
        v = candidates & -candidates
        candidates ^= v
        parents = board.parents[lowest(v)]
        if v & stored:
            red ^= v
            transfers += 1
        elif (
            count(parents & ~red) <= (0 if v & blue else 1)
            and excess(board, red, v, parents) <= 0
            and not out_of_turn(board, v, ancestors | red | blue)
        ):
            calls += 1 - count(v & board.kinds[STREAMED])
            transfers += count(v & blue & ~board.kinds[EMITTED])
            red, blue = (red | parents) & ~v, blue & ~v
            ancestors = above(board, red | blue)
        else:
            continue
        candidates = (red | blue) & ~ancestors & (~stored | red & blue)
    return red, blue, ancestors, calls, transfers


def undo_transfers(board: Board, labels: Labels, label: int, ancestors: int, cap: int) -> bool:
    red, blue = labels.positions[2 * label], labels.positions[2 * label + 1]
    c, t = labels.costs[2 * label], labels.costs[2 * label + 1]
    rest, counted, fits = red | blue, ~board.kinds[EMITTED], True
    while rest:
        v = rest & -rest
        rest ^= v
        if v & red & counted and count((blue | v) & counted) <= board.memory:
            fits &= offer(board, labels, label, red ^ v, blue | v, ancestors, c, t + 1, cap)
        if v & blue and count(red | v) <= board.context:
            fits &= offer(board, labels, label, red | v, blue ^ v, ancestors, c, t + count(v & counted), cap)
    return fits


def undo_compute(board: Board, labels: Labels, label: int, v: int, ancestors: int, cap: int) -> bool:
    """Offer each way to undo v. The old ancestors serve, unless a source may be lost: the others have become red."""
    red, blue = labels.positions[2 * label], labels.positions[2 * label + 1]
    parents, counted = board.parents[lowest(v)], ~board.kinds[EMITTED]
    lacking = excess(board, red, v, parents)
    loadable = red & ~v if board.sliding and not parents & ~red else red & ~v & ~parents
    if lacking > (count(loadable) if board.fused else 0):
        return True
    c = labels.costs[2 * label] + 1 - count(v & board.kinds[STREAMED])
    loads, repeated = filled(v ^ v, loadable, lacking), v & ancestors
    if parents & board.kinds[STORED] and not repeated:
        ancestors = above(board, (red | blue | parents) & ~v)
    while True:
        before = (red & ~loads | parents) & ~v
        older = repeated & red & blue
        for _ in range(1 + count(older)):
            held = blue & ~v | older | loads
            t = labels.costs[2 * label + 1] + count(loads) + count(v & blue & counted & ~older)
            storable, overflow = held & before & ~loads, count(held & counted) - board.memory
            stores = filled(v ^ v, storable, overflow)
            while overflow <= count(storable):
                if not offer(board, labels, label, before, held & ~stores, ancestors, c, t + count(stores), cap):
                    return False
                stores = following(stores, storable)
                if not stores:
                    break
            older ^= older
        loads = following(loads, loadable)
        if not loads:
            return True


def expand(board: Board, labels: Labels, label: int, ancestors: int, calls: int) -> bool:
    red, blue, cap = labels.positions[2 * label], labels.positions[2 * label + 1], ceiling(labels, calls)
    red_then, blue_then, ancestors_then, c, t = forced_run(board, red, blue, ancestors)
    labels.tally[EFFORT] += (1 + c) * count(red | blue & ~board.kinds[STORED]) >> 3
    if (red ^ red_then) | (blue ^ blue_then):
        c, t = c + labels.costs[2 * label], t + labels.costs[2 * label + 1]
        return offer(board, labels, label, red_then, blue_then, ancestors_then, c, t, cap)
    if not board.fused and not undo_transfers(board, labels, label, ancestors, cap):
        return False
    cap_if_repeated = ceiling(labels, calls + 1)
    rest = (red | blue if board.fused else red) & ~board.kinds[STORED]
    rest &= ~(ancestors & board.kinds[STREAMED] if board.recompute else ancestors)
    while rest:
        v = rest & -rest
        rest ^= v
        if not out_of_turn(board, v, ancestors | red | blue) and not undo_compute(
            board, labels, label, v, ancestors, cap_if_repeated if v & ancestors else cap
        ):
            return False
    return True


def advance(board: Board, labels: Labels, effort: int) -> int:
    return explore(board, labels, effort, PAIRED, estimate, expand)


def rehash(board: Board, labels: Labels) -> None:
    """Fill an empty table. The newest of some rivals is never replaced, and leads to the others."""
    for label in range(labels.tally[SIZE]):
        if labels.status[label] != REPLACED:
            labels.table[slot_of(board, labels, labels.positions[2 * label], labels.positions[2 * label + 1])] = (
                label + 1
            )


def fewest_transfers(labels: Labels) -> int:
    """The least that an open label is bound to pay."""
    least = MOST_TRANSFERS
    for place in range(labels.tally[WAITING]):
        least = min(least, labels.keys[place] >> TIE_BITS & MOST_TRANSFERS)
    return least
