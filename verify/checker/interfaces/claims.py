"""The claims of `distance` and `complete`.

`lower` and `upper` bound the least *score* of a record. That is its disagreement, or with `fewest` the number of
entries that it changes. With `keep`, only the records that change none of those columns count. With `against`, only
that one record does, and `best` is the answer without it.
"""

from dataclasses import replace
from fractions import Fraction
from math import ceil, inf
from typing import Any

from ..reading import field, fraction, require, same_items, short, typed
from .clauses import refute_clauses
from .cuts import Question
from .encoding import formula_of_proof
from .exactness import exact_depth
from .laws import check_rate
from .orbits import refute_by_orbits
from .partitions import refute_by_pieces
from .parts import refute_by_parts
from .pieces import is_core
from .records import changed_states, check_record, read_placement
from .table import Table, read_measure, read_table
from .tree import refute_tree

_OPTIONS = {"fewest": False, "keep": []}
_OF_A_COMPLETION = (*_OPTIONS, "changes", "disagreement", "best")  # format 1 may have none of these


def check_distance(certificate: dict[str, Any]) -> tuple[bool, str]:
    problem, proof = certificate["problem"], field(certificate, "proof", dict)
    table = read_table(problem.get("interface"), field(proof, "states", list))
    added, fewest = field(problem, "added_states", bool), typed(problem.get("fewest", False), bool, "'fewest'")
    require(field(certificate, "added_states", bool) == added, "the answer is to the other distance")
    asked = all(repr(certificate.get(key, none)) == repr(problem.get(key, none)) for key, none in _OPTIONS.items())
    require(asked and ("against" in problem) == (certificate.get("best") is not None), "the answer is to other options")
    values = table.values and dict(zip(table.variables, table.values, strict=True))
    same_items([certificate.get("values")], [values], "the values")
    require(len({key in certificate for key in _OF_A_COMPLETION}) == 1, "a completion lacks some of its keys")
    for core in field(certificate, "cores", list):
        require(is_core(table, [_read_entry(table, entry) for entry in typed(core, list, "a core")]), "a core is none")
    kept, lower = _kept_columns(table, problem), fraction(certificate.get("lower"), "the lower bound")
    if certificate.get("violation_rate", 0) is None:  # time ran out before the measure was known
        return _check_unmeasured(certificate, table, lower)

    masses = read_measure(table, problem, proof)
    check_rate(certificate, table, masses)
    claimed = certificate.get("exact_depth")  # format 1 may lack it, and it is null where a sample breaks a law
    if claimed is not None or ("exact_depth" in certificate and certificate["violation_rate"] == "0"):
        depth = exact_depth(table, [x for x, mass in enumerate(masses) if mass])
        require(repr(claimed) == repr("inf" if depth == inf else depth), f"the samples are exact to depth {depth}")
    question = Question(table, [1] * table.n if fewest else masses, added, 0, fewest, kept)
    unit = 1 if fewest else sum(masses)  # scores are whole multiples of 1 / unit
    name = "the least number of changes" if fewest else "the distance"
    name += f" {'with added states' if added else 'on the same states'}{' that keeps those entries' * bool(kept)}"
    if certificate.get("upper", 0) is None:
        _require_no_record(certificate, ("infeasible", "bounded"))
        if is_infeasible := certificate["status"] == "infeasible":
            require(lower == 0, "a bound is claimed where there is no record")
        least = question.barrier if is_infeasible else ceil(lower * unit)
        said = "no record keeps those entries" if is_infeasible else f"{name} is at least {short(lower)}"
        return (True, said) if _is_proved(question, least, proof) else (False, "the lower bound comes with no proof")

    upper = _check_bounds(certificate, lower)
    reached = _score(certificate, question, masses)
    require(reached == upper, f"the placement attains {short(reached)}, not {short(upper)}")
    if "against" in problem:
        return _check_against(certificate, lower == upper, upper)
    if not _is_proved(question, ceil(lower * unit), proof):
        return False, f"{name} is at most {short(upper)}; the lower bound comes with no proof"
    if lower == upper:
        return True, f"{name} is exactly {short(upper)}"
    return True, f"{name} lies between {short(lower)} and {short(upper)}"


def _kept_columns(table: Table, problem: dict[str, Any]) -> frozenset[int]:
    columns: set[int] = set()
    for name in typed(problem.get("keep", []), list, "'keep'"):
        require((name == "readers") != (name in table.variables), "'keep' names neither the readers nor one variable")
        if name == "readers":
            columns.update(range(table.m))
        else:
            i = table.variables.index(name)
            columns.update([i], range(table.m + table.firsts[i], table.m + table.firsts[i + 1]))
    return frozenset(columns)


