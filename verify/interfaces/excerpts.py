"""Cutting long texts short, so that those that differ still differ.

A text is cut to a window around the first place where it departs from the most similar of the others.

>>> windows("a" * 70 + "b", "a" * 70 + "c")
('...aaaaaaaaaaaaaaaaaaaab', '...aaaaaaaaaaaaaaaaaaaac')
"""

from collections.abc import Iterable, Sequence
from os.path import commonprefix

LONGEST = 60  # characters


def cut_short(text: str, others: Iterable[str], longest: int = LONGEST) -> str:
    if len(text) <= longest:
        return text
    same = max((len(commonprefix([text, other])) for other in others if other != text), default=0)  # noqa: RUF071
    low = same - longest // 3 if same > longest - longest // 3 else 0
    return "..." * bool(low) + text[low : low + longest] + "..." * (len(text) > low + longest)


def told_apart(in_full: Sequence[str], noun: str, longest: int = LONGEST) -> tuple[str, ...]:
    """Each text cut short. Those that are alike even so are numbered.

    >>> told_apart(["f", "g", "f"], "value")
    ('f (value 0)', 'g', 'f (value 2)')
    """
    texts = [cut_short(text, in_full, longest) for text in in_full]
    return tuple(text if texts.count(text) == 1 else f"{text} ({noun} {k})" for k, text in enumerate(texts))


def windows(one: str, other: str) -> tuple[str, str]:
    return cut_short(one, [other]), cut_short(other, [one])
