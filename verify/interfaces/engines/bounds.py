"""The incumbent placement and the best lower bound so far."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

from verify.interfaces.engines.placing.packing import tidied
from verify.interfaces.problem import Placement, Problem

Proof: TypeAlias = dict[str, Any]


@dataclass(frozen=True)
class Upper:
    """A placement, the entries that it changes, and the weight of their heaviest column, or at most the barrier."""

    placement: Placement
    changed: list[int]
    weight: int

    @classmethod
    def of(cls, problem: Problem, placement: Placement) -> "Upper":
        changed = problem.changed(placement)
        return cls(placement, changed, min(max(problem.column_weights(changed)), problem.barrier))


@dataclass(frozen=True)
class Lower:
    """A weight that some column reaches in every candidate, and the proof of that."""

    weight: int
    proof: Proof | None


def check_effort(proof: Proof | None) -> int:
    """About the microseconds that the checker takes for a proof, by the numbers that it has to go through."""
    if proof and proof["kind"] == "pieces":
        return sum(2 * proof["pieces"] + 30 * len(step["prices"]) for step in proof["steps"] if "prices" in step)
    effort = 0
    for part in proof.get("parts", [proof]) if proof else ():
        sizes = [max(len(value) for value in cut.values() if isinstance(value, list)) for cut in part["facts"]]
        effort += 5 * sum(sizes) + sum(len(lemma) for lemma in part.get("lemmas", ())) // 6
        effort += sum(40 + sum(sizes[k] for k, _ in step.get("facts", ())) for step in part.get("steps", ()))
        effort += sum(20 * len(images["states"]) for images in part.get("symmetries", ()))
    return effort


class Bounds:
    """Takes placements and proofs from the engines, and reports each one that improves a bound.

    `effort` is what they have spent: a count of operations that are roughly a microsecond each.
    `catch_up` takes in what other processes have found, if there are any.
    """

    def __init__(self, problem: Problem, first: Placement, report: Callable[[Upper | Lower], None]) -> None:
        self.problem, self._report = problem, report
        self.lower = self.effort = 0
        self.catch_up: Callable[[], None] = lambda: None
        self._take(Upper.of(problem, first))

    @property
    def settled(self) -> bool:
        return self.lower == self.upper

    @property
    def cap(self) -> int:
        """The heaviest column that a better placement may have."""
        return self.upper - 1

    def offer(self, placement: Placement) -> bool:
        """Score a placement exactly, and take it if it is better."""
        scored = Upper.of(self.problem, placement)
        if better := scored.weight < self.upper:
            self._take(scored)
        return better

    def tidy(self) -> None:
        """Keep whatever further entries cost nothing to keep."""
        scored = Upper.of(self.problem, tidied(self.problem, self.changed))
        if (scored.weight, len(scored.changed)) < (self.upper, len(self.changed)):
            self._take(scored)

    def _take(self, scored: Upper) -> None:
        problem, placement = self.problem, scored.placement
        bits = problem.domains.bits
        cubes = len({position >> bits for position in placement})
        if len(set(placement)) != problem.n or problem.cubes not in (None, cubes) or scored.weight < self.lower:
            raise RuntimeError("an engine proposed an impossible placement")
        self.upper, self.placement, self.changed = scored.weight, placement, scored.changed
        self._report(scored)

    def prove(self, weight: int, proof: Proof | None) -> None:
        """Take a lower bound if it is better."""
        if weight > self.upper:
            raise RuntimeError("an engine proved a bound that a placement beats")
        if weight > self.lower:
            self.lower = weight
            self._report(Lower(weight, proof))
