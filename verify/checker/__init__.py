"""The trusted checker of certificates.

It uses the standard library alone and shares no line with the rest of `verify`, which may call only `check`. A copy of
this folder can be audited by itself, and runs as `python -m checker FILE`. It takes the claimed answer from a
certificate's top-level keys and recomputes all else from its "problem". It calls no solver.
"""

import gc
import sys
from dataclasses import dataclass
from importlib import import_module
from typing import Any

from . import keys, statements
from .reading import LEFT_TO_LEAN as LEFT_TO_LEAN
from .reading import Rejected, field, require

__all__ = ["Verdict", "check"]

# The module and the function that check each question. Only that module is loaded.
_QUESTIONS = {
    "distance": (".interfaces.claims", "check_distance"),
    "worst-start": (".interfaces.worst_start", "check_worst_start"),
    "laws": (".interfaces.laws", "check_laws"),
    "certify": (".interfaces.walks", "check_certify"),
    "frontier": (".pebbling.claims", "check_frontier"),
    "capacity": (".pebbling.claims", "check_capacity"),
    "replay": (".pebbling.claims", "check_replay"),
    "run": (".pebbling.runs", "check_run"),
    **dict.fromkeys(["cost-checkpoint", "cost-retry", "cost-joint"], (".costs.claims", "check_cost")),
    "cost-fail-stop": (".costs.fail_stop", "check_fail_stop"),
}


@dataclass(frozen=True)
class Verdict:
    """What the checker says of a certificate.

    Attributes
    ----------
    accepted : bool
        All that could be checked is true.
    complete : bool
        That was the whole answer, its lower bound included.
    reason : str
        What was confirmed, or what is false.
    question : str or None
        What the certificate answers, such as "frontier".
    instance : str or None
        The size and the options of its problem, and a digest of it. None if it is rejected.
    claim : str or None
        The statement that the checker vouches for. None if it is rejected.
    unchecked : tuple of str
        The keys that it does not vouch for, as dotted paths.
    notes : tuple of str
        What `verify.check` has to say of reading the file, such as its encoding.
    verified : bool or None
        Whether the checker in Lean has accepted the claim too. None if that was not asked.
    """

    accepted: bool
    complete: bool
    reason: str
    question: str | None = None
    instance: str | None = None
    claim: str | None = None
    unchecked: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    verified: bool | None = None

    def to_json(self) -> dict[str, Any]:
        """What `verify check --json` prints."""
        lower_bound = "checked" if self.complete else "not-checked"
        judged = {"format": 1, "accepted": self.accepted, "lower_bound": lower_bound, "reason": self.reason}
        about = {"question": self.question, "instance": self.instance, "claim": self.claim}
        verified = {} if self.verified is None else {"verified": self.verified}
        return judged | about | {"unchecked": list(self.unchecked)} | verified

    def __str__(self) -> str:
        headline = "Accepted" if self.complete else "Accepted in part" if self.accepted else "Rejected"
        about = {"Question": self.question, "Instance": self.instance, "Claim": self.claim}
        about["Unchecked"] = ", ".join(self.unchecked)
        return "\n".join([f"{headline}: {self.reason}.", *(f"{name}: {text}" for name, text in about.items() if text)])


def check(certificate: Any) -> Verdict:
    """Judge a certificate that has been parsed from JSON.

    Parameters
    ----------
    certificate : dict
        Whatever is malformed gets a rejection, never an exception.

    Returns
    -------
    Verdict

    Examples
    --------
    >>> check({"format": 1, "problem": {"question": "halting"}}).reason
    "unknown question 'halting'"
    """
    digits, collecting, question = sys.get_int_max_str_digits(), gc.isenabled(), None
    sys.set_int_max_str_digits(0)
    gc.disable()  # a large proof is millions of tuples, and looking for cycles among them takes a tenth of the time
    try:
        require(field(certificate, "format", int) == 1, "the format is not 1")
        asked = field(field(certificate, "problem", dict), "question", str)
        require(asked in _QUESTIONS, f"unknown question {asked[:40]!r}")
        module, function = _QUESTIONS[question := asked]
        if asked == "distance":
            certificate = import_module(".interfaces.packed", __name__).unpacked(certificate)
        complete, reason = getattr(import_module(module, __name__), function)(certificate)
        unchecked = tuple(keys.unchecked_keys(certificate, complete))
        about = statements.instance(certificate["problem"]), statements.claim(certificate, complete)
        return Verdict(True, complete, reason, question, *about, unchecked)
    except Rejected as rejection:
        return Verdict(False, False, str(rejection)[:500], question)
    except RecursionError:
        return Verdict(False, False, "the certificate is nested too deeply", question)
    finally:
        sys.set_int_max_str_digits(digits)
        if collecting:
            gc.enable()
