"""Bi-objective A* over the positions of `checker.weighted`, where the pruning rules are argued.

Like `kernel`, it runs as Python and compiled, and must take exactly the checker's steps. The two share no function,
so that counting slots stays one instruction there. A label has two keys: its calls, and its transfers with a tie-break.
"""

from typing import NamedTuple

from verify.pebbling.engines.bits import count, lowest, scrambled
from verify.pebbling.engines.kernel import (
    CLOSED,
    EFFORT,
    EMITTED,
    EXHAUSTED,
    FOUND,
    FULL,
    GOAL,
    HALT,
    KNOWN,
    LAYER,
    PAUSED,
    REPLACED,
    SIZE,
    STORED,
    STREAMED,
    UNLIMITED,
    WAITING,
    Labels,
)

__all__ = ["advance", "fewest_transfers", "rehash"]

TOLLED = 3  # in Board.kinds
TIE_BITS = 11
MOST_COST = 1 << 51  # a search gives up here, well before a key could overflow


class Board(NamedTuple):
    parents: list[int]
    ancestors: list[int]
    kinds: list[int]
    sizes: list[int]
    costs: list[int]  # 0 for a node that is not computed
    tolls: list[int]
    nodes: int
    context: int
    memory: int
    recompute: bool
    sliding: bool
    priced: bool
    beam: int


def total(weights: list[int], nodes: int) -> int:
    amount = 0
    while nodes:
        amount += weights[lowest(nodes)]
        nodes ^= nodes & -nodes
    return amount


def above(board: Board, nodes: int) -> int:
    mask = nodes ^ nodes
    nodes &= ~board.kinds[STORED]
    while nodes:
        mask |= board.ancestors[lowest(nodes)]
        nodes ^= nodes & -nodes
    return mask


def transfers_due(board: Board, red: int, blue: int, ancestors: int) -> int:
    stored, toll, rest = board.kinds[STORED], 0, (red | blue | ancestors) & board.kinds[TOLLED]
    stores = blue & ~stored & ~board.kinds[EMITTED]
    while rest:
        if board.tolls[lowest(rest)] > toll:
            toll = max(toll, board.tolls[lowest(rest)] - total(board.sizes, stores & board.ancestors[lowest(rest)]))
        rest ^= rest & -rest
    return total(board.sizes, stores | (red | ancestors) & stored) + toll


def next_cover(board: Board, labels: Labels, subset: int, pool: int, lacking: int) -> int:
    """The next minimal subset of the pool whose size is at least `lacking`, or the empty one after the last."""
    step = subset & -subset if subset else pool & -pool
    while True:
        subset = ((subset | ~pool) + step) & pool
        labels.tally[EFFORT] += 1
        if not subset or labels.tally[EFFORT] > labels.tally[HALT]:  # then `offer` refuses it
            return subset
        size, least, rest, step = 0, UNLIMITED, subset, subset & -subset
        while rest:
            size, least = size + board.sizes[lowest(rest)], min(least, board.sizes[lowest(rest)])
            rest ^= rest & -rest
        if size - least < lacking <= size:
            return subset
        if size < lacking <= size + total(board.sizes, pool & ~-step):  # earlier nodes may fill it up
            step = pool & -pool


def ceiling(labels: Labels, calls: int) -> int:
    """The transfers from which a game of that many calls is no better than a known one. Those are sorted."""
    low, high = 0, labels.tally[KNOWN]
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if labels.known[2 * middle] <= calls else (low, middle)
    return labels.known[2 * low - 1] if low else UNLIMITED


def precedes(labels: Labels, place: int, first: int, second: int) -> bool:
    return labels.keys[2 * place] < first or (labels.keys[2 * place] == first and labels.keys[2 * place + 1] < second)


def put(labels: Labels, place: int, first: int, second: int, label: int) -> None:
    labels.keys[2 * place], labels.keys[2 * place + 1], labels.queue[place] = first, second, label


def push(labels: Labels, first: int, second: int, label: int) -> None:
    place = labels.tally[WAITING]
    labels.tally[WAITING] = place + 1
    while place > 0 and not precedes(labels, (place - 1) >> 1, first, second):
        upper = (place - 1) >> 1
        put(labels, place, labels.keys[2 * upper], labels.keys[2 * upper + 1], labels.queue[upper])
        place = upper
    put(labels, place, first, second, label)


def pop(labels: Labels) -> None:
    last = labels.tally[WAITING] - 1
    labels.tally[WAITING] = last
    first, second, place = labels.keys[2 * last], labels.keys[2 * last + 1], 0
    while 2 * place + 1 < last:
        lower = 2 * place + 1
        if lower + 1 < last and precedes(labels, lower + 1, labels.keys[2 * lower], labels.keys[2 * lower + 1]):
            lower += 1
        if not precedes(labels, lower, first, second):
            break
        put(labels, place, labels.keys[2 * lower], labels.keys[2 * lower + 1], labels.queue[lower])
        place = lower
    put(labels, place, first, second, labels.queue[last])


