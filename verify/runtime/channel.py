"""A child's side of the pipes to its parent. Pickled messages come in, and the child ends when the parent has gone."""

import os
import pickle
import queue
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from typing import IO, Any

GRACE = 5  # seconds in which a child that is not at work may end by itself, once its input has ended


class Channel:
    """Moves the pipes off the standard streams.

    Native solvers and users' code may print, and on Windows a thread that waits on the standard input can stall the
    loading of a library. What is printed on stdout goes where stderr went, and what is printed on stderr is dropped.
    """

    def __init__(self) -> None:
        self._input, self._output = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
        os.dup2(2, 1)
        nowhere = os.open(os.devnull, os.O_RDWR)
        os.dup2(nowhere, 0)
        os.dup2(nowhere, 2)
        self._messages: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._busy, self._forked = True, False
        if sys.platform != "win32":
            os.register_at_fork(after_in_child=lambda: setattr(self, "_forked", True))

    def listen(self) -> None:
        """Start to take in messages. A thread does that, so it notices the parent's end in the middle of any work."""
        in_background(self._listen)

    def _listen(self) -> None:
        try:
            while True:
                self._messages.put(pickle.load(self._input))
        finally:  # the parent is done, or was killed
            self._messages.put(None)
            time.sleep(0.2)
            time.sleep(0 if self._busy else GRACE)
            leave()

    def messages(self) -> Iterator[Any]:
        """What the parent sends, until it has gone."""
        while True:
            self._busy = False
            if (message := self._messages.get()) is None:
                self._messages.put(None)
                return
            self._busy = True
            yield message

    def message(self, seconds: float) -> Any:
        """The next one in the middle of some work, or None if none comes in that time."""
        try:
            message = self._messages.get(timeout=seconds)
        except queue.Empty:
            return None
        if message is None:
            leave()
        return message

    def write(self, data: bytes) -> None:
        if self._forked:  # user code has forked, and both halves came back
            os._exit(0)
        try:
            self._output.write(data)
            self._output.flush()
        except OSError:
            leave()


def leave() -> None:
    """End this process and whatever it started."""
    if sys.platform != "win32":
        os.killpg(0, signal.SIGKILL)
    os._exit(0)


def in_background(function: Callable[..., object], *arguments: object) -> threading.Thread:
    thread = threading.Thread(target=function, args=arguments, daemon=True)
    thread.start()
    return thread


def chunks(pipe: IO[bytes]) -> Iterator[bytes]:
    """What comes through a pipe, as soon as it is there. The pipe is closed at the end."""
    with pipe:
        while chunk := os.read(pipe.fileno(), 1 << 16):
            yield chunk
