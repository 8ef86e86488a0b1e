"""A child's line to its parent: pickled messages come in, and lines that start with a tag go out."""

import enum
import json.encoder
import os
import pickle
import queue
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

OUTPUT = b"O"  # a value
ERROR = b"E"  # the names of an exception's class and of its ancestors
CRASH = b"C"  # a kind of trouble, and its text
NOTE = b"N"  # likewise, but the answer is still to come

LOAD_FAILURE = CRASH + b'["load"'  # how the line starts that says that nothing can be run

MAX_REPLY = 1 << 26
GRACE = 5  # seconds in which a program may end by itself once its input has ended


class Channel:
    """Takes over the standard streams. What user code prints arrives on the parent's pipe for stderr."""

    def __init__(self) -> None:
        self._input, self._output = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
        os.dup2(2, 1)
        nowhere = os.open(os.devnull, os.O_RDWR)
        os.dup2(nowhere, 0)
        os.dup2(nowhere, 2)
        sys.set_int_max_str_digits(0)
        self._messages: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._forked = False
        if sys.platform != "win32":
            os.register_at_fork(after_in_child=lambda: setattr(self, "_forked", True))
        self.busy = True
        threading.Thread(target=self._listen, daemon=True).start()

    def _listen(self) -> None:
        try:
            while True:
                self._messages.put(pickle.load(self._input))
        except (EOFError, OSError, pickle.UnpicklingError):  # the parent is done, or was killed
            self._messages.put(None)
            time.sleep(0.2)
            time.sleep(0 if self.busy else GRACE)
            leave()

    def messages(self) -> Iterator[Any]:
        """What the parent sends, until it has gone."""
        while True:
            self.busy = False
            if (message := self._messages.get()) is None:
                self._messages.put(None)
                return
            self.busy = True
            yield message

    def send(self, line: bytes) -> None:
        if self._forked:  # a build has forked, and both halves came back
            os._exit(0)
        try:
            self._output.write((line if len(line) <= MAX_REPLY else TOO_LONG) + b"\n")
            self._output.flush()
        except OSError:
            leave()


def leave() -> None:
    """End this process and whatever it started."""
    if sys.platform != "win32":
        os.killpg(0, signal.SIGKILL)
    os._exit(0)


def tagged(tag: bytes, content: Any) -> bytes:
    return tag + "".join(_encode(content, 0)).encode()


def crash(kind: str, text: str) -> bytes:
    return tagged(CRASH, [kind, text])


def lineage(error: type[BaseException]) -> list[str]:
    return [ancestor.__name__ for ancestor in error.__mro__ if issubclass(ancestor, BaseException)]


def ending(code: int | None) -> str:
    """How a process ended, in words."""
    if code is not None and code < 0:
        return f"was ended by signal {-code}"
    return "closed its output" if code is None else f"exited with code {code}"


def in_background(function: Callable[..., object], *arguments: object) -> threading.Thread:
    thread = threading.Thread(target=function, args=arguments, daemon=True)
    thread.start()
    return thread


def _plain(value: Any) -> Any:
    """The JSON form of the other things that pydantic would take for a field."""
    if hasattr(value, "model_dump"):
        return value.model_dump(mode="json", by_alias=True)
    if isinstance(value, enum.Enum):
        return value.value
    if isinstance(value, set | frozenset):
        return sorted(value, key=repr)
    if isinstance(value, Mapping):
        return dict(value)
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, Iterable) and not isinstance(value, bytes | bytearray):
        return list(value)
    from pydantic_core import to_jsonable_python

    return to_jsonable_python(value)


# `json.dumps` builds this encoder anew for each value, which takes longer than most builds' calls.
_encode = vars(json.encoder)["c_make_encoder"](
    None, _plain, json.encoder.encode_basestring_ascii, None, ": ", ", ", False, False, True
)
TOO_LONG = crash("reply", f"gave a reply of more than {MAX_REPLY >> 20} MiB")
