"""The answer of `diff`, and its JSON report."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any

from verify.ambiguity.estimates import Behaviours, Estimate
from verify.ambiguity.gate import Gate
from verify.ambiguity.inputs.domains import HUGE
from verify.ambiguity.inputs.pool import Intake
from verify.ambiguity.outcomes import Outcome
from verify.ambiguity.reading.builds import Build, Readings
from verify.ambiguity.repeats import Unsteadiness, UnsteadyValidator
from verify.ambiguity.running.host import Crashes
from verify.ambiguity.values import Json, strict
from verify.exact import spelled
from verify.rendering.report import FORMAT, Block, Cause, Result

_LISTED = 5  # origins and obligations of a split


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

    def to_json(self) -> dict[str, Any]:
        outcomes = {", ".join(group): o.to_json() for group, o in zip(self.groups, self.outcomes, strict=True)}
        return {
            "groups": [list(group) for group in self.groups],
            "inputs": self.inputs,
            "share_of_ambiguity": _rounded(self.share),
            "share": _exact(self.share),
            "tiers": dict(self.tiers),
            "origins": dict(list(self.origins.items())[:_LISTED]),
            "obligations": dict.fromkeys(self.obligations[:_LISTED], self.inputs),
            "witness": strict({"input": self.witness, "origin": self.origin, "outcomes": outcomes}),
            "shrunk": self.shrunk,
            "unsteady": list(self.unsteady),
            "condition": self.condition,
            "only_when": self.only_when,
            "check": self.check,
            "combines": list(self.combines),
            "overlaps": [
                {"groups": list(map(list, each.groups)), "inputs": each.inputs, "input": strict(each.witness)}
                for each in self.overlaps
            ],
        }


@dataclass(frozen=True)
class Problem:
    """Something that a build did wrong, on how many of the pool's inputs, and on which for instance."""

    build: str
    kind: str  # load, hang, death, exit, reply, output, unsteady; restart, printing, shortened, unfinished
    detail: str
    inputs: int = 0
    example: Json = None