def offer(
    board: Board, labels: Labels, origin: int, red: int, blue: int, ancestors: int, c: int, t: int, calls: int
) -> bool:
    """Take a label of cost (c, t) whose games have at least that many calls, unless it adds nothing. False if full."""
    labels.tally[EFFORT] += 1
    if labels.tally[EFFORT] > labels.tally[HALT]:
        return False
    unmade = count((red | blue | ancestors) & ~board.kinds[STORED])
    if board.priced:
        transfers = t + transfers_due(board, red, blue, ancestors)
        if transfers >= ceiling(labels, calls):
            return True
        if max(calls, transfers) >= MOST_COST:
            return False
        first, second = calls, transfers << TIE_BITS | unmade
    else:
        c, t, first, second = 0, 0, unmade, total(board.sizes, red | blue)
    label = labels.tally[SIZE]
    if label >= labels.room:
        return False
    slot, reusable = scrambled(red, blue) & (labels.slots - 1), -1
    while labels.table[slot]:
        other = labels.table[slot] - 1
        if labels.positions[2 * other] == red and labels.positions[2 * other + 1] == blue:
            if labels.costs[2 * other] <= c and labels.costs[2 * other + 1] <= t:
                return True
            if c <= labels.costs[2 * other] and t <= labels.costs[2 * other + 1]:
                labels.status[other] = REPLACED
                reusable = slot
        slot = (slot + 1) & (labels.slots - 1)
    labels.table[slot if reusable < 0 else reusable] = label + 1
    labels.positions[2 * label], labels.positions[2 * label + 1] = red, blue
    labels.costs[2 * label], labels.costs[2 * label + 1] = c, t
    labels.origins[label] = origin
    labels.tally[SIZE] = label + 1
    push(labels, first, second, label)
    return True


def excess(board: Board, red: int, v: int, parents: int) -> int:
    spent, rest = 0, parents & ~red
    while board.sliding and rest:
        spent = max(spent, board.sizes[lowest(rest)])
        rest ^= rest & -rest
    return total(board.sizes, red | v | parents) - min(spent, board.sizes[lowest(v)]) - board.context


def out_of_turn(board: Board, v: int, unfinished: int) -> bool:
    streamed = board.kinds[STREAMED]
    return bool(v & streamed) and bool(unfinished & streamed & -v & ~v)


def forced_run(board: Board, red: int, blue: int, ancestors: int) -> tuple[int, int, int, int, int]:
    """Undo all that is forced. Returns the position, its ancestors and the cost."""
    stored, counted, calls, transfers = board.kinds[STORED], ~board.kinds[EMITTED], 0, 0
    candidates = (red | blue & ~stored) & ~ancestors
    while candidates:
        v = candidates & -candidates
        candidates ^= v
        parents, size = board.parents[lowest(v)], board.sizes[lowest(v)]
        if v & stored:
            if total(board.sizes, (ancestors | red | blue) & counted) > board.memory:
                continue
            red, blue, transfers = red ^ v, blue | v, transfers + size
        elif (
            total(board.sizes, parents & ~red) <= (0 if v & blue else size)
            and excess(board, red, v, parents) <= 0
            and not out_of_turn(board, v, ancestors | red | blue)
        ):
            calls, transfers = calls + board.costs[lowest(v)], transfers + size * count(v & blue & counted)
            red, blue = (red | parents) & ~v, blue & ~v
            ancestors = above(board, red | blue)
        else:
            continue
        candidates = (red | blue & ~stored) & ~ancestors
    return red, blue, ancestors, calls, transfers


def undo_load(board: Board, labels: Labels, label: int, v: int, ancestors: int, calls: int) -> bool:
    """Offer the load of v with each set of stores that has waited for its room in memory."""
    red, blue = labels.positions[2 * label], labels.positions[2 * label + 1]
    pool = blue & ~board.kinds[EMITTED] & ~v
    lacking, stores = total(board.sizes, pool | v) - board.memory, v ^ v
    while True:
        if lacking > 0:
            stores = next_cover(board, labels, stores, pool, lacking)
            if not stores:
                return True
        if labels.tally[EFFORT] > labels.tally[HALT]:
            return False
        if total(board.sizes, red | stores) <= board.context:
            c, t = labels.costs[2 * label], labels.costs[2 * label + 1] + total(board.sizes, stores | v)
            if not offer(board, labels, label, (red | stores) ^ v, blue & ~stores | v, ancestors, c, t, calls):
                return False
        if lacking <= 0:
            return True


