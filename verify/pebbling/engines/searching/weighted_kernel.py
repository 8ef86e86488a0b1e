"""The steps back of `checker.pebbling.weighted`, for `astar`. The pruning rules are argued there.

Like `kernel`, it runs as Python and compiled, and must take exactly the checker's steps. The two share no step,
so that counting slots stays one instruction there.
"""

from typing import NamedTuple

from verify.pebbling.engines.compiler.bits import count, lowest, scrambled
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

TOLLED = 3  # in Board.kinds
PAIRED = True  # a label has two keys: its calls, and its transfers with a tie-break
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


def transfers_due(board: Board, red: int, blue: int, ancestors: int) -> int:
    stored, toll, rest = board.kinds[STORED], 0, (red | blue | ancestors) & board.kinds[TOLLED]
    stores = blue & ~stored & ~board.kinds[EMITTED]
    while rest:
        if board.tolls[lowest(rest)] > toll:
            toll = max(toll, board.tolls[lowest(rest)] - total(board.sizes, stores & board.ancestors[lowest(rest)]))
        rest ^= rest & -rest
    return total(board.sizes, stores | (red | ancestors) & stored) + toll


def estimate(board: Board, red: int, blue: int, ancestors: int) -> tuple[int, int, int]:
    used = red | blue | ancestors
    return total(board.costs, used), transfers_due(board, red, blue, ancestors), count(used & ~board.kinds[STORED])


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
    record(labels, slot if reusable < 0 else reusable, origin, red, blue, c, t)
    push(labels, PAIRED, first, second, label)
    return True


def excess(board: Board, red: int, v: int, parents: int) -> int:
    spent, rest = 0, parents & ~red
    while board.sliding and rest:
        spent = max(spent, board.sizes[lowest(rest)])
        rest ^= rest & -rest
    return total(board.sizes, red | v | parents) - min(spent, board.sizes[lowest(v)]) - board.context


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
    return explore(board, labels, effort, PAIRED, estimate, expand)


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
