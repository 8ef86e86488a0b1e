"""The trusted checker of certificates.

It uses the standard library alone and imports nothing else of `verify`, so the folder can be
copied and audited by itself. It takes the claimed answer from a certificate's top-level keys and
recomputes all else from its "problem". It calls no solver.
"""

import sys
from dataclasses import dataclass
from importlib import import_module
from typing import Any

from .reading import Rejected, field, require

__all__ = ["Verdict", "check"]

# The module and the function that check each question. Only that module is loaded.
_QUESTIONS = {
    "distance": (".interfaces.claims", "check_distance"),
    "laws": (".interfaces.claims", "check_laws"),
    "certify": (".interfaces.walks", "check_certify"),
    "frontier": (".pebbling.claims", "check_frontier"),
    "capacity": (".pebbling.claims", "check_capacity"),
    "replay": (".pebbling.claims", "check_replay"),
    "run": (".pebbling.runs", "check_run"),
    **dict.fromkeys(["cost-checkpoint", "cost-retry", "cost-joint"], (".costs.claims", "check_cost")),
}


@dataclass(frozen=True)
class Verdict:
    """`accepted`: all that could be checked is true. `complete`: that was the whole claim, lower bound included."""

    accepted: bool
    complete: bool
    reason: str

    def to_json(self) -> dict[str, Any]:
        lower_bound = "checked" if self.complete else "not-checked"
        return {"format": 1, "accepted": self.accepted, "lower_bound": lower_bound, "reason": self.reason}

    def __str__(self) -> str:
        headline = "Accepted" if self.complete else "Accepted in part" if self.accepted else "Rejected"
        return f"{headline}: {self.reason}."


def check(certificate: Any) -> Verdict:
    """Judge a certificate that has been parsed from JSON."""
    digits = sys.get_int_max_str_digits()
    sys.set_int_max_str_digits(0)
    try:
        require(field(certificate, "format", int) == 1, "the format is not 1")
        question = field(field(certificate, "problem", dict), "question", str)
        require(question in _QUESTIONS, f"unknown question {question[:40]!r}")
        module, function = _QUESTIONS[question]
        complete, reason = getattr(import_module(module, __name__), function)(certificate)
    except Rejected as rejection:
        return Verdict(False, False, str(rejection)[:500])
    except RecursionError:
        return Verdict(False, False, "the certificate is nested too deeply")
    finally:
        sys.set_int_max_str_digits(digits)
    return Verdict(True, complete, reason)
