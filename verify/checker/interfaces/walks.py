"""The claims of `certify` on a table.

A rejection comes with a walk. In a record, a write sets one reading and keeps the others, and the states that one state
reaches all read differently. A walk that breaks either rule shows that the table is no record. For example, if writing
a = 1 and then a = 0 leads from x to another state that reads like x, the second rule is broken.

Random samples prove nothing to a checker. So "certified" is confirmed only by the table's distance, which comes with a
certificate of its own: it is accepted if the upper bound is below ε, and rejected if the lower bound is not.
"""

from typing import Any

from ..reading import field, fraction, require, same_items, short
from .claims import check_distance
from .table import Table, read_table

_UNCHECKED = "the tester's counts and chances are not checked"


def check_certify(certificate: dict[str, Any]) -> tuple[bool, str]:
    problem, proof = certificate["problem"], field(certificate, "proof", dict)
    table = read_table(problem.get("interface"), field(proof, "states", list))
    asked = "epsilon", "delta", "added_states", "run_mean", "run_length"
    same_items([[certificate.get(key) for key in asked]], [[problem.get(key) for key in asked]], "the options")
    epsilon, verdict = fraction(problem.get("epsilon"), "epsilon"), certificate.get("verdict")
    require(verdict in ("rejected", "certified", "passed"), "the verdict is unknown")

    proved, said, bounds = True, "", certificate.get("distance")
    if bounds is not None:
        inner = field(proof, "distance", dict)
        keys = ["status", "lower", "upper"]
        require([field(bounds, key, str) for key in keys] == list(map(inner.get, keys)), "the distance is another")
        proved, said = check_distance(inner | {"problem": problem})
        said += "; "
    if verdict == "rejected":
        _check_walk(table, field(problem["interface"], "start", dict), field(certificate, "witness", dict))
        return proved, f"the walk shows that the table is no record; {said}{_UNCHECKED}"
    require(certificate.get("witness", "absent") is None, "a test that did not reject has a witness")
    if verdict == "passed":
        return False, f"{said}a pass certifies nothing; {_UNCHECKED}"
    require(not bounds or fraction(bounds["lower"], "a bound") < epsilon, f"the distance is not below {short(epsilon)}")
    if bounds and fraction(bounds["upper"], "a bound") < epsilon:
        return proved, f"the table is nearer than {short(epsilon)} to a record; {said}{_UNCHECKED}"
    return False, f"{said}that the distance is below {short(epsilon)} rests on the samples, which are not checked"


def _check_walk(table: Table, masses: dict[str, Any], witness: dict[str, Any]) -> None:
    starts = [x for x, state in enumerate(table.states) if fraction(masses.get(state, "0"), "a start mass")]
    require(0 <= field(witness, "start", int) < len(starts), "the walk begins at no start state")
    start = starts[witness["start"]]
    end, expected = _walk(table, start, field(witness, "writes", list))
    if witness.get("kind") == "reads":
        require(witness.get("versus", "absent") is None, "a wrong reading needs no second walk")
        i = _variable(table, witness)
        require(table.readings[end][i] != expected[i] or expected[i] < 0, "the variable reads what a record would")
    else:
        require(witness.get("kind") == "state" and witness.get("variable", "absent") is None, "the witness is unknown")
        other, _ = _walk(table, start, field(witness, "versus", list))
        require(other != end and table.readings[other] == table.readings[end], "the two walks show no fault")


def _walk(table: Table, x: int, writes: list[Any]) -> tuple[int, list[int]]:
    """Where the writes lead, and what a record would read there."""
    label = list(table.readings[x])
    for write in writes:
        i, a = _variable(table, write), field(write, "value", int)
        require(0 <= a < table.sizes[i], "a written value is unknown")
        x, label[i] = table.setters[table.firsts[i] + a][x], a
    return x, label


def _variable(table: Table, holder: Any) -> int:
    require(field(holder, "variable", str) in table.variables, "a variable is unknown")
    return table.variables.index(holder["variable"])