def _check_bounds(certificate: dict[str, Any], lower: Fraction) -> Fraction:
    upper = fraction(certificate.get("upper"), "the upper bound")
    require(lower <= upper, "the lower bound is above the upper")
    fits = certificate.get("status") == ("exact" if lower == upper else "bounded")
    require(fits, "the status does not fit the bounds")
    return upper


def _require_no_record(certificate: dict[str, Any], statuses: tuple[str, ...]) -> None:
    require(certificate.get("status") in statuses, "the status does not fit the bounds")
    absent = [certificate.get(key) for key in ("placement", "model", "changes", "disagreement", "best")]
    is_empty = absent == [None] * 5 and "placement" in certificate and certificate.get("disagreements") == []
    require(is_empty, "a record is given with no upper bound")


def _check_unmeasured(certificate: dict[str, Any], table: Table, lower: Fraction) -> tuple[bool, str]:
    problem = certificate["problem"]
    require(lower == 0 and certificate.get("disagreements") == [], "bounds are claimed with no measure")
    require(certificate.get("exact_depth") is None, "a depth is claimed with no measure")
    if certificate.get("upper", 0) is None:
        _require_no_record(certificate, ("bounded",))
        return True, "nothing is claimed"
    is_plain = not any(key in problem for key in ("fewest", "keep", "against"))
    unscored = certificate.get("changes") is None and certificate.get("disagreement") is None
    require(_check_bounds(certificate, lower) == 1 and is_plain and unscored, "bounds are claimed with no measure")
    where = read_placement(table, field(certificate, "placement", dict), problem["added_states"])
    if "model" in certificate:
        check_record(table, where, certificate["model"], problem["interface"].get("start"))
    return True, "the distance lies between 0 and 1, as every distance does"


def _score(certificate: dict[str, Any], question: Question, masses: list[int]) -> Fraction:
    """Confirm all that the answer says of its record."""
    table, problem = question.table, certificate["problem"]
    where = read_placement(table, field(certificate, "placement", dict), question.added_states)
    for holder, key in ((certificate, "model"), (problem, "against")):
        if key in holder:
            check_record(table, where, holder[key], problem["interface"].get("start"))
    columns = changed_states(table, masses, where, certificate.get("disagreements"))
    require(not any(columns[column] for column in question.kept), "the record changes an entry that is to be kept")
    changes = sum(map(len, columns))
    disagreement = Fraction(max(sum(masses[x] for x in states) for states in columns), sum(masses))
    require(typed(certificate.get("changes", changes), int, "'changes'") == changes, f"there are {changes} changes")
    stated = fraction(certificate.get("disagreement", str(disagreement)), "the disagreement")
    require(stated == disagreement, f"the disagreement is {short(disagreement)}")
    return Fraction(changes) if question.summed else disagreement


def _check_against(certificate: dict[str, Any], is_exact: bool, score: Fraction) -> tuple[bool, str]:
    proof, stated = certificate["proof"], field(certificate, "best", dict)
    require(is_exact and proof.get("lower") is None, "a given record has one score, which needs no proof")
    inner, keys = field(proof, "best", dict), ("status", "lower", "upper", "changes", "disagreement")
    require(repr([stated.get(key) for key in keys]) == repr([inner.get(key) for key in keys]), "the best is another")
    problem = {key: value for key, value in certificate["problem"].items() if key != "against"}
    proved, said = check_distance(inner | {"problem": problem})
    return proved, f"the given record scores {short(score)}; {said}"


def _is_proved(question: Question, least: int, proof: dict[str, Any]) -> bool:
    """Whether there is a proof that every candidate weighs at least so much in some budget."""
    if least > 0 and proof.get("lower") is not None:
        check_lower_bound(replace(question, cap=least - 1), field(proof, "lower", dict))
    return least == 0 or proof.get("lower") is not None


def check_lower_bound(question: Question, proof: dict[str, Any]) -> None:
    """Require a proof that every candidate has a budget heavier than the cap."""
    kinds = {"tree": refute_tree, "parts": refute_by_parts, "orbits": refute_by_orbits, "pieces": refute_by_pieces}
    if (kind := field(proof, "kind", str)) == "clauses":
        refute_clauses(formula_of_proof(question, proof), field(proof, "lemmas", list))
    else:
        require(kind in kinds, "the lower bound's proof is of no known kind")
        kinds[kind](question, proof)


def _read_entry(table: Table, entry: Any) -> int:
    state, variable, write = field(entry, "state", str), field(entry, "variable", str), entry.get("write")
    require(state in table.states and variable in table.variables, "an entry is unknown")
    i = table.variables.index(variable)
    require(write is None or write in range(table.sizes[i]), "an entry is unknown")
    return table.states.index(state) * table.width + (i if write is None else table.m + table.firsts[i] + int(write))
