"""What a `Diff` says to people."""

import math
from collections.abc import Callable, Mapping
from fractions import Fraction

from verify.ambiguity.estimates import Estimate
from verify.ambiguity.findings import Findings, Problem, Split
from verify.ambiguity.intervals import Interval
from verify.ambiguity.values import readable
from verify.errors import counted
from verify.exact import brief, with_decimal
from verify.rendering.report import Block, Grid

_SMALL_DOMAIN = 100_000  # inputs, which take seconds to run
_ENOUGH_BUILDS = 10  # for the Chao estimate and the entropy to mean much


def blocks(result: Findings, top: int | None) -> list[Block]:
    """The answer, what went wrong, the `top` splits, and then the figures behind the answer."""
    shown: list[Block] = [_headline(result), Grid([], _facts(result))]
    if result.gate:
        shown.append(f"{result.gate.reason[0].upper()}{result.gate.reason[1:]}.")
    if result.problems:
        shown += ["Builds in trouble:", Grid([], [[each.build, _trouble(each)] for each in result.problems])]
    for rank, split in enumerate(result.splits[:top], 1):
        shown += _split(rank, split, result)
    if rest := len(result.splits) - len(result.splits[:top]):
        shown.append(f"... and {counted(rest, 'more split')} (--top {len(result.splits)} lists them).")
    if conflicts := result.readings.conflicts:
        rows = [[each.point, "; ".join(f"{name}: {text}" for name, text in each.chosen.items())] for each in conflicts]
        recorded = counted(result.readings.points, "point")
        shown += [f"Of {recorded} in readings.toml, builds chose differently on {len(conflicts)}:", Grid([], rows)]
    shown += [_behaviours(result), _ensemble(result), "Distances:", _distances(result)]
    if result.status == "estimate" and result.domain is not None and result.domain <= _SMALL_DOMAIN:
        size = counted(result.domain, "input")
        shown.append(f"The schema allows no more than {size}: --exact runs them all, and gives the exact ambiguity.")
    return shown


def _decimal(value: Fraction) -> str:
    return f"{float(value):.4f}" if not value or value >= Fraction(1, 1000) else f"{float(value):.2g}"


def _headline(result: Findings) -> str:
    if result.ambiguity is None:
        return "No ambiguity can be given: it takes two builds in the ensemble."
    if result.status == "exact":
        return f"Ambiguity = {with_decimal(result.ambiguity)} (exact, over all {counted(result.pool.inputs, 'input')})"
    if result.bounds:
        return f"{brief(result.bounds[0])} ≤ ambiguity ≤ {brief(result.bounds[1])} (bounds only: {result.reason})"
    return f"Ambiguity ≈ {_estimate(result.pool)}" + (f", but {result.reason}" if result.reason else "")


def _estimate(found: Estimate) -> str:
    if found.ambiguity is None or found.interval is None:
        return f"none on {counted(found.inputs, 'input')}"
    return f"{_decimal(found.ambiguity)} (estimate on {counted(found.inputs, 'input')}; {_interval(found.interval)})"


def _interval(interval: Interval) -> str:
    """Rounded outwards, so that the two ends never print alike."""
    return f"95% interval {_decimal(_rounded(interval[0], math.floor))} to {_decimal(_rounded(interval[1], math.ceil))}"


def _facts(result: Findings) -> list[list[str]]:
    pool, intake, rows = result.pool, result.intake, []
    if result.without_search.inputs < pool.inputs and pool.ambiguity is not None:
        rows.append(["without search", _estimate(result.without_search)])
    if result.symbola_pool and result.symbola_pool.inputs < pool.inputs and pool.ambiguity is not None:
        rows.append(["symbola's pool", _estimate(result.symbola_pool)])
    if result.realistic:
        rows.append(["realistic pool", _estimate(result.realistic)])
    if pool.floor:
        # Rounded down, so that what is printed is still a bound.
        bound = brief(pool.floor) if result.status == "exact" else _decimal(_rounded(pool.floor, math.floor))
        rows.append(["lower bound", f"a build's expected error on these inputs is at least {bound}"])
    sources = ", ".join(f"{count:,} {how}" for how, count in pool.by_how.items())
    rows.append(["inputs", f"{sources}; builds disagree on {pool.disagreeing:,}"])
    for name, found in result.unsteadiness.items():
        if not found.steady and found.rate is not None:
            count = f"{found.changed:,} of {counted(found.repeated, 'input')} asked twice"
            rate = f"{_decimal(found.rate)} ({count}; {_interval(found.interval)})"
            rows.append(["unsteady", f"two calls of {name} disagree at a rate of {rate}"])
    for model, values, example in result.unsteady_validators:
        again = f"{counted(values, 'value')} differently on repeat, such as {readable(example, 80)}"
        rows.append(["unsteady", f"the contract's {model} judged {again}"])
    if not any(found.repeated for found in result.unsteadiness.values()):
        rows.append(["repeats", "none, so these figures hold only if the builds keep to their answers"])
    if intake.duplicates or intake.rejected:
        dropped = f"{intake.duplicates:,} already in the pool, {intake.rejected:,} refused by Input or for a fixture"
        rows.append(["pool files", f"{counted(intake.lines, 'line')}: {dropped}"])
    if result.validator_crashes:
        rows.append(["left out", str(result.validator_crashes)])
    return rows


