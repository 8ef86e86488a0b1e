"""The way from the machine to the user's functions: the journal first, then the cap, then a paid call."""

import asyncio
import inspect
from collections.abc import Callable, Hashable, Mapping
from typing import Any, NamedTuple

from verify.errors import Cause, counted, error_text, quoted
from verify.machine.journal import MISSING, Journal, digest


class Reply(NamedTuple):
    """What an oracle or a check may return in place of a bare value, so that the trace can be charged."""

    value: Any
    model: str = ""
    input_tokens: int | None = None
    output_tokens: int | None = None
    cached_tokens: int | None = None


class Halt(Exception):
    """The run cannot go on. It has "failed", or it is "stopped" for some `cause` and may yet finish."""

    def __init__(self, status: str, reason: str, cause: Cause | None = None) -> None:
        self.status, self.reason, self.cause = status, reason, cause


def _author(function: Callable[..., Any]) -> str:
    """A function's name, and a digest of its source where that can be had."""
    try:
        source = inspect.getsource(function)
    except (OSError, TypeError):
        source = ""
    return f"{getattr(function, '__qualname__', type(function).__name__)} {digest(source)[:8]}"


class MeteredCalls:
    def __init__(self, functions: Mapping[str, Callable[..., Any]], journal: Journal | None, most: int | None) -> None:
        self._functions, self._journal, self._most = functions, journal, most
        self._authors = {role: _author(function) for role, function in functions.items()}
        self._loop = asyncio.Runner()
        self.paid = self.recalled = 0
        self.rows: list[dict[str, Any]] = []

    def ask(self, role: str, node: Hashable, inputs: dict[Hashable, Any], *candidate: Any) -> Any:
        """`role` is oracle, check or segment check."""
        asked = role, str(node), [(str(u), value) for u, value in inputs.items()], candidate
        question = digest(asked, ordered=True) if self._journal else ""
        if self._journal and (kept := self._journal.recall(question, self._authors[role])) is not MISSING:
            self.recalled += 1
            reply = Reply(*kept)
        else:
            reply = self._pay(role, node, inputs, candidate)
            self._keep(question, node, role, reply)
        judged = role != "oracle"
        row = {"kind": "verifier" if judged else "model", "step": str(node), **reply._asdict()}
        del row["value"]
        self.rows.append(
            row | {"accepted": reply.value if judged else None, "scope": "segment" * (role == "segment check")}
        )
        return reply.value

    def _pay(self, role: str, node: Hashable, inputs: dict[Hashable, Any], candidate: tuple[Any, ...]) -> Reply:
        if self._most is not None and self.paid >= self._most:
            raise Halt(
                "stopped",
                f"the cap of {counted(self._most, 'call')} was reached before node {quoted(str(node))}",
                "limit",
            )
        self.paid += 1
        try:
            answer = self._functions[role](node, inputs, *candidate)
            if inspect.iscoroutine(answer):
                answer = self._loop.run(answer)
            value, model, *tokens = answer if isinstance(answer, Reply) else Reply(answer)
            counts = (None if count is None else int(count) for count in tokens)
            return Reply(value if role == "oracle" else bool(value), str(model), *counts)
        except (Exception, SystemExit, asyncio.CancelledError) as error:
            raise Halt("failed", f"the {role} raised {error_text(error)}, at node {quoted(str(node))}") from error

    def close(self) -> None:
        self._loop.close()
        if self._journal:
            self._journal.close()

    def _keep(self, question: str, node: Hashable, role: str, reply: Reply) -> None:
        try:
            if self._journal:
                self._journal.record(question, str(node), self._authors[role], tuple(reply))
        except OSError as error:
            raise Halt("stopped", f"the journal cannot be written: {error.strerror}", "failure") from None
