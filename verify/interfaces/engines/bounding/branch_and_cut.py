"""Branch and cut on a whole table, in the manner of an implicit hitting set solver for MaxSAT.

Every candidate changes at least one entry of every core. So the cheapest way to hit the cores known so far is a lower
bound. Each round solves the linear relaxation of that, and then does the first of these that applies:

1. If the relaxation's value is over the cap, the case is closed.
2. If its point misses some core, or violates another cut, that cut is added.
3. If keeping the entries that the point changes least gives a better placement, that becomes the incumbent.
4. Otherwise the case is split on a fractional entry: kept, or changed.

In a switch that cannot be turned on (see `problem`), the first round finds a core. Any way to hit it weighs 1, which is
over the cap of 0, and so the incumbent is optimal:

>>> from verify.interfaces.problem import Problem
>>> switch = Problem(m=1, reads=[0, 1], setters=[[0, 0], [0, 1]], weights=[1, 1], cubes=None)
>>> bounds = Bounds(switch, [0, 1], report=lambda bound: None)
>>> BranchAndCut(bounds, pause=lambda effort: None).solve()
>>> bounds.lower
1
"""

from collections.abc import Callable

import numpy as np

from verify.interfaces.engines.bounding import cuts
from verify.interfaces.engines.bounding.branching import Brancher
from verify.interfaces.engines.bounding.budgets import Budgets
from verify.interfaces.engines.bounding.packing_conflicts import PackingSearch
from verify.interfaces.engines.bounding.paths import VIOLATION, Point
from verify.interfaces.engines.bounding.refutation import Combination, Refutation, Step, deduce, slack
from verify.interfaces.engines.bounding.relaxation import Optimum, Relaxation
from verify.interfaces.engines.bounding.separation import Separator
from verify.interfaces.engines.bounding.sifting import Sifting, pays_to_sift
from verify.interfaces.engines.bounding.tree import Stuck, Tree
from verify.interfaces.engines.bounds import Bounds
from verify.interfaces.engines.placing.packing import in_order, place
from verify.interfaces.engines.placing.pieces import grown_exactly

_ROOT_ROUNDS = 200  # of separation, before a fractional point is split
_ROUNDS = 3
_PATIENCE = 4  # rounds in which the root must close a twentieth of its gap
_ENOUGH_CUTS = 10  # for one round
_ROUNDING_SHARE = 4  # rounding a fractional point gets a quarter of the effort at most
_SIFTED_ROUNDING = 10  # times less than that, where the tree is long and annealing does better


class Restart(Exception):
    """The bounds or the programme have changed so much that the splits made until now are better forgotten."""


