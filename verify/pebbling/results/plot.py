"""Frontiers as staircases."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from verify.errors import printable
from verify.pebbling.game import Paid
from verify.reading.amounts import Amount
from verify.reading.files import FileName
from verify.rendering import figures

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

COLOURS = (figures.BLUE, figures.VERMILION, figures.GREEN, "#cc79a7", "#e69f00", "#56b4e9", "#000000")


class Curve(NamedTuple):
    name: str
    points: list[Paid]
    lower: list[Paid]
    cheapest: Paid | None


def draw(
    path: FileName | None, title: str, curves: Sequence[Curve], weighted: bool, own: Paid | None = None
) -> "Figure":
    """`own` is the user's schedule, which is marked beside a single curve."""
    alone = len(curves) == 1
    curves = [Curve(name, *shape) for name, shape in figures.merged((c.name, c[1:]) for c in curves)]
    corners = [point for curve in curves for point in curve.points + curve.lower] or [(0, 0)]
    corners += [own] if own else []
    (left, right), (bottom, top) = (_limits([point[k] for point in corners], room) for k, room in ((0, 0.16), (1, 0.1)))
    with figures.picture(path, 5.6, 3.8 + 0.17 * (len(curves) // 3)) as figure:
        axes = figure.subplots()
        axes.set(xlabel="calls" + " (total cost)" * weighted, ylabel="transfers" + " (total size)" * weighted)
        axes.set(xlim=(left, right), ylim=(bottom, top))
        axes.set_title(printable(title), fontsize=10, wrap=True)
        axes.locator_params(integer=True, min_n_ticks=1)
        axes.locator_params(axis="x", integer=_are_whole([calls for calls, _ in corners]))
        axes.ticklabel_format(useOffset=False, scilimits=(-9, 9))
        for number, curve in enumerate(curves):
            _draw_curve(axes, curve, number, len(curves), (right, top), alone)
        if own:
            axes.plot(*_place(own), "X", markersize=8, color=figures.GREEN, label="your schedule", zorder=1.9)
        if own or not alone or curves[0].points != curves[0].lower or curves[0].cheapest:
            figure.legend(loc="outside lower center", ncols=4 if own else 3, fontsize=8)
        if not any(curve.lower for curve in curves):
            axes.text(0.5, 0.5, "infeasible", transform=axes.transAxes, ha="center", color=figures.GREY)
            axes.set(xticks=[], yticks=[])
        elif len(curves) == 1:
            points = curves[0].points
            _annotate(
                axes, [*filter(None, [own]), *points[:1], *points[-1:], *points[1:-1]], right - left, top - bottom
            )
    return figure


def _limits(values: list[Amount], room: float) -> tuple[float, float]:
    least = 3 if _are_whole(values) else max(values) / 20
    span = max(max(values) - min(values), least, max(values) / 2**30)  # floats must tell the ends apart
    return max(min(values) - 0.06 * span, -0.04 * span), min(values) + (1 + room) * span


def _are_whole(values: list[Amount]) -> bool:
    return all(value.denominator == 1 for value in values)


def _place(point: Paid) -> tuple[float, float]:
    return float(point[0]), float(point[1])


def _stairs(points: list[Paid], corner: tuple[float, float]) -> tuple[list[float], list[float]]:
    calls, transfers = [float(c) for c, _ in points], [float(t) for _, t in points]  # NumPy's integers end at 2^63
    return [calls[0], *calls, corner[0]], [corner[1], *transfers, transfers[-1]]


def _draw_curve(axes: "Axes", curve: Curve, number: int, count: int, corner: tuple[float, float], alone: bool) -> None:
    colour, exact = COLOURS[number % len(COLOURS)], curve.points == curve.lower
    style = figures.overlaid(number, count)
    if not exact:
        label = "proved lower bound" if alone else None
        axes.step(
            *_stairs(curve.lower, corner),
            where="post",
            color=figures.GREY if alone else colour,
            ls="--",
            lw=1,
            label=label,
        )
    if curve.points:
        stairs = _stairs(curve.points, corner)
        axes.step(*stairs, where="post", color=colour, lw=style["lw"])
        if alone:
            axes.fill_between(*stairs, corner[1], step="post", color=figures.PALE, lw=0, alpha=0.6)
    name = "frontier" if exact else "schedules found"
    if not alone:
        name = curve.name + (" (infeasible)" if not curve.lower else "" if exact else " (bounds)")
    calls, transfers = [float(c) for c, _ in curve.points], [float(t) for _, t in curve.points]
    axes.plot(calls, transfers, **style, ls="", color=colour, label=name)
    if curve.cheapest:
        ring = figures.VERMILION if alone else colour
        axes.plot(
            *_place(curve.cheapest),
            "o",
            markersize=10,
            fillstyle="none",
            color=ring,
            label="cheapest" if alone else None,
        )


def _annotate(axes: "Axes", points: list[Paid], width: float, height: float) -> None:
    """Label each point in turn whose label has room."""
    placed: list[Paid] = []
    for c, t in points:
        text = f"({figures.short(c)}, {figures.short(t)})"
        if all(abs(float(c - d)) / width > 0.0135 * len(text) or abs(t - u) / height > 0.042 for d, u in placed):
            placed.append((c, t))
            axes.annotate(text, _place((c, t)), xytext=(4, 3.5), textcoords="offset points", fontsize=7.5)
