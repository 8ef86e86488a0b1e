"""The default engine: branch and cut, taking turns with annealing and, on small tables, with SAT.

Turns are measured in *effort*, a count of operations that is roughly a microsecond each. No clock is
read, so the same question always takes the same path.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from verify.interfaces.engines import quotient
from verify.interfaces.engines.branch_and_cut import BranchAndCut, Stuck
from verify.interfaces.engines.ledger import Ledger

_SYMMETRY_SIZE = 2000  # entries, below which the tree is quicker than loading numba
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
    if problem.n * problem.width >= _SYMMETRY_SIZE and problem.fits_arrays:
        quotient.bound(ledger)
    # The head starts keep small questions from loading numba and CaDiCaL at all.
    annealing = _Helper(_annealing(ledger, seed), share=0.35, credit=-200_000)
    clauses = _Helper(_clauses(ledger, seed), share=1.0, credit=-100_000)
    small = problem.n**2 * problem.m <= _SAT_SIZE

    def pause(effort: int) -> None:
        annealing.earn(effort, ledger)
        if small:
            clauses.earn(effort, ledger)

    try:
        BranchAndCut(ledger, pause).solve()
    except Stuck:
        for effort in clauses.slices:
            annealing.earn(effort, ledger)


def _annealing(ledger: Ledger, seed: int) -> Iterator[int]:
    from verify.interfaces.engines import anneal

    yield from anneal.runs(ledger, seed)


def _clauses(ledger: Ledger, seed: int) -> Iterator[int]:
    from verify.interfaces.engines import sat

    if sat.can_encode(ledger.problem):
        yield from sat.slices(ledger, seed)
