"""The figures: distances, the ambiguity with its interval and error floor, and the count of behaviours."""

import math
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import combinations
from types import MappingProxyType

from verify.ambiguity.intervals import Interval, interval_of_mean
from verify.ambiguity.outcomes import grouped
from verify.ambiguity.table import Pair, Verdict


@dataclass(frozen=True)
class Scale:
    """What a disagreement costs. Builds are numbered as in `names`, and `order` is that of the arguments."""

    names: tuple[str, ...]
    order: tuple[int, ...]
    weights: Mapping[int, Fraction]  # of the ensemble
    severity: Mapping[str, Fraction]
    reference: int | None

    @cached_property
    def pair_weights(self) -> dict[Pair, Fraction]:
        """The chance of each pair, when two different builds are drawn from the ensemble."""
        products = {(a, b): self.weights[a] * self.weights[b] for a, b in combinations(sorted(self.weights), 2)}
        total = sum(products.values())
        return {pair: product / total for pair, product in products.items() if product}

    @cached_property
    def _costly(self) -> set[str]:
        return {tier for tier, cost in self.severity.items() if cost}

    def distance(self, verdict: Verdict, pair: Pair) -> Fraction:
        found = verdict.differences.get(pair)
        return self.severity[found.tier] if found else Fraction(0)

    def disagrees(self, verdict: Verdict) -> bool:
        return any(found.tier in self._costly for found in verdict.differences.values())

    def cost(self, verdict: Verdict) -> Fraction:
        """The ambiguity on one input."""
        return sum((chance * self.distance(verdict, pair) for pair, chance in self.pair_weights.items()), Fraction(0))

    def named(self, groups: Iterable[Iterable[int]]) -> tuple[tuple[str, ...], ...]:
        return tuple(sorted(tuple(self.names[b] for b in sorted(group, key=self.order.index)) for group in groups))


@dataclass(frozen=True)
class Estimate:
    """The figures of one pool. Without two builds in the ensemble there is no ambiguity, interval or floor."""

    inputs: int
    by_how: Mapping[str, int]
    disagreeing: int
    distances: Mapping[tuple[str, str], Fraction]
    to_reference: Mapping[str, Fraction] | None
    ambiguity: Fraction | None
    interval: Interval | None
    floor: Fraction | None


def estimate(
    verdicts: Sequence[Verdict], hows: Iterable[str], scale: Scale, seed: int | None, unsure: Collection[int] = ()
) -> Estimate:
    """The figures over some inputs. A seed asks for an interval; a whole domain has no sampling error."""
    counts, size = Counter(verdicts), len(verdicts)

    def distance(a: int, b: int) -> Fraction:
        pair = min(a, b), max(a, b)
        return sum((count * scale.distance(verdict, pair) for verdict, count in counts.items()), Fraction(0)) / size

    distances = {(scale.names[a], scale.names[b]): distance(a, b) for a, b in combinations(scale.order, 2)}
    to_reference = ambiguity = interval = floor = None
    if (reference := scale.reference) is not None:
        to_reference = MappingProxyType({scale.names[b]: distance(b, reference) for b in scale.order if b != reference})
    if scale.pair_weights:
        costs = {verdict: scale.cost(verdict) for verdict in counts}
        ambiguity = sum((count * costs[verdict] for verdict, count in counts.items()), Fraction(0)) / size
        most = max(scale.severity.values()) or Fraction(1)
        interval = (ambiguity, ambiguity) if seed is None else interval_of_mean(verdicts, counts, costs, most, seed)
        floor = error_floor(counts, scale, unsure)
    disagreeing = sum(count for verdict, count in counts.items() if scale.disagrees(verdict))
    by_how = MappingProxyType(dict(Counter(hows)))
    return Estimate(size, by_how, disagreeing, MappingProxyType(distances), to_reference, ambiguity, interval, floor)


def error_floor(counts: Mapping[Verdict, int], scale: Scale, unsure: Collection[int] = ()) -> Fraction:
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
    apart = {pair for verdict in set(verdicts) for pair in verdict.differences}
    classes = grouped(sorted(scale.weights), lambda a, b: (a, b) not in apart)
    sizes, builds = sorted(map(len, classes)), len(scale.weights)
    once, twice = sizes.count(1), sizes.count(2)
    chao = len(sizes) + Fraction(builds - 1, builds) * Fraction(once * (once - 1), 2 * (twice + 1))
    chances = [(1 - min(once, builds - 1) / builds) * size / builds for size in sizes]
    bits = sum(p * math.log2(1 / p) / (1 - (1 - p) ** builds) for p in chances)
    # Chao and Shen's correction runs wild on a few builds, which can show no more than log2 of their number.
    return Behaviours(scale.named(classes), builds, once, twice, chao, min(bits, math.log2(builds)))
