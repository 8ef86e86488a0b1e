"""Time `verify diff` beside `symbola diff` on one large pool, and count the planted splits that each finds.

usage: python -m tests.benchmarks.contracts [--peer PROGRAM] [--inputs N] [--discovery]

Both contracts are written out by this file. Without --peer, symbola is installed from PyPI into a scratch
environment. Needs a POSIX system.
"""

import argparse
import compileall
import json
import math
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.benchmarks.timing import ROOT, print_row

PEER = "symbola==0.1.1"
OURS = [sys.executable, "-m", "verify"]
MANIFEST = """[contract]
id = "benchmark/{}"
version = 1
title = "A benchmark"
regenerability = "disposable"
license = "MIT"
authors = ["verify"]
"""
SCHEMA = """from pydantic import BaseModel

class Input(BaseModel):
    cents: int
    count: int

class Output(BaseModel):
    tax: int
"""
TAXES = [
    "(total * 7 + 50) // 100",
    "(50 + 7 * total) // 100",
    "round(total * 7 / 100)",
    "(total * 7 + 49) // 100",
    "(total * 7 + 50) // 100 if order['cents'] >= 1000 else 0",
    "(total * 7 + 50) // 100 - (order['count'] > 18)",
]
PARCEL = """from pydantic import BaseModel, Field

class Input(BaseModel):
    grams: int = Field(ge=1, le=50_000)
    km: int = Field(ge=1, le=2000)
    note: str = ""

class Output(BaseModel):
    cents: int
"""
PARCEL_PROPERTY = """from hypothesis import given, strategies as st

@given(st.integers(1, 50_000), st.integers(1, 2000), st.text(max_size=8))
def test_no_parcel_is_free(impl, grams, km, note):
    assert impl({"grams": grams, "km": km, "note": note}).cents > 0
"""
FEE = """def run(parcel):
    grams, km, note = parcel["grams"], parcel["km"], parcel.get("note", "")
    cents = 400 + (km * 5 + 2) // 4 + (900 if grams > 30_000 else 0) + (250 if note == "fragile" else 0)
    return {"cents": cents + (100 if grams + 10 * km > 61_234 else 0)}
"""
# Each is one edit to that build.
PLANTED = {
    "half a cent rounded down": ("5 + 2", "5 + 1"),
    "a field at a constant": ("grams > 30_000", "grams >= 30_000"),
    "a word that no example has": ('note == "fragile"', 'note in ("fragile", "glass")'),
    "two fields at their bounds": ("cents + (", "cents + (km == 2000 and grams == 1) + ("),
    "a sum of fields at a constant": ("> 61_234", ">= 61_234"),
}


def timed(words):
    """The report, wall and CPU seconds, and the peak MB of the largest process."""
    with tempfile.TemporaryFile("w+") as output:
        began, environment = time.perf_counter(), os.environ | {"PYTHONDONTWRITEBYTECODE": "1"}
        process = subprocess.Popen([*map(str, words), "--json"], stdout=output, cwd=ROOT, env=environment)
        _, status, usage = os.wait4(process.pid, 0)
        seconds, process.returncode = time.perf_counter() - began, os.waitstatus_to_exitcode(status)
        if process.returncode:
            raise SystemExit(f"{words[0]} ended with code {process.returncode}")
        output.seek(0)
        megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
        return json.load(output), seconds, usage.ru_utime + usage.ru_stime, megabytes


def write_contract(folder, name, schema, properties, *examples):
    contract = folder / name / "versions" / "1"
    contract.mkdir(parents=True)
    files = {"symbolon.toml": MANIFEST.format(name), "schema.py": schema, "properties.py": properties}
    for file, text in (files | {"examples.jsonl": "".join(json.dumps(each) + "\n" for each in examples)}).items():
        (contract / file).write_text(text)
    return contract


def large_pool(folder, count):
    """The arguments for a contract with six builds, and a pool of distinct inputs."""
    contract = write_contract(folder, "tax", SCHEMA, "", {"input": {"cents": 1000, "count": 1}, "output": {"tax": 70}})
    builds = [folder / f"b{number}.py" for number in range(len(TAXES))]
    for path, tax in zip(builds, TAXES, strict=True):
        path.write_text(f"def run(order):\n    total = order['cents'] * order['count']\n    return {{'tax': {tax}}}\n")
    rng, pool = random.Random(0), folder / "pool.jsonl"
    orders = [{"cents": cents, "count": rng.randint(1, 20)} for cents in rng.sample(range(5 * count), count)]
    pool.write_text("".join(json.dumps(order) + "\n" for order in orders))
    return ["diff", contract, *builds, "--pool", pool]


def speed(peer, folder, count):
    arguments, same = large_pool(folder, count), ["--mutations", 0, "--search", 0]
    theirs = timed([*peer, *arguments, *same])
    ours = timed([*OURS, *arguments, *same, "--schema-cases", 0])
    figures = [
        [run[0]["pool"]["inputs"], run[0]["rao"]["estimate"], *run[0]["rao"]["interval95"]] for run in (theirs, ours)
    ]
    if not all(map(math.isclose, *figures)):
        raise SystemExit(f"the inputs, estimates or intervals differ: {figures}")
    print_row("command", "inputs", "seconds", "CPU seconds", "MB", "ratio")
    print_row(*["---"] * 6)
    runs = {"symbola diff": theirs, "verify diff": ours, "verify diff, default budgets": timed([*OURS, *arguments])}
    for name, (report, seconds, cpu, megabytes) in runs.items():
        cells = f"{seconds:.1f}", f"{cpu:.1f}", f"{megabytes:.0f}", f"{theirs[1] / seconds:.1f}"
        print_row(name, f"{report['pool']['inputs']:,}", *cells)


def discovery(peer, folder):
    """A split is found if the edited build is seen to differ from the plain one, with each tool's default budgets."""
    examples = [
        {"input": {"grams": 500, "km": 8}, "output": {"cents": 410}},
        {"input": {"grams": 40_000, "km": 100, "note": "fragile"}, "output": {"cents": 1675}},
    ]
    arguments = ["diff", write_contract(folder, "parcel", PARCEL, PARCEL_PROPERTY, *examples)]
    for number, edit in enumerate([("", ""), *PLANTED.values()]):
        arguments.append(path := folder / f"b{number}.py")
        path.write_text(FEE.replace(*edit))
    reports = [[timed([*tool, *arguments, "--seed", seed])[0] for seed in range(10)] for tool in (OURS, peer)]
    print_row("planted split", "seeds of 10: verify", "symbola")
    print_row(*["---"] * 3)
    for number, name in enumerate(PLANTED, 1):
        print_row(name, *(sum(report["distances"][f"b0 | b{number}"] > 0 for report in each) for each in reports))
    counts = [[len(report["splits"]) for report in each] for each in reports]
    print_row("splits reported", *(f"{min(each)} to {max(each)}" for each in counts))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--peer", help="the symbola program")
    parser.add_argument("--inputs", type=int, default=20_000)
    parser.add_argument(
        "--discovery", action="store_true", help="count the planted splits that are found, and time nothing"
    )
    options = parser.parse_args()
    compileall.compile_dir(ROOT / "verify", quiet=1)  # as pip does for the peer
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        if not options.peer:
            subprocess.run([sys.executable, "-m", "venv", folder / "peer"], check=True)
            subprocess.run([folder / "peer" / "bin" / "pip", "install", "--quiet", PEER], check=True)
        peer = [options.peer or folder / "peer" / "bin" / "symbola"]
        if options.discovery:
            discovery(peer, folder)
        else:
            speed(peer, folder, options.inputs)


if __name__ == "__main__":
    main()
