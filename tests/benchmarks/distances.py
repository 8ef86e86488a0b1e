"""Time `verify distance` beside the Z3 baseline, both as whole commands.

usage: python -m tests.benchmarks.distances [CASES.json] [--seed N] [--limit SECONDS] [--baseline-limit SECONDS]

With no file, the instances are made afresh from the seed. By default Z3 is stopped at 31 times our time, or 12 s.
"""

import argparse
import json
import tempfile
from pathlib import Path

from tests.benchmarks.instances import planted, random_table
from tests.benchmarks.timing import print_row, ratio, run_module

QUESTIONS = {"distance_added": ("D∞", "--added-states"), "distance": ("D", "--same-states")}


def fresh(seed):
    models = {f"random-m2-n{n}": random_table(seed, 2, n) for n in (8, 16, 24)}
    models |= {f"planted-m{m}-n{n}": planted(seed, m, n, n // 20) for m, n in ((3, 64), (3, 256), (4, 1024), (4, 4096))}
    models["twists-m3-n2048"] = planted(seed, 3, 2048, 120, twists=12)
    models |= {f"planted-m4-n65536-c{count}": planted(seed, 4, 65536, count) for count in (100, 1000)}
    return [{"name": name, "interface": model} | dict.fromkeys(QUESTIONS, True) for name, model in models.items()]


def compare(case, key, folder, options):
    symbol, flag = QUESTIONS[key]
    (folder / "case.json").write_text(json.dumps(case))
    (folder / "model.json").write_text(json.dumps(case["interface"]))
    runs = ["--run-length", case["run_length"]] if "run_length" in case else ["--run-mean", case.get("run_mean", 0)]
    question = "distance", folder / "model.json", flag, *runs, "--json", "--timeout", options.limit
    ours = run_module("verify", *question, limit=options.limit + 30)
    answer = json.loads(ours.output)
    exact = answer["status"] == "exact"
    limit = options.baseline_limit or max(12, 31 * ours.seconds * exact)
    theirs = run_module("tests.benchmarks.distance_z3", folder / "case.json", flag, limit=limit)
    if exact and theirs.output and theirs.output.strip() != answer["upper"]:
        raise SystemExit(f"{case['name']}: {answer['upper']}, but the baseline says {theirs.output}")
    baseline = f"{theirs.seconds:.2f}" if theirs.output else f">{limit:.0f}"
    faster = ratio(theirs.seconds, ours.seconds, theirs.output) if exact else "bounds only"
    print_row(case["name"], symbol, f"{ours.seconds:.2f}", f"{ours.megabytes:.0f}", baseline, faster)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cases", nargs="?", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--limit", type=float, default=60)
    parser.add_argument("--baseline-limit", type=float)
    options = parser.parse_args()
    print_row("instance", "distance", "seconds", "MB", "Z3 seconds", "ratio")
    print_row(*["---"] * 6)
    with tempfile.TemporaryDirectory() as folder:
        for case in json.loads(options.cases.read_text()) if options.cases else fresh(options.seed):
            for key in QUESTIONS:
                if case.get(key) is not None:
                    compare(case, key, Path(folder), options)


if __name__ == "__main__":
    main()
