"""The child's side of `anytime`: run tasks until the parent goes away."""

import gc
import importlib
import os
import pickle
import queue
import sys
import threading
import traceback
from contextlib import suppress
from typing import Any

from verify.errors import InputError
from verify.runtime import ram


def serve(modules: tuple[str, ...]) -> None:
    # The pipes move off the standard streams: native solvers may print, and on Windows a thread that waits on
    # the standard input can stall the loading of a library.
    orders, channel = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    gc.set_threshold(100_000)  # modules and tables are many small objects that all stay
    for module in modules:
        with suppress(Exception):  # a task that needs it meets the same error, and reports it
            importlib.import_module(module)
    sys.setrecursionlimit(1_000_000)  # a search tree is as deep as it has splits; Python calls take no C stack
    tasks: queue.SimpleQueue[Any] = queue.SimpleQueue()

    def listen() -> None:
        try:
            while True:
                tasks.put(pickle.load(orders))
        finally:
            os._exit(0)  # the parent has gone, even if it was killed

    def send(kind: str, content: object) -> None:
        pickle.dump((kind, content), channel, pickle.HIGHEST_PROTOCOL)
        channel.flush()

    threading.Thread(target=listen, daemon=True).start()
    while True:
        task, arguments, max_memory = tasks.get()
        ram.grant(max_memory)
        try:
            task(*arguments, lambda event: send("report", event))
        except (InputError, MemoryError) as error:
            send("error", error)
        except Exception:
            send("error", RuntimeError(f"the solver failed:\n{traceback.format_exc()}"))
        else:
            send("done", None)
