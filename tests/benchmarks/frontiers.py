"""Time the frontier solver beside a search over single moves.

usage: python -m tests.benchmarks.frontiers [CASES.json...] [--seed N] [--only TEXT] [--cold] [--certificates]
       python -m tests.benchmarks.frontiers --named | --sizes | --large | --weighted NODES

With no file, the games are some classical ones and some that are made afresh from the seed. --named runs four classical
questions, --sizes grows each family until it ends in bounds, --large runs four DAGs of 10,000 nodes, and --weighted
runs 72 games of six shapes and checks each certificate.
"""

import argparse
import json
import os
import random
import tempfile
import time
from itertools import count
from pathlib import Path
from unittest import mock

from tests.benchmarks.timing import ROOT, apart, print_head, print_row, ratio, run_module
from tests.pebbling import brute
from tests.pebbling.games import inner, of_family
from tests.pebbling.weighted_shapes import games as weighted_games
from verify import checker
from verify.pebbling.engines import tuned
from verify.pebbling.engines.bounds import Bounds
from verify.pebbling.engines.searching import astar, proving

NAMED = (
    "frontier grid:5 --context 4",
    "frontier bitrev:16 --context 3 --memory 3 --inputs stream",
    "capacity pyramid:7 --memory 0 --inputs free",
    "capacity tree:5 --memory 0 --inputs free",
)
LARGE = tuple(
    f"frontier {name} --context {context}"
    for name, context in (("grid:100", 8), ("fft:1024", 18), ("matmul:21", 32), ("pyramid:140", 10))
)
CLASSICAL = (
    ("fft:4", 3, 4, "memory"),
    ("pyramid:4", 3, None, "memory"),
    ("bitrev:8", 3, 3, "stream"),
    ("pyramid:5", 4, None, "memory"),
    ("grid:4", 4, None, "memory"),
    ("bitrev:16", 3, 2, "stream"),
    ("fft:8", 4, None, "memory", False),
    ("matmul:3", 6, None, "memory", False),
    ("grid:7", 4, None, "memory", False),
    ("bitrev:32", 3, 1, "stream"),
    ("pyramid:10", 4, None, "memory", False),
)


def banded(rng, n):
    """Each node reads two of the six before it."""
    return {"edges": [[u, v] for v in range(3, n) for u in rng.sample(range(max(0, v - 6), v), 2)]}


def sparse_product(rng, n):
    """A matrix with about three entries in a row, times a vector."""
    cells = [(i, j) for i in range(n) for j in rng.sample(range(n), rng.randint(2, 4))]
    links = [((f"a{i}_{j}", f"p{i}_{j}"), (f"x{j}", f"p{i}_{j}"), (f"p{i}_{j}", f"y{i}")) for i, j in cells]
    return {"edges": [list(edge) for edges in links for edge in edges]}


def title(name, context, memory, inputs, recompute=True):
    return f"{name} C={context}" + f" S={memory}" * (memory is not None) + f" {inputs}" + " once" * (not recompute)


def fresh(seed):
    rng, games = (
        random.Random(seed),
        [of_family(name, *rules) | {"name": title(name, *rules)} for name, *rules in CLASSICAL],
    )
    for shape, size, *rules in (
        (banded, 12, 3, 3, "stream"),
        (banded, 16, 3, None, "memory"),
        (banded, 24, 4, 4, "free"),
        (banded, 32, 4, None, "memory"),
        (banded, 300, 4, None, "memory", False),
        (sparse_product, 6, 5, None, "memory"),
        (sparse_product, 8, 6, None, "memory", False),
    ):
        games.append(of_family(shape(rng, size), *rules) | {"name": title(f"{shape.__name__}:{size}", *rules)})
    return games


def expanded_labels(case):
    """Those of all the searches for one answer, the beams included."""
    searches, search_of = [], tuned.Search

    def recorded(*arguments, **options):
        searches.append(search_of(*arguments, **options))
        return searches[-1]

    with mock.patch.object(tuned, "Search", recorded), mock.patch.object(proving, "Search", recorded):
        tuned.solve(Bounds(inner(case)))
    return sum(search._storage.labels.counters[astar.EXPANDED] for search in searches)


def timed_baseline(case):
    began = time.perf_counter()
    return brute.frontier(case), time.perf_counter() - began


def timed(options, *words):
    """A whole command, and its cells: seconds, CPU seconds and MB."""
    for path in (ROOT / "verify/runtime").rglob("*.bin") if options.cold else ():
        path.unlink()
    before = sum(os.times()[2:4])
    run = run_module("verify", *words, limit=300)
    return run, (f"{run.seconds:.2f}", f"{sum(os.times()[2:4]) - before:.2f}", f"{run.megabytes:.0f}")


def timed_case(options, case, *more):
    flags = ["--context", case["context"], "--inputs", case["inputs"]]
    flags += ["--memory", case["memory"]] * (case["memory"] is not None)
    flags += ["--no-recompute"] * (not case["recompute"]) + ["--sliding"] * case["sliding"]
    keys = "nodes", "edges", "sizes", "costs"
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "dag.json")).write_text(json.dumps({key: case[key] for key in keys if key in case}))
        return timed(options, "frontier", path, *flags, *more)


def limits(options, recheck="never"):
    return "--json", "--recheck", recheck, "--timeout", options.timeout, "--max-memory", options.max_memory


def costs(points):
    return [(point["calls"], point["transfers"]) for point in points]


