"""Reading what `verify cost` saved. `cost validate` tests such a plan, and `run` follows it."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

from verify.errors import InputError, located, quoted
from verify.exact import whole
from verify.reading.files import FileName, parse_json, read_text, shown
from verify.rendering.report import FORMAT, Result

NO_PLAN = "not a saved plan; `verify cost plan ... -o FILE` writes one"
_KINDS = ("whole", "none", "vote", "local", "rollback", "joint")


class SavedPlan(NamedTuple):
    """A policy for a chain of `steps`. Of its `inputs`, only that number has been read."""

    inputs: Mapping[str, Any]
    steps: int
    kind: str
    votes: int
    checks: int
    segments: tuple[tuple[int, int], ...]  # a length, and how many segments in a row have it


@contextmanager
def opened_plan(saved: Result | Mapping[str, Any] | FileName) -> Iterator[SavedPlan]:
    """A result, its JSON or its file. An InputError that is raised inside names the file."""
    if isinstance(saved, Result | Mapping):
        yield _plan_in(saved.to_json() if isinstance(saved, Result) else saved)
        return
    with located(shown(saved)):
        document = parse_json(read_text(saved))
        yield _plan_in(document if isinstance(document, dict) else {})


def _plan_in(document: Mapping[str, Any]) -> SavedPlan:
    if document.get("format", FORMAT) != FORMAT:
        raise InputError(f"its format is not {FORMAT}, the latest that this version reads")
    try:
        inputs, policy = document["inputs"], document["policy"]
        if policy is None:
            raise InputError("the plan has no policy, as none met its budget")
        segments = tuple((_count(run, "length", 1), _count(run, "count", 1)) for run in policy["segments"])
        counts = _count(policy, "votes", 1), _count(policy, "checks", 0)
        plan = SavedPlan(inputs, _count(inputs, "steps", 1), policy["kind"], *counts, segments)
    except (LookupError, TypeError):
        raise InputError(NO_PLAN) from None
    if plan.kind not in _KINDS:
        raise InputError(f"kind: {quoted(plan.kind)} is none of {', '.join(_KINDS)}")
    if segments and sum(length * count for length, count in segments) != plan.steps:
        raise InputError("the policy does not fit the chain")
    return plan


def _count(holder: Any, key: str, least: int) -> int:
    with located(key):
        return whole(holder[key], least, 10**18)