@dataclass(frozen=True, repr=False)
class Diff(Result):
    """How far builds of one contract disagree, and about what. Its figures are exact for the inputs that were run."""

    status: str  # exact: over the whole domain; estimate: over a pool; partial: stopped early, or not repeatable
    reason: str | None  # why it is partial
    contract: Path
    digest: str
    builds: tuple[Build, ...]
    reference: str | None
    weights: Mapping[str, Fraction]
    severity: Mapping[str, Fraction]
    pool: Estimate
    without_search: Estimate
    realistic: Estimate | None
    intake: Intake
    domain: int | None  # its size by the schema, before validators, up to 10^100; None if it is open
    bounds: tuple[Fraction, Fraction] | None  # on the domain's ambiguity, if an enumeration was stopped
    tiers: Mapping[str, int]
    behaviours: Behaviours
    splits: tuple[Split, ...]
    statuses: Mapping[str, str]  # of the obligations
    readings: Readings
    problems: tuple[Problem, ...]
    unsteadiness: Mapping[str, Unsteadiness]
    unsteady_validators: tuple[UnsteadyValidator, ...]
    gate: Gate | None
    validator_crashes: Crashes | None
    _cause: Cause = "reach"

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

    @property
    def _exit_code(self) -> int:
        if self.gate:
            return {"passed": 0, "exceeded": 1, "undecided": 3}[self.gate.verdict]
        return 3 if self.status == "partial" else 0

    def _blocks(self, limit: int | None) -> list[Block]:
        from verify.ambiguity.wording import blocks

        return blocks(self, limit)

    @property
    def unsettled(self) -> Cause | None:
        return self._cause if self.status == "partial" or self._exit_code == 3 else None

    def to_json(self) -> dict[str, Any]:
        document: dict[str, Any] = {"format": FORMAT, "status": self.status, "reason": self.reason}
        document["unsettled"] = self.unsettled
        if self.status == "exact":
            document["exact"] = {"ambiguity": _exact(self.ambiguity), "inputs": self.pool.inputs}
        if self.bounds:
            document["bounds"] = {"lower": _exact(self.bounds[0]), "upper": _exact(self.bounds[1])}
        document |= {"digest": self.digest, "contract": str(self.contract), "reference": self.reference}
        document |= _figures(self.pool)
        document["pool"] |= self.intake._asdict()
        conflicts = [asdict(conflict) for conflict in self.readings.conflicts]
        document |= {
            "without_search": _figures(self.without_search),
            "domain": {"finite": self.domain is not None, "size": None if self.domain == HUGE else self.domain},
            "severity": {tier: float(cost) for tier, cost in self.severity.items()},
            "tiers": dict(self.tiers),
            "ensemble": [self._member(build) for build in self.builds if build.name != self.reference],
            "behaviours": _behaviours(self.behaviours),
            "splits": [split.to_json() for split in self.splits],
            "ambiguity_map": self._map(),
            "readings": {key: getattr(self.readings, key) for key in ("points", "shared", "probes")},
            "problems": [strict(vars(problem)) for problem in self.problems],
            "unsteadiness": {name: _unsteadiness(found) for name, found in self.unsteadiness.items()},
            "unsteady_validators": [strict(validator._asdict()) for validator in self.unsteady_validators],
            "validator_crashes": self.validator_crashes and strict(self.validator_crashes._asdict()),
            "gate": self.gate and vars(self.gate) | {"limit": _exact(self.gate.limit)},
            "notes": list(self.notes),
        }
        document["readings"]["splits"] = conflicts
        return document | ({"realistic": _figures(self.realistic)} if self.realistic else {})

    def _member(self, build: Build) -> dict[str, Any]:
        described = {key: getattr(build, key) for key in ("model", "family", "language", "pinned")}
        weight = float(self.weights[build.name])
        return {
            "name": build.name,
            "path": str(build.path),
            "weight": weight,
            **described,
            "readings": len(build.readings),
        }

    def _map(self) -> dict[str, Any]:
        obligations: dict[str, dict[str, Any]] = {}
        for split in self.splits:
            for name in split.obligations:
                obligations.setdefault(name, {"status": self.statuses[name], "inputs": 0})["inputs"] += split.inputs
        return {"obligations": obligations, "untraced": sum(s.inputs for s in self.splits if not s.obligations)}


def _rounded(value: Fraction | None) -> float | None:
    return None if value is None else float(value)


def _exact(value: Fraction | None) -> str | None:
    return None if value is None else spelled(value)


def _figures(found: Estimate) -> dict[str, Any]:
    distances = {" | ".join(pair): distance for pair, distance in found.distances.items()}
    errors = found.to_reference
    return {
        "pool": {"inputs": found.inputs, "by_how": dict(found.by_how), "disagreeing": found.disagreeing},
        "distances": {pair: float(distance) for pair, distance in distances.items()},
        "to_reference": errors and {name: float(distance) for name, distance in errors.items()},
        "rao": {
            "estimate": _rounded(found.ambiguity),
            "interval95": found.interval and [float(end) for end in found.interval],
            "floor_on_error": _rounded(found.floor),
        },
        "fractions": {
            "ambiguity": _exact(found.ambiguity),
            "floor_on_error": _exact(found.floor),
            "distances": {pair: spelled(distance) for pair, distance in distances.items()},
            "to_reference": errors and {name: spelled(distance) for name, distance in errors.items()},
        },
    }


def _unsteadiness(found: Unsteadiness) -> dict[str, Any]:
    return vars(found) | {"rate": _rounded(found.rate), "interval95": [float(end) for end in found.interval]}


def _behaviours(found: Behaviours) -> dict[str, Any]:
    return {
        "builds": found.builds,
        "observed": len(found.classes),
        "singletons": found.singletons,
        "doubletons": found.doubletons,
        "chao": float(found.chao),
        "shannon_bits": found.bits,
        "classes": [list(members) for members in found.classes],
    }
