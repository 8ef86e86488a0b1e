"""The inner loop of `colouring`, as a kernel for `runtime.jit`."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

__all__ = ["anneal"]

Integers = NDArray[np.int64]
Floats = NDArray[np.float64]

MODULUS = 2147483647  # of the generator of Park and Miller; its products fit in 64 bits


class Graph(NamedTuple):
    """Node x has the edges from `first[x]` to before `first[x + 1]`, and each edge is listed at both its ends.

    An edge whose ends have different cubes adds its weight to its budget, which stands for `columns` columns.
    Nodes of one `label` need different cubes.
    """

    label: Integers
    first: Integers
    other: Integers
    budget: Integers
    weight: Floats
    columns: Floats


class State(NamedTuple):
    """`occupant[label, cube]` is a node or -1. `totals` are those of the budgets, and `trial` is scratch."""

    cube: Integers
    occupant: Integers
    totals: Floats
    trial: Floats
    best: Integers


def energy_of(graph: Graph, totals: Floats, sharpness: float) -> tuple[float, float]:
    """A smooth maximum of the columns, and the true one."""
    heaviest, spread = 0.0, 0.0
    for total in totals:
        heaviest = max(heaviest, total)
    for budget in range(len(totals)):
        spread += graph.columns[budget] * math.exp(sharpness * (totals[budget] - heaviest))
    return heaviest + math.log(spread) / sharpness, heaviest


def move(graph: Graph, state: State, x: int, goal: int) -> None:
    """Add to `trial` what it costs to move a node to another cube."""
    origin = state.cube[x]
    for edge in range(graph.first[x], graph.first[x + 1]):
        there = state.cube[graph.other[edge]]
        state.trial[graph.budget[edge]] += graph.weight[edge] * ((there == origin) - (there == goal))


def anneal(graph: Graph, state: State, hot: float, cold: float, sharpness: float, moves: int, seed: int) -> float:
    """Try swaps that each restore one edge. Leaves the best cubes met in `best`, and returns their heaviest column."""
    cube, totals, trial = state.cube, state.totals, state.trial
    temperature, cooling = hot, (cold / hot) ** (1.0 / moves)
    energy, record = energy_of(graph, totals, sharpness)
    for _ in range(moves):
        temperature *= cooling
        seed = seed * 48271 % MODULUS
        edge = seed * len(graph.other) >> 31
        x = graph.other[edge]
        seed = seed * 48271 % MODULUS
        edge = graph.first[x] + (seed * (graph.first[x + 1] - graph.first[x]) >> 31)
        origin, goal = cube[x], cube[graph.other[edge]]
        if origin == goal:
            continue
        y = state.occupant[graph.label[x], goal]
        for budget in range(len(totals)):
            trial[budget] = totals[budget]
        move(graph, state, x, goal)
        if y >= 0:
            move(graph, state, y, origin)
        after, heaviest = energy_of(graph, trial, sharpness)
        seed = seed * 48271 % MODULUS
        if after > energy and seed >= MODULUS * math.exp((energy - after) / temperature):
            continue
        energy, cube[x], state.occupant[graph.label[x], goal], state.occupant[graph.label[x], origin] = (
            after,
            goal,
            x,
            y,
        )
        if y >= 0:
            cube[y] = origin
        for budget in range(len(totals)):
            totals[budget] = trial[budget]
        if heaviest < record - 1e-9:
            record = heaviest
            for node in range(len(cube)):
                state.best[node] = cube[node]
    return record
