"""A DAG with its rules, as users give them and as reports speak of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from verify.checker.game import Game, Step
from verify.errors import InputError, counted, located, quoted
from verify.exact import Number, whole
from verify.pebbling.dag import Dag
from verify.pebbling.engines.ledger import Floor

INPUTS = ("memory", "stream", "free")
MAX_SLOTS = 10**18
_INPUT_WORDS = {"memory": "inputs in memory", "stream": "streamed inputs", "free": "computed inputs"}


@dataclass(frozen=True)
class Setting:
    dag: Dag
    game: Game

    @classmethod
    def of(
        cls, dag: Dag, context: Number, memory: Number | None, inputs: str, recompute: bool, sliding: bool
    ) -> "Setting":
        with located("context"):
            red = whole(context, 0, MAX_SLOTS)
        with located("memory"):
            unbounded = memory is None or str(memory).casefold() in ("inf", "∞", "unbounded")
            blue = None if unbounded else whole(memory, 0, MAX_SLOTS)
        if inputs not in INPUTS:
            raise InputError(f"inputs: {quoted(inputs)} is none of {', '.join(INPUTS)}")
        return cls(dag, Game(dag.parents, red, blue, inputs, bool(recompute), bool(sliding)))

    def problem(self, question: str) -> dict[str, Any]:
        rules = {name: getattr(self.game, name) for name in ("context", "memory", "inputs", "recompute", "sliding")}
        if question == "capacity":
            del rules["context"]
        return {"question": question, "dag": self.dag.to_json(), **rules}

    def moves_json(self, moves: Sequence[Step]) -> list[dict[str, str]]:
        names = self.dag.names
        return [
            {"op": op, "node": names[v]} if over is None else {"op": op, "node": names[v], "over": names[over]}
            for op, v, over in moves
        ]

    @property
    def title(self) -> str:
        return self.dag._title or counted(len(self.dag.nodes), "node")

    def rules(self, without: Sequence[str] = ()) -> str:
        game = self.game
        words = [f"C = {game.context:,}"] * ("context" not in without)
        words += ["unbounded S" if game.memory is None else f"S = {game.memory:,}"] * ("memory" not in without)
        words += [_INPUT_WORDS[game.inputs], *["no recomputation"] * (not game.recompute), *["sliding"] * game.sliding]
        return ", ".join(words)

    def description(self, without: Sequence[str] = ()) -> str:
        size = f" ({counted(len(self.dag.nodes), 'node')})" if self.dag._title else ""
        return f"{self.title}{size}, {self.rules(without)}"

    def obstacle(self, floors: Sequence[Floor]) -> str:
        """Why no game finishes."""
        game, names, causes = self.game, self.dag.names, []
        if game.context < game.least_context:
            v = max(range(len(names)), key=lambda v: len(game.parents[v]))
            result = "" if game.sliding else ", and needs a slot of its own beside them"
            reads = f"reads {counted(len(game.parents[v]), 'value')} from context{result}"
            causes.append(f"node {quoted(names[v])} {reads if game.parents[v] else 'needs a slot of context'}")
        if game.memory is not None and game.memory < game.least_memory:
            kind, when = ("source", "start") if len(game.given) == game.least_memory else ("sink", "end")
            causes.append(f"memory must hold {counted(game.least_memory, kind)} at the {when}")
        slots = f"{counted(game.context + (game.memory or 0), 'slot')} of context and memory"
        fronts = [front for floor in floors if isinstance(floor.proof, list) for front in floor.proof]
        if front := max(fronts, key=lambda front: len(front["paths"]), default=None):
            alive = f"{len(front['paths']):,} values are still needed"
            causes.append(f"just after {quoted(names[front['above'][0]])} is made, {alive}, and there are {slots}")
        return "; ".join(causes) or f"no order of moves gets by on {slots}, as a search of all positions shows"
