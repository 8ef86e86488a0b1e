"""Several tasks at once, each in a child that can be killed. The children are the pool's own, and end with it."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

from verify.exact import Number, count_of
from verify.runtime import anytime
from verify.runtime.anytime import Deadline, Ending

MAX_WORKERS = 1024


class Done(NamedTuple):
    reports: list[Any]
    ending: Ending


@dataclass(frozen=True)
class _Revocable(Deadline):
    revoked: threading.Event

    def remaining(self) -> float:
        return -1 if self.revoked.is_set() else super().remaining()


def worker_count(given: Number | None) -> int:
    """By default, the cores that this process may use."""
    return count_of("workers", given, 1, MAX_WORKERS) or anytime.cores()


class Pool:
    def __init__(self, workers: int, deadline: Deadline) -> None:
        self.workers, self._deadline, self._closed = workers, deadline, threading.Event()
        self._threads, self._idle = ThreadPoolExecutor(workers), list[anytime.Worker]()

    def submit(
        self, task: Callable[..., object], *arguments: Any, patience: float = float("inf"), fresh: bool = False
    ) -> Future[Done]:
        """Call `task(*arguments, report)`, for at most `patience` seconds from when its turn comes.

        If it is to be `fresh`, its child runs no other task.
        """

        def work() -> Done:
            moment = min(self._deadline.moment, Deadline.after(min(patience, 10**9)).moment)
            deadline, reports, own = _Revocable(moment, self._closed), list[Any](), list[anytime.Worker]()
            if deadline.remaining() <= 0:
                return Done(reports, Ending.TIMEOUT)
            ending = anytime.run(task, arguments, deadline, reports.append, lambda: True, own if fresh else self._idle)
            for child in own:
                child.kill()
            return Done(reports, ending)

        return self._threads.submit(work)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._closed.set()
        self._threads.shutdown()
        while self._idle:
            self._idle.pop().kill()
