"""Starting a worker's process. This imports next to nothing, so that a command can do it first of all."""

import atexit
import os
import subprocess
import sys
from typing import Any

_prepared: "list[subprocess.Popen[bytes]]" = []


def prepare(*modules: str) -> None:
    """Start the next worker now, so that it loads these modules while this process loads its own."""
    _prepared.append(_started(modules))


def worker() -> "subprocess.Popen[bytes]":
    return _prepared.pop() if _prepared else _started(())


def _started(modules: tuple[str, ...]) -> "subprocess.Popen[bytes]":
    # In a group of its own, the child does not get the terminal's Ctrl-C.
    apart: dict[str, Any] = {"creationflags": 0x200} if sys.platform == "win32" else {"process_group": 0}
    start = f"import sys; sys.path[:] = sys.argv[1:]; from verify.runtime.worker import serve; serve({modules!r})"
    home = os.path.dirname(os.path.dirname(os.path.dirname(__file__)))  # noqa: PTH120
    return subprocess.Popen(
        [sys.executable, "-P", "-c", start, *filter(None, map(str, sys.path)), home],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
        **apart,
    )


@atexit.register
def _dismiss() -> None:
    for process in _prepared:
        with process:
            process.kill()
