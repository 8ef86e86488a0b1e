"""A child that runs a contract or a build, and whose replies are read a line at a time."""

import os
import time
from collections import deque
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import IO

from verify.ambiguity.running.clock import Clock, Stopped
from verify.runtime.channel import chunks
from verify.runtime.processes import Died, Process
from verify.runtime.spawning import Spawned

_POLL = 0.1


class Hung(Exception):
    """A child did not answer in time, and has been killed."""


class Child(Process[list[bytes]]):
    """A function of `children`, given as "module:function". Lines pass between threads in batches, for speed."""

    def __init__(self, entry: str, arguments: Sequence[object], folder: Path, hash_seed: int = 0) -> None:
        self._lines: deque[bytes] = deque()
        self.awaited = 0  # how many lines are to come
        # With the hash seed fixed a run can be repeated; with another, a build shows whether it depends on it.
        environment = {"PYTHONHASHSEED": str(hash_seed)} | dict(os.environ) | {"PYTHONDONTWRITEBYTECODE": "1"}
        spawned = Spawned(f"verify.ambiguity.children.{entry}", arguments, environment, folder, detached=True)
        super().__init__(spawned, self._batches)

    def _batches(self, pipe: IO[bytes]) -> Iterator[list[bytes]]:
        unfinished = bytearray()
        for chunk in chunks(pipe):
            whole, newline, rest = chunk.rpartition(b"\n")
            if newline:
                yield (bytes(unfinished) + whole).split(b"\n")
                unfinished.clear()
            unfinished += rest
            if self.awaited > 200 and len(chunk) < 1 << 14:
                time.sleep(0.002)  # waking for each line would cost more than most calls do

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
            if lines := self.receive(min(_POLL, until - time.monotonic())):
                return lines
            if time.monotonic() >= until:
                raise Hung
