"""Bi-objective A*, as both kernels run it: the labels, the queue of the open ones, and the loop that expands them.

A *label* is a position together with the cost (calls, transfers) of one way to it. The *heuristic* is a lower bound on
what the rest of the way costs. Labels leave the queue in the order of cost plus heuristic, by calls first and then by
transfers. So the first goal is the frontier's point with the fewest calls. After it only labels that may still end with
fewer transfers are kept, and so on until none is left. This is the idea of BOA*, by Hernández and others.

Say the queue holds labels whose cost plus heuristic is (12, 17), (12, 19) and (13, 15), and the first is a goal. Then
(12, 19) is dropped, as 19 transfers are no better than 17, and (13, 15) is expanded.

With a `beam`, only so many labels are expanded at each depth. That finds good schedules fast, and proves nothing.

A kernel brings its steps and its heuristic. This module is compiled with it, so it keeps to the part of Python that
`runtime.compiler.lowering` knows. The queue's keys are one number each or, if `paired`, two. That is a constant, which
the compiler folds away.
"""

from collections.abc import Callable
from typing import NamedTuple, Protocol, TypeVar

from verify.runtime.compiler.bits import lowest, scrambled

STORED, STREAMED, EMITTED = range(3)  # in Problem.sets
SIZE, WAITING, EFFORT, LAYER, GOAL, INCUMBENTS, HALT, EXPANDED, COUNTERS = range(9)  # in Labels.counters
OPEN, CLOSED, REPLACED = range(3)  # in Labels.status
PAUSED, FOUND, FULL, EXHAUSTED = range(4)  # why `explore` returns
UNLIMITED = 1 << 62
BEAM_BUCKET = 16  # a beam proves nothing, so it may forget the older labels of a bucket


class AnyProblem(Protocol):
    @property
    def ancestors(self) -> list[int]: ...
    @property
    def sets(self) -> list[int]: ...
    @property
    def nodes(self) -> int: ...
    @property
    def priced(self) -> bool:
        """If not, all costs count as 0: the question is only whether a game finishes."""

    @property
    def beam(self) -> int:
        """The labels that are expanded for each number of calls and each level."""


Problem = TypeVar("Problem", bound=AnyProblem)


class Labels(NamedTuple):
    positions: list[int]  # red and blue of each label
    costs: list[int]  # its calls and transfers
    origins: list[int]  # the label from which it was reached
    status: list[int]
    table: list[int]  # open addressing; a slot holds a label's number plus 1
    links: list[int]  # likewise the next older label of its bucket: the labels that may dominate each other
    keys: list[int]  # a binary heap of the open labels
    queue: list[int]
    incumbents: list[int]  # calls and transfers of each schedule that is known, by rising calls
    quotas: list[int]  # the labels expanded at each level, for a beam
    counters: list[int]
    room: int  # for labels
    slots: int  # of the table


# Takes one step back: the problem, the labels, the label that is left, the node that is undone or 0, red and blue
# before it, their ancestors, the cost to the end, and the kernel's own limit. It returns False if it has no room.
Take = Callable[[Problem, Labels, int, int, int, int, int, int, int, int], bool]


def ancestors_of(problem: AnyProblem, nodes: int) -> int:
    mask = nodes ^ nodes
    nodes &= ~problem.sets[STORED]
    while nodes:
        mask |= problem.ancestors[lowest(nodes)]
        nodes ^= nodes & -nodes
    return mask


def out_of_turn(problem: AnyProblem, v: int, unfinished: int) -> bool:
    """Whether a later source of the stream is still to be undone."""
    streamed = problem.sets[STREAMED]
    return bool(v & streamed) and bool(unfinished & streamed & -v & ~v)


def forced_run(
    problem: Problem,
    red: int,
    blue: int,
    ancestors: int,
    forced_step: Callable[[Problem, int, int, int], tuple[int, int, int, int, int]],
) -> tuple[int, int, int, int, int]:
    """Take forced steps back while there are any. Returns the position, its ancestors and the cost."""
    calls, transfers = 0, 0
    while True:
        v, red_then, blue_then, c, t = forced_step(problem, red, blue, ancestors)
        if red == red_then and blue == blue_then:
            return red, blue, ancestors, calls, transfers
        red, blue, calls, transfers = red_then, blue_then, calls + c, transfers + t
        if v:
            ancestors = ancestors_of(problem, red | blue)


def incumbents_within(labels: Labels, calls: int) -> int:
    """How many of the known games have no more calls than that."""
    low, high = 0, labels.counters[INCUMBENTS]
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if labels.incumbents[2 * middle] <= calls else (low, middle)
    return low


def is_beaten(labels: Labels, calls: int, transfers: int) -> bool:
    """Whether a game of that cost is no better than a known one."""
    known = incumbents_within(labels, calls)
    return known > 0 and labels.incumbents[2 * known - 1] <= transfers


def slot_of(labels: Labels, lazy: bool, red: int, blue: int) -> int:
    """The bucket of a position: that of its values, or if transfers are not lazy, of its pebbles."""
    values = red | blue
    slot = scrambled(values, values if lazy else red) & (labels.slots - 1)
    while labels.table[slot]:
        other = labels.table[slot] - 1
        other_red, other_blue = labels.positions[2 * other], labels.positions[2 * other + 1]
        if other_red | other_blue == values and (lazy or (other_red == red and other_blue == blue)):
            break
        slot = (slot + 1) & (labels.slots - 1)
    return slot


