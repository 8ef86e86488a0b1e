"""All DAGs by their number of nodes, under one set of rules, cut into shards."""

import random
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import partial
from math import prod
from typing import Any

from verify.pebbling.dag import Dag
from verify.pebbling.engines import tuned
from verify.pebbling.engines.bounds import Bounds
from verify.pebbling.game import Game
from verify.pebbling.rules import Rules
from verify.search.dags.classes import Masks, choices, class_count, classes, shapes
from verify.search.dags.local import Score, climb, parents_of
from verify.search.digests import digest
from verify.search.evaluation import box_at
from verify.search.families import rows_in, shard_of
from verify.search.goals import Goal, Instance, Status, Value
from verify.search.intervals import INF, End, Interval, Undefined
from verify.search.scores import score
from verify.search.shards import Find, Job, Stage, Tally, cell, result_cell

SHAPE = ("n", "edges", "sources", "sinks", "indegree", "outdegree", "depth")
FRONTIER = ("min_calls", "min_transfers", "points")
NAMES, FLAGS = (*SHAPE, "C", *FRONTIER), ("connected",)
COLUMNS = ("n", "predecessors", *SHAPE[1:], *FLAGS, *FRONTIER, "result")
_SHARD, _MAX_PARTS = 3000, 4096
_ALWAYS_ENUMERATED = 6  # nodes, even in a search from given DAGs
_CLIMBS = 8


def dag_of(masks: Masks) -> Dag:
    return Dag(tuple(f"v{v}" for v in range(len(masks))), tuple(map(parents_of, masks)))


def shape_of(masks: Masks) -> dict[str, End]:
    n, degrees, uses = len(masks), [mask.bit_count() for mask in masks], [0] * len(masks)
    depths, pieces = list[int](), list[int]()
    for v, mask in enumerate(masks):
        depths.append(max((depths[u] + 1 for u in parents_of(mask)), default=0))
        for u in parents_of(mask):
            uses[u] += 1
        pieces = [piece for piece in pieces if not piece & mask] + [1 << v | sum(p for p in pieces if p & mask)]
    figures = n, sum(degrees), degrees.count(0), uses.count(0), max(degrees), max(uses), max(depths)
    return {**dict(zip(SHAPE, figures, strict=True)), "connected": len(pieces) == 1}


