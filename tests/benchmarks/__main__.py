"""Print every ratio from one run, with time and peak memory.

usage: python -m tests.benchmarks [NAME...] [--seed N] [--cases FOLDER]

Distances and frontiers are measured on instances made afresh from the seed, or on the ladders in a folder of cases.
"""

import argparse
import subprocess
import sys
from pathlib import Path

from tests.benchmarks.timing import ROOT

LADDERS = {"distances": "interfaces-ladder.json", "frontiers": "pebbling-ladder.json"}
NAMES = [*LADDERS, "search", "contracts", "testers", "machine", "traces", "reading"]

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
parser.add_argument("names", nargs="*", metavar="NAME", help=f"of {', '.join(NAMES)}; by default all")
parser.add_argument("--seed", type=int, default=0)
parser.add_argument("--cases", type=Path)
options = parser.parse_args()
if unknown := set(options.names) - set(NAMES):
    parser.error(f"there is no benchmark {unknown.pop()}")
for name in options.names or NAMES:
    print(f"\n## {name}\n", flush=True)
    given = (
        []
        if name not in LADDERS
        else [options.cases.resolve() / LADDERS[name]]
        if options.cases
        else ["--seed", options.seed]
    )
    subprocess.run([sys.executable, "-m", f"tests.benchmarks.{name}", *map(str, given)], cwd=ROOT, check=True)
