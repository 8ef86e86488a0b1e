"""The last touch to a picture's text: lines that fit, and fonts that have its characters."""

from collections.abc import Iterator
from contextlib import suppress

import matplotlib
from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.text import Text
from rich.cells import cell_len, chop_cells

from verify.rendering import latex, layout

_CHARACTER = 0.6  # its width, in units of the font's size


def wrap_titles(figure: Figure) -> None:
    """Break the texts that ask for it. Matplotlib's own wrapping takes what lies between two `$` for a formula."""
    labels = (label for axes in figure.axes for label in axes.get_yticklabels())
    margin = max((cell_len(label.get_text()) * _CHARACTER * float(label.get_fontsize()) for label in labels), default=0)
    for text in figure.findobj(Text):
        if text.get_wrap():
            room = int((72 * figure.get_figwidth() - margin - 25) / (_CHARACTER * float(text.get_fontsize())))
            lines = (line for given in text.get_text().split("\n") for line in layout.wrapped(given, room))
            text.set(wrap=False, text="\n".join(part for line in lines for part in chop_cells(line, room)))


def choose_fonts(figure: Figure) -> str:
    """Add installed fonts for the characters that the usual one lacks. Returns those that none has."""
    texts = figure.findobj(Text)
    lacking = _lacking(font_manager.findfont(font_manager.FontProperties()), "".join(t.get_text() for t in texts))
    families = list(matplotlib.rcParams["font.family"])
    for path in _installed() if lacking else ():
        with suppress(OSError, RuntimeError, ValueError):  # a font that is broken, or made of bitmaps
            if (rest := _lacking(path, lacking)) != lacking:
                if all(known.fname != path for known in font_manager.fontManager.ttflist):
                    font_manager.fontManager.addfont(path)
                lacking, families = rest, [*families, font_manager.get_font(path).family_name]
                for text in texts:
                    text.set_fontfamily(families)
        if not lacking:
            break
    return lacking


def lacking_in_latex(figure: Figure) -> str:
    return latex.lacking(" ".join(text.get_text() for text in figure.findobj(Text)))


def _lacking(path: str, text: str) -> str:
    font = font_manager.get_font(path)
    return "".join(c for c in dict.fromkeys(text) if not c.isspace() and not font.get_char_index(ord(c)))


def _installed() -> Iterator[str]:
    """Plain sans-serif fonts first. Matplotlib's own list is kept from its first run, and may lack newer ones."""
    paths = (path for path in font_manager.findSystemFonts() if "lastresort" not in path.lower())  # it draws boxes
    yield from sorted(paths, key=lambda path: ("sans" not in path.lower(), "regular" not in path.lower(), path))
