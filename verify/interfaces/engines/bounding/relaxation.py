"""The linear relaxation over the cuts found so far, solved by HiGHS.

It lets each entry be changed by a fraction, and minimises the heaviest column. With the one cut h[0] + h[1] >= 1, on
entries of weight 1 in different columns, it changes each by a half, and its value is 1/2. Weights are whole, so the
bound is 1.

Its floats only guide the search. The duals are rounded to integers and added up exactly before they prove anything.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import highspy
import numpy as np

from verify.interfaces.engines.bounding.budgets import Budgets
from verify.interfaces.engines.bounding.cuts import Cut
from verify.interfaces.engines.bounding.refutation import Combination
from verify.runtime.highs import solver

TIDINESS = 1e-5  # the cost of any changed mass; it keeps the slack budgets from wandering
PRECISION = 1 << 32
_NOISE = 1e-9
_INFINITY = highspy.kHighsInf


@dataclass(frozen=True)
class Optimum:
    """A value that bounds the heaviest budget from below, in units, and the entries that are not 0 in its point."""

    value: float
    point: dict[int, float]


class Relaxation:
    """Minimise t subject to the cuts and to `changed weight / unit <= t` in each budget.

    Equivalent entries share a variable. It is made when a cut first names one of them; until then they count as kept.
    """

    probes = 6  # of entries, that a split is worth

    def __init__(self, budgets: Budgets, unit: int) -> None:
        self.budgets, self.problem, self.unit = budgets, budgets.problem, unit
        self.entries: dict[int, int] = {}  # representative -> variable; variable 0 is t
        self.cuts: list[Cut] = []
        self._known: set[tuple[object, int]] = set()
        self._last_used = np.zeros(0, dtype=np.int64)
        # For each variable: its entries, whether it is free, and its two charges as budgets and shares of the unit.
        self._equivalents: list[tuple[int, ...]] = [()]
        self._free, self._payers, self._shares = np.zeros(1, bool), np.zeros((1, 2), np.int64), np.zeros((1, 2))
        self._solves = 0
        self._duals = np.zeros(budgets.count)
        self.effort = 0
        self._highs = highs = solver(presolve="off")
        highs.setOptionValue("simplex_dual_edge_weight_strategy", 1)  # Devex: cheap to restart after each change
        highs.addCol(1.0, 0.0, _INFINITY, 0, [], [])
        for _ in range(budgets.count):
            highs.addRow(0.0, _INFINITY, 1, [0], [1.0])

    def in_units(self, weight: int) -> float:
        """A weight as the programme sees it. One far above the unit is kept anyway, and is cut short."""
        return min(weight, 4 * self.unit) / self.unit

    def add(self, cuts: Iterable[Cut]) -> int:
        """Add the cuts that are new, and count them."""
        new = []
        for cut in (cut.on_representatives(self.problem) for cut in cuts):
            if (key := (cut.terms, cut.least)) not in self._known:
                self._known.add(key)
                new.append(cut)
        if new:
            terms = [term for cut in new for term in cut.terms]
            self.name(entry for entry, _ in terms)
            starts = np.cumsum([0] + [len(cut.terms) for cut in new[:-1]])
            row = [self.entries[entry] for entry, _ in terms], [coefficient for _, coefficient in terms]
            self._highs.addRows(len(new), [f.least for f in new], [_INFINITY] * len(new), len(terms), starts, *row)
            self._last_used = np.append(self._last_used, np.full(len(new), self._solves))
            self.cuts += new
        return len(new)

    def name(self, entries: Iterable[int]) -> None:
        """Give these a variable each, if they have none."""
        if not (new := [entry for entry in dict.fromkeys(entries) if entry not in self.entries]):
            return
        self.entries.update((entry, k) for k, entry in enumerate(new, len(self._equivalents)))
        self._equivalents += map(self.problem.equivalents, new)
        charges = [(*self.budgets[entry], (0, 0))[:2] for entry in new]
        payers = np.array([[budget for budget, _ in pair] for pair in charges])
        shares = np.array([[self.in_units(amount) for _, amount in pair] for pair in charges])
        paid = shares > 0
        starts, bounds = np.cumsum(paid.sum(1)) - paid.sum(1), (np.zeros(len(new)), np.ones(len(new)))
        self._highs.addCols(
            len(new), TIDINESS * shares.sum(1), *bounds, paid.sum(), starts, payers[paid], -shares[paid]
        )
        self._free = np.append(self._free, np.ones(len(new), bool))
        self._payers, self._shares = np.vstack([self._payers, payers]), np.vstack([self._shares, shares])

    def bound(self, entry: int, low: int, high: int) -> None:
        self._highs.changeColBounds(variable := self.entries[entry], low, high)
        self._free[variable] = low < high

    def too_heavy(self, rooms: Sequence[int]) -> list[int]:
        """The free entries that may not fit into what is left of their budgets."""
        left = np.array([self.in_units(room) for room in rooms])[self._payers]
        return self._free_among((self._shares > left * (1 - _NOISE)).any(1))

    def too_dear(self, combination: Combination, room: int) -> list[int]:
        """The free entries for which the budgets of a combination may pay more than `room`."""
        if not (total := sum(combination.budgets)):
            return []
        multipliers = np.array([multiplier / total for multiplier in combination.budgets])[self._payers]
        return self._free_among(
            (self._shares * multipliers).sum(1) > min(room, 8 * total * self.unit) / (total * self.unit)
        )

    def _free_among(self, chosen: Any) -> list[int]:
        return [self._equivalents[variable][0] for variable in np.flatnonzero(chosen & self._free).tolist()]

    def probe(self, entry: int, value: int) -> float:
        """The value if a free entry were fixed."""
        self.bound(entry, value, value)
        result = self._run()
        self.bound(entry, 0, 1)
        return result

    def _run(self) -> float:
        """Solve; infinite if there is no point."""
        highs = self._highs
        highs.run()
        self.effort += (highs.getInfoValue("simplex_iteration_count")[1] + 10) * (20 + len(self.cuts) // 20)
        if highs.getModelStatus() not in (highspy.HighsModelStatus.kOptimal, highspy.HighsModelStatus.kInfeasible):
            highs.clearSolver()
            highs.run()
        if highs.getModelStatus() != highspy.HighsModelStatus.kOptimal:
            return float("inf")
        return float(highs.getObjectiveValue()) / (1 + TIDINESS * self.budgets.count)

    def solve(self) -> Optimum | None:
        """Solve, and keep the duals for `combination`. None if there is no point."""
        value = self._run()
        self._solves += 1
        count = self.budgets.count
        if value == float("inf"):
            _, found, ray = self._highs.getDualRay()
            self._duals = np.abs(ray) / max(np.abs(ray).max(), 1e-300) if found else np.zeros(count + len(self.cuts))
            return None
        solution = self._highs.getSolution()
        self._duals, values = np.array(solution.row_dual), solution.col_value
        self._duals[:count] += TIDINESS
        self._last_used[self._duals[count:] > 0] = self._solves
        moved = np.flatnonzero(np.array(values) > _NOISE).tolist()
        return Optimum(value, {entry: values[variable] for variable in moved for entry in self._equivalents[variable]})

    def widen(self) -> bool:
        """Let go of the entries that are held in place by a guess, if they matter. Whether there were any."""
        return False

    def multipliers(self) -> list[float]:
        """The last duals of the budgets."""
        return list(self._duals[: self.budgets.count].tolist())

    def combination(self) -> Combination:
        """The last duals, rounded to integer weights for the proof."""
        weights = np.rint(self._duals[self.budgets.count :] * PRECISION)
        used = np.flatnonzero(weights > 0)
        cuts = tuple((self.cuts[row], int(w)) for row, w in zip(used.tolist(), weights[used].tolist(), strict=True))
        budgets = (
            max(0, round(multiplier * PRECISION)) * self.problem.scale // self.unit for multiplier in self.multipliers()
        )
        return Combination(cuts, tuple(budgets))

    def forget(self, age: int) -> None:
        """Drop the slack cuts that no dual has used in the last `age` solves."""
        count = self.budgets.count
        status = self._highs.getBasis().row_status[count:]
        basic = np.array([row == highspy.HighsBasisStatus.kBasic for row in status], dtype=bool)
        if (stale := basic & (self._last_used < self._solves - age)).any():
            rows = np.flatnonzero(stale)
            self._highs.deleteRows(len(rows), rows + count)
            self._known -= {(self.cuts[row].terms, self.cuts[row].least) for row in rows}
            self.cuts = [cut for cut, gone in zip(self.cuts, stale, strict=True) if not gone]
            self._last_used = self._last_used[~stale]
