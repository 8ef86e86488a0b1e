"""How far D reaches on the hardest kinds of table: many seeds of each, under a time limit, with the time to check.

usage: python -m tests.benchmarks.tables [--seed N] [--count N] [--only TEXT] [--limit SECONDS] [--workers N]

Each table is made afresh, from the seeds that follow --seed. The gap is in units of the masses' common denominator.
"""

import argparse
import json
import tempfile
from fractions import Fraction
from functools import partial
from math import lcm
from pathlib import Path

from tests.benchmarks.instances import planted, random_table
from tests.benchmarks.timing import print_head, print_row, run_module

# A way to make each kind from a seed, how many are made, and the seconds for each.
KINDS = {
    "random-m2-n32": (partial(random_table, m=2, n=32), 10, 15),
    "random-m3-n64": (partial(random_table, m=3, n=64), 3, 60),
    "twists-m4-n1024-skewed": (partial(planted, m=4, n=1024, corruptions=200, twists=4, start="skewed"), 10, 30),
    "planted-m4-n1024-skewed": (partial(planted, m=4, n=1024, corruptions=120, start="skewed"), 10, 30),
}


def measure(model, folder, limit, workers):
    """The gap, the seconds to solve, and those to check."""
    path, certificate = folder / "model.json", folder / "answer.cert"
    path.write_text(json.dumps(model))
    options = ["--timeout", limit, "--recheck", "never", "--certificate", certificate, "--json"]
    options += ["--workers", workers] if workers else []
    solving = run_module("verify", "distance", path, "--same-states", *options, limit=limit + 30)
    checking = run_module("verify", "check", certificate, "--json", limit=10 * limit)
    if not (checking.output and json.loads(checking.output)["lower_bound"] == "checked"):
        raise RuntimeError("a certificate was not accepted in full")
    answer, masses = json.loads(solving.output), model.get("start", {}).values()
    unit = lcm(*(Fraction(mass).denominator for mass in masses)) if masses else len(model["states"])
    return (Fraction(answer["upper"]) - Fraction(answer["lower"])) * unit, solving.seconds, checking.seconds


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--count", type=int, help="tables of each kind")
    parser.add_argument("--only", default="", help="the kinds whose name contains this")
    parser.add_argument("--limit", type=float)
    parser.add_argument("--workers", type=int)
    options = parser.parse_args()
    print_head("tables", "limit, s", "exact", "gaps", "seconds", "check ÷ solve, at most")
    with tempfile.TemporaryDirectory() as folder:
        for name in (name for name in KINDS if options.only in name):
            make, count, limit = KINDS[name]
            seeds, limit = range(options.seed, options.seed + (options.count or count)), options.limit or limit
            runs = [measure(make(seed), Path(folder), limit, options.workers) for seed in seeds]
            exact, gaps = sum(not gap for gap, _, _ in runs), " ".join(str(gap) for gap, _, _ in runs)
            seconds, slowest = " ".join(f"{s:.0f}" for _, s, _ in runs), max(c / s for _, s, c in runs)
            print_row(name, f"{limit:g}", f"{exact} of {len(runs)}", gaps, seconds, f"{slowest:.2f}")


if __name__ == "__main__":
    main()
