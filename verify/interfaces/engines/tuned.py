"""The default engine for distances: branch and cut, in turns with methods that are better on some tables.

Branch and cut works on both bounds, and can finish alone. Between its steps, the others get a share of its effort:

- Simulated annealing finds better placements.
- On small tables, SAT finds placements and proofs.
- Where a table of a few bits is far from every record, `pricing` takes over most of the work.
- Where the faults lie in independent parts, `bounding.parts` solves each alone and adds up. It waits long where the
  tree does better by `bounding.sifting`.

A symmetric table first gets both bounds from `bounding.quotient`, and then nearer records from `colouring`. The
distance on the same states starts from that with added states, which is never larger and is easier to prove.

Turns are measured in counted effort. No clock is read, so in one process the same question always takes the same path.
With more, `teamwork` hands the work with the greatest share to the others.

>>> switch = Problem(m=1, reads=[0, 1], setters=[[0, 0], [0, 1]], weights=[1, 1], cubes=None)
>>> bounds = Bounds(switch, [1, 0], report=lambda bound: None)  # a switch that cannot be turned on, badly placed
>>> solve(bounds, seed=0)
>>> bounds.lower, bounds.upper
(1, 1)
"""

import math
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass

from verify.interfaces.engines.bounding import parts, quotient, shared_parts
from verify.interfaces.engines.bounding.shared_tree import SharedTree
from verify.interfaces.engines.bounding.sifting import pays_to_sift
from verify.interfaces.engines.bounding.symmetry import Block, blocks_of
from verify.interfaces.engines.bounding.tree import Stuck
from verify.interfaces.engines.bounds import Bounds, Lower, Upper
from verify.interfaces.engines.placing.packing import tidied
from verify.interfaces.engines.teamwork import Errand, Team
from verify.interfaces.problem import Problem
from verify.runtime import ram

_SYMMETRY_SIZE = 2000  # entries, below which the tree is quicker than loading LLVM
_SYMMETRY_BREAKING = 200  # effort for each entry
_RELAXED_EFFORT = 8_000_000  # of the tree, before D gets one of its own
_SIFTED_EFFORT = 30_000_000  # of a tree that sifts, before parts or the tree of D get a turn
_FIRST_ANNEALING = 250  # for each entry, as effort of such a tree before it grows: it is far smaller under a good cap
_FEW_CUBES = 2  # of many values each: then the counts of labels decide, and added states are no guide
_SAT_SIZE = 1 << 15  # states squared times setters, past which SAT only takes time from the tree
_ROOM = 50 << 20  # bytes that LLVM takes
_PRICING_SHARE = 8.0
_PRICING_VARIABLES, _PRICING_STATES = 3, 512  # the most for which the pieces may be few enough to go through


@dataclass
class _Helper:
    """An engine that runs in slices while it has `credit`. It earns a `share` of the tree's effort.

    If it has an `errand` that does the same, it moves to another process as soon as one will take it. It earns
    nothing while it `is_relieved` by another process.
    """

    slices: Iterator[int]
    share: float
    credit: float
    errand: Errand | None = None
    is_relieved: Callable[[], bool] = lambda: False

    def earn(self, effort: int, bounds: Bounds) -> None:
        if self.is_relieved() or (self.errand and (self.errand.is_out or self.errand.is_done)):
            return
        self.credit += self.share * effort
        while self.credit > 0 and not bounds.settled:
            spent = next(self.slices, None)
            self.credit -= math.inf if spent is None else spent
            bounds.effort += spent or 0
            bounds.catch_up()
            if spent is not None and self.errand and self.errand.send(self.share):
                self.credit = 0


