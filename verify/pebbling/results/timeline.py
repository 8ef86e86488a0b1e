"""A schedule as a timeline: a row for each value, and under them the slots in use."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import accumulate
from typing import TYPE_CHECKING

from verify.errors import printable
from verify.pebbling.game import Step
from verify.pebbling.setting import Setting
from verify.reading.files import FileName
from verify.rendering import figures

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MAX_NAMED = 70  # rows
_MAX_MARKED = 600  # steps
_MARKS = {"compute": "o", "input": ">", "load": "^", "store": "v", "emit": "*"}
_PLACES = {"context": (figures.VERMILION, -0.4), "memory": (figures.BLUE, 0.04)}


def _history(
    setting: Setting, steps: Sequence[Step]
) -> tuple[dict[str, list[tuple[int, int, int]]], dict[str, list[tuple[int, int]]], int]:
    """Each stay in a place as (node, first step, last step), each move as (step, node), and the last step."""
    game, time = setting.game, 0
    since = {"context": dict[int, int](), "memory": dict.fromkeys(game.stored_sources, 0)}
    stays, moves = defaultdict(list), defaultdict(list)
    for op, v, over in steps:
        place = "memory" if op in ("store", "delete") else "context"
        if op in ("evict", "delete"):
            stays[place].append((v, since[place].pop(v), time))
            continue
        if over is not None:
            stays[place].append((over, since[place].pop(over), time))
        time += 1
        since[place].setdefault(v, time)
        moves[op].append((time, v))
    for place, rest in since.items():
        stays[place] += [(v, first, time) for v, first in rest.items()]
    return stays, moves, time


def draw(path: FileName | None, title: str, setting: Setting, steps: Sequence[Step]) -> "Figure":
    from matplotlib.collections import PolyCollection

    (stays, moves, end), names = _history(setting, steps), setting.dag._shown
    game = setting.game
    named, marked = len(names) <= _MAX_NAMED, len(names) <= _MAX_NAMED and end <= _MAX_MARKED
    height = max(1.2, 0.17 * len(names)) if named else 6
    with figures.picture(path, min(14, max(6.4, 2 + end * 0.09)), height + 2.4) as figure:
        rows, slots = figure.subplots(2, sharex=True, height_ratios=[height, 0.9])
        rows.set_title("\n".join(map(printable, title.rsplit("\n", 1))), fontsize=10, wrap=True)
        for place, (colour, offset) in _PLACES.items():
            low, high = offset, offset + 0.36
            boxes = [
                [(a - 0.5, v + low), (b + 0.5, v + low), (b + 0.5, v + high), (a - 0.5, v + high)]
                for v, a, b in stays[place]
            ]
            bars = PolyCollection(
                boxes, color=colour, lw=0 if named else 0.3, label=f"in {place}", rasterized=len(boxes) > 3000
            )
            rows.add_collection(bars)
            changes = [0] * (end + 2)
            for v, first, last in stays[place]:
                changes[first] += game.sizes[v]
                changes[last + 1] -= game.sizes[v]
            slots.step(
                [t - 0.5 for t in range(end + 2)],
                list(map(float, [*accumulate(changes[:-1]), -changes[-1]])),
                where="post",
                color=colour,
                lw=1,
            )
            if (limit := getattr(game.rules, place)) is not None and limit <= game.total_size:
                slots.axhline(float(limit), color=colour, lw=0.7, ls=":")
        for op, mark in _MARKS.items():
            if marked and moves[op]:
                offset = _PLACES["memory" if op == "store" else "context"][1] + 0.18
                where = [t for t, _ in moves[op]], [v + offset for _, v in moves[op]]
                rows.plot(
                    *where,
                    mark,
                    markersize=4.5,
                    color="black",
                    mfc="black" if op == "compute" else "white",
                    mew=0.7,
                    label=op,
                )
        rows.set(xlim=(-0.5, end + 0.5), ylim=(len(names) - 0.4, -0.7))
        if named:
            sizes = (f" ({figures.short(size, ',')})" * bool(game.weights) for size in game.sizes)
            labels = [name + size for name, size in zip(figures.clipped(names, 28), sizes, strict=True)]
            rows.set_yticks(range(len(names)), labels, fontsize=7)
            rows.grid(axis="y", alpha=0.15)
            rows.set_axisbelow(True)
        else:
            rows.set_ylabel("node, in the order of the list")
        slots.set(xlabel="step", ylabel="size held" if game.weights else "slots")
        slots.set_ylim(bottom=0)
        slots.locator_params(integer=True, min_n_ticks=1)
        slots.locator_params(axis="y", nbins=4)
        figure.legend(loc="outside lower center", ncols=7, columnspacing=1, handletextpad=0.4)
    return figure
