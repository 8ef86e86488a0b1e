"""Lists of (calls, transfers) points.

One point *dominates* another if it is no greater in either number. A frontier is a list in which no point dominates
another. A *lower bound* on a frontier is such a list too: every schedule is dominated by some point of it. So the
frontier itself is the best lower bound, and the empty list says that there is no schedule.
"""

from collections.abc import Iterable, Sequence

from verify.pebbling.game import Cost, Paid


def pareto(points: Iterable[Cost]) -> list[Cost]:
    """The points that no other dominates, by rising calls.

    >>> pareto([(4, 5), (3, 7), (5, 5)])
    [(3, 7), (4, 5)]
    """
    kept: list[Cost] = []
    for calls, transfers in sorted(points):
        if kept and kept[-1][1] <= transfers:
            continue
        kept.append((calls, transfers))
    return kept


def is_dominated(point: Paid, others: Iterable[Paid]) -> bool:
    """Whether one of the others is no greater than the point in either number."""
    return any(calls <= point[0] and transfers <= point[1] for calls, transfers in others)


def all_dominated(points: Iterable[Cost], others: Sequence[Cost]) -> bool:
    return all(is_dominated(point, others) for point in points)


def combined(first: Sequence[Cost], second: Sequence[Cost]) -> list[Cost]:
    """The lower bound that follows from two: a schedule costs at least some point of each.

    >>> combined([(3, 7), (4, 0)], [(3, 5)])
    [(3, 7), (4, 5)]
    """
    least, points = [-1, -1], list[Cost]()  # the fewest transfers of each so far, by rising calls
    for calls, transfers, side in sorted((*point, k) for k in (0, 1) for point in pareto((first, second)[k])):
        least[side] = transfers
        if min(least) >= 0:
            points.append((calls, max(least)))
    return pareto(points)
