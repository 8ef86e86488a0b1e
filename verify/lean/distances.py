"""Plainer evidence for a distance. For a kind of proof that the checker in Lean lacks, a tree is sought.

Branch and cut is asked for just the bound that the certificate claims. Its effort is counted and limited, so a
certificate always gets the same verdict. Without a tree the proof stays as it is, and is said to be uncovered.
"""

from contextlib import suppress
from math import ceil
from typing import Any

from verify.errors import InputError
from verify.exact import nonnegative
from verify.interfaces.engines.bounds import Bounds, Lower, Proof, Upper
from verify.interfaces.engines.placing.packing import greedy
from verify.interfaces.formats.documents import from_document
from verify.interfaces.measure import Runs, sample_measure
from verify.interfaces.objective import Objective
from verify.interfaces.problem import Problem

MAX_EFFORT = 20_000_000  # roughly microseconds
_COVERED = ("tree", "parts", "orbits")


def expand(certificate: dict[str, Any]) -> dict[str, Any] | None:
    proof = certificate["proof"]
    if isinstance(lower := proof.get("lower"), dict) and lower.get("kind") not in _COVERED:
        with suppress(InputError):  # the checkers read some tables that the solver refuses
            if tree := _tree(*_question(certificate)):
                return {**proof, "lower": tree}
    return None


def _question(certificate: dict[str, Any]) -> tuple[Problem, int]:
    """The problem, with its states numbered as the proof has them, and the weight that some budget is said to reach."""
    asked, model = certificate["problem"], certificate["problem"]["interface"]
    interface = from_document(model | {"states": {x: model["states"][x] for x in certificate["proof"]["states"]}})
    measure = sample_measure(interface, Runs.of(asked.get("run_mean"), asked.get("run_length")))
    objective = Objective.of(interface, asked.get("fewest", False), asked.get("keep"))
    problem = objective.problem(interface, measure.weights, asked["added_states"])
    if certificate["status"] == "infeasible":
        return problem, problem.barrier
    return problem, ceil(nonnegative(certificate["lower"]) * objective.unit(measure.scale))


def _tree(problem: Problem, least: int) -> Proof | None:
    from verify.interfaces.engines.bounding.branch_and_cut import BranchAndCut
    from verify.interfaces.engines.bounding.tree import Stuck

    def pause(_: int) -> None:
        if bounds.effort > MAX_EFFORT:
            raise Stuck

    reports: list[Upper | Lower] = []
    bounds = Bounds(problem, greedy(problem), reports.append)
    bounds.upper = least  # so the cap is just below it
    with suppress(Stuck):
        BranchAndCut(bounds, pause).solve()
    return next((bound.proof for bound in reports if isinstance(bound, Lower) and bound.weight == least), None)
