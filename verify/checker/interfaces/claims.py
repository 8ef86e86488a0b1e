"""The claims of `laws`, `distance` and `complete`."""

from collections.abc import Iterator
from fractions import Fraction
from itertools import product
from math import ceil
from typing import Any

from ..reading import field, fraction, require, same_items, short, typed
from .clauses import refute_clauses
from .cuts import Question, is_core
from .encoding import formula_of_proof
from .orbits import refute_by_orbits
from .parts import refute_by_parts
from .table import Table, mass, read_label, read_measure, read_table
from .tree import refute_tree

Word = list[tuple[int, int]]
Position = tuple[int, int]  # cube and label


def _failures(table: Table, x: int) -> Iterator[tuple[str, Word, Word | None, int | None, int, int]]:
    """Each law instance that fails at x: law, writes, the writes or the reader they are held to, found, expected."""
    reads, setters = table.reads, table.setters
    for i, a in product(range(table.m), (0, 1)):
        y = setters[2 * i + a][x]
        for j in range(table.m):
            wanted = a if j == i else reads[x] >> j & 1
            if reads[y] >> j & 1 != wanted:
                yield "success" if j == i else "preservation", [(i, a)], None, j, 1 - wanted, wanted
        if a == reads[x] >> i & 1 and y != x:
            yield "write-back", [(i, a)], [], None, y, x
        for j, b in product(range(i, table.m), (0, 1)):
            found, second = setters[2 * j + b][y], setters[2 * j + b][x]
            if j == i and found != second:
                yield "overwrite", [(i, a), (j, b)], [(j, b)], None, found, second
            if j != i and found != (swapped := setters[2 * i + a][second]):
                yield "commutation", [(i, a), (j, b)], [(j, b), (i, a)], None, found, swapped


def _check_rate(certificate: dict[str, Any], table: Table, weights: list[int]) -> Fraction:
    rate = mass(weights, {x for x in range(table.n) if weights[x] and any(_failures(table, x))})
    claimed = fraction(certificate.get("violation_rate"), "the violation rate")
    require(claimed == rate, f"the violation rate is {short(rate)}, not {short(claimed)}")
    return rate


def check_laws(certificate: dict[str, Any]) -> tuple[bool, str]:
    problem, proof = certificate["problem"], field(certificate, "proof", dict)
    table = read_table(problem.get("interface"), field(proof, "states", list))

    def spelled(word: Word | None) -> list[dict[str, Any]] | None:
        return None if word is None else [{"variable": table.variables[i], "value": a} for i, a in word]

    wanted = [
        {
            "state": table.states[x],
            "law": law,
            "writes": spelled(writes),
            "versus": spelled(versus),
            "read": None if read is None else table.variables[read],
            "found": table.states[found] if read is None else found,
            "expected": table.states[expected] if read is None else expected,
        }
        for x in range(table.n)
        for law, writes, versus, read, found, expected in _failures(table, x)
    ]
    same_items(certificate.get("failures"), wanted, "the failures")
    same_items(certificate.get("refusals"), [], "the refusals")
    require(field(certificate, "holds", bool) == (not wanted), "'holds' contradicts the failures")
    if certificate.get("violation_rate", 0) is None:
        return True, f"{len(wanted)} law instances fail; no violation rate is claimed"
    rate = _check_rate(certificate, table, read_measure(table, problem, proof))
    return True, f"{len(wanted)} law instances fail, and the violation rate is {short(rate)}"


def check_distance(certificate: dict[str, Any]) -> tuple[bool, str]:
    problem, proof = certificate["problem"], field(certificate, "proof", dict)
    table = read_table(problem.get("interface"), field(proof, "states", list))
    added = field(problem, "added_states", bool)
    require(field(certificate, "added_states", bool) == added, "the answer is to the other distance")
    lower, upper = (fraction(certificate.get(key), f"the {key} bound") for key in ("lower", "upper"))
    require(lower <= upper, "the lower bound is above the upper")
    require(
        certificate.get("status") == ("exact" if lower == upper else "bounded"), "the status does not fit the bounds"
    )
    where = _read_placement(table, field(certificate, "placement", dict), added)
    if "model" in certificate:
        _check_completion(table, where, certificate["model"], problem["interface"].get("start"))
    for core in field(certificate, "cores", list):
        require(is_core(table, [_read_entry(table, entry) for entry in typed(core, list, "a core")]), "a core is none")
    if certificate.get("violation_rate", 0) is None:  # time ran out before the measure was known
        require(
            lower == 0 and upper == 1 and certificate.get("disagreements") == [], "bounds are claimed with no measure"
        )
        return True, "the distance lies between 0 and 1, as every distance does"

    weights = read_measure(table, problem, proof)
    _check_rate(certificate, table, weights)
    reached = _check_disagreements(table, weights, where, certificate.get("disagreements"))
    require(reached == upper, f"the placement attains {short(reached)}, not {short(upper)}")
    name = "the distance with added states" if added else "the distance on the same states"
    if lower > 0:
        if proof.get("lower") is None:
            return False, f"{name} is at most {short(upper)}; the lower bound comes with no proof"
        # Disagreements are whole multiples of 1 / sum(weights), so one below `lower` is at most this cap.
        question = Question(table, weights, added, cap=ceil(lower * sum(weights)) - 1)
        check_lower_bound(question, field(proof, "lower", dict))
    if lower == upper:
        return True, f"{name} is exactly {short(upper)}"
    return True, f"{name} lies between {short(lower)} and {short(upper)}"


