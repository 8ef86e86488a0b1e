"""A DAG with its rules, under the user's own names: what reports and certificates say of a game."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import Any

from verify.errors import counted, quoted
from verify.pebbling.dag import Dag
from verify.pebbling.engines.lower_bounds.wavefronts import width_of
from verify.pebbling.engines.proofs import LowerBound, Wavefront
from verify.pebbling.game import Cost, Game, Paid, Step
from verify.pebbling.money import TokenPrices, money_text
from verify.pebbling.rules import Rules
from verify.pebbling.weights import Weighing
from verify.reading.amounts import Amount, amount, amount_json


@dataclass(frozen=True)
class Setting:
    dag: Dag
    game: Game
    notes: tuple[str, ...] = ()  # on weights that are ignored or missing
    scale: int = 1  # the game's costs are the user's times this, which makes them whole
    token_prices: TokenPrices | None = None  # if the costs are money

    @classmethod
    def of(cls, dag: Dag, rules: Rules, weighing: Weighing | None = None) -> "Setting":
        weights, notes, scale = weighing.applied(dag) if weighing else (None, (), 1)
        return cls(dag, Game(dag.parents, rules, weights), notes, scale, weighing.prices if weighing else None)

    def calls(self, counted_by_game: int) -> Amount:
        """Calls in the user's own costs. All that a result holds is in those, and all that a solver sees is whole."""
        return counted_by_game if self.scale == 1 else amount(Fraction(counted_by_game, self.scale))

    def cost(self, counted_by_game: Cost) -> Paid:
        return self.calls(counted_by_game[0]), counted_by_game[1]

    def money(self, calls: Amount, transfers: int) -> Fraction | None:
        return self.token_prices.money(calls, transfers) if self.token_prices else None

    def spent(self, calls: Amount, transfers: int) -> str:
        """A schedule's cost in words."""
        if (money := self.money(calls, transfers)) is not None:
            return f"{money_text(money)} in money, with {counted(transfers, 'transfer')}"
        return f"{counted(calls, 'call')} and {counted(transfers, 'transfer')}"

    def resized(self, capacity: str, size: int) -> "Setting":
        return replace(self, game=self.game.resized(capacity, size))

    def problem(self, question: str) -> dict[str, Any]:
        """The instance, as a certificate states it."""
        rules = self.game.rules.to_json()
        if question == "capacity":
            del rules["context"]
        dag = self.dag._shape()
        if self.game.weights:
            rules["weighted"] = True
            dag["sizes"] = dict(zip(self.dag.names, self.game.sizes, strict=True))
            dag["costs"] = {
                name: amount_json(self.calls(cost)) for name, cost in zip(self.dag.names, self.game.costs, strict=True)
            }
        if self.token_prices:
            rules["price"] = self.token_prices.to_json()
        return {"question": question, "dag": dag, **rules}

    def replay_effort(self, moves: int) -> int:
        """What the checker takes to read the DAG and play so many moves. Finding the moves has taken more."""
        return 6 * (len(self.game.parents) + moves)

    def moves_json(self, moves: Sequence[Step]) -> list[dict[str, str]]:
        names = self.dag.names
        return [
            {"op": op, "node": names[v]} if over is None else {"op": op, "node": names[v], "over": names[over]}
            for op, v, over in moves
        ]

    def spelled(self, move: Step) -> str:
        (op, v, over), names = move, self.dag._shown
        return f"{op} {names[v]}" if over is None else f"{op} {names[v]} over {names[over]}"

    @property
    def title(self) -> str:
        return self.dag._title or counted(len(self.dag.nodes), "node")

    def rules(self, without: Sequence[str] = ()) -> str:
        return self.game.rules.in_words(without) + ", weighted" * bool(self.game.weights)

    def description(self, without: Sequence[str] = ()) -> str:
        size = f" ({counted(len(self.dag.nodes), 'node')})" if self.dag._title else ""
        return f"{self.title}{size}, {self.rules(without)}"

    def obstacle(self, refutation: Sequence[LowerBound]) -> str:
        """Why no game finishes."""
        room = f"{self.game.rules.context + (self.game.rules.memory or 0):,} of context and memory"
        for proof in (part.proof for part in refutation if isinstance(part.proof, dict) and not part.points):
            if proof["kind"] == "flow":
                node = quoted(self.dag._shown[proof["node"]])
                return f"what is still needed when {node} is made does not fit into {room}"
            if proof["kind"] == "infeasible-subgraph":
                node = quoted(self.dag._shown[max(proof["nodes"], key=self.game.need)])
                return f"{len(proof['nodes'])} nodes around {node} do not get by on {room}, as a search of them shows"
        fronts = [front for part in refutation if isinstance(part.proof, list) for front in part.proof]
        front = max(fronts, key=lambda front: width_of(self.game, front), default=None)
        return self._lack_of_room(front) if self.game.weights else self._lack_of_slots(front)

    def _lack_of_room(self, front: Wavefront | None) -> str:
        game, names, causes = self.game, self.dag._shown, []
        if game.rules.context < game.least_context:
            v = max(range(len(names)), key=game.need)
            reads = f" and reads values of size {game.size(game.parents[v]):,}" * bool(game.parents[v])
            needs = f"so it needs a context of {game.need(v):,}"
            causes.append(f"node {quoted(names[v])} has size {game.sizes[v]:,}{reads}, {needs}{self._culprit(v)}")
        if game.rules.memory is not None and game.rules.memory < game.least_memory:
            kind, when = ("sources", "start") if game.size(game.given) == game.least_memory else ("sinks", "end")
            causes.append(f"memory must hold {kind} of size {game.least_memory:,} at the {when}")
        room = f"{game.rules.context + (game.rules.memory or 0):,} of context and memory"
        if front:
            alive = f"values of size {width_of(game, front):,} or more are still needed"
            causes.append(f"just after {quoted(names[front['above'][0]])} is made, {alive}, against {room}")
        return "; ".join(causes) or f"no order of moves gets by on {room}, as a search of all positions shows"

    def _culprit(self, v: int) -> str:
        """Name an operand that is most of what a step needs, such as an embedding table."""
        game, names = self.game, self.dag._shown
        u = max(game.parents[v], key=game.sizes.__getitem__, default=v)
        if u == v or 2 * game.sizes[u] <= game.size(game.parents[v]) + game.sizes[v]:
            return ""
        beyond = ", which alone does not fit" * (game.sizes[u] > game.rules.context)
        return f"; most of that is one operand, {quoted(names[u])}, of size {game.sizes[u]:,}{beyond}"

    def _lack_of_slots(self, front: Wavefront | None) -> str:
        game, names, causes = self.game, self.dag._shown, []
        if game.rules.context < game.least_context:
            v = max(range(len(names)), key=lambda v: len(game.parents[v]))
            result = "" if game.rules.sliding else ", and needs a slot of its own beside them"
            reads = f"reads {counted(len(game.parents[v]), 'value')} from context{result}"
            causes.append(f"node {quoted(names[v])} {reads if game.parents[v] else 'needs a slot of context'}")
        if game.rules.memory is not None and game.rules.memory < game.least_memory:
            kind, when = ("source", "start") if len(game.given) == game.least_memory else ("sink", "end")
            causes.append(f"memory must hold {counted(game.least_memory, kind)} at the {when}")
        slots = f"{counted(game.rules.context + (game.rules.memory or 0), 'slot')} of context and memory"
        if front:
            alive = f"{len(front['paths']):,} values are still needed"
            causes.append(f"just after {quoted(names[front['above'][0]])} is made, {alive}, and there are {slots}")
        return "; ".join(causes) or f"no order of moves gets by on {slots}, as a search of all positions shows"
