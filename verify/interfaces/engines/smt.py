"""The SMT engine: ask Z3 for a better placement until it finds none."""

import z3

from verify.interfaces.engines.ledger import Ledger
from verify.interfaces.formats import smtlib


def minimise(ledger: Ledger, seed: int) -> int | None:
    """Improve the ledger's placement. Returns its weight if Z3 calls that optimal, and None if Z3 gives up.

    A plain solver under a falling cap gives each placement as it is found, which `z3.Optimize` does not.
    """
    problem = ledger.problem
    candidates = smtlib.candidates(problem)
    positions = [z3.BitVec(f"p{x}", smtlib.position_bits(problem)) for x in range(problem.n)]
    while True:
        solver = z3.SolverFor("QF_BV")
        solver.set(random_seed=seed % (1 << 32))
        solver.from_string("\n".join(candidates + smtlib.within(problem, ledger.cap)))
        outcome = solver.check()
        if outcome != z3.sat:
            return ledger.upper if outcome == z3.unsat else None
        model = solver.model()
        if not ledger.offer([model.eval(position, model_completion=True).as_long() for position in positions]):
            raise RuntimeError("Z3's model is no better than the cap that it was given")
