"""A game with a budget, as a DIMACS file for other solvers."""

from collections.abc import Sequence

from verify.errors import InputError, counted, located
from verify.exact import Number, whole
from verify.pebbling.engines.sat import can_encode
from verify.pebbling.game import Game, Paid
from verify.reading.files import FileName, suffix_among, write_file

SUFFIXES = (".cnf", ".dimacs")
UNWEIGHTED = "the formula counts slots, so a weighted game cannot be exported"


def require_fit(game: Game, calls: int) -> None:
    if not can_encode(game, calls):
        raise InputError(
            f"the formula for {counted(len(game.parents), 'node')} and so many calls is too large to export"
        )


def write_question(
    path: FileName, game: Game, points: Sequence[Paid], calls: Number | None, transfers: Number | None
) -> None:
    from verify.pebbling.engines.encoding import Formula

    suffix_among(path, SUFFIXES)
    if game.weights:
        raise InputError(UNWEIGHTED)
    with located("the budget to export"):
        most_calls = game.compulsory[0] if calls is None else whole(calls)
        beaten = min((t - 1 for c, t in points if c <= most_calls), default=None)
        budget = beaten if transfers is None else whole(transfers)
    require_fit(game, most_calls)
    formula = Formula(game, most_calls)
    clauses = formula.clauses + ([] if budget is None else formula.within(budget))
    clauses = [[1], [-1]] if [] in clauses else clauses
    limit = "" if budget is None else f" and at most {budget} transfers"
    lines = [f"c Satisfiable exactly when a game finishes with at most {most_calls} calls{limit}."]
    lines.append("c 'make T V X': variable X says that step T computes or inputs node V. Both count from 0.")
    lines += [f"c make {key[1]} {key[2]} {x}" for key, x in formula.pool.obj2id.items() if key[0] == "make"]
    lines.append(f"p cnf {formula.pool.top} {len(clauses)}")
    write_file(path, "\n".join([*lines, *(" ".join(map(str, [*clause, 0])) for clause in clauses), ""]))
