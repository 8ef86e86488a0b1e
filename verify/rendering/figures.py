"""Pictures: one style, and files that come out the same each time."""

import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from verify.reading.amounts import Amount
from verify.reading.files import FileName, suffix_among, write_file

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SUFFIXES = (".svg", ".png", ".pdf")
# From the palette of Okabe and Ito, which stays distinct with any colour vision.
BLUE, VERMILION, GREEN, GREY, PALE = "#0072b2", "#d55e00", "#009e73", "#8a8a8a", "#dcebf5"

_STYLE: dict[Any, Any] = {
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "text.parse_math": False,  # names are text, dollar signs and all
    "text.usetex": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "verify",
    "pdf.fonttype": 42,
}
_UNDATED: dict[str, dict[str, Any]] = {".svg": {"Date": None}, ".pdf": {"CreationDate": None}, ".png": {}}


@contextmanager
def picture(path: FileName, width: float, height: float) -> "Iterator[Figure]":
    """A figure of this many inches, which is saved when the block ends."""
    suffix = suffix_among(path, SUFFIXES)
    import matplotlib
    from matplotlib.figure import Figure

    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure(figsize=(width, height), layout="constrained")
        yield figure
        data = io.BytesIO()
        figure.savefig(data, format=suffix[1:], dpi=160, metadata=_UNDATED[suffix])
    write_file(path, data.getvalue())


def short(number: Amount, style: str = "") -> str:
    """A number for a label, rounded if it is long.

    >>> short(1500, ","), short(2**63)
    ('1,500', '9.223e+18')
    """
    return format(number, style) if len(str(number)) < 10 else format(float(number), ".4g")
