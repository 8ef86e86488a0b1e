"""Time `verify certify` on lawful objects, beside one write and one snapshot for each of its calls.

The objects have 64 bits, or are a `decimal.Context` with six settings and 25,600 states.

usage: python -m tests.benchmarks.testers [wide | decimal]
"""

import json
import os
import sys
import timeit

from tests.benchmarks.timing import print_head, print_row, run_module
from tests.interfaces import subjects

NAMES = [name + own for name in ("wide", "decimal_even", "decimal_long") for own in ("", "_by_hand")]


def bare_call(subject):
    value = subject._variables[0].choices[1]
    thing, put, state = subject.make(), subject._variables[0].set, subject.state
    return timeit.timeit(lambda: (put(thing, value), state(thing)), number=200_000) / 200_000


def children_seconds():
    times = os.times()
    return times.children_user + times.children_system


if __name__ == "__main__":
    print_head("subject", "verdict", "setter calls", "seconds", "CPU seconds", "MB", "times the bare calls")
    for name in (name for name in NAMES if name.startswith(tuple(sys.argv[1:]) or "")):
        question = "certify", f"tests.interfaces.subjects:{name}", "--epsilon", "0.01", "--delta", "1e-6", "--json"
        before = children_seconds()
        run = run_module("verify", *question, limit=600)
        cpu = children_seconds() - before
        answer = json.loads(run.output)
        ratio = run.seconds / (answer["setter_calls"] * bare_call(getattr(subjects, name)))
        print_row(
            name,
            answer["verdict"],
            f"{answer['setter_calls']:,}",
            f"{run.seconds:.0f}",
            f"{cpu:.0f}",
            f"{run.megabytes:.0f}",
            f"{ratio:.1f}",
        )
