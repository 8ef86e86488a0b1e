"""Time the checker in Lean beside the one in Python, on the same large proofs by labels.

usage: python -m tests.benchmarks.verified [CERTIFICATE...] [--seed N] [--only TEXT]

With no file, it first solves some classical games and some that are made afresh from the seed. Each checker is a
process of its own that reads the same file, and its CPU seconds are counted. It needs Lean on the PATH.
"""

import argparse
import json
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.benchmarks.checking import fresh, write
from tests.benchmarks.timing import ROOT, print_head, print_row, run_module
from verify.lean import building


def cpu_seconds(*words):
    """Of a command that must accept."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    subprocess.run(words, cwd=ROOT / "verify", stdout=subprocess.DEVNULL, check=True)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def compare(name, path, executable):
    certificate = json.loads(path.read_text())
    parts = certificate["proof"]["lower"] or []
    proofs = [proof for part in parts for proof in (part, *part.get("tolls", ()))]
    labels = sum(len(proof.get(key, ())) for proof in proofs for key in ("labels", "subsumed"))
    if labels:
        python, lean = cpu_seconds(sys.executable, "-m", "checker", path), cpu_seconds(executable, path)
        nodes = len(certificate["problem"]["dag"]["nodes"])
        print_row(name, nodes, f"{labels:,}", f"{python:.2f}", f"{lean:.2f}", f"{python / lean:.1f}")


def solved(seed, only, folder):
    model, certificate = folder / "model.json", folder / "certificate.json"
    for name, words, make in fresh(seed):
        if words[0] == "frontier" and only in name:
            if make:
                write(make, model)
            arguments = [model if word == "{}" else word for word in words]
            run_module("verify", *arguments, "--recheck", "never", "--certificate", certificate, limit=300)
            yield name, certificate


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("certificates", nargs="*", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", default="", help="the games whose name contains this")
    options = parser.parse_args()
    if not building.is_installed():
        print("Lean is not installed, so there is nothing to compare.")
        return
    executable = building.build("checker") / ".lake" / "build" / "bin" / "checker"
    print_head("game", "nodes", "labels", "Python s", "Lean s", "ratio")
    with tempfile.TemporaryDirectory() as folder:
        given = [(path.stem, path.resolve()) for path in options.certificates]
        for name, path in given or solved(options.seed, options.only, Path(folder)):
            compare(name, path, executable)


if __name__ == "__main__":
    main()
