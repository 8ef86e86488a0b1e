"""An interface's table and sample measure, straight from the definitions."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from math import gcd, lcm
from typing import Any

from ..reading import field, fraction, require, typed


@dataclass(frozen=True)
class Table:
    """Bit i of `reads[x]` is reader i at state x; `setters[2 * i + a][x]` is the state after writing a to i.

    Entry `x * 3m + k` is state x's cell in column k: the m readers, then the 2m setters.
    """

    variables: Sequence[str]
    states: Sequence[str]
    reads: Sequence[int]
    setters: Sequence[Sequence[int]]

    @property
    def m(self) -> int:
        return len(self.variables)

    @property
    def n(self) -> int:
        return len(self.states)


def read_label(text: Any, m: int) -> int:
    require(len(typed(text, str, "a label")) == m and set(text) <= set("01"), f"a label is not {m} bits")
    return int(text[::-1], 2)


def read_table(model: Any, order: list[Any]) -> Table:
    """Read a model, numbering its states in the given order."""
    rows = field(model, "states", dict)
    index = {typed(name, str, "a state's name"): x for x, name in enumerate(order)}
    require(rows and len(index) == len(order) and set(index) == set(rows), "the states are not listed once each")
    variables = model.get("variables")
    if type(variables) is int and 0 < variables <= 64:
        variables = [str(i + 1) for i in range(variables)]
    names = [typed(name, str, "a variable's name") for name in typed(variables, list, "'variables'")]
    require(names and len(set(names)) == len(names), "the variables are not listed once each")
    reads, images = [], []
    for state in order:
        reads.append(read_label(field(rows[state], "reads", str), len(names)))
        pairs = field(rows[state], "writes", list)
        require([len(typed(pair, list, "a pair of writes")) for pair in pairs] == [2] * len(names), "a row is uneven")
        targets = [typed(target, str, "a write's target") for pair in pairs for target in pair]
        require(all(target in index for target in targets), "a write leads to an unknown state")
        images.append([index[target] for target in targets])
    return Table(names, order, reads, list(zip(*images, strict=True)))


def read_measure(table: Table, problem: dict[str, Any], proof: dict[str, Any]) -> list[int]:
    """The sample measure, as whole weights with no common factor.

    Geometric runs need a linear system solved. The proof gives the solution and we check the
    equation, which has no other.
    """
    listed = field(problem["interface"], "start", dict)
    require(set(listed) <= set(table.states), "the start names an unknown state")
    masses = [fraction(listed.get(state, "0"), "a start mass") for state in table.states]
    scale = 1
    for denominator in {mass.denominator for mass in masses}:
        require((scale := lcm(scale, denominator)).bit_length() <= 1 << 18, "the start masses have too many digits")
    weights = [mass.numerator * (scale // mass.denominator) for mass in masses]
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
        a, b, writes, total = mean.numerator, mean.denominator, 2 * table.m, sum(weights)
        for mu, nu, moved in zip(weights, start, _step(table, weights), strict=True):
            balanced = scale * ((a + b) * writes * mu - a * moved) == b * writes * total * nu
            require(balanced, "the measure is not that of the runs")
    common = gcd(*weights)
    return [weight // common for weight in weights]


def _step(table: Table, weights: list[int]) -> list[int]:
    """The weights after one uniformly random write, times 2m."""
    after = [0] * table.n
    for setter in table.setters:
        for x, weight in enumerate(weights):
            after[setter[x]] += weight
    return after


def mass(weights: Sequence[int], states: set[int]) -> Fraction:
    return Fraction(sum(weights[x] for x in states), sum(weights))