def _rounded(value: Fraction, direction: Callable[[Fraction], int]) -> Fraction:
    """To the digits that `_decimal` prints."""
    scale = 10**4
    while 0 < value * scale < 10:
        scale *= 10
    return Fraction(direction(value * scale), scale)


def _trouble(problem: Problem) -> str:
    if problem.kind == "unsteady":
        return f"{problem.detail} on {readable(problem.example, 80)}"
    if problem.kind == "load" or not problem.inputs:
        return problem.detail + ("; it counts as crashing on every input" if problem.kind == "load" else "")
    return f"{problem.detail} ({counted(problem.inputs, 'input')}, such as {readable(problem.example, 80)})"


def _split(rank: int, split: Split, result: Findings) -> list[Block]:
    share = "" if split.share is None else f"{float(100 * split.share):.3g}% of the ambiguity, "
    groups = [", ".join(group) for group in split.groups]
    rows = []
    if split.unsteady:
        rows.append(["cause", f"chance: {' and '.join(split.unsteady)} gave other answers on repeat"])
    if split.combines:
        rows.append(["cause", f"splits {' and '.join(map(str, split.combines))} at once"])
    if split.condition or split.only_when:
        evidence = "" if result.status == "exact" else " (on the inputs tried)"
        rows.append(["when" if split.condition else "only when", f"{split.condition or split.only_when}{evidence}"])
    if split.shrunk and not split.combines and result.statuses:
        rows.append(["traces to", _trace(split, result.statuses)])
    rows.append(
        [
            "witness" if split.shrunk else "example" if split.unsteady else "witness (not shrunk)",
            readable(split.witness, 400),
        ]
    )
    rows += [[group, str(outcome)] for group, outcome in zip(groups, split.outcomes, strict=True)]
    tiers = " and ".join(split.tiers)
    return [f"Split {rank}: {' | '.join(groups)} ({share}{counted(split.inputs, 'input')}, {tiers})", Grid([], rows)]


def _trace(split: Split, statuses: Mapping[str, str]) -> str:
    named = ", ".join(f"{name} ({statuses[name]})" for name in split.obligations)
    if split.check is None:
        return "no obligation: no check comes near the witness, which is a gap in the pack"
    return f"{named or 'no obligation'}; the nearest check is {split.check}"


def _behaviours(result: Findings) -> str:
    found = result.behaviours
    seen = f"{counted(len(found.classes), 'behaviour')} among {counted(found.builds, 'build')}"
    if not all(result.unsteadiness[name].steady for name in result.weights):
        return f"{seen}; an unsteady build has no one behaviour, so there is no telling how many more there are."
    if found.singletons == found.builds:
        return f"{seen}; until two builds behave alike, there is no telling how many more there are."
    guess = f"{seen}; Chao's estimate of all behaviours is {float(found.chao):.1f}"
    return f"{guess}, with {found.bits:.2f} bits." if found.builds >= _ENOUGH_BUILDS else f"{guess}, rough with so few."


def _ensemble(result: Findings) -> Grid:
    rows = []
    for build in result.builds:
        weight = "reference" if build.name == result.reference else brief(result.weights[build.name])
        remark = "built for another digest" if build.pinned not in (None, result.digest) else ""
        rows.append([build.name, weight, build.model or "", build.family or "", build.language or "", remark])
    headers = ["build", "weight", "model", "family", "language", "remark"]
    used = [column for column in range(len(headers)) if any(row[column] for row in rows)]
    return Grid([headers[column] for column in used], [[row[column] for column in used] for row in rows])


def _distances(result: Findings) -> Grid:
    show = brief if result.status == "exact" else _decimal
    rows = []
    for pair, distance in result.distances.items():
        remark = ["error against the reference" if result.reference in pair else ""] if result.reference else []
        rows.append([" | ".join(pair), show(distance), *remark])
    return Grid([], rows)
