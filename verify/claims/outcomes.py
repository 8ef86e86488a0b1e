"""What became of a claim."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, is_dataclass
from fractions import Fraction
from typing import Any, NamedTuple, TypeVar

from verify.errors import Cause
from verify.exact import brief, spelled

VERDICTS = ("holds", "refuted", "undecided", "not-checkable")
PROOFS = ("formal", "proved")  # such a part has steps, and no instances
EVIDENCE = (*PROOFS, "exhaustive", "instances", "simulated", "none")  # from the strongest down


Extended = TypeVar("Extended", "Part", "Twin")


def extended(released: Extended, **attributes: Any) -> Extended:
    """Programs unpack these tuples, so what they gain is an attribute and no further item."""
    vars(released).update(attributes)
    return released


class _Part(NamedTuple):
    evidence: str
    scope: str
    tried: int
    met: int


class Part(_Part):
    """Of the instances `tried`, those that `met` the hypotheses had something asserted of them. If that was more than
    bounds with a trivial side, they are `informative`."""

    informative: int = 0

    def to_json(self) -> dict[str, Any]:
        return self._asdict() | {"informative": self.informative}


class Tightness(NamedTuple):
    """Where a bound came nearest to failing. The `ratio` is 1 if it is attained."""

    bound: str
    value: str
    limit: str
    ratio: float
    at: str | None


class Counterexample(NamedTuple):
    """What `failed`, `at` which instance in short, and the `instance` as JSON."""

    failed: str
    at: str | None
    instance: Any

    def __str__(self) -> str:
        return self.failed if self.at is None else f"{self.failed}, at {self.at}"


@dataclass(frozen=True)
class Trial:
    """One run of a check. `reason` says why it is undecided or not checkable.

    One that is refuted `falls_to` an "instance", in a proved part to "arithmetic" or a "countermodel", and in a
    formal one to a "theorem". `trivial` names the bounds that had a trivial side on every instance.
    """

    verdict: str
    reason: str | None = None
    parts: tuple[Part, ...] = ()
    values: Mapping[str, Any] = field(default_factory=dict)
    tightness: tuple[Tightness, ...] = ()
    remarks: tuple[str, ...] = ()
    counterexample: Counterexample | None = None
    falls_to: str | None = None
    trivial: tuple[str, ...] = ()
    _lacks_lean: bool = False

    @property
    def evidence(self) -> str:
        """That of the weakest part, or of the part that refutes."""
        kinds = {"holds": self.parts, "refuted": self.parts[-1:]}.get(self.verdict, ())
        return max((part.evidence for part in kinds), key=EVIDENCE.index, default="none")

    @property
    def scope(self) -> str:
        if len({part.evidence for part in self.parts}) > 1:
            return "; ".join(f"{part.scope} ({part.evidence})" for part in self.parts)
        return "; ".join(part.scope for part in self.parts) or self.reason or ""

    @property
    def instances(self) -> int:
        return sum(part.met for part in self.parts)

    @property
    def informative(self) -> int:
        """The steps of a proof are no instances, and do not count."""
        return sum(part.informative for part in self.parts if part.evidence not in PROOFS)


class Heading(NamedTuple):
    """A claim as its file states it. `twins` are their names."""

    id: str
    statement: str
    source: str | None
    expected: str
    constants: Mapping[str, Any]
    twins: tuple[str, ...]
    timeout: float | None


class _Twin(NamedTuple):
    name: str
    verdict: str
    counterexample: Counterexample | None
    reason: str | None


class Twin(_Twin):
    falls_to: str | None = None

    def to_json(self) -> dict[str, Any]:
        return self._asdict() | {"falls_to": self.falls_to}


@dataclass(frozen=True)
class Margin:
    """Moved one way from its `value`, a constant was seen to pass at `holds_at`, and to be refuted at `fails_at`.

    With `instances_only`, the proved parts were ignored. Where nothing failed, a `reason` says what stopped the search.
    """

    constant: str
    value: str
    instances_only: bool
    holds_at: str
    fails_at: str | None
    falls_to: str | None
    reason: str | None

    def __str__(self) -> str:
        value, holds, fails = (brief(Fraction(x)) if x else None for x in (self.value, self.holds_at, self.fails_at))
        seen = [f"holds at {holds}"] * (self.holds_at != self.value)
        seen += [f"{fails} {fall(self.falls_to)}"] if fails else ["undecided beyond"] if self.reason else []
        return f"{'on the instances alone' if self.instances_only else f'{self.constant} = {value}'}: {', '.join(seen)}"


def fall(falls_to: str | None) -> str:
    articles = {"instance": "an ", "countermodel": "a ", "theorem": "a "}
    return f"falls to {articles.get(str(falls_to), '')}{falls_to}"


@dataclass(frozen=True, kw_only=True)
class Outcome(Trial):
    """A claim with its verdict. `twins` and `margins` are None unless they were run."""

    id: str
    statement: str
    source: str | None
    expected: str
    constants: Mapping[str, Any]
    twins: tuple[Twin, ...] | None = None
    margins: tuple[Margin, ...] | None = None
    seconds: float = field(default=0, compare=False)
    _cause: Cause = field(default="reach", compare=False)

    @classmethod
    def of(cls, heading: Heading, trial: Trial, twins: tuple[Twin, ...] | None, seconds: float = 0) -> "Outcome":
        stated = {key: value for key, value in heading._asdict().items() if key not in ("twins", "timeout")}
        if trial._lacks_lean:  # Lean is optional, so nothing else can be expected without it
            stated["expected"] = trial.verdict
        return cls(**vars(trial), **stated, twins=twins, seconds=seconds)

    @property
    def unsettled(self) -> Cause | None:
        """Why it is undecided, or one of its twins is."""
        in_doubt = self.verdict == "undecided" or not all(certain for certain, _ in self._faults())
        return self._cause if in_doubt else None

    def _faults(self) -> list[tuple[bool, str]]:
        """Each way in which it is not as expected, and whether that is certain."""
        faults = []
        if self.verdict != self.expected:
            cause = self.counterexample or self.reason or f"but it is expected to be {self.expected}"
            faults.append((self.verdict != "undecided", f"{self.verdict}: {cause}"))
        elif self.twins is not None and self.verdict in ("holds", "refuted"):
            faults += [(False, "it has no twin, so its check may be unable to fail")] * (not self.twins)
            for twin in self.twins:
                if twin.verdict == self.verdict:
                    faults.append((True, f"the check cannot tell it from its twin '{twin.name}'"))
                elif twin.verdict not in ("holds", "refuted"):
                    faults.append((False, f"its twin '{twin.name}' is undecided: {twin.reason}"))
        return faults

    def to_json(self) -> dict[str, Any]:
        keys = ["id", "verdict", "evidence", "scope", "expected", "statement", "source", "instances", "reason"]
        keys += ["counterexample", "constants", "values", "tightness", "remarks", "parts", "twins", "unsettled"]
        keys += ["informative", "trivial", "falls_to", "margins"]
        return {key: as_json(getattr(self, key)) for key in keys}


def as_json(value: Any) -> Any:
    """Any value as JSON, with exact numbers as text. What has no such form is given as its `str`."""
    if value is None or type(value) in (bool, str) or (type(value) is int and value.bit_length() < 64):
        return value
    if isinstance(value, int | Fraction):
        return spelled(value)
    if isinstance(value, float):
        return value if abs(value) < float("inf") else str(value)
    if type(value).__name__ == "Interface" and type(value).__module__.startswith("verify."):
        from verify.interfaces.formats.documents import to_document

        return to_document(value)
    if hasattr(value, "to_json") and not isinstance(value, type):
        return as_json(value.to_json())
    if (named := _named(value)) is not None:
        return {str(key): as_json(part) for key, part in named.items()}
    if isinstance(value, set | frozenset):
        return sorted(map(as_json, value), key=str)
    return list(map(as_json, value)) if isinstance(value, list | tuple) else str(value)


def _named(value: Any) -> Mapping[Any, Any] | None:
    if is_dataclass(value) and not isinstance(value, type):
        return {part.name: getattr(value, part.name) for part in fields(value)}
    return value._asdict() if hasattr(value, "_fields") else value if isinstance(value, Mapping) else None


def as_text(value: Any) -> str:
    """A value in short.

    >>> as_text({"m": 2, "mean": Fraction(1, 2), "word": (0, 1)})
    'm = 2, mean = 1/2, word = (0, 1)'
    """
    if isinstance(value, Fraction) or type(value) is int:
        return brief(Fraction(value))
    if isinstance(value, Mapping) or (isinstance(value, tuple) and type(value).__str__ is object.__str__):
        if (named := _named(value)) is not None:
            return ", ".join(f"{key} = {as_text(part)}" for key, part in named.items())
        return f"({', '.join(map(as_text, value))})"
    return text if len(text := str(value)) <= 200 else f"{text[:197]}..."
