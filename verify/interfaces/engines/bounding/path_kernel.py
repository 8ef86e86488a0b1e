"""The search of `paths` for bits, from many sources at once, as a kernel for `runtime.jit`.

A *node* is a state with its label's offset from the source's, numbered `state << m | offset`. A *step* is a link and
the node that it starts from. Each step pins one bit of the source's label. A core is a walk whose ends have the same
offset, or whose first and last steps pin a bit differently. The kernel cuts each walk down to its shortest such part.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

__all__ = ["pack", "search"]

Integers = NDArray[np.int64]
Floats = NDArray[np.float64]

NOISE = 1e-10
STEP = 1e-7  # added to each length, so that the shorter of two equally violated cores wins


class Graph(NamedTuple):
    """The `links` of a state are the rows from `first[state]` up to `first[state + 1]`, as in the module `links`.

    A condition is given by its place in an array of lengths, where ~e counts from the end.
    """

    m: int
    first: Integers
    links: Integers


class Room(NamedTuple):
    """What one search works in. Between searches, `distance` is all 1."""

    distance: Floats  # of each node
    trail: Integers  # of each node: the last step to it, and the number of steps
    reached: Integers
    keys: Floats  # with `heap`, a binary heap of nodes
    heap: Integers
    holder: Integers  # of each offset: the nearest node, or -1
    pins: Integers  # of each variable and value: the nearest step, with a link of -1 for none
    walk: Integers


class Limits(NamedTuple):
    length: float
    cores: int  # from one source


class Packing(NamedTuple):
    """Rows as in `search`, with a weight for each that is filled."""

    cores: Integers
    weights: Floats


def search(
    graph: Graph, lengths: Floats, sources: Integers, limits: Limits, radius: int, room: Room, cores: Integers
) -> int:
    """Fill a row of `cores` for each that is found: its size, and then its conditions. Returns the nodes visited."""
    found, visited = 0, 0
    for source in sources:
        more, nodes = _from(graph, lengths, source << graph.m, limits, radius, room, cores, found)
        if more == found:  # no violated core touches this state, so later searches need not enter it
            for link in range(graph.first[source], graph.first[source + 1]):
                lengths[graph.links[link, 0]] = 1.0
        found, visited = more, visited + nodes
    return visited


def pack(
    graph: Graph, lengths: Floats, spare: Floats, demands: Integers, limits: Limits, room: Room, packing: Packing
) -> int:
    """Weigh cores greedily, short ones first, so that each demand has no `spare` left. Returns the nodes visited.

    A row of `demands` is a condition and a state at its link. Each core has one of those, and else only conditions of
    length 0. Its weight is taken from the spare of all, and a condition that has none left gets the length 1.
    """
    cores, found, visited = packing.cores, 0, 0
    for turn in range(2 * len(demands)):
        demand, source = demands[turn % len(demands), 0], demands[turn % len(demands), 1]
        reach = 1 if turn < len(demands) else len(room.walk)
        while spare[demand] > NOISE and found < len(cores):
            lengths[demand] = 0.0
            more, nodes = _from(graph, lengths, source << graph.m, limits, reach, room, cores, found)
            lengths[demand], weight, is_in, visited = 1.0, spare[demand], False, visited + nodes
            for k in range(cores[found, 0] if more > found else 0):
                weight, is_in = min(weight, spare[cores[found, 1 + k]]), is_in or cores[found, 1 + k] == demand
            if not is_in:
                break
            for k in range(cores[found, 0]):
                condition = cores[found, 1 + k]
                spare[condition] -= weight
                if spare[condition] <= NOISE:
                    lengths[condition] = 1.0
            packing.weights[found], found = weight, more
    return visited


def _from(
    graph: Graph, lengths: Floats, start: int, limits: Limits, radius: int, room: Room, cores: Integers, found: int
) -> tuple[int, int]:
    """Dijkstra's search from one node. Returns the number of cores by then, and that of the nodes reached."""
    distance, trail, pins, links, enough = room.distance, room.trail, room.pins, graph.links, found + limits.cores
    for k in range(len(pins)):
        pins[k, 0] = -1
    distance[start], trail[start, 2], room.reached[0], nodes = 0.0, 0, start, 1
    size = _push(room, 0, start)
    while size and found < enough:
        node, far = room.heap[0], room.keys[0]
        size = _pop(room, size)
        if far > distance[node]:
            continue
        state, offset = node >> graph.m, node & (1 << graph.m) - 1
        rival = room.holder[offset]
        if rival < 0:
            room.holder[offset] = node
        elif far + distance[rival] < limits.length:
            found += _write(graph, lengths, room, -1, node, -1, rival, cores, found)
            continue
        if trail[node, 2] >= radius:
            continue
        for link in range(graph.first[state], graph.first[state + 1]):
            reach, i = far + lengths[links[link, 0]] + STEP, links[link, 2]
            if reach >= limits.length or found == enough:
                continue
            pin = _pin(graph, link, node)
            if pins[pin ^ 1, 0] >= 0 and reach + _reach(graph, lengths, room, pin ^ 1) < limits.length:
                found += _write(graph, lengths, room, link, node, pins[pin ^ 1, 0], pins[pin ^ 1, 1], cores, found)
                continue
            if pins[pin, 0] < 0 or reach < _reach(graph, lengths, room, pin):
                pins[pin, 0], pins[pin, 1] = link, node
            following = links[link, 1] << graph.m | offset ^ 1 << i
            if links[link, 1] != state and reach < distance[following] and size < len(room.heap):
                if distance[following] == 1.0:
                    room.reached[nodes] = following
                    nodes += 1
                distance[following] = reach
                trail[following, 0], trail[following, 1], trail[following, 2] = link, node, trail[node, 2] + 1
                size = _push(room, size, following)
    for k in range(nodes):
        distance[room.reached[k]], room.holder[room.reached[k] & (1 << graph.m) - 1] = 1.0, -1
    return found, nodes


