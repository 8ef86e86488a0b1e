"""The arguments of `diff`, read and checked before any of the user's code runs."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

from verify.ambiguity.gallery import CONTRACTS, builds_of, folder_of
from verify.ambiguity.reading.builds import Build, Source, Sources
from verify.ambiguity.reading.contract import Contract, of_hints, read_contract, read_pool
from verify.ambiguity.reading.functions import is_function
from verify.ambiguity.values import Json
from verify.ambiguity.verdicts import Scale
from verify.errors import InputError, located, quoted, suggestion
from verify.exact import Number, nonnegative
from verify.reading.files import FileName, shown

SEVERITY = {"crash": Fraction(1), "value": Fraction(1), "format": Fraction(1, 10)}
_MAX_FACTOR = 10**100  # of a weight or a severity, which the report also gives as a float


@dataclass(frozen=True)
class PoolFile:
    path: str
    inputs: Sequence[Json]
    lines: int

    @classmethod
    def read(cls, path: FileName, contract: Contract) -> "PoolFile":
        return cls(shown(path), *read_pool(path, contract))

    @property
    def name(self) -> str:
        return Path(self.path).name


@dataclass(frozen=True)
class Request:
    contract: Contract
    builds: Sequence[Build]  # in the order of their names
    scale: Scale
    pools: Sequence[PoolFile]
    realistic: PoolFile | None
    exact: bool
    pool_only: bool
    property_cases: int
    mutations: int
    schema_cases: int
    search: int
    seed: int
    call_seconds: float
    adapt: bool  # whether a build that keeps hanging may get less time for a call
    limit: Fraction | None


def resolve(contract: Source | Sources, builds: Sources) -> tuple[Contract, Sources]:
    """Read a folder or a gallery name. A gallery contract knows its builds by name, and brings all if none is given.

    Functions in the contract's place are builds, and their type hints are the contract.
    """
    if callable(contract) or (isinstance(contract, str) and is_function(contract) and not os.path.lexists(contract)):
        if isinstance(builds, Mapping):
            raise InputError("builds: to name functions, give them all in one mapping, in the contract's place")
        return of_hints(), [contract, *builds]
    if not isinstance(contract, str | os.PathLike):
        if builds:
            raise InputError("builds: the functions in the contract's place are the builds, so give no others")
        return of_hints(), contract
    if not isinstance(contract, str) or os.path.lexists(contract) or Path(contract).name != contract:
        return read_contract(contract), builds
    if contract not in CONTRACTS:
        with located(contract):
            hint = suggestion(contract, CONTRACTS) or "; `verify models` lists them"
            raise InputError(f"no such folder or gallery contract{hint}")
    own = builds_of(contract)
    if not isinstance(builds, Mapping):
        builds = [own[b] if isinstance(b, str) and b in own and not os.path.lexists(b) else b for b in builds]
    return read_contract(folder_of(contract)), builds or own


def scale_of(
    builds: Sequence[Build], reference: str | None, weights: Mapping[str, Number], severity: Mapping[str, Number]
) -> Scale:
    names = sorted(build.name for build in builds)
    if reference is not None:
        with located("reference"):
            _require_among(reference, names, "build")
    given = _factors("weight", weights, names, "build")
    ensemble = {number: given.get(name, Fraction(1)) for number, name in enumerate(names) if name != reference}
    if sum(map(bool, ensemble.values())) < min(2, len(ensemble)):
        raise InputError("weight: two builds at least must weigh more than 0")
    costs = SEVERITY | _factors("severity", severity, list(SEVERITY), "tier")
    order = tuple(names.index(build.name) for build in builds)
    return Scale(tuple(names), order, ensemble, costs, None if reference is None else names.index(reference))


def _factors(flag: str, given: Mapping[str, Number], known: Sequence[str], noun: str) -> dict[str, Fraction]:
    factors = {}
    for name, value in given.items():
        with located(flag):
            _require_among(name, known, noun)
        with located(f"{flag} of {name}"):
            factors[name] = nonnegative(value)
            if factors[name] > _MAX_FACTOR:
                raise InputError(f"may be {_MAX_FACTOR:.0e} at most")
    return factors


def _require_among(name: str, known: Sequence[str], noun: str) -> None:
    if name not in known:
        raise InputError(f"there is no {noun} {quoted(name)}; there are {', '.join(known)}")
