"""Every key that a certificate may hold. Each is checked, or is listed as unchecked, and any other is a rejection.

A *shape* says what a JSON value may hold. A dictionary gives the shape of each key, where "*" stands for the user's own
names. A list gives the shape of its items, and a tuple gives alternatives. The rest are the marks below.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

from .reading import Rejected, typed

CHECKED = "checked"  # a claim that is confirmed in full, a part of the problem, or evidence
UNCHECKED = "unchecked"
PROSE = "prose"  # unchecked, unless it is empty and so says nothing
PROVED = "proved"  # checked if the certificate is accepted in full
IF_TRUE = "if true"  # says that the checker accepts the certificate in full, which it then can confirm
CAUSE = "cause"  # why the answer is open: unchecked, unless it is null and the answer is not open


class Proved(NamedTuple):
    """PROVED, for a value that has a shape of its own."""

    shape: Any


def _marked(mark: str, names: str, /, **others: Any) -> dict[str, Any]:
    return dict.fromkeys(names.split(), mark) | others


def _checked(names: str, /, **others: Any) -> dict[str, Any]:
    return _marked(CHECKED, names, **others)


_ANSWER = _checked("format", unsettled=CAUSE, notes=PROSE, checked=IF_TRUE)

_OF_AN_OBJECT = _marked(UNCHECKED, "state_covers state_omits")  # that the table is the object's is not checked
_INTERFACE = _checked("variables order start", states={"*": _checked("reads writes")})
_SAMPLED = _checked("question run_mean run_length", interface=_INTERFACE)
_CUTS = [tuple(map(_checked, ["core", "clique", "cover most", "pigeons", "jam", "crowd label", "pins"]))]
_TREE = {"facts": _CUTS, "steps": [tuple(map(_checked, ["split", "reaches", "facts budgets implies"]))]}
_DISTANCE_PROOFS = (
    _checked("kind", **_TREE),
    _checked("kind prices", parts=[_checked("states limit loads", **_TREE)]),
    _checked("kind weights columns", facts=[_checked("core")], symmetries=[_checked("variables states")]),
    _checked("kind pieces", steps=[tuple(map(_checked, ["split", "overfull", "budgets prices"]))]),
    _checked("kind shift anchors anchor_label lemmas", facts=_CUTS),
)
_DISTANCE = _ANSWER | _checked(
    "upper added_states violation_rate exact_depth disagreements",
    status=PROVED,
    lower=PROVED,
    placement={"*": _checked("cube label")},
    cores=[[_checked("state variable write")]],
    values=CHECKED,
    **_OF_AN_OBJECT,
    proof=_checked("states measure", lower=_DISTANCE_PROOFS),
)
_COMPLETION = _DISTANCE | _checked("fewest keep changes disagreement best", model=_INTERFACE, rules=PROSE)
_VERDICT = _checked("statement witness") | _marked(PROVED, "holds failing_states undecided_states violation_rate")
_CASES = [tuple(map(_checked, ["start", "record columns", "weights"]))]
_WITHOUT_START = {key: shape for key, shape in _INTERFACE.items() if key != "start"}
_WRITES = [_checked("variable value")]
_WITNESS = _checked("kind start variable", writes=_WRITES, versus=_WRITES, message=PROSE, script=PROSE)

_COST = _checked("calls transfers")
_MOVES = [_checked("op node over")]
_GAME = _checked(
    "question memory inputs recompute sliding weighted",
    dag=_checked("nodes edges sizes costs"),
    price=_checked("input output transfer"),
)
_PRICED_GAME = _GAME | _checked("context", prices=_checked("call transfer"))
_SUBGRAPHS = ["kind rows columns", "kind butterflies", "kind left right sums products length total"]
_GAME_PROOFS: list[tuple[Any, ...]] = [
    (
        _checked("kind labels symmetries", floor=[_COST]),
        _checked("kind labels symmetries subsumed subsumers", floor=[_COST]),
        _checked("kind labels", floor=[_COST], tolls=[_checked("node transfers labels")]),
        _checked("kind call transfer spine", floor=[_COST], moments=[_checked("node multiplier paths")]),
        _checked("kind", wavefronts=[_checked("above below paths")]),
        _checked("kind", subgraphs=[tuple(map(_checked, _SUBGRAPHS))]),
        _checked("kind node per_size per_cost edges", floor=[_COST]),
        _checked("kind values turn readers", floor=[_COST]),
    )
]
_GAME_PROOFS = [(*_GAME_PROOFS[0], _checked("kind nodes", floor=[_COST], proof=_GAME_PROOFS))]  # of a subgraph
_LEAST = _checked("upper", status=PROVED, lower=PROVED, moves=_MOVES)
_FRONTIER = _ANSWER | {
    "status": PROVED,
    "frontier": [_COST | {"moves": _MOVES}],
    "floor": Proved([_COST]),
    "lower": Proved(_COST),
    "cheapest": _checked("calls transfers cost money", lower=PROVED),
    "reason": PROSE,
    "labels": UNCHECKED,
    "least_context": _LEAST,
    "least_memory": _LEAST,
}
_FRONTIER_PROOF = dict.fromkeys(["lower", "least_context", "least_memory"], _GAME_PROOFS)
_CALL = _checked("kind step") | _marked(UNCHECKED, "model input_tokens output_tokens cached_tokens accepted scope")
_METER = "tool_calls verifier_calls head_moves observations symbols_in symbols_out peak_context peak_memory"

_INPUTS = _checked(
    "steps error check_cost false_accept false_reject missed short_circuit segment_check_cost segment_false_accept "
    "segment_false_reject segment_missed restart_cost transfer_price failure",
    **_marked(UNCHECKED, "alternatives whole_cost whole_error"),
)
_SEGMENTS = [_checked("length count")]
_POLICY = _ANSWER | {
    **_marked(PROVED, "status lower expected_cost failure_probability"),
    **_marked(PROSE, "reason laws assumptions omitted simulation"),
    "policy": Proved(_checked("kind votes checks segment_count", segments=_SEGMENTS)),
    "inputs": _INPUTS,
    "problem": _checked("question checks interval", inputs=_INPUTS),
    "proof": {"ranges": [_checked("fewest most starts price")]},
}
_JOB = _checked("mtbf check_cost restart_cost steps")
_SEGMENTED = _POLICY | {"segments": Proved(_SEGMENTS), "segment_count": PROVED, "envelope": UNCHECKED}

SHAPES: dict[str, dict[str, Any]] = {
    "laws": _ANSWER
    | _checked("affects groups holds_observably unlisted exact_depth", laws={"*": _VERDICT})
    | _checked("holds violation_rate failures refusals", **_OF_AN_OBJECT, values=UNCHECKED, states=UNCHECKED)
    | {"problem": _SAMPLED | _checked("laws"), "proof": _checked("states measure")},
    "distance": _COMPLETION
    | {"best": _checked("upper changes disagreement", status=PROVED, lower=PROVED)}
    | {"proof": _DISTANCE["proof"] | {"best": _COMPLETION}}
    | {"problem": _SAMPLED | _checked("added_states fewest keep", against=_INTERFACE)},
    "worst-start": _DISTANCE
    | _checked("start")
    | {"proof": _DISTANCE["proof"] | _checked("attained measures", records=[_DISTANCE["placement"]], cases=_CASES)}
    | {"problem": _SAMPLED | _checked("added_states candidates support", interface=_WITHOUT_START)},
    "certify": _ANSWER
    | _checked("epsilon delta added_states run_mean run_length", verdict=PROVED, witness=_WITNESS)
    | _marked(UNCHECKED, "tester theorem samples setter_calls depth edits edit_bound rejection_probability")
    | _marked(PROSE, "reason", distance=_checked("upper", status=PROVED, lower=PROVED))
    | {"problem": _SAMPLED | _checked("epsilon delta added_states"), "proof": _checked("states", distance=_DISTANCE)},
    "frontier": _FRONTIER | {"problem": _PRICED_GAME, "proof": _FRONTIER_PROOF},
    "capacity": _ANSWER
    | _LEAST
    | {"reason": PROSE, "labels": UNCHECKED, "problem": _GAME, "proof": {"lower": _GAME_PROOFS}},
    "replay": _ANSWER
    | _checked("legal reason illegal_move calls transfers money peak_context peak_memory better", moves=_MOVES)
    | _marked(PROVED, "gap on_frontier", eviction=_checked("upper", rule=UNCHECKED, lower=PROVED, status=PROVED))
    | {"comparison": _FRONTIER, "problem": _PRICED_GAME, "proof": _FRONTIER_PROOF | _checked("order")},
    "run": _ANSWER
    | _checked("status calls transfers money", meter=_checked("model_calls transfers", **_marked(UNCHECKED, _METER)))
    | _marked(UNCHECKED, "outputs paid recalled journal diverged", reason=PROSE)
    | {"trace": [_CALL], "problem": _GAME | _checked("context checked"), "proof": {"moves": _MOVES}},
    "cost-checkpoint": _SEGMENTED | _marked(UNCHECKED, "real_interval rules", derivation=PROSE),
    "cost-fail-stop": _ANSWER
    | _marked(PROVED, "status real_interval slowdown expected_cost failure_probability lower segment_count")
    | _marked(PROSE, "reason laws assumptions omitted simulation rules derivation envelope")
    | {"policy": _POLICY["policy"], "segments": Proved(_SEGMENTS), "inputs": _JOB}
    | {"problem": _checked("question interval", inputs=_JOB), "proof": {}},
    "cost-retry": _POLICY | _marked(UNCHECKED, "attempt exponent short_circuit_cost", checks=PROVED),
    "cost-joint": _SEGMENTED | {"checks": PROVED, "rollback_alone": UNCHECKED},
}


def unchecked_keys(certificate: dict[str, Any], complete: bool) -> list[str]:
    """The dotted paths of the keys that an accepted certificate's verdict does not vouch for."""
    shape = SHAPES[certificate["problem"]["question"]]
    return list(dict.fromkeys(_unchecked(certificate, shape, "", complete)))


