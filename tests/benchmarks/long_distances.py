"""Time `verify distance` where it takes long: with one worker and with two, and on the large rectangle.

usage: python -m tests.benchmarks.long_distances [workers] [rectangle] [kernels] [--seed N] [--only TEXT] [--limit S]

workers    the same question with one worker and with two. Both values must agree, and the certificate must be accepted.
rectangle  the bounds on twisted-rectangle:J=2 at the timeout, its certificate, and the time to check that.
kernels    the annealer's kernel: compiling it, loading it from the cache, and its speed beside plain Python.
"""

import argparse
import json
import random
import tempfile
import time
from fractions import Fraction
from functools import partial
from pathlib import Path

import verify
from tests.benchmarks.instances import planted, random_table
from tests.benchmarks.timing import apart, print_head, print_row, run_module
from verify.interfaces.problem import Problem


def instances(seed):
    """By the engine that does most of the work. Each has a way to make it, and its flag."""
    return {
        "pricing: random-m2-n40-skewed": (partial(random_table, seed, 2, 40, "skewed"), "--same-states"),
        "parts: twists-m3-n1024": (partial(planted, seed, 3, 1024, 60, twists=8), "--added-states"),
        "tree: skewed-m4-n1024": (partial(planted, seed, 4, 1024, 200, twists=4, start="skewed"), "--added-states"),
    }


def bounds_in(answer):
    return answer["upper"] if answer["status"] == "exact" else f"{answer['lower']} to {answer['upper']}"


def solve_and_check(folder, *question, limit):
    """The two runs and the certificate."""
    path = folder / "certificate.json"
    flags = "--recheck", "never", "--timeout", limit, "--certificate", path
    solving = run_module("verify", "distance", *question, *flags, limit=limit + 60)
    checking = run_module("verify", "check", path, "--json", limit=20 * limit)
    if json.loads(checking.output)["lower_bound"] != "checked":
        raise ValueError(f"the certificate is not accepted in full: {checking.output}")
    return solving, checking, path


def workers(folder, options):
    print_head("instance", "answer", "one worker, s", "two workers, s", "ratio")
    for name, (make, flag) in instances(options.seed).items():
        if options.only in name:
            (model := folder / "model.json").write_text(json.dumps(make()))
            flags = "--recheck", "never", "--timeout", options.limit, "--json"
            alone = run_module("verify", "distance", model, flag, "--workers", 1, *flags, limit=options.limit + 60)
            together, _, path = solve_and_check(folder, model, flag, "--workers", 2, limit=options.limit)
            one, two = json.loads(alone.output), json.loads(path.read_text())
            if max(Fraction(one["lower"]), Fraction(two["lower"])) > min(map(Fraction, (one["upper"], two["upper"]))):
                raise ValueError(f"{name}: {bounds_in(one)} with one worker, but {bounds_in(two)} with two")
            ratio = f"{'>' * (one['status'] != 'exact')}{alone.seconds / together.seconds:.1f}"
            times = f"{alone.seconds:.1f}", f"{together.seconds:.1f}"
            print_row(name, bounds_in(two), *times, ratio if two["status"] == "exact" else "bounds only")


def rectangle(folder, options):
    solving, checking, path = solve_and_check(folder, "twisted-rectangle:J=2", limit=options.limit)
    answer = json.loads(path.read_text())
    factor = float(Fraction(answer["upper"]) / Fraction(answer["lower"])) if answer["lower"] != "0" else float("inf")
    print_head("bounds", "factor", "seconds", "MB", "certificate, MB", "check, s", "check ÷ solve")
    sizes = f"{solving.seconds:.0f}", f"{solving.megabytes:.0f}", f"{path.stat().st_size / 1e6:.1f}"
    checks = f"{checking.seconds:.0f}", f"{checking.seconds / solving.seconds:.1f}"
    print_row(bounds_in(answer), f"{factor:.2f}", *sizes, *checks)


def annealing_times(folder, seed, plain):
    """The CPU seconds of the first call, and the moves a second."""
    from verify.interfaces.engines import anneal
    from verify.interfaces.engines.placing.packing import greedy

    problem = Problem.of(verify.read_interface(random_table(seed, 3, 64)), [1] * 64, added_states=True)
    run = partial(anneal._Annealer(problem).improve, greedy(problem), (0.1, 0.6, 0.1), rng=random.Random(seed))
    began, moves = time.process_time(), 20_000 if plain else 2_000_000
    from verify.runtime.compiler import native

    native._CACHE = folder / "cache"
    if plain:
        native.llvm.check_jit_execution = partial(open, folder / "absent")  # an OSError, as where it is forbidden
    run(moves=1)
    first = time.process_time()
    run(moves=moves)
    return first - began, moves / (time.process_time() - first)


def kernels(folder, options):
    (cold, _), (warm, speed), (_, slow) = (apart(annealing_times, folder, options.seed, k == 2) for k in range(3))
    print_head("compiling, s", "loading, s", "moves a second", "times plain Python")
    print_row(f"{cold:.2f}", f"{warm:.2f}", f"{speed:,.0f}", f"{speed / slow:.0f}")


def main():
    tables = {table.__name__: table for table in (workers, rectangle, kernels)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"of {', '.join(tables)}; by default all")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", default="", help="the instances whose name contains this")
    parser.add_argument("--limit", type=float, default=60)
    options = parser.parse_args()
    if unknown := set(options.names) - set(tables):
        parser.error(f"there is no table {unknown.pop()}")
    with tempfile.TemporaryDirectory() as folder:
        for name in options.names or tables:
            tables[name](Path(folder), options)
            print()


if __name__ == "__main__":
    main()
