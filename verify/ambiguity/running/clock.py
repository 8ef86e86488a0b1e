"""The deadline of a whole run of `diff`, which Ctrl-C brings forward."""

from verify.runtime.anytime import Deadline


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
