"""Bi-objective A*, as both kernels run it: the labels, the queue of the open ones, and the loop that expands them.

A *label* is a position together with the cost (calls, transfers) of one way to it. The *heuristic* is a lower bound on
what the rest of the way costs. Labels leave the queue in the order of cost plus heuristic, by calls first and then by
transfers. So the first goal is the frontier's point with the fewest calls. After it only labels that may still end with
fewer transfers are kept, and so on until none is left. This is the idea of BOA*, by Hernández and others.

Say the queue holds labels whose cost plus heuristic is (12, 17), (12, 19) and (13, 15), and the first is a goal. Then
(12, 19) is dropped, as 19 transfers are no better than 17, and (13, 15) is expanded.

With a `beam`, only so many labels are expanded at each depth. That finds good schedules fast, and proves nothing.
With several *shards*, each has its own queue and its own buckets, and mails the others what is theirs (`rounds`).

A kernel brings its steps and its heuristic. This module is compiled with it, so it keeps to the part of Python that
`runtime.compiler.lowering` knows. The queue's keys are one number each or, if `paired`, two. That is a constant, which
the compiler folds away.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol, TypeVar

from verify.runtime.compiler.bits import lowest, scrambled

STORED, STREAMED, EMITTED = range(3)  # in Problem.sets
SIZE, WAITING, EFFORT, LAYER, GOAL, INCUMBENTS, HALT, EXPANDED, FRESH, COUNTERS = range(10)  # in Labels.counters
REPLACED, OPEN, CLOSED, SUBSUMED = range(4)  # in Labels.status; a number that is not in use counts as replaced
PAUSED, FOUND, FULL, EXHAUSTED = range(4)  # why `explore` returns
UNLIMITED = 1 << 62
BEAM_BUCKET = 16  # a beam proves nothing, so it may forget the older labels of a bucket
BLOCK = 1024  # shards take the numbers of labels by turns, so many at a time
POSTAGE = 6  # the numbers of a letter: whether it is lazy, its origin, its cost and its keys
TALLY = 32  # from one mailbox's count to the next, so that two threads do not write to one line of the cache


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
    shard: int
    shards: int
    letters: list[int]  # red and blue of each label in a mailbox; there is one from each shard to each
    postage: list[int]
    tallies: list[int]  # the letters in each mailbox
    box: int  # and the most that it holds
    # The rest is for `subsuming_kernel`.
    subsumers: list[int]  # of each subsumed label
    summaries: list[int]  # the masks of its tree
    forks: list[int]  # and the numbers
    stack: list[int]
    fresh: list[int]  # the labels that are expanded and not yet in the tree


def bare_labels(position: tuple[int, int]) -> Labels:
    """One label of no cost, in one shard, and nothing else."""
    fields: dict[str, Any] = {name: 0 if kind is int else [] for name, kind in Labels.__annotations__.items()}
    return Labels(**fields)._replace(positions=[*position], costs=[0, 0], origins=[-1], shards=1)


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


def shard_of(labels: Labels, values: int) -> int:
    """The one that has the buckets of these values. A slot is chosen by other bits of the hash."""
    return (scrambled(values, values) >> 40 & 0xFFFF) * labels.shards >> 16 if labels.shards > 1 else 0


def is_own(labels: Labels, label: int) -> bool:
    """Whether a label is of this shard, and has not been replaced."""
    if (
        labels.shards > 1
        and shard_of(labels, labels.positions[2 * label] | labels.positions[2 * label + 1]) != labels.shard
    ):
        return False
    return labels.status[label] != REPLACED


def enter(labels: Labels, lazy: bool, label: int) -> None:
    """Refill the table, oldest label first. The newest of a bucket is never replaced, and leads to the others."""
    if is_own(labels, label):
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
    labels.origins[label], labels.status[label] = origin, OPEN
    labels.counters[SIZE] = label + 1 if (label + 1) & (BLOCK - 1) else label + 1 + (labels.shards - 1) * BLOCK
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


def deliver(
    problem: Problem,
    labels: Labels,
    paired: bool,
    lazy: bool,
    origin: int,
    red: int,
    blue: int,
    c: int,
    t: int,
    first: int,
    second: int,
    size_of: Callable[[Problem, int], int],
) -> bool:
    """Admit a label and queue it under those keys, or mail it to its shard. False if there is no room for it."""
    label, shard = labels.counters[SIZE], shard_of(labels, red | blue)
    if shard == labels.shard:
        if label >= labels.room:
            return False
        if admit(problem, labels, lazy, origin, red, blue, c, t, size_of):
            push(labels, paired, first, second, label)
        return True
    box = labels.shard * labels.shards + shard
    if labels.tallies[TALLY * box] == labels.box:
        return False
    letter = box * labels.box + labels.tallies[TALLY * box]
    labels.tallies[TALLY * box] += 1
    labels.letters[2 * letter], labels.letters[2 * letter + 1], at = red, blue, POSTAGE * letter
    labels.postage[at], labels.postage[at + 1], labels.postage[at + 2], labels.postage[at + 3] = lazy, origin, c, t
    labels.postage[at + 4], labels.postage[at + 5] = first, second
    return True


def take_mail(problem: Problem, labels: Labels, paired: bool, size_of: Callable[[Problem, int], int]) -> None:
    """Admit and queue what the other shards have sent. Room past `labels.room` is kept for that."""
    for sender in range(labels.shards):
        box = sender * labels.shards + labels.shard
        for k in range(labels.tallies[TALLY * box]):
            letter, label = box * labels.box + k, labels.counters[SIZE]
            red, blue, at = labels.letters[2 * letter], labels.letters[2 * letter + 1], POSTAGE * letter
            lazy, origin = labels.postage[at] > 0, labels.postage[at + 1]
            c, t = labels.postage[at + 2], labels.postage[at + 3]
            if admit(problem, labels, lazy, origin, red, blue, c, t, size_of):
                push(labels, paired, labels.postage[at + 4], labels.postage[at + 5], label)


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
        if not is_own(labels, label):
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
        if labels.quotas[level] * labels.shards >= problem.beam:
            continue
        if not expand(problem, labels, label, ancestors, calls):
            push(labels, paired, first, second, label)  # to be expanded again; what it has offered is then refused
            return FULL
        labels.quotas[level] += 1
        labels.counters[EXPANDED] += 1
        if labels.status[label] == OPEN:
            labels.status[label] = CLOSED
    return EXHAUSTED
