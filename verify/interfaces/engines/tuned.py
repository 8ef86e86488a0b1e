"""The default engine: branch and cut, taking turns with annealing and, on small tables, with SAT.

Turns are measured in *effort*, a count of operations that is roughly a microsecond each. No clock is
read, so the same question always takes the same path.
"""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass

from verify.interfaces.engines.bounding import parts, quotient
from verify.interfaces.engines.bounding.branch_and_cut import BranchAndCut
from verify.interfaces.engines.bounding.tree import Stuck
from verify.interfaces.engines.ledger import Ledger, Lower, Upper
from verify.interfaces.engines.placing.packing import tidied

_SYMMETRY_SIZE = 2000  # entries, below which the tree is quicker than loading numba
_SYMMETRY_BREAKING = 200  # effort for each entry
_RELAXED_EFFORT = 8_000_000  # of the tree, before D gets one of its own
_SAT_SIZE = 1 << 14  # states squared times variables, past which SAT only takes time from the tree


@dataclass
class _Helper:
    """An engine that runs in slices while it has `credit`. It earns a `share` of the tree's effort."""

    slices: Iterator[int]
    share: float
    credit: float

    def earn(self, effort: int, ledger: Ledger) -> None:
        self.credit += self.share * effort
        while self.credit > 0 and not ledger.settled:
            self.credit -= next(self.slices, math.inf)


def solve(ledger: Ledger, seed: int) -> None:
    """Settle the ledger, unless the tree is stuck on a table too large for a clausal proof."""
    problem = ledger.problem
    # The head starts keep small questions from loading numba and CaDiCaL at all.
    annealing = _Helper(_annealing(ledger, seed), share=0.35, credit=-200_000)
    clauses = _Helper(_clauses(ledger, seed), share=1.0, credit=-100_000)
    if problem.n * problem.width >= _SYMMETRY_SIZE and problem.fits_arrays and quotient.bound(ledger):
        # The tree's root would only find the same bound again, while a nearer record has to break the symmetry.
        annealing.earn(_SYMMETRY_BREAKING * len(problem.bulk.charged), ledger)
    small = problem.n**2 * problem.m <= _SAT_SIZE

    def pause(effort: int) -> None:
        if 3 * ledger.lower > 2 * problem.scale:  # so far from any record, the relaxation has given what it can
            effort *= 3
        annealing.earn(effort, ledger)
        if small:
            clauses.earn(effort, ledger)

    try:
        if ledger.settled:
            return
        if problem.cubes is None:
            _with_added_states(ledger, pause)
        else:
            _relax(ledger, pause, seed, _RELAXED_EFFORT // (10 if small else 1))
            BranchAndCut(ledger, pause).solve()
    except Stuck:
        for effort in clauses.slices:
            annealing.earn(effort, ledger)


def _with_added_states(ledger: Ledger, pause: Callable[[int], None]) -> None:
    def by_parts() -> Iterator[int]:
        if ledger.problem.fits_arrays:
            yield from parts.slices(ledger, tree.duals)

    def take_turns(effort: int) -> None:
        if tree.duals:
            helper.earn(effort, ledger)
        pause(effort)

    helper, tree = _Helper(by_parts(), share=3.0, credit=-300_000), BranchAndCut(ledger, take_turns)
    tree.solve()


def _relax(ledger: Ledger, pause: Callable[[int], None], seed: int, allowed: int) -> None:
    """Work on the distance with added states, which is easier to prove, and mostly the same."""

    def carry(bound: Upper | Lower) -> None:
        if isinstance(bound, Lower):
            ledger.adopt(bound)
        elif bound.weight < ledger.upper:
            ledger.offer(tidied(ledger.problem, bound.changed))

    def take_turns(effort: int) -> None:
        nonlocal allowed
        pause(effort // 2)
        if ledger.upper < relaxed.upper:
            relaxed.offer(ledger.placement)
        annealing.earn(effort, relaxed)
        if ledger.settled or (allowed := allowed - effort) < 0:
            raise Stuck

    relaxed = Ledger(ledger.problem.with_added_states(), ledger.placement, carry)
    annealing = _Helper(_annealing(relaxed, seed), share=0.2, credit=-200_000)
    with suppress(Stuck):
        _with_added_states(relaxed, take_turns)


def _annealing(ledger: Ledger, seed: int) -> Iterator[int]:
    from verify.interfaces.engines.placing import anneal

    yield from anneal.runs(ledger, seed)


def _clauses(ledger: Ledger, seed: int) -> Iterator[int]:
    from verify.interfaces.engines import sat

    if sat.can_encode(ledger.problem):
        yield from sat.slices(ledger, seed)