def solve(bounds: Bounds, seed: int, team: Team | None = None) -> None:
    """Make the bounds meet, unless the tree is stuck on a table too large for a clausal proof."""
    problem, team = bounds.problem, team or Team()
    team.join(bounds)
    # The head starts keep small questions from loading LLVM and CaDiCaL at all.
    annealing = _Helper(
        _annealing(bounds, seed), share=0.35, credit=-_head_start(problem), is_relieved=team.has_idle_mate
    )
    clauses = _Helper(_clauses(bounds, seed), share=1.0, credit=-100_000, errand=team.errand(bounds, _clauses, seed))
    pricing = _Helper(_pricing(bounds, annealing, team), _PRICING_SHARE, credit=-4_000_000)
    if blocks := _blocks(problem):
        quotient.bound(bounds, blocks)
        breaking = _SYMMETRY_BREAKING * len(problem.bulk.charged)
        # The tree's root would only find the same bound again, while a nearer record has to break the symmetry.
        _Helper(_colouring(bounds, blocks, seed), share=1.0, credit=0).earn(breaking, bounds)
        annealing.earn(breaking, bounds)
    small = problem.n**2 * len(problem.setters) <= _SAT_SIZE

    def pause(effort: int) -> None:
        if (
            3 * bounds.lower > 2 * problem.scale and problem.is_plain
        ):  # so far from any record, the relaxation has given what it can
            effort *= 3
        annealing.earn(effort, bounds)
        pricing.earn(effort, bounds)
        if small:
            clauses.earn(effort, bounds)

    try:
        if bounds.settled:
            return
        if problem.cubes is None:
            _with_added_states(bounds, pause, team)
        else:
            if problem.domains.are_bits or problem.cubes > _FEW_CUBES:
                _relax(bounds, pause, seed, _RELAXED_EFFORT // (10 if small else 1), team)
            SharedTree(bounds, pause, team).solve()
    except Stuck:
        for effort in clauses.slices:
            bounds.effort += effort
            annealing.earn(effort, bounds)


def witnesses(bounds: Bounds, seed: int) -> Iterator[int]:
    """What a further process does while it has no errand."""
    if blocks := _blocks(bounds.problem):
        yield from _colouring(bounds, blocks, seed)
    yield from _annealing(bounds, seed)


def _blocks(problem: Problem) -> list[Block]:
    may_be_symmetric = problem.is_plain and problem.domains.are_bits and problem.fits_arrays
    return blocks_of(problem.bulk) if may_be_symmetric and problem.n * problem.width >= _SYMMETRY_SIZE else []


def _with_added_states(bounds: Bounds, pause: Callable[[int], None], team: Team) -> None:
    sifts = pays_to_sift(bounds.problem)
    advance = _FIRST_ANNEALING * bounds.problem.n * bounds.problem.width * sifts
    credit = -shared_parts.SHARE * _SIFTED_EFFORT if sifts else -300_000

    def by_parts() -> Generator[int, None, None]:
        if bounds.problem.fits_arrays and bounds.problem.is_plain:
            with team.reserving(shared_parts.SHARE):
                yield from parts.slices(bounds, tree.duals, team)

    def take_turns(effort: int) -> None:
        nonlocal advance
        if tree.duals:
            helper.earn(effort, bounds)
            effort, advance = effort + advance, 0
        pause(effort)

    with closing(by_parts()) as slices:
        helper, tree = _Helper(slices, shared_parts.SHARE, credit), SharedTree(bounds, take_turns, team)
        tree.solve()


def _relax(bounds: Bounds, pause: Callable[[int], None], seed: int, allowed: int, team: Team) -> None:
    """Work on the distance with added states, which is easier to prove, and mostly the same."""

    def carry(bound: Upper | Lower) -> None:
        if isinstance(bound, Lower):
            bounds.prove(bound.weight, bound.proof)
        elif bound.weight < bounds.upper:
            bounds.offer(tidied(bounds.problem, bound.changed))

    def take_turns(effort: int) -> None:
        nonlocal allowed
        pause(effort // 2)
        if bounds.upper < relaxed.upper:
            relaxed.offer(bounds.placement)
        annealing.earn(effort, relaxed)
        if bounds.settled or (allowed := allowed - effort) < 0:
            raise Stuck

    relaxed = Bounds(bounds.problem.with_added_states(), bounds.placement, carry)
    annealing = _Helper(_annealing(relaxed, seed), share=0.2, credit=-_head_start(bounds.problem))
    allowed += _SIFTED_EFFORT * pays_to_sift(relaxed.problem)
    team.join(relaxed)
    with suppress(Stuck):
        _with_added_states(relaxed, take_turns, team)
    team.leave(relaxed)
    bounds.effort += relaxed.effort


def _head_start(problem: Problem) -> int:
    """The effort of setting the annealer up: loading LLVM, or going through a large table.

    Under a tight limit on memory, LLVM may not fit, and so the others get longer to finish without it.
    """
    return max(12_000 if ram.share(100) >= _ROOM else 200_000, 2 * problem.n * problem.width)


def _annealing(bounds: Bounds, seed: int) -> Iterator[int]:
    from verify.interfaces.engines import anneal

    yield from anneal.runs(bounds, seed)


def _colouring(bounds: Bounds, blocks: list[Block], seed: int) -> Iterator[int]:
    """It gets a quarter of the effort that annealing does."""
    from verify.interfaces.engines import colouring

    spent = 0
    for effort in colouring.slices(bounds, blocks, seed):
        yield effort
        if 4 * (spent := spent + effort) > _SYMMETRY_BREAKING * len(bounds.problem.bulk.charged):
            return


def _pricing(bounds: Bounds, annealing: _Helper, team: Team) -> Iterator[int]:
    problem = bounds.problem
    has_few_pieces = problem.domains.are_bits and problem.m <= _PRICING_VARIABLES and problem.n <= _PRICING_STATES
    if has_few_pieces and problem.is_plain and 3 * bounds.upper > problem.scale:
        from verify.interfaces.engines.pricing import shared_search

        for effort in shared_search.slices(bounds, team, _PRICING_SHARE):
            annealing.earn(effort, bounds)
            yield effort


def _clauses(bounds: Bounds, seed: int) -> Iterator[int]:
    from verify.interfaces.engines import encoding, sat

    if encoding.can_encode(bounds.problem.n, len(bounds.problem.setters)):
        yield from sat.slices(bounds, seed)
