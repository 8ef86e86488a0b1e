"""All interfaces of some variables, by their number of states, cut into shards."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import chain, islice
from typing import Any

from verify.interfaces.equations import NAMED
from verify.runtime.jit import compiled
from verify.search.digests import digest
from verify.search.families import rows_in, shard_of
from verify.search.goals import Goal, Status
from verify.search.interfaces import kernel
from verify.search.interfaces.batches import DISTANCES, SMALL_STATES, SMALL_VARIABLES, Row, column
from verify.search.interfaces.frames import Frame, flat_symmetries, frames
from verify.search.interfaces.judging import Judge
from verify.search.interfaces.laws import instance_count
from verify.search.interfaces.repair import Kept
from verify.search.shards import Find, Job, Shard, Stage, Tally

STARTS = ("uniform", "single", "pairs", "worst")
_ENUMERATED = 200_000_000  # tables, before they are sorted into classes
_SHARD, _CHUNK = 1 << 18, 1 << 15
_PLAIN = 1000  # tables that are not worth loading the compiler for
_CLIMBS = 8
_AIMED = 1  # follows the number of an aimed climb
_MAX_FRAMES = 64
_MAX_TERMS = 100_000  # in which named laws are spelt out for Z3
_STEPS = 40_000_000  # of Z3, for all frames of one size


@dataclass(frozen=True)
class Interfaces:
    """The `given` tables are judged, and local search starts from them."""

    judge: Judge
    max_states: int
    starts: str
    support: int
    gallery: bool
    table: bool
    effort: int
    seed: int
    min_states: int = 1
    given: tuple[Row, ...] = ()

    @property
    def goal(self) -> Goal:
        return self.judge.goal

    @property
    def sizes(self) -> range:
        return range(max(self.min_states, 2 if self.starts == "pairs" else 1), self.max_states + 1)

    def settings(self) -> dict[str, Any]:
        settings = {key: getattr(self, key) for key in ("starts", "support", "gallery", "table", "effort", "seed")}
        settings |= {"from": digest(self.given) if self.given else None, "family": None}
        laws = {
            law.name: law.statement for law in (*self.judge.laws, *self.judge.further) if law != NAMED.get(law.name)
        }
        settings |= {"laws": laws or None, "columns": self.judge.named if self.table and self.judge.laws else None}
        return {"kind": "interfaces", "variables": self.judge.m, **self.judge.runs.to_json(), **settings}

    def _marked(self, n: int) -> range:
        most = min(n, {"uniform": n, "single": 1, "pairs": 2, "worst": self.support}[self.starts])
        return range(1 if self.starts == "worst" else most, most + 1)

    def start_of(self, row: Row) -> list[int]:
        """The start weights that are not 0."""
        n = self._size_of(row)
        return [weight for weight in row[n : 2 * n] if weight]

    def _size_of(self, row: Row) -> int:
        return len(row) // (2 + 2 * self.judge.m)

    def admits(self, row: Row) -> bool:
        """Whether its start is of the kind that is asked for."""
        start = self.start_of(row)
        return len(start) in self._marked(self._size_of(row)) and (self.starts == "worst" or len(set(start)) == 1)

    def is_ruled_out(self, n: int) -> bool:
        """Whether the size alone fails the hypotheses."""
        return self.goal.rules_out(self.judge.box(n))

    def _is_small(self, n: int) -> bool:
        return self.judge.m <= SMALL_VARIABLES and n <= SMALL_STATES

    def _frames(self, n: int, most: int) -> list[Frame]:
        if not self._is_small(n):
            return [(0, 1)] * (n == 1)
        return list(islice(chain.from_iterable(frames(self.judge.m, n, marked) for marked in self._marked(n)), most))

    def is_enumerated(self, n: int) -> bool:
        if not self._is_small(n):
            return n == 1
        room = _ENUMERATED * self.effort // n ** (2 * self.judge.m * n)
        return self._marked(n)[-1] in (1, self._marked(n)[0]) and 0 < len(self._frames(n, room + 1)) <= room

    def stages(self, size: int) -> list[Stage]:
        if not self.table and self.is_ruled_out(size):
            return [Stage("ruled out", True, [])]
        if self.is_enumerated(size):
            count = size ** (2 * self.judge.m * size)
            shards = [(first, *frame) for frame in self._frames(size, _ENUMERATED) for first in range(0, count, _SHARD)]
            return [Stage("enumeration", True, shards)]
        if self.judge.is_undefined(size):
            return [Stage("D is undefined", True, [])]
        own = [
            shard_of([(self.judge.m, *row)]) for row in self.given if self._size_of(row) == size and self.admits(row)
        ]
        stages = [Stage("given models", False, own)] * bool(own)
        stages.append(Stage("local search", False, self._climbs(size)))
        terms = size**2 * sum(instance_count(law.formula, self.judge.m, size) for law in self.judge.laws)
        listed = (
            []
            if self.goal.is_python or terms > _MAX_TERMS
            else self._frames(size, (most := _MAX_FRAMES * self.effort) + 1)
        )
        if listed:
            share = _STEPS * self.effort // len(listed[:most])
            stages.append(Stage("synthesis", len(listed) <= most, [(share, *frame) for frame in listed[:most]]))
        return stages

    def _climbs(self, n: int) -> list[Shard]:
        """Plain climbs try far more tables than aimed ones, so they come first if they may meet the hypotheses."""
        kept, numbers = Kept.of(self.judge, n), range(_CLIMBS * self.effort)
        is_rare = (kept.depth > 1 and self.judge.m > 2) or bool(kept.laws and self.judge.laws)
        plain = self._is_small(n) and not (self.given or is_rare)
        return [*[(k,) for k in numbers] * plain, *[(k, _AIMED) for k in numbers] * (any(kept) or not plain)]

    def work(self, job: Job) -> Tally:
        n, (first, *rest) = job.size, job.shard
        if job.method == "enumeration":
            return self._enumerated(n, tuple(rest), first)
        if job.method == "given models":
            tally = self.listed(rows_in(job.shard))
            return replace(tally, find=tally.find and tally.find._replace(row=tally.find.row[1:]))
        if job.method == "synthesis":
            from verify.search.interfaces.synthesis import Synthesis

            return Synthesis(self.judge, tuple(rest), self.starts == "worst").run(job.best, first)
        from verify.search.interfaces.aimed import AimedSearch
        from verify.search.interfaces.local import LocalSearch

        supports = self._marked(n)[1:] or self._marked(n)
        arguments = self.judge, n, supports[first // 2 % len(supports)], self.starts == "worst", self.seed, first
        if rest:
            return AimedSearch(*arguments, self.given, self._marked(n)[-1]).run(job.smaller, self.gallery)
        return LocalSearch(*arguments).run(job.smaller, self.gallery)

    def listed(self, rows: Iterable[Row]) -> Tally:
        """Judge tables of any size exactly. Each row comes after its number of variables, also in the find."""
        tally, lines = Tally(), list[str]()
        for m, *row in rows:
            judge = replace(self.judge, m=m, _known={})
            batch = judge.batch(n := len(row) // (2 + 2 * m), row, fast=False)
            batch.solve_by_engine(DISTANCES if self.table else () if judge.is_undefined(n) else judge.distances)
            status, value = judge.exactly(batch, 0, batch.profiles()[0])
            tally.count(status)
            tally.offer(Find((m, *row), value) if status is Status.FOUND else None)
            if self.table:
                lines += judge.lines(batch)
            elif tally.find and not self.goal.maximize:
                break
        if lines:
            tally.keep_table(lines)
        return tally

    def _enumerated(self, n: int, frame: Frame, first: int) -> Tally:
        m, tally, lines = self.judge.m, Tally(), list[str]()
        count, width = n ** (2 * m * n), 2 * n * (1 + m)
        fast, last = count > _PLAIN, min(first + _SHARD, count)
        enumerate_classes, symmetries = (compiled(kernel) if fast else kernel).classes, _symmetries(m, frame, fast)
        for low in range(first, last, _CHUNK):
            high = min(low + _CHUNK, last)
            rows = column((), fast, (high - low + 1) * width)
            if found := enumerate_classes(rows, column(frame, fast), m, n, low, high, symmetries):
                self.judge.tally(batch := self.judge.batch(n, rows[: found * width], fast), tally, self.table)
                lines += self.judge.lines(batch) if self.table else ()
        if lines:
            tally.keep_table(lines)
        return tally


@lru_cache(maxsize=4)
def _symmetries(m: int, frame: Frame, fast: bool) -> Any:
    return column(flat_symmetries(m, frame) if m <= SMALL_VARIABLES else (), fast)  # there one table has one state
