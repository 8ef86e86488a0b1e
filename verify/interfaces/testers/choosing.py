"""Which tester to run, and what to tell a user whose choice certifies nothing or costs too much."""

from dataclasses import replace

from verify.errors import InputError
from verify.interfaces.live.description import Description
from verify.interfaces.measure import Runs
from verify.interfaces.testers.theorems import TESTER_NAMES, TESTERS, Goal, Test, certifying, count_text, setup_of
from verify.reading.arguments import require_choice


def known_support(subject: Description, runs: Runs) -> int | None:
    """An upper bound on the number of states that a sample can be, if one is known without running the object."""
    if not runs.mean and not runs.length:
        return sum(map(bool, subject._weights))
    if (table := subject._table) is None:
        return None
    reached = {x for x, mass in enumerate(table.start) if mass}
    layer, steps = set(reached), runs.length or len(table.states)
    while layer and steps:
        layer, steps = {setter[x] for x in layer for setter in table.setters} - reached, steps - 1
        reached |= layer
    return len(reached)


def chosen(goal: Goal, tester: str | None, cap: int | None, lengthen: bool) -> Test:
    """The tester that is named, or else the cheapest that certifies within the depth `cap`."""
    if tester is None:
        return next(iter(certifying(goal, cap)), None) or setup_of(goal, "exactness" if cap == 1 else "audit", cap)
    require_choice("tester", tester, TESTERS)
    if cap == 1 and tester not in ("support", "exactness"):
        raise InputError(f"depth: {TESTER_NAMES[tester]} cannot keep to a depth under 2")
    if tester == "support" and goal.support is None:
        raise InputError("support: give a bound on the number of states that a sample can be")
    return setup_of(goal, tester, cap, lengthen)


def resized(test: Test, samples: int) -> Test:
    """The same test with another number of samples. With fewer, it loses its theorem."""
    calls = test.setter_calls if test.tester == "support" else test.setter_calls // test.samples * samples
    if test.theorem and samples < test.samples:
        test = replace(test, theorem=None, lack=f"{test.theorem} asks for {count_text(test.samples)} samples")
    return replace(test, samples=samples, setter_calls=calls)


def _alternative(subject: Description, goal: Goal) -> tuple[Test, str]:
    """The cheapest test whose hypotheses are known to hold, and a sentence that recommends it.

    A user's bound on the support may be wrong, and a live object's states need not fill whole cubes.
    """
    known = known_support(subject, goal.runs)
    support = goal.support if known and known <= (goal.support or 0) else None
    to_added_states = subject._table is None and not goal.added_states
    best = certifying(replace(goal, support=support, added_states=goal.added_states or to_added_states), None)[0]
    flags = f"--tester {best.tester}{' --lengthen' * (best.runs != goal.runs)}{' --added-states' * to_added_states}"
    return best, f"{flags} would certify, from {count_text(best.samples)} samples at depth {best.depth}"


def advice(subject: Description, goal: Goal) -> str:
    return _alternative(subject, goal)[1]


def require_affordable(subject: Description, goal: Goal, test: Test, allowed: int) -> None:
    if test.work > allowed:
        need = f"{count_text(test.samples)} samples and up to {count_text(test.work)} writes"
        best, sentence = _alternative(subject, goal)
        cheaper = f"{sentence}. " if best.work <= allowed else ""
        remedy = f"{cheaper}Raise --max-calls or ε, or take fewer --samples, which certify nothing"
        raise InputError(
            f"{TESTER_NAMES[test.tester]} would take {need}, over the limit of {count_text(allowed)}. {remedy}"
        )
