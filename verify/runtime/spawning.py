"""Starting and killing a child: a function of this package, in a Python process of its own.

A child leads a process group, so that the terminal's Ctrl-C does not reach it, and so that it can be killed together
with whatever it has started. `processes` talks to it, and `channel` is its side of the talk.

This module imports next to nothing, so that a command can start its solver's process first of all.
"""

import atexit
import os
import signal
import subprocess
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

_HOME = os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))  # noqa: PTH100, PTH120


class Spawned:
    """A process that calls `entry`, which is written "module:function", with the arguments as text.

    A `detached` one has no terminal, and what it prints comes unbuffered through `popen.stderr`.
    """

    def __init__(
        self,
        entry: str,
        arguments: Sequence[object],
        environment: Mapping[str, str],
        folder: "os.PathLike[str] | None" = None,
        detached: bool = False,
    ) -> None:
        module, _, function = entry.partition(":")
        path = [os.path.abspath(place) for place in sys.path if place]  # noqa: PTH100  pathlib is slow to load
        path[:0] = [_HOME] * (_HOME not in path)  # the child must load this copy of the package, and no installed one
        code = f"import sys; sys.path[:] = {path!a}; from {module} import {function}; {function}(*sys.argv[1:])"
        apart: dict[str, Any] = {"start_new_session": True} if detached else {"process_group": 0}
        self.detached, self.killed, self._owner = detached, False, os.getpid()
        self._lifeline = os.pipe() if sys.platform == "linux" else ()
        self.popen = subprocess.Popen(
            [sys.executable, *["-u"] * detached, "-P", "-c", code, *map(str, arguments)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE if detached else subprocess.DEVNULL,
            cwd=folder,
            env=environment,
            pass_fds=self._lifeline[:1],
            **({"creationflags": 0x200} if sys.platform == "win32" else apart),
        )
        if self._lifeline:
            _kill_on_close(self._lifeline[0], self.popen.pid)

    @property
    def is_ours(self) -> bool:
        """False in a fork of the process that started it."""
        return self._owner == os.getpid()

    def kill(self) -> None:
        """End it and its group, and wait for that."""
        if self.killed or not self.is_ours:
            return
        self.killed = True
        with suppress(OSError):
            if sys.platform != "win32":
                os.killpg(self.popen.pid, signal.SIGKILL)
            elif self.detached:  # this takes a while, and a solver starts no processes
                subprocess.run(["taskkill", "/F", "/T", "/PID", str(self.popen.pid)], capture_output=True)
        self.popen.kill()
        self.popen.wait()
        for end in self._lifeline[1:]:
            os.close(end)


def _kill_on_close(reader: int, group: int) -> None:
    """Have Linux kill a group when we die. A child that is stuck in C code would never notice by itself."""
    if sys.platform == "linux":
        import fcntl

        with suppress(OSError):
            fcntl.fcntl(reader, fcntl.F_SETOWN, -group)
            fcntl.fcntl(reader, fcntl.F_SETSIG, signal.SIGKILL)
            fcntl.fcntl(reader, fcntl.F_SETFL, os.O_ASYNC)
    os.close(reader)


def how_it_ended(code: int | None) -> str:
    """A process's return code, in words."""
    if code is not None and code < 0:
        return f"was ended by signal {-code}"
    return "closed its output" if code is None else f"exited with code {code}"


_prepared: list[Spawned] = []


def prepare(*modules: str) -> None:
    """Start the next worker now, so that it loads these modules while this process loads its own."""
    _prepared.append(_new_worker(modules))


def worker() -> Spawned:
    """A child that runs solvers' tasks."""
    return _prepared.pop() if _prepared else _new_worker(())


def _new_worker(modules: Sequence[str]) -> Spawned:
    return Spawned("verify.runtime.worker:serve", modules, os.environ | {"OPENBLAS_NUM_THREADS": "1"})


@atexit.register
def _dismiss() -> None:
    for spawned in _prepared:
        with spawned.popen:
            spawned.kill()
