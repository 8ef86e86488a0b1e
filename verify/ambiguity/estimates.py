"""The figures: distances, the ambiguity, a lower bound on the error, and the count of behaviours.

The *distance* between two builds is the mean cost of their disagreement over the inputs. The *ambiguity* is the mean
distance between two different builds, drawn by weight. These are the definitions of `symbola diff`.

Take three builds of equal weight and ten inputs. If c gives another value than a and b on three of the inputs, the
distances are 0, 3/10 and 3/10, and the ambiguity is their mean, 1/5. Whatever answers are intended, either c is wrong
on those inputs or both the others are. So a build's expected error is at least 1/3 * 3/10 = 1/10, half the ambiguity.
"""

import math
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations
from types import MappingProxyType

from verify.ambiguity.intervals import Interval, interval_of_mean
from verify.ambiguity.outcomes import grouped
from verify.ambiguity.verdicts import Scale, Verdict


@dataclass(frozen=True)
class Estimate:
    """The figures of one pool. Without two builds in the ensemble there is no ambiguity, interval or lower bound."""

    inputs: int
    by_how: Mapping[str, int]
    disagreeing: int
    distances: Mapping[tuple[str, str], Fraction]
    to_reference: Mapping[str, Fraction] | None
    ambiguity: Fraction | None
    interval: Interval | None
    floor: Fraction | None  # the lower bound on a build's expected error


def estimate(
    verdicts: Sequence[Verdict], hows: Iterable[str], scale: Scale, seed: int | None, unsure: Collection[int] = ()
) -> Estimate:
    """The figures over some inputs. A seed asks for an interval; a whole domain has no sampling error."""
    counts, size = Counter(verdicts), len(verdicts)

    def distance(a: int, b: int) -> Fraction:
        pair = min(a, b), max(a, b)
        return sum((count * scale.distance(verdict, pair) for verdict, count in counts.items()), Fraction(0)) / size

    distances = {(scale.names[a], scale.names[b]): distance(a, b) for a, b in combinations(scale.order, 2)}
    to_reference = ambiguity = interval = lower_bound = None
    if (reference := scale.reference) is not None:
        to_reference = MappingProxyType({scale.names[b]: distance(b, reference) for b in scale.order if b != reference})
    if scale.pair_weights:
        costs = {verdict: scale.cost(verdict) for verdict in counts}
        ambiguity = sum((count * costs[verdict] for verdict, count in counts.items()), Fraction(0)) / size
        most = max(scale.severity.values()) or Fraction(1)
        interval = (ambiguity, ambiguity) if seed is None else interval_of_mean(verdicts, counts, costs, most, seed)
        lower_bound = error_lower_bound(counts, scale, unsure)
    disagreeing = sum(count for verdict, count in counts.items() if scale.disagrees(verdict))
    by_how = MappingProxyType(dict(Counter(hows)))
    return Estimate(
        size, by_how, disagreeing, MappingProxyType(distances), to_reference, ambiguity, interval, lower_bound
    )


def error_lower_bound(counts: Mapping[Verdict, int], scale: Scale, unsure: Collection[int] = ()) -> Fraction:
    """A lower bound on the expected distance from a build, drawn by weight, to the intended behaviour.

    Let p be the normalised weights and e the builds' errors. If d(a, b) <= e(a) + e(b) for every pair, then

        sum of p(a) p(b) d(a, b) over a < b  <=  sum of p(a) (1 - p(a)) e(a)  <=  (1 - min p) * sum of p(a) e(a).

    The left side is half the mean over all ordered pairs. With equal weights the bound is half the ambiguity.
    For the premise, a pair is charged no more than its way through any third outcome.
    The argument also takes a build's answer to an input to be known. Of the builds in `unsure` we have only one draw,
    or a guess, so their pairs are left out of the sum, which can only lower it.
    """
    crash, value, form = (scale.severity[tier] for tier in ("crash", "value", "format"))
    charge = {"crash": crash, "value": min(value, 2 * crash), "format": min(form, value, 2 * crash)}
    total = sum(scale.weights.values())
    chance = {build: weight / total for build, weight in scale.weights.items() if weight}
    spread = Fraction(0)
    for verdict, count in counts.items():
        for (a, b), found in verdict.differences.items():
            if found.sure and a in chance and b in chance and a not in unsure and b not in unsure:
                spread += count * chance[a] * chance[b] * min(charge[found.tier], charge[found.sure])
    return spread / sum(counts.values()) / (1 - min(chance.values()))


@dataclass(frozen=True)
class Behaviours:
    """The ensemble's builds in classes that agree on every input, and a guess at how many classes there are in all."""

    classes: tuple[tuple[str, ...], ...]
    builds: int
    singletons: int
    doubletons: int
    chao: Fraction
    bits: float


def behaviours(verdicts: Iterable[Verdict], scale: Scale) -> Behaviours:
    """Group the builds that never disagree, and estimate from the small groups how many behaviours have not been seen.

    With S groups among m builds, f1 of one build and f2 of two, Chao's estimate is S + (m-1)/m * f1 (f1-1) / (2
    (f2+1)).
    """
    apart = {pair for verdict in set(verdicts) for pair in verdict.differences}
    classes = grouped(sorted(scale.weights), lambda a, b: (a, b) not in apart)
    sizes, builds = sorted(map(len, classes)), len(scale.weights)
    once, twice = sizes.count(1), sizes.count(2)
    chao = len(sizes) + Fraction(builds - 1, builds) * Fraction(once * (once - 1), 2 * (twice + 1))
    chances = [(1 - min(once, builds - 1) / builds) * size / builds for size in sizes]
    bits = sum(p * math.log2(1 / p) / (1 - (1 - p) ** builds) for p in chances)
    # Chao and Shen's correction runs wild on a few builds, which can show no more than log2 of their number.
    return Behaviours(scale.named(classes), builds, once, twice, chao, min(bits, math.log2(builds)))
