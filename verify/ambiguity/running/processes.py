"""Child processes that are read with a deadline, and that leave nothing behind."""

import os
import pickle
import queue
import signal
import subprocess
import sys
import time
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, cast

from verify.ambiguity.children.channel import ending, in_background
from verify.runtime.anytime import Deadline

_POLL = 0.1
_ATOMIC = 512  # bytes that any empty pipe takes at once
_START = (
    "import importlib, os, sys; module, name, path, *arguments = sys.argv[1:]; sys.path[:] = path.split(os.pathsep); "
    "getattr(importlib.import_module('verify.ambiguity.children.' + module), name)(*arguments)"
)


class Stopped(Exception):
    """The run's time is over, or Ctrl-C was pressed."""


class Hung(Exception):
    """A child did not answer in time, and has been killed."""


class Died(Exception):
    """A child ended without an answer. The message says how."""


class Clock:
    """The deadline of the whole run."""

    def __init__(self, deadline: Deadline) -> None:
        self._deadline, self.interrupted = deadline, False

    def interrupt(self) -> None:
        self._deadline, self.interrupted = Deadline.after(0), True

    def remaining(self) -> float:
        return self._deadline.remaining()

    def check(self, grace: float = 0) -> None:
        if self.remaining() + grace <= 0:
            raise Stopped


def _kill_on_close(reader: int, group: int) -> None:
    """Have Linux kill a group when we die. A child that is stuck in C code would never notice by itself."""
    if sys.platform == "linux":
        import fcntl

        with suppress(OSError):
            fcntl.fcntl(reader, fcntl.F_SETOWN, -group)
            fcntl.fcntl(reader, fcntl.F_SETSIG, signal.SIGKILL)
            fcntl.fcntl(reader, fcntl.F_SETFL, os.O_ASYNC)
    os.close(reader)


class Child:
    """A function of `children` in a process group of its own, which is killed as a whole."""

    def __init__(self, module: str, function: str, arguments: Sequence[object], folder: Path, salt: int = 0) -> None:
        apart: dict[str, Any] = {"creationflags": 0x200} if sys.platform == "win32" else {"start_new_session": True}
        home = str(Path(__file__).parents[3])  # the child must load this copy of the package, and no installed one
        entries = [home] * (home not in sys.path) + [*filter(None, sys.path)]
        path = os.pathsep.join(str(Path(entry).absolute()) for entry in entries)
        self._lifeline = os.pipe() if sys.platform == "linux" else ()
        self._process = subprocess.Popen(
            [sys.executable, "-u", "-P", "-c", _START, module, function, path, *map(str, arguments)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            cwd=folder,
            # With the hash seed fixed a run can be repeated; with another, a build shows whether it depends on it.
            env={"PYTHONHASHSEED": str(salt)} | dict(os.environ) | {"PYTHONDONTWRITEBYTECODE": "1"},
            pass_fds=self._lifeline[:1],
            **apart,
        )
        if self._lifeline:
            _kill_on_close(self._lifeline[0], self._process.pid)
        self._outbox: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._inbox: queue.SimpleQueue[list[bytes]] = queue.SimpleQueue()
        self._lines: deque[bytes] = deque()
        self._printed, self._killed, self._hung_up = b"", False, False
        self._input = cast(IO[bytes], self._process.stdin)
        self.awaited = 0  # how many lines are to come
        in_background(self._write, self._input)
        in_background(self._read, self._process.stdout)
        self._drain = in_background(self._keep_printed, self._process.stderr)

    def _write(self, stream: IO[bytes]) -> None:
        with suppress(OSError), stream:
            while data := self._outbox.get():
                stream.write(data)
                stream.flush()

    def _read(self, stream: IO[bytes]) -> None:
        unfinished = bytearray()
        with stream:
            while chunk := os.read(stream.fileno(), 1 << 16):
                whole, newline, rest = chunk.rpartition(b"\n")
                if newline:
                    self._inbox.put((bytes(unfinished) + whole).split(b"\n"))
                    unfinished.clear()
                unfinished += rest
                if self.awaited > 200 and len(chunk) < 1 << 14:
                    time.sleep(0.002)  # waking for each line would cost more than most calls do
        self._inbox.put([])

    def _keep_printed(self, stream: IO[bytes]) -> None:
        with stream:
            while chunk := os.read(stream.fileno(), 1 << 16):
                if len(self._printed) < 400:
                    self._printed += chunk[:400]

    @property
    def printed(self) -> str:
        """The first line that user code printed."""
        return self._printed.decode(errors="replace").strip().partition("\n")[0][:100]

    @property
    def is_running(self) -> bool:
        return self._process.poll() is None

    def send(self, message: object) -> None:
        """Send a message to a child that has answered the last one."""
        data = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
        if len(data) > _ATOMIC or self._hung_up:
            self._outbox.put(data)  # writing may block, and no deadline could end that
            return
        with suppress(OSError, ValueError):  # the reader reports the death
            os.write(self._input.fileno(), data)

    def line(self, seconds: float, clock: Clock, grace: float = 0) -> bytes:
        """The next line. After Hung, Died or Stopped the child is dead."""
        self.awaited -= 1
        if not self._lines:
            try:
                self._lines.extend(self._wait(time.monotonic() + seconds, clock, grace))
            except (Hung, Died, Stopped):
                self.kill()
                raise
        return self._lines.popleft()

    def arrived(self, tags: tuple[bytes, ...]) -> list[bytes]:
        """The next lines that need no waiting for, as long as they have one of the tags."""
        lines = []
        while self._lines and self._lines[0].startswith(tags):
            lines.append(self._lines.popleft())
        self.awaited -= len(lines)
        return lines

    def _wait(self, until: float, clock: Clock, grace: float) -> list[bytes]:
        while True:
            clock.check(grace)
            with suppress(queue.Empty):
                if lines := self._inbox.get(timeout=max(0, min(_POLL, until - time.monotonic()))):
                    return lines
                with suppress(subprocess.TimeoutExpired):
                    self._process.wait(0.5)
                raise Died(ending(self._process.returncode))
            if self._process.poll() is not None and not self._killed:
                self.kill()  # what it forked still holds the pipe
            elif time.monotonic() >= until:
                raise Hung

    def hang_up(self) -> None:
        """End the child's input, at which it leaves by itself."""
        self._hung_up = True
        self._outbox.put(b"")

    def close(self, seconds: float) -> None:
        self.hang_up()
        self._drain.join(seconds)
        self.kill()

    def kill(self) -> None:
        if self._killed:
            return
        self._killed = True
        with suppress(OSError):
            if sys.platform == "win32":
                subprocess.run(["taskkill", "/F", "/T", "/PID", str(self._process.pid)], capture_output=True)
            else:
                os.killpg(self._process.pid, signal.SIGKILL)
        self._process.kill()
        self._process.wait()
        for end in self._lifeline[1:]:
            os.close(end)
        self.hang_up()
        self._drain.join(0.2)
