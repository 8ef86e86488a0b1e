"""The five laws, straight from their definitions, and the claims of `laws`."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from fractions import Fraction
from functools import cache
from itertools import compress
from math import inf
from operator import itemgetter, ne
from typing import Any

from ..reading import field, fraction, require, same_items, short
from .equations import check_verdicts
from .exactness import exact_depth
from .table import Table, mass, read_measure, read_table

Word = list[tuple[int, int]]


def failures(table: Table, x: int) -> Iterator[tuple[str, Word, Word | None, int | None, int, int]]:
    """Each law instance that fails at x: law, writes, the writes or the reader they are held to, found, expected."""
    readings, setters, writes = table.readings, table.setters, table.writes
    here, after = readings[x], [setter[x] for setter in setters]
    for first, y, (i, a) in zip(setters, after, writes, strict=True):
        if readings[y] != (wanted := (*here[:i], a, *here[i + 1 :])):
            for j, (found, expected) in enumerate(zip(readings[y], wanted, strict=True)):
                if found != expected:
                    yield "success" if j == i else "preservation", [(i, a)], None, j, max(found, -1), max(expected, -1)
        if a == here[i] and y != x:
            yield "write-back", [(i, a)], [], None, y, x
        for c in range(table.firsts[i], table.firsts[i + 1]):
            if (found := setters[c][y]) != after[c]:
                yield "overwrite", [(i, a), writes[c]], [writes[c]], None, found, after[c]
        for c in range(table.firsts[i + 1], len(setters)):
            if (found := setters[c][y]) != (swapped := first[after[c]]):
                yield "commutation", [(i, a), writes[c]], [writes[c], (i, a)], None, found, swapped


def unlawful_among(table: Table, states: Sequence[int]) -> set[int]:
    """Those with a failure, or with an unlisted reading, which cannot be written back.

    These are the laws of `failures`, tried on whole columns, which is several times as fast.
    """
    readings, setters, found = table.readings, table.setters, set[int]()

    def compare(one: Iterable[object], other: Iterable[object]) -> None:
        found.update(compress(states, map(ne, one, other)))

    at = itemgetter(*states, 0, 0)  # the spare items make sure of a tuple
    here, after = at(readings), list(map(at, setters))
    at_ends, labels = [itemgetter(*ends) for ends in after], set(here)
    for first, ends, at_end, (i, a) in zip(setters, after, at_ends, table.writes, strict=True):
        wanted = {label: (*label[:i], a, *label[i + 1 :]) for label in labels}
        compare(at_end(readings), map(wanted.get, here))  # success and preservation
        found.update(x for x in compress(states, map(ne, ends, states)) if readings[x][i] == a)  # write-back
        for c in range(table.firsts[i], table.firsts[i + 1]):
            compare(at_end(setters[c]), after[c])  # overwrite
        for c in range(table.firsts[i + 1], len(setters)):
            compare(at_end(setters[c]), at_ends[c](first))  # commutation
    return found | {x for x in states if min(readings[x]) < 0}


def check_rate(certificate: dict[str, Any], table: Table, weights: list[int]) -> Fraction:
    rate = mass(weights, unlawful_among(table, [x for x in range(table.n) if weights[x]]))
    _require_rate(certificate, rate)
    return rate


def _require_rate(certificate: dict[str, Any], rate: Fraction) -> None:
    claimed = fraction(certificate.get("violation_rate"), "the violation rate")
    require(claimed == rate, f"the violation rate is {short(rate)}, not {short(claimed)}")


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
        for law, writes, versus, read, found, expected in failures(table, x)
    ]
    same_items(certificate.get("failures"), wanted, "the failures")
    same_items(certificate.get("refusals"), [], "the refusals")
    require(
        field(certificate, "holds", bool) == (not wanted and min(map(min, table.readings)) >= 0),
        "'holds' contradicts the failures",
    )
    _check_dependence(certificate, table, wanted)
    if "unlisted" in certificate:
        rows = problem["interface"]["states"]
        others = [
            {"state": state, "variable": name, "reading": rows[state]["reads"][i]["unlisted"]}
            for state, reading in zip(table.states, table.readings, strict=True)
            for i, name in enumerate(table.variables)
            if reading[i] < 0
        ]
        same_items(certificate["unlisted"], others, "the unlisted readings")
    unlawful = {it["state"] for it in wanted} | {table.states[x] for x in range(table.n) if min(table.readings[x]) < 0}
    weights = cache(lambda: read_measure(table, problem, proof))

    def mass_of(states: Collection[int]) -> Fraction:
        """If the states are none or all, every measure gives the same, and that of geometric runs need not be given."""
        if len(states) in (0, table.n) and "run_mean" in problem and "measure" not in proof:
            fraction(problem["run_mean"], "the run mean")
            read_measure(table, problem | {"run_mean": "0"}, proof)
            return Fraction(bool(states))
        return mass(weights(), set(states))

    reason = f"{len(wanted)} law instances fail; no violation rate is claimed"
    if certificate.get("violation_rate", 0) is not None:
        rate = mass_of([x for x, name in enumerate(table.states) if name in unlawful])
        _require_rate(certificate, rate)
        require(certificate.get("exact_depth", 0) is not None, "the exact depth is null, though the rate is known")
        reason = f"{len(wanted)} law instances fail, and the violation rate is {short(rate)}"
    if (claimed := certificate.get("exact_depth")) is not None:
        depth = exact_depth(table, _samples(table, problem, proof)) if unlawful else inf
        require(repr(claimed) == repr("inf" if depth == inf else depth), f"the samples are exact to depth {depth}")
    if not check_verdicts(certificate, table, mass_of):
        return False, f"{reason}; a law has too many instances, so only its witness, if any, was checked"
    return True, reason


def _samples(table: Table, problem: dict[str, Any], proof: dict[str, Any]) -> set[int]:
    """The states of positive mass. A geometric run may end at any state that it can reach."""
    is_geometric = "run_mean" in problem and fraction(problem["run_mean"], "the run mean") > 0
    weights = read_measure(table, problem | {"run_mean": "0"} if is_geometric else problem, proof)
    found = {x for x, weight in enumerate(weights) if weight}
    newest = set(found) if is_geometric else set()
    while newest:
        newest = {setter[x] for setter in table.setters for x in newest} - found
        found |= newest
    return found


def _check_dependence(certificate: dict[str, Any], table: Table, failing: list[dict[str, Any]]) -> None:
    """The keys that sum the failures up. Older certificates lack them.

    Merging states that behave alike changes no reading, so it mends no failure of success or preservation, and no
    unlisted reading. Without those, the readings after a write follow from the readings before it. States that read
    the same then behave alike, and the merged table is one cube.
    """
    names = list(table.variables)
    changes = {(it["writes"][0]["variable"], it["read"]) for it in failing if it["law"] == "preservation"}
    swaps = {(it["writes"][0]["variable"], it["writes"][1]["variable"]) for it in failing if it["law"] == "commutation"}
    part = {name: name for name in names}
    for one, other in changes | swaps:
        part = {name: part[one] if known == part[other] else known for name, known in part.items()}
    due = {
        "affects": {name: [other for other in names if (name, other) in changes] for name in names},
        "groups": [[name for name in names if part[name] == known] for known in dict.fromkeys(part.values())],
        "holds_observably": all(it["read"] is None for it in failing) and min(map(min, table.readings)) >= 0,
    }
    for key, value in due.items():
        claimed = certificate.get(key, value)
        require(type(claimed) is type(value) and claimed == value, f"{key!r} contradicts the failures")
