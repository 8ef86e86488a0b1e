"""Building the Lean sources that ship with the package, in the user's cache.

Each release has a folder there for each installation of Lean. Lake builds only what has changed, but takes a while to
find that out. So a finished build leaves the digest of its sources, and is not asked again while that fits.
"""

import hashlib
import shutil
import subprocess
import sys
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

import verify
from verify.errors import InputError, printable
from verify.reading.specs import shipped_folder

SOURCES = shipped_folder("proofs") / "lean"
VERSION = (SOURCES / "lean-toolchain").read_text(encoding="utf-8").strip().rpartition(":v")[2]
INSTALL = f"run `micromamba create -p DIR -c conda-forge lean4={VERSION}`, and put DIR/bin on the PATH"


def is_installed() -> bool:
    return shutil.which("lake") is not None


def has_right_version() -> bool:
    done = subprocess.run([find_lake(), "--version"], cwd=SOURCES, capture_output=True, check=False)
    return f"Lean version {VERSION})".encode() in done.stdout


def find_lake() -> Path:
    """Lean's build tool."""
    if (lake := shutil.which("lake")) is None:
        raise InputError(f"the verified checker needs Lean {VERSION}, and `lake` is not on the PATH: {INSTALL}")
    return Path(lake).absolute()


def build_folder() -> Path:
    installation = hashlib.sha256(bytes(find_lake().resolve())).hexdigest()[:12]
    return user_cache_path("verify", appauthor=False) / f"lean-{verify.__version__}-{installation}"


def build(target: str) -> Path:
    """The folder of the Lake project, in which this module or executable is built."""
    folder, sources = build_folder(), _sources()
    digest = hashlib.sha256(repr(sources).encode()).hexdigest()
    stamp = folder / f"{target}.built"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / "build.lock"):
            if not stamp.is_file() or stamp.read_text(encoding="utf-8") != digest:
                for stale in folder.glob("*.built"):
                    if stale.read_text(encoding="utf-8") != digest:
                        stale.unlink()
                for name, content in sources.items():
                    (folder / name).parent.mkdir(parents=True, exist_ok=True)
                    (folder / name).write_bytes(content)
                _run_lake(folder, target)
                stamp.write_text(digest, encoding="utf-8")
    except OSError as error:
        raise InputError(f"{printable(str(folder))}: Lean cannot build here: {error.strerror}") from None
    return folder


def _sources() -> dict[str, bytes]:
    paths = sorted([*SOURCES.glob("[!.]*"), *SOURCES.glob("Verify/**/*.lean")])
    return {path.relative_to(SOURCES).as_posix(): path.read_bytes() for path in paths if path.is_file()}


def _run_lake(folder: Path, target: str) -> None:
    if sys.stderr.isatty():
        sys.stderr.write("Building the proofs in Lean. This is done once, and takes a few minutes.\n")
    log = folder / "build.log"
    with log.open("wb") as output:
        words = [str(find_lake()), "build", target]
        done = subprocess.run(words, cwd=folder, stdin=subprocess.DEVNULL, stdout=output, stderr=output, check=False)
    if done.returncode:
        raise InputError(f"{printable(str(log))}: the proofs did not build. They need Lean {VERSION}: {INSTALL}")
