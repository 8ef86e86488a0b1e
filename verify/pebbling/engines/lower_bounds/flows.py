"""Lower bounds on room and on calls, from what must be kept or made again at one moment.

Just before a node is first computed, its ancestors are done and its descendants are not. Each value that is still
needed is then held, or is computed again later from values that are needed in turn. The cheapest choice is a minimum
cut, with a price on room. Its dual is a flow from what is done to what is not, which a linear programme finds. The flow
is rounded down to integers for the checker. Without recomputation it is a widest wavefront.

Below, a chain 0, 1, 2, 3 is read backwards by 4, 5 and 6. Node 4 takes three slots, so 0 and 1 are both made again:

>>> from verify.pebbling.rules import Rules
>>> game = Game([[], [0], [1], [2], [2, 3], [1, 4], [0, 5]], Rules(context=3, memory=0, inputs="free"))
>>> game.compulsory, Moment(game, 4).calls_bound().points
((7, 0), [(9, 0)])
"""

from collections.abc import Collection, Sequence
from fractions import Fraction
from itertools import groupby
from typing import Any

from verify.pebbling.engines.proofs import LowerBound
from verify.pebbling.engines.scheduling.liveness import room_by_step
from verify.pebbling.game import Game

_GRAIN = 1 << 40  # a flow is rounded to such a part of a unit
_WORK = 400_000  # nodes visited to rank the moments


