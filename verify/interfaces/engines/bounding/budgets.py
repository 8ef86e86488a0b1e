"""The resource constraints of a tree: which budget pays for a changed entry, and how much.

In a whole table each column is a budget. In one part of a table there is a single budget, the Lagrangian sum of the
columns.
"""

from collections.abc import Mapping, Sequence

from verify.interfaces.problem import Problem

Charge = tuple[int, int]  # a budget, and an amount


class Budgets(dict[int, tuple[Charge, ...]]):
    """For each entry that has been asked for, what changing it and its equivalent costs. Each column is a budget."""

    def __init__(self, problem: Problem) -> None:
        self.problem, self.count = problem, problem.budgets

    def __missing__(self, entry: int) -> tuple[Charge, ...]:
        amounts: dict[int, int] = {}
        for budget, amount in map(self._charge, self.problem.equivalents(entry)):
            amounts[budget] = amounts.get(budget, 0) + amount
        charges = self[entry] = tuple(amounts.items())
        return charges

    def _charge(self, entry: int) -> Charge:
        return self.problem.budget(entry), self.problem.weight(entry)

    def weighted_cost(self, entry: int, multipliers: Sequence[int]) -> int:
        return sum(multipliers[budget] * amount for budget, amount in self[entry])


class PartBudget(Budgets):
    """One budget, which pays for the entries of some states, at the `multipliers` of their columns."""

    def __init__(self, problem: Problem, weights: Mapping[int, int], multipliers: Sequence[int]) -> None:
        self.problem, self.count, self._weights, self._multipliers = problem, 1, weights, multipliers

    def _charge(self, entry: int) -> Charge:
        x, column = divmod(entry, self.problem.width)
        return 0, self._multipliers[column] * self._weights.get(x, 0)
