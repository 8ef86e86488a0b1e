"""CaDiCaL through PySAT, in slices, with refutations in the form that the checker replays."""

import os
from collections.abc import Iterable
from types import TracebackType
from typing import Self

import pysolvers
from pysat.solvers import Solver

MAX_TRACE_BYTES = 1 << 29  # past this, no certificate could hold the proof


class Cadical:
    """A solver that traces an LRAT proof to a temporary file. Use it in a `with` block."""

    def __init__(self, clauses: Iterable[list[int]], seed: int) -> None:
        # PySAT starts the trace before options can be set, but CaDiCaL also reads them from the environment.
        options = {"CADICAL_LRAT": "1", "CADICAL_BINARY": "0", "CADICAL_SEED": str(seed % (1 << 30))}
        os.environ.update(options)
        try:
            self._solver = Solver(name="cadical195", with_proof=True)
        finally:
            for name in options:
                del os.environ[name]
        self._trace = os.fdopen(os.dup(self._solver.solver.prfile.fileno()), "rb")
        self._given = 0
        for clause in clauses:
            self.add(clause)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: object, traceback: TracebackType | None) -> None:
        self._solver.delete()
        self._trace.close()

    def add(self, clause: list[int]) -> None:
        self._solver.add_clause(clause)
        self._given += 1

    @property
    def exhausted(self) -> bool:
        """Whether the proof has grown too long to be of use."""
        return os.fstat(self._trace.fileno()).st_size > MAX_TRACE_BYTES

    def solve(self, conflicts: int) -> bool | None:
        """True: satisfiable. False: unsatisfiable. None: undecided after that many more conflicts."""
        self._solver.conf_budget(conflicts)
        outcome: bool | None = self._solver.solve_limited()
        return outcome

    def model(self) -> set[int]:
        """The true literals, after `solve` has said True."""
        return set(self._solver.get_model())

    def refutation(self) -> list[str]:
        """The lemmas that lead to the empty clause, after `solve` has said False. The solver is then spent."""
        pysolvers.flushpr(self._solver.solver.prfp)  # on Windows, PySAT leaves the end of the trace in a buffer
        self._solver.delete()
        self._trace.seek(0)
        derived: dict[int, bytes] = {}
        for line in self._trace:
            number, _, rest = line.partition(b" ")
            if not rest.startswith(b"d"):
                derived[int(number)] = rest
                if rest.startswith(b"0 "):
                    break
        return _trimmed(derived, self._given) if derived else []


def _trimmed(derived: dict[int, bytes], given: int) -> list[str]:
    """Keep what the last lemma rests on, and renumber.

    CaDiCaL numbers given and derived clauses in one sequence, so the given ones have the numbers left over.
    """
    originals = (number for number in range(1, given + len(derived) + 1) if number not in derived)
    renumbered = {b"%d" % number: b"%d" % k for k, number in enumerate(originals, 1)}
    needed, lemmas = {b"%d" % next(reversed(derived))}, []
    for number in reversed(derived):
        if (name := b"%d" % number) in needed:
            words = derived[number].split()
            cut = words.index(b"0") + 1
            needed.update(words[cut:-1])
            lemmas.append((name, cut, derived[number]))
    lines = []
    for k, (name, cut, line) in enumerate(reversed(lemmas), given + 1):
        renumbered[name] = b"%d" % k
        words = line.split()
        lines.append(b" ".join([*words[:cut], *map(renumbered.__getitem__, words[cut:-1]), b"0"]).decode())
    return lines
