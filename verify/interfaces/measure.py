"""Exact sample measures: where a run of uniformly random writes ends."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from math import gcd
from typing import Any

from verify.errors import InputError, counted, located
from verify.exact import Number, brief, nonnegative, over_common_denominator, spelled, whole
from verify.interfaces.formats.documents import to_document
from verify.interfaces.geometric import geometric_weights
from verify.interfaces.model import Interface

MAX_RUN_LENGTH = 100_000


@dataclass(frozen=True)
class Runs:
    """The length of a run: exactly `length` writes if that is given, else geometric with this mean."""

    mean: Fraction = Fraction(0)
    length: int | None = None

    @classmethod
    def of(cls, run_mean: Number | None, run_length: Number | None) -> "Runs":
        if run_mean is not None and run_length is not None:
            raise InputError("give a run mean or a run length, not both")
        if run_length is not None:
            with located("run length"):
                return cls(length=whole(run_length, 0, MAX_RUN_LENGTH))
        with located("run mean"):
            return cls(mean=nonnegative(0 if run_mean is None else run_mean))

    def to_json(self) -> dict[str, int | str]:
        return {"run_mean": spelled(self.mean)} if self.length is None else {"run_length": self.length}

    def __str__(self) -> str:
        if self.length:
            return f"the ends of runs of exactly {counted(self.length, 'write')}"
        return f"the ends of geometric runs of mean {brief(self.mean)}" if self.mean else "the start states"


@dataclass(frozen=True)
class Measure:
    """State x has mass `weights[x] / scale`, in lowest common terms."""

    weights: tuple[int, ...]
    scale: int

    @classmethod
    def proportional_to(cls, weights: list[int]) -> "Measure":
        common = gcd(*weights)
        return cls(tuple(weight // common for weight in weights), sum(weights) // common)


@dataclass(frozen=True)
class Sampling:
    """An interface, how it is sampled, and the resulting measure unless time ran out first."""

    interface: Interface
    runs: Runs
    measure: Measure | None

    @property
    def check_effort(self) -> int:
        """About the microseconds that the checker takes to read the table, try its laws and confirm its measure."""
        m, n = len(self.interface.variables), len(self.interface.states)
        words = 1 + (self.measure.scale.bit_length() >> 9 if self.measure else 0)  # long numbers take longer
        pairs = len(self.interface.setters) // 2
        return n * (12 + m + pairs + pairs * pairs // 5 + words * words + (self.runs.length or 2) * pairs * words // 6)

    def samples(self) -> set[int]:
        """The states of positive mass. Unless runs have a fixed length, the measure is not needed."""
        if self.measure or self.runs.length:
            measure = self.measure or sample_measure(self.interface, self.runs)
            return {x for x, weight in enumerate(measure.weights) if weight}
        found = {x for x, mass in enumerate(self.interface.start) if mass}
        newest = set(found) if self.runs.mean else set()
        while newest:
            newest = {setter[x] for setter in self.interface.setters for x in newest} - found
            found |= newest
        return found

    def measure_evidence(self) -> dict[str, Any]:
        """The checker works out any measure but that of geometric runs."""
        return {"measure": list(map(spelled, self.measure.weights))} if self.measure and self.runs.mean else {}

    def evidence(self, question: str) -> dict[str, Any]:
        """The parts of a certificate that state the instance and let the checker confirm its measure."""
        # JSON objects have no order, and proofs number the states and the variables.
        proof = {"states": list(self.interface.states), **self.measure_evidence()}
        order = {"order": list(self.interface.variables)} if self.interface.values else {}
        problem = {"question": question, "interface": to_document(self.interface) | order, **self.runs.to_json()}
        return {"problem": problem, "proof": proof}


def sample_measure(interface: Interface, runs: Runs) -> Measure:
    """The exact distribution of a sample."""
    return measure_of(interface.setters, interface.start, runs)


def measure_of(setters: Sequence[Sequence[int]], start: Sequence[Fraction], runs: Runs) -> Measure:
    weights, _ = over_common_denominator(start)
    if runs.length is not None:
        for _ in range(runs.length):
            weights = _step(setters, weights)
    elif runs.mean:
        weights = geometric_weights(setters, weights, runs.mean)
    return Measure.proportional_to(weights)


def _step(setters: Sequence[Sequence[int]], weights: list[int]) -> list[int]:
    """The weights after one random write, times the number of setters."""
    after = [0] * len(weights)
    for setter in setters:
        for y, weight in zip(setter, weights, strict=True):
            after[y] += weight
    return after
