"""Deadlines and memory limits that hold whatever a solver is doing.

Native solvers may ignore their time limits and Ctrl-C. So a task runs in a child process, as an *anytime* algorithm: it
reports each improvement as it goes. To stop it, we kill the child and keep what it has reported. A search that has
reported the upper bounds 9, 7 and 6 when its time runs out leaves the answer "at most 6".

A child that finishes its task is kept for the next one.
"""

import atexit
import contextlib
import enum
import pickle
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import IO, Any, TypeAlias

from verify.errors import Cause
from verify.exact import Number, seconds
from verify.runtime import ram, spawning
from verify.runtime.processes import Died, Process

_GRACE = 0.7  # seconds past the deadline that a task may take to reach its first answer
_POLL = 0.02  # in which a process can fill some tens of megabytes

Worker: TypeAlias = Process[tuple[str, Any]]  # each reply is a kind and its content


class Ending(enum.Enum):
    """Why a task ended. The value says so to a user whose answer is only bounds."""

    FINISHED = "the engine can go no further"
    TIMEOUT = "time ran out"
    INTERRUPTED = "the search was interrupted"
    MEMORY = "the solver reached its memory limit"
    DIED = "the solver's process died, perhaps for lack of memory"

    @property
    def cause(self) -> Cause:
        """The same for a program, as a result's `unsettled`."""
        causes: dict[Ending, Cause] = {
            Ending.FINISHED: "reach",
            Ending.TIMEOUT: "timeout",
            Ending.INTERRUPTED: "interrupt",
            Ending.MEMORY: "memory",
            Ending.DIED: "failure",
        }
        return causes[self]


@dataclass(frozen=True)
class Deadline:
    """A moment on the monotonic clock."""

    moment: float

    @classmethod
    def after(cls, timeout: Number | None) -> "Deadline":
        limit = seconds("timeout", timeout)
        return cls(float("inf") if limit is None else time.monotonic() + limit)

    def remaining(self) -> float:
        return self.moment - time.monotonic()


def run(
    task: Callable[..., object],
    arguments: tuple[Any, ...],
    deadline: Deadline,
    receive: Callable[[Any], None],
    answered: Callable[[], bool],
    idle: list[Worker] | None = None,
    max_memory: int | None = None,
) -> Ending:
    """Call `task(*arguments, report)` in a child, and hand `receive` whatever it reports. Its errors are raised here.

    `answered` says whether there is anything to show yet; until then the deadline has a little grace.
    `idle` holds the children to reuse, if they are not to be the shared ones.
    The child is stopped when it nears `max_memory` bytes, or with None when it nears all that the machine has.
    A task that stops by itself for lack of memory says so with a MemoryError.
    """
    idle, allowed = _idle if idle is None else idle, max_memory or ram.most()
    child, ending = _reused_or_new(idle, allowed), Ending.DIED
    try:
        child.send((task, arguments, max_memory))
        look = time.monotonic() + _POLL
        while (left := deadline.remaining() + (0 if answered() else _GRACE)) > 0:
            if time.monotonic() >= look:
                if ram.is_near(child.pid, allowed):
                    child.kill()
                    for report in _last_reports(child):
                        receive(report)
                    return Ending.MEMORY
                look = time.monotonic() + _POLL
            if (reply := child.receive(min(left, _POLL))) is None:
                continue
            kind, content = reply
            if kind == "report":
                receive(content)
            elif kind == "error" and not isinstance(content, MemoryError):
                raise content
            else:
                ending = Ending.FINISHED if kind == "done" else Ending.MEMORY
                return ending
        return Ending.TIMEOUT
    except Died:
        return Ending.DIED
    except KeyboardInterrupt:
        return Ending.INTERRUPTED
    finally:
        if ending is Ending.FINISHED:
            idle.append(child)
        else:
            child.kill()


def _reused_or_new(idle: list[Worker], allowed: int) -> Worker:
    with contextlib.suppress(IndexError):
        while True:
            child = idle.pop()
            # What earlier tasks have left in it would count against a small limit.
            if child.is_running and (allowed >= ram.limit() or not ram.is_near(child.pid, allowed // 2)):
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
