"""Finding the claims in files. All of this runs in a child, since a file may hang, exit or crash on import."""

import importlib
import importlib.util
import sys
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path
from zlib import crc32

from verify.claims.outcomes import Heading, Trial
from verify.claims.recording import place_of
from verify.claims.statements import REGISTER, Claim
from verify.errors import InputError, error_text, printable
from verify.reading.specs import run_file

_PACKAGE = Path(__file__).parent.parent.resolve()


def files_in(path: Path) -> list[Path]:
    """In a folder, the files that speak of claims, outside hidden folders and virtual environments."""
    if not path.is_dir():
        return [path]
    found = []
    for entry in sorted(path.iterdir()):
        if entry.name.startswith((".", "__pycache__")) or (entry / "pyvenv.cfg").exists():
            continue
        if entry.is_dir() and not entry.is_symlink():
            found += files_in(entry)
        elif entry.suffix == ".py" and entry.is_file() and b"claim" in entry.read_bytes():
            found.append(entry)
    return found


def _imported(path: Path) -> object:
    """A file in a package is imported as a part of it, so that its relative imports work."""
    root = path
    while (root.parent / "__init__.py").is_file() and root.parent != _PACKAGE:
        root = root.parent
    if root.parent != _PACKAGE and str(root.parent) not in sys.path:
        sys.path.append(str(root.parent))
    if root == path:
        return run_file(path)
    name = f"_verify_user_{crc32(bytes(root))}"
    if name not in sys.modules:
        spec = importlib.util.spec_from_file_location(name, root / "__init__.py")
        if spec is None or spec.loader is None:
            raise ImportError(root)
        module = sys.modules[name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
    steps = [step for step in path.relative_to(root).with_suffix("").parts if step != "__init__"]
    return importlib.import_module(".".join([name, *steps]))


@cache
def _claims_in(path: Path) -> list[Claim]:
    # Cached bytecode goes by a file's size and second, so it could hide a changed digit.
    sys.dont_write_bytecode = True
    try:
        return list(getattr(_imported(path.resolve()), REGISTER, ()))
    except (Exception, SystemExit) as error:
        cause = str(error) if isinstance(error, InputError) else error_text(error)
        place = "" if isinstance(error, SyntaxError) else place_of(error)
        raise InputError(f"{printable(str(path))}: importing it failed{place}: {cause}") from None


def listing_task(path: Path, report: Callable[[Heading], None]) -> None:
    for claim in _claims_in(path):
        report(claim.heading)


def claim_task(
    path: Path, id: str, thorough: bool, twins: bool, margins: bool, seed: int, report: Callable[[object], None]
) -> None:
    """Reports a trial, each twin, a list of the margins as it grows, and the seconds."""
    began, claim = time.monotonic(), next((c for c in _claims_in(path) if c.heading.id == id), None)
    trial = claim.trial(thorough, seed) if claim else Trial("undecided", "its file no longer defines it")
    report(trial)
    if claim and twins and trial.verdict == claim.heading.expected:
        for twin in claim.twin_trials(thorough, seed):
            report(twin)
    if claim and margins and trial.verdict == claim.heading.expected == "holds":
        for found in claim.margins(thorough, seed, trial):
            report(list(found))
    report(time.monotonic() - began)
