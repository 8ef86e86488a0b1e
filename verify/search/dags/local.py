"""Local search among DAGs of one size, from given ones. It can refute, but never settles a size.

This is hill climbing. A given DAG gains or loses nodes until its size is right. Each step then adds, removes or moves
an edge or two, and is kept unless it scores worse. After some steps with no gain, the climb starts afresh.

A DAG is the bit mask of each node's predecessors, with the nodes level by level:

>>> masks_of(Dag(("sum", "a", "b"), ((1, 2), (), ())))
(0, 0, 3)
"""

import random
from collections.abc import Callable, Sequence
from graphlib import TopologicalSorter

from verify.pebbling.dag import Dag
from verify.search.dags.classes import Masks

_STEPS, _PATIENCE = 250, 60

Score = tuple[float, float]


def parents_of(mask: int) -> tuple[int, ...]:
    return tuple(u for u in range(mask.bit_length()) if mask >> u & 1)


def by_level(parents: Sequence[Sequence[int]]) -> list[int]:
    """The nodes by the longest path to each. Sources keep their order, in which they may be streamed."""
    levels = [0] * len(parents)
    for v in TopologicalSorter(dict(enumerate(parents))).static_order():
        levels[v] = max((levels[u] + 1 for u in parents[v]), default=0)
    return sorted(range(len(parents)), key=levels.__getitem__)


def _masks(parents: Sequence[Sequence[int]]) -> Masks:
    place = {v: k for k, v in enumerate(by_level(parents))}
    return tuple(sum(1 << place[u] for u in set(parents[v])) for v in place)


def masks_of(dag: Dag) -> Masks:
    return _masks(dag.parents)


def _resized(masks: Masks, n: int, rng: random.Random) -> Masks:
    parents = [list(parents_of(mask)) for mask in masks]
    while len(parents) > n:
        gone = rng.randrange(len(parents))
        parents = [[u - (u > gone) for u in some if u != gone] for v, some in enumerate(parents) if v != gone]
    while len(parents) < n:
        new, v = len(parents), rng.randrange(len(parents))
        if parents[v] and rng.random() < 0.5:  # on an edge
            k = rng.randrange(len(parents[v]))
            parents.append([parents[v][k]])
            parents[v][k] = new
        else:
            parents.append(rng.sample(range(new), min(new, len(parents[v]))))
    return _masks(parents)


def _mutant(masks: Masks, rng: random.Random) -> Masks:
    changed = list(masks)
    for _ in range(1 + (rng.random() < 0.3)):
        v = rng.randrange(1, len(masks))
        if changed[v] and rng.random() < 0.5:
            changed[v] ^= 1 << rng.choice(parents_of(changed[v]))
        changed[v] ^= 1 << rng.randrange(v)
    return _masks(list(map(parents_of, changed)))


def climb(seeds: Sequence[Masks], n: int, rng: random.Random, judged: Callable[[Masks], Score | None]) -> None:
    """`judged` is asked once for each DAG, and ends the climb by giving None."""
    scores: dict[Masks, Score] = {}
    here, idle = seeds[0], _PATIENCE
    for _ in range(_STEPS):
        afresh = idle >= _PATIENCE
        there = _resized(rng.choice(seeds), n, rng) if afresh else _mutant(here, rng)
        if (score := scores.get(there) or judged(there)) is None:
            return
        scores[there] = score
        idle = 0 if afresh or score > scores[here] else idle + 1
        if afresh or score >= scores[here]:
            here = there
