"""The interfaces of "How Far Must a Test Explore?" (arXiv 2611.11899), each with the paper's start distribution.

`twisted_walk` and `lead_in` are ours, for its open problems.
A state of a record is named by its label and its hidden data, such as `01z0`.
"""

import random
from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction
from math import comb

from verify.errors import InputError, counted
from verify.interfaces.formats.partial import closed
from verify.interfaces.model import Interface, fresh_names, label_text, numbered, require_size, uniform, written


def record(m: int, cubes: int) -> Interface:
    """The composable interface of Section 2. State x has label `x % 2**m`, in cube `x >> m`."""
    require_size(m, cubes << m)
    states, labels = range(cubes << m), [label_text(label, m) for label in range(1 << m)]
    numbers = list(states)  # shared, so that a large table does not hold each number 2m times
    return Interface(
        numbered(m),
        tuple(f"{label}z{cube}" for cube in range(cubes) for label in labels),
        tuple(x % (1 << m) for x in states),
        tuple(tuple([numbers[x & ~(1 << i) | a << i] for x in states]) for i in range(m) for a in (0, 1)),
        uniform(len(states)),
    )


def _altered(interface: Interface, variables: range, change: Callable[[int, int], int]) -> Interface:
    """The interface in which setters of these variables lead to `change(x, y)` where they led from x to y."""
    setters = [
        tuple(map(change, range(len(setter)), setter)) if column >> 1 in variables else setter
        for column, setter in enumerate(interface.setters)
    ]
    return replace(interface, setters=tuple(setters))


def twist(m: int) -> Interface:
    """Figure 2 and Proposition 42: changing variable 1 while variable 2 is set toggles a hidden bit."""
    return _altered(record(m, 2), range(1), lambda x, y: y ^ (x != y and x >> 1 & 1) << m)


def proposition_18(m: int, cubes: int, bad: int, variable: int) -> Interface:
    """A record in whose first `bad` cubes both setters of one variable do nothing."""
    if bad > cubes or variable > m:
        raise InputError("bad may not exceed cubes, nor variable m")
    return _altered(record(m, cubes), range(variable - 1, variable), lambda x, y: x if x >> m < bad else y)


def padded(interface: Interface, count: int | None = None) -> Interface:
    """Lemma 20: add states of mass zero that every setter fixes; by default, until 2^m divides their number."""
    m, n = len(interface.variables), len(interface.states)
    count = -n % (1 << m) if count is None else count
    require_size(m, n + count)
    return Interface(
        interface.variables,
        interface.states + fresh_names([f"pad{k}" for k in range(count)], interface.states),
        interface.reads + (0,) * count,
        tuple(setter + tuple(range(n, n + count)) for setter in interface.setters),
        interface.start + (Fraction(0),) * count,
    )


def passive(interface: Interface, extra: int) -> Interface:
    """Lemma 40: add variables that behave as in a record, and start at 0. State x becomes `x|00` and so on."""
    m, n = len(interface.variables), len(interface.states)
    require_size(m + extra, n << extra)
    if not extra:
        return interface
    copies = range(1 << extra)
    own = [tuple(copy * n + y for copy in copies for y in setter) for setter in interface.setters]
    new = [
        tuple(written(copy, i, a) * n + x for copy in copies for x in range(n)) for i in range(extra) for a in (0, 1)
    ]
    return Interface(
        interface.variables + fresh_names(list(numbered(m + extra)[m:]), interface.variables),
        tuple(f"{name}|{label_text(copy, extra)}" for copy in copies for name in interface.states),
        tuple(copy << m | label for copy in copies for label in interface.reads),
        (*own, *new),
        interface.start + (Fraction(0),) * ((n << extra) - n),
    )


def theorem_1b(split_corner: Interface, m: int, k: int) -> Interface:
    """Appendix G.9: runs of exactly k writes end where all laws hold, at distance 1/2. With k = 0, its core."""
    core = passive(padded(split_corner), m - 2)
    if not k:
        return core
    n = len(core.states)
    require_size(m, n + k)
    atoms = [x for x, mass in enumerate(core.start) if mass]
    lead_in = Interface(
        core.variables,
        core.states + tuple(f"o{j}" for j in range(k)),
        core.reads + (0,) * k,
        tuple((*setter, *range(n + 1, n + k), atoms[column & 1]) for column, setter in enumerate(core.setters)),
        tuple(Fraction(x == n) for x in range(n + k)),
    )
    return padded(lead_in)


