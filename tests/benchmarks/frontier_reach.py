"""Count the fresh games of 40 to 80 nodes that are exact in time, or time one worker against two.

usage: python -m tests.benchmarks.frontier_reach [--games N] [--seed N] [--timeout S] [--only TEXT] [--against FOLDER]
       python -m tests.benchmarks.frontier_reach --workers [--only TEXT]

The baseline of the count is the solver with no subsumption, on one core and with no time for starting. With --against,
it is the whole command of another checkout. --workers runs the first games from the seed that take one worker between
5 and 30 s, after one with a limited memory and one with weights.
"""

import argparse
import json
import random
import time
from collections import Counter
from itertools import chain, islice
from math import inf
from pathlib import Path
from unittest import mock

from tests.benchmarks import timing
from tests.benchmarks.frontiers import costs, summary, timed_case
from tests.benchmarks.timing import apart, print_head, print_row
from tests.pebbling.games import inner, of_family
from tests.pebbling.middle_shapes import games
from verify.pebbling.engines import tuned
from verify.pebbling.engines.bounds import Bounds
from verify.pebbling.engines.searching import proving


def answered(options, case, timeout, *more):
    """The answer of a whole command, its run, and its cells."""
    run, cells = timed_case(options, case, "--json", "--recheck", "never", "--timeout", timeout, *more)
    return json.loads(run.output), run, cells


def without_subsumption(case):
    began = time.perf_counter()
    with mock.patch.object(proving, "ALONE", inf):
        tuned.solve(bounds := Bounds(inner(case)))
    return (bounds.points, time.perf_counter() - began) if bounds.settled else None


def baseline(options, case):
    """The frontier and its seconds, or None if it is not exact in time."""
    if not options.against:
        return apart(without_subsumption, case, limit=options.timeout)
    with mock.patch.object(timing, "ROOT", options.against):
        answer, run, _ = answered(options, case, options.timeout)
    return (costs(answer["frontier"]), run.seconds) if answer["status"] == "exact" else None


def reach(options):
    print_head("game", "nodes", "answer", "seconds", "CPU s", "MB", "baseline s")
    tally = Counter()
    for case in (case for case in islice(games(options.seed), options.games) if options.only in case["name"]):
        (answer, _, cells), theirs = answered(options, case, options.timeout), baseline(options, case)
        is_exact = answer["status"] == "exact"
        if is_exact and theirs and theirs[0] != costs(answer["frontier"]):
            raise SystemExit(f"{case['name']}: {costs(answer['frontier'])}, but the baseline says {theirs[0]}")
        tally.update(games=1, ours=int(is_exact), theirs=int(bool(theirs)), gained=int(is_exact and not theirs))
        print_row(case["name"], len(case["nodes"]), summary(answer), *cells, f"{theirs[1]:.2f}" if theirs else "open")
    print(f"\n{tally['ours']} of {tally['games']} are exact, against {tally['theirs']} for the baseline.")
    print(f"Of the {tally['games'] - tally['theirs']} that it leaves open, {tally['gained']} are exact.")


def other_rules(seed):
    """Games to which subsumption does not apply."""
    yield of_family("grid:6", 4, 14, "memory") | {"name": "grid:6 C=4 S=14"}
    rng, case = random.Random(seed), of_family("pyramid:8", 10, None, "memory")
    sizes = {node: rng.randint(2, 3) for node in case["nodes"]}
    yield case | {"name": "pyramid:8 weighted C=10", "sizes": sizes, "costs": dict.fromkeys(sizes, 1), "weighted": True}


def workers(options):
    print_head("game", "answer", "one worker, s", "CPU s", "two workers, s", "CPU s", "MB", "ratio")
    for case in chain(other_rules(options.seed), islice(games(options.seed), options.games)):
        if options.only not in case["name"]:
            continue
        flags = [*["--weighted"] * case.get("weighted", False), "--workers"]
        one, alone, first = answered(options, case, 30, *flags, 1)
        if one["status"] == "bounded" or alone.seconds < 5:
            continue
        two, together, second = answered(options, case, 30, *flags, 2)
        if (two["status"], costs(two["frontier"])) != (one["status"], costs(one["frontier"])):
            raise SystemExit(f"{case['name']}: {summary(one)} with one worker, and {summary(two)} with two")
        print_row(case["name"], summary(one), *first[:2], *second, f"{alone.seconds / together.seconds:.2f}")


def main(argv=None):
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--games", type=int, default=20)
    parser.add_argument("--only", default="", help="the games whose name contains this")
    parser.add_argument("--timeout", type=float, default=10, help="for each command")
    parser.add_argument("--against", type=Path, metavar="FOLDER", help="a checkout to take as the baseline")
    parser.add_argument("--workers", action="store_true")
    options = parser.parse_args(argv, argparse.Namespace(cold=False))
    (workers if options.workers else reach)(options)


if __name__ == "__main__":
    main()
