"""What an accepted certificate is about, and what it shows, in words. Nothing here decides a verdict."""

import hashlib
import json
from typing import Any

_MOST_POINTS = 8


def instance(problem: dict[str, Any]) -> str:
    """The problem's size and options, and a digest by which two certificates of the same problem are told."""
    if "interface" in problem:
        variables, states = problem["interface"]["variables"], problem["interface"]["states"]
        size = f"states: {len(states)}, variables: {variables if isinstance(variables, int) else len(variables)}"
    elif "dag" in problem:
        size = f"nodes: {len(problem['dag']['nodes'])}, edges: {len(problem['dag']['edges'])}"
    else:
        size = ""
    options = {key: value for key, value in problem.items() if key not in ("question", "interface", "against", "dag")}
    if "dag" not in problem:
        options = {
            key: value for key, value in (options.pop("inputs", {}) | options).items() if value not in (None, "0")
        }
    words = [f"{key}: {'unbounded' if value is None else _short(value)}" for key, value in options.items()]
    digest = hashlib.sha256(json.dumps(problem, sort_keys=True, default=str).encode()).hexdigest()
    return ", ".join(filter(None, [size, *words, f"sha256: {digest[:16]}"]))


def claim(answer: dict[str, Any], complete: bool) -> str:
    """The answer, as far as it is vouched for. Unless the check is complete, that leaves out lower bounds."""
    question = answer["problem"]["question"]
    if question == "laws":
        return _laws(answer, complete)
    if question == "distance":
        return _distance(answer, complete) + _exactness(answer)
    if question == "worst-start":
        asked = answer["problem"]
        starts = f"starts on up to {asked['support']} of {len(asked['candidates'])} states"
        return (
            f"over {starts}, the greatest distance {_which(answer)} is {_between(answer, complete)}{_exactness(answer)}"
        )
    if question == "certify":
        known = answer.get("distance") and f"its distance {_which(answer)} is {_between(answer['distance'], complete)}"
        return (
            " and ".join(filter(None, [answer["verdict"] == "rejected" and "the table is no record", known])) or "none"
        )
    if question == "frontier":
        return _frontier(answer, complete)
    if question == "capacity":
        infeasible = answer["status"] == "infeasible"
        return "no context is enough" if infeasible else f"the least context is {_between(answer, complete)}"
    if question in ("replay", "run"):
        said = f"the schedule is legal, with (calls, transfers) = {_points([answer])}"
        if question == "replay" and (eviction := answer["eviction"]):
            said += f"; the fewest transfers of its order are {_between(eviction, complete)}"
        return said + (f"; {_frontier(answer['comparison'], complete)}" if question == "replay" else "")
    if not complete:
        return "none in full"
    if question == "cost-fail-stop":
        return _fail_stop(answer)
    if answer["policy"] is None:
        return "no policy meets the budget"
    best = "the best" if answer["status"] == "exact" else "possible"
    return f"the policy {_short(answer['policy'], 200)} is {best}, at an expected cost of {answer['expected_cost']}"


def _fail_stop(answer: dict[str, Any]) -> str:
    said, is_given = f"the best real interval is {answer['real_interval']}", answer["problem"]["interval"] is not None
    if answer["policy"] is None:
        return f"{said}; {'the given one' if is_given else 'it'} has a slowdown of {answer['slowdown']}"
    cut = f"the {'given' if is_given else 'best'} cut is {_short(answer['segments'], 200)}"
    return f"{said}; {cut}, at an expected time of {answer['expected_cost']}"


def _laws(answer: dict[str, Any], complete: bool) -> str:
    rate = "" if answer["violation_rate"] is None else f", and the violation rate is {_short(answer['violation_rate'])}"
    clauses = ["the five laws hold" if answer["holds"] else f"{len(answer['failures'])} law instances fail{rate}"]
    if not answer["holds"] and not answer["failures"]:
        clauses = [f"no law instance fails, but a reading is unlisted{rate}"]
    if answer.get("exact_depth") and not answer["holds"]:
        clauses.append(f"the samples are exact to depth {answer['exact_depth']}")
    for name, verdict in answer.get("laws", {}).items():
        if verdict.get("holds") is False or (complete and verdict.get("holds")):
            clauses.append(f"{_short(name)} {'holds' if verdict['holds'] else 'fails'}")
    return "; ".join(clauses)


def _distance(answer: dict[str, Any], complete: bool) -> str:
    problem, best = answer["problem"], answer.get("best") or answer
    keeping = f" that keeps {_short(problem['keep'], 200)}" if problem.get("keep") else ""
    if best["status"] == "infeasible":
        return f"there is no record {_which(answer)}{keeping}" if complete else "none in full"
    score = "number of changes" if problem.get("fewest") else "disagreement"
    least = f"the least {score} of a record" if keeping or problem.get("fewest") else "the distance"
    given = f"the given record's {score} is {_short(answer['upper'])}; " if best is not answer else ""
    return f"{given}{least} {_which(answer)}{keeping} is {_between(best, complete)}"


def _exactness(answer: dict[str, Any]) -> str:
    depth = answer.get("exact_depth")
    return "" if depth in (None, "inf") else f", and the samples are exact to depth {depth}"


def _which(answer: dict[str, Any]) -> str:
    return "with added states" if answer["added_states"] else "on the same states"


def _between(bounds: dict[str, Any], complete: bool) -> str:
    lower, upper = _short(bounds["lower"]), _short(bounds["upper"])
    if bounds["upper"] is None:
        return f"at least {lower}" if complete else "unknown"
    if not complete:
        return f"at most {upper}"
    return f"exactly {upper}" if bounds["status"] == "exact" else f"between {lower} and {upper}"


def _frontier(answer: dict[str, Any], complete: bool) -> str:
    found = f"schedules attain (calls, transfers) = {_points(answer['frontier'])}"
    if not complete:
        return found if answer["frontier"] else "none"
    if answer["status"] == "bounded":
        return (
            f"{found} and " * bool(answer["frontier"])
            + f"each schedule costs at least one of {_points(answer['floor'])}"
        )
    return f"the frontier is exactly {_points(answer['frontier'])}" if answer["frontier"] else "there is no schedule"


def _points(points: list[dict[str, int]]) -> str:
    words = [f"({point['calls']}, {point['transfers']})" for point in points]
    return ", ".join(words if len(words) <= _MOST_POINTS else [*words[: _MOST_POINTS - 1], "...", words[-1]])


def _short(value: Any, most: int = 60) -> str:
    """A value on one line of plain text."""
    text = json.dumps(value, default=str).replace('"', "")
    return text if len(text) <= most else f"{text[: most // 2]}...{text[-most // 2 :]}"
