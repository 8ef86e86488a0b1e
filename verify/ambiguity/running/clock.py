"""The deadline of a whole run of `diff`, which Ctrl-C brings forward."""

from collections.abc import Iterable, Iterator
from typing import TypeVar

from verify.runtime.anytime import Deadline

Item = TypeVar("Item")


class Stopped(Exception):
    """The run's time is over, or Ctrl-C was pressed."""


class Clock:
    def __init__(self, deadline: Deadline) -> None:
        self._deadline, self.interrupted = deadline, False

    def interrupt(self) -> None:
        self._deadline, self.interrupted = Deadline.after(0), True

    def remaining(self) -> float:
        return self._deadline.remaining()

    def check(self, grace: float = 0) -> None:
        if self.remaining() + grace <= 0:
            raise Stopped

    def watch(self, items: Iterable[Item]) -> Iterator[Item]:
        """The items, for as long as there is time."""
        for item in items:
            self.check()
            yield item
