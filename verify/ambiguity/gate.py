"""`--max-ambiguity`: a threshold that passes only on agreement that was seen."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

from verify.ambiguity.intervals import Interval
from verify.ambiguity.outcomes import Outcome
from verify.ambiguity.reading.request import Request
from verify.errors import InputError, counted
from verify.exact import approximately

_NEVER_MEANT = frozenset({"ImportError", "NameError"})  # builds that share these are broken alike, and do not agree
# How far above the limit a sample's interval may reach, in units of the highest severity. No sample could pass a limit
# of 0 without some room. With no disagreement, this much takes 72 inputs.
_ROOM = Fraction(1, 20)


@dataclass(frozen=True)
class Gate:
    """The threshold on the ambiguity, and how it came out."""

    limit: Fraction
    verdict: str  # passed, exceeded or undecided
    reason: str


@dataclass(frozen=True)
class Measurement:
    """What the gate judges."""

    ambiguity: Fraction
    interval: Interval
    rows: Sequence[Sequence[Outcome]]  # for each input, the outcomes of the builds that have weight
    at_least: Fraction  # the ambiguity; of a run that was cut short, what its inputs already add to the whole
    on_symbola_pool: Fraction | None
    partial: str | None  # why the answer is partial
    complete: bool  # the inputs are the whole domain, or all that the user asked for
    unsteady: str | None  # the name of a build or a validator that varies, so that another run may come out otherwise


def judge(request: Request, limit: Fraction, seen: Measurement) -> Gate:
    flag, (low, high) = f"--max-ambiguity {_shown(limit, 6)}", seen.interval

    def undecided(why: str) -> Gate:
        return Gate(limit, "undecided", f"{flag} is undecided: {why}")

    if seen.at_least > limit:
        if low > limit or (seen.complete and not seen.unsteady):
            return Gate(limit, "exceeded", f"the ambiguity is above {flag}")
        return Gate(limit, "exceeded", f"the estimate is above {flag}, though not all of its interval is")
    if (other := seen.on_symbola_pool) is not None and other > limit:
        return Gate(limit, "exceeded", f"the estimate on symbola's pool, {_shown(other, 3)}, is above {flag}")
    if seen.partial:
        return undecided(seen.partial)
    expected, highest = request.contract.errors, max(request.scale.severity.values())
    if not any(each.kind == "output" or expected & {*each.lineage} for row in seen.rows for each in row):
        raise InputError(f"{flag} cannot be judged: no build gave an output, or an error that the examples expect")
    broken = _NEVER_MEANT - expected
    unseen = sum(all(each.kind == "crash" or not broken.isdisjoint(each.lineage) for each in row) for row in seen.rows)
    if seen.ambiguity + highest * Fraction(unseen, len(seen.rows)) > limit:
        return undecided(f"every build crashed on {counted(unseen, 'input')}")
    if high <= limit:
        return Gate(limit, "passed", f"the ambiguity is within {flag}")
    inputs, reach = counted(len(seen.rows), "input"), f"the interval reaches {_shown(high, 3)}"
    if seen.unsteady:
        return undecided(f"{seen.unsteady} answers differently on repeat, and {reach}")
    if seen.complete:
        return Gate(limit, "passed", f"the ambiguity on the {inputs} run is within {flag}")
    if high > limit + _ROOM * highest:
        return undecided(f"on only {inputs} {reach}; add some with --pool or --schema-cases")
    return Gate(limit, "passed", f"the estimate is within {flag}, though {reach}")


def _shown(value: Fraction, digits: int) -> str:
    return approximately(value, digits)[2:]
