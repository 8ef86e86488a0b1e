"""The five laws, straight from their definitions, and the claims of `laws`."""

from collections.abc import Iterator
from fractions import Fraction
from typing import Any

from ..reading import field, fraction, require, same_items, short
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


def is_unlawful(table: Table, x: int) -> bool:
    """An unlisted reading cannot be written back, so it counts too."""
    return min(table.readings[x]) < 0 or any(failures(table, x))


def check_rate(certificate: dict[str, Any], table: Table, weights: list[int]) -> Fraction:
    rate = mass(weights, {x for x in range(table.n) if weights[x] and is_unlawful(table, x)})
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
        for law, writes, versus, read, found, expected in failures(table, x)
    ]
    same_items(certificate.get("failures"), wanted, "the failures")
    same_items(certificate.get("refusals"), [], "the refusals")
    require(
        field(certificate, "holds", bool) == (not wanted and min(map(min, table.readings)) >= 0),
        "'holds' contradicts the failures",
    )
    if certificate.get("violation_rate", 0) is None:
        return True, f"{len(wanted)} law instances fail; no violation rate is claimed"
    rate = check_rate(certificate, table, read_measure(table, problem, proof))
    return True, f"{len(wanted)} law instances fail, and the violation rate is {short(rate)}"
