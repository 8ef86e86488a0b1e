"""The search of `kernel`, which also drops a label if another has got further for no more. Memory must hold all values.

The heuristic knows only the compulsory moves. So where a game takes 30 transfers more than those, A* tries every way
to waste 30 near the end before it looks at the start. Here it can waste only a few, as a label is compared with all
that have less left to compute.

A label's *past* is its values and their ancestors, and its *total* is its cost plus the heuristic. A game that reaches
one label contains a game that reaches any label with a smaller past, but for some loads and stores. If the total of the
smaller is no higher even with those, it *subsumes* the larger, which is not expanded. `checker.pebbling.subsumption`
has an example and the argument, and its count of the loads and stores must be the same.

The expanded labels are the leaves of a binary tree. An inner node tests for one node of the DAG: whether it is in the
past, or if all pasts below are the same, whether it is red, and then whether it is blue. Each also has a summary of the
leaves below it, by which most of the tree is passed over. The root has the number 1, and siblings are neighbours.
"""

from verify.pebbling.engines.searching.astar import (
    EFFORT,
    FRESH,
    OPEN,
    SIZE,
    STORED,
    SUBSUMED,
    Labels,
    admit,
    ancestors_of,
    explore,
)
from verify.pebbling.engines.searching.kernel import (
    FREE,
    PAIRED,
    Problem,
    fewest_transfers,
    heuristic,
    in_order,
    receive,
    rehash,
    size_of,
)
from verify.pebbling.engines.searching.kernel import expand as take_steps
from verify.runtime.compiler.bits import count, lowest

__all__ = ["advance", "fewest_transfers", "index_fresh", "receive", "rehash"]

PROOF_KIND = "subsuming-labels"
# In Labels.summaries: what all leaves have in their past, what all have red, what some have blue, and the test.
PAST, RED, BLUE, TEST = range(4)
# In Labels.forks: the least total of transfers, the first child, what is tested or LEAF, and a leaf's label.
FEWEST, CHILD, KIND, LABEL = range(4)
LEAF, ROOT = 3, 1
PAIRS = 0  # in Labels.forks, before the root: how many are in use, counting the root's


def write_leaf(labels: Labels, node: int, label: int, past: int, total: int) -> None:
    labels.summaries[4 * node + PAST] = past
    labels.summaries[4 * node + RED] = labels.positions[2 * label]
    labels.summaries[4 * node + BLUE] = labels.positions[2 * label + 1]
    labels.forks[4 * node + FEWEST], labels.forks[4 * node + KIND], labels.forks[4 * node + LABEL] = total, LEAF, label


def index(problem: Problem, labels: Labels, label: int) -> None:
    """Add a label to the tree, if that has room."""
    red, blue = labels.positions[2 * label], labels.positions[2 * label + 1]
    ancestors, node, pair = ancestors_of(problem, red | blue), ROOT, 2 * labels.forks[PAIRS]
    _, transfers, _ = heuristic(problem, red, blue, ancestors)
    past, total = (red | blue | ancestors) & ~problem.sets[STORED], labels.costs[2 * label + 1] + transfers
    if not pair:
        write_leaf(labels, ROOT, label, past, total)
        labels.forks[PAIRS] = 1
    while 0 < pair < labels.room - 1:
        at, kind = 4 * node, 0
        tested, mask = labels.forks[at + KIND], past
        while kind < tested and mask == labels.summaries[at + kind]:  # all leaves below agree in these
            kind, mask = kind + 1, red if kind == PAST else blue
        if kind == LEAF:
            if total < labels.forks[at + FEWEST]:
                write_leaf(labels, node, label, past, total)
            return
        if kind < tested:  # the old node moves down, and the label becomes its sibling
            test = mask ^ labels.summaries[at + kind]
            side = count(mask & test & -test)
            for k in range(4):
                labels.summaries[4 * (pair + 1 - side) + k] = labels.summaries[at + k]
                labels.forks[4 * (pair + 1 - side) + k] = labels.forks[at + k]
            write_leaf(labels, pair + side, label, past, total)
            labels.summaries[at + TEST], labels.forks[at + CHILD], labels.forks[at + KIND] = test & -test, pair, kind
            labels.forks[PAIRS] += 1
            pair = 0
        labels.summaries[at + PAST] &= past
        labels.summaries[at + RED] &= red
        labels.summaries[at + BLUE] |= blue
        labels.forks[at + FEWEST] = min(labels.forks[at + FEWEST], total)
        node = labels.forks[at + CHILD] + count(mask & labels.summaries[at + TEST])


def index_fresh(problem: Problem, labels: Labels) -> None:
    """Add what a shard has expanded in this round, during which the others were reading the tree."""
    for k in range(labels.counters[FRESH]):
        index(problem, labels, labels.fresh[k])


