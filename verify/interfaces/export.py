"""The question as a file for other solvers."""

import math
from fractions import Fraction

from verify.errors import InputError, counted
from verify.exact import spelled
from verify.interfaces.engines.encoding import Formula, can_encode
from verify.interfaces.formats import smtlib
from verify.interfaces.objective import Objective
from verify.interfaces.problem import Problem
from verify.reading.files import FileName, suffix_among, write_file

SUFFIXES = (".smt2", ".smt", ".cnf", ".dimacs")
_MAX_SUM_SIZE = 1 << 24  # of columns, digits and states squared: about the clauses that the sums take


def write_question(path: FileName, problem: Problem, below: Fraction, objective: Objective) -> None:
    """Write a formula that is satisfiable exactly when some candidate has a score below the bound."""
    most = problem.scale * (problem.width if problem.summed else 1)
    cap = min(math.ceil(below * objective.unit(problem.scale)) - 1, most)
    score = "the least number of changes" if objective.fewest else "the distance"
    states = "with added states" if problem.cubes is None else "on the same states"
    keeping = f", with the columns {sorted(problem.kept)} kept," * bool(problem.kept)
    notes = [
        f"Satisfiable exactly when {score} {states}{keeping} is below {spelled(below)}.",
        f"States count from 0 in the model's order. Entry {problem.width}x + k is state x's cell in column k:",
        "the readers first, then each variable's setters in the order of its values.",
    ]
    if suffix_among(path, SUFFIXES).startswith(".smt"):
        label = f"{problem.domains.bits} bits of label, variable 1 lowest"
        notes.append(f"p<x> is state x's position: its cube's number above {label}.")
        commands = ["(set-logic QF_BV)", *smtlib.candidates(problem), *smtlib.within(problem, cap), "(check-sat)"]
        lines = [f"; {note}" for note in notes] + commands
    else:
        notes.append("Variable e + 1 is true if entry e is changed; at states of mass 0, only the readers are tracked.")
        lines = [f"c {note}" for note in notes] + _dimacs(problem, cap)
    write_file(path, "\n".join(lines) + "\n")


def require_fit(problem: Problem) -> None:
    """Refuse a problem that is too large for DIMACS."""
    sums = problem.width * max(problem.weights).bit_length() * sum(map(bool, problem.weights)) ** 2
    sums *= problem.width if problem.summed else 1
    if not can_encode(problem.n, len(problem.setters)) or sums > _MAX_SUM_SIZE:
        raise InputError(f"the DIMACS formula for these {counted(problem.n, 'state')} is too large; export .smt2")


def _dimacs(problem: Problem, cap: int) -> list[str]:
    if cap < 0:
        return ["p cnf 1 2", "1 0", "-1 0"]
    require_fit(problem)
    formula = Formula(problem, cap)
    clauses = [" ".join(map(str, [*clause, 0])) for clause in formula.clauses]
    return [f"p cnf {formula.variables} {len(clauses)}", *clauses]
