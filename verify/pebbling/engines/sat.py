"""The SAT engine: for each number of calls in turn, ask CaDiCaL for fewer transfers until it finds none.

No formula covers games of every length, so with recomputation the search says where the frontier ends.
The search also supplies the proof, and the two must agree.
"""

from contextlib import suppress
from itertools import count

from verify.checker.pebbling.floors import implies, pareto
from verify.checker.pebbling.game import Game
from verify.pebbling.engines import tuned
from verify.pebbling.engines.ledger import Floor, Ledger

MAX_SIZE = 2_000_000  # nodes times steps times the slots that are counted
_PROOF_EFFORT = 20_000_000


def can_encode(game: Game, calls: int) -> bool:
    n = len(game.parents)
    slots = min(game.context, n) + min(game.memory or 0, n) + 8
    return n * (calls + len(game.given)) * slots <= MAX_SIZE


def improve(ledger: Ledger, calls: int, any_game: bool) -> None:
    """Find the fewest transfers with that many calls, if they add to the frontier."""
    from pysat.solvers import Solver

    from verify.pebbling.engines.encoding import Formula

    formula = Formula(ledger.game, calls)
    with Solver(name="cadical195") as solver:
        clauses = formula.clauses
        while not (any_game and ledger.points):
            clauses = clauses + (formula.within(ledger.points[-1][1] - 1) if ledger.points else [])
            if [] in clauses:
                return
            solver.append_formula(clauses)
            if not solver.solve():
                return
            known, clauses = ledger.points, []
            ledger.offer(formula.actions(solver.get_model()))
            if ledger.points == known:
                raise RuntimeError("a model of the formula is no better schedule")


def solve(ledger: Ledger, any_game: bool = False) -> None:
    game, (least_calls, least_transfers) = ledger.game, ledger.game.compulsory
    other = Ledger(game)
    search = tuned.searching(other)

    def search_until(limit: int) -> None:
        with suppress(MemoryError):  # SAT may still go on
            next((effort for effort in search if effort > limit), None)

    for calls in count(least_calls):
        if not can_encode(game, calls):
            return
        improve(ledger, calls, any_game)
        if any_game and ledger.points:
            return
        ledger.take(Floor("sat", pareto(ledger.points + [(calls + 1, least_transfers)] * game.recompute), None))
        if not ledger.sources() and ledger.settled:
            return
        search_until(_PROOF_EFFORT * (calls - least_calls + 1))
        if ledger.settled or (other.settled and all(c <= calls for c, _ in other.points)):
            break
    if not implies(other.points, ledger.floor):
        raise RuntimeError("the search has beaten a bound of SAT: the engines disagree")
    for floor in other.sources():
        ledger.take(floor)
