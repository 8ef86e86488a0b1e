"""The parent's side of the pipes to a child. Threads read and write, so that no wait outlasts a deadline."""

import os
import pickle
import queue
import subprocess
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import IO, Generic, TypeVar, cast

from verify.runtime.channel import chunks, in_background
from verify.runtime.spawning import Spawned, how_it_ended

Reply = TypeVar("Reply")

_ATOMIC = 512  # bytes that any empty pipe takes at once
_KEPT = 400  # bytes of what a child prints


class Died(Exception):
    """A child has ended, and all that it sent has been received. The message says how it ended."""


class Process(Generic[Reply]):
    """A child that is sent pickled messages. `read` turns its output into replies."""

    def __init__(self, spawned: Spawned, read: Callable[[IO[bytes]], Iterable[Reply]]) -> None:
        self._spawned, self._popen, self.pid = spawned, spawned.popen, spawned.popen.pid
        self._input, self._hung_up, self._printed = cast(IO[bytes], self._popen.stdin), False, b""
        self._is_posted_to = False
        self._outbox: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._inbox: queue.SimpleQueue[Reply | None] = queue.SimpleQueue()
        in_background(self._write)
        in_background(self._read, read, self._popen.stdout)
        self._drain = in_background(self._keep_printed, self._popen.stderr) if spawned.detached else None

    def _write(self) -> None:
        with suppress(OSError), self._input:
            while data := self._outbox.get():
                self._input.write(data)
                self._input.flush()
                del data  # it may be a large model, and the wait for the next one is long

    def _read(self, read: Callable[[IO[bytes]], Iterable[Reply]], pipe: IO[bytes]) -> None:
        try:
            with pipe:
                for reply in read(pipe):
                    self._inbox.put(reply)
        finally:
            self._inbox.put(None)

    def _keep_printed(self, pipe: IO[bytes]) -> None:
        for chunk in chunks(pipe):
            self._printed += chunk[: _KEPT - len(self._printed)]

    @property
    def printed(self) -> str:
        """The first line that a detached child printed."""
        return self._printed.decode(errors="replace").strip().partition("\n")[0][:100]

    @property
    def is_running(self) -> bool:
        return self._spawned.is_ours and self._popen.poll() is None

    def send(self, message: object) -> None:
        """Send a message to a child that has answered the last one. If it is dead, `receive` will say so."""
        data = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
        if len(data) > _ATOMIC or self._hung_up or self._is_posted_to:
            self._outbox.put(data)  # writing may block, and no deadline could end that
            return
        with suppress(OSError, ValueError):
            os.write(self._input.fileno(), data)

    def post(self, message: object) -> None:
        """Send a message to a child that may be at work."""
        self._is_posted_to = True  # from now on the pipe may not be empty
        self.send(message)

    def receive(self, seconds: float) -> Reply | None:
        """The next reply, or None if none comes in that time. Raises Died if none ever will."""
        try:
            reply = self._inbox.get(timeout=max(0, seconds))
        except queue.Empty:
            if self._popen.poll() is not None and not self._spawned.killed:
                self.kill()  # what it forked still holds the pipe
                return self.receive(0.2)
            return None
        if reply is None:
            with suppress(subprocess.TimeoutExpired):
                self._popen.wait(0.5)
            raise Died(how_it_ended(self._popen.returncode))
        return reply

    def hang_up(self) -> None:
        """End the child's input, at which it leaves by itself."""
        self._hung_up = True
        self._outbox.put(b"")

    def close(self, seconds: float) -> None:
        """Give a detached child some seconds to leave by itself, and then kill it."""
        self.hang_up()
        self._await_printed(seconds)
        self.kill()

    def kill(self) -> None:
        if not self._spawned.killed:
            self._spawned.kill()
            self.hang_up()
            self._await_printed(0.2)

    def _await_printed(self, seconds: float) -> None:
        if self._drain:
            self._drain.join(seconds)
