"""Lower bounds for a symmetric table, from one core of each kind.

A symmetry takes a candidate to one that is just as near. So the mean h of a candidate's images is constant on each
orbit of entries, sums to 1 or more over each core, and keeps each column within the cap. Weights on cores that no
orbit's weighted mass falls short of then bound the cap from below.
"""

from collections import Counter
from typing import Any

from ..reading import field, integers, require
from .facts import Question, is_core

Symmetry = tuple[list[int], list[int]]  # where each state goes, and each column


def _read_symmetry(question: Question, given: Any) -> Symmetry:
    table, m = question.table, question.table.m
    variables = integers(field(given, "variables", list), 0, m, "a symmetry's variables")
    states = integers(field(given, "states", list), 0, table.n, "a symmetry's states")
    require(
        sorted(variables) == list(range(m)) and sorted(states) == list(range(table.n)), "a symmetry is no bijection"
    )
    moved = {label: sum((label >> i & 1) << j for i, j in enumerate(variables)) for label in set(table.reads)}
    writes = [2 * variables[write >> 1] + (write & 1) for write in range(2 * m)]
    require([table.reads[y] for y in states] == [moved[label] for label in table.reads], "a symmetry changes a reader")
    require([question.weights[y] for y in states] == list(question.weights), "a symmetry changes the measure")
    for setter, image in zip(table.setters, (table.setters[write] for write in writes), strict=True):
        require([image[y] for y in states] == [states[y] for y in setter], "a symmetry changes a setter")
    return states, variables + [m + write for write in writes]


def refute_by_orbits(question: Question, proof: dict[str, Any]) -> None:
    symmetries = [_read_symmetry(question, given) for given in field(proof, "symmetries", list)]
    prices = integers(proof.get("columns"), 0, None, "the weights of the columns")
    facts, weights = field(proof, "facts", list), integers(proof.get("weights"), 0, None, "the weights of the cores")
    require(len(prices) == question.width and len(weights) == len(facts), "a weight is missing")
    demands = Counter[int]()
    for fact, weight in zip(facts, weights, strict=True):
        core = integers(field(fact, "core", list), 0, question.entries, "a core")
        require(is_core(question.table, core), "some candidate keeps all of a core")
        demands.update(dict.fromkeys(core, weight))
    seen, width = bytearray(question.entries), question.width
    for first in demands:
        orbit, spare = [] if seen[first] else [first], 0
        seen[first] = True
        for entry in orbit:
            x, column = divmod(entry, width)
            spare += prices[column] * question.weights[x] - demands.get(entry, 0)
            for states, columns in symmetries:
                if not seen[image := states[x] * width + columns[column]]:
                    seen[image] = True
                    orbit.append(image)
        require(spare >= 0, "the cores ask more of an orbit than it weighs")
    require(sum(weights) > question.cap * sum(prices), "the cores do not outweigh the cap")
