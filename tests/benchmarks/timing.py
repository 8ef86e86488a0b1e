"""Timing a command, with the peak memory of its largest process. Needs a POSIX system."""

import multiprocessing
import os
import subprocess
import sys
import tempfile
import threading
import time
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parent.parent.parent


@dataclass(frozen=True)
class Run:
    output: str | None  # None if the command was stopped
    seconds: float
    megabytes: float


def run_module(module, *arguments, limit):
    with tempfile.TemporaryFile("w+") as output:
        began = time.perf_counter()
        process = subprocess.Popen([sys.executable, "-m", module, *map(str, arguments)], stdout=output, cwd=ROOT)
        timer = threading.Timer(limit, process.kill)
        timer.start()
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - began
        timer.cancel()
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode not in (0, 3) and seconds < limit:
            raise RuntimeError(f"{module} ended with code {process.returncode}")
        output.seek(0)
        megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
        return Run(output.read() if seconds < limit else None, seconds, megabytes)


def apart(function, *arguments, limit=None):
    """Call it in a process of its own, as a command's peak memory starts from that of this one. None if too slow."""
    with multiprocessing.Pool(1) as pool:
        try:
            return pool.apply_async(function, arguments).get(limit)
        except multiprocessing.TimeoutError:
            return None


def ratio(baseline, ours, finished):
    """How many times faster we are. If the baseline was stopped, that is a lower bound."""
    return f"{'' if finished else '>'}{baseline / ours:,.1f}"


def print_row(*cells):
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def print_head(*cells):
    print_row(*cells)
    print_row(*["---"] * len(cells))
