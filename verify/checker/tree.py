"""Lower bounds by branching on entries, with a weighted sum of inequalities closing each case.

The unknowns are h[e] = 1 if the candidate changes entry e, else 0.
"""

from collections import defaultdict
from typing import Any

from .facts import Question, derive
from .reading import field, integers, require, typed


def refute_tree(question: Question, proof: dict[str, Any]) -> None:
    """Replay the steps, which list the tree depth first, each kept case before its changed one."""
    facts = [derive(question, fact) for fact in field(proof, "facts", list)]
    cases: list[dict[int, int]] = [{}]  # the open cases, each as the h that it fixes; the last is current
    scale = sum(question.weights)
    for number, step in enumerate(field(proof, "steps", list), 1):
        require(cases, "steps follow the end of the proof")
        fixed = cases[-1]
        if "split" in typed(step, dict, "a step"):
            (entry,) = integers([step["split"]], 0, question.entries, "a split")
            cases[-1:] = [fixed | {entry: 1}, fixed | {entry: 0}]
            continue

        # Add up: sum((gains[e] * scale - columns[column of e] * weight of e) * h[e]) >= least.
        columns = integers(step.get("columns"), 0, None, "the weights of the columns")
        require(len(columns) == question.width, "a step does not weigh each column")
        implied = integers(step.get("implies", []), -question.entries, question.entries, "'implies'")
        gains = defaultdict(int, dict.fromkeys([*fixed, *(max(c, ~c) for c in implied)], 0))
        least = -question.cap * sum(columns)
        for pair in field(step, "facts", list):
            require(len(integers(pair, 0, None, "a weighted fact")) == 2 and pair[0] < len(facts), "a fact is unknown")
            (conditions, count), weight = facts[pair[0]], pair[1]
            least += weight * scale * (count - sum(condition < 0 for condition in conditions))
            for condition in conditions:  # e fails by h[e], and ~e by 1 - h[e]
                gains[max(condition, ~condition)] += weight if condition >= 0 else -weight
        coefficients = {
            e: gain * scale - columns[e % question.width] * question.weights[e // question.width]
            for e, gain in gains.items()
        }

        # The left side is greatest with h = 1 on the free entries of positive coefficient; all those are listed.
        slack = sum(c * fixed.get(e, c > 0) for e, c in coefficients.items()) - least
        for condition in implied:
            entry, value = max(condition, ~condition), int(condition < 0)
            loss = 0 if entry in fixed else max(0, coefficients[entry] if value else -coefficients[entry])
            require(slack < loss, f"step {number} does not force what it implies")
        fixed.update((max(condition, ~condition), int(condition < 0)) for condition in implied)
        if "implies" not in step:
            require(slack < 0, f"step {number} does not close its case")
            cases.pop()
    require(not cases, "the proof leaves a case open")
