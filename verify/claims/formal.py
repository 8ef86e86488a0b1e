"""The evidence `formal`: in this run, Lean has accepted a theorem as a proof of the claim's own statement."""

import re
from typing import NamedTuple

from verify.errors import InputError, quoted
from verify.lean import axioms, building


class Answer(NamedTuple):
    """A verdict, and the reason for any but "holds"."""

    verdict: str
    reason: str | None = None


def consult_lean(theorem: object, statement: str) -> Answer:
    if not isinstance(theorem, str) or not re.fullmatch(r"Verify(\.\w+){2,}", theorem):
        raise InputError(f"a theorem is named like Verify.Theorems.audit_rejects, not {quoted(theorem)}")
    if not building.is_installed():
        return _without_lean()
    try:
        return _settle(theorem, statement)
    except InputError as error:
        return Answer("undecided", str(error)) if building.has_right_version() else _without_lean()


def _without_lean() -> Answer:
    need = f"it needs Lean {building.VERSION}: {building.INSTALL}"
    return Answer("not-checkable", f"the formal proof was not checked, as {need}")


def _settle(theorem: str, statement: str) -> Answer:
    refusals = []
    for asked, answer in (
        (statement, Answer("holds")),
        (f"¬ ({statement})", Answer("refuted", f"{theorem} proves the opposite")),
    ):
        try:
            further = axioms.axioms_of(theorem.rpartition(".")[0], theorem, asked) - axioms.STANDARD
        except axioms.Refused as refusal:
            refusals.append(refusal)
        else:
            return Answer("undecided", f"{theorem} rests on {', '.join(sorted(further))}") if further else answer
    return Answer("undecided", f"{theorem} proves neither the statement nor its opposite: {refusals[0]}")