def undo_compute(board: Board, labels: Labels, label: int, v: int, ancestors: int, calls: int, fused: bool) -> bool:
    """Offer each way to undo v. The old ancestors serve for what is due: those that are lost have become red."""
    red, blue = labels.positions[2 * label], labels.positions[2 * label + 1]
    parents, c = board.parents[lowest(v)], labels.costs[2 * label] + board.costs[lowest(v)]
    most = excess(board, red, v, parents)
    if most > 0 and not fused:
        return True
    over, lacking = v ^ v, most
    others = parents & red if board.sliding and most > 0 else over
    while True:
        loads = v ^ v
        while not over or lacking < most:
            if lacking > 0:
                loads = next_cover(board, labels, loads, red & ~v & ~parents, lacking)
                if not loads:
                    break
            before, older = (red & ~loads | parents) & ~v, v & red & blue & ancestors
            for _ in range(1 + count(older)):
                moved = loads | over | v & blue & ~board.kinds[EMITTED] & ~older
                t = labels.costs[2 * label + 1] + total(board.sizes, moved)
                if not offer(board, labels, label, before, blue & ~v | older | loads | over, ancestors, c, t, calls):
                    return False
                older ^= older
            if lacking <= 0:
                break
        if not others:
            return True
        over = others & -others
        others ^= over
        lacking = excess(board, red ^ over, v, parents)


def expand(board: Board, labels: Labels, label: int, ancestors: int, calls: int) -> bool:
    """Offer the steps back from a label whose games have at least that many calls. False if the labels are full."""
    red, blue = labels.positions[2 * label], labels.positions[2 * label + 1]
    red_then, blue_then, ancestors_then, c, t = forced_run(board, red, blue, ancestors)
    labels.tally[EFFORT] += count(red | blue | ancestors) >> 2
    if (red ^ red_then) | (blue ^ blue_then):
        c, t = c + labels.costs[2 * label], t + labels.costs[2 * label + 1]
        return offer(board, labels, label, red_then, blue_then, ancestors_then, c, t, calls)
    fused = total(board.sizes, (red | blue) & ~board.kinds[EMITTED]) <= board.memory
    once = ancestors & board.kinds[STREAMED] if board.recompute else ancestors
    rest = red | blue & ~board.kinds[STORED]
    while rest:
        v = rest & -rest
        rest ^= v
        if not fused and v & red and not undo_load(board, labels, label, v, ancestors, calls):
            return False
        if v & ~board.kinds[STORED] & ~once and not out_of_turn(board, v, ancestors | red | blue):
            again = board.costs[lowest(v)] * count(v & ancestors)
            if not undo_compute(board, labels, label, v, ancestors, calls + again, fused):
                return False
    return True


def advance(board: Board, labels: Labels, effort: int) -> int:
    """Search until the tally reaches that effort. A label that is FOUND is a start, and stands at tally[GOAL]."""
    while labels.tally[WAITING]:
        if labels.tally[EFFORT] >= effort:
            return PAUSED
        first, second, label = labels.keys[0], labels.keys[1], labels.queue[0]
        pop(labels)
        if labels.status[label] == REPLACED:
            continue
        labels.tally[EFFORT] += 2
        red, blue = labels.positions[2 * label], labels.positions[2 * label + 1]
        ancestors = above(board, red | blue)
        calls = labels.costs[2 * label] + total(board.costs, red | blue | ancestors)
        if labels.costs[2 * label + 1] + transfers_due(board, red, blue, ancestors) >= ceiling(labels, calls):
            continue
        unmade = count((red | blue | ancestors) & ~board.kinds[STORED])
        if not unmade:
            labels.tally[GOAL] = label
            return FOUND
        if board.priced and calls != labels.tally[LAYER]:
            labels.tally[LAYER] = calls
            for level in range(board.nodes + 1 if board.beam < UNLIMITED else 0):
                labels.quotas[level] = 0
        if labels.quotas[unmade] >= board.beam:
            continue
        if not expand(board, labels, label, ancestors, calls):
            push(labels, first, second, label)  # to be expanded again; what it has offered already is then refused
            return FULL
        labels.quotas[unmade] += 1
        labels.status[label] = CLOSED
    return EXHAUSTED


def rehash(board: Board, labels: Labels) -> None:
    """Fill an empty table."""
    for label in range(labels.tally[SIZE]):
        if labels.status[label] != REPLACED:
            slot = scrambled(labels.positions[2 * label], labels.positions[2 * label + 1]) & (labels.slots - 1)
            while labels.table[slot]:
                slot = (slot + 1) & (labels.slots - 1)
            labels.table[slot] = label + 1


def fewest_transfers(labels: Labels) -> int:
    """The least that an open label is bound to pay."""
    least = MOST_COST
    for place in range(labels.tally[WAITING]):
        least = min(least, labels.keys[2 * place + 1] >> TIE_BITS)
    return least
