"""The picture of a distance: the panels of `core_plot`, and under them the record that was found.

That is its cubes, the entries that it changes, and what they weigh in each column.
A small cube is drawn as a graph of its states. A larger one is a square of labels, shaded where entries change.
"""

import math
from collections import Counter
from collections.abc import Iterable
from functools import cached_property
from itertools import product
from typing import Any

from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Arc, FancyArrowPatch, Patch, Rectangle

from verify.errors import InputError, printable
from verify.interfaces.core_plot import Excerpt, Panel
from verify.interfaces.model import Interface
from verify.interfaces.notation import column_names, has_symbols
from verify.interfaces.problem import Core, Placement, Problem
from verify.reading.arguments import refuse
from verify.reading.files import FileName
from verify.rendering.figures import BLUE, GREY, PALE, VERMILION, clipped, picture

_PANELS = ("graph", "table", "core", "record")
_PAGE, _MARGIN, _CAPTION = 9.2, 0.15, 0.145  # inches: for a row of panels, round each, and for a line over it
_MAX_CUBES = 8
_MAX_ARROWS = 6  # more would hide the cubes
_MAX_CELLS = 256  # along a side of a square
_MAX_TICKS = 20
_MAX_BARS = 48
# For up to four variables: the step in the plane from the first value of each one to its last.
_STEPS = {
    1: [(1.0, 0.0)],
    2: [(1.0, 0.0), (0.0, 1.0)],
    3: [(0.66, 0.0), (0.0, 0.66), (0.34, 0.34)],
    4: [(0.3, 0.0), (0.0, 0.3), (0.6, 0.1), (0.1, 0.6)],
}
_PITCH = 1.7  # from one cube to the next; each is about 1 across


def draw(
    path: FileName | None,
    title: str,
    interface: Interface,
    problem: Problem,
    placement: Placement,
    changed: list[int],
    counts: bool,
    core: Core,
    panels: Iterable[str] | None,
) -> Figure:
    """If it `counts`, the problem's weights are all 1, and are shown as numbers of entries."""
    wanted = _wanted(panels)
    charged = [entry for entry in changed if problem.weight(entry)]
    excerpt = Excerpt(interface, problem, core, charged)
    makers = {"graph": excerpt.graph, "table": excerpt.table, "core": excerpt.core}
    made = {name: panel for name, make in makers.items() if name in wanted and (panel := make())}
    if "table" in made and sum(panel.width + 2 * _MARGIN for panel in made.values()) > _PAGE:
        made["table"] = made.pop("table")  # the two narrow ones then share a row
    above = list(made.values())
    record = _Record(interface, problem, placement, charged, counts) if "record" in wanted else None
    if not above and not record:
        raise InputError("panels: there is no core that is small enough to draw; ask for 'table' or 'record'")
    title = "" if panels is not None else title
    room = max(_PAGE, record.width if record else 0, *(panel.width + 2 * _MARGIN for panel in above))
    places, width, top = _flowed(above, room, 0.4 if title else 0.1)
    width = max(width, record.width if record else 0, 0.1 * len(title))
    height = top + (record.height + 0.2 if record else 0)
    with picture(path, width, height) as figure:

        def caption(x: float, y: float, number: int, lines: list[str]) -> None:
            if has_letters := len(above) + bool(record) > 1:
                figure.text(x / width, 1 - y / height, f"({'abcd'[number]})", weight="bold", size=8)
            for k, line in enumerate(lines):
                figure.text((x + 0.27 * has_letters) / width, 1 - (y + _CAPTION * k) / height, line, size=8)

        if title:
            figure.suptitle(title, y=1 - 0.08 / height, fontweight="bold").set_in_layout(False)
        for number, (panel, (x, y, low)) in enumerate(zip(above, places, strict=True)):
            caption(x, y + 0.1, number, panel.lines)
            axes = figure.add_axes((x / width, 1 - low / height, panel.width / width, panel.height / height))
            axes.set(xlim=(0, panel.width), ylim=(panel.height, 0))
            axes.set_axis_off()
            panel.draw(axes)
        if record:
            figure.set_layout_engine("constrained", rect=(0, 0, 1, record.height / height))
            caption(_MARGIN, top + 0.1, len(above), [record.caption])
            record.draw(figure)
        else:
            figure.set_layout_engine("none")
    return figure


