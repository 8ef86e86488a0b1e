"""Deadlines and memory limits that hold whatever a solver is doing.

Native solvers may ignore their time limits and Ctrl-C. So a task runs in a child process and reports
each improvement as it goes; to stop it, we kill the child and keep what it has reported.
A child that finishes its task is kept for the next one.
"""

import atexit
import contextlib
import enum
import os
import pickle
import queue
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import IO, TYPE_CHECKING, Any, cast

from verify.exact import Number, seconds
from verify.runtime import ram, spawning

if TYPE_CHECKING:
    from verify.rendering.report import Cause

_GRACE = 0.7  # seconds past the deadline that a task may take to reach its first answer
_POLL = 0.02  # in which a process can fill some tens of megabytes


class Ending(enum.Enum):
    """Why a task ended. The value says so to a user whose answer is only bounds."""

    FINISHED = "the engine can go no further"
    TIMEOUT = "time ran out"
    INTERRUPTED = "the search was interrupted"
    MEMORY = "the solver reached its memory limit"
    DIED = "the solver's process died, perhaps for lack of memory"

    @property
    def cause(self) -> "Cause":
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
    idle: "list[Child] | None" = None,
    max_memory: int | None = None,
) -> Ending:
    """Call `task(*arguments, report)` in a child, and hand `receive` whatever it reports. Its errors are raised here.

    `answered` says whether there is anything to show yet; until then the deadline has a little grace.
    `idle` holds the children to reuse, if they are not to be the shared ones.
    The child is stopped when it nears `max_memory` bytes, or with None when it nears all that the machine has.
    A task that stops by itself for lack of memory says so with a MemoryError.
    """
    idle, allowed = _idle if idle is None else idle, max_memory or ram.most()
    child, ending = Child.among(idle, allowed), Ending.DIED
    try:
        child.send((task, arguments, max_memory))
        look = time.monotonic() + _POLL
        while (left := deadline.remaining() + (0 if answered() else _GRACE)) > 0:
            if time.monotonic() >= look:
                if child.is_near(allowed):
                    child.kill()
                    for report in child.last_reports():
                        receive(report)
                    return Ending.MEMORY
                look = time.monotonic() + _POLL
            try:
                kind, content = child.messages.get(timeout=min(left, _POLL))
            except queue.Empty:
                continue
            if kind == "report":
                receive(content)
            elif kind == "error" and not isinstance(content, MemoryError):
                raise content
            else:
                ending = {"done": Ending.FINISHED, "error": Ending.MEMORY}.get(kind, Ending.DIED)
                return ending
        return Ending.TIMEOUT
    except KeyboardInterrupt:
        return Ending.INTERRUPTED
    finally:
        if ending is Ending.FINISHED:
            idle.append(child)
        else:
            child.kill()


class Child:
    def __init__(self) -> None:
        self._process = spawning.worker()
        self._input, self._output = cast(IO[bytes], self._process.stdin), cast(IO[bytes], self._process.stdout)
        self._owner = os.getpid()
        self.messages: queue.SimpleQueue[tuple[str, Any]] = queue.SimpleQueue()
        threading.Thread(target=self._listen, daemon=True).start()

    @staticmethod
    def among(idle: "list[Child]", allowed: int) -> "Child":
        with contextlib.suppress(IndexError):
            while True:
                child = idle.pop()
                if child._owner == os.getpid() and child._process.poll() is None:  # not so after a fork
                    if allowed >= ram.limit() or not child.is_near(allowed // 2):
                        return child
                    child.kill()  # what earlier tasks have left in it would count against a small limit
        return Child()

    def is_near(self, allowed: int) -> bool:
        return ram.is_near(self._process.pid, allowed)

    def last_reports(self) -> Iterator[Any]:
        """What a child that has been killed sent before."""
        with contextlib.suppress(queue.Empty):
            while (message := self.messages.get(timeout=_GRACE))[0] == "report":
                yield message[1]

    def send(self, message: object) -> None:
        with contextlib.suppress(OSError):  # the listener reports the death
            pickle.dump(message, self._input, pickle.HIGHEST_PROTOCOL)
            self._input.flush()

    def _listen(self) -> None:
        with self._output, contextlib.suppress(EOFError, pickle.UnpicklingError):
            while True:
                self.messages.put(pickle.load(self._output))
        self.messages.put(("died", None))

    def kill(self) -> None:
        if self._owner == os.getpid():
            if sys.platform != "win32" and self._process.returncode is None:
                with contextlib.suppress(OSError):  # with whatever a user's code has started
                    os.killpg(self._process.pid, signal.SIGKILL)
            self._process.kill()
            self._process.wait()
            with contextlib.suppress(OSError):
                self._input.close()


_idle: list[Child] = []


@atexit.register
def _dismiss() -> None:
    while _idle:
        _idle.pop().kill()
