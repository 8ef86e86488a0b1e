"""Cutting the tables of one size into parts, so that no two parts hold the same table under other names.

Two tables are isomorphic if they differ by renaming states, reordering variables and swapping a variable's two values.
A *frame* is a table without its setters: a label for each state, and a mark on those where runs may start. We list the
least frame of each isomorphism class, so each class of tables has members in exactly one of them. What is left to tell
apart within a frame are its automorphisms, which `symmetries` lists.

With one variable and two states, one of them marked, the marked state may be taken to read 0. The other reads 0 or 1:

>>> list(frames(1, 2, marked=1))
[(0, 0, 1, 0), (0, 1, 1, 0)]
"""

from collections import Counter
from collections.abc import Iterator
from functools import cache
from itertools import combinations_with_replacement, groupby, permutations, product

Frame = tuple[int, ...]  # n labels, and then n marks
Move = tuple[list[int], list[int]]  # where each label goes, and each write


@cache
def _moves(m: int) -> list[Move]:
    moves = []
    for order, swapped in product(permutations(range(m)), range(1 << m)):
        labels = [sum((u >> i & 1) << order[i] for i in range(m)) for u in (v ^ swapped for v in range(1 << m))]
        moves.append((labels, [2 * order[write // 2] + (write ^ swapped >> write // 2) % 2 for write in range(2 * m)]))
    return moves


def frames(m: int, n: int, marked: int) -> Iterator[Frame]:
    """With that many marked states, which come first. Some marked state reads 0."""
    for rest in combinations_with_replacement(range(1 << m), marked - 1):
        starts = [0, *rest]
        if any(sorted(labels[u] for u in starts) < starts for labels, _ in _moves(m)):
            continue
        fixing = [labels for labels, _ in _moves(m) if sorted(labels[u] for u in starts) == starts]
        for others in map(list, combinations_with_replacement(range(1 << m), n - marked)):
            if all(sorted(labels[u] for u in others) >= others for labels in fixing):
                yield (*starts, *others, *[1] * marked, *[0] * (n - marked))


def _kinds(frame: Frame) -> list[tuple[int, int]]:
    n = len(frame) // 2
    return list(zip(frame[:n], frame[n:], strict=True))


def _fixing(m: int, frame: Frame) -> list[Move]:
    kinds = Counter(_kinds(frame))
    return [move for move in _moves(m) if all(kinds[move[0][u], mark] == count for (u, mark), count in kinds.items())]


def symmetries(m: int, frame: Frame) -> Iterator[tuple[list[int], list[int], list[int]]]:
    """Each renaming that keeps the frame: where each state goes, each label, and each write."""
    kinds = _kinds(frame)
    blocks = {kind: [x for x, _ in run] for kind, run in groupby(enumerate(kinds), lambda pair: pair[1])}
    for labels, writes in _fixing(m, frame):
        for states in _orders([blocks[labels[u], mark] for u, mark in blocks]):
            yield states, labels, writes


def _orders(blocks: list[list[int]]) -> Iterator[list[int]]:
    """Each block in each order. `product` would list them all before it gave the first."""
    for first in permutations(blocks[0]):
        yield from ([*first, *rest] for rest in _orders(blocks[1:])) if blocks[1:] else [list(first)]


def flat_symmetries(m: int, frame: Frame) -> list[int]:
    """As the kernel takes them."""
    n, flat = len(frame) // 2, []
    for states, _, writes in symmetries(m, frame):
        sources = [0] * (2 * m * n)
        for write, x in product(range(2 * m), range(n)):
            sources[writes[write] * n + states[x]] = write * n + x
        flat += sources + states
    return flat
