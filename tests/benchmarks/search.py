"""Time the searches that settle all small instances, with one worker and with two.

usage: python -m tests.benchmarks.search

Cheap bounds do not decide these statements, so each needs the exact solver.
"""

import argparse
import json

from tests.benchmarks.timing import print_row, ratio, run_module

RUNS = "--starts", "single", "--run-mean", 1
SEARCHES = {
    "m = 1, 5 states": ("interfaces", "Dinf != 7/9", "--variables", 1, "--max-states", 5),
    "m = 1, 5 states, one start, mean 1": ("interfaces", "Dinf != 1/97", "--variables", 1, "--max-states", 5, *RUNS),
    "m = 2, 3 states, one start, mean 1": ("interfaces", "Dinf != 1/97", "--variables", 2, "--max-states", 3, *RUNS),
    "7 nodes, C = 5": ("dags", "points <= 4", "--context", 5, "--max-nodes", 7),
}


def main(argv=None):
    argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter).parse_args(argv)
    print_row("all of up to", "classes", "one worker, s", "two workers, s", "MB", "ratio")
    print_row(*["---"] * 6)
    for name, words in SEARCHES.items():
        one, two = (run_module("verify", "search", *words, "--json", "--workers", k, limit=900) for k in (1, 2))
        if one.output != two.output or (answer := json.loads(one.output))["verdict"] != "holds":
            raise SystemExit(f"{name}: the runs differ, or are not settled")
        times = f"{one.seconds:.1f}", f"{two.seconds:.1f}", f"{two.megabytes:.0f}"
        print_row(name, f"{answer['searched']:,}", *times, ratio(one.seconds, two.seconds, True))


if __name__ == "__main__":
    main()
