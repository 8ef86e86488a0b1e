"""Why a table is no record, in the panels of Figure 3 of "How Far Must a Test Explore?", arXiv 2611.11899.

The *graph* has the states, with a core's writes as thick arrows. The *table* has the core's entries in bold, and the
laws that fail at each state. The *core* is the cube that a record would need to keep those entries: a shaded cell holds
two states, or a state that is also in another cell. Of a large table, the part round the core is shown.

Each panel knows its size in inches before it is drawn, and draws on axes whose unit is an inch, with y running down.
"""

import cmath
import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import accumulate, permutations, product
from textwrap import wrap
from typing import Any, NamedTuple

from matplotlib.axes import Axes
from matplotlib.patches import Arc, FancyArrowPatch, Rectangle
from rich.cells import cell_len

from verify.errors import counted, printable
from verify.interfaces.explanation import conflict, tied
from verify.interfaces.law_checks import LAWS, Columns, instances
from verify.interfaces.model import Interface
from verify.interfaces.notation import column_names, has_symbols
from verify.interfaces.problem import Core, Problem
from verify.rendering.figures import BLUE, GREY, PALE, VERMILION, clipped

_MAX_STATES, _MAX_COLUMNS, _MAX_VARIABLES, _MAX_CELLS = 12, 12, 4, 16
_MAX_CORE, _MAX_RING = 20, 8  # states
_FEW_STATES = 6  # so many make a graph even without a core
_NAME = 16  # characters
_LINE, _TABLE = 0.17, 8.8  # inches: a line's height, and the width past which a table sheds columns
_CLASH = "#fbe3d1"
_CENTRED: dict[str, Any] = {"ha": "center", "va": "center_baseline"}


class Panel(NamedTuple):
    caption: str
    width: float
    height: float
    draw: Callable[[Axes], None]

    @property
    def lines(self) -> list[str]:
        """The caption, with room for the panel's letter."""
        return wrap(printable(self.caption), int(self.width / 0.068) - 4, max_lines=8, placeholder=" ...")


def _inches(text: str) -> float:
    """About the width of a text of 9 points."""
    return max(0.073 * cell_len(line) + 0.03 * sum(c.isupper() or c in "mw" for c in line) for line in text.split("\n"))


