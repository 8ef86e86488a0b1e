"""Breaking into a user's code that hangs, or that outlasts the deadline."""

import ctypes
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from verify.runtime.anytime import Deadline


class Stalled(BaseException):
    """Raised into a call that takes too long, past the `except Exception` of the code that it interrupts."""


class OutOfTime(BaseException):
    """The deadline has passed."""


@contextmanager
def watchdog(progress: Callable[[], object], patience: float | None, deadline: Deadline) -> Iterator[None]:
    """Raise Stalled into the block if `progress()` stands still for `patience` seconds, or OutOfTime once it is late.

    The block stays in the caller's thread, as some objects must. In the main thread, a signal also breaks into sleeps
    and locks. In another thread, only running Python code can be stopped.
    """
    caller, done, pending = threading.get_ident(), threading.Event(), list[type[BaseException]]()
    in_main = threading.current_thread() is threading.main_thread()

    def deliver(number: int, frame: object) -> None:
        if pending and not done.is_set():
            raise pending.pop()

    def watch() -> None:
        seen, since, tries = progress(), time.monotonic(), 0
        while not done.wait(0.05):
            if (now := progress()) != seen:
                seen, since, tries = now, time.monotonic(), 0
            stalled = time.monotonic() - since
            if (patience is not None and stalled > patience) or (stalled > 0.5 and deadline.remaining() < 0):
                kind, since = OutOfTime if patience is None or stalled <= patience else Stalled, time.monotonic()
                tries += 1
                # C code can swallow what a handler raises, so the two ways take turns.
                if sys.platform != "win32" and in_main and tries % 2:
                    pending.append(kind)
                    signal.pthread_kill(caller, signal.SIGUSR1)
                else:
                    ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(caller), ctypes.py_object(kind))

    if sys.platform != "win32" and in_main:
        previous = signal.signal(signal.SIGUSR1, deliver)
    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        yield
    finally:
        done.set()
        watcher.join()
        if sys.platform != "win32" and in_main:
            signal.signal(signal.SIGUSR1, signal.SIG_DFL if previous is None else previous)
