"""`check --verified`: the checker in Lean, after the one in Python.

The checker in Lean reads the problem and the claim from the certificate itself. What is done here to the proof is not
trusted: a slip can make it reject a true claim, but never accept a false one.
"""

import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from verify import checker
from verify.errors import printable
from verify.lean import building, distances
from verify.reading.files import json_text

Document = dict[str, Any]
ACCEPTED, REJECTED, UNCOVERED = 0, 1, 3

# For each question, what makes plainer evidence of a certificate that the checker in Python has accepted. It gives None
# if the certificate's own proof will do.
_EXPANSIONS: dict[str, Callable[[Document], Any]] = {"distance": distances.expand}


def run_checker(certificate: Document | str, evidence: Any = None) -> tuple[int, str]:
    """The exit code and the words of the checker in Lean alone. Text is passed on as it is."""
    executable = building.build("checker") / ".lake" / "build" / "bin" / "checker"
    with tempfile.TemporaryDirectory() as folder:
        paths = []
        for name, document in (("certificate", certificate), ("evidence", evidence)):
            if document is not None:
                paths.append(Path(folder, name))
                paths[-1].write_text(document if isinstance(document, str) else json_text(document), encoding="utf-8")
        done = subprocess.run([executable, *paths], capture_output=True, encoding="utf-8", check=False)
    return done.returncode, printable((done.stdout or done.stderr).strip()[:500])


def expand(certificate: Document) -> Any:
    expansion = _EXPANSIONS.get(certificate["problem"]["question"])
    return expansion(certificate) if expansion else None


def check_verified(certificate: Document, text: str | None) -> checker.Verdict:
    """`text` is the file that the certificate was parsed from, if there is one."""
    building.find_lake()
    verdict = replace(checker.check(certificate), verified=False)
    if not verdict.complete:
        return verdict
    if "packed" in certificate["proof"]:
        return replace(verdict, reason=f"{verdict.reason}; but the checker in Lean does not cover packed certificates")
    code, words = run_checker(text or certificate, expand(certificate))
    if code == ACCEPTED:
        return replace(verdict, verified=True, reason=f"{verdict.reason}; Lean has verified that {words}")
    if code == UNCOVERED:
        return replace(verdict, reason=f"{verdict.reason}; but the checker in Lean does not cover {words}")
    return checker.Verdict(False, False, f"the checker in Lean says: {words}", verdict.question, verified=False)
