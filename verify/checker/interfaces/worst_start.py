"""The claim of `distance --worst-start`: bounds on the greatest distance over start distributions.

The lower bound is an ordinary distance, from the answer's `start`. For the upper bound, suppose that some start on up
to `support` of the `candidates` had a greater distance. We follow it down the tree of `cases`, listed depth first:

- `{"start": k}`: candidate k is counted in its support, or else has no mass.
- `{"record": r, "columns": [...]}`: record r, like any, changes more than `upper` in some column. Each column is at
  most one of those listed, from every candidate. So one of the listed is *heavy*, and each gives a case.
- `{"weights": [...]}`: a mean of the heavy columns is heavy too. But this one is at most `upper` from each candidate
  that is left, and masses are linear in the start. So the start is not in this case. With no columns, the bound is 1.
"""

from collections.abc import Sequence
from fractions import Fraction
from math import lcm
from typing import Any

from ..reading import field, fraction, integers, require, short, typed
from .claims import check_distance
from .records import read_placement
from .table import Table, read_measure, read_table

_MAX_MASSES = 1 << 20


def check_worst_start(certificate: dict[str, Any]) -> tuple[bool, str]:
    problem, proof = certificate["problem"], field(certificate, "proof", dict)
    table = read_table(problem.get("interface"), field(proof, "states", list))
    candidates = [typed(name, str, "a candidate") for name in field(problem, "candidates", list)]
    require(len(set(candidates) & set(table.states)) == len(candidates), "the candidates are not distinct states")
    require(len(candidates) * table.n <= _MAX_MASSES, "there are too many candidates")
    start, support = field(certificate, "start", dict), field(problem, "support", int)
    require(set(start) <= set(candidates) and len(start) <= support, "the start is not among those asked for")

    lower, upper = (fraction(certificate.get(key), f"the {key} bound") for key in ("lower", "upper"))
    status = "exact" if lower == upper else "bounded"
    require(lower <= upper and certificate.get("status") == status, "the status does not fit the bounds")
    attained = fraction(proof.get("attained"), "what the placement attains")
    there = {"upper": str(attained), "status": "exact" if lower == attained else "bounded"}
    proved, _ = check_distance(certificate | there | {"problem": _started(problem, start)})
    _check_cases(table, problem, proof, upper)

    name = (
        f"from the worst start, the distance {'with added states' if problem['added_states'] else 'on the same states'}"
    )
    if not proved:
        return False, f"{name} is at most {short(upper)}; the lower bound comes with no proof"
    bounds = f"is exactly {short(upper)}" if lower == upper else f"lies between {short(lower)} and {short(upper)}"
    return True, f"{name} {bounds}"


def _started(problem: dict[str, Any], start: dict[str, Any]) -> dict[str, Any]:
    return problem | {"interface": problem["interface"] | {"start": start}}


def _check_cases(table: Table, problem: dict[str, Any], proof: dict[str, Any], upper: Fraction) -> None:
    records, candidates = field(proof, "records", list), range(len(problem["candidates"]))
    measures, scale = _measures(table, problem, proof) if records else ([], 1)
    columns = [
        _columns(table, typed(record, dict, "a record"), problem["added_states"], measures) for record in records
    ]
    cases: list[tuple[list[list[int]], set[int], set[int]]] = [([], set(), set())]
    for step in field(proof, "cases", list):
        require(cases, "a step is left over after the last case")
        heavy, counted, massless = cases.pop()
        if "start" in typed(step, dict, "a case"):
            (k,) = integers([step["start"]], 0, len(candidates), "a case's start")
            require(len(counted) < problem["support"], "a case counts too many starts")
            cases += [(heavy, counted, massless | {k}), (heavy, counted | {k}, massless)]
        elif "record" in step:
            record = columns[integers([step["record"]], 0, len(records), "a case's record")[0]]
            listed = [record[c] for c in integers(step.get("columns"), 0, table.width, "a case's columns")]
            is_covered = all(any(all(map(int.__le__, column, other)) for other in listed) for column in record)
            require(is_covered, "a case leaves out a column")
            cases += [([*heavy, column], counted, massless) for column in reversed(listed)]
        else:
            weights = integers(step.get("weights"), 0, None, "a case's weights")
            require(len(weights) == len(heavy), "a case does not weigh each of its columns")
            require(any(weights) or upper >= 1, "a case has no bound")
            left = counted if len(counted) == problem["support"] else candidates
            terms = [(weight, column) for weight, column in zip(weights, heavy, strict=True) if weight]
            most = max((sum(w * column[k] for w, column in terms) for k in left if k not in massless), default=0)
            require(most <= upper * scale * sum(weights), "a case allows a start that is worse")
    require(not cases, "a case is left open")


def _measures(table: Table, problem: dict[str, Any], proof: dict[str, Any]) -> tuple[list[dict[int, int]], int]:
    """The sample measure from each candidate alone, and the weight that stands for mass 1 in all."""
    given, found = iter(field(proof, "measures", list)), []
    for name in problem["candidates"]:
        weights = read_measure(table, _started(problem, {name: "1"}), {"measure": next(given, None)})
        found.append(({x: weight for x, weight in enumerate(weights) if weight}, sum(weights)))
    scale = lcm(*(total for _, total in found))
    return [{x: weight * (scale // total) for x, weight in weights.items()} for weights, total in found], scale


def _columns(table: Table, record: dict[str, Any], added: bool, measures: Sequence[dict[int, int]]) -> list[list[int]]:
    """For each column, the weight of the record's changes under each measure."""
    where = read_placement(table, record, added)
    changed = [{x for x, (_, label) in enumerate(where) if label[i] != table.readings[x][i]} for i in range(table.m)]
    for (i, a), setter in zip(table.writes, table.setters, strict=True):
        due = ((cube, (*label[:i], a, *label[i + 1 :])) for cube, label in where)
        changed.append({x for x, position in enumerate(due) if where[setter[x]] != position})
    return [[sum(weights[x] for x in weights.keys() & states) for weights in measures] for states in changed]
