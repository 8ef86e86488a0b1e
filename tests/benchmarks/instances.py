"""Seeded families of interfaces, in their file form."""

import random
from fractions import Fraction
from itertools import accumulate, product
from math import prod
from string import ascii_lowercase


def _model(rng, m, reads, writes, start):
    """Shuffle the states, so that their order gives nothing away."""
    n = len(reads)
    order = rng.sample(range(n), n)
    name = {x: f"s{k}" for k, x in enumerate(order)}
    states = {
        name[x]: {
            "reads": "".join(str(reads[x] >> i & 1) for i in range(m)),
            "writes": [[name[writes[x][2 * i + a]] for a in (0, 1)] for i in range(m)],
        }
        for x in order
    }
    model = {"variables": m, "states": states}
    if start == "skewed":
        weights = [rng.randint(1, 9) for _ in order]
        model["start"] = {state: str(Fraction(w, sum(weights))) for state, w in zip(states, weights, strict=True)}
    elif start == "single":
        model["start"] = {"s0": "1"}
    return model


def random_table(seed, m, n, start="uniform"):
    """Every entry is drawn uniformly."""
    rng = random.Random(seed)
    reads = [rng.getrandbits(m) for _ in range(n)]
    return _model(rng, m, reads, [[rng.randrange(n) for _ in range(2 * m)] for _ in range(n)], start)


def planted(seed, m, n, corruptions, twists=0, start="uniform"):
    """A record in which some pairs of cubes are twisted and some entries are then corrupted."""
    rng = random.Random(seed)
    reads = [x % (1 << m) for x in range(n)]
    writes = [[x & ~(1 << i) | a << i for i in range(m) for a in (0, 1)] for x in range(n)]
    for pair in range(twists):
        i, j = rng.sample(range(m), 2)
        for x in range(pair << m + 1, pair + 1 << m + 1):
            if x >> j & 1:
                writes[x][2 * i + 1 - (x >> i & 1)] ^= 1 << m
    for entry in rng.sample(range(3 * m * n), corruptions):
        x, column = divmod(entry, 3 * m)
        if column < m:
            reads[x] ^= 1 << column
        else:
            writes[x][column - m] = (writes[x][column - m] + rng.randrange(1, n)) % n
    return _model(rng, m, reads, writes, start)


def planted_values(seed, sizes, n, corruptions):
    """A record whose variables have so many values, in which some entries are corrupted."""
    rng, size = random.Random(seed), prod(sizes)
    strides = [prod(sizes[:i]) for i in range(len(sizes))]
    reads = [[x % size // stride % count for stride, count in zip(strides, sizes, strict=True)] for x in range(n)]
    columns = [(i, a) for i, count in enumerate(sizes) for a in (None, *range(count))]
    writes = [
        [[x + (a - label[i]) * strides[i] for a in range(count)] for i, count in enumerate(sizes)]
        for x, label in enumerate(reads)
    ]
    for entry in rng.sample(range(n * len(columns)), corruptions):
        x, (i, a) = entry // len(columns), columns[entry % len(columns)]
        if a is None:
            reads[x][i] = (reads[x][i] + rng.randrange(1, sizes[i])) % sizes[i]
        else:
            writes[x][i][a] = (writes[x][i][a] + rng.randrange(1, n)) % n
    order = rng.sample(range(n), n)
    name = {x: f"s{k}" for k, x in enumerate(order)}
    states = {
        name[x]: {
            "reads": [ascii_lowercase[a] for a in reads[x]],
            "writes": [[name[y] for y in ends] for ends in writes[x]],
        }
        for x in order
    }
    return {"variables": {f"v{i}": list(ascii_lowercase[:count]) for i, count in enumerate(sizes)}, "states": states}


def loggers(depth, levels, unset_is_listed, fresh=True):
    """A chain of loggers, each of which follows the one above until it has a level of its own.

    A logger reads its effective level. If `unset_is_listed`, the first level stands for none, as NOTSET does. The start
    is the `fresh` chain, or else uniform.
    """
    listed = (
        ["NOTSET", "DEBUG", "INFO", "WARNING", "ERROR", "CRITICAL"]
        if unset_is_listed
        else ["TRACE", "DEBUG", "INFO", "WARNING", "ERROR", "CRITICAL"]
    )
    listed = listed[:levels]
    default, below = listed[min(3, levels - 1)], list(dict.fromkeys(["NOTSET", *listed]))

    def row(own):
        effective = accumulate(own, lambda above, level: above if level == "NOTSET" else level, initial=default)
        writes = [["-".join((*own[:i], level, *own[i + 1 :])) for level in listed] for i in range(depth)]
        return {"reads": list(effective)[1:], "writes": writes}

    states = {"-".join(own): row(own) for own in product(listed, *[below] * (depth - 1))}
    model = {"variables": {f"logger{i}": listed for i in range(depth)}, "states": states}
    return model | {"start": {"-".join([default] + ["NOTSET"] * (depth - 1)): "1"}} if fresh else model