def _wanted(panels: Iterable[str] | None) -> list[str]:
    if panels is None:
        return list(_PANELS)
    names = list(panels) if isinstance(panels, Iterable) and not isinstance(panels, str) else [panels]
    if not names or not all(isinstance(name, str) and name in _PANELS for name in names):
        refuse("panels", f"some of {', '.join(map(repr, _PANELS))}", panels)
    return list(map(str, names))


def _flowed(panels: list[Panel], room: float, top: float) -> tuple[list[tuple[float, float, float]], float, float]:
    """Panels in rows, as words are in lines. Returns each one's left, top and bottom, and the size of them all."""
    rows: list[list[Panel]] = []
    for panel in panels:
        if not rows or sum(each.width + 2 * _MARGIN for each in [*rows[-1], panel]) > room:
            rows.append([])
        rows[-1].append(panel)
    places, width = [], 0.0
    for row in rows:
        left, captions = 0.0, 0.1 + _CAPTION * max(len(panel.lines) for panel in row)
        for panel in row:
            places.append((left + _MARGIN, top, top + captions + panel.height))
            left += panel.width + 2 * _MARGIN
        width, top = max(width, left), top + captions + max(panel.height for panel in row) + _MARGIN
    return places, width, top


class _Record:
    """The cubes that change most, beside a bar for each column. Its size is in inches."""

    def __init__(
        self, interface: Interface, problem: Problem, placement: Placement, charged: list[int], counts: bool
    ) -> None:
        self._interface, self._problem, self._placement = interface, problem, placement
        self._charged, self._counts = charged, counts
        bits, sizes = problem.domains.bits, problem.domains.sizes
        burden = Counter({position >> bits: 0 for position in placement})
        for entry in charged:
            burden[placement[entry // problem.width] >> bits] += problem.weight(entry)
        room = _MAX_CUBES if len(burden) <= _MAX_CUBES else min(_MAX_CUBES, len(+burden) or 1)
        cubes = sorted(cube for cube, _ in burden.most_common(room))
        self.caption = "The record, and what it changes"
        if len(cubes) < len(burden):
            self.caption += f": the {len(cubes)} most changed of {len(burden):,} cubes"
        self.caption += "."

        self._is_graph = is_graph = problem.m in _STEPS and max(sizes) <= (5 if problem.m <= 2 else 2)
        is_flat = is_graph and problem.m == 1
        inches = {1: 2.3, 2: 2.9, 3: 3.4, 4: 4.8}[problem.m] + 1.3 * (max(sizes) - 2) if is_graph else 4.4
        across = len(cubes) if len(cubes) <= 3 else 2 if len(cubes) == 4 else 3 if len(cubes) <= 6 else 4
        down, pitch = math.ceil(len(cubes) / across), 0.9 if is_flat else _PITCH
        self._corners = {cube: (k % across * _PITCH, -(k // across) * pitch) for k, cube in enumerate(cubes)}
        margin = 0.35 if is_graph else 0.55
        self._limits = {
            "xlim": (-margin, (across - 1) * _PITCH + 1 + 0.7 - margin),
            "ylim": (-(down - 1) * pitch - margin - 0.1 * is_graph, 0.4 if is_flat else 1.65 - margin),
        }
        self.width = max(across * inches, 3.4) + 2.9
        self.height = max(down * inches * (0.6 if is_flat else 1), 0.14 * min(problem.width, _MAX_BARS), 2.2) + 0.6

    def draw(self, figure: Figure) -> None:
        interface, problem, placement, corners = self._interface, self._problem, self._placement, self._corners
        axes, bars = figure.subplots(1, 2, width_ratios=[figure.get_figwidth() - 2.9, 1.8])
        axes.set(aspect="equal", **self._limits)
        axes.set_axis_off()
        for cube, (x, y) in corners.items():
            axes.text(x + 0.5, y - 0.4 if self._is_graph else y + 1.03, f"cube {cube}", ha="center", color=GREY)
        if self._is_graph:
            key = _Graphs(axes, interface, problem, placement, corners).draw(self._charged)
        else:
            key = _squares(axes, interface, problem, placement, corners, self._charged)
        figure.legend(handles=key, loc="outside lower center", ncols=3, fontsize=8)
        _column_bars(bars, interface, problem, self._charged, self._counts)


def _column_bars(axes: Axes, interface: Interface, problem: Problem, charged: list[int], counts: bool) -> None:
    totals, names = problem.column_weights(charged), column_names(interface)
    shown = sorted(sorted(range(len(totals)), key=lambda k: -totals[k])[:_MAX_BARS])
    colours = [VERMILION if counts or totals[k] == max(totals) else GREY for k in shown]
    unit = 1 if counts else max(problem.scale, 1)
    axes.barh(range(len(shown)), [totals[k] / unit for k in shown], color=colours, height=0.6)
    axes.set_yticks(range(len(shown)), clipped([names[k] for k in shown], 24), fontsize=8)
    which = f",\nin the top {len(shown)} of {len(totals):,} columns" * (len(shown) < len(totals))
    axes.set(xlabel=f"changed {'entries' if counts else 'mass'}{which}", ylim=(len(shown) - 0.5, -0.5))
    axes.set_xlim(left=0)
    axes.locator_params(axis="x", nbins=3, integer=counts)


def _marker(label: str, face: str, edge: str, shape: str = "o") -> Line2D:
    return Line2D([], [], linestyle="", marker=shape, markersize=8, mfc=face, mec=edge, label=label)


class _Graphs:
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
        domains = self._problem.domains
        x, y = self._corners[position >> domains.bits]
        for (dx, dy), a, size in zip(_STEPS[self._problem.m], domains.places(position), domains.sizes, strict=True):
            x, y = x + dx * a / (size - 1), y + dy * a / (size - 1)
        return x, y

    def draw(self, charged: list[int]) -> list[Line2D]:
        """Each cube, with the record's version of each changed write marked on it. Returns the key."""
        problem, m, domains = self._problem, self._problem.m, self._problem.domains
        shown = [e for e in charged if self._placement[e // problem.width] >> domains.bits in self._corners]
        misread = {entry // problem.width for entry in shown if entry % problem.width < m}
        writes = [entry for entry in shown if entry % problem.width >= m]
        positions = [cube << domains.bits | label for cube in self._corners for label in domains.labels()]
        for position in positions:
            for other in (domains.written(position, i, a - 1) for i, a in enumerate(domains.places(position)) if a):
                self._axes.plot(
                    *zip(self._point(position), self._point(other), strict=True), color="#c8c8c8", lw=1, zorder=1
                )
            self._boxes[position] = self._box(position, self._state_at.get(position) in misread)
        for x, _, i, a in map(problem.effect, writes):
            skips = abs(domains.place(self._placement[x], i) - a) > 1  # then it goes round the states between
            self._arrow(self._placement[x], domains.written(self._placement[x], i, a), -0.2 * skips, as_given=False)

        states = [self._state_at.get(position) for position in positions]
        label = (
            "its label"
            if has_symbols(self._interface)
            else ", ".join(clipped(self._interface.variables, max(12, 40 // self._problem.m)))
        )
        key = [_marker(f"state, over {label}", PALE, BLUE)]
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

    @property
    def _length(self) -> int:
        return 16 if self._problem.m <= 2 else 10

    @cached_property
    def _states(self) -> list[str]:
        return clipped(self._interface.states, self._length)

    def _box(self, position: int, misread: bool) -> Patch | None:
        m, x = self._problem.m, self._state_at.get(position)
        text = _label(self._interface, position % (1 << self._problem.domains.bits), self._length)
        box = {"boxstyle": "round,pad=0.3", "fc": "white", "ec": GREY, "ls": ":"}
        if x is not None:
            text = f"{self._states[x]}\n{text}"
            box |= {
                "fc": PALE if self._problem.weights[x] else "white",
                "ec": VERMILION if misread else BLUE,
                "ls": "-",
            }
        style: dict[str, Any] = {"size": 8 if m <= 2 else 7, "color": GREY if x is None else "black", "bbox": box}
        return self._axes.text(
            *self._point(position), text, ha="center", va="center", zorder=3, **style
        ).get_bbox_patch()

    def _arrow(self, source: int, target: int, bend: float, as_given: bool) -> tuple[float, float]:
        """Draw a write of the table or of the record. Returns a place for its name."""
        (x, y), (u, v) = self._point(source), self._point(target)
        style: dict[str, Any] = (
            {"color": "black", "lw": 0.9, "ls": "--"} if as_given else {"color": VERMILION, "lw": 1.8}
        )
        if source == target:
            side = (-1 if as_given else 1) / math.sqrt(max(self._problem.domains.sizes) - 1)
            self._axes.add_patch(Arc((x, y + 0.11 * side), 0.12 * abs(side), 0.18 * abs(side), zorder=2, **style))
            return x, y + 0.25 * side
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
        problem, columns = self._problem, clipped(column_names(self._interface), 24)
        routes: dict[tuple[int, int], list[str]] = {}
        for entry in writes:
            routes.setdefault(problem.effect(entry)[:2], []).append(columns[entry % problem.width])
        for (source, target), names in routes.items():
            text = ", ".join(names)
            if self._placement[target] in self._boxes:
                place = self._arrow(self._placement[source], self._placement[target], 0.25, as_given=True)
            else:
                x, y = self._point(self._placement[source])
                place, text = (x, y - 0.18), f"{text} led to {self._states[target]}"
            backing = {"fc": "white", "ec": "none", "pad": 0.8, "alpha": 0.85}
            self._axes.text(*place, text, ha="center", va="center", size=7, bbox=backing, zorder=5)


def _label(interface: Interface, label: int, length: int) -> str:
    """Bits on one line, or values on as many as they need."""
    if len(text := interface._label_text(label)) <= length:
        return printable(text)
    places = interface._domains.places(label)
    return "\n".join(clipped(texts, length)[a] for texts, a in zip(interface._texts, places, strict=True))


def _squares(
    axes: Axes,
    interface: Interface,
    problem: Problem,
    placement: Placement,
    corners: dict[int, tuple[float, float]],
    charged: list[int],
) -> list[Line2D]:
    """Each cube as a square. The first variables run across, and the rest up. Returns the key."""
    domains = problem.domains
    half = min(range(problem.m, 0, -1), key=lambda k: math.prod(domains.sizes[:k]) + math.prod(domains.sizes[k:]))
    across, up = _Side(interface, range(half)), _Side(interface, range(half, problem.m))
    weights: Counter[tuple[int, int, int]] = Counter()
    for entry in charged:
        position = placement[entry // problem.width]
        weights[position >> domains.bits, up.cell(position), across.cell(position)] += problem.weight(entry)
    heaviest = max(weights.values(), default=1)
    shades = LinearSegmentedColormap.from_list("changed", ["#fbe3d1", VERMILION]).with_extremes(bad=PALE)
    for cube, (x, y) in corners.items():
        cells = [
            [weights[cube, r, c] / heaviest if weights[cube, r, c] else math.nan for c in range(across.cells)]
            for r in range(up.cells)
        ]
        axes.imshow(cells, shades, vmin=0, vmax=1, origin="lower", extent=(x, x + 1, y, y + 1), interpolation="none")
        axes.add_patch(Rectangle((x, y), 1, 1, fill=False, color=GREY))
        for start, middle, text in across.ticks:
            axes.plot([x + start] * 2, [y, y + 1], color="white", lw=0.8, zorder=0.5)
            axes.text(x + middle, y - 0.02, text, ha="center", va="top", size=6.5, rotation=90)
        for start, middle, text in up.ticks:
            axes.plot([x, x + 1], [y + start] * 2, color="white", lw=0.8, zorder=0.5)
            axes.text(x - 0.02, y + middle, text, ha="right", va="center", size=6.5)
        axes.text(x + 0.5, y - across.margin, across.caption, ha="center", va="top", size=7.5)
        axes.text(x - up.margin, y + 0.5, up.caption, ha="right", va="center", size=7.5, rotation=90)
    return [_marker("nothing changed", PALE, PALE, "s"), _marker("most changed", VERMILION, VERMILION, "s")]


class _Side:
    """Some variables along a side of a square, the last changing slowest. The ticks name as many of those as fit."""

    def __init__(self, interface: Interface, variables: range) -> None:
        self._domains, self._variables = interface._domains, variables[::-1]
        sizes = [self._domains.sizes[i] for i in self._variables]
        self._count = math.prod(sizes)
        self.cells = min(self._count, _MAX_CELLS)
        named = max(k for k in range(len(sizes) + 1) if math.prod(sizes[:k]) <= _MAX_TICKS)
        values = product(*(clipped(interface._texts[i], max(4, 18 // named - 1)) for i in self._variables[:named]))
        texts = [", ".join(row) for row in values if row]
        self.ticks = [(k / len(texts), (k + 0.5) / len(texts), text) for k, text in enumerate(texts)]
        self.margin = 0.05 + 0.021 * max(map(len, texts), default=0)
        variables_named = clipped(interface.variables, 16)
        names = [variables_named[i] for i in self._variables]
        parts = [", ".join(names[:named]), ", ".join(names[named:])]
        caption = "; within each, ".join(filter(None, parts))
        self.caption = clipped([f"variables {caption}" if has_symbols(interface) and names else caption], 52)[0]

    def cell(self, position: int) -> int:
        index = 0
        for i in self._variables:
            index = index * self._domains.sizes[i] + self._domains.place(position, i)
        return index * self.cells // self._count
