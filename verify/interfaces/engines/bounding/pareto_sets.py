"""The Pareto set of one part of a table: the cheapest ways to mend that part, taken alone.

A way to mend a part changes some of its entries. Its *resource vector* lists the changed weight in each column. No one
vector is best: a fault may be mended by changing a reader, (1, 0, 0), or a setter, (0, 0, 1), and which is better
depends on what the other parts put into those columns. So `parts` needs them all.

Most vectors are too dear to matter. Each column has a Lagrange multiplier, and a vector's *Lagrangian cost* is its sum
weighted by those. Only vectors up to a `limit` on that cost are listed.

They are listed by a branch-and-cut tree over the part's entries. A case of the tree ends in one of two ways. Either the
relaxation shows that it costs more than the limit, or the entries that it has changed so far already reach a listed
vector in every column. A case that needs no further change, and reaches no listed vector, adds its own to the list. The
finished tree is the proof that the list misses nothing.

In a switch that cannot be turned on (see `problem`), either the write of 1 at state 0 is changed, in column 2, or else
all that says that state 0 is off: its reader in column 0, and both writes of 0 in column 1.

>>> switch = Problem(m=1, reads=[0, 1], setters=[[0, 0], [0, 1]], weights=[1, 1], cubes=None)
>>> part = ParetoSet(switch, states=[0, 1], multipliers=[1, 1, 1], suspects=[2])
>>> part.list_up_to(3)
>>> sorted(part.vectors)
[(0, 0, 1), (1, 2, 0)]
"""

from collections.abc import Sequence
from fractions import Fraction
from math import ceil, gcd
from operator import ge
from typing import Any

from verify.interfaces.engines.bounding.budgets import PartBudget
from verify.interfaces.engines.bounding.knapsack import lagrangian
from verify.interfaces.engines.bounding.links import links_of
from verify.interfaces.engines.bounding.refutation import Combination, Step
from verify.interfaces.engines.bounding.relaxation import Optimum, Relaxation
from verify.interfaces.engines.bounding.separation import Separator
from verify.interfaces.engines.bounding.tree import Stuck, Tree
from verify.interfaces.problem import Problem

_ROOT_ROUNDS = 50  # of separation
_MAX_EFFORT = 10_000_000  # of one listing


class ParetoSet(Tree):
    """Looks only at the entries of these states, in the columns whose multiplier is not 0.

    `suspects` are entries that hit every core of the part, such as those that the incumbent changes.
    `vectors` holds each resource vector found, with the entries that attain it. Later ones may dominate earlier ones.
    `least` is a lower bound on the Lagrangian cost of the part. It comes from floats until a list has been made.
    """

    def __init__(
        self, problem: Problem, states: Sequence[int], multipliers: Sequence[int], suspects: list[int]
    ) -> None:
        self._weights, self._multipliers = {x: problem.weights[x] for x in states}, multipliers
        budget = PartBudget(problem, self._weights, multipliers)
        unit = sum(multipliers[entry % problem.width] * problem.weight(entry) for entry in suspects)
        columns = [column for column, multiplier in enumerate(multipliers) if multiplier]
        links = links_of(problem, (x * problem.width + column for x in states for column in columns))
        super().__init__(Relaxation(budget, unit), Separator(problem, links))
        self._separator.follow(suspects)
        self.vectors: dict[tuple[int, ...], list[int]] = {}
        self.limit, self.proof = -1, dict[str, Any]()
        value = 0.0
        for _ in range(_ROOT_ROUNDS):
            if (optimum := self._relaxation.solve()) is None:
                raise Stuck
            value = optimum.value
            if not self._separate(optimum):
                break
        grain = gcd(*multipliers)
        self.least = grain * ceil(Fraction(value * (1 - 1e-7)) * unit / grain)

    @property
    def _cap(self) -> int:
        return self.limit

    def list_up_to(self, limit: int) -> None:
        """Raises Stuck if the vectors are too many, after which this object is of no use."""
        if limit <= self.limit:
            return
        self.limit = limit
        proof = self._refute(root=True).to_proof()
        self.proof = {"states": list(self._weights), "limit": limit, "loads": list(map(list, self.vectors)), **proof}
        self.least = min([limit + 1] + [lagrangian(self._multipliers, vector) for vector in self.vectors])

    def _separate(self, optimum: Optimum) -> int:
        return self._relaxation.add(self._separator.cores(optimum.point) + self._separator.cliques(optimum.point))

    def _tighten(self, steps: list[Step], root: bool) -> Step | Optimum:
        while self._spending < _MAX_EFFORT:
            changed, width = [first for first, value in self._fixed.items() if value], self._problem.width
            vector = [0] * width
            for entry in (entry for first in changed for entry in self._problem.equivalents(first)):
                vector[entry % width] += self._weights.get(entry // width, 0) if self._multipliers[entry % width] else 0
            for index, known in enumerate(self.vectors):
                if all(map(ge, vector, known)):
                    return Step(Combination((), ()), frozenset(~first for first in changed), reaches=index)
            self._effort += 300 + 2 * len(self.vectors)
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
            self.vectors[tuple(vector)] = changed
        raise Stuck

    def _open(self, optimum: Optimum) -> list[int]:
        return [entry for entry in optimum.point if entry in self._relaxation.entries and entry not in self._fixed]

    def _entry_to_split(self, optimum: Optimum) -> int:
        return max(self._open(optimum), key=lambda first: (round(optimum.point[first], 3), self._budgets[first]))
