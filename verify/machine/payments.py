"""The way from the machine to the user's functions: the journal first, then the cap, then a paid call."""

from collections.abc import Callable, Hashable, Mapping
from typing import Any, NamedTuple

from verify.errors import counted, printable, quoted
from verify.machine.journal import MISSING, Journal, digest


class Reply(NamedTuple):
    """What an oracle or a check may return in place of a bare value, so that the trace can be charged."""

    value: Any
    model: str = ""
    input_tokens: int | None = None
    output_tokens: int | None = None
    cached_tokens: int | None = None


class Halt(Exception):
    """The run cannot go on. It has "failed", or it is "stopped" and may yet finish."""

    def __init__(self, status: str, reason: str) -> None:
        self.status, self.reason = status, reason


class Payments:
    def __init__(self, functions: Mapping[str, Callable[..., Any]], journal: Journal | None, most: int | None) -> None:
        self._functions, self._journal, self._most = functions, journal, most
        self.paid = self.recalled = 0
        self.rows: list[dict[str, Any]] = []

    def ask(self, role: str, node: Hashable, inputs: dict[Hashable, Any], *candidate: Any) -> Any:
        """`role` is oracle, check or segment check."""
        question = (
            digest((role, str(node), {str(u): value for u, value in inputs.items()}, candidate))
            if self._journal
            else ""
        )
        if self._journal and (kept := self._journal.recall(question)) is not MISSING:
            self.recalled += 1
            reply = Reply(*kept)
        else:
            reply = self._pay(role, node, inputs, candidate)
            self._keep(question, node, reply)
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
                "stopped", f"the cap of {counted(self._most, 'call')} was reached before node {quoted(str(node))}"
            )
        self.paid += 1
        try:
            answer = self._functions[role](node, inputs, *candidate)
            reply = answer if isinstance(answer, Reply) else Reply(answer)
            return reply if role == "oracle" else reply._replace(value=bool(reply.value))
        except (Exception, SystemExit) as error:
            cause = printable(f"{type(error).__name__}: {error}"[:300])
            raise Halt("failed", f"the {role} raised {cause}, at node {quoted(str(node))}") from error

    def _keep(self, question: str, node: Hashable, reply: Reply) -> None:
        try:
            if self._journal:
                self._journal.record(question, str(node), tuple(reply))
        except OSError as error:
            raise Halt("stopped", f"the journal cannot be written: {error.strerror}") from None
