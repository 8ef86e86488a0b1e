"""The best schedules and floors so far. The solver's process and the caller's each keep a copy."""

from array import array
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any

from verify.checker.pebbling.floors import implies, joined, pareto, plain_floor
from verify.checker.pebbling.game import Cost, Game, Step, replay
from verify.pebbling.engines.scheduling.moves import Action, with_drops


def cost_json(cost: Cost) -> dict[str, Any]:
    return {"calls": cost[0], "transfers": cost[1]}


@dataclass(frozen=True)
class LabelSet:
    """The closed labels of a search, packed: two masks of `size` bytes and two integers of `cost_code` for each."""

    size: int
    positions: bytes
    costs: bytes
    cost_code: str
    kind: str
    symmetries: Sequence[Sequence[int]] = ()

    def lines(self) -> list[str]:
        data, size, costs = self.positions, self.size, array(self.cost_code, self.costs)
        masks = [int.from_bytes(data[k : k + size], "little") for k in range(0, len(data), size)]
        return [f"{masks[k]:x} {masks[k + 1]:x} {costs[k]} {costs[k + 1]}" for k in range(0, len(costs), 2)]


@dataclass(frozen=True)
class Toll:
    """The labels show that computing the node takes that many transfers, or with None that it cannot be done."""

    node: int
    transfers: int | None
    labels: LabelSet

    def to_json(self) -> dict[str, Any]:
        return {"node": self.node, "transfers": self.transfers, "labels": self.labels.lines()}


@dataclass(frozen=True)
class Floor:
    """A lower bound, and its proof if the checker can have one. It replaces the last of the same source."""

    source: str
    points: list[Cost]
    proof: LabelSet | list[dict[str, Any]] | None
    tolls: Sequence[Toll] = ()  # on which weighted labels rest

    def to_json(self) -> dict[str, Any]:
        if isinstance(self.proof, LabelSet):
            part = {"kind": self.proof.kind, "floor": list(map(cost_json, self.points)), "labels": self.proof.lines()}
            if self.proof.kind == "reduced-labels":
                return part | {"symmetries": list(map(list, self.proof.symmetries))}
            return part | {"tolls": [toll.to_json() for toll in self.tolls]}
        return {"kind": "wavefronts", "wavefronts": self.proof}


@dataclass(frozen=True)
class Played:
    """A finished game."""

    cost: Cost
    moves: Sequence[Step]


class Ledger:
    def __init__(self, game: Game, report: Callable[[Played | Floor], None] = lambda event: None) -> None:
        self.game, self._report = game, report
        self.schedules: dict[Cost, Sequence[Step]] = {}  # by rising calls
        self.floor = plain_floor(game)
        self._floors: dict[str, Floor] = {}

    @property
    def points(self) -> list[Cost]:
        return list(self.schedules)

    @property
    def settled(self) -> bool:
        return self.floor == self.points

    def offer(self, actions: Sequence[Action] | None) -> Cost | None:
        """Take a schedule if it adds to the frontier, once the checker has replayed it. Returns its cost."""
        if actions is None:
            return None
        if weights := self.game.weights:
            calls = sum(weights.costs[v] for op, v in actions if op == "compute")
            cost = calls, sum(weights.sizes[v] for op, v in actions if op in ("load", "store"))
        else:
            ops = [op for op, _ in actions]
            cost = ops.count("compute"), ops.count("load") + ops.count("store")
        if not implies([cost], self.points):
            moves = with_drops(self.game, actions)
            self.take(Played(replay(self.game, moves), moves))
        return cost

    def take(self, event: Played | Floor) -> None:
        if isinstance(event, Played):
            schedules = {event.cost: event.moves} | self.schedules
            self.schedules = {cost: schedules[cost] for cost in pareto(schedules)}
        else:
            self._floors[event.source] = event
            self.floor = self._joined(self._floors.values())
        if not implies(self.points, self.floor):
            raise RuntimeError("an engine proved a bound that a schedule beats")
        self._report(event)

    def _joined(self, floors: Iterable[Floor]) -> list[Cost]:
        return reduce(joined, (floor.points for floor in floors), plain_floor(self.game))

    def sources(self) -> list[Floor]:
        """Enough of the floors to make up the whole, and proved ones where those do."""
        needed = list(self._floors.values())
        for floor in sorted(needed, key=lambda floor: floor.proof is not None):
            rest = [other for other in needed if other is not floor]
            needed = rest if self._joined(rest) == self.floor else needed
        return needed


def proof_json(floors: Sequence[Floor]) -> list[dict[str, Any]] | None:
    """What a certificate holds of a lower bound: all its parts, or nothing."""
    return None if any(floor.proof is None for floor in floors) else [floor.to_json() for floor in floors]
