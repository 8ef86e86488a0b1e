"""A smaller linear programme for a table of bits with many scattered faults, by sifting.

Most faults are never worth keeping, as that would tear their cubes apart. But each needs a few cores to show it, and
the simplex method spends its steps on weighing those again whenever the columns' duals move. So such an entry is *held*
at 1, and its cores are left out.

Holding an entry is a guess, which a proof may not use. So the duals are completed afterwards, by a greedy dual ascent.
A held entry has a *demand*: its reduced cost. Cores through it are weighed until that is used up, from the reduced
costs of the entries around it. Say a faulty write costs 3, and forms a core with each of two other entries that cost 2.
Then those cores get the weights 2 and 1, and nothing is gained by keeping the write. Where the ascent falls short, the
entry is let go, and its cores join the programme. It is held again once it has long stayed at 1.
"""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any

import highspy
import numpy as np

from verify.interfaces.engines.bounding import cuts
from verify.interfaces.engines.bounding.compiled_paths import CompiledPaths, can_compile
from verify.interfaces.engines.bounding.cuts import Cut
from verify.interfaces.engines.bounding.paths import VIOLATION, Point
from verify.interfaces.engines.bounding.refutation import Combination
from verify.interfaces.engines.bounding.relaxation import PRECISION, TIDINESS, Optimum, Relaxation
from verify.interfaces.problem import Core, Problem

_LET_GO = 20  # entries in one round
_PATIENCE = 20  # solves at 1, after which an entry is held. It doubles each time that the entry is let go.


def pays_to_sift(problem: Problem) -> bool:
    """With added states, uneven masses and large cubes, the tree is long and `parts` cannot list the repairs."""
    is_hard = problem.cubes is None and problem.m >= 4 and len(set(problem.weights) - {0}) > 1
    return is_hard and problem.is_plain and can_compile(problem) and not problem.is_large


class Sifting(Relaxation):
    """Follows on from the `point` of a whole programme. It may hold the `suspects`, and does so if the point has 1."""

    probes = 0  # they would take most of the time, and the tree is no smaller for them

    def __init__(self, whole: Relaxation, point: Point, suspects: Iterable[int], paths: CompiledPaths) -> None:
        super().__init__(whole.budgets, whole.unit)
        problem, self._paths = self.problem, paths
        count = problem.n * problem.width
        # These arrays have a place for each entry.
        self._firsts = np.array([problem.equivalents(entry)[0] for entry in range(count)])
        self._masses = np.repeat([self.in_units(weight) for weight in problem.weights], problem.width)
        self._least_demands = 2 * TIDINESS * np.bincount(self._firsts, self._masses, count) + 1e-8
        self._fixed, self._held = np.full(count, -1), np.zeros(count, bool)  # by the tree, at 0 or 1; and by a guess
        self._until, self._patience = np.full((2, count), _PATIENCE)

        self._suspects = np.array([e for e in suspects if self._firsts[e] == e and problem.weight(e)], np.int64)
        self._held[self._suspects] = self._are_changed(point)
        self._core = lru_cache(1 << 16)(cuts.core)  # so that a proof lists each once
        self._has_point = False
        self._ascent: tuple[list[tuple[Core, float]], Any] | None = None
        self.name(self._suspects.tolist())
        self.add(cut for cut in whole.cuts if not self._is_idle(cut))

    def _are_changed(self, point: Point) -> Any:
        return np.array([point.get(entry, 0.0) for entry in self._suspects.tolist()]) > 1 - VIOLATION

    def _is_idle(self, cut: Cut) -> bool:
        """Whether it is a core that a held entry hits."""
        return "core" in cut.reason and any(self._held[e] and self._fixed[e] != 0 for e, _ in cut.terms)

    def name(self, entries: Iterable[int]) -> None:
        new = np.array([entry for entry in entries if entry not in self.entries], np.int64)
        super().name(new.tolist())
        self._set_bounds(new[self._held[new] | (self._fixed[new] >= 0)])

    def bound(self, entry: int, low: int, high: int) -> None:
        """The further cores may force entries that have no variable."""
        self._fixed[entry] = low if low == high else -1
        if (variable := self.entries.get(entry)) is not None:
            self._highs.changeColBounds(variable, high if self._held[entry] else low, high)
            self._free[variable] = low < high

    def _set_bounds(self, entries: Any) -> None:
        for entry, value in zip(entries.tolist(), self._fixed[entries].tolist(), strict=True):
            self.bound(entry, *((0, 1) if value < 0 else (value, value)))

    def solve(self) -> Optimum | None:
        optimum = super().solve()
        self._has_point, self._ascent = optimum is not None, None
        if optimum:
            moved = self._suspects[~self._are_changed(optimum.point)]
            self._until[moved] = self._solves + self._patience[moved]
        return optimum

    def _reduced_costs(self) -> Any:
        count = len(self._held)
        costs = np.bincount(self._firsts, np.tile(self.multipliers(), self.problem.n) * self._masses, count)
        if self._has_point:
            costs[list(self.entries)] = self._highs.getSolution().col_dual[1:]
        else:  # the duals are a ray
            for cut, weight in super().combination().cuts:
                for entry, coefficient in cut.terms:
                    costs[entry] -= coefficient * weight / PRECISION
        return costs

    def _ascended(self) -> tuple[list[tuple[Core, float]], Any]:
        """The further cores for the last duals, with their weights, and the demand that each entry has left."""
        if self._ascent is None:
            spare, is_held = self._reduced_costs(), self._held & (self._fixed < 0)
            spare[self._fixed == 0] = np.inf
            spare[(self._fixed == 1) | is_held & (spare < self._least_demands)] = 0.0
            cores = self._paths.pack(spare, np.flatnonzero(is_held & (spare > 0)))
            self.effort += self._paths.effort
            self._ascent = cores, np.where(is_held & (spare > self._least_demands), spare, 0.0)
        return self._ascent

    def combination(self) -> Combination:
        own = super().combination()
        more = ((self._core(core), round(weight * PRECISION)) for core, weight in self._ascended()[0])
        return Combination((*own.cuts, *more), own.budgets)

    def widen(self) -> bool:
        cores, left = self._ascended()
        short = np.flatnonzero(left)
        chosen = short[np.argsort(-left[short], kind="stable")[:_LET_GO]]
        if not (entries := set(chosen.tolist())):
            return False
        self._held[chosen] = False
        self._patience[chosen] = np.minimum(2 * self._patience[chosen], 1 << 30)
        self._until[chosen] = self._solves + self._patience[chosen]
        self._set_bounds(chosen)
        self.add(self._core(core) for core, _ in cores if not entries.isdisjoint(core))
        return True

    def forget(self, age: int) -> None:
        super().forget(age)
        suspects = self._suspects
        if not len(still := suspects[(self._until[suspects] < self._solves) & ~self._held[suspects]]):
            return
        self._held[still] = True
        self._set_bounds(still)
        # To drop a row that is tight would cost the basis. So it is loosened now, and dropped next time.
        for row, cut in enumerate(self.cuts):
            if self._is_idle(cut):
                self._highs.changeRowBounds(self.budgets.count + row, -highspy.kHighsInf, highspy.kHighsInf)
                self._known.discard((cut.terms, cut.least))
                self._last_used[row] = -age
