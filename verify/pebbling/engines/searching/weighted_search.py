"""A search of a weighted game, and the choice between the two kinds."""

from typing import Any

from verify.checker.pebbling.game import Cost, Game
from verify.checker.pebbling.regression import Regression, Undoing, bits
from verify.checker.pebbling.weighted import WeightedRegression
from verify.pebbling.engines.scheduling.moves import Action, making
from verify.pebbling.engines.searching import weighted_kernel
from verify.pebbling.engines.searching.astar import GOAL, UNLIMITED
from verify.pebbling.engines.searching.search import Effort, Search


class WeightedSearch(Search):
    _plain = weighted_kernel
    _kind, _cost_code, _most_known = "weighted-labels", "q", 4096
    _reduces = False
    _rules: WeightedRegression

    def _new_board(self, kinds: list[int], beam: int) -> Any:
        rules, game, n = self._rules, self._rules.game, len(self._rules.parents)
        costs, tolls = [rules.cost(1 << v) for v in range(n)], [rules.tolls.get(v, 0) for v in range(n)]
        kinds = [*kinds, sum(1 << v for v in rules.tolls)]
        limits = n, min(game.context, game.total_size), rules.memory, game.recompute, game.sliding, self._priced, beam
        return weighted_kernel.Board(rules.parents, rules.ancestors, kinds, list(game.sizes), costs, tolls, *limits)

    def _first_key(self) -> Cost:
        return self._labels.keys[0], self._labels.keys[1] >> weighted_kernel.TIE_BITS

    def found_transfers(self) -> int:
        """Those of the game through the start that has just been found."""
        labels, goal = self._labels, self._labels.tally[GOAL]
        return labels.costs[2 * goal + 1] + self._rules.size(labels.positions[2 * goal])

    def _actions(self, steps: list[Undoing]) -> list[Action]:
        rules = self._rules
        positions = [*(step[1:3] for step in steps), rules.end]
        actions = _each("load", positions[0][0])
        for (v, red, blue, _, paid), (next_red, next_blue) in zip(steps, positions[1:], strict=True):
            loads, stores = next_red & ~red & ~v, next_blue & ~blue & ~rules.emitted
            if not v:
                actions += _each("load", loads) + _each("store", stores)
                continue
            if rest := paid - rules.size(loads | stores):  # a predecessor was slid over, and is loaded again
                kept = rules.parents[v.bit_length() - 1] & next_red & blue
                loads |= next(u for u in bits(kept) if rules.size(u) == rest)
            actions += [making(rules.game, v.bit_length() - 1), *_each("store", stores), *_each("load", loads)]
        return actions


def _each(op: str, nodes: int) -> list[Action]:
    return [(op, v.bit_length() - 1) for v in bits(nodes)]


def rules_of(game: Game) -> Regression:
    return WeightedRegression(game) if game.weights else Regression(game)


def search_of(
    rules: Regression, effort: Effort, max_bytes: int, *, priced: bool = True, beam: int = UNLIMITED
) -> Search:
    return (WeightedSearch if rules.game.weights else Search)(rules, effort, max_bytes, priced=priced, beam=beam)