class Excerpt:
    """The rows and columns that explain a core. Any room that it leaves goes to the `notable` entries."""

    def __init__(self, interface: Interface, problem: Problem, core: Core, notable: Sequence[int]) -> None:
        self._interface, self._problem = interface, problem
        ends = {x for entry in core for x in problem.effect(entry)[:2]}
        self._omitted = len(core) if max(len(ends), len(core)) > _MAX_CORE else 0
        self._core = core = () if self._omitted else core
        self._effects = [problem.effect(entry) for entry in core]
        self._walk: list[int] = []
        for k, (x, y, _, _) in enumerate(self._effects):
            goes_on = k + 1 < len(core) and x in self._effects[k + 1][:2]
            self._walk += [z for z in dict.fromkeys((y, x) if goes_on else (x, y)) if z not in self._walk]
        near = [x for entry in notable[:_MAX_STATES] for x in problem.effect(entry)[:2]]
        rows = dict.fromkeys([*self._walk, *near, *range(min(problem.n, _MAX_STATES))])
        self._rows = sorted(list(rows)[: max(_MAX_STATES, len(self._walk))])
        self._involved = sorted({i for _, _, i, _ in self._effects})
        variable_of = [*range(problem.m), *(i for i, _ in problem.domains.writes)]
        marked = [entry % problem.width for entry in core]
        related = [k for k, i in enumerate(variable_of) if i in self._involved]
        others = [entry % problem.width for entry in notable[:_MAX_COLUMNS]]
        columns = dict.fromkeys([*marked, *related, *others, *range(problem.width)])
        self._columns = list(columns)[: max(_MAX_COLUMNS, len(set(marked)))]

    @cached_property
    def _names(self) -> dict[int, str]:
        problem = self._problem
        reached = {problem.effect(x * problem.width + k)[1] for x in self._rows for k in self._columns}
        states = sorted({*self._rows, *reached})
        return dict(zip(states, clipped([self._interface.states[x] for x in states], _NAME), strict=True))

    @cached_property
    def _headings(self) -> list[str]:
        return clipped(column_names(self._interface), 20)

    def _write_heading(self, axes: Axes, at: complex, column: int, **style: Any) -> None:
        """Only numbers of our own become a formula."""
        text, is_symbol = self._headings[column], has_symbols(self._interface)
        text = f"${text[0]}_{{{text[1:]}}}$" if is_symbol else text
        axes.text(at.real, at.imag, text, parse_math=is_symbol, **_CENTRED, **style)

    def _reading(self, x: int, i: int) -> str:
        place, texts = self._problem.domains.place(self._problem.reads[x], i), self._interface._texts[i]
        return clipped(texts if place < len(texts) else [*texts, self._interface._reading_text(x, i)], _NAME)[place]

    def _label(self, values: Sequence[str]) -> str:
        return ("" if self._interface.values is None and self._interface._shown is None else ", ").join(values)

    def _labels_note(self, variables: Sequence[int]) -> str:
        if has_symbols(self._interface) and len(variables) == self._problem.m:
            return ""
        names = clipped(self._interface.variables, _NAME)
        kind = f"variable{'s' * (len(variables) > 1)} " * has_symbols(self._interface)
        return f" Labels give {kind}{', '.join(names[i] for i in variables)}."

    def graph(self) -> Panel | None:
        problem = self._problem
        states = self._walk or (self._rows if problem.n <= _FEW_STATES else [])
        if not states:
            return None
        variables = range(problem.m) if problem.m <= _MAX_VARIABLES else self._involved or range(_MAX_VARIABLES)
        labels = {x: self._label([self._reading(x, i) for i in variables]) for x in states}
        texts = {x: f"{self._names[x]}\n{labels[x] if len(labels[x]) < 20 else _broken(labels[x])}" for x in states}
        box = complex(max(map(_inches, texts.values())), _LINE * max(text.count("\n") + 1 for text in texts.values()))
        heading = 0.3 if has_symbols(self._interface) else max(_inches(self._headings[k]) for k in self._columns)
        spots = (box.real < 0.6 and heading < 0.6 and self._square(states)) or self._loop(states)
        steps = [spots[x] - spots[y] for x, y in permutations(states, 2)]
        across = max([1.6, *((box.real + heading + 0.3) / abs(z.real) for z in steps if abs(z.imag) < 0.15)])
        down = max(
            [1.45, *((box.imag + 0.15 + min(heading, 0.6) / 2) / abs(z.imag) for z in steps if abs(z.imag) >= 0.15)]
        )
        pad = complex(max(box.real / 2 + 0.15, heading / 2 + 0.2), box.imag / 2 + 0.12)
        loops: dict[int, list[int]] = defaultdict(list)
        for entry, (x, y, _, _) in zip(self._core, self._effects, strict=True):
            loops[x] += [entry % problem.width] * (x == y)
        pad += 1j * max((0.2 + _LINE * len(columns) for columns in loops.values() if columns), default=0)
        spots = {x: complex(z.real * across, z.imag * down) for x, z in spots.items()}
        corner = complex(min(z.real for z in spots.values()), min(z.imag for z in spots.values()))
        spots = {x: z - corner + pad for x, z in spots.items()}
        size = complex(max(z.real for z in spots.values()), max(z.imag for z in spots.values())) + pad
        shift = max(0, 2 - size.real) / 2
        spots = {x: z + shift for x, z in spots.items()}
        caption = "The states" if len(states) == problem.n else "The core's states"
        caption += ", over what they read; samples are shaded." + " The core is thick." * bool(self._core)
        return Panel(
            caption + self._labels_note(variables),
            size.real + 2 * shift,
            size.imag,
            lambda axes: self._draw_graph(axes, spots, texts, loops, box),
        )

    def _loop(self, states: Sequence[int]) -> dict[int, complex]:
        """In a circle, where no straight arrow meets a third state. A long path takes less room round a rectangle."""
        n = len(states)
        is_path = all(abs(states.index(x) - states.index(y)) in (0, 1, n - 1) for x, y, _, _ in self._effects)
        if n <= _MAX_RING or not is_path:
            return {x: cmath.rect(0.5, math.pi / 2 + 2 * math.pi * (k + 0.5) / n) for k, x in enumerate(states)}
        across = math.ceil(n / 4)
        down = math.ceil(n / 2) - across
        steps = [1 / across] * across + [1j / down] * down + [-1 / across] * across + [-1j / down] * down
        return dict(zip(states, accumulate(steps, initial=0j), strict=False))

    def _square(self, states: Sequence[int]) -> dict[int, complex] | None:
        """Each state at the corner of its label, if there are two bits. Two states split a corner between them."""
        problem, corners = self._problem, defaultdict(list)
        if problem.m != 2 or not problem.domains.are_bits:
            return None
        for x in states:
            corners[complex(problem.reads[x] & 1, 1 - (problem.reads[x] >> 1))].append(x)
        if len(corners) < 4 or max(map(len, corners.values())) > 2:
            return None

        def spots(orders: Sequence[Sequence[int]]) -> dict[int, complex]:
            found: dict[int, complex] = {}
            for z, order in zip(corners, orders, strict=True):
                split = [z + 0.36 * (1 - 2 * z.real), z + 0.36j * (1 - 2 * z.imag)]
                found |= dict(zip(order, split if len(order) > 1 else [z], strict=True))
            return found

        choices = map(spots, product(*map(permutations, corners.values())))
        return min(choices, key=lambda at: sum(abs(at[x] - at[y]) for x, y, _, _ in self._effects))

    def _draw_graph(
        self, axes: Axes, spots: dict[int, complex], texts: dict[int, str], loops: dict[int, list[int]], box: complex
    ) -> None:
        problem, boxes, middle = self._problem, {}, sum(spots.values()) / len(spots)
        for x, z in spots.items():
            frame = {"boxstyle": "round,pad=0.3", "fc": PALE if problem.weights[x] else "white", "ec": BLUE}
            text = axes.text(z.real, z.imag, texts[x], ha="center", va="center", bbox=frame, zorder=2)
            boxes[x] = text.get_bbox_patch()
        thick: dict[tuple[int, int], list[int]] = defaultdict(list)
        for entry, (x, y, _, _) in zip(self._core, self._effects, strict=True):
            thick[x, y] += [entry % problem.width]
        thin = {(x, setter[x]) for x in spots for setter in problem.setters if setter[x] in spots}
        thin = thin if len(spots) <= _MAX_RING else set()
        for x, y in sorted({*thick, *(pair for pair in thin if pair[::-1] not in thick)}):
            if x == y:
                continue
            a, b, columns = spots[x], spots[y], thick.get((x, y), [])
            bend = 0.25 * (bool(columns) and (y, x) in thick)
            style: dict[str, Any] = {"color": "black", "lw": 1.8} if columns else {"color": "#b8b8b8", "lw": 0.7}
            style |= {"patchA": boxes[x], "patchB": boxes[y], "shrinkA": 0, "shrinkB": 1, "zorder": 3 + bool(columns)}
            style |= {"arrowstyle": "-|>", "connectionstyle": f"arc3,rad={bend}", "mutation_scale": 10}
            axes.add_patch(FancyArrowPatch((a.real, a.imag), (b.real, b.imag), **style))
            side = 1j * (b - a) / abs(b - a)
            side *= -1 if not bend and (((a + b) / 2 - middle) / side).real < -1e-9 else 1
            for k, column in enumerate(columns):
                at = (a + b) / 2 + side * (bend * abs(b - a) / 2 + 0.14 + 0.05 * abs(side.real))
                backing = {"fc": "white", "ec": "none", "pad": 0.5}
                self._write_heading(
                    axes, at + 1j * _LINE * k * (-1 if side.imag < 0 else 1), column, bbox=backing, zorder=5
                )
        for x, columns in loops.items():
            away = 1j if spots[x].imag > middle.imag + 1e-9 else -1j
            edge = spots[x] + away * (box.imag / 2 + 0.06)
            if any(column >= problem.m for column in columns):
                axes.add_patch(Arc((edge.real, edge.imag), 0.2, 0.26, lw=1.8, zorder=1))
            for k, column in enumerate(columns):
                self._write_heading(axes, edge + away * (0.24 + _LINE * k), column)

    def _failing(self) -> list[str]:
        import numpy as np

        columns = Columns.of_table(self._interface)
        laws = {law: np.zeros(self._problem.n, bool) for law in LAWS} | {"unlisted value": columns.with_unlisted()}
        for instance in instances(columns):
            laws[instance.law][instance.states] = True
        return [", ".join(law for law, fails in laws.items() if fails[x]) or "none" for x in self._rows]

    def table(self) -> Panel:
        problem, rows, is_symbolic = self._problem, self._rows, has_symbols(self._interface)
        texts = {-1: ["state", *(self._names[x] for x in rows)], problem.width: ["laws failing", *self._failing()]}

        def inches(column: list[str]) -> float:
            return max(map(_inches, column)) + 0.12

        for k in self._columns:  # the most telling come first
            ends = [
                self._reading(x, k) if k < problem.m else self._names[problem.setters[k - problem.m][x]] for x in rows
            ]
            column = [self._headings[k][1:] if is_symbolic else self._headings[k], *ends]
            is_needed = len(texts) == 2 or any(entry % problem.width == k for entry in self._core)
            if is_needed or sum(map(inches, [*texts.values(), column])) <= _TABLE:
                texts[k] = column
        columns = sorted(texts)[1:-1]
        heads, cells = [texts[k][0] for k in sorted(texts)], [texts[k][1:] for k in sorted(texts)]
        widths = [inches(texts[k]) for k in sorted(texts)]
        pitch, total = 0.23, sum(widths)

        def draw(axes: Axes) -> None:
            for r, x in enumerate(rows, 1):
                if problem.weights[x]:
                    axes.add_patch(Rectangle((0, r * pitch), total, pitch, fc=PALE, lw=0))
            for r, thickness in ((0, 0.9), (1, 0.5), (len(rows) + 1, 0.9)):
                axes.plot([0, total], [r * pitch] * 2, color="black", lw=thickness, clip_on=False)
            for c, k in enumerate([None, *columns, None]):
                left = sum(widths[:c]) + (0.06 if k is None else widths[c] / 2)
                align: dict[str, Any] = _CENTRED | {"ha": "left" if k is None else "center"}
                if k is None:
                    axes.text(left, pitch / 2, heads[c], **align)
                else:
                    self._write_heading(axes, complex(left, pitch / 2), k)
                for r, (x, text) in enumerate(zip(rows, cells[c], strict=True)):
                    is_core = k is not None and x * problem.width + k in self._core
                    bold: dict[str, Any] = {"weight": "bold", "color": VERMILION} if is_core else {}
                    axes.text(left, (r + 1.5) * pitch, text, **align, **bold)

        parts = [f"{len(rows)} of {problem.n:,} states"] * (len(rows) < problem.n)
        parts += [f"{len(columns)} of {problem.width:,} columns"] * (len(columns) < problem.width)
        caption = (
            "The table" + f" ({', '.join(parts)})" * bool(parts) + ", with a core in bold" * bool(self._core) + "."
        )
        if self._omitted:
            caption += f" The shortest core at hand has {counted(self._omitted, 'entry', 'entries')}, too many to draw."
        return Panel(caption, total, (len(rows) + 1) * pitch, draw)

    def forced(self) -> dict[tuple[int, ...], list[int]]:
        """The states at each label that the core forces on its variables, with -1 for a value that it leaves open."""
        cells, sizes = defaultdict(list), self._problem.domains.sizes
        for x in self._walk:
            values = [sorted(~z for z in tied(self._effects, sizes, x, i) if z < 0) or [-1] for i in self._involved]
            for label in product(*values):
                cells[label].append(x)
        return dict(cells)

    def core(self) -> Panel | None:
        if not self._core:
            return None
        cells, sizes = self.forced(), [self._problem.domains.sizes[i] for i in self._involved]
        cube = list(product(*map(range, sizes))) if math.prod(sizes) <= _MAX_CELLS else []
        if is_whole := set(cells) <= set(cube):
            across = math.prod(sizes[: (len(sizes) + 1) // 2])
            across = across if across <= 4 else 3
            labels = sorted(cube, key=lambda label: label[::-1])
        else:
            labels, across = list(cells), min(len(cells), 2 if len(cells) <= 6 else 4)
        values = [[*clipped(self._interface._texts[i], _NAME), "(unlisted)", "?"] for i in self._involved]
        texts = [
            [
                self._label([names[a] for names, a in zip(values, label, strict=True)]),
                *_broken(", ".join(self._names[x] for x in cells.get(label, []))).split("\n"),
            ]
            for label in labels
        ]
        down = math.ceil(len(labels) / across)
        width = max(2.1 / across, *(_inches(line) + 0.2 for lines in texts for line in lines))
        height = max(0.6, 0.2 + _LINE * max(map(len, texts)))

        def clashes(label: tuple[int, ...]) -> bool:
            is_torn = any(sum(x in others for others in cells.values()) > 1 for x in cells[label])
            return is_torn or (len(cells[label]) > 1 and -1 not in label) or any(map(int.__eq__, label, sizes))

        # Without any such cell, it is the states with open values that find too few.
        shaded = [*filter(clashes, cells)] or [label for label in cells if -1 in label]

        def draw(axes: Axes) -> None:
            for k, (label, lines) in enumerate(zip(labels, texts, strict=True)):
                x, y = k % across * width, (down - 1 - k // across) * height
                face = _CLASH if label in shaded else "white"
                axes.add_patch(Rectangle((x, y), width, height, fc=face, ec=GREY, lw=0.8, clip_on=False))
                for r, line in enumerate(lines):
                    level = y + height / 2 + (r - (len(lines) - 1) / 2) * _LINE
                    axes.text(x + width / 2, level, line, color="black" if r else "#606060", **_CENTRED)

        caption = f"The {'cube' if is_whole else 'cells'} that keeping the core needs: "
        caption += f"{conflict(self._interface, self._problem, self._core)}.{self._labels_note(self._involved)}"
        return Panel(caption, across * width, down * height, draw)


def _broken(text: str) -> str:
    return "\n".join(wrap(text, 20, break_long_words=False, break_on_hyphens=False))
