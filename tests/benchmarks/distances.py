"""Time `verify distance` beside the Z3 baseline, both as whole commands.

usage: python -m tests.benchmarks.distances [CASES.json] [--hard | --values] [--seed N] [--only TEXT] [--limit SECONDS]

With no file, the instances are made afresh from the seed. By default Z3 is stopped at 31 times our time, or 12 s.
--hard takes instances at the edge of our reach, which are far past Z3's, and runs no baseline. Nor does --values,
whose variables have more than two values.
"""

import argparse
import json
import tempfile
from fractions import Fraction
from functools import partial
from pathlib import Path

import verify
from tests.benchmarks.instances import loggers, planted, planted_values, random_table
from tests.benchmarks.timing import apart, print_head, print_row, ratio, run_module
from verify.interfaces.formats.documents import to_document

QUESTIONS = {"distance_added": ("D∞", "--added-states"), "distance": ("D", "--same-states")}


def of_gallery(name):
    return to_document(verify.read_interface(name))


def with_values(seed):
    chain = partial(loggers, 3, 6, unset_is_listed=True)
    return [
        {"name": "planted-3x4x5x6-n36000-c100", "interface": partial(planted_values, seed, (3, 4, 5, 6), 36_000, 100)},
        {"name": "loggers-3x6-uniform", "interface": partial(chain, fresh=False)},
        *({"name": f"loggers-3x6-mean{mean}", "interface": chain, "run_mean": mean} for mean in (6, 2)),
    ]


def fresh(seed, hard):
    """A way to make each instance, by its name."""
    if hard:
        return {
            "random-m2-n32": partial(random_table, seed, 2, 32),
            "random-m3-n64": partial(random_table, seed, 3, 64),
            "skewed-m4-n1024": partial(planted, seed, 4, 1024, 200, twists=4, start="skewed"),
            "twists-m3-n2048": partial(planted, seed, 3, 2048, 120, twists=12),
            **{f"planted-m4-n65536-c{count}": partial(planted, seed, 4, 65536, count) for count in (100, 1000)},
            "twisted-rectangle:J=2": partial(of_gallery, "twisted-rectangle:J=2"),
        }
    sizes = (3, 64), (3, 256), (4, 1024), (4, 4096)
    return {
        **{f"random-m2-n{n}": partial(random_table, seed, 2, n) for n in (8, 16)},
        **{name: partial(of_gallery, name) for name in ("twist:m=4", "twisted-rectangle:J=1")},
        **{f"planted-m{m}-n{n}": partial(planted, seed, m, n, n // 20) for m, n in sizes},
    }


def write(case, folder):
    model = case["interface"]() if callable(case["interface"]) else case["interface"]
    (folder / "case.json").write_text(json.dumps(case | {"interface": model}))
    (folder / "model.json").write_text(json.dumps(model))


def summary(answer):
    lower, upper = (Fraction(answer[key]) for key in ("lower", "upper"))
    return upper if answer["status"] == "exact" else f"{lower} to {upper}"


def compare(case, key, folder, options):
    symbol, flag = QUESTIONS[key]
    runs = ["--run-length", case["run_length"]] if "run_length" in case else ["--run-mean", case.get("run_mean", 0)]
    question = "distance", folder / "model.json", flag, *runs, "--json", "--timeout", options.limit
    ours = run_module("verify", *question, limit=options.limit + 30)
    answer = json.loads(ours.output)
    exact, checked = answer["status"] == "exact", "yes" if answer["checked"] else "no"
    cells = [case["name"], symbol, summary(answer), checked, f"{ours.seconds:.2f}", f"{ours.megabytes:.0f}"]
    if not options.hard:
        limit = options.baseline_limit or max(12, 31 * ours.seconds * exact)
        theirs = run_module("tests.benchmarks.distance_z3", folder / "case.json", flag, limit=limit)
        if exact and theirs.output and theirs.output.strip() != answer["upper"]:
            raise ValueError(f"{case['name']}: {answer['upper']}, but the baseline says {theirs.output}")
        cells.append(f"{theirs.seconds:.2f}" if theirs.output else f">{limit:.0f}")
        cells.append(ratio(theirs.seconds, ours.seconds, theirs.output) if exact else "bounds only")
    return cells


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cases", nargs="?", type=Path)
    parser.add_argument("--hard", action="store_true")
    parser.add_argument("--values", action="store_true")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", default="", help="the instances whose name contains this")
    parser.add_argument("--limit", type=float, default=60)
    parser.add_argument("--baseline-limit", type=float)
    options = parser.parse_args()
    both, makers = dict.fromkeys(QUESTIONS, True), fresh(options.seed, options.hard)
    cases = [{"name": name, "interface": make} | both for name, make in makers.items()]
    if options.values:
        cases, options.hard = [case | both for case in with_values(options.seed)], True
    print_head(
        "instance", "distance", "answer", "checked", "seconds", "MB", *["Z3 seconds", "ratio"] * (not options.hard)
    )
    with tempfile.TemporaryDirectory() as folder:
        for case in json.loads(options.cases.read_text()) if options.cases else cases:
            if options.only in case["name"]:
                apart(write, case, Path(folder))
                for key in (key for key in QUESTIONS if case.get(key) is not None):
                    print_row(*apart(compare, case, key, Path(folder), options))


if __name__ == "__main__":
    main()
