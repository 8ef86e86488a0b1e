"""The search among numbers, as one call."""

from collections.abc import Callable, Mapping
from fractions import Fraction
from typing import Any

from verify.errors import InputError, Interrupted
from verify.exact import Number, count_of
from verify.reading.arguments import mapping_of, require_function
from verify.runtime import anytime
from verify.runtime.anytime import Deadline, Ending
from verify.search.answers import MAX_EFFORT, extremum, question_text
from verify.search.extrema import Maximum, Minimum, plain
from verify.search.goals import Goal, Value
from verify.search.results import Search
from verify.search.witnesses import Witness, value_json


def search_formula(
    conjecture: str,
    variables: Mapping[str, Number | range] | None = None,
    *,
    where: str | None = None,
    maximize: bool = False,
    minimize: bool = False,
    effort: Number = 1,
    timeout: Number | None = None,
    progress: Callable[[int], None] | None = None,
) -> Search | Maximum | Minimum:
    """Prove or refute a statement about numbers, or find the greatest or least value of an expression.

    Parameters
    ----------
    conjecture : str
        An expression in the variables. It is parsed, and never run as code.
    variables : mapping, optional
        The range of each variable: "(0, 1]" for reals, "2..100", "2.." or a `range` for integers, or one number.
    where : str, optional
        A hypothesis. Points that fail it do not count.
    maximize : bool
        Take the conjecture for a number, and find its greatest value.
    minimize : bool
        The same for its least value.
    effort : int
        Multiplies the work that is spent on an infinite range before it is left undecided.
    timeout : number, optional
        Seconds, after which it is undecided.
    progress : callable, optional
        Called with the number of points and boxes so far.

    Returns
    -------
    Search, Maximum or Minimum
        The verdict with any counterexample; or with `maximize` or `minimize`, that value or bounds on it.

    Raises
    ------
    InputError
        On a bad argument, expression or range.
    Interrupted
        On Ctrl-C. Its `result` holds what was found so far.

    Examples
    --------
    >>> search_formula("2**k >= k**2", {"k": "0.."}).counterexample
    {'k': 3}
    >>> search_formula("exp(x) >= 1 + x", {"x": "(-inf, inf)"}).verdict
    'holds'
    """
    from verify.search.formulas.decision import Finding, decision_task
    from verify.search.formulas.domains import box_of, described
    from verify.search.formulas.refutation import EFFORT

    deadline, box = Deadline.after(timeout), box_of(mapping_of("variables", variables))
    require_function("progress", progress, optional=True)
    if callable(conjecture) or callable(where):
        raise InputError("a formula is an expression, since no function can be checked on all reals")
    goal, reports = Goal.of(conjecture, where, maximize, box, (), minimize), [Finding()]

    def receive(finding: Finding) -> None:
        reports[0] = finding
        if progress:
            progress(finding.searched)

    arguments = box, goal.claim, goal.where, goal.maximize, EFFORT * (count_of("effort", effort, 1, MAX_EFFORT) or 1)
    ending = anytime.run(decision_task, arguments, deadline, receive, lambda: bool(reports[0].searched))
    found, witness = reports[0], None
    if found.point is not None:
        point = {name: int(value) if box[name].whole else Fraction(value) for name, value in found.point.items()}
        witness = Witness(point, point, {name: value_json(value) for name, value in point.items()})
    common: dict[str, Any] = {
        "searched": found.searched,
        "skipped": found.skipped,
        "sizes": (),
        "methods": found.methods,
        "_cause": ending.cause,
    }
    common |= {"reason": None if found.verdict != "undecided" else found.reason or ending.value, "_witness": witness}
    common |= {"_question": question_text(goal), "_scope": f"for {described(box)}" if box else "with no variables"}
    result: Search | Maximum | Minimum
    if goal.maximize:
        value = None if found.value is None else plain(goal.signed(Value(found.value, found.exact)))
        bound = None if isinstance(found.upper, float) else Fraction(-found.upper if minimize else found.upper)
        if minimize and common["reason"]:  # it speaks of the negative
            common["reason"] = common["reason"].replace("upper bound", "lower bound").replace("supremum", "infimum")
        best = None, value, found.verdict == "holds", witness and witness.model, bound
        result = extremum(goal, [best], **common, _documents=(witness and witness.document,))
    else:
        result = Search(**common, verdict=found.verdict, size=None, smallest=found.least)
    if ending is Ending.INTERRUPTED:
        raise Interrupted(result)
    return result