def twisted_walk(m: int, depth: int) -> Interface:
    """A walk that flips each of m variables in turn, twice over, and ends at another state than it began at.

    Every other state on it is a start, with the ball that local exactness to this depth forces. Unless those balls
    merge the two ends, a record has to change a write of one of the m starts, and D∞ is 1/m.
    """
    states, reads = range(2 * m + 1), [0]
    rows: list[list[int | None]] = [[None] * (2 * m) for _ in states]
    for x in states[:-1]:
        i = x % m
        reads.append(reads[x] ^ 1 << i)
        rows[x][2 * i + (x < m)], rows[x + 1][2 * i + (x >= m)] = x + 1, x
    names, start = tuple(f"w{x}" for x in states), tuple(Fraction(x % 2, m) for x in states)
    return closed(Interface(numbered(m), names, tuple(reads), (tuple(states),) * (2 * m), start), rows, depth)


def lead_in(interface: Interface) -> Interface:
    """A new state is the one start, and its setters lead to the old starts in turn."""
    starts, n = [x for x, mass in enumerate(interface.start) if mass], len(interface.states)
    if len(starts) > len(interface.setters):
        raise InputError(f"{counted(len(interface.setters), 'setter')} cannot lead to {len(starts):,} starts")
    return replace(
        interface,
        states=interface.states + fresh_names(["lead"], interface.states),
        reads=(*interface.reads, 0),
        setters=tuple((*setter, starts[column % len(starts)]) for column, setter in enumerate(interface.setters)),
        start=(*[Fraction(0)] * n, Fraction(1)),
    )


def twisted_rectangle(size: int, groups: int, copies: int, extra: int, masks: int) -> Interface:
    """Appendix E.2, with J = `size`, and `extra` passive variables.

    With `masks` 0 the groups lie in order and nothing is masked. Any other value seeds each copy's
    mask, groups and blocks. The cube number holds the copy above the groups' hidden bits.
    """
    m = 8 * size * groups + extra
    require_size(m, copies << min(m + groups, 200))
    plain = record(m, copies << groups)
    setters = [list(setter) for setter in plain.setters]
    start: list[Fraction] = []
    rng = random.Random(masks)
    for copy in range(copies):
        order, mask = (rng.sample(range(m), m), rng.getrandbits(m)) if masks else (list(range(m)), 0)
        blocks = [sum(1 << i for i in order[k : k + 4 * size]) for k in range(0, 8 * size * groups, 4 * size)]
        states = range(copy << m + groups, copy + 1 << m + groups)
        shares = [Fraction(1, copies << groups + extra)] * (1 << m)
        for group, (first, second) in enumerate(zip(blocks[::2], blocks[1::2], strict=True)):
            weights = [(((u ^ mask) & first).bit_count(), ((u ^ mask) & second).bit_count()) for u in range(1 << m)]
            masses = {pair: _side_mass(size, *pair) for pair in set(weights)}
            shares = [share * masses[pair] for share, pair in zip(shares, weights, strict=True)]
            high = [s >= 2 * size for s, _ in weights] * (copies << groups)
            twisted = [x for x in states if weights[x % (1 << m)][1] >= 2 * size]
            for setter in (setter for column, setter in enumerate(setters) if first >> (column >> 1) & 1):
                for x in twisted:
                    if high[x] != high[setter[x]]:
                        setter[x] ^= 1 << m + group
        start += shares * (1 << groups)
    return replace(plain, setters=tuple(map(tuple, setters)), start=tuple(start))


def _side_mass(size: int, s: int, t: int) -> Fraction:
    """The start mass of one group's label with block weights s and t. The rectangle's boundary has 8J points."""
    low, high = size, 3 * size
    on_boundary = low <= min(s, t) and max(s, t) <= high and (s in (low, high) or t in (low, high))
    return Fraction(on_boundary, 8 * size * comb(4 * size, s) * comb(4 * size, t))
