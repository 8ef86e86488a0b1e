"""The result of `certify`."""

from dataclasses import dataclass, field
from decimal import ROUND_UP, Context
from fractions import Fraction
from typing import Any, Literal

from verify.errors import Cause, InputError, counted
from verify.exact import brief, spelled
from verify.interfaces.coverage import AboutState, Coverage
from verify.interfaces.distances import Distance
from verify.interfaces.measure import Sampling
from verify.interfaces.model import Interface
from verify.interfaces.testers.theorems import TESTER_NAMES, Goal, Test, edit_bound
from verify.interfaces.testers.witnesses import Witness
from verify.rechecking import Checkable
from verify.rendering.report import FORMAT, Block, Cell, Code

NO_CERTIFICATE = "the checker cannot run a live object; the report of a rejection has a script that repeats it"


@dataclass(frozen=True, repr=False)
class Certification(AboutState, Checkable):
    """The result of `certify`. It prints as the command's report, and `to_json` gives what `--json` does.

    Attributes
    ----------
    verdict : {"certified", "passed", "rejected"}
        "passed" means that the tester saw no fault, and that no theorem makes this a certificate.
    witness : Witness or None
        For a rejection, the writes that show the fault. Its `message` says it in words, and its `script` in Python.
    reason : str or None
        Why a pass certifies nothing, and what would. For a rejection it is None, unless the samples showed no
        fault and the whole table did.
    tester : str
        The tester that was run.
    theorem : str or None
        The statement that certifies, if one does. The paper's are about bits, so with more values it is such as
        "our extension of Theorem 4(a)".
    samples, setter_calls, depth : int
        What the tester used. The writes that make a sample or rebuild a state are not counted.
    edit_bound : float or None
        For a certificate, a bound on the chance that further random writes show a difference from a record.
    distance : Distance or None
        For a table, its true distance, or bounds on it if that takes over five seconds.
    rejection_probability : Fraction or None
        For a table, the exact chance that one sample rejects; for the "support" tester, that the whole run does.
    state_covers, state_omits : tuple of str, dict, or None
        For a live object with the default state: the fields that count, and why each of the others does not.

    Examples
    --------
    >>> import verify
    >>> result = verify.certify("split-corner", epsilon="1/4", delta="1%")
    >>> result.verdict, result.witness.kind, result.distance.value
    ('rejected', 'state', Fraction(1, 2))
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
    _coverage: Coverage | None = field(default=None, compare=False)

    @property
    def tester(self) -> str:
        return self._test.tester

    @property
    def theorem(self) -> str | None:
        """The statement of "How Far Must a Test Explore?" (arXiv 2611.11899), or its extension, that certifies."""
        return self._test.theorem if self.verdict == "certified" else None

    @property
    def edit_bound(self) -> float | None:
        """If the certificate is right, the most chance that further random writes leave the path of one record."""
        return edit_bound(self._goal, self._edits) if self.theorem else None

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
            "checked": self.checked,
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
            "notes": list(self.notes),
            **self._state_json(),
        }

    def certificate(self) -> dict[str, Any]:
        """What `verify.check` needs to confirm a table's witness and distance. For a live object, an InputError."""
        if self._table is None:
            raise InputError(NO_CERTIFICATE)
        answer, evidence = self.to_json(), Sampling(self._table, self._goal.runs, None).evidence("certify")
        evidence["problem"] |= {key: answer[key] for key in ("epsilon", "delta", "added_states")}
        if self.distance is not None:
            inner = self.distance._plain_certificate()
            evidence["proof"]["distance"] = {key: value for key, value in inner.items() if key != "problem"}
        return answer | evidence

    def _inner_answers(self) -> list[Checkable | None]:
        return [self.distance]

    @property
    def _check_effort(self) -> int | None:
        if self._table is None:
            return None
        return Sampling(self._table, self._goal.runs, None).check_effort + (
            self.distance._check_effort if self.distance else 0
        )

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
            if self.reason:
                spent = f"The {counts} of {name} showed no fault, as happens by chance. The whole table overrules them."
            blocks: list[Block] = [f"Rejected: {self.witness.message}.", spent, *self._state_blocks(limit)]
            blocks += ["To see it:", Code(self.witness.script)]
        elif self.theorem:
            symbol, which = ("D∞", "with added states") if goal.added_states else ("D", "on the same states")
            proved = "" if goal.domains.are_bits else ", proved in docs/tester-proofs.md"
            meaning = (
                f'By {self.theorem} of "How Far Must a Test Explore?" (arXiv 2611.11899){proved}, an interface whose '
                f"distance {which} is ε or more passes with chance at most δ. Samples are from {goal.runs}."
            )
            blocks = [
                f"Certified: {symbol} < ε = {brief(goal.epsilon)}, with δ = {brief(goal.delta)}",
                f"{meaning} {spent}",
                self._further_edits(),
                *self._state_blocks(limit),
            ]
        else:
            blocks = [f"Passed, which certifies nothing: {self.reason}.", spent, *self._state_blocks(limit)]
        return blocks + self._truth()

    def _further_edits(self) -> str:
        goal = self._goal
        if self.edit_bound is None:
            example = "" if goal.runs.length or not goal.domains.are_bits else " (Proposition 43)"
            return f"This says nothing of the states that further edits reach{example}; a --run-mean above 0 would."
        edits = counted(self._edits, "further random edit")
        chance = Context(prec=3, rounding=ROUND_UP).create_decimal(f"{self.edit_bound:.12g}")
        source = "by the proof of Corollary 10" if goal.added_states or not goal.domains.are_bits else "Corollary 10"
        bound = f"is then at most {chance:g} ({source})"
        return f"The chance of leaving the path of one fixed record, in {edits} from a sample, {bound}."

    def _truth(self) -> list[Block]:
        if self.distance is None:
            return []
        text, chance = f"From the whole table, {self.distance._headline(brief)}", self.rejection_probability
        if chance is None:
            text += ". The tester's exact chance to reject is too much work to find."
        else:
            shown = f"1 - {brief(1 - chance).lstrip('≈ ')}" if 0 < 1 - chance < Fraction(1, 1000) else brief(chance)
            text += f", and {'a run' if self.tester == 'support' else 'each sample'} rejects with chance {shown}."
        if self.theorem and self.distance.upper >= self._goal.epsilon:
            text += " These bounds do not tell whether the distance is below ε, so the verdict rests on the samples."
        return [text]
