"""A read-write interface as an immutable table."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from math import isfinite, lcm
from typing import TypeAlias

from verify.errors import InputError, counted, located, quoted, suggestion
from verify.exact import Number, brief, nonnegative, over_common_denominator
from verify.interfaces.domains import Domains, bits
from verify.reading.files import first_repeat
from verify.reading.names import Index

Start: TypeAlias = str | Iterable[str] | Mapping[str, Number]
Value: TypeAlias = str | int | float | bool | None

MAX_VARIABLES = 64
MAX_VALUES = 200  # of one variable
MAX_ENTRIES = 1 << 24
MAX_SCALE_BITS = 1 << 18  # of the common denominator of the start masses


@dataclass(frozen=True, repr=False)
class Interface:
    """A table of n states and m variables, with a start distribution.

    `verify.read_interface` makes one from a file, a gallery name or a dictionary. States, variables and values are
    indexed from 0. If `values` is None, each variable is a bit: bit i of `reads[x]` is what variable i reads at state
    x, and `setters[2 * i + a][x]` is the state after writing a to variable i there.

    Otherwise `values[i]` lists those of variable i, and there is a setter for each, variable by variable. `reads[x]`
    then holds the index of each reading, the first lowest, in as few bits as its variable needs. `unlisted` has a
    triple (state, variable, text) for each reading that is none of the values. Its index is the one past the last.
    """

    variables: tuple[str, ...]
    states: tuple[str, ...]
    reads: tuple[int, ...]
    setters: tuple[tuple[int, ...], ...]
    start: tuple[Fraction, ...]
    values: tuple[tuple[Value, ...], ...] | None = None
    unlisted: tuple[tuple[int, int, str], ...] = ()
    _shown: tuple[tuple[str, ...], ...] | None = field(default=None, compare=False, kw_only=True)  # as in Python
    # If a live object's states are only numbered, the writes that reach each.
    _origins: Mapping[str, str] = field(default_factory=dict, compare=False, kw_only=True)
    notes: tuple[str, ...] = field(default=(), init=False, compare=False)  # on how its file was read

    def __post_init__(self) -> None:
        m, n = len(self.variables), len(self.states)
        require_size(m, n, (self.values and sum(map(len, self.values))) or None)
        for kind, names in (("variable", self.variables), ("state", self.states)):
            if (name := first_repeat(names)) is not None:
                raise InputError(f"{kind} {quoted(name)} is repeated")
        if self.unlisted if self.values is None else len(self.values) != m:
            raise InputError("values must hold a list for each variable")
        for name, listed in zip(self.variables, self.values or (), strict=False):
            with located(f"variable {quoted(name)}"):
                require_values(listed)
        domains, count = self._domains, len(self._domains.writes)
        if len(self.reads) != n or min(self.reads) < 0 or max(self.reads) >> domains.bits:
            raise InputError(f"reads must hold a label of {counted(domains.bits, 'bit')} for each state")
        if not domains.are_bits:
            self._require_listed()
        if len(self.setters) != count or any(len(s) != n or min(s) < 0 or max(s) >= n for s in self.setters):
            raise InputError(f"setters must hold {count} maps from states to states")
        _require_common_denominator(self.start)
        weights, scale = over_common_denominator(self.start)
        if len(weights) != n or min(weights) < 0:
            raise InputError("start must hold a mass of 0 or more for each state")
        if sum(weights) != scale:
            raise InputError(f"start: the masses sum to {brief(Fraction(sum(weights), scale))}, not 1")

    def _require_listed(self) -> None:
        sizes, places = self._domains.sizes, self._domains.places
        past = {label: [(i, a) for i, a in enumerate(places(label)) if a >= sizes[i]] for label in set(self.reads)}
        found = {(x, i, a) for x, label in enumerate(self.reads) for i, a in past[label]}
        if found != {(x, i, sizes[i]) for x, i, _ in self.unlisted if 0 <= i < len(sizes)}:
            raise InputError("reads must hold the index of a value, but for the readings that are unlisted")

    def __repr__(self) -> str:
        return f"<Interface of {counted(len(self.variables), 'variable')} and {counted(len(self.states), 'state')}>"

    @cached_property
    def _indices(self) -> Index:
        return Index(self.states)

    @cached_property
    def _domains(self) -> Domains:
        if self.values is None:
            return bits(len(self.variables))
        return Domains(tuple(map(len, self.values)), frozenset(i for _, i, _ in self.unlisted))

    @cached_property
    def _texts(self) -> tuple[tuple[str, ...], ...]:
        """Each variable's values, for people."""
        return self._shown or tuple(tuple(map(value_text, listed)) for listed in self._values)

    @cached_property
    def _values(self) -> tuple[tuple[Value, ...], ...]:
        return self.values or ((0, 1),) * len(self.variables)

    @cached_property
    def _unlisted_texts(self) -> dict[tuple[int, int], str]:
        return {(x, i): text for x, i, text in self.unlisted}

    def _reading_text(self, x: int, i: int) -> str:
        """What variable i reads at state x, for people."""
        if (x, i) in self._unlisted_texts:
            return self._unlisted_texts[x, i]
        return self._texts[i][self._domains.place(self.reads[x], i)]

    def _label(self, label: int) -> str | tuple[Value, ...]:
        """A label as files have it: bits, or the values."""
        if self.values is None:
            return label_text(label, len(self.variables))
        return tuple(listed[a] for listed, a in zip(self.values, self._domains.places(label), strict=True))

    def _label_text(self, label: int) -> str:
        """A label for people."""
        if self.values is None and self._shown is None:
            return label_text(label, len(self.variables))
        return ", ".join(texts[a] for texts, a in zip(self._texts, self._domains.places(label), strict=True))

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


