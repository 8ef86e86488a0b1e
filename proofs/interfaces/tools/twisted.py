"""One group of the twisted rectangle of Appendix E.2, by its rule and not as a table. The hidden bit is bit m."""

import random
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, cached_property
from itertools import permutations, product
from math import comb

from verify import Interface

from .corpus import table_of
from .tables import Word, written


@dataclass(frozen=True)
class Rectangle:
    """The first 4J variables of `order` are one block, the next 4J the other, and any others are passive."""

    J: int
    order: tuple[int, ...]
    mask: int = 0

    @classmethod
    def plain(cls, J: int) -> "Rectangle":
        return cls(J, tuple(range(8 * J)))

    @classmethod
    def hidden(cls, rng: random.Random, J: int, passive: int = 0) -> "Rectangle":
        m = 8 * J + passive
        return cls(J, tuple(rng.sample(range(m), m)), rng.getrandbits(m))

    def __str__(self) -> str:
        return f"J = {self.J}, m = {self.m}" + f", mask {self.mask}" * bool(self.mask)

    @property
    def m(self) -> int:
        return len(self.order)

    def block(self, k: int) -> tuple[int, ...]:
        return self.order[4 * self.J * k : 4 * self.J * (k + 1)]

    @cached_property
    def _block_masks(self) -> list[int]:
        return [sum(1 << i for i in self.block(k)) for k in (0, 1)]

    def weight(self, x: int, k: int) -> int:
        return ((x ^ self.mask) & self._block_masks[k]).bit_count()

    def is_high(self, x: int, k: int) -> bool:
        return self.weight(x, k) >= 2 * self.J

    def write(self, x: int, write: int) -> int:
        y = written(x, write)
        return y ^ (x != y and self.is_high(x, 1) and self.is_high(x, 0) != self.is_high(y, 0)) << self.m

    def start_mass(self, x: int) -> Fraction:
        s, t = self.weight(x, 0), self.weight(x, 1)
        ways = 8 * self.J * comb(4 * self.J, s) * comb(4 * self.J, t) << self.m - 8 * self.J + 1
        return Fraction((s, t) in boundary(self.J), ways)

    def table(self, twisted: bool = True) -> Interface:
        states, rule = range(2 << self.m), self.write if twisted else written
        plain = table_of([x % (1 << self.m) for x in states], [[rule(x, w) for x in states] for w in range(2 * self.m)])
        return Interface(plain.variables, plain.states, plain.reads, plain.setters, tuple(map(self.start_mass, states)))

    def state_at(self, s: int, t: int) -> int:
        return self.mask ^ sum(1 << i for i in (*self.block(0)[:s], *self.block(1)[:t]))

    def loop(self, first: Sequence[int], second: Sequence[int]) -> tuple[int, Word]:
        """The loop of Lemma 26, for an order of 3J variables of each block: its start, and its word."""
        J = self.J
        up = [2 * i + 1 - (self.mask >> i & 1) for i in (*first[J:], *second[J:])]
        down = [write ^ 1 for write in (*up[: 2 * J][::-1], *up[2 * J :][::-1])]
        return self.mask ^ sum(1 << i for i in (*first[:J], *second[:J])), (*up, *down)

    def loops(self) -> Iterator[tuple[int, Word]]:
        firsts, seconds = (permutations(self.block(k), 3 * self.J) for k in (0, 1))
        for first, second, z in product(firsts, seconds, (0, 1)):
            x, word = self.loop(first, second)
            yield x | z << self.m, word

    def looks_like_a_record(self, sample: int, depth: int) -> bool:
        """Make all calls within a depth on the record and on this interface, and say whether the transcripts agree.

        Variables of one block with one value are alike, so `depth` of each kind stand for all.
        """
        kinds = ([i for i in self.block(k) if (sample ^ self.mask) >> i & 1 == bit] for k in (0, 1) for bit in (0, 1))
        variables = [i for kind in (*kinds, self.order[8 * self.J :]) for i in kind[:depth]]
        image, held = {sample: sample}, [(sample, 0)]
        for x, reached in held:
            for write in (2 * i + bit for i in variables for bit in (0, 1) if reached < depth):
                y = written(x, write)
                held += [(y, reached + 1)] * (y not in image)
                if image.setdefault(y, twin := self.write(image[x], write)) != twin:
                    return False
        return all((x ^ twin) % (1 << self.m) == 0 for x, twin in image.items())


def boundary(J: int) -> list[tuple[int, int]]:
    """The block weights of the start states, each of chance 1/(8J)."""
    rising, falling = range(J, 3 * J), range(J + 1, 3 * J + 1)
    return (
        [(s, J) for s in rising]
        + [(3 * J, t) for t in rising]
        + [(s, 3 * J) for s in falling]
        + [(J, t) for t in falling]
    )


def forces(states: Sequence[int], word: Word, first_changes: bool = True) -> bool:
    """The hypotheses of Lemma 25, apart from the walk's two ends being different."""
    firsts = {write // 2: place for place, write in reversed(list(enumerate(word)))}
    twice = all(count == 1 and write ^ 1 in word for write, count in Counter(word).items())
    return twice and (not first_changes or all(states[place] != states[place + 1] for place in firsts.values()))


@cache
def block_weights(J: int, edits: int) -> dict[int, Fraction]:
    """The law of a block's weight, from J, after random edits of its group of 8J variables."""
    law = {J: Fraction(1)}
    for _ in range(edits):
        after: dict[int, Fraction] = {}
        for w, p in law.items():
            for weight, ways in ((w + 1, 4 * J - w), (w - 1, w), (w, 12 * J)):
                if ways:
                    after[weight] = after.get(weight, 0) + p * Fraction(ways, 16 * J)
        law = after
    return law