class BranchAndCut(Tree):
    """`pause` is called often, with the effort since its last call, and may improve the bounds.

    `duals` are those of the columns, once the root has been split.
    """

    def __init__(self, bounds: Bounds, pause: Callable[[int], None]) -> None:
        problem = bounds.problem
        super().__init__(Relaxation(Budgets(problem), bounds.upper), Separator(problem))
        self._bounds, self._pause = bounds, pause
        self._brancher = Brancher()
        heavy_first = sorted(filter(problem.weights.__getitem__, range(problem.n)), key=lambda x: -problem.weights[x])
        self._by_weight = (np.array(heavy_first)[:, None] * problem.width + np.arange(problem.width)).ravel()
        self._followed: list[int] | None = None
        self._rounding_credit = 0
        self._will_sift = pays_to_sift(problem)
        self.duals: list[float] = []

    @property
    def _cap(self) -> int:
        return self._bounds.cap

    def solve(self) -> None:
        """Make the bounds meet, or raise Stuck: some entries can all be kept, and are neither packed nor ruled out."""
        bounds = self._bounds
        while not bounds.settled:
            try:
                proof = self._refute(root=True).to_proof()
            except Restart:
                self._release(0)
                self._rescale()
            else:
                bounds.prove(bounds.upper, {"kind": "tree", **proof})

    def _rescale(self) -> None:
        if self._out_of_scale():
            known, self._relaxation = self._relaxation.cuts, Relaxation(self._budgets, self._bounds.upper)
            self._relaxation.add(known)
            self._will_sift = pays_to_sift(self._problem)

    def _out_of_scale(self) -> bool:
        return 4 * self._bounds.upper < self._relaxation.unit

    def _entry_to_split(self, optimum: Optimum) -> int:
        h, relaxation = optimum.point, self._relaxation
        self.duals = self.duals or relaxation.multipliers()
        if fractional := [entry for entry in _fractional(h) if entry in relaxation.entries]:
            return self._brancher.choose(relaxation, optimum, fractional, self._cap)
        # The point is whole and yet no better: its pieces do not pack, or floats cannot tell it from the cap.
        problem, changed = self._problem, [entry for entry, value in h.items() if value > 0.5]
        totals = problem.column_weights(changed)
        over = [
            e for e in changed if problem.equivalents(e)[0] not in self._fixed and totals[problem.budget(e)] > self._cap
        ]
        if not over:
            raise Stuck
        return problem.equivalents(max(over, key=problem.weight))[0]

    def _tighten(self, steps: list[Step], root: bool) -> Step | Optimum:
        relaxation = self._relaxation
        values: list[float] = []  # of the relaxation, round by round
        while True:
            self._take_turns()
            if overload := self._keep_heavy_entries(steps):
                return overload
            optimum = relaxation.solve()
            if optimum is None or optimum.value > 0.999 * (self._cap / relaxation.unit):
                step = self._deduce()
                if step and not step.implies:
                    return step
                if relaxation.widen():
                    continue
            if optimum is None:  # the floats have failed
                raise Stuck
            h = optimum.point
            whole = not _fractional(h)
            if root and optimum.value > 0.999 * (self._bounds.lower / relaxation.unit):
                self._publish(steps)
            values.append(optimum.value)
            is_worth_it = whole or (len(values) < (_ROOT_ROUNDS if root else _ROUNDS) and not self._tails_off(values))
            is_thorough = whole or self._problem.domains.are_bits  # with many values, nodes are too dear for that
            if is_worth_it and self._separate(h, is_thorough or root):
                if root:
                    self._round_if_cheap(h)
                continue
            if relaxation.widen():
                continue
            if (self._round(h) or self._pack(h)) if whole else is_thorough and self._round_if_cheap(h):
                continue
            if self._will_sift:
                self._will_sift = False
                self._relaxation = Sifting(relaxation, h, self._bounds.changed, self._separator.compiled)
                raise Restart
            step = self._deduce()
            if step is None:
                return optimum
            if not step.implies:
                return step
            self._apply(step, steps)
            if whole or any(abs(h.get(max(e, ~e), 0.0) - (e < 0)) > VIOLATION for e in step.implies):
                continue
            return optimum

    def _tails_off(self, values: list[float]) -> bool:
        """With many values there are always more cuts, and they soon stop helping."""
        if self._problem.domains.are_bits or len(values) <= _PATIENCE:
            return False
        return 20 * (values[-1] - values[-1 - _PATIENCE]) < self._bounds.upper / self._relaxation.unit - values[-1]

    def _take_turns(self) -> None:
        upper, effort = self._bounds.upper, self.spent()
        self._bounds.effort += effort
        self._rounding_credit += effort // _ROUNDING_SHARE
        self._pause(effort)
        if self._bounds.upper < upper or self._bounds.settled or self._out_of_scale():
            raise Restart

    def _publish(self, steps: list[Step]) -> None:
        """Record the lower bound that the root's duals prove, if it is a good step beyond the last one."""
        bounds, combination = self._bounds, self._relaxation.combination()
        if not any(combination.budgets):
            return
        coefficients, least = combination.inequality(self._budgets, self._fixed)
        room = slack(coefficients, least, self._fixed)
        bound = min(-(room // sum(combination.budgets)), self._cap + 1)  # the least cap that leaves slack
        if 16 * (bound - bounds.lower) > bounds.upper - bounds.lower:
            last = deduce(combination, coefficients, room + (bound - 1) * sum(combination.budgets), self._fixed)
            if last:
                bounds.prove(bound, {"kind": "tree", **Refutation(last.needs, [last]).after(steps).to_proof()})

    def _separate(self, h: Point, thorough: bool) -> int:
        """Add violated cuts, and count them. Unless `thorough`, covers are enough, and no long core is sought."""
        problem, separator, add = self._problem, self._separator, self._relaxation.add
        if self._followed is not self._bounds.changed:
            self._followed = self._bounds.changed
            separator.follow(self._followed)
        if not thorough and (covers := add(separator.covers(h, self._cap, self._relaxation.entries))):
            return covers
        # Short cores first: they are cheap to find, keep the programme sparse, and are most of what a proof needs.
        cliques = [] if isinstance(self._relaxation, Sifting) else separator.cliques(h)  # too few there to pay
        near = add(separator.pigeons(h) + separator.cores(h, radius=2) + cliques)
        if not problem.domains.are_bits and problem.cubes is not None:
            near += add(separator.crowded_pins(h, readers_only=True))
        if near >= _ENOUGH_CUTS:
            return near
        return near + add(separator.cores(h, exhaustive=not _fractional(h)) if thorough else []) or add(
            separator.covers(h, self._cap, self._relaxation.entries) + separator.cardinalities(h)
        )

    def _round_if_cheap(self, h: Point) -> bool:
        return self._rounding_credit > 0 and self._round(h)

    def _round(self, h: Point) -> bool:
        """Keep entries greedily, the least changed first. Whether that gives a better placement."""
        problem, offer = self._problem, self._bounds.offer
        named = sorted((round(value, 4), -problem.weight(e), e) for e, value in h.items() if problem.weight(e))
        moved = [entry for value, _, entry in named if value > 0]
        whole = np.concatenate([self._by_weight[~np.isin(self._by_weight, moved)], np.array(moved, np.int64)])
        attempts = [whole]
        if problem.cubes is not None:
            # Keeping more than the point asks for can make the pieces impossible to pack.
            asked = whole[: len(whole) - sum(h[entry] >= 0.5 for entry in moved)]
            readers = [
                e for e in self._relaxation.entries if e % problem.width < problem.m and problem.domains.are_bits
            ]
            labels = [~e if h.get(e, 0.0) >= 0.5 else e for e in readers]
            attempts += [np.concatenate([asked, np.array(labels, np.int64)])] * problem.domains.are_bits + [asked]
        effort = (1 if problem.is_large else 4) * len(whole) * len(attempts)
        self._effort += effort
        self._rounding_credit -= effort * (_SIFTED_ROUNDING if isinstance(self._relaxation, Sifting) else 1)
        return any([offer(in_order(problem, attempt)) for attempt in attempts])  # noqa: C419

    def _pack(self, h: Point) -> bool:
        """Pack the pieces of a whole point exactly. Whether that lowers the cap or cuts the point off."""
        problem = self._problem
        changed = [entry for entry, value in h.items() if value > 0.5]
        weight = max(problem.column_weights(changed))
        if (problem.cubes is None and problem.domains.are_bits) or weight > self._cap:
            return False
        # The conditions that are hardest to give up come first, so that the conflict is made of them.
        kept = sorted(
            set(problem.charged).difference(changed),
            key=lambda e: (problem.equivalents(e)[0] not in self._fixed, -problem.weight(e)),
        )
        if not problem.domains.are_bits:  # then shortest paths may have missed a core
            pieces, cores = grown_exactly(problem, kept)
            self._effort += 4 * len(kept) * (1 + len(cores))
            if cores:
                return self._relaxation.add(map(cuts.core, cores)) > 0
            if (is_better := self._bounds.offer(place(problem, pieces))) or problem.cubes is None:
                return is_better
        search = PackingSearch(problem)
        outcome = search.run(kept)
        self._effort += search.effort
        if isinstance(outcome, list):
            return self._bounds.offer(outcome)
        return self._relaxation.add([outcome] if outcome else []) > 0

    def _keep_heavy_entries(self, steps: list[Step]) -> Step | None:
        """Fix as kept the entries that no longer fit in their column. Returns the last step if one is overfull."""
        budgets, rooms = self._budgets, [self._cap - paid for paid in self._paid]
        heavy: dict[int, list[int]] = {column: [] for column, room in enumerate(rooms) if room < 0}
        for entry in () if heavy else self._relaxation.too_heavy(rooms):
            for column in [column for column, amount in budgets[entry] if amount > rooms[column]][:1]:
                heavy.setdefault(column, []).append(entry)
        for column, entries in heavy.items():
            needs = frozenset(
                ~entry for entry, value in self._fixed.items() if value and column in dict(budgets[entry])
            )
            step = Step(Combination((), tuple(int(k == column) for k in range(budgets.count))), needs, tuple(entries))
            if not entries:
                return step
            self._apply(step, steps)
        return None


def _fractional(h: Point) -> list[int]:
    return [entry for entry, value in h.items() if VIOLATION < value < 1 - VIOLATION]