def enter(labels: Labels, lazy: bool, label: int) -> None:
    """Refill the table, oldest label first. The newest of a bucket is never replaced, and leads to the others."""
    if labels.status[label] != REPLACED:
        labels.table[slot_of(labels, lazy, labels.positions[2 * label], labels.positions[2 * label + 1])] = label + 1


def admit(
    problem: Problem,
    labels: Labels,
    lazy: bool,
    origin: int,
    red: int,
    blue: int,
    c: int,
    t: int,
    size_of: Callable[[Problem, int], int],
) -> bool:
    """Add a label, for which there must be room, unless one in its bucket dominates it. It replaces those it dominates.

    A label *dominates* another if it is no dearer even with the loads and stores that lead from the other to it.
    """
    label, slot = labels.counters[SIZE], slot_of(labels, lazy, red, blue)
    other, newer, compared = labels.table[slot] - 1, label, 0
    labels.links[label] = other + 1
    while other >= 0:
        other_red, other_blue = labels.positions[2 * other], labels.positions[2 * other + 1]
        dearer = t - labels.costs[2 * other + 1]
        if not problem.priced or (
            dearer >= 0
            and c >= labels.costs[2 * other]
            and dearer >= size_of(problem, other_red & ~red | other_blue & ~blue)
        ):
            return False
        if (
            dearer <= 0
            and c <= labels.costs[2 * other]
            and -dearer >= size_of(problem, red & ~other_red | blue & ~other_blue)
        ):
            # No label of a bucket dominates another, so none of the rest dominates the new label: it will be taken.
            labels.status[other], labels.links[newer] = REPLACED, labels.links[other]
        else:
            newer = other
        other, compared = labels.links[other] - 1, compared + 1
        if compared == BEAM_BUCKET and problem.beam < UNLIMITED:
            other, labels.links[newer] = -1, 0
    labels.counters[EFFORT] += compared >> 3
    labels.table[slot] = label + 1
    labels.positions[2 * label], labels.positions[2 * label + 1] = red, blue
    labels.costs[2 * label], labels.costs[2 * label + 1] = c, t
    labels.origins[label] = origin
    labels.counters[SIZE] = label + 1
    return True


def key_at(labels: Labels, paired: bool, place: int) -> tuple[int, int]:
    return (labels.keys[2 * place], labels.keys[2 * place + 1]) if paired else (labels.keys[place], 0)


def put(labels: Labels, paired: bool, place: int, first: int, second: int, label: int) -> None:
    if paired:
        labels.keys[2 * place], labels.keys[2 * place + 1], labels.queue[place] = first, second, label
    else:
        labels.keys[place], labels.queue[place] = first, label


def push(labels: Labels, paired: bool, first: int, second: int, label: int) -> None:
    place = labels.counters[WAITING]
    labels.counters[WAITING] = place + 1
    while place > 0:
        upper = (place - 1) >> 1
        one, two = key_at(labels, paired, upper)
        if one < first or (one == first and two < second):
            break
        put(labels, paired, place, one, two, labels.queue[upper])
        place = upper
    put(labels, paired, place, first, second, label)


def pop(labels: Labels, paired: bool) -> None:
    last = labels.counters[WAITING] - 1
    labels.counters[WAITING] = last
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
    problem: Problem,
    labels: Labels,
    effort: int,
    paired: bool,
    heuristic: Callable[[Problem, int, int, int], tuple[int, int, int]],
    expand: Callable[[Problem, Labels, int, int, int], bool],
) -> int:
    """Search until the effort reaches that figure. A label that is FOUND is a start, and stands at counters[GOAL].

    `heuristic` gives the least calls and transfers that reach a position, and its level: the nodes still to be made.
    `expand` offers the steps back from a label whose games have at least that many calls. False if out of room.
    """
    while labels.counters[WAITING]:
        if labels.counters[EFFORT] >= effort:
            return PAUSED
        first, second = key_at(labels, paired, 0)
        label = labels.queue[0]
        pop(labels, paired)
        if labels.status[label] == REPLACED:
            continue
        labels.counters[EFFORT] += 2
        red, blue = labels.positions[2 * label], labels.positions[2 * label + 1]
        ancestors = ancestors_of(problem, red | blue)
        more_calls, more_transfers, level = heuristic(problem, red, blue, ancestors)
        calls = labels.costs[2 * label] + more_calls
        if is_beaten(labels, calls, labels.costs[2 * label + 1] + more_transfers):
            continue
        if not (red | blue) & ~problem.sets[STORED]:
            labels.counters[GOAL] = label
            return FOUND
        if problem.priced and calls != labels.counters[LAYER]:
            labels.counters[LAYER] = calls
            for k in range(problem.nodes + 1 if problem.beam < UNLIMITED else 0):
                labels.quotas[k] = 0
        if labels.quotas[level] >= problem.beam:
            continue
        if not expand(problem, labels, label, ancestors, calls):
            push(labels, paired, first, second, label)  # to be expanded again; what it has offered is then refused
            return FULL
        labels.quotas[level] += 1
        labels.counters[EXPANDED] += 1
        labels.status[label] = CLOSED
    return EXHAUSTED
