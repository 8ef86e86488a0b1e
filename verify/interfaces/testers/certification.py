"""The result of `certify`."""

import math
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, Literal

from verify.errors import InputError, counted
from verify.exact import brief, spelled
from verify.interfaces.distances import Distance
from verify.interfaces.measure import Sampling
from verify.interfaces.model import Interface
from verify.interfaces.testers.theorems import Goal, Test
from verify.interfaces.testers.witnesses import Witness
from verify.rendering.report import FORMAT, Block, Cause, Cell, Code, Result

NO_CERTIFICATE = "the checker cannot run a live object; the report of a rejection has a script that repeats it"
TESTER_NAMES = {
    "audit": "the audit",
    "laws": "law checks",
    "ball": "law checks in a ball",
    "exactness": "the local exactness check",
    "support": "the small-support tester",
}


@dataclass(frozen=True, repr=False)
class Certification(Result):
    """A tester's verdict. If it is "passed", `reason` says why that is no certificate, and what would be one.

    `setter_calls` leaves out the writes that make a sample or rebuild a state. For a table, `distance` is the true
    one, and `rejection_probability` the exact chance that a sample rejects (for `support`, the whole run).
    """

    verdict: Literal["certified", "passed", "rejected"]
    samples: int
    setter_calls: int
    depth: int
    witness: Witness | None
    reason: str | None
    _goal: Goal
    _test: Test
    _edits: int
    _cause: Cause = field(compare=False)
    _table: Interface | None = field(compare=False)
    distance: Distance | None = field(default=None, compare=False)
    rejection_probability: Fraction | None = None

    @property
    def tester(self) -> str:
        return self._test.tester

    @property
    def theorem(self) -> str | None:
        """The statement of "How Far Must a Test Explore?" (arXiv 2611.11899) that certifies, if one does."""
        return self._test.theorem if self.verdict == "certified" else None

    @property
    def edit_bound(self) -> float | None:
        """By Corollary 10, the chance that further random edits from a sample leave the path of one record."""
        mean = self._goal.runs.mean
        if not self.theorem or not mean:
            return None
        growth = min(self._edits * math.log1p(min(1 / mean, Fraction(10**300))), 700)
        return min(1.0, float(mean * self._goal.epsilon) * math.expm1(growth)) if growth < 700 else 1.0

    @property
    def unsettled(self) -> Cause | None:
        return self._cause if self.verdict == "passed" else None

    def to_json(self) -> dict[str, Any]:
        goal, exact, chance = self._goal, self.distance, self.rejection_probability
        return {
            "format": FORMAT,
            **{
                key: getattr(self, key)
                for key in ("verdict", "tester", "theorem", "samples", "setter_calls", "depth", "reason")
            },
            "unsettled": self.unsettled,
            "witness": self.witness and self.witness.to_json(),
            "epsilon": spelled(goal.epsilon),
            "delta": spelled(goal.delta),
            "added_states": goal.added_states,
            **goal.runs.to_json(),
            "edits": self._edits,
            "edit_bound": self.edit_bound,
            "distance": exact
            and {"status": exact.status, "lower": spelled(exact.lower), "upper": spelled(exact.upper)},
            "rejection_probability": None if chance is None else spelled(chance),
        }

    def certificate(self) -> dict[str, Any]:
        """What `verify.check` needs to confirm a table's witness and its distance."""
        if self._table is None:
            raise InputError(NO_CERTIFICATE)
        answer, evidence = self.to_json(), Sampling(self._table, self._goal.runs, None).evidence("certify")
        evidence["problem"] |= {key: answer[key] for key in ("epsilon", "delta", "added_states")}
        if self.distance is not None:
            inner = self.distance.certificate()
            evidence["proof"]["distance"] = {key: value for key, value in inner.items() if key != "problem"}
        return answer | evidence

    @property
    def _exit_code(self) -> int:
        return {"certified": 0, "rejected": 1, "passed": 3}[self.verdict]

    def _summary(self) -> dict[str, Cell]:
        return {
            key: getattr(self, key)
            for key in ("verdict", "tester", "samples", "setter_calls", "depth", "rejection_probability")
        }

    def _blocks(self, limit: int | None) -> list[Block]:
        goal, name = self._goal, TESTER_NAMES[self.tester]
        longer = f", in runs lengthened to a mean of {brief(self._test.runs.mean)}" * (self._test.runs != goal.runs)
        counts = f"{counted(self.samples, 'sample')} and {counted(self.setter_calls, 'setter call')}"
        spent = f"This took {name} {counts}, to depth {self.depth}{longer}."
        if self.witness:
            blocks: list[Block] = [f"Rejected: {self.witness.message}.", spent, "To see it:", Code(self.witness.script)]
        elif self.theorem:
            symbol, which = ("D∞", "with added states") if goal.added_states else ("D", "on the same states")
            meaning = (
                f'By {self.theorem} of "How Far Must a Test Explore?" (arXiv 2611.11899), an interface whose '
                f"distance {which} is ε or more passes with chance at most δ. Samples are from {goal.runs}."
            )
            blocks = [
                f"Certified: {symbol} < ε = {brief(goal.epsilon)}, with δ = {brief(goal.delta)}",
                f"{meaning} {spent}",
                self._further_edits(),
            ]
        else:
            blocks = [f"Passed, which certifies nothing: {self.reason}.", spent]
        return blocks + self._truth()

    def _further_edits(self) -> str:
        if self.edit_bound is None:
            return (
                "This says nothing of the states that further edits reach (Proposition 43); a --run-mean above 0 would."
            )
        edits = counted(self._edits, "further random edit")
        bound = f"with chance at most {self.edit_bound:.3g} (Corollary 10)"
        return f"From a sample, {edits} then leave the path of one fixed record {bound}."

    def _truth(self) -> list[Block]:
        if self.distance is None:
            return []
        text, chance = f"From the whole table, {self.distance._headline(brief)}", self.rejection_probability
        if chance is None:
            return [f"{text}. The tester's exact chance to reject is too much work to find."]
        shown = f"1 - {brief(1 - chance).lstrip('≈ ')}" if 0 < 1 - chance < Fraction(1, 1000) else brief(chance)
        return [f"{text}, and {'a run' if self.tester == 'support' else 'each sample'} rejects with chance {shown}."]
