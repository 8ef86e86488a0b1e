"""A DAG with its rules, as users give them and as reports speak of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from verify.checker.pebbling.game import Game, Step
from verify.errors import InputError, counted, located, quoted
from verify.exact import Number, whole
from verify.pebbling.dag import Dag
from verify.pebbling.engines.floors.wavefronts import width_of
from verify.pebbling.engines.ledger import Floor
from verify.pebbling.weights import Weighing

INPUTS = ("memory", "stream", "free")
MAX_SLOTS = 10**18
_INPUT_WORDS = {"memory": "inputs in memory", "stream": "streamed inputs", "free": "computed inputs"}


@dataclass(frozen=True)
class Setting:
    dag: Dag
    game: Game
    notes: tuple[str, ...] = ()  # on weights that are ignored or missing

    @classmethod
    def of(
        cls,
        dag: Dag,
        context: Number,
        memory: Number | None,
        inputs: str,
        recompute: bool,
        sliding: bool,
        weighing: Weighing | None = None,
    ) -> "Setting":
        with located("context"):
            red = whole(context, 0, MAX_SLOTS)
        with located("memory"):
            unbounded = memory is None or str(memory).casefold() in ("inf", "∞", "unbounded")
            blue = None if unbounded else whole(memory, 0, MAX_SLOTS)
        if inputs not in INPUTS:
            raise InputError(f"inputs: {quoted(inputs)} is none of {', '.join(INPUTS)}")
        weights, notes = weighing.applied(dag) if weighing else (None, ())
        return cls(dag, Game(dag.parents, red, blue, inputs, bool(recompute), bool(sliding), weights), notes)

    def problem(self, question: str) -> dict[str, Any]:
        rules = {name: getattr(self.game, name) for name in ("context", "memory", "inputs", "recompute", "sliding")}
        if question == "capacity":
            del rules["context"]
        dag = self.dag._shape()
        if self.game.weights:
            rules["weighted"] = True
            dag |= {key: dict(zip(self.dag.names, w, strict=True)) for key, w in self.game.weights._asdict().items()}
        return {"question": question, "dag": dag, **rules}

    def moves_json(self, moves: Sequence[Step]) -> list[dict[str, str]]:
        names = self.dag.names
        return [
            {"op": op, "node": names[v]} if over is None else {"op": op, "node": names[v], "over": names[over]}
            for op, v, over in moves
        ]

    def spelled(self, move: Step) -> str:
        (op, v, over), names = move, self.dag.names
        return f"{op} {names[v]}" if over is None else f"{op} {names[v]} over {names[over]}"

    @property
    def title(self) -> str:
        return self.dag._title or counted(len(self.dag.nodes), "node")

    def rules(self, without: Sequence[str] = ()) -> str:
        game = self.game
        words = [f"C = {game.context:,}"] * ("context" not in without)
        words += ["unbounded S" if game.memory is None else f"S = {game.memory:,}"] * ("memory" not in without)
        words += [_INPUT_WORDS[game.inputs], *["no recomputation"] * (not game.recompute), *["sliding"] * game.sliding]
        return ", ".join(words + ["weighted"] * bool(game.weights))

    def description(self, without: Sequence[str] = ()) -> str:
        size = f" ({counted(len(self.dag.nodes), 'node')})" if self.dag._title else ""
        return f"{self.title}{size}, {self.rules(without)}"

    def obstacle(self, floors: Sequence[Floor]) -> str:
        """Why no game finishes."""
        fronts = [front for floor in floors if isinstance(floor.proof, list) for front in floor.proof]
        front = max(fronts, key=lambda front: width_of(self.game, front), default=None)
        return self._lack_of_room(front) if self.game.weights else self._lack_of_slots(front)

    def _lack_of_room(self, front: dict[str, Any] | None) -> str:
        game, names, causes = self.game, self.dag.names, []
        if game.context < game.least_context:
            v = max(range(len(names)), key=game.need)
            reads = f" and reads values of size {game.size(game.parents[v]):,}" * bool(game.parents[v])
            needs = f"so it needs a context of {game.need(v):,}"
            causes.append(f"node {quoted(names[v])} has size {game.sizes[v]:,}{reads}, {needs}")
        if game.memory is not None and game.memory < game.least_memory:
            kind, when = ("sources", "start") if game.size(game.given) == game.least_memory else ("sinks", "end")
            causes.append(f"memory must hold {kind} of size {game.least_memory:,} at the {when}")
        room = f"{game.context + (game.memory or 0):,} of context and memory"
        if front:
            alive = f"values of size {width_of(game, front):,} or more are still needed"
            causes.append(f"just after {quoted(names[front['above'][0]])} is made, {alive}, against {room}")
        return "; ".join(causes) or f"no order of moves gets by on {room}, as a search of all positions shows"

    def _lack_of_slots(self, front: dict[str, Any] | None) -> str:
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
        if front:
            alive = f"{len(front['paths']):,} values are still needed"
            causes.append(f"just after {quoted(names[front['above'][0]])} is made, {alive}, and there are {slots}")
        return "; ".join(causes) or f"no order of moves gets by on {slots}, as a search of all positions shows"
