"""The answer of `diff`, and its JSON report."""

from dataclasses import asdict, dataclass
from fractions import Fraction
from typing import Any

from verify.ambiguity.estimates import Behaviours, Estimate
from verify.ambiguity.findings import Findings, Split
from verify.ambiguity.inputs.domains import HUGE
from verify.ambiguity.reading.builds import Build
from verify.ambiguity.repeats import Unsteadiness
from verify.ambiguity.values import strict
from verify.ambiguity.wording import blocks
from verify.errors import Cause
from verify.exact import spelled
from verify.rendering.report import FORMAT, Block, Result

_LISTED = 5  # origins and obligations of a split


@dataclass(frozen=True, repr=False)
class Diff(Findings, Result):
    """How far builds of one contract disagree, and about what. `verify.diff` returns it.

    Its figures are exact for the answers that were seen. It prints as the command does, and `to_json` gives the report.

    Attributes
    ----------
    status : str
        "exact" over the whole domain, "estimate" over a pool, or "partial" if it stopped early or cannot be exact.
    reason : str or None
        Why it is partial. `unsettled` gives the same as one word.
    ambiguity : Fraction or None
        The mean distance between two different builds, drawn by weight. None with one build beside the reference.
    floor : Fraction or None
        A lower bound on the expected error of a build drawn by weight, whatever behaviour is intended.
    distances : mapping
        The distance of each pair of builds, by their names in the order of the arguments.
    bounds : pair of Fraction, or None
        On the whole domain's ambiguity, if `exact` was cut short.
    pool, without_search, realistic : Estimate
        The figures on all inputs, on those that the search did not add, and on the `realistic` file (or None).
        Each has `inputs`, `by_how`, `disagreeing`, `ambiguity`, `interval`, `floor`, `distances` and `to_reference`.
    symbola_pool : Estimate or None
        The same on the inputs that `symbola diff` would count: none from the schema, and its own search.
        None with `exact` or `pool_only`, with no contract, or if there are no such inputs.
    splits : tuple of Split
        The ways in which the builds divide, largest first. Each has `groups`, `inputs`, `share`, a `witness` with the
        groups' `outcomes`, a `condition` or failing that `only_when`, a `check`, `obligations`, and `unsteady`.
    tiers : mapping
        How many times a pair of builds differed on an input in each tier: "crash", "value" or "format".
    behaviours : Behaviours
        The `classes` of builds that never disagree, and `chao`, an estimate of how many classes exist.
    problems : tuple of Problem
        Hangs, deaths and the like, each with its `build`, `kind`, `detail`, count of `inputs` and an `example`.
    unsteadiness : mapping
        For each build: whether it is `steady`, and the `rate` at which two calls disagree, with its `interval`.
    unsteady_validators : tuple
        Each `model` of the contract that judged some `values` differently on repeat, with an `example`.
    validator_crashes : Crashes or None
        How many `inputs` were left out because a validator crashed, with a `detail` and an `example`.
    gate : Gate or None
        The `limit` that `max_ambiguity` set, its `verdict` ("passed", "exceeded" or "undecided") and the `reason`.
    contract, digest : Path, str
        The contract's folder, and the hash of its files. With none: the first function's file, and the hash of the
        schema that the hints give.
    builds, reference, weights, severity
        The builds as they were read, and the arguments of these names with their defaults filled in.
    domain : int or None
        How many inputs the schema allows, up to 10^100. None if there is no end to them.
    intake : Intake
        The `lines` of the pool files, and how many were `duplicates` or `rejected`.
    statuses : mapping
        The status of each of the pack's obligations.
    readings : Readings
        The points that the builds' `readings.toml` record, with the `conflicts` among them.

    Examples
    --------
    >>> import verify
    >>> result = verify.diff("refund", ["plain", "strict"], exact=True)
    >>> result.status, result.floor, result.unsteadiness["plain"].steady
    ('exact', Fraction(1, 128), True)
    """

    _cause: Cause = "reach"

    @property
    def _exit_code(self) -> int:
        if self.gate:
            return {"passed": 0, "exceeded": 1, "undecided": 3}[self.gate.verdict]
        return 3 if self.status == "partial" else 0

    def _blocks(self, limit: int | None) -> list[Block]:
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
            "symbola_pool": self.symbola_pool and _figures(self.symbola_pool),
            "domain": {"finite": self.domain is not None, "size": None if self.domain == HUGE else self.domain},
            "severity": {tier: float(cost) for tier, cost in self.severity.items()},
            "tiers": dict(self.tiers),
            "ensemble": [self._member(build) for build in self.builds if build.name != self.reference],
            "behaviours": _behaviours(self.behaviours),
            "splits": [_split(split) for split in self.splits],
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


def _split(split: Split) -> dict[str, Any]:
    outcomes = {", ".join(group): o.to_json() for group, o in zip(split.groups, split.outcomes, strict=True)}
    return {
        "groups": [list(group) for group in split.groups],
        "inputs": split.inputs,
        "share_of_ambiguity": _rounded(split.share),
        "share": _exact(split.share),
        "tiers": dict(split.tiers),
        "origins": dict(list(split.origins.items())[:_LISTED]),
        "obligations": dict.fromkeys(split.obligations[:_LISTED], split.inputs),
        "witness": strict({"input": split.witness, "origin": split.origin, "outcomes": outcomes}),
        "shrunk": split.shrunk,
        "unsteady": list(split.unsteady),
        "condition": split.condition,
        "only_when": split.only_when,
        "check": split.check,
        "combines": list(split.combines),
        "overlaps": [
            {"groups": list(map(list, each.groups)), "inputs": each.inputs, "input": strict(each.witness)}
            for each in split.overlaps
        ],
    }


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
