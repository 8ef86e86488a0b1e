"""Deadlines and memory limits that hold whatever a solver is doing.

Native solvers may ignore their time limits and Ctrl-C. So a task runs in a child process, as an *anytime* algorithm: it
reports each improvement as it goes. To stop it, we kill the child and keep what it has reported. A search that has
reported the upper bounds 9, 7 and 6 when its time runs out leaves the answer "at most 6".

A child that finishes its task is kept for the next one. While a task is slow, *side jobs* can use a second core.
"""

import atexit
import contextlib
import enum
import os
import pickle
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import IO, Any, NamedTuple, TypeAlias

from verify.errors import Cause
from verify.exact import Number, seconds
from verify.runtime import ram, spawning
from verify.runtime.processes import Died, Process

_GRACE = 0.7  # seconds past the deadline that a task may take to reach its first answer
_ALONE = 0.3  # seconds for which a task runs alone, so that a quick one needs no second child
_SHARED_MEMORY = 1 << 30  # a smaller limit has no room for a second child
_POLL = 0.02  # in which a process can fill some tens of megabytes

Worker: TypeAlias = Process[tuple[str, Any]]  # each reply is a kind and its content
Job: TypeAlias = tuple[Callable[..., object], tuple[Any, ...]]  # a task and its arguments


class Ending(enum.Enum):
    """Why a task ended. The value says so to a user whose answer is only bounds."""

    FINISHED = "the engine can go no further"
    TIMEOUT = "time ran out"
    INTERRUPTED = "the search was interrupted"
    MEMORY = "the solver reached its memory limit"
    DIED = "the solver's process died, perhaps for lack of memory"
    DISCONNECTED = "the connection to the scheduler was lost"

    @property
    def cause(self) -> Cause:
        """The same for a program, as a result's `unsettled`."""
        causes: dict[Ending, Cause] = {
            Ending.FINISHED: "reach",
            Ending.TIMEOUT: "timeout",
            Ending.INTERRUPTED: "interrupt",
            Ending.MEMORY: "memory",
            Ending.DIED: "failure",
            Ending.DISCONNECTED: "failure",
        }
        return causes[self]


@dataclass(frozen=True)
class Deadline:
    """A moment on the monotonic clock."""

    moment: float

    @classmethod
    def after(cls, timeout: Number | None) -> "Deadline":
        """None and "inf" are no limit."""
        is_endless = isinstance(timeout, str | float) and str(timeout).casefold() in ("inf", "∞")
        limit = None if is_endless else seconds("timeout", timeout)
        return cls(float("inf") if limit is None else time.monotonic() + limit)

    @property
    def is_finite(self) -> bool:
        return self.moment < float("inf")

    def remaining(self) -> float:
        return self.moment - time.monotonic()

    def earlier(self, wanted: float) -> "Deadline":
        """One that leaves so many seconds for what follows, or a third of the time if that is less."""
        return Deadline(self.moment - min(wanted, max(0, self.remaining()) / 3))


class SideJobs(NamedTuple):
    """Further work on a task's question. It goes to a second child, and to the first when the task has ended.

    A job is taken from `jobs` only when a child is free, so it can start from all that has been reported. None means
    that there is nothing to do just now. All work stops once the answer `is_final`.
    """

    jobs: Iterator[Job | None]
    is_final: Callable[[], bool]


