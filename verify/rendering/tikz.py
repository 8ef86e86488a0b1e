"""A backend of matplotlib that writes TikZ, so that a picture has one layout in every format.

Shapes become paths. Texts become nodes in the document's own font, which an author can edit.
"""

from itertools import groupby
from typing import IO, Any

from matplotlib.backend_bases import FigureCanvasBase, RendererBase
from matplotlib.cbook import open_file_cm
from matplotlib.figure import Figure
from matplotlib.path import Path

from verify.rendering import latex

_OPENING = r"""% Needs \usepackage{tikz}. It shrinks if it is wider than the line or taller than the page.
\noindent\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%
\resizebox{!}{\ifdim\height>0.9\textheight0.9\textheight\else\height\fi}{%
\begin{tikzpicture}[x=1bp, y=1bp, inner sep=0pt, outer sep=0pt, line join=round]"""
_VERBS = {Path.MOVETO: "{}", Path.LINETO: "-- {}", Path.CURVE4: ".. controls {} and {} .. {}"}


class Canvas(FigureCanvasBase):
    """With it, `savefig` knows the suffixes `.tikz` and `.tex`."""

    def print_tikz(self, target: str | IO[bytes], **_: Any) -> None:
        self.figure.dpi = 72
        self.figure.draw(renderer := _Renderer(self.figure))
        frame = rf"\useasboundingbox (0,0) rectangle {_point(*renderer.size)};"
        colours = [rf"\definecolor{{c{code}}}{{HTML}}{{{code}}}" for code in sorted(renderer.colours)]
        renderer.clip(None)
        with open_file_cm(target, "wb") as file:
            file.write("\n".join([_OPENING, *colours, frame, *renderer.lines, r"\end{tikzpicture}}}", ""]).encode())

    print_tex = print_tikz


def _point(x: float, y: float) -> str:
    return f"({round(x, 2) + 0:g},{round(y, 2) + 0:g})"


class _Renderer(RendererBase):
    def __init__(self, figure: Figure) -> None:
        super().__init__()
        self.size = 72 * figure.get_figwidth(), 72 * figure.get_figheight()
        self.lines: list[str] = []
        self.colours: set[str] = set()
        self._clipping = ""

    def flipy(self) -> bool:
        return False

    def option_scale_image(self) -> bool:
        return True

    def option_image_nocomposite(self) -> bool:
        return True

    def get_canvas_width_height(self) -> tuple[float, float]:
        return self.size

    def get_text_width_height_descent(self, s: str, prop: Any, ismath: Any) -> tuple[float, float, float]:
        if ismath:
            return super().get_text_width_height_descent(s, prop, ismath)
        size = prop.get_size_in_points()
        return latex.width(s) * size * (1.2 if prop.get_weight() == "bold" else 1.04), size, 0.24 * size

    def clip(self, box: Any) -> None:
        """Cut what follows to this box, or to none."""
        clipping = "" if box is None else f"{_point(*box.p0)} rectangle {_point(*box.p1)}"
        if clipping != self._clipping:
            self.lines += [r"\end{scope}"] * bool(self._clipping)
            self.lines += [rf"\begin{{scope}}\clip {clipping};"] * bool(clipping)
            self._clipping = clipping

    def _paint(self, role: str, rgba: Any) -> list[str]:
        self.colours.add(code := "".join(f"{round(255 * part):02X}" for part in rgba[:3]))
        return [f"{role}=c{code}", *(f"{role} opacity={alpha:.2g}" for alpha in rgba[3:] if alpha < 1)]

    def draw_path(self, gc: Any, path: Any, transform: Any, rgbFace: Any = None) -> None:
        style = []
        if rgbFace is not None:
            rgba = (*rgbFace[:3], gc.get_alpha()) if gc.get_forced_alpha() else rgbFace
            style += self._paint("fill", rgba) if all(rgba[3:]) else []
        if gc.get_linewidth() and gc.get_rgb()[3]:
            style += [*self._paint("draw", gc.get_rgb()), f"line width={gc.get_linewidth():.3g}bp"]
            if (dashes := gc.get_dashes()[1]) is not None:
                pattern = (f"{'off' if k % 2 else 'on'} {length:.3g}bp" for k, length in enumerate(dashes))
                style.append(f"dash pattern={' '.join(pattern)}")
        # TeX's lengths end at 16,384 points. A line is cut to the page first, and a filled shape is pressed into reach.
        page = None if rgbFace is not None else (-9, -9, self.size[0] + 9, self.size[1] + 9)
        words, here = [], 0j
        for numbers, code in path.iter_segments(transform, clip=page):
            points = [complex(*pair) for pair in numbers.clip(-8000, 8000).reshape(-1, 2)]
            if code == Path.CURVE3:
                points, code = [(here + 2 * points[0]) / 3, (points[1] + 2 * points[0]) / 3, points[1]], Path.CURVE4
            words.append(_VERBS.get(code, "-- cycle").format(*(_point(z.real, z.imag) for z in points)))
            here = points[-1]
        if style and len(words) > 1:
            self.clip(gc.get_clip_rectangle())
            route = "\n  ".join(" ".join(words[k : k + 6]) for k in range(0, len(words), 6))
            self.lines.append(rf"\path[{', '.join(style)}] {route};")

    def draw_image(self, gc: Any, x: float, y: float, im: Any, transform: Any = None) -> None:
        """Our images are grids of few colours, so each run of one colour is a rectangle."""
        self.clip(gc.get_clip_rectangle())
        down, across = im.shape[:2]

        def corner(column: int, row: int) -> str:
            u, v = transform.transform((column / across, row / down)) if transform else (column, row)
            return _point(x + u, y + v)

        bottom = 0
        for cells, rows in groupby(im.tolist()):
            left, top = 0, bottom + len(list(rows))
            for rgba, run in groupby(cells):
                right, style = left + len(list(run)), ", ".join(self._paint("fill", [part / 255 for part in rgba]))
                self.lines.append(rf"\path[{style}] {corner(left, bottom)} rectangle {corner(right, top)};")
                left = right
            bottom = top

    def draw_text(
        self, gc: Any, x: float, y: float, s: str, prop: Any, angle: float, ismath: Any = False, mtext: Any = None
    ) -> None:
        """Only our own formulas are `ismath`. Only TeX knows the true width, so a node hangs where it aligns."""
        side = mtext.get_horizontalalignment() if mtext is not None and not angle else "left"
        share, anchor = {"left": (0, "base west"), "center": (0.5, "base"), "right": (1, "base east")}[side]
        x += share * self.get_text_width_height_descent(s, prop, ismath)[0]
        size, bold = prop.get_size_in_points(), r"\bfseries" * (prop.get_weight() == "bold")
        style = [f"anchor={anchor}", *self._paint("text", gc.get_rgb()), *[f"rotate={angle:g}"] * bool(angle)]
        style += [f"scale={size / 10:.3g}", rf"font=\fontsize{{10}}{{12}}\selectfont{bold}"]
        text = s.replace(r"\mathdefault", "") if ismath else latex.escaped(s)
        self.clip(None)
        self.lines.append(rf"\node[{', '.join(style)}] at {_point(x, y)} {{{text}}};")
