"""Going through all pieces of a table, as a kernel for `runtime.jit`.

A *node* is a state at a label, numbered `label * n + state`. A write that moves links the nodes at which it is kept.
A piece is a connected set of nodes with no state and no label twice, and is grown from its lowest node. Nodes wait in a
queue from when they first touch the piece, and one that has been passed over there is not taken later. So each piece is
met once. Polyominoes are counted in the same way.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

__all__ = ["survey"]

Integers = NDArray[np.int64]

NONE = -(1 << 56)  # the value of what has not been met


class Graph(NamedTuple):
    """The links of a node are those from `first[node]` up to `first[node + 1]`. The last four are room to work in."""

    states: Integers
    labels: Integers
    first: Integers
    ends: Integers
    queue: Integers
    queued: Integers
    holder: Integers  # of each label: its node in the piece, or -1
    levels: Integers  # for each size of the piece: the next and the last place in the queue, its value, its last node


class Survey(NamedTuple):
    """The best value of each shape; and of the pieces that each node completes, the best with its shape's `bonus`."""

    bonus: Integers
    of_shapes: Integers
    of_nodes: Integers
    pieces: Integers


def survey(graph: Graph, of_node: Integers, of_link: Integers, found: Survey, most: int) -> int:
    """Value each piece by the sum over its nodes and links. Counts the pieces, and gives up after the `most`."""
    queue, queued, holder, levels, met = graph.queue, graph.queued, graph.holder, graph.levels, 0
    for root in range(len(of_node)):
        queue[0], size, shape = root, 0, 0
        levels[0, 0], levels[0, 1], levels[0, 2] = 0, 1, 0
        while size or not levels[0, 0]:
            place, end = levels[size, 0], levels[size, 1]
            if place == end:
                size -= 1
                for k in range(levels[size, 1], end):
                    queued[queue[k]] = 0
                label = graph.labels[levels[size, 3]]
                holder[label], shape = -1, shape ^ 1 << label
                continue
            node, levels[size, 0] = queue[place], place + 1
            label = graph.labels[node]
            if holder[label] >= 0 or _repeats(graph, size, graph.states[node]):
                continue
            value = levels[size, 2] + of_node[node]
            for link in range(graph.first[node], graph.first[node + 1]):
                other = graph.ends[link]
                there = holder[graph.labels[other]]
                if there == other:
                    value += of_link[link]
                elif there < 0 and other > root and not queued[other]:
                    queue[end], queued[other] = other, 1
                    end += 1
            holder[label], shape, levels[size, 3] = node, shape | 1 << label, node
            size += 1
            levels[size, 0], levels[size, 1], levels[size, 2] = place + 1, end, value
            found.of_shapes[shape] = max(found.of_shapes[shape], value)
            if value + found.bonus[shape] > found.of_nodes[node]:
                found.of_nodes[node] = value + found.bonus[shape]
                for k in range(len(holder)):
                    found.pieces[node, k] = holder[k]
            met += 1
            if met > most:
                return met
    return met


def _repeats(graph: Graph, size: int, state: int) -> bool:
    times = 0
    for k in range(size):
        times += graph.states[graph.levels[k, 3]] == state
    return times > 0
