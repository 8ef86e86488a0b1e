"""Branch and price, for a table of a few bits that is far from every record.

Such a table has cores everywhere, and changing every entry by about two thirds hits them all. So the relaxation of
`bounding` says little more than that. But few entries can be kept together, so it pays to ask what is kept instead.
The kept writes tie the states into *pieces*: connected parts of cubes, with a label for each state. A random table of
32 states and two bits has about 2,000 possible pieces, and a placement is a partition of the states into some of them.

`master` solves the linear relaxation of that set partitioning problem by column generation. Its duals are a price for
each state, which no piece is worth more than, and they prove a lower bound. If that is not enough, the case is split on
an entry: kept, or changed. The search dives until a case is closed, and then goes on from the case of least value. So
the tree so far always proves a bound.

A switch that cannot be turned on (see `problem`) needs no split:

>>> from verify.interfaces.problem import Problem
>>> switch = Problem(m=1, reads=[0, 1], setters=[[0, 0], [0, 1]], weights=[1, 1], cubes=1)
>>> bounds = Bounds(switch, [0, 1], report=lambda bound: None)
>>> effort = sum(slices(bounds))
>>> bounds.lower
1
"""

import heapq
from collections.abc import Generator, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count
from typing import Any

import numpy as np

from verify.interfaces.engines.bounding.packing_conflicts import PackingSearch
from verify.interfaces.engines.bounding.tree import Stuck
from verify.interfaces.engines.bounds import Bounds
from verify.interfaces.engines.placing.packing import in_order
from verify.interfaces.engines.pricing.master import Master

_WHOLE = 1e-5


@dataclass
class Case:
    """The placements that meet the `choices`. Some column of each weighs at least `bound`.

    The `step` proves that, unless the bound is that of an earlier case.
    """

    choices: tuple[int, ...]
    bound: int
    step: dict[str, Any] = field(default_factory=dict)
    split: "tuple[int, Case, Case] | None" = None  # the entry, its kept case and its changed case


def slices(bounds: Bounds) -> Iterator[int]:
    """Improve both bounds of a plain distance on bits. Yields the effort."""
    with suppress(Stuck):
        yield from Search(bounds).run()


class Search:
    def __init__(self, bounds: Bounds) -> None:
        self._bounds, self._problem, self._master = bounds, bounds.problem, Master(bounds.problem)
        self._root = Case((), 0)
        self._open: list[tuple[int, float, int, Case]] = []
        self._numbers = count()
        self._unsettled = bounds.upper  # the least bound of a case that can be neither closed nor split

    def run(self) -> Iterator[int]:
        bounds = self._bounds
        case: Case | None = self._root
        while True:
            if case:
                value = yield from self._solve(case)
                case = self._split(case, value) if case.bound < bounds.upper else None
            yield from self._gather(is_idle=case is None)
            waiting = self._waiting() + ([case.bound] if case else [])
            self._publish(least := min(bounds.upper, self._unsettled, *waiting))
            if least == min(bounds.upper, self._unsettled):
                return
            if case is None and self._has_open_case:
                case = heapq.heappop(self._open)[-1]

    @property
    def _has_open_case(self) -> bool:
        return bool(self._open) and self._open[0][0] < self._bounds.upper

    def _waiting(self) -> list[int]:
        """Bounds of cases that are put off, the least among them."""
        return [bound for bound, *_ in self._open[:1]]

    def _postpone(self, case: Case, value: float) -> None:
        heapq.heappush(self._open, (case.bound, value, next(self._numbers), case))

    def _gather(self, is_idle: bool) -> Iterator[int]:
        """Take in what other processes have done, if there are any. Yields the effort."""
        return iter(())

    def _solve(self, case: Case) -> Generator[int, None, float]:
        bounds, master, value = self._bounds, self._master, 1.0
        if case.bound < bounds.upper:
            master.choose(case.choices)
            for result in master.rounds():
                if result.bound > case.bound:
                    case.bound, case.step = result.bound, result.leaf
                    if case is self._root:
                        self._publish(case.bound)
                value, effort, master.effort = result.value, master.effort, 0
                yield effort
                if case.bound >= bounds.upper:
                    break
        return value

    def _split(self, case: Case, value: float) -> Case | None:
        """Split the case, and return the side to go on with."""
        problem, kept = self._problem, self._master.point()
        is_free = np.ones(len(kept), bool)
        is_free[[max(choice, ~choice) for choice in case.choices]] = False
        doubts = np.minimum(kept, 1 - kept) * is_free
        if doubts.max() > _WHOLE:
            # A write says more than a reader, and a dive does well to keep what is nearly kept.
            is_write = np.arange(len(kept)) % problem.width >= problem.m
            entry = int(np.argmax((doubts > _WHOLE) * doubts * kept**2 * np.where(is_write, 1, 0.01)))
        else:
            self._place(kept > 0.5)
            if case.bound >= self._bounds.upper:
                return None
            # The pieces do not pack, or floats cannot tell their heaviest column from the cap.
            changed = np.flatnonzero(kept < 0.5).tolist()
            totals = problem.column_weights(changed)
            over = [e for e in changed if is_free[e] and totals[problem.budget(e)] > self._bounds.cap]
            if not over:
                self._unsettled = min(self._unsettled, case.bound)
                return None
            entry = max(over, key=problem.weight)
        keeping, changing = (Case((*case.choices, choice), case.bound) for choice in (entry, ~entry))
        totals = problem.column_weights(~choice for choice in changing.choices if choice < 0)
        if max(totals) > case.bound:
            changing.bound, changing.step = max(totals), {"overfull": totals.index(max(totals))}
        case.split = entry, keeping, changing
        self._postpone(changing, value)
        return keeping

    def _place(self, is_kept: Any) -> None:
        problem, entries = self._problem, np.arange(len(is_kept))
        conditions = np.concatenate([entries[is_kept], ~entries[~is_kept & (entries % problem.width < problem.m)]])
        self._bounds.offer(in_order(problem, conditions))
        if problem.cubes is not None:
            search = PackingSearch(problem)
            if isinstance(placement := search.run(conditions.tolist()), list):
                self._bounds.offer(placement)
            self._master.effort += search.effort

    def _publish(self, least: int) -> None:
        """Record the bound that all open cases have, if it is a good step beyond the last one."""
        bounds = self._bounds
        if 16 * (least - bounds.lower) < bounds.upper - bounds.lower or least <= bounds.lower:
            return
        steps, pending = [], [self._root]
        while pending:
            if (case := pending.pop()).split and case.bound < least:
                steps.append({"split": case.split[0]})
                pending += case.split[:0:-1]
            else:
                steps.append(case.step)
        bounds.prove(least, {"kind": "pieces", "pieces": self._master.count, "steps": steps})
