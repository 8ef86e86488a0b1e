"""Linear inequalities that every candidate within the cap obeys.

The unknowns are h[e] = 1 if the candidate changes entry e, else 0. The *cap* is the heaviest
column that a better candidate may have. All that holds for one cap holds for any lower one.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from verify.interfaces.model import label_text
from verify.interfaces.problem import Problem


@dataclass(frozen=True, eq=False)
class Fact:
    """sum(coefficient * h[entry]) >= least. `reason` is the form in which the checker derives it."""

    terms: tuple[tuple[int, int], ...]
    least: int
    reason: dict[str, Any]

    def shortfall(self, h: Mapping[int, float]) -> float:
        """By how much a fractional point violates the fact."""
        return self.least - sum(coefficient * h.get(entry, 0.0) for entry, coefficient in self.terms)

    def on_leads(self, problem: Problem) -> "Fact":
        """The same, with each entry's lead in its place."""
        terms: dict[int, int] = {}
        for entry, coefficient in self.terms:
            lead = problem.twins(entry)[0]
            terms[lead] = terms.get(lead, 0) + coefficient
        return Fact(tuple(sorted(term for term in terms.items() if term[1])), self.least, self.reason)


def _failing(conditions: Iterable[int], count: int, reason: dict[str, Any]) -> Fact:
    """At least `count` of the conditions fail."""
    terms: dict[int, int] = {}
    for condition in conditions:
        entry, sign = (~condition, -1) if condition < 0 else (condition, 1)
        terms[entry] = terms.get(entry, 0) + sign
        count -= condition < 0
    return Fact(tuple(sorted(term for term in terms.items() if term[1])), count, reason)


def core(conditions: Sequence[int]) -> Fact:
    """No candidate meets all of these conditions."""
    return _failing(conditions, 1, {"core": list(conditions)})


def clique(conditions: Sequence[int]) -> Fact:
    """No candidate meets two of these conditions."""
    return _failing(conditions, len(conditions) - 1, {"clique": list(conditions)})


def jam(conditions: Sequence[int]) -> Fact:
    """With no added states, the pieces that these conditions form do not fit into the cubes."""
    return _failing(conditions, 1, {"jam": list(conditions)})


def cover(entries: Sequence[int], most: int) -> Fact:
    """Any `most + 1` of these entries of one column weigh more than the cap."""
    return _failing([~entry for entry in entries], len(entries) - most, {"cover": list(entries), "most": most})


def crowd(problem: Problem, states: Sequence[int], mask: int, label: int) -> Fact:
    """With no added states, at most n / 2^k of these states agree with a label on k given bits."""
    bits = [i for i in range(problem.m) if mask >> i & 1]
    conditions = []
    for x in states:
        for i in bits:
            entry = x * problem.width + i
            conditions.append(~entry if (problem.reads[x] ^ label) >> i & 1 else entry)
    pattern = "".join(c if i in bits else "*" for i, c in enumerate(label_text(label, problem.m)))
    return _failing(conditions, len(states) - (problem.n >> len(bits)), {"crowd": list(states), "label": pattern})
