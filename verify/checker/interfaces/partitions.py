"""Lower bounds from prices for the states, which no piece is worth much more than. For up to three bits.

The writes that a candidate keeps tie its states into *pieces*. A piece is connected, gives its states different labels,
and alone decides which of their entries are kept. Its *shape* is the set of those labels.

A leaf of the proof has a multiplier for each budget. An entry *costs* its mass times that multiplier, rounded down. So
a candidate within the cap changes entries that cost at most the cap, as a mass, times the sum of the multipliers.

The leaf also has a price for each state. The *surplus* of a piece is the cost of what it keeps, less the prices of its
states. Each state lies in one piece, so the cost of all kept entries is the sum of all prices and all surpluses. The
checker goes through every piece that the table allows, and notes the greatest surplus of each shape. There are at most
n pieces. If no states are added, the shapes in each cube also make up all labels, and no cube beats the best way to do
that. Either way the kept cost has an upper bound, and the rest is changed. If that is too much, the leaf is closed.

For example, let one column have the multiplier n, and all n states weigh the same, so that each entry there costs 1. If
no piece keeps that entry at more than half of its states, prices of 1/2 leave no surplus, and n/2 entries are changed.

Above the leaves, a tree splits on entries. Keeping an entry that the case keeps earns a bonus, which is taken off again
in the end. Keeping one that it changes pays a fine. Neither alters the sum for a candidate of that case.
"""

from collections import defaultdict
from math import inf
from typing import Any

from ..reading import field, integers, require, typed
from .cuts import Question
from .table import Table

MAX_VARIABLES, MAX_STATES, MAX_PIECES = 3, 1024, 20_000_000
_MAX_NUMBER = 1 << 64


def refute_by_pieces(question: Question, proof: dict[str, Any]) -> None:
    """The steps list the tree depth first, each kept case before its changed one."""
    table = question.table
    is_small = table.is_binary and table.m <= MAX_VARIABLES and table.n <= MAX_STATES
    require(is_small, f"a proof by pieces is for up to three bits and {MAX_STATES:,} states")
    (count,) = integers([proof.get("pieces")], 0, MAX_PIECES + 1, "the number of pieces")
    fixed: dict[int, bool] = {}  # whether the present case keeps each of these entries
    cases: list[tuple[int, dict[int, bool]]] = [(0, {})]  # how many of those an open case shares, and its own choice
    for number, step in enumerate(field(proof, "steps", list), 1):
        require(cases, "steps follow the end of the proof")
        shared, choice = cases.pop()
        while len(fixed) > shared:
            fixed.popitem()
        fixed |= choice
        if "split" in typed(step, dict, "a step"):
            (entry,) = integers([step["split"]], 0, question.entries, "a split")
            require(entry not in fixed, f"step {number} splits on an entry that is fixed")
            cases += [(len(fixed), {entry: False}), (len(fixed), {entry: True})]
        elif "overfull" in step:
            charges = [question.charge(entry) for entry, is_kept in fixed.items() if not is_kept]
            paid = sum(amount for budget, amount in charges if budget == field(step, "overfull", int))
            require(paid > question.cap, f"step {number} does not close its case")
        else:
            require(_is_too_dear(question, step, fixed, count), f"step {number} does not close its case")
    require(not cases, "the proof leaves a case open")


def _is_too_dear(question: Question, step: dict[str, Any], fixed: dict[int, bool], count: int) -> bool:
    table, scale = question.table, sum(question.weights)
    multipliers = integers(step.get("budgets"), 0, _MAX_NUMBER, "the weights of the budgets")
    prices = integers(step.get("prices"), -_MAX_NUMBER, _MAX_NUMBER, "the list of prices")
    require(len(multipliers) == question.budgets and len(prices) == table.n, "a step lacks a multiplier or a price")
    gains = [multipliers[budget] * amount // scale for budget, amount in map(question.charge, range(question.entries))]
    changed, bonus = sum(gains) - sum(prices), sum(multipliers)
    for entry, is_kept in fixed.items():
        gains[entry] += bonus if is_kept else -bonus
        changed += bonus * is_kept
    best, met = surpluses(table, gains, prices, count)
    require(met == count, "the number of pieces is not the true one")
    if question.added_states:
        changed -= table.n * max(0, *best.values())
    else:
        changed -= table.n // table.cube_size * _best_cube(best, table.cube_size)
    return changed * scale > question.cap * sum(multipliers)


def _best_cube(best: dict[int, int], labels: int) -> int:
    """The greatest sum over disjoint shapes that make up all labels."""
    sums = [0]
    for whole in range(1, 1 << labels):
        sums.append(max(value + sums[whole ^ shape] for shape, value in best.items() if shape & whole == shape))
    return sums[-1]


def surpluses(table: Table, gains: list[int], prices: list[int], most: int) -> tuple[dict[int, int], int]:
    """The greatest surplus of each shape, as a bit set, and the number of pieces. Rejects if that passes the `most`.

    A *node* `label * n + x` is state x at that label.
    """
    n, labels = table.n, range(table.cube_size)
    alone = [-price for _ in labels for price in prices]
    links: list[defaultdict[int, int]] = [defaultdict(int) for _ in alone]  # what two nodes keep between them
    for entry, gain in enumerate(gains):
        x, (y, i, a) = entry // table.width, table.pin(entry)
        for label in labels:
            source, target = label * n + x, (label & ~(1 << i) | a << i) * n + y
            if source == target:
                alone[source] += gain
            elif x != y and label >> i & 1 != a:
                links[source][target] += gain
                links[target][source] += gain
    of_a_state = sum(1 << label * n for label in labels)
    rivals = [((1 << n) - 1) << label * n | of_a_state << x for label in labels for x in range(n)]
    best, met, full = [-inf] * (1 << len(labels)), 0, (1 << len(labels)) - 1

    def grow(shape: int, surplus: int, options: dict[int, int], barred: int) -> None:
        """All pieces that add some `options` to this one, and no `barred` node. Each option has what it would add."""
        nonlocal met
        met += len(options)
        require(met <= most, "the number of pieces is not the true one")
        while options:
            node, gain = options.popitem()
            barred |= 1 << node  # the pieces with this node are met now, and the others later
            larger, value, closed = shape | 1 << node // n, surplus + gain, barred | rivals[node]
            if value > best[larger]:
                best[larger] = value
            if larger != full:
                left = {other: more for other, more in options.items() if not closed >> other & 1}
                for other, more in links[node].items():
                    if not closed >> other & 1:
                        left[other] = left.get(other, alone[other]) + more
                if left:
                    grow(larger, value, left, closed)

    for node, value in enumerate(alone):
        grow(0, 0, {node: value}, (1 << node) - 1)
    return {shape: int(value) for shape, value in enumerate(best) if value > -inf}, met
