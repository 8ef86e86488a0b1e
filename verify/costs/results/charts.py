"""Curves with marked points."""

import math
from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import TYPE_CHECKING, NamedTuple

from verify.reading.files import FileName
from verify.rendering import figures

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_CURVES = (figures.BLUE, figures.GREEN, "#e69f00", "#cc79a7", "#56b4e9")
_MARKS = (figures.VERMILION, "#000000", figures.GREY, figures.BLUE, figures.GREEN, "#cc79a7")


class Mark(NamedTuple):
    name: str
    x: float
    y: float


class Panel(NamedTuple):
    across: str
    up: str
    curves: Mapping[str, Sequence[tuple[float, float]]]
    marks: Sequence[Mark]
    log_x: bool = False
    log_y: bool = False
    top: float | None = None
    level: float = 0  # of the budget
    cuts: Sequence[float] = ()


def around(centre: float, least: int, most: int) -> list[Fraction]:
    """Points on a logarithmic scale, on both sides of the centre."""
    low, high = max(least, centre / 12), min(most, centre * 12)
    return [Fraction(low * (high / low) ** (j / 120)) for j in range(121)]


def placement_panel(errors: Sequence[Fraction], ends: Sequence[int]) -> Panel:
    rates = [(step + side, float(error)) for step, error in enumerate(errors) for side in (0, 1)]
    return Panel("step", "error rate", {"": rates}, [], cuts=ends)


def draw(path: FileName | None, title: str, panels: Sequence[Panel]) -> "Figure":
    with figures.picture(path, 2.6 + 3 * len(panels), 3.7) as figure:
        figure.suptitle(title, fontsize=10)
        for axes, panel in zip(figure.subplots(1, len(panels), squeeze=False)[0], panels, strict=True):
            _draw_panel(axes, panel)
        if any(axes.get_legend_handles_labels()[0] for axes in figure.axes):
            figure.legend(loc="outside lower center", ncols=3, fontsize=8)
    return figure


def _draw_panel(axes: "Axes", panel: Panel) -> None:
    from matplotlib.ticker import LogLocator, NullFormatter

    axes.set(xlabel=panel.across, ylabel=panel.up)
    axes.grid(alpha=0.2)
    heights = []
    for number, (name, points) in enumerate(figures.merged(panel.curves.items())):
        drawn = [(x, y) for x, y in points if y < 1e300]
        heights += [y for _, y in drawn]
        marker = "." if len(points) < 70 else ""
        axes.plot(
            [x for x, _ in drawn], [y for _, y in drawn], marker=marker, color=_CURVES[number % 5], lw=1.3, label=name
        )
    for number, mark in enumerate(panel.marks):
        if math.isfinite(mark.x + mark.y):
            style = {"fillstyle": "none" if number else "full", "markersize": 7, "zorder": 9 - number}
            axes.plot(mark.x, mark.y, "os^Dv>"[number % 6], color=_MARKS[number % 6], label=mark.name, **style)  # type: ignore[arg-type]
    if panel.level:
        axes.axhline(panel.level, color=figures.GREY, ls="--", lw=1, label="failure budget")
    if panel.cuts:
        axes.vlines(
            panel.cuts, 0, 1, transform=axes.get_xaxis_transform(), color=figures.VERMILION, lw=0.6, label="check"
        )
    if panel.log_x:
        axes.set_xscale("log")
        axes.xaxis.set(major_locator=LogLocator(subs=(1, 2, 5)), minor_formatter=NullFormatter())
        axes.xaxis.set_major_formatter("{x:g}")
    elif panel.curves:
        axes.locator_params(axis="x", integer=True)
    if panel.log_y:
        axes.set_yscale("log")
        axes.yaxis.set_major_formatter("{x:g}")
        axes.yaxis.set_minor_formatter(NullFormatter())
    if panel.top is not None and heights and min(heights) < panel.top < max(heights):
        axes.set_ylim(min(heights) - 0.05 * (panel.top - min(heights)), panel.top)
