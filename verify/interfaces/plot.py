"""The picture of a placement: its cubes, the entries that it changes, and the changed mass in each column."""

import math
from collections import Counter
from typing import Any

from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.lines import Line2D
from matplotlib.patches import Arc, FancyArrowPatch, Patch, Rectangle

from verify.errors import printable
from verify.interfaces.model import Interface, label_text, written
from verify.interfaces.notation import column_names
from verify.interfaces.problem import Placement, Problem
from verify.reading.files import FileName
from verify.rendering.figures import BLUE, GREY, PALE, VERMILION, picture

_MAX_CUBES = 8
_MAX_ARROWS = 6  # more would hide the cubes
# For up to four variables: the step in the plane that setting each one takes.
_STEPS = {
    1: [(1.0, 0.0)],
    2: [(1.0, 0.0), (0.0, 1.0)],
    3: [(0.66, 0.0), (0.0, 0.66), (0.34, 0.34)],
    4: [(0.3, 0.0), (0.0, 0.3), (0.6, 0.1), (0.1, 0.6)],
}
_PITCH = 1.7  # from one cube to the next; each is about 1 across


def draw(
    path: FileName, title: str, interface: Interface, problem: Problem, placement: Placement, changed: list[int]
) -> None:
    m = problem.m
    charged = [entry for entry in changed if problem.weight(entry)]
    burden = Counter({position >> m: 0 for position in placement})
    for entry in charged:
        burden[placement[entry // problem.width] >> m] += problem.weight(entry)
    room = _MAX_CUBES if len(burden) <= _MAX_CUBES else min(_MAX_CUBES, len(+burden) or 1)
    cubes = sorted(cube for cube, _ in burden.most_common(room))
    across = len(cubes) if len(cubes) <= 3 else 2 if len(cubes) == 4 else 3 if len(cubes) <= 6 else 4
    down, inches = math.ceil(len(cubes) / across), {1: 2.3, 2: 2.9, 3: 3.4, 4: 4.8}.get(m, 3.6)
    corners = {cube: (k % across * _PITCH, -(k // across) * (_PITCH if m > 1 else 0.9)) for k, cube in enumerate(cubes)}
    if len(cubes) < len(burden):
        title += f"\nthe {len(cubes)} most changed of {len(burden):,} cubes"

    width = max(across * inches, 3.4)
    with picture(
        path, width + 2.6, max(down * inches * (1 if m > 1 else 0.6), 0.14 * problem.width, 2.2) + 0.9
    ) as figure:
        axes, bars = figure.subplots(1, 2, width_ratios=[width, 1.8])
        figure.suptitle(title, fontweight="bold")
        axes.set_aspect("equal")
        axes.set_axis_off()
        axes.set_xlim(-0.35, (across - 1) * _PITCH + 1.35)
        axes.set_ylim(min(y for _, y in corners.values()) - 0.45, 1.3 if m > 1 else 0.4)
        for cube, (x, y) in corners.items():
            axes.text(x + 0.5, y - 0.4, f"cube {cube}", ha="center", color=GREY)
        drawing = _Drawing(axes, interface, problem, placement, corners)
        key = drawing.skeletons(charged) if m in _STEPS else drawing.grids(charged)
        figure.legend(handles=key, loc="outside lower center", ncols=3, fontsize=8)
        _column_bars(bars, interface, problem, charged)


def _column_bars(axes: Axes, interface: Interface, problem: Problem, charged: list[int]) -> None:
    loads = problem.column_weights(charged)
    colours = [VERMILION if load == max(loads) else GREY for load in loads]
    axes.barh(range(len(loads)), [load / max(problem.scale, 1) for load in loads], color=colours, height=0.6)
    axes.set_yticks(range(len(loads)), [_clipped(name, 18) for name in column_names(interface)], fontsize=8)
    axes.set(xlabel="changed mass", ylim=(len(loads) - 0.5, -0.5))
    axes.set_xlim(left=0)
    axes.locator_params(axis="x", nbins=3)


def _clipped(name: str, length: int) -> str:
    text = printable(name)
    return text if len(text) <= length else text[: length - 1] + "…"


def _marker(label: str, face: str, edge: str, shape: str = "o") -> Line2D:
    return Line2D([], [], linestyle="", marker=shape, markersize=8, mfc=face, mec=edge, label=label)


class _Drawing:
    def __init__(
        self,
        axes: Axes,
        interface: Interface,
        problem: Problem,
        placement: Placement,
        corners: dict[int, tuple[float, float]],
    ) -> None:
        self._axes, self._interface, self._problem = axes, interface, problem
        self._placement, self._corners = placement, corners
        self._state_at = {position: x for x, position in enumerate(placement)}
        self._boxes: dict[int, Patch | None] = {}

    def _point(self, position: int) -> tuple[float, float]:
        m = self._problem.m
        steps = [step for i, step in enumerate(_STEPS[m]) if position >> i & 1]
        x, y = self._corners[position >> m]
        return x + sum(dx for dx, _ in steps), y + sum(dy for _, dy in steps)

    def skeletons(self, charged: list[int]) -> list[Line2D]:
        """Each cube as a graph, with the record's version of each changed write marked on it."""
        problem, m = self._problem, self._problem.m
        shown = [entry for entry in charged if self._placement[entry // problem.width] >> m in self._corners]
        misread = {entry // problem.width for entry in shown if entry % problem.width < m}
        writes = [entry for entry in shown if entry % problem.width >= m]
        positions = [cube << m | label for cube in self._corners for label in range(1 << m)]
        for position in positions:
            for other in (position | 1 << i for i in range(m) if not position >> i & 1):
                self._axes.plot(
                    *zip(self._point(position), self._point(other), strict=True), color="#c8c8c8", lw=1, zorder=1
                )
            self._boxes[position] = self._box(position, self._state_at.get(position) in misread)
        for x, _, i, a in map(problem.effect, writes):
            self._arrow(self._placement[x], written(self._placement[x], i, a), VERMILION, bend=0.0)

        states = [self._state_at.get(position) for position in positions]
        key = [_marker("state, over its label", PALE, BLUE)]
        key += [_marker("state of mass 0", "white", BLUE)] * any(
            x is not None and not problem.weights[x] for x in states
        )
        key += [_marker("added state", "white", GREY)] * (None in states)
        key += [_marker("changed reader", PALE, VERMILION)] * bool(misread)
        key += [Line2D([], [], color=VERMILION, lw=2, label="changed write, in the record")] * bool(writes)
        if 0 < len(writes) <= _MAX_ARROWS:
            self._given_writes(writes)
            key.append(Line2D([], [], color="black", lw=0.9, linestyle="--", label="the same write, as given"))
        return key

    def _box(self, position: int, misread: bool) -> Patch | None:
        m, x = self._problem.m, self._state_at.get(position)
        text, box = (
            label_text(position % (1 << m), m),
            {"boxstyle": "round,pad=0.3", "fc": "white", "ec": GREY, "ls": ":"},
        )
        if x is not None:
            text = f"{_clipped(self._interface.states[x], 14 if m <= 2 else 8)}\n{text}"
            box |= {
                "fc": PALE if self._problem.weights[x] else "white",
                "ec": VERMILION if misread else BLUE,
                "ls": "-",
            }
        style: dict[str, Any] = {"size": 8 if m <= 2 else 7, "color": GREY if x is None else "black", "bbox": box}
        return self._axes.text(
            *self._point(position), text, ha="center", va="center", zorder=3, **style
        ).get_bbox_patch()

    def _arrow(self, source: int, target: int, colour: str, bend: float) -> tuple[float, float]:
        """Draw a write, solid if it is straight and else dashed. Returns a place for its name."""
        (x, y), (u, v) = self._point(source), self._point(target)
        style: dict[str, Any] = {"color": colour, "lw": 0.9 if bend else 1.8, "ls": "--" if bend else "-"}
        if source == target:
            side = -1 if bend else 1
            self._axes.add_patch(Arc((x, y + 0.1 * side), 0.12, 0.18, zorder=2, **style))
            return x, y + 0.24 * side
        ends: dict[str, Any] = {
            "patchA": self._boxes[source],
            "patchB": self._boxes[target],
            "shrinkA": 0,
            "shrinkB": 1,
        }
        curve = f"arc3,rad={bend}"
        self._axes.add_patch(
            FancyArrowPatch(
                (x, y), (u, v), arrowstyle="-|>", connectionstyle=curve, mutation_scale=11, zorder=4, **ends, **style
            )
        )
        return (x + u + bend * (v - y)) / 2, (y + v - bend * (u - x)) / 2

    def _given_writes(self, writes: list[int]) -> None:
        problem, columns = self._problem, column_names(self._interface)
        routes: dict[tuple[int, int], list[str]] = {}
        for entry in writes:
            routes.setdefault(problem.effect(entry)[:2], []).append(_clipped(columns[entry % problem.width], 16))
        for (source, target), names in routes.items():
            text = ", ".join(names)
            if self._placement[target] in self._boxes:
                place = self._arrow(self._placement[source], self._placement[target], "black", bend=0.25)
            else:
                x, y = self._point(self._placement[source])
                place, text = (x, y - 0.18), f"{text} led to {_clipped(self._interface.states[target], 10)}"
            backing = {"fc": "white", "ec": "none", "pad": 0.8, "alpha": 0.85}
            self._axes.text(*place, text, ha="center", va="center", size=7, bbox=backing, zorder=5)

    def grids(self, charged: list[int]) -> list[Line2D]:
        """Each cube as a square of labels, shaded by the changed weight at each state."""
        problem, m = self._problem, self._problem.m
        low = (m + 1) // 2  # the first half of the variables runs across, and the rest up
        shown = min(low, 8), min(m - low, 8)
        weights: Counter[tuple[int, int, int]] = Counter()
        for entry in charged:
            cube, label = divmod(self._placement[entry // problem.width], 1 << m)
            weights[cube, label >> low >> m - low - shown[1], label % (1 << low) >> low - shown[0]] += problem.weight(
                entry
            )
        heaviest = max(weights.values(), default=1)
        shades = LinearSegmentedColormap.from_list("changed", [PALE, "#f3b48a", VERMILION])
        for cube, (x, y) in self._corners.items():
            cells = [[weights[cube, r, c] / heaviest for c in range(1 << shown[0])] for r in range(1 << shown[1])]
            self._axes.imshow(
                cells, shades, vmin=0, vmax=1, origin="lower", extent=(x, x + 1, y, y + 1), interpolation="none"
            )
            self._axes.add_patch(Rectangle((x, y), 1, 1, fill=False, color=GREY))
            self._axes.text(x + 0.5, y - 0.1, f"variables 1 to {low}, in binary", ha="center", size=7.5)
            self._axes.text(
                x - 0.06, y + 0.5, f"variables {low + 1} to {m}", ha="center", va="center", size=7.5, rotation=90
            )
        return [_marker("nothing changed", PALE, PALE, "s"), _marker("most changed mass", VERMILION, VERMILION, "s")]
