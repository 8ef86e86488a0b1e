"""Where the user's functions run: in which thread, on which event loop, and for how long.

The controller is plain blocking code. With one call at a time, a function runs in its thread, and so does a coroutine.
Otherwise coroutines go to an event loop in another thread: the user's own under `arun`, or else one of ours.
"""

import asyncio
import inspect
import threading
from collections.abc import Callable, Coroutine, Iterator
from concurrent.futures import Future, wait
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar, copy_context
from typing import Any, TypeVar

Answer = TypeVar("Answer")
_GIVEN: ContextVar["Caller | None"] = ContextVar("caller", default=None)


class CallTimeout(TimeoutError):
    """A call has taken longer than it may."""


def in_thread(function: Callable[[], Answer]) -> Future[Answer]:
    """A pool would wait at exit for a call that hangs, so each gets a daemon thread."""
    future = Future[Answer]()
    future.set_running_or_notify_cancel()

    def work() -> None:
        try:
            future.set_result(function())
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=copy_context().run, args=[work], daemon=True).start()
    return future


async def beside_loop(controller: Callable[[], Answer]) -> Answer:
    """Run a controller in a thread, where `Caller.current` sends coroutines to the loop that is running here."""
    caller, context = Caller(asyncio.get_running_loop()), copy_context()
    context.run(_GIVEN.set, caller)
    outcome = asyncio.wrap_future(context.run(in_thread, controller))
    try:
        return await asyncio.shield(outcome)
    except asyncio.CancelledError:
        caller.stopped.set()
        for task in caller.tasks:
            task.cancel()
        await asyncio.wait([outcome])  # by then the journal is complete, and free for another run
        outcome.exception()
        raise


class Caller:
    """Once it is `stopped`, no call is to start. Where controllers overlap, `turn` is held by the one that runs."""

    def __init__(self, loop: asyncio.AbstractEventLoop | None = None) -> None:
        self.stopped, self.tasks = threading.Event(), set[asyncio.Task[Any]]()
        self.turn: threading.Lock | None = None
        self.blocks_a_loop = False
        self._loop, self._runner = loop, asyncio.Runner()

    @classmethod
    def current(cls) -> "Caller":
        given = _GIVEN.get()
        _GIVEN.set(None)  # an oracle may start a run of its own
        return given or cls()

    @contextmanager
    def open(self, in_threads: bool) -> Iterator[None]:
        with suppress(RuntimeError):
            self.blocks_a_loop = bool(asyncio.get_running_loop())
        with ExitStack() as stack:
            stack.callback(self._runner.close)
            if self._loop is None and (in_threads or self.blocks_a_loop):
                self._loop = stack.enter_context(_loop_in_thread())
            yield

    def call(self, function: Callable[[], Any], timeout: float | None) -> Any:
        """A coroutine that is late is cancelled. A plain function cannot be, and is left behind in its thread."""
        with self._waiting():
            if timeout is None:
                answer = function()
            elif wait([future := in_thread(function)], timeout).done:
                answer = future.result()
            else:
                raise CallTimeout
            return self._awaited(answer, timeout) if inspect.iscoroutine(answer) else answer

    def sleep(self, seconds: float) -> None:
        with self._waiting():
            self.stopped.wait(seconds)

    @contextmanager
    def _waiting(self) -> Iterator[None]:
        if self.turn:
            self.turn.release()
        try:
            yield
        finally:
            if self.turn:
                self.turn.acquire()

    def _awaited(self, coroutine: Coroutine[Any, Any, Any], timeout: float | None) -> Any:
        if self._loop is None:
            return self._runner.run(_limited(coroutine, timeout))
        answer, error = asyncio.run_coroutine_threadsafe(self._outcome(coroutine, timeout), self._loop).result()
        if error:
            raise error
        return answer

    async def _outcome(self, coroutine: Coroutine[Any, Any, Any], timeout: float | None) -> tuple[Any, Any]:
        """An error is returned, as a SystemExit that was raised would end the loop."""
        if (task := asyncio.current_task()) is None or self.stopped.is_set():
            coroutine.close()
            return None, asyncio.CancelledError()
        self.tasks.add(task)
        try:
            return await _limited(coroutine, timeout), None
        except (Exception, SystemExit, KeyboardInterrupt, asyncio.CancelledError) as error:
            return None, error
        finally:
            self.tasks.discard(task)


async def _limited(coroutine: Coroutine[Any, Any, Any], timeout: float | None) -> Any:
    try:
        async with asyncio.timeout(timeout) as limit:
            return await coroutine
    except TimeoutError:
        if limit.expired():
            raise CallTimeout from None
        raise


@contextmanager
def _loop_in_thread() -> Iterator[asyncio.AbstractEventLoop]:
    started, ended = Future[asyncio.AbstractEventLoop](), Future[None]()

    async def serve() -> None:
        started.set_result(asyncio.get_running_loop())
        await asyncio.wrap_future(ended)

    served = in_thread(lambda: asyncio.run(serve()))
    try:
        yield started.result()
    finally:
        ended.set_result(None)
        wait([served], timeout=1)  # a coroutine that was given up may hold the loop
