"""Proof trees, and the exact reasoning from which they are built.

A case is closed by a Farkas certificate: a weighted sum of cuts and budgets that no choice of the free entries
satisfies. Take the cut h[0] + h[1] >= 1, where both entries weigh 3 in one column with a cap of 2. Three times the cut,
plus the budget -3h[0] - 3h[1] >= -2, gives 0 >= 1.

A sum that can be satisfied may still fix an entry, if its other value would use up more than the sum's *slack*. Each
step notes which earlier choices it needs, so that steps and splits that turn out not to matter are left out of the
proof.

A literal is `e` (entry e is kept) or `~e` (it is changed).
"""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from verify.interfaces.engines.bounding.budgets import Budgets
from verify.interfaces.engines.bounding.cuts import Cut


@dataclass(frozen=True)
class Combination:
    """Nonnegative integer weights on cuts, and on each budget's `changed mass <= cap`."""

    cuts: tuple[tuple[Cut, int], ...]
    budgets: tuple[int, ...]

    def inequality(self, budgets: Budgets, fixed: Mapping[int, int]) -> tuple[dict[int, int], int]:
        """The sum, as coefficients and a right side that is `cap * sum(self.budgets)` too high.

        Coefficients are given for the entries that cuts name or that are fixed as changed. No other is positive.
        """
        sums, least = defaultdict(int, {entry: 0 for entry, value in fixed.items() if value}), 0
        for cut, weight in self.cuts:
            least += weight * cut.least
            for entry, coefficient in cut.terms:
                sums[entry] += weight * coefficient
        scale, multipliers, coefficients = budgets.problem.scale, self.budgets, {}
        for entry, gain in sums.items():
            gain *= scale
            for budget, amount in budgets[entry]:
                gain -= multipliers[budget] * amount
            coefficients[entry] = gain
        return coefficients, least * scale


@dataclass(frozen=True)
class Step:
    """Given the literals it `needs`, a combination forces those it `implies`; if none, it is contradictory.

    In the tree of a part, a case may instead end because it `reaches` the resource vector of that number.
    """

    combination: Combination
    needs: frozenset[int]
    implies: tuple[int, ...] = ()
    reaches: int | None = None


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
    for entry in filter(coefficients.__contains__, reversed(fixed)):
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
        numbers: dict[Cut, int] = {}
        steps: list[dict[str, Any]] = []
        pending = [self]
        while pending:
            case = pending.pop()
            for step in case.steps:
                if step.reaches is not None:
                    steps.append({"reaches": step.reaches})
                    continue
                heaviest_first = sorted(step.combination.cuts, key=lambda pair: -pair[1])
                cuts = [[numbers.setdefault(cut, len(numbers)), weight] for cut, weight in heaviest_first]
                steps.append({"facts": cuts, "budgets": list(step.combination.budgets)})
                if step.implies:
                    steps[-1]["implies"] = list(step.implies)
            if case.split:
                entry, kept, changed = case.split
                steps.append({"split": entry})
                pending += [changed, kept]
        return {"facts": [cut.reason for cut in numbers], "steps": steps}
