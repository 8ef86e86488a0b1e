"""Proof trees, and the exact reasoning from which they are built.

A literal is `e` (entry e is kept) or `~e` (it is changed).
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from verify.interfaces.engines.facts import Fact
from verify.interfaces.problem import Problem


@dataclass(frozen=True)
class Combination:
    """Nonnegative integer weights on facts, and on each column's `changed mass <= cap`."""

    facts: tuple[tuple[Fact, int], ...]
    columns: tuple[int, ...]

    def inequality(self, problem: Problem, entries: Iterable[int]) -> tuple[dict[int, int], int]:
        """The sum, as coefficients on the given entries and a right side that is `cap * sum(columns)` too high.

        The entries must include those of the facts. No other entry has a positive coefficient.
        """
        sums, least = dict.fromkeys(entries, 0), 0
        for fact, weight in self.facts:
            least += weight * fact.least
            for entry, coefficient in fact.terms:
                sums[entry] += weight * coefficient
        width, weights, columns, scale = problem.width, problem.weights, self.columns, problem.scale
        return {e: c * scale - columns[e % width] * weights[e // width] for e, c in sums.items()}, least * scale


@dataclass(frozen=True)
class Step:
    """Given the literals it `needs`, a combination forces those it `implies`; if none, it is contradictory."""

    combination: Combination
    needs: frozenset[int]
    implies: tuple[int, ...] = ()


def slack(coefficients: Mapping[int, int], least: int, fixed: Mapping[int, int]) -> int:
    """How far the left side of an inequality can exceed the right, once some entries are fixed."""
    return sum(c for entry, c in coefficients.items() if fixed.get(entry, c > 0)) - least


def deduce(combination: Combination, coefficients: dict[int, int], room: int, fixed: dict[int, int]) -> Step | None:
    """What follows from a combination that has this much slack, with as few late literals needed as will do."""
    implies: list[int] = []
    if room >= 0:
        forced = [entry for entry, c in coefficients.items() if abs(c) > room and entry not in fixed]
        if not forced:
            return None
        implies = [~entry if coefficients[entry] > 0 else entry for entry in forced]
        room -= min(abs(coefficients[entry]) for entry in forced)
    needs = []
    for entry in reversed(fixed):
        loss = -coefficients[entry] if fixed[entry] else coefficients[entry]
        if room + loss >= 0:
            needs.append(~entry if fixed[entry] else entry)
        elif loss > 0:
            room += loss
    return Step(combination, frozenset(needs), tuple(implies))


@dataclass
class Refutation:
    """Why no candidate within the cap agrees with the literals in `needs`: steps, then a split unless they close."""

    needs: frozenset[int]
    steps: list[Step] = field(default_factory=list)
    split: "tuple[int, Refutation, Refutation] | None" = None  # the entry, its kept case and its changed case

    def after(self, steps: list[Step]) -> "Refutation":
        """Put those of the steps in front whose conclusions are needed."""
        for step in reversed(steps):
            if used := tuple(literal for literal in step.implies if literal in self.needs):
                self.needs = self.needs.difference(used) | step.needs
                self.steps.insert(0, Step(step.combination, frozenset(), used))
        return self

    def to_proof(self) -> dict[str, Any]:
        numbers: dict[Fact, int] = {}
        steps: list[dict[str, Any]] = []
        pending = [self]
        while pending:
            case = pending.pop()
            for step in case.steps:
                heaviest_first = sorted(step.combination.facts, key=lambda pair: -pair[1])
                facts = [[numbers.setdefault(fact, len(numbers)), weight] for fact, weight in heaviest_first]
                steps.append({"facts": facts, "columns": list(step.combination.columns)})
                if step.implies:
                    steps[-1]["implies"] = list(step.implies)
            if case.split:
                entry, kept, changed = case.split
                steps.append({"split": entry})
                pending += [changed, kept]
        return {"kind": "tree", "facts": [fact.reason for fact in numbers], "steps": steps}
