"""The min-max linear programme over the facts found so far. It only guides: its duals are rechecked exactly."""

from collections.abc import Iterable
from dataclasses import dataclass

import highspy
import numpy as np

from verify.interfaces.engines.facts import Fact, tie
from verify.interfaces.engines.refutation import Combination
from verify.interfaces.problem import Problem

_TIDINESS = 1e-5  # the price of any changed mass; it keeps the slack columns from wandering
_PRECISION = 1 << 32
_INFINITY = highspy.kHighsInf


@dataclass(frozen=True)
class Optimum:
    """A fractional point and, in units of the relaxation, a value that bounds the heaviest column from below."""

    value: float
    point: dict[int, float]


class Relaxation:
    """Minimise t subject to the facts and to `changed weight / unit <= t` in each column.

    An entry gets a variable when a fact first names it. Until then it counts as kept.
    """

    def __init__(self, problem: Problem, unit: int) -> None:
        self.problem, self.unit = problem, unit
        self.entries: dict[int, int] = {}  # entry -> variable; variable 0 is t
        self.facts: list[Fact] = []
        self._known: set[tuple[object, int]] = set()
        self._last_used = np.zeros(0, dtype=np.int64)
        self._solves = 0
        self._duals = np.zeros(problem.width)
        self.effort = 0
        self._highs = highs = highspy.Highs()
        highs.setOptionValue("output_flag", False)
        highs.setOptionValue("threads", 1)
        highs.setOptionValue("presolve", "off")
        highs.setOptionValue("simplex_dual_edge_weight_strategy", 1)  # Devex: cheap to restart after each change
        highs.addCol(1.0, 0.0, _INFINITY, 0, [], [])
        for _ in range(problem.width):
            highs.addRow(0.0, _INFINITY, 1, [0], [1.0])

    def in_units(self, weight: int) -> float:
        """A weight as the programme sees it. One far above the unit is kept anyway, and is cut short."""
        return min(weight, 4 * self.unit) / self.unit

    def add(self, facts: Iterable[Fact]) -> int:
        """Add the facts that are new, and count them."""
        variables: list[int] = []
        starts, coefficients, sides = [], [], []
        pending = list(facts)
        for fact in pending:
            for entry in (entry for entry, _ in fact.terms if entry not in self.entries):
                if self.problem.weight(entry) and (twin := self.problem.twin(entry)) is not None:
                    pending += [tie(entry, twin), tie(twin, entry)]
            if (key := (fact.terms, fact.least)) in self._known:
                continue
            self._known.add(key)
            self.facts.append(fact)
            starts.append(len(variables))
            sides.append(fact.least)
            for entry, coefficient in fact.terms:
                variables.append(self.variable(entry))
                coefficients.append(coefficient)
        if count := len(starts):
            self._highs.addRows(count, sides, [_INFINITY] * count, len(variables), starts, variables, coefficients)
            self._last_used = np.append(self._last_used, np.full(count, self._solves))
        return count

    def variable(self, entry: int) -> int:
        if entry not in self.entries:
            self.entries[entry] = len(self.entries) + 1
            weight = self.in_units(self.problem.weight(entry))
            self._highs.addCol(_TIDINESS * weight, 0.0, 1.0, 1, [entry % self.problem.width], [-weight])
        return self.entries[entry]

    def bound(self, entry: int, low: int, high: int) -> None:
        self._highs.changeColBounds(self.variable(entry), low, high)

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
        self.effort += (highs.getInfo().simplex_iteration_count + 10) * (20 + len(self.facts) // 20)
        if highs.getModelStatus() not in (highspy.HighsModelStatus.kOptimal, highspy.HighsModelStatus.kInfeasible):
            highs.clearSolver()
            highs.run()
        if highs.getModelStatus() != highspy.HighsModelStatus.kOptimal:
            return float("inf")
        return float(highs.getObjectiveValue()) / (1 + _TIDINESS * self.problem.width)

    def solve(self) -> Optimum | None:
        """Solve, and keep the duals for `combination`. None if there is no point."""
        value = self._run()
        self._solves += 1
        width = self.problem.width
        if value == float("inf"):
            _, found, ray = self._highs.getDualRay()
            self._duals = np.abs(ray) / max(np.abs(ray).max(), 1e-300) if found else np.zeros(width + len(self.facts))
            return None
        solution = self._highs.getSolution()
        self._duals = np.array(solution.row_dual)
        self._duals[:width] += _TIDINESS
        self._last_used[self._duals[width:] > 0] = self._solves
        return Optimum(value, dict(zip(self.entries, solution.col_value[1:], strict=True)))

    def column_prices(self) -> list[float]:
        return list(self._duals[: self.problem.width].tolist())

    def combination(self) -> Combination:
        """The last duals, rounded to integer weights for the proof."""
        width, scale = self.problem.width, self.problem.scale
        weights = np.rint(self._duals[width:] * _PRECISION)
        facts = tuple((self.facts[row], int(weights[row])) for row in np.flatnonzero(weights > 0))
        columns = (max(0, round(price * _PRECISION)) * scale // self.unit for price in self.column_prices())
        return Combination(facts, tuple(columns))

    def forget(self, age: int) -> None:
        """Drop the slack facts that no dual has used in the last `age` solves."""
        width = self.problem.width
        status = self._highs.getBasis().row_status[width:]
        basic = np.array([row == highspy.HighsBasisStatus.kBasic for row in status], dtype=bool)
        stale = (
            basic
            & np.array(["tie" not in fact.reason for fact in self.facts], bool)
            & (self._last_used < self._solves - age)
        )
        if stale.any():
            rows = np.flatnonzero(stale)
            self._highs.deleteRows(len(rows), rows + width)
            self._known -= {(self.facts[row].terms, self.facts[row].least) for row in rows}
            self.facts = [fact for fact, gone in zip(self.facts, stale, strict=True) if not gone]
            self._last_used = self._last_used[~stale]
