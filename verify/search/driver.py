"""Going through a space by rising size, so that the first counterexample is a smallest one.

Each size has stages, such as local search and then synthesis, and each stage is cut into shards that run in parallel.
Shards finish in any order, but their results are taken in the order of their numbers. If shard 5 finds a counterexample
while shard 3 is still running, it waits: one from shard 3 would come first. So the answer is the same with any number
of workers.
"""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass, field
from functools import partial

from verify.errors import InputError
from verify.runtime.anytime import Deadline, Ending
from verify.runtime.pool import Done
from verify.search.executors import Disconnected, Executor
from verify.search.intervals import INF
from verify.search.shards import LISTINGS, Find, Job, Shard, Space, Stage, Tally
from verify.search.state import State

Progress = Callable[[str, int, int], None]
_ATTEMPTS = 3  # at a shard whose worker is lost
_AHEAD = 64  # shards for each worker that may run before an earlier one has ended


@dataclass
class Level:
    """What is known of one size. It is `settled` if no instance of it is left open."""

    size: int
    tally: Tally = field(default_factory=Tally)
    methods: list[str] = field(default_factory=list)
    settled: bool = False
    tables: list[Tally] = field(default_factory=list)

    def add(self, tally: Tally) -> None:
        self.tally.searched += tally.searched
        self.tally.met += tally.met
        self.tally.skipped += tally.skipped
        self.tally.offer(tally.find)
        self.tables += [tally] * bool(tally.table)


class _Stopped(Exception):
    pass


class Driver:
    def __init__(
        self, space: Space, executor: Executor, state: State | None, deadline: Deadline, progress: Progress | None
    ) -> None:
        self._space, self._executor, self._state, self._deadline = space, executor, state, deadline
        self._progress = progress or (lambda label, done, total: None)
        self._early: dict[int, Tally] = {}  # shards that have ended out of turn
        self.levels: list[Level] = []
        self.ending = Ending.FINISHED

    def run(self, to_the_end: bool) -> None:
        """Unless it is to go `to_the_end`, it stops at the first counterexample."""
        try:
            for size in self._space.sizes:
                smaller = next((level.tally.find for level in reversed(self.levels) if level.tally.find), None)
                self.levels.append(level := Level(size))
                for stage in self._space.stages(size):
                    if not self._stage(level, stage, smaller, to_the_end):
                        break
                if level.tally.find and not to_the_end:
                    return
        except (_Stopped, Disconnected, KeyboardInterrupt) as stop:
            if isinstance(stop, Disconnected):
                self.ending = Ending.DISCONNECTED if self._deadline.remaining() > 0 else Ending.TIMEOUT
            self.ending = Ending.INTERRUPTED if isinstance(stop, KeyboardInterrupt) else self.ending
            for _, tally in sorted(self._early.items()):
                self.levels[-1].add(tally)

    def _stage(self, level: Level, stage: Stage, smaller: Find | None, to_the_end: bool) -> bool:
        """Returns whether the size needs a further stage."""
        level.methods.append(stage.method)
        sampling = stage.method not in LISTINGS
        job = partial(Job, level.size, stage.method, best=level.tally.find, smaller=smaller if sampling else None)
        complete = True
        for tally in self._in_order(job, stage.shards, f"n = {level.size}, {stage.method}"):
            level.add(tally)
            complete &= tally.complete
            if (find := level.tally.find) and (
                not to_the_end or (find.value and find.value.number == INF and sampling)
            ):
                level.settled = find.value is not None
                return False
        level.settled = stage.settles and complete
        return not level.settled

    def _in_order(self, job: Callable[[Shard], Job], shards: Sequence[Shard], label: str) -> Iterator[Tally]:
        running: dict[Future[Done], tuple[int, int]] = {}
        early, given = self._early, 0
        try:
            for turn in range(len(shards)):
                while turn not in early:
                    self._progress(label, turn + len(early), len(shards))
                    width = max(1, self._executor.width())
                    while given < min(len(shards), turn + _AHEAD * width) and len(running) < 2 * width:
                        if self._state and (tally := self._state.recall(job(shards[given]))):
                            early[given] = tally
                        else:
                            running[self._executor.submit(job(shards[given]))] = given, 1
                        given += 1
                    if turn not in early:
                        self._collect(lambda number: job(shards[number]), running)
                yield early.pop(turn)
        except GeneratorExit:
            early.clear()
        finally:
            for future in running:
                future.cancel()

    def _collect(self, job_at: Callable[[int], Job], running: dict[Future[Done], tuple[int, int]]) -> None:
        for future in wait(running, max(0, min(self._deadline.remaining(), 0.5)), FIRST_COMPLETED).done:
            number, attempts = running.pop(future)
            if reports := _reports(future):
                self._early[number] = reports[0]
                if self._state:
                    self._state.keep(job_at(number), reports[0])
            elif attempts < _ATTEMPTS:
                running[self._executor.submit(job_at(number))] = number, attempts + 1
            elif self._deadline.remaining() > 0:
                self.ending = Ending.DIED
                raise _Stopped
        if self._deadline.remaining() <= 0:
            self.ending = Ending.TIMEOUT
            raise _Stopped


def _reports(future: Future[Done]) -> list[Tally]:
    """Nothing if the worker was lost. Dask says so with errors of its own."""
    if future.cancelled():
        return []
    if isinstance(error := future.exception(), InputError | RuntimeError | ImportError):
        raise error
    return [] if error else future.result().reports
