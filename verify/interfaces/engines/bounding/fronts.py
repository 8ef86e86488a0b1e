"""The loads that one part of a table can have, up to a limit on their price."""

from collections.abc import Sequence
from fractions import Fraction
from math import ceil, gcd
from operator import ge
from typing import Any

from verify.checker.interfaces.parts import floor
from verify.interfaces.engines.bounding.budgets import PartBudget
from verify.interfaces.engines.bounding.links import links_of
from verify.interfaces.engines.bounding.refutation import Combination, Step
from verify.interfaces.engines.bounding.relaxation import Optimum, Relaxation
from verify.interfaces.engines.bounding.separation import Separator
from verify.interfaces.engines.bounding.tree import Stuck, Tree
from verify.interfaces.problem import Problem

_ROOT_ROUNDS = 50  # of separation
_MAX_EFFORT = 10_000_000  # of one listing


class Front(Tree):
    """Looks only at the entries of these states in the columns that have a price. `suspects` meet each core of them.

    `loads` holds each load found, with leads that attain it. No load has a price below `least`, as far as floats tell.
    """

    def __init__(self, problem: Problem, states: Sequence[int], prices: Sequence[int], suspects: list[int]) -> None:
        self._weights, self._prices = {x: problem.weights[x] for x in states}, prices
        budget = PartBudget(problem, self._weights, prices)
        unit = sum(prices[entry % problem.width] * problem.weight(entry) for entry in suspects)
        columns = [column for column, price in enumerate(prices) if price]
        links = links_of(problem, (x * problem.width + column for x in states for column in columns))
        super().__init__(Relaxation(budget, unit), Separator(problem, links))
        self._separator.follow(suspects)
        self.loads: dict[tuple[int, ...], list[int]] = {}
        self.limit, self.proof = -1, dict[str, Any]()
        value = 0.0
        for _ in range(_ROOT_ROUNDS):
            if (optimum := self._relaxation.solve()) is None:
                raise Stuck
            value = optimum.value
            if not self._separate(optimum):
                break
        grain = gcd(*prices)
        self.least = grain * ceil(Fraction(value * (1 - 1e-7)) * unit / grain)

    @property
    def _cap(self) -> int:
        return self.limit

    def list_up_to(self, limit: int) -> None:
        """Raises Stuck if the loads are too many, after which the front is of no use."""
        if limit <= self.limit:
            return
        self.limit = limit
        proof = self._refute(root=True).to_proof()
        self.proof = {"states": list(self._weights), "limit": limit, "loads": list(map(list, self.loads)), **proof}
        self.least = floor(self._prices, list(self.loads), limit)

    def _separate(self, optimum: Optimum) -> int:
        return self._relaxation.add(self._separator.cores(optimum.point) + self._separator.cliques(optimum.point))

    def _tighten(self, steps: list[Step], root: bool) -> Step | Optimum:
        while self._spending < _MAX_EFFORT:
            changed, width = [lead for lead, value in self._fixed.items() if value], self._problem.width
            load = [0] * width
            for entry in (entry for lead in changed for entry in self._problem.twins(lead)):
                load[entry % width] += self._weights.get(entry // width, 0) if self._prices[entry % width] else 0
            for index, known in enumerate(self.loads):
                if all(map(ge, load, known)):
                    return Step(Combination((), ()), frozenset(~lead for lead in changed), reaches=index)
            self._effort += 300 + 2 * len(self.loads)
            optimum, step = self._relaxation.solve(), self._deduce()
            if step and not step.implies:
                return step
            if optimum is None:  # the floats have failed
                break
            if step:
                self._apply(step, steps)
            if self._separate(optimum) or (
                step and any(literal < 0 or literal in optimum.point for literal in step.implies)
            ):
                continue
            if self._open(optimum):
                return optimum
            self.loads[tuple(load)] = changed
        raise Stuck

    def _open(self, optimum: Optimum) -> list[int]:
        return [entry for entry in optimum.point if entry in self._relaxation.entries and entry not in self._fixed]

    def _lead_to_split(self, optimum: Optimum) -> int:
        return max(self._open(optimum), key=lambda lead: (round(optimum.point[lead], 3), self._budgets[lead]))
