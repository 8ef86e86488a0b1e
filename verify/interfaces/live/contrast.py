"""Showing how two values differ, in few characters that hold the difference.

A value is *sketched* when it is seen, as the object may change it later. Two long sketches are followed down to the
parts that differ, and two long texts are cut to a window around their first difference.

>>> one, other = ({"name": "x" * 70 + end, "sizes": [0] * 50 + [size]} for end, size in (("a", 1), ("b", 2)))
>>> for found in differences("job", sketch(one), sketch(other)):
...     print(*found)
job['name'] ...xxxxxxxxxxxxxxxxxxxxa' ...xxxxxxxxxxxxxxxxxxxxb'
job['sizes'][50] 1 2
"""

from collections.abc import Iterator, Mapping
from dataclasses import is_dataclass
from typing import Any, NamedTuple

from verify.interfaces.excerpts import LONGEST, windows
from verify.interfaces.live.values import spelled

ABSENT = "(absent)"
_DEEPEST = 8


class Sketch(NamedTuple):
    """A value's parts, by the step that leads to each, as `[0]` or `.name`. A long value that has parts has no text."""

    text: str
    parts: dict[str, "Sketch"]


def sketch(value: Any, depth: int = 0) -> Sketch:
    if hasattr(type(value), "tolist"):  # an array's own text rounds, and leaves items out
        value = value.tolist()
    steps: dict[str, Any] = {}
    if isinstance(value, Mapping):
        steps = {f"[{spelled(key)}]": item for key, item in value.items()}
    elif isinstance(value, tuple) and hasattr(value, "_fields"):
        steps = {f".{name}": item for name, item in zip(value._fields, value, strict=False)}
    elif isinstance(value, list | tuple):
        steps = {f"[{k}]": item for k, item in enumerate(value)}
    elif is_dataclass(value) and not isinstance(value, type):
        steps = {f".{name}": getattr(value, name, None) for name in value.__dataclass_fields__}
    if not steps or depth == _DEEPEST:
        return Sketch(spelled(value), {})
    parts = {step: sketch(item, depth + 1) for step, item in steps.items()}
    return Sketch(spelled(value) if len(parts) < LONGEST and all(it.text for it in parts.values()) else "", parts)


def outline(value: Any) -> Sketch:
    """For a value whose fields are sketched on their own."""
    is_plain = isinstance(value, list | tuple | dict | set | frozenset)
    return sketch(value, _DEEPEST - 1) if is_plain else Sketch(f"<{type(value).__name__}>", {})


def differences(path: str, one: Sketch, other: Sketch, whole: bool = True) -> Iterator[tuple[str, str, str]]:
    """Each part that differs: its path, and its two texts. With `whole`, short values are not taken apart."""
    if one == other:
        return
    is_short = whole and one.text != other.text and all(0 < len(side.text) <= LONGEST for side in (one, other))
    if one.parts and other.parts and one.parts != other.parts and not is_short:
        missing = Sketch(ABSENT, {})
        for step in one.parts | other.parts:
            yield from differences(path + step, one.parts.get(step, missing), other.parts.get(step, missing))
    else:
        yield path, *windows(*(side.text or f"({len(side.parts):,} items)" for side in (one, other)))
