"""The start weights at which one table does best. This only proposes: the result is scored exactly, like any other.

It is a cutting-plane method. The mass of each state is linear in the start weights, and a distance is the least of the
table's disagreements with all records. We maximize the goal with only the records known so far, solve the table exactly
at the weights that come out, add its nearest record, and go round again.

With weights w and 1 - w on two states, say that the first record disagrees by w. That suggests w = 1. There another
record disagrees by 1 - w, so the next round maximizes min(w, 1 - w), and suggests w = 1/2.
"""

from fractions import Fraction

from verify.exact import over_common_denominator
from verify.interfaces.law_checks import unlawful_states
from verify.interfaces.problem import Problem
from verify.interfaces.worst_start import Column, Masses, measures_from
from verify.search.evaluation import Node, number
from verify.search.expressions import compared
from verify.search.formulas.decision import Decision
from verify.search.formulas.domains import Domain
from verify.search.goals import Status
from verify.search.interfaces.batches import interface_of
from verify.search.interfaces.judging import Judge
from verify.search.shards import Find

_ROUNDS, _EFFORT = 8, 2000


def _substituted(node: Node, meanings: dict[str, Node]) -> Node:
    if node.op == "flag":
        return compared(meanings[node.leaf], ">", number(0))
    parts = tuple(_substituted(part, meanings) for part in node.parts)
    return meanings[node.leaf] if node.op == "name" else node._replace(parts=parts)


def best_weights(judge: Judge, find: Find) -> Find:
    """The measure is linear in the weights, and a distance is the least of some records' disagreements."""
    table, goal, row = interface_of(judge.m, find.row), judge.goal, find.row
    n, marked = len(table.states), [x for x, weight in enumerate(table.start) if weight]
    if len(marked) < 2 or not isinstance(goal.claim, Node):
        return find
    masses = Masses(list(measures_from(table.setters, marked, judge.runs)))
    shares = [Node("name", leaf=f"w{x}") for x in marked[1:]]
    first = number(1)
    for share in shares:
        first = Node("add", (first, Node("negate", (share,))))

    def mass(column: Column) -> Node:
        total = number(0)
        for share, weight in zip((first, *shares), column, strict=True):
            total = Node("add", (total, Node("multiply", (share, number(Fraction(weight, masses.scale))))))
        return total

    problem, records = Problem.of(table, [1] * n, True), dict[str, list[Node]]()
    for _ in range(_ROUNDS):
        batch = judge.batch(n, row, fast=True)
        for name in sorted(judge.distances):
            batch.solve([name], [0])
            columns = tuple(map(mass, masses.changed_by(problem, batch.placement())))
            records.setdefault(name, []).append(Node("max", columns))
        status, value = judge.exactly(batch, 0, profile := batch.profiles()[0])
        if status is Status.FOUND and Find(row, value).beats(find):
            find = Find(row, value)
        meanings = {name: number(Fraction(min(fixed, 10**6))) for name, fixed in judge.values(n, profile).items()}
        meanings |= {name: Node("min", tuple(known)) for name, known in records.items()}
        meanings["gamma"] = mass(masses.of(unlawful_states(table)))
        given = [
            compared(first, ">=", number(0)),
            *([_substituted(goal.where, meanings)] if isinstance(goal.where, Node) else []),
        ]
        box = {share.leaf: Domain(0, 1) for share in shares}
        top = Decision(box, Node("and", tuple(given)), _EFFORT, lambda finding: None).maximize(
            _substituted(goal.claim, meanings)
        )
        if top.point is None or top.value is None or find.value is None or top.value <= find.value.number:
            break
        weights = dict(
            zip(marked, [1 - sum(top.point.values()), *(top.point[share.leaf] for share in shares)], strict=True)
        )
        row = (*row[:n], *over_common_denominator([Fraction(weights.get(x, 0)) for x in range(n)])[0], *row[2 * n :])
    return find
