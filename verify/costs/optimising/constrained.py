"""The cheapest cut within a failure budget, where the steps differ: a constrained shortest path.

Call minus the logarithm of a chance to be right a *risk*. The risks of segments add up, and the budget caps their sum.

First the budget is relaxed in Lagrange's way. For any price, the least of cost + price × (risk - allowed risk) over all
cuts is a lower bound, and it is a plain shortest path. Each round takes the price at which a cheap cut that is over the
budget ties with a safe one, and replaces one of the two. If they cost 10 and 12 at risks of 0.3 and 0.1, that is 10.

A gap usually remains. On a short chain it is closed by labels: from the end backwards, each place keeps the Pareto set
of the cost and the risk of the ways to cut the rest. A label is dropped once the bound shows that it cannot win.
"""

from collections import Counter
from collections.abc import Iterator
from fractions import Fraction
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

from flint import arb, ctx

from verify.costs.numerics.quantities import Quantity, compare, number, quantity, within
from verify.costs.optimising.placement import Graph, Paths
from verify.costs.steps import Cut, KeptSteps, surplus

MAX_LABELS = 100_000  # made in one search
_ROUNDS = 12
_MAX_PRICE_BITS = 200_000


class Placed(NamedTuple):
    """The ends of the segments of the best cut found.

    `lower` is None if that is the cheapest, and else bounds the cost of the cheapest. `paths` are those that prove it,
    with `labels` labels on top.
    """

    ends: list[int]
    lower: Quantity | None
    paths: Paths | None
    labels: int = 0


class _Label(NamedTuple):
    """A way to cut the rest of the chain."""

    cost: Any
    risk: Any
    ends: tuple[int, ...]


def best_placement(steps: KeptSteps, budget: Fraction | None, upper: Quantity | None) -> Placed:
    """A check after every step must meet the budget. No effort is spent on cuts that cost more than `upper`."""
    graph = Graph(steps)
    paths = graph.shortest_paths()
    if budget is None or within(steps.failure(_cut(steps, paths.ends)), budget):
        return Placed(paths.ends, None, paths) if paths.is_complete else Placed(paths.ends, steps.least_cost, None)
    with ctx.workprec(graph.bits):
        return _Search(graph, budget, upper).best(paths)


def _cut(steps: KeptSteps, ends: list[int] | tuple[int, ...]) -> Cut:
    return Counter(steps.chain.content(start, end) for start, end in pairwise(ends))


class _Search:
    def __init__(self, graph: Graph, budget: Fraction, upper: Quantity | None) -> None:
        self._graph, self._steps, self._budget, self._ceiling = graph, graph.steps, budget, upper
        self._allowed = (graph.steps.hidden_survival / (1 - budget)).at(graph.bits).log()
        self._labels = 0

    def _meets(self, label: _Label) -> bool:
        if label.risk < self._allowed or label.risk > self._allowed:
            return bool(label.risk < self._allowed)
        return within(self._steps.failure(_cut(self._steps, label.ends)), self._budget)

    def _risk(self, start: int, end: int) -> Any:
        return self._graph.risk(self._graph.clean[end] / self._graph.clean[start])

    def _label(self, ends: list[int]) -> _Label:
        edges = list(pairwise(ends))
        return _Label(sum(self._graph.edge(*e) for e in edges), sum(self._risk(*e) for e in edges), tuple(ends))

    def best(self, unpriced: Paths) -> Placed:
        n, bits = self._graph.n, self._graph.bits
        safe, cheap = self._label(list(range(n + 1))), self._label(unpriced.ends)
        top = arb("inf") if self._ceiling is None else self._ceiling.at(bits)
        best, proof, lower = safe, unpriced, unpriced.distance[n].lower()
        for _ in range(_ROUNDS):
            price = _rounded((safe.cost - cheap.cost) / (cheap.risk - safe.risk))
            if lower > top or not price:
                break
            paths, weight = self._graph.shortest_paths(price), number(price, bits)
            found = self._label(paths.ends)
            bound = (paths.distance[n] - weight * self._allowed).lower()
            if paths.is_complete and (bound > lower or not proof.is_complete):
                proof, lower = paths, bound
            if found.ends in (safe.ends, cheap.ends):
                break
            safe, cheap = (found, cheap) if self._meets(found) else (safe, found)
            best = safe if safe.cost < best.cost else best
        if not proof.is_complete or not lower > 0:
            return Placed(list(best.ends), self._steps.least_cost, None)
        if not lower > top and not self._steps.is_relaxed and n * n <= 2 * MAX_LABELS:
            finished = self._complete_labels(proof, top.min(best.cost) if top.is_finite() else best.cost)
            if finished is not None:
                for label in filter(self._meets, finished):
                    best = label if self._order(label, best, "cost") < 0 else best
                cost = self._steps.cost(_cut(self._steps, best.ends))
                beaten = self._ceiling is not None and cost > self._ceiling
                return Placed(list(best.ends), self._ceiling if beaten else None, proof, self._labels)
        mantissa, exponent = lower.man_exp()
        return Placed(list(best.ends), quantity(int(mantissa)) * quantity(2) ** int(exponent), proof)

    def _complete_labels(self, paths: Paths, upper: Any) -> list[_Label] | None:
        """Cuts among which is a cheapest within the budget, unless it is over `upper`. None if there are too many."""
        graph, price = self._graph, number(paths.price, self._graph.bits)
        least_risk = list(accumulate((self._risk(i, i + 1) for i in range(graph.n)), initial=arb(0)))
        limit = upper + price * self._allowed
        labels: list[list[_Label]] = [[] for _ in range(graph.n)] + [[_Label(arb(0), arb(0), (graph.n,))]]
        for end in range(graph.n, 0, -1):
            kept = list(self._pareto_set(labels[end]))
            for start in range(end) if kept else ():
                self._labels += len(kept)
                if self._labels > MAX_LABELS:
                    return None
                cost, risk = graph.edge(start, end), self._risk(start, end)
                room = self._allowed - least_risk[start] - risk
                slack = limit - paths.distance[start] - cost - price * risk
                labels[start] += [
                    _Label(label.cost + cost, label.risk + risk, (start, *label.ends))
                    for label in kept
                    if not (label.risk > room or label.cost + price * label.risk > slack)
                ]
        return labels[0]

    def _pareto_set(self, labels: list[_Label]) -> Iterator[_Label]:
        """The order is only a guide. A label is dropped if it is proved no better than the last that was kept."""
        last = None
        for label in sorted(labels, key=lambda label: label.cost.mid()):
            if last is None or self._order(label, last, "risk") < 0 or self._order(label, last, "cost") < 0:
                yield (last := label)

    def _order(self, one: _Label, other: _Label, figure: str) -> int:
        """The sign of the difference in cost or in risk."""
        a, b = getattr(one, figure), getattr(other, figure)
        if a < b or a > b:
            return 1 if a > b else -1
        steps, cuts = self._steps, [_cut(self._steps, label.ends) for label in (one, other)]
        if figure == "cost":
            return steps.compare(cuts[0], cuts[1])
        return compare(steps.visible_survival(surplus(cuts[1], cuts[0])), steps.visible_survival(surplus(*cuts)))


def _rounded(price: Any) -> Fraction | None:
    """A short fraction near a price, if that is positive and of a size to write out. Any price gives a true bound."""
    if not price > 0:
        return None
    mantissa, exponent = map(int, price.mid().man_exp())
    excess = max(0, mantissa.bit_length() - 48)
    return (mantissa >> excess) * Fraction(2) ** (exponent + excess) if abs(exponent) < _MAX_PRICE_BITS else None
