"""Branch and cut in several processes, which share out the cases of one tree.

Each process has a relaxation of its own, and searches depth first as it would alone. But it may *defer* the cases that
it has not begun: it leaves a gap in the proof for each, with the choices that lead there. The lead defers when a mate
would run out of work, and a mate defers after a while in any case, so that no one is left with a long case at the end.
The lead keeps the gaps, hands out the shallow ones, takes the deep ones itself, and fills each with its refutation.

A refutation also holds for every lower cap, so the processes need not learn of a better placement at the same moment.
"""

from collections.abc import Callable, Generator
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from verify.interfaces.engines.bounding.branch_and_cut import BranchAndCut, Restart
from verify.interfaces.engines.bounding.branching import Brancher
from verify.interfaces.engines.bounding.cuts import Cut
from verify.interfaces.engines.bounding.refutation import Refutation
from verify.interfaces.engines.bounding.tree import Stuck
from verify.interfaces.engines.bounds import Bounds
from verify.interfaces.engines.teamwork import Errand, Team

_LEAST_STINT, _MOST_STINT = 100_000, 600_000  # the effort on one case before the lead may defer, and a mate must
_SHARE = 0.9  # just below that of SAT, which cannot be split
_QUEUE = 2  # cases that a mate holds, so that it need not wait for the lead


@dataclass
class _Gap(Refutation):
    """A case that is still to be refuted. Until then it counts as needing all its `choices`."""

    choices: tuple[int, ...] = ()


class _Lessons(NamedTuple):
    """What the lead has learnt, for a mate's first case."""

    cuts: list[Cut]
    brancher: Brancher


class _Deferring(BranchAndCut):
    _stint = 0  # the effort on the present case

    def _defers(self) -> bool:
        return self._stint > _MOST_STINT

    def spent(self) -> int:
        self._stint += (effort := super().spent())
        return effort

    def _refute(self, root: bool = False) -> Refutation:
        if root or not self._defers():
            return super()._refute(root)
        choices = tuple(~entry if value else entry for entry, value in self._fixed.items())
        return _Gap(frozenset(choices), choices=choices)

    def _refute_case(self, choices: tuple[int, ...]) -> Refutation:
        self._stint = 0
        self._relaxation.name(max(choice, ~choice) for choice in choices)
        for choice in choices:
            self._fix(choice)
        try:
            return self._refute()
        finally:
            self._release(0)


class SharedTree(_Deferring):
    """The lead's tree. With no mates, it takes the very steps of `BranchAndCut`."""

    def __init__(self, bounds: Bounds, pause: Callable[[int], None], team: Team) -> None:
        def take_turns(effort: int) -> None:
            team.catch_up()
            self._exchange()
            pause(effort)

        super().__init__(bounds, take_turns)
        self._team, self._taught = team, set[int]()
        self._gaps: list[_Gap] = []
        self._out: dict[Errand, _Gap] = {}

    def _defers(self) -> bool:
        return self._stint > _LEAST_STINT and not self._gaps and bool(self._team.open_to(_SHARE, _QUEUE))

    def _refute(self, root: bool = False) -> Refutation:
        if not root:
            return super()._refute()
        try:
            self._stint = 0
            self._gaps = _gaps_in(whole := super()._refute(root=True))
            while self._gaps or self._out:
                if self._gaps:
                    gap = self._gaps.pop()
                    self._fill(gap, self._refute_case(gap.choices))
                else:
                    self._await_mates()
            return whole
        finally:
            for errand in self._out:
                self._team.recall(errand)
            self._gaps, self._out = [], {}

    def _await_mates(self) -> None:
        upper = self._bounds.upper
        self._team.catch_up(0.01)
        if self._bounds.upper < upper:
            raise Restart
        self._take_turns()

    def _fill(self, gap: _Gap, refutation: Refutation) -> None:
        gap.steps, gap.split = refutation.steps, refutation.split
        self._gaps = sorted(self._gaps + _gaps_in(gap), key=lambda each: len(each.choices))

    def _exchange(self) -> None:
        """Take in the cases that have come back, and hand out others."""
        for errand in [errand for errand in self._out if not errand.is_out]:
            gap = self._out.pop(errand)
            if errand.is_done and errand.result is None and not self._bounds.settled:
                raise Stuck
            self._fill(gap, errand.result or gap)  # one that was recalled stays open
        while self._gaps and (wanting := self._team.open_to(_SHARE, _QUEUE)):
            lessons = None if wanting[0] in self._taught else _Lessons(self._relaxation.cuts, self._brancher)
            gap = self._gaps.pop(0)
            self._out[errand := self._team.errand(self._bounds, _case, gap.choices, lessons)] = gap
            self._team.assign(errand, wanting[0], _SHARE)
            self._taught.add(wanting[0])


def _gaps_in(refutation: Refutation) -> list[_Gap]:
    """The open ones, the shallowest first."""
    found, cases = [], [refutation]
    for case in cases:
        if case.split:
            cases += case.split[1:]
        elif isinstance(case, _Gap) and not case.steps:
            found.append(case)
    return found


class _MateTree(_Deferring):
    def __init__(self, bounds: Bounds) -> None:
        super().__init__(bounds, lambda effort: None)

    def refute(self, choices: tuple[int, ...], lessons: _Lessons | None) -> Refutation | None:
        """None if it is stuck, or if the bounds have met."""
        if lessons:
            self._relaxation.add(lessons.cuts)
            self._brancher = lessons.brancher
        with suppress(Stuck):
            while not self._bounds.settled:
                try:
                    return self._refute_case(choices)
                except Restart:
                    self._rescale()
        return None


_tree_for = lru_cache(maxsize=1)(_MateTree)


def _case(
    bounds: Bounds, choices: tuple[int, ...], lessons: _Lessons | None
) -> Generator[int, None, Refutation | None]:
    """A mate's errand. It is short, so it takes one slice, and the tree counts its own effort."""
    yield from ()
    return _tree_for(bounds).refute(choices, lessons)
