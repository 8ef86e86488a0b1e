"""How much of the machine's memory a solver's process may fill, and how much it has filled. All in bytes."""

import os
import re
import sys
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path, PurePosixPath

from verify.errors import InputError, located, quoted
from verify.exact import Number, rational

LEAST = 50 << 20  # Python itself takes half of that
_LIBRARIES = 150 << 20  # what a solver fills before it has any data
_MARGIN = 12 << 20  # what loading a library adds between two looks
_SIZE = re.compile(r"\s*([0-9]+\.?[0-9]*(?:e[0-9]+)?)\s*(?:([kmgt])i?)?b?\s*", re.ASCII | re.IGNORECASE)
_granted: int | None = None


def limit(given: Number | None = None) -> int:
    """Read `max_memory`. The default is half of what there is, and no limit goes past nine tenths of it.

    >>> limit("0.125G") == limit("128 MB") == limit(2**27)
    True
    """
    if given is None:
        return ceiling() // 2
    with located("max memory"):
        if not (match := _SIZE.fullmatch(str(given)[:100])):
            raise InputError(f"{quoted(given)} is not a size; write it like 4G or 500M")
        size = int(rational(match[1]) * 1024 ** " kmgt".index((match[2] or " ").lower()))
        if size < LEAST:
            raise InputError(f"must be at least {LEAST >> 20}M, not {quoted(given)}")
    return min(size, most())


def most() -> int:
    return ceiling() * 9 // 10


@cache
def ceiling() -> int:
    """The machine's memory, or the limit of a Linux control group that holds this process."""
    if sys.platform == "win32":
        import psutil

        return int(psutil.virtual_memory().total)
    physical = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    return min([physical, *group_limits(Path("/proc/self/cgroup"), Path("/sys/fs/cgroup"))])


def group_limits(memberships: Path, mount: Path) -> list[int]:
    """Those of the process's groups and of the groups above them, in either version of cgroups."""
    limits, lines = [], []
    with suppress(OSError, ValueError):
        lines = [line.split(":", 2) for line in memberships.read_text(encoding="utf-8").splitlines()]
    for _, controllers, group in (line for line in lines if len(line) == 3):
        if not controllers or "memory" in controllers.split(","):
            root, name = (mount / "memory", "memory.limit_in_bytes") if controllers else (mount, "memory.max")
            own = PurePosixPath(group.lstrip("/"))
            for folder in (own, *own.parents):
                with suppress(OSError, ValueError):  # a container hides the groups above it, and "max" is no limit
                    limits.append(int((root / folder / name).read_text(encoding="utf-8")))
    return limits


def is_near(pids: Iterable[int], allowed: int) -> bool:
    """Whether some processes have to stop: together they are at their limit, or are large and have left too little."""
    import psutil

    try:
        processes = list(map(psutil.Process, pids))
        if sys.platform == "win32":  # there the Python of a virtual environment only starts the real one
            processes += [child for process in processes for child in process.children()]
        used, own = sum(process.memory_info().rss for process in processes), psutil.Process().memory_info().rss
    except psutil.Error:
        return False
    if used > allowed - allowed // 32 - _MARGIN:
        return True
    return used > _LIBRARIES and (used + own > most() or psutil.virtual_memory().available < _LIBRARIES)


def grant(allowed: int | None) -> None:
    """Set the limit of this process. Its parent enforces it."""
    global _granted
    _granted = allowed


def share(percent: int) -> int:
    """A part of what this process has for its data, by which a search sizes its tables."""
    allowed = limit() if _granted is None else _granted
    return max(allowed - _LIBRARIES, allowed // 8) * percent // 100
