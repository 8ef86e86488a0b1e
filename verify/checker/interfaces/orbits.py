"""Lower bounds for a symmetric table, from one core of each kind.

A symmetry takes a candidate to one that is just as near. So the mean h of a candidate's images is constant on each
orbit of entries, sums to 1 or more over each core, and keeps each column within the cap. Weights on cores that no
orbit's weighted mass falls short of then bound the cap from below.

Say a ring of 8 writes of weight 1 is a core, and the symmetries make one orbit of them, spread over 2 columns. The mean
h is then at least 1/8 on each, so each column has a changed weight of at least 1/2, and a cap of 0 is refuted.
"""

from collections import Counter
from typing import Any

from ..reading import field, integers, require
from .cuts import Question
from .pieces import is_core

Symmetry = tuple[list[int], list[int]]  # where each state goes, and each column


def _read_symmetry(question: Question, given: Any) -> Symmetry:
    table, m = question.table, question.table.m
    variables = integers(field(given, "variables", list), 0, m, "a symmetry's variables")
    states = integers(field(given, "states", list), 0, table.n, "a symmetry's states")
    require(
        sorted(variables) == list(range(m)) and sorted(states) == list(range(table.n)), "a symmetry is no bijection"
    )
    require(table.is_binary, "symmetries are known for bits only")
    origins = sorted(range(m), key=variables.__getitem__)
    moved = {label: tuple(label[i] for i in origins) for label in set(table.readings)}
    writes = [2 * variables[write >> 1] + (write & 1) for write in range(2 * m)]
    require(
        [table.readings[y] for y in states] == [moved[label] for label in table.readings], "a symmetry changes a reader"
    )
    require([question.weights[y] for y in states] == list(question.weights), "a symmetry changes the measure")
    for setter, image in zip(table.setters, (table.setters[write] for write in writes), strict=True):
        require([image[y] for y in states] == [states[y] for y in setter], "a symmetry changes a setter")
    return states, variables + [m + write for write in writes]


def refute_by_orbits(question: Question, proof: dict[str, Any]) -> None:
    symmetries = [_read_symmetry(question, given) for given in field(proof, "symmetries", list)]
    multipliers = integers(proof.get("columns"), 0, None, "the weights of the columns")
    cuts, weights = field(proof, "facts", list), integers(proof.get("weights"), 0, None, "the weights of the cores")
    require(len(multipliers) == question.width and len(weights) == len(cuts), "a weight is missing")
    demands = Counter[int]()
    for cut, weight in zip(cuts, weights, strict=True):
        core = integers(field(cut, "core", list), 0, question.entries, "a core")
        require(is_core(question.table, core), "some candidate keeps all of a core")
        demands.update(dict.fromkeys(core, weight))
    seen, width = bytearray(question.entries), question.width
    for first in demands:
        orbit, spare = [] if seen[first] else [first], 0
        seen[first] = True
        for entry in orbit:
            x, column = divmod(entry, width)
            spare += multipliers[column] * question.weights[x] - demands.get(entry, 0)
            for states, columns in symmetries:
                if not seen[image := states[x] * width + columns[column]]:
                    seen[image] = True
                    orbit.append(image)
        require(spare >= 0, "the cores ask more of an orbit than it weighs")
    require(sum(weights) > question.cap * sum(multipliers), "the cores do not outweigh the cap")
