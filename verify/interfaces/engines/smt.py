"""The SMT engine: ask Z3 for a better placement until it finds none.

Each state's position is a bit vector, as `formats.smtlib` writes it, and each column's changed weight has a cap. If the
incumbent's heaviest column weighs 5, Z3 is asked for a cap of 4. A model with 3 leads to a cap of 2, and so on.
"""

import z3

from verify.interfaces.engines.bounds import Bounds
from verify.interfaces.formats import smtlib


def minimise(bounds: Bounds, seed: int) -> int | None:
    """Improve the bounds's placement. Returns its weight if Z3 calls that optimal, and None if Z3 gives up.

    A plain solver under a falling cap gives each placement as it is found, which `z3.Optimize` does not.
    """
    problem = bounds.problem
    candidates = smtlib.candidates(problem)
    positions = [z3.BitVec(f"p{x}", smtlib.position_bits(problem)) for x in range(problem.n)]
    while True:
        solver = z3.SolverFor("QF_BV")
        solver.set(random_seed=seed % (1 << 32))
        solver.from_string("\n".join(candidates + smtlib.within(problem, bounds.cap)))
        outcome = solver.check()
        if outcome != z3.sat:
            return bounds.upper if outcome == z3.unsat else None
        model = solver.model()
        if not bounds.offer([model.eval(position, model_completion=True).as_long() for position in positions]):
            raise RuntimeError("Z3's model is no better than the cap that it was given")
