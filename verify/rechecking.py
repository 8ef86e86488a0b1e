"""Running the checker on an answer before it is handed over.

Solvers are not trusted. An answer is `checked` only if the checker has accepted its certificate in full. Checking a
large proof can take several times as long as finding it, so by default it is done only where it is cheap. That is
judged from counts, such as the steps of a proof, and never from a clock. So a question that is answered in time always
gets the same treatment.
"""

from abc import abstractmethod
from collections.abc import Callable, Iterable
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from verify.errors import Interrupted, SolverFault
from verify.reading.arguments import require_choice
from verify.rendering.report import Block, Code, Result
from verify.runtime.anytime import Deadline

RECHECKS = ("auto", "always", "never")
CHEAP = 1_500_000  # effort, whose unit is about a microsecond
_CHECKED = "Checked: the independent checker accepts this answer in full."

Arguments = ParamSpec("Arguments")
Answer = TypeVar("Answer", bound="Checkable")


class Checkable(Result):
    """An answer that can have a certificate."""

    _verdict = "Not checked: this rests on the solver alone. --recheck always runs the checker on it."

    @abstractmethod
    def certificate(self) -> dict[str, Any]:
        """What `verify.check` needs to confirm this result."""

    @property
    def checked(self) -> bool:
        """Whether the checker has accepted this very answer in full, both bounds."""
        return self._verdict == _CHECKED

    @property
    @abstractmethod
    def _check_effort(self) -> int | None:
        """What making the certificate and checking it should take. None if there is no certificate."""

    @property
    def _solving_effort(self) -> int:
        """What finding the answer has taken, at least."""
        return 0

    def _inner_answers(self) -> Iterable["Checkable | None"]:
        """Those that its certificate covers too."""
        return ()

    def _mark(self, verdict: str) -> None:
        vars(self).update(_verdict=verdict)  # results are frozen, and a changed copy must not inherit this
        for inner in filter(None, self._inner_answers()):
            inner._mark(verdict)

    def _report(self, limit: int | None) -> list[Block]:
        blocks = super()._report(limit)
        # A script to paste stays at the end, with the sentence that leads up to it.
        place = next((k - 1 for k, block in enumerate(blocks) if isinstance(block, Code)), len(blocks))
        return [*blocks[:place], self._verdict, *blocks[place:]]


def rechecks(question: Callable[Arguments, Answer]) -> Callable[Arguments, Answer]:
    """Mark a public function that has the keyword `recheck`. Its answer goes through the checker as that says."""

    @wraps(question)
    def call(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Answer:
        given: dict[str, Any] = (question.__kwdefaults__ or {}) | keywords
        mode, deadline = given["recheck"], Deadline.after(given.get("timeout"))
        require_choice("recheck", mode, RECHECKS)
        answer = question(*arguments, **keywords)
        if (effort := answer._check_effort) is None:
            answer._mark("Not checked: an answer of this kind has no certificate.")
        elif mode == "always" or (mode == "auto" and _is_cheap(effort, answer._solving_effort, deadline)):
            try:
                _recheck(answer)
            except KeyboardInterrupt:
                raise Interrupted(answer) from None
        return answer

    return call


def _is_cheap(effort: int, solving: int, deadline: Deadline) -> bool:
    """A long check is not begun unless it would end well before the timeout."""
    return effort <= CHEAP or (effort <= solving and 2 * effort / 1e6 < deadline.remaining())


def _recheck(answer: Checkable) -> None:
    from verify import checker

    verdict = checker.check(answer.certificate())
    if not verdict.accepted:
        raise SolverFault(f"the checker rejects the solver's answer, so none is given: {verdict.reason}")
    answer._mark(_CHECKED if verdict.complete else f"Checked only in part: {verdict.reason}.")
