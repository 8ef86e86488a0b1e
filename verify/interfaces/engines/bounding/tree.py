"""Depth-first search over kept and changed entries, which writes its own proof.

Floats choose what to try. A case is closed, or an entry fixed, only by a combination of cuts
that has been added up in integers.

A split on entry e has two cases, e kept and e changed. If the first is closed without using its choice, the same proof
closes the second, and the split is dropped. This is backjumping. Subclasses say how a case is tightened and where it is
split.
"""

from abc import ABC, abstractmethod

from verify.interfaces.engines.bounding.refutation import Refutation, Step, deduce, slack
from verify.interfaces.engines.bounding.relaxation import Optimum, Relaxation
from verify.interfaces.engines.bounding.separation import Separator


class Stuck(Exception):
    """The search can neither close a case nor split it."""


class Tree(ABC):
    def __init__(self, relaxation: Relaxation, separator: Separator) -> None:
        self._separator = separator
        self._relaxation, self._budgets, self._problem = relaxation, relaxation.budgets, relaxation.problem
        self._fixed: dict[int, int] = {}  # representative -> h, in the order of fixing
        self._paid = [0] * self._budgets.count  # what each budget pays for the entries that are fixed as changed
        self._effort = self._splits = 0

    @property
    @abstractmethod
    def _cap(self) -> int:
        """The most that a budget may pay."""

    @abstractmethod
    def _tighten(self, steps: list[Step], root: bool) -> Step | Optimum:
        """Cut and fix until the case ends (its last step) or must be split (its point)."""

    @abstractmethod
    def _entry_to_split(self, optimum: Optimum) -> int: ...

    def spent(self) -> int:
        """The effort since the last call."""
        effort = self._spending
        self._effort = self._relaxation.effort = self._separator.effort = 0
        return effort

    @property
    def _spending(self) -> int:
        return self._effort + self._relaxation.effort + self._separator.effort

    def _refute(self, root: bool = False) -> Refutation:
        """Go through all candidates within the cap that agree with the fixed entries."""
        depth = len(self._fixed)
        steps: list[Step] = []
        outcome = self._tighten(steps, root)
        case = Refutation(outcome.needs, [outcome]) if isinstance(outcome, Step) else self._split(outcome)
        self._release(depth)
        return case.after(steps)

    def _split(self, optimum: Optimum) -> Refutation:
        self._splits += 1
        if self._splits % 5 == 0:
            self._relaxation.forget(age=20)
        entry = self._entry_to_split(optimum)
        depth, cases = len(self._fixed), {}
        for literal in (~entry, entry) if optimum.point[entry] > 0.5 else (entry, ~entry):
            self._fix(literal)
            case = cases[literal] = self._refute()
            self._release(depth)
            if literal not in case.needs:  # then it serves for both cases
                return case
        needs = (cases[entry].needs | cases[~entry].needs) - {entry, ~entry}
        return Refutation(needs, split=(entry, cases[entry], cases[~entry]))

    def _deduce(self) -> Step | None:
        """What follows from the last duals."""
        combination = self._relaxation.combination()
        coefficients, least = combination.inequality(self._budgets, self._fixed)
        self._effort += len(coefficients)
        room = slack(coefficients, least, self._fixed) + self._cap * sum(combination.budgets)
        for entry in self._relaxation.too_dear(combination, room) if room >= 0 else ():
            coefficients.setdefault(entry, -self._budgets.weighted_cost(entry, combination.budgets))
        return deduce(combination, coefficients, room, self._fixed)

    def _apply(self, step: Step, steps: list[Step]) -> None:
        steps.append(step)
        for literal in step.implies:
            self._fix(literal)

    def _fix(self, literal: int) -> None:
        entry, value = (~literal, 1) if literal < 0 else (literal, 0)
        self._fixed[entry] = value
        self._relaxation.bound(entry, value, value)
        for budget, amount in self._budgets[entry] if value else ():
            self._paid[budget] += amount

    def _release(self, depth: int) -> None:
        while len(self._fixed) > depth:
            entry, value = self._fixed.popitem()
            self._relaxation.bound(entry, 0, 1)
            for budget, amount in self._budgets[entry] if value else ():
                self._paid[budget] -= amount
