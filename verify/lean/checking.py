"""`check --verified`: the checker in Lean, after the one in Python.

The checker in Lean reads the problem and the claim from the certificate itself. What is done here to the proof is not
trusted: a slip can make it reject a true claim, but never accept a false one.
"""

import subprocess
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

from verify import checker
from verify.errors import InputError, printable
from verify.lean import building
from verify.reading.files import json_text, write_file

Document = dict[str, Any]
ACCEPTED, REJECTED, FAILED, UNCOVERED = range(4)
LONG_LABELS = 5000  # a longer list is checked by Lean alone


def run_checker(certificate: Document | str, evidence: Any = None) -> tuple[int, str]:
    """The exit code and the words of the checker in Lean alone. Text is passed on as it is."""
    try:
        texts = [it if isinstance(it, str) else json_text(it) for it in (certificate, evidence) if it is not None]
    except (TypeError, ValueError, RecursionError):
        return UNCOVERED, "a dictionary with values that are not plain JSON; give it the file"
    executable = (built := building.build("checker")) / ".lake" / "build" / "bin" / "checker"
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, str(number)) for number in range(len(texts))]
        for path, text in zip(paths, texts, strict=True):
            write_file(path, text)
        try:
            done = subprocess.run([executable, *paths], capture_output=True, check=False)
        except OSError as error:
            cause = f"the checker in Lean does not start: {error.strerror}"
            raise InputError(f"{printable(str(built))}: {cause}; delete this folder, and it is built again") from None
    # Lean's runtime also exits with 1, as when memory runs out. Only a verdict goes to the standard output.
    code = FAILED if done.returncode in (ACCEPTED, REJECTED) and not done.stdout else done.returncode
    return code, printable((done.stdout or done.stderr).decode(errors="replace").strip()[:500])


def expand(certificate: Document) -> Any:
    """Plainer evidence for a certificate that the checker in Python has accepted, or None if its own proof will do."""
    if certificate["problem"]["question"] != "distance":
        return None
    from verify.lean import distances

    return distances.expand(certificate)


def check_verified(certificate: Document, text: str | None) -> checker.Verdict:
    """`text` is the file that the certificate was parsed from, if there is one."""
    building.find_lake()
    shortened = _without_long_labels(certificate)
    verdict = checker.check(shortened or certificate)
    code, words = _ask_lean(certificate, text) if verdict.complete else (UNCOVERED, "an answer with a part unproved")
    if code == ACCEPTED:
        return replace(verdict, verified=True, reason=f"{verdict.reason}; Lean has verified that {words}")
    if code == REJECTED:
        return checker.Verdict(False, False, f"the checker in Lean says: {words}", verdict.question, verified=False)
    if shortened and verdict.accepted:
        verdict = checker.check(certificate)
    if verdict.accepted:
        why = f"does not cover {words}" if code == UNCOVERED else f"gave no verdict: {words or f'exit code {code}'}"
        verdict = replace(verdict, reason=f"{verdict.reason}; but the checker in Lean {why}")
    return replace(verdict, verified=False)


def _ask_lean(certificate: Document, text: str | None) -> tuple[int, str]:
    if "packed" in (certificate.get("proof") or ()):
        return UNCOVERED, "packed certificates"
    return run_checker(text or certificate, expand(certificate))


def _without_long_labels(certificate: Document) -> Document | None:
    """What is left for the checker in Python, which would take several times as long over those. None if it has all."""
    match certificate:
        case {"proof": {"lower": [*parts]} as proof} if any(map(_is_long, parts)):
            left = [part | {"labels": checker.LEFT_TO_LEAN} if _is_long(part) else part for part in parts]
            return certificate | {"proof": {**proof, "lower": left}}
    return None


def _is_long(part: Any) -> bool:
    return isinstance(part, dict) and isinstance(labels := part.get("labels"), list) and len(labels) > LONG_LABELS
