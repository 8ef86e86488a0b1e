"""Print every ratio from one run, with time and peak memory.

usage: python -m tests.benchmarks [NAME...] [--seed N]

Distances, tables, frontiers, schedules and checks are measured on instances that are made afresh from the seed.
"""

import argparse
import subprocess
import sys

from tests.benchmarks.timing import ROOT

SEEDED = ["distances", "tables", "long_distances", "frontiers", "frontier_reach", "schedules", "checking", "verified"]
NAMES = [*SEEDED, "search", "contracts", "testers", "machine", "traces", "reading"]

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
parser.add_argument("names", nargs="*", metavar="NAME", help=f"of {', '.join(NAMES)}; by default all")
parser.add_argument("--seed", type=int, default=0)
options = parser.parse_args()
if unknown := set(options.names) - set(NAMES):
    parser.error(f"there is no benchmark {unknown.pop()}")
for name in options.names or NAMES:
    print(f"\n## {name}\n", flush=True)
    given = ["--seed", str(options.seed)] * (name in SEEDED)
    subprocess.run([sys.executable, "-m", f"tests.benchmarks.{name}", *given], cwd=ROOT, check=True)