def least_total(problem: Problem, labels: Labels, node: int, red: int, blue: int) -> tuple[int, int]:
    """The total of transfers from which a leaf subsumes a position with a larger past, and the stand-ins for that.

    For an inner node whose leaves have one past, it is a lower bound.
    """
    past, their_blue = labels.summaries[4 * node + PAST], labels.summaries[4 * node + BLUE]
    loads = labels.summaries[4 * node + RED] & ~red
    stores, rest, stand_ins = loads & ~blue & ~their_blue, red & ~past & ~problem.sets[STORED], red ^ red
    total = labels.forks[4 * node + FEWEST] + count(loads) + count(stores) + count(blue & past & ~their_blue)
    while rest:
        v = rest & -rest
        rest ^= v
        operands = problem.parents[lowest(v)] & loads
        if labels.forks[4 * node + KIND] == LEAF:
            operands &= -operands
            loads ^= operands
        if operands:
            total, stand_ins = total - (2 if operands & stores and not v & blue else 1), stand_ins | v
    return total, stand_ins


def may_subsume(labels: Labels, node: int, past: int, total: int) -> bool:
    return (not labels.summaries[4 * node + PAST] & ~past) & (labels.forks[4 * node + FEWEST] <= total)


def subsumer(problem: Problem, labels: Labels, red: int, blue: int, past: int, calls: int, total: int) -> int:
    """A leaf that subsumes the position, or 0. The side that is more like it comes first."""
    top, visits, found = 1 * ((labels.forks[PAIRS] > 0) & may_subsume(labels, ROOT, past, total)), 0, 0
    labels.stack[0] = ROOT
    while top and not found:
        top, visits = top - 1, visits + 1
        node = labels.stack[top]
        kind = labels.forks[4 * node + KIND]
        if kind != PAST:
            least, _ = least_total(problem, labels, node, red, blue)
            if least > total:
                continue
        if kind == LEAF:
            more_calls = count(labels.summaries[4 * node + PAST] & ~problem.sets[FREE])
            found = node * (labels.costs[2 * labels.forks[4 * node + LABEL]] + more_calls <= calls)
            continue
        mask = past if kind == PAST else red if kind == RED else blue
        near = labels.forks[4 * node + CHILD] + count(mask & labels.summaries[4 * node + TEST])
        labels.stack[top] = near ^ 1  # with no branch, as the processor could not foresee it
        top += may_subsume(labels, near ^ 1, past, total)
        labels.stack[top] = near
        top += may_subsume(labels, near, past, total)
    labels.counters[EFFORT] += visits >> 2
    return found


def generalise(problem: Problem, labels: Labels, label: int, leaf: int, ancestors: int) -> None:
    """Add the same values in the colours, and at the least cost, at which the leaf subsumes them.

    That label dominates most others of its bucket that the leaf subsumes, which halves them in the proof.
    """
    red, blue = labels.positions[2 * label], labels.positions[2 * label + 1]
    their_red, their_blue = labels.summaries[4 * leaf + RED], labels.summaries[4 * leaf + BLUE]
    total, stand_ins = least_total(problem, labels, leaf, red, blue)
    values, kept = red | blue, stand_ins | red & (their_red | labels.summaries[4 * leaf + PAST] & ~their_blue)
    if not stand_ins and count(kept | values & their_red) < problem.context:
        kept |= values & their_red
    red, blue = in_order(problem, kept, values & (~kept | their_blue) | blue & stand_ins)
    total, stand_ins = least_total(problem, labels, leaf, red, blue)
    _, transfers, _ = heuristic(problem, red, blue, ancestors)
    new = labels.counters[SIZE]
    if admit(problem, labels, True, label, red, blue, labels.costs[2 * label], max(total - transfers, 0), size_of):
        labels.status[new], labels.subsumers[new] = SUBSUMED, labels.forks[4 * leaf + LABEL]


def expand(problem: Problem, labels: Labels, label: int, ancestors: int, calls: int) -> bool:
    if labels.counters[SIZE] >= labels.room:
        return False
    red, blue = labels.positions[2 * label], labels.positions[2 * label + 1]
    _, transfers, _ = heuristic(problem, red, blue, ancestors)
    past = (red | blue | ancestors) & ~problem.sets[STORED]
    leaf = subsumer(problem, labels, red, blue, past, calls, labels.costs[2 * label + 1] + transfers)
    if leaf:
        generalise(problem, labels, label, leaf, ancestors)
        if labels.status[label] == OPEN:
            labels.status[label], labels.subsumers[label] = SUBSUMED, labels.forks[4 * leaf + LABEL]
        return True
    if not take_steps(problem, labels, label, ancestors, calls):
        return False
    if labels.shards == 1:
        index(problem, labels, label)
    else:
        labels.fresh[labels.counters[FRESH]] = label
        labels.counters[FRESH] += 1
    return True


def advance(problem: Problem, labels: Labels, effort: int) -> int:
    return explore(problem, labels, effort, PAIRED, heuristic, expand)
