"""Running a subject's code: one object at a time, always cleaned up, and watched for hangs."""

import ctypes
import signal
import sys
import threading
import time
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from operator import getitem
from typing import Any, TypeAlias

from verify.errors import InputError, error_text, printable, quoted
from verify.interfaces.live.subject import Subject
from verify.interfaces.notation import column_name
from verify.runtime.anytime import Deadline

Write: TypeAlias = tuple[int, int]  # a variable's number, and that of a value
Word: TypeAlias = tuple[Write, ...]

UNLISTED = 255  # in a label: the getter gave none of the listed values
_NOTHING = object()
_FEW_VARIABLES = 24


@dataclass
class Fault(Exception):
    """The last write of `word` "raises" or "hangs", or the word is "unstable": it does not always do the same."""

    kind: str
    start: int
    word: Word
    detail: str


class Stalled(BaseException):
    """Raised into a call that takes too long, past the `except Exception` of the code that it interrupts."""


class OutOfTime(BaseException):
    pass


class Driver:
    def __init__(self, subject: Subject) -> None:
        self.subject, variables = subject, subject._variables
        self.thing: Any = _NOTHING
        self.start, self.history, self._made = 0, list[Write](), 0
        self._setters, self._choices = [v.set for v in variables], [v.choices for v in variables]
        self._getters, self._immutable, self._state = [v.get for v in variables], subject._immutable, subject.state
        self._by_truth = not any(v.values for v in variables)
        # With many variables, reading them all again at a known state would take most of the time.
        self.rereads, self.last_label = len(variables) <= _FEW_VARIABLES, b""
        self._all_bits = all(v.choices == (False, True) for v in variables)
        try:
            self._places = [{value: k for k, value in enumerate(v.choices)} for v in variables]
        except TypeError:
            self._places = [{}] * len(variables)

    def replay(self, start: int, word: Sequence[Write]) -> None:
        """Make a fresh object, and write the word to it."""
        self.close()
        self.start, self.history, self._made = start, [], self._made + 1
        with self._own("making an object"):
            self.thing = self.subject.make(start)
        for write in word:
            self.write(write)

    def write(self, write: Write) -> None:
        self.history.append(write)
        try:
            result = self._setters[write[0]](self.thing, self._choices[write[0]][write[1]])
        except (Exception, SystemExit) as error:
            raise self.fault("raises", error_text(error)) from None
        if self._immutable:
            self.thing = result

    def state(self) -> Hashable:
        """A getter may fill a cache, so where they are run each time, the getters come first."""
        if self.rereads:
            self.last_label = self.label()
        try:
            return self._state(self.thing)
        except Exception as error:
            raise self._blame("taking its state", error) from None

    def checked_state(self) -> Hashable:
        with self._own("hashing its state, which must be a tuple or the like,"):
            hash(state := self.state())
            if not self.rereads and self.label() and self.state() != state:
                self.rereads = True
                state = self.state()
        return state

    def label(self) -> bytes:
        """The number of each variable's value."""
        thing, read_all = self.thing, self.subject._read_all
        try:
            found = read_all(thing) if read_all else [get(thing) for get in self._getters]
            if self._all_bits:  # the usual case, where the values are their own numbers
                try:
                    if not (label := bytes(found)).strip(b"\0\1"):
                        return label[:-1] if read_all else label
                except (TypeError, ValueError):
                    pass
            if self._by_truth:
                return bytes(map(bool, found))
            try:
                return bytes(map(getitem, self._places, found))
            except (KeyError, TypeError):
                pairs = zip(self.subject._variables, found, strict=False)
                return bytes(
                    (v.values.index(x) if x in v.values else UNLISTED) if v.values else bool(x) for v, x in pairs
                )
        except Exception as error:
            raise self._blame("reading it", error) from None

    def describe(self) -> str:
        with self._own("showing its state"):
            return printable(self.subject._describe(self.thing))

    def reading(self, i: int) -> str:
        with self._own("reading it"):
            return printable(repr(self._getters[i](self.thing))[:80])

    def require_listed(self, label: bytes) -> None:
        if UNLISTED in label:
            i = label.index(UNLISTED)
            name = quoted(self.subject._variables[i].name)
            raise InputError(f"a fresh object's {name} is {self.reading(i)}, which is not among its listed values")

    def fault(self, kind: str, detail: str) -> Fault:
        return Fault(kind, self.start, tuple(self.history), detail)

    def _blame(self, doing: str, error: Exception) -> Exception:
        if self.history:
            return self.fault("raises", f"{error_text(error)}, on {doing} afterwards")
        return InputError(f"a fresh object is of no use: {doing} raised {error_text(error)}")

    @contextmanager
    def _own(self, doing: str) -> Iterator[None]:
        """A failure here is the description's, and no finding about the object."""
        try:
            yield
        except (Fault, InputError):
            raise
        except Exception as error:
            raise InputError(f"{doing} raised {error_text(error)}") from None

    def close(self) -> None:
        thing, self.thing = self.thing, _NOTHING
        if thing is not _NOTHING and self.subject._close:
            with self._own("cleaning up"):
                self.subject._close(thing)

    @contextmanager
    def watched(self, deadline: Deadline) -> Iterator[None]:
        """Turn a hang into a Fault, and raise OutOfTime into one that outlasts the deadline. Cleans up at the end."""
        patience = self.subject._patience
        try:
            with _watchdog(lambda: (self._made, len(self.history), self.thing is _NOTHING), patience, deadline):
                try:
                    yield
                finally:
                    self.close()
        except Stalled as stall:
            if not self.history:
                raise InputError(f"making, reading or closing a fresh object takes more than {patience:g} s") from None
            word = stall.args[0] if stall.args else tuple(self.history)
            raise Fault("hangs", self.start, word, f"no answer in {patience:g} s") from None


@contextmanager
def _watchdog(progress: Any, patience: float | None, deadline: Deadline) -> Iterator[None]:
    """The subject's code stays in the caller's thread, as some objects must.

    There a signal also breaks into sleeps and locks. In another thread, only running Python code can be stopped.
    """
    caller, done, due = threading.get_ident(), threading.Event(), list[type[BaseException]]()
    in_main = threading.current_thread() is threading.main_thread()

    def deliver(number: int, frame: object) -> None:
        if due and not done.is_set():
            raise due.pop()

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
                    due.append(kind)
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


def spelled_word(subject: Subject, word: Sequence[Write]) -> str:
    """Writes with their concrete values."""
    variables = subject._variables
    shown = [f"{variables[i].name} = {printable(repr(variables[i].choices[a])[:60])}" for i, a in word[-20:]]
    if subject._table:
        shown = [column_name(subject._table.variables, variables[i].name, a) for i, a in word[-20:]]
    return "; ".join([f"{len(word) - 20:,} writes"] * (len(word) > 20) + shown)


def fault_text(subject: Subject, fault: Fault) -> str:
    origin = "a fresh object" if len(subject._makers) == 1 else f"start object {fault.start}"
    if fault.kind == "unstable":
        what = f"on {origin}, [{spelled_word(subject, fault.word)}]" if fault.word else origin
        hint = "If a field such as a timestamp should not count, or one that matters is left out, change `state`"
        return f"{what} answers differently on replay: {fault.detail}. {hint}"
    before = f"after [{spelled_word(subject, fault.word[:-1])}] on {origin}" if fault.word[:-1] else f"on {origin}"
    return f"{spelled_word(subject, fault.word[-1:])} {fault.kind} ({fault.detail}) {before}"
