"""The Pareto set of one part of a table: the cheapest ways to make that part lawful, taken alone.

A part is a set of states. To make it behave like a record, some of its entries must change (`problem` defines these
words). The *resource vector* of such a repair lists the changed weight in each column. No one vector is best: a fault
may be repaired by changing a reader, (1, 0, 0), or a setter, (0, 0, 1), and which is better depends on what the other
parts put into those columns. So `parts` needs them all.

Most vectors are too dear to matter. Each column has a Lagrange multiplier, and a vector's *Lagrangian cost* is its sum
weighted by those. Only vectors up to a `limit` on that cost are listed.

They are listed by a branch-and-cut tree, which fixes the part's entries as kept or changed. A case of the tree ends in
one of two ways. Either the linear relaxation shows that it costs more than the limit, or what it has changed so far is
already no lighter than some listed vector in any column. A case that needs no further change, and has not ended, adds
its own vector to the list. So the finished tree proves that each repair within the limit is no lighter than a listed
vector. The list may also hold a few dominated vectors, which do no harm.

Take one bit, and a switch that cannot be turned on: state 0 reads 0, and writing 1 there stays at state 0. The columns
are the reader, the write of 0 and the write of 1. One repair sends that write to state 1, which gives (0, 0, 1). The
other lets state 0 read 1. Then both writes of 0 must lead to a new state that reads 0, which gives (1, 2, 0). New
states cost nothing, and `cubes=None` allows them.

>>> switch = Problem(m=1, reads=[0, 1], setters=[[0, 0], [0, 1]], weights=[1, 1], cubes=None)
>>> part = ParetoSet(switch, states=[0, 1], multipliers=[1, 1, 1], suspects=[2])  # entry 2: write 1 at state 0
>>> part.list_up_to(3)
>>> sorted(part.vectors)
[(0, 0, 1), (1, 2, 0)]
"""

from collections.abc import Sequence
from fractions import Fraction
from itertools import chain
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
_EFFORT_OF_ROUND = 300


class ParetoSet(Tree):
    """Looks only at the entries of these states, in the columns whose multiplier is not 0. Some multiplier is not 0.

    `suspects` are the entries that some known repair changes. The search for cores starts at them, so a poor choice
    weakens the bound, but cannot make it false.
    `vectors` holds each resource vector found, with the entries that attain it.
    `least` is a lower bound on the Lagrangian cost of the part. It comes from floats until a list has been made.
    Stuck is raised if the vectors are too many or the floats fail. After that the object is of no use.
    """

    def __init__(
        self, problem: Problem, states: Sequence[int], multipliers: Sequence[int], suspects: list[int]
    ) -> None:
        self._weights, self._multipliers = {x: problem.weights[x] for x in states}, multipliers
        self.recipe = states, multipliers, suspects
        budget = PartBudget(problem, self._weights, multipliers)
        # The relaxation counts in multiples of the known repair's cost, which keeps its floats near 1.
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
        divisor = gcd(*multipliers)  # of every cost
        self.least = divisor * ceil(Fraction(value * (1 - 1e-7)) * unit / divisor)

    @property
    def _cap(self) -> int:
        return self.limit

    def list_up_to(self, limit: int) -> None:
        if limit <= self.limit:
            return
        self.limit = limit
        proof = self._refute(root=True).to_proof()
        self.proof = {"states": list(self._weights), "limit": limit, "loads": list(map(list, self.vectors)), **proof}
        self.least = min([limit + 1] + [lagrangian(self._multipliers, vector) for vector in self.vectors])

    def _separate(self, optimum: Optimum) -> int:
        """Add cuts that the fractional optimum violates, and count them."""
        return self._relaxation.add(self._separator.cores(optimum.point) + self._separator.cliques(optimum.point))

    def _tighten(self, steps: list[Step], root: bool) -> Step | Optimum:
        while self._spending < _MAX_EFFORT:
            changed = [entry for entry, is_changed in self._fixed.items() if is_changed]
            vector = self._vector(changed)
            for index, listed in enumerate(self.vectors):
                if all(map(ge, vector, listed)):  # the case ends with no inequality, by its changes (~entry) alone
                    return Step(Combination((), ()), frozenset(~entry for entry in changed), reaches=index)
            self._effort += _EFFORT_OF_ROUND + 2 * len(self.vectors)
            optimum, step = self._relaxation.solve(), self._deduce()
            if step and not step.implies:  # the case costs more than the limit
                return step
            if optimum is None:  # the floats have failed
                break
            if step:
                self._apply(step, steps)
            # An entry that was just fixed as changed, or as kept against the optimum, calls for another round.
            outdated = step and any(literal < 0 or literal in optimum.point for literal in step.implies)
            if self._separate(optimum) or outdated:
                continue
            if self._open(optimum):
                return optimum
            self.vectors[vector] = changed
        raise Stuck

    def _vector(self, changed: list[int]) -> tuple[int, ...]:
        """The tree fixes one entry of each set that can only change together, so all of its set count."""
        vector = [0] * self._problem.width
        for entry in chain.from_iterable(map(self._problem.equivalents, changed)):
            state, column = divmod(entry, len(vector))
            vector[column] += self._weights.get(state, 0) if self._multipliers[column] else 0
        return tuple(vector)

    def _open(self, optimum: Optimum) -> list[int]:
        """The entries that the optimum changes, at least in part, and that are not yet fixed."""
        return [entry for entry in optimum.point if entry in self._relaxation.entries and entry not in self._fixed]

    def _entry_to_split(self, optimum: Optimum) -> int:
        return max(self._open(optimum), key=lambda entry: (round(optimum.point[entry], 3), self._budgets[entry]))
