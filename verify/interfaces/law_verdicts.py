"""What `laws` says of each law that it was given by name or by statement."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any

from verify.errors import counted
from verify.exact import brief, spelled
from verify.interfaces.equations import Law
from verify.interfaces.law_evaluation import FALSE, UNKNOWN, Assignment, first_failure
from verify.interfaces.law_syntax import STATES, VARIABLES
from verify.interfaces.law_wording import Wording, listed
from verify.interfaces.measure import Measure
from verify.rendering.report import Block, Grid
from verify.runtime.anytime import Deadline

_WORDS = {True: "yes", False: "no", None: "undecided"}


@dataclass(frozen=True)
class LawVerdict:
    """Whether a law `holds`, and at how many states s it fails or is undecided. Those are None if time ran out.

    `violation_rate` is the mass of the failing states. `witness` gives each free letter of a false instance a state's
    name, a variable's name, or a value's place in its list.
    """

    statement: str
    holds: bool | None
    failing_states: int | None = None
    undecided_states: int | None = None
    violation_rate: Fraction | None = None
    witness: Mapping[str, str | int] | None = None
    _example: str = field(default="", repr=False, compare=False)

    @property
    def _word(self) -> str:
        return _WORDS[self.holds]

    def to_json(self) -> dict[str, Any]:
        return {
            "statement": self.statement,
            "holds": self.holds,
            "failing_states": self.failing_states,
            "undecided_states": self.undecided_states,
            "violation_rate": None if self.violation_rate is None else spelled(self.violation_rate),
            "witness": self.witness and dict(self.witness),
        }


@dataclass(frozen=True)
class Trial:
    """A law that has been tried at every state, before the states are weighed. `failing` is None if time ran out."""

    law: Law
    failing: list[int] | None
    undecided: int = 0

    def verdict(self, wording: Wording, measure: Measure | None, has_rate: bool) -> LawVerdict:
        """With `has_rate` and no measure, the law must fail at no state or at all."""
        if self.failing is None:
            return LawVerdict(self.law.statement, None, _example="time ran out")
        if not self.failing and self.undecided:
            where = counted(self.undecided, "state")
            reason = f"no failure, but at {where} it needs a refused write, or the write of an unlisted reading"
            return LawVerdict(self.law.statement, None, 0, self.undecided, _example=reason)
        rate = Fraction(bool(self.failing)) if has_rate else None
        if measure:
            rate = Fraction(sum(measure.weights[x] for x in self.failing), measure.scale)
        if not self.failing:
            return LawVerdict(self.law.statement, True, 0, 0, rate)
        letters = first_failure(self.law.formula, wording.columns, min(self.failing, key=wording.depths.__getitem__))
        names = dict.fromkeys(STATES, wording.states) | dict.fromkeys(VARIABLES, wording.variables)
        witness = {letter: names[letter][k] if letter in names else k for letter, k in letters.items()}
        example = _example(self.law, letters, wording)
        return LawVerdict(self.law.statement, False, len(self.failing), self.undecided, rate, witness, example)


def tried(laws: Iterable[Law], wording: Wording, deadline: Deadline) -> list[Trial]:
    trials = []
    for law in laws:
        try:
            truth = law.truth_by_state(wording.columns, deadline)
        except TimeoutError:
            trials.append(Trial(law, None))
        else:
            trials.append(Trial(law, (truth == FALSE).nonzero()[0].tolist(), int((truth == UNKNOWN).sum())))
    return trials


def _example(law: Law, letters: Mapping[str, int], wording: Wording) -> str:
    """The witness in words, and for an equation what its two sides come to."""
    root, owners = law.formula.root, dict(law.formula.owners)

    def text(letter: str, k: int) -> str:
        if letter in STATES:
            return wording.state(k)
        return wording.variables[k] if letter in VARIABLES else wording.texts[letters[owners[letter]]][k]

    choice = ", ".join(f"{letter} = {text(letter, k)}" for letter, k in letters.items())
    if root.op != "==":
        return choice
    term = Assignment(wording.columns, letters, []).term
    if root.parts[0].is_state:
        left, right = wording.difference(*(int(term(side)) for side in root.parts))
    else:
        left, right = (
            wording.reading(*(int(term(part)) for part in side.parts))
            if side.parts
            else text(side.op, letters[side.op])
            for side in root.parts
        )
    return f"{choice}: the left side gives {left}, and the right {right}"


def report(verdicts: Mapping[str, LawVerdict], state_count: str) -> list[Block]:
    """The answer in a sentence, and a row for each law."""

    def clause(holds: bool | None, one: str, many: str) -> str:
        names: Sequence[str] = [name for name, verdict in verdicts.items() if verdict.holds is holds]
        return f"{listed(names, 11)} {one if len(names) == 1 else many}" if names else ""

    clauses = (
        clause(True, "holds", "hold"),
        clause(False, "fails", "fail"),
        clause(None, "is undecided", "are undecided"),
    )
    headline = f"On {state_count}, {'; '.join(filter(None, clauses))}."
    rows = [
        [
            name,
            counted(verdict.failing_states, "state") if verdict.failing_states else "undecided",
            "unknown" if verdict.violation_rate is None else brief(verdict.violation_rate),
            f"{verdict.statement} is false for {verdict._example}" if verdict.failing_states else verdict._example,
        ]
        for name, verdict in verdicts.items()
        if not verdict.holds
    ]
    return [headline, *[Grid(["law", "fails at", "violation rate", "example"], rows)] * bool(rows)]
