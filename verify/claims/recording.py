"""The books of one run of a check: which part is open, what was asserted in it, and how it ended."""

import traceback
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any, NoReturn, TypeVar

from verify.claims import provers
from verify.claims.formal import consult_lean
from verify.claims.outcomes import EVIDENCE, PROOFS, Counterexample, Part, Tightness, Trial, as_json, as_text, extended
from verify.claims.validity import is_finite_model
from verify.errors import InputError, quoted
from verify.exact import approximately
from verify.reading.arguments import refuse

Instance = TypeVar("Instance")
_NONE: Any = object()


class Ended(BaseException):
    """The verdict is known. No `except Exception` in a claim can swallow this."""


@dataclass
class _Tally:
    evidence: str
    scope: str
    tried: int = 0
    met: int = 0
    informative: int = 0
    instance: Any = _NONE
    asserted: bool = False  # of this instance
    informed: bool = False  # likewise
    finished: bool = False
    finite: bool = False  # some formula in it had a finite range of integers

    def summary(self, ended: bool) -> Part:
        """The evidence is never more than what was really gone through."""
        evidence, scope = "exhaustive" if self.finite and self.evidence == "proved" else self.evidence, self.scope
        if not self.finished and not ended:
            evidence, scope = max(evidence, "instances", key=EVIDENCE.index), f"the start of: {scope}"
        return extended(Part(evidence, scope, self.tried, self.met), informative=self.informative)