def _unchecked(value: Any, shape: Any, path: str, complete: bool) -> Iterator[str]:
    if isinstance(shape, Proved):
        yield from [path] * (not complete)
        shape = shape.shape
    if value is None:
        return
    if isinstance(shape, list):
        for item in typed(value, list, repr(path)):
            yield from _unchecked(item, shape[0], path, complete)
        return
    keys = typed(value, dict, repr(path)).keys()
    if isinstance(shape, tuple):
        shape = max(shape, key=lambda alternative: len(keys & alternative.keys()))
    if "*" not in shape and not keys <= shape.keys():
        unknown = f"{path}.{next(key for key in keys if key not in shape)}".removeprefix(".")
        raise Rejected(f"the key {unknown[:80]!r} is unknown")
    for key in keys:
        if (inner := shape[name := key if key in shape else "*"]) is CHECKED:
            continue
        place = f"{path}.{name}".removeprefix(".")
        if not isinstance(inner, str):
            yield from _unchecked(value[key], inner, place, complete)
        elif not _is_vouched_for(inner, value[key], value, complete):
            yield place


def _is_vouched_for(mark: str, value: Any, holder: dict[str, Any], complete: bool) -> bool:
    if mark == CAUSE:
        parts = [holder, *(holder.get(key) or {} for key in ("comparison", "eviction", "best"))]
        is_open = any(part.get("status") == "bounded" or part.get("violation_rate", 0) is None for part in parts)
        is_open = is_open or (
            "failures" in holder and any(law.get("failing_states") is None for law in holder.get("laws", {}).values())
        )
        return value is None and not is_open and holder.get("verdict") != "passed"
    return {UNCHECKED: False, PROSE: value in (None, []), PROVED: complete, IF_TRUE: complete and value is True}[mark]
