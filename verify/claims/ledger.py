"""The result of `run_claims`, for people, for CI and for a manual."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any
from xml.etree import ElementTree

from verify.claims.baselines import Change
from verify.claims.outcomes import EVIDENCE, PROOFS, VERDICTS, Outcome, Tightness, as_json, as_text, fall
from verify.errors import Cause, counted, printable
from verify.exact import brief
from verify.reading.arguments import require_path
from verify.reading.files import FileName, write_file
from verify.rendering.report import FORMAT, Block, Cell, Grid, Result

_MAX_DETAILED = 4  # claims; more are shown as one table


@dataclass(frozen=True, repr=False)
class Ledger(Result):
    """The verdicts of some claims. `verify.run_claims` returns it.

    It prints as the command does, and `to_json` gives what `--json` does.

    Attributes
    ----------
    passed : bool
        Whether each claim and twin got the verdict that it expects, and nothing differs from the baseline.
    claims : tuple of Outcome
        Each has the keys of its JSON as attributes, such as `id`, `verdict`, `evidence`, `scope` and `counterexample`.
    changes : tuple of Change, or None
        What differs from the baseline, each with its `id`, `what`, `old` and `new`. None without a baseline.
    thorough : bool
        As the run was asked.
    seed : int
        Likewise.
    unsettled : str or None
        Why a claim or a twin is unexpectedly undecided, such as "timeout".

    Examples
    --------
    >>> import pathlib, tempfile, verify
    >>> text = '''
    ... from verify.claims import claim
    ... @claim("primes/small", twins={"the next": {"n": 8}})
    ... def prime(check, n=7):
    ...     "7 is prime."
    ...     for k in check.exhaustive("all divisors", range(2, n)):
    ...         check.that("it leaves a remainder", n % k > 0)
    ... '''
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     _ = pathlib.Path(folder, "primes.py").write_text(text)
    ...     ledger = verify.run_claims(folder, twins=True)
    >>> ledger.passed, ledger.claims[0].verdict, str(ledger.claims[0].twins[0].counterexample)
    (True, 'holds', 'it leaves a remainder fails, at 2')
    """

    claims: tuple[Outcome, ...]
    changes: tuple[Change, ...] | None
    thorough: bool
    seed: int

    @property
    def passed(self) -> bool:
        """Whether each claim and twin got the verdict that it expects, and nothing differs from the baseline."""
        return not self._exit_code

    def _faults(self, claim: Outcome) -> list[tuple[bool, str]]:
        changed = [change for change in self.changes or () if change.id == claim.id]
        return claim._faults() + [(True, _change_text(change)) for change in changed]

    def _gone(self) -> list[Change]:
        ids = {claim.id for claim in self.claims}
        return [change for change in self.changes or () if change.id not in ids]

    @property
    def _exit_code(self) -> int:
        faults = [certain for claim in self.claims for certain, _ in claim._faults()]
        return 1 if self.changes or any(faults) else 3 if faults else 0

    @property
    def unsettled(self) -> Cause | None:
        return next(filter(None, (claim.unsettled for claim in self.claims if claim._faults())), None)

    def to_json(self) -> dict[str, Any]:
        head = {"format": FORMAT, "passed": self.passed, "thorough": self.thorough, "seed": as_json(self.seed)}
        head |= {"unsettled": self.unsettled, "notes": list(self.notes)}
        return head | {"claims": [claim.to_json() for claim in self.claims], "changes": as_json(self.changes)}

    def write_junit(self, path: FileName) -> None:
        """Write a JUnit report for CI.

        A wrong verdict is a failure, an undecided one an error, and a claim that is not checkable is skipped.

        Parameters
        ----------
        path : path
            The XML file.

        Raises
        ------
        InputError
            If it cannot be written.
        """
        require_path("path", path)
        suite, tally = ElementTree.Element("testsuite", name="verify claims"), Counter[str]()

        def add(id: str, seconds: float, kind: str | None, message: str) -> None:
            group, _, name = id.rpartition("/")
            named = {"classname": group.replace("/", ".") or "claims", "name": name, "time": f"{seconds:.3f}"}
            case = ElementTree.SubElement(suite, "testcase", named)
            tally.update(["tests", str(kind)])
            ElementTree.SubElement(case, kind or "system-out", {"message": printable(message)} if kind else {})
            case[0].text = printable(message)

        for claim in self.claims:
            if faults := self._faults(claim):
                kind = "failure" if any(certain for certain, _ in faults) else "error"
                add(claim.id, claim.seconds, kind, "; ".join(text for _, text in faults))
            else:
                skipped = "skipped" if claim.verdict in ("not-checkable", "undecided") else None
                add(claim.id, claim.seconds, skipped, f"{claim.verdict}, {claim.evidence}: {claim.scope}")
        for change in self._gone():
            add(change.id, 0, "failure", _change_text(change))
        counts = {"tests": "tests", "failures": "failure", "errors": "error", "skipped": "skipped"}
        suite.attrib |= {key: str(tally[kind]) for key, kind in counts.items()}
        (root := ElementTree.Element("testsuites")).append(suite)
        ElementTree.indent(root)
        write_file(path, ElementTree.tostring(root, encoding="utf-8", xml_declaration=True) + b"\n")

    def to_markdown(self) -> str:
        """A table of all claims, with their statements and scopes."""
        further = {"Informative": _informative} | self._asked()
        rows = [["Claim", "Statement", "Verdict", "Evidence", "Scope", "Tightness", *further]]
        for c in self.claims:
            statement = " ".join([c.statement, *c.remarks, *_warnings(c)])
            rows.append(
                [c.id, statement, c.verdict, c.evidence, c.scope, _ratios(c), *(f(c) for f in further.values())]
            )
        lines = [" | ".join(re.sub(r"([\\`*_\[\]<|$&~])", r"\\\1", printable(cell)) for cell in row) for row in rows]
        lines.insert(1, " | ".join(["---"] * len(rows[0])))
        return "".join(f"| {line} |\n" for line in lines)

    def _asked(self) -> dict[str, Callable[[Outcome], str]]:
        """The columns of what is run only on request."""
        columns: dict[str, Callable[[Outcome], str]] = {"Twins": _falls, "Margins": _margins}
        return {name: cell for name, cell in columns.items() if any(map(cell, self.claims))}

    def _records(self) -> list[dict[str, Cell]]:
        keys = ("id", "verdict", "expected", "evidence", "instances", "scope", "statement", "source", "informative")
        asked = self._asked()
        return [
            {key: getattr(claim, key) for key in keys} | {name.lower(): cell(claim) for name, cell in asked.items()}
            for claim in self.claims
        ]

    def _blocks(self, limit: int | None) -> list[Block]:
        verdicts = Counter(claim.verdict for claim in self.claims)
        words = {"holds": "holds" if verdicts["holds"] == 1 else "hold", "not-checkable": "not checkable"}
        tally = ", ".join(f"{verdicts[v]:,} {words.get(v, v)}" for v in VERDICTS if verdicts[v])
        faults = [[claim.id, text] for claim in self.claims for _, text in self._faults(claim)]
        faults += [[change.id, _change_text(change)] for change in self._gone()]
        state = f"{len({id for id, _ in faults}):,} not as expected" if faults else "all as expected"
        blocks: list[Block] = [f"{counted(len(self.claims), 'claim')}, {state}: {tally}"]
        blocks += [Grid([], faults)] * bool(faults)
        if limit is None or len(self.claims) <= _MAX_DETAILED:
            return blocks + [block for claim in self.claims for block in _details(claim)] + self._footing()
        columns = {"informative": _informative, "tightness": _ratios} | self._asked()
        rows = [[c.id, c.verdict, c.evidence, *(cell(c) for cell in columns.values())] for c in self.claims]
        kinds = Counter(claim.evidence for claim in self.claims if claim.verdict == "holds")
        evidence = ", ".join(f"{kinds[kind]:,} {kind}" for kind in EVIDENCE if kinds[kind])
        legend = "An instance is informative if it could have failed. Tightness is 1 where a bound is attained."
        blocks += [f"A claim's evidence is that of its weakest part{evidence and ': '}{evidence}. {legend}"]
        blocks += [Grid(["claim", "verdict", "evidence", *map(str.lower, columns)], rows)]
        blocks += [f"{c.id}: {warning}" for c in self.claims for warning in _warnings(c)]
        blocks += [f"{c.id} is refuted, as expected: {c.counterexample}." for c in self.claims if _is_known_false(c)]
        if unchecked := [claim for claim in self.claims if claim._lacks_lean]:
            blocks += [f"{', '.join(claim.id for claim in unchecked)}: {unchecked[0].reason}."]
        hint = "Name a claim, or give --all, for statements and scopes."
        moved = any(claim.margins is not None for claim in self.claims)
        return [*blocks, *self._footing(), hint + " --margins shows how far each constant can move." * (not moved)]

    def _footing(self) -> list[Block]:
        twins = [(twin, claim) for claim in self.claims for twin in claim.twins or ()]
        told = sum({twin.verdict, claim.verdict} == {"holds", "refuted"} for twin, claim in twins)
        notes: list[Block] = [
            f"{told:,} of {counted(len(twins), 'twin')} got the other verdict, as each should."
        ] * bool(twins)
        return notes + ["Nothing differs from the baseline."] * (self.changes == ())


def _is_known_false(claim: Outcome) -> bool:
    return claim.verdict == claim.expected == "refuted"


def _short(number: str) -> str:
    return brief(Fraction(number)) if re.fullmatch(r"-?\d{1,4000}(/\d{1,4000})?", number) else number[:200]


def _against(bound: Tightness) -> str:
    return f"{_short(bound.value)} against {_short(bound.limit)}"


def _ratios(claim: Outcome) -> str:
    ratios = sorted(bound.ratio for bound in claim.tightness)
    return " to ".join(dict.fromkeys(f"{ratio:.2g}" for ratio in ratios[:1] + ratios[-1:]))


def _informative(claim: Outcome) -> str:
    met = sum(part.met for part in claim.parts if part.evidence not in PROOFS)
    return f"{claim.informative:,} of {met:,}" if met else ""


def _warnings(claim: Outcome) -> list[str]:
    return [f"No instance was informative for: {'; '.join(claim.trivial)}."] * bool(claim.trivial and claim.informative)


def _falls(claim: Outcome) -> str:
    """What became of its twins, such as "2 by arithmetic, 1 by instance"."""
    ends = Counter(f"by {twin.falls_to}" if twin.falls_to else twin.verdict for twin in claim.twins or ())
    return ", ".join(f"{count} {end}" for end, count in sorted(ends.items()))


def _margins(claim: Outcome) -> str:
    return "; ".join(map(str, claim.margins or ()))


def _change_text(change: Change) -> str:
    return f"{change.what} was {change.old} in the baseline, and is {'gone' if change.new is None else change.new}"


def _details(claim: Outcome) -> list[Block]:
    rows = [["source", claim.source]] if claim.source else []
    for part in claim.parts:
        met = f"{part.met:,} of {counted(part.tried, 'instance')} met the hypotheses"
        met += f", {part.informative:,} informative"
        rows.append([part.evidence, f"{part.scope}; {counted(part.met, 'step') if part.evidence in PROOFS else met}"])
    rows += [
        ["value", f"{name}: {_short(as_text(value) if not isinstance(value, str) else value)}"]
        for name, value in claim.values.items()
    ]
    for bound in claim.tightness:
        place = f", at {bound.at}" if bound.at else ""
        rows.append(["tightest", f"{bound.bound}: {_against(bound)} (ratio {bound.ratio:g}){place}"])
    rows += [["counterexample", str(claim.counterexample)]] * bool(claim.counterexample)
    rows += [["reason", claim.reason]] if claim.reason else []
    rows += [["remark", remark] for remark in (*claim.remarks, *_warnings(claim))]
    for twin in claim.twins or ():
        end = f"{fall(twin.falls_to)}: {twin.counterexample}" if twin.counterexample else ""
        rows.append(["twin", f"{twin.name}: {twin.verdict}{end and ', '}{end}"])
    rows += [["margin", f"{m}: {m.reason}" if m.reason else str(m)] for m in claim.margins or ()]
    evidence = "" if claim.evidence == "none" else f" ({claim.evidence})"
    return [f"{claim.id}: {claim.verdict}{evidence}. {claim.statement}", *[Grid([], rows)] * bool(rows)]