def require_size(m: int, n: int, setters: int | None = None) -> None:
    """Refuse a table that is empty or too large, before it is built. By default there are 2m setters."""
    if not 1 <= m <= MAX_VARIABLES:
        raise InputError(f"a table has 1 to {MAX_VARIABLES} variables, not {quoted(m)}")
    if n < 1:
        raise InputError("a table needs at least one state")
    if (m + (setters or 2 * m)) * n > MAX_ENTRIES:
        size = f"{counted(n, 'state')} with {counted(m, 'variable')}"
        raise InputError(f"{size} are past the limit of {MAX_ENTRIES:,} table entries")


def value_text(value: Value) -> str:
    """A value as a file has it, without quotes. Values are told apart by this."""
    return value if isinstance(value, str) else json.dumps(value)


def is_value(value: object) -> bool:
    """Whether a file can hold this as a variable's value."""
    if type(value) is int:
        return abs(value) < 1 << 64
    return isfinite(value) if type(value) is float else type(value) in (str, bool, type(None))


def require_whole_cubes(interface: Interface) -> None:
    if len(interface.states) % interface._domains.size:
        cause = f"{counted(len(interface.states), 'state')} cannot fill cubes of {interface._domains.size:,}"
        raise InputError(f"the distance on the same states is undefined: {cause}; allow added states")


def require_values(values: Sequence[Value]) -> None:
    if not 2 <= len(values) <= MAX_VALUES:
        raise InputError(f"list 2 to {MAX_VALUES} values, not {len(values):,}")
    for value in values:
        if not is_value(value):
            raise InputError(f"{quoted(value)} is no value; give a text, a number, true, false or null")
    if (twice := first_repeat(map(value_text, values))) is not None:
        raise InputError(f"the value {quoted(twice)} is repeated")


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


def fresh_names(wanted: list[str], taken: tuple[str, ...]) -> tuple[str, ...]:
    """The wanted names, with as many primes as it takes for none to be taken."""
    primes = ""
    while not set(taken).isdisjoint(name + primes for name in wanted):
        primes += "'"
    return tuple(name + primes for name in wanted)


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
