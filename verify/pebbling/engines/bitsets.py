"""Sets of nodes as integers: bit v of a *mask* is set if node v is in the set."""

from collections.abc import Callable, Iterable, Sequence


def mask_of(nodes: Iterable[int]) -> int:
    mask = 0
    for v in nodes:
        mask |= 1 << v
    return mask


def nodes_of(mask: int) -> list[int]:
    """The members of a set, in rising order.

    >>> nodes_of(mask_of([5, 0, 2]))
    [0, 2, 5]
    """
    nodes = []
    while mask:
        nodes.append(v := mask.bit_length() - 1)
        mask ^= 1 << v
    return nodes[::-1]


def permuting(images: Sequence[int]) -> Callable[[int], int]:
    """The map of masks that takes each node v to `images[v]`."""
    return lambda mask: mask_of(images[v] for v in nodes_of(mask))
