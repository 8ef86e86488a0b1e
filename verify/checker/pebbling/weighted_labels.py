"""Proofs by labels for a game with weights. `backward` says what a label is, and `weighted` has the steps.

Each step back from a label must reach the bound by the heuristic, or be matched by a label of the same position that
costs no more. As in `reduced`, a label with the same values in other colours may match too. Say a label needs x red,
with 50 transfers from there to the end. A step reaches the same position but with x blue, with 60 transfers to the end.
If x has size 10 or less, a game that gets there could load x and be at the label, at no greater cost.

The argument. A label claims that every game that reaches its position, and then pays the label's cost, costs at least
the bound. Call a move *productive* if it is a compute or an arrival. Of the games that refute a claim, take one with
the fewest productive moves, and of those one with the fewest transfers, counted as moves. It ends with a step, by the
lemmas of `weighted`, and the rest of it is smaller in this order. If the heuristic takes the step to the bound, the
game refutes nothing. If a label matches it, the rest refutes that label's claim, which cannot be.

6. *Dominance,* after a productive step only. First the forced loads of lemma 4 are undone. Let a label then hold the
   same values, and let memory have room for them all. A game goes on to the label's position by storing what that has
   blue, evicting what it has not red, and loading the rest, which fits as the label does. This adds transfers, but the
   game has lost a productive move, so it is still smaller.

If the bound is the empty list, the claim is that no game arrives at all, and costs play no part.
"""

from functools import partial
from math import inf
from typing import Any

from ..reading import Rejected, field, integers, require
from .backward import Label, Position, read_label
from .game import Cost, Game
from .weighted import WeightedBackwardSteps


class WeightedLabels:
    def __init__(self, rules: WeightedBackwardSteps, labels: list[Label], bound: list[Cost]) -> None:
        self._rules, self._bound = rules, bound
        self._by_position: dict[Position, list[Cost]] = {}
        self._by_values: dict[int, list[Label]] = {}
        for label in sorted(labels, key=lambda label: label[3]):  # the cheapest are the likeliest to match
            red, blue, calls, transfers = label
            self._by_position.setdefault((red, blue), []).append((calls, transfers))
            if rules.is_lazy(red | blue) and not red & rules.emitted:
                self._by_values.setdefault(red | blue, []).append(label)
        self._enough = rules.cached(lambda calls: min((t for c, t in bound if c <= calls), default=None))

    def _spare(self, calls: int, transfers: int, more_calls: int = 0) -> float:
        """The further transfers that take this cost to the bound."""
        return inf if (enough := self._enough(calls + more_calls)) is None else enough - transfers

    def cover(self, productive: int, red: int, blue: int, calls: int, transfers: int) -> None:
        """Require that a position, with that cost to the end, is matched by a label or must reach the bound."""
        for c, t in self._by_position.get((red, blue), ()):
            if c <= calls and t <= transfers:
                return
        rules, size = self._rules, self._rules.size
        more_calls, more_transfers = rules.heuristic(red, blue)
        if more_transfers >= self._spare(calls, transfers, more_calls):
            return
        loads = rules.forced_loads(red, blue)
        red, blue, transfers = red ^ loads, blue | loads, transfers + size(loads)
        for r, b, c, t in self._by_values.get(red | blue, ()) if productive else ():
            if (c <= calls and t + size(r & ~red | b & ~blue) <= transfers) or not self._bound:
                return
        raise Rejected("the labels are not closed: a cheaper game may exist")

    def cover_steps(self, red: int, blue: int, c: int, t: int) -> None:
        rules = self._rules
        calls, transfers = rules.heuristic(red, blue, node_bounds=False)
        steps = rules.forced_step(red, blue) or rules.choices(red, blue, partial(self._spare, c + calls, t + transfers))
        for v, r, b, calls, transfers in steps:
            self.cover(v, r, b, c + calls, t + transfers)


def check_closed(rules: WeightedBackwardSteps, texts: list[Any], bound: list[Cost]) -> None:
    """Require a proof that each game that reaches the end of these rules costs at least some point of the bound."""
    labels = [read_label(rules, text) for text in texts]
    known = WeightedLabels(rules, labels, bound)
    known.cover(True, *rules.end, 0, 0)
    for label in labels:
        known.cover_steps(*label)


def check_weighted_labels(game: Game, part: dict[str, Any], bound: list[Cost]) -> None:
    """Require each node's bound to be proved with those before it, and the game's with them all."""
    rules = WeightedBackwardSteps(game)
    for claim in field(part, "tolls", list):
        (v,) = integers([field(claim, "node", int)], 0, len(game.parents), "a node with a bound")
        require(game.parents[v], "a source has a bound of its own")
        least = None if claim.get("transfers", "absent") is None else field(claim, "transfers", int)
        check_closed(rules.until(v), field(claim, "labels", list), [] if least is None else [(0, least)])
        if least is None:
            return  # v cannot be computed, so every bound holds
        rules.add_node_bound(v, least)
    check_closed(rules, field(part, "labels", list), bound)
