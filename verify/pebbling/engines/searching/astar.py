"""Bi-objective A*, as both kernels run it: the labels, the queue of the open ones, and the loop that expands them.

A kernel brings its steps back and its estimate. This is compiled with it, so it keeps to what `lowering` knows.
The queue's keys are one number each or, if `paired`, two. That is a constant, which the compiler folds away.
"""

from collections.abc import Callable
from typing import NamedTuple, Protocol, TypeVar

from verify.pebbling.engines.compiler.bits import lowest

STORED, STREAMED, EMITTED = range(3)  # in Board.kinds
SIZE, WAITING, EFFORT, LAYER, GOAL, KNOWN, HALT, EXPANDED, COUNTERS = range(9)  # in Labels.tally
OPEN, CLOSED, REPLACED = range(3)  # in Labels.status
PAUSED, FOUND, FULL, EXHAUSTED = range(4)  # why `explore` returns
UNLIMITED = 1 << 62


class AnyBoard(Protocol):
    @property
    def ancestors(self) -> list[int]: ...
    @property
    def kinds(self) -> list[int]: ...
    @property
    def nodes(self) -> int: ...
    @property
    def priced(self) -> bool:
        """If not, all costs count as 0: the question is only whether a game finishes."""

    @property
    def beam(self) -> int:
        """The labels that are expanded for each number of calls and each level."""


Board = TypeVar("Board", bound=AnyBoard)


class Labels(NamedTuple):
    positions: list[int]  # red and blue of each label
    costs: list[int]  # its calls and transfers
    origins: list[int]  # the label from which it was reached
    status: list[int]
    table: list[int]  # open addressing; a slot holds a label's number plus 1
    links: list[int]  # likewise the next older of its rivals: the labels that may dominate each other
    keys: list[int]  # a binary heap of the open labels
    queue: list[int]
    known: list[int]  # calls and transfers of each finished game that is known, by rising calls
    quotas: list[int]
    tally: list[int]
    room: int
    slots: int


def above(board: AnyBoard, nodes: int) -> int:
    mask = nodes ^ nodes
    nodes &= ~board.kinds[STORED]
    while nodes:
        mask |= board.ancestors[lowest(nodes)]
        nodes ^= nodes & -nodes
    return mask


def out_of_turn(board: AnyBoard, v: int, unfinished: int) -> bool:
    """Whether a later source of the stream is still to be undone."""
    streamed = board.kinds[STREAMED]
    return bool(v & streamed) and bool(unfinished & streamed & -v & ~v)


def ceiling(labels: Labels, calls: int) -> int:
    """The transfers from which a game of that many calls is no better than a known one."""
    low, high = 0, labels.tally[KNOWN]
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if labels.known[2 * middle] <= calls else (low, middle)
    return labels.known[2 * low - 1] if low else UNLIMITED


def record(labels: Labels, slot: int, origin: int, red: int, blue: int, c: int, t: int) -> None:
    """Add a label, for which there must be room."""
    label = labels.tally[SIZE]
    labels.table[slot] = label + 1
    labels.positions[2 * label], labels.positions[2 * label + 1] = red, blue
    labels.costs[2 * label], labels.costs[2 * label + 1] = c, t
    labels.origins[label] = origin
    labels.tally[SIZE] = label + 1


def key_at(labels: Labels, paired: bool, place: int) -> tuple[int, int]:
    return (labels.keys[2 * place], labels.keys[2 * place + 1]) if paired else (labels.keys[place], 0)


def put(labels: Labels, paired: bool, place: int, first: int, second: int, label: int) -> None:
    if paired:
        labels.keys[2 * place], labels.keys[2 * place + 1], labels.queue[place] = first, second, label
    else:
        labels.keys[place], labels.queue[place] = first, label


def push(labels: Labels, paired: bool, first: int, second: int, label: int) -> None:
    place = labels.tally[WAITING]
    labels.tally[WAITING] = place + 1
    while place > 0:
        upper = (place - 1) >> 1
        one, two = key_at(labels, paired, upper)
        if one < first or (one == first and two < second):
            break
        put(labels, paired, place, one, two, labels.queue[upper])
        place = upper
    put(labels, paired, place, first, second, label)


def pop(labels: Labels, paired: bool) -> None:
    last = labels.tally[WAITING] - 1
    labels.tally[WAITING] = last
    first, second = key_at(labels, paired, last)
    place, lower = 0, 1
    while lower < last:
        one, two = key_at(labels, paired, lower)
        if lower + 1 < last:
            next_one, next_two = key_at(labels, paired, lower + 1)
            if next_one < one or (next_one == one and next_two < two):
                lower, one, two = lower + 1, next_one, next_two
        if one > first or (one == first and two >= second):
            break
        put(labels, paired, place, one, two, labels.queue[lower])
        place, lower = lower, 2 * lower + 1
    put(labels, paired, place, first, second, labels.queue[last])


def explore(
    board: Board,
    labels: Labels,
    effort: int,
    paired: bool,
    estimate: Callable[[Board, int, int, int], tuple[int, int, int]],
    expand: Callable[[Board, Labels, int, int, int], bool],
) -> int:
    """Search until the tally reaches that effort. A label that is FOUND is a start, and stands at tally[GOAL].

    `estimate` gives the calls and transfers that are due before a position, and its level: the nodes still to be made.
    `expand` offers the steps back from a label whose games have at least that many calls. False if out of room.
    """
    while labels.tally[WAITING]:
        if labels.tally[EFFORT] >= effort:
            return PAUSED
        first, second = key_at(labels, paired, 0)
        label = labels.queue[0]
        pop(labels, paired)
        if labels.status[label] == REPLACED:
            continue
        labels.tally[EFFORT] += 2
        red, blue = labels.positions[2 * label], labels.positions[2 * label + 1]
        ancestors = above(board, red | blue)
        calls_due, transfers_due, level = estimate(board, red, blue, ancestors)
        calls = labels.costs[2 * label] + calls_due
        if labels.costs[2 * label + 1] + transfers_due >= ceiling(labels, calls):
            continue
        if not (red | blue) & ~board.kinds[STORED]:
            labels.tally[GOAL] = label
            return FOUND
        if board.priced and calls != labels.tally[LAYER]:
            labels.tally[LAYER] = calls
            for k in range(board.nodes + 1 if board.beam < UNLIMITED else 0):
                labels.quotas[k] = 0
        if labels.quotas[level] >= board.beam:
            continue
        if not expand(board, labels, label, ancestors, calls):
            push(labels, paired, first, second, label)  # to be expanded again; what it has offered is then refused
            return FULL
        labels.quotas[level] += 1
        labels.tally[EXPANDED] += 1
        labels.status[label] = CLOSED
    return EXHAUSTED
