"""Time `verify check` against the command that wrote the certificate, with `--recheck never`.

usage: python -m tests.benchmarks.checking [CASES.json...] [--seed N] [--only TEXT] [--timeout SECONDS]

With no file, the instances are some classical ones and some that are made afresh from the seed. A check should take at
most 5 times as long as solving, or 2 s. The exit code is 1 if one takes longer.
"""

import argparse
import json
import os
import random
import sys
import tempfile
from functools import partial
from pathlib import Path

from tests.benchmarks.frontiers import sparse_product
from tests.benchmarks.instances import planted, planted_values, random_table
from tests.benchmarks.timing import apart, print_head, print_row, run_module
from tests.pebbling.weighted_shapes import games as weighted_games

MOST_RATIO, ANY_SECONDS = 5, 2
NAMED = (
    "frontier grid:5 --context 4",
    "frontier bitrev:16 --context 3 --memory 3 --inputs stream",
    "frontier matmul:3 --context 6 --no-recompute",
    "frontier pyramid:10 --context 4 --no-recompute",
    "distance twisted-rectangle:J=1",
)


def research(rng, topics):
    """An agent that sums up three pages on each topic, and writes a report section by section. Sizes are tokens."""
    sizes, edges = {"brief": 500}, []

    def node(name, hundreds, *operands):
        sizes[name] = 100 * rng.randint(*hundreds)
        edges.extend([operand, name] for operand in operands)
        return name

    plan, notes, report = node("plan", (4, 4), "brief"), [], []
    for k in range(topics):
        query = node(f"query{k}", (1, 1), plan)
        summaries = [node(f"summary{k}.{j}", (3, 6), query, node(f"page{k}.{j}", (15, 30))) for j in range(3)]
        notes.append(node(f"notes{k}", (6, 12), *summaries))
    for k in range(topics):
        section = node(f"section{k}", (8, 12), plan, notes[k], *rng.sample(notes[:k], min(k, rng.randint(1, 2))))
        report = [node(f"report{k}", (12, 18), section, *report)]
    return {"nodes": list(sizes), "edges": edges, "sizes": sizes, "costs": dict.fromkeys(sizes, 1)}


def of_game(case):
    """Its name, the command's words with {} for the file, and a way to make that."""
    words = ["frontier", "{}", "--context", case["context"], "--inputs", case["inputs"]]
    words += ["--memory", case["memory"]] * (case["memory"] is not None) + ["--sliding"] * case["sliding"]
    dag = {key: case[key] for key in ("nodes", "edges", "sizes", "costs") if key in case}
    if "size" in case:
        dag |= {"sizes": case["size"], "costs": {node: max(1, cost) for node, cost in case["cost"].items()}}
    words += ["--no-recompute"] * (not case["recompute"]) + ["--weighted"] * ("sizes" in dag)
    return [(case["name"], words, partial(dict, dag))]


def of_interface(case):
    runs = ["--run-length", case["run_length"]] if "run_length" in case else ["--run-mean", case.get("run_mean", 0)]
    return [
        (f"{case['name']}, {symbol}", ["distance", "{}", flag, *runs], partial(dict, case["interface"]))
        for key, symbol, flag in (("distance_added", "D∞", "--added-states"), ("distance", "D", "--same-states"))
        if case.get(key) is not None
    ]


def fresh(seed):
    rng, once = random.Random(seed), {"memory": None, "inputs": "memory", "recompute": False, "sliding": False}
    games = [
        sparse_product(rng, 8) | once | {"name": "a sparse product, 8 rows", "context": 6},
        research(rng, 11) | once | {"name": "a research agent, 11 topics", "context": 8000},
        *(game for game in weighted_games(20, seed) if game["name"].startswith("pyramid-tokens-Ctight")),
    ]
    tables = {
        "random-m2-n20": partial(random_table, seed, 2, 20),
        "planted-m4-n65536": partial(planted, seed, 4, 65536, 100),
        "planted-3x4x5x6-n36000": partial(planted_values, seed, (3, 4, 5, 6), 36_000, 100),
    }
    return [
        *((f"`{command}`", command.split(), None) for command in NAMED),
        *(row for game in games for row in of_game(game)),
        *((name, ["distance", "{}"], make) for name, make in tables.items()),
    ]


def write(make, path):
    path.write_text(json.dumps(make()))


def timed(*words, limit):
    """A whole command, and the CPU seconds of all its processes."""
    before = sum(os.times()[2:4])
    return run_module("verify", *words, limit=limit), f"{sum(os.times()[2:4]) - before:.1f}"


def compare(name, words, make, folder, timeout):
    """Print a row, and return whether it is within the target."""
    model, certificate = folder / "model.json", folder / "certificate.json"
    if make:
        apart(write, make, model)
    words = [model if word == "{}" else word for word in words]
    options = "--recheck", "never", "--certificate", certificate, "--timeout", timeout
    solving, solving_cpu = timed(*words, *options, limit=timeout + 60)
    checking, checking_cpu = timed("check", certificate, "--json", limit=30 * timeout)
    is_proved = checking.output and json.loads(checking.output)["lower_bound"] == "checked"
    ratio = checking.seconds / solving.seconds
    cells = f"{solving.seconds:.1f}", solving_cpu, f"{checking.seconds:.1f}", checking_cpu, f"{checking.megabytes:.0f}"
    print_row(name, f"{certificate.stat().st_size / 1e6:.1f}", *cells, f"{ratio:.1f}" if is_proved else "no proof")
    return ratio <= MOST_RATIO or checking.seconds <= ANY_SECONDS


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cases", nargs="*", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", default="", help="the instances whose name contains this")
    parser.add_argument("--timeout", type=float, default=60, help="for solving each")
    options = parser.parse_args()
    cases = [case for path in options.cases for case in json.loads(path.read_text())]
    rows = [row for case in cases for row in (of_interface if "interface" in case else of_game)(case)]
    print_head("instance", "file, MB", "solve s", "CPU s", "check s", "CPU s", "check MB", "ratio")
    with tempfile.TemporaryDirectory() as folder:
        chosen = [row for row in rows or fresh(options.seed) if options.only in row[0]]
        slow = [row[0] for row in chosen if not compare(*row, Path(folder), options.timeout)]
    if slow:
        sys.exit(f"The check is too slow on {', '.join(slow)}.")


if __name__ == "__main__":
    main()