@dataclass(frozen=True)
class Dags:
    """`rules` is None if the goal is of shapes alone. Local search starts from the `given` DAGs."""

    goal: Goal
    max_nodes: int
    rules: Rules | None
    table: bool
    min_nodes: int = 1
    given: tuple[Masks, ...] = ()
    effort: int = 1
    seed: int = 0
    _judgements: dict[object, tuple[Status, Value | None]] = field(default_factory=dict)
    _by_box: dict[object, Status] = field(default_factory=dict)

    @property
    def sizes(self) -> range:
        return range(self.min_nodes, self.max_nodes + 1)

    @property
    def _ordered_sources(self) -> bool:
        """Streamed sources arrive in their order, so they cannot be renamed."""
        return bool(self.rules and self.rules.inputs == "stream")

    def settings(self) -> dict[str, Any]:
        rules = self.rules.to_json() if self.rules else dict.fromkeys(Rules(0).to_json())
        aim = {"from": digest(self.given), "effort": self.effort, "seed": self.seed} if self.given else {"from": None}
        return {"kind": "dags", **rules, "table": self.table, "family": None, **aim}

    def _box(self, n: int) -> dict[str, Interval]:
        box: dict[str, Interval] = dict.fromkeys((*NAMES, *FLAGS), (0, INF))
        return box | {"n": (n, n), "C": (self.rules.context,) * 2 if self.rules else (0, INF)}

    def is_ruled_out(self, n: int) -> bool:
        """Whether the size alone fails the hypotheses."""
        return self.goal.rules_out(self._box(n))

    def is_enumerated(self, n: int) -> bool:
        return not self.given or n <= _ALWAYS_ENUMERATED

    def _widest(self, n: int) -> tuple[int, bool]:
        """The in-degree above which no DAG need be built, and whether those are skipped or just fail the hypotheses."""
        if self.table:
            return n - 1, False
        feasible = n
        if self.rules and self.goal.names.intersection(FRONTIER):
            feasible = max(self.rules.context - (not self.rules.sliding), 0)
        box = self._box(n)
        if self.goal.is_python and self.is_ruled_out(n):
            return 0, False
        for degree in range(min(feasible, n - 1)):
            if self.goal.by_bounds(box | {"indegree": (degree + 1, n - 1)}, None) is Status.UNMET:
                return degree, False
        return min(feasible, n - 1), True

    def stages(self, size: int) -> list[Stage]:
        if not self.is_enumerated(size):
            if self.is_ruled_out(size):
                return [Stage("ruled out", True, [])]
            own = [shard_of([masks]) for masks in self.given if len(masks) == size]
            climbs = Stage("local search", False, [(k,) for k in range(_CLIMBS * self.effort)])
            return [*[Stage("given models", False, own)] * bool(own), climbs]
        shards, (degree, _) = [], self._widest(size)
        for shape in shapes(size):
            parts = min(-(-prod(choices(shape, degree)) // _SHARD), _MAX_PARTS)
            shards += [(degree, part, parts, *shape) for part in range(parts)]
        return [Stage("enumeration", True, shards)]

    def unbuilt(self, size: int, built: int) -> Tally:
        """The classes whose in-degree alone rules them out."""
        tally = Tally()
        tally.count(
            Status.SKIPPED if self._widest(size)[1] else Status.UNMET, class_count(size, self._ordered_sources) - built
        )
        return tally

    def work(self, job: Job) -> Tally:
        if job.method == "given models":
            return self.listed(rows_in(job.shard))
        if job.method == "local search":
            return self._climbed(job)
        degree, part, parts, *shape = job.shard
        return self.listed(classes(tuple(shape), degree, self._ordered_sources, part, parts))

    def _climbed(self, job: Job) -> Tally:
        tally = Tally(complete=False)

        def judged(masks: Masks) -> Score | None:
            status, value = self._judged(masks, values := self._shape(masks), None, scored=True)
            tally.count(status)
            if status is Status.FOUND and tally.offer(Find(masks, value)) and not self.goal.maximize:
                return None
            return score(self.goal, status, value, self._box(job.size) | box_at(values))

        seeds = [*self.given, *([job.smaller.row] if job.smaller else [])]
        climb(seeds, job.size, random.Random(f"{self.seed} {job.size} {job.shard}"), judged)
        return tally

    def _shape(self, masks: Masks) -> dict[str, End]:
        return shape_of(masks) | ({"C": self.rules.context} if self.rules else {})

    def listed(self, rows: Iterable[Masks]) -> Tally:
        tally, lines = Tally(), []
        for masks in rows:
            values = self._shape(masks)
            status, value = self._judged(masks, values, tally.find and tally.find.value)
            tally.count(status)
            if status is Status.FOUND:
                tally.offer(Find(masks, value))
            if self.table:
                parents = " / ".join(" ".join(map(str, parents_of(mask))) or "-" for mask in masks)
                figures = ",".join(cell(values.get(name)) for name in COLUMNS[2:-1])
                lines.append(f"{len(masks)},[{parents}],{figures},{result_cell(status, self.goal.signed(value))}\n")
            elif tally.find and not self.goal.maximize:
                break
        if lines:
            tally.keep_table(lines)
        return tally

    def _judged(
        self, masks: Masks, values: dict[str, End], best: Value | None, scored: bool = False
    ) -> tuple[Status, Value | None]:
        """Fills in the values that it needs. Bounds may spare the frontier, but a DAG to be `scored` needs it."""
        in_use = bool(self.goal.names.intersection(FRONTIER))
        if self.rules and (in_use or self.table):
            game = Game(list(map(parents_of, masks)), self.rules)
            status = Status.OPEN if self.table else self._by_bounds(game, values, best)
            if status is Status.UNMET or (status is Status.FINE and not scored):
                return status, None
            if not self.solve(game, values) and in_use:
                return Status.UNMET if self._by_bounds(game, values, None) is Status.UNMET else Status.SKIPPED, None
        if self.goal.is_python:
            return self.goal.exactly(values, Instance(partial(self._lookup, masks, values), (*NAMES, *FLAGS)))
        if (key := tuple(values[name] for name in sorted(self.goal.names))) not in self._judgements:
            self._judgements[key] = self.goal.exactly(values)
        return self._judgements[key]

    def _by_bounds(self, game: Game, values: dict[str, End], best: Value | None) -> Status:
        """With memory to spare, each node is computed once. At worst each is stored, and loaded for each use."""
        calls, transfers = game.compulsory
        roomy = not game.is_trivially_infeasible and game.usable_memory == game.total_size
        most = values["edges"] + len(game.parents) if roomy else INF
        bounds = {"min_calls": (calls, calls if roomy else INF), "min_transfers": (transfers, most)}
        box = box_at(values) | bounds | {"points": (1, most - transfers + 1)}
        if (key := (best, *(box[name] for name in sorted(self.goal.names)))) not in self._by_box:
            self._by_box[key] = self.goal.by_bounds(box, best)
        status = self._by_box[key]
        return status if roomy or status is Status.UNMET else Status.OPEN

    @staticmethod
    def solve(game: Game, values: dict[str, End]) -> bool:
        """Add the values of the frontier. Returns whether the game is feasible."""
        if not (bounds := Bounds(game)).settled:
            tuned.solve(bounds)
        if not bounds.settled:
            raise MemoryError
        if points := bounds.points:
            values |= {"min_calls": points[0][0], "min_transfers": points[-1][1], "points": len(points)}
        return bool(points)

    def _lookup(self, masks: Masks, values: dict[str, End], name: str) -> Any:
        if name == "model":
            return dag_of(masks)
        if name not in values and self.rules is None:
            raise ValueError(f"{name} needs a context")
        if name not in values and self.rules and not self.solve(Game(dag_of(masks).parents, self.rules), values):
            raise Undefined
        return values[name]