def _pin(graph: Graph, link: int, node: int) -> int:
    """Twice the variable, plus the value that the step gives it at the source."""
    i, bit = graph.links[link, 2], graph.links[link, 3]
    return int(2 * i + (bit ^ node >> i & 1))


def _reach(graph: Graph, lengths: Floats, room: Room, pin: int) -> float:
    return float(room.distance[room.pins[pin, 1]] + lengths[graph.links[room.pins[pin, 0], 0]] + STEP)


def _write(
    graph: Graph, lengths: Floats, room: Room, link: int, node: int, last: int, other: int, cores: Integers, row: int
) -> int:
    """The walk between two nodes, with a further link at each end unless that is -1. Returns 0 if it is too long."""
    trail, walk = room.trail, room.walk
    if trail[node, 2] + trail[other, 2] + 2 > len(walk):
        return 0
    size, back = 0, len(walk)  # the second half is laid out from the end
    if link >= 0:
        size, back = 1, back - 1
        walk[0, 0], walk[0, 1], walk[back, 0], walk[back, 1] = link, node, last, other
    while node != other:
        if trail[node, 2] >= trail[other, 2]:
            walk[size, 0], walk[size, 1], node = trail[node, 0], trail[node, 1], trail[node, 1]
            size += 1
        else:
            back -= 1
            walk[back, 0], walk[back, 1], other = trail[other, 0], trail[other, 1], trail[other, 1]
    for k in range(back, len(walk)):
        walk[size, 0], walk[size, 1] = walk[k, 0], walk[k, 1]
        size += 1
    first, end, least = 0, size, 2.0
    for low in range(size):
        length, opposite = 0.0, _pin(graph, walk[low, 0], walk[low, 1]) ^ 1
        for high in range(low, size):
            length += lengths[graph.links[walk[high, 0], 0]] + STEP
            if length < least and _pin(graph, walk[high, 0], walk[high, 1]) == opposite:
                first, end, least = low, high + 1, length
    cores[row, 0] = end - first
    for k in range(first, end):
        cores[row, 1 + k - first] = graph.links[walk[k, 0], 0]
    return 1


def _push(room: Room, size: int, node: int) -> int:
    keys, heap, place = room.keys, room.heap, size
    while place and keys[place - 1 >> 1] > room.distance[node]:
        keys[place], heap[place], place = keys[place - 1 >> 1], heap[place - 1 >> 1], place - 1 >> 1
    keys[place], heap[place] = room.distance[node], node
    return size + 1


def _pop(room: Room, size: int) -> int:
    keys, heap, last, place = room.keys, room.heap, size - 1, 0
    while 2 * place + 1 < last:
        child = 2 * place + 1
        child += child + 1 < last and keys[child + 1] < keys[child]
        if keys[child] >= keys[last]:
            break
        keys[place], heap[place], place = keys[child], heap[child], child
    keys[place], heap[place] = keys[last], heap[last]
    return last
