"""Connected components, by union-find. Importing NetworkX for this would take longer than the work."""

from collections.abc import Iterable


def components(count: int, links: Iterable[tuple[int, int]]) -> list[int]:
    """For each of the numbers below `count`, the least one that links connect it to.

    >>> components(5, [(4, 1), (3, 4)])
    [0, 1, 2, 1, 1]
    """
    least = list(range(count))
    for u, v in links:
        while least[u] != u:
            least[u], u = least[least[u]], least[u]
        while least[v] != v:
            least[v], v = least[least[v]], least[v]
        least[max(u, v)] = min(u, v)
    for v in range(count):
        least[v] = least[least[v]]
    return least
