"""Pictures: one style, and files that come out the same each time."""

import io
import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import groupby
from os.path import commonprefix
from typing import TYPE_CHECKING, Any, TypeVar

from verify.errors import FontWarning, printable, quoted
from verify.reading.amounts import Amount
from verify.reading.arguments import require_path
from verify.reading.files import FileName, shown, suffix_among, write_file

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Shape = TypeVar("Shape")

_TIKZ = (".tex", ".tikz")
SUFFIXES = (".svg", ".png", ".pdf", *_TIKZ)
# From the palette of Okabe and Ito, which stays distinct with any colour vision.
BLUE, VERMILION, GREEN, GREY, PALE = "#0072b2", "#d55e00", "#009e73", "#8a8a8a", "#dcebf5"

_UNDATED: dict[str, dict[str, Any]] = {".svg": {"Date": None}, ".pdf": {"CreationDate": None}}


@contextmanager
def picture(path: FileName | None, width: float, height: float) -> "Iterator[Figure]":
    """A figure of this many inches. If there is a path, it is saved there when the block ends."""
    if path is not None:
        require_path("path", path)
    suffix = "" if path is None else suffix_among(path, SUFFIXES)
    from verify.rendering import lettering, saving

    with saving.styled():
        figure = saving.Picture(figsize=(width, height), layout="constrained")
        yield figure
        lettering.wrap_titles(figure)
        lacking = lettering.choose_fonts(figure)
    cause = f"no installed font has {quoted(lacking[:10])}, which may show as boxes; install one, such as Noto Sans"
    if path is not None:
        figure.savefig(data := io.BytesIO(), format=suffix[1:], dpi=160, metadata=_UNDATED.get(suffix))
        write_file(path, data.getvalue())
        if suffix in _TIKZ:
            lacking = lettering.lacking_in_latex(figure)
            cause = f"LaTeX's own fonts lack {quoted(lacking[:10])}, so code points stand there; a .pdf can show them"
        cause = f"{printable(shown(path))}: {cause}"
    if lacking:
        warnings.warn(FontWarning(cause), stacklevel=4)


def overlaid(number: int, count: int) -> dict[str, Any]:
    """The style of one of several curves. Each is thinner than those under it, so shared points and lines all show."""
    under = min(count, 5) - 1 - number % 5
    marks = {"marker": "os^Dv"[number % 5], "markersize": 4 + 1.8 * under, "fillstyle": "none" if under else "full"}
    return marks | {"lw": 1.1 + 0.6 * under}


def merged(curves: Iterable[tuple[str, Shape]]) -> list[tuple[str, Shape]]:
    """Equal curves would hide each other. So they become one, under all their names.

    >>> merged([("C = 3", [9]), ("C = 4", [7]), ("C = 5", [7]), ("C = 6", [7]), ("C = 7", [9])])
    [('C = 3; C = 7', [9]), ('C = 4 to C = 6', [7])]
    """
    groups: list[tuple[list[str], Shape]] = []
    for shape, run in groupby(curves, key=lambda curve: curve[1]):
        names = [name for name, _ in run]
        differing = {k for name in names for k, part in enumerate(name.split(", ")) if part not in names[0].split(", ")}
        names = [f"{names[0]} to {names[-1]}"] if len(names) > 2 and len(differing) == 1 else names
        if (known := next((known for known, other in groups if other == shape), None)) is None:
            groups.append((names, shape))
        else:
            known += names
    return [(("\n" if len("".join(names)) > 24 else "; ").join(names), shape) for names, shape in groups]


def clipped(names: Sequence[str], length: int) -> list[str]:
    """Names cut to about this length. Those that would then look alike show where they differ, or get numbers.

    >>> clipped(["read_sample_A_from_the_disk", "read_sample_B_from_the_disk", "write_the_whole_report"], 14)
    ['read_s…A_from…', 'read_s…B_from…', 'write_t…report']
    """

    def cut(text: str, most: int) -> str:  # names often share their beginning, so the end is kept too
        return text if len(text) <= most else f"{text[: most // 2]}…{text[len(text) - (most - 1) // 2 :]}"

    def alike() -> list[list[int]]:
        groups = defaultdict(list)
        for k, text in enumerate(texts):
            groups[text].append(k)
        return [group for group in groups.values() if len(group) > 1]

    whole = list(map(printable, names))
    texts, half = [cut(name, length) for name in whole], max(1, length // 2 - 1)
    for group in alike():
        same = len(commonprefix([whole[k] for k in group]))  # noqa: RUF071 (these are no paths)
        for k in group if len({whole[k] for k in group}) > 1 else ():
            texts[k] = f"{whole[k][:half]}…{whole[k][same : same + half]}" + "…" * (len(whole[k]) > same + half)
    for group in alike():
        for k in group:
            texts[k] += f" #{k + 1}"
    return texts


def short(number: Amount, style: str = "") -> str:
    """A number for a label, rounded if it is long.

    >>> short(1500, ","), short(2**63)
    ('1,500', '9.223e+18')
    """
    return format(number, style) if len(str(number)) < 10 else format(float(number), ".4g")
