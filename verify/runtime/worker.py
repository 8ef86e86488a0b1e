"""The child's side of `anytime`: run tasks until the parent goes away."""

import gc
import importlib
import pickle
import sys
import traceback
from contextlib import suppress

from verify.errors import InputError
from verify.runtime import ram
from verify.runtime.channel import Channel, leave

_channels: list[Channel] = []


def mail(seconds: float) -> bytes | None:
    """The next letter for the running task, which is one of a `team`. None if none comes in that time."""
    letter: bytes | None = _channels[0].message(seconds)
    return letter


def serve(*modules: str) -> None:
    """Load the modules ahead of the first task. Each task is answered by its reports, and then "done" or "error"."""
    _channels.append(channel := Channel())
    gc.set_threshold(100_000)  # modules and tables are many small objects that all stay
    for module in modules:
        with suppress(Exception):  # a task that needs it meets the same error, and reports it
            importlib.import_module(module)
    sys.setrecursionlimit(1_000_000)  # a search tree is as deep as it has splits; Python calls take no C stack
    channel.listen()  # no sooner: unpickling a task imports modules too, and two threads could deadlock over them

    def send(kind: str, content: object) -> None:
        pickle.dump((kind, content), channel, pickle.HIGHEST_PROTOCOL)

    for message in channel.messages():
        if isinstance(message, bytes):  # a letter for a task that has ended
            continue
        task, arguments, max_memory = message
        ram.grant(max_memory)
        try:
            task(*arguments, lambda event: send("report", event))
        except (InputError, MemoryError) as error:
            send("error", error)
        except Exception:
            send("error", RuntimeError(f"the solver failed:\n{traceback.format_exc()}"))
        else:
            send("done", None)
    leave()
