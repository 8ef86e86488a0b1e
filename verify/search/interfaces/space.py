"""All interfaces of some variables, by their number of states, cut into shards."""

from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, islice
from typing import Any

from verify.runtime.jit import compiled
from verify.search.goals import Goal
from verify.search.interfaces import kernel
from verify.search.interfaces.batches import Batch, column
from verify.search.interfaces.frames import Frame, flat_symmetries, frames
from verify.search.interfaces.judging import Judge
from verify.search.shards import Job, Stage, Tally

STARTS = ("uniform", "single", "pairs", "worst")
_ENUMERATED = 200_000_000  # tables, before they are sorted into classes
_SHARD, _CHUNK = 1 << 18, 1 << 15
_PLAIN = 1000  # tables that are not worth loading the compiler for
_CLIMBS = 8
_MAX_FRAMES = 64
_STEPS = 40_000_000  # of Z3, for all frames of one size


@dataclass(frozen=True)
class Interfaces:
    judge: Judge
    max_states: int
    starts: str
    support: int
    gallery: bool
    table: bool
    effort: int
    seed: int

    @property
    def goal(self) -> Goal:
        return self.judge.goal

    @property
    def sizes(self) -> range:
        return range(2 if self.starts == "pairs" else 1, self.max_states + 1)

    def settings(self) -> dict[str, Any]:
        settings = {key: getattr(self, key) for key in ("starts", "support", "gallery", "table", "effort", "seed")}
        return {"kind": "interfaces", "variables": self.judge.m, **self.judge.runs.to_json(), **settings}

    def _marked(self, n: int) -> range:
        most = min(n, {"uniform": n, "single": 1, "pairs": 2, "worst": self.support}[self.starts])
        return range(1 if self.starts == "worst" else most, most + 1)

    def _frames(self, n: int, most: int) -> list[Frame]:
        return list(islice(chain.from_iterable(frames(self.judge.m, n, marked) for marked in self._marked(n)), most))

    def is_enumerated(self, n: int) -> bool:
        room = _ENUMERATED * self.effort // n ** (2 * self.judge.m * n)
        return self._marked(n)[-1] in (1, self._marked(n)[0]) and 0 < len(self._frames(n, room + 1)) <= room

    def stages(self, size: int) -> list[Stage]:
        if self.is_enumerated(size):
            count = size ** (2 * self.judge.m * size)
            shards = [(first, *frame) for frame in self._frames(size, _ENUMERATED) for first in range(0, count, _SHARD)]
            return [Stage("enumeration", True, shards)]
        if self.judge.is_undefined(size):
            return [Stage("D is undefined", True, [])]
        stages = [Stage("local search", False, [(k,) for k in range(_CLIMBS * self.effort)])]
        listed = [] if self.goal.is_python else self._frames(size, (most := _MAX_FRAMES * self.effort) + 1)
        if listed:
            share = _STEPS * self.effort // len(listed[:most])
            stages.append(Stage("synthesis", len(listed) <= most, [(share, *frame) for frame in listed[:most]]))
        return stages

    def work(self, job: Job) -> Tally:
        n, (first, *rest) = job.size, job.shard
        if job.method == "enumeration":
            return self._enumerated(n, tuple(rest), first)
        if job.method == "synthesis":
            from verify.search.interfaces.synthesis import Synthesis

            return Synthesis(self.judge, tuple(rest), self.starts == "worst").run(job.best, first)
        from verify.search.interfaces.local import LocalSearch

        supports = self._marked(n)[1:] or self._marked(n)
        climb = LocalSearch(
            self.judge, n, supports[first // 2 % len(supports)], self.starts == "worst", self.seed, first
        )
        return climb.run(job.smaller, self.gallery)

    def _enumerated(self, n: int, frame: Frame, first: int) -> Tally:
        m, tally, lines = self.judge.m, Tally(), list[str]()
        count, width = n ** (2 * m * n), 2 * n * (1 + m)
        fast, last = count > _PLAIN, min(first + _SHARD, count)
        enumerate_classes, symmetries = (compiled(kernel) if fast else kernel).classes, _symmetries(m, frame, fast)
        for low in range(first, last, _CHUNK):
            high = min(low + _CHUNK, last)
            rows = column((), fast, (high - low + 1) * width)
            if found := enumerate_classes(rows, column(frame, fast), m, n, low, high, symmetries):
                self.judge.tally(batch := Batch(m, n, self.judge.runs, rows[: found * width], fast), tally, self.table)
                lines += self.judge.lines(batch) if self.table else ()
        if lines:
            tally.keep_table(lines)
        return tally


@lru_cache(maxsize=4)
def _symmetries(m: int, frame: Frame, fast: bool) -> Any:
    return column(flat_symmetries(m, frame), fast)
