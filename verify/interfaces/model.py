"""A read-write interface as an immutable table."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from math import lcm
from typing import TypeAlias

from verify.errors import InputError, counted, located, quoted, suggestion
from verify.exact import Number, brief, nonnegative, over_common_denominator
from verify.reading.files import first_repeat
from verify.reading.names import Index

Start: TypeAlias = str | Iterable[str] | Mapping[str, Number]

MAX_VARIABLES = 64
MAX_ENTRIES = 1 << 24
MAX_SCALE_BITS = 1 << 18  # of the common denominator of the start masses


@dataclass(frozen=True, repr=False)
class Interface:
    """A table of n states and m binary variables, with a start distribution.

    States and variables are indexed from 0. Bit i of `reads[x]` is what variable i reads at
    state x, and `setters[2 * i + a][x]` is the state after writing a to variable i there.
    `verify.read_interface` makes one from a file, a gallery name or a dictionary.
    """

    variables: tuple[str, ...]
    states: tuple[str, ...]
    reads: tuple[int, ...]
    setters: tuple[tuple[int, ...], ...]
    start: tuple[Fraction, ...]
    notes: tuple[str, ...] = field(default=(), init=False, compare=False)  # on how its file was read

    def __post_init__(self) -> None:
        m, n = len(self.variables), len(self.states)
        require_size(m, n)
        for kind, names in (("variable", self.variables), ("state", self.states)):
            if (name := first_repeat(names)) is not None:
                raise InputError(f"{kind} {quoted(name)} is repeated")
        if len(self.reads) != n or min(self.reads) < 0 or max(self.reads) >> m:
            raise InputError(f"reads must hold a label of {counted(m, 'bit')} for each state")
        if len(self.setters) != 2 * m or any(len(s) != n or min(s) < 0 or max(s) >= n for s in self.setters):
            raise InputError(f"setters must hold {2 * m} maps from states to states")
        _require_common_denominator(self.start)
        weights, scale = over_common_denominator(self.start)
        if len(weights) != n or min(weights) < 0:
            raise InputError("start must hold a mass of 0 or more for each state")
        if sum(weights) != scale:
            raise InputError(f"start: the masses sum to {brief(Fraction(sum(weights), scale))}, not 1")

    def __repr__(self) -> str:
        return f"<Interface of {counted(len(self.variables), 'variable')} and {counted(len(self.states), 'state')}>"

    @cached_property
    def _indices(self) -> Index:
        return Index(self.states)

    def index(self, state: str) -> int:
        """The index of the state with this name."""
        return state_index(state, self._indices)

    def with_start(self, start: Start) -> "Interface":
        """The same table, started from one state, evenly from several, or from weighted ones.

        Whole numbers are shares (1 and 3 give 1/4 and 3/4). Other weights are masses and must sum to 1.
        """
        if not isinstance(start, Iterable):
            raise InputError(f"start: give a state, several, or their weights, not {quoted(start)}")
        names = [start] if isinstance(start, str) else list(start)
        weights = [Fraction(0)] * len(self.states)
        with located("start"):
            if (twice := first_repeat(self.states[self.index(name)] for name in names)) is not None:
                raise InputError(f"state {quoted(twice)} is repeated")
            for name in names:
                x = self.index(name)
                with located(f"state {quoted(name)}"):
                    weights[x] = nonnegative(start[name] if isinstance(start, Mapping) else 1)
        if all(weight.denominator == 1 for weight in weights) and (total := sum(weights)):
            weights = [weight / total for weight in weights]
        return replace(self, start=tuple(weights))


def require_size(m: int, n: int) -> None:
    """Refuse a table that is empty or too large, before it is built."""
    if not 1 <= m <= MAX_VARIABLES:
        raise InputError(f"a table has 1 to {MAX_VARIABLES} variables, not {quoted(m)}")
    if n < 1:
        raise InputError("a table needs at least one state")
    if 3 * m * n > MAX_ENTRIES:
        size = f"{counted(n, 'state')} with {counted(m, 'variable')}"
        raise InputError(f"{size} are past the limit of {MAX_ENTRIES:,} table entries")


def _require_common_denominator(masses: Iterable[Fraction]) -> None:
    scale = 1
    for denominator in {mass.denominator for mass in masses}:
        if (scale := lcm(scale, denominator)).bit_length() > MAX_SCALE_BITS:
            raise InputError(f"start: the masses' common denominator has more than {MAX_SCALE_BITS:,} bits")


def state_index(name: object, indices: Index) -> int:
    """Look a state up. A number stands for the state of that name."""
    key = str(name) if type(name) is int and abs(name) < 1 << 64 else name
    if not isinstance(key, str):
        raise InputError(f"expected the name of a state, not {quoted(name)}")
    if (x := indices.find(key)) is None:
        raise InputError(f"unknown state {quoted(key)}{suggestion(key, indices)}")
    return x


def numbered(m: int) -> tuple[str, ...]:
    """The names of variables that have none."""
    return tuple(str(i + 1) for i in range(m))


def uniform(n: int) -> tuple[Fraction, ...]:
    return (Fraction(1, n),) * n


def label_text(label: int, m: int) -> str:
    """A label as people write it, with the first variable on the left.

    >>> label_text(0b001, 3)
    '100'
    """
    return format(label, f"0{m}b")[::-1]


def written(label: int, i: int, bit: int) -> int:
    """The label, or position, with bit i set to `bit`."""
    return label & ~(1 << i) | bit << i
