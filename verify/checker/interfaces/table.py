"""An interface's table and sample measure, straight from the definitions."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from itertools import accumulate
from math import gcd, lcm, prod
from typing import Any

from ..reading import field, fraction, require, typed


@dataclass(frozen=True)
class Table:
    """Variable i has `sizes[i]` values, which are numbered from 0. `values` names them, unless they are bits.

    `readings[x][i]` is what variable i reads at state x. A reading that is no listed value has a negative number, the
    same for the same text. `setters[c][x]` is the state after write number c of `writes`.
    Entry `x * width + c` is state x's cell in column c: the m readers, then the setters.
    """

    variables: Sequence[str]
    states: Sequence[str]
    readings: Sequence[tuple[int, ...]]
    setters: Sequence[Sequence[int]]
    sizes: Sequence[int]
    values: Sequence[Sequence[Any]] | None = None

    @cached_property
    def m(self) -> int:
        return len(self.variables)

    @cached_property
    def n(self) -> int:
        return len(self.states)

    @cached_property
    def width(self) -> int:
        return self.m + len(self.setters)

    @cached_property
    def writes(self) -> list[tuple[int, int]]:
        """The variable and the value of each setter."""
        return [(i, a) for i, size in enumerate(self.sizes) for a in range(size)]

    @cached_property
    def firsts(self) -> list[int]:
        """Setter `firsts[i] + a` writes a to variable i."""
        return list(accumulate(self.sizes, initial=0))

    @cached_property
    def cube_size(self) -> int:
        return prod(self.sizes)

    @cached_property
    def is_binary(self) -> bool:
        """Whether all variables have two values and read no others."""
        return max(self.sizes) == 2 and min(map(min, self.readings)) >= 0

    def pin(self, entry: int) -> tuple[int, int, int]:
        """(y, i, a): if the entry is kept, then variable i has the value a at state y."""
        x, column = divmod(entry, self.width)
        if column < self.m:
            return x, column, self.readings[x][column]
        return self.setters[column - self.m][x], *self.writes[column - self.m]

    @cached_property
    def _places(self) -> list[dict[str, int]]:
        return [{repr(value): a for a, value in enumerate(listed)} for listed in self.values or ()]

    @cached_property
    def _labels(self) -> dict[str, tuple[int, ...]]:
        """Those that have been read. Many states have the same."""
        return {}

    def read_label(self, label: Any) -> tuple[int, ...]:
        if (text := repr(label)) not in self._labels:
            self._labels[text] = self._read_label(label)
        return self._labels[text]

    def _read_label(self, label: Any) -> tuple[int, ...]:
        if self.values is None:
            require(
                len(typed(label, str, "a label")) == self.m and not label.strip("01"), f"a label is not {self.m} bits"
            )
            return tuple(map(int, label))
        require(len(typed(label, list, "a label")) == self.m, "a label does not have a value for each variable")
        places = tuple(known.get(repr(value), -1) for known, value in zip(self._places, label, strict=True))
        require(min(places) >= 0, "a label holds an unknown value")
        return places


def read_table(model: Any, order: list[Any]) -> Table:
    """Read a model, numbering its states in the given order."""
    rows = field(model, "states", dict)
    index = {typed(name, str, "a state's name"): x for x, name in enumerate(order)}
    require(rows and len(index) == len(order) and set(index) == set(rows), "the states are not listed once each")
    blank, others = _without_states(model.get("variables"), model.get("order")), dict[str, int]()
    readings, images = [], []
    for state in order:
        reads = typed(rows[state], dict, "a row").get("reads")
        readings.append(_read_reading(blank, reads, others))
        lists = field(rows[state], "writes", list)
        require([len(typed(ends, list, "a variable's writes")) for ends in lists] == blank.sizes, "a row is uneven")
        images.append([index.get(end, -1) if type(end) is str else -1 for ends in lists for end in ends])
        require(min(images[-1]) >= 0, "a write leads to an unknown state")
    return replace(blank, states=order, readings=readings, setters=list(zip(*images, strict=True)))


def _without_states(variables: Any, order: Any) -> Table:
    """JSON objects have no order, so a mapping of variables comes with one."""
    require((order is None) != (type(variables) is dict), "only a mapping of variables has an order, and it needs one")
    values = None
    if type(variables) is int and 0 < variables <= 64:
        variables = [str(i + 1) for i in range(variables)]
    elif type(variables) is dict:
        require(
            sorted(map(repr, typed(order, list, "'order'"))) == sorted(map(repr, variables)),
            "'order' is of other variables",
        )
        values, variables = [typed(variables[name], list, "a variable's values") for name in order], order
        for listed in values:
            require(not any(isinstance(value, list | dict) for value in listed), "a value is no text or number")
            require(len(set(map(repr, listed))) == len(listed) >= 2, "a variable's values are too few, or repeated")
    names = [typed(name, str, "a variable's name") for name in typed(variables, list, "'variables'")]
    require(names and len(set(names)) == len(names), "the variables are not listed once each")
    return Table(names, [], [], [], [len(listed) for listed in values] if values else [2] * len(names), values)


def _read_reading(table: Table, reads: Any, others: dict[str, int]) -> tuple[int, ...]:
    """A label in which `{"unlisted": TEXT}` may stand for a value. `others` numbers those texts."""
    if table.values is None or dict not in map(type, typed(reads, list, "a reading")):
        return table.read_label(reads)
    require(len(reads) == table.m, "a reading does not have a value for each variable")
    places = list(
        table.read_label(
            [listed[0] if type(it) is dict else it for it, listed in zip(reads, table.values, strict=True)]
        )
    )
    for i, reading in enumerate(reads):
        if type(reading) is dict:
            require(len(reading) == 1, "an unlisted reading has other keys")
            places[i] = others.setdefault(field(reading, "unlisted", str), -1 - len(others))
    return tuple(places)


def read_measure(table: Table, problem: dict[str, Any], proof: dict[str, Any]) -> list[int]:
    """The sample measure, as whole weights with no common factor.

    Geometric runs need a linear system solved. The proof gives the solution and we check the
    equation, which has no other.
    """
    listed = field(problem["interface"], "start", dict)
    require(set(listed) <= set(table.states), "the start names an unknown state")
    texts = [typed(listed.get(state, "0"), str, "a start mass") for state in table.states]
    masses = {text: fraction(text, "a start mass") for text in set(texts)}
    scale = 1
    for denominator in {mass.denominator for mass in masses.values()}:
        require((scale := lcm(scale, denominator)).bit_length() <= 1 << 18, "the start masses have too many digits")
    whole = {text: mass.numerator * (scale // mass.denominator) for text, mass in masses.items()}
    weights = [whole[text] for text in texts]
    require(sum(weights) == scale, "the start masses do not sum to 1")
    require(("run_mean" in problem) != ("run_length" in problem), "the problem needs a run mean or a run length")
    if "run_length" in problem:
        require(0 <= field(problem, "run_length", int) <= 100_000, "the run length is out of range")
        for _ in range(problem["run_length"]):
            weights = _step(table, weights)
    elif mean := fraction(problem["run_mean"], "the run mean"):
        start, weights = weights, [fraction(text, "a weight").numerator for text in field(proof, "measure", list)]
        require(len(weights) == table.n and any(weights), "the measure does not give each state a weight")
        # (1 + mean) mu = start + mean mu P, cleared of denominators.
        a, b, writes, total = mean.numerator, mean.denominator, len(table.setters), sum(weights)
        for mu, nu, moved in zip(weights, start, _step(table, weights), strict=True):
            balanced = scale * ((a + b) * writes * mu - a * moved) == b * writes * total * nu
            require(balanced, "the measure is not that of the runs")
    common = gcd(*weights)
    return [weight // common for weight in weights]


def _step(table: Table, weights: list[int]) -> list[int]:
    """The weights after one uniformly random write, times the number of setters."""
    after = [0] * table.n
    for setter in table.setters:
        for x, weight in enumerate(weights):
            after[setter[x]] += weight
    return after


def mass(weights: Sequence[int], states: set[int]) -> Fraction:
    return Fraction(sum(weights[x] for x in states), sum(weights))
