"""Lower bounds by branching on entries, with a weighted sum of inequalities closing each case.

The unknowns are h[e] = 1 if the candidate changes entry e, else 0. Equivalent entries share the unknown of the first of
them. The inequalities are the cuts of `cuts`, and the *budgets*: the changed weight in each column is at most the cap.
Take the cut h[0] + h[1] >= 1, where both entries weigh 3 in a column with a cap of 2. Three times the cut, plus the
budget -3h[0] - 3h[1] >= -2, gives 0 >= 1. So no candidate is within the cap.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import islice
from typing import Any

from ..reading import field, integers, require, typed
from .cuts import Question, derive, equivalents

_FINENESS = 256  # the bits by which a step's weights may be longer than the measure's


def refute_tree(question: Question, proof: dict[str, Any]) -> None:
    cases = open_cases(question, proof, [question.cap] * question.budgets, question.charge)
    require(next(cases, None) is None, "the proof leaves a case open")


def open_cases(
    question: Question, proof: dict[str, Any], caps: list[int], charge: Callable[[int], tuple[int, int]]
) -> Iterator[tuple[Any, list[int]]]:
    """Replay the steps, which list the tree depth first, each kept case before its changed one.

    `charge` gives the budget that pays for changing an entry, and the amount. A candidate whose budgets stay within
    their `caps` is in one of the cases yielded: what the case says it `reaches`, and the entries that it changes.
    """
    alike, scale = cache(partial(equivalents, question.table)), sum(question.weights)
    too_long = scale << _FINENESS

    def literal(condition: int) -> tuple[int, int]:
        return alike(max(condition, ~condition))[0], int(condition < 0)

    derived = (derive(question, cut) for cut in field(proof, "facts", list))
    cuts = [(list(map(literal, conditions)), count) for conditions, count in derived]
    fixed: dict[int, int] = {}  # the h of the current case, in the order of fixing
    cases: list[tuple[int, dict[int, int]]] = [(0, {})]  # the others: how many of those they share, and what they add
    closed = True
    for number, step in enumerate(field(proof, "steps", list), 1):
        if closed:
            require(cases, "steps follow the end of the proof")
            shared, added = cases.pop()
            fixed = dict(islice(fixed.items(), shared)) | added
        closed = False
        if "split" in typed(step, dict, "a step"):
            entry = alike(*integers([step["split"]], 0, question.entries, "a split"))[0]
            require(entry not in fixed, f"step {number} splits on an entry that is fixed")
            cases.append((len(fixed), {entry: 1}))
            fixed[entry] = 0
            continue
        if "reaches" in step:
            yield step["reaches"], [other for entry, value in fixed.items() if value for other in alike(entry)]
            closed = True
            continue

        # Add up: sum((gains[e] * scale - what the weighted budgets pay for e) * h[e]) >= least.
        multipliers = integers(step.get("budgets"), 0, too_long, "the weights of the budgets")
        require(len(multipliers) == len(caps), "a step does not weigh each budget")
        implied = [*map(literal, integers(step.get("implies", []), -question.entries, question.entries, "'implies'"))]
        gains = defaultdict(int, dict.fromkeys([*fixed, *dict(implied)], 0))
        least = -sum(multiplier * cap for multiplier, cap in zip(multipliers, caps, strict=True))
        for pair in field(step, "facts", list):
            integers(pair, 0, too_long, "a weighted cut")
            require(len(pair) == 2 and pair[0] < len(cuts), "a cut is unknown")
            (literals, count), weight = cuts[pair[0]], pair[1]
            least += weight * scale * (count - sum(value for _, value in literals))
            for entry, value in literals:  # e fails by h[e], and ~e by 1 - h[e]
                gains[entry] += -weight if value else weight
        coefficients = {
            entry: gain * scale - sum(multipliers[budget] * amount for budget, amount in map(charge, alike(entry)))
            for entry, gain in gains.items()
        }

        # The left side is greatest with h = 1 on the free entries of positive coefficient; all those are listed.
        slack = sum(c * fixed.get(e, c > 0) for e, c in coefficients.items()) - least
        for entry, value in implied:
            loss = 0 if entry in fixed else max(0, coefficients[entry] if value else -coefficients[entry])
            require(slack < loss, f"step {number} does not force what it implies")
        for entry, value in implied:
            fixed.setdefault(entry, value)  # later cases share what was fixed before
        if "implies" not in step:
            require(slack < 0, f"step {number} does not close its case")
            closed = True
    require(closed and not cases, "the proof leaves a case open")