def run(
    task: Callable[..., object],
    arguments: tuple[Any, ...],
    deadline: Deadline,
    receive: Callable[[Any], None],
    answered: Callable[[], bool],
    idle: list[Worker] | None = None,
    max_memory: int | None = None,
    side: SideJobs | None = None,
    make_crew: "Callable[[list[Worker], int | None, Callable[[Any], None]], Crew] | None" = None,
    workers: int | None = None,
) -> Ending:
    """Call `task(*arguments, report)` in a child, and hand `receive` whatever it reports. Its errors are raised here.

    `answered` says whether there is anything to show yet; until then the deadline has a little grace.
    `idle` holds the children to reuse, if they are not to be the shared ones.
    The children are stopped when they near `max_memory` bytes, or with None all that the machine has.
    A task that stops by itself for lack of memory says so with a MemoryError.
    `make_crew` gives another kind of `Crew`, as `team` has. With `workers` at 1, side jobs wait for the task to end.
    """
    crew = (make_crew or Crew)(_idle if idle is None else idle, max_memory, receive)
    most = 2 if (workers or cores()) > 1 and crew.allowed >= _SHARED_MEMORY else 1
    shared_from, has_side_jobs = time.monotonic() + _ALONE, False
    grace = _GRACE + max(0, -deadline.remaining())  # reading the question may have taken all of the time
    try:
        crew.start((task, arguments))
        while (left := deadline.remaining() + (0 if answered() else grace)) > 0:
            crew.listen(left)
            if side and has_side_jobs and side.is_final():
                if crew.busy:  # the task may be about to end, and then its child is kept
                    crew.listen(left)
                return Ending.FINISHED
            places = most if time.monotonic() > shared_from else 1
            if side and len(crew.busy) < places and (job := next(side.jobs, None)):
                crew.start(job)
                has_side_jobs = True
            if not crew.busy:
                return Ending.FINISHED
        return Ending.TIMEOUT
    except MemoryError:
        return Ending.MEMORY
    except Died:
        return Ending.DIED
    except KeyboardInterrupt:
        return Ending.INTERRUPTED
    finally:
        for child in crew.busy:
            child.kill()


class Crew:
    """The children that work on one question, under one limit on their memory."""

    patience = _POLL  # the longest wait for one child

    def __init__(self, idle: list[Worker], max_memory: int | None, receive: Callable[[Any], None]) -> None:
        self._idle, self._max_memory, self._receive = idle, max_memory, receive
        self.allowed, self.busy = max_memory or ram.most(), list[Worker]()
        self._look = time.monotonic() + _POLL

    def start(self, job: Job) -> None:
        self.busy.append(child := _reused_or_new(self._idle, self.allowed))
        child.send((*job, self._max_memory))

    def listen(self, seconds: float) -> None:
        """Pass on what the children have to say, after a short wait if that is nothing."""
        if time.monotonic() >= self._look:
            self._require_room()
            self._look = time.monotonic() + _POLL
        if not sum(self._hear(child, 0) for child in list(self.busy)):
            self._hear(self.busy[0], min(seconds, self.patience))

    def _hear(self, child: Worker, seconds: float) -> bool:
        match child.receive(seconds):
            case None:
                return False
            case "report", content:
                self._receive(content)
            case "error", error:
                raise error
            case _:
                self.busy.remove(child)
                self._idle.append(child)
        return True

    def _require_room(self) -> None:
        if ram.is_near([child.pid for child in self.busy], self.allowed):
            for child in self.busy:
                child.kill()
            for report in chain.from_iterable(map(_last_reports, self.busy)):
                self._receive(report)
            raise MemoryError


def cores() -> int:
    """Those that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _reused_or_new(idle: list[Worker], allowed: int) -> Worker:
    with contextlib.suppress(IndexError):
        while True:
            child = idle.pop()
            # What earlier tasks have left in it would count against a small limit.
            if child.is_running and (allowed >= ram.limit() or not ram.is_near([child.pid], allowed // 2)):
                return child
            child.kill()
    return Process(spawning.worker(), _unpickled)


def _unpickled(pipe: IO[bytes]) -> Iterator[Any]:
    with contextlib.suppress(EOFError, pickle.UnpicklingError):
        while True:
            yield pickle.load(pipe)


def _last_reports(child: Worker) -> Iterator[Any]:
    """What a child that has been killed sent before."""
    with contextlib.suppress(Died):
        while (reply := child.receive(_GRACE)) and reply[0] == "report":
            yield reply[1]


_idle: list[Worker] = []


@atexit.register
def _dismiss() -> None:
    while _idle:
        _idle.pop().kill()
