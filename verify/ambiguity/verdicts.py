"""How the builds compare on one input, and what that costs."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from itertools import combinations
from typing import TypeAlias

from verify.ambiguity.outcomes import Difference

Pair: TypeAlias = tuple[int, int]  # builds are numbered in the order of their names, never of the arguments
Partition: TypeAlias = tuple[tuple[int, ...], ...]


@dataclass(frozen=True, eq=False)
class Verdict:
    """How the builds compare on an input. Inputs on which they compare alike share one of these."""

    differences: Mapping[Pair, Difference]
    partition: Partition
    kinds: tuple[str, ...]  # of each build's outcome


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
