"""Branch and cut over kept and changed entries, which writes its own proof.

Floats choose what to try. A case is closed, or an entry fixed, only by a combination of facts
that has been added up in integers.
"""

from collections.abc import Callable

import numpy as np

from verify.interfaces.engines.branching import Brancher
from verify.interfaces.engines.jams import JamSearch
from verify.interfaces.engines.ledger import Ledger
from verify.interfaces.engines.packing import in_order
from verify.interfaces.engines.refutation import Combination, Refutation, Step, deduce, slack
from verify.interfaces.engines.relaxation import Optimum, Relaxation
from verify.interfaces.engines.separation import VIOLATION, Point, Separator

_ROOT_ROUNDS = 200  # of separation, before a fractional point is split
_ROUNDS = 3
_ENOUGH_FACTS = 10  # for one round
_ROUNDING_SHARE = 4  # rounding a fractional point gets a quarter of the effort at most


class Stuck(Exception):
    """The search met entries that can all be kept, and could neither pack their pieces nor rule them out."""


class _Restart(Exception):
    """The bounds have moved so far that the splits made until now are better forgotten."""


class BranchAndCut:
    """`pause` is called often, with the effort since its last call, and may improve the ledger."""

    def __init__(self, ledger: Ledger, pause: Callable[[int], None]) -> None:
        self._ledger, self._problem, self._pause = ledger, ledger.problem, pause
        self._relaxation = Relaxation(ledger.problem, ledger.upper)
        self._separator = Separator(ledger.problem)
        self._brancher = Brancher()
        problem = ledger.problem
        heavy_first = sorted(filter(problem.weights.__getitem__, range(problem.n)), key=lambda x: -problem.weights[x])
        self._by_weight = (np.array(heavy_first)[:, None] * problem.width + np.arange(problem.width)).ravel()
        self._followed: list[int] | None = None
        self._fixed: dict[int, int] = {}  # entry -> h, in the order of fixing
        self._loads = [0] * ledger.problem.width  # of the entries that are fixed as changed
        self._splits = self._effort = self._rounding_credit = 0
        # Jams can be many. So a first search takes any jammed point for a placement: what it proves is
        # at least the distance with added states. Only then does a second search rule the jams out.
        self._thorough = False
        self._lightest_jam = ledger.upper

    @property
    def _cap(self) -> int:
        return self._ledger.cap if self._thorough else min(self._ledger.cap, self._lightest_jam - 1)

    def solve(self) -> None:
        """Settle the ledger, or raise Stuck."""
        ledger = self._ledger
        while not ledger.settled:
            try:
                proof = self._refute(root=True).to_proof()
            except _Restart:
                self._release(0)
                if self._out_of_scale():
                    facts, self._relaxation = self._relaxation.facts, Relaxation(self._problem, ledger.upper)
                    self._relaxation.add(facts)
            else:
                ledger.prove(self._cap + 1, proof)
                self._thorough = True

    def _out_of_scale(self) -> bool:
        return 4 * self._ledger.upper < self._relaxation.unit

    def _refute(self, root: bool = False) -> Refutation:
        """Show that no candidate within the cap agrees with the fixed entries, lowering the cap on the way."""
        depth = len(self._fixed)
        steps: list[Step] = []
        outcome = self._tighten(steps, root)
        case = Refutation(outcome.needs, [outcome]) if isinstance(outcome, Step) else self._split(outcome)
        self._release(depth)
        return case.after(steps)

    def _split(self, optimum: Optimum) -> Refutation:
        entry = self._entry_to_split(optimum)
        self._splits += 1
        if self._splits % 5 == 0:
            self._relaxation.forget(age=20)
        depth, cases = len(self._fixed), {}
        for literal in (~entry, entry) if optimum.point[entry] > 0.5 else (entry, ~entry):
            self._fix(literal)
            case = cases[literal] = self._refute()
            self._release(depth)
            if literal not in case.needs:  # then it serves for both cases
                return case
        needs = (cases[entry].needs | cases[~entry].needs) - {entry, ~entry}
        return Refutation(needs, split=(entry, cases[entry], cases[~entry]))

    def _entry_to_split(self, optimum: Optimum) -> int:
        if fractional := _fractional(optimum.point):
            fractional = [e for e in fractional if (twin := self._problem.twin(e)) is None or e < twin] or fractional
            return self._brancher.choose(self._relaxation, optimum, fractional, self._cap)
        # The point is whole and yet no better: its pieces do not pack, or floats cannot tell it from the cap.
        h, problem = optimum.point, self._problem
        changed = [entry for entry, value in h.items() if value > 0.5]
        loads = problem.loads(changed)
        over = [e for e in changed if e not in self._fixed and loads[e % problem.width] > self._cap]
        if not over:
            raise Stuck
        return max(over, key=problem.weight)

    def _tighten(self, steps: list[Step], root: bool) -> Step | Optimum:
        """Cut and fix until the case is contradictory (its last step) or must be split (its fractional point)."""
        relaxation = self._relaxation
        rounds = 0
        while True:
            self._take_turns()
            if overload := self._keep_heavy_entries(steps):
                return overload
            optimum = relaxation.solve()
            if optimum is None or optimum.value > 0.999 * (self._cap / relaxation.unit):
                step = self._deduce(relaxation.combination())
                if step and not step.implies:
                    return step
            if optimum is None:  # the floats have failed
                raise Stuck
            h = optimum.point
            whole = not _fractional(h)
            if root:
                self._publish(steps)
            rounds += 1
            if (whole or rounds < (_ROOT_ROUNDS if root else _ROUNDS)) and self._separate(h):
                if root:
                    self._round_if_cheap(h)
                continue
            if (self._round(h) or self._pack(h)) if whole else self._round_if_cheap(h):
                continue
            step = self._deduce(relaxation.combination())
            if step is None:
                return optimum
            if not step.implies:
                return step
            self._apply(step, steps)
            if whole or any(abs(h[entry] - value) > VIOLATION for entry, value in self._fixed.items()):
                continue
            return optimum

    def _take_turns(self) -> None:
        upper = self._ledger.upper
        effort, self._effort = self._effort + self._relaxation.effort + self._separator.effort, 0
        self._relaxation.effort = self._separator.effort = 0
        self._rounding_credit += effort // _ROUNDING_SHARE
        self._pause(effort)
        if self._ledger.upper < upper or self._ledger.settled or self._out_of_scale():
            raise _Restart

    def _publish(self, steps: list[Step]) -> None:
        """Record the lower bound that the root's duals prove, if it is a good step beyond the last one."""
        ledger, combination = self._ledger, self._relaxation.combination()
        if not any(combination.columns):
            return
        coefficients, least = combination.inequality(self._problem, self._relaxation.entries)
        room = slack(coefficients, least, self._fixed)
        bound = min(-(room // sum(combination.columns)), self._cap + 1)  # the least cap that leaves slack
        if 16 * (bound - ledger.lower) > ledger.upper - ledger.lower:
            last = deduce(combination, coefficients, room + (bound - 1) * sum(combination.columns), self._fixed)
            if last:
                ledger.prove(bound, Refutation(last.needs, [last]).after(steps).to_proof())

    def _separate(self, h: Point) -> int:
        """Add violated facts, and count them."""
        separator, add = self._separator, self._relaxation.add
        if self._followed is not self._ledger.changed:
            self._followed = self._ledger.changed
            separator.follow(self._followed)
        # Short cores first: they are cheap to find, keep the programme sparse, and are most of what a proof needs.
        near = add(separator.cores(h, radius=2) + separator.cliques(h))
        if near >= _ENOUGH_FACTS:
            return near
        return near + add(separator.cores(h)) or add(separator.covers(h, self._cap) + separator.crowds(h))

    def _round_if_cheap(self, h: Point) -> bool:
        return self._rounding_credit > 0 and self._round(h)

    def _round(self, h: Point) -> bool:
        """Keep entries greedily, the least changed first. Whether that gives a better placement."""
        problem, offer = self._problem, self._ledger.offer
        named = sorted((round(value, 4), -problem.weight(e), e) for e, value in h.items() if problem.weight(e))
        moved = [entry for value, _, entry in named if value > 0]
        whole = np.concatenate([self._by_weight[~np.isin(self._by_weight, moved)], np.array(moved, np.int64)])
        attempts = [whole]
        if problem.cubes is not None:
            # Keeping more than the point asks for can make the pieces impossible to pack.
            asked = whole[: len(whole) - sum(h[entry] >= 0.5 for entry in moved)]
            labels = [~e if value >= 0.5 else e for e, value in h.items() if e % problem.width < problem.m]
            attempts += [np.concatenate([asked, np.array(labels, np.int64)]), asked]
        effort = (1 if problem.is_large else 4) * len(whole) * len(attempts)
        self._effort += effort
        self._rounding_credit -= effort
        return any([offer(in_order(problem, attempt)) for attempt in attempts])  # noqa: C419

    def _pack(self, h: Point) -> bool:
        """Pack the pieces of a whole point exactly. Whether that lowers the cap or cuts the point off."""
        problem = self._problem
        changed = [entry for entry, value in h.items() if value > 0.5]
        weight = max(problem.loads(changed))
        if problem.cubes is None or weight > self._cap:
            return False
        # The conditions that are hardest to give up come first, so that the jam is made of them.
        kept = sorted(
            set(problem.charged).difference(changed), key=lambda e: (e not in self._fixed, -problem.weight(e))
        )
        search = JamSearch(problem)
        outcome = search.run(kept)
        self._effort += search.effort
        if isinstance(outcome, list):
            return self._ledger.offer(outcome)
        self._lightest_jam = weight
        return self._relaxation.add([outcome] if outcome else []) > 0 or not self._thorough

    def _keep_heavy_entries(self, steps: list[Step]) -> Step | None:
        """Fix as kept the entries that no longer fit in their column. Returns the last step if one is overfull."""
        width, weights = self._problem.width, self._problem.weights
        room = [self._cap - load for load in self._loads]
        heavy: dict[int, list[int]] = {column: [] for column in range(width) if room[column] < 0}
        if not heavy:
            for entry in self._relaxation.entries:
                if weights[entry // width] > room[entry % width] and entry not in self._fixed:
                    heavy.setdefault(entry % width, []).append(entry)
        for column, entries in heavy.items():
            needs = frozenset(~entry for entry, value in self._fixed.items() if value and entry % width == column)
            step = Step(Combination((), tuple(int(k == column) for k in range(width))), needs, tuple(entries))
            if not entries:
                return step
            self._apply(step, steps)
        return None

    def _deduce(self, combination: Combination) -> Step | None:
        coefficients, least = combination.inequality(self._problem, self._relaxation.entries)
        self._effort += len(coefficients)
        room = slack(coefficients, least, self._fixed) + self._cap * sum(combination.columns)
        return deduce(combination, coefficients, room, self._fixed)

    def _apply(self, step: Step, steps: list[Step]) -> None:
        steps.append(step)
        for literal in step.implies:
            self._fix(literal)

    def _fix(self, literal: int) -> None:
        entry, value = (~literal, 1) if literal < 0 else (literal, 0)
        self._fixed[entry] = value
        self._loads[entry % self._problem.width] += value * self._problem.weight(entry)
        self._relaxation.bound(entry, value, value)

    def _release(self, depth: int) -> None:
        while len(self._fixed) > depth:
            entry, value = self._fixed.popitem()
            self._loads[entry % self._problem.width] -= value * self._problem.weight(entry)
            self._relaxation.bound(entry, 0, 1)


def _fractional(h: Point) -> list[int]:
    return [entry for entry, value in h.items() if VIOLATION < value < 1 - VIOLATION]
