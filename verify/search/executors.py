"""Where shards run: on this machine's cores, or on a Dask cluster. Either way each runs in a child of its own."""

import pickle
from asyncio import CancelledError
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from functools import lru_cache
from typing import Any, NamedTuple

from verify.errors import InputError, error_text, located, printable
from verify.exact import Number
from verify.runtime import anytime
from verify.runtime.anytime import Deadline
from verify.runtime.pool import Done, Pool, worker_count
from verify.search.shards import Job, Space, Tally

_CONNECT_SECONDS = 10
_SILENT_SECONDS = 30  # after which a scheduler counts as lost


class Disconnected(Exception):
    """The scheduler has gone, or does not answer."""


class Executor(NamedTuple):
    """`width` says how many shards can run at once now."""

    submit: Callable[[Job], Future[Done]]
    width: Callable[[], int]


@lru_cache(maxsize=1)
def _unpacked(packed: bytes) -> Space:
    """A worker keeps its space, and with it what it has learnt of the expression."""
    space: Space = pickle.loads(packed)
    return space


def shard_task(packed: bytes, job: Job, report: Callable[[Tally], None]) -> None:
    report(_unpacked(packed).work(job))


def _on_cluster(packed: bytes, job: Job) -> Done:
    """Dask's workers are threads, which Z3 and python-flint do not bear."""
    reports: list[Any] = []
    return Done(reports, anytime.run(shard_task, (packed, job), Deadline.after(None), reports.append, lambda: True))


def _packed(space: Space) -> bytes:
    if not space.goal.is_python:
        return pickle.dumps(space)
    import sys

    import cloudpickle

    # A worker may be unable to import the function's module, as with a test or a notebook.
    functions = [part for part in (space.goal.claim, space.goal.where) if callable(part)]
    modules = {sys.modules.get(getattr(function, "__module__", "")) for function in functions} - {None}
    try:
        for module in modules:
            cloudpickle.register_pickle_by_value(module)
        return bytes(cloudpickle.dumps(space))
    except (pickle.PicklingError, TypeError) as error:
        raise InputError(f"the function cannot be sent to a worker: {error_text(error)}") from None
    finally:
        for module in modules:
            cloudpickle.unregister_pickle_by_value(module)


@contextmanager
def executor_for(space: Space, workers: Number | None, scheduler: str | None, deadline: Deadline) -> Iterator[Executor]:
    packed = _packed(space)
    if scheduler is None:
        with Pool(worker_count(workers), deadline) as pool:
            yield Executor(lambda job: pool.submit(shard_task, packed, job), lambda: pool.workers)
        return
    if workers is not None:
        raise InputError("give a number of workers or a scheduler, not both")
    client = _connected(scheduler)
    remote = client.get_executor(pure=False)

    def submit(job: Job) -> Future[Done]:
        with _heard():
            future: Future[Done] = remote.submit(_on_cluster, packed, job)
        return future

    def width() -> int:
        with _heard():
            patience = min(_SILENT_SECONDS, max(deadline.remaining(), 0.5))
            return sum(client.nthreads(callback_timeout=patience).values())

    try:
        yield Executor(submit, width)
    finally:
        with suppress(Disconnected), _heard():
            client.close(timeout=1)


@contextmanager
def _heard() -> Iterator[None]:
    """Without its scheduler, Dask's client raises errors of many kinds, and some are a plain Exception."""
    try:
        yield
    except (Exception, CancelledError) as error:
        raise Disconnected from error


def _connected(address: str) -> Any:
    with located(f"scheduler {printable(str(address))}"):
        try:
            from distributed import Client
        except ImportError:
            raise InputError("a cluster needs the package distributed, which the extra [dask] installs") from None
        if not isinstance(address, str) or not address.strip():
            raise InputError("give an address such as tcp://HOST:8786")
        try:
            return Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"cannot connect: {error_text(error)}") from None
