"""Public names that load on first use."""

import importlib
from collections.abc import Callable, Mapping, Sequence
from typing import Any


def loader(package: str, homes: Mapping[str, Sequence[str]]) -> Callable[[str], Any]:
    """A package's `__getattr__`. `homes` lists the names in each module; one with none is itself a public name."""

    def load(name: str) -> Any:
        for home, names in homes.items():
            if name in (names or [home]):
                module = importlib.import_module(f"{package}.{home}")
                return getattr(module, name) if names else module
        raise AttributeError(f"module {package!r} has no attribute {name!r}")

    return load
