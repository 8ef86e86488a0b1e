"""Seeded families of interfaces, in their file form."""

import random
from fractions import Fraction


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
