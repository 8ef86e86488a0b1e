"""From what was run to the result: the figures, the ranked splits, the builds in trouble, and the gate."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from types import MappingProxyType
from typing import Literal

from verify.ambiguity.estimates import Estimate, behaviours, estimate
from verify.ambiguity.explaining.causes import Cause
from verify.ambiguity.findings import Overlap, Problem, Split
from verify.ambiguity.gate import Gate, Measurement, judge
from verify.ambiguity.inputs.pool import Entry, Intake
from verify.ambiguity.outcomes import TIERS, Outcome
from verify.ambiguity.reading.builds import compare_readings
from verify.ambiguity.reading.request import Request
from verify.ambiguity.repeats import Repeats
from verify.ambiguity.results import Diff
from verify.ambiguity.running.host import Crashes
from verify.ambiguity.running.runners import Runner
from verify.ambiguity.table import Table
from verify.ambiguity.verdicts import Verdict
from verify.errors import InputError, printable

_STOPS = {"timeout": "time ran out", "interrupt": "it was interrupted"}


@dataclass(frozen=True)
class Evidence:
    table: Table
    runners: Sequence[Runner]
    repeats: Repeats
    entries: Sequence[Entry]  # of the pool, as far as they were run
    realistic: Sequence[Entry]
    symbola: Sequence[Entry]  # those of the pool that `symbola diff` would count
    intake: Intake
    causes: Sequence[Cause]
    domain: int | None
    covered: bool  # whether the pool holds all of the domain
    enumerated: int | None  # the valid inputs of the domain, if they were listed
    unlisted: Sequence[Entry]  # valid examples outside that list
    stop: Literal["timeout", "interrupt"] | None  # why the run ended early
    crashes: Crashes | None


def require_answers(request: Request, rows: Sequence[Sequence[Outcome]]) -> None:
    """Refuse to compare builds of which fewer than two did anything but crash."""
    scale = request.scale
    compared = [b for b, weight in scale.weights.items() if weight] if scale.pair_weights else list(scale.order)
    silent = [build for build in compared if all(row[build].kind == "crash" for row in rows)]
    if len(compared) - len(silent) < 2:
        ran = [scale.names[build] for build in compared if build not in silent]
        causes = "; ".join(f"{scale.names[build]} {rows[-1][build].value}" for build in silent)
        raise InputError(printable(f"{f'only {ran[0]}' if ran else 'no build'} answered any input: {causes}"))


def conclude(request: Request, evidence: Evidence) -> Diff:
    scale, table, entries = request.scale, evidence.table, evidence.entries
    verdicts = Counter(table.verdicts[entry.request] for entry in entries)
    reason = _STOPS[evidence.stop] if evidence.stop else _doubt(request, evidence) if request.exact else None
    status = "partial" if reason else "exact" if request.exact else "estimate"
    unsure = table.unsteady | {build for build, runner in enumerate(evidence.runners) if runner.given_up}
    if any(validator.model == "Output" for validator in evidence.repeats.validators):
        unsure = set(scale.order)

    def figures(some: Sequence[Entry], whole: bool = False) -> Estimate:
        found = [table.verdicts[entry.request] for entry in some]
        return estimate(found, (entry.how for entry in some), scale, None if whole else request.seed, unsure)

    pool = figures(entries, status == "exact")
    unsought = [entry for entry in entries if entry.how != "search"]
    without_search = pool if len(unsought) == len(entries) else figures(unsought)
    symbola = None
    if evidence.symbola:
        symbola = pool if evidence.symbola == entries else figures(evidence.symbola)
    bounds = None
    if evidence.stop and (size := evidence.enumerated) and size > len(entries) and pool.ambiguity is not None:
        lower = pool.ambiguity * len(entries) / size
        bounds = lower, lower + max(scale.severity.values()) * (size - len(entries)) / size
    builds = tuple(request.builds[build] for build in scale.order)
    reference = None if scale.reference is None else scale.names[scale.reference]
    return Diff(
        status=status,
        reason=reason,
        contract=builds[0].path if request.contract.driver == "hints" else request.contract.folder,
        digest=request.contract.digest,
        builds=builds,
        reference=reference,
        weights=MappingProxyType({scale.names[b]: scale.weights[b] for b in scale.order if b in scale.weights}),
        severity=MappingProxyType(scale.severity),
        pool=pool,
        without_search=without_search,
        symbola_pool=symbola,
        realistic=figures(evidence.realistic) if evidence.realistic else None,
        intake=evidence.intake,
        domain=evidence.domain,
        bounds=bounds,
        tiers=_tiers(verdicts),
        behaviours=behaviours(verdicts, scale),
        splits=_splits(request, evidence, pool),
        statuses=MappingProxyType({each.id: each.status for each in request.contract.obligations}),
        readings=compare_readings(builds, reference),
        problems=tuple(problem for build in scale.order for problem in _problems(build, evidence)),
        unsteadiness=MappingProxyType({scale.names[b]: evidence.repeats.unsteadiness(b) for b in scale.order}),
        unsteady_validators=tuple(evidence.repeats.validators),
        gate=_gate(request, evidence, pool, symbola, bounds, reason),
        validator_crashes=evidence.crashes,
        _cause=evidence.stop or "reach",
    )


def _doubt(request: Request, evidence: Evidence) -> str | None:
    """Why a whole domain still gives no exact figure."""
    for build, runner in enumerate(evidence.runners):
        if build in evidence.table.unsteady:
            return f"it is not exact, as {runner.build.name} answers differently on repeat"
        if runner.given_up:
            return f"it is not exact, as {runner.build.name} was given up on"
    for validator in evidence.repeats.validators:
        return f"it is not exact, as the contract's {validator.model} answers differently on repeat"
    for entry in evidence.unlisted:
        if request.scale.disagrees(evidence.table.verdicts[entry.request]):
            return f"it is not exact, as builds disagree on {entry.origin}, which Input accepts outside its schema"
    return "it is not exact, as inputs on which a validator crashed are left out" if evidence.crashes else None


def _tiers(verdicts: Mapping[Verdict, int]) -> Mapping[str, int]:
    cases = Counter[str]()
    for verdict, count in verdicts.items():
        for found in verdict.differences.values():
            cases[found.tier] += count
    return MappingProxyType({tier: cases[tier] for tier in TIERS if cases[tier]})


def _splits(request: Request, evidence: Evidence, pool: Estimate) -> tuple[Split, ...]:
    scale, table = request.scale, evidence.table
    members = {cause: [e for each in [cause, *cause.overlaps] for e in each.entries] for cause in evidence.causes}
    verdicts = {cause: Counter(table.verdicts[entry.request] for entry in members[cause]) for cause in members}
    costs = {cause: sum(n * scale.cost(verdict) for verdict, n in verdicts[cause].items()) for cause in members}
    ranked = sorted(members, key=lambda cause: (-costs[cause], -len(members[cause]), cause.witness.request))

    def split(cause: Cause) -> Split:
        groups, condition, row = (
            scale.named(cause.symptom.partition),
            cause.condition,
            table.rows[cause.witness.request],
        )
        changed = {b for e in cause.entries for b in table.changes.get(e.request, ())} if cause.by_chance else set()
        checks = {each.check for each in [cause, *cause.combines]}
        return Split(
            groups=groups,
            inputs=len(members[cause]),
            share=Fraction(costs[cause]) / (pool.ambiguity * pool.inputs) if pool.ambiguity else None,
            tiers=_tiers(Counter(table.verdicts[entry.request] for entry in cause.entries)),
            origins=MappingProxyType(dict(Counter(entry.origin for entry in members[cause]).most_common())),
            witness=cause.witness.value,
            origin=cause.witness.origin,
            outcomes=tuple(row[scale.names.index(min(group))] for group in groups),
            shrunk=cause.shrunk,
            unsteady=tuple(scale.names[build] for build in scale.order if build in changed),
            condition=condition.text if condition and condition.sufficient else None,
            only_when=condition.text if condition and not condition.sufficient else None,
            check=cause.check,
            obligations=tuple(each.id for each in request.contract.obligations if checks & {*each.checks}),
            combines=tuple(sorted(ranked.index(each) + 1 for each in cause.combines)),
            overlaps=tuple(
                Overlap(scale.named(each.symptom.partition), len(each.entries), each.witness.value)
                for each in cause.overlaps
            ),
        )

    return tuple(map(split, ranked))


def _problems(build: int, evidence: Evidence) -> Iterable[Problem]:
    runner, rows = evidence.runners[build], evidence.table.rows
    crashes: dict[str, dict[str, Entry]] = {}
    for entry in (*evidence.entries, *evidence.realistic):
        if trouble := rows[entry.request][build].trouble:
            crashes.setdefault(trouble, {})[entry.request] = entry
    for kind, entries in crashes.items():
        shortest = entries[min(entries, key=len)]
        yield Problem(runner.build.name, kind, rows[shortest.request][build].value, len(entries), shortest.value)
    if build in evidence.table.unsteady:
        yield _unsteady(build, evidence)
    yield from (Problem(runner.build.name, kind, detail) for kind, detail in sorted(runner.notes.items()))


def _unsteady(build: int, evidence: Evidence) -> Problem:
    table = evidence.table
    changed = {
        e.request: e for e in (*evidence.entries, *evidence.realistic) if build in table.changes.get(e.request, ())
    }
    shortest = changed[min(changed, key=len)]
    first, later = table.rows[shortest.request][build], table.changes[shortest.request][build]
    detail = f"answered differently on repeat, as with {first} and then {later}"
    return Problem(evidence.runners[build].build.name, "unsteady", detail, len(changed), shortest.value)


def _gate(
    request: Request,
    evidence: Evidence,
    pool: Estimate,
    symbola: Estimate | None,
    bounds: tuple[Fraction, Fraction] | None,
    reason: str | None,
) -> Gate | None:
    if request.limit is None or pool.ambiguity is None or pool.interval is None:
        return None
    scale, table = request.scale, evidence.table
    ensemble = [build for build, weight in scale.weights.items() if weight]
    unsteady = [scale.names[build] for build in ensemble if build in table.unsteady]
    unsteady += [f"the contract's {validator.model}" for validator in evidence.repeats.validators]
    seen = Measurement(
        ambiguity=pool.ambiguity,
        interval=pool.interval,
        rows=[[table.rows[entry.request][build] for build in ensemble] for entry in evidence.entries],
        at_least=bounds[0] if bounds else Fraction(0) if evidence.stop else pool.ambiguity,
        on_symbola_pool=symbola.ambiguity if symbola else None,
        partial=reason,
        complete=evidence.covered or request.pool_only,
        unsteady=next(iter(unsteady), None),
    )
    return judge(request, request.limit, seen)
