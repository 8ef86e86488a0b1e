"""Why no nearer record exists, in words.

A *core* is a set of table entries that no record keeps together. The proof of a lower bound may use thousands. A few
short ones are picked, and each is put in the order of a walk, so that a reader can follow it to the contradiction:
some variable would have two values at one state, or two states would have the same label in the same cube.

In the split corner (Figure 3 of "How Far Must a Test Explore?", arXiv 2611.11899), four writes tie v' and v together:

>>> import verify
>>> sorted((entry.state, entry.variable, entry.write) for entry in verify.distance("split-corner").cores[0])
[('w', '1', 0), ('w', '2', 0), ('x', '1', 1), ('x', '2', 1)]
"""

from collections import Counter
from collections.abc import Sequence
from itertools import combinations, pairwise
from typing import Any

from verify.errors import counted
from verify.interfaces.engines.bounds import Proof
from verify.interfaces.model import Interface
from verify.interfaces.notation import column_name, entry_at
from verify.interfaces.problem import Core, Problem
from verify.rendering.report import Block, Grid

_CORES = 3


def leading_cores(problem: Problem, proof: Proof | None) -> list[Core]:
    """Short cores among the first that the proof uses, each in the order of a walk."""
    cores: list[list[int]] = []
    for cut in _cuts(proof)[:50] if proof else []:
        cores += [cut["core"]] if "core" in cut else map(list, combinations(cut.get("clique", []), 2))
        if writes := cut.get("pigeons"):
            cores.append(writes[: problem.domains.sizes[problem.effect(writes[0])[2]]])
    shortest = sorted((core for core in cores if min(core) >= 0), key=len)
    return list(dict.fromkeys(_as_walk(problem, core) for core in shortest))[:_CORES]


def _cuts(proof: Proof) -> list[dict[str, Any]]:
    """A proof lists its cuts under "facts". Among them, "jam", "crowd" and "pins" use that the cubes are full."""
    return [cut for part in reversed(proof.get("parts", [proof])) for cut in part.get("facts", ())]


def _as_walk(problem: Problem, core: Sequence[int]) -> Core:
    ends = {entry: problem.effect(entry)[:2] for entry in sorted(core)}
    degrees = Counter(state for pair in ends.values() for state in set(pair))
    pinned = [x for x, y in ends.values() if x == y]
    here = next(iter([state for state, degree in degrees.items() if degree == 1] + pinned + list(degrees)))
    walk = []
    while ends:
        entry = min(ends, key=lambda entry: (here not in ends[entry], len(set(ends[entry]))))
        x, y = ends.pop(entry)
        walk.append(entry)
        here = x if here == y else y
    return tuple(walk)


def conflict(interface: Interface, problem: Problem, core: Core) -> str:
    """What a record that kept a minimal core would have to do."""
    effects, sizes = [problem.effect(entry) for entry in core], problem.domains.sizes
    for variable, (name, texts) in enumerate(zip(interface.variables, interface._texts, strict=True)):
        pins = {(y, a) for _, y, i, a in effects if i == variable}
        if any(a == len(texts) for _, a in pins):
            return f"that is none of the values of variable {name}"
        pins |= {(x, 1 - a) for x, y, i, a in effects if i == variable and x != y and sizes[i] == 2}
        # Writes to other variables carry this variable's value unchanged, in both directions.
        ties = [tie for x, y, i, _ in effects if i != variable for tie in ((x, y), (y, x))]
        for _ in core:
            pins |= {(y, a) for x, y in ties for z, a in pins if z == x}
        for (x, a), (y, b) in pairwise(sorted(pins)):
            if x == y:
                return f"variable {name} would be both {texts[a]} and {texts[b]} at {interface.states[x]}"
    states = sorted({state for x, y, _, _ in effects for state in (x, y)})
    for pair in combinations(states, 2):
        if all(_are_equal(effects, sizes, pair, variable) for variable in range(problem.m)):
            return (
                f"{' and '.join(interface.states[x] for x in pair)} would be one state: the same label in the same cube"
            )
    moved = " and ".join(interface.variables[i] for i in sorted({i for x, y, i, _ in effects if x != y}))
    return f"{len(states)} states would differ in {moved} alone, which has too few values to keep them apart"


def _are_equal(effects: list[tuple[int, int, int, int]], sizes: Sequence[int], pair: tuple[int, int], i: int) -> bool:
    """Whether the entries give two states the same value of variable i."""
    return not tied(effects, sizes, pair[0], i).isdisjoint(tied(effects, sizes, pair[1], i))


def tied(effects: list[tuple[int, int, int, int]], sizes: Sequence[int], state: int, i: int) -> set[int]:
    """The states to which the entries give this one's value of variable i, and ~a if they make that value a."""
    ties = [(x, y) if j != i else (y, ~a) for x, y, j, a in effects]
    ties += [(x, ~(1 - a)) for x, y, j, a in effects if j == i and x != y and sizes[i] == 2]
    reached = {state}
    while new := {node for tie in ties if any(x >= 0 and x in reached for x in tie) for node in tie} - reached:
        reached |= new
    return reached


def _entry_text(interface: Interface, problem: Problem, number: int) -> str:
    entry, (x, y, i, _) = entry_at(interface, number), problem.effect(number)
    column = column_name(interface, entry.variable, entry.write)
    if entry.write is None:
        return f"at {entry.state}, {column} gives {interface._reading_text(x, i)}"
    return f"at {entry.state}, {column} leads to {interface.states[y]}"


def explained(interface: Interface, problem: Problem, cores: Sequence[Core], proof: Proof) -> list[Block]:
    blocks: list[Block] = []
    for number, core in enumerate(cores):
        opening = "Nor all of these" if number else "No record keeps all of these entries"
        blocks.append(f"{opening}, since {conflict(interface, problem, core)}:")
        blocks.append(Grid([], [[_entry_text(interface, problem, entry)] for entry in core]))
    kinds = Counter(next(iter(cut)) for cut in _cuts(proof))
    if proof["kind"] == "tree":
        cases = 1 + sum("split" in step for step in proof["steps"])
        sets = counted(kinds["core"] + kinds["clique"] + kinds["pigeons"], "such set")
        method = f"weighs {sets} against the {'changes' if problem.summed else 'columns'}" + (
            f", in {cases:,} cases" if cases > 1 else ""
        )
        if kinds["crowd"] or kinds["pins"] or kinds["jam"]:
            method += (
                f", and uses that the states must fill exactly {counted(problem.n // problem.domains.size, 'cube')}"
            )
    elif proof["kind"] == "parts":
        method = f"lists what each of {counted(len(proof['parts']), 'part')} of the table can cost, and tries all sums"
    elif proof["kind"] == "pieces":
        cases = 1 + sum("split" in step for step in proof["steps"])
        method = (
            f"prices the states, and goes through all {counted(proof['pieces'], 'piece')} of cubes that could be kept"
        )
        method += f", in {cases:,} cases" * (cases > 1)
    elif proof["kind"] == "orbits":
        method = f"weighs {counted(kinds['core'], 'such set')} and all their images under the table's symmetries"
    else:
        method = f"refutes every nearer record in {counted(len(proof['lemmas']), 'clause')}"
    return [*blocks, f"The proof of the lower bound {method}."]
