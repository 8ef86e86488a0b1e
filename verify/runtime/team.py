"""Several children on one task: the parent's side. `post` is theirs.

The first child, the *lead*, may ask for *mates*. The parent starts those, and carries the letters between them all.
The work ends as soon as any of them returns. The lead can always finish alone. So if memory runs short or a mate dies,
the mates are stopped, the lead is told, and it goes on.
"""

import pickle
import time
from collections.abc import Callable
from typing import Any

from verify.runtime import ram
from verify.runtime.anytime import Crew, Worker
from verify.runtime.post import Disbanded, Letter, Recruit, recruited
from verify.runtime.processes import Died

_INTERVAL = 0.25  # seconds from one mate's start to the next, so that a short task does not start dozens
_LEAST_ROOM = 200 << 20  # for each child


class TeamCrew(Crew):
    """At most `workers` children. Each one's number is its place in `busy`."""

    def __init__(
        self, workers: int, idle: list[Worker], max_memory: int | None, receive: Callable[[Any], None]
    ) -> None:
        super().__init__(idle, max_memory, self._sort)
        self._most, self._pass_on = min(workers, self.allowed // _LEAST_ROOM), receive
        self._task, self._next_start = b"", 0.0

    def _sort(self, report: Any) -> None:
        if isinstance(report, Recruit):
            self._task, self.patience = report.data, 0.003  # letters should not wait
        elif not isinstance(report, Letter):
            self._pass_on(report)
        elif report.to < len(self.busy):
            self.busy[report.to].post(report.data)

    def listen(self, seconds: float) -> None:
        if self._task and (count := len(self.busy)) < self._most and time.monotonic() >= self._next_start:
            self._next_start = time.monotonic() + _INTERVAL
            if not ram.is_near([child.pid for child in self.busy], self.allowed * count // (count + 1)):
                self.start((recruited, (self._task, count)))
        super().listen(seconds)

    def _hear(self, child: Worker, seconds: float) -> bool:
        if child not in self.busy:  # it has just been stopped
            return True
        is_mate = child is not self.busy[0]
        try:
            heard = super()._hear(child, seconds)
        except (Died, MemoryError):
            if not is_mate:
                raise
            self._disband()
            return True
        if child not in self.busy:
            self._stop_from(0)
        return heard

    def _require_room(self) -> None:
        if len(self.busy) < 2:
            super()._require_room()
        elif ram.is_near([child.pid for child in self.busy], self.allowed):
            self._disband()

    def _disband(self) -> None:
        self._task = b""
        self._stop_from(1)
        self.busy[0].post(pickle.dumps(Disbanded()))

    def _stop_from(self, number: int) -> None:
        while len(self.busy) > number:
            self.busy.pop().kill()
