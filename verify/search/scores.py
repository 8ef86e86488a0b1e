"""How near an instance is to breaking a conjecture. Scores are floats, and only guide a local search.

For `Dinf <= 2*gamma`, a table with Dinf = 1/4 and gamma = 1/6 has 1/12 to spare, and beats one that has 1/3 to spare.
"""

from collections.abc import Mapping

from verify.search.evaluation import Evaluation, Node
from verify.search.goals import Goal, Status, Value
from verify.search.intervals import Interval, Undefined

_BIG = 1e9


def clipped(ends: Interval) -> float:
    return float(max(-_BIG, min(ends[0], _BIG)))


def _slack(node: Node, evaluation: Evaluation) -> float:
    """How far a statement is from false, as a guide alone."""
    if node.op in ("and", "or"):
        return (min if node.op == "and" else max)(_slack(part, evaluation) for part in node.parts)
    if node.op == "not":
        return -_slack(node.parts[0], evaluation)
    if node.op == "flag":
        return 1 if evaluation.truth(node) else -1
    try:
        left, right = (clipped(evaluation.value(part)) for part in node.parts)
    except Undefined:
        return _BIG
    return {"==": -abs(right - left), "!=": abs(right - left)}.get(node.op, right - left)


def score(goal: Goal, status: Status, value: Value | None, ranges: Mapping[str, Interval]) -> tuple[float, float]:
    """Having a value comes first, then meeting the hypotheses, and then the goal."""
    if status in (Status.OPEN, Status.SKIPPED):
        return -2, 0
    if value:
        return 0, clipped((value.number,) * 2)
    part = goal.where if status is Status.UNMET else goal.claim
    slack = _slack(part, Evaluation(ranges)) if isinstance(part, Node) else 0
    return (-1, slack) if status is Status.UNMET else (0, -slack)