def summary(answer):
    if "frontier" not in answer:
        return answer["upper"] if answer["status"] == "exact" else f"{answer['lower']} to {answer['upper']}"
    points = costs(answer["frontier"])
    if answer["status"] == "bounded":
        return f"bounds: {costs(answer['floor'])[0]} to {points[0] if points else 'none'}"
    return points[0] if len(points) == 1 else f"{len(points)} points"


def compare(options, cases):
    checks = ["check s", "check MB"] * options.certificates
    print_head("game", "nodes", "answer", "seconds", "CPU s", "MB", *checks, "by default", "labels", "ratio")
    for case in (case for case in cases if options.only in case["name"]):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "certificate.json")
            run, cells = timed_case(options, case, *limits(options), *["--certificate", path] * options.certificates)
            answer = json.loads(run.output)
            if options.certificates:
                check, (seconds, _, megabytes) = timed(options, "check", path, "--json")
                cells += (seconds, megabytes) if json.loads(check.output)["lower_bound"] == "checked" else ("none", "")
        cells += (by_default(options, case) if answer["status"] != "bounded" else "",)
        against = ratios(options, case, run.seconds, costs(answer["frontier"])) if answer["status"] != "bounded" else []
        print_row(case["name"], len(case["nodes"]), summary(answer), *cells, *against or [""] * 2)


def by_default(options, case):
    """The seconds with the default `--recheck`, if that runs the checker."""
    run, (seconds, _, _) = timed_case(options, case, *limits(options, "auto"))
    return f"{seconds}, checked" if json.loads(run.output)["checked"] else "not checked"


def ratios(options, case, seconds, points):
    if case.get("frontier") not in (None, list(map(list, points))):
        raise SystemExit(f"{case['name']}: {points}, but the file says {case['frontier']}")
    cells = [f"{apart(expanded_labels, case):,}", ""]
    if len(case["nodes"]) <= options.baseline_nodes:
        limit = options.baseline_limit
        theirs, their_seconds = apart(timed_baseline, case, limit=limit) or (None, limit)
        if theirs not in (None, points):
            raise SystemExit(f"{case['name']}: {points}, but the baseline says {theirs}")
        cells[1] = ratio(their_seconds, seconds, theirs is not None)
    return cells


def named(options):
    print_head("command", "answer", "seconds", "CPU s", "MB")
    for command in (command for command in (LARGE if options.large else NAMED) if options.only in command):
        run, cells = timed(options, *command.split(), *limits(options))
        print_row(f"`{command}`", summary(json.loads(run.output)), *cells)


def sizes(options):
    """The largest member of each family that is settled within the timeout."""
    print_head("family", "C", "recompute", "largest exact", "nodes", "seconds", "CPU s", "MB")
    for family, first, context in (("pyramid", 5, 4), ("grid", 4, 4), ("tree", 4, 4), ("fft", 2, 4), ("matmul", 2, 6)):
        for recompute in (False, True) if options.only in family else ():
            row = ["none", *[""] * 4]
            for size in count(first):
                case = of_family(
                    name := f"{family}:{2**size if family == 'fft' else size}", context, None, "memory", recompute
                )
                run, cells = timed_case(options, case, *limits(options))
                if json.loads(run.output)["status"] == "bounded":
                    break
                row = [f"`{name}`", len(case["nodes"]), *cells]
            print_row(family, context, "yes" if recompute else "no", *row)


def weighted(options):
    print_head("game", "seconds", "CPU s", "MB", "status", "points", "transfers found", "at least", "check", "check s")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "certificate.json")
        for case in weighted_games(options.weighted, options.seed):
            if options.only in case["name"]:
                _, cells = timed_case(options, case, "--weighted", "--recheck", "never", "--certificate", path)
                print_row(case["name"], *cells, *apart(_judged, path))


def _judged(path):
    answer, began = json.loads(path.read_text()), time.perf_counter()
    verdict = checker.check(answer)
    if not verdict.accepted:
        raise ValueError(verdict.reason)
    first = [points[0]["transfers"] if points else "" for points in (answer["frontier"], answer["floor"])]
    checked = verdict.to_json()["lower_bound"]
    return answer["status"], len(answer["frontier"]), *first, checked, f"{time.perf_counter() - began:.1f}"


def main(argv=None):
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cases", nargs="*", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", default="", help="the games whose name contains this")
    parser.add_argument("--timeout", type=float, default=60, help="for each command")
    parser.add_argument("--max-memory", default="4G")
    parser.add_argument("--cold", action="store_true", help="remove the compiled kernels before each command")
    parser.add_argument("--certificates", action="store_true", help="write each certificate, and time its check")
    parser.add_argument("--baseline-limit", type=float, default=30)
    parser.add_argument("--baseline-nodes", type=int, default=24, help="the largest DAG to try single moves on")
    parser.add_argument("--named", action="store_true")
    parser.add_argument("--large", action="store_true")
    parser.add_argument("--sizes", action="store_true")
    parser.add_argument("--weighted", type=int, metavar="NODES")
    options = parser.parse_args(argv)
    if options.weighted or options.named or options.large or options.sizes:
        (weighted if options.weighted else sizes if options.sizes else named)(options)
    else:
        cases = [case for path in options.cases for case in json.loads(path.read_text())]
        compare(options, cases or fresh(options.seed))


if __name__ == "__main__":
    main()
