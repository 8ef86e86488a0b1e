"""Exact answers about read-write interfaces, with certificates that a small checker accepts.

The names in `__all__` are the public surface. They load on first use, so that the command starts at once.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from verify.catalogue import Gallery, gallery
    from verify.certificates import check
    from verify.checker import Verdict
    from verify.errors import InputError, Interrupted
    from verify.interfaces.distances import Completion, Distance
    from verify.interfaces.law_checks import Laws
    from verify.interfaces.model import Interface
    from verify.interfaces.questions import complete, distance, laws
    from verify.interfaces.reading import read_interface, write_interface
    from verify.sweeps import Sweep, sweep

__version__ = "0.1.0"
__all__ = [
    "Completion",
    "Distance",
    "Gallery",
    "InputError",
    "Interface",
    "Interrupted",
    "Laws",
    "Sweep",
    "Verdict",
    "check",
    "complete",
    "distance",
    "gallery",
    "laws",
    "read_interface",
    "sweep",
    "write_interface",
]

_HOMES = {
    "catalogue": ("Gallery", "gallery"),
    "certificates": ("check",),
    "checker": ("Verdict",),
    "errors": ("InputError", "Interrupted"),
    "interfaces.distances": ("Completion", "Distance"),
    "interfaces.law_checks": ("Laws",),
    "interfaces.model": ("Interface",),
    "interfaces.questions": ("complete", "distance", "laws"),
    "interfaces.reading": ("read_interface", "write_interface"),
    "sweeps": ("Sweep", "sweep"),
}

if not TYPE_CHECKING:  # a type checker would take this for a promise of every name

    def __getattr__(name: str) -> Any:
        for home, names in _HOMES.items():
            if name in names:
                return getattr(importlib.import_module(f"verify.{home}"), name)
        raise AttributeError(f"module 'verify' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