def moments(game: Game, sequence: Sequence[int], most: int = 64) -> list["Moment"]:
    """Steps of a sequence at which much is alive whatever the order, the most promising first.

    They are ranked by what surely waits and by what may, in turn.
    """
    rooms, count = room_by_step(game, sequence), max(4, min(most, _WORK // len(game.parents)))
    steps = [t for t, v in enumerate(sequence) if game.parents[v]]
    fullest = sorted(steps, key=lambda t: -rooms[t])[: count // 2]
    chosen = dict.fromkeys([*fullest, *steps[:: 1 + 2 * len(steps) // count]])
    found = [Moment(game, sequence[t], rooms[t]) for t in chosen]
    rankings = sorted(found, key=lambda m: -m.waiting), sorted(found, key=lambda m: (-m.at_most, -m.waiting))
    return list(dict.fromkeys(moment for pair in zip(*rankings, strict=True) for moment in pair))


class Moment:
    """The moment just before the first compute of `node`, which is no source.

    With no recomputation, `least_room` lies between `waiting` and `at_most`. `known` is a room that is enough.
    """

    def __init__(self, game: Game, node: int, known: int | None = None) -> None:
        self._game, self.node = game, node
        self._done, self._later = _reached([node], game.parents) - {node}, _reached([node], game.children)
        last = max((k + 1 for k, v in enumerate(game.given) if v in self._done), default=0)
        self._fixed = {  # the values that cannot be made again after this moment
            *(game.stored_sources or game.given[:last]),
            *(game.parents[node] if game.rules.recompute else self._done),
        }
        self._result = game.need(node) - game.size(game.parents[node])
        read = {u for v in self._later for u in game.parents[v]}
        begun, needed = self._done | self._fixed, _reached(self._later, game.parents)
        self.waiting = self._result + game.size(read & begun)
        cuts = read - self._later, {u for v in needed - begun for u in game.parents[v]} & begun  # the last and first
        self.at_most = min(self._result + min(map(game.size, cuts)), game.total_size if known is None else known)

    def least_room(self) -> tuple[int, LowerBound]:
        """What context and memory must hold together, and the proof that less is too little."""
        total, proof = self._flow(None)
        return self._result - (-total // _GRAIN), LowerBound("flow", [], proof)

    def calls_bound(self) -> LowerBound:
        game = self._game
        room = game.rules.context + game.usable_memory - self._result
        total, proof = self._flow(room)
        excess, (calls, transfers) = max(0, total - proof["per_size"] * room), game.compulsory
        return LowerBound("flow", [(calls - (-excess // proof["per_cost"]), transfers)], proof)

    def _flow(self, room: int | None) -> tuple[int, dict[str, Any]]:
        """The best flow in integers, and its total. With no room it starts only at values that cannot be made again."""
        game, later = self._game, self._later
        starts = self._fixed if room is None else self._fixed | self._done
        useful = _reached(starts, game.children) & _reached(later, game.parents) - self._fixed
        tails = (u for u in game.order if u not in later and (u in useful or u in self._fixed))
        edges = [(u, v) for u in tails for v in game.children[u] if v in useful]
        price, amounts = self._solved(edges, room)
        per_cost = 0 if room is None else _GRAIN * max(game.sizes)
        scale = per_cost or _GRAIN
        per_size, entering, rounded = int(price * scale), [0] * len(game.parents), []
        for u, leaving in groupby(zip(edges, amounts, strict=True), key=lambda pair: pair[0][0]):
            left = per_size * game.sizes[u]
            if u not in self._fixed:
                left = min(left, entering[u] + per_cost * game.costs[u] * (u in self._done))
            # The edges that end the flow come last and take all that is left, which makes up for rounding.
            for (_, v), amount in sorted(leaving, key=lambda pair: pair[0][1] in later):
                if part := left if v in later else min(int(amount * scale), left):
                    left -= part
                    entering[v] += part
                    rounded.append([u, v, part])
        proof = {"kind": "flow", "node": self.node, "per_size": per_size, "per_cost": per_cost, "edges": rounded}
        return sum(entering[v] for v in later), proof

    def _solved(self, edges: list[tuple[int, int]], room: int | None) -> tuple[Fraction, list[Fraction]]:
        """The price of room and the amount on each edge, or zeros if there is no best flow.

        Row 2v bounds what passes through v, and row 2v + 1 what starts there.
        """
        import highspy

        from verify.runtime import highs

        game, n = self._game, len(self._game.parents)
        size_unit, cost_unit = (1 << max(0, max(numbers).bit_length() - 20) for numbers in (game.sizes, game.costs))
        supplies = [(game.costs[v] / cost_unit if v in self._done and room is not None else 0) for v in range(n)]
        lp = highspy.HighsLp()
        lp.num_col_, lp.num_row_ = len(edges) + 1, 2 * n
        lp.col_cost_ = [*(-float(v in self._later) for _, v in edges), (room or 0) / size_unit]
        lp.col_lower_ = [0.0] * len(edges) + [float(room is None)]
        lp.col_upper_ = [highspy.kHighsInf] * len(edges) + [1.0 if room is None else highspy.kHighsInf]
        lp.row_lower_ = [-highspy.kHighsInf] * (2 * n)
        lp.row_upper_ = [x for v in range(n) for x in (0, highspy.kHighsInf if v in self._fixed else supplies[v])]
        lp.a_matrix_.start_ = [*range(0, 3 * len(edges) + 1, 3), 3 * len(edges) + n]
        lp.a_matrix_.index_ = [*(row for u, v in edges for row in (2 * u, 2 * u + 1, 2 * v + 1)), *range(0, 2 * n, 2)]
        lp.a_matrix_.value_ = [1.0, 1.0, -1.0] * len(edges) + [-size / size_unit for size in game.sizes]
        solver = highs.solver()
        solver.passModel(lp)
        solver.run()
        if solver.getModelStatus() != highspy.HighsModelStatus.kOptimal:
            return Fraction(0), [Fraction(0)] * len(edges)
        unit = size_unit if room is None else cost_unit
        *amounts, price = (Fraction(max(0, x)) * unit for x in solver.getSolution().col_value)
        return price / size_unit, amounts


def _reached(first: Collection[int], links: Sequence[Sequence[int]]) -> set[int]:
    seen, waiting = set(first), list(first)
    while waiting:
        for v in links[waiting.pop()]:
            if v not in seen:
                seen.add(v)
                waiting.append(v)
    return seen
