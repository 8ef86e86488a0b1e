"""The way from the machine to the user's functions: the journal first, then the cap, then a paid call."""

import asyncio
import inspect
import logging
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

from verify.errors import Cause, InputError, counted, error_text, located, quoted
from verify.exact import Number, seconds, whole
from verify.machine.calling import Caller, CallTimeout
from verify.machine.journal import Journal, digest

_FIRST_WAIT, _LONGEST_WAIT, _LONGEST_ASKED_WAIT = 0.5, 60, 600  # seconds before a retry
_NO_REASON = "The last answer was rejected."
_SEGMENT = object()
_log = logging.getLogger("verify")


class Reply(NamedTuple):
    """What an oracle or a check may return in place of a bare value, so that the trace can be charged."""

    value: Any
    model: str = ""
    input_tokens: int | None = None
    output_tokens: int | None = None
    cached_tokens: int | None = None


@dataclass(frozen=True)
class Rejection:
    """What a check may return in place of False. An oracle with a parameter `feedback` then gets the reason."""

    reason: str

    def __bool__(self) -> bool:
        return False


class Halt(Exception):
    """The run cannot go on. It has "failed", or it is "stopped" for some `cause` and may yet finish."""

    def __init__(self, status: str, reason: str, cause: Cause | None = None) -> None:
        self.status, self.reason, self.cause = status, reason, cause

    @classmethod
    def interrupted(cls) -> "Halt":
        return cls("stopped", "it was interrupted", "interrupt")


class Limits(NamedTuple):
    calls: int | None
    retries: int
    timeout: float | None

    @classmethod
    def read(cls, max_calls: Number | None, retries: Number, call_timeout: Number | None) -> "Limits":
        if (timeout := seconds("call timeout", call_timeout)) == 0:
            raise InputError("call timeout: must be more than 0")
        with located("retries"):
            repeats = whole(retries)
        with located("max calls"):
            most = None if max_calls is None else whole(max_calls)
        return cls(most, repeats, timeout)


def _author(function: Callable[..., Any]) -> str:
    """A function's name, and a digest of its source where that can be had."""
    try:
        source = inspect.getsource(function)
    except (OSError, TypeError):
        source = ""
    return f"{getattr(function, '__qualname__', type(function).__name__)} {digest(source)[:8]}"


def _first_feedback(oracle: Callable[..., Any]) -> dict[str, Any] | None:
    """The keywords of a first attempt, if the oracle takes feedback."""
    with suppress(TypeError, ValueError, KeyError):  # it has no signature, or no such parameter
        parameters = inspect.signature(oracle).parameters
        if (wanted := parameters["feedback"]).kind is wanted.KEYWORD_ONLY or "feedback" in list(parameters)[2:]:
            return {"feedback": None} if wanted.default is wanted.empty else {}
    return None


def _asked_wait(error: Any) -> float:
    """The seconds of a Retry-After header, where the errors of httpx, requests and the models' clients keep it."""
    with suppress(AttributeError, KeyError, TypeError, ValueError):
        return min(_LONGEST_ASKED_WAIT, float(error.response.headers["retry-after"]))
    return 0