class Recorder:
    """With `instances_only`, whatever is asserted in a proved part is let through."""

    def __init__(self, instances_only: bool = False) -> None:
        self.values: dict[str, Any] = {}
        self.remarks: list[str] = []
        self._instances_only = instances_only
        self._parts: list[_Tally] = []
        self._open: _Tally | None = None
        self._tightest: dict[str, tuple[Fraction, Tightness]] = {}
        self._bounds: dict[str, bool] = {}  # whether each has been informative
        self._ending: tuple[str, str | None, Counterexample | None] | None = None
        self._falls_to: str | None = None
        self._lacks_lean = False

    def begin(self, evidence: str, scope: str) -> _Tally:
        if self._open and self._open.evidence == "proved":
            raise InputError("a part cannot begin inside a proved one")
        self._parts.append(part := _Tally(evidence, str(scope)))
        self._open = part
        return part

    def finish(self, part: _Tally) -> None:
        part.finished, self._open = True, None

    def each(self, evidence: str, scope: str, instances: Iterable[Instance]) -> Iterator[Instance]:
        part = self.begin(evidence, scope)
        try:
            if not isinstance(instances, Iterable) and not hasattr(instances, "__getitem__"):
                refuse("instances", "a list or another iterable", instances)
            for instance in instances:
                if self._open is not part:
                    raise InputError("parts cannot be nested; go through pairs of instances in one part")
                part.instance, part.asserted, part.informed, part.tried = instance, False, False, part.tried + 1
                yield instance
            part.finished = True
        finally:
            self._open = None if self._open is part else self._open

    @property
    def _part(self) -> _Tally:
        if self._open is None:
            raise InputError("an assertion must stand in a proved, exhaustive, instances or simulated part")
        return self._open

    @property
    def _is_ignored(self) -> bool:
        return self._instances_only and self._part.evidence == "proved"

    def conclude(self, verdict: str, reason: str | None, counterexample: Counterexample | None = None) -> None:
        self._ending = self._ending or (verdict, reason, counterexample)

    def end(self, verdict: str, reason: str | None, counterexample: Counterexample | None = None) -> NoReturn:
        self.conclude(verdict, reason, counterexample)
        raise Ended

    def assertion(self, truth: bool, failure: Callable[[], str], point: Any = None, informative: bool = True) -> None:
        if self._is_ignored:
            return
        part = self._part
        if is_step := part.instance is _NONE:
            part.tried, part.asserted, part.informed = part.tried + 1, False, False
        part.met += not part.asserted
        part.informative += informative and not part.informed
        part.asserted, part.informed = True, part.informed or informative
        if not truth:
            places = [*[part.instance] * (not is_step), *[point] * bool(point)]
            text = "; ".join(map(as_text, places))[:400] or None
            instance = as_json(places[0] if len(places) == 1 else places or None)
            cause = "instance" if not is_step else "countermodel" if is_finite_model(point) else "arithmetic"
            self._falls_to = self._falls_to or cause
            self.end("refuted", None, Counterexample(failure(), text, instance))

    def settle(self, what: str, prover: Callable[[], provers.Settled | None]) -> None:
        """The prover gives None if nothing meets its hypotheses."""
        if self._instances_only and self._is_ignored:
            return
        if (settled := prover()) is None:
            if self._part.evidence == "proved":
                self.end("undecided", f"nothing meets the hypotheses of: {what}")
            return
        if settled.truth is None:
            self.end("undecided", f"{what}: {settled.detail}")
        self._part.finite |= settled.enumerated
        self.assertion(settled.truth, lambda: f"{what} fails", settled.detail)

    def formal(self, scope: str, theorem: str, statement: str) -> None:
        """A part that Lean has not settled is not listed, as it is no evidence."""
        if self._open:
            raise InputError("a formal part cannot stand inside another")
        if self._instances_only:
            return
        verdict, reason = consult_lean(theorem, statement)
        if verdict not in ("holds", "refuted"):
            self._lacks_lean = verdict == "not-checkable" and self._ending is None
            self.end(verdict, reason)
        self._parts.append(_Tally("formal", f"{scope}, by {theorem}", tried=1, met=1, finished=True))
        if reason:
            self._falls_to = self._falls_to or "theorem"
            self.end(verdict, None, Counterexample(reason, None, None))

    def bound(self, what: str, value: Any, limit: Any, upper: bool, within: Any) -> None:
        if self._is_ignored:
            return
        part = self._part
        floats = part.evidence == "simulated"
        found, stated = provers.limits(value, floats), provers.limits(limit, floats)
        low, high = _ends(within, floats)
        if found[1] < low or found[0] > high:
            raise InputError(f"{quoted(what)} is {_shown(value, as_text)}, not within {as_text(tuple(within))}")
        small, large = (found, stated) if upper else (stated, found)
        if small[1] > large[0] and small[0] <= large[1]:
            self.end("undecided", f"{what}: the balls {value} and {limit} overlap")
        truth, word = small[1] <= large[0], "above" if upper else "below"
        is_itself = value is limit and not isinstance(value, int)  # equal integers are often one object
        is_given = stated[0] >= high if upper else stated[1] <= low
        informative = not truth or not (is_itself or is_given or found == (0, 0))
        if part.instance is not _NONE:
            self._bounds[what] = self._bounds.get(what, False) or informative
        self.assertion(
            truth, lambda: f"{what} is {_shown(value, as_text)}, {word} {_shown(limit, as_text)}", None, informative
        )
        if small[1] >= 0 and 0 < large[0] < float("inf") and not is_itself and not is_given:
            ratio = Fraction(small[1]) / large[0]
            if what not in self._tightest or ratio > self._tightest[what][0]:
                at = None if part.instance is _NONE else as_text(part.instance)
                first, second = _shown(value, as_json), _shown(limit, as_json)
                self._tightest[what] = ratio, Tightness(what, first, second, float(f"{float(ratio):.4g}"), at)

    def trial(self) -> Trial:
        tallies = [part for part in self._parts if not (self._instances_only and part.evidence in PROOFS)]
        parts = tuple(part.summary(self._ending is not None) for part in tallies)
        idle = tuple(what for what, informative in self._bounds.items() if not informative)
        loops = [part for part in tallies if part.evidence not in PROOFS]
        reasons = [f"no instance met the hypotheses in: {part.scope}" for part in parts if not part.met]
        reasons += ["it asserts nothing"] * (not parts)
        if loops and not any(part.informative for part in loops):
            reasons.append(f"no instance is informative, as a side is always trivial in: {'; '.join(idle)}")
        verdict, reason, counterexample = self._ending or (
            ("undecided", reasons[0], None) if reasons else ("holds", None, None)
        )
        tightness = tuple(entry for _, entry in self._tightest.values())
        return Trial(
            verdict,
            reason,
            parts,
            self.values,
            tightness,
            tuple(self.remarks),
            counterexample,
            self._falls_to if verdict == "refuted" else None,
            idle if self._ending is None else (),
            self._lacks_lean,
        )


def _ends(within: Any, floats: bool) -> tuple[Any, Any]:
    if not isinstance(within, tuple | list) or len(within) != 2:
        refuse("within", "a least and a greatest value, such as (0, 1) or (0, None)", within)
    low, high = within
    return (
        -float("inf") if low is None else provers.limits(low, floats)[0],
        float("inf") if high is None else provers.limits(high, floats)[1],
    )


def _shown(number: Any, spell: Callable[[Fraction], str]) -> str:
    low, high = provers.limits(number, True)
    if low == high and not isinstance(number, float):
        return spell(Fraction(low))
    end = high if isinstance(low, float) else low
    return str(end) if isinstance(end, float) else "≈" + approximately(Fraction(end), 6)[1:]


def place_of(error: BaseException) -> str:
    """The innermost line that is neither ours nor a library's."""
    ours = Path(__file__).parent.parent
    for frame in reversed(traceback.extract_tb(error.__traceback__)):
        path = Path(frame.filename)
        foreign = ours not in path.parents and not {"site-packages", "lib", "Lib"} & set(path.parts)
        if path.suffix == ".py" and (foreign or ours / "proofs" in path.parents):
            return f" at {path.name}, line {frame.lineno}"
    return ""
