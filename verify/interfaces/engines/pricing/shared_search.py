"""Branch and price in several processes.

The lead hands open cases to its mates. Each searches below its case for a while, with a master programme of its own,
and sends back what it has made of it. The lead grafts that on, and takes over the cases that are still open.
"""

import heapq
from collections.abc import Generator, Iterator
from contextlib import suppress
from functools import lru_cache

from verify.interfaces.engines.bounding.tree import Stuck
from verify.interfaces.engines.bounds import Bounds
from verify.interfaces.engines.pricing.branch_and_price import Case, Search
from verify.interfaces.engines.teamwork import Errand, Team

_STINT = 250_000  # effort after which a mate gives back what is open, so that it is not left with the end alone
_QUEUE = 3  # cases that a mate holds, as the lead has other engines to attend to

Graft = tuple[Case, list[tuple[float, Case]], int, int]  # the case, what is open below it, `_unsettled`, and the effort


def slices(bounds: Bounds, team: Team, share: float) -> Iterator[int]:
    """With no mates, this takes the very steps of `branch_and_price.slices`."""
    with suppress(Stuck), team.reserving(share):
        yield from _SharedSearch(bounds, team, share).run()


class _SharedSearch(Search):
    def __init__(self, bounds: Bounds, team: Team, share: float) -> None:
        super().__init__(bounds)
        self._team, self._share = team, share
        self._out: dict[Errand, Case] = {}

    def _waiting(self) -> list[int]:
        return super()._waiting() + [case.bound for case in self._out.values()]

    def _solve(self, case: Case) -> Generator[int, None, float]:
        self._hand_out()
        return (yield from super()._solve(case))

    def _hand_out(self) -> None:
        while self._team.mates and self._has_open_case:
            errand = self._team.errand(self._bounds, _below, (case := self._open[0][-1]).choices, case.bound)
            if not errand.send(self._share, min(_QUEUE, len(self._open))):
                return
            self._out[errand] = heapq.heappop(self._open)[-1]

    def _gather(self, is_idle: bool) -> Iterator[int]:
        if is_idle and self._out and not self._has_open_case:
            yield from self._team.wait_for(self._out)
        for errand in [errand for errand in self._out if not errand.is_out]:
            case = self._out.pop(errand)
            if not errand.is_done:
                self._postpone(case, 0.0)
                continue
            if errand.result is None:
                raise Stuck
            found, cases, unsettled, effort = errand.result
            # A mate that has not raised the bound has no step for it, and the case may have had its own.
            case.bound, case.step, case.split = found.bound, found.step or case.step, found.split
            for value, below in cases:
                self._postpone(below, value)
            self._unsettled = min(self._unsettled, unsettled)
            self._master.effort += effort // 2  # so the other engines gain from a mate too, though less


class _MateSearch(Search):
    def below(self, root: Case) -> Generator[int, None, Graft]:
        self._open, self._unsettled, spent = [], self._bounds.upper, 0
        case: Case | None = root
        while case:
            rounds = self._solve(case)
            try:
                while True:
                    spent += (effort := next(rounds))
                    yield effort
            except StopIteration as stop:
                case = self._split(case, stop.value) if case.bound < self._bounds.upper else None
                if case and spent >= _STINT:
                    self._postpone(case, stop.value)
                    break
            if case is None and spent < _STINT and self._has_open_case:
                case = heapq.heappop(self._open)[-1]
        return root, [(value, case) for _, value, _, case in self._open], self._unsettled, spent


_search_for = lru_cache(maxsize=1)(_MateSearch)


def _below(bounds: Bounds, choices: tuple[int, ...], bound: int) -> Generator[int, None, Graft | None]:
    """A mate's errand, whose result is None if it is stuck."""
    with suppress(Stuck):
        return (yield from _search_for(bounds).below(Case(choices, bound)))
    return None
