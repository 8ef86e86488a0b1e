"""The baseline for distances: the textbook encoding, minimised by Z3's Optimize.

usage: python -m tests.benchmarks.distance_z3 CASE.json --added-states|--same-states

Each state gets a distinct position, a bit-vector of cube number and label.
"""

import json
import sys
from fractions import Fraction
from math import lcm
from pathlib import Path

import z3

from tests.interfaces import brute


def distance(case, same_states):
    m, rows = case["interface"]["variables"], case["interface"]["states"]
    model = {"start": dict.fromkeys(rows, Fraction(1, len(rows)))} | case["interface"]
    masses = brute.measure(model, **{key: case[key] for key in ("run_mean", "run_length") if key in case})
    scale = lcm(*(mass.denominator for mass in masses.values()))
    cubes = len(rows) >> m if same_states else len(rows)
    position = {x: z3.BitVec(f"p{k}", m + cubes.bit_length()) for k, x in enumerate(rows)}
    worst, solver = z3.Int("worst"), z3.Optimize()
    solver.add(z3.Distinct(*position.values()))
    for k, x in enumerate(rows):  # cubes are interchangeable, so state k needs only cubes 0 to k
        solver.add(z3.ULT(position[x], min(k + 1, cubes) << m))
    for i in range(m):
        bit = z3.BitVecVal(1 << i, m + cubes.bit_length())
        for kept in (
            {x: z3.Extract(i, i, p) == int(rows[x]["reads"][i]) for x, p in position.items()},
            {x: position[rows[x]["writes"][i][0]] == p & ~bit for x, p in position.items()},
            {x: position[rows[x]["writes"][i][1]] == p | bit for x, p in position.items()},
        ):
            solver.add(worst >= z3.Sum([z3.If(kept[x], 0, int(mass * scale)) for x, mass in masses.items() if mass]))
    solver.minimize(worst)
    if solver.check() != z3.sat:
        raise RuntimeError("Z3 gave no answer")
    return Fraction(solver.model()[worst].as_long(), scale)


if __name__ == "__main__":
    print(distance(json.loads(Path(sys.argv[1]).read_text()), sys.argv[2] == "--same-states"))
