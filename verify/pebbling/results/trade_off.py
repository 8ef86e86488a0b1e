"""The trade-off between room and extra compute, as a picture: the fewest calls for each size of the context.

A schedule also fits every larger context, and a lower bound also holds for every smaller one. So each size that was
tried gets the best bounds of all, and the best possible lies in the band between the two. Lines only join those sizes.

>>> band([Sample(3, None, None), Sample(4, 20, None), Sample(5, 10, 16), Sample(6, 12, 18)])[1:]
[Sample(context=4, lower=20, upper=None), Sample(context=5, lower=12, upper=16), Sample(context=6, lower=12, upper=16)]
"""

from collections.abc import Sequence
from math import inf
from typing import TYPE_CHECKING, NamedTuple

from verify.errors import printable
from verify.pebbling.results.plot import COLOURS
from verify.reading.amounts import Amount
from verify.reading.files import FileName
from verify.rendering.figures import GREY, merged, overlaid, picture, short

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_WIDE_RANGE = 1000  # percent, from which the axis is logarithmic, except near 0
_MOST_MARKERS = 60


class Sample(NamedTuple):
    """Bounds on the calls. `lower` is None if no schedule fits, and `upper` if none was found."""

    context: int
    lower: Amount | None
    upper: Amount | None


class TradeOff(NamedTuple):
    name: str
    once: Amount  # the calls if nothing is computed twice
    samples: list[Sample]


def band(samples: Sequence[Sample]) -> list[Sample]:
    """The samples by rising context, each with the best bounds that any of them gives it."""
    samples = sorted(samples, key=lambda sample: sample.context)
    improved = []
    for k, sample in enumerate(samples):
        lowers, uppers = [s.lower for s in samples[k:]], [s.upper for s in samples[: k + 1] if s.upper is not None]
        lower = None if None in lowers else max(filter(None, lowers), default=0)
        improved.append(Sample(sample.context, lower, min(uppers, default=None)))
    return improved


def draw_trade_offs(path: FileName | None, title: str, curves: Sequence[TradeOff], weighted: bool) -> "Figure":
    """Each curve has the same sizes of context, and some sample that is not infeasible."""
    alone = len(curves) == 1
    curves = [TradeOff(name, *shape) for name, shape in merged((c.name, (c.once, band(c.samples))) for c in curves)]
    heights = [_extra(curve, calls) for curve in curves for s in curve.samples for calls in s[1:] if calls is not None]
    most = max(*heights, 1)
    top = 1.6 * most if most > _WIDE_RANGE else 1.08 * most
    with picture(path, 5.6, 3.8 + 0.17 * (len(curves) // 3)) as figure:
        axes = figure.subplots()
        axes.set_title(printable(title), fontsize=10, wrap=True)
        axes.set(xlabel="context C" + " (total size)" * weighted, ylabel="extra compute")
        if most > _WIDE_RANGE:
            axes.set_yscale("asinh", linear_width=100)
            ticks = [step * 10**power for power in range(2, len(str(int(top)))) for step in (1, 3)]
            axes.set_yticks([0, *ticks[:: 1 + len(ticks) // 10]])
            axes.minorticks_off()
        axes.set_ylim(-10 if most > _WIDE_RANGE else -0.03 * top, top)
        axes.yaxis.set_major_formatter("{x:,.10g}%")
        axes.locator_params(axis="x", integer=True, min_n_ticks=1)
        axes.ticklabel_format(axis="x", useOffset=False, scilimits=(-6, 6))
        axes.grid(alpha=0.25)
        for number, curve in enumerate(curves):
            _draw_curve(axes, curve, number, len(curves), top, alone)
        if len(curves) == 1:
            _mark_ends(axes, curves[0])
        figure.legend(loc="outside lower center", ncols=4 if len(curves) == 1 else 3, fontsize=8)
    return figure


def _extra(curve: TradeOff, calls: Amount | None) -> float:
    return inf if calls is None else float(100 * (calls - curve.once) / (curve.once or 1))


def _draw_curve(axes: "Axes", curve: TradeOff, number: int, count: int, top: float, alone: bool) -> None:
    colour, samples = COLOURS[number % len(COLOURS)], [s for s in curve.samples if s.lower is not None]
    exact, size = all(s.lower == s.upper for s in samples), 3.5 if len(samples) <= _MOST_MARKERS else 0
    contexts = [float(s.context) for s in samples]  # NumPy's integers end at 2^63
    lower, upper = [_extra(curve, s.lower) for s in samples], [_extra(curve, s.upper) for s in samples]
    name = "the best possible" if exact else "schedules found"
    if not alone:
        name = curve.name + (" (infeasible)" if not samples else "" if exact else " (bounds)")
    style = overlaid(number, count)
    style["markersize"] *= bool(size)
    axes.plot(contexts, upper, **style, color=colour, label=name)
    if not exact:
        labels = ("proved lower bound", "the best lies here") if alone else (None, None)
        axes.plot(contexts, lower, "_--", color=GREY if alone else colour, lw=1, markersize=2 * size, label=labels[0])
        axes.fill_between(contexts, lower, [min(y, top) for y in upper], color=colour, alpha=0.2, lw=0, label=labels[1])


def _mark_ends(axes: "Axes", curve: TradeOff) -> None:
    """Shade the sizes that nothing fits, and give the calls at both ends of the curve."""
    if too_small := [float(s.context) for s in curve.samples if s.lower is None]:
        left, right = axes.get_xlim()
        left = min(left, too_small[0] - 0.04 * (right - too_small[0]))
        axes.axvspan(left, too_small[-1], color=GREY, alpha=0.25, lw=0, label="infeasible")
        axes.set_xlim(left, right)
    found = [(s.context, s.upper) for s in curve.samples if s.upper is not None]
    ends = [(f"C = {short(context, ',')}", calls) for context, calls in dict.fromkeys(found[:1] + found[-1:])]
    lines = [f"{name}: {short(calls, ',')} calls" for name, calls in [*ends, ("each node once", curve.once)]]
    axes.text(0.98, 0.97, "\n".join(lines), transform=axes.transAxes, ha="right", va="top", fontsize=8)