def check_lower_bound(question: Question, proof: dict[str, Any]) -> None:
    """Require a proof that every candidate has a column heavier than the cap."""
    kinds = {"tree": refute_tree, "parts": refute_by_parts, "orbits": refute_by_orbits}
    if (kind := field(proof, "kind", str)) == "clauses":
        refute_clauses(formula_of_proof(question, proof), field(proof, "lemmas", list))
    else:
        require(kind in kinds, "the lower bound's proof is of no known kind")
        kinds[kind](question, proof)


def _read_placement(table: Table, placement: dict[str, Any], added: bool) -> list[Position]:
    require(set(placement) == set(table.states), "the placement does not name exactly the states")
    spots = [placement[state] for state in table.states]
    where = [(field(spot, "cube", int), read_label(spot.get("label"), table.m)) for spot in spots]
    require(len(set(where)) == table.n, "two states share a position")
    require(added or len({cube for cube, _ in where}) << table.m == table.n, "a cube is left incomplete")
    return where


def _after(position: Position, column: int) -> Position:
    """Where a record's setter leads from a position."""
    i, a = divmod(column, 2)
    return position[0], position[1] & ~(1 << i) | a << i


def _read_entry(table: Table, entry: Any) -> int:
    state, variable, write = field(entry, "state", str), field(entry, "variable", str), entry.get("write")
    require(state in table.states and variable in table.variables and write in (None, 0, 1), "an entry is unknown")
    i = table.variables.index(variable)
    return table.states.index(state) * 3 * table.m + (i if write is None else table.m + 2 * i + int(write))


def _check_disagreements(table: Table, weights: list[int], where: list[Position], claimed: Any) -> Fraction:
    """Require the list of changed entries to be the placement's, and return its disagreement."""
    state_at, scale = dict(zip(where, table.states, strict=True)), sum(weights)
    wanted: list[dict[str, Any]] = []
    loads = []
    for i, write in product(range(table.m), (None, 0, 1)):
        cells: Iterator[tuple[object, object]]
        if write is None:
            cells = ((table.reads[x] >> i & 1, where[x][1] >> i & 1) for x in range(table.n))
        else:
            column = 2 * i + write
            cells = (
                (table.states[y], state_at.get(_after(where[x], column))) for x, y in enumerate(table.setters[column])
            )
        loads.append(0)
        for x, (old, new) in enumerate(cells):
            if old != new:
                loads[-1] += weights[x]
                entry = {"state": table.states[x], "variable": table.variables[i], "write": write}
                wanted.append(entry | {"old": old, "new": new, "mass": str(Fraction(weights[x], scale))})
    same_items(claimed, wanted, "the disagreements")
    return Fraction(max(loads), scale)


def _check_completion(table: Table, where: list[Position], model: Any, start: Any) -> None:
    """Require `model` to be the placement's record: lawful, with the states where the placement has them."""
    added = sorted(set(field(model, "states", dict)) - set(table.states))
    record = read_table(model, [*table.states, *added])
    require(record.variables == table.variables and model.get("start") == start, "the model is of another question")
    require(not any(any(_failures(record, x)) for x in range(record.n)), "the model breaks a law")
    # In a lawful model, writing zeros everywhere leads to one state for each cube.
    corners = list(range(table.n))
    for setter in record.setters[::2]:
        corners = [setter[x] for x in corners]
    cubes = [cube for cube, _ in where]
    paired = len(set(zip(corners, cubes, strict=True))) == len(set(corners)) == len(set(cubes)) == record.n >> table.m
    require(paired and record.reads[: table.n] == [label for _, label in where], "the model is not the placement's")
