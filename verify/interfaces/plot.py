"""The picture of a placement: its cubes, the entries that it changes, and the changed mass in each column."""

import math
from collections import Counter

from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.lines import Line2D
from matplotlib.patches import Arc, FancyArrowPatch, Rectangle

from verify.errors import printable
from verify.figures import BLUE, GREY, PALE, VERMILION, picture
from verify.files import FileName
from verify.interfaces.model import Interface, label_text
from verify.interfaces.notation import column_names
from verify.interfaces.problem import Placement, Problem

_MAX_CUBES = 8
_MAX_NAMED_ARROWS = 16
# For up to four variables: the step in the plane that setting each one takes.
_STEPS = {
    1: [(1.0, 0.0)],
    2: [(1.0, 0.0), (0.0, 1.0)],
    3: [(0.66, 0.0), (0.0, 0.66), (0.34, 0.34)],
    4: [(0.414, 0.0), (0.0, 0.414), (0.293, 0.293), (-0.293, 0.293)],
}
_PITCH = 1.6  # from one cube to the next; each is about 1 across


def draw(
    path: FileName, title: str, interface: Interface, problem: Problem, placement: Placement, changed: list[int]
) -> None:
    m = problem.m
    charged = [entry for entry in changed if problem.weight(entry)]
    burden = Counter({position >> m: 0 for position in placement})
    for entry in charged:
        burden[placement[entry // problem.width] >> m] += problem.weight(entry)
    cubes = sorted(cube for cube, _ in burden.most_common(_MAX_CUBES))
    across = len(cubes) if len(cubes) <= 3 else 2 if len(cubes) == 4 else 3 if len(cubes) <= 6 else 4
    down, inches = math.ceil(len(cubes) / across), 2.3 if m <= 2 else 2.9 if m == 3 else 3.6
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
        axes.set_ylim(min(y for _, y in corners.values()) - 0.4, 1.3 if m > 1 else 0.4)
        for cube, (x, y) in corners.items():
            axes.text(x + 0.5, y - 0.33, f"cube {cube}", ha="center", color=GREY)
        drawing = _Drawing(axes, interface, problem, placement, corners)
        key = drawing.skeletons(charged) if m in _STEPS else drawing.grids(charged)
        figure.legend(handles=key, loc="outside lower center", ncols=3, fontsize=8)
        _column_bars(bars, interface, problem, charged)


def _column_bars(axes: Axes, interface: Interface, problem: Problem, charged: list[int]) -> None:
    loads = problem.loads(charged)
    colours = [VERMILION if load == max(loads) else GREY for load in loads]
    axes.barh(range(len(loads)), [load / max(problem.scale, 1) for load in loads], color=colours, height=0.6)
    axes.set_yticks(range(len(loads)), [_clipped(name, 18) for name in column_names(interface.variables)], fontsize=8)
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

    def _point(self, position: int) -> tuple[float, float]:
        m = self._problem.m
        steps = [step for i, step in enumerate(_STEPS[m]) if position >> i & 1]
        x, y = self._corners[position >> m]
        return x + (0.293 if m == 4 else 0) + sum(dx for dx, _ in steps), y + sum(dy for _, dy in steps)

    def skeletons(self, charged: list[int]) -> list[Line2D]:
        """Each cube as a graph, with an arrow for each changed write."""
        problem, axes, m = self._problem, self._axes, self._problem.m
        misread = {entry // problem.width for entry in charged if entry % problem.width < m}
        positions = [cube << m | label for cube in self._corners for label in range(1 << m)]
        for position in positions:
            for other in (position | 1 << i for i in range(m) if not position >> i & 1):
                axes.plot(*zip(self._point(position), self._point(other), strict=True), color="#c8c8c8", lw=1, zorder=1)
            x, label = self._state_at.get(position), label_text(position % (1 << m), m)
            box = {"boxstyle": "round,pad=0.3", "fc": "white", "ec": GREY, "ls": ":"}
            if x is not None:
                box |= {
                    "fc": PALE if problem.weights[x] else "white",
                    "ec": VERMILION if x in misread else BLUE,
                    "ls": "-",
                }
            text = label if x is None else f"{_clipped(self._interface.states[x], 14)}\n{label}"
            colour, size = GREY if x is None else "black", 8 if m <= 2 else 6.5
            axes.text(
                *self._point(position), text, ha="center", va="center", size=size, color=colour, bbox=box, zorder=3
            )
        writes = [
            entry
            for entry in charged
            if entry % problem.width >= m and self._placement[entry // problem.width] >> m in self._corners
        ]
        self._arrows(writes)
        key = [_marker("state, over its label", PALE, BLUE)]
        states = [self._state_at.get(position) for position in positions]
        key += [_marker("state of mass 0", "white", BLUE)] * any(
            x is not None and not problem.weights[x] for x in states
        )
        key += [_marker("added state", "white", GREY)] * (None in states)
        key += [_marker("a reader is changed", PALE, VERMILION)] * bool(misread)
        return key + [Line2D([], [], color=VERMILION, marker=">", label="changed write, as given")] * bool(writes)

    def _arrows(self, writes: list[int]) -> None:
        problem, axes = self._problem, self._axes
        columns = column_names(self._interface.variables)
        routes: dict[tuple[int, int], list[str]] = {}
        for entry in writes:
            routes.setdefault(problem.effect(entry)[:2], []).append(_clipped(columns[entry % problem.width], 16))
        for (source, target), names in routes.items():
            x, y = self._point(self._placement[source])
            text = ", ".join(names) if len(routes) <= _MAX_NAMED_ARROWS else ""
            if source == target:
                axes.add_patch(Arc((x, y + 0.13), 0.16, 0.2, color=VERMILION, lw=1.3, zorder=2))
                middle = x, y + 0.28
            else:
                shown = self._placement[target] >> problem.m in self._corners
                u, v = self._point(self._placement[target]) if shown else (x + 0.22, y + 0.22)
                bend = 0.25 if shown else 0.0
                curve = f"arc3,rad={bend}"
                arrow = FancyArrowPatch((x, y), (u, v), arrowstyle="-|>", connectionstyle=curve, mutation_scale=11)
                arrow.set(color=VERMILION, linewidth=1.3, zorder=4)
                arrow.shrinkA, arrow.shrinkB = 13, 15 if shown else 0
                axes.add_patch(arrow)
                middle = ((x + u + bend * (v - y)) / 2, (y + v - bend * (u - x)) / 2) if shown else (u, v + 0.05)
                text += "" if shown or not text else f" to {_clipped(self._interface.states[target], 10)}"
            backing = {"fc": "white", "ec": "none", "pad": 0.8, "alpha": 0.85}
            if text:
                axes.text(*middle, text, ha="center", va="center", size=7, color=VERMILION, bbox=backing, zorder=5)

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
