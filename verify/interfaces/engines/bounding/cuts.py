"""Cuts: linear inequalities that every candidate within the cap obeys.

The unknowns are h[e] = 1 if the candidate changes entry e, else 0. All that holds for one cap holds for any lower one.
Each kind of cut says that so many of some conditions fail. A core of the entries 0 and 2 gives h[0] + h[2] >= 1:

>>> cut = core([0, 2])
>>> cut.terms, cut.least, cut.shortfall({0: 0.25})
(((0, 1), (2, 1)), 1, 0.75)

Certificates list cuts under "facts". There a packing conflict is a "jam", and a cardinality cut a "crowd" or "pins".
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from verify.interfaces.problem import Problem


@dataclass(frozen=True, eq=False)
class Cut:
    """sum(coefficient * h[entry]) >= least. `reason` is the form in which the checker derives it."""

    terms: tuple[tuple[int, int], ...]
    least: int
    reason: dict[str, Any]

    def shortfall(self, h: Mapping[int, float]) -> float:
        """By how much a fractional point violates the cut."""
        return self.least - sum(coefficient * h.get(entry, 0.0) for entry, coefficient in self.terms)

    def on_representatives(self, problem: Problem) -> "Cut":
        """The same, with each entry's representative in its place."""
        terms: dict[int, int] = {}
        for entry, coefficient in self.terms:
            first = problem.equivalents(entry)[0]
            terms[first] = terms.get(first, 0) + coefficient
        return Cut(tuple(sorted(term for term in terms.items() if term[1])), self.least, self.reason)


def _failing(conditions: Iterable[int], count: int, reason: dict[str, Any]) -> Cut:
    """At least `count` of the conditions fail."""
    terms: dict[int, int] = {}
    for condition in conditions:
        entry, sign = (~condition, -1) if condition < 0 else (condition, 1)
        terms[entry] = terms.get(entry, 0) + sign
        count -= condition < 0
    return Cut(tuple(sorted(term for term in terms.items() if term[1])), count, reason)


def core(conditions: Sequence[int]) -> Cut:
    """No candidate meets all of these conditions."""
    return _failing(conditions, 1, {"core": list(conditions)})


def clique(conditions: Sequence[int]) -> Cut:
    """No candidate meets two of these conditions."""
    return _failing(conditions, len(conditions) - 1, {"clique": list(conditions)})


def pigeons(writes: Sequence[int], size: int) -> Cut:
    """These writes of a variable with so many values lead to one state, which has one neighbour fewer than that."""
    return _failing(writes, len(writes) - (size - 1), {"pigeons": list(writes)})


def packing_conflict(conditions: Sequence[int]) -> Cut:
    """With no added states, the pieces that these conditions form do not fit into the cubes."""
    return _failing(conditions, 1, {"jam": list(conditions)})


def cover(entries: Sequence[int], most: int) -> Cut:
    """Any `most + 1` of these entries of one column weigh more than the cap."""
    return _failing([~entry for entry in entries], len(entries) - most, {"cover": list(entries), "most": most})


def cardinality(problem: Problem, states: Sequence[int], mask: int, label: int) -> Cut:
    """With bits and no added states, at most n / k of these states agree with a label on a mask that has k labels."""
    bits = [i for i in range(problem.m) if mask >> i & 1]
    conditions = []
    for x in states:
        for i in bits:
            entry = x * problem.width + i
            conditions.append(~entry if (problem.reads[x] ^ label) >> i & 1 else entry)
    pattern = "".join(str(label >> i & 1) if i in bits else "*" for i in range(problem.m))
    return _failing(conditions, len(states) - (problem.n >> len(bits)), {"crowd": list(states), "label": pattern})


def pinned(rows: Sequence[Sequence[int]], most: int) -> Cut:
    """The same for any values. Each row has entries that pin the same values at a state of its own."""
    return _failing((e for row in rows for e in row), len(rows) - most, {"pins": [list(row) for row in rows]})
