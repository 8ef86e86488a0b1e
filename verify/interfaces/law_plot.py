"""The picture of `laws`: a row for each variable that is written, and a column for each that this may touch.

Variables are ordered by group, so the groups are the blocks on the diagonal. The numbers lead to the examples below.
"""

from textwrap import wrap
from typing import TYPE_CHECKING, Any

from verify.errors import printable
from verify.interfaces.dependence import REFUSAL, Dependence
from verify.interfaces.excerpts import told_apart
from verify.interfaces.law_wording import Wording
from verify.reading.files import FileName
from verify.rendering import figures

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_EXAMPLES, _LONGEST_NAME, _LONGEST_LINES = 20, 30, 4
_CHARACTER, _LINE = 0.078, 0.17  # inches
_OWN = figures.GREY, "fails a law on its own"
_KINDS = {
    "preservation": (figures.VERMILION, "changes the reading"),
    "commutation": (figures.BLUE, "the order of writes matters"),
    REFUSAL: (figures.GREEN, "decides what is refused"),
}


def draw(path: FileName | None, headline: str, wording: Wording, found: Dependence, has_groups: bool) -> "Figure":
    """Without `has_groups`, an empty cell is unknown, and no blocks are drawn."""
    order, examples = [i for group in found.groups for i in group], found.links + found.own_faults
    texts = told_apart(list(map(printable, wording.names)), "variable", _LONGEST_NAME)
    names = [texts[i] for i in order]
    side, margin = min(0.5 * found.m, max(5, 0.16 * found.m), 24), 0.35 + _CHARACTER * max(map(len, names))
    width = max(7.5, 0.2 + margin + side + 2.6)
    room = int((width - 0.7) / _CHARACTER * 1.12)
    title = wrap(printable(headline), int(room * 0.8), max_lines=_LONGEST_LINES, placeholder=" ...")
    stories = [
        wrap(
            printable(f"{wording.title(it)}: {wording.story(it, found.fails_on_readings)}"),
            room,
            max_lines=_LONGEST_LINES,
            placeholder=" ...",
        )
        for it in examples[:_MOST_EXAMPLES]
    ]
    if len(examples) > len(stories):
        stories.append([f"and {len(examples) - len(stories):,} more, which --all lists"])
    above, matrix = 0.15 + 0.2 * len(title) + 0.65 * margin, max(side, 1.1)
    height = above + matrix + 0.3 + sum(_LINE * len(lines) + 0.06 for lines in stories)
    with figures.picture(path, width, height) as figure:
        figure.set_layout_engine("none")

        def write(x: float, y: float, lines: list[str], **style: Any) -> None:
            figure.text(x / width, 1 - y / height, "\n".join(lines), va="top", **style)

        write(0.2, 0.15, title, size=10, weight="bold")
        left, y = 0.2 + margin, above + matrix + 0.2
        axes = figure.add_axes((left / width, 1 - (above + side) / height, side / width, side / height))
        legend = _matrix(axes, names, order, found, has_groups, min(9, 40 * side / found.m))
        figure.legend(
            handles=legend, loc="upper left", bbox_to_anchor=((left + side + 0.15) / width, 1 - above / height)
        )
        for k, lines in enumerate(stories):
            if k < _MOST_EXAMPLES:
                write(0.42, y, [str(k + 1)], ha="right", weight="bold", color=_KINDS.get(examples[k].law, _OWN)[0])
            write(0.52, y, lines)
            y += _LINE * len(lines) + 0.06
    return figure


def _matrix(axes: Any, names: list[str], order: list[int], found: Dependence, has_groups: bool, size: float) -> Any:
    """Returns the entries of the legend."""
    from matplotlib.patches import Patch, Rectangle

    m, place, legend = found.m, {i: k for k, i in enumerate(order)}, {}
    block: dict[str, Any] = {"facecolor": figures.PALE, "edgecolor": "black", "linewidth": 1}
    for group in found.groups if has_groups else ():
        axes.add_patch(Rectangle((place[group[0]],) * 2, len(group), len(group), **block, clip_on=False))
    for k, example in enumerate(found.links + found.own_faults):
        (colour, meaning), (i, j) = _KINDS.get(example.law, _OWN), example.pair
        legend[meaning] = Patch(facecolor=colour, label=meaning)
        for row, column in [(i, j), (j, i)] if example.law == "commutation" else [(i, j)]:
            x, y = place[column], place[row]
            axes.add_patch(Rectangle((x + 0.08, y + 0.08), 0.84, 0.84, facecolor=colour))
            if k < _MOST_EXAMPLES:
                axes.text(x + 0.5, y + 0.53, k + 1, ha="center", va="center", color="white", weight="bold", size=size)
    middles = [k + 0.5 for k in range(m)]
    axes.set(xlim=(0, m), ylim=(m, 0), ylabel="a write to")
    axes.xaxis.tick_top()
    axes.set_xticks(middles, names, rotation=45, ha="left", rotation_mode="anchor", size=min(9, 1.4 * size))
    axes.set_yticks(middles, names, size=min(9, 1.4 * size))
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    axes.hlines(range(m + 1), 0, m, color="#dddddd", linewidth=0.6, zorder=0, clip_on=False)
    axes.vlines(range(m + 1), 0, m, color="#dddddd", linewidth=0.6, zorder=0, clip_on=False)
    unknown = Patch(facecolor="white", edgecolor="#bbbbbb", label="unknown")
    return [*legend.values(), Patch(**block, label="an independent group") if has_groups else unknown]
