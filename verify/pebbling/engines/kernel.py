"""Bi-objective A* over the positions of `checker.regression`. There and in `checker.reduced` the rules are argued.

This runs as Python on integers and lists, and compiled on masks and columns, so it keeps to what `lowering` knows.
It must take exactly the checker's steps, or its labels prove nothing.
"""

from typing import NamedTuple

from verify.pebbling.engines.bits import count, highest, lowest, scrambled

__all__ = ["advance", "fewest_transfers", "rehash"]

STORED, STREAMED, EMITTED, MOVED = range(4)  # in Board.kinds
SIZE, WAITING, EFFORT, LAYER, GOAL, KNOWN, HALT, EXPANDED, COUNTERS = range(9)  # in Labels.tally
OPEN, CLOSED, REPLACED = range(3)  # in Labels.status
PAUSED, FOUND, FULL, EXHAUSTED = range(4)  # why `advance` returns
TIE_BITS, TRANSFER_BITS = 20, 20  # a key is calls, transfers and a tie-break, side by side
MOST_TRANSFERS = (1 << TRANSFER_BITS) - 1
UNLIMITED = 1 << 62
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
    priced: bool  # if not, all costs count as 0: the question is only whether a game finishes
    beam: int  # the labels that are expanded for each number of calls, spent and still due
    images: list[int]  # of each node under the identity, and then under each symmetry
    symmetries: int
    twins: list[int]
    classes: int  # of twins


class Labels(NamedTuple):
    positions: list[int]  # red and blue of each label
    costs: list[int]  # its calls and transfers
    origins: list[int]  # the label from which it was reached
    status: list[int]
    table: list[int]  # open addressing; a slot holds a label's number plus 1
    links: list[int]  # likewise the next older of its rivals: the labels that may dominate each other
    keys: list[int]  # a binary heap of the open labels
    queue: list[int]
    known: list[int]  # calls and transfers of each finished game that is known
    quotas: list[int]
    tally: list[int]
    room: int
    slots: int


def above(board: Board, nodes: int) -> int:
    mask = nodes ^ nodes
    nodes &= ~board.kinds[STORED]
    while nodes:
        mask |= board.ancestors[lowest(nodes)]
        nodes ^= nodes & -nodes
    return mask


def due(board: Board, red: int, blue: int, ancestors: int) -> tuple[int, int]:
    stored, used = board.kinds[STORED], red | ancestors
    calls = count((used | blue) & ~stored & ~board.kinds[STREAMED])
    return calls, count(blue & ~stored & ~board.kinds[EMITTED]) + count(used & stored)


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


def ceiling(labels: Labels, calls: int) -> int:
    """The transfers from which a game of that many calls is no better than a known one."""
    least = UNLIMITED
    for k in range(labels.tally[KNOWN]):
        if labels.known[2 * k] <= calls:
            least = min(least, labels.known[2 * k + 1])
    return least


def push(labels: Labels, key: int, label: int) -> None:
    place = labels.tally[WAITING]
    labels.tally[WAITING] = place + 1
    while place > 0 and labels.keys[(place - 1) >> 1] >= key:
        upper = (place - 1) >> 1
        labels.keys[place], labels.queue[place] = labels.keys[upper], labels.queue[upper]
        place = upper
    labels.keys[place], labels.queue[place] = key, label


def pop(labels: Labels) -> None:
    last = labels.tally[WAITING] - 1
    labels.tally[WAITING] = last
    key, place, lower = labels.keys[last], 0, 1
    while lower < last:
        if lower + 1 < last and labels.keys[lower + 1] < labels.keys[lower]:
            lower += 1
        if labels.keys[lower] >= key:
            break
        labels.keys[place], labels.queue[place] = labels.keys[lower], labels.queue[lower]
        place, lower = lower, 2 * lower + 1
    labels.keys[place], labels.queue[place] = key, labels.queue[last]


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
    calls_due, transfers_due = due(board, red, blue, ancestors)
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
    labels.table[slot] = label + 1
    labels.positions[2 * label], labels.positions[2 * label + 1] = red, blue
    labels.costs[2 * label], labels.costs[2 * label + 1] = c, t
    labels.origins[label] = origin
    labels.tally[SIZE] = label + 1
    push(labels, key, label)
    return True


def excess(board: Board, red: int, v: int, parents: int) -> int:
    return count(red | v | parents) - board.context - (1 if board.sliding and parents & ~red else 0)


def out_of_turn(board: Board, v: int, unfinished: int) -> bool:
    streamed = board.kinds[STREAMED]
    return bool(v & streamed) and bool(unfinished & streamed & -v & ~v)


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


def expand(board: Board, labels: Labels, label: int, ancestors: int, calls: int, cap: int) -> bool:
    """Offer the steps back from a label whose games have at least that many calls. False if the labels are full."""
    red, blue = labels.positions[2 * label], labels.positions[2 * label + 1]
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
    """Search until the tally reaches that effort. A label that is FOUND is a start, and stands at tally[GOAL]."""
    while labels.tally[WAITING]:
        if labels.tally[EFFORT] >= effort:
            return PAUSED
        key, label = labels.keys[0], labels.queue[0]
        pop(labels)
        if labels.status[label] == REPLACED:
            continue
        labels.tally[EFFORT] += 2
        red, blue = labels.positions[2 * label], labels.positions[2 * label + 1]
        ancestors = above(board, red | blue)
        calls_due, transfers_due = due(board, red, blue, ancestors)
        calls = labels.costs[2 * label] + calls_due
        cap = ceiling(labels, calls)
        if labels.costs[2 * label + 1] + transfers_due >= cap:
            continue
        if not (red | blue) & ~board.kinds[STORED]:
            labels.tally[GOAL] = label
            return FOUND
        if board.priced and calls != labels.tally[LAYER]:
            labels.tally[LAYER] = calls
            for level in range(board.nodes + 1 if board.beam < UNLIMITED else 0):
                labels.quotas[level] = 0
        if labels.quotas[calls_due] >= board.beam:
            continue
        if not expand(board, labels, label, ancestors, calls, cap):
            push(labels, key, label)  # to be expanded again; what it has offered already is then refused
            return FULL
        labels.quotas[calls_due] += 1
        labels.tally[EXPANDED] += 1
        labels.status[label] = CLOSED
    return EXHAUSTED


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
