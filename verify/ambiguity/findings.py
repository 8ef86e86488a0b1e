"""What a run of `diff` has found, as plain data. `wording` says it to people, and `results` makes it a report."""

from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

from verify.ambiguity.estimates import Behaviours, Estimate
from verify.ambiguity.gate import Gate
from verify.ambiguity.inputs.pool import Intake
from verify.ambiguity.outcomes import Outcome
from verify.ambiguity.reading.builds import Build, Readings
from verify.ambiguity.repeats import Unsteadiness, UnsteadyValidator
from verify.ambiguity.running.host import Crashes
from verify.ambiguity.values import Json


@dataclass(frozen=True)
class Overlap:
    """Inputs that are counted under one split, though another cause divides the builds further on them."""

    groups: tuple[tuple[str, ...], ...]
    inputs: int
    witness: Json


@dataclass(frozen=True)
class Split:
    """One way in which the builds divide, for one cause."""

    groups: tuple[tuple[str, ...], ...]
    inputs: int
    share: Fraction | None  # of the ambiguity
    tiers: Mapping[str, int]
    origins: Mapping[str, int]
    witness: Json
    origin: str  # of the input that the witness was shrunk from
    outcomes: tuple[Outcome, ...]  # of each group on the witness
    shrunk: bool
    unsteady: tuple[str, ...]  # if the split is due to chance, the builds that strayed from their usual answers
    condition: str | None  # holds on the split's inputs, and on no input tried where the split is absent
    only_when: str | None  # failing that, one that at least holds on the split's inputs
    check: str | None  # the example or property nearest to the witness
    obligations: tuple[str, ...]
    combines: tuple[int, ...]  # the ranks, from 1, of the splits that meet in this one
    overlaps: tuple[Overlap, ...]


@dataclass(frozen=True)
class Problem:
    """Something that a build did wrong, on how many of the pool's inputs, and on which for instance."""

    build: str
    kind: str  # load, hang, death, exit, reply, output, unsteady; restart, printing, shortened, unfinished
    detail: str
    inputs: int = 0
    example: Json = None


@dataclass(frozen=True, repr=False)
class Findings:
    """The fields of `Diff`, which describes them."""

    status: str
    reason: str | None
    contract: Path
    digest: str
    builds: tuple[Build, ...]
    reference: str | None
    weights: Mapping[str, Fraction]
    severity: Mapping[str, Fraction]
    pool: Estimate
    without_search: Estimate
    symbola_pool: Estimate | None
    realistic: Estimate | None
    intake: Intake
    domain: int | None
    bounds: tuple[Fraction, Fraction] | None
    tiers: Mapping[str, int]
    behaviours: Behaviours
    splits: tuple[Split, ...]
    statuses: Mapping[str, str]
    readings: Readings
    problems: tuple[Problem, ...]
    unsteadiness: Mapping[str, Unsteadiness]
    unsteady_validators: tuple[UnsteadyValidator, ...]
    gate: Gate | None
    validator_crashes: Crashes | None

    @property
    def ambiguity(self) -> Fraction | None:
        """The mean distance between two different builds, drawn by weight. None with one build in the ensemble."""
        return self.pool.ambiguity

    @property
    def floor(self) -> Fraction | None:
        """A lower bound on the expected error of a build drawn by weight, whatever behaviour is intended."""
        return self.pool.floor

    @property
    def distances(self) -> Mapping[tuple[str, str], Fraction]:
        """By pairs of names, in the order of the arguments."""
        return self.pool.distances
