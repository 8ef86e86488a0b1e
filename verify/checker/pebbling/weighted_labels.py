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

from functools import cache
from typing import Any

from ..reading import field, integers, require
from .backward import Label, Labels, by_values, read_label
from .buckets import Bucket, marks
from .game import Cost, Game
from .weighted import WeightedBackwardSteps


class WeightedLabels(Labels):
    def __init__(self, rules: WeightedBackwardSteps, labels: list[Label], bound: list[Cost]) -> None:
        super().__init__(rules, labels, bound)
        self._alike = by_values(label for label in labels if not label[0] & rules.emitted)
        self._bucket = cache(lambda values: Bucket(rules, self._alike[values]) if rules.is_lazy(values) else None)
        self._identity = list(range(2 * len(rules.parents)))

    def matches(self, made: int, red: int, blue: int, calls: int, transfers: int) -> bool:
        if super().matches(made, red, blue, calls, transfers):
            return True
        if not made or red | blue not in self._alike or (bucket := self._bucket(red | blue)) is None:
            return False
        rules, loads = self.rules, self.rules.forced_loads(red, blue)
        unstored = red & ~(blue | loads)
        net = transfers + rules.size(loads) - rules.size(unstored)
        return not self.bound or bucket.dominates(marks(rules, red ^ loads, unstored), self._identity, calls, net)


def check_closed(rules: WeightedBackwardSteps, texts: list[Any], bound: list[Cost]) -> None:
    """Require a proof that each game that reaches the end of these rules costs at least some point of the bound."""
    labels = [read_label(rules, text) for text in texts]
    WeightedLabels(rules, labels, bound).require_closed(labels)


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
