"""The SAT engine: for each number of calls in turn, ask CaDiCaL for fewer transfers until it finds none.

No formula covers games of every length, so with recomputation the search says where the frontier ends.
The search also supplies the proof, and the two must agree.

>>> from verify.pebbling.rules import Rules
>>> bounds = Bounds(Game([[], [], [], [0, 1], [1, 2], [3, 4]], Rules(context=3)))  # a pyramid
>>> improve(bounds, calls=3, any_game=False)
>>> bounds.points
[(3, 6)]
"""

from contextlib import suppress
from itertools import count

from verify.pebbling.engines import tuned
from verify.pebbling.engines.bounds import Bounds
from verify.pebbling.engines.proofs import LowerBound
from verify.pebbling.game import Game
from verify.pebbling.pareto import all_dominated, pareto

MAX_SIZE = 2_000_000  # nodes times steps times the slots that are counted
_PROOF_EFFORT = 20_000_000


def can_encode(game: Game, calls: int) -> bool:
    n = len(game.parents)
    slots = min(game.rules.context, n) + min(game.rules.memory or 0, n) + 8
    return n * (calls + len(game.given)) * slots <= MAX_SIZE


def improve(bounds: Bounds, calls: int, any_game: bool) -> None:
    """Find the fewest transfers with that many calls, if they add to the frontier."""
    from pysat.solvers import Solver

    from verify.pebbling.engines.encoding import Formula

    formula = Formula(bounds.game, calls)
    with Solver(name="cadical195") as solver:
        clauses = formula.clauses
        while not (any_game and bounds.points):
            clauses = clauses + (formula.within(bounds.points[-1][1] - 1) if bounds.points else [])
            if [] in clauses:
                return
            solver.append_formula(clauses)
            if not solver.solve():
                return
            known, clauses = bounds.points, []
            bounds.offer(formula.actions(solver.get_model()))
            if bounds.points == known:
                raise RuntimeError("a model of the formula is no better schedule")


def solve(bounds: Bounds, any_game: bool = False) -> None:
    game, (least_calls, least_transfers) = bounds.game, bounds.game.compulsory
    other = Bounds(game)
    search = tuned.searching(other)

    def search_until(limit: int) -> None:
        with suppress(MemoryError):  # SAT may still go on
            next((effort for effort in search if effort > limit), None)

    for calls in count(least_calls):
        if not can_encode(game, calls):
            return
        improve(bounds, calls, any_game)
        if any_game and bounds.points:
            return
        bounds.take(
            LowerBound("sat", pareto(bounds.points + [(calls + 1, least_transfers)] * game.rules.recompute), None)
        )
        if not bounds.parts() and bounds.settled:
            return
        search_until(_PROOF_EFFORT * (calls - least_calls + 1))
        if bounds.settled or (other.settled and all(c <= calls for c, _ in other.points)):
            break
    if not all_dominated(other.points, bounds.lower):
        raise RuntimeError("the search has beaten a bound of SAT: the engines disagree")
    for part in other.parts():
        bounds.take(part)
