"""Where a child finds a Python build."""

from pathlib import Path
from typing import NamedTuple

from verify.ambiguity.children.loading import PICKLE
from verify.ambiguity.reading.builds import Build
from verify.ambiguity.reading.contract import Contract


class Staged(NamedTuple):
    name: str
    path: str  # a Python file, or a pickle
    function: str
    binding: str  # where the contract's process writes how to call it, if the contract is made of type hints


def stage(build: Build, contract: Contract, stem: Path) -> Staged:
    """Files that are needed get names that start with `stem`."""
    path = build.entrypoint
    if build.packed:
        (path := stem.with_suffix(PICKLE)).write_bytes(build.packed)
    binding = str(stem.with_suffix(".binding")) if contract.driver == "hints" else ""
    return Staged(build.name, str(path), build.function or contract.function, binding)
