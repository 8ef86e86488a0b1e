"""Time the frontier solver beside a search over single moves, both in this process and after compilation.

usage: python -m tests.benchmarks.frontiers [CASES.json] [--seed N] [--baseline-limit SECONDS] [--baseline-nodes N]
       python -m tests.benchmarks.frontiers --weighted NODES [--seed N] [--only TEXT]

With no file, the games are made afresh from the seed. The whole command is timed too. With --weighted, only the whole
command is, on 72 games of six shapes, and each certificate is checked.
"""

import argparse
import json
import multiprocessing
import os
import random
import tempfile
import time
from pathlib import Path

from tests.benchmarks.timing import print_row, ratio, run_module
from tests.pebbling import brute
from tests.pebbling.games import inner, of_family
from tests.pebbling.weighted_shapes import games as weighted_games
from verify import checker
from verify.checker.regression import Regression
from verify.pebbling.engines import tuned
from verify.pebbling.engines.ledger import Ledger
from verify.pebbling.engines.search import Effort, Search


def fresh(seed):
    rng, games = random.Random(seed), []
    for n, context, memory, inputs in (
        (12, 3, 3, "stream"),
        (16, 3, None, "memory"),
        (24, 4, 4, "free"),
        (32, 4, None, "memory"),
    ):
        edges = [[u, v] for v in range(3, n) for u in rng.sample(range(max(0, v - 6), v), 2)]
        games.append(of_family({"edges": edges}, context, memory, inputs) | {"name": f"random{n}-{inputs}-C{context}"})
    return games


def solver_time(case):
    """The median of three runs."""
    game, times = inner(case), []
    warm = Search(Regression(game), Effort(), 1 << 20)
    warm.compile()
    warm.advance(1, [])
    warm.floor([])
    for _ in range(3):
        began, ledger = time.perf_counter(), Ledger(inner(case))
        tuned.solve(ledger, None)
        times.append(time.perf_counter() - began)
    if not ledger.settled:
        raise SystemExit(f"{case['name']}: bounds only")
    return ledger.points, sorted(times)[1]


def _timed_baseline(case):
    began = time.perf_counter()
    return brute.frontier(case), time.perf_counter() - began


def baseline_time(case, limit):
    with multiprocessing.Pool(1) as pool:
        try:
            return pool.apply_async(_timed_baseline, [case]).get(limit)
        except multiprocessing.TimeoutError:
            return None, limit


def command_run(case, *more):
    flags = [
        "--context",
        case["context"],
        "--inputs",
        case["inputs"],
        "--memory",
        str(case["memory"]).replace("None", "inf"),
    ]
    flags += ["--no-recompute"] * (not case["recompute"]) + ["--sliding"] * case["sliding"]
    keys = "nodes", "edges", "sizes", "costs"
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "dag.json")).write_text(json.dumps({key: case[key] for key in keys if key in case}))
        return run_module("verify", "frontier", path, *flags, *(more or ["--json"]), limit=300)


def weighted(nodes, seed, only):
    """Answers are read in processes of their own, as a child's peak memory starts from its parent's."""
    print_row("game", "seconds", "MB", "CPU s", "status", "points", "transfers found", "at least", "check", "check s")
    print_row(*["---"] * 10)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "certificate.json")
        for case in weighted_games(nodes, seed):
            if only in case["name"]:
                before = sum(os.times()[2:4])
                run = command_run(case, "--weighted", "--certificate", path)
                spent = f"{run.seconds:.2f}", f"{run.megabytes:.0f}", f"{sum(os.times()[2:4]) - before:.2f}"
                with multiprocessing.Pool(1) as pool:
                    print_row(case["name"], *spent, *pool.apply(_judged, [path]))


def _judged(path):
    answer, began = json.loads(path.read_text()), time.perf_counter()
    verdict = checker.check(answer)
    if not verdict.accepted:
        raise ValueError(verdict.reason)
    first = [points[0]["transfers"] if points else "" for points in (answer["frontier"], answer["floor"])]
    checked = verdict.to_json()["lower_bound"]
    return answer["status"], len(answer["frontier"]), *first, checked, f"{time.perf_counter() - began:.1f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cases", nargs="?", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--baseline-limit", type=float, default=30)
    parser.add_argument("--baseline-nodes", type=int, default=24, help="the largest DAG to try the baseline on")
    parser.add_argument("--weighted", type=int, metavar="NODES")
    parser.add_argument("--only", default="", help="the weighted games whose name contains this")
    options = parser.parse_args()
    if options.weighted:
        weighted(options.weighted, options.seed, options.only)
        return
    cases = json.loads(options.cases.read_text()) if options.cases else fresh(options.seed)
    commands = list(map(command_run, cases))  # first, as a child's peak memory starts from its parent's
    print_row("game", "nodes", "command s", "MB", "solver ms", "baseline s", "ratio")
    print_row(*["---"] * 7)
    for case, command in zip(cases, commands, strict=True):
        (points, seconds), compared = solver_time(case), ["", ""]
        if len(case["nodes"]) <= options.baseline_nodes:
            theirs, their_seconds = baseline_time(case, options.baseline_limit)
            if theirs not in (None, points):
                raise SystemExit(f"{case['name']}: {points}, but the baseline says {theirs}")
            finished = theirs is not None
            compared = [
                f"{their_seconds:.2f}" if finished else f">{their_seconds:g}",
                ratio(their_seconds, seconds, finished),
            ]
        ours = f"{command.seconds:.2f}", f"{command.megabytes:.0f}", f"{1000 * seconds:.1f}"
        print_row(case["name"], len(case["nodes"]), *ours, *compared)


if __name__ == "__main__":
    main()
