"""A small DAG in levels, with its sources at the bottom."""

from itertools import groupby
from typing import TYPE_CHECKING

from verify.errors import printable
from verify.pebbling.dag import Dag
from verify.reading.files import FileName
from verify.rendering import figures

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Spot = tuple[float, int]


def _bend(tail: Spot, head: Spot, others: list[Spot]) -> float:
    """The least bend that keeps an edge clear of the other nodes."""
    a, b = complex(*tail), complex(*head)

    def clearance(bend: float) -> float:
        pull = (a + b) / 2 - 1j * bend * (b - a)
        curve = [(1 - t) ** 2 * a + 2 * t * (1 - t) * pull + t * t * b for t in (k / 40 for k in range(41))]
        return min([0.4, *(abs(point - complex(*spot)) for point in curve for spot in others)])

    return max((0, 0.15, -0.15, 0.3, -0.3, 0.45, -0.45), key=clearance)


def draw(path: FileName | None, title: str, dag: Dag) -> "Figure":
    """The nodes come level by level."""
    levels: list[int] = []
    for parents in dag.parents:
        levels.append(max((levels[u] + 1 for u in parents), default=0))
    widths = [len(list(run)) for _, run in groupby(levels)]
    # Levels lean to alternate sides, which leaves long edges more room.
    spots = [
        (k - (width - 1) / 2 + 0.35 * (level % 2), level) for level, width in enumerate(widths) for k in range(width)
    ]
    with figures.picture(path, max(5, 0.9 * max(widths) + 1.5), 0.75 * len(widths) + 1.2) as figure:
        axes, reach = figure.subplots(), max(widths) / 2 + 1
        axes.set(xlim=(-reach, reach + 0.35), ylim=(-0.5, len(widths) - 0.5))
        axes.set_aspect("equal")
        axes.set_axis_off()
        axes.set_title(printable(title), fontsize=10, wrap=True)
        for v, parents in enumerate(dag.parents):
            colour = figures.PALE if parents else "white"
            axes.text(
                *spots[v],
                dag.names[v],
                ha="center",
                va="center",
                bbox={"boxstyle": "circle", "fc": colour, "ec": figures.BLUE},
            )
            for u in parents:
                bend = _bend(spots[u], spots[v], [spot for w, spot in enumerate(spots) if w not in (u, v)])
                arrow = {"arrowstyle": "-|>", "color": figures.GREY, "shrinkA": 11, "shrinkB": 11}
                axes.annotate("", spots[v], spots[u], arrowprops=arrow | {"connectionstyle": f"arc3,rad={bend}"})
    return figure