class MeteredCalls:
    """Where calls overlap, `positions` has the place in the schedule of each node's current compute."""

    def __init__(
        self, functions: Mapping[str, Callable[..., Any]], journal: Journal | None, limits: Limits, caller: Caller
    ) -> None:
        self._functions, self._journal, self._limits, self.caller = functions, journal, limits, caller
        self._authors = {role: _author(function) for role, function in functions.items()}
        self._first_feedback = _first_feedback(functions["oracle"])
        self._feedback: dict[Hashable, str] = {}  # for each node, or the segment, whose last attempt was rejected
        self._paid_at = Counter[Hashable]()
        self._rows: list[tuple[int, dict[str, Any]]] = []
        self.positions: dict[Hashable, int] = {}
        self.paid = self.recalled = self._retried = 0
        self.last_reason = ""

    def paid_at(self, nodes: Sequence[Hashable]) -> int:
        return sum(self._paid_at[node] for node in nodes)

    @property
    def trace(self) -> tuple[dict[str, Any], ...]:
        """A row for each call, in the order of the schedule."""
        return tuple(row for _, row in sorted(self._rows, key=lambda pair: pair[0]))

    def ask(self, role: str, node: Hashable, inputs: dict[Hashable, Any], *candidate: Any) -> Reply:
        """`role` is oracle, check or segment check."""
        asked = role, str(node), [(str(u), value) for u, value in inputs.items()], candidate
        question = digest(asked, ordered=True) if self._journal else ""
        if self._journal and (answer := self._journal.recall(question, self._authors[role])):
            self.recalled += 1
        else:
            answer = self._pay(role, node, partial(self._functions[role], node, inputs, *candidate))
            self._keep(question, node, role, answer)
        reply, judged = Reply(*answer[:5]), role != "oracle"
        if judged:
            self.last_reason = "".join(map(str, answer[5:]))
            self._feedback[node if role == "check" else _SEGMENT] = (self.last_reason or _NO_REASON) * (not reply.value)
        row = {"kind": "verifier" if judged else "model", "step": str(node), **reply._asdict()}
        del row["value"]
        row |= {"accepted": reply.value if judged else None, "scope": "segment" * (role == "segment check")}
        self._rows.append((self.positions.get(node, 0), row))
        return reply

    def _pay(self, role: str, node: Hashable, call: Callable[..., Any]) -> tuple[Any, ...]:
        """The fields of a Reply, and after them the reason of a Rejection."""
        if role == "oracle" and self._first_feedback is not None:
            feedback = self._feedback.get(node) or self._feedback.get(_SEGMENT)
            call = partial(call, **({"feedback": feedback} if feedback else self._first_feedback))
        before, once = self._paid_at[node], partial(self._once, node, call)
        try:
            answer = self._retrying(role, node)(once) if self._limits.retries else once()
            value, model, *tokens = answer if isinstance(answer, Reply) else Reply(answer)
            counts = (None if count is None else int(count) for count in tokens)
            reason = [str(value.reason)] if role != "oracle" and isinstance(value, Rejection) else []
            return value if role == "oracle" else bool(value), str(model), *counts, *reason
        except Halt:
            raise
        except (Exception, SystemExit, asyncio.CancelledError) as error:
            tries = self._paid_at[node] - before
            reason_text = self._failure(role, node, error) + f", on the last of {tries:,} tries" * (tries > 1)
            if self.caller.blocks_a_loop and isinstance(error, RuntimeError) and "loop" in str(error):
                reason_text += "; run() blocks the event loop that it was called from, so use await verify.arun()"
            raise Halt("failed", reason_text) from error

    def _once(self, node: Hashable, call: Callable[[], Any]) -> Any:
        if self.caller.stopped.is_set():
            raise Halt.interrupted()
        if (most := self._limits.calls) is not None and self.paid >= most:
            cap = f"the cap of {counted(most, 'call')}"
            raise Halt("stopped", f"{cap} was reached before node {quoted(str(node))}", "limit")
        self.paid += 1
        self._paid_at[node] += 1
        return self.caller.call(call, self._limits.timeout)

    def _retrying(self, role: str, node: Hashable) -> Callable[[Callable[[], Any]], Any]:
        import tenacity

        backoff = tenacity.wait_exponential(_FIRST_WAIT, _LONGEST_WAIT) + tenacity.wait_random(0, _FIRST_WAIT / 2)

        def announce(state: Any) -> None:
            self._retried += 1
            failure = self._failure(role, node, state.outcome.exception())
            _log.warning("Retrying in %.1f s: %s.", state.next_action.sleep, failure)

        def wait(state: Any) -> float:
            return max(backoff(state), _asked_wait(state.outcome.exception()))

        return tenacity.Retrying(
            sleep=self.caller.sleep,
            stop=tenacity.stop_after_attempt(self._limits.retries + 1)
            | tenacity.stop_when_event_set(self.caller.stopped),
            wait=wait,
            retry=tenacity.retry_if_exception(lambda error: isinstance(error, Exception) and type(error) is not Halt),
            before_sleep=announce,
            reraise=True,
        )

    def _failure(self, role: str, node: Hashable, error: BaseException) -> str:
        is_late = isinstance(error, CallTimeout)
        what = f"gave no answer in {self._limits.timeout:g} s" if is_late else f"raised {error_text(error)}"
        return f"the {role} {what}, at node {quoted(str(node))}"

    def _keep(self, question: str, node: Hashable, role: str, answer: tuple[Any, ...]) -> None:
        try:
            if self._journal:
                self._journal.record(question, str(node), self._authors[role], answer)
        except OSError as error:
            raise Halt("stopped", f"the journal cannot be written: {error.strerror}", "failure") from None

    def notes(self) -> Iterator[str]:
        if self._retried:
            yield f"Retried: {counted(self._retried, 'call')} raised or timed out. The meter leaves those out."
        if (book := self._journal) is None:
            return
        if book.foreign:
            yield f"{book.foreign:,} answers in the journal were given by another function, or an earlier version."
        if book.outdated:
            yield f"The journal has {counted(book.outdated, 'answer')} of a class that has changed since, left unused."
        if book.unsaved:
            kept = "Python literals, dataclasses and pydantic models"
            yield f"The journal lacks {counted(book.unsaved, 'answer')}, as it keeps only {kept}."
