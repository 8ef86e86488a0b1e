"""What a search has found: a model or a point, with the values that it has."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from typing import TYPE_CHECKING, Any

from verify.exact import brief
from verify.reading.files import FileName
from verify.rendering.report import Block
from verify.search.intervals import End, end_text

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def shown(value: End | bool) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return str(value).replace("inf", "∞") if isinstance(value, float) else brief(Fraction(value))


def value_json(value: End | bool) -> str | bool:
    return value if isinstance(value, bool) else end_text(value)


@dataclass(frozen=True)
class Witness:
    """`model` is an `Interface`, a `Dag`, or a value for each variable. `answer` is the solver's, with a proof."""

    model: Any
    values: Mapping[str, End]
    document: dict[str, Any]
    blocks: list[Block] = field(default_factory=list)
    answer: Any = None
    write: Callable[[FileName], None] | None = None
    draw: Callable[[FileName | None], "Figure"] | None = None

    @property
    def summary(self) -> str:
        return ", ".join(f"{name} = {shown(value)}" for name, value in self.values.items())
